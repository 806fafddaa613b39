;;;; The product of two matrices of any size.
;;;;
;;;; A workgroup computes one tile of the product, and an invocation one patch of that tile, which it
;;;; keeps in registers. They walk along the inner dimension a slab at a time, through shared memory.
;;;; Numbers move in quads, four neighbours as one :VEC4, since a load costs much the same either way.
;;;; So a matrix is stored by rows, each padded with zeros to whole quads.

(defmacro %unrolled (((variable count) &rest more) &body body)
  "Nested DOTIMES, unrolled, so that the arrays which they index can stay in registers."
  `(dotimes (,variable ,count)
     (declare (unroll))
     ,@(if more `((%unrolled ,more ,@body)) body)))

(defun %tabulate (quads side count function)
  "Fill that SIDE of QUADS with what FUNCTION gives for 0, 1 and so on below COUNT."
  (%unrolled ((i count))
    (setf (aref quads side i) (funcall function i))))

(defun %own-patch (across down)
  "The column and row of this invocation's patch, among ACROSS by DOWN of them.
Each four invocations take a square, so that every quad they read serves two of them at once."
  (multiple-value-bind (square corner) (floor (local-invocation-index) 4)
    (multiple-value-bind (row column) (floor square (floor across 2))
      (values (+ (* 2 column) (mod corner 2))
              (mod (+ (* 2 row) (floor corner 2)) down)))))

(defmacro %do-share ((slot row quad) (rows quads invocations) &body body)
  "Run BODY for this invocation's share of ROWS rows of QUADS quads. SLOT counts the turns."
  `(%unrolled ((,slot (ceiling (* ,rows ,quads) ,invocations)))
     (multiple-value-bind (,row ,quad)
         (floor (+ (* ,slot ,invocations) (mod (local-invocation-index) ,invocations)) ,quads)
       ,@body)))

(define-shader matmul (:compute :workgroup-size ((* across down)))
    (&uniform (a (:array :vec4 (rows *)) :storage :read)
              (b (:array :vec4 (inner quads)) :storage :read)
              (product (:array :vec4 (rows quads)) :storage :read-write)
     &constant (across :uint) (down :uint) (patch-width :uint) (patch-height :uint) (depth :uint)
     ;; Two of each slab: one is filled while the other is read. A's is transposed, and its spare
     ;; quad keeps the transposing stores off one bank.
     &shared (a-slabs (:array :vec4 (2 depth (1+ (* down patch-height)))))
             (b-slabs (:array :vec4 (2 depth (* across patch-width)))))
  "Store in PRODUCT the product of A and B. Past their edges they read as zero, which adds nothing.
A tile is ACROSS by DOWN patches, both even. A patch is PATCH-WIDTH by PATCH-HEIGHT quads.
A slab is DEPTH numbers deep, a multiple of 4. Each matrix's rows are padded to whole quads.
Dispatch a workgroup for each tile: x counts them along a row, and y down a column."
  (declare (allow :out-of-range))
  (assert (and (evenp across) (evenp down)) "ACROSS and DOWN must be even")
  (assert (zerop (mod depth 4)) "DEPTH must be a multiple of 4")
  (symbol-macrolet ((invocations (* across down))
                    (tile-rows (* 4 down patch-height))
                    (tile-quads (* across patch-width))
                    (depth-quads (floor depth 4)))
    (multiple-value-bind (own-column own-row) (%own-patch across down)
      (let ((top (* tile-rows (y (workgroup-id))))
            (left (* tile-quads (x (workgroup-id))))
            (a-share (make-array (ceiling (* tile-rows depth-quads) invocations) :element-type :vec4))
            (b-share (make-array (ceiling (* depth tile-quads) invocations) :element-type :vec4))
            (a-quads (make-array (list 2 patch-height) :element-type :vec4))
            (b-quads (make-array (list 2 patch-width) :element-type :vec4))
            (sums (make-array (list patch-height 4 patch-width) :element-type :vec4)))
        (labels ((patch-row (i) (+ own-row (* i down)))
                 (patch-column (j) (+ own-column (* j across)))
                 (fetch (slab)
                   (%do-share (slot row quad) (tile-rows depth-quads invocations)
                     (setf (aref a-share slot) (aref a (+ top row) (+ (* slab depth-quads) quad))))
                   (%do-share (slot row quad) (depth tile-quads invocations)
                     (setf (aref b-share slot) (aref b (+ (* slab depth) row) (+ left quad)))))
                 (publish (side)
                   (%do-share (slot row quad) (tile-rows depth-quads invocations)
                     (%unrolled ((i 4))
                       (setf (aref (aref a-slabs side (+ (* 4 quad) i) (floor row 4)) (mod row 4))
                             (aref (aref a-share slot) i))))
                   (%do-share (slot row quad) (depth tile-quads invocations)
                     (setf (aref b-slabs side row quad) (aref b-share slot))))
                 (read-quads (side k)
                   (%tabulate a-quads (mod k 2) patch-height
                              (lambda (i) (aref a-slabs side k (patch-row i))))
                   (%tabulate b-quads (mod k 2) patch-width
                              (lambda (j) (aref b-slabs side k (patch-column j)))))
                 (accumulate (k)
                   (%unrolled ((i patch-height) (row 4) (j patch-width))
                     (incf (aref sums i row j)
                           (* (aref (aref a-quads (mod k 2) i) row) (aref b-quads (mod k 2) j))))))
          (fetch 0)
          (publish 0)
          (barrier)
          (read-quads 0 (uint 0))
          ;; Loads run a step ahead of the products: a slab from memory, and quads from the slab.
          (dotimes (slab (ceiling inner depth))
            (fetch (1+ slab))
            (%unrolled ((k (1- depth)))
              (read-quads (mod slab 2) (1+ k))
              (accumulate k))
            (publish (mod (1+ slab) 2))
            (barrier)
            (read-quads (mod (1+ slab) 2) (uint 0))
            (accumulate (1- depth)))
          (%unrolled ((i patch-height) (row 4) (j patch-width))
            (setf (aref product (+ top (* 4 (patch-row i)) row) (+ left (patch-column j)))
                  (aref sums i row j))))))))
