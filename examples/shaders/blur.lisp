;;;; A Gaussian blur: one dispatch along the rows, then one along the columns.
;;;;
;;;; Neighbouring invocations need nearly the same texels. So a workgroup loads its strip of them
;;;; once into shared memory, with a halo of RADIUS more at each end, and all of them read from there.

(defconstant +length+ 64
  "A workgroup's size along the blur. The longer it is, the less of what it loads is halo.")

(defconstant +breadth+ 4
  "Its size across the blur.")

(defun %to-light (texel)
  "An sRGB texel as linear light times opacity, which is what can be averaged."
  (let* ((colour (swizzle texel :xyz))
         (light (select (< colour 0.04045) (/ colour 12.92) (expt (/ (+ colour 0.055) 1.055) 2.4))))
    (vec4 (* light (w texel)) (w texel))))

(defun %from-light (texel)
  "The inverse of %TO-LIGHT."
  (let ((light (/ (swizzle texel :xyz) (max (w texel) 1e-6))))
    (vec4 (select (< light 0.0031308) (* light 12.92) (- (* 1.055 (expt light (/ 1 2.4))) 0.055))
          (w texel))))

(defun %weight (distance radius)
  "A bell curve that has all but died away just past RADIUS."
  (let ((deviations (/ (* 3 (float distance)) (float (1+ radius)))))
    (exp (* -0.5 deviations deviations))))

(defun %own-texel ()
  "The coordinates of this invocation's texel."
  (int (swizzle (global-invocation-id) :xy)))

(defun %blur-along (axis radius image tile decode)
  "The weighted mean of DECODE of IMAGE's texels within RADIUS of this one along AXIS.
TILE is shared, and has room for the halo. The image's edge repeats outwards."
  (let ((own (int (swizzle (local-invocation-id) :xy)))
        (last (1- (int (image-size image))))
        (total (vec4 0))
        (weights 0))
    (macrolet ((cell (offset)
                 `(aref tile (+ (y own) (* ,offset (y axis))) (+ (x own) (* ,offset (x axis))))))
      ;; In the last round some cells are past the tile's end, and so are not written.
      (dotimes (round (1+ (ceiling (* 2 radius) +length+)))
        (declare (unroll))
        (let* ((offset (* round +length+))
               (texel (clamp (+ (%own-texel) (* (- offset radius) axis)) 0 last)))
          (setf (cell offset) (funcall decode (image-load image texel)))))
      (barrier)
      (dotimes (offset (1+ (* 2 radius)))
        (declare (unroll))
        (let ((weight (%weight (- offset radius) radius)))
          (incf total (* weight (cell offset)))
          (incf weights weight))))
    (/ total weights)))

(define-shader blur-rows (:compute :workgroup-size (+length+ +breadth+) :prove (:race-free))
    (&uniform (picture (:image-2d :rgba8) :storage :read)
              (light (:image-2d :rgba16f) :storage :write)
     &constant (radius :int)
     &shared (tile (:array :vec4 (+breadth+ (+ +length+ (* 2 radius))))))
  "Blur PICTURE along its rows, into LIGHT."
  (image-store light (%own-texel) (%blur-along (ivec2 1 0) radius picture tile #'%to-light)))

(define-shader blur-columns (:compute :workgroup-size (+breadth+ +length+) :prove (:race-free))
    (&uniform (light (:image-2d :rgba16f) :storage :read)
              (picture (:image-2d :rgba8) :storage :write)
     &constant (radius :int)
     &shared (tile (:array :vec4 ((+ +length+ (* 2 radius)) +breadth+))))
  "Blur LIGHT along its columns, into PICTURE."
  (image-store picture (%own-texel)
               (%from-light (%blur-along (ivec2 0 1) radius light tile (lambda (texel) texel)))))
