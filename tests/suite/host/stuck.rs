//! Loops that do not end are reported, and loops that do are not.

use super::{on_checked, on_each_seed};
use crate::support::Kernel;
use clsl::{Device, Error, HostOptions, Result, Stuck};

#[track_caller]
fn stuck_in(
    options: HostOptions,
    workgroups: usize,
    run: impl Fn(&Device, usize) -> Result<Vec<u32>>,
) -> Stuck {
    let device = Device::host_with(options.loop_budget(1000)).unwrap();
    let Err(Error::Stuck(stuck)) = run(&device, workgroups) else { panic!("it was not stuck") };
    assert_eq!(
        shader! { (setf (aref words i) i) }(&device, 1).unwrap()[63],
        63,
        "the device is still usable"
    );
    *stuck
}

#[test]
fn a_loop_that_never_ends_is_named_and_not_the_one_inside_it() {
    const FIRST_LINE: u32 = line!();
    let run = shader! {
        (when (= i 70)
          (loop while (evenp (aref words i))
                do (dotimes (turn (+ 7 (aref flags i)))
                     (incf (aref words i) 2))))
    };
    on_checked(|_| {
        for options in [HostOptions::checked(), HostOptions::new()] {
            let stuck = stuck_in(options, 3, run);
            assert_eq!(
                (stuck.location.line - FIRST_LINE, stuck.invocation.global),
                (3, [70, 0, 0])
            );
            assert!(
                stuck.to_string().contains("1000 turns")
                    && stuck.location.form.starts_with("(LOOP")
            );
        }
        Ok(())
    });
}

#[test]
fn a_wait_that_nothing_ends_is_stuck() {
    let for_nobody = shader! { (loop until (= 1 (atomic-load (aref flags 0)))) };
    let for_the_last_workgroup = shader! {
        (if (= i 6399) (atomic-store (aref flags 0) 1) (loop until (= 1 (atomic-load (aref flags 0)))))
    };
    on_checked(|device| {
        assert!(matches!(for_nobody(device, 100), Err(Error::Stuck(_))));
        assert_eq!(stuck_in(HostOptions::new(), 100, for_nobody).budget, 1000);
        assert!(
            stuck_in(HostOptions::checked(), 100, for_the_last_workgroup).invocation.workgroup[0]
                < 99
        );
        Ok(())
    });
}

#[test]
fn the_budget_is_for_each_invocation_and_has_a_default() {
    let within_it = shader! { (dotimes (turn (+ 900 (aref flags i))) (incf (aref words i))) };
    let endless = shader! { (loop while (= group 0)) };
    on_checked(|device| {
        assert_eq!(
            within_it(&Device::host_with(HostOptions::checked().loop_budget(1000))?, 20)?[1279],
            900
        );
        assert!(
            matches!(endless(device, 1), Err(Error::Stuck(stuck)) if stuck.budget == 10_000_000)
        );
        Ok(())
    });
}

/// A shader in which `flag` is a buffer's first word, and `own` is a word of each invocation's in the
/// same buffer.
fn kernel(size: usize, body: &str) -> Kernel {
    Kernel::new(&format!(
        "(defmacro flag () '(aref words 0))
         (defmacro own () '(aref words (+ 8 i)))
         (define-shader waiting (:compute :workgroup-size ({size}))
             (&uniform (input (:array :uint) :storage :read)
                       (words (:array :uint) :storage :read-write)
              &shared (cell :uint))
           (let ((i (x (global-invocation-id)))
                 (lane (local-invocation-index))
                 (spins (uint 0))
                 (delay (uint 1)))
             {body}
             (setf (own) (+ spins delay lane))))"
    ))
}

const DEADLOCKS: [&str; 13] = [
    "(loop until (= 1 (atomic-load (flag))) do (incf spins))",
    "(loop until (= 1 (atomic-load (flag))) do (incf (own)))",
    "(loop until (= 1 (atomic-load (flag))) do (atomic-incf (aref words 1)))",
    "(loop until (= 1 (atomic-load (flag)))
           do (dotimes (turn delay) (incf spins turn))
              (setf delay (min 64 (* 2 delay))))",
    // A delay that grows without limit, and differs between invocations.
    "(loop until (= 1 (compare-and-swap (flag) 1 2))
           do (dotimes (turn (+ delay (mod lane 3))) (incf spins turn))
              (incf delay))",
    "(loop until (and (= 0 (mod spins 16)) (= 1 (atomic-load (flag)))) do (incf spins))",
    "(loop while (or (oddp spins) (not (= 1 (atomic-load (flag))))) do (incf spins))",
    "(loop until (= 1 (atomic-load (aref words (mod spins 8)))) do (incf spins))",
    // A lock that its holder never releases.
    "(loop until (= 0 (atomic-exchange cell 1)) do (incf spins))",
    // What would end the wait is behind a barrier.
    "(when (= lane 0) (loop until (= 1 (atomic-load (flag))) do (incf spins)))
     (barrier)
     (atomic-store (flag) 1)",
    "(loop until (subgroup-all (or (> lane 0) (= 1 (atomic-load (flag))))) do (incf spins))",
    "(loop do (when (= lane 0) (setf cell (atomic-load (flag))))
              (incf spins)
           until (= 1 (workgroup-uniform-load cell)))",
    "(loop while (= 0 (aref input 0)) do (incf spins))",
];

#[test]
fn a_deadlock_is_proved_however_it_counts_or_backs_off() {
    on_checked(|device| {
        for (size, workgroups, bodies) in [(64, 2, &DEADLOCKS[..]), (1024, 9, &DEADLOCKS[3..5])] {
            for body in bodies {
                match kernel(size, body).run(device, workgroups, &[0u32], 8 + size * workgroups) {
                    Err(Error::Stuck(stuck)) => {
                        assert!(stuck.is_endless && stuck.location.form.starts_with("(LOOP"));
                        assert!(stuck.to_string().contains("can never end"), "{stuck}");
                    }
                    other => panic!("{body} gave {:?}", other.map(drop)),
                }
            }
        }
        Ok(())
    });
}

/// To spend the budget in earnest would take these hours.
#[test]
fn a_wait_whose_count_outlasts_the_budget_is_stuck_at_once() {
    let bodies = [
        "(loop for turn from 0 until (= 1 (atomic-load (flag))))",
        "(loop for turn from lane by 3 until (= 1 (atomic-load (flag))) do (incf spins turn))",
        "(loop for turn downfrom (aref input 0) to 0 until (= 1 (atomic-load (flag))))",
        "(loop repeat (aref input 0) until (= 1 (atomic-load (flag))))",
        "(dotimes (turn (aref input 0))
           (when (= 1 (atomic-load (flag))) (return))
           (dotimes (pause (min turn 100)) (incf delay pause)))",
        "(loop until (or (= 1 (atomic-load (flag))) (> spins (aref input 0))) do (incf spins))",
    ];
    on_checked(|device| {
        for body in bodies {
            println!("{body}");
            let outcome = kernel(512, body).run(device, 8, &[u32::MAX - 1], 8 + 8 * 512).map(drop);
            assert!(matches!(outcome, Err(Error::Stuck(stuck)) if !stuck.is_endless), "{body}");
        }
        Ok(())
    });
}

#[test]
fn a_count_that_just_fits_the_budget_is_not_stuck() {
    let bodies = [
        "(loop for turn from 0 below (* 3 (aref input 0)) by 3 until (= 1 (atomic-load (flag))))",
        "(loop for turn downfrom (aref input 0) above 0 until (= 1 (atomic-load (flag))))",
        // The counter wraps on its way.
        "(setf spins (- 100 (aref input 0)))
         (loop until (or (= 1 (atomic-load (flag))) (= spins 100)) do (incf spins))",
        // It moves faster than it did at first.
        "(loop until (or (= 1 (atomic-load (flag))) (> spins 1000000))
               do (incf spins (if (< spins 3000) 1 1000)))",
    ];
    on_checked(|_| {
        let device = Device::host_with(HostOptions::checked().loop_budget(4000))?;
        let run = |body| kernel(256, body).run(&device, 8, &[4000u32], 8 + 8 * 256).map(drop);
        bodies.into_iter().try_for_each(run)
    });
}

/// Each runs for long enough to be suspected, and gives up or is released after `input`'s turns.
#[test]
fn a_long_wait_that_ends_is_not_stuck() {
    let bodies = [
        "(dotimes (turn (aref input 0)) (when (= 1 (atomic-load (flag))) (return)) (incf spins))",
        "(loop until (or (= 1 (atomic-load (flag))) (= spins (aref input 0))) do (incf spins))",
        "(loop until (or (= 1 (atomic-load (flag))) (= (own) (aref input 0))) do (incf (own)))
         (setf spins (own))",
        "(loop until (= 1 (atomic-load (flag)))
               do (incf spins)
                  (when (and (= i 0) (= spins (aref input 0))) (atomic-store (flag) 1)))",
        "(loop until (subgroup-any (or (= 1 (atomic-load (flag)))
                                       (and (= 5 (subgroup-invocation-id)) (= spins (aref input 0)))))
               do (incf spins))",
        // The vote passes only on the turn that one invocation misses.
        "(loop (declare (allow :non-uniform))
               do (incf spins (1+ (atomic-load (flag))))
                  (let ((is-odd-one (= 5 (subgroup-invocation-id))))
                    (unless (and is-odd-one (= spins (aref input 0)))
                      (when (subgroup-all (not is-odd-one)) (atomic-store cell 1))))
               until (subgroup-any (= 1 (atomic-load cell))))",
        "(when (= i 0) (dotimes (turn (aref input 0)) (incf spins (1+ (atomic-load (flag))))))
         (barrier)
         (when (= i 1) (atomic-store (flag) 1))
         (loop until (= 1 (atomic-load (flag))))",
    ];
    on_checked(|device| {
        for body in bodies {
            let words = kernel(256, body).run(device, 8, &[5100u32], 8 + 8 * 256)?;
            assert!(words[8] > 5100, "{body} took {} turns", words[8] - 1);
        }
        Ok(())
    });
}

#[test]
fn the_budget_counts_each_invocations_own_turns_whatever_the_schedule() {
    let bodies = [
        "(dotimes (turn (aref input 0)) (incf spins (atomic-load (flag))))",
        "(dotimes (turn (aref input 0)) (incf spins (compare-and-swap (flag) 1 2)))",
        "(if (oddp lane)
             (dotimes (turn (aref input 0)) (incf spins (atomic-load (flag))))
             (dotimes (turn (aref input 0)) (incf delay turn)))",
    ];
    on_checked(|_| {
        for kernel in bodies.map(|body| kernel(128, body)) {
            let checked = (0..4).map(|seed| HostOptions::checked().seed(seed));
            for options in checked.chain([HostOptions::new()]) {
                let device = Device::host_with(options.loop_budget(300))?;
                kernel.run(&device, 3, &[300u32], 400)?;
                let beyond = kernel.run(&device, 3, &[301u32], 400);
                assert!(matches!(beyond, Err(Error::Stuck(stuck)) if !stuck.is_endless));
            }
        }
        Ok(())
    });
}

#[test]
fn the_invocation_that_waits_is_named_and_not_those_behind_it() {
    let run = shader! {
        (dotimes (turn 2)
          (when (= i 37) (loop until (= 1 (atomic-load (aref flags 0))) do (incf (aref words i))))
          (barrier))
    };
    on_each_seed(|device| {
        let Err(Error::Stuck(stuck)) = run(device, 3) else { panic!("it was not stuck") };
        assert!(stuck.invocation.global == [37, 0, 0] && stuck.location.form.starts_with("(LOOP"));
        Ok(())
    });
}

#[test]
fn only_a_loop_that_polls_a_buffer_is_told_of_other_workgroups() {
    let counts = shader! { (do ((k lane (1- k))) ((< k 0)) (incf (aref words i))) };
    let polls = shader! { (loop until (= 1 (atomic-load (aref flags 0)))) };
    let is_told = |stuck: Stuck| stuck.to_string().contains("one that has started");
    on_checked(|_| {
        for options in [HostOptions::checked, HostOptions::new] {
            assert!(!is_told(stuck_in(options(), 2, counts)));
            assert!(!is_told(stuck_in(options(), 1, polls)));
            assert!(is_told(stuck_in(options(), 2, polls)));
        }
        Ok(())
    });
}
