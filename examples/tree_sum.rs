//! Sums floats by a tree: within a workgroup through barriers, and across them through dispatches.
//!
//! `cargo run --release --example tree_sum -- [COUNT]` sums 1/1 + 1/2 + ... + 1/COUNT. A tree adds
//! numbers of like size, so it is also more accurate than a loop. For real work, use
//! `clsl::algorithms::reduce`.

mod command_line;

use anyhow::{Result, bail, ensure};
use clsl::{Buffer, Covering, Device, Invocations, define_library};
use std::io::{Write, stdout};
use std::{ffi::OsString, process::ExitCode};
use tree::{Harmonic, TreeSum};

define_library! {
    tree

    (defconstant +width+ 128
      "How many numbers one workgroup sums: a power of two.")

    (define-shader harmonic (:compute :prove (:race-free))
        (&uniform (terms (:array :float) :storage :read-write))
      "Fill TERMS with 1/1, 1/2, 1/3 and so on."
      (let ((i (x (global-invocation-id))))
        (setf (aref terms i) (/ 1 (float (1+ i))))))

    (define-shader tree-sum (:compute :workgroup-size (+width+) :prove (:race-free))
        (&uniform (numbers (:array :float) :storage :read)
                  (sums (:array :float) :storage :read-write)
         &shared (partial (:array :float +width+)))
      "Store the sum of each workgroup's NUMBERS in SUMS."
      (let ((own (local-invocation-index)))
        // Past the end NUMBERS reads as zero, which is just what a sum needs.
        (setf (aref partial own) (aref numbers (x (global-invocation-id))))
        (loop for half = (floor +width+ 2) then (floor half 2)
              while (plusp half)
              // Move this barrier into the WHEN, and the crate no longer builds.
              do (barrier)
                 (when (< own half)
                   (incf (aref partial own) (aref partial (+ own half)))))
        (when (zerop own)
          (setf (aref sums (x (workgroup-id))) (aref partial 0)))))
}

fn main() -> ExitCode {
    command_line::run(tree_sum)
}

fn tree_sum(arguments: &[OsString]) -> Result<()> {
    let count = match arguments {
        [] => 1_000_000,
        [count] => command_line::number("COUNT", count)? as usize,
        _ => bail!("usage: tree_sum [COUNT]"),
    };
    let device = Device::new()?;
    let mut terms = device.zeros(count)?;
    device.dispatch(Invocations(count), Harmonic { terms: &mut terms })?;
    let by_tree = sum(terms)?;

    let terms = (1..=count).map(|n| 1.0 / n as f64);
    let by_loop = terms.clone().fold(0.0, |sum, term| sum + term as f32);
    let precise = terms.fold(0.0, |sum, term| sum + term);
    writeln!(stdout(), "{by_tree:9.6}  by a tree of f32, on {}", device.info().name)?;
    writeln!(stdout(), "{by_loop:9.6}  by a loop of f32")?;
    writeln!(stdout(), "{precise:9.6}  by a loop of f64")?;
    ensure!((f64::from(by_tree) - precise).abs() <= 1e-5 * precise, "the tree's sum is wrong");
    Ok(())
}

/// No barrier spans workgroups, so each level above them is a dispatch of its own.
fn sum(mut numbers: Buffer<f32>) -> clsl::Result<f32> {
    let device = numbers.device().clone();
    while numbers.len() > 1 {
        let mut sums = device.zeros(numbers.len().div_ceil(tree::WIDTH as usize))?;
        device.dispatch(Covering(numbers.len()), TreeSum { numbers: &numbers, sums: &mut sums })?;
        numbers = sums;
    }
    Ok(numbers.read()?.pop().unwrap_or(0.0))
}
