//! Draws that cannot be made, and indices that lead nowhere.

use super::common::{Mark, Place};
use super::*;
use crate::support::assert_same;
use clsl::{Blend, Covering, Error, Features, R32f, R32ui, define_shader};

#[test]
fn a_short_input_is_named_and_nothing_is_drawn_or_cleared() {
    define_shader! {
        shift (:vertex :use (common))
            ((point :vec2) (by :vec2 :per :instance) &uniform (origin :vec2 :storage :read))
          (from-pixels (+ origin point by) 0.0)
    }
    on_drivers(|device| {
        let mut image = device.image::<R32f>(SIZE)?;
        let (point, by) = (&device.upload(&corners(WHOLE))?, &device.zeros(2)?);
        let (origin, strip) = (&device.zeros(1)?, Topology::TriangleStrip);
        let indices = device.upload(&[0u32, 1, 2])?;
        let per_vertex =
            "the per-vertex input `point` of shader `shift` has length 4, but length 5";
        let per_instance =
            "the per-instance input `by` of shader `shift` has length 2, but length 3";
        for (geometry, expected) in [
            (strip.vertices(5), per_vertex),
            (strip.vertices(4).instances(3), per_instance),
            (strip.indexed(&indices).instances(3), per_instance),
            (strip.vertices(usize::MAX), "the number of vertices for shader `shift`"),
            (strip.vertices(4).instances(usize::MAX), "the number of instances for shader `shift`"),
        ] {
            let (canvas, shift) = (image.canvas().clear(5.0), Shift { point, by, origin });
            assert_refused(device.draw(geometry, canvas, shift, Mark {}), expected);
        }
        assert_same(&image.read()?, &picture(|_| 0.0));
        Ok(())
    });
}

#[test]
fn an_index_out_of_range_reads_zeros_and_not_the_rest_of_the_buffer() {
    let points = [[9.0, 9.0], [14.0, 2.0], [3.0, 13.0], [16.0, 16.0]];
    let triangle = [points[1], points[2], [0.0; 2]];
    let expected = picture(|pixel| weights(triangle, pixel).map_or(0.0, |_| 1.0));
    on_drivers(|device| {
        let (mut image, points) = (device.image::<R32f>(SIZE)?, device.upload(&points)?);
        for bad in [2, 1000, 1 << 29, 1 << 31, u32::MAX - 1, u32::MAX] {
            let indices = device.upload(&[0, 1, bad])?;
            let place = Place { point: &points.slice(1..3)?, depth: 0.0 };
            let canvas = image.canvas().clear(0.0);
            device.draw(Topology::Triangles.indexed(&indices), canvas, place, Mark {})?;
            println!("with index {bad}");
            assert_same(&image.read()?, &expected);
        }
        Ok(())
    });
}

#[test]
fn a_depth_image_must_be_there_and_of_the_same_size() {
    on_drivers(|device| {
        let mut image = device.image([16, 8])?;
        for [width, height] in [[8, 16], [16, 9], [15, 8]] {
            let mut depth = device.depth_image([width, height])?;
            let outcome = fill(device, image.canvas().depth(&mut depth), WHOLE, 0.0, [1.0; 4]);
            assert_refused(
                outcome,
                &format!("is 16 x 8, but the depth image is {width} x {height}"),
            );
        }
        let outcome = fill(device, image.canvas().clear_depth(), WHOLE, 0.0, [1.0; 4]);
        assert_refused(outcome, "`clear_depth`, but no depth image");
        assert_refused(device.depth_image([4, 0]), "has a side of 0");
        assert_refused(device.depth_image([usize::MAX, 1]), "max_image_size_2d");
        assert_same(&image.read()?, &[[0.0; 4]; 16 * 8]);
        Ok(())
    });
}

#[test]
fn a_blend_must_suit_the_format() {
    define_shader! { one (:fragment) () (uint 1) }
    on_drivers(|device| {
        let (point, geometry) = (&device.zeros(1)?, Topology::Points.vertices(1));
        let (mut counts, mut heights) = (device.image::<R32ui>(SIZE)?, device.image::<R32f>(SIZE)?);
        let canvas = counts.canvas().blend(Blend::Add);
        let outcome = device.draw(geometry, canvas, Place { point, depth: 0.0 }, One {});
        assert_refused(
            outcome,
            "`Blend::Add` cannot draw on an image of R32ui, which holds integers",
        );
        let canvas = heights.canvas().blend(Blend::Alpha);
        let outcome = device.draw(geometry, canvas, Place { point, depth: 0.0 }, Mark {});
        assert_refused(
            outcome,
            "`Blend::Alpha` cannot draw on an image of R32f, which has no alpha",
        );
        Ok(())
    });
}

#[test]
fn all_that_a_draw_uses_must_be_on_its_device() {
    on_drivers(|device| {
        let other = &if device.info().kind.is_wgpu() { Device::wgpu()? } else { Device::vulkan()? };
        let subjects = ["indices for shader `place`", "image to draw on", "depth image", "`place`"];
        for (stranger, subject) in subjects.into_iter().enumerate() {
            let owner = |part| if part == stranger { other } else { device };
            let (indices, mut image) = (owner(0).zeros::<u32>(1)?, owner(1).image::<R32f>(SIZE)?);
            let (mut depth, point) = (owner(2).depth_image(SIZE)?, owner(3).zeros(1)?);
            let (canvas, place) =
                (image.canvas().depth(&mut depth), Place { point: &point, depth: 0.0 });
            let outcome = device.draw(Topology::Points.indexed(&indices), canvas, place, Mark {});
            assert_refused(outcome, &format!("{subject} belongs to another device"));
        }
        assert_refused(device.dispatch(Covering(1), Mark {}), "is drawn and not dispatched");
        Ok(())
    });
}

const NO_DRAWING: &str = "neither the host nor a device from `without_graphics()` rasterises. \
                          Draw on a GPU from `Device::new()`, or on `Device::vulkan()`";

#[test]
fn the_host_says_that_it_does_not_rasterise_and_supports_foretells_it() {
    crate::support::on_every_device(|device| {
        let can_draw = crate::support::has_driver(device.info());
        assert_eq!([device.supports::<Place>(), device.supports::<Mark>()], [can_draw; 2]);
        if !can_draw {
            let outcome = fill(device, device.image(SIZE)?.canvas(), WHOLE, 0.0, [1.0; 4]);
            assert!(matches!(
                outcome,
                Err(Error::MissingFeature { missing: Features::GRAPHICS, .. })
            ));
            assert_refused(outcome, NO_DRAWING);
            assert_refused(device.multisampled::<R32f, 4>(SIZE), NO_DRAWING);
        }
        Ok(())
    });
}

#[test]
fn a_device_without_graphics_sorts_but_does_not_draw() -> clsl::Result<()> {
    let device = clsl::Device::without_graphics()?;
    let mut keys = device.upload(&[3u32, 1, 2])?;
    clsl::algorithms::sort(&mut keys)?;
    assert_eq!(keys.read()?, [1, 2, 3]);
    assert_refused(fill(&device, device.image(SIZE)?.canvas(), WHOLE, 0.0, [1.0; 4]), NO_DRAWING);
    Ok(())
}
