;; Two fields
(if (evenp me)
    (setf (span-low (aref spans (floor me 2))) 1)
    {(setf (span-high (aref spans (floor me 2))) 1)
     | (setf (span-low (aref spans (floor me 2))) 1)
     | (setf (aref spans (floor me 2)) (make-span :low 1 :high 2))})

;; A component each
(setf (aref (aref quads (floor me 4)) (mod me {4 | 2})) 1)

;; A component against its vector
(setf (x (aref quads me)) 1)
(setf (aref dst i) {(y (aref quads (1+ me))) | (x (aref quads (1+ me))) | (dot (aref quads (1+ me)) (uvec4 1))})

;; A component of a buffer's element each
(setf (aref (aref triples (floor i 3)) (mod i {3 | 2})) 1)

;; A wide field and a narrow one
(setf (item-colour (aref items i)) (uvec4 1))
{(setf (item-mass (aref items (1+ i))) 1)
 | (setf (x (item-colour (aref items (1+ i)))) 1)
 | (setf (w (item-colour (aref items (1+ i)))) 1)}

;; Whole structs
(setf (aref items i) (aref items {i | (1+ i)}))

;; Windows
(setf (vref dst (* {4 | 3 | 2} i) 4) (uvec4 1))

;; Windows at an offset
(setf (vref dst (+ (* {4 | 3} i) 1) 4) (uvec4 1))

;; A window and an element
(setf (vref dst (* 8 i) 4) (uvec4 1))
(put dst (+ (* 8 i) {4 | 8 | 11}))

;; Windows of two widths
(setf (vref dst (* 8 i) 4) (uvec4 1))
(setf (vref dst (+ (* 8 i) {6 | 7 | 10}) 2) (uvec2 1))

;; Windows on a shared array
(setf (vref tile (* {2 | 1} me) 2) (uvec2 1))

;; Bytes
(put bytes {i | (floor i 4)})

;; A buffer within a workgroup
(put dst i)
{(memory-barrier-buffer) | | (memory-barrier-image) | (memory-barrier-shared) | (when (< me 32) (memory-barrier-buffer))}
{(barrier) | | (subgroup-barrier)}
(see dst {(+ (* 64 group) (- 63 me)) | (1+ i)})

;; A fence that comes too soon or too late
{(put dst i) (group-memory-barrier) (barrier)
 | (memory-barrier-buffer) (put dst i) (barrier)
 | (put dst i) (barrier) (memory-barrier-buffer)}
(see dst (logxor i 63))

;; A fence in a loop
(memory-barrier-buffer)
(dotimes (turn (+ n 2))
  {(memory-barrier-buffer) |}
  (barrier)
  (put dst (+ (* 64 group) (mod (+ me turn) 64))))

;; A counter in a buffer
({atomic-incf | incf} (aref dst (aref src i)))

;; A counter beside plain elements
(atomic-incf (aref dst 0))
(when (< i n) (put dst (+ i {1 | 0})))

;; A counter that a leader seeds
(when (= i 0) {(atomic-store (aref dst 0) 0) | (put dst 0)})
(memory-barrier-buffer)
(barrier)
(atomic-incf (aref dst 0))

;; Texels @ 8 8
(image-store picture {(uvec2 i j) | (uvec2 i ly) | (uvec2 (+ i j) 0) | (uvec2 i (floor j 2))} (+ j 1))

;; Texels in place @ 8 8
(let ((at (int (uvec2 i j))))
  (image-store picture at (image-load picture {at | (+ at (ivec2 1 0)) | (swizzle at :yx)})))

;; Texels within a workgroup @ 8 8
(image-store picture (uvec2 i j) 1)
{(memory-barrier-image) | (memory-barrier-buffer)}
(barrier)
(atomic-incf total (image-load picture (uvec2 (logxor i {7 | 8}) j)))

;; Texels by division
(image-store picture (uvec2 (mod i 16) (floor i {16 | 32})) 1)

;; Texels by the image's own width
(let ((width (x (image-size picture))))
  (image-store picture (uvec2 (mod i width) {(floor i width) | 0}) 1))

;; Texels upside down @ 8 8
(image-store picture (uvec2 i {(- (y (image-size picture)) 1 j) | (min j 3)}) 1)

;; A fence for other memory
(memory-barrier-buffer)
(put dst i)
{(memory-barrier-buffer) | (memory-barrier-image)}
(barrier)
(see dst (logxor i 63))

;; A buffer may be of any length
(when {(= i 0) | !(> (length src) 100000)} (put dst 0))
