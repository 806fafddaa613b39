//! Each kind of race, and what its report says.

use super::{on_checked, on_each_seed};
use crate::support::on_devices;
use clsl::AccessKind::{AtomicRead, AtomicWrite, Read, Write};
use clsl::{
    Device, Error, HostOptions, R32ui, Race, Result, Workgroups, define_library, define_shader,
};

#[track_caller]
fn race_in<T: std::fmt::Debug>(outcome: Result<T>) -> Race {
    match outcome {
        Err(Error::Race(race)) => *race,
        other => panic!("no race was found: {other:?}"),
    }
}

/// Asserts that each seed finds a race on `variable`, with `advice` in its advice.
#[track_caller]
fn assert_races(
    workgroups: usize,
    variable: &str,
    advice: &str,
    run: impl Fn(&Device, usize) -> Result<Vec<u32>>,
) {
    on_each_seed(|device| {
        let race = race_in(run(device, workgroups));
        assert!(race.variable == variable && race.advice.contains(advice), "{race}");
        assert_ne!(race.accesses[0].invocation, race.accesses[1].invocation);
        Ok(())
    });
}

#[test]
fn a_report_names_the_place_the_forms_the_invocations_and_the_cure() {
    const FIRST_LINE: u32 = line!();
    define_shader! {
        hand-over (:compute :workgroup-size (8 8))
            (&uniform (out (:array :uint) :storage :read-write) &shared (box (:array :uint 9)))
          (declare (allow :race))
          (when (= (y (workgroup-id)) 1)
            (when (= (local-invocation-index) 3)
              (setf (aref box 7) 1))
            (when (= (local-invocation-index) 42)
              (setf (aref out 0)
                    (aref box 7))))
    }
    on_checked(|device| {
        let mut out = device.zeros(1)?;
        device.dispatch(Workgroups([1, 2]), HandOver { out: &mut out })?;
        let race = race_in(out.read());
        assert_eq!((&*race.shader, &*race.variable, race.element), ("hand-over", "BOX", 7));
        let [write, read] = &race.accesses;
        assert_eq!((write.kind, write.location.line - FIRST_LINE), (Write, 7));
        assert_eq!((read.kind, read.location.line - FIRST_LINE), (Read, 10));
        assert_eq!(
            (&*write.location.form, &*read.location.form),
            ("(SETF (AREF BOX 7) 1)", "(AREF BOX 7)")
        );
        assert_eq!((write.invocation.global, write.invocation.local), ([3, 8, 0], [3, 0, 0]));
        assert_eq!((read.invocation.global, read.invocation.workgroup), ([2, 13, 0], [0, 1, 0]));
        let text = race.to_string();
        for part in
            ["element 7 of BOX", "races.rs:", "(3, 8, 0)", "(2, 13, 0)", "A (BARRIER) between"]
        {
            assert!(text.contains(part), "{text}");
        }
        assert_eq!(out.read()?, [1], "the dispatch ran to its end, and its error comes once");
        Ok(())
    });
}

#[test]
fn two_writes_of_equal_values() {
    assert_races(1, "FLAG", "(BARRIER)", shader! { (setf flag 1) });
    assert_races(1, "WORDS", "element of its own", shader! { (setf (aref words (floor i 2)) 1) });
}

#[test]
fn a_read_and_a_write_whichever_ran_first() {
    let write_first = shader! {
        (setf (aref tile lane) i)
        (setf (aref words i) (aref tile (- 63 lane)))
    };
    let read_first = shader! {
        (setf (aref words i) (aref tile (- 63 lane)))
        (setf (aref tile lane) i)
    };
    on_checked(|device| {
        let kinds = |outcome| race_in(outcome).accesses.map(|access| access.kind);
        assert_eq!(kinds(write_first(device, 1)), [Write, Read]);
        assert_eq!(kinds(read_first(device, 1)), [Read, Write]);
        Ok(())
    });
    let in_storage = shader! { (setf (aref words i) (1+ (aref words (logxor i 1)))) };
    assert_races(1, "WORDS", "(MEMORY-BARRIER-BUFFER) and then (BARRIER)", in_storage);
}

#[test]
fn in_an_image() {
    define_shader! {
        fold (:compute :workgroup-size (4 4)) (&uniform (picture (:image-2d :r32ui) :storage :write))
          (declare (allow :race))
          (let ((at (swizzle (global-invocation-id) :xy)))
            (image-store picture (if (all (= at (uvec2 3 3))) (uvec2 1 2) at) 7))
    }
    on_checked(|device| {
        let mut picture = device.image::<R32ui>([4, 4])?;
        device.dispatch(Workgroups(1), Fold { picture: &mut picture })?;
        let race = race_in(picture.read());
        assert_eq!((&*race.variable, race.texel), ("PICTURE", Some([1, 2, 0])));
        assert!(race.advice.contains("(MEMORY-BARRIER-IMAGE)"), "{race}");
        Ok(())
    });
}

#[test]
fn between_one_turn_and_the_next() {
    let run = shader! {
        (dotimes (turn 2)
          (incf (aref tile (mod (+ lane turn) 64))))
        (barrier)
        (setf (aref words i) (aref tile lane))
    };
    assert_races(1, "TILE", "(BARRIER)", run);
}

#[test]
fn a_tile_reused_with_no_second_barrier() {
    let run = shader! {
        (dotimes (turn 2)
          (setf (aref tile lane) turn)
          (barrier)
          (incf (aref words i) (aref tile (- 63 lane))))
    };
    assert_races(3, "TILE", "(BARRIER)", run);
}

#[test]
fn between_workgroups_whatever_the_barriers() {
    let run = shader! {
        (setf (aref words i) i)
        (memory-barrier)
        (barrier)
        (setf (aref flags i) (aref words (mod (+ i 64) (length words))))
    };
    assert_races(2, "WORDS", "No barrier orders two workgroups", run);
    let far_apart = shader! { (when (and (= lane 0) (= 0 (mod group 99))) (incf (aref words 0))) };
    assert_races(100, "WORDS", "No barrier orders two workgroups", far_apart);
}

#[test]
fn storage_across_a_barrier_with_no_memory_barrier_before_it() {
    let with_none = shader! {
        (setf (aref words i) i)
        (barrier)
        (setf (aref flags i) (aref words (- 63 i)))
    };
    assert_races(1, "WORDS", "orders only shared variables", with_none);
    let with_one_after = shader! {
        (setf (aref words i) i)
        (barrier)
        (memory-barrier-buffer)
        (setf (aref flags i) (aref words (- 63 i)))
    };
    assert_races(1, "WORDS", "orders only shared variables", with_one_after);
    let with_the_wrong_kind = shader! {
        (setf (aref words i) i)
        (memory-barrier-image)
        (barrier)
        (setf (aref flags i) (aref words (- 63 i)))
    };
    assert_races(1, "WORDS", "(MEMORY-BARRIER-BUFFER)", with_the_wrong_kind);
    let with_one_that_the_writer_skips = shader! {
        (setf (aref words i) i)
        (unless (= lane 9) (memory-barrier-buffer))
        (barrier)
        (setf (aref flags i) (aref words (- 63 i)))
    };
    on_checked(|device| {
        assert_eq!(race_in(with_one_that_the_writer_skips(device, 1)).element, 9);
        Ok(())
    });
}

#[test]
fn a_memory_barrier_used_as_if_it_waited() {
    let run = shader! {
        (setf (aref tile lane) i)
        (memory-barrier-shared)
        (setf (aref words i) (aref tile (- 63 lane)))
    };
    assert_races(1, "TILE", "(BARRIER)", run);
}

#[test]
fn an_atomic_against_a_plain_access() {
    let against_a_read = shader! {
        (atomic-incf flag)
        (when (= lane 63) (setf (aref words 0) flag))
    };
    let against_a_write = shader! {
        (when (= i 0) (setf (aref words 0) 0))
        (atomic-incf (aref words 0))
    };
    on_each_seed(|device| {
        for (outcome, plain) in
            [(against_a_read(device, 1), Read), (against_a_write(device, 1), Write)]
        {
            let kinds = race_in(outcome).accesses.map(|access| access.kind);
            assert!(kinds.contains(&AtomicWrite) && kinds.contains(&plain), "{kinds:?}");
        }
        Ok(())
    });
}

#[test]
fn a_compare_and_swap_is_a_write_only_where_it_succeeds() {
    let unused = shader! { (compare-and-swap (aref words 0) 1 (aref words 0)) };
    let used = shader! { (setf (aref words i) (+ flag (compare-and-swap flag 1 2))) };
    let ordered = shader! { (compare-and-swap (aref words 0) 1 (aref words 0) :order :acq-rel) };
    let one_succeeds = shader! {
        (compare-and-swap (aref words 0) (- lane 9) 0)
        (when (= lane 3) (setf (aref flags 0) (aref words 0)))
    };
    let against_a_write = shader! { (if (= lane 0) (setf flag 0) (compare-and-swap flag 1 2)) };
    on_each_seed(|device| {
        assert_eq!([unused(device, 3)?, used(device, 3)?, ordered(device, 3)?], [[0; 192]; 3]);
        let accesses = race_in(one_succeeds(device, 1)).accesses;
        let swap = accesses.iter().find(|access| access.kind == AtomicWrite).unwrap();
        assert_eq!(swap.invocation.local, [9, 0, 0]);
        let kinds = race_in(against_a_write(device, 1)).accesses.map(|access| access.kind);
        assert!(kinds.contains(&Write) && kinds.contains(&AtomicRead), "{kinds:?}");
        Ok(())
    });
}

#[test]
fn a_write_by_the_last_of_many_readers() {
    let shared = shader! {
        (setf (aref words i) flag)
        (when (= lane 63) (setf flag 1))
    };
    assert_races(1, "FLAG", "(BARRIER)", shared);
    let after_its_own_workgroup_is_ordered = shader! {
        (setf (aref flags i) (aref words 0))
        (memory-barrier-buffer)
        (barrier)
        (when (= i 191) (setf (aref words 0) 1))
    };
    assert_races(3, "WORDS", "two workgroups", after_its_own_workgroup_is_ordered);
    let after_all_but_one_have_released = shader! {
        (setf (aref tile lane) (aref words 0))
        (unless (= lane 20) (atomic-incf (aref flags 0) 1 :order :release))
        (when (= lane 63)
          (loop until (= 63 (atomic-load (aref flags 0) :order :acquire)))
          (setf (aref words 0) (aref tile lane)))
    };
    on_each_seed(|device| {
        let race = race_in(after_all_but_one_have_released(device, 1));
        assert_eq!(race.accesses[0].invocation.local, [20, 0, 0]);
        Ok(())
    });
}

define_library! {
    pairs
    (defstruct pair (left :uint) (right :uint8))
    (define-shader in-storage (:compute :workgroup-size (2))
        (&uniform (pairs (:array pair) :storage :read-write))
      (declare (allow :race))
      (if (= (local-invocation-index) 0)
          (setf (aref pairs 1) (make-pair :left 1 :right 2))
          (setf (pair-right (aref pairs 1)) 3)))
    (define-shader in-shared (:compute :workgroup-size (2))
        (&uniform (pairs (:array pair) :storage :read-write) &shared (both pair))
      (declare (allow :race))
      (if (= (local-invocation-index) 0)
          (setf (aref pairs 0) both)
          (setf (pair-right both) 3)))
}

#[test]
fn a_whole_struct_against_one_field() {
    on_checked(|device| {
        let mut pairs = device.zeros(2)?;
        device.dispatch(Workgroups(1), pairs::InStorage { pairs: &mut pairs })?;
        let race = race_in(device.finish());
        assert_eq!((&*race.variable, race.element), ("PAIRS", 1));
        device.dispatch(Workgroups(1), pairs::InShared { pairs: &mut pairs })?;
        assert_eq!(race_in(device.finish()).variable, "BOTH.RIGHT");
        Ok(())
    });
}

/// Workgroup 0 writes a word and then does `$send`; workgroup 1 does `$wait` and then reads it.
macro_rules! hand_over {
    ([$($send:tt)*] [$($wait:tt)*]) => {
        shader! {
            (when (= i 0) (setf (aref words 0) 7) $($send)*)
            (when (= i 64) $($wait)* (setf (aref words 1) (aref words 0)))
        }
    };
}

#[test]
fn a_flag_with_its_release_or_its_acquire_missing() {
    let no_release = hand_over! {
        [(atomic-store (aref flags 0) 1)]
        [(loop until (= 1 (atomic-load (aref flags 0) :order :acquire)))]
    };
    assert_races(2, "WORDS", ":RELEASE", no_release);
    let no_acquire = hand_over! {
        [(atomic-store (aref flags 0) 1 :order :release)]
        [(loop until (= 1 (atomic-load (aref flags 0))))]
    };
    assert_races(2, "WORDS", ":ACQUIRE", no_acquire);
    let fence_after_the_flag = hand_over! {
        [(atomic-store (aref flags 0) 1) (memory-barrier-buffer)]
        [(loop until (= 1 (atomic-load (aref flags 0)))) (memory-barrier-buffer)]
    };
    assert_races(2, "WORDS", "two workgroups", fence_after_the_flag);
    let fences_of_one_workgroup = hand_over! {
        [(group-memory-barrier) (atomic-store (aref flags 0) 1)]
        [(loop until (= 1 (atomic-load (aref flags 0)))) (group-memory-barrier)]
    };
    assert_races(2, "WORDS", "two workgroups", fences_of_one_workgroup);
    let write_after_the_release = hand_over! {
        [(atomic-store (aref flags 0) 1 :order :release) (setf (aref words 0) 8)]
        [(loop until (= 1 (atomic-load (aref flags 0) :order :acquire)))]
    };
    assert_races(2, "WORDS", "two workgroups", write_after_the_release);
}

#[test]
fn a_wait_on_a_plain_flag() {
    let run = shader! { (if (= lane 0) (loop until (= 1 flag)) (when (= lane 1) (setf flag 1))) };
    assert_races(1, "FLAG", "(BARRIER)", run);
}

#[test]
fn a_reductions_tail_that_counts_on_a_subgroup_moving_in_step() {
    let run = shader! {
        (setf (aref tile lane) 1)
        (barrier)
        (loop for half = 16 then (floor half 2)
              while (> half 0)
              do (when (< lane half) (incf (aref tile lane) (aref tile (+ lane half)))))
        (when (= lane 0) (setf (aref words 0) (aref tile 0)))
    };
    assert_races(1, "TILE", "(SUBGROUP-BARRIER)", run);
}

#[test]
fn a_subgroup_barrier_orders_only_its_subgroup() {
    let run = shader! {
        (setf (aref tile lane) i)
        (subgroup-barrier)
        (setf (aref words i) (aref tile (logxor lane 8)))
    };
    on_checked(|_| {
        let with = |size| run(&Device::host_with(HostOptions::checked().subgroup_size(size))?, 1);
        assert_eq!(with(16)?[..2], [8, 9]);
        assert_eq!(race_in(with(8)).variable, "TILE");
        Ok(())
    });
}

#[test]
fn on_other_devices_a_race_gives_values_and_nothing_worse() {
    let run = shader! { (incf (aref words (mod i 3))) };
    on_devices(
        |info| info.kind != clsl::DeviceKind::Checked,
        |device| {
            assert!(run(device, 500)?[..3].iter().all(|count| (1..=32_000).contains(count)));
            Ok(())
        },
    );
}

#[test]
fn a_lock_with_no_orders() {
    let run = shader! {
        (loop until (= 0 (compare-and-swap (aref flags 0) 0 1)))
        (incf (aref words 0))
        (atomic-store (aref flags 0) 0)
    };
    assert_races(1, "WORDS", "take it with :ORDER :ACQUIRE", run);
}
