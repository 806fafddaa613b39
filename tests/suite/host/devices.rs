//! The host's options and limits, and the shapes in which it batches workgroups.

use super::{on_checked, on_each_host, tabulate};
use crate::support::assert_same;
use clsl::{Device, Error, Features, HostOptions, Invocations, Rgba32f, Workgroups, define_shader};
use rayon::prelude::*;

#[test]
fn bad_options_are_refused_by_name() {
    let refusal = |options| Device::host_with(options).unwrap_err().to_string();
    for size in [0, 2, 12, 128] {
        assert!(
            refusal(HostOptions::new().subgroup_size(size)).contains(&format!("64, not {size}"))
        );
    }
    assert!(refusal(HostOptions::new().threads(0)).contains("thread"));
}

#[test]
fn a_feature_can_be_taken_away() {
    define_shader! {
        halve (:compute) (&uniform (number :double :storage :read-write))
          (setf number (/ number 2))
    }
    on_checked(|device| {
        let options = HostOptions::checked().without(Features::FLOAT64).forward_progress(false);
        let lesser = Device::host_with(options)?;
        assert!(device.supports::<Halve>() && !lesser.supports::<Halve>());
        assert!(device.info().forward_progress && !lesser.info().forward_progress);
        Ok(())
    });
}

#[test]
fn what_is_too_large_for_memory_is_an_error() {
    on_each_host(|device| {
        assert!(matches!(device.zeros::<u32>(1 << 46), Err(Error::OutOfMemory { .. })));
        assert!(device.zeros::<u32>(usize::MAX).is_err());
        assert!(device.image_3d::<Rgba32f>([1 << 20; 3]).is_err());
        assert_eq!(device.zeros::<u32>(2)?.read()?, [0, 0]);
        Ok(())
    });
}

define_shader! {
    uneven (:compute :workgroup-size (width height))
        (&uniform (words (:array :uvec2) :storage :read-write)
         &constant (width :uint) (height :uint)
         &shared (total :uint))
      "Each workgroup takes its own number of turns, and each invocation leaves an inner loop at its own."
      (let* ((size (* width height))
             (counts (num-workgroups))
             (id (workgroup-id))
             (group (+ (x id) (* (x counts) (+ (y id) (* (y counts) (z id))))))
             (lane (+ (x (local-invocation-id)) (* width (y (local-invocation-id))))))
        (dotimes (turn (mod group 4))
          (atomic-incf total (loop for n = turn then (1+ n) when (>= (* n n) lane) return n))
          (barrier))
        (setf (aref words (+ (* group size) lane)) (uvec2 total (subgroup-add (uint 1)))))
}

#[test]
fn workgroups_of_any_shape_keep_to_themselves() {
    let root = |lane: u32, least: u32| (least..).find(|n| n * n >= lane).unwrap();
    on_checked(|_| {
        for (options, subgroup) in
            [(HostOptions::new(), 4), (HostOptions::new(), 64), (HostOptions::checked(), 16)]
        {
            let device = Device::host_with(options.subgroup_size(subgroup))?;
            for (width, height) in [(1, 1), (3, 1), (5, 7), (16, 4), (100, 1), (33, 31), (1024, 1)]
            {
                let size = width * height;
                let mut words = device.zeros(42 * size as usize)?;
                device
                    .dispatch(Workgroups([7, 2, 3]), Uneven { words: &mut words, width, height })?;
                let totals = tabulate(4, |turns| {
                    (0..turns).flat_map(|turn| (0..size).map(move |lane| root(lane, turn))).sum()
                });
                let expected = |i: u32| {
                    [
                        totals[(i / size % 4) as usize],
                        subgroup.min(size - i % size / subgroup * subgroup),
                    ]
                };
                assert_same(&words.read()?, &(0..42 * size).map(expected).collect::<Vec<_>>());
            }
        }
        Ok(())
    });
}

#[test]
fn a_buffer_that_is_only_added_to_keeps_what_it_held() {
    define_shader! {
        tally (:compute)
            (&uniform (up (:array :uint) :storage :read-write)
                      (down (:array :int) :storage :read-write)
                      (most (:array :uint) :storage :read-write))
          (let ((i (x (global-invocation-id))))
            (atomic-incf (aref up (mod i 3)) 2)
            (atomic-decf (aref down (mod i 3)))
            (atomic-max (aref most (mod i 3)) i))
    }
    on_each_host(|device| {
        let (mut up, mut down) = (device.upload(&[1, 2, 3, 4])?, device.upload(&[5, 0])?);
        let mut most = device.upload(&[0, 99_999, 0])?;
        device.dispatch(
            Invocations(30_000),
            Tally { up: &mut up, down: &mut down, most: &mut most },
        )?;
        assert_eq!(
            (up.read()?, down.read()?),
            (vec![20_001, 20_002, 20_003, 4], vec![-9_995, -10_000])
        );
        assert_eq!(most.read()?, [29_997, 99_999, 29_999]);
        Ok(())
    });
}

#[test]
fn dispatches_from_rayons_own_threads_end() {
    let run = shader! {
        (assert (< lane 64))
        (setf (aref words i) i)
    };
    on_each_host(|device| {
        let expected = tabulate(6400, |i| i);
        (0..40)
            .into_par_iter()
            .try_for_each(|_| run(device, 100).map(|words| assert_same(&words, &expected)))
    });
}
