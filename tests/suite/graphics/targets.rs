//! What can be drawn on: several images, layers, faces and levels, samples, and parts of a canvas.

use super::common::{Mark, Paint, Place, Screen};
use super::*;
use crate::support::assert_same;
use clsl::*;

const SCREEN: fn() -> Geometry<'static> = || Topology::Triangles.vertices(3);

#[test]
fn each_of_several_images_has_its_own_colour_clearing_and_blend() {
    define_shader! {
        three (:fragment :colors 3) ()
          (values (vec4 0.2 0.4 0.6 1) (vec2 1 2) (uint (x (frag-coord))))
    }
    let left = [0.0, 0.0, 4.0, 16.0];
    on_drivers(|device| {
        let (mut a, mut b) = (device.image::<Bgra8>(SIZE)?, device.image::<Rg16f>(SIZE)?);
        let (mut c, mut depth) = (device.image::<R32ui>(SIZE)?, device.depth_image(SIZE)?);
        let added = b.canvas().clear([10.0, 20.0]).blend(Blend::Add);
        let canvas = a.canvas().and(added).and(c.canvas().clear(99)).depth(&mut depth);
        let place = Place { point: &device.upload(&corners(left))?, depth: 0.5 };
        device.draw(Topology::TriangleStrip.vertices(4), canvas, place, Three {})?;
        let is_drawn = |pixel| is_within(left, pixel);
        assert_same(
            &a.read()?,
            &picture(|it| if is_drawn(it) { [153, 102, 51, 255] } else { [0; 4] }),
        );
        assert_same(
            &b.read()?,
            &picture(|it| {
                if is_drawn(it) { [11.0, 22.0] } else { [10.0, 20.0] }.map(f16::from_f32)
            }),
        );
        assert_same(&c.read()?, &picture(|it| if is_drawn(it) { it[0] as u32 } else { 99 }));
        assert_same(&depth.read()?, &picture(|it| if is_drawn(it) { 0.5 } else { 1.0 }));
        Ok(())
    });
}

#[test]
fn srgb_is_cleared_drawn_and_blended_as_light() {
    on_drivers(|device| {
        let mut image = device.image::<Rgba8Srgb>([1, 1])?;
        let place = Place { point: &device.upload(&corners(WHOLE))?, depth: 0.0 };
        let canvas = image.canvas().clear([0.25, 0.0, 1.0, 0.0]).blend(Blend::Add);
        device.draw(
            Topology::TriangleStrip.vertices(4),
            canvas,
            place,
            Paint { color: [0.25, 0.2, 0.0, 0.2] },
        )?;
        let texel = image.read()?[0];
        assert!(
            texel.iter().zip([188, 124, 255, 51]).all(|(a, b)| a.abs_diff(b) <= 1),
            "{texel:?}"
        );
        Ok(())
    });
}

#[test]
fn a_layer_a_face_or_a_level_is_drawn_on_and_the_rest_is_kept() {
    define_shader! { column (:fragment) ((point :vec2)) (* 8 (x point)) }
    on_drivers(|device| {
        let mut array = device.image_array::<R32f>([4, 2, 3])?.with_levels(2)?;
        let mut cube = device.image_cube::<R32f>(1)?;
        shade(device, array.level_mut(1)?.layer(2)?.canvas(), Column {})?;
        shade(device, array.layer_mut(1)?.canvas(), Column {})?;
        shade(device, cube.face_mut(Face::PositiveZ).canvas(), Column {})?;
        let rounded = |texels: Vec<f32>| Vec::from_iter(texels.iter().map(|it| it.round() as u32));
        assert_eq!(rounded(array.level(1)?.read()?), [0, 0, 0, 0, 2, 6]);
        assert_eq!(rounded(array.read()?), [[0; 8], [1, 3, 5, 7, 1, 3, 5, 7], [0; 8]].concat());
        assert_eq!(rounded(cube.read()?), [0, 0, 0, 0, 4, 0]);
        Ok(())
    });
}

#[test]
fn one_level_is_drawn_from_another_of_the_same_image() {
    define_shader! {
        greatest (:fragment) ((point :vec2) &uniform (above :texture-2d))
          (let ((four (gather above point)))
            (max (x four) (y four) (z four) (w four)))
    }
    on_drivers(|device| {
        let mut image = device.image::<R32f>([4, 4])?.with_levels(3)?;
        image.write(&Vec::from_iter((0..16).map(|i| (i * 7 % 16) as f32)))?;
        let mut levels = image.levels_mut();
        for level in 1..3 {
            let (before, rest) = levels.split_at_mut(level);
            let above = before[level - 1].as_region().texture(Filter::Nearest, Wrap::Clamp)?;
            shade(device, rest[0].reborrow().canvas(), Greatest { above })?;
        }
        assert_eq!(
            (image.level(1)?.read()?, image.level(2)?.read()?),
            (vec![12.0, 14.0, 15.0, 13.0], vec![15.0])
        );
        Ok(())
    });
}

#[test]
fn a_fragments_derivatives_choose_the_level() {
    define_shader! {
        tiled (:fragment) ((point :vec2) &uniform (skin :texture-2d) (times :float))
          (x (sample skin (* times point)))
    }
    on_drivers(|device| {
        let (mut source, mut image) =
            (device.image::<R8>(SIZE)?.with_levels(5)?, device.image::<R8>(SIZE)?);
        for (number, mut level) in source.levels_mut().into_iter().enumerate() {
            level.write(&vec![number as u8; level.size().iter().product()])?;
        }
        for (times, level) in [(0.5, 0), (1.0, 0), (2.0, 1), (8.0, 3), (64.0, 4)] {
            shade(
                device,
                image.canvas(),
                Tiled { skin: source.texture(Filter::Nearest, Wrap::Repeat), times },
            )?;
            assert_same(&image.read()?, &picture(|_| level));
        }
        Ok(())
    });
}

#[test]
fn a_viewport_moves_the_shapes_and_a_scissor_cuts_them_but_not_the_clearing() {
    define_shader! { spot (:fragment) ((point :vec2)) point }
    on_drivers(|device| {
        let mut image = device.image::<Rg32f>(SIZE)?;
        let canvas =
            image.canvas().clear([9.0; 2]).viewport([2, 4], [8, 4]).scissor([4, 0], [12, 7]);
        device.draw(SCREEN(), canvas, Screen {}, Spot {})?;
        let expected = |[x, y]: Point| match is_within([4.0, 4.0, 10.0, 7.0], [x, y]) {
            true => [(x - 2.0) / 8.0, (y - 4.0) / 4.0],
            false => [9.0; 2],
        };
        assert_close(&image.read()?, &picture(expected), 1e-4);
        device.draw(SCREEN(), image.canvas().scissor([16, 3], [0, 5]), Screen {}, Spot {})?;
        assert_close(&image.read()?, &picture(expected), 1e-4);
        Ok(())
    });
}

#[test]
fn samples_are_covered_and_tested_apart_and_resolved_to_their_mean() {
    on_drivers(|device| {
        let (mut samples, mut depth) =
            (device.multisampled::<Rgba8, 4>(SIZE)?, device.multisampled::<Depth, 4>(SIZE)?);
        let mut array = device.image_array::<Rgba8>([SIDE, SIDE, 2])?;
        let strip = Topology::TriangleStrip.vertices(4);
        // The standard samples lie at 1, 3, 5 and 7 eighths across a pixel.
        let near = Place { point: &device.upload(&corners([0.0, 0.0, 4.25, 16.0]))?, depth: 0.25 };
        device.draw(
            strip,
            samples.canvas().depth(&mut depth),
            near,
            Paint { color: [1.0, 0.0, 0.0, 1.0] },
        )?;
        let far = Place { point: &device.upload(&corners([0.0, 0.0, 9.5, 16.0]))?, depth: 0.5 };
        let canvas = samples.canvas().depth(&mut depth).resolve(array.layer_mut(1)?);
        device.draw(strip, canvas, far, Paint { color: [0.0, 1.0, 0.0, 1.0] })?;
        let expected = picture(|[x, _]| {
            let [red, both] = [4.25, 9.5].map(|edge: f32| (edge - x.floor()).clamp(0.0, 1.0));
            [red, both - red, 0.0, both]
        });
        let colors = Vec::from_iter(
            array.layer(1)?.read()?.iter().map(|it| it.map(|byte| f32::from(byte) / 255.0)),
        );
        assert_close(&colors, &expected, 1.5 / 255.0);
        assert_same(&array.layer(0)?.read()?, &picture(|_| [0; 4]));
        Ok(())
    });
}

#[test]
fn a_canvas_that_cannot_be_says_why_and_is_not_cleared() {
    define_shader! { two (:fragment :colors 2) () (values 1.0 2.0) }
    on_drivers(|device| {
        let (mut image, mut small) = (device.image::<R32f>(SIZE)?, device.image::<R32f>([8, 16])?);
        let (point, dot) = (&device.zeros(1)?, Topology::Points.vertices(1));
        let mark = |canvas: Canvas<R32f>| {
            device.draw(dot, canvas.clear(5.0), Place { point, depth: 0.0 }, Mark {})
        };
        assert_refused(
            mark(image.canvas().viewport([9, 0], [8, 8])),
            "a viewport of size [8, 8] at [9, 0] reaches outside",
        );
        assert_refused(mark(image.canvas().viewport([0, 0], [8, 0])), "has a side of 0");
        assert_refused(
            mark(image.canvas().scissor([0, usize::MAX], [1, 2])),
            "a scissor of size [1, 2]",
        );
        assert_refused(
            mark(image.region_mut([0, 0], [8, 8])?.canvas()),
            "give the whole a `viewport`",
        );
        assert_refused(
            mark(device.image_cube(2)?.level_mut(0)?.canvas()),
            "Choose one with `layer` or `face`",
        );
        assert_refused(
            mark(device.image_3d([2; 3])?.level_mut(0)?.layer(0)?.canvas()),
            "is of a 3-D image",
        );
        let (mut a, mut b) = (device.depth_image(SIZE)?, device.depth_image(SIZE)?);
        assert_refused(mark(image.canvas().and(a.canvas()).and(b.canvas())), "two depth images");
        assert_refused(
            mark(image.canvas().depth(&mut a).clear_depth_to(1.5)),
            "none is cleared to 1.5",
        );
        assert_refused(mark(image.canvas().depth(&mut a).depth_bias(0, f32::NAN)), "cannot be NaN");
        let unlike = image.canvas().and(small.canvas()).clear((5.0, 5.0));
        assert_refused(
            device.draw(dot, unlike, Place { point, depth: 0.0 }, Two {}),
            "image 2 of the canvas is 8 x 16",
        );
        let (mut samples, mut resolved) =
            (device.multisampled::<R8, 4>(SIZE)?, device.image([8, 8])?);
        let outcome = device.draw(
            dot,
            samples.canvas().resolve(&mut resolved),
            Place { point, depth: 0.0 },
            Mark {},
        );
        assert_refused(outcome, "the image to resolve into is 8 x 8");
        assert_same(&image.read()?, &picture(|_| 0.0));
        Ok(())
    });
}
