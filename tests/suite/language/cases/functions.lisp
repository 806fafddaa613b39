;;; Functions: generic, local, passed as arguments, and given arrays by reference.

(defstruct counter (hits :int))

(defun square (x)
  "X times itself, in any number type."
  (* x x))

(defun halve ((x :uint))
  (ash x -1))

(defun sum-of-squares (a b)
  (+ (square a) (square b) (defined-later)))

(defun defined-later ()
  0)

(defun sign-name (n)
  (when (minusp n)
    (return-from sign-name -1))
  (dotimes (k 3)
    (when (= k n)
      (return-from sign-name (* 10 k))))
  99)

(defun sorted (a b)
  (if (< a b) (values a b) (values b a)))

(defun bumped (n)
  (incf n)
  n)

(defun hit (counter)
  (incf (counter-hits counter))
  counter)

(defun fill-with (array function)
  (dotimes (k (length array))
    (setf (aref array k) (funcall function (int k)))))

(defun fold (function start array)
  (let ((result start))
    (loop for element across array
          do (setf result (funcall function result element)))
    result))

(defun twice (function x)
  (funcall function (funcall function x)))

(defun copy-first (from to)
  (setf (aref to 1) 5)
  (setf (aref to 0) (aref from 1)))

(defun ramp (step)
  (let ((result (make-array 3 :element-type :int)))
    (fill-with result (lambda (k) (* k step)))
    result))

;; A definition shadows the built-in of its name.
(defun distance (a b)
  (abs (- a b)))

(is 9 (square $-3))
(is 9u (square $3u))
(is 2.25 (square $1.5))
(is #(1.0 4.0) (square (vec2 $1.0 2)))
(is 10u (+ (square 3) $1u))
(is 2147483647u (halve 4294967295))
(is 25.0 (sum-of-squares $3.0 4))
(is #(-1 20 99) (ivec3 (sign-name $-5) (sign-name $2) (sign-name $7)))
(is (1 2) (sorted $2 $1))
(is 4 (let ((a $1)) (square (incf a))))
(is 3 (distance $2 $5))

(is #(2 1) (let ((n $1)) (ivec2 (bumped n) n)))
(is #(2 1) (let* ((old (make-counter :hits $1)) (new (hit old)))
             (ivec2 (counter-hits new) (counter-hits old))))
(is #(0 1 4) (let ((a (make-array 3 :element-type :int))) (fill-with a #'square) a))
(is #(5 5) (let ((a #(1 2))) (copy-first a a) a))
(is #(0 7 14) (ramp $7))
(is 21 (+ (aref (ramp $7) 1) (aref (ramp $7) 2)))

(is 16 (fold #'+ $10 #(1 2 3)))
(is 9 (fold (function max) $0 #(4 9 2)))
(is 123 (fold (lambda (a b) (+ (* 10 a) b)) $0 #(1 2 3)))
(is 81 (twice #'square $3))
(is 21 (let ((step $10)) (twice (lambda (n) (+ n step)) 1)))
(is 2 (let ((calls 0)) (twice (lambda (n) (incf calls) n) $1) calls))
(is 5 (funcall (lambda ((a :int) b) (- a b)) $7 2))
(is 7 (block out (twice (lambda (n) (when (> n 5) (return-from out n)) (+ n 4)) $3)))
(is 8 (let ((double (lambda (n) (* 2 n)))) (funcall double $4)))

(is 11 (let ((a $1)) (flet ((add (b) (+ a b))) (let ((a 100)) (add (floor a 10))))))
(is 5 (let ((a $1)) (flet ((now () a)) (setf a 5) (now))))
(is 10 (flet ((square (n) (1+ (square n)))) (square $3)))
(is 9 (flet ((square (n) n) (outer (n) (square n))) (outer $3)))
(is 8 (labels ((first-step (n) (second-step (1+ n))) (second-step (n) (* 2 n))) (first-step $3)))
(is 1 (flet ((early (n) (when (plusp n) (return-from early 1)) 2)) (early $3)))
(is 12 (flet ((double (n) (* 2 n))) (twice #'double $3)))
(is 25 (flet ((square (n) n)) (sum-of-squares $3 4)))
