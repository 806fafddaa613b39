//! Data handed on by release and acquire. The checked device reports a race if one is lost.

use crate::support::{Kernel, assert_same, on_devices, on_every_device, with_each_float_atomics};

const WORKGROUPS: usize = 48;

/// `output` holds a count, a total, and then two words for each workgroup.
fn kernel(workgroup_size: u32, body: &str) -> Kernel {
    Kernel::new(&format!(
        "(define-shader hand-on (:compute :workgroup-size ({workgroup_size}))
             (&uniform (input (:array :uint) :storage :read) (output (:array :uint) :storage :read-write)
              &shared (parts (:array :uint 64)) (arrived :uint))
           (symbol-macrolet ((count (aref output 0)) (total (aref output 1)))\n{body}))"
    ))
}

fn numbers() -> Vec<u32> {
    (0..64).map(|n| n * n + 1).collect()
}

#[test]
fn the_last_workgroup_to_arrive_sees_what_all_the_others_wrote() {
    let arrivals = [
        "(atomic-incf count 1 :order :acq-rel)",
        "(atomic-update count (function 1+) :order :acq-rel)",
        "(prog1 (atomic-incf count :order :release) (atomic-load count :order :acquire))",
        "(progn (memory-barrier-buffer) (prog1 (atomic-incf count :order :relaxed) (memory-barrier-buffer)))",
    ];
    for arrive in arrivals {
        let body = format!(
            "(let ((group (x (workgroup-id))) (groups (x (num-workgroups))))
               (setf (aref output (+ 2 group)) (aref input group))
               (when (= {arrive} (1- groups))
                 (setf total (loop for k below groups sum (aref output (+ 2 k))))))"
        );
        let kernel = kernel(1, &body);
        on_every_device(|device| {
            let output = kernel.run(device, WORKGROUPS, &numbers(), 2 + WORKGROUPS)?;
            assert_eq!(output[1], numbers()[..WORKGROUPS].iter().sum::<u32>(), "{arrive}");
            Ok(())
        });
    }
}

#[test]
fn the_last_invocation_to_arrive_sees_the_shared_variables() {
    let body = "(setf (aref parts (local-invocation-index)) (aref input (local-invocation-index)))
                (when (= (atomic-incf arrived 1 :order :acq-rel) 63)
                  (setf total (loop for part across parts sum part)))";
    let kernel = kernel(64, body);
    on_every_device(|device| {
        assert_eq!(kernel.run(device, 1, &numbers(), 2)?[1], numbers().iter().sum::<u32>());
        Ok(())
    });
}

#[test]
fn a_workgroup_waits_for_the_one_before_it() {
    let body = "(let* ((turn (atomic-incf count)) (own (+ 2 (* 2 turn))) (before 0))
                  (when (plusp turn)
                    (loop while (zerop (atomic-load (aref output (1- own)) :order :acquire)))
                    (setf before (aref output (- own 2))))
                  (setf (aref output own) (+ before (aref input turn)))
                  (atomic-store (aref output (1+ own)) 1 :order :release))";
    let kernel = kernel(1, body);
    let sums = (1..=WORKGROUPS).map(|count| [numbers()[..count].iter().sum(), 1]);
    let expected: Vec<u32> = sums.flatten().collect();
    on_devices(
        |info| info.forward_progress,
        |device| {
            let output = kernel.run(device, WORKGROUPS, &numbers(), 2 + 2 * WORKGROUPS)?;
            assert_same(&output[2..], &expected);
            Ok(())
        },
    );
}

#[test]
fn a_lock_guards_a_plain_total() {
    let body = "(loop until (zerop (compare-and-swap count 0 1 :order :acquire)))
                (incf total (aref input (x (workgroup-id))))
                (atomic-exchange count 0 :order :release)";
    let kernel = kernel(1, body);
    on_devices(
        |info| info.forward_progress,
        |device| {
            let total = numbers()[..WORKGROUPS].iter().sum();
            assert_eq!(kernel.run(device, WORKGROUPS, &numbers(), 2)?, [0, total]);
            Ok(())
        },
    );
}

#[test]
fn a_float_atomic_orders_too() {
    let kernel = Kernel::new(
        "(define-shader hand-on (:compute :workgroup-size (1) :enable (:float-atomics))
             (&uniform (input (:array :float) :storage :read) (output (:array :float) :storage :read-write))
           (setf (aref output (+ 2 (x (workgroup-id)))) (aref input 0))
           (when (= (atomic-incf (aref output 0) 1 :order :acq-rel) 47)
             (setf (aref output 1) (loop for k from 2 below 50 sum (aref output k)))))",
    );
    on_every_device(|device| {
        with_each_float_atomics(device, || {
            assert_eq!(kernel.run(device, 48, &[0.5f32], 50)?[..2], [48.0, 24.0]);
            Ok(())
        })
    });
}

/// One workgroup, since not every device lets one wait for another.
#[test]
fn a_lock_whose_work_is_inside_its_loop() {
    clsl::define_shader! {
        count-locked (:compute :workgroup-size (width))
            (&uniform (lock :uint :storage :read-write) (count :uint :storage :read-write)
             &constant (width :uint))
          (let ((done nil))
            (loop until done
                  do (when (= 0 (compare-and-swap lock 0 1 :order :acquire))
                       (incf count)
                       (atomic-store lock 0 :order :release)
                       (setf done t))))
    }
    on_every_device(|device| {
        let (mut lock, mut count) = (device.zeros(1)?, device.zeros(1)?);
        // lavapipe ends a workgroup when its first subgroup leaves a loop with an ordered atomic.
        let info = device.info();
        let width = if info.kind == clsl::DeviceKind::Software { info.subgroup_size } else { 192 };
        let shader = CountLocked { lock: &mut lock, count: &mut count, width };
        device.dispatch(clsl::Workgroups(1), shader)?;
        assert_eq!(count.read()?, [width]);
        Ok(())
    });
}
