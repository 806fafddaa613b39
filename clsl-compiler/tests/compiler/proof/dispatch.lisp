;; Each its own element
(incf (aref dst {i | (+ me (* 0 (aref src i)) (min group 0)) | (floor i 2) | (+ me group) | (+ me (* 63 group)) | (aref src i) | !(mod i 1000000)}))

;; A neighbour's element
(setf (aref dst i) {(aref src (1+ i)) | (aref dst (1+ i)) | (aref dst (+ i 64)) | (aref dst (+ i n))})

;; One element for each workgroup
(when (= me {0 | (min me 1)}) (put dst {group | (floor group 2)}))

;; One element for the dispatch
(when {(= i 0) | (and (= me 0) (< group 2))} (put dst 0))

;; The last workgroup's leader
(when (and (= me 0) ({= | <=} group (1- (x (num-workgroups))))) (put dst 0))

;; A mirror
(when (< i n) (put dst {(- n 1 i) | (ash (- n 1 i) -1)}))

;; Reversal in place
(when (< i {(floor n 2) | n}) (rotatef (aref dst i) (aref dst (- n 1 i))))

;; An offset
(put dst (+ i {n | (* n (- 64 me)) | (- 64 (min i 64))}))

;; Two each
(put dst (* 2 i)) (put dst (+ (* 2 i) {1 | 2}))

;; A stride too large for any real dispatch
(put dst (* i {4 | #x4000000 | !#x100000}))

;; Two planes
(when ({< | <=} i n) (put dst i) (put dst (+ n i)))

;; A shift and a logior
(put dst (logior (ash group {6 | 5}) me))

;; A permutation within each workgroup
(put dst (+ (* {64 | 48} group) (ash (reverse-bits me) {-26 | -27})))

;; Partners across the dispatch
(put dst ({logxor | logior | logand} i 96))

;; The lower partner
(when {(zerop (logand i 128)) | t} (rotatef (aref dst i) (aref dst (logxor i 128))))

;; Partners at a uniform distance
(let ((other (logxor i n)))
  (when ({< | /=} i other) (rotatef (aref dst i) (aref dst other))))

;; A mask and a shift
(put dst (+ (* {512 | 4} (ash i -3)) (logand i {7 | 3})))

;; A mask of the high bits
(put dst (+ (* 2 (logand i {#xFFFFFFF0 | #xFFFFFFE0})) (logand i 15)))

;; Rows of a constant width @ 8 8
(when (< i {20 | 21}) (put dst (+ (* j 20) i)))

;; Rows of a uniform width @ 8 8
(when (and ({< | <=} i {n | m}) (< j m)) (put dst (+ (* j n) i)))

;; Rows of a signed width @ 8 8
(let ((column (int i)) (row (int j)))
  (when ({< | <=} column k) (put dst (+ (* row k) column))))

;; Columns that may be negative @ 8 8
(let ((column (- (int i) 2)))
  (when (and {(>= column 0) | t} (< column k)) (put dst (+ (* (int j) k) column))))

;; Rows as wide as the dispatch @ 8 8
(put dst (+ (* j {all | (x (num-workgroups))}) i))

;; Rows upside down @ 8 8
(when (and (< i {n | (1+ n)}) (< j m)) (put dst (+ (* (- m 1 j) n) (- n 1 i))))

;; Rows of triples @ 8 8
(when (< i {n | (1+ n)}) (setf (aref triples (+ (* j n) i)) (uvec3 1)))

;; Rows, after an early exit @ 8 8
(when ({or | and} (>= i n) (>= j m)) (return-from s))
(put dst (+ (* j n) i))

;; A volume @ 4 4 4
(when (and (< i n) {(< j m) | t})
  (put dst (+ i (* n (+ j (* m (z (global-invocation-id))))))))

;; A second axis that only a read uses @ 8 8
(when (= ly 0) (setf (aref dst i) (aref src {ly | j})))

;; A workgroup's place among two axes
(put dst (+ me (* 64 (+ group (* {(x (num-workgroups)) | 1} (y (workgroup-id)))))))

;; A transpose by division, with a constant width
(multiple-value-bind (row column) (floor i 10)
  (when (< row {7 | 8}) (put dst (+ (* column 7) row))))

;; A transpose by division, with a uniform width
(when (> n 0)
  (multiple-value-bind (row column) (floor i n)
    (when ({< | <=} row m) (put dst (+ (* column m) row)))))

;; A divisor that may be 0
(let ((row (floor i (- n n))))
  (put dst {i | row}))

;; A quotient in an arm that is not taken
(let ((at (if (> n 100) (+ i (floor i n)) {i | (uint 0)})))
  (when (<= n 100) (put dst at)))

;; Tiles that a workgroup cuts by division
(let ((row (+ (* 8 (y (workgroup-id))) (floor me {8 | 16})))
      (column (+ (* 8 group) (mod me 8))))
  (when (< column n) (put dst (+ (* row n) column))))

;; A signed test that a negative passes
(when {(< (- i 2) 1) | (< (- (int i) 2) 1)} (put dst 0))

;; An unsigned test that a wrapped sum passes
(when (and (< i 3) {(< 1 i) | (< 1 (- i 2))}) (put dst 0))

;; Wide integers
(put dst (+ (* (uint64 i) {2 | 0}) (uint64 n) (uint64 (min group 0))))

;; A clamp
(put dst {i | (min i n) | (max i n)})

;; A clamp that a test makes idle
(when ({< | >} i n) (put dst (min i n)))

;; Two keys
(put dst (logxor i n)) (put dst (logxor i {n | m}))

;; The ends of the rows before and after @ 8 8
(when (< i n)
  (put dst (+ (* j n) i))
  (when (= i 0) (see dst {(* j n) | (1- (* j n)) | (+ (* j n) n)})))

;; A global id has bits that no local id has
(when {(= i 0) | (> (logand i 128) 0) | (> (mod i 100) 70)} (put dst 0))

;; A bit of the workgroup's id is lost
(put dst {i | (logand i #xFFFFFFBF) | (logior i 64)})

;; A mask that is one bit short @ 3
(when (<= i 8) (put dst (logand i {15 | 7})))

;; Signed numbers shift, divide and widen by their sign
(when {(= i 0) | (= (ash (- (int i) 2) -1) -1) | (= (truncate (- (int i) 9) 3) -2) | (< (int (int8 i)) 0)}
  (put dst 0))

;; A division that only the other arm makes
(put dst (if (/= n 0) (+ i (floor m n)) {i | 0}))

;; The greatest remainder @ 4
(when (and (< i 6) (= (mod i {6 | 3}) 2)) (put dst 0))

;; The low bits of a sum that wraps
(when (and (< i 3) (= (logand (- i 2) {3 | 1}) 0)) (put dst 0))

;; A logior of a bit that is set already
(when (= me 0) (put dst (logior (* 2 group) {1 | 2})))
