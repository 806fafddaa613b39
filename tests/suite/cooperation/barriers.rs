//! Each barrier makes one invocation's writes seen by the others.

use crate::support::{Kernel, assert_same, on_every_device, on_every_subgroup_size};
use clsl::{Covering, Workgroups, define_library};

define_library! {
    shaders

    (define-shader tree-sum (:compute :workgroup-size (64))
        (&uniform (numbers (:array :uint) :storage :read)
                  (total :uint :storage :read-write)
         &shared (sums (:array :uint 64)))
      (let ((i (local-invocation-index)))
        (setf (aref sums i) (aref numbers (x (global-invocation-id))))
        (loop for stride = 32 then (ash stride -1)
              while (plusp stride)
              do (barrier)
                 (when (< i stride)
                   (incf (aref sums i) (aref sums (+ i stride)))))
        (when (zerop i)
          (atomic-incf total (aref sums 0)))))

    (define-shader reverse-in-subgroups (:compute :workgroup-size (128))
        (&uniform (numbers (:array :uint 128) :storage :read-write)
         &shared (tile (:array :uint 128)))
      (let* ((start (* (subgroup-id) (subgroup-size)))
             (own (+ start (subgroup-invocation-id))))
        (setf (aref tile own) (aref numbers own))
        (subgroup-barrier)
        (setf (aref numbers own) (aref tile (logxor own (1- (subgroup-size)))))))
}

#[test]
fn a_last_workgroup_that_is_not_full_still_meets_at_its_barriers() {
    on_every_device(|device| {
        let (numbers, mut total) = (device.upload(&[1; 100])?, device.zeros(1)?);
        device
            .dispatch(Covering(100), shaders::TreeSum { numbers: &numbers, total: &mut total })?;
        assert_eq!(total.read()?, [100]);
        Ok(())
    });
}

#[test]
fn a_subgroup_barrier_orders_one_subgroup() {
    on_every_subgroup_size(|device| {
        let mut numbers = device.upload(&Vec::from_iter(0..128))?;
        device.dispatch(Workgroups(1), shaders::ReverseInSubgroups { numbers: &mut numbers })?;
        let last = device.info().subgroup_size - 1;
        assert_eq!(numbers.read()?, Vec::from_iter((0..128).map(|n| n ^ last)));
        Ok(())
    });
}

/// Runs `body` in four workgroups of 128, whose `input` holds 0, 1, 2 and 3.
fn check(body: &str, expected: impl Fn(u32, u32) -> u32) {
    let kernel = Kernel::new(&format!(
        "(define-shader meet (:compute :workgroup-size (128))
             (&uniform (input (:array :uint) :storage :read) (output (:array :uint) :storage :read-write)
              &shared (tile (:array :uint 128)) (turns :uint))
           (let* ((i (local-invocation-index))
                  (group (x (workgroup-id)))
                  (own (+ (* 128 group) i))
                  (next (+ (* 128 group) (mod (1+ i) 128))))\n{body}))"
    ));
    let expected: Vec<_> = (0..512).map(|n| expected(n / 128, n % 128)).collect();
    on_every_device(|device| {
        assert_same(&kernel.run(device, 4, &[0, 1, 2, 3], 512)?, &expected);
        Ok(())
    });
}

#[test]
fn a_memory_barrier_and_then_a_barrier_order_a_buffer() {
    for fence in ["memory-barrier", "memory-barrier-buffer", "group-memory-barrier"] {
        let body = format!(
            "(setf (aref output own) i)
             (dotimes (turn 40)
               ({fence}) (barrier)
               (let ((seen (aref output next)))
                 ({fence}) (barrier)
                 (setf (aref output own) seen)))"
        );
        check(&body, |_, i| (i + 40) % 128);
    }
}

#[test]
fn memory_barriers_may_stand_in_any_branch() {
    let body = "(setf (aref tile i) own)
                (when (oddp i)
                  (memory-barrier) (memory-barrier-buffer) (memory-barrier-image)
                  (memory-barrier-shared) (group-memory-barrier))
                (barrier)
                (setf (aref output own) (aref tile (- 127 i)))";
    check(body, |group, i| 128 * group + 127 - i);
}

/// Moves each invocation's value in `tile` to the one before it.
const ROTATE: &str = "(barrier)
                      (let ((seen (aref tile (mod (1+ i) 128)))) (barrier) (setf (aref tile i) seen))";

#[test]
fn workgroups_may_meet_different_numbers_of_times() {
    let body = format!(
        "(when (= group 2) (return-from meet))
         (setf (aref tile i) i)
         (dotimes (turn (* 3 (aref input group))) {ROTATE})
         (setf (aref output own) (aref tile i))"
    );
    check(&body, |group, i| if group == 2 { 0 } else { (i + 3 * group) % 128 });
}

#[test]
fn a_uniform_load_may_steer_barriers() {
    let body = format!(
        "(setf (aref tile i) i)
         (when (= i 100) (setf turns (+ 2 group)))
         (loop while (plusp (workgroup-uniform-load turns))
               do (when (= i 7) (decf turns)) {ROTATE})
         (setf (aref output own) (aref tile i))"
    );
    check(&body, |group, i| (i + 2 + group) % 128);
}

#[test]
fn invocations_meet_again_after_a_loop_that_they_leave_apart() {
    let body = "(setf (aref tile i) (loop for k from (uint 0) when (>= (* k k) i) return k finally (return 0)))
                (barrier)
                (setf (aref output own) (aref tile (- 127 i)))";
    check(body, |_, i| (0..).find(|k| k * k >= 127 - i).unwrap());
}
