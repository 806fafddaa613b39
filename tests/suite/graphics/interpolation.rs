//! What a fragment shader gets from the vertices.

use super::*;
use crate::support::assert_same;
use clsl::{R32i, define_shader};

const TRIANGLE: [Point; 3] = [[1.0, 1.0], [15.0, 4.0], [5.0, 15.0]];

fn weigh(weights: [f32; 3], values: [f32; 3]) -> f32 {
    weights.iter().zip(values).map(|(weight, value)| weight * value).sum()
}

#[test]
fn floats_are_interpolated_with_perspective() {
    define_shader! {
        project (:vertex :use (common)) ((point :vec2) (w :float) (color :vec3))
          (values (* w (from-pixels point 0.5)) w color)
    }
    define_shader! { show (:fragment) ((w :float) (color :vec3)) (vec4 color w) }
    let w = [1.0, 2.0, 4.0];
    let expected = picture(|pixel| {
        let Some(flat) = weights(TRIANGLE, pixel) else { return [0.0; 4] };
        let total = weigh(flat, w.map(f32::recip));
        let [red, green, blue] = [0, 1, 2].map(|corner| flat[corner] / w[corner] / total);
        [red, green, blue, total.recip()]
    });
    on_drivers(|device| {
        let mut image = device.image::<Rgba32f>(SIZE)?;
        let project = Project {
            point: &device.upload(&TRIANGLE)?,
            w: &device.upload(&w)?,
            color: &device.upload(&[[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]])?,
        };
        device.draw(Topology::Triangles.vertices(3), image.canvas(), project, Show {})?;
        assert_close(&image.read()?, &expected, 1e-3);
        Ok(())
    });
}

#[test]
fn integers_come_from_the_first_vertex() {
    define_shader! {
        label (:vertex :use (common)) ((point :vec2) (pair :ivec2))
          (values (from-pixels point 0.0) pair (+ 3 (vertex-index)))
    }
    define_shader! { combine (:fragment) ((pair :ivec2) (n :uint)) (+ (* (x pair) (y pair)) (int n)) }
    let expected = picture(|pixel| weights(TRIANGLE, pixel).map_or(0, |_| -70 * 1_000_001 + 3));
    on_drivers(|device| {
        let mut image = device.image::<R32i>(SIZE)?;
        let pair = device.upload(&[[-70, 1_000_001], [2, 2], [5, 9]])?;
        let label = Label { point: &device.upload(&TRIANGLE)?, pair: &pair };
        device.draw(Topology::Triangles.vertices(3), image.canvas(), label, Combine {})?;
        assert_same(&image.read()?, &expected);
        Ok(())
    });
}

#[test]
fn frag_coord_is_the_centre_the_depth_and_one_over_w() {
    define_shader! {
        slope (:vertex :use (common)) ((point :vec2) (depth :float))
          (* 4.0 (from-pixels point depth))
    }
    define_shader! { locate (:fragment) () (frag-coord) }
    let depths = [0.125, 0.5, 0.875];
    let expected = picture(|[x, y]| {
        weights(TRIANGLE, [x, y]).map_or([0.0; 4], |weights| [x, y, weigh(weights, depths), 0.25])
    });
    on_drivers(|device| {
        let mut image = device.image::<Rgba32f>(SIZE)?;
        let slope = Slope { point: &device.upload(&TRIANGLE)?, depth: &device.upload(&depths)? };
        device.draw(Topology::Triangles.vertices(3), image.canvas(), slope, Locate {})?;
        assert_close(&image.read()?, &expected, 1e-4);
        Ok(())
    });
}

#[test]
fn derivatives_are_differences_between_pixels_even_after_a_discard() {
    define_shader! {
        differences (:fragment) ((corner :vec2))
          (when (oddp (int (x (frag-coord))))
            (discard))
          (let ((height (dot corner (vec2 48 -80))))
            (vec4 (dfdx height) (dfdy height) (fwidth height) 1))
    }
    let expected = picture(|[x, _]| if x % 2.0 > 1.0 { [0.0; 4] } else { [3.0, -5.0, 8.0, 1.0] });
    on_drivers(|device| {
        let mut image = device.image::<Rgba32f>(SIZE)?;
        shade(device, image.canvas(), Differences {})?;
        assert_close(&image.read()?, &expected, 1e-3);
        Ok(())
    });
}
