//! A buffer's or a uniform's bytes are those of its Rust type.

use crate::support::on_every_device;
use clsl::{Invocations, Workgroups, define_library, f16};
use shaders::{Frame, Mixed, Scene};
use std::mem::offset_of;

define_library! {
    shaders

    (defstruct frame (turn :mat3) (scale :float))
    (defstruct scene (id :uint) (frames (:array frame 2)) (grid (:array :int (2 3))) (shear :mat3x2))
    (defstruct mixed (tag :uint8) (weight :double) (tint (:vec :half 3)) (count :int) (last :int16))

    (define-shader read-parts (:compute :workgroup-size (1))
        (&uniform (points (:array :vec3) :storage :read)
                  (frames (:array frame) :storage :read)
                  (grid (:array :float (2 3)) :storage :read)
                  (one :uint)
                  (parts (:array :float 6) :storage :read-write))
      (setf (aref parts 0) (x (aref points 2))
            (aref parts 1) (frame-scale (aref frames 1))
            (aref parts 2) (aref (frame-turn (aref frames one)) 2 one)
            (aref parts 3) (aref grid one 0)
            (aref parts 4) (aref grid 0 (+ 2 one))
            (aref parts 5) (float (length points))))

    (define-shader write-parts (:compute :workgroup-size (4))
        (&uniform (points (:array :vec3) :storage :read-write))
      (let ((i (local-invocation-index)))
        (if (< i 3)
            (setf (aref points 0 i) (float (1+ i)))
            (setf (swizzle (aref points 1) :zx) (vec2 6 4)))))

    (define-shader plain-flags (:compute :workgroup-size (1))
        (&uniform (off :bool) (on :bool) (count :uint) (pair :bvec2)
                  (seen (:array :uint 5) :storage :read-write))
      (setf (aref seen 0) (if off 1 0)
            (aref seen 1) (if on 1 0)
            (aref seen 2) count
            (vref seen 3 2) (select pair (uvec2 1) (uvec2 0))))

    (define-shader plain-aggregates (:compute :workgroup-size (1))
        (&uniform (first :float) (axis :vec3) (table (:array :float 40)) (given scene) (index :uint)
                  (seen (:array :float 4) :storage :read-write)
                  (copy scene :storage :read-write))
      (setf (vref seen 0 4) (vec4 first (z axis) (aref table index) (aref table (1+ index)))
            copy given))

    (define-shader round-trip (:compute :workgroup-size (1))
        (&uniform (from (:array scene 2) :storage :read)
                  (to (:array scene 2) :storage :read-write)
         &shared (staged (:array scene 2)))
      (setf staged from)
      (barrier)
      (let ((local staged))
        (setf to local)))

    (define-shader step-mixed (:compute)
        (&uniform (items (:array mixed) :storage :read-write)
                  (small :uint8)
                  (by mixed))
      (with-slots (tag weight tint count last) (aref items (x (global-invocation-id)))
        (incf tag small)
        (incf weight (mixed-weight by))
        (incf tint (mixed-tint by))
        (incf count (mixed-count by))
        (decf last (mixed-last by))))

    (define-shader widen (:compute)
        (&uniform (bytes (:array :int8) :storage :read-write)
                  (halves (:array :uint16) :storage :read-write)
                  (wide (:array :int64) :storage :read-write))
      (let ((i (x (global-invocation-id))))
        (setf (aref wide i) (* (int64 (aref bytes i)) (int64 (aref halves i)) 1000000))
        (decf (aref bytes i))
        (incf (aref halves i))))
}

/// A value whose words count up from `first`, as floats.
fn counting<T: clsl::Pod>(first: u16) -> T {
    let words: Vec<_> = (first..).take(size_of::<T>() / 4).map(f32::from).collect();
    bytemuck::pod_read_unaligned(bytemuck::cast_slice(&words))
}

#[test]
fn structs_are_laid_out_as_in_c() {
    assert_eq!((size_of::<Frame>(), offset_of!(Frame, scale)), (40, 36));
    assert_eq!(
        (size_of::<Scene>(), offset_of!(Scene, grid), offset_of!(Scene, shear)),
        (132, 84, 108)
    );
    let offsets = [offset_of!(Mixed, weight), offset_of!(Mixed, tint), offset_of!(Mixed, count)];
    assert_eq!((size_of::<Mixed>(), offsets, offset_of!(Mixed, last)), (32, [8, 16, 24], 28));
}

#[test]
fn vectors_matrices_and_rows_are_packed() {
    on_every_device(|device| {
        let points = &device.upload(&counting::<[[f32; 3]; 3]>(1))?;
        let frames = &device.upload(&[counting(0), Frame { turn: counting(20), scale: 0.5 }])?;
        let grid = &device.upload(&counting::<[f32; 6]>(40))?;
        let mut parts = device.zeros(6)?;
        let shader = shaders::ReadParts { points, frames, grid, one: 1, parts: &mut parts };
        device.dispatch(Workgroups(1), shader)?;
        assert_eq!(parts.read()?, [7.0, 0.5, 27.0, 43.0, 0.0, 3.0]);
        Ok(())
    });
}

#[test]
fn a_write_to_a_component_leaves_its_neighbours_alone() {
    on_every_device(|device| {
        let mut points = device.upload(&[[9.0; 3]; 3])?;
        device.dispatch(Workgroups(1), shaders::WriteParts { points: &mut points })?;
        assert_eq!(points.read()?, [[1.0, 2.0, 3.0], [4.0, 9.0, 6.0], [9.0; 3]]);
        Ok(())
    });
}

#[test]
fn plain_uniforms_arrive_as_given() {
    on_every_device(|device| {
        let mut seen = device.zeros(5)?;
        let (off, on, pair) = (false, true, [true, false]);
        device.dispatch(
            Workgroups(1),
            shaders::PlainFlags { off, on, count: 77, pair, seen: &mut seen },
        )?;
        assert_eq!(seen.read()?, [0, 1, 77, 1, 0]);

        let (mut seen, mut copy) = (device.zeros(4)?, device.zeros(1)?);
        let shader = shaders::PlainAggregates {
            first: -1.0,
            axis: [1.0, 2.0, 3.0],
            table: counting(100),
            given: counting(200),
            index: 39,
            seen: &mut seen,
            copy: &mut copy,
        };
        device.dispatch(Workgroups(1), shader)?;
        assert_eq!(seen.read()?, [-1.0, 3.0, 139.0, 0.0]);
        assert_eq!(copy.read()?, [counting(200)]);
        Ok(())
    });
}

#[test]
fn one_array_type_passes_through_every_kind_of_memory() {
    on_every_device(|device| {
        let scenes: [Scene; 2] = counting(1);
        let (from, mut to) = (device.upload(&scenes)?, device.zeros(2)?);
        device.dispatch(Workgroups(1), shaders::RoundTrip { from: &from, to: &mut to })?;
        assert_eq!(to.read()?, scenes);
        Ok(())
    });
}

#[test]
fn a_struct_may_mix_scalar_sizes() {
    let mixed = |n: u8| {
        let tint = [n, n + 1, n + 2].map(f16::from);
        Mixed::new(n, f64::from(n) + 1e-9, tint, i32::from(n) << 20, -i16::from(n))
    };
    on_every_device(|device| {
        let mut items = device.upload(&[mixed(1), mixed(2), mixed(3)])?;
        let shader = shaders::StepMixed { items: &mut items, small: 254, by: mixed(10) };
        device.dispatch(Invocations(2), shader)?;
        let stepped = |n: u8| {
            let (tint, weight) =
                ([n + 10, n + 12, n + 14].map(f16::from), mixed(n).weight + mixed(10).weight);
            Mixed::new(
                n.wrapping_add(254),
                weight,
                tint,
                i32::from(n + 10) << 20,
                10 - i16::from(n),
            )
        };
        assert_eq!(items.read()?, [stepped(1), stepped(2), mixed(3)]);
        Ok(())
    });
}

#[test]
fn narrow_elements_are_written_one_by_one() {
    on_every_device(|device| {
        let mut bytes = device.upload(&[-128, -1, 0, 127, 5])?;
        let (mut halves, mut wide) = (device.upload(&[65535, 2, 3, 4, 5])?, device.zeros(5)?);
        let shader = shaders::Widen { bytes: &mut bytes, halves: &mut halves, wide: &mut wide };
        device.dispatch(Workgroups(1), shader)?;
        assert_eq!(bytes.read()?, [127, -2, -1, 126, 4]);
        assert_eq!(halves.read()?, [0, 3, 4, 5, 6]);
        assert_eq!(wide.read()?, [-128 * 65535, -2, 0, 508, 25].map(|n| n * 1_000_000));
        Ok(())
    });
}
