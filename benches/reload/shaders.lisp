;;; The benchmark edits a copy of this file.

(defconstant +mark+ 1000000)

(defun scramble ((n :uint))
  (dotimes (turn 2)
    (setf n (* (logxor n (ash n -16)) #x45D9F3B)))
  (logxor n (ash n -16)))

(defun noise (point)
  "Smooth noise between 0 and 1."
  (flet ((corner (across down)
           (let ((cell (+ (uint (abs (ffloor point))) (uvec2 across down))))
             (/ (float (ash (scramble (+ (x cell) (scramble (y cell)))) -9)) 8388608.0))))
    (let ((blend (smoothstep 0.0 1.0 (fract point))))
      (mix (mix (corner 0 0) (corner 1 0) (x blend))
           (mix (corner 0 1) (corner 1 1) (x blend))
           (y blend)))))

(defun clouds (point)
  (let ((sum 0.0))
    (dotimes (octave 5)
      (incf sum (* (expt 0.5 (float (1+ octave))) (noise (* point (expt 2.0 (float octave)))))))
    sum))

(define-shader weather (:compute :workgroup-size (256))
    (&uniform (numbers (:array :uint) :storage :read)
              (marks (:array :uint) :storage :read-write))
  (let* ((i (x (global-invocation-id)))
         (point (vec2 (float (aref numbers i)) (float i))))
    (setf (aref marks i)
          (if (zerop i) +mark+ (uint (* 255.0 (clouds (+ point (clouds point)))))))))

(define-shader cover (:vertex) ()
  (let ((corner (float (uvec2 (logand (vertex-index) 1) (ash (vertex-index) -1)))))
    (values (vec4 (1- (* 2.0 corner)) 0 1) corner)))

(define-shader sky (:fragment) ((point :vec2))
  (if (< (x (frag-coord)) 1.0) (uint +mark+) (uint (* 255.0 (clouds (+ point (clouds point)))))))
