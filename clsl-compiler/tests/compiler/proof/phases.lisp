;; A tree of sums
(put tile me)
{(barrier) |}
(do ((gap 32 (ash gap -1))) ((= gap 0))
  (when ({< | <=} me gap) (incf (aref tile me) (aref tile (+ me gap))))
  {(barrier) |})

;; A tree whose size is a uniform
(put tile me)
(loop for gap = n then (floor gap 2) while (plusp gap)
      do {(barrier) |}
         (when (< me gap) (incf (aref tile me) (aref tile (+ me gap)))))

;; A tree of a uniform size, with its barrier last
(put tile me)
{(barrier) |}
(loop for gap = n then (floor gap 2) while (plusp gap)
      do (when (< me gap) (incf (aref tile me) (aref tile (+ me gap))))
         {(barrier) |})
(see tile 0)

;; A tree that interleaves
(loop for step = (uint 1) then (* 2 step) while (< step 64)
      do (when (zerop (mod me {(* 2 step) | step})) (incf (aref tile me) (aref tile (+ me step))))
         {(barrier) |})

;; A sweep up and a sweep down
(loop for d from 0 below 6
      do (let* ((step (ash (uint 1) d)) (at (1- (* (1+ me) 2 step))))
           (when (< at 64) (incf (aref tile at) (aref tile (- at step)))))
         {(barrier) |})
(loop for d from 5 downto 0
      do (let* ((step (ash (uint 1) d)) (at (1- (* (1+ me) 2 step))))
           (when (< at 64) (rotatef (aref tile at) (aref tile (- at step)))))
         {(barrier) |})

;; A bitonic sort
(loop for size = (uint 2) then (* 2 size) while (<= size 64)
      do (loop for gap = (floor size 2) then (floor gap 2) while (plusp gap)
               do (let ((other (logxor me gap)))
                    (when (and ({< | /=} me other) (<= (aref tile me) (aref tile other)))
                      (rotatef (aref tile me) (aref tile other))))
                  {(barrier) |}))

;; A bitonic sort by pairs
(loop for size = (uint 2) then (* 2 size) while (<= size 128)
      do (loop for gap = (floor size 2) then (floor gap 2) while (plusp gap)
               do (let ((low (- (* 2 me) (logand me {(1- gap) | gap}))))
                    (rotatef (aref tile low) (aref tile (+ low gap))))
                  {(barrier) |}))

;; A sort by odd and even turns
(dotimes (turn n)
  (let ((low (+ (* 2 me) (mod {turn | me} 2))))
    (rotatef (aref tile low) (aref tile (1+ low))))
  {(barrier) |})

;; A scan in place
(dotimes (level 6)
  (let ((seen (aref tile (- me (ash (uint 1) level)))))
    {(barrier) |}
    (incf (aref tile me) seen)
    {(barrier) |}))

;; Tiles, any number of them
(dotimes (page n)
  (put tile me)
  {(barrier) |}
  (dotimes (at 64) (see tile at))
  {(barrier) |})

;; Before a loop, in it and after it
(put tile (- 63 me))
{(barrier) |}
(dotimes (page n)
  (put tile me)
  (barrier)
  (see tile (1+ me))
  {(barrier) |})
(put tile (- 63 me))

;; A loop that may have no turn
(put tile me)
{(barrier) |}
(dotimes (page (- n (min n 4))) (barrier))
(see tile (1+ me))

;; A loop that has a turn
(put tile me)
(dotimes (page {3 | 0}) (barrier))
(see tile (1+ me))

;; The last turn against what follows
(dotimes (page n) (barrier) (put tile me))
{(barrier) |}
(see tile (1+ me))

;; An exit between two barriers
(dotimes (page 1000)
  (barrier)
  {(when (= page n) (return)) (put tile me) | (put tile me) (when (= page n) (return))}
  (barrier))
(see tile (1+ me))

;; Two halves by the turn's parity
(dotimes (turn n)
  (put tile (+ me (* 64 (mod turn 2))))
  (see tile (+ (- 63 me) (* 64 (mod {(1+ turn) | turn} 2))))
  {(barrier) |})

;; Two halves, with one barrier in the middle
(dotimes (turn n)
  (put tile (+ me (* 64 (mod {turn | (* 2 turn)} 2))))
  (barrier)
  (see tile (+ (- 63 me) (* 64 (mod {turn | (1+ turn)} 2)))))

;; Two halves by a flag that flips
(let ((side (uint 0)))
  (dotimes (turn n)
    (put tile (+ me (* 64 side)))
    (barrier)
    (see tile (+ (- 63 me) (* 64 side)))
    (setf side {(- 1 side) | side | (logxor side 0) | (logior side 1) | (- side side)})))

;; Two halves by a logxor
(let ((side (uint 0)))
  (dotimes (turn n)
    (put tile (+ me side))
    (barrier)
    (see tile (+ (- 63 me) side))
    (setf side (logxor side {64 | 32 | (* 64 (mod turn 2))}))))

;; Two halves that swap
(let ((from (uint 0)) (to (uint {64 | 63})))
  (dotimes (turn n)
    (setf (aref tile (+ to me)) (aref tile (+ from (- 63 me))))
    (see tile (+ from me))
    (barrier)
    {(rotatef from to) | (setf from to)}))

;; Two halves by a bool
(let ((is-low t))
  (dotimes (turn n)
    (put tile (if is-low me (+ me 64)))
    (barrier)
    (see tile (if is-low (- 63 me) (- 127 me)))
    (setf is-low {(not is-low) | nil})))

;; A barrier that some turns skip
(dotimes (turn n)
  (put tile (mod (+ me turn) 64))
  {(barrier) | (when (evenp turn) (barrier))})

;; A barrier that some turns skip, between two halves
(dotimes (turn (+ n 3))
  (put tile (+ me (* 64 (mod turn 2))))
  (when (zerop (mod turn 4)) (see tile (- 127 me)))
  {(barrier) | (when (oddp turn) (barrier))})

;; A barrier under a uniform test
(when (> n 1) (put tile me))
(when (> n {1 | 3}) (barrier))
(see tile (1+ me))

;; A barrier in each arm
(put tile me)
(if (> n 1) (barrier) (progn (see tile me) {(barrier) |}))
(see tile (1+ me))

;; An offset that each turn moves, alike for all
(let ((base {n | (+ n (- 64 me))}))
  (dotimes (turn n)
    (put tile (+ base me))
    (barrier)
    (setf base (mod (+ (* base 3) {turn | (- 64 me) | (aref src i)}) 128))))

;; An offset that comes of another that drifts apart
(let ((base (uint 0)) (drift (uint 0)))
  (dotimes (turn (+ n 3))
    (put tile (+ base me))
    (barrier)
    (setf base drift
          drift (mod (+ (* drift 3) {turn | (- 64 me)}) 128))))

;; An offset that an inner loop leaves
(let ((base (uint 0)))
  (dotimes (turn (+ n 2))
    (dotimes (inner (1+ m))
      (put tile (+ base me))
      (barrier))
    (barrier)
    {(setf base (* 2 turn)) | (dotimes (step (- 64 me)) (setf base step))}))

;; Loops within loops
(dotimes (row n)
  (see tile 3)
  {(barrier) |}
  (dotimes (column m)
    (put tile me)
    (barrier)
    {(barrier) | (put tile me)}))

;; An inner loop's last turn against its first in the next outer one
(dotimes (row (1+ n))
  (dotimes (column (1+ (* 2 m)))
    (put tile (+ me (* 64 (mod column 2))))
    (barrier)
    (see tile (+ (- 63 me) (* 64 (mod column 2)))))
  {(barrier) |})

;; An exit from two loops
(block both
  (dotimes (row n)
    (dotimes (column 10)
      (put tile me)
      {(barrier) |}
      (when (= column m) (return-from both))
      (barrier))))
(see tile (1+ me))

;; A shared value that all load together
(when (= me 0) (setf total n))
(let ((start {(workgroup-uniform-load total) | total}))
  (setf (aref dst i) start))

;; A race in the second turn alone
(dotimes (turn (+ n 2))
  (when (= turn 1) (put tile {me | 0}))
  (barrier))
