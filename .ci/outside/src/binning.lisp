(defconstant +shift+ 0)

(defun bin-of (number)
  (ldb (byte 4 +shift+) number))
