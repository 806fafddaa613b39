;;; Random numbers by Philox4x32-10, which is a keyed function of a counter. So any invocation can
;;; start a stream of its own from two numbers, and every device gives the same bits.

(defun philox ((counter :uvec4) (key :uvec2))
  "The four random words of COUNTER under KEY."
  (dotimes (round 10)
    (declare (unroll))
    (let* ((factors (uvec2 #xCD9E8D57 #xD2511F53))
           (mixed (swizzle counter :zx))
           (high (logxor (mul-high factors mixed) (swizzle counter :yw) key))
           (low (* factors mixed)))
      (setf counter (uvec4 (x high) (x low) (y high) (y low)))
      (incf key (uvec2 #x9E3779B9 #xBB67AE85))))
  counter)

(defstruct random-state
  "A stream of random words, and how far it has been read."
  (key :uvec2)
  (counter :uvec4)
  (words :uvec4)
  (unread :uint))

(defun %two-words (number)
  (etypecase number
    (:uvec2 number)
    ((or :uint64 :int64) (bitcast :uvec2 number))
    (integer (uvec2 (uint number) 0))))

(defun seed-random-state (seed stream)
  "The start of stream number STREAM of SEED. Each is an integer, or a :UVEC2 of 64 bits."
  (make-random-state :key (%two-words seed) :counter (uvec4 0 0 (%two-words stream))))

(defun random-bits (&inout (state random-state))
  "The next :UINT of STATE's stream."
  (with-slots (key counter words unread) state
    (when (zerop unread)
      (setf words (philox counter key)
            unread 4)
      (when (zerop (incf (x counter)))
        (incf (y counter))))
    (decf unread)
    (prog1 (x words)
      (setf words (swizzle words :yzwx)))))

(defun random-uniform (&inout (state random-state))
  "A :FLOAT from 0 to below 1."
  (* (float (ash (random-bits state) -8)) (expt 2.0 -24)))

(defun random-normal (&inout (state random-state))
  "A :FLOAT of the normal distribution, with mean 0 and deviation 1."
  (let* ((above-zero (* (+ (float (random-bits state)) 0.5) (expt 2.0 -32)))
         (radius (sqrt (max 0.0 (* -2 (log above-zero))))))
    (* radius (cos (* pi (1- (* 2 (random-uniform state))))))))

(defun %random-below (limit next)
  "The high half of LIMIT times a word from NEXT. It draws again for the few words that would give
some results one chance more than others."
  (loop (let* ((word (funcall next))
               (low (* word limit)))
          (when (or (>= low limit) (>= low (mod (- 0 limit) limit)))
            (return (mul-high word limit))))))

(defun %scaled (limit fraction)
  "LIMIT times FRACTION in LIMIT's type, or 0 where that rounds up to LIMIT."
  (let ((product (coerce (* (coerce limit (type-of fraction)) fraction) (type-of limit))))
    (select (= product limit) 0 product)))

(defun random ((limit number) &inout (state random-state))
  "A number of LIMIT's type, from 0 to below LIMIT, with none likelier than another.
An integer LIMIT that is not above 0 gives 0."
  (flet ((long ()
           (let ((low (random-bits state)))
             (uvec2 low (random-bits state)))))
    (etypecase limit
      (:double (let ((words (long)))
                 (%scaled limit (* (+ (* (double (y words)) (expt 2d0 21)) (double (ash (x words) -11)))
                                   (expt 2d0 -53)))))
      (float (%scaled limit (random-uniform state)))
      ((or :uint64 :int64)
       (coerce (%random-below (uint64 (max limit 0)) (lambda () (bitcast :uint64 (long))))
               (type-of limit)))
      (integer
       (coerce (%random-below (uint (max limit 0)) (lambda () (random-bits state)))
               (type-of limit))))))
