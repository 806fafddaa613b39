//! Multiplies matrices in tiles and registers. The shader is in `shaders/matmul.lisp`.
//!
//! `cargo run --release --example matmul -- [ROWS [INNER COLUMNS]]` multiplies a random matrix of
//! ROWS by INNER with one of INNER by COLUMNS, checks the product, and says how fast that was.

mod command_line;

use anyhow::{Result, bail, ensure};
use clsl::{Buffer, Device, Workgroups, include_library};
use command_line::number;
use std::io::{Write, stdout};
use std::{ffi::OsString, process::ExitCode};

include_library!(kernel, "examples/shaders/matmul.lisp");

/// A matrix on a device, by rows. Each row is padded with zeros to a multiple of four numbers.
struct Matrix {
    rows: u32,
    columns: u32,
    quads: Buffer<[f32; 4]>,
}

fn main() -> ExitCode {
    command_line::run(matmul)
}

fn matmul(arguments: &[OsString]) -> Result<()> {
    let device = Device::new()?;
    let [rows, inner, columns] = match arguments {
        [] => [if device.info().kind.is_gpu() { 4096 } else { 512 }; 3],
        [side] => [number("ROWS", side)?; 3],
        [rows, inner, columns] => {
            [number("ROWS", rows)?, number("INNER", inner)?, number("COLUMNS", columns)?]
        }
        _ => bail!("usage: matmul [ROWS [INNER COLUMNS]]"),
    };
    let mut product = Matrix::zeros(&device, rows, columns)?;
    let (a, b) = (Matrix::random(&device, rows, inner)?, Matrix::random(&device, inner, columns)?);

    // The first run builds the pipeline for these constants.
    multiply(&a, &b, &mut product)?;
    let time = device.time(|| multiply(&a, &b, &mut product))?;

    // Freivalds' check, which is far quicker than a product: A (B x) is (A B) x for a random x.
    let x = Vec::from_iter((0..columns).map(|_| f64::from(fastrand::u16(1..))));
    ensure!(a.apply(&b.apply(&x)?)? == product.apply(&x)?, "the product is wrong");

    let operations = 2.0 * f64::from(rows) * f64::from(inner) * f64::from(columns);
    let speed = operations / time.as_nanos().max(1) as f64;
    writeln!(stdout(), "{rows} x {inner} times {inner} x {columns} on {}", device.info().name)?;
    Ok(writeln!(stdout(), "{time:.2?}, {speed:.1} GFLOP/s; the CPU agrees")?)
}

fn multiply(a: &Matrix, b: &Matrix, product: &mut Matrix) -> clsl::Result<()> {
    let shape @ [rows, quads] = product.shape();
    let shader = kernel::Matmul {
        a: a.quads.shaped(a.shape())?,
        b: b.quads.shaped(b.shape())?,
        product: product.quads.shaped_mut(shape)?,
        across: 16,
        down: 16,
        patch_width: 2,
        patch_height: 2,
        depth: 8,
    };
    let tiles = [
        quads.div_ceil((shader.across * shader.patch_width) as usize),
        rows.div_ceil((4 * shader.down * shader.patch_height) as usize),
    ];
    a.quads.device().dispatch(Workgroups(tiles), shader)
}

impl Matrix {
    fn zeros(device: &Device, rows: u32, columns: u32) -> clsl::Result<Matrix> {
        let quads = device.zeros(rows as usize * columns.div_ceil(4) as usize)?;
        Ok(Matrix { rows, columns, quads })
    }

    fn shape(&self) -> [usize; 2] {
        [self.rows as usize, self.columns.div_ceil(4) as usize]
    }

    /// Its entries are small whole numbers, whose sums are exact in any order.
    fn random(device: &Device, rows: u32, columns: u32) -> clsl::Result<Matrix> {
        let mut matrix = Matrix::zeros(device, rows, columns)?;
        let entry = |column| if column < columns { fastrand::i8(-8..=8).into() } else { 0.0 };
        let padded_row = |_| (0..columns.next_multiple_of(4)).map(entry);
        let numbers: Vec<f32> = (0..rows).flat_map(padded_row).collect();
        matrix.quads.write(numbers.as_chunks().0)?;
        Ok(matrix)
    }

    /// The product with the vector `x`, on the CPU.
    fn apply(&self, x: &[f64]) -> clsl::Result<Vec<f64>> {
        let numbers = self.quads.read()?.into_flattened();
        let stride = self.columns.next_multiple_of(4) as usize;
        let dot = |row: &[f32]| row.iter().zip(x).map(|(&entry, x)| f64::from(entry) * x).sum();
        Ok((0..self.rows as usize).map(|row| dot(&numbers[row * stride..])).collect())
    }
}
