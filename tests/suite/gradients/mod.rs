//! Gradients, against PyTorch's and against those worked by hand. `with_torch.py` made `torch.txt`.

mod algorithms;
mod functions;
mod refusals;
mod shaders;
mod tape;

use clsl::{Buffer, Device, Result, Tape};

clsl::include_library!(kernels, "tests/suite/gradients/kernels.lisp");

/// Each case's name and numbers.
fn torch_cases() -> impl Iterator<Item = (&'static str, Vec<f32>)> {
    let cases = include_str!("torch.txt").lines().map(|line| line.split_once('\t').unwrap());
    cases.map(|(name, numbers)| (name, numbers.split(' ').map(|it| it.parse().unwrap()).collect()))
}

fn torch(name: &str) -> Vec<f32> {
    torch_cases().find(|it| it.0 == name).unwrap().1
}

/// Numbers from -1 to 1, which every kind of float holds exactly.
fn wave(seed: usize, count: usize) -> Vec<f32> {
    (0..count)
        .map(|i| (((7 * i * i + (31 + 2 * seed) * i + 17 * seed) % 251) as f32 - 125.0) / 128.0)
        .collect()
}

/// Each may be off by so great a `part` of the largest.
#[track_caller]
fn assert_near(what: &str, actual: &[f32], expected: &[f32], part: f32) {
    assert_eq!(actual.len(), expected.len(), "the lengths differ in {what}");
    let tolerance = part * expected.iter().fold(0.0, |most, it| it.abs().max(most));
    for (index, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        assert!(
            (actual - expected).abs() <= tolerance,
            "in {what}, element {index} is {actual}, not {expected}"
        );
    }
}

/// Runs `work` on a tape, with inputs and an output of these lengths, as `case` does in the script.
#[track_caller]
fn agrees_with_torch<const N: usize>(
    device: &Device,
    name: &str,
    (lengths, outputs): ([usize; N], usize),
    work: impl FnOnce(&[Buffer<f32>; N], &mut Buffer<f32>) -> Result<()>,
) -> Result<()> {
    let inputs = std::array::from_fn(|seed| device.upload(&wave(seed, lengths[seed])).unwrap());
    let (tape, mut output) = (Tape::new(device), device.zeros(outputs)?);
    inputs.iter().try_for_each(|input| tape.watch(input))?;
    tape.record(|| work(&inputs, &mut output))?;
    let gradients = tape.backward_from(&output, &device.upload(&wave(9, outputs))?)?;
    let all = inputs.iter().map(|input| gradients.of(input)?.read()).collect::<Result<Vec<_>>>()?;
    assert_near(name, &all.concat(), &torch(name), 1e-4);
    Ok(())
}
