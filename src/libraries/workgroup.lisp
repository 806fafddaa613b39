;;; Reductions, scans and sorts across a workgroup. COMBINE is any associative function, and need not
;;; commute. On a device with no subgroup operations, each invocation stands for a subgroup.

(defun workgroup-position ()
  "This invocation's place in the order of the scans: by subgroup, and then by lane."
  (declare (allow :lone-lanes))
  (+ (* (subgroup-id) (subgroup-size)) (subgroup-invocation-id)))

(defun %invocations ()
  (let ((size (workgroup-size)))
    (* (x size) (y size) (z size))))

(defun from-earlier-lane (value distance)
  "VALUE in the lane DISTANCE before this one. Where there is none, it is not to be used."
  (declare (allow :lone-lanes))
  ;; Lavapipe 22, whose subgroups are small, can crash while it compiles a read of an absent lane.
  (if (< (subgroup-size) 32)
      (subgroup-shuffle value (logand (- (subgroup-invocation-id) distance) (1- (subgroup-size))))
      (subgroup-shuffle-up value distance)))

(defun subgroup-scan (combine value)
  "COMBINE the VALUEs of this subgroup's lanes, in order, up to and with this one."
  (declare (allow :lone-lanes))
  (dotimes (level (uint 7))
    (declare (unroll))
    (let ((distance (ash 1 level)))
      (when (< distance (subgroup-size))
        (let ((earlier (from-earlier-lane value distance)))
          (when (>= (subgroup-invocation-id) distance)
            (setf value (funcall combine earlier value)))))))
  value)

(defun %scan-in-place (combine scratch count own)
  "Scan the first COUNT elements of SCRATCH. Whoever has one of them gives its index as OWN."
  (do ((distance (uint 1) (* 2 distance)))
      ((>= distance count))
    (let* ((reaches (and (< own count) (>= own distance)))
           (earlier (aref scratch (if reaches (- own distance) 0))))
      (barrier)
      (when reaches
        (setf (aref scratch own) (funcall combine earlier (aref scratch own))))
      (barrier))))

(defun %across-subgroups (combine through scratch)
  "Given each lane's SUBGROUP-SCAN, COMBINE the subgroups before this one, if there are any, and as a
second value all. They take turns, as many at a time as SCRATCH has elements."
  (declare (allow :lone-lanes))
  (let* ((total (aref (make-array 1 :element-type (type-of through)) 0))
         (before total)
         (is-last (or (= (1+ (subgroup-invocation-id)) (subgroup-size))
                      (= (1+ (workgroup-position)) (%invocations)))))
    (do ((first (uint 0) (+ first (length scratch))))
        ((>= first (num-subgroups)))
      (let* ((count (min (length scratch) (- (num-subgroups) first)))
             (own (- (subgroup-id) first))
             (earlier total))
        (flet ((after-earlier (value)
                 (if (zerop first) value (funcall combine earlier value))))
          (when (and is-last (< own count))
            (setf (aref scratch own) through))
          (barrier)
          (cond ((> count 32)
                 (%scan-in-place combine scratch count (if is-last own count))
                 (when (< own count)
                   (setf before (if (zerop own) earlier (after-earlier (aref scratch (1- own))))))
                 (setf total (after-earlier (aref scratch (1- count)))))
                (t
                 (dotimes (k count)
                   (when (= k own)
                     (setf before total))
                   (setf total (if (zerop (+ first k))
                                   (aref scratch k)
                                   (funcall combine total (aref scratch k)))))))
          (barrier))))
    (values before total)))

(defun workgroup-reduce (combine value (scratch (:array (type-of value))))
  "COMBINE the VALUEs of all the workgroup's invocations, in order. SCRATCH is a shared array."
  (multiple-value-bind (before total)
      (%across-subgroups combine (subgroup-scan combine value) scratch)
    total))

(defun workgroup-scan (combine value (scratch (:array (type-of value))))
  "COMBINE the VALUEs of the invocations up to and with this one, and as a second value of all."
  (declare (allow :lone-lanes))
  (let ((through (subgroup-scan combine value)))
    (multiple-value-bind (before total) (%across-subgroups combine through scratch)
      (values (if (zerop (subgroup-id)) through (funcall combine before through))
              total))))

(defun workgroup-exclusive-scan (combine identity value (scratch (:array (type-of value))))
  "COMBINE the VALUEs of the invocations before this one, and as a second value of all.
The first invocation gets IDENTITY."
  (declare (allow :lone-lanes))
  (let* ((through (subgroup-scan combine value))
         (earlier (from-earlier-lane through 1)))
    (multiple-value-bind (before total) (%across-subgroups combine through scratch)
      (values (cond ((zerop (workgroup-position)) identity)
                    ((zerop (subgroup-invocation-id)) before)
                    ((zerop (subgroup-id)) earlier)
                    (t (funcall combine before earlier)))
              total))))

(defun sorting-pair (pair distance is-mirrored)
  "The two indices of comparison number PAIR, in a layer of a bitonic network whose blocks are twice
DISTANCE long. The first layer of each merge IS-MIRRORED."
  (let* ((within (logand pair (1- distance)))
         (low (+ (* 2 (- pair within)) within)))
    (values low (logxor low (if is-mirrored (1- (* 2 distance)) distance)))))

(defun workgroup-sort (lessp array)
  "Sort the shared ARRAY, so that no element is LESSP than the one before it. It is not stable."
  ;; Every comparison puts the lesser first. So elements past the end, which would be the greatest,
  ;; would never move, and any length is sorted by leaving their comparisons out.
  (barrier)
  (let ((pairs (ash 1 (1- (integer-length (max 1 (1- (length array))))))))
    (do ((merged (uint 1) (* 2 merged)))
        ((>= merged (length array)))
      (do ((distance merged (ash distance -1)))
          ((zerop distance))
        (loop for pair from (local-invocation-index) below pairs by (%invocations)
              do (multiple-value-bind (low high) (sorting-pair pair distance (= distance merged))
                   (when (and (< high (length array))
                              (funcall lessp (aref array high) (aref array low)))
                     (rotatef (aref array low) (aref array high)))))
        (barrier)))))
