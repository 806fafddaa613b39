//! Depths, read as they are and compared with.

use super::probes::{Fetched, Flat};
use super::*;
use crate::support::on_every_device;
use clsl::{Compare, Depth, Face, define_shader};

const DEPTHS: [f32; 4] = [0.25, 0.5, 0.75, 1.0];

#[test]
fn depths_are_sampled_and_fetched_as_red() {
    on_every_device(|device| {
        let mut image = device.depth_image([2, 2])?;
        assert_eq!(image.read()?, [1.0; 4]);
        image.write(&DEPTHS)?;
        let skin = image.texture(Filter::Nearest, Wrap::Clamp);
        let expected = |[x, y, ..]: Color| {
            [DEPTHS[usize::from(x > 0.5) + 2 * usize::from(y > 0.5)], 0.0, 0.0, 1.0]
        };
        let run = |size, points: &mut Buffer<_>| device.dispatch(size, Flat { points, skin });
        assert_gives(device, &points(), run, 0.0, expected)?;
        let run = |size, points: &mut Buffer<_>| device.dispatch(size, Fetched { points, skin });
        assert_gives(device, &[[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0]], run, 0.0, expected)
    });
}

#[test]
fn each_comparison_is_made_at_each_texel_and_then_filtered() {
    define_shader! {
        lit (:compute :workgroup-size (32) :use (probes))
            (&uniform (points (:array :vec4) :storage :read-write) (map :shadow-2d))
          (probing (p points) (if (= (w p) 0)
                                  (vec4 (sample-compare map (swizzle p :xy) (z p)))
                                  (gather-compare map (swizzle p :xy) (z p))))
    }
    use Compare::*;
    type Holds = fn(&f32, &f32) -> bool;
    let tests: [(Compare, Holds); 8] = [
        (Never, |_, _| false),
        (Less, f32::lt),
        (Equal, f32::eq),
        (LessOrEqual, f32::le),
        (Greater, f32::gt),
        (NotEqual, f32::ne),
        (GreaterOrEqual, f32::ge),
        (Always, |_, _| true),
    ];
    let points =
        [0.0, 1.0].map(|gathers| [0.1, 0.5, 0.6, 1.0].map(|depth| [0.375, 0.625, depth, gathers]));
    on_every_device(|device| {
        let mut image = device.depth_image([2, 2])?;
        image.write(&DEPTHS)?;
        for ((compare, holds), filter) in
            tests.into_iter().flat_map(|it| [(it, Filter::Nearest), (it, Filter::Linear)])
        {
            let map = image.shadow(filter, compare);
            let run = |size, points: &mut Buffer<_>| device.dispatch(size, Lit { points, map });
            assert_gives(
                device,
                points.as_flattened(),
                run,
                PRECISION,
                |[_, _, depth, gathers]| {
                    let [a, b, c, d] = DEPTHS.map(|texel| f32::from(holds(&depth, &texel)));
                    match filter {
                        _ if gathers == 1.0 => [c, d, b, a],
                        Filter::Nearest => [c; 4],
                        _ => [0.25 * (0.75 * a + 0.25 * b) + 0.75 * (0.75 * c + 0.25 * d); 4],
                    }
                },
            )?;
        }
        Ok(())
    });
}

#[test]
fn arrays_and_cubes_of_depths_are_compared_with() {
    define_shader! {
        lit (:compute :workgroup-size (32) :use (probes))
            (&uniform (points (:array :vec4) :storage :read-write) (cascades :shadow-2d-array) (around :shadow-cube))
          (probing (p points) (vec4 (sample-compare cascades (vec3 0.5 0.5 (x p)) (w p))
                                    (sample-compare around (swizzle p :xyz) (w p))
                                    (float (z (texture-size cascades)))
                                    (x (gather-compare cascades (vec3 0.5 0.5 (x p)) (w p)))))
    }
    let points = [0.1, 0.4, 0.6].map(|depth| [[1.0, 0.0, 0.0, depth], [0.0, 0.0, -1.0, depth]]);
    on_every_device(|device| {
        let (mut layers, mut cube) =
            (device.image_array::<Depth>([1, 1, 2])?, device.image_cube::<Depth>(2)?);
        layers.write(&[0.25, 0.5])?;
        cube.face_mut(Face::NegativeZ).write(&[0.5; 4])?;
        let (cascades, around) = (
            layers.shadow(Filter::Linear, Compare::Less),
            cube.shadow(Filter::Linear, Compare::Less),
        );
        let run =
            |size, points: &mut Buffer<_>| device.dispatch(size, Lit { points, cascades, around });
        assert_gives(device, points.as_flattened(), run, 1e-6, |[x, .., depth]| {
            let (layer, face) = if x == 1.0 { (0.5, 1.0) } else { (0.25, 0.5) };
            [f32::from(depth < layer), f32::from(depth < face), 2.0, f32::from(depth < layer)]
        })
    });
}

#[test]
fn a_depth_that_is_written_or_copied_is_kept_from_0_to_1() {
    let (wild, tame) = ([-1.0, 0.5, 7.0, f32::NAN], [0.0, 0.5, 1.0, 0.0]);
    on_every_device(|device| {
        let (mut a, mut b) = (device.depth_image([2, 2])?, device.depth_image([2, 2])?);
        a.write(&wild)?;
        b.copy_from_buffer(&device.upload(&wild)?)?;
        assert_eq!([a.read()?, b.read()?], [tame; 2]);
        b.region_mut([0, 1], [2, 1])?.copy_from(a.region([0, 0], [2, 1])?)?;
        b.region_mut([1, 0], [1, 1])?.write(&[0.75])?;
        assert_eq!(b.read()?, [0.0, 0.75, 0.0, 0.5]);
        assert_eq!(b.region([1, 0], [1, 2])?.read()?, [0.75, 0.5]);
        Ok(())
    });
}
