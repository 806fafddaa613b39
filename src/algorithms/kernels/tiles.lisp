(:use crate::workgroup)

;;; What the kernels share. A workgroup takes one tile of its input, each of its subgroups takes a
;;; run of that tile, and the subgroup goes through its run a row at a time.

(defmacro unrolled ((index count) &body body)
  "Like DOTIMES, but unrolled, so that an array which INDEX indexes can stay in registers."
  `(dotimes (,index (uint ,count))
     (declare (unroll))
     ,@body))

(defmacro by-type (type &key word scalar other)
  "Choose a form: WORD for a 32-bit scalar TYPE, SCALAR for a wider one, and else OTHER."
  (cond ((member type '(:uint :int :float)) (or word scalar))
        ((member type '(:uint64 :int64 :double)) (or scalar other))
        (t other)))

(defmacro quad-of (type array index)
  "Four values: the elements of ARRAY from INDEX on, by one access if they are scalars."
  `(by-type ,type
     :scalar (let ((quad (vref ,array ,index 4)))
               (values (x quad) (y quad) (z quad) (w quad)))
     :other (values ,@(loop for k below 4 collect `(aref ,array (+ ,index ,k))))))

(defmacro set-quad (type array index &rest elements)
  `(by-type ,type
     :scalar (setf (vref ,array ,index 4) (vec ,@elements))
     :other (setf ,@(loop for k below 4
                          append `((aref ,array (+ ,index ,k)) ,(nth k elements))))))

(defun leaderp ()
  "Whether this is the first invocation of its workgroup."
  (zerop (local-invocation-index)))

(defun last-lane ()
  (1- (subgroup-size)))

(defun last-workgroup-p (tile)
  (= (1+ tile) (x (num-workgroups))))

(defun run-start (tile length)
  "Where this subgroup's run starts in TILE, if each invocation has LENGTH elements."
  (* (+ (* tile (x (workgroup-size))) (* (subgroup-id) (subgroup-size)))
     length))

(defun remaining (start count)
  "How many of COUNT elements are at or after START."
  (- (max start count) start))

(defun claim-tile (counter ticket)
  "Take the next tile from (AREF COUNTER 0), by way of the shared array TICKET.
Workgroups start in any order, but whoever holds an earlier tile has started, and can be waited for."
  (when (leaderp)
    (setf (aref ticket 0) (atomic-incf (aref counter 0))))
  (workgroup-uniform-load (aref ticket 0)))

(defun reduce-lanes (combine value)
  "COMBINE the VALUEs of all this subgroup's lanes, in order."
  (subgroup-broadcast (subgroup-scan combine value) (last-lane)))

(defun scan-subgroups (combine identity value partials)
  "Given a VALUE for each subgroup, COMBINE those before this one's, and as a second value all.
PARTIALS is shared, with an element for each subgroup, and needs a barrier before its next use."
  (when (zerop (subgroup-invocation-id))
    (setf (aref partials (subgroup-id)) value))
  (barrier)
  (let ((before identity)
        (total identity))
    (unrolled (subgroup (length partials))
      (when (= subgroup (subgroup-id))
        (setf before total))
      (setf total (funcall combine total (aref partials subgroup))))
    (values before total)))

(defun add (a b)
  (+ a b))

(defun sum-before (count partials)
  "The sum of the COUNTs of the invocations before this one, and as a second value of all.
Invocations are in the order of WORKGROUP-POSITION. PARTIALS is as for SCAN-SUBGROUPS."
  (let ((through (subgroup-inclusive-add count)))
    (multiple-value-bind (before total)
        (scan-subgroups #'add (uint 0) (subgroup-broadcast through (last-lane)) partials)
      (values (+ before (- through count)) total))))

(defun visit-keys (keys key-words rows visit)
  "Call VISIT on the lowest and the top word of each of this invocation's share of KEYS.
The workgroups take turns at tiles of ROWS wide loads, and then share what is left."
  (let* ((width (x (workgroup-size)))
         (tile-words (* 4 rows width))
         (whole-tiles (floor (length keys) tile-words))
         (quads (make-array rows :element-type :uvec4)))
    (loop for tile from (x (workgroup-id)) below whole-tiles by (x (num-workgroups))
          do (unrolled (row rows)
               (let ((quad (+ (* (+ (* tile rows) row) width) (local-invocation-index))))
                 (setf (aref quads row) (vref keys (* 4 quad) 4))))
             (unrolled (row rows)
               (unrolled (key (floor 4 key-words))
                 (funcall visit
                          (aref (aref quads row) (* key key-words))
                          (aref (aref quads row) (1- (* (1+ key) key-words)))))))
    (loop for i from (+ (* whole-tiles tile-words) (* key-words (x (global-invocation-id))))
            below (length keys) by (* key-words width (x (num-workgroups)))
          do (funcall visit (aref keys i) (aref keys (1- (+ i key-words)))))))
