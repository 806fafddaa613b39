(:use crate::algorithms::kernels::tiles crate::math)

;;; Stockham's transform, which needs no reordering at its end. One step of radix R, after steps whose
;;; radices multiply to DONE, makes each of its small transforms like this. Number J takes R elements
;;; that are spread evenly from J on, turns element r by r K / (DONE R) of a circle, where K is J modulo
;;; DONE, and puts its results DONE apart from (J - K) R + K on.
;;;
;;; That one step serves at three levels. A dispatch is a step whose radix is POINTS, a power of a prime.
;;; Its small transforms go through shared memory, in steps of radix EACH, which is how many elements an
;;; invocation has. For the prime 2, those go through registers in steps of radix 2.

(defun %root (numerator denominator model)
  "The complex number at minus NUMERATOR over DENOMINATOR of a circle, in the type of the float MODEL.
Whole quarters are taken off in integers, so every angle is as exact as a small one."
  (let* ((quarters (uint (fround (/ (* 4 (float numerator)) (float denominator)))))
         (rest (int (- (* 4 numerator) (* quarters denominator))))
         (near (cis-near-zero (* (/ pi -2) (/ (coerce rest (type-of model))
                                              (coerce denominator (type-of model))))))
         (turned (if (oddp quarters) (vec (y near) (- (x near))) near)))
    (if (logtest quarters 2) (- turned) turned)))

(defun %fill-powers (powers base)
  "Each is the product of two of half its exponent, so that errors grow only with its logarithm."
  (setf (aref powers 1) base)
  (unrolled (k (length powers))
    (when (> k 1)
      (setf (aref powers k) (complex* (aref powers (ash k -1)) (aref powers (- k (ash k -1))))))))

(defun %transform-by-halves (elements ways roots)
  "Transform the WAYS sets that are interleaved in ELEMENTS, whose length is a power of two."
  (let* ((half (ash (length elements) -1))
         (next elements))
    (unrolled (level 5)
      (let ((span (ash ways level)))
        (when (<= span half)
          (unrolled (j half)
            (let* ((k (logand j (1- span)))
                   (turn (* (floor k ways) (ash half (- level))))
                   (low (aref elements j))
                   (high (aref elements (+ j half)))
                   (turned (cond ((zerop turn) high)
                                 ((= (* 2 turn) half) (vec (y high) (- (x high))))
                                 (t (complex* high (aref roots turn))))))
              (setf (aref next (- (* 2 j) k)) (+ low turned)
                    (aref next (+ (- (* 2 j) k) span)) (- low turned))))
          (setf elements next))))))

(defun %transform-directly (elements roots)
  (let ((given elements))
    (unrolled (k (length elements))
      (setf (aref elements k) (aref given 0))
      (unrolled (r (length elements))
        (when (plusp r)
          (incf (aref elements k)
                (if (zerop k)
                    (aref given r)
                    (complex* (aref given r) (aref roots (mod (* k r) (length elements)))))))))))

(defun %shuffled (index)
  "Within each 32, so that elements which are 16 or 256 apart are in different banks."
  (logxor index (ldb (byte 5 4) index)))

(defun %transform-together (elements points steps own exchange slot)
  "Transform POINTS numbers, of which this invocation has ELEMENTS, spread evenly from number OWN on.
SLOT gives a number's index in the shared array EXCHANGE."
  (let* ((each (length elements))
         (spread (floor points each))
         (model (x (aref elements 0)))
         (roots elements)
         (powers elements)
         (done (uint 1)))
    (unrolled (k each)
      (setf (aref roots k) (%root k each model)))
    (unrolled (step steps)
      ;; Only the last step can have a smaller radix, and then an invocation has several transforms.
      (let* ((radix (min each (floor points done)))
             (ways (floor each radix))
             (k (mod own done)))
        (when (plusp step)
          (%fill-powers powers (%root k (* done radix) model))
          (unrolled (index each)
            (multiple-value-bind (r way) (floor index ways)
              (when (plusp r)
                (let ((turned (complex* (aref elements index) (aref powers r))))
                  (setf (aref elements index)
                        (if (zerop way) turned (complex* turned (aref roots (* r way))))))))))
        (if (evenp each)
            (%transform-by-halves elements ways roots)
            (%transform-directly elements roots))
        (when (< (1+ step) steps)
          ;; The real parts and then the imaginary, so that twice as many workgroups fit a GPU's memory.
          (unrolled (part 2)
            (when (plusp (+ step part))
              (barrier))
            (unrolled (r each)
              (setf (aref exchange (funcall slot (+ (* (- own k) each) k (* r done))))
                    (aref elements r part)))
            (barrier)
            (unrolled (index each)
              (setf (aref elements index part) (aref exchange (funcall slot (+ own (* index spread))))))))
        (setf done (* done each))))))

(define-shader transform (:compute :workgroup-size (width) :generic ((real :float :double)))
    (&uniform (input (:array (:vec real 2) (* * *)) :storage :read)
              (output (:array (:vec real 2) (outer inner length)) :storage :read-write)
              (done :uint)
              (sign real)
              (scale real)
     &constant (width :uint) (points :uint) (each :uint) (steps :uint)
               (is-first :bool) (is-whole :bool) (is-in-place :bool) (is-by-columns :bool)
     &shared (exchange (:array real (select (> steps 1) (* 32 (ceiling (* width each) 32)) 1))))
  "Make one step of radix POINTS along the last axis. A SIGN of -1 conjugates what is read and written.
Neighbouring invocations take neighbours in memory: along the inner axis if it IS-BY-COLUMNS."
  ;; The search for races would try constants that do not fit each other.
  (declare (allow :out-of-range :race))
  (let* ((spread (floor points each))
         (side (floor width spread))
         (local (local-invocation-index))
         (is-across (or is-by-columns (not is-whole)))
         (own (if is-across (floor local side) (mod local spread)))
         (beside (if is-across (mod local side) (floor local spread)))
         (line (+ (* (x (workgroup-id)) side) beside))
         (parts (if is-whole 1 (floor length points)))
         (j (mod (if is-by-columns (floor line inner) line) parts))
         (second (mod (if is-by-columns line (floor line parts)) inner))
         (first (floor line (* inner parts)))
         (k (if is-first 0 (mod j done)))
         (elements (make-array each :element-type (:vec real 2))))
    (unrolled (index each)
      (let ((at (+ j (* (+ own (* index spread)) parts))))
        (setf (aref elements index)
              (* (vec 1 sign) (if is-in-place (aref output first second at) (aref input first second at))))))
    (unless is-first
      (let ((base (%root (* k own) (* done points) sign))
            (powers elements))
        (%fill-powers powers (%root (* k spread) (* done points) sign))
        (unrolled (index each)
          (setf (aref elements index)
                (complex* (aref elements index)
                          (if (zerop index) base (complex* base (aref powers index))))))))
    (%transform-together elements points steps own exchange
                         (lambda (number)
                           (if is-across
                               (+ (* number side) beside)
                               (%shuffled (+ (* beside points) number)))))
    (unrolled (index each)
      (let ((number (+ own (* index spread))))
        (setf (aref output first second (+ (* (- j k) points) k (if is-first number (* number done))))
              (* (vec scale (* scale sign)) (aref elements index)))))))

;;; Bluestein's way, for a length with a large prime factor. The transform is a convolution with a
;;; chirp, between two multiplications by it, and a convolution can be padded to any length.

(defconstant +chirp+ (the :uint 0) "Multiplies by the chirp. What is past the input's end reads as 0.")
(defconstant +make-filter+ (the :uint 1) "Writes the chirp's conjugate, from both ends.")
(defconstant +filter+ (the :uint 2) "Multiplies the output by the input's first line.")

(defun %square-modulo (number modulus)
  "By doubling, so that nothing passes twice the MODULUS."
  (let ((square (uint 0)))
    (flet ((reduced (sum) (if (>= sum modulus) (- sum modulus) sum)))
      (loop for bit from (integer-length number) above 0
            do (setf square (reduced (* 2 square)))
               (when (logbitp (1- bit) number)
                 (setf square (reduced (+ square number))))))
    square))

(define-shader modulate (:compute :workgroup-size (128) :generic ((real :float :double)))
    (&uniform (input (:array (:vec real 2) (* * *)) :storage :read)
              (output (:array (:vec real 2) (outer inner length)) :storage :read-write)
              (points :uint)
              (sign real)
              (scale real)
     &constant (mode :uint))
  "Do what MODE says to one element, for a transform of so many POINTS in the direction of SIGN."
  (declare (allow :out-of-range))
  (multiple-value-bind (line at) (floor (x (global-invocation-id)) length)
    (multiple-value-bind (first second) (floor line inner)
      (flet ((chirp (k)
               (if (< k points)
                   (* (vec 1 sign) (%root (%square-modulo k (* 2 points)) (* 2 points) sign))
                   (coerce 0 (:vec real 2)))))
        (setf (aref output first second at)
              (* scale
                 (cond ((= mode +chirp+) (complex* (aref input first second at) (chirp at)))
                       ((= mode +make-filter+) (conjugate (chirp (min at (- length at)))))
                       (t (complex* (aref output first second at) (aref input 0 0 at))))))))))
