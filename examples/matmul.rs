//! Multiplies matrices in tiles and registers. The shader is in `shaders/matmul.lisp`.
//!
//! `cargo run --release --example matmul -- [ROWS [INNER COLUMNS]]` multiplies a random matrix of
//! ROWS by INNER with one of INNER by COLUMNS, checks the product, and says how fast that was.

mod command_line;

use anyhow::{Result, bail, ensure};
use clsl::{Device, Slice, Workgroups, include_library};
use command_line::number;
use std::io::{Write, stdout};
use std::{ffi::OsString, process::ExitCode};

include_library!(kernel, "examples/shaders/matmul.lisp");

fn main() -> ExitCode {
    command_line::run(matmul)
}

fn matmul(arguments: &[OsString]) -> Result<()> {
    let device = Device::new()?;
    let sizes = match arguments {
        [] => [if device.info().kind.is_gpu() { 4096 } else { 512 }; 3],
        [side] => [number("ROWS", side)?; 3],
        [rows, inner, columns] => {
            [number("ROWS", rows)?, number("INNER", inner)?, number("COLUMNS", columns)?]
        }
        _ => bail!("usage: matmul [ROWS [INNER COLUMNS]]"),
    };
    let [rows, inner, columns] = sizes.map(|size| size as usize);
    let mut product = device.zeros(rows * columns)?;
    let (mut a, mut b) = (device.zeros(rows * inner)?, device.zeros(inner * columns)?);
    let factors = [randomize(&mut a)?, randomize(&mut b)?];

    // The first run builds the pipeline for these constants.
    multiply(&a, &b, &mut product, sizes)?;
    let time = device.time(|| multiply(&a, &b, &mut product, sizes))?;
    let is_right = is_product(&factors, &product.read()?, [rows, inner, columns]);
    ensure!(is_right, "the product is wrong");

    let operations = 2.0 * rows as f64 * inner as f64 * columns as f64;
    let speed = operations / time.as_nanos().max(1) as f64;
    writeln!(stdout(), "{rows} x {inner} times {inner} x {columns} on {}", device.info().name)?;
    writeln!(stdout(), "{time:.2?}, {speed:.1} GFLOP/s; the CPU agrees")?;
    Ok(())
}

fn multiply(
    a: &Slice<f32>,
    b: &Slice<f32>,
    product: &mut Slice<f32>,
    [rows, inner, columns]: [u32; 3],
) -> clsl::Result<()> {
    let (across, down, patch_width, patch_height, depth) = (16, 16, 2, 2, 8);
    let tiles =
        [columns.div_ceil(4 * across * patch_width), rows.div_ceil(4 * down * patch_height)];
    #[rustfmt::skip]
    let shader = kernel::Matmul {
        a, b, product, rows, inner, columns, across, down, patch_width, patch_height, depth,
    };
    a.device().dispatch(Workgroups(tiles.map(|count| count as usize)), shader)
}

/// Fills a matrix with small whole numbers, whose sums are exact in any order, and gives a copy.
fn randomize(matrix: &mut Slice<f32>) -> clsl::Result<Vec<f32>> {
    let numbers = Vec::from_iter((0..matrix.len()).map(|_| f32::from(fastrand::i8(-8..=8))));
    matrix.write(&numbers)?;
    Ok(numbers)
}

/// Freivalds' check, which is far quicker than a product: `A (B x)` is `(A B) x` for a random `x`.
fn is_product([a, b]: &[Vec<f32>; 2], product: &[f32], [rows, inner, columns]: [usize; 3]) -> bool {
    let apply = |matrix: &[f32], rows: usize, x: &[f64]| {
        let dot = |row: &[f32]| row.iter().zip(x).map(|(&entry, x)| f64::from(entry) * x).sum();
        Vec::<f64>::from_iter((0..rows).map(|row| dot(&matrix[row * x.len()..])))
    };
    let x = Vec::from_iter((0..columns).map(|_| f64::from(fastrand::u16(1..))));
    apply(a, rows, &apply(b, inner, &x)) == apply(product, rows, &x)
}
