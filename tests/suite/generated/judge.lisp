;;; What Common Lisp needs to run a generated program: wrapping, and division by zero.

;; Nothing here runs often enough to repay compiling it.
(setf sb-ext:*evaluator-mode* :interpret)

(defpackage #:judge
  (:use #:common-lisp)
  (:shadow #:floor #:ceiling #:truncate #:round #:mod #:rem #:ash #:make-array))
(in-package #:judge)

(defmacro define-types (&rest types)
  `(progn
     ,@(loop for (name bits signed) in types
             for least = (if signed (- (expt 2 (1- bits))) 0)
             collect `(defun ,name (n) (+ ,least (cl:mod (- n ,least) ,(expt 2 bits)))))))

(define-types (int8 8 t) (uint8 8 nil) (int16 16 t) (uint16 16 nil)
              (int 32 t) (uint 32 nil) (int64 64 t) (uint64 64 nil))

(defmacro wrapped (type form)
  (list type form))

(defmacro define-divisions (&rest names)
  `(progn
     ,@(loop for name in names
             collect `(defun ,name (a b)
                        (if (zerop b)
                            (values 0 a)
                            (,(find-symbol (symbol-name name) '#:common-lisp) a b))))))

(define-divisions floor ceiling truncate round)

(defun mod (a b)
  (nth-value 1 (floor a b)))

(defun rem (a b)
  (nth-value 1 (truncate a b)))

(defun ash (n count)
  "A count past 64 changes nothing that wrapping keeps, and could fill the memory."
  (cl:ash n (min count 64)))

(defun make-array (length &key element-type initial-element)
  (declare (ignore element-type))
  (cl:make-array length :initial-element initial-element))

(defun answer (function rows)
  (format t "~{~d~^ ~}~%" (loop for row in rows collect (apply function row))))
