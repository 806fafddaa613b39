;;;; Matrix products. A workgroup makes HEIGHT rows and WIDTH columns of one, DEPTH terms at a time.

;;; What a workgroup multiplies: whole tiles; or one row by a matrix whose columns, or whose rows, are
;;; neighbours in memory. A row has nothing to reuse, so it gains nothing from the matrix units.
(defconstant +tiles+ (the :uint 0))
(defconstant +by-columns+ (the :uint 1))
(defconstant +by-rows+ (the :uint 2))

(deftype matmul-sum-type (type)
  "The type that sums of TYPE are made in."
  (if (member type '(:int8 :uint8 :int16 :uint16 :int)) :int :float))

(defun %zero (matrix)
  (typecase (aref matrix 0 0)
    (:int8 (the :int 0))
    (otherwise (the :float 0))))

(defmacro %do-slabs ((first matrix depth) &body body)
  "Run BODY for each DEPTH columns of MATRIX."
  `(do ((,first (uint 0) (+ ,first ,depth)))
       ((>= ,first (array-dimension ,matrix 1)))
     ,@body))

(defun %tile-sums (a b top left height width depth)
  (let ((sums (make-tile (height width) (%zero a))))
    (%do-slabs (first a depth)
      (setf sums (tile-multiply (tile-load a top first (height depth))
                                (tile-load b first left (depth width))
                                sums)))
    sums))

(defun %terms (left right)
  (typecase left
    ((:tile :int8 (* *)) (* (int left) (int right)))
    (otherwise (* (float left) (float right)))))

(defun %sums-by-rows (a b top left width depth)
  "Row TOP of the product."
  (let ((sums (make-tile (depth width) (%zero a))))
    (%do-slabs (first a depth)
      (incf sums (%terms (transpose (tile-load a top first (1 depth)))
                         (tile-load b first left (depth width)))))
    (tile-reduce #'+ sums 0)))

(defun %sums-by-columns (a b top left width depth)
  "The same, as a column."
  (let ((sums (make-tile (width depth) (%zero a))))
    (%do-slabs (first a depth)
      (incf sums (%terms (tile-load a top first (1 depth))
                         (transpose (tile-load b first left (depth width))))))
    (tile-reduce #'+ sums 1)))

(defun matmul-kernel (all-a all-b all-c finish form height width depth is-turned)
  "Store this workgroup's part of a product, each sum after FINISH. The first two axes count matrices.
If IS-TURNED, FINISH is told a column for each row, and a row for each column."
  (multiple-value-bind (outer inner) (floor (z (workgroup-id)) (array-dimension all-c 1))
    (symbol-macrolet ((a (aref all-a outer inner))
                      (b (aref all-b outer inner))
                      (c (aref all-c outer inner)))
      (let ((top (* height (y (workgroup-id))))
            (left (* width (x (workgroup-id)))))
        ;; Past the edges, FINISH is given the last row or column again.
        (flet ((finished (sum row column)
                 (let ((row (min (+ top row) (1- (array-dimension all-c 2))))
                       (column (min (+ left column) (1- (array-dimension all-c 3)))))
                   (coerce (funcall finish sum (select is-turned column row) (select is-turned row column))
                           (type-of (aref c 0 0))))))
          (case form
            (+tiles+
             (tile-store c top left (tile-map #'finished (%tile-sums a b top left height width depth))))
            (+by-rows+
             (tile-store c top left (tile-map #'finished (%sums-by-rows a b top left width depth))))
            (otherwise
             (tile-store c top left
                         (transpose (tile-map (lambda (sum column row) (finished sum row column))
                                              (%sums-by-columns a b top left width depth)))))))))))

(define-shader pad (:compute :workgroup-size (invocations)
                    :generic ((element :float :half :bfloat16 :int8)))
    (&uniform (input (:array element (outers inners rows *)) :storage :read)
              (output (:array element (outers inners rows *)) :storage :read-write)
     &constant (invocations :uint) (height :uint) (width :uint))
  "Copy each matrix of INPUT to the longer rows of OUTPUT, and fill the rest of those with zeros."
  (multiple-value-bind (outer inner) (floor (z (workgroup-id)) inners)
    (let ((top (* height (y (workgroup-id))))
          (left (* width (x (workgroup-id)))))
      (tile-store (aref output outer inner) top left
                  (tile-load (aref input outer inner) top left (height width))))))
