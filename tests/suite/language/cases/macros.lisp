;;; Macros, whose bodies run at compile time.

(defmacro twice (form)
  `(progn ,form ,form))

(defmacro swap (a b)
  "Exchange two places, through a name that no caller can write."
  (let ((old (gensym)))
    ~(let ((,old ,a))
       (setf ,a ,b)
       (setf ,b ,old))))

(defmacro scaled (x &optional (factor 2) (offset factor))
  `(+ (* ,x ,factor) ,offset))

(defmacro line (x &key (slope 1) (intercept 0))
  `(+ (* ,slope ,x) ,intercept))

(defmacro sum-of-squares (&rest terms)
  `(+ ,@(mapcar (lambda (term) `(* ,term ,term)) terms)))

(defmacro do-range ((name from to &key (by 1)) &body body)
  `(loop for ,name from ,from below ,to by ,by
         do (progn ,@body)))

(defmacro polynomial (x &rest coefficients)
  (if (null (rest coefficients))
      (first coefficients)
      `(+ ,(first coefficients) (* ,x (polynomial ,x ,@(rest coefficients))))))

(defmacro table-of-cubes (count)
  `(ivec4 ,@(loop for k from 1 to count collect (* k k k))))

(defmacro second-of (array)
  (list 'aref array 1))

(defmacro with-each ((name &rest items) &body body)
  `(progn ,@(loop for item in items
                  collect `(let ((,name ,item)) ,@body))))

(is 3 (let ((a $1)) (twice (incf a))))
(is 5 (let ((a $1)) (twice (twice (incf a)))))
(is #(2 1) (let ((old $1) (new $2)) (swap old new) (ivec2 old new)))
(is #(12 18 16) (ivec3 (scaled $5) (scaled $5 3) (scaled $5 3 1)))
(is #(5 17) (ivec2 (line $5) (line $5 :intercept 2 :slope 3)))
(is 14 (sum-of-squares $1 $2 $3))
(is 0 (sum-of-squares))
(is 9 (let ((sum 0)) (do-range (k $1 $6 :by 2) (incf sum k)) sum))
(is 321 (polynomial $10 1 2 3))
(is #(1 8 27 64) (table-of-cubes 4))
(is #(1 7) (let ((a #(1 2))) (incf (second-of a) $5) a))
(is 3.5 (let ((sum 0.0)) (with-each (item $1 $2.5) (incf sum (float item))) sum))

(is 8 (macrolet ((double (x) `(* 2 ,x))) (double (double $2))))
(is 1 (macrolet ((twice (form) form)) (let ((a $0)) (twice (incf a)))))
(is 6 (flet ((twice (n) (* 2 n))) (twice $3)))
(is #(1 9) (let ((a #(1 2))) (symbol-macrolet ((last (aref a 1))) (setf last $9)) a))
(is 3 (let ((a $0)) (symbol-macrolet ((next (incf a))) (+ next next))))
(is 5 (symbol-macrolet ((n 1)) (let ((n $5)) n)))

;; A macro reads a constant array, vector or matrix as a Lisp vector.
(defconstant +weights+ #(1 4 6))
(defconstant +grid+ #(#(1 2 3) #(4 5 6)))
(defconstant +up+ (vec3 0 0.5 0))

(defmacro weighted-sum (array)
  `(+ ,@(loop for k below (length +weights+)
              collect `(* ,(aref +weights+ k) (aref ,array ,k)))))

(defmacro reversed (name)
  (reverse (symbol-value name)))

(is 321 (weighted-sum (ivec3 $1 $20 $40)))
(is #(6 4 1) (reversed +weights+))
(is #(4 5 6) (aref (reversed +grid+) $0))
(is 6 (macrolet ((corner () (aref +grid+ 1 2))) (corner)))
(is 1.0 (macrolet ((twice-up () (* 2 (aref +up+ 1) 1.0))) (twice-up)))
(is 128 (macrolet ((past () (1+ most-positive-int8))) (past)))
