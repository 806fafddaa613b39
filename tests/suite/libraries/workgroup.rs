//! `clsl::workgroup`, against plain Rust, with an operator that does not commute.

use crate::algorithms::inputs::{on_every_path, random};
use crate::support::assert_same;
use clsl::{Workgroups, define_library};

define_library! {
    together (:use clsl::workgroup)
    (defun then (f g) (uvec2 (* (x f) (x g)) (+ (* (y f) (x g)) (y g))))

    (define-shader scan (:compute :workgroup-size (width))
        (&uniform (maps (:array :uvec2) :storage :read) (results (:array (:array :uvec2 4)) :storage :read-write)
         &constant (width :uint) (room :uint)
         &shared (scratch (:array :uvec2 room)))
      (let* ((i (x (global-invocation-id)))
             (map (aref maps i))
             (total (workgroup-reduce #'then map scratch)))
        (when (oddp (x total))
          (multiple-value-bind (through again) (workgroup-scan #'then map scratch)
            (setf (aref results i)
                  #(total again through (workgroup-exclusive-scan #'then (uvec2 1 0) map scratch)))))))

    (define-shader sort (:compute :workgroup-size (4 3))
        (&uniform (keys (:array :int) :storage :read-write) &shared (stage (:array :int 100)))
      (loop for k from (local-invocation-index) below (length keys) by 12
            do (setf (aref stage k) (aref keys k)))
      (workgroup-sort (function >) (subseq stage 0 (length keys)))
      (loop for k from (local-invocation-index) below (length keys) by 12
            do (setf (aref keys k) (aref stage k))))
}

fn then([a, b]: [u32; 2], [c, d]: [u32; 2]) -> [u32; 2] {
    [a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d)]
}

#[test]
fn scans_and_reduces_in_order_at_any_width_with_any_room() {
    on_every_path(|device| {
        for (width, room) in [(1, 1), (128, 128), (100, 3), (100, 40)] {
            let maps =
                Vec::from_iter(random::<[u32; 2]>(2 * width).into_iter().map(|[a, b]| [a | 1, b]));
            let results = |maps: &[[u32; 2]]| {
                let prefix = |end: usize| maps[..end].iter().copied().fold([1, 0], then);
                Vec::from_iter(
                    (0..width).map(|k| [prefix(width), prefix(width), prefix(k + 1), prefix(k)]),
                )
            };
            let (input, mut output) = (device.upload(&maps)?, device.zeros(maps.len())?);
            let scan =
                together::Scan { maps: &input, results: &mut output, width: width as u32, room };
            device.dispatch(Workgroups(2), scan)?;
            assert_same(&output.read()?, &Vec::from_iter(maps.chunks(width).flat_map(results)));
        }
        Ok(())
    });
}

#[test]
fn sorts_any_length() {
    on_every_path(|device| {
        for length in [0, 1, 2, 3, 24, 64, 65, 100] {
            let mut expected =
                Vec::from_iter(random::<i32>(length).into_iter().map(|key| key >> 25));
            let mut keys = device.upload(&expected)?;
            device.dispatch(Workgroups(1), together::Sort { keys: &mut keys })?;
            expected.sort_by(|a, b| b.cmp(a));
            assert_same(&keys.read()?, &expected);
        }
        Ok(())
    });
}
