;;;; Each forward kernel, and then its gradient as one would write it by hand.

(defconstant +radius+ 12)

(defun weight (distance)
  (* 0.1 (exp (* -0.03 (float (* distance distance))))))

(defmacro blurred (image row column &key (down 0) (along 0))
  "IMAGE has zeros around it."
  `(loop (declare (unroll))
         for tap from (- +radius+) to +radius+
         sum (* (weight tap) (aref ,image (+ (int ,row) (* ,down tap)) (+ (int ,column) (* ,along tap))))))

(defmacro define-blur (name by-hand size &rest direction)
  `(progn
     (define-shader ,name (:compute :workgroup-size ,size :differentiate (input output))
         (&uniform (input (:array :float (rows columns)) :storage :read)
                   (output (:array :float (rows columns)) :storage :read-write))
       (declare (allow :out-of-range))
       (let ((at (global-invocation-id)))
         (setf (aref output (y at) (x at)) (blurred input (y at) (x at) ,@direction))))
     (define-shader ,by-hand (:compute :workgroup-size ,size)
         (&uniform (output-gradient (:array :float (rows columns)) :storage :read)
                   (input-gradient (:array :float (rows columns)) :storage :read-write))
       (declare (allow :out-of-range))
       (let ((at (global-invocation-id)))
         (incf (aref input-gradient (y at) (x at)) (blurred output-gradient (y at) (x at) ,@direction))))))

(define-blur blur-rows blur-rows-by-hand (256) :along 1)

(define-blur blur-columns blur-columns-by-hand (32 8) :down 1)

;;; A body is its position and its mass.

(defconstant +tile+ 128)

(defconstant +time-step+ 0.01)

(define-shader attract (:compute :workgroup-size (+tile+) :differentiate (bodies velocities))
    (&uniform (bodies (:array :vec4) :storage :read)
              (velocities (:array :vec3) :storage :read-write)
     &shared (others (:array :vec4 +tile+)))
  (let* ((i (x (global-invocation-id)))
         (own (swizzle (aref bodies i) :xyz))
         (sum (vec3 0)))
    (loop for start from 0 below (length bodies) by +tile+
          do (setf (aref others (local-invocation-index)) (aref bodies (+ start (local-invocation-index))))
             (barrier)
             (loop for other across others
                   do (let* ((apart (- (swizzle other :xyz) own))
                             (nearness (inverse-sqrt (+ (dot apart apart) 0.04))))
                        (incf sum (* (* (w other) nearness nearness nearness) apart))))
             (barrier))
    (incf (aref velocities i) (* +time-step+ sum))))

(define-shader attract-by-hand (:compute :workgroup-size (+tile+))
    (&uniform (bodies (:array :vec4) :storage :read)
              (velocities-gradient (:array :vec3) :storage :read)
              (bodies-gradient (:array :vec4) :storage :read-write)
     &shared (others (:array :vec4 +tile+)) (gradients (:array :vec4 +tile+)))
  "It takes both directions of a pair at once, so it adds to no other body's gradient."
  (let* ((i (x (global-invocation-id)))
         (lane (local-invocation-index))
         (own (aref bodies i))
         (gradient (aref velocities-gradient i))
         (of-position (vec3 0))
         (of-mass 0.0))
    (loop for start from 0 below (length bodies) by +tile+
          do (setf (aref others lane) (aref bodies (+ start lane))
                   (aref gradients lane) (vec4 (aref velocities-gradient (+ start lane)) 0))
             (barrier)
             (dotimes (j +tile+)
               (let* ((other (aref others j))
                      (its-gradient (swizzle (aref gradients j) :xyz))
                      (apart (swizzle (- other own) :xyz))
                      (nearness (inverse-sqrt (+ (dot apart apart) 0.04)))
                      (square (* nearness nearness))
                      (cube (* square nearness))
                      (both (- (* (w own) its-gradient) (* (w other) gradient))))
                 (incf of-position (* cube (- both (* (* 3 square (dot both apart)) apart))))
                 (decf of-mass (* cube (dot its-gradient apart)))))
             (barrier))
    (incf (aref bodies-gradient i) (* +time-step+ (vec4 of-position of-mass)))))

;;; A network of two layers. A workgroup takes +SAMPLES+ at a time.

(defconstant +samples+ 64)

(defconstant +width+ 32)

(defmacro do-samples ((first) &body body)
  `(loop for ,first from (* +samples+ (x (workgroup-id))) below samples by (* +samples+ (x (num-workgroups)))
         do (progn ,@body)))

(defmacro rows-of (matrix first)
  `(tile-load ,matrix ,first 0 (+samples+ +width+)))

(defmacro all-of (matrix)
  `(tile-load ,matrix 0 0 (+width+ +width+)))

(define-shader predict (:compute :workgroup-size (128) :differentiate (inner outer output))
    (&uniform (input (:array :float (samples +width+)) :storage :read)
              (inner (:array :float (+width+ +width+)) :storage :read)
              (outer (:array :float (+width+ +width+)) :storage :read)
              (output (:array :float (samples +width+)) :storage :read-write))
  (do-samples (first)
    (let ((hidden (tanh (tile-multiply (rows-of input first) (all-of inner)))))
      (tile-store output first 0 (tile-multiply hidden (all-of outer))))))

(define-shader predict-by-hand (:compute :workgroup-size (128))
    (&uniform (input (:array :float (samples +width+)) :storage :read)
              (inner (:array :float (+width+ +width+)) :storage :read)
              (outer (:array :float (+width+ +width+)) :storage :read)
              (output-gradient (:array :float (samples +width+)) :storage :read)
              (shares (:array :float (workgroups 2 +width+ +width+)) :storage :read-write))
  "Store this workgroup's share of the weights' gradients."
  (let ((of-inner (make-tile (+width+ +width+) 0.0))
        (of-outer (make-tile (+width+ +width+) 0.0)))
    (do-samples (first)
      (let* ((hidden (tanh (tile-multiply (rows-of input first) (all-of inner))))
             (of-hidden (tile-multiply (rows-of output-gradient first) (transpose (all-of outer)))))
        (setf of-outer (tile-multiply (transpose hidden) (rows-of output-gradient first) of-outer)
              of-inner (tile-multiply (transpose (rows-of input first))
                                      (tile-map (lambda (g h) (* g (- 1 (* h h)))) of-hidden hidden)
                                      of-inner))))
    (tile-store (aref shares (x (workgroup-id)) 0) 0 0 of-inner)
    (tile-store (aref shares (x (workgroup-id)) 1) 0 0 of-outer)))

(define-shader add-shares (:compute :workgroup-size (32) :enable (:float-atomics))
    (&uniform (shares (:array :float (workgroups count)) :storage :read)
              (sums (:array :float) :storage :read-write))
  (let ((at (global-invocation-id)))
    (atomic-incf (aref sums (x at))
                 (loop for share from (y at) below workgroups by (y (invocation-count))
                       sum (aref shares share (x at))))))

;;; The same network with an invocation for each sample.

(defmacro each-unit ((unit) &body body)
  `(dotimes (,unit +width+)
     (declare (unroll))
     ,@body))

(defmacro weighted (form weight)
  `(loop (declare (unroll)) for k below +width+ sum (* ,form ,weight)))

(define-shader predict-each (:compute :workgroup-size (128) :differentiate (inner outer output))
    (&uniform (input (:array :float (samples +width+)) :storage :read)
              (inner (:array :float (+width+ +width+)) :storage :read)
              (outer (:array :float (+width+ +width+)) :storage :read)
              (output (:array :float (samples +width+)) :storage :read-write))
  (let ((i (x (global-invocation-id)))
        (own (make-array +width+ :element-type :float))
        (hidden (make-array +width+ :element-type :float)))
    (each-unit (unit) (setf (aref own unit) (aref input i unit)))
    (each-unit (unit) (setf (aref hidden unit) (tanh (weighted (aref own k) (aref inner k unit)))))
    (each-unit (unit) (setf (aref output i unit) (weighted (aref hidden k) (aref outer k unit))))))
