;;; Functions of floats that are not built in. They assume no more than Vulkan promises, so FMA may
;;; round twice and a device's own logarithm has an absolute error near 1.

(defmacro %polynomial (x &rest coefficients)
  "The polynomial in the variable X with COEFFICIENTS, lowest first."
  (reduce (lambda (coefficient higher) `(+ ,coefficient (* ,x ,higher))) coefficients :from-end t))

(defmacro %series (x name float-terms double-terms)
  "So many terms of a Taylor series in the variable X, for whichever type that has."
  (labels ((factorial (n) (if (zerop n) 1 (* n (factorial (1- n)))))
           (coefficient (n)
             (let ((sign (if (evenp n) 1.0 -1.0)))
               (ecase name
                 (:expm1 (/ 1.0 (factorial (+ n 2))))
                 (:atanh (/ 1.0 (+ (* 2 n) 3)))
                 (:sin (/ (- sign) (factorial (+ (* 2 n) 3))))
                 (:cos (/ (- sign) (factorial (+ (* 2 n) 2))))
                 (:erf (/ (* sign 2) (* (sqrt (acos -1.0)) (factorial n) (1+ (* 2 n))))))))
           (polynomial (terms) `(%polynomial ,x ,@(loop for n below terms collect (coefficient n)))))
    `(typecase ,x
       (:double ,(polynomial double-terms))
       (otherwise ,(polynomial float-terms)))))

(defun %each (function x)
  "FUNCTION of each component of X. A 16-bit float is worked as a :FLOAT, and rounded once."
  (flet ((of (number)
           (typecase number
             ((or :half :bfloat16) (coerce (funcall function (float number)) (type-of number)))
             (otherwise (funcall function number)))))
    (typecase x
      ((:vec * 2) (vec (of (x x)) (of (y x))))
      ((:vec * 3) (vec (of (x x)) (of (y x)) (of (z x))))
      ((:vec * 4) (vec (of (x x)) (of (y x)) (of (z x)) (of (w x))))
      (otherwise (of x)))))

(defmacro %for-doubles (function x otherwise)
  `(typecase ,x
     ((or :double (:vec :double *)) (%each ,function ,x))
     (otherwise ,otherwise)))

;;; Exponentials and logarithms. A constant that comes in parts has a first part of few bits, whose
;;; product with a whole number is exact.

(defconstant %ln2-high 0.6931471806019545d0)
(defconstant %ln2-low -4.2009150726810846d-11)

(defun %power-of-two (exponent)
  (bitcast :double (uvec2 0 (ash (uint (+ exponent 1023)) 20))))

(defun %expm1-near-zero (x)
  "For an X of at most 1/2 in size."
  (+ x (* x x (%series x :expm1 7 14))))

(defun %exp-of-double (x)
  (let* ((bounded (clamp x -746 710))
         (doublings (fround (* bounded 1.4426950408889634d0)))
         (rest (let ()
                 (declare (precise))
                 (- bounded (* doublings %ln2-high) (* doublings %ln2-low))))
         (near-one (1+ (%expm1-near-zero rest)))
         (half (ash (int doublings) -1)))
    (declare (precise))
    (select (nanp x) x (* near-one (%power-of-two half) (%power-of-two (- (int doublings) half))))))

(defun %double-exp (x)
  (with-derivative (power (%exp-of-double x)) ((dx x))
    (* power dx)))

(defun %log1p-near-zero (x)
  "For an X from -1/2 to 1. It is twice the area tangent of RATIO, with X itself as the first term."
  (let* ((ratio (/ x (+ 2 x)))
         (square (* ratio ratio)))
    (- x (* ratio (- x (* 2 square (%series square :atanh 7 16)))))))

(defun %log-of-double (x)
  (let* ((is-tiny (< x 1d-300))
         (words (bitcast :uvec2 (* x (select is-tiny (%power-of-two 100) 1))))
         ;; These are the high bits of the root of 1/2, from which the significand goes to that of 2.
         (exponent (ash (int (- (y words) #x3FE6A09E)) -20))
         (significand (bitcast :double (uvec2 (x words) (- (y words) (ash (uint exponent) 20)))))
         (doublings (double (- exponent (select is-tiny 100 0))))
         (near-zero (%log1p-near-zero (1- significand))))
    (declare (precise))
    (cond ((or (nanp x) (= x infinity)) x)
          ((zerop x) (- infinity))
          ((minusp x) (bitcast :double (uvec2 0 #x7FF80000)))
          (t (+ (* doublings %ln2-high) (+ near-zero (* doublings %ln2-low)))))))

(defun %double-log (x)
  (with-derivative (logarithm (%log-of-double x)) ((dx x))
    (/ dx x)))

(defun exp ((x float))
  "As the built-in, and for :DOUBLEs too."
  (%for-doubles #'%double-exp x (built-in exp x)))

(defun %log ((x float))
  (%for-doubles #'%double-log x (built-in log x)))

(defun %log-to-base ((x float) (base float))
  (typecase (* x base)
    ((or :double (:vec :double *)) (/ (%log x) (%log base)))
    (otherwise (built-in log x base))))

(defmacro log (x &optional base)
  "As the built-in, and for :DOUBLEs too."
  (if base `(%log-to-base ,x ,base) `(%log ,x)))

(defun expm1 ((x float))
  "e to the X, less 1, with all its digits where X is near 0."
  (%each (lambda (x)
           (with-derivative (own (cond ((or (zerop x) (nanp x)) x)
                                       ((< (abs x) 0.5) (%expm1-near-zero x))
                                       (t (1- (exp x)))))
               ((dx x))
             (* (exp x) dx)))
         x))

(defun log1p ((x float))
  "The logarithm of 1 plus X, with all its digits where X is near 0."
  (%each (lambda (x)
           (with-derivative (own (cond ((zerop x) x)
                                       ((< -0.5 x 1) (%log1p-near-zero x))
                                       ((= x -1) (- (coerce infinity (type-of x))))
                                       (t (log (1+ x)))))
               ((dx x))
             (/ dx (1+ x))))
         x))

(defun %scaled-erfc (x)
  "1 less ERF, over e to minus the square: Chebyshev interpolants from 1 to where ERF rounds to 1."
  (let ((u (/ (- x 2) (+ x 2))))
    (typecase u
      (:double (%polynomial u 0.25539567631050575 -0.4271858474139585 0.24165819424246585
                            -0.07897858101570611 0.0037328924043978336 0.006997461736971578
                            -0.00084714325299195 -0.0009819769411038642 4.355558686575482e-5
                            0.00017435947400205157 2.7527175557227246e-5 -2.7562209161129353e-5
                            -1.3998283772784976e-5 1.3058577122278017e-6 4.011749647325067e-6
                            1.272567661840228e-6 -1.1352571477273627e-6))
      (otherwise (%polynomial u 0.255395676 -0.42718599 0.241658202 -0.0789683061 0.00373237176
                              0.00681114013 -0.000837975439)))))

(defun %erf (x)
  (if (>= (abs x) 1)
      (let ((size (min (abs x) 6)))
        (* (signum x) (- 1 (* (exp (- (* size size))) (%scaled-erfc size)))))
      (let ((square (* x x)))
        (* x (%series square :erf 11 19)))))

(defun erf ((x float))
  "The error function."
  (%each (lambda (x)
           (with-derivative (own (%erf x)) ((dx x))
             (* 1.1283791670955126 (exp (- (* x x))) dx)))
         x))

(defun hypot ((a float) (b float))
  "The root of the sum of their squares, which overflows or underflows only if the result does."
  (flet ((of (a b)
           (if (or (infinitep a) (infinitep b)) infinity (norm (vec a b)))))
    (let* ((both (+ a b))
           (a (coerce a (type-of both)))
           (b (coerce b (type-of both))))
      (typecase both
        ((:vec * 2) (vec (of (x a) (x b)) (of (y a) (y b))))
        ((:vec * 3) (vec (of (x a) (x b)) (of (y a) (y b)) (of (z a) (z b))))
        ((:vec * 4) (vec (of (x a) (x b)) (of (y a) (y b)) (of (z a) (z b)) (of (w a) (w b))))
        (otherwise (of a b))))))

;;; Sines and cosines. An angle is first parted into whole quarter turns and the rest.

(defconstant %two-over-pi
  (the (:array :uint)
       #(0 0 #xA2F9836E #x4E441529 #xFC2757D1 #xF534DDC0 #xDB629599 #x3C439041 #xFE5163AB #xDEBBC561
         #xB7246E3A #x424DD2E0 #x06492EEA #x09D1921C #xFE1DEB1C #xB129A73E #xE88235F5 #x2EBB4484
         #xE99C7026 #xB45F7E41 #x3991D639 #x835339F4 #x9C845F8B #xBDF9283B #x1FF897FF #xDE05980F
         #xEF2F118B #x5A0A6D1F #x6D367ECF #x27CB09B7 #x4F463F66 #x9E5FEA2D #x7527BAC7 #xEBE5F17B
         #x3D0739F7 #x8A5292EA #x6BFB5FB1 #x1F8D5D08 #x56033046))
  "Its bits, of which the first two words are before the point.")

(defun %quarter-turns-of-large (size)
  "Multiplies SIZE's significand by the six words of 2/pi that decide the last two bits of the count
and the fraction. The words before those add only whole turns."
  (let* ((words (bitcast :uvec2 size))
         (significand (uvec2 (x words) (dpb 1 (byte 12 20) (y words))))
         (product (make-array 6 :element-type :uint)))
    (multiple-value-bind (first shift) (floor (- (ash (y words) -20) 1013) 32)
      (dotimes (row (uint 2))
        (declare (unroll))
        (let ((carry (uint 0)))
          (dotimes (k (- 6 row))
            (declare (unroll))
            (let* ((at (- (+ first 5) k))
                   (factor (logior (ash (aref %two-over-pi at) shift)
                                   (ash (aref %two-over-pi (1+ at)) (- (int shift) 32))))
                   (low (+ (* factor (aref significand row)) carry))
                   (sum (incf (aref product (+ row k)) low)))
              (setf carry (+ (mul-high factor (aref significand row))
                             (uint (< low carry))
                             (uint (< sum low)))))))))
    (let* ((count (ash (+ (aref product 5) #x20000000) -30))
           (fraction (double (int (- (aref product 5) (ash count 30))))))
      (declare (precise))
      (loop (declare (unroll))
            for k from 1 to 3
            do (incf fraction (* (double (aref product (- 5 k))) (%power-of-two (* -32 k)))))
      (values count (* fraction (%power-of-two -31) pi)))))

(defun %quarter-turns (size)
  "The nearest count of quarter turns to SIZE, modulo 4, and the rest of it in radians."
  (if (< size 524288)
      (let ((count (fround (* size (/ 2 pi)))))
        (declare (precise))
        (values (uint count)
                (- size
                   (* count 1.5707963267341256d0)
                   (* count 6.077100506303966d-11)
                   (* count 2.0222662487959506d-21))))
      (%quarter-turns-of-large size)))

(defun %cis-of-double (x)
  (cond ((zerop x) (vec 1 x))
        ((< (abs x) infinity)
         (multiple-value-bind (count rest) (%quarter-turns (abs x))
           (let* ((near (cis-near-zero rest))
                  (turned (if (oddp count) (vec (- (y near)) (x near)) near))
                  (point (if (logtest count 2) (- turned) turned)))
             (if (minusp x) (conjugate point) point))))
        (t (coerce (bitcast :double (uvec2 0 #x7FF80000)) (:vec :double 2)))))

(defun %double-cis (x)
  "The sine and the cosine are each other's slopes, so they have one derivative."
  (with-derivative (point (%cis-of-double x)) ((dx x))
    (* dx (vec (- (y point)) (x point)))))

(defun sin ((x float))
  "As the built-in, and for :DOUBLEs too."
  (%for-doubles (lambda (x) (y (%double-cis x))) x (built-in sin x)))

(defun cos ((x float))
  "As the built-in, and for :DOUBLEs too."
  (%for-doubles (lambda (x) (x (%double-cis x))) x (built-in cos x)))

;;; A complex number is a vector of two floats. So +, - and * by a real number work as they are,
;;; NORM is its absolute value, and Rust sees an array of two.

(defun complex ((real float) (imaginary float))
  (vec real imaginary))

(defun realpart (z)
  (x z))

(defun imagpart (z)
  (y z))

(defun conjugate (z)
  (vec (x z) (- (y z))))

(defun complex* (a b)
  (vec (- (* (x a) (x b)) (* (y a) (y b)))
       (+ (* (x a) (y b)) (* (y a) (x b)))))

(defun complex/ (a b)
  "A over B. B is scaled first, so that its square cannot overflow."
  (let* ((size (max (abs (x b)) (abs (y b))))
         (scaled (/ b size)))
    (/ (complex* (/ a size) (conjugate scaled)) (dot scaled scaled))))

(defun phase (z)
  "Its angle, from -pi to pi. As with ATAN, it is not for :DOUBLEs."
  (atan (y z) (x z)))

(defun cis ((radians float))
  "The complex number of size 1 at that angle."
  (vec (cos radians) (sin radians)))

(defun cis-near-zero ((radians float))
  "As CIS, for at most pi/4 either way, and good to the last digits on every device."
  (let ((square (* radians radians)))
    (vec (1+ (* square (%series square :cos 5 8)))
         (+ radians (* radians square (%series square :sin 4 8))))))

(defun complex-exp (z)
  (* (exp (x z)) (cis (y z))))

(defun complex-log (z)
  (vec (log (norm z)) (phase z)))

(defun complex-sqrt (z)
  "The root whose real part is not negative."
  (let* ((greater (sqrt (+ (* 0.5 (abs (x z))) (* 0.5 (norm z)))))
         (lesser (if (zerop greater) 0 (/ (abs (y z)) (* 2 greater))))
         (root (if (minusp (x z)) (vec lesser greater) (vec greater lesser))))
    (with-derivative (own (if (minusp (y z)) (conjugate root) root)) ((dz z))
      (complex* dz (complex/ (coerce (vec 0.5 0) (type-of z)) own)))))

;;; A quaternion is a vector of four floats, with its real part last.

(defun quaternion (axis (radians float))
  "The turn by RADIANS about the unit vector AXIS, anticlockwise as seen from its tip."
  (let ((half-angle (* 0.5 (coerce radians (type-of (x axis))))))
    (vec (* (sin half-angle) axis) (cos half-angle))))

(defun quaternion* (a b)
  "Their product. As a turn, it is B and then A."
  (let ((u (swizzle a :xyz))
        (v (swizzle b :xyz)))
    (vec (+ (* (w a) v) (* (w b) u) (cross u v))
         (- (* (w a) (w b)) (dot u v)))))

(defun quaternion-conjugate (q)
  (vec (- (swizzle q :xyz)) (w q)))

(defun quaternion-inverse (q)
  (/ (quaternion-conjugate q) (dot q q)))

(defun quaternion-rotate (q vector)
  "VECTOR, turned by the unit quaternion Q."
  (let ((across (* 2 (cross (swizzle q :xyz) vector))))
    (+ vector (* (w q) across) (cross (swizzle q :xyz) across))))

(defun quaternion-matrix ((q :vec4))
  "The :MAT3 that turns as the unit quaternion Q does."
  (mat3 (quaternion-rotate q (vec3 1 0 0))
        (quaternion-rotate q (vec3 0 1 0))
        (quaternion-rotate q (vec3 0 0 1))))

(defun slerp (a b (amount float))
  "The turn that is AMOUNT of the shorter way from A to B, which are unit quaternions of :FLOATs."
  (let* ((near (if (minusp (dot a b)) (- b) b))
         (angle (* 2 (atan (norm (- a near)) (norm (+ a near))))))
    ;; A device's sine has an absolute error, which would swamp that of a small angle.
    (flet ((weight (part)
             (let* ((own (* part angle))
                    (square (* own own)))
               (* part (if (< square 3) (1+ (* square (%series square :sin 6 6))) (/ (sin own) own))))))
      (normalize (+ (* (weight (- 1 amount)) a) (* (weight amount) near))))))

;;; Compensated sums keep what each addition rounds away, and so are about as good as sums in twice
;;; the digits.

(defun two-sum ((a float) (b float))
  "Their sum as it is rounded, and as a second value just what that lost."
  (declare (precise))
  (let* ((sum (+ a b))
         (of-b (- sum a)))
    (values sum (+ (- a (- sum of-b)) (- b of-b)))))

(defun add-compensated ((x float) &inout sum lost)
  "Add X to SUM, and what that rounds away to LOST. Start both at 0: the total is SUM plus LOST."
  (declare (precise))
  (multiple-value-bind (rounded error) (two-sum sum x)
    ;; Folding LOST back in keeps it small, so that its own additions lose next to nothing.
    (multiple-value-bind (total rest) (two-sum rounded (+ lost error))
      (let ((is-finite (< (abs rounded) infinity)))
        (setf sum (select is-finite total rounded)
              lost (select is-finite rest 0))))))

(defun compensated-sum (array)
  "The sum of the floats, or the vectors, in ARRAY."
  (let* ((sum (coerce 0 (type-of (aref array 0))))
         (lost sum))
    (loop for x across array
          do (add-compensated x sum lost))
    sum))
