(:use crate::algorithms::kernels::tiles)

(define-shader count-keys (:compute :workgroup-size (width) :prove (:race-free))
    (&uniform (keys (:array :uint) :storage :read)
              (bins (:array :uint) :storage :read-write)
     &constant (width :uint) (rows :uint) (capacity :uint) (copies :uint) (spills :bool)
     &shared (counts (:array :uint (capacity copies))))
  "Add the count of each key to its bin. The first CAPACITY bins are counted in shared memory, in
COPIES that keep neighbouring invocations out of each other's banks. If it SPILLS, there are more."
  (declare (allow :out-of-range))
  (let ((copy (mod (local-invocation-index) copies))
        (spilled (uint 0))
        (repeats (uint 0)))
    (flet ((spill ()
             (when (plusp repeats)
               (atomic-incf (aref bins spilled) repeats))))
      (visit-keys keys 1 rows
                  (lambda (key same-key)
                    (cond ((or (not spills) (< key capacity))
                           (atomic-incf (aref counts key copy)))
                          ;; Atomics on one bin take turns, so a run of one key is added at once.
                          ((= key spilled)
                           (incf repeats))
                          (t
                           (spill)
                           (setf spilled key
                                 repeats 1)))))
      (spill))
    (barrier)
    (loop for bin from (local-invocation-index) below capacity by width
          do (let ((count (loop for k below copies
                                sum (aref counts bin (mod (+ copy k) copies)))))
               (when (plusp count)
                 (atomic-incf (aref bins bin) count))))))
