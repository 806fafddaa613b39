//! Images as Rust makes, writes and reads them.

use super::{assert_refused, counting};
use crate::support::*;
use clsl::{Device, ImageFormat, Invocations, Result, define_shader};
use clsl::{R32f, R32i, R32ui, Rgba8, Rgba16f, Rgba32f};

fn round_trip<F: ImageFormat>(device: &Device) -> Result<()> {
    let mut texels = vec![bytemuck::Zeroable::zeroed(); 7 * 5 * 3];
    let bytes = |texels: &[F::Texel]| bytemuck::cast_slice::<_, u8>(texels).to_vec();
    let (mut flat, mut deep) = (device.image::<F>([7, 15])?, device.image_3d::<F>([7, 5, 3])?);
    assert_eq!((flat.size(), deep.size()), ([7, 15], [7, 5, 3]));
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..2 {
        assert_same(&bytes(&flat.read()?), &bytes(&texels));
        assert_same(&bytes(&deep.read()?), &bytes(&texels));
        random.fill(bytemuck::cast_slice_mut(&mut texels));
        flat.write(&texels)?;
        deep.write(&texels)?;
    }
    Ok(())
}

#[test]
fn each_format_starts_at_zero_and_keeps_its_bits() {
    let formats = [
        round_trip::<Rgba8>,
        round_trip::<Rgba16f>,
        round_trip::<Rgba32f>,
        round_trip::<R32f>,
        round_trip::<R32ui>,
        round_trip::<R32i>,
    ];
    on_every_device(|device| formats.iter().try_for_each(|round_trip| round_trip(device)));
}

#[test]
fn an_image_larger_than_a_staging_buffer_arrives_in_order() {
    define_shader! {
        pick-texel (:compute :workgroup-size (1))
            (&uniform (volume (:image-3d :r32ui) :storage :read)
                      (picked :uint :storage :read-write)
                      (at :uvec3))
          (setf picked (image-load volume at))
    }
    let texels = counting(250 * 333 * 60);
    on_every_device(|device| {
        let (mut volume, mut picked) = (device.image_3d([250, 333, 60])?, device.zeros(1)?);
        volume.write(&texels)?;
        for at @ [x, y, z] in [[3, 2, 1], [249, 125, 50], [0, 127, 50], [249, 332, 59]] {
            device
                .dispatch(Invocations(1), PickTexel { volume: &volume, picked: &mut picked, at })?;
            assert_eq!(picked.read()?, [x + 250 * (y + 333 * z)]);
        }
        assert_same(&volume.read()?, &texels);
        Ok(())
    });
}

#[test]
fn writes_and_dispatches_on_images_keep_their_order() {
    define_shader! {
        shift-left (:compute :workgroup-size (8 8))
            (&uniform (before (:image-2d :r32ui) :storage :read)
                      (after (:image-2d :r32ui) :storage :write))
          (let ((at (swizzle (global-invocation-id) :xy)))
            (image-store after at (1+ (image-load before (mod (+ at (uvec2 1 0)) (image-size before))))))
    }
    on_every_device(|device| {
        let (mut before, mut after) = (device.image([20, 3])?, device.image([20, 3])?);
        before.write(&counting(60))?;
        for _ in 0..41 {
            device
                .dispatch(Invocations([20, 3]), ShiftLeft { before: &before, after: &mut after })?;
            before.write(&[0; 60])?;
            std::mem::swap(&mut before, &mut after);
        }
        let expected: Vec<_> = (0..60).map(|i| i / 20 * 20 + (i + 1) % 20 + 41).collect();
        assert_same(&before.read()?, &expected);
        let theirs = Device::host()?.image([1, 1])?;
        let outcome =
            device.dispatch(Invocations(1), ShiftLeft { before: &theirs, after: &mut after });
        assert_refused!(outcome, WrongDevice, "`before`");
        Ok(())
    });
}

#[test]
fn bad_sizes_are_refused_and_change_nothing() {
    on_every_device(|device| {
        let limits = device.info().limits;
        assert_refused!(device.image::<Rgba8>([4, 0]), Invalid, "[4, 0]");
        assert_refused!(device.image_3d::<R32f>([0, 4, 4]), Invalid, "side of 0");
        let outcome = device.image::<Rgba8>([1, limits.max_image_size_2d as usize + 1]);
        assert_refused!(outcome, Limit, "height", "max_image_size_2d");
        assert_refused!(device.image_3d::<R32f>([1, 1, usize::MAX]), Limit, "max_image_size_3d");
        let mut image = device.image::<R32ui>([2, 2])?;
        image.write(&[1, 2, 3, 4])?;
        assert_refused!(image.write(&[0; 3]), Length, "length 3", "length 4");
        assert_eq!(image.read()?, [1, 2, 3, 4]);
        Ok(())
    });
}

#[test]
fn images_cross_to_and_from_the_image_crate() {
    use image::{ImageBuffer, Luma, Rgba, RgbaImage};
    on_every_device(|device| {
        let picture = RgbaImage::from_fn(3, 2, |x, y| Rgba([x as u8, y as u8, 7, 255]));
        let image = device.upload_image(&picture)?;
        assert_eq!((image.size(), image.read()?[5]), ([3, 2], [2, 1, 7, 255]));
        assert_eq!(image.to_image()?, picture);
        let with_spare_room =
            ImageBuffer::<Luma<f32>, _>::from_raw(2, 1, vec![0.5, 1.5, 9.0]).unwrap();
        assert_eq!(device.upload_image(&with_spare_room)?.to_image()?.into_raw(), [0.5, 1.5]);
        assert_refused!(device.upload_image(&RgbaImage::new(0, 0)), Invalid);
        Ok(())
    });
}

#[test]
fn the_feature_image_can_save_a_png() -> anyhow::Result<()> {
    let picture = image::RgbaImage::from_fn(3, 2, |x, y| image::Rgba([x as u8, y as u8, 7, 255]));
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("saved.png");
    clsl::Device::host()?.upload_image(&picture)?.to_image()?.save(&path)?;
    assert!(std::fs::read(&path)?.starts_with(b"\x89PNG"));
    assert_eq!(image::open(&path)?.into_rgba8(), picture);
    Ok(())
}
