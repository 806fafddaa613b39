use super::shaders::{AddToEach, FollowNeighbour};
use super::{assert_refused, counting};
use crate::support::*;
use clsl::{Covering, Workgroups, define_shader};

#[test]
fn a_shader_stays_within_a_view_that_starts_anywhere() {
    on_every_device(|device| {
        let mut expected = counting(200);
        let mut buffer = device.upload(&expected)?;
        for range in [0..200, 1..2, 3..70, 4..5, 63..130, 64..199, 65..65, 200..200] {
            let numbers = &mut buffer.slice_mut(range.clone())?;
            device.dispatch(Workgroups(4), AddToEach { numbers, amount: 1000 })?;
            expected[range].iter_mut().for_each(|number| *number += 1000);
        }
        assert_same(&buffer.read()?, &expected);
        Ok(())
    });
}

#[test]
fn the_halves_of_one_buffer_are_input_and_output() {
    on_every_device(|device| {
        let mut buffer = device.upload(&[10, 20, 30, 0, 0, 0, 7])?;
        let (before, mut rest) = buffer.split_at_mut(3)?;
        let after = &mut rest.slice_mut(..3)?;
        device.dispatch(Covering(3), FollowNeighbour { before: &before, after })?;
        assert_eq!(buffer.read()?, [10, 20, 30, 21, 31, 11, 7]);
        let (mut left, right) = buffer.split_at_mut(2)?;
        left.copy_from(&right.slice(3..=4)?)?;
        assert_eq!(buffer.read()?, [11, 7, 30, 21, 31, 11, 7]);
        Ok(())
    });
}

#[test]
fn views_of_views_are_read_and_written_by_the_byte() {
    on_every_device(|device| {
        let mut buffer = device.upload(b"abcdefghij")?;
        buffer.slice_mut(1..)?.slice_mut(2..5)?.write(b"XYZ")?;
        assert_eq!(buffer.slice(2..)?.slice(..5)?.read()?, b"cXYZg");
        Ok(())
    });
}

#[test]
fn a_range_outside_the_buffer_is_refused() {
    on_every_device(|device| {
        let mut buffer = device.zeros::<u32>(4)?;
        let (start, end) = (3, 2);
        assert_refused!(buffer.slice(2..5), Range, "2..5", "length 4");
        assert_refused!(buffer.slice(start..end), Range, "3..2");
        assert_refused!(buffer.slice_mut(..=usize::MAX), Range);
        assert_refused!(buffer.slice(1..)?.slice(4..), Range, "length 3");
        assert_refused!(buffer.split_at_mut(5), Range);
        Ok(())
    });
}

#[test]
fn a_cast_needs_whole_and_aligned_elements() {
    on_every_device(|device| {
        let buffer = device.upload(&counting(8))?;
        assert_eq!(buffer.slice(1..7)?.cast::<[u32; 3]>()?.read()?, [[1, 2, 3], [4, 5, 6]]);
        assert_eq!(buffer.slice(4..)?.cast::<[u32; 4]>()?.read()?, [[4, 5, 6, 7]]);
        assert_refused!(buffer.cast::<[u32; 3]>(), Cast, "32 bytes", "size, 12");
        assert_refused!(buffer.slice(2..6)?.cast::<[u32; 4]>(), Cast, "byte 8", "alignment, 16");
        assert_refused!(buffer.cast::<u8>()?.slice(1..5)?.cast::<f32>(), Cast, "`f32`");
        Ok(())
    });
}

#[test]
fn a_cast_view_binds_as_its_new_type() {
    define_shader! {
        reverse-each (:compute :workgroup-size (8))
            (&uniform (triples (:array :uvec3) :storage :read-write))
          (let ((i (x (global-invocation-id))))
            (setf (aref triples i) (swizzle (aref triples i) :zyx)))
    }
    on_every_device(|device| {
        let mut buffer = device.upload(&counting(9))?;
        let mut middle = buffer.slice_mut(1..7)?;
        device.dispatch(Workgroups(1), ReverseEach { triples: &mut middle.cast_mut()? })?;
        assert_eq!(buffer.read()?, [0, 3, 2, 1, 6, 5, 4, 7, 8]);
        Ok(())
    });
}
