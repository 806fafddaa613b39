//! The depth test.

use super::*;
use crate::support::assert_same;
use clsl::{Filter, R32f, Wrap, define_shader};

const RED: Color = [1.0, 0.0, 0.0, 1.0];
const GREEN: Color = [0.0, 1.0, 0.0, 1.0];
const LEFT: [f32; 4] = [0.0, 0.0, 6.0, 16.0];

#[test]
fn the_nearest_wins_and_of_equals_the_last() {
    let mut random = fastrand::Rng::with_seed(3);
    let layer = |index: u8| {
        let [left, top] = [(); 2].map(|()| f32::from(random.u8(..12)));
        ([left, top, left + 5.0, top + 4.0], f32::from(random.u8(..=4)) / 4.0, [index.into(); 4])
    };
    let layers: Vec<_> = (1..40).map(layer).collect();
    let nearest = picture(|pixel| {
        let over = layers.iter().rev().filter(|layer| is_within(layer.0, pixel));
        over.min_by(|a, b| a.1.total_cmp(&b.1)).map_or((1.0, [0.0; 4]), |layer| (layer.1, layer.2))
    });
    let (depths, colors): (Vec<_>, Vec<_>) = nearest.into_iter().unzip();
    on_drivers(|device| {
        let (mut image, mut depth) = (device.image(SIZE)?, device.depth_image(SIZE)?);
        for &(rectangle, z, color) in &layers {
            fill(device, image.canvas().depth(&mut depth), rectangle, z, color)?;
        }
        assert_same(&image.read()?, &colors);
        assert_same(&depth.read()?, &depths);
        Ok(())
    });
}

#[test]
fn depth_can_be_tested_and_not_written_and_is_cleared_apart_from_colour() {
    fn split<T: Copy>(left: T, right: T) -> Vec<T> {
        picture(|pixel| if is_within(LEFT, pixel) { left } else { right })
    }
    on_drivers(|device| {
        let (mut image, mut depth) = (device.image(SIZE)?, device.depth_image(SIZE)?);
        fill(device, image.canvas().depth(&mut depth), LEFT, 0.25, RED)?;
        fill(device, image.canvas().depth_test_only(&mut depth), WHOLE, 0.5, GREEN)?;
        assert_same(&image.read()?, &split(RED, GREEN));
        assert_same(&depth.read()?, &split(0.25, 1.0));

        fill(device, image.canvas().clear([0.5; 4]).depth(&mut depth), WHOLE, 0.5, RED)?;
        assert_same(&image.read()?, &split([0.5; 4], RED));
        fill(device, image.canvas().depth(&mut depth).clear_depth(), LEFT, 0.75, GREEN)?;
        assert_same(&image.read()?, &split(GREEN, RED));
        assert_same(&depth.read()?, &split(0.75, 1.0));
        Ok(())
    });
}

#[test]
fn what_is_outside_zero_to_one_is_clipped() {
    on_drivers(|device| {
        let mut image = device.image(SIZE)?;
        for depth in [-0.25, 1.25] {
            fill(device, image.canvas(), WHOLE, depth, RED)?;
        }
        assert_same(&image.read()?, &picture(|_| [0.0; 4]));
        Ok(())
    });
}

#[test]
fn a_later_draw_samples_the_depths() {
    define_shader! {
        shadow (:fragment) ((point :vec2) &uniform (depths :texture-2d))
          (x (sample depths point))
    }
    on_drivers(|device| {
        let (mut image, mut depth) = (device.image(SIZE)?, device.depth_image(SIZE)?);
        fill(device, image.canvas().depth(&mut depth), LEFT, 0.25, RED)?;
        let mut copy = device.image::<R32f>(SIZE)?;
        let shadow = Shadow { depths: depth.texture(Filter::Nearest, Wrap::Clamp) };
        shade(device, copy.canvas(), shadow)?;
        assert_same(
            &copy.read()?,
            &picture(|pixel| if is_within(LEFT, pixel) { 0.25 } else { 1.0 }),
        );
        Ok(())
    });
}
