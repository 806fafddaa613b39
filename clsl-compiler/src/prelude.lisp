;; The built-ins that are composed of others. A blank line parts them, so that each can be read alone.

(defun evenp ((integer integer))
  "Whether it is even."
  (not (oddp integer)))

(defun logandc2 ((a integer) (b integer))
  "The bits set in `a` and clear in `b`."
  (logand a (lognot b)))

(defun logtest ((a integer) (b integer))
  "Whether some bit is set in both."
  (/= (logand a b) 0))

(defun clamp ((x number) (low number) (high number))
  "`x`, held between `low` and `high`."
  (min (max x low) high))

(defun mix ((a float) (b float) (amount float))
  "`a` at an amount of 0, `b` at 1, and the line through them elsewhere."
  (declare (precise)) ; A driver's own form, `a` plus a part of the difference, can miss `b`.
  (+ (* a (- 1 amount)) (* b amount)))

(defun step ((edge float) (x float))
  "0 where `x` is below `edge`, else 1."
  (%like (select (< x edge) 0 1) x))

(defun fract ((x float))
  "What is left of `x` above its floor, from 0 to below 1."
  (multiple-value-bind (whole part) (ffloor x)
    part))

(defun distance ((a float) (b float))
  "The distance between two points."
  (norm (- a b)))

(defun refract ((incident float) (normal float) (ratio float))
  "The direction of a unit `incident` bent by that ratio of indices; zero if all of it is reflected."
  (let* ((cosine (dot normal incident))
         (square (- 1 (* ratio ratio (- 1 (* cosine cosine))))))
    (select (minusp square)
            0
            (- (* ratio incident) (* (+ (* ratio cosine) (sqrt (max square 0))) normal)))))
