(:use crate::algorithms::kernels::tiles crate::algorithms::kernels::number crate::workgroup)

;;; Where the keys of each digit go in a pass of the radix sort. A key's digits are its bytes, and
;;; a digit's place is which byte it is.

(defconstant +radix+ (the :uint 256))

(defun digit-at (word place)
  (ldb (byte 8 (* 8 (mod place 4))) word))

(defun digits-each (width)
  "How many digits each of WIDTH invocations looks after."
  (ceiling +radix+ width))

(defmacro do-own-digits ((digit index width) &body body)
  "Run BODY for each DIGIT that this invocation looks after, with INDEX counting them."
  `(unrolled (,index (digits-each ,width))
     (let ((,digit (+ (* (workgroup-position) (digits-each ,width)) ,index)))
       (when (< ,digit +radix+)
         ,@body))))

(defun scan-digits (counts starts partials)
  "From each invocation's COUNTS of its own digits, set STARTS to the sums of all those before."
  (let ((own (uint 0)))
    (unrolled (k (length counts))
      (setf (aref starts k) own)
      (incf own (aref counts k)))
    (let ((before (sum-before own partials)))
      (unrolled (k (length counts))
        (incf (aref starts k) before)))))

(define-shader find-starts (:compute :workgroup-size (width) :prove (:race-free))
    (&uniform (keys (:array :uint) :storage :read)
              (starts (:array :uint) :storage :read-write)
     &constant (width :uint) (subgroups :uint) (rows :uint) (columns :uint)
               (key-words :uint) (kind :uint)
     &shared (tallies (:array :uint (+radix+ columns)))
             (partials (:array :uint subgroups)))
  "For each place and digit, add to STARTS the number of keys with a lesser digit there.
The workgroup's y says which word of the keys. Column c of TALLIES counts place c mod 4, and the
lanes take the places in different orders, so that no two of them meet in a bank."
  (declare (allow :out-of-range))
  (let ((word (y (workgroup-id)))
        (local (local-invocation-index)))
    (visit-keys keys key-words rows
                (lambda (lowest top)
                  (let ((turned (rotate-left (order-word lowest top word key-words kind)
                                             (- 32 (* 8 (mod local 4))))))
                    (unrolled (turn 4)
                      (atomic-incf
                       (aref tallies (digit-at turned turn) (mod (+ local turn) columns)))))))
    (dotimes (place (uint 4))
      (barrier)
      (let ((counts (make-array (digits-each width) :element-type :uint))
            (befores (make-array (digits-each width) :element-type :uint)))
        (do-own-digits (digit k width)
          (unrolled (copy (floor columns 4))
            (incf (aref counts k)
                  (aref tallies digit (mod (+ place (* 4 (+ copy digit))) columns)))))
        (scan-digits counts befores partials)
        (do-own-digits (digit k width)
          (atomic-incf (aref starts (+ (* (+ (* 4 word) place) +radix+) digit))
                       (aref befores k)))))))

;;; With forward progress, a tile learns where its keys go by looking back, as a scan does. It has
;;; a state for each digit: a count in 30 bits, under two flags. A dispatch leaves every state
;;; whole, and the next takes the opposite PARITY, so that they read as pending with no clearing.

(defconstant %own-count #x40000000)
(defconstant %whole-count #x80000000)

(defmacro digit-state (states tile digit)
  `(aref ,states (+ (* ,tile +radix+) ,digit)))

(defun count-tiles (states)
  (floor (length states) +radix+))

(defun publish-count (states tile digit count)
  (when (plusp tile)
    (atomic-store (digit-state states tile digit) (logior %own-count count))))

(defun %sum-earlier-tiles (states tile digit parity window)
  "Add up DIGIT's states before TILE, back to a whole one, with WINDOW loads in flight at a time."
  (let ((sum (uint 0))
        (next (+ (* (1- tile) +radix+) digit))
        (seen (make-array window :element-type :uint)))
    (loop
      (unrolled (k window)
        (setf (aref seen k) (atomic-load (aref states (- next (* k +radix+))))))
      (let ((goes-on t)
            (last (uint 0)))
        (unrolled (k window)
          (when goes-on
            (setf last (aref seen k)))
          (setf goes-on (logtest last %own-count))
          (when goes-on
            (incf sum last)
            (decf next +radix+)))
        (unless (or goes-on (= (ash last -31) parity))
          (return (ldb (byte 30 0) (+ sum last))))))))

(defun look-back-at-digit (states starts tile digit count parity window)
  "Where TILE's COUNT keys of DIGIT go. The last tile moves STARTS on, for the next dispatch."
  (let ((start (if (zerop tile)
                   (atomic-load (aref starts digit))
                   (%sum-earlier-tiles states tile digit parity window))))
    (atomic-store (digit-state states tile digit)
                  (logior (if (zerop parity) %whole-count 0) (+ start count)))
    (when (= (1+ tile) (count-tiles states))
      (atomic-store (aref starts digit) (+ start count)))
    start))

;;; Without it, two dispatches put the same answers in the states beforehand.

(define-shader count-digits (:compute :workgroup-size (width) :prove (:race-free))
    (&uniform (keys (:array :uint) :storage :read)
              (states (:array :uint) :storage :read-write)
              (place :uint)
              (first-tile :uint)
     &constant (width :uint) (rows :uint) (key-words :uint) (kind :uint)
     &shared (counts (:array :uint +radix+)))
  "Set the states of this workgroup's tile to its counts of the digits at PLACE."
  (declare (allow :out-of-range))
  (let* ((tile (x (workgroup-id)))
         (start (* (+ first-tile tile) rows width))
         (end (min (+ start (* rows width)) (floor (length keys) key-words))))
    (loop for i from (+ start (local-invocation-index)) below end by width
          do (let ((word (ordered-word keys i (floor place 4) key-words kind)))
               (atomic-incf (aref counts (digit-at word place)))))
    (barrier)
    (loop for digit from (local-invocation-index) below +radix+ by width
          do (setf (digit-state states tile digit) (aref counts digit)))))

(define-shader place-digits (:compute :workgroup-size (width))
    (&uniform (states (:array :uint) :storage :read-write)
              (starts (:array :uint) :storage :read-write)
     &constant (width :uint) (subgroups :uint)
     &shared (partials (:array :uint subgroups))
             (first :uint))
  "Turn each tile's count of this workgroup's digit into where those keys go, and move STARTS on."
  (declare (allow :out-of-range))
  (let ((digit (x (workgroup-id))))
    (when (leaderp)
      (setf first (aref starts digit)))
    (let ((start (workgroup-uniform-load first)))
      (loop for base from 0 below (count-tiles states) by width
            do (let ((tile (+ base (workgroup-position))))
                 (multiple-value-bind (before total)
                     (sum-before (digit-state states tile digit) partials)
                   (setf (digit-state states tile digit) (+ start before))
                   (incf start total)
                   (barrier))))
      (when (leaderp)
        (setf (aref starts digit) start)))))
