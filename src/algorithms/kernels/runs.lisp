(:use crate::algorithms::kernels::tiles crate::workgroup)

;;; The totals of runs of neighbours, for any associative COMBINE. Each invocation has a stretch of
;;; elements, so the work is even however long the runs are. A tile writes the total of its part of
;;; each run that ends in it, and passes on its open end as a carry. The carries of one run are then
;;; a run themselves, whose total goes in front.

(defconstant +by-marks+ (the :uint 0) "MARK-RUNS has said where the runs end.")
(defconstant +by-offsets+ (the :uint 1) "Offsets say so, and FIND-BOUNDS which are in each tile.")
(defconstant +by-numbers+ (the :uint 2) "The elements are carries, each with its run's number.")

(defun %stretch ()
  "This invocation's number among those of the dispatch."
  (+ (* (x (workgroup-id)) (x (workgroup-size))) (workgroup-position)))

(defun %carry-in (combine identity open is-cut partials cuts)
  "Given the total of each stretch's OPEN end, and whether a run ends in it: that of the open end before
this stretch, and as a second value the tile's."
  (let* ((lane (subgroup-invocation-id))
         (past-cut (subgroup-inclusive-max (select is-cut (1+ lane) 0)))
         (before identity)
         (total identity))
    (unrolled (level 7)
      (let ((distance (ash 1 level)))
        (when (< distance (subgroup-size))
          (let ((earlier (from-earlier-lane open distance)))
            (when (>= (1+ lane) (+ (max past-cut 1) distance))
              (setf open (funcall combine earlier open)))))))
    (when (= lane (last-lane))
      (setf (aref partials (subgroup-id)) open
            (aref cuts (subgroup-id)) past-cut))
    (barrier)
    (flet ((after (earlier own cut)
             (if (plusp cut) own (funcall combine earlier own))))
      (unrolled (subgroup (length partials))
        (when (= subgroup (subgroup-id))
          (setf before total))
        (setf total (after total (aref partials subgroup) (aref cuts subgroup))))
      (let ((earlier (from-earlier-lane open 1))
            (cut (from-earlier-lane past-cut 1)))
        (values (if (zerop lane) before (after before earlier cut)) total)))))

(defun %first-past (offsets low high place)
  "The index of the first of OFFSETS, from LOW below HIGH, that is past PLACE. If none is, HIGH."
  (loop while (< low high)
        do (let ((middle (+ low (ash (- high low) -1))))
             (if (> (aref offsets middle) place)
                 (setf high middle)
                 (setf low (1+ middle)))))
  low)

(defun %note-offsets (identity offsets first last stretch-length notes output)
  "Of OFFSETS from FIRST below LAST: a bit for each that ends a run in this stretch, the index of the
last that does, and whether the tile has an empty run. Such a run is given IDENTITY."
  (let* ((width (x (workgroup-size)))
         (start (* (x (workgroup-id)) width stretch-length)))
    (loop for index from (+ first (local-invocation-index)) below last by width
          do (let ((end (aref offsets index)))
               (if (= end (aref offsets (1- index)))
                   (progn (setf (aref output (1- index)) identity)
                          (atomic-store (aref notes (* 2 width)) 1))
                   (multiple-value-bind (owner k) (floor (- end start 1) stretch-length)
                     (atomic-logior (aref notes owner) (ash 1 k))
                     (atomic-max (aref notes (+ width owner)) index)))))
    (barrier)
    (values (aref notes (workgroup-position))
            (aref notes (+ width (workgroup-position)))
            (plusp (aref notes (* 2 width))))))

(defun %reduce-runs (combine identity quads mode ends bounds output carries numbers
                     notes partials cuts read-quad)
  (let* ((tile (x (workgroup-id)))
         (count (length quads))
         (start (* (%stretch) count))
         (mask (uint 0))
         (next (uint 0))
         (carried (uint 0))
         (has-gaps nil)
         (open identity))
    (unrolled (row (array-dimension quads 0))
      (multiple-value-bind (a b c d) (funcall read-quad (+ start (* 4 row)))
        (setf (aref quads row 0) a
              (aref quads row 1) b
              (aref quads row 2) c
              (aref quads row 3) d)))
    (flet ((element (k) (aref quads (floor k 4) (mod k 4))))
      (cond ((= mode +by-marks+)
             (setf mask (aref ends (%stretch))
                   next (+ (aref bounds (1- tile)) (ash mask -16))
                   mask (ldb (byte 16 0) mask)
                   carried (aref bounds tile)))
            ((= mode +by-offsets+)
             (let* ((is-sound (zerop (aref bounds (1- (length bounds)))))
                    (last (select is-sound (aref bounds (1+ tile)) 0)))
               (multiple-value-bind (bits index gaps)
                   (%note-offsets identity ends (aref bounds tile) last count notes output)
                 (setf mask bits
                       next (- index (logcount bits))
                       has-gaps gaps
                       carried (1- last)))))
            (t
             (unrolled (k count)
               (let ((index (+ start k)))
                 (when (or (= (1+ index) (length ends))
                           (/= (aref ends index) (aref ends (1+ index))))
                   (setf mask (logior mask (ash 1 k))))))
             (setf carried (aref ends (1- (* (1+ tile) (x (workgroup-size)) count))))))
      (unrolled (k count)
        (setf open (if (logbitp k mask) identity (funcall combine open (element k)))))
      (multiple-value-bind (run total) (%carry-in combine identity open (plusp mask) partials cuts)
        (when (leaderp)
          (setf (aref carries tile) total
                (aref numbers tile) carried))
        (when (plusp mask)
          (unrolled (k count)
            (setf run (funcall combine run (element k)))
            (when (logbitp k mask)
              (cond (has-gaps (setf (aref quads (floor k 4) (mod k 4)) run))
                    ((= mode +by-numbers+)
                     (let ((number (aref ends (+ start k))))
                       (setf (aref output number) (funcall combine run (aref output number)))))
                    (t (setf (aref output (1- (incf next))) run)))
              (setf run identity))))
        ;; Past an empty run, each is searched for. A driver would not unroll a loop around the search.
        (do ((left (select has-gaps mask 0) (logand left (1- left))))
            ((zerop left))
          (let ((own (uint (trailing-zeros left))))
            (unrolled (k count)
              (when (= k own)
                (setf run (element k))))
            (setf (aref output (1- (%first-past ends (aref bounds tile) carried (+ start own)))) run)))))))

(defmacro runs-kernel (type combine identity
                       &key rows mode input ends bounds output carries numbers notes partials cuts)
  "Reduce the runs of one tile of INPUT into OUTPUT, and set its element of CARRIES and of NUMBERS.
As MODE says, ENDS has the marks, the offsets or the runs' numbers."
  `(let ((none (the ,type ,identity)))
     (%reduce-runs ,combine none (make-array (list ,rows 4) :initial-element none)
                   ,mode ,ends ,bounds ,output ,carries ,numbers ,notes ,partials ,cuts
                   (lambda (index) (quad-of ,type ,input index)))))

(define-shader find-bounds (:compute :workgroup-size (128))
    (&uniform (offsets (:array :uint) :storage :read)
              (bounds (:array :uint) :storage :read-write)
              (output (:array :uint8) :storage :read-write)
              (tile-length :uint)
              (count :uint))
  "Set each tile's bound to the first of OFFSETS past its start. If the offsets are not sound, set the last
of BOUNDS, which starts at 0. OUTPUT is bound only so that a read of it gives that error."
  (let ((index (x (global-invocation-id)))
        (last (1- (length bounds))))
    (when (< index (length offsets))
      (let* ((offset (aref offsets index))
             (previous (if (zerop index) 0 (aref offsets (1- index))))
             (is-sound (<= previous offset count)))
        (assert is-sound "the offsets must not fall, nor pass the input's length, ~a, but offset ~a is ~a after ~a"
                count index offset previous)
        (unless is-sound
          (atomic-store (aref bounds last) 1))))
    (when (< 0 index last)
      (let ((start (if (= (1+ index) last) count (* index tile-length))))
        (atomic-store (aref bounds index) (%first-past offsets (uint 0) (length offsets) start))))))

(define-shader mark-runs (:compute :workgroup-size (width))
    (&uniform (keys (:array :uint) :storage :read)
              (marks (:array :uint) :storage :read-write)
              (counts (:array :uint) :storage :read-write)
     &constant (width :uint) (rows :uint) (key-words :uint)
     &shared (scratch (:array :uint 32)))
  "Mark each stretch with a bit for each key that ends a run, under the count of those before it in
its tile, and set the tile's element of COUNTS."
  (declare (allow :out-of-range))
  (let* ((start (* (%stretch) 4 rows))
         (left (remaining start (floor (length keys) key-words)))
         (words (make-array (* (1+ (* 4 rows)) key-words) :element-type :uint))
         (mask (uint 0)))
    (unrolled (quad (* rows key-words))
      (setf (vref words (* 4 quad) 4) (vref keys (+ (* start key-words) (* 4 quad)) 4)))
    (unrolled (word key-words)
      (setf (aref words (+ (* 4 rows key-words) word))
            (aref keys (+ (* (+ start (* 4 rows)) key-words) word))))
    (unrolled (k (* 4 rows))
      (let ((is-last (= (1+ k) left)))
        (unrolled (word key-words)
          (let ((at (+ (* k key-words) word)))
            (setf is-last (or is-last (/= (aref words at) (aref words (+ at key-words)))))))
        (setf mask (logior mask (ash (uint is-last) k)))))
    (multiple-value-bind (before total)
        (workgroup-exclusive-scan #'add (uint 0) (logcount mask) scratch)
      (setf (aref marks (%stretch)) (dpb before (byte 16 16) mask))
      (when (leaderp)
        (setf (aref counts (x (workgroup-id))) total)))))

(define-shader gather-keys (:compute :workgroup-size (width))
    (&uniform (keys (:array :uint) :storage :read)
              (marks (:array :uint) :storage :read)
              (bounds (:array :uint) :storage :read)
              (unique (:array :uint) :storage :read-write)
     &constant (width :uint) (rows :uint) (key-words :uint))
  "Copy each run's key to UNIQUE. BOUNDS is the inclusive scan of the tiles' counts."
  (declare (allow :out-of-range))
  (let* ((stretch (x (global-invocation-id)))
         (mark (aref marks stretch))
         (next (+ (aref bounds (1- (x (workgroup-id)))) (ash mark -16))))
    (do ((mask (ldb (byte 16 0) mark) (logand mask (1- mask))))
        ((zerop mask))
      (let ((index (+ (* stretch 4 rows) (trailing-zeros mask))))
        (unrolled (word key-words)
          (setf (aref unique (+ (* next key-words) word)) (aref keys (+ (* index key-words) word)))))
      (incf next))))
