(:use crate::algorithms::kernels::tiles crate::algorithms::kernels::look_back)

;;; Selection. In each row an invocation has one element, so the elements that a row keeps are
;;; neighbours in the output, and a ballot gives each its place.

(defun %test-run (keep input start elements)
  "Load ELEMENTS from INPUT, a row apart from START on, and give a bit for each that KEEP passes."
  (let ((kept (uint 0))
        (remaining (remaining start (length input))))
    (unrolled (row (length elements))
      (setf (aref elements row) (aref input (+ start (* row (subgroup-size))))))
    (unrolled (row (length elements))
      (when (and (< (* row (subgroup-size)) remaining) (funcall keep (aref elements row)))
        (setf kept (logior kept (ash 1 row)))))
    kept))

(defun %write-kept (output start elements kept)
  "Pack those of this subgroup's ELEMENTS that have their bit in KEPT into OUTPUT, from START on."
  (unrolled (row (length elements))
    (let* ((is-kept (logbitp row kept))
           (ballot (subgroup-ballot is-kept))
           (place (+ start (subgroup-ballot-exclusive-count ballot))))
      (when is-kept
        (setf (aref output place) (aref elements row)))
      (incf start (subgroup-ballot-count ballot)))))

(defun %select-tile (keep tile elements input output count partials prefix-of)
  "Select from TILE. PREFIX-OF takes the number that it keeps, and gives the number kept before it."
  (let* ((start (+ (run-start tile (length elements)) (subgroup-invocation-id)))
         (kept (%test-run keep input start elements)))
    (multiple-value-bind (before total)
        (scan-subgroups #'add (uint 0) (subgroup-add (logcount kept)) partials)
      (let ((prefix (funcall prefix-of total)))
        (%write-kept output (+ prefix before) elements kept)
        (when (and (leaderp) (last-workgroup-p tile))
          (setf (aref count 0) (+ prefix total)))))))

(defmacro select-kernel (type keep &key rows only-counts looks-back
                                        input output count states partials prefix ticket)
  "Copy what KEEP passes, of one tile of INPUT, to its place in OUTPUT. The last tile sets COUNT.
If it ONLY-COUNTS, OUTPUT and COUNT are empty and it sets the tile's element of STATES. Otherwise,
unless it LOOKS-BACK, STATES holds the inclusive scan of those."
  `(let ((tile (if ,looks-back (claim-tile ,states ,ticket) (x (workgroup-id))))
         (elements (make-array ,rows :element-type ,type)))
     (%select-tile ,keep tile elements ,input ,output ,count ,partials
                   (lambda (total)
                     (%kept-before tile total ,only-counts ,looks-back ,states ,prefix)))))

(defun %kept-before (tile total only-counts looks-back states prefix)
  (cond (looks-back
         (share-look-back prefix (lambda ()
                                   (look-back-in-words #'add (uint 0) tile total states
                                                       (lambda (bits) bits)))))
        (only-counts
         (when (leaderp)
           (setf (aref states tile) total))
         0)
        ((zerop tile) 0)
        (t (aref states (1- tile)))))
