//! What a shader sees in each format, and what it leaves there.

use super::probes::Flat;
use super::*;
use crate::support::on_every_device;
use clsl::*;

#[test]
fn each_format_is_sampled_as_red_green_blue_and_alpha() {
    let light = |byte: f32| ((byte / 255.0 + 0.055) / 1.055).powf(2.4);
    let half = f16::from_f32;
    on_every_device(|device| {
        macro_rules! check {
            ($($format:ident $texel:expr => $color:expr;)*) => {$(
                let mut image = device.image::<$format>([3, 1])?;
                image.write(&[$texel; 3])?;
                assert_eq!(image.read()?, [$texel; 3]);
                // A browser need not filter floats of 32 bits.
                let filter = if stringify!($format).contains("32") { Filter::Nearest } else { Filter::Linear };
                let skin = image.texture(filter, Wrap::Clamp);
                let run = |size, points: &mut Buffer<_>| device.dispatch(size, Flat { points, skin });
                assert_gives(device, &[[0.4; 4]], run, 0.004, |_| $color)?;
            )*};
        }
        check! {
            R8 51 => [0.2, 0.0, 0.0, 1.0];
            Rg8 [51, 102] => [0.2, 0.4, 0.0, 1.0];
            Bgra8 [51, 102, 153, 204] => [0.6, 0.4, 0.2, 0.8];
            Rgba8Srgb [51, 102, 153, 204] => [light(51.0), light(102.0), light(153.0), 0.8];
            Bgra8Srgb [51, 102, 153, 204] => [light(153.0), light(102.0), light(51.0), 0.8];
            R16f half(-2.5) => [-2.5, 0.0, 0.0, 1.0];
            Rg16f [half(3.0), half(0.5)] => [3.0, 0.5, 0.0, 1.0];
            Rgba16f [1.0, 2.0, 3.0, 4.0].map(half) => [1.0, 2.0, 3.0, 4.0];
            R32f 100.25 => [100.25, 0.0, 0.0, 1.0];
            Rg32f [7.0, -8.0] => [7.0, -8.0, 0.0, 1.0];
        }
        Ok(())
    });
}

#[test]
fn srgb_is_filtered_as_light() {
    on_every_device(|device| {
        let mut image = device.image::<Rgba8Srgb>([2, 1])?;
        image.write(&[[0; 4], [255; 4]])?;
        let skin = image.texture(Filter::Linear, Wrap::Clamp);
        let run = |size, points: &mut Buffer<_>| device.dispatch(size, Flat { points, skin });
        assert_gives(device, &[[0.5; 4]], run, PRECISION, |_| [0.5; 4])
    });
}

#[test]
fn a_kernel_stores_and_loads_one_and_two_channels() {
    define_shader! {
        store (:compute :workgroup-size (1))
            (&uniform (a (:image-2d :r8) :storage :write) (b (:image-2d :rg8) :storage :write)
                      (c (:image-2d :r16f) :storage :write) (d (:image-2d :rg16f) :storage :write))
          (image-store a (uvec2 1 0) 0.2)
          (image-store b (uvec2 1 0) (vec2 0.4 9))
          (image-store c (uvec2 1 0) -1.5)
          (image-store d (uvec2 1 0) (vec2 0.25 100))
    }
    define_shader! {
        total (:compute :workgroup-size (1))
            (&uniform (b (:image-2d :rg8) :storage :read) (d (:image-2d :rg16f) :storage :read)
                      (sum (:image-2d :rg32f) :storage :write))
          (image-store sum (uvec2 0) (+ (image-load b (uvec2 1 0)) (image-load d (uvec2 1 0))))
    }
    on_every_device(|device| {
        let (mut a, mut b) = (device.image([3, 1])?, device.image([3, 1])?);
        let (mut c, mut d, mut sum) =
            (device.image([2, 1])?, device.image([2, 1])?, device.image([1, 1])?);
        device.dispatch(Covering(1), Store { a: &mut a, b: &mut b, c: &mut c, d: &mut d })?;
        assert_eq!((a.read()?, b.read()?), (vec![0, 51, 0], vec![[0, 0], [102, 255], [0, 0]]));
        assert_eq!((c.read()?[1].to_f32(), d.read()?[1].map(f16::to_f32)), (-1.5, [0.25, 100.0]));
        device.dispatch(Covering(1), Total { b: &b, d: &d, sum: &mut sum })?;
        let [x, y] = sum.read()?[0];
        assert!((x - 0.65).abs() < 1e-3 && y == 101.0, "{x} and {y}");
        Ok(())
    });
}
