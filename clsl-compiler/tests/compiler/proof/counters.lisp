;; Across the dispatch
(loop for at from {i | (+ me group)} below (* 300 n) by {all | 64 | (x (num-workgroups)) | (1- all)}
      do (incf (aref dst at)))

;; Across the dispatch, to a buffer's end
(loop for at from i below (length triples) by {all | (floor all 2)}
      do (incf (aref triples at) (uvec3 1)))

;; Across the dispatch, with DO
(do ((at i (+ at {all | 64}))) ((>= at (length dst)))
  (incf (aref dst at)))

;; Across the dispatch, with signed numbers
(loop for at from (int i) below (* 300 k) by (int {all | 64}) do (put dst at))

;; Across the dispatch, by a count of turns
(dotimes (turn n) (put dst (+ i (* turn {all | 64}))))

;; Across the dispatch, two each
(loop for at from i below (length src) by all
      do (put dst (* 2 at)) (put dst (+ (* 2 at) {1 | 2})))

;; Across the dispatch, by the count that was asked for
(loop for at from i below (length dst) by {(x (invocation-count)) | (1- (x (invocation-count)))}
      do (put dst at))

;; Across the dispatch and back
(loop for at from (- (* 4 all) 1 i) downto 0 by {all | 64} do (put dst at))

;; A counter that only data ends may wrap
(do ((at i (+ at all))) ({(>= at n) | !(= (aref src at) 0)})
  (put dst at))

;; A step that passes the type's end
(let ((at (+ n me)))
  (do () ({(>= at 1000) | !(= at 1000) | !(>= at #xFFFFFFF0)})
    (put tile at)
    (incf at 65)))

;; A step that passes below 0
(let ((at (+ n me)))
  (do () ({(< at 65) | !(< at 60)})
    (put tile at)
    (decf at 65)))

;; A narrow counter that wraps
(when (< n 100)
  (do ((at (uint8 (+ me n)) (+ at 65))) ((>= at {190 | 250}))
    (put tile at)))

;; A distance that is less than a step
(let ((at (uint8 me)) (last (uint8 (+ 128 (mod n 128)))))
  (loop (put tile at)
        (when (<= (- last at) {64 | 3}) (return))
        (incf at 65)))

;; A limit that moves
(let ((last (uint8 (+ 100 (mod n 8)))))
  (do ((at (uint8 me) (+ at 65))) ((>= at last))
    (put tile at)
    {nil | (setf last (max last 250))}))

;; Within a workgroup
(loop for at from me below (* 100 n) by {64 | 63 | 32} do (put tile at))

;; Within a workgroup's part
(loop for at from me {below | to} 200 by 64 do (put dst (+ (* group 200) at)))

;; Within a workgroup's row
(loop for at from me {below | to} n by 64 do (put dst (+ (* group n) at)))

;; A run each, of a constant length
(dotimes (at {4 | 5}) (put dst (+ (* 4 i) at)))

;; A run each, of a uniform length
(dotimes (at {n | (1+ n)}) (put dst (+ (* n i) at)))

;; A run each, from its start
(let ((start (* n i)))
  (loop for at from start {below | to} (+ start n) do (put dst at)))

;; A run each, cut at the end
(let ((start (* 8 i)))
  (loop for at from start below (min (+ start {8 | 9}) (* 100 n)) do (put dst at)))

;; A run each, backwards
(loop for at from {3 | 4} downto 0 do (put dst (+ (* 4 i) at)))

;; A run each, that data may end
(dotimes (at {4 | 5})
  (when (= (aref src at) 12345) (return))
  (put dst (+ (* 4 i) at)))

;; A column each
(when ({< | <=} i n) (dotimes (row m) (put dst (+ (* row n) i))))

;; A second counter
(let ((at (* 8 i)))
  (dotimes (turn 4) (put dst at) (incf at {3 | 4 | (* 4 turn turn)})))

;; A second counter that moves twice
(let ((at (* 2000 i)))
  (dotimes (turn 1000) (incf at 3) (put dst (- at 3)) ({decf | incf} at 1)))

;; A second counter that data moves
(let ((at (* 8 i)))
  (dotimes (turn 4)
    (put dst at)
    {(incf at) | (incf at (aref src turn))}))

;; A counter after its loop
(let ((at (* 4 i)))
  (dotimes (turn {3 | (* 4 (mod me 2))}) (incf at))
  (put dst at))

;; Each invocation is in a turn of its own
(dotimes (turn n) (put tile {me | (+ me turn)}))

;; A block of runs @ 8 8
(dotimes (down 2)
  (dotimes (across {2 | 3})
    (let ((row (+ (* 2 j) down)) (column (+ (* 2 i) across)))
      (when (< column n) (put dst (+ (* row n) column))))))

;; A turn that one invocation takes alone
(put tile me)
(loop for at from me below 5
      for turn from 0
      do (when (= turn 4) (put tile {0 | 1})))

;; A value that is taken from a constant does not count
(let ((at me))
  (dotimes (turn 3) (put tile at) (setf at (- {127 | 64} at))))

;; Half of another value does not shrink
(let ((at (uint 0)))
  (dotimes (turn 2) (put tile (+ me at)) (setf at (ash {at | n} -1))))

;; A value that halves starts whole
(loop for gap = n then (ash gap -1) while (plusp gap)
      do (when ({> | =} gap n) (put tile 0)))

;; A step up and a step down
(let ((at me))
  (dotimes (turn 2) (put tile at) (incf at 65) (decf at {1 | 2})))

;; A limit that falls once its counter has wrapped
(do ((at (uint8 (+ me 180)) (+ at 65)) (last (uint8 {180 | 250}) 100)) (nil)
  (when (< last 110) (when (< at 100) (put tile 0)))
  (when (>= at last) (return)))

;; A last value that jumps past its counter
(do ((at (uint 0) (1+ at)) (last (uint 7) (ash last -1))) ((= at last))
  (when (> at last) (put tile {me | 0}) (return)))

;; A loop that goes on while its counter is equal
(let ((at n))
  (loop (when (/= at n) (put tile {me | 0}) (return))
        (incf at)))

;; A limit that is included, a step from the type's end
(do ((at (uint8 250) (+ at 2))) ((> at {253 | 254}))
  (when (< at 100) (put tile 0) (return)))

;; A counter comes to its limit
(let ((at (uint 0)))
  (loop (when (>= at 8)
          (when (= (logand at {15 | 7}) 0) (put tile 0))
          (return))
        (incf at)))
