;; Each its own cell
(put tile {me | (floor me 2) | (min me 62) | (mod me 63) | (logand me 62) | 0 | n})

;; A neighbour's cell, after a barrier
(put tile me) {(barrier) | | (subgroup-barrier) | (memory-barrier-shared)} (see tile (1+ me))

;; Bit reversal
(put tile (ash (reverse-bits me) {-26 | -27}))

;; Bit reversal of the global id's low bits
(put tile (ash (reverse-bits (mod i {64 | 32})) -26))

;; A Gray code
(put tile ({logxor | logior} me (ash me -1)))

;; An odd multiplier
(put tile (mod (* me {37 | 38}) 64))

;; A rotation by a uniform
(put tile (mod (+ me n) {64 | 32 | 63}))

;; A rotation by the workgroup's id
(put tile (mod (+ me group) {65 | 63}))

;; An offset that all share, and one that they do not
(put tile (+ me {(aref src group) | (aref src i) | !(aref dst i) | (atomic-incf total) | (- 64 (subgroup-invocation-id)) | (uint (- 64.0 (float me)))}))

;; A halo
(put tile (+ me 3))
(when (< me {3 | 4})
  (put tile me)
  (put tile (+ me {67 | 66})))

;; One writer
(when {(= me 0) | (< me 2) | (/= me 0) | (= (subgroup-invocation-id) 0) | (= (aref src i) (aref src 0))}
  (setf total 1))

;; One writer that a uniform names
(when ({= | <=} me n) (setf total 1))

;; One writer that the global id names
(when (= {i | (floor i 2)} n) (setf total 1))

;; A leader on two axes @ 8 8
(when ({and | or} (= lx 0) (= ly 0)) (setf total 1))

;; Atomics alone
({atomic-incf | incf} total) (atomic-store total 1) (setf (aref dst i) {(atomic-load total) | total})

;; A plain read of what is only read atomically
(setf (aref dst i) (+ total {(atomic-load total) | (atomic-incf total) | (compare-and-swap total 0 1)}))

;; A plain and an atomic write under one test
(when (< me 2) (atomic-incf total) {(atomic-store total 1) | (setf total 1)})

;; Odd and even
(if (evenp me) (put tile me) (put tile {me | (1- me)}))

;; Arms that a uniform chooses between
(if (< {n | me} 2) (put tile me) (put tile (- 63 me)))

;; Two tests of one uniform
(when (< n 3) (put tile me))
(when ({>= | <=} n {3 | 2}) (put tile (- 63 me)))

;; Either of two tests
(when (or (= me 3) (and (= me 5) (= n {1 | 2}))) (when (= n 2) (setf total 1)))

;; An early exit
(when ({>= | >} me 32) (return-from s))
(put tile (mod me 32))

;; An exit from a block
(block skip
  (when (>= me 32) (return-from skip))
  {(put tile (mod me 32))) | ) (put tile (mod me 32))}

;; A variable that a branch assigns
(let ((at me))
  (when (< me n) (setf at (+ me {64 | 1})))
  (put tile at))

;; A variable that an exit leaves as it was
(let ((at {me | (uint 0)}))
  (block skip
    (when (< me n) (return-from skip))
    (setf at (+ me 64)))
  (put tile at))

;; A cell of a local array is unknown
(let ((places (make-array 2 :element-type :uint)))
  (setf (aref places (mod n 2)) me)
  (put tile {me | (aref places 0)}))

;; A transpose @ 8 8
(put grid ly lx) {(barrier) |} (see grid lx ly)

;; A triangle against its mirror @ 8 8
(when ({< | /=} lx ly) (rotatef (aref grid lx ly) (aref grid ly lx)))

;; Three axes @ 4 4 4
(put tile (+ lx (* 4 ly) (* {16 | 12} (z (local-invocation-id)))))

;; Partners at a uniform distance
(let ((other (logxor me {n | (aref src i)})))
  (when ({< | /=} me other) (rotatef (aref tile me) (aref tile other))))

;; A pair's halves at a uniform distance
(when ({< | <=} me n) (incf (aref tile me) (aref tile (+ me n))))

;; A signed index
(let ((at (- (int me) 32)))
  (when {(>= at 0) | (>= at -1)} (put tile (abs at))))

;; A signed index, less a uniform
(let ((at (- (int me) k)))
  (put tile {at | (max at 0) | (min at 0) | (abs at)}))

;; A cell for each subgroup
(when {(= (subgroup-invocation-id) 0) | (< (subgroup-invocation-id) 2)}
  (put tile {(subgroup-id) | 0}))

;; A cell for each lane of each subgroup
(put tile (+ (* (subgroup-id) {(subgroup-size) | 2}) (subgroup-invocation-id)))

;; A narrow integer wraps
(put tile (uint (uint8 (* me {1 | 8}))))

;; A narrow integer wraps, after a uniform is added
(put tile (uint (uint8 (+ n (* me {1 | 8})))))

;; A word wraps
(put tile (+ n (* me {3 | #x8000000})))

;; A uniform stride
(when ({> | >=} n 0) (put tile (* me n)))

;; An offset that each reads with no range check
(when (< i (length src)) (put tile (+ me {0 | (aref src i)})))
