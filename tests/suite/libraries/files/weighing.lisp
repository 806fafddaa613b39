(:use self::sweeps cells)

(define-shader weigh (:compute :enable (:float-atomics))
    (&uniform (cells (:array cell) :storage :read-write) (total :float :storage :read-write))
  (update-own cells)
  (atomic-incf total +step+))
