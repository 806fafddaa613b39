;;; A spiral galaxy. Lengths are in radii of its disc, which lies in the plane z = 0.

(:use clsl::random)

(defstruct star
  "A star or a grain of dust. LIGHT is four bytes: the fourth roots of its colour, then its opacity."
  (position :vec3)
  (light :uint))

(defconstant +brightest+ 80.0 "The light of a star whose bytes are all ones.")

;;; Birth

(defun bits (seed which)
  (x (philox (uvec4 seed which 0 0) (uvec2 0))))

(defun chance (seed which)
  "The WHICHth of SEED's random numbers, which lie between 0 and 1."
  (/ (+ 0.5 (float (ash (bits seed which) -9))) 8388608.0))

(defun polar (radius angle)
  (* radius (vec2 (cos angle) (sin angle))))

(defun cloud (seed)
  "A point from the normal distribution."
  (flet ((pair (which)
           (polar (sqrt (* -2.0 (log (chance seed which)))) (* 2.0 pi (chance seed (1+ which))))))
    (vec3 (pair 10) (x (pair 12)))))

(defun disc-radius (seed scale)
  "A distance from the centre of a disc that thins by a factor of e with each SCALE."
  (* (- scale) (log (* (chance seed 20) (chance seed 21)))))

(defun on-arm (seed lead spread)
  "A point about LEAD radians ahead of an arm. There are two strong arms, with two weak ones between."
  (let* ((radius (+ 0.09 (* 0.92 (chance seed 22) (expt (chance seed 23) 0.6))))
         (arm (+ (ffloor (* 2.0 (chance seed 24)))
                 (if (< (chance seed 25) (* 0.6 radius)) 0.45 0.0))))
    (vec3 (polar radius (+ (* pi arm) (* -2.1 (log radius)) lead (* spread (x (cloud seed))))) 0)))

(defun born (seed)
  "The position, colour and opacity of one particle."
  (let ((kind (chance seed 0))
        (size (chance seed 1))
        (blur (cloud (lognot seed))))
    (flet ((clump (count lead spread reach)
             (let ((clump (+ (* 7919 count) (mod (bits seed 3) count))))
               (+ (on-arm clump lead spread)
                  (* blur (vec3 1 1 0.5) reach (+ 0.3 (chance clump 2)))))))
      (cond ((< kind 0.02)              ; far stars, all around
             (values (* 30.0 (normalize blur))
                     (* (mix (vec3 1 0.75 0.5) (vec3 0.6 0.75 1) (chance seed 2))
                        (+ 0.1 (* 4.0 (expt size 12)) (* 70.0 (expt size 120))))
                     0.0))
            ((< kind 0.12)              ; the bulge
             (values (* blur (vec3 1 1 0.65) (+ 0.016 (* 0.13 size size))) (vec3 0.5 0.33 0.19) 0.0))
            ((< kind 0.43)              ; the old disc
             (let ((radius (disc-radius seed 0.17)))
               (values (vec3 (polar radius (* 2.0 pi size)) (* 0.012 (z blur)))
                       (mix (vec3 0.4 0.25 0.14) (vec3 0.05 0.07 0.15) (smoothstep 0.05 0.75 radius))
                       0.0)))
            ((< kind 0.62)              ; the arms
             (values (+ (on-arm seed 0.0 0.24) (* blur (vec3 0.02 0.02 0.008)))
                     (vec3 0.12 0.21 0.46)
                     0.0))
            ((< kind 0.68)              ; young clusters
             (values (clump 1400 0.05 0.17 0.009)
                     (* (vec3 0.35 0.6 1) (+ 0.25 (* 16.0 (expt size 60))))
                     0.0))
            ((< kind 0.69)              ; glowing gas
             (values (clump 420 -0.05 0.12 0.003) (vec3 0.95 0.16 0.3) 0.0))
            (t                          ; dust
             (values (clump 1800 -0.2 0.15 0.0065) (vec3 0.022 0.008 0.003) 1.0))))))

(defun pull (position)
  "The acceleration at POSITION. Outside the core it makes every circular orbit's speed about 1."
  (- (/ position (+ 0.04 (dot position position)))))

(define-shader seed (:compute :workgroup-size (256) :prove (:race-free))
    (&uniform (stars (:array star) :storage :read-write)
              (velocities (:array :vec3) :storage :read-write))
  "Put each particle on an orbit."
  (let ((i (x (global-invocation-id))))
    (multiple-value-bind (position color opacity) (born i)
      (let ((spin (sqrt (/ (norm (pull position)) (norm position)))))
        (setf (aref velocities i) (* spin (cross (vec3 0 0 1) position))
              (aref stars i)
              (make-star :position position
                         :light (pack-unorm4x8 (vec4 (sqrt (sqrt (/ color +brightest+))) opacity))))))))

;;; Motion

(define-shader orbit (:compute :workgroup-size (256) :prove (:race-free))
    (&uniform (stars (:array star) :storage :read-write)
              (velocities (:array :vec3) :storage :read-write)
              (interval :float))
  "Move each particle on by INTERVAL."
  (let ((i (x (global-invocation-id))))
    (with-slots (position) (aref stars i)
      (incf position (* interval (incf (aref velocities i) (* interval (pull position))))))))

;;; Drawing

(defun shown (light weight)
  "What a LIGHT adds to a pixel. WEIGHT scales its colour, and its opacity by less, which deepens the dust lanes."
  (let ((roots (unpack-unorm4x8 light)))
    (vec4 (* weight +brightest+ (expt (swizzle roots :xyz) 4)) (* (sqrt weight) (w roots)))))

(defun place-of (pixel size)
  "Where PIXEL comes in an image of SIZE, by tiles of 8 x 8 and then within its tile."
  (let ((tile (ash pixel -3))
        (within (logand pixel 7)))
    (+ (* 64 (+ (* (y tile) (ash (+ (x size) 7) -3)) (x tile))) (* 8 (y within)) (x within))))

(define-shader aim (:compute :workgroup-size (256) :prove (:race-free))
    (&uniform (stars (:array star) :storage :read) (order (:array :uint) :storage :read)
              (places (:array :uint) :storage :read-write) (lights (:array :uint) :storage :read-write)
              (camera :mat4) (size :uvec2))
  "List each particle's place and light, from far to near. One that is out of sight has the last place of all."
  (let* ((i (x (global-invocation-id)))
         (star (aref stars (aref order i)))
         (seen (* camera (vec4 (star-position star) 1)))
         (point (+ 0.5 (* 0.5 (/ (swizzle seen :xy) (w seen))))))
    (setf (aref lights i) (star-light star)
          (aref places i) (if (< (max (abs (x seen)) (abs (y seen))) (w seen))
                              (place-of (min (uint (* point (float size))) (1- size)) size)
                              (lognot (uint 0))))))

(define-shader splat (:compute :workgroup-size (8 8))
    (&uniform (places (:array :uint) :storage :read) (lights (:array :uint) :storage :read)
              (image (:image-2d :rgba16f) :storage :write) (weight :float))
  "Find this pixel's particles among the sorted PLACES, and blend them in order."
  (let* ((pixel (swizzle (global-invocation-id) :xy))
         (place (place-of pixel (image-size image)))
         (first (uint 0))
         (end (length places))
         (color (vec4 0)))
    (loop while (< first end)
          do (let ((middle (ash (+ first end) -1)))
               (if (< (aref places middle) place) (setf first (1+ middle)) (setf end middle))))
    (loop for i from first below (length places)
          while (= (aref places i) place)
          do (let ((light (shown (aref lights i) weight)))
               (setf color (+ light (* color (- 1.0 (w light)))))))
    (image-store image pixel color)))

(define-shader project (:vertex)
    (&uniform (stars (:array star) :storage :read) (camera :mat4) (weight :float))
  "Place a particle, for the rasteriser to blend."
  (let ((star (aref stars (vertex-index))))
    (values (* camera (vec4 (star-position star) 1)) (shown (star-light star) weight))))

(define-shader shine (:fragment) ((light :vec4))
  light)

(define-shader screen (:vertex) ()
  "A strip of four vertices that covers the image."
  (let ((corner (float (uvec2 (logand (vertex-index) 1) (ash (vertex-index) -1)))))
    (values (vec4 (1- (* 2.0 corner)) 0 1) corner)))

(define-shader blur (:fragment) ((point :vec2) &uniform (source :texture-2d) (stride :vec2))
  "A Gaussian blur along STRIDE, whose deviation is 2.5 strides."
  (let ((sum (vec4 0)))
    (loop for tap from -7 to 7
          do (incf sum (* (exp (/ (float (* tap tap)) -12.5))
                          (sample source (+ point (* (float tap) stride))))))
    (/ sum (sqrt (* 12.5 pi)))))

(define-shader develop (:fragment)
    ((point :vec2) &uniform (sharp :texture-2d) (haze :texture-2d) (glow :texture-2d))
  "Mix the three exposures, and bring the light into what a screen can show."
  (flet ((exposure (texture share)
           (* share (swizzle (sample texture point) :xyz))))
    (let ((light (+ (exposure sharp 0.24) (exposure haze 0.8) (exposure glow 0.22)
                    (vec3 0.0008 0.001 0.003))))
      (vec4 (expt (/ light (+ light 0.8)) (/ 1.7)) 1))))
