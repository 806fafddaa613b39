//! Kernels and algorithms through wgpu, beside the same through Vulkan, and beside hand-written WGSL.

mod algorithms;
mod by_hand;

use crate::harness::{Bench, Outcome, check, median, random_words};
use crate::kernels::{CopyWords, GRID, TunedHistogram};
use crate::matmul::kernel::Matmul;
use by_hand::ByHand;
use clsl::__private::without_features;
use clsl::{Buffer, Covering, Device, Features, Slice, Workgroups, define_shader};
use std::time::Duration;

/// The workgroups in each row of the hand-written copy.
const ROW: usize = 32768;

define_shader! {
    copy-each-word (:compute :workgroup-size (256))
        (&uniform (from (:array :uint) :storage :read)
                  (to (:array :uint) :storage :read-write))
      (let ((i (x (global-invocation-id))))
        (setf (aref to i) (aref from i)))
}

/// Words on each of the two devices.
struct Input {
    on_wgpu: Buffer<u32>,
    on_vulkan: Option<Buffer<u32>>,
}

/// One kernel, which turns an [`Input`] into `len` words.
struct Case<'a> {
    name: &'a str,
    len: usize,
    check: &'a dyn Fn(&[u32]) -> Outcome,
    wgsl: String,
    workgroups: [usize; 2],
    /// How many times the hand-written kernel binds the input.
    inputs: usize,
}

pub fn run(bench: &Bench) -> Outcome {
    let (wgpu, vulkan) = (Device::wgpu()?, Device::vulkan().ok());
    let upload = |words: &[u32]| -> Outcome<Input> {
        let on_vulkan = vulkan.as_ref().map(|device| device.upload(words)).transpose()?;
        Ok(Input { on_wgpu: wgpu.upload(words)?, on_vulkan })
    };
    let most = wgpu.info().limits.max_binding_bytes / 4;
    let words = random_words(bench.count().min(1 << most.ilog2()));
    let input = upload(&words)?;
    copies(bench, &input, &words)?;
    histogram(bench, &input, &words)?;

    let side = 128.max(1 << (bench.log2 / 2 - 2));
    // Small whole numbers, whose sums are exact in any order.
    let matrix = Vec::from_iter(random_words(side * side).iter().map(|w| (w & 15) as f32 - 8.0));
    square(bench, &upload(bytemuck::cast_slice(&matrix))?, &matrix, side)?;
    algorithms::compare(bench, &input, &words, "")?;

    // As in a browser that offers none.
    let subgroups = Features::all().iter_names().filter(|(name, _)| name.starts_with("SUBGROUP"));
    let plain = without_features(Device::wgpu()?, subgroups.map(|(_, it)| it).collect());
    let input = Input { on_wgpu: plain.upload(&words)?, ..input };
    algorithms::compare(bench, &input, &words, " with no subgroups")
}

fn copies(bench: &Bench, input: &Input, words: &[u32]) -> Outcome {
    let is_copy = |output: &[u32]| check("the copy", output, words);
    let case = |name, element, count: usize| Case {
        name,
        len: words.len(),
        check: &is_copy,
        wgsl: format!("alias Element = {element};\n{}", include_str!("../wgsl/copy.wgsl")),
        workgroups: [ROW.min(count / 256), (count / 256).div_ceil(ROW)],
        inputs: 1,
    };
    case("copy of words", "u32", words.len()).compare(bench, input, |from, to| {
        from.device().dispatch(Covering(from.len()), CopyEachWord { from, to })
    })?;
    case("copy of vectors", "vec4<u32>", words.len() / 4).compare(bench, input, |from, to| {
        let shader = CopyWords { from: &from.cast()?, to: &mut to.cast_mut()? };
        from.device().dispatch(Covering(from.len() / 4), shader)
    })
}

fn histogram(bench: &Bench, input: &Input, words: &[u32]) -> Outcome {
    let mut counts = [0; 16];
    words.iter().for_each(|word| counts[*word as usize % 16] += 1);
    let case = Case {
        name: "tuned histogram",
        len: counts.len(),
        check: &|bins| check("the bins", bins, &counts),
        wgsl: include_str!("../wgsl/histogram_tuned.wgsl").into(),
        workgroups: [GRID, 1],
        inputs: 1,
    };
    case.compare(bench, input, |words, bins| {
        words.device().dispatch(Workgroups(GRID), TunedHistogram { numbers: &words.cast()?, bins })
    })
}

/// The example's product, of a matrix with itself.
fn square(bench: &Bench, input: &Input, matrix: &[f32], side: usize) -> Outcome {
    let entry = |at: usize| -> f32 {
        (0..side).map(|k| matrix[at / side * side + k] * matrix[k * side + at % side]).sum()
    };
    let places =
        Vec::from_iter(random_words(1024).iter().map(|&word| word as usize % matrix.len()));
    let samples = Vec::from_iter(places.iter().map(|&at| entry(at)));
    let found =
        |product: &[u32]| Vec::from_iter(places.iter().map(|&at| f32::from_bits(product[at])));
    let case = Case {
        name: &format!("matmul of {side}"),
        len: matrix.len(),
        check: &|product| check("the product's samples", &found(product), &samples),
        wgsl: format!("const SIDE = {side}u;\n{}", include_str!("../wgsl/matmul.wgsl")),
        workgroups: [side / 128; 2],
        inputs: 2,
    };
    case.compare(bench, input, |matrix, product| {
        let (quads, size) = (matrix.cast()?, [side, side / 4]);
        let mut product = product.cast_mut()?;
        #[rustfmt::skip]
        let shader = Matmul {
            a: quads.shaped(size)?, b: quads.shaped(size)?, product: product.shaped_mut(size)?,
            across: 16, down: 16, patch_width: 2, patch_height: 2, depth: 8,
        };
        matrix.device().dispatch(Workgroups(case.workgroups), shader)
    })
}

impl Case<'_> {
    fn compare(
        &self,
        bench: &Bench,
        input: &Input,
        kernel: impl Fn(&Slice<u32>, &mut Slice<u32>) -> clsl::Result<()>,
    ) -> Outcome {
        let by_clsl = |input: &Buffer<u32>| {
            self.time(input.device(), |output| input.device().time(|| kernel(input, output)))
        };
        let (words, ours) = (&*input.on_wgpu, by_clsl(&input.on_wgpu)?);
        let vulkan = input.on_vulkan.as_ref().map(by_clsl).transpose()?;
        bench.report(self.name, ours, ("clsl on Vulkan", vulkan, Some(1.15)));
        let by_hand = ByHand::new(words.device(), &self.wgsl)?.map(|kernel| {
            self.time(words.device(), |output| {
                kernel.time(self.workgroups, &[vec![words; self.inputs], vec![output]].concat())
            })
        });
        bench.report(self.name, ours, ("WGSL", by_hand.transpose()?, Some(1.05)));
        Ok(())
    }

    /// Times `run` on an output of zeros, and checks what it leaves there.
    fn time(
        &self,
        device: &Device,
        run: impl Fn(&mut Slice<u32>) -> clsl::Result<Duration>,
    ) -> Outcome<Duration> {
        let mut output = device.zeros(self.len)?;
        let time = median(21, || output.fill(0).and_then(|()| run(&mut output)))?;
        (self.check)(&output.read()?).map(|()| time)
    }
}
