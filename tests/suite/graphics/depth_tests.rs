//! The choice of depth test, bias, a fragment's own depth, and passes with depths alone.

use super::common::{Mark, Place, Screen};
use super::*;
use crate::support::assert_same;
use clsl::{Compare, Covering, Depth, Face, Filter, R32f, define_shader};

#[test]
fn each_test_keeps_its_own_fragments() {
    use Compare::*;
    // Each bit is whether a depth passes that is less than the image's, equal to it, and greater.
    let tests = [Never, Less, Equal, LessOrEqual, Greater, NotEqual, GreaterOrEqual, Always];
    on_drivers(|device| {
        let (mut image, mut depth) = (device.image::<R32f>([3, 1])?, device.depth_image([3, 1])?);
        let point = &device.upload(&corners(WHOLE))?;
        for (bits, test) in tests.into_iter().enumerate() {
            depth.write(&[0.75, 0.5, 0.25])?;
            let canvas = image.canvas().clear(0.0).depth(&mut depth).depth_test(test);
            device.draw(
                Topology::TriangleStrip.vertices(4),
                canvas,
                Place { point, depth: 0.5 },
                Mark {},
            )?;
            assert_eq!(image.read()?, [0, 1, 2].map(|bit| (bits >> bit & 1) as f32), "{test:?}");
        }
        Ok(())
    });
}

#[test]
fn reversed_depth_clears_to_0_and_keeps_the_greatest() {
    on_drivers(|device| {
        let (mut image, mut depth) = (device.image(SIZE)?, device.depth_image(SIZE)?);
        let (left, top) = ([0.0, 0.0, 8.0, 16.0], [0.0, 0.0, 16.0, 8.0]);
        fill(
            device,
            image.canvas().depth(&mut depth).reversed_depth().clear_depth(),
            left,
            0.75,
            [0.75; 4],
        )?;
        fill(device, image.canvas().depth(&mut depth).reversed_depth(), top, 0.25, [0.25; 4])?;
        let expected =
            picture(
                |it| if is_within(left, it) { 0.75 } else { 0.25 * f32::from(is_within(top, it)) },
            );
        assert_same(&depth.read()?, &expected);
        assert_same(&image.read()?, &Vec::from_iter(expected.iter().map(|it| [*it; 4])));
        Ok(())
    });
}

#[test]
fn a_bias_has_a_constant_part_and_a_part_by_slope() {
    define_shader! {
        ramp (:vertex :use (common)) ((point :vec2))
          (from-pixels point (+ 0.5 (/ (x point) 64)))
    }
    on_drivers(|device| {
        let (mut depth, point) = (device.depth_image(SIZE)?, &device.upload(&corners(WHOLE))?);
        // The least step of a depth from a half to 1 is 2^-24.
        for (constant, slope, shift) in
            [(0, 0.0, 0.0), (1 << 20, 0.0, 1.0 / 16.0), (0, -2.0, -1.0 / 32.0)]
        {
            let canvas = depth.canvas().clear_depth().depth_bias(constant, slope);
            device.draw_depth(Topology::TriangleStrip.vertices(4), canvas, Ramp { point })?;
            let depths = Vec::from_iter(depth.read()?.into_iter().map(|it| [it]));
            assert_close(&depths, &picture(|[x, _]| [0.5 + x / 64.0 + shift]), 1e-4);
        }
        Ok(())
    });
}

#[test]
fn a_fragments_own_depth_is_tested_and_kept() {
    define_shader! {
        slope (:fragment :depth t) ((point :vec2))
          (values 1.0 (- (/ (ffloor (x (frag-coord))) 8) 0.5))
    }
    on_drivers(|device| {
        let (mut image, mut depth) = (device.image::<R32f>(SIZE)?, device.depth_image(SIZE)?);
        shade(device, image.canvas().depth(&mut depth).clear_depth_to(0.5), Slope {})?;
        assert_same(&image.read()?, &picture(|[x, _]| f32::from(x < 9.0)));
        assert_same(&depth.read()?, &picture(|[x, _]| (x.floor() / 8.0 - 0.5).clamp(0.0, 0.5)));
        assert_refused(
            shade(device, image.canvas(), Slope {}),
            "`slope` gives a depth, but the canvas has no depth image",
        );
        Ok(())
    });
}

#[test]
fn depths_alone_are_drawn_into_a_face_with_cutouts_and_a_kernel_finds_the_shadow() {
    define_shader! {
        cutout (:fragment :colors 0) ((point :vec2))
          (when (< (x point) 0.5) (discard))
    }
    define_shader! {
        lit (:compute :workgroup-size (1))
            (&uniform (map :shadow-cube) (light (:array :float) :storage :read-write))
          (dotimes (i 3)
            (setf (aref light i) (sample-compare map (vec3 (- (float i) 0.5) 0 1) 0.5)))
    }
    on_drivers(|device| {
        let (mut cube, mut light) = (device.image_cube::<Depth>(SIDE)?, device.zeros(3)?);
        device.draw(
            Topology::Triangles.vertices(3),
            cube.face_mut(Face::PositiveZ).canvas(),
            Screen {},
            Cutout {},
        )?;
        assert_same(&cube.face(Face::PositiveZ).read()?, &picture(|[x, _]| f32::from(x < 8.0)));
        device.dispatch(
            Covering(1),
            Lit { map: cube.shadow(Filter::Linear, Compare::Less), light: &mut light },
        )?;
        assert_eq!(light.read()?, [1.0, 0.0, 1.0]);
        Ok(())
    });
}
