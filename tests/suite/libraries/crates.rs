//! The crates of `tests/crates`: `left` and `right` both import `geometry`.

use crate::support::on_every_device;
use clsl::{Covering, Shader, define_shader};
use geometry::shapes::Point;
use left::side::Segment;

#[test]
fn both_sides_of_a_diamond_share_one_struct_and_keep_their_own_helpers() {
    define_shader! {
        diamond (:compute :workgroup-size (1) :use (left::side right::side))
            (&uniform (line segment) (out :int :storage :read-write))
          (setf out (measure (far-end line)))
    }
    on_every_device(|device| {
        let mut out = device.zeros(1)?;
        let line = Segment { end: Point::new(3, 9), ..Segment::default() };
        device.dispatch(Covering(1), Diamond { line, out: &mut out })?;
        assert_eq!(out.read()?, [10 * (6 * 6 + 4 * 4)]);
        Ok(())
    });
}

#[test]
fn two_libraries_of_one_name_stay_apart() {
    clsl::define_library! { from_left (:use left::side) (defun left-one () (which)) }
    define_shader! {
        both (:compute :workgroup-size (1) :use (from_left right::side))
            (&uniform (out :ivec2 :storage :read-write))
          (setf out (ivec2 (left-one) (which)))
    }
    on_every_device(|device| {
        let mut out = device.zeros(1)?;
        device.dispatch(Covering(1), Both { out: &mut out })?;
        assert_eq!(out.read()?, [[1, 2]]);
        Ok(())
    });
}

#[test]
fn a_template_reaches_its_own_librarys_private_helper() {
    define_shader! {
        (defun %scale (x) (- x))
        scale (:compute :workgroup-size (1) :use (geometry::shapes))
            (&uniform (out :int :storage :read-write))
          (setf out (%scale out))
          (scale-in-place out)
    }
    on_every_device(|device| {
        let mut out = device.upload(&[7])?;
        device.dispatch(Covering(1), Scale { out: &mut out })?;
        assert_eq!(out.read()?, [-70]);
        Ok(())
    });
}

#[test]
fn a_file_in_a_crate_that_renames_clsl_gives_shaders_and_constants() {
    assert_eq!(right::side::ORIGIN, Point { across: -1, down: 2 });
    on_every_device(|device| {
        let points = device.upload(&[Point::new(1, 2), Point::new(-3, 4)])?;
        let mut sizes = device.zeros(2)?;
        device.dispatch(
            Covering(2),
            right::side::MeasureAll { points: &points, sizes: &mut sizes },
        )?;
        assert_eq!(sizes.read()?, [100, 300]);
        Ok(())
    });
}

#[test]
fn another_crates_macro_rules_stamps_out_a_shader() {
    left::define_map! { at_least by -3: (let ((lower-bound -2)) (max x lower-bound)) }
    on_every_device(|device| {
        let mut numbers = device.upload(&[-9, 5])?;
        device.dispatch(Covering(2), AtLeast { numbers: &mut numbers })?;
        assert_eq!(numbers.read()?, [-5, 2]);
        Ok(())
    });
}

#[test]
fn what_is_imported_and_not_used_adds_nothing_to_the_spirv() {
    clsl::define_library! {
        bare
        (define-shader count (:compute) (&uniform (n :uint :storage :read-write)) (atomic-incf n))
    }
    clsl::define_library! {
        laden (:use geometry::shapes left::side right::side)
        (define-shader count (:compute) (&uniform (n :uint :storage :read-write)) (atomic-incf n))
    }
    assert!(!bare::Count::SPIRV.is_empty());
    assert_eq!(bare::Count::SPIRV, laden::Count::SPIRV);
}
