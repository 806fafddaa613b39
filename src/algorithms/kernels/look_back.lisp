(:use crate::algorithms::kernels::tiles)

;;; Decoupled look-back, which lets a scan read its input once. Each tile publishes its own total,
;;; combines those of the tiles before it until it meets one that knows its whole prefix, and then
;;; publishes that it does too.
;;;
;;; STATES starts at zero. Word 0 counts the tiles claimed, and each tile has a line of its own
;;; after that, since those who poll a cache line hold up those who write it.

(defconstant +line-words+ (the :uint 32))

(defconstant %pending 0)
(defconstant %own-total 1)
(defconstant %whole-prefix 2)

(defun %line (tile)
  (* (1+ tile) +line-words+))

(defun %read-window (combine identity end peek)
  "COMBINE the tiles before END, one for each lane, going no further back than a whole prefix.
The second value is whether there was one."
  (let* ((lane (subgroup-invocation-id))
         (distance (- (subgroup-size) lane)))
    (loop
      (multiple-value-bind (status value)
          (if (<= distance end)
              (funcall peek (- end distance))
              (values (uint %whole-prefix) identity))
        ;; The nearest tile that has more or less than its own total decides what happens.
        (let ((nearest (subgroup-max (if (= status %own-total) 0 (+ (* 4 (1+ lane)) status)))))
          (when (or (zerop nearest) (logtest nearest %whole-prefix))
            (let ((counted (if (>= (1+ lane) (ash nearest -2)) value identity)))
              (return (values (reduce-lanes combine counted) (plusp nearest))))))))))

(defun %look-back (combine identity tile total publish peek)
  "Publish TILE's TOTAL, and COMBINE those of the tiles before it. One whole subgroup calls this."
  (let ((prefix identity)
        (end tile))
    (when (zerop (subgroup-invocation-id))
      (funcall publish (uint %own-total) total))
    (loop
      (multiple-value-bind (window is-whole) (%read-window combine identity end peek)
        (setf prefix (funcall combine window prefix))
        (when is-whole
          (return))
        (decf end (subgroup-size))))
    (when (zerop (subgroup-invocation-id))
      (funcall publish (uint %whole-prefix) (funcall combine prefix total)))
    prefix))

(defun look-back-in-words (combine identity tile total states from-bits)
  "Look back over 32-bit numbers, which the function FROM-BITS makes of :UINTs.
Each half travels in one word with the status, so that the atomics need no ordering."
  (flet ((publish (status value)
           (unrolled (half 2)
             (atomic-store (aref states (+ (%line tile) half))
                           (dpb status (byte 16 16) (ash (bitcast :uint value) (- (* 16 half)))))))
         (peek (other)
           (let ((low (atomic-load (aref states (%line other))))
                 (high (atomic-load (aref states (1+ (%line other))))))
             ;; Halves of different statuses share no bit, which reads as pending.
             (values (ash (logand low high) -16)
                     (funcall from-bits (dpb high (byte 16 16) low))))))
    (%look-back combine identity tile total #'publish #'peek)))

(defun look-back-in-slots (combine identity tile total states slots)
  "Look back over values of any type. SLOTS has two for each tile, which its status guards."
  (flet ((publish (status value)
           (setf (aref slots (+ (* 2 tile) (1- status))) value)
           (atomic-store (aref states (%line tile)) status :order :release))
         (peek (other)
           (let ((status (atomic-load (aref states (%line other)) :order :acquire)))
             (values status
                     (if (= status %pending)
                         identity
                         (aref slots (+ (* 2 other) (1- status))))))))
    (%look-back combine identity tile total #'publish #'peek)))

(defun share-look-back (prefix look-back)
  "Have the first subgroup call LOOK-BACK, and give its value to all, by the shared array PREFIX."
  (when (zerop (subgroup-id))
    (let ((found (funcall look-back)))
      (when (zerop (subgroup-invocation-id))
        (setf (aref prefix 0) found))))
  (barrier)
  (aref prefix 0))
