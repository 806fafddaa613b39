//! Vertex and fragment shaders. Pixels are checked against Vulkan's rules, worked out in Rust.

mod bad_input;
mod blending;
mod coverage;
mod depth;
mod depth_tests;
mod interpolation;
#[cfg(feature = "vulkan")]
mod own_renderer;
mod passes;
mod sampling;
mod sharing;
mod targets;
mod varyings;

use crate::support::on_devices;
use clsl::{Canvas, Device, FragmentShader, ImageFormat, Result, Rgba32f, Topology};

clsl::define_library! {
    pub common
    (defconstant +side+ 16)

    (defun from-pixels (point depth)
      "The position of POINT, given in the pixels of a square image of +SIDE+."
      (vec4 (- (/ point (* 0.5 (float +side+))) 1.0) depth 1))

    (defun screen-corner (index)
      "A corner of the triangle that covers the image, from 0 to 1 within it."
      (vec2 (if (= index 1) 2.0 0.0) (if (= index 2) 2.0 0.0)))

    (define-shader place (:vertex) ((point :vec2) &uniform (depth :float))
      (from-pixels point depth))

    (define-shader screen (:vertex) ()
      (let ((corner (screen-corner (vertex-index))))
        (values (vec4 (- (* 2.0 corner) 1.0) 0 1) corner)))

    (define-shader paint (:fragment) (&uniform (color :vec4))
      color)

    (define-shader mark (:fragment) ()
      1.0)
}

const SIDE: usize = common::SIDE as usize;
const SIZE: [usize; 2] = [SIDE; 2];
const WHOLE: [f32; 4] = [0.0, 0.0, SIDE as f32, SIDE as f32];

type Point = [f32; 2];
type Color = [f32; 4];

#[track_caller]
fn on_drivers(test: impl FnMut(&Device) -> Result<()>) {
    on_devices(crate::support::has_driver, test);
}

/// What `texel` gives for the centre of each pixel, by rows.
fn picture<T>(mut texel: impl FnMut(Point) -> T) -> Vec<T> {
    (0..SIDE * SIDE).map(|i| texel([i % SIDE, i / SIDE].map(|axis| axis as f32 + 0.5))).collect()
}

/// Twice the triangle's area, which is positive if it runs clockwise in the image.
fn area([a, b, c]: [Point; 3]) -> f32 {
    (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
}

/// The weight of each corner at `point`, if the triangle covers it by the top-left rule.
fn weights(triangle: [Point; 3], point: Point) -> Option<[f32; 3]> {
    let whole = area(triangle);
    let edges = [1, 2, 0].map(|from| (triangle[from], triangle[(from + 1) % 3]));
    let weights = edges.map(|(from, to)| area([from, to, point]) / whole);
    let holds = |((from, to), weight): ((Point, Point), f32)| {
        let [across, down] = [0, 1].map(|axis| (to[axis] - from[axis]) * whole.signum());
        weight > 0.0 || weight == 0.0 && (down < 0.0 || down == 0.0 && across > 0.0)
    };
    (whole != 0.0 && edges.into_iter().zip(weights).all(holds)).then_some(weights)
}

fn is_within([left, top, right, bottom]: [f32; 4], [x, y]: Point) -> bool {
    (left..right).contains(&x) && (top..bottom).contains(&y)
}

/// The corners of a rectangle, as a strip.
fn corners([left, top, right, bottom]: [f32; 4]) -> [Point; 4] {
    [[left, top], [right, top], [left, bottom], [right, bottom]]
}

fn fill(
    device: &Device,
    canvas: Canvas<Rgba32f>,
    rectangle: [f32; 4],
    depth: f32,
    color: Color,
) -> Result<()> {
    let place = common::Place { point: &device.upload(&corners(rectangle))?, depth };
    device.draw(Topology::TriangleStrip.vertices(4), canvas, place, common::Paint { color })
}

/// Runs `fragment` on every pixel.
fn shade<F: ImageFormat>(
    device: &Device,
    canvas: Canvas<F>,
    fragment: impl FragmentShader<Varyings = (Point,), Color = F::Color>,
) -> Result<()> {
    device.draw(Topology::Triangles.vertices(3), canvas, common::Screen {}, fragment)
}

#[track_caller]
pub fn assert_refused<T>(outcome: Result<T>, expected: &str) {
    let Err(error) = outcome else { panic!("not refused with: {expected}") };
    assert!(error.to_string().contains(expected), "{error}");
}

#[track_caller]
fn assert_close<const N: usize>(actual: &[[f32; N]], expected: &[[f32; N]], tolerance: f32) {
    assert_eq!(actual.len(), expected.len());
    for (index, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        let is_close = actual.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
        assert!(
            is_close,
            "pixel {:?} is {actual:?}, not {expected:?}",
            [index % SIDE, index / SIDE]
        );
    }
}
