//! The same kernels in clsl, with its range checks on, and in GLSL.

use crate::harness::{Bench, Outcome, check, median, random_words};
use clsl::{Buffer, Covering, Features, Slice, Workgroups, define_shader};
use std::time::Duration;

/// The tuned histogram's workgroups: 16 for each multiprocessor of an H100.
pub const GRID: usize = 2112;

define_shader! {
    pub copy-words (:compute :workgroup-size (256))
        (&uniform (from (:array :uvec4) :storage :read)
                  (to (:array :uvec4) :storage :read-write))
      (let ((i (x (global-invocation-id))))
        (setf (aref to i) (aref from i)))
}

define_shader! {
    plain-histogram (:compute :workgroup-size (64))
        (&uniform (numbers (:array :uint) :storage :read)
                  (bins (:array :uint 16) :storage :read-write)
         &shared (counts (:array :uint 16)))
      "Count NUMBERS into BINS by their low four bits, one number an invocation."
      (let ((i (x (global-invocation-id))))
        (when (< i (length numbers))
          (atomic-incf (aref counts (ldb (byte 4 0) (aref numbers i)))))
        (barrier)
        (let ((bin (local-invocation-index)))
          (when (< bin 16)
            (atomic-incf (aref bins bin) (aref counts bin)))))
}

define_shader! {
    pub tuned-histogram (:compute :workgroup-size (256))
        (&uniform (numbers (:array :uvec4) :storage :read)
                  (bins (:array :uint 16) :storage :read-write)
         &shared (counts (:array :uint (16 32))))
      "Count by 16-byte loads in a fixed grid, with a copy of each bin for each memory bank."
      (let* ((local (local-invocation-index))
             (bank (logand local 31)))
        (do ((i (x (global-invocation-id)) (+ i (* 256 (x (num-workgroups))))))
            ((>= i (length numbers)))
          (let ((bin (logand (aref numbers i) 15)))
            (atomic-incf (aref counts (x bin) bank))
            (atomic-incf (aref counts (y bin) bank))
            (atomic-incf (aref counts (z bin) bank))
            (atomic-incf (aref counts (w bin) bank))))
        (barrier)
        (when (< local 16)
          (let ((total 0))
            (dotimes (j 32)
              (incf total (aref counts local (logand (+ j local) 31))))
            (atomic-incf (aref bins local) total))))
}

/// Kernels that should turn `input` into `expected`.
struct Trial<'a> {
    bench: &'a Bench,
    input: &'a Slice<u32>,
    expected: &'a [u32],
    output: Buffer<u32>,
}

pub fn run(bench: &Bench) -> Outcome {
    let (device, count) = (&bench.device, bench.count());
    let words = random_words(count);
    let input = &device.upload(&words)?;
    let quads = &input.cast::<[u32; 4]>()?;
    let trial = |expected| Trial::new(bench, input, expected);

    let mut copies = trial(&words)?;
    let time = copies.time(|to| {
        device.dispatch(Covering(quads.len()), CopyWords { from: quads, to: &mut to.cast_mut()? })
    })?;
    copies.compare("copy", time, include_str!("glsl/copy.comp"), count / 1024)?;

    let mut counts = [0; 16];
    words.iter().for_each(|word| counts[*word as usize % 16] += 1);
    let mut histograms = trial(&counts)?;
    let time = histograms
        .time(|bins| device.dispatch(Covering(count), PlainHistogram { numbers: input, bins }))?;
    histograms.compare(
        "plain histogram",
        time,
        include_str!("glsl/histogram_plain.comp"),
        count / 64,
    )?;
    let time = histograms
        .time(|bins| device.dispatch(Workgroups(GRID), TunedHistogram { numbers: quads, bins }))?;
    histograms.compare("tuned histogram", time, include_str!("glsl/histogram_tuned.comp"), GRID)?;
    for (name, case, target) in
        [("CUB's reduce", "reduce", 1.05), ("CUB's histogram", "histogram-16", 0.6)]
    {
        bench.report("tuned histogram", time, (name, bench.cuda(case, bench.log2)?, Some(target)));
    }
    Ok(())
}

impl<'a> Trial<'a> {
    fn new(bench: &'a Bench, input: &'a Slice<u32>, expected: &'a [u32]) -> Outcome<Self> {
        Ok(Trial { bench, input, expected, output: bench.device.zeros(expected.len())? })
    }

    /// Times a kernel on an output of zeros, and checks what it leaves there.
    fn time(
        &mut self,
        mut kernel: impl FnMut(&mut Slice<u32>) -> clsl::Result<()>,
    ) -> Outcome<Duration> {
        let time = median(21, || {
            self.output.fill(0)?;
            self.bench.device.time(|| kernel(&mut self.output))
        })?;
        check("the kernel's output", &self.output.read()?, self.expected)?;
        Ok(time)
    }

    fn compare(&mut self, case: &str, ours: Duration, source: &str, workgroups: usize) -> Outcome {
        let (bench, input) = (self.bench, self.input);
        // Only clsl's own shaders can have their dispatch split.
        let fits = workgroups <= bench.device.info().limits.max_workgroup_count[0] as usize;
        let glsl = bench.glsl(case, source, Features::empty())?.filter(|_| fits);
        let theirs =
            glsl.map(|mut glsl| self.time(|output| glsl.dispatch(workgroups, &[input], &[output])));
        bench.report(case, ours, ("GLSL", theirs.transpose()?, Some(1.05)));
        Ok(())
    }
}
