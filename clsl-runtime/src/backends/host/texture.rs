//! A texture unit, which filters by the formulas of Vulkan's chapter on image operations.

use super::texel::{Color, decode};
use crate::backends::contract::{ImageShape, Sampler};
use crate::common::{Compare, Filter, Wrap};
use clsl_ir::ImageKind;

/// No image has a side of 2^16.
const MOST_LEVELS: usize = 17;

type Point = [f32; 3];
/// Makes a colour of the bytes from a texel's first on.
pub(super) trait Reader: Fn(&[u8]) -> Color {}

impl<T: Fn(&[u8]) -> Color> Reader for T {}

/// An image's texels, and the way to sample them.
pub(super) struct Levels<'a> {
    shape: ImageShape,
    sampler: Sampler,
    /// The bytes and the size of each.
    levels: [(&'a [u8], [i32; 3]); MOST_LEVELS],
}

impl<'a> Levels<'a> {
    pub fn new(mut bytes: &'a [u8], shape: ImageShape, sampler: Sampler) -> Levels<'a> {
        let mut levels = [(&[][..], [1; 3]); MOST_LEVELS];
        for (level, part) in levels.iter_mut().zip((0..shape.levels).map(|it| shape.level(it))) {
            (level.0, bytes) = bytes.split_at(part.bytes(shape.format) as usize);
            level.1 = part.size.map(|side| side as i32);
        }
        Levels { shape, sampler, levels }
    }

    fn colors(&self) -> impl Reader {
        let format = self.shape.format;
        move |bytes: &[u8]| decode(format, bytes)
    }

    /// Gives 1 for the depths that `depth` passes against, and 0 for the others.
    fn comparisons(&self, depth: f32) -> impl Reader {
        let (colors, compare) = (self.colors(), self.sampler.compare);
        move |bytes: &[u8]| {
            let texel = colors(bytes)[0];
            let passes = match compare.unwrap_or(Compare::Never) {
                Compare::Never => false,
                Compare::Less => depth < texel,
                Compare::Equal => depth == texel,
                Compare::LessOrEqual => depth <= texel,
                Compare::Greater => depth > texel,
                Compare::NotEqual => depth != texel,
                Compare::GreaterOrEqual => depth >= texel,
                Compare::Always => true,
            };
            [f32::from(u8::from(passes)); 4]
        }
    }

    /// Zero, if it is out of range.
    pub fn fetch(&self, texel: [u32; 3], level: u32) -> Color {
        let Some((_, size)) = self.levels.get(level as usize).filter(|_| level < self.shape.levels)
        else {
            return [0.0; 4];
        };
        let is_inside = texel.iter().zip(size).all(|(at, side)| *at < *side as u32);
        if is_inside {
            self.at(level as usize, texel.map(|it| it as i32), &self.colors())
        } else {
            [0.0; 4]
        }
    }

    pub fn sample(&self, point: Point, detail: f32) -> Color {
        let (point, read) = (self.place(point), &self.colors());
        // A NaN gives the first level.
        let detail = if detail > 0.0 { detail.min((self.shape.levels - 1) as f32) } else { 0.0 };
        let (level, beyond) = (detail as usize, detail.fract());
        match self.sampler.level_filter {
            Filter::Nearest => self.filtered(level + usize::from(beyond > 0.5), point, read),
            Filter::Linear if beyond == 0.0 => self.filtered(level, point, read),
            Filter::Linear => {
                let [near, far] = [level, level + 1].map(|level| self.filtered(level, point, read));
                mix(near, far, beyond)
            }
        }
    }

    /// Samples along the longer of the `steps` by which the point goes from one pixel to the next.
    pub fn sample_gradient(&self, point: Point, steps: [Point; 2]) -> Color {
        let [first, second] = steps.map(|step| self.length_in_texels(point, step));
        let (longer, long, short) =
            if first > second { (0, first, second) } else { (1, second, first) };
        // A pixel that covers less than a texel gains nothing from more samples.
        let taps = (long / short.max(1.0)).ceil().clamp(1.0, self.sampler.taps().into()).max(1.0);
        let (detail, mut sum) = ((long / taps).log2(), [0.0; 4]);
        if taps == 1.0 {
            return self.sample(point, detail);
        }
        for tap in 1..=taps as u32 {
            let along = tap as f32 / (taps + 1.0) - 0.5;
            let color =
                self.sample([0, 1, 2].map(|it| point[it] + along * steps[longer][it]), detail);
            sum = [0, 1, 2, 3].map(|it| sum[it] + color[it] / taps);
        }
        sum
    }

    pub fn sample_compare(&self, point: Point, depth: f32) -> Color {
        self.filtered(0, self.place(point), &self.comparisons(depth))
    }

    pub fn gather(&self, point: Point, channel: usize) -> Color {
        self.corners(point, &self.colors()).map(|color| color[channel])
    }

    pub fn gather_compare(&self, point: Point, depth: f32) -> Color {
        self.corners(point, &self.comparisons(depth)).map(|color| color[0])
    }

    fn corners(&self, point: Point, read: &impl Reader) -> [Color; 4] {
        let ([x, y, z], _) = self.between(0, self.place(point));
        [[0, 1], [1, 1], [1, 0], [0, 0]]
            .map(|[right, down]| self.wrapped(0, [x + right, y + down, z], read))
    }

    /// Where a point is in its layer, from 0 to 1, and then its layer. A volume's stays as it is.
    fn place(&self, point @ [u, v, w]: Point) -> Point {
        match self.shape.kind {
            ImageKind::Flat | ImageKind::Volume => point,
            ImageKind::Array => [u, v, w.round_ties_even()],
            ImageKind::Cube => on_cube(point),
        }
    }

    fn length_in_texels(&self, point: Point, mut step: Point) -> f32 {
        if self.shape.kind == ImageKind::Cube {
            let face = face_of(point);
            let ([across, down, out], [right, lower, further]) =
                (in_face(face, point), in_face(face, step));
            step = [right - across * further / out, lower - down * further / out, 0.0]
                .map(|it| it / (2.0 * out));
        }
        let axes = step.into_iter().zip(self.shape.size).take(self.shape.kind.filtered_axes());
        axes.map(|(step, side)| (step * side as f32).powi(2)).sum::<f32>().sqrt()
    }

    fn filtered(&self, level: usize, point: Point, read: &impl Reader) -> Color {
        if self.sampler.filter == Filter::Linear {
            return linear(self, level, point, read);
        }
        let (size, scaled) = (self.levels[level].1, self.in_texels(level, point));
        let mut texel = scaled.map(|it| it.floor() as i32);
        if self.shape.kind == ImageKind::Cube {
            texel = [0, 1, 2].map(|axis| texel[axis].clamp(0, size[axis] - 1));
        }
        self.wrapped(level, texel, read)
    }

    /// Bounded, so that no sum of coordinates overflows. A NaN is at an end.
    #[allow(clippy::manual_clamp, reason = "`clamp` would keep a NaN")]
    fn in_texels(&self, level: usize, mut point: Point) -> Point {
        for (at, side) in
            point.iter_mut().zip(self.levels[level].1).take(self.shape.kind.filtered_axes())
        {
            *at *= side as f32;
        }
        point.map(|it| it.max(-1e9).min(1e9))
    }

    /// The first of the texels around a point, and how far the point is toward the next on each axis.
    fn between(&self, level: usize, point: Point) -> ([i32; 3], Point) {
        let mut scaled = self.in_texels(level, point);
        scaled[..self.shape.kind.filtered_axes()].iter_mut().for_each(|at| *at -= 0.5);
        (scaled.map(|it| it.floor() as i32), scaled.map(|it| it - it.floor()))
    }

    /// The texel that stands for one which may be outside the image.
    #[inline]
    fn wrapped(&self, level: usize, [x, y, z]: [i32; 3], read: &impl Reader) -> Color {
        let ([width, height, depth], [across, down]) = (self.levels[level].1, self.sampler.wraps);
        let deep = match self.shape.kind {
            ImageKind::Cube => return self.around_cube(level, [x, y, z], read),
            ImageKind::Volume => across,
            ImageKind::Flat | ImageKind::Array => Wrap::Clamp,
        };
        self.at(level, [wrap(x, width, across), wrap(y, height, down), wrap(z, depth, deep)], read)
    }

    /// Past a face's edge is the next face, and past its corner the mean of the three that meet there.
    fn around_cube(&self, level: usize, [x, y, face]: [i32; 3], read: &impl Reader) -> Color {
        let side = self.levels[level].1[0];
        let inside = |at: i32| at.clamp(0, side - 1);
        if x != inside(x) && y != inside(y) {
            let meeting = [[inside(x), inside(y)], [x, inside(y)], [inside(x), y]];
            let [a, b, c] = meeting.map(|[x, y]| self.around_cube(level, [x, y, face], read));
            return [0, 1, 2, 3].map(|it| (a[it] + b[it] + c[it]) / 3.0);
        }
        if (x, y) == (inside(x), inside(y)) {
            return self.at(level, [x, y, face], read);
        }
        let [across, down] = [x, y].map(|at| (2.0 * at as f32 + 1.0) / side as f32 - 1.0);
        let mut direction = [0.0; 3];
        for ((axis, sign), part) in FACES[face as usize].into_iter().zip([across, down, 1.0]) {
            direction[axis] = sign * part;
        }
        let [u, v, face] = on_cube(direction);
        let [x, y] = [u, v].map(|it| inside((it * side as f32) as i32));
        self.at(level, [x, y, face as i32], read)
    }

    #[inline]
    fn at(&self, level: usize, texel: [i32; 3], read: &impl Reader) -> Color {
        let (bytes, size) = self.levels[level];
        let ([width, height, _], [x, y, z]) =
            (size.map(|it| it as usize), texel.map(|it| it as usize));
        read(&bytes[((z * height + y) * width + x) * self.shape.format.bytes() as usize..])
    }
}

/// A blend of the texels around a point of one level. The point is as `place` gives it.
pub(super) fn linear(texture: &Levels, level: usize, point: Point, read: &impl Reader) -> Color {
    let ([x, y, z], [across, down, deep]) = texture.between(level, point);
    let row = |y, z| {
        let [left, right] = [x, x + 1].map(|x| texture.wrapped(level, [x, y, z], read));
        mix(left, right, across)
    };
    let layer = |z| mix(row(y, z), row(y + 1, z), down);
    if texture.shape.kind == ImageKind::Volume {
        mix(layer(z), layer(z + 1), deep)
    } else {
        layer(z)
    }
}

/// With no share of `b`, it is `a` even where `b` is not finite.
fn mix(a: Color, b: Color, share: f32) -> Color {
    if share == 0.0 { a } else { [0, 1, 2, 3].map(|it| a[it] * (1.0 - share) + b[it] * share) }
}

fn wrap(at: i32, length: i32, wrap: Wrap) -> i32 {
    match wrap {
        _ if (0..length).contains(&at) => at,
        Wrap::Clamp => at.clamp(0, length - 1),
        Wrap::Repeat => at.rem_euclid(length),
        Wrap::Mirror => {
            let in_pair = at.rem_euclid(2 * length);
            in_pair.min(2 * length - 1 - in_pair)
        }
    }
}

/// For each face of a cube, the axis and the sign that run across it, down it, and out through it.
const FACES: [[(usize, f32); 3]; 6] = [
    [(2, -1.0), (1, -1.0), (0, 1.0)],
    [(2, 1.0), (1, -1.0), (0, -1.0)],
    [(0, 1.0), (2, 1.0), (1, 1.0)],
    [(0, 1.0), (2, -1.0), (1, -1.0)],
    [(0, 1.0), (1, -1.0), (2, 1.0)],
    [(0, -1.0), (1, -1.0), (2, -1.0)],
];

fn face_of(direction: Point) -> usize {
    let [x, y, z] = direction.map(f32::abs);
    let axis = if z >= x && z >= y { 2 } else { usize::from(y >= x) };
    2 * axis + usize::from(direction[axis] < 0.0)
}

fn in_face(face: usize, vector: Point) -> Point {
    FACES[face].map(|(axis, sign)| sign * vector[axis])
}

/// Where a direction meets the cube, from 0 to 1 in a face, and that face.
fn on_cube(direction: Point) -> Point {
    let face = face_of(direction);
    let [across, down, out] = in_face(face, direction);
    let place = |along: f32| Some(0.5 + 0.5 * along / out).filter(|it| (0.0..=1.0).contains(it));
    [place(across).unwrap_or(0.5), place(down).unwrap_or(0.5), face as f32]
}
