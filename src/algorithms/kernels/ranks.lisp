(:use crate::algorithms::kernels::tiles crate::workgroup)

;;; The greatest few of each row. A workgroup takes one tile of a row and passes on its candidates,
;;; in their order and with their places, until one tile holds all that are left.

(defun %rank (number)
  "An unsigned integer that compares as NUMBER does in a sort."
  (flet ((of-signed (bits is-float)
           (let* ((sign (lognot (ash (lognot (logxor bits bits)) -1)))
                  (is-reversed (and is-float (logtest bits sign))))
             (logxor bits (select is-reversed (lognot (logxor bits bits)) sign)))))
    (etypecase number
      (unsigned-byte number)
      (:int (of-signed (bitcast :uint number) nil))
      (:int64 (of-signed (bitcast :uint64 number) nil))
      (:double (of-signed (bitcast :uint64 number) t))
      (:half (of-signed (bitcast :uint (vec (half 0) number)) t))
      (float (of-signed (bitcast :uint (float number)) t)))))

(defun %rank-by-value (number is-reversed)
  "As %RANK, or if IS-REVERSED its opposite. But the two zeros are equal, and a NaN is the least."
  (let* ((rank (%rank (select (zerop number) 0 number)))
         (directed (select is-reversed (lognot rank) rank)))
    (typecase number
      (float (select (nanp number) 0 directed))
      (otherwise directed))))

(defmacro %define-ranking (name parameters &body body)
  "A shader for each type that can be ranked, whose workgroups have the constant WIDTH."
  `(define-shader ,name (:compute :workgroup-size (width)
                         :generic ((element :uint :int :float :uint64 :int64 :double :half :bfloat16)))
       ,parameters
     ,@body))

(defun %place (places row column)
  "Where the candidate in COLUMN was at first. The first round has no PLACES."
  (if (zerop (length places)) column (aref places row column)))

(%define-ranking find-best
    (&uniform (input (:array element (rows columns)) :storage :read)
              (places (:array :uint (* *)) :storage :read)
              (best (:array element (rows tiles)) :storage :read-write)
              (best-places (:array :uint (rows tiles)) :storage :read-write)
     &constant (width :uint) (held :uint) (is-least :bool)
     &shared (scratch (:array (type-of (%rank (aref input 0 0))) 32)))
  "Pass on the first greatest of a tile, or if IS-LEAST the first least."
  (declare (allow :out-of-range))
  (let* ((tile (x (workgroup-id)))
         (row (y (workgroup-id)))
         (start (* 4 (+ (* tile held width) (local-invocation-index))))
         (quads (make-array held :element-type (:vec element 4)))
         (rank (coerce 0 (type-of (aref scratch 0))))
         (column start))
    (unrolled (k held)
      (setf (aref quads k) (vref input row (+ start (* 4 k width)) 4)))
    (unrolled (k held)
      (unrolled (part 4)
        (let ((own (%rank-by-value (aref quads k part) is-least))
              (index (+ start (* 4 k width) part)))
          (when (and (> own rank) (< index columns))
            (setf rank own
                  column index)))))
    (let* ((greatest (workgroup-reduce #'max rank scratch))
           (offer (coerce (select (= rank greatest) column columns) (type-of rank)))
           (first (uint (workgroup-reduce #'min offer scratch))))
      (when (leaderp)
        (setf (aref best row tile) (aref input row first)
              (aref best-places row tile) (%place places row first))))))

(defun %count-from (ranks least)
  (loop (declare (unroll))
        for k below (length ranks)
        sum (uint (>= (aref ranks k) least))))

(defun %find-threshold (ranks wanted scratch)
  "A rank that just WANTED of the workgroup's RANKS reach, or else the greatest that more of them do."
  (let ((threshold (coerce 0 (type-of (aref ranks 0)))))
    (do ((bit (lognot (ash (lognot threshold) -1)) (ash bit -1)))
        ((zerop bit) threshold)
      (let ((count (workgroup-reduce #'add (%count-from ranks (logior threshold bit)) scratch)))
        (when (>= count wanted)
          (setf threshold (logior threshold bit)))
        (when (= count wanted)
          (return threshold))))))

(%define-ranking find-top
    (&uniform (input (:array element (rows columns)) :storage :read)
              (places (:array :uint (* *)) :storage :read)
              (top (:array element (rows kept)) :storage :read-write)
              (top-places (:array :uint (rows kept)) :storage :read-write)
              (k :uint)
     &constant (width :uint) (held :uint) (room :uint)
     &shared (scratch (:array :uint 32))
             (chosen (:array :uint room))
             (chosen-ranks (:array (type-of (%rank (aref input 0 0))) room))
             (order (:array :uint room)))
  "Pass on the K greatest of a tile. If it is the whole row, sort them too. ROOM is at least K."
  (declare (allow :out-of-range))
  (let* ((tile (x (workgroup-id)))
         (row (y (workgroup-id)))
         (start (* 4 held (+ (* tile width) (workgroup-position))))
         (ranks (make-array (* 4 held) :element-type (type-of (aref chosen-ranks 0))))
         (wanted (min k (- columns (* 4 held width tile)))))
    ;; What is past the end has the least rank and comes last, so it loses every tie.
    (unrolled (quad held)
      (let ((numbers (vref input row (+ start (* 4 quad)) 4)))
        (unrolled (part 4)
          (setf (aref ranks (+ (* 4 quad) part))
                (select (< (+ start (* 4 quad) part) columns) (%rank (aref numbers part)) 0)))))
    (let* ((threshold (%find-threshold ranks wanted scratch))
           (counts (loop (declare (unroll))
                         for index below (length ranks)
                         sum (+ (uint (> (aref ranks index) threshold))
                                (ash (uint (= (aref ranks index) threshold)) 16)))))
      (multiple-value-bind (before total) (workgroup-exclusive-scan #'add (uint 0) counts scratch)
        (let* ((ties (- wanted (ldb (byte 16 0) total)))
               (ties-before (min ties (ash before -16)))
               (next (+ (ldb (byte 16 0) before) ties-before)))
          (unrolled (index (length ranks))
            (let ((is-tie (and (= (aref ranks index) threshold) (< ties-before ties))))
              (when (or is-tie (> (aref ranks index) threshold))
                (setf (aref chosen next) (+ start index)
                      (aref chosen-ranks next) (aref ranks index)
                      (aref order next) next)
                (incf next)
                (incf ties-before (uint is-tie))))))))
    (if (= (x (num-workgroups)) 1)
        (workgroup-sort (lambda (a b)
                          (or (> (aref chosen-ranks a) (aref chosen-ranks b))
                              (and (= (aref chosen-ranks a) (aref chosen-ranks b)) (< a b))))
                        (subseq order 0 wanted))
        (barrier))
    (loop for index from (local-invocation-index) below wanted by width
          do (let ((column (aref chosen (aref order index))))
               (setf (aref top row (+ (* tile k) index)) (aref input row column)
                     (aref top-places row (+ (* tile k) index)) (%place places row column))))))

;;; More than a tile's share are found by sorting all: by rank, and then by row.

(%define-ranking make-keys
    (&uniform (input (:array element (rows columns)) :storage :read)
              (keys (:array :uint) :storage :read-write)
              (order (:array :uint) :storage :read-write)
     &constant (width :uint))
  "Set KEYS to ranks that put the greatest first, of one word or two, and ORDER to their indices."
  (let ((index (x (global-invocation-id))))
    (multiple-value-bind (row column) (floor index columns)
      (let ((key (lognot (%rank (aref input row column)))))
        (etypecase key
          (:uint (setf (aref keys index) key))
          (:uint64 (setf (vref keys (* 2 index) 2) (bitcast :uvec2 key))))
        (setf (aref order index) index)))))

(define-shader find-rows (:compute :workgroup-size (width))
    (&uniform (order (:array :uint) :storage :read)
              (rows (:array :uint) :storage :read-write)
              (columns :uint)
     &constant (width :uint))
  (let ((index (x (global-invocation-id))))
    (setf (aref rows index) (floor (aref order index) columns))))

(%define-ranking take-sorted
    (&uniform (input (:array element (rows columns)) :storage :read)
              (order (:array :uint (rows columns)) :storage :read)
              (top (:array element (rows k)) :storage :read-write)
              (top-places (:array :uint (rows k)) :storage :read-write)
     &constant (width :uint))
  (let* ((index (x (global-invocation-id)))
         (row (y (global-invocation-id)))
         (column (- (aref order row index) (* row columns))))
    (setf (aref top row index) (aref input row column)
          (aref top-places row index) column)))
