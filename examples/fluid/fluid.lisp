;;; An incompressible fluid in a box, which carries dye. A point runs from 0 to 1 over the box, and a
;;; velocity is in cells of the grid for each second. With the feature hot-reload, save a change to
;;; this file and the running fluid takes it.

(defconstant +swirl+ 14.0 "How strongly small eddies are kept alive.")
(defconstant +drag+ 0.15 "The share of its speed that the fluid loses in a second.")
(defconstant +fading+ 0.3 "The same for the dye.")
(defconstant +reach+ 0.035 "A spoon's radius, in heights of the box.")

(defstruct spoon
  "Something that stirs. It has moved in a line from FROM to TO since the last step."
  (from :vec2)
  (to :vec2)
  (dye :vec3))

(defun cell ()
  (swizzle (global-invocation-id) :xy))

(defun centre (size)
  "The point at the centre of this invocation's cell, in a grid of SIZE."
  (/ (+ 0.5 (float (cell))) (float size)))

(defmacro beside (texture across down)
  "What TEXTURE holds so many cells from this invocation's."
  ~(sample ,texture (/ (+ (float (cell)) 0.5 (vec2 ,across ,down)) (float (texture-size ,texture)))))

(defmacro slope (texture)
  "How TEXTURE's first channel grows from cell to cell."
  ~(* 0.5 (vec2 (x (- (beside ,texture 1 0) (beside ,texture -1 0)))
                (x (- (beside ,texture 0 1) (beside ,texture 0 -1))))))

(defun touch (spoon point size)
  "How much SPOON has touched POINT, from 0 to 1, in a box whose sides are as SIZE's."
  (with-slots (from to) spoon
    (let* ((scale (/ size (* +reach+ (y size))))
           (stroke (* scale (- to from)))
           (offset (* scale (- point from)))
           (along (clamp (/ (dot offset stroke) (+ 1e-6 (dot stroke stroke))) 0 1))
           (gap (- offset (* along stroke))))
      (exp (- (dot gap gap))))))

(defmacro upstream (velocity point interval)
  "Where the fluid at POINT was INTERVAL ago, by the velocity half way there."
  ~(let* ((step (/ ,interval (float (texture-size ,velocity))))
          (middle (- ,point (* 0.5 step (swizzle (sample ,velocity ,point) :xy)))))
     (- ,point (* step (swizzle (sample ,velocity middle) :xy)))))

(define-shader measure-curl (:compute :workgroup-size (8 8))
    (&uniform (velocity :texture-2d) (curl (:image-2d :rgba16f) :storage :write))
  "Store how fast the fluid turns: without its sign, and then with it."
  (let ((turn (* 0.5 (- (y (- (beside velocity 1 0) (beside velocity -1 0)))
                        (x (- (beside velocity 0 1) (beside velocity 0 -1)))))))
    (image-store curl (cell) (vec4 (abs turn) turn 0 0))))

(define-shader push (:compute :workgroup-size (8 8))
    (&uniform (velocity :texture-2d) (curl :texture-2d) (spoons (:array spoon) :storage :read)
              (pushed (:image-2d :rgba16f) :storage :write) (interval :float))
  "Carry the velocity along itself, feed its eddies, and drag it after the spoons."
  (let* ((size (float (texture-size velocity)))
         (point (centre (texture-size velocity)))
         (inward (slope curl))
         (eddy (* (y (beside curl 0 0)) (/ (vec2 (y inward) (- (x inward))) (+ 1e-4 (norm inward)))))
         (flow (+ (* (exp (- (* +drag+ interval)))
                     (swizzle (sample velocity (upstream velocity point interval)) :xy))
                  (* +swirl+ interval eddy))))
    (dotimes (i (length spoons))
      (let ((spoon (aref spoons i)))
        (setf flow (mix flow
                        (/ (* size (- (spoon-to spoon) (spoon-from spoon))) interval)
                        (* 0.6 (touch spoon point size))))))
    (image-store pushed (cell) (vec4 (clamp flow -2000 2000) 0 0))))

(define-shader relax (:compute :workgroup-size (8 8))
    (&uniform (velocity :texture-2d) (pressure :texture-2d) (better (:image-2d :r32f) :storage :write))
  "One of Jacobi's steps toward the pressure that would keep the fluid from piling up."
  (let ((outflow (* 0.5 (+ (x (- (beside velocity 1 0) (beside velocity -1 0)))
                           (y (- (beside velocity 0 1) (beside velocity 0 -1))))))
        (around (x (+ (beside pressure 1 0) (beside pressure -1 0)
                      (beside pressure 0 1) (beside pressure 0 -1)))))
    ;; The pressure starts from the last step's, and this keeps its mean from drifting.
    (image-store better (cell) (* 0.2495 (- around outflow)))))

(define-shader project (:compute :workgroup-size (8 8))
    (&uniform (pushed :texture-2d) (pressure :texture-2d) (velocity (:image-2d :rgba16f) :storage :write))
  "Let the pressure push back. Nothing flows through a wall."
  (let ((flow (- (swizzle (beside pushed 0 0) :xy) (slope pressure)))
        (from-walls (min (cell) (- (image-size velocity) (cell) 1))))
    (image-store velocity (cell) (vec4 (* flow (float (min from-walls 1))) 0 0))))

(define-shader carry (:compute :workgroup-size (8 8))
    (&uniform (velocity :texture-2d) (dye :texture-2d) (spoons (:array spoon) :storage :read)
              (carried (:image-2d :rgba16f) :storage :write) (interval :float))
  "Carry the dye, whose grid is finer than the velocity's, and add the spoons'."
  (let* ((point (centre (texture-size dye)))
         (color (* (exp (- (* +fading+ interval)))
                   (swizzle (sample dye (upstream velocity point interval)) :xyz))))
    (dotimes (i (length spoons))
      (let* ((spoon (aref spoons i))
             (near (touch spoon point (float (texture-size dye)))))
        (setf color (mix color (spoon-dye spoon) (* 0.7 near near)))))
    (image-store carried (cell) (vec4 color (norm color)))))

(define-shader paint (:compute :workgroup-size (8 8))
    (&uniform (dye :texture-2d) (picture (:image-2d :rgba8) :storage :write))
  "Show the dye as if it lay thick, and were lit from the upper left."
  (let* ((rise (vec2 (w (- (beside dye 1 0) (beside dye -1 0))) (w (- (beside dye 0 1) (beside dye 0 -1)))))
         (light (+ 1.0 (* 0.55 (tanh (* 5.0 (dot rise (vec2 0.6 0.8)))))))
         (color (+ (* light (swizzle (beside dye 0 0) :xyz)) (vec3 0.001 0.0015 0.005))))
    (image-store picture (cell) (vec4 (expt (- 1.0 (exp (- color))) (/ 1.8)) 1))))
