(:use crate::algorithms::kernels::number crate::workgroup)

;;; A bitonic network in which every comparison puts the lesser key first. It merges sorted blocks
;;; by comparing mirror images, and then keys half as far apart, and half again. Keys past the end
;;; would be the greatest and never move, so any length is sorted by leaving their comparisons out.

(defun %compare (keys low high key-words kind)
  "Put the keys at LOW and HIGH in order."
  (flet ((word (index word) (ordered-word keys index word key-words kind)))
    (let ((top (1- key-words)))
      (when (or (> (word low top) (word high top))
                (and (= (word low top) (word high top)) (> (word low 0) (word high 0))))
        (dotimes (k key-words)
          (rotatef (aref keys (+ (* low key-words) k))
                   (aref keys (+ (* high key-words) k))))))))

(defun %compare-pair (keys count pair distance is-mirrored key-words kind)
  "Make comparison number PAIR among COUNT keys, in blocks of twice DISTANCE, a power of two."
  (multiple-value-bind (low high) (sorting-pair pair distance is-mirrored)
    (when (< high count)
      (%compare keys low high key-words kind))))

(define-shader compare-far (:compute :workgroup-size (width))
    (&uniform (keys (:array :uint) :storage :read-write)
              (distance :uint)
              (is-mirrored :bool)
     &constant (width :uint) (key-words :uint) (kind :uint))
  "Make one layer of comparisons, between keys too far apart for one workgroup."
  (declare (allow :out-of-range))
  (%compare-pair keys (floor (length keys) key-words) (x (global-invocation-id))
                 distance is-mirrored key-words kind))

(define-shader compare-near (:compute :workgroup-size (width))
    (&uniform (keys (:array :uint) :storage :read-write)
              (is-first :bool)
     &constant (width :uint) (key-words :uint) (kind :uint)
     &shared (near (:array :uint (* 2 width key-words))))
  "Make every layer that stays within a workgroup's keys: all of their sort if it IS-FIRST, and
otherwise the end of a merge."
  (declare (allow :out-of-range))
  (let* ((local (local-invocation-index))
         (start (* (x (workgroup-id)) (length near)))
         (count (floor (min (length near) (- (length keys) start)) key-words)))
    (loop for i from local below (length near) by width
          do (setf (aref near i) (aref keys (+ start i))))
    (loop for merged = (if is-first 1 width) then (* 2 merged)
          while (<= merged width)
          do (loop for distance = merged then (ash distance -1)
                   while (plusp distance)
                   do (barrier)
                      (%compare-pair near count local distance (and is-first (= distance merged))
                                     key-words kind)))
    (barrier)
    (loop for i from local below (length near) by width
          do (setf (aref keys (+ start i)) (aref near i)))))
