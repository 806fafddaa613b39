//! Ways to share memory that are free of races, and that the checked device must pass.

use super::{on_each_host, on_each_seed, tabulate};
use crate::support::{assert_same, on_every_device};
use clsl::{Covering, Device, R32ui, Result, Workgroups, define_library, define_shader};

/// Asserts that five workgroups leave `expected` of each index, on every device and each seed.
#[track_caller]
fn assert_gives(expected: impl Fn(u32) -> u32, run: impl Fn(&Device, usize) -> Result<Vec<u32>>) {
    let test = |device: &Device| {
        run(device, 5).map(|words| assert_same(&words, &tabulate(320, &expected)))
    };
    on_every_device(test);
    on_each_seed(test);
}

/// As [`assert_gives`], for a shader in which one invocation waits for another.
#[track_caller]
fn assert_gives_after_waits(
    expected: impl Fn(u32) -> u32,
    run: impl Fn(&Device, usize) -> Result<Vec<u32>>,
) {
    on_each_host(|device| {
        run(device, 40).map(|words| assert_same(&words, &tabulate(2560, &expected)))
    });
}

#[test]
fn each_invocation_on_its_own_elements() {
    let run = shader! {
        (dotimes (turn 3)
          (incf (aref tile lane) i)
          (incf (aref words i) (aref tile lane)))
    };
    assert_gives(|i| 6 * i, run);
}

#[test]
fn many_readers() {
    assert_gives(
        |i| i,
        shader! { (setf (aref words i) (+ i flag (aref flags 0) (aref flags lane))) },
    );
}

#[test]
fn write_barrier_read() {
    let run = shader! {
        (dotimes (turn 3)
          (setf (aref tile lane) (+ i turn))
          (barrier)
          (incf (aref words i) (aref tile (- 63 lane)))
          (barrier))
    };
    assert_gives(|i| 3 * (i ^ 63) + 3, run);
}

#[test]
fn a_tree_reduction() {
    let run = shader! {
        (setf (aref tile lane) i)
        (loop for half = 32 then (floor half 2)
              while (> half 0)
              do (barrier)
                 (when (< lane half) (incf (aref tile lane) (aref tile (+ lane half)))))
        (barrier)
        (setf (aref words i) (aref tile 0))
    };
    assert_gives(|i| (i & !63..=i | 63).sum(), run);
}

#[test]
fn atomics_then_a_barrier_then_plain_reads() {
    let shared = shader! {
        (atomic-incf flag lane)
        (barrier)
        (setf (aref words i) flag)
    };
    assert_gives(|_| 2016, shared);
    let storage = shader! {
        (atomic-incf (aref flags group) lane)
        (memory-barrier-buffer)
        (barrier)
        (setf (aref words i) (aref flags group))
    };
    assert_gives(|_| 2016, storage);
}

#[test]
fn a_slot_won_by_an_atomic() {
    assert_gives(
        |i| i,
        shader! { (let ((slot (atomic-incf (aref flags 0)))) (setf (aref words slot) slot)) },
    );
    let by_a_swap =
        shader! { (when (= 0 (compare-and-swap (aref flags lane) 0 1)) (incf (aref words lane))) };
    assert_gives(|i| (i < 64).into(), by_a_swap);
}

define_library! {
    neighbours
    (defstruct mixed (small :uint8) (medium :uint16) (large :uvec2))
    (define-shader fill-parts (:compute :workgroup-size (4))
        (&uniform (items (:array mixed) :storage :read-write) &shared (item mixed))
      (let ((part (local-invocation-index)))
        (case part
          (0 (setf (mixed-small item) 1))
          (1 (setf (mixed-medium item) 2))
          (t (setf (aref (mixed-large item) (- part 2)) (+ part 1))))
        (barrier)
        (with-slots (small medium large) (aref items (x (workgroup-id)))
          (case part
            (0 (setf (y large) (y (mixed-large item))))
            (1 (setf (x large) (x (mixed-large item))))
            (2 (setf medium (mixed-medium item)))
            (t (setf small (mixed-small item)))))))
    (define-shader fill-bytes (:compute :workgroup-size (64))
        (&uniform (bytes (:array :uint8) :storage :read-write))
      (let ((i (x (global-invocation-id))))
        (incf (aref bytes i) (uint8 i))))
}

#[test]
fn neighbouring_fields_bytes_and_components() {
    on_every_device(|device| {
        let (mut items, mut bytes) = (device.zeros(3)?, device.zeros(199)?);
        device.dispatch(Workgroups(3), neighbours::FillParts { items: &mut items })?;
        for item in items.read()? {
            assert_eq!((item.small, item.medium, item.large), (1, 2, [3, 4]));
        }
        device.dispatch(Covering(199), neighbours::FillBytes { bytes: &mut bytes })?;
        assert_same(&bytes.read()?, &(0..199).collect::<Vec<u8>>());
        Ok(())
    });
}

#[test]
fn storage_after_a_memory_barrier_and_a_barrier() {
    let run = shader! {
        (dotimes (turn 2)
          (setf (aref flags i) (+ i turn))
          (memory-barrier-buffer)
          (barrier)
          (incf (aref words i) (aref flags (logxor i 63)))
          (group-memory-barrier)
          (barrier))
    };
    assert_gives(|i| 2 * (i ^ 63) + 1, run);
    let by_the_writer_alone = shader! {
        (when (= lane 5) (setf (aref flags group) 9) (memory-barrier-buffer))
        (barrier)
        (setf (aref words i) (aref flags group))
    };
    assert_gives(|_| 9, by_the_writer_alone);
}

#[test]
fn an_image_after_a_memory_barrier_and_a_barrier() {
    define_shader! {
        mirror (:compute :workgroup-size (8)) (&uniform (picture (:image-2d :r32ui) :storage :read-write))
          (let ((i (local-invocation-index)))
            (image-store picture (uvec2 i 0) i)
            (memory-barrier-image)
            (barrier)
            (image-store picture (uvec2 i 1) (image-load picture (uvec2 (- 7 i) 0))))
    }
    on_every_device(|device| {
        let mut picture = device.image::<R32ui>([8, 2])?;
        device.dispatch(Workgroups(1), Mirror { picture: &mut picture })?;
        assert_eq!(picture.read()?[8..], [7, 6, 5, 4, 3, 2, 1, 0]);
        Ok(())
    });
}

#[test]
fn a_chain_of_workgroups_by_release_and_acquire() {
    let run = shader! {
        (when (> group 0)
          (loop until (= 1 (atomic-load (aref flags (- i 64)) :order :acquire))))
        (setf (aref words i) (if (= group 0) lane (+ (aref words lane) (aref words (- i 64)))))
        (atomic-store (aref flags i) 1 :order :release)
    };
    assert_gives_after_waits(|i| (i / 64 + 1) * (i % 64), run);
}

#[test]
fn a_chain_of_workgroups_by_fences_around_a_relaxed_flag() {
    let run = shader! {
        (when (> group 0)
          (loop until (= 1 (atomic-load (aref flags (- i 64))))))
        (memory-barrier-buffer)
        (setf (aref words i) (if (= group 0) lane (1+ (aref words (- i 64)))))
        (memory-barrier-buffer)
        (atomic-store (aref flags i) 1)
    };
    assert_gives_after_waits(|i| i / 64 + i % 64, run);
}

#[test]
fn one_invocation_signals_for_its_workgroup() {
    let run = shader! {
        (when (and (= lane 0) (> group 0))
          (loop until (= 1 (atomic-load (aref flags (1- group)) :order :acquire))))
        (memory-barrier-buffer)
        (barrier)
        (setf (aref words i) (if (= group 0) 0 (1+ (aref words (logxor (- i 64) 63)))))
        (memory-barrier-buffer)
        (barrier)
        (when (= lane 7) (atomic-store (aref flags group) 1 :order :release))
    };
    assert_gives_after_waits(|i| i / 64, run);
}

#[test]
fn the_last_workgroup_to_finish_reads_them_all() {
    let run = shader! {
        (when (= lane 0)
          (setf (aref flags (1+ group)) (1+ group))
          (when (= (atomic-incf (aref flags 0) 1 :order :acq-rel) (1- (x (num-workgroups))))
            (dotimes (other (x (num-workgroups)))
              (incf (aref words 0) (aref flags (1+ other))))))
    };
    assert_gives(|i| if i == 0 { 15 } else { 0 }, run);
}
