;;; clsl-mode.el --- Edit clsl's shaders  -*- lexical-binding: t -*-

;;; Commentary:

;; Load this, open a file of shaders in `clsl-mode', and type M-x eglot.

;;; Code:

(require 'lisp-mode)

(defvar eglot-server-programs)

(put 'define-shader 'common-lisp-indent-function '(4 4 &lambda &body))

;;;###autoload
(define-derived-mode clsl-mode lisp-mode "clsl"
  "Major mode for clsl's shaders."
  (font-lock-add-keywords
   nil '(("(\\(define-shader\\)\\s-+\\(\\(?:\\sw\\|\\s_\\)+\\)"
          (1 font-lock-keyword-face)
          (2 font-lock-function-name-face)))))

(with-eval-after-load 'eglot
  (add-to-list 'eglot-server-programs '(clsl-mode "clsl" "lsp")))

(provide 'clsl-mode)

;;; clsl-mode.el ends here
