use super::assert_refused;
use super::shaders::AddToEach;
use crate::support::*;
use clsl::{Error, Features, Workgroups, define_shader};

#[test]
fn a_workgroup_too_large_names_the_limit() {
    define_shader! {
        cube (:compute :workgroup-size (16 16 16))
            (&uniform (total :uint :storage :read-write))
          (atomic-incf total)
    }
    on_every_device(|device| {
        let mut total = device.zeros(1)?;
        assert!(!device.supports::<Cube>() && device.supports::<AddToEach>());
        let outcome = device.dispatch(Workgroups(1), Cube { total: &mut total });
        assert_refused!(outcome, Limit, "`cube`", "16 x 16 x 16", "max_workgroup_invocations");
        assert_eq!(total.read()?, [0]);
        Ok(())
    });
}

#[test]
fn sizes_made_of_constants_are_checked_at_each_dispatch() {
    define_shader! {
        tiled (:compute :workgroup-size (width))
            (&uniform (total :uint :storage :read-write)
             &constant (width :uint) (slots :uint)
             &shared (tile (:array :uint slots)))
          (atomic-incf (aref tile (1- slots)))
          (barrier)
          (when (zerop (local-invocation-index))
            (setf total (+ (aref tile (1- slots)) (* 1000 slots))))
    }
    on_every_device(|device| {
        let mut total = device.zeros(1)?;
        let mut run = |width, slots| {
            device.dispatch(Workgroups(1), Tiled { total: &mut total, width, slots })?;
            total.read()
        };
        let most = device.info().limits.max_shared_bytes / 4;
        assert_eq!(run(5, 2)?, [2005]);
        assert_refused!(run(0, 2), Constants, "`tiled`", "workgroup size");
        assert_refused!(run(5, 0), Constants, "TILE");
        assert_refused!(run(u32::MAX, 2), Limit, "max_workgroup_invocations");
        assert_refused!(run(5, most + 1), Limit, "`tiled`", "max_shared_bytes");
        assert_eq!((run(64, most)?, run(5, 2)?), (vec![1000 * most + 64], vec![2005]));
        Ok(())
    });
}

#[test]
fn shared_variables_are_measured_with_their_padding() {
    define_shader! {
        padded (:compute :workgroup-size (1))
            (&uniform (total :uint :storage :read-write)
             &constant (slots :uint)
             &shared (before :uint) (quads (:array :uvec4 slots)) (after :uint))
          (atomic-incf before 2)
          (setf (aref quads total) (uvec4 3))
          (atomic-incf after 4)
          (setf total (+ before (w (aref quads 0)) after))
    }
    on_every_device(|device| {
        let mut total = device.zeros(1)?;
        let mut run = |slots| device.dispatch(Workgroups(1), Padded { total: &mut total, slots });
        let most = device.info().limits.max_shared_bytes / 16 - 2;
        assert_refused!(run(most + 1), Limit, "`padded`", "max_shared_bytes");
        run(most)?;
        assert_eq!(total.read()?, [9]);
        Ok(())
    });
}

#[test]
fn a_missing_feature_is_named_and_foretold() {
    define_shader! {
        halve (:compute :workgroup-size (1))
            (&uniform (number :double :storage :read-write))
          (setf number (/ number 2))
    }
    on_every_device(|device| {
        let has_doubles = device.info().features.contains(Features::FLOAT64);
        assert_eq!(device.supports::<Halve>(), has_doubles);
        let mut number = device.upload(&[3.0])?;
        let outcome = device.dispatch(Workgroups(1), Halve { number: &mut number });
        match has_doubles {
            true => outcome?,
            false => assert_refused!(outcome, MissingFeature, "`halve`", "FLOAT64"),
        }
        assert_eq!(number.read()?, [if has_doubles { 1.5 } else { 3.0 }]);
        Ok(())
    });
}

#[test]
fn a_buffer_past_the_binding_limit_is_bound_in_parts() {
    on_devices(
        |info| info.limits.max_binding_bytes <= 1 << 28,
        |device| {
            let most = device.info().limits.max_binding_bytes as usize / 4;
            let mut buffer = device.zeros(most + 64)?;
            let add =
                |numbers: &mut _| device.dispatch(Workgroups(1), AddToEach { numbers, amount: 1 });
            assert_refused!(add(&mut buffer), Limit, "`numbers`", "max_binding_bytes");
            add(&mut buffer.slice_mut(..most)?)?;
            add(&mut buffer.slice_mut(most + 1..)?)?;
            assert_eq!(buffer.slice(63..65)?.read()?, [1, 0]);
            assert_eq!(buffer.slice(most..most + 2)?.read()?, [0, 1]);
            Ok(())
        },
    );
}

#[test]
fn a_buffer_larger_than_any_memory_is_an_error() {
    on_every_device(|device| {
        for len in [usize::MAX, usize::MAX / 8, usize::MAX >> 16] {
            let error = device.zeros::<u64>(len).unwrap_err();
            assert!(matches!(error, Error::Limit { .. } | Error::OutOfMemory { .. }), "{error}");
        }
        assert_refused!(device.zeros::<u64>(usize::MAX), Limit, "is at least 18446744073709551615");
        assert_eq!(device.upload(&[1u64])?.read()?, [1]);
        Ok(())
    });
}

#[test]
fn local_arrays_run_up_to_their_limit_and_no_further() {
    define_shader! {
        hoard (:compute :workgroup-size (8))
            (&uniform (numbers (:array :uint) :storage :read-write)
             &constant (slots :uint))
          (let ((own (make-array slots :initial-element (aref numbers 0)))
                (i (local-invocation-index)))
            (setf (aref own (- slots i 1)) i)
            (barrier)
            (setf (aref numbers (1+ i)) (+ (aref own i) (aref own (1- slots)) (aref own (- slots 2)))))
    }
    on_every_device(|device| {
        let mut numbers = device.upload(&[10; 9])?;
        let mut run =
            |slots| device.dispatch(Workgroups(1), Hoard { numbers: &mut numbers, slots });
        let most = device.info().limits.max_local_bytes / 4;
        assert_refused!(run(most + 1), Limit, "`hoard`", "max_local_bytes");
        run(most)?;
        assert_eq!(numbers.read()?, [10, 20, 21, 30, 30, 30, 30, 30, 30]);
        Ok(())
    });
}

#[test]
fn a_constant_may_give_an_unrolled_loop_any_number_of_turns() {
    define_shader! {
        churn (:compute :workgroup-size (1))
            (&uniform (number :uint :storage :read-write)
             &constant (turns :uint))
          (let ((state number))
            (dotimes (i turns)
              (declare (unroll))
              (dotimes (j turns)
                (declare (unroll))
                (setf state (logxor (* state 3) (+ i j)))))
            (setf number state))
    }
    on_every_device(|device| {
        for turns in [3, 250] {
            let mut number = device.upload(&[1])?;
            device.dispatch(Workgroups(1), Churn { number: &mut number, turns })?;
            let sums = (0..turns).flat_map(|i| i..i + turns);
            assert_eq!(number.read()?, [sums.fold(1u32, |state, sum| state.wrapping_mul(3) ^ sum)]);
        }
        Ok(())
    });
}
