;;;; A workgroup takes HEIGHT queries, and goes through the keys STEP at a time. For each query it keeps
;;;; the greatest score so far, and its total weight and weighted values as that score would scale them.
;;;; So no score outlives its step.

(defconstant %log2-e 1.442695040888963)

(define-shader attend (:compute :workgroup-size (invocations)
                       :generic ((element :float :half :bfloat16)))
    (&uniform (all-queries (:array element (batches heads count depth)) :storage :read)
              (all-keys (:array element (batches heads length depth)) :storage :read)
              (all-values (:array element (batches heads length breadth)) :storage :read)
              (output (:array element (batches heads count breadth)) :storage :read-write)
     &constant (invocations :uint) (height :uint) (step :uint) (deep :uint) (broad :uint)
               (is-causal :bool) (is-deeper :bool))
  "Set BROAD columns of HEIGHT rows of OUTPUT. Keys have at most DEEP numbers, unless it IS-DEEPER."
  (multiple-value-bind (batch head) (floor (x (workgroup-id)) heads)
    (symbol-macrolet ((queries (aref all-queries batch head))
                      (keys (aref all-keys batch head)))
      ;; The last queries see the most keys, so they start first.
      (let* ((top (* height (- (y (num-workgroups)) 1 (y (workgroup-id)))))
             (left (* broad (z (workgroup-id))))
             (seen-by-all (if is-causal (+ (- length count) top 1) length))
             (seen-by-any (min length (+ seen-by-all (1- height))))
             (scale (* %log2-e (inverse-sqrt (float depth))))
             (query (tile-load queries top 0 (height deep)))
             (greatest (make-tile (height 1) (- infinity)))
             (total (make-tile (height 1) 0.0))
             (sums (make-tile (height broad) 0.0)))
        (do ((first (uint 0) (+ first step)))
            ((>= first seen-by-any))
          (let ((value (tile-load (aref all-values batch head) first left (step broad)))
                (scores (tile-multiply query (transpose (tile-load keys first 0 (step deep))))))
            (when is-deeper
              (loop for start from deep below depth by deep
                    do (setf scores (tile-multiply (tile-load queries top start (height deep))
                                                   (transpose (tile-load keys first start (step deep)))
                                                   scores))))
            (when (> (+ first step) seen-by-all)
              (flet ((masked (score row column)
                       (select (< (+ first column) (+ seen-by-all (if is-causal row 0))) score (- infinity))))
                (setf scores (tile-map #'masked scores))))
            (let* ((greater (max greatest (tile-reduce #'max scores 1)))
                   (kept (exp2 (* scale (- greatest greater))))
                   (weights (exp2 (* scale (- scores greater)))))
              (setf greatest greater
                    total (+ (* kept total) (tile-reduce #'+ weights 1))
                    sums (tile-multiply (coerce weights element) value (* kept sums))))))
        (tile-store (aref output batch head) top left (coerce (* sums (/ total)) element))))))

;;; One query has nothing to reuse, so it gains nothing from the matrix units. Each of the STEP rows keeps
;;; a softmax of its own, over the keys that pass through it, and they are merged at the end.
(define-shader attend-once (:compute :workgroup-size (invocations)
                            :generic ((element :float :half :bfloat16)))
    (&uniform (all-queries (:array element (batches heads count depth)) :storage :read)
              (all-keys (:array element (batches heads length depth)) :storage :read)
              (all-values (:array element (batches heads length breadth)) :storage :read)
              (output (:array element (batches heads count breadth)) :storage :read-write)
     &constant (invocations :uint) (step :uint) (deep :uint) (broad :uint))
  "Set BROAD columns of the one row of OUTPUT. Keys have at most DEEP numbers."
  (multiple-value-bind (batch head) (floor (x (workgroup-id)) heads)
    (let ((left (* broad (z (workgroup-id))))
          (scale (* %log2-e (inverse-sqrt (float depth))))
          (query (float (tile-load (aref all-queries batch head) 0 0 (1 deep))))
          (greatest (make-tile (step 1) most-negative-float))
          (total (make-tile (step 1) 0.0))
          (sums (make-tile (step broad) 0.0)))
      (do ((first (uint 0) (+ first step)))
          ((>= first length))
        (let* ((key (tile-load (aref all-keys batch head) first 0 (step deep)))
               (value (tile-load (aref all-values batch head) first left (step broad)))
               (scores (tile-map (lambda (score row column) (select (< (+ first row) length) score (- infinity)))
                                 (tile-reduce #'+ (* query (float key)) 1)))
               (greater (max greatest scores))
               (kept (exp2 (* scale (- greatest greater))))
               (weights (exp2 (* scale (- scores greater)))))
          (setf greatest greater
                total (+ (* kept total) weights)
                sums (+ (* kept sums) (* weights (float value))))))
      (let ((kept (exp2 (* scale (- greatest (tile-reduce #'max greatest 0))))))
        (tile-store (aref output batch head) 0 left
                    (coerce (/ (tile-reduce #'+ (* kept sums) 0) (tile-reduce #'+ (* kept total) 0)) element))))))
