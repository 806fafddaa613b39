use super::inputs::*;
use crate::support::*;
use bodies::Body;
use clsl::__private::algorithms::Tiling;
use clsl::algorithms::{Predicate, define_predicate, select, select_into};
use clsl::{Device, Pod, Result, Slice, define_library};

define_predicate! {
    pub struct Below { pub limit: u32 } for u32;
    (:element :uint)
    (&uniform (limit :uint))
    (lambda (x) (< x limit))
}

define_library! {
    bodies
    (defstruct body (position :vec3) (kind :uint) (id :uint))
}

define_predicate! {
    struct OfKinds<'a> { is_wanted: &'a Slice<u32> } for Body;
    (:use bodies)
    (:element body)
    (&uniform (is-wanted (:array :uint) :storage :read))
    (lambda (body) (plusp (aref is-wanted (body-kind body))))
}

/// Selects into an output with `spare` more elements than are kept, which must stay as they were.
fn check<T: Pod>(
    device: &Device,
    elements: &[T],
    spare: usize,
    predicate: impl Predicate<T>,
    keep: impl Fn(&T) -> bool,
) -> Result<()> {
    let kept: Vec<T> = elements.iter().copied().filter(keep).collect();
    let before: Vec<T> = random(kept.len() + spare);
    let mut output = device.upload(&before)?;
    assert_eq!(select(&device.upload(elements)?, &mut output, predicate)?, kept.len());
    assert_same_bits(&output.read()?, &[&kept, &before[kept.len()..]].concat());
    Ok(())
}

fn several_tiles<T>(device: &Device) -> usize {
    6 * Tiling::select::<T>(device.info()).elements() + 5
}

#[test]
fn keeps_the_order_at_lengths_around_a_tile() {
    on_every_path(|device| {
        // Zero passes, so what is read past the end would be kept too.
        let limit = 1 << 31;
        let lengths = lengths_around(Tiling::select::<u32>(device.info()));
        lengths
            .into_iter()
            .try_for_each(|len| check(device, &random(len), len, Below { limit }, |&x| x < limit))
    });
}

#[test]
fn keeps_none_few_or_all_into_an_output_that_just_fits() {
    on_every_path(|device| {
        let elements = random(several_tiles::<u32>(device));
        let limits = [0, 1 << 22, u32::MAX];
        limits
            .into_iter()
            .try_for_each(|limit| check(device, &elements, 0, Below { limit }, |&x| x < limit))
    });
}

#[test]
fn selects_structs_by_a_table() {
    on_every_device(|device| {
        let body = |(id, kind): (usize, u8)| Body {
            position: [id as f32, 1.0, 2.0],
            kind: u32::from(kind % 4),
            id: id as u32,
        };
        let bodies: Vec<_> =
            random(several_tiles::<Body>(device)).into_iter().enumerate().map(body).collect();
        let is_wanted = &device.upload(&[0, 1, 0, 1])?;
        check(device, &bodies, bodies.len(), OfKinds { is_wanted }, |body| body.kind % 2 == 1)
    });
}

#[test]
fn leaves_the_count_on_the_device_with_unaligned_views() {
    on_every_device(|device| {
        let (elements, limit) = (random::<u32>(several_tiles::<u32>(device)), 1 << 30);
        let kept: Vec<u32> = elements[1..].iter().copied().filter(|&x| x < limit).collect();
        let (input, mut counts) = (device.upload(&elements)?, device.upload(&[7; 3])?);
        let output = in_unaligned_view(device, &elements, |output| {
            select_into(&*input.slice(1..)?, output, &mut counts.slice_mut(1..2)?, Below { limit })
        })?;
        assert_eq!(counts.read()?, [7, kept.len() as u32, 7]);
        assert_same(&output, &[&kept, &elements[kept.len()..]].concat());
        Ok(())
    });
}
