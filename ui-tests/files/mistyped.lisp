(define-shader halve (:compute)
    (&uniform (größe :uint :storage :read-write))
	(setf größe (/ größe 2)))
