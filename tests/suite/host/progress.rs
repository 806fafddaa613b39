//! Locks and waits end on the host, and invocations meet again after them.

use super::{on_checked, on_each_host, tabulate};
use crate::support::assert_same;
use clsl::{Device, HostOptions, Result};

#[test]
fn a_lock_released_after_the_loop_that_takes_it() {
    let across_the_device = shader! {
        (loop until (= 0 (compare-and-swap (aref flags 0) 0 1 :order :acquire)))
        (incf (aref words 0) i)
        (atomic-store (aref flags 0) 0 :order :release)
    };
    let in_a_workgroup = shader! {
        (dotimes (turn 3)
          (loop until (= 0 (atomic-exchange flag 1 :order :acquire)))
          (incf (aref tile turn) lane)
          (atomic-store flag 0 :order :release)
          (barrier)
          (incf (aref words i) (aref tile turn)))
    };
    on_each_host(|device| {
        assert_eq!(across_the_device(device, 10)?[0], 639 * 640 / 2);
        assert_same(&in_a_workgroup(device, 10)?, &[3 * 2016; 640]);
        Ok(())
    });
}

#[test]
fn a_ticket_lock() {
    let run = shader! {
        (let ((ticket (atomic-incf (aref flags 0))))
          (loop until (= ticket (atomic-load (aref flags 1) :order :acquire)))
          (incf (aref words 0) 2)
          (atomic-incf (aref flags 1) 1 :order :release))
    };
    on_each_host(|device| {
        assert_eq!(run(device, 6)?[0], 2 * 384);
        Ok(())
    });
}

#[test]
fn a_wait_for_a_later_arm_of_a_branch() {
    let run = shader! {
        (let ((mine (* 3 i)))
          (if (< lane 40)
              (loop until (= 24 (atomic-load flag :order :acquire)))
              (progn (setf (aref tile (- lane 40)) (* 5 i))
                     (atomic-incf flag 1 :order :release)))
          (setf (aref words i) (+ mine (if (< lane 24) (aref tile lane) 0))))
    };
    let expected = tabulate(640, |i| 3 * i + if i % 64 < 24 { 5 * (i + 40) } else { 0 });
    on_each_host(|device| run(device, 10).map(|words| assert_same(&words, &expected)));
}

#[test]
fn a_subgroup_is_whole_again_after_its_lanes_wait_for_each_other() {
    let run = shader! {
        (dotimes (turn 3)
          (loop until (= (+ (* 64 turn) (- 63 lane)) (atomic-load flag)))
          (atomic-incf flag)
          (incf (aref words i) (subgroup-add (+ lane turn))))
    };
    on_checked(|_| {
        for options in [HostOptions::new(), HostOptions::checked()] {
            for size in [4, 8, 16, 32, 64] {
                let words = run(&Device::host_with(options.clone().subgroup_size(size))?, 3)?;
                let first = |i| i % 64 / size * size;
                assert_same(
                    &words,
                    &tabulate(192, |i| (first(i)..first(i) + size).map(|lane| 3 * lane + 3).sum()),
                );
            }
        }
        Ok(())
    });
}

#[test]
fn a_subgroup_that_votes_while_it_waits_for_another() {
    let run = shader! {
        (when (= (subgroup-id) 0)
          (loop until (subgroup-all (= 1 (atomic-load (aref tile lane))))))
        (when (= (subgroup-id) 1)
          (atomic-store (aref tile (subgroup-invocation-id)) 1))
        (barrier)
        (setf (aref words i) (subgroup-add (aref tile lane)))
    };
    let expected = tabulate(1280, |i| if i % 64 < 32 { 32 } else { 0 });
    on_each_host(|device| run(device, 20).map(|words| assert_same(&words, &expected)));
}

#[test]
fn contended_updates_all_count() {
    let run = shader! { (atomic-update (aref words (mod i 2)) (lambda (old) (+ old i))) };
    on_each_host(|device| {
        assert_eq!(run(device, 100)?[..2], [3199 * 3200, 3200 * 3200]);
        Ok(())
    });
}

#[test]
fn a_seed_gives_one_schedule_and_another_seed_another() {
    let run = shader! { (setf (aref words i) (atomic-incf (aref flags 0))) };
    let tickets =
        |seed| -> Result<_> { run(&Device::host_with(HostOptions::checked().seed(seed))?, 30) };
    on_checked(|_| {
        let first = tickets(1)?;
        assert_eq!(first, tickets(1)?);
        assert_ne!(first, tickets(2)?);
        let by_workgroup: Vec<_> = first.chunks(64).map(|tickets| tickets[0]).collect();
        assert!(!by_workgroup.is_sorted(), "some workgroup overtakes an earlier one");
        assert!(!first.chunks(64).all(<[u32]>::is_sorted), "some invocation overtakes a lower one");
        Ok(())
    });
}
