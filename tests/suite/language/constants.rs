//! `&constant` entries, and `defconstant`s as Rust sees them.

use crate::support::on_every_device;
use clsl::{Covering, Workgroups, define_library, define_shader, f16};

define_library! {
    shaders

    (defconstant +gravity+ -9.8)
    (defconstant +tile+ 8)
    (defconstant +area+ (* +tile+ +tile+))
    (defconstant +golden+ #x9E3779B9)
    (defconstant +far+ -5000000000)
    (defconstant +all-ones+ #xFFFFFFFFFFFFFFFF)
    (defconstant +small+ (the :uint8 200))
    (defconstant +up+ (vec3 0 1 0))

    (define-shader reverse-tiles (:compute :workgroup-size (threads))
        (&uniform (numbers (:array :uint) :storage :read-write)
         &constant (threads :uint) (each :uint)
         &shared (tile (:array :uint (* threads each))))
      "Reverse each run of THREADS x EACH numbers, by way of a local array and a shared one."
      (let ((start (* (x (workgroup-id)) (length tile)))
            (first (* (local-invocation-index) each))
            (own (make-array each :element-type :uint)))
        (dotimes (k each)
          (setf (aref own k) (aref numbers (+ start first k))))
        (dotimes (k (length own))
          (setf (aref tile (+ first k)) (aref own k)))
        (barrier)
        (dotimes (k each)
          (setf (aref numbers (+ start first k)) (aref tile (- (length tile) first k 1))))))

    (define-shader sized-by-arithmetic (:compute :workgroup-size ((* 2 side) (ceiling side 2)))
        (&uniform (seen (:array :uvec3 2) :storage :read-write)
         &constant (side :uint)
         &shared (grid (:array :uint (side (1+ side)))))
      (when (zerop (local-invocation-index))
        (setf (aref grid 0 (1+ side)) 5 (aref grid (1- side) side) 7)
        (setf (aref seen 0) (workgroup-size)
              (aref seen 1) (uvec3 (aref grid 1 0) (aref grid (1- side) side) (aref grid side 0)))))

    (define-shader plain-constants (:compute :workgroup-size (1))
        (&uniform (seen (:array :float 3) :storage :read-write)
         &constant (halve :bool) (scale :float) (divisor :int))
      (setf (aref seen 0) (if halve (/ scale 2) scale)
            (aref seen 1) (float (floor -7 divisor))
            (aref seen 2) (float (mod -7 divisor))))

    (define-shader wide-constants (:compute :workgroup-size (1))
        (&uniform (seen (:array :double 5) :storage :read-write)
         &constant (a :int8) (b :uint16) (c :half) (d :int64) (e :double))
      (setf (vref seen 0 4) (double (vec4 (float a) (float b) (float c) (float (ash d -40))))
            (aref seen 4) e))
}

define_shader! {
    (defconstant +width+ 4)
    (defun cube (x) (* x x x))
    (defmacro each-of (array form) ~(setf (aref ,array (local-invocation-index)) ,form))
    own-definitions (:compute :workgroup-size (+width+))
        (&uniform (cubes (:array :uint (* 2 +width+)) :storage :read-write))
      (each-of cubes (cube (local-invocation-index)))
}

#[test]
fn a_constant_takes_the_first_rust_type_that_holds_it() {
    let constants: (f32, i32, u32, i64, u64, u8, [f32; 3]) = {
        use shaders::*;
        (GRAVITY, AREA, GOLDEN, FAR, ALL_ONES, SMALL, UP)
    };
    assert_eq!(constants, (-9.8, 64, 0x9E37_79B9, -5_000_000_000, u64::MAX, 200, [0.0, 1.0, 0.0]));
}

#[test]
fn constants_size_the_workgroup_and_its_arrays() {
    on_every_device(|device| {
        for (threads, each) in [(1, 1), (8, 3), (5, 7), (64, 2), (8, 3)] {
            let tile = (threads * each) as usize;
            let mut expected = Vec::from_iter(0..3 * tile as u32);
            let mut numbers = device.upload(&expected)?;
            let shader = shaders::ReverseTiles { numbers: &mut numbers, threads, each };
            device.dispatch(Covering(3 * threads as usize), shader)?;
            expected.chunks_mut(tile).for_each(<[_]>::reverse);
            assert_eq!(numbers.read()?, expected);
        }
        Ok(())
    });
}

#[test]
fn sizes_may_be_arithmetic_on_constants() {
    on_every_device(|device| {
        for side in [2u32, 5] {
            let mut seen = device.zeros(2)?;
            device.dispatch(Workgroups(1), shaders::SizedByArithmetic { seen: &mut seen, side })?;
            assert_eq!(seen.read()?, [[2 * side, side.div_ceil(2), 1], [0, 7, 0]]);
        }
        Ok(())
    });
}

#[test]
fn a_constant_may_have_any_scalar_type() {
    on_every_device(|device| {
        let mut seen = device.zeros(3)?;
        for (halve, divisor, expected) in
            [(true, 2, [1.5, -4.0, 1.0]), (false, 0, [3.0, 0.0, -7.0])]
        {
            let shader = shaders::PlainConstants { seen: &mut seen, halve, scale: 3.0, divisor };
            device.dispatch(Workgroups(1), shader)?;
            assert_eq!(seen.read()?, expected);
        }
        let (mut seen, c) = (device.zeros(5)?, f16::from_f32(1.5));
        let shader =
            shaders::WideConstants { seen: &mut seen, a: -3, b: 65535, c, d: -5 << 40, e: 0.1 };
        device.dispatch(Workgroups(1), shader)?;
        assert_eq!(seen.read()?, [-3.0, 65535.0, 1.5, -5.0, 0.1]);
        Ok(())
    });
}

#[test]
fn definitions_may_stand_ahead_of_a_shader() {
    on_every_device(|device| {
        let mut cubes = device.zeros(8)?;
        device.dispatch(Workgroups(1), OwnDefinitions { cubes: &mut cubes })?;
        assert_eq!(cubes.read()?, [0, 1, 8, 27, 0, 0, 0, 0]);
        Ok(())
    });
}

define_shader! {
    wraps (:compute :workgroup-size (1))
        (&uniform (indices (:array :int) :storage :read)
                  (results (:array :ivec2) :storage :read-write)
         &constant (size :int) (divisor :int))
      (let ((i (x (global-invocation-id))) (table (make-array size :element-type :int)))
        (dotimes (k size)
          (setf (aref table k) (1+ k)))
        (setf (aref results i) (ivec2 (aref table (mod (aref indices i) size))
                                      (aref table (mod (aref indices i) divisor)))))
}

/// The range check is folded away for some of these constants, and must stay for the others.
#[test]
fn a_remainder_by_a_constant_indexes_only_what_is_in_range() {
    let indices = [0, 4, 5, 6, 13, -1, -7, i32::MIN, i32::MAX];
    on_every_device(|device| {
        for divisor in [3, 5, 8, 0, -3] {
            let (input, mut results) = (device.upload(&indices)?, device.zeros(indices.len())?);
            let shader = Wraps { indices: &input, results: &mut results, size: 5, divisor };
            device.dispatch(clsl::Workgroups(indices.len()), shader)?;
            let element = |index: i32, divisor: i32| {
                let (index, divisor) = (i64::from(index), i64::from(divisor));
                let at = if divisor == 0 { index } else { (index % divisor + divisor) % divisor };
                if (0..5).contains(&at) { at as i32 + 1 } else { 0 }
            };
            assert_eq!(results.read()?, indices.map(|i| [element(i, 5), element(i, divisor)]));
        }
        Ok(())
    });
}
