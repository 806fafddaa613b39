;; The built-ins that are composed of others. A blank line parts them, so that each can be read alone.
;; Here a parameter's type may be a whole class: :NUMBERS, :INTEGERS or :FLOATS.

(defun evenp ((integer :integers))
  "Whether it is even."
  (not (oddp integer)))

(defun logandc2 ((a :integers) (b :integers))
  "The bits set in `a` and clear in `b`."
  (logand a (lognot b)))

(defun logtest ((a :integers) (b :integers))
  "Whether some bit is set in both."
  (/= (logand a b) 0))

(defun clamp ((x :numbers) (low :numbers) (high :numbers))
  "`x`, held between `low` and `high`."
  (min (max x low) high))

(defun mix ((a :floats) (b :floats) (amount :floats))
  "`a` at an amount of 0, `b` at 1, and the line through them elsewhere."
  (+ (* a (- 1 amount)) (* b amount)))

(defun step ((edge :floats) (x :floats))
  "0 where `x` is below `edge`, else 1."
  (%like (select (< x edge) 0 1) x))

(defun smoothstep ((low :floats) (high :floats) (x :floats))
  "A smooth rise from 0 at `low` to 1 at `high`."
  (let ((part (clamp (/ (- x low) (- high low)) 0 1)))
    (* part part (- 3 (* 2 part)))))

(defun fract ((x :floats))
  "What is left of `x` above its floor."
  (- x (ffloor x)))

(defun norm ((vector :floats))
  "The vector's Euclidean length."
  (sqrt (dot vector vector)))

(defun distance ((a :floats) (b :floats))
  "The distance between two points."
  (norm (- a b)))

(defun normalize ((vector :floats))
  "The vector of norm 1 in the same direction."
  (* vector (inverse-sqrt (dot vector vector))))

(defun reflect ((incident :floats) (normal :floats))
  "The direction of `incident` after it bounces off a surface with that unit normal."
  (- incident (* 2 (dot normal incident) normal)))

(defun refract ((incident :floats) (normal :floats) (ratio :floats))
  "The direction of a unit `incident` bent by that ratio of indices; zero if all of it is reflected."
  (let* ((cosine (dot normal incident))
         (square (- 1 (* ratio ratio (- 1 (* cosine cosine))))))
    (select (minusp square)
            0
            (- (* ratio incident) (* (+ (* ratio cosine) (sqrt (max square 0))) normal)))))
