;;; Metallic and rough surfaces under a sun and a sky. y is up, and the model fits in a ball of radius 1.

(defstruct vertex (position :vec3) (normal :vec3) (point :vec2) (color :vec4))

(defstruct surface
  "What a fragment knows of its triangle. POINT is in the textures."
  (position :vec3)
  (normal :vec3)
  (point :vec2)
  (color :vec4))

(defstruct view (camera :mat4) (sun-camera :mat4) (eye :vec3) (sun :vec3))

(defstruct finish
  "A material's numbers. A fragment whose alpha is under CUTOFF is dropped."
  (color :vec4)
  (glow :vec3)
  (metallic :float)
  (roughness :float)
  (relief :float)
  (cutoff :float)
  (opaque :float))

;;; The sky

(defun sunlight ()
  (vec3 3.6 3.1 2.5))

(defun sky-light (toward sun)
  (let* ((height (y toward))
         (horizon (vec3 0.72 0.76 0.82))
         (near-sun (max 0 (dot toward sun))))
    (if (< height 0)
        (mix horizon (vec3 0.3 0.28 0.26) (smoothstep 0 0.3 (- height)))
        (+ (mix (vec3 0.1 0.24 0.62) horizon (exp (* -4.5 height)))
           (* (sunlight) 0.3 (expt near-sun 24.0) (smoothstep 0 0.1 height))))))

(define-shader paint-sky (:compute :workgroup-size (8 8 1))
    (&uniform (sky (:image-cube :rgba16f) :storage :write) (sun :vec3))
  (let* ((texel (global-invocation-id))
         (across (1- (/ (1+ (* 2.0 (float (x texel)))) (float (x (image-size sky))))))
         (down (1- (/ (1+ (* 2.0 (float (y texel)))) (float (x (image-size sky))))))
         (toward (case (z texel)
                   (0 (vec3 1 (- down) (- across)))
                   (1 (vec3 -1 (- down) across))
                   (2 (vec3 across 1 down))
                   (3 (vec3 across -1 (- down)))
                   (4 (vec3 across (- down) 1))
                   (t (vec3 (- across) (- down) -1)))))
    (image-store sky texel (vec4 (sky-light (normalize toward) sun) 1))))

(defun developed (light)
  "LIGHT, brought into what a screen can show."
  (let ((raised (* light (+ light 0.12))))
    (/ raised (+ raised (* 0.25 light) 0.3))))

(define-shader backdrop (:vertex) (&uniform (from-screen :mat4))
  "A triangle that covers the image, at the far end of a reversed depth."
  (let ((corner (vec4 (if (= (vertex-index) 1) 3 -1) (if (= (vertex-index) 2) 3 -1) 0 1)))
    (values corner (swizzle (* from-screen corner) :xyz))))

(define-shader show-sky (:fragment) ((toward :vec3) &uniform (sky :texture-cube))
  (let ((level (vec3 (x toward) (max (y toward) 0.0) (z toward))))
    (vec4 (developed (swizzle (sample-level sky level 0) :xyz)) 1)))

;;; The model

(define-shader place (:vertex)
    (&uniform (vertices (:array vertex) :storage :read) (camera :mat4) (model :mat4) (normals :mat3))
  (with-slots (position normal point color) (aref vertices (vertex-index))
    (let ((placed (* model (vec4 position 1))))
      (values (* camera placed)
              (make-surface :position (swizzle placed :xyz) :normal (* normals normal) :point point :color color)))))

(define-shader cut-out (:fragment :colors 0)
    ((point :vec2) (color :vec4) &uniform (colors :texture-2d) (alpha :float) (cutoff :float))
  "Let the sun through the holes in a surface."
  (when (< (* alpha (w color) (w (sample colors point))) cutoff)
    (discard)))

(defun bumped (normal bump position point)
  "NORMAL, turned as BUMP says in the frame that the textures' axes make on the surface."
  (let* ((down (cross (dfdy position) normal))
         (across (cross normal (dfdx position)))
         (u (+ (* down (x (dfdx point))) (* across (x (dfdy point)))))
         (v (+ (* down (y (dfdx point))) (* across (y (dfdy point)))))
         (scale (/ (signum (dot (dfdx position) down)) (sqrt (max 1e-30 (dot u u) (dot v v))))))
    (normalize (+ (* scale (- (* u (x bump)) (* v (y bump)))) (* normal (z bump))))))

(defun highlight (normal eye sun roughness)
  "The share of the sun's light that a mirror of this ROUGHNESS sends to the EYE, by GGX."
  (let* ((width (max 0.004 (* roughness roughness)))
         (facing (dot normal (normalize (+ eye sun))))
         (spread (/ width (1+ (* facing facing (1- (* width width))))))
         (lit (max 0 (dot normal sun)))
         (seen (max 1e-3 (dot normal eye))))
    (/ (* 0.5 spread spread) (mix (* 2.0 lit seen) (+ lit seen) width))))

(define-shader shade (:fragment)
    ((given surface)
     &uniform (view view) (finish finish)
              (colors :texture-2d) (metals :texture-2d) (bumps :texture-2d) (glows :texture-2d)
              (sky :texture-cube) (shadow :shadow-2d))
  (with-slots (position normal point color) given
    (let* ((base (* color (finish-color finish) (sample colors point)))
           (albedo (swizzle base :xyz))
           (mixture (sample metals point))
           (metallic (* (finish-metallic finish) (z mixture)))
           (roughness (* (finish-roughness finish) (y mixture)))
           (sun (view-sun view))
           (eye (normalize (- (view-eye view) position)))
           ;; A mesh with no normals has flat faces, and the back of a face is lit as its front is.
           (face (normalize (cross (dfdx position) (dfdy position))))
           (front (* face (signum (dot face eye))))
           (smooth (if (> (dot normal normal) 0) (* (normalize normal) (if (< (dot normal front) 0) -1.0 1.0)) front))
           (bump (* (1- (* 2.0 (swizzle (sample bumps point) :xyz))) (vec3 (vec2 (finish-relief finish)) 1)))
           (facing (bumped smooth bump position point))
           (from-sun (* (view-sun-camera view) (vec4 (+ position (* 0.006 smooth)) 1)))
           (sunny 0.0))
      (when (< (w base) (finish-cutoff finish))
        (discard))
      (dotimes (tap 16)
        (let ((offset (/ (- (float (uvec2 (logand tap 3) (ash tap -2))) 1.5) (float (texture-size shadow)))))
          (incf sunny (sample-compare shadow (+ 0.5 (* 0.5 (swizzle from-sun :xy)) offset) (min 1 (z from-sun))))))
      (let* ((mirror (mix (vec3 0.04) albedo metallic))
             (grazing (* (- 1.0 roughness) (expt (- 1.0 (clamp (dot facing eye) 0 1)) 5)))
             (matte (* albedo (- 1.0 metallic)))
             (coarsest (- (float (texture-levels sky)) 1.5))
             (light (+ (* (sunlight) (/ sunny 16) (max 0 (dot facing sun))
                          (+ (* 0.4 matte) (* 0.4 mirror (highlight facing eye sun roughness))))
                       (* 0.7 matte (swizzle (sample-level sky facing coarsest) :xyz))
                       (* (mix mirror (vec3 1) grazing)
                          (swizzle (sample-level sky (reflect (- eye) facing) (* coarsest roughness)) :xyz))
                       (* (finish-glow finish) (swizzle (sample glows point) :xyz))))
             (haze (smoothstep 2.5 14.0 (norm position))))
        (vec4 (developed (mix light (sky-light (vec3 1 0 0) sun) haze))
              (max (finish-opaque finish) (w base)))))))
