;;; Shaders as one would first write them, with one number for each invocation and no tuning.

(define-shader histogram (:compute :workgroup-size (64))
    (&uniform (numbers (:array :uint) :storage :read)
              (bins (:array :uint 16) :storage :read-write)
     &shared (counts (:array :uint 16)))
  "Count NUMBERS into BINS by their low four bits, each workgroup into its COUNTS first."
  (let ((i (x (global-invocation-id))))
    (when (< i (length numbers))
      (atomic-incf (aref counts (ldb (byte 4 0) (aref numbers i)))))
    (barrier)
    (let ((bin (local-invocation-index)))
      (when (< bin 16)
        (atomic-incf (aref bins bin) (aref counts bin))))))

(define-shader copy-word (:compute)
    (&uniform (from (:array :uint) :storage :read)
              (to (:array :uint) :storage :read-write))
  (let ((i (x (global-invocation-id))))
    (setf (aref to i) (aref from i))))

(defmacro each-invocation (atomic total value)
  "One ATOMIC on TOTAL for each invocation, of VALUE at its index I."
  `(let ((i (x (global-invocation-id))))
     (when (< i (length left))
       (,atomic ,total ,value))))

(defmacro each-workgroup (atomic total value)
  "The same on the shared PARTIAL, and then one on TOTAL for the workgroup."
  `(progn
     (each-invocation ,atomic partial ,value)
     (barrier)
     (when (zerop (local-invocation-index))
       (,atomic ,total partial))))

(define-shader each-sum (:compute)
    (&uniform (left (:array :uint) :storage :read) (total :uint :storage :read-write))
  (each-invocation atomic-incf total (aref left i)))

(define-shader each-maximum (:compute)
    (&uniform (left (:array :uint) :storage :read) (total :uint :storage :read-write))
  (each-invocation atomic-max total (aref left i)))

(define-shader each-count (:compute)
    (&uniform (left (:array :uint) :storage :read) (total :uint :storage :read-write))
  (when (oddp (aref left (x (global-invocation-id))))
    (atomic-incf total)))

(define-shader each-dot (:compute)
    (&uniform (left (:array :uint) :storage :read)
              (right (:array :uint) :storage :read)
              (total :uint :storage :read-write))
  (each-invocation atomic-incf total (* (aref left i) (aref right i))))

(define-shader shared-sum (:compute :workgroup-size (256))
    (&uniform (left (:array :uint) :storage :read) (total :uint :storage :read-write)
     &shared (partial :uint))
  (each-workgroup atomic-incf total (aref left i)))

(define-shader shared-maximum (:compute :workgroup-size (256))
    (&uniform (left (:array :uint) :storage :read) (total :uint :storage :read-write)
     &shared (partial :uint))
  (each-workgroup atomic-max total (aref left i)))

(define-shader shared-count (:compute :workgroup-size (256))
    (&uniform (left (:array :uint) :storage :read) (total :uint :storage :read-write)
     &shared (partial :uint))
  (when (oddp (aref left (x (global-invocation-id))))
    (atomic-incf partial))
  (barrier)
  (when (zerop (local-invocation-index))
    (atomic-incf total partial)))

(define-shader shared-dot (:compute :workgroup-size (256))
    (&uniform (left (:array :uint) :storage :read)
              (right (:array :uint) :storage :read)
              (total :uint :storage :read-write)
     &shared (partial :uint))
  (each-workgroup atomic-incf total (* (aref left i) (aref right i))))

(define-shader tree-sum (:compute :workgroup-size (256))
    (&uniform (left (:array :uint) :storage :read) (total :uint :storage :read-write)
     &shared (sums (:array :uint 256)))
  (let ((local (local-invocation-index)))
    (setf (aref sums local) (aref left (x (global-invocation-id))))
    (barrier)
    (do ((half 128 (ash half -1))) ((zerop half))
      (when (< local half)
        (incf (aref sums local) (aref sums (+ local half))))
      (barrier))
    (when (zerop local)
      (atomic-incf total (aref sums 0)))))

(define-shader subgroup-sum (:compute :workgroup-size (256))
    (&uniform (left (:array :uint) :storage :read) (total :uint :storage :read-write))
  (let ((sum (subgroup-add (aref left (x (global-invocation-id))))))
    (when (subgroup-elect)
      (atomic-incf total sum))))
