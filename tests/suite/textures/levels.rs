//! Levels of detail: making them, choosing among them, and asking about them.

use super::probes::{AtLevel, Fetched};
use super::*;
use crate::support::on_every_device;
use clsl::{Covering, Image, Rgba8, Rgba8Srgb, Rgba32f, define_shader};

fn models() -> [Model; 4] {
    [[8, 4, 1], [4, 2, 1], [2, 1, 1], [1, 1, 1]].map(Model::random)
}

fn pyramid(device: &Device) -> Result<Image<Rgba8>> {
    let mut image = device.image([8, 4])?.with_levels(4)?;
    image
        .levels_mut()
        .iter_mut()
        .zip(models())
        .try_for_each(|(level, model)| level.write(&model.bytes))?;
    Ok(image)
}

fn trilinear([u, v]: [f32; 2], level: f32) -> Color {
    let level = level.clamp(0.0, 3.0);
    let at = |level: f32| {
        models()[level as usize].sample([u, v, 0.5], Filter::Linear, [Wrap::Repeat; 3])
    };
    let (low, high) = (at(level.floor()), at(level.ceil()));
    std::array::from_fn(|i| low[i] + level.fract() * (high[i] - low[i]))
}

#[test]
fn a_level_is_chosen_or_blended_and_kept_among_those_there_are() {
    let levels = [-2.0, 0.0, 0.25, 1.0, 1.75, 2.25, 3.0, 9.0].into_iter().cycle();
    let points = Vec::from_iter(
        points().into_iter().zip(levels).map(|([u, v, ..], level)| [u, v, 0.0, level]),
    );
    on_every_device(|device| {
        let image = pyramid(device)?;
        let skin = image.texture(Filter::Linear, Wrap::Repeat);
        let run = |size, points: &mut Buffer<_>| device.dispatch(size, AtLevel { points, skin });
        // Drivers may lean toward the nearer level, to save a fetch.
        assert_gives(device, &points, run, 0.1, |[u, v, _, level]| trilinear([u, v], level))?;
        let skin = skin.level_filter(Filter::Nearest);
        let run = |size, points: &mut Buffer<_>| device.dispatch(size, AtLevel { points, skin });
        assert_gives(device, &points, run, PRECISION, |[u, v, _, level]| {
            trilinear([u, v], level.round())
        })
    });
}

define_shader! {
    sloped (:compute :workgroup-size (32) :use (probes))
        (&uniform (points (:array :vec4) :storage :read-write) (skin :texture-2d))
      (probing (p points) (sample-gradient skin (swizzle p :xy) (vec2 (z p) 0) (vec2 0 (w p))))
}

#[test]
fn the_longer_gradient_chooses_the_level() {
    let gradients =
        [[0.0, 0.0], [0.125, 0.1], [0.25, 0.0], [0.01, 1.0], [-4.0, 0.1]].into_iter().cycle();
    let points = Vec::from_iter(
        points().into_iter().zip(gradients).map(|([u, v, ..], [x, y])| [u, v, x, y]),
    );
    on_every_device(|device| {
        let image = pyramid(device)?;
        let skin = image.texture(Filter::Linear, Wrap::Repeat).level_filter(Filter::Nearest);
        let run = |size, points: &mut Buffer<_>| device.dispatch(size, Sloped { points, skin });
        let expected = |[u, v, x, y]: Color| trilinear([u, v], (8.0 * x.abs()).max(4.0 * y).log2());
        assert_gives(device, &points, run, PRECISION, expected)
    });
}

#[test]
fn anisotropy_keeps_stripes_sharp_at_a_slant() {
    let stripes = Vec::from_iter((0..32 * 32).map(|i| [if i / 32 % 8 < 4 { 255 } else { 0 }; 4]));
    on_every_device(|device| {
        let mut image = device.image::<Rgba8>([32, 32])?;
        image.write(&stripes)?;
        let image = image.with_mipmaps()?;
        let contrast = |most| {
            let skin = image.texture(Filter::Linear, Wrap::Repeat).anisotropy(most);
            let mut points =
                device.upload(&[2.0, 6.0].map(|row| [0.5, row / 32.0, 0.25, 1.0 / 32.0]))?;
            device.dispatch(Covering(2), Sloped { points: &mut points, skin })?;
            points.read().map(|colors| colors[0][0] - colors[1][0])
        };
        let (plain, sharp) = (contrast(1)?, contrast(16)?);
        // Vulkan leaves the filter to the driver, and lavapipe's is far wider than a GPU's.
        let least = if device.info().name.contains("llvmpipe") { 0.1 } else { 0.7 };
        assert!(plain.abs() < 0.02 && sharp > least, "the contrasts are {plain} and {sharp}");
        let skin = image.texture(Filter::Nearest, Wrap::Repeat).anisotropy(4);
        let run = |size, points: &mut Buffer<_>| device.dispatch(size, Sloped { points, skin });
        assert_gives(device, &[[0.5, 0.05, 0.25, 1.0 / 32.0]], run, PRECISION, |_| [0.5; 4])?;
        Ok(())
    });
}

#[test]
fn a_shader_asks_for_sizes_and_fetches_from_a_level() {
    define_shader! {
        measure (:compute :workgroup-size (1))
            (&uniform (flat :texture-2d) (volume :texture-3d) (array :texture-2d-array) (cube :texture-cube)
                      (sizes (:array :uvec4) :storage :read-write))
          (let* ((level (x (global-invocation-id))) (at (* 4 level)))
            (setf (aref sizes at) (uvec4 (texture-size flat level) 0 (texture-levels flat))
                  (aref sizes (+ at 1)) (uvec4 (texture-size volume level) (texture-levels volume))
                  (aref sizes (+ at 2)) (uvec4 (texture-size array level) (texture-levels array))
                  (aref sizes (+ at 3)) (uvec4 (texture-size cube level) 0 (texture-levels cube))))
    }
    on_every_device(|device| {
        let (image, cells) =
            (pyramid(device)?, device.image_3d::<Rgba8>([2, 3, 5])?.with_levels(3)?);
        let layers = device.image_array::<Rgba8>([5, 2, 3])?.with_levels(2)?;
        let (faces, mut sizes) = (device.image_cube::<Rgba8>(4)?, device.zeros(12)?);
        let (filter, wrap) = (Filter::Linear, Wrap::Clamp);
        let (flat, volume, array) = (
            image.texture(filter, wrap),
            cells.texture(filter, wrap),
            layers.texture(filter, wrap),
        );
        device.dispatch(
            Covering(3),
            Measure { flat, volume, array, cube: faces.texture(filter), sizes: &mut sizes },
        )?;
        let expected = [
            [[8, 4, 0, 4], [2, 3, 5, 3], [5, 2, 3, 2], [4, 4, 0, 1]],
            [[4, 2, 0, 4], [1, 1, 2, 3], [2, 1, 3, 2], [0, 0, 0, 1]],
            [[2, 1, 0, 4], [1, 1, 1, 3], [0, 0, 0, 2], [0, 0, 0, 1]],
        ];
        assert_eq!(sizes.read()?, expected.as_flattened());

        let places = [
            [3.0, 1.0, 0.0, 1.0],
            [4.0, 1.0, 0.0, 1.0],
            [0.0, 0.0, 0.0, 4.0],
            [0.0, 0.0, 0.0, -1.0],
        ];
        let run =
            |size, points: &mut Buffer<_>| device.dispatch(size, Fetched { points, skin: flat });
        let expected = |[x, ..]: Color| {
            if x == 3.0 { models()[1].texel([3, 1, 0], [wrap; 3]) } else { [0.0; 4] }
        };
        assert_gives(device, &places, run, 1e-6, expected)
    });
}

/// Checks each of `levels` against the one before. The layers of an array stay apart.
#[track_caller]
fn assert_mipmaps(levels: impl Iterator<Item = Result<Model>>, sizes: &[[usize; 3]]) -> Result<()> {
    let levels = levels.collect::<Result<Vec<_>>>()?;
    assert_eq!(Vec::from_iter(levels.iter().map(|it| it.size)), sizes);
    for (above, Model { size, bytes }) in levels.iter().zip(&levels[1..]) {
        for (i, actual) in bytes.iter().enumerate() {
            let place = [i % size[0], i / size[0] % size[1], i / (size[0] * size[1])];
            let centre = [0, 1, 2].map(|axis| (place[axis] as f32 + 0.5) / size[axis] as f32);
            // The mean of a linear sample in each half of the texel, along each axis that shrinks.
            let sample = |corner: usize| {
                let point = [0, 1, 2].map(|axis| {
                    let side = if corner >> axis & 1 == 0 { -0.25 } else { 0.25 };
                    centre[axis]
                        + if above.size[axis] > size[axis] { side / size[axis] as f32 } else { 0.0 }
                });
                above.sample(point, Filter::Linear, [Wrap::Clamp; 3])
            };
            let expected = [0, 1, 2, 3].map(|channel| {
                (0..8).map(|corner| sample(corner)[channel]).sum::<f32>() * 255.0 / 8.0
            });
            let is_close =
                actual.iter().zip(expected).all(|(a, b)| (f32::from(*a) - b).abs() <= 2.5);
            assert!(is_close, "at {place:?} of {size:?} it is {actual:?}, not {expected:?}");
        }
    }
    Ok(())
}

#[test]
fn each_mipmap_is_the_level_before_filtered() {
    macro_rules! check {
        ($image:expr, $sizes:expr) => {
            let mut image = $image?;
            image.write(&Model::random($sizes[0]).bytes)?;
            let image = image.with_mipmaps()?;
            assert_eq!(image.read()?, Model::random($sizes[0]).bytes);
            let model = |level| {
                image.level(level).and_then(|it| Ok(Model { size: it.size(), bytes: it.read()? }))
            };
            assert_mipmaps((0..image.levels()).map(model), &$sizes)?;
        };
    }
    on_every_device(|device| {
        check!(device.image::<Rgba8>([11, 4]), [[11, 4, 1], [5, 2, 1], [2, 1, 1], [1, 1, 1]]);
        check!(device.image_3d::<Rgba8>([4, 2, 8]), [[4, 2, 8], [2, 1, 4], [1, 1, 2], [1, 1, 1]]);
        check!(device.image_3d::<Rgba8>([3, 2, 5]), [[3, 2, 5], [1, 1, 2], [1, 1, 1]]);
        check!(device.image_cube::<Rgba8>(3), [[3, 3, 6], [1, 1, 6]]);
        check!(device.image_array::<Rgba8>([4, 2, 8]), [[4, 2, 8], [2, 1, 8], [1, 1, 8]]);
        check!(device.image_cube::<Rgba8>(4), [[4, 4, 6], [2, 2, 6], [1, 1, 6]]);
        Ok(())
    });
}

#[test]
fn the_last_mipmap_is_near_the_mean_however_odd_the_sides() {
    on_every_device(|device| {
        for side in [3, 15, 63, 100] {
            let mut image = device.image::<Rgba8>([side; 2])?;
            image.write(&Vec::from_iter(
                (0..side * side).map(|at| [if at % side < side / 3 { 255 } else { 0 }; 4]),
            ))?;
            let image = image.with_mipmaps()?;
            let [mean, ..] = image.level(image.levels() - 1)?.read()?[0];
            assert!(mean.abs_diff(85) <= 12, "a third of {side} gave {mean}");
        }
        Ok(())
    });
}

#[test]
fn mipmaps_average_light_and_are_made_again_at_each_replay() {
    on_every_device(|device| {
        let mut image = device.image::<Rgba8Srgb>([2, 1])?.with_levels(2)?;
        let mut graph = device.record(|| image.make_mipmaps())?;
        image.write(&[[0; 4], [255; 4]])?;
        graph.replay()?;
        let [red, .., alpha] = image.level(1)?.read()?[0];
        assert!(red.abs_diff(188) <= 1 && alpha.abs_diff(128) <= 1, "{red} and {alpha}");

        let mut wide = device.image::<Rgba32f>([2, 1])?;
        wide.write(&[[1e6, -2.0, 0.0, 1.0], [3e6, 4.0, 0.5, 1.0]])?;
        assert_eq!(wide.with_mipmaps()?.level(1)?.read()?, [[2e6, 1.0, 0.25, 1.0]]);
        Ok(())
    });
}

#[test]
fn levels_that_cannot_be_are_refused() {
    on_every_device(|device| {
        let image = device.image::<Rgba8>([5, 2])?;
        assert_refused(image.level(1), "no level 1. `with_levels` and `with_mipmaps` give it more");
        for count in [0, 4, usize::MAX] {
            assert_refused(image.with_levels(count), "an image of 5 x 2 has from 1 to 3 levels");
        }
        assert_refused(device.image_array::<Rgba8>([1, 1, 1 << 20]), "max_image_layers");
        assert_refused(device.image_cube::<Rgba8>(0), "has a side of 0");
        assert_refused(
            device.image_3d::<clsl::Depth>([2; 3]),
            "no device has a 3-D image of depths",
        );
        Ok(())
    });
}
