//! Copies between regions, and between images and buffers.

use super::*;
use crate::support::on_every_device;
use clsl::{R8, R32ui, Rg8};

/// The indices, in an image of `size`, of the texels of a box.
fn indices(size: [usize; 3], corner: [usize; 3], sides: [usize; 3]) -> Vec<usize> {
    let place = |i: usize| [i % sides[0], i / sides[0] % sides[1], i / (sides[0] * sides[1])];
    let index = |[x, y, z]: [usize; 3]| {
        ((z + corner[2]) * size[1] + y + corner[1]) * size[0] + x + corner[0]
    };
    (0..sides.iter().product()).map(place).map(index).collect()
}

#[test]
fn random_boxes_are_copied_between_a_volume_an_array_and_a_buffer() {
    const SIZE: [usize; 3] = [7, 5, 3];
    on_every_device(|device| {
        let mut random = fastrand::Rng::with_seed(20);
        // A byte to a texel, and odd sides, meet every rule of alignment.
        let mut models = [(); 3].map(|()| Vec::from_iter((0..105).map(|_| random.u8(..))));
        let (mut volume, mut array) =
            (device.image_3d::<R8>(SIZE)?, device.image_array::<R8>(SIZE)?);
        let mut buffer = device.upload(&models[2])?;
        volume.write(&models[0])?;
        array.write(&models[1])?;
        for turn in 0..40 {
            let sides = SIZE.map(|side| random.usize(1..=side));
            let corners =
                [(); 2].map(|()| [0, 1, 2].map(|axis| random.usize(..=SIZE[axis] - sides[axis])));
            let length = sides.iter().product::<usize>();
            let start = random.usize(..=105 - length);
            let [[x, y, z], [left, top, layer]] = corners;
            let mut a = volume.region_mut([x, y], [sides[0], sides[1]])?.layers(z..z + sides[2])?;
            let mut b = array
                .region_mut([left, top], [sides[0], sides[1]])?
                .layers(layer..layer + sides[2])?;
            let (from, to) = [(0, 1), (1, 2), (2, 0), (1, 0), (0, 2), (2, 1)][turn % 6];
            match (from, to) {
                (0, 1) => b.copy_from(a.as_region())?,
                (1, 0) => a.copy_from(b.as_region())?,
                (_, 2) => [a, b][from]
                    .as_region()
                    .copy_to_buffer(&mut buffer.slice_mut(start..start + length)?)?,
                _ => [a, b][to].copy_from_buffer(&buffer.slice(start..start + length)?)?,
            }
            let places = |which: usize| match corners.get(which) {
                Some(corner) => indices(SIZE, *corner, sides),
                None => Vec::from_iter(start..start + length),
            };
            places(from)
                .into_iter()
                .zip(places(to))
                .for_each(|(i, j)| models[to][j] = models[from][i]);
            assert_eq!([volume.read()?, array.read()?, buffer.read()?], models, "at turn {turn}");
        }
        Ok(())
    });
}

#[test]
fn a_region_of_a_level_is_written_read_and_copied_to_another_level() {
    on_every_device(|device| {
        let mut image = device.image::<Rg8>([6, 4])?.with_levels(2)?;
        image.level_mut(1)?.region([1, 0], [1, 2])?.write(&[[1, 2], [3, 4]])?;
        let [first, second] = &mut image.levels_mut()[..] else { panic!("it has two levels") };
        first.reborrow().region([3, 2], [3, 2])?.copy_from(second.as_region())?;
        let corner = image.region([4, 1], [2, 3])?;
        assert_eq!(corner.read()?, [[0; 2], [0; 2], [1, 2], [0; 2], [3, 4], [0; 2]]);
        assert_eq!(corner.region([0, 2], [1, 1])?.read()?, [[3, 4]]);
        Ok(())
    });
}

#[test]
fn copies_are_replayed() {
    on_every_device(|device| {
        let (mut given, mut taken) = (device.zeros::<u32>(2)?, device.zeros::<u32>(4)?);
        let mut graph = device.record(|| {
            let (mut a, mut b) = (device.image::<R32ui>([2, 1])?, device.image::<R32ui>([2, 2])?);
            a.copy_from_buffer(&given)?;
            b.region_mut([0, 1], [2, 1])?.copy_from(&a)?;
            b.copy_to_buffer(&mut taken)
        })?;
        for turn in 1..4 {
            given.write(&[turn, 10 * turn])?;
            graph.replay()?;
            assert_eq!(taken.read()?, [0, 0, turn, 10 * turn]);
        }
        Ok(())
    });
}

#[test]
fn a_copy_that_cannot_be_made_says_why_and_changes_nothing() {
    on_every_device(|device| {
        let (mut image, other) =
            (device.image::<R32ui>([3, 2])?, device.image_array::<R32ui>([2, 3, 2])?);
        image.write(&[7; 6])?;
        assert_refused(image.copy_from(&other), "the source is [2, 3, 2] and the target [3, 2, 1]");
        assert_refused(
            image.copy_from_buffer(&device.zeros(5)?),
            "the source of `copy_from_buffer` has length 5",
        );
        assert_refused(
            image.copy_to_buffer(&mut device.zeros(7)?),
            "the target of `copy_to_buffer` has length 7",
        );
        assert_refused(image.region_mut([0, 0], [2, 2])?.write(&[0; 6]), "has length 6");
        for (corner, size) in [([2, 0], [2, 1]), ([0, 0], [0, 1]), ([0, usize::MAX], [1, 2])] {
            assert_refused(image.region(corner, size), "is empty, or reaches outside 3 x 2");
        }
        assert_refused(other.layer(2), "there are 2 layers, and so no layer 2");
        assert_refused(
            other.level(0)?.face(clsl::Face::PositiveX),
            "only all six layers of a cube",
        );
        assert_refused(
            device.image_array::<R8>([1, 1, 2])?.level(0)?.texture(Filter::Linear, Wrap::Clamp),
            "has several layers",
        );
        let stranger = Device::host()?.image::<R32ui>([3, 2])?;
        assert_refused(image.copy_from(&stranger), "belongs to another device");
        assert_eq!(image.read()?, [7; 6]);
        Ok(())
    });
}
