//! What the checked device finds besides races and loops that do not end.

use super::on_checked;
use clsl::{AccessKind, Device, Error, Invocations, OutOfRange, Result, Unspecified};
use clsl::{Workgroups, define_shader};

define_shader! {
    unsafe unchecked (:compute :workgroup-size (8))
        (&uniform (points (:array :vec3) :storage :read-write)
                  (at (:array :uint 4))
         &shared (tile (:array :float 5)))
      (declare (optimize (safety 0)))
      (when (= (local-invocation-index) 2)
        (let ((own (make-array 3 :element-type :float)))
          (setf (aref own (aref at 0)) (aref tile (aref at 1)))
          (setf (y (aref points (aref at 2))) (aref own (aref at 3)))))
}

#[test]
fn an_access_out_of_range_under_safety_0() {
    on_checked(|device| {
        let mut points = device.zeros(10)?;
        let mut with = |at| {
            let mut view = points.slice_mut(1..7)?;
            device.dispatch(Workgroups(1), Unchecked { points: &mut view, at })?;
            device.finish()
        };
        with([2, 4, 5, 1])?;
        let mut fault = |at| match with(at) {
            Err(Error::OutOfRange(fault)) => {
                let OutOfRange { variable, element, length, access, .. } = *fault;
                assert_eq!(access.invocation.local, [2, 0, 0]);
                (variable, element, length, access.kind)
            }
            other => panic!("{at:?} gave {other:?}"),
        };
        assert_eq!(fault([3, 0, 0, 0]), ("OWN".into(), 3, 3, AccessKind::Write));
        assert_eq!(fault([0, 5, 0, 0]), ("TILE".into(), 5, 5, AccessKind::Read));
        assert_eq!(fault([0, 0, 6, 0]), ("POINTS".into(), 6, 6, AccessKind::Write));
        assert_eq!(fault([0, 0, 0, 9]), ("OWN".into(), 9, 3, AccessKind::Read));
        Ok(())
    });
}

#[test]
fn the_host_keeps_an_unchecked_shader_inside_its_view() {
    define_shader! {
        unsafe scatter (:compute) (&uniform (words (:array :uint) :storage :read-write))
          (declare (optimize (safety 0)))
          (setf (aref words (- (x (global-invocation-id)) 100)) 1)
    }
    on_checked(|_| {
        let device = Device::host()?;
        let mut words = device.zeros(60)?;
        device.dispatch(Invocations(1000), Scatter { words: &mut words.slice_mut(3..50)? })?;
        assert_eq!(words.read()?, super::tabulate(60, |i| (3..50).contains(&i).into()));
        Ok(())
    });
}

#[track_caller]
fn assert_unspecified(usage: &str, origin: &str, run: impl Fn(&Device, usize) -> Result<Vec<u32>>) {
    on_checked(|device| {
        let Err(Error::Unspecified(report)) = run(device, 2) else {
            panic!("nothing was unspecified")
        };
        let Unspecified { usage: actual, origin: source, .. } = &*report;
        assert!(*actual == usage && source.form.starts_with(origin), "{report}");
        Ok(())
    });
}

#[test]
fn to_store_an_unspecified_value_or_branch_or_index_on_it_is_a_fault() {
    let stores =
        shader! { (setf (aref words i) (bitcast :uint (* 2.0 (sqrt (- 100.0 (float i)))))) };
    assert_unspecified("stores", "(SQRT", stores);
    let branches = shader! { (when (< (log (float i)) 1.0) (setf (aref words i) 1)) };
    assert_unspecified("branches on", "(LOG", branches);
    let indexes =
        shader! { (setf (aref words i) (aref tile (logand 63 (subgroup-shuffle-down lane 1)))) };
    on_checked(|device| {
        assert!(matches!(indexes(device, 1), Err(Error::Unspecified(_))));
        Ok(())
    });
    let adds = shader! { (atomic-incf (aref words 0) (subgroup-shuffle-up i 1)) };
    assert_unspecified("stores", "(SUBGROUP-SHUFFLE-UP", adds);
}

#[test]
fn an_unspecified_value_is_followed_through_memory_and_across_lanes() {
    let run = shader! {
        (let ((own (make-array 4 :element-type :uint)))
          (setf (aref own (mod lane 4)) (bitcast :uint (asin (float (if (= i 77) 2 0)))))
          (setf (aref tile lane) (aref own (mod i 4)))
          (barrier)
          (let ((sum (subgroup-add (aref tile (- 63 lane)))))
            (when (= lane 63) (setf (aref words i) sum))))
    };
    assert_unspecified("stores", "(ASIN", run);
}

#[test]
fn a_built_in_passes_an_unspecified_value_on_and_does_not_use_it() {
    let drops = shader! {
        (let* ((root (sqrt (- (float lane) 9.0)))
               (all (+ (mod root 7) (norm (vec2 root 1)) (sin root) (float (mod (double root) 7)))))
          (setf (aref words i) (select (< lane 9) 0 (select (plusp all) 1 2))))
    };
    on_checked(|device| {
        assert_eq!(drops(device, 1)?, Vec::from_iter((0..64).map(|lane| u32::from(lane >= 9))));
        Ok(())
    });
    let stores = shader! { (setf (aref words i) (uint (mod (sqrt (- (float lane) 9.0)) 7))) };
    assert_unspecified("stores", "(SQRT", stores);
    let has_no_direction =
        shader! { (setf (aref words i) (uint (x (normalize (vec2 (float lane) 0))))) };
    assert_unspecified("stores", "(NORMALIZE", has_no_direction);
    let is_complex = shader! { (setf (aref words i) (uint (expt (- (float lane) 9.0) 0.5))) };
    assert_unspecified("stores", "(EXPT", is_complex);
}

#[test]
fn to_compute_an_unspecified_value_and_drop_it_is_no_fault() {
    let run = shader! {
        (let ((sum (uint 1)) (root (sqrt (- (float lane) 9.0))))
          (loop for distance = 1 then (* 2 distance)
                while (< distance (subgroup-size))
                do (let ((lower (subgroup-shuffle-up sum distance)))
                     (when (>= (subgroup-invocation-id) distance) (incf sum lower))))
          (setf (aref tile lane) (bitcast :uint root))
          (setf (aref tile lane) sum)
          (when (< lane 9) (setf root 0.0))
          (setf (aref words i) (+ (aref tile lane) (uint root))))
    };
    let expected = super::tabulate(64, |i| i % 32 + 1 + i.saturating_sub(9).isqrt());
    on_checked(|device| {
        assert_eq!(run(device, 1)?, expected);
        Ok(())
    });
}
