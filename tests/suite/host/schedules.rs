//! The seed chooses which invocations run ahead of which, and that changes no right result.

use super::{on_checked, tabulate};
use crate::support::assert_same;
use clsl::{Device, Error, HostOptions, Result};

const SEEDS: u64 = 32;

fn devices() -> impl Iterator<Item = Device> {
    (0..SEEDS).map(|seed| Device::host_with(HostOptions::checked().seed(seed)).unwrap())
}

/// Asserts that a fair share of the seeds find a race in one workgroup.
#[track_caller]
fn assert_often_races(run: impl Fn(&Device, usize) -> Result<Vec<u32>>) {
    on_checked(|_| {
        let races = devices().filter(|device| match run(device, 1) {
            Ok(_) => false,
            Err(Error::Race(_)) => true,
            Err(other) => panic!("{other}"),
        });
        let count = races.count() as u64;
        assert!(count >= SEEDS / 8, "{count} of {SEEDS} seeds find the race");
        Ok(())
    });
}

#[test]
fn a_race_that_needs_the_else_arm_first() {
    assert_often_races(shader! {
        (cond ((= lane 0) (setf (aref words 0) 1) (atomic-store (aref flags 0) 1 :order :release))
              ((= lane 1) (setf (aref words 0) (atomic-load (aref flags 0) :order :acquire))))
    });
    assert_often_races(shader! {
        (when (< lane 2)
          (if (= lane 0)
              (progn (setf (aref tile 0) 1) (atomic-store flag 1 :order :release))
              (setf (aref tile 0) (atomic-load flag :order :acquire))))
        (barrier)
        (setf (aref words i) (aref tile 0))
    });
}

#[test]
fn a_race_that_needs_a_later_form_first() {
    assert_often_races(shader! {
        (when (= lane 0) (setf (aref words 0) 1) (atomic-store flag 1 :order :release))
        (when (= lane 1) (setf (aref words 0) (atomic-load flag :order :acquire)))
    });
}

#[test]
fn data_touched_outside_its_lock() {
    assert_often_races(shader! {
        (macrolet ((locked (&body body)
                     ~(progn (loop until (= 0 (atomic-exchange flag 1 :order :acquire)))
                             ,@body
                             (atomic-store flag 0 :order :release))))
          (cond ((= lane 0) (locked (incf (aref words 0))))
                ((= lane 40) (locked (incf (aref words 1))) (incf (aref words 0)))))
    });
}

#[test]
fn a_race_that_moving_in_step_would_hide() {
    assert_often_races(shader! {
        (setf (aref words i) i)
        (atomic-store (aref tile lane) 1 :order :release)
        (setf (aref flags i) (atomic-load (aref tile (- 63 lane)) :order :acquire))
        (incf (aref flags i) (aref words (- 63 lane)))
    });
}

#[test]
fn either_arm_may_come_first_to_an_atomic() {
    let run = shader! {
        (cond ((= lane 0) (atomic-store (aref words 0) 1))
              ((= lane 1) (atomic-store (aref words 0) 2)))
    };
    on_checked(|_| {
        let lasts = devices().map(|device| Ok(run(&device, 1)?[0])).collect::<Result<Vec<_>>>()?;
        assert!(lasts.contains(&1) && lasts.contains(&2), "{lasts:?}");
        Ok(())
    });
}

#[test]
fn invocations_that_ran_apart_meet_at_barriers_and_subgroup_operations() {
    let run = shader! {
        (dotimes (turn 3)
          (let ((sum (uint 0)))
            (dotimes (step (mod (+ lane turn) 5))
              (if (evenp (atomic-incf flag)) (incf sum 2) (progn (incf sum) (incf sum))))
            (setf (aref tile lane) (subgroup-add sum))
            (when (oddp lane)
              (let ()
                (declare (allow :non-uniform))
                (incf (aref tile lane) (subgroup-add (1+ (atomic-load (aref flags 0)))))))
            (barrier)
            (incf (aref words i) (aref tile (- 63 lane)))
            (barrier)))
    };
    let expected = tabulate(192, |i| {
        let (other, first) = (63 - i % 64, (63 - i % 64) / 32 * 32);
        let sum = |turn| (first..first + 32).map(|lane| (lane + turn) % 5 * 2).sum::<u32>();
        (0..3).map(|turn| sum(turn) + other % 2 * 16).sum()
    });
    on_checked(|_| {
        devices().try_for_each(|device| run(&device, 3).map(|words| assert_same(&words, &expected)))
    });
}

#[test]
fn the_algorithms_are_right_and_raise_no_alarm_under_any_seed() {
    use clsl::algorithms::{Sum, inclusive_scan_in_place, sort_pairs};
    let keys = tabulate(20_000, |i| i.wrapping_mul(0x9E37_79B9) >> 20);
    let mut order = tabulate(20_000, |i| i);
    order.sort_by_key(|&i| keys[i as usize]);
    on_checked(|_| {
        devices().take(8).try_for_each(|device| {
            let mut values = device.upload(&[1u32; 20_000])?;
            values.slice_mut(..1)?.fill(0)?;
            inclusive_scan_in_place(&mut values, Sum)?;
            sort_pairs(&mut device.upload(&keys)?, &mut values)?;
            values.read().map(|values| assert_same(&values, &order))
        })
    });
}
