;;; Each case names the variable that races, and holds [the mistake|its mend]. Its next line is the
;;; workgroup's size and the shared variables. The verdicts are model-labelled.

; TILE: a neighbour's element
(64) (tile (:array :uint 64))
(setf (aref tile me) (aref src i))
[|(barrier)]
(setf (aref dst i) (aref tile (mod (+ me 63) 64)))

; TILE: a memory barrier waits for nobody
(64) (tile (:array :uint 64))
(setf (aref tile me) (aref src i))
[(memory-barrier-shared)|(barrier)]
(setf (aref dst i) (aref tile (logxor me 1)))

; TILE: a subgroup's barrier, across subgroups
(64) (tile (:array :uint 64))
(setf (aref tile me) (aref src i))
(subgroup-barrier)
(setf (aref dst i) (aref tile (logxor me [32|1])))

; TILE: only the last invocation of a large workgroup
(1024) (tile (:array :uint 1024))
(setf (aref tile (min me [1022|1023])) (aref src i))

; TILE: a large workgroup's tree
(1024) (tile (:array :uint 1024))
(setf (aref tile me) (aref src i))
(barrier)
(loop for gap = (uint 512) then (ash gap -1) while (plusp gap)
      do (when (< me gap) (incf (aref tile me) (aref tile (+ me gap))))
         [(when (> gap 4) (barrier))|(barrier)])
(when (= me 0) (setf (aref dst group) (aref tile 0)))

; TILE: the down-sweep of a scan
(32) (tile (:array :uint 64))
(setf (aref tile (* 2 me)) (aref src i) (aref tile (1+ (* 2 me))) 1)
(dotimes (level 6)
  (barrier)
  (let ((high (1- (ash (1+ me) (1+ level)))))
    (when (< high 64) (incf (aref tile high) (aref tile (- high (ash 1 level)))))))
(loop for level from 5 downto 0
      do [|(barrier)]
         (let ((high (1- (ash (1+ me) (1+ level)))))
           (when (< high 64) (swap tile high (- high (ash 1 level))))))
(barrier)
(setf (aref dst i) (aref tile me))

; KEYS: a bitonic sort with one barrier for each merge
(128) (keys (:array :uint 128))
(setf (aref keys me) (aref src i))
(loop for run = (uint 2) then (* 2 run) while (<= run 128)
      do (barrier)
         (loop for step = (ash run -1) then (ash step -1) while (plusp step)
               do (let ((other (logxor me step)))
                    (when (> other me)
                      (let ((a (aref keys me)) (b (aref keys other)))
                        (setf (aref keys me) (min a b) (aref keys other) (max a b)))))
                  [|(barrier)]))

; KEYS: the phases of an odd-even sort
(32) (keys (:array :uint 65))
(dotimes (phase 8)
  (swap keys (+ (* 2 me) (uint (mod phase 2))) (+ (* 2 me) (uint (mod phase 2)) 1))
  [|(barrier)])

; A: a product in tiles, refilled too soon
(16 16) (a (:array :uint (16 16))) (b (:array :uint (16 16)))
(let ((sum (uint 0)))
  (dotimes (page count)
    (setf (aref a ly lx) (aref src (+ (* gy pitch) (* 16 page) lx))
          (aref b ly lx) (aref src (+ (* (+ (* 16 page) ly) pitch) i)))
    (barrier)
    (dotimes (k 16) (incf sum (* (aref a ly k) (aref b k lx))))
    [|(barrier)])
  (when (< i pitch) (setf (aref dst (+ (* gy pitch) i)) sum)))

; DST: its result, stored by the local row
(16 16) (a (:array :uint (16 16))) (b (:array :uint (16 16)))
(let ((sum (uint 0)))
  (dotimes (page count)
    (setf (aref a ly lx) (aref src (+ (* 16 page) lx)) (aref b ly lx) (aref src ly))
    (barrier)
    (dotimes (k 16) (incf sum (* (aref a ly k) (aref b k lx))))
    (barrier))
  (when (< i pitch) (setf (aref dst (+ (* [ly|gy] pitch) i)) (+ sum gy))))

; A: a product in the largest tiles
(32 32) (a (:array :uint (32 32))) (b (:array :uint (32 32)))
(let ((sum (uint 0)))
  (dotimes (page 4)
    (setf (aref a ly lx) (aref src (+ (* 32 page) lx)) (aref b ly lx) (aref src ly))
    (barrier)
    (dotimes (k 32) (incf sum (* (aref a ly k) (aref b k lx))))
    [|(barrier)])
  (atomic-incf counter sum))

; TILE: two buffers that do not take turns
(64) (tile (:array :uint (2 64)))
(dotimes (turn (uint 6))
  (let ((side [(floor turn 3)|(mod turn 2)]))
    (setf (aref tile side me) turn)
    (barrier)
    (incf (aref dst i) (aref tile side (- 63 me)))))

; TILE: the last turn of a long loop
(8) (tile (:array :uint 512))
(loop for k from 0 [to|below] 48 do (setf (aref tile (+ (* me 48) k)) me))

; TILE: after a loop of more turns than are tried
(64) (tile (:array :uint 64))
(let ((sum (uint 0)))
  (dotimes (k 1000) (incf sum (aref src k)) (setf (aref tile me) sum)))
[|(barrier)]
(setf (aref dst i) (aref tile 0))

; TILE: after a loop and a branch on data
(64) (tile (:array :uint 64))
(let ((number (aref src i)) (steps (uint 0)))
  (loop while (> number 1) do (setf number (ash number -1)) (incf steps))
  (setf (aref tile me) (if (oddp steps) 1 number)))
[|(barrier)]
(setf (aref dst i) (aref tile (- 63 me)))

; TILE: after some have left
(64) (tile (:array :uint 64))
(block work
  (when (>= me [33|32]) (return-from work))
  (setf (aref tile (logand me 31)) me))

; TILE: an index by floor
(64) (tile (:array :uint 64))
(when [t|(evenp me)] (setf (aref tile (floor me 2)) me))

; TILE: an index by a product and mod
(64) (tile (:array :uint 64))
(setf (aref tile (mod (* me [6|5]) 64)) me)

; TILE: an index by signed arithmetic
(64) (tile (:array :uint 128))
(setf (aref tile [(abs (- (int me) 32))|(mod (- (int me) 32) 64)]) me)

; TILE: an index by shifts and logxor
(64) (tile (:array :uint 64))
(setf (aref tile ([logior|logxor] me (ash me -1))) me)

; TILE: an index in 8 bits
(64) (tile (:array :uint 512))
(setf (aref tile ([uint8|uint16] (* me 8))) me)

; TILE: an index from a table
(4) (tile (:array :uint 4))
(setf (aref tile (aref [+repeats+|+order+] me)) me)

; TILE: an index from a local array
(64) (tile (:array :uint 128))
(let ((places (make-array 2 :element-type :uint)))
  (dotimes (k (uint 2)) (setf (aref places k) (+ me (* k [63|64]))))
  (dotimes (k 2) (setf (aref tile (aref places k)) me)))

; TILE: through a function and a lambda
(64) (tile (:array :uint 256))
(each 4 (lambda (k) (setf (aref tile (+ (* me [3|4]) k)) me)))

; TILE: one of two axes
(8 8) (tile (:array :uint 64))
(setf (aref tile (+ (* ly [7|8]) lx)) me)

; CUBE: one of three axes
(4 4 4) (cube (:array :uint (4 4 4)))
(setf (aref cube lz ly lx) me)
[|(barrier)]
(setf (aref dst me) (aref cube (- 3 lz) ly lx))

; TILE: a workgroup that a constant sizes
(width) (tile (:array :uint width))
(setf (aref tile me) (aref src i))
(loop for gap = (floor width 2) then (floor gap 2) while (plusp gap)
      do [|(barrier)]
         (when (< me gap) (incf (aref tile me) (aref tile (+ me gap)))))

; TILE: only in a later workgroup
(64) (tile (:array :uint 64))
(when (= (1+ group) (x (num-workgroups)))
  (setf (aref tile [0|me]) me))

; TILE: a whole array at once
(64) (tile (:array :uint 4))
(when [t|(= me 0)] (setf tile +order+))

; POINTS: a component against the whole vector
(64) (points (:array :uvec2 32))
(if (evenp me)
    (setf (x (aref points (floor me 2))) me)
    [(setf (aref points (floor me 2)) (uvec2 me))|(setf (y (aref points (floor me 2))) me)])

; POINTS: components by index
(64) (points (:array :uvec4 16))
(setf (aref (aref points (floor me 4)) (mod me [3|4])) me)

; ENDS.HIGH: one slot of two
(64) (ends (:array span 64))
(setf (span-high (aref ends me)) me)
(setf (aref dst i) ([span-high|span-low] (aref ends (- 63 me))))

; BINS: cleared among the atomics
(64) (bins (:array :uint 16))
(when (< me 16) (setf (aref bins me) 0))
[|(barrier)]
(atomic-incf (aref bins (mod me 16)))

; TOTAL: read among the atomics
(64) (total :uint)
(atomic-incf total (aref src i))
[|(barrier)]
(when (= me 0) (setf (aref dst group) total))

; TOTAL: read after a memory barrier
(64) (total :uint)
(atomic-incf total (aref src i))
[(memory-barrier-shared)|(barrier)]
(when (= me 0) (setf (aref dst group) total))

; DST: cleared before a memory barrier alone
(64)
(when (= me 0) (setf (aref dst group) 0))
(memory-barrier-buffer)
[|(barrier)]
(setf (aref bytes i) (uint8 (atomic-incf (aref dst group))))

; TOTAL: a broadcast that is overwritten
(64) (total :uint)
(dotimes (turn (uint 4))
  (when (= me turn) (setf total (aref src i)))
  (barrier)
  (incf (aref dst i) total)
  [|(barrier)])

; TOTAL: one from each subgroup
(64) (total :uint)
(let ((part (subgroup-add (aref src i))))
  (when (subgroup-elect) ([incf|atomic-incf] total part)))

; TILE: after a flag and a barrier
(64) (tile (:array :uint 64)) (flag :uint)
(setf (aref dst i) (atomic-incf flag 1 :order :acq-rel))
(barrier)
(setf (aref tile [(floor me 2)|me]) me)

; DST: a stencil in place
(64)
(setf (aref dst i) (+ (aref dst i) (aref [dst|src] (1+ i))))

; DST: a barrier with no memory barrier
(64)
(setf (aref dst i) (aref src i))
[|(memory-barrier-buffer)]
(barrier)
(atomic-incf counter (aref dst (logxor i 1)))

; DST: a memory barrier before the write
(64)
(memory-barrier-buffer)
(setf (aref dst i) (aref src i))
[|(memory-barrier-buffer)]
(barrier)
(atomic-incf counter (aref dst (logxor i 1)))

; DST: a barrier does not span workgroups
(64)
(setf (aref dst i) (aref src i))
(memory-barrier-buffer)
(barrier)
(atomic-incf counter (aref dst (logxor i [64|32])))

; DST: chunks that overlap by one
(64)
(setf (aref dst (+ (* group [63|64]) me)) me)

; DST: long runs that overlap by one
(32)
(loop for k from 0 [to|below] 64 do (setf (aref dst (+ (* i 64) k)) i))

; DST: the first and the third workgroup
(64)
(when (= me 0) (setf (aref dst [(mod group 2)|group]) me))

; DST: workgroups in two axes
(8 8)
(when (< i pitch) (setf (aref dst (+ (* [ly|gy] pitch) i)) gy))

; DST: only in the second column of workgroups
(4 4)
(when (= group 1) (setf (aref dst (+ (* 4 [ly|gy]) lx)) gy))

; DST: one column too many
(8 8)
(when ([<=|<] i pitch) (setf (aref dst (+ (* gy pitch) i)) gy))

; DST: one turn too many for a row
(64)
(dotimes (k [(1+ count)|count]) (setf (aref dst (+ (* i count) k)) i))

; DST: workgroups in three axes
(2 2 2)
(when (and (< i 8) (< gy 8)) (setf (aref dst (+ (* 64 [lz|gz]) (* 8 gy) i)) gz))

; DST: wide accesses that overlap
(64)
(setf (vref dst (* i [3|4]) 4) (uvec4 i))

; COUNTER: each workgroup's leader
(64)
(when (= me 0) ([incf|atomic-incf] counter group))

; COUNTER: cleared by the first workgroup
(64)
[(when (= i 0) (setf counter 0))|]
(atomic-incf counter i)

; BYTES: neighbours in a word
(64)
(setf (aref bytes [(logand i 127)|i]) 1)

; QUADS: a component in a buffer
(64)
(if (evenp i)
    (setf (z (aref quads (floor i 2))) i)
    [(setf (aref quads (floor i 2)) (uvec4 i))|(setf (w (aref quads (floor i 2))) i)])

; SPANS: a slot in a buffer
(64)
(setf (span-low (aref spans i)) ([span-low|span-high] (aref spans (1+ i))))

; PICTURE: a blur in place
(8 8)
(image-store picture (uvec2 i gy) (image-load picture (uvec2 (+ i [1|0]) gy)))

; PICTURE: by the local id
(8 8)
(image-store picture (uvec2 i [ly|gy]) gy)

; PICTURE: the wrong memory barrier
(8 8)
(image-store picture (uvec2 lx ly) me)
([memory-barrier-buffer|memory-barrier-image])
(barrier)
(setf (aref dst me) (image-load picture (uvec2 ly lx)))

; VOLUME: a texel in three axes
(2 2 2)
(image-store volume (uvec3 i gy [(floor gz 2)|gz]) me)
