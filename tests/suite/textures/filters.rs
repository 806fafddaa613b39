//! Sampling, gathering and fetching, in flat images, volumes and arrays.

use super::probes::{Fetched, Flat};
use super::*;
use crate::support::on_every_device;
use clsl::{Covering, R32f, Rgba8, define_shader};

fn samplers() -> impl Iterator<Item = (Filter, Wrap)> {
    let wraps = [Wrap::Clamp, Wrap::Repeat, Wrap::Mirror];
    [Filter::Nearest, Filter::Linear].into_iter().flat_map(move |it| wraps.map(|wrap| (it, wrap)))
}

#[test]
fn a_kernel_samples_under_each_filter_and_wrap() {
    let model = Model::random([4, 3, 1]);
    on_every_device(|device| {
        let mut image = device.image::<Rgba8>([4, 3])?;
        image.write(&model.bytes)?;
        for ((filter, wrap), down) in
            samplers().zip([Wrap::Clamp, Wrap::Mirror].into_iter().cycle())
        {
            let skin = image.texture(filter, wrap).wrap_down(down);
            let run = |size, points: &mut Buffer<_>| device.dispatch(size, Flat { points, skin });
            let expected =
                |[u, v, ..]: Color| model.sample([u, v, 0.5], filter, [wrap, down, wrap]);
            assert_gives(device, &points(), run, PRECISION, expected)?;
        }
        Ok(())
    });
}

#[test]
fn a_volume_is_filtered_through_its_depth_and_an_array_is_not() {
    define_shader! {
        in-volume (:compute :workgroup-size (32) :use (probes))
            (&uniform (points (:array :vec4) :storage :read-write) (skin :texture-3d))
          (probing (p points) (sample skin (swizzle p :xyz)))
    }
    define_shader! {
        in-array (:compute :workgroup-size (32) :use (probes))
            (&uniform (points (:array :vec4) :storage :read-write) (skin :texture-2d-array))
          (probing (p points) (sample skin (* (swizzle p :xyz) (vec3 1 1 3))))
    }
    let model = Model::random([4, 2, 3]);
    on_every_device(|device| {
        let (mut volume, mut array) =
            (device.image_3d::<Rgba8>(model.size)?, device.image_array::<Rgba8>(model.size)?);
        volume.write(&model.bytes)?;
        array.write(&model.bytes)?;
        for (filter, wrap) in samplers() {
            let skin = volume.texture(filter, wrap);
            let run =
                |size, points: &mut Buffer<_>| device.dispatch(size, InVolume { points, skin });
            let expected = |[u, v, w, _]: Color| model.sample([u, v, w], filter, [wrap; 3]);
            assert_gives(device, &points(), run, PRECISION, expected)?;

            let skin = array.texture(filter, wrap);
            let run =
                |size, points: &mut Buffer<_>| device.dispatch(size, InArray { points, skin });
            let middle = |layer: f32| (layer.round().clamp(0.0, 2.0) + 0.5) / 3.0;
            let expected =
                |[u, v, w, _]: Color| model.sample([u, v, middle(3.0 * w)], filter, [wrap; 3]);
            assert_gives(device, &points(), run, PRECISION, expected)?;
        }
        Ok(())
    });
}

#[test]
fn gather_gives_one_channel_of_the_four_texels_around() {
    define_shader! {
        gathered (:compute :workgroup-size (32) :use (probes))
            (&uniform (points (:array :vec4) :storage :read-write) (skin :texture-2d) (layers :texture-2d-array)
                      (channel :uint))
          (probing (p points) (if (< (w p) 0.5) (gather skin (swizzle p :xy)) (gather layers (vec3 (swizzle p :xy) 1) channel)))
    }
    let model = Model::random([4, 3, 2]);
    on_every_device(|device| {
        let mut array = device.image_array::<Rgba8>(model.size)?;
        array.write(&model.bytes)?;
        for (filter, wrap) in samplers() {
            let (skin, layers) =
                (array.layer(0)?.texture(filter, wrap)?, array.texture(filter, wrap));
            let run = |size, points: &mut Buffer<_>| {
                device.dispatch(size, Gathered { points, skin, layers, channel: 2 })
            };
            assert_gives(device, &points(), run, 1e-6, |[u, v, _, which]| {
                let [x, y] = [4.0 * u, 3.0 * v].map(|it| (it - 0.5).floor() as i32);
                let (layer, channel) = if which < 0.5 { (0, 0) } else { (1, 2) };
                let corners = [[x, y + 1], [x + 1, y + 1], [x + 1, y], [x, y]];
                corners.map(|[x, y]| model.texel([x, y, layer], [wrap; 3])[channel])
            })?;
        }
        Ok(())
    });
}

#[test]
fn fetch_gives_one_texel_and_zeros_outside() {
    define_shader! {
        in-both (:compute :workgroup-size (32) :use (probes))
            (&uniform (points (:array :vec4) :storage :read-write) (volume :texture-3d) (array :texture-2d-array))
          (probing (p points) (let ((place (int (swizzle p :xyz))))
                                (* 0.5 (+ (fetch volume place) (fetch array place (int (w p)))))))
    }
    let model = Model::random([3, 2, 2]);
    let range = |side| (-1..=side).chain([1 << 24]).map(|it| it as f32);
    let rows = range(2).flat_map(|z| range(2).map(move |y| (y, z)));
    let places = Vec::from_iter(rows.flat_map(|(y, z)| range(3).map(move |x| [x, y, z, 0.0])));
    let texel =
        |place: [f32; 3]| match (0..3).all(|i| (0.0..model.size[i] as f32).contains(&place[i])) {
            true => model.texel(place.map(|it| it as i32), [Wrap::Clamp; 3]),
            false => [0.0; 4],
        };
    on_every_device(|device| {
        let (mut cells, mut layers) =
            (device.image_3d::<Rgba8>(model.size)?, device.image_array::<Rgba8>(model.size)?);
        cells.write(&model.bytes)?;
        layers.write(&model.bytes)?;
        let (volume, array) = (
            cells.texture(Filter::Linear, Wrap::Repeat),
            layers.texture(Filter::Linear, Wrap::Repeat),
        );
        let run =
            |size, points: &mut Buffer<_>| device.dispatch(size, InBoth { points, volume, array });
        assert_gives(device, &places, run, 1e-6, |[x, y, z, _]| texel([x, y, z]))?;
        let skin = layers.layer(1)?.texture(Filter::Linear, Wrap::Repeat)?;
        let run = |size, points: &mut Buffer<_>| device.dispatch(size, Fetched { points, skin });
        assert_gives(device, &places, run, 1e-6, |[x, y, ..]| texel([x, y, 1.0]))
    });
}

#[test]
fn a_kernel_samples_what_the_one_before_stored_and_so_does_a_graph() {
    define_shader! {
        shift (:compute :workgroup-size (4 1))
            (&uniform (from :texture-2d) (to (:image-2d :r32f) :storage :write))
          (let* ((place (swizzle (global-invocation-id) :xy))
                 (point (/ (+ (float place) (vec2 -0.5 0.5)) (float (texture-size from)))))
            (image-store to place (1+ (x (sample from point)))))
    }
    on_every_device(|device| {
        let (mut a, mut b) = (device.image::<R32f>([4, 1])?, device.image::<R32f>([4, 1])?);
        a.write(&[10.0, 20.0, 30.0, 40.0])?;
        let mut twice = || {
            device.dispatch(
                Covering([4, 1]),
                Shift { from: a.texture(Filter::Nearest, Wrap::Repeat), to: &mut b },
            )?;
            device.dispatch(
                Covering([4, 1]),
                Shift { from: b.texture(Filter::Nearest, Wrap::Repeat), to: &mut a },
            )
        };
        twice()?;
        let mut graph = device.record(twice)?;
        graph.replay()?;
        graph.replay()?;
        assert_eq!(a.read()?, [36.0, 46.0, 16.0, 26.0]);
        Ok(())
    });
}

#[test]
fn a_point_that_is_no_number_gives_some_colour_and_no_fault() {
    let wild = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MAX, -3e9];
    on_every_device(|device| {
        let image = device.image::<Rgba8>([3, 3])?.with_mipmaps()?;
        for (filter, wrap) in samplers() {
            let (mut points, skin) =
                (device.upload(&wild.map(|it| [it; 4]))?, image.texture(filter, wrap));
            device.dispatch(Covering(wild.len()), probes::AtLevel { points: &mut points, skin })?;
            assert!(points.read()?.as_flattened().iter().all(|it| *it == 0.0 || it.is_nan()));
        }
        Ok(())
    });
}
