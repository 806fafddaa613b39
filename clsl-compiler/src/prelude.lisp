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
  (declare (precise)) ; A driver's own form, `a` plus a part of the difference, can miss `b`.
  (+ (* a (- 1 amount)) (* b amount)))

(defun step ((edge :floats) (x :floats))
  "0 where `x` is below `edge`, else 1."
  (%like (select (< x edge) 0 1) x))

(defun fract ((x :floats))
  "What is left of `x` above its floor, from 0 to below 1."
  (multiple-value-bind (whole part) (ffloor x)
    part))

(defun distance ((a :floats) (b :floats))
  "The distance between two points."
  (norm (- a b)))

(defun refract ((incident :floats) (normal :floats) (ratio :floats))
  "The direction of a unit `incident` bent by that ratio of indices; zero if all of it is reflected."
  (let* ((cosine (dot normal incident))
         (square (- 1 (* ratio ratio (- 1 (* cosine cosine))))))
    (select (minusp square)
            0
            (- (* ratio incident) (* (+ (* ratio cosine) (sqrt (max square 0))) normal)))))
