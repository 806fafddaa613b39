;;; Each case is as in `racy.lisp`, and is free of races for the data and the parameters that it is
;;; meant for. The verdicts are model-labelled.

; A scatter
(64)
(setf (aref dst (aref src i)) i)

; One invocation finds the key
(64) (found :uint)
(when (= (aref src i) 7) (setf found me))

; The same, by leaving
(64)
(block search
  (dotimes (k 4)
    (when (= (aref src (+ (* 4 i) (uint k))) 7)
      (setf counter i)
      (return-from search))))

; All but one leave
(64)
(unless (= (aref src i) 7) (return-from s))
(setf counter i)

; An index that data may change
(64)
(let ((place (uint 0)))
  (when (plusp (aref src i)) (setf place i))
  (setf (aref dst place) i))

; An index that a loop on data counts
(64)
(let ((place (uint 0)))
  (loop while (< place (aref src i)) do (incf place))
  (setf (aref dst place) i))

; An index through a shared variable
(64) (places (:array :uint 64))
(setf (aref places me) i)
(barrier)
(setf (aref dst (aref places (- 63 me))) me)

; An index through floats
(64)
(setf (aref dst (uint (+ (float i) 0.5))) i)

; A ticket
(64)
(setf (aref dst (atomic-incf counter)) i)

; The winner of a compare-and-swap
(64)
(when (zerop (compare-and-swap counter 0 (1+ i))) (setf (aref dst 0) i))

; A compare-and-swap that always fails
(64)
(setf (aref dst i) (+ counter (compare-and-swap counter 1 2)))

; A barrier under a test of data
(64) (tile (:array :uint 64))
(setf (aref tile me) me)
(when (plusp (aref src 1)) (barrier))
(setf (aref dst i) (aref tile (- 63 me)))

; A barrier, and a fence below it, in a loop on data
(64)
(setf (aref dst i) me)
(dotimes (k (aref src 2)) (barrier) (memory-barrier-buffer))
(atomic-incf counter (aref dst (logxor i 1)))

; A barrier after more turns than are tried
(64) (tile (:array :uint 64))
(setf (aref tile me) me)
(dotimes (k 500) (when (= k 499) (barrier)))
(setf (aref dst i) (aref tile (- 63 me)))

; A flag in a workgroup
(64) (letter :uint) (flag :uint)
(when (= me 0) (setf letter 1) (atomic-store flag 1 :order :release))
(when (= me 63)
  (loop until (= 1 (atomic-load flag :order :acquire)))
  (setf (aref dst group) letter))

; A flag of relaxed atomics and memory barriers
(1)
(loop until (= group (atomic-load counter)))
(memory-barrier-buffer)
(incf (aref dst 0))
(memory-barrier-buffer)
(atomic-incf counter)

; One waits for the workgroup
(64)
(when (= me 0) (loop until (= group (atomic-load counter :order :acquire))))
(memory-barrier-buffer)
(barrier)
(incf (aref dst me))
(memory-barrier-buffer)
(barrier)
(when (= me 0) (atomic-incf counter 1 :order :release))

; A lock
(1)
(loop until (zerop (atomic-exchange counter 1 :order :acquire)))
(incf (aref dst 0) group)
(atomic-store counter 0 :order :release)

; The last to arrive
(1)
(setf (aref dst (1+ group)) group)
(when (= (1+ (atomic-incf counter 1 :order :acq-rel)) (x (num-workgroups)))
  (setf (aref dst 0) (aref dst 1)))

; For one workgroup
(64)
(setf (aref dst me) (aref src me))

; For one workgroup, with an assertion
(64)
(assert (< (aref src me) 64))
(setf (aref dst me) me)

; For two workgroups, as an assertion says
(64)
(when (= count 0) (assert (< group 2)) (setf (aref dst (mod i 128)) me))

; An assertion rules out the values
(64)
(assert (= count 5))
(when (/= count 5) (setf counter i))

; A stride
(64)
(setf (aref dst (+ (* group pitch) me)) me)

; Rows that are a multiple of 16 long
(64)
(when (< me pitch)
  (setf (aref dst (+ (* group pitch) (* (mod me 16) (floor pitch 16)) (floor me 16))) me))

; A modulus
(64)
(setf (aref dst (mod i pitch)) me)

; A mask
(64)
(setf (aref dst (logand i (1- pitch))) me)

; A count of bits
(64)
(setf (aref dst (ash i count)) me)

; Two halves
(64)
(setf (aref dst (+ pitch i)) (aref dst i))

; Two ends
(64)
(when (< i (floor (length dst) 2)) (swap dst i (- (length dst) 1 i)))

; Out of range
(64) (tile (:array :uint 4))
(setf (aref tile (if (< me 4) me 9)) me)
