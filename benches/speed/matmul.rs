//! The example's matrix product, written with generic functions and macros, beside the same kernel
//! written flat in GLSL and beside cuBLAS.

use crate::harness::{Bench, Outcome, check, random_words, with_constants};
use clsl::{Buffer, Features, Workgroups, include_library};
use std::time::Duration;

include_library!(pub kernel, "examples/shaders/matmul.lisp");

/// The shader's `across`, `down`, `patch-width`, `patch-height` and `depth`.
pub type Shape = [u32; 5];

/// The first is the example's.
const SHAPES: &[Shape] =
    &[[16, 16, 2, 2, 8], [16, 16, 2, 2, 16], [16, 8, 2, 4, 8], [16, 16, 2, 4, 8]];

/// Two square matrices of small whole numbers, whose sums are exact in any order.
struct Problem<'a> {
    bench: &'a Bench,
    side: usize,
    factors: [Buffer<[f32; 4]>; 2],
    /// Some entries of the product, by their places.
    samples: Vec<(usize, f32)>,
}

pub fn run(bench: &Bench) -> Outcome {
    let problem = Problem::new(bench, 1 << (bench.log2 / 2 - 2))?;
    let is_baseline_size = problem.side == 4096;
    let cublas = if is_baseline_size { bench.cuda("matmul-f32-4096", bench.log2)? } else { None };
    let shapes = if bench.device.info().kind.is_gpu() { SHAPES } else { &SHAPES[..1] };
    for (index, &shape) in shapes.iter().enumerate() {
        let ([width, height], [_, _, patch_width, patch_height, depth]) = (tile(shape), shape);
        let (side, patch) = (problem.side, format!("{}x{}", 4 * patch_height, 4 * patch_width));
        let case = format!("matmul of {side}, tile {height}x{width}x{depth}, patch {patch}");
        let time = problem.time_clsl(shape)?;
        bench.report(&case, time, ("GLSL", problem.time_glsl(shape)?, Some(1.05)));
        bench.report(&case, time, ("cuBLAS", cublas, (index == 0).then_some(1.35)));
    }
    Ok(())
}

fn tile([across, down, patch_width, patch_height, _]: Shape) -> [usize; 2] {
    [4 * across * patch_width, 4 * down * patch_height].map(|side| side as usize)
}

fn workgroups(side: usize, shape: Shape) -> [usize; 2] {
    tile(shape).map(|tile| side.div_ceil(tile))
}

/// Queues the product of two square matrices.
pub fn multiply(
    side: usize,
    [a, b]: [&Buffer<[f32; 4]>; 2],
    product: &mut Buffer<[f32; 4]>,
    shape: Shape,
) -> clsl::Result<()> {
    let [across, down, patch_width, patch_height, depth] = shape;
    let (device, size) = (a.device(), [side, side / 4]);
    let (a, b, product) = (a.shaped(size)?, b.shaped(size)?, product.shaped_mut(size)?);
    let shader = kernel::Matmul { a, b, product, across, down, patch_width, patch_height, depth };
    device.dispatch(Workgroups(workgroups(side, shape)), shader)
}

impl<'a> Problem<'a> {
    fn new(bench: &'a Bench, side: usize) -> Outcome<Self> {
        let words = random_words(side * side);
        let matrix =
            |shift| Vec::from_iter(words.iter().map(|w| (w >> shift & 15u32) as f32 - 8.0));
        let (a, b) = (matrix(0), matrix(4));
        let entry =
            |at: usize| (0..side).map(|k| a[at / side * side + k] * b[k * side + at % side]).sum();
        let places = words[..4096.min(words.len())].iter().map(|&word| word as usize % words.len());
        let samples = places.map(|at| (at, entry(at))).collect();
        let factors =
            [bench.device.upload(a.as_chunks().0)?, bench.device.upload(b.as_chunks().0)?];
        Ok(Problem { bench, side, factors, samples })
    }

    fn time(
        &self,
        mut multiply: impl FnMut(&mut Buffer<[f32; 4]>) -> clsl::Result<()>,
    ) -> Outcome<Duration> {
        let mut product = self.bench.device.zeros(self.side * self.side / 4)?;
        let time = self.bench.device_time(|| multiply(&mut product))?;
        let product = product.read()?.into_flattened();
        let found = Vec::from_iter(self.samples.iter().map(|&(at, _)| (at, product[at])));
        check("the product's samples", &found, &self.samples).map(|()| time)
    }

    fn time_clsl(&self, shape: Shape) -> Outcome<Duration> {
        self.time(|product| multiply(self.side, self.factors.each_ref(), product, shape))
    }

    fn time_glsl(&self, shape: Shape) -> Outcome<Option<Duration>> {
        let sizes = ["ROWS", "INNER", "COLUMNS"].map(|name| (name, self.side as u32));
        let names = ["ACROSS", "DOWN", "PATCH_WIDTH", "PATCH_HEIGHT", "DEPTH"];
        let constants = sizes.into_iter().chain(names.into_iter().zip(shape));
        let source = with_constants(include_str!("glsl/matmul.comp"), constants);
        let Some(mut glsl) = self.bench.glsl("matmul", &source, Features::empty())? else {
            return Ok(None);
        };
        let (a, b) = (self.factors[0].cast()?, self.factors[1].cast()?);
        let workgroups = workgroups(self.side, shape);
        self.time(|product| glsl.dispatch(workgroups, &[&a, &b], &[&mut *product.cast_mut()?]))
            .map(Some)
    }
}
