(defconstant +earlier+ 1)

(defun square (x)
  (* x x)

(defconstant +later+ 2)
