(:use crate::algorithms::kernels::tiles crate::algorithms::kernels::look_back crate::workgroup)

;;; Reduction and scan, for any associative function COMBINE and its IDENTITY. Nothing here counts on
;;; COMBINE commuting. In each row, an invocation has four neighbouring elements: a quad.

(defun %quad-start (tile rows row)
  (+ (run-start tile (* 4 rows))
     (* 4 (+ (* row (subgroup-size)) (subgroup-invocation-id)))))

(defun %load-tile (quads tile rows read-quad)
  "Fill QUADS with this invocation's part of TILE, so that all its loads are in flight at once."
  (unrolled (row rows)
    (multiple-value-bind (a b c d) (funcall read-quad (%quad-start tile rows row))
      (setf (aref quads row 0) a
            (aref quads row 1) b
            (aref quads row 2) c
            (aref quads row 3) d))))

(defun %quad-total (combine quads row)
  (funcall combine
           (funcall combine (aref quads row 0) (aref quads row 1))
           (funcall combine (aref quads row 2) (aref quads row 3))))

(defun %pad-tile (quads tile rows count identity)
  "Put IDENTITY in place of what QUADS has from past COUNT elements."
  (when (last-workgroup-p tile)
    (unrolled (row rows)
      (unrolled (k 4)
        (when (>= (+ (%quad-start tile rows row) k) count)
          (setf (aref quads row k) identity))))))

(defun %reduce-tile (combine identity rows count totals partials read-quad)
  (let ((tile (x (workgroup-id)))
        (quads (make-array (list rows 4) :initial-element identity))
        (run identity))
    (%load-tile quads tile rows read-quad)
    (%pad-tile quads tile rows count identity)
    (unrolled (row rows)
      (setf run (funcall combine run (reduce-lanes combine (%quad-total combine quads row)))))
    (multiple-value-bind (before total) (scan-subgroups combine identity run partials)
      (when (leaderp)
        (setf (aref totals tile) total)))))

(defmacro reduce-kernel (type combine identity &key rows input totals partials)
  "Set this workgroup's element of TOTALS to the total of its tile of INPUT."
  `(%reduce-tile ,combine (the ,type ,identity) ,rows (length ,input) ,totals ,partials
                 (lambda (index) (quad-of ,type ,input index))))

(defun %scan-run (combine identity quads rows is-exclusive)
  "Scan this subgroup's run, which its invocations hold in QUADS, and give its total."
  (let ((run identity))
    (unrolled (row rows)
      (let* ((through (subgroup-scan combine (%quad-total combine quads row)))
             (earlier (from-earlier-lane through 1))
             (sum (if (zerop (subgroup-invocation-id)) run (funcall combine run earlier))))
        (unrolled (k 4)
          (let ((next (funcall combine sum (aref quads row k))))
            (setf (aref quads row k) (if is-exclusive sum next)
                  sum next)))
        (setf run (funcall combine run (subgroup-broadcast through (last-lane))))))
    run))

(defun %scan-tile (combine identity tile rows is-exclusive partials read-quad write-quad prefix-of)
  "Scan TILE. PREFIX-OF takes its total, and gives that of all the tiles before it."
  (let ((quads (make-array (list rows 4) :initial-element identity)))
    (%load-tile quads tile rows read-quad)
    (multiple-value-bind (before total)
        (scan-subgroups combine identity (%scan-run combine identity quads rows is-exclusive) partials)
      (let ((prefix (funcall combine (funcall prefix-of total) before)))
        (unrolled (row rows)
          (flet ((result (k) (funcall combine prefix (aref quads row k))))
            (funcall write-quad (%quad-start tile rows row)
                     (result 0) (result 1) (result 2) (result 3))))))))

(defmacro scan-kernel (type combine identity
                       &key rows is-exclusive is-in-place looks-back
                            input output states totals partials prefix ticket)
  "Scan one tile of INPUT, or if IS-IN-PLACE of OUTPUT, into OUTPUT.
Unless it LOOKS-BACK, TOTALS holds the inclusive scan of the tiles' totals."
  `(let ((none (the ,type ,identity))
         (tile (if ,looks-back (claim-tile ,states ,ticket) (x (workgroup-id)))))
     (flet ((read-quad (index)
              (if ,is-in-place (quad-of ,type ,output index) (quad-of ,type ,input index)))
            (write-quad (index a b c d)
              (set-quad ,type ,output index a b c d))
            (look-back (total)
              (by-type ,type
                :word (look-back-in-words ,combine none tile total ,states
                                          (lambda (bits) (bitcast ,type bits)))
                :other (look-back-in-slots ,combine none tile total ,states ,totals))))
       (%scan-tile ,combine none tile ,rows ,is-exclusive ,partials #'read-quad #'write-quad
                   (lambda (total)
                     (cond (,looks-back (share-look-back ,prefix (lambda () (look-back total))))
                           ((zerop tile) none)
                           (t (aref ,totals (1- tile)))))))))
