(:use crate::algorithms::kernels::tiles crate::algorithms::kernels::number crate::algorithms::kernels::digits)

;;; One pass of the radix sort. A workgroup sorts its tile by one digit in shared memory, on its
;;; STAGE, so that keys which go to neighbouring places are written together.
;;;
;;; What it sorts are tags. A lone 32-bit key is its own tag. Any other key's tag is its digit, in
;;; the top byte, above its position in the tile, by which the key and its value are then fetched.
;;; Either way, a tag shifted left by LIFT has its digit on top, and the tile is in a stable order
;;; just when the lifted tags rise.
;;;
;;; The quickest way to a tag's place is an atomic increment of its subgroup's cursor for its digit.
;;; That is stable only if the device serves lanes in order, which is common and is not promised.
;;; So the tile is checked, and if need be is placed again by ballots.

(defconstant %padding #xFFFFFFFF)

(defun %digit (tag lift)
  (ash (ash tag lift) -24))

(defmacro %cursor (cursors tag lift)
  `(aref ,cursors (subgroup-id) (%digit ,tag ,lift)))

(defun %one-digit-p (tags lift)
  "Whether all of this subgroup's TAGS have one digit, so that atomics would have to take turns."
  (let ((first (subgroup-broadcast-first (aref tags 0)))
        (differences (uint 0)))
    (unrolled (row (length tags))
      (setf differences (logior differences (logxor first (aref tags row)))))
    (subgroup-all (zerop (%digit differences lift)))))

(defun %count-tags (tags lift has-one-digit cursors)
  "Set this subgroup's CURSORS, which start at zero, to its counts of each digit."
  (cond ((not has-one-digit)
         (unrolled (row (length tags))
           (atomic-incf (%cursor cursors (aref tags row) lift))))
        ((zerop (subgroup-invocation-id))
         (setf (%cursor cursors (aref tags 0) lift) (* (length tags) (subgroup-size))))))

(defun %aim-cursors (cursors subgroups digit start)
  "Turn the subgroups' counts of DIGIT into where their keys go on the stage, from START on."
  (unrolled (subgroup subgroups)
    (let ((count (aref cursors subgroup digit)))
      (setf (aref cursors subgroup digit) start)
      (incf start count))))

(defun %place-by-atomics (tags lift has-one-digit cursors stage)
  (if has-one-digit
      (let ((start (+ (%cursor cursors (aref tags 0) lift) (subgroup-invocation-id))))
        (unrolled (row (length tags))
          (setf (aref stage (+ start (* row (subgroup-size)))) (aref tags row))))
      (unrolled (row (length tags))
        (let ((tag (aref tags row)))
          (setf (aref stage (atomic-incf (%cursor cursors tag lift))) tag)))))

(defun %stablep (stage rows lift count)
  "Whether this invocation's stretch of STAGE rises, and has only padding past COUNT keys.
ROWS is odd, which keeps the stretches in different banks."
  (let* ((start (min (* (local-invocation-index) rows) (- (length stage) rows)))
         (previous (if (zerop start) 0 (ash (aref stage (1- start)) lift)))
         (is-stable t))
    (unrolled (k rows)
      (let ((lifted (ash (aref stage (+ start k)) lift)))
        (when (> previous lifted)
          (setf is-stable nil))
        (setf previous lifted)))
    (loop for i from (max start count) below (+ start rows)
          when (/= (aref stage i) %padding)
            do (setf is-stable nil))
    is-stable))

(defun %peers (digit)
  "A ballot of the lanes whose DIGIT is the same as this one's."
  (let ((peers (subgroup-ballot t)))
    (unrolled (bit 8)
      (let* ((is-set (logbitp bit digit))
             (ballot (subgroup-ballot is-set)))
        (setf peers (logand peers (if is-set ballot (lognot ballot))))))
    peers))

(defun %place-by-ballots (tag-of rows lift cursors stage)
  "Place this subgroup's tags again, from the last to the first, as its CURSORS go back."
  (loop for row from (1- rows) downto 0
        do (let* ((tag (funcall tag-of row))
                  (peers (%peers (%digit tag lift)))
                  (rank (subgroup-ballot-exclusive-count peers))
                  (start (- (%cursor cursors tag lift) (subgroup-ballot-count peers))))
             (setf (aref stage (+ start rank)) tag)
             (subgroup-barrier)
             (when (zerop rank)
               (setf (%cursor cursors tag lift) start))
             (subgroup-barrier))))

(defmacro %staged (stage row)
  "The place on the STAGE that this invocation writes out in ROW."
  `(aref ,stage (+ (* ,row (x (workgroup-size))) (local-invocation-index))))

(defun %destination (row digit shifts)
  "Where the key that is %STAGED in ROW goes."
  (+ (aref shifts digit) (local-invocation-index) (* row (x (workgroup-size)))))

(defun %fetch-column (column from words word start)
  "Set COLUMN to word WORD of this invocation's elements of the tile at START. An element is WORDS long."
  (let ((first (+ (* (+ start (local-invocation-index)) words) word)))
    (unrolled (row (length column))
      (setf (aref column row) (aref from (+ first (* row (x (workgroup-size)) words)))))))

(defun %stage-column (column first step stage)
  "Put COLUMN on the STAGE from FIRST on, in rows that are STEP apart."
  (barrier)
  (unrolled (row (length column))
    (setf (aref stage (+ first (* row step))) (aref column row)))
  (barrier))

(defun %write-column (to words word tags shifts stage)
  "Write the column that is on the STAGE to where its sorted TAGS say."
  (unrolled (row (length tags))
    (let ((tag (aref tags row)))
      (setf (aref to (+ (* (%destination row (%digit tag 0) shifts) words) word))
            (aref stage (ldb (byte 24 0) tag))))))

(defun %fetch-words (words keys first place key-words kind)
  "Set WORDS to the words that hold the digit at PLACE, of the keys of a run from FIRST on.
A key of one word is left as it is, so that nothing waits for it yet."
  (unrolled (row (length words))
    (let ((index (+ first (* row (subgroup-size)))))
      (setf (aref words row)
            (if (= key-words 1)
                (aref keys index)
                (ordered-word keys index (floor place 4) key-words kind))))))

(define-shader scatter (:compute :workgroup-size (width))
    (&uniform (keys (:array :uint) :storage :read)
              (payload (:array :uint) :storage :read)
              (sorted-keys (:array :uint) :storage :read-write)
              (sorted-payload (:array :uint) :storage :read-write)
              (states (:array :uint) :storage :read-write)
              (starts (:array :uint) :storage :read-write)
              (claimed (:array :uint) :storage :read-write)
              (place :uint)
              (first-tile :uint)
              (round :uint)
              (columns :uint)
              (turns :uint)
     &constant (width :uint) (subgroups :uint) (rows :uint) (window :uint) (looks-back :bool)
               (key-words :uint) (payload-words :uint) (kind :uint)
     &shared (stage (:array :uint (* rows width)))
             (cursors (:array :uint (subgroups +radix+)))
             (shifts (:array :uint +radix+))
             (partials (:array :uint subgroups))
             (ticket :uint)
             (unstable :uint))
  "Move tiles of KEYS and their PAYLOAD to their places in the order of the digit at PLACE.
A workgroup takes up to TURNS tiles. It fetches the next one's keys before it writes this one out,
since a multiprocessor may have room for no other workgroup to run while it waits.
ROUND counts the dispatches before this one. Padding fills the last tile, and goes out of range."
  (declare (allow :out-of-range))
  (let* ((tiles (count-tiles states))
         (key-count (floor (length keys) key-words))
         (own (+ (run-start 0 rows) (subgroup-invocation-id)))
         (is-lone (and (= key-words 1) (zerop payload-words)))
         (lift (* 8 (mod (if is-lone (- 3 place) 0) 4)))
         (turn (uint 0))
         (claim tiles)
         (tile tiles)
         (start key-count)
         (words (make-array rows :element-type :uint))
         (column (make-array rows :element-type :uint))
         (tags (make-array rows :element-type :uint)))
    (labels ((claim-next ()
               (setf claim (if (and (leaderp) (< turn turns)) (atomic-incf (aref claimed round)) tiles))
               (incf turn))
             (fetch-next ()
               (when (leaderp)
                 (setf ticket claim))
               (do-own-digits (digit k width)
                 (unrolled (subgroup subgroups)
                   (setf (aref cursors subgroup digit) 0)))
               (setf tile (workgroup-uniform-load ticket)
                     start (if (< tile tiles) (* (+ first-tile tile) rows width) key-count))
               (%fetch-words words keys (+ start own) place key-words kind))
             (tag-of (ordered row)
               (let ((offset (* row (subgroup-size))))
                 (cond ((>= offset (remaining own (remaining start key-count))) %padding)
                       (is-lone ordered)
                       (t (+ (ash (digit-at ordered place) 24) own offset)))))
             (fetch-tag (row)
               (let ((index (+ start own (* row (subgroup-size)))))
                 (tag-of (ordered-word keys index (floor place 4) key-words kind) row)))
             (sort-on-stage ()
               (let ((has-one-digit (%one-digit-p tags lift))
                     (counts (make-array (digits-each width) :element-type :uint))
                     (firsts (make-array (digits-each width) :element-type :uint)))
                 (%count-tags tags lift has-one-digit cursors)
                 (barrier)
                 (do-own-digits (digit k width)
                   (unrolled (subgroup subgroups)
                     (incf (aref counts k) (aref cursors subgroup digit)))
                   (when looks-back
                     (publish-count states tile digit (aref counts k))))
                 (scan-digits counts firsts partials)
                 (do-own-digits (digit k width)
                   (%aim-cursors cursors subgroups digit (aref firsts k)))
                 (barrier)
                 (%place-by-atomics tags lift has-one-digit cursors stage)
                 (barrier)
                 (unless (%stablep stage rows lift (remaining start key-count))
                   (atomic-store unstable 1))
                 (do-own-digits (digit k width)
                   (setf (aref shifts digit)
                         (- (if looks-back
                                (look-back-at-digit states starts tile digit (aref counts k)
                                                    (logand round 1) window)
                                (digit-state states tile digit))
                            (aref firsts k))))
                 (when (plusp (workgroup-uniform-load unstable))
                   (unless has-one-digit
                     (%place-by-ballots #'fetch-tag rows lift cursors stage))
                   (barrier))))
             (write-lone ()
               (claim-next)
               (fetch-next)
               (unrolled (row rows)
                 (let ((tag (aref tags row)))
                   (setf (aref sorted-keys (%destination row (%digit tag lift) shifts))
                         (key-of-ordered tag kind)))))
             (write-pairs ()
               (%fetch-column column payload (uint 1) (uint 0) start)
               (%stage-column words own (subgroup-size) stage)
               (%write-column sorted-keys (uint 1) (uint 0) tags shifts stage)
               (claim-next)
               (%stage-column column (local-invocation-index) width stage)
               (fetch-next)
               (%write-column sorted-payload (uint 1) (uint 0) tags shifts stage))
             (move (from to length word)
               (%fetch-column column from length word start)
               (%stage-column column (local-invocation-index) width stage)
               (%write-column to length word tags shifts stage))
             (write-columns ()
               (claim-next)
               ;; COLUMNS is no constant, since a driver that unrolls this runs short of registers.
               (dotimes (k columns)
                 (if (< k key-words)
                     (move keys sorted-keys key-words k)
                     (move payload sorted-payload payload-words (- k key-words))))
               (fetch-next)))
      (claim-next)
      (fetch-next)
      (loop while (< tile tiles)
            do (unrolled (row rows)
                 (let ((word (aref words row)))
                   (setf (aref tags row)
                         (tag-of (if (= key-words 1) (order-word word word 0 key-words kind) word) row))))
               (sort-on-stage)
               (unrolled (row rows)
                 (setf (aref tags row) (%staged stage row)))
               (cond (is-lone (write-lone))
                     ((= key-words payload-words 1) (write-pairs))
                     (t (write-columns)))))))
