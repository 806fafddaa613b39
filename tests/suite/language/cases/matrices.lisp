;;; Matrices, which are lists of columns.

(defun flatten (m)
  (vec4 (aref m 0) (aref m 1)))

(defun sample-mat3 (corner)
  (mat3 corner 0 1  1 3 2  1 1 2))

(defun sample-mat4 (corner)
  (mat4 corner 1 0 2  0 3 1 1  2 0 1 4  1 1 0 3))

(is #(1.0 2.0 3.0 4.0) (flatten (mat2 $1.0 2 3 4)))
(is #(1.0 2.0 3.0 4.0) (flatten (mat2 (vec2 $1.0 2) (vec2 3 4))))
(is #(5.0 0.0 0.0 5.0) (flatten (mat2 $5.0)))
(is 3.0 (aref (mat2 1 2 3 4) $1 $0))
(is #(4.0 5.0 6.0) (aref (mat2x3 1 2 3 4 5 6) $1))
(is #(5.0 6.0) (aref (mat3x2 1 2 3 4 5 6) $2))

(is #(6.0 8.0 10.0 12.0) (flatten (+ (mat2 $1.0 2 3 4) (mat2 5 6 7 8))))
(is #(-1.0 -2.0 -3.0 -4.0) (flatten (- (mat2 $1.0 2 3 4))))
(is #(2.0 4.0 6.0 8.0) (flatten (* $2.0 (mat2 1 2 3 4))))
(is #(23.0 34.0 31.0 46.0) (flatten (* (mat2 $1.0 2 3 4) (mat2 5 6 7 8))))
(is #(23.0 34.0) (* (mat2 $1.0 2 3 4) (vec2 5 6)))
(is #(17.0 39.0) (* (vec2 5 6) (mat2 $1.0 2 3 4)))
(is #(41.0 52.0 63.0) (* (mat2x3 $1.0 2 3 4 5 6) (vec2 1 10)))
(is #(22.0 28.0 49.0 64.0) (flatten (* (mat3x2 $1.0 2 3 4 5 6) (mat2x3 1 2 3 4 5 6))))
(is #(125.0 182.0) (* (mat2 $1.0 2 3 4) (mat2 1 2 3 4) (vec2 5 6)))

(is #(1.0 3.0 2.0 4.0) (flatten (transpose (mat2 $1.0 2 3 4))))
(is #(3.0 6.0) (aref (transpose (mat2x3 $1.0 2 3 4 5 6)) 2))
(is -2.0 (determinant (mat2 $1.0 2 3 4)))
(is 6.0 (determinant (sample-mat3 $2.0)))
(is 17.0 (determinant (sample-mat4 $2.0)))
(is #(~-2.0 ~1.0 ~1.5 ~-0.5) (flatten (inverse (mat2 $1.0 2 3 4))))
(is #(~1.0 ~2.0 ~3.0) (let ((m (sample-mat3 $2.0))) (* (inverse m) (* m (vec3 1 2 3)))))
(is #(~1.0 ~2.0 ~3.0 ~4.0) (let ((m (sample-mat4 $2.0))) (* (inverse m) (* m (vec4 1 2 3 4)))))
