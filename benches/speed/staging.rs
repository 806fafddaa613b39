//! Copies from and to staging memory, beside the bus's speed, and uploads while kernels run.

use crate::harness::{Bench, Outcome, check, random_words, wall_time};
use clsl::{Covering, Slice, define_shader};

const CHUNKS: usize = 8;

define_shader! {
    churn (:compute :workgroup-size (256))
        (&uniform (numbers (:array :uint) :storage :read-write)
                  (turns :uint))
      (let* ((i (x (global-invocation-id)))
             (number (aref numbers i)))
        (dotimes (turn turns)
          (setf number (logxor (* number 1664525) turn)))
        (setf (aref numbers i) number))
}

pub fn run(bench: &Bench) -> Outcome {
    let (device, words) = (&bench.device, random_words(bench.count()));
    let (mut staging, mut buffer) = (device.staging(words.len())?, device.zeros(words.len())?);
    staging.elements()?.copy_from_slice(&words);
    let up = wall_time(|| staging.copy_to(&mut buffer).and_then(|()| device.finish()))?;
    staging.elements()?.fill(0);
    let down =
        wall_time(|| staging.copy_from(&buffer).and_then(|()| staging.elements().map(drop)))?;
    check("what came back", staging.elements()?, &words)?;
    let mebibytes = size_of_val(&*words) >> 20;
    for (call, time, bus) in [("copy_to", up, "bus-to-device"), ("copy_from", down, "bus-to-host")]
    {
        let bus = ("the bus, from pinned memory", bench.cuda(bus, bench.log2)?, Some(1.0 / 0.9));
        bench.report(&format!("`{call}` of {mebibytes} MiB"), time, bus);
    }
    overlap(bench, &words[..words.len() / CHUNKS])
}

/// Chunks take turns in two buffers, and a kernel of about an upload's length runs on each.
fn overlap(bench: &Bench, chunk: &[u32]) -> Outcome {
    let device = &bench.device;
    let turns = if device.info().kind.is_gpu() { 600 } else { 2 };
    let (mut staging, mut buffers) =
        (device.staging(chunk.len())?, [device.zeros(chunk.len())?, device.zeros(chunk.len())?]);
    staging.elements()?.copy_from_slice(chunk);
    let expected = |&word: &u32| (0..turns).fold(word, |it, turn| it.wrapping_mul(1664525) ^ turn);
    let expected = Vec::from_iter(chunk[..1000].iter().map(expected));
    for call in ["copy_to", "write"] {
        let mut time = |uploads: bool, churns: bool| {
            let mut one = |numbers: &mut Slice<u32>| {
                match call {
                    _ if !uploads => {}
                    "write" => numbers.write(chunk)?,
                    _ => staging.copy_to(numbers)?,
                }
                let size = Covering(if churns { numbers.len() } else { 0 });
                device.dispatch(size, Churn { numbers, turns })
            };
            wall_time(|| {
                (0..CHUNKS).try_for_each(|index| one(&mut buffers[index % 2]))?;
                device.finish()
            })
        };
        let [uploads, kernels, both] = [time(true, false)?, time(false, true)?, time(true, true)?];
        check("the last chunk", &buffers[1].slice(..1000)?.read()?, &expected)?;
        let case = format!("{CHUNKS} times, a `{call}` and a kernel");
        let sum = format!("the two apart, {uploads:.1?} and {kernels:.1?}");
        bench.report(&case, both, (&sum, Some(uploads + kernels), None));
    }
    Ok(())
}
