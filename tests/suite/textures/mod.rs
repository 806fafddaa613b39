//! Textures in compute shaders, and images' formats, levels and copies, on every device. What each
//! should give is worked out here, by Vulkan's rules.

mod copies;
mod cubes;
mod filters;
mod formats;
mod levels;
mod shadows;

use crate::graphics::assert_refused;
use clsl::{Buffer, Device, Filter, Result, Wrap};

type Color = [f32; 4];

/// A GPU's filter may have only 8 bits of fraction, and so may its result from bytes.
const PRECISION: f32 = 2.5 / 255.0;

/// One level of an image, by rows and then by layers.
#[derive(Clone)]
struct Model {
    size: [usize; 3],
    bytes: Vec<[u8; 4]>,
}

impl Model {
    fn random(size: [usize; 3]) -> Model {
        let mut random = fastrand::Rng::with_seed(size.iter().sum::<usize>() as u64);
        let bytes = (0..size.iter().product()).map(|_| random.u32(..).to_le_bytes()).collect();
        Model { size, bytes }
    }

    fn texel(&self, place: [i32; 3], wraps: [Wrap; 3]) -> Color {
        let [x, y, z] = [0, 1, 2].map(|axis| wrapped(place[axis], self.size[axis], wraps[axis]));
        self.bytes[(z * self.size[1] + y) * self.size[0] + x].map(|byte| f32::from(byte) / 255.0)
    }

    /// Each coordinate of `point` runs from 0 to 1 over the image.
    fn sample(&self, point: [f32; 3], filter: Filter, wraps: [Wrap; 3]) -> Color {
        let place = [0, 1, 2].map(|axis| point[axis] * self.size[axis] as f32);
        if filter == Filter::Nearest {
            return self.texel(place.map(|it| it.floor() as i32), wraps);
        }
        (0..8).fold([0.0; 4], |sum, corner| {
            let near =
                [0, 1, 2].map(|axis| (place[axis] - 0.5).floor() + (corner >> axis & 1) as f32);
            let weight: f32 =
                (0..3).map(|axis| 1.0 - (place[axis] - 0.5 - near[axis]).abs()).product();
            let texel = self.texel(near.map(|it| it as i32), wraps);
            std::array::from_fn(|i| sum[i] + weight * texel[i])
        })
    }
}

fn wrapped(index: i32, length: usize, wrap: Wrap) -> usize {
    let length = length as i32;
    let in_pair = index.rem_euclid(2 * length);
    (match wrap {
        Wrap::Clamp => index.clamp(0, length - 1),
        Wrap::Repeat => index.rem_euclid(length),
        _ => in_pair.min(2 * length - 1 - in_pair),
    }) as usize
}

/// Points from -1 to 2. None is near the edge or the centre of a texel, if the sides divide 24.
fn points() -> Vec<Color> {
    let mut random = fastrand::Rng::with_seed(9);
    let mut coordinate = |_| (random.i32(-48..96) as f32 + 0.2 + 0.6 * random.f32()) / 48.0;
    (0..100).map(|_| std::array::from_fn(&mut coordinate)).collect()
}

/// Gives `run` a buffer of `points`, in which it must leave what `expected` gives for each.
#[track_caller]
fn assert_gives(
    device: &Device,
    points: &[Color],
    run: impl FnOnce(clsl::Covering<usize>, &mut Buffer<Color>) -> Result<()>,
    tolerance: f32,
    expected: impl Fn(Color) -> Color,
) -> Result<()> {
    let mut buffer = device.upload(points)?;
    run(clsl::Covering(points.len()), &mut buffer)?;
    for (&point, actual) in points.iter().zip(buffer.read()?) {
        let expected = expected(point);
        let is_close = actual.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
        assert!(is_close, "at {point:?} it is {actual:?}, not {expected:?}");
    }
    Ok(())
}

clsl::define_library! {
    probes
    (defmacro probing ((point points) &body body)
      "Replace this invocation's element of POINTS with what BODY gives for it."
      ~(let ((,point (aref ,points (x (global-invocation-id)))))
         (setf (aref ,points (x (global-invocation-id))) (progn ,@body))))

    (define-shader flat (:compute :workgroup-size (32))
        (&uniform (points (:array :vec4) :storage :read-write) (skin :texture-2d))
      (probing (p points) (sample skin (swizzle p :xy))))

    (define-shader at-level (:compute :workgroup-size (32))
        (&uniform (points (:array :vec4) :storage :read-write) (skin :texture-2d))
      (probing (p points) (sample-level skin (swizzle p :xy) (w p))))

    (define-shader fetched (:compute :workgroup-size (32))
        (&uniform (points (:array :vec4) :storage :read-write) (skin :texture-2d))
      (probing (p points) (fetch skin (int (swizzle p :xy)) (int (w p)))))
}
