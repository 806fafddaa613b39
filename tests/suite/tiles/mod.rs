//! Tiles in users' own shaders, against plain Rust, in every way that a device can lay them out.

mod operations;
mod products;

use crate::support::*;
use clsl::{Buffer, Device, DeviceKind, Pod, Result, Shaped, bf16, f16};
use clsl_ir::passes::{Optimizations, Target};

clsl::include_library!(kernels, "tests/suite/tiles/kernels.lisp");

/// Runs `test` on every device, and on one with matrix units as if it had less and less of them.
#[track_caller]
pub fn on_every_layout(mut test: impl FnMut(&Device) -> Result<()>) {
    type Change = fn(&mut Target);
    let lesser: [(&str, Change); 3] = [
        ("only the first extension", |it| {
            it.matrix_units.iter_mut().for_each(|unit| unit.rearranges = false)
        }),
        ("the least units", |it| {
            it.matrix_units
                .iter_mut()
                .for_each(|unit| (unit.rearranges, unit.has_narrow_sums) = (false, false))
        }),
        ("no units", |it| it.matrix_units.clear()),
    ];
    on_every_device(|device| {
        test(device)?;
        for (name, change) in lesser.into_iter().filter(|_| !device.info().matrix_types.is_empty())
        {
            println!("with {name}");
            with_target(device, change, || test(device))?;
        }
        // It runs the layout that suits any device, unless it is asked to look for races in a fitted one.
        if device.info().kind == DeviceKind::Checked {
            println!("with the tiles fitted");
            with_target(
                device,
                |it| it.optimizations |= Optimizations::FIT_TILES,
                || test(device),
            )?;
        }
        Ok(())
    });
}

/// An element that holds small whole numbers exactly.
pub trait Element: Pod {
    fn of(number: f64) -> Self;
    fn value(self) -> f64;
}

macro_rules! elements {
    ($($element:ty: $of:expr;)*) => {$(
        impl Element for $element {
            fn of(number: f64) -> Self {
                $of(number)
            }

            fn value(self) -> f64 {
                self.into()
            }
        }
    )*};
}

elements! {
    f32: |x| x as f32;
    f16: f16::from_f64;
    bf16: bf16::from_f64;
    i8: |x| x as i8;
    i32: |x| x as i32;
}

#[derive(Clone, Debug, PartialEq)]
pub struct Matrix {
    pub shape: [usize; 2],
    pub numbers: Vec<f64>,
}

/// How a matrix lies in its buffer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lie {
    ByRows,
    ByColumns,
    /// By rows, inside a border of other numbers, so that nothing is aligned.
    Framed,
}

/// A matrix on a device.
pub struct Stored<T> {
    pub buffer: Buffer<T>,
    shape: [usize; 2],
    lie: Lie,
}

const BORDER: f64 = 99.0;

impl Matrix {
    pub fn new(
        shape @ [rows, columns]: [usize; 2],
        mut element: impl FnMut(usize, usize) -> f64,
    ) -> Matrix {
        Matrix {
            shape,
            numbers: (0..rows * columns).map(|at| element(at / columns, at % columns)).collect(),
        }
    }

    /// Of whole numbers from -4 to 4, whose products and sums are exact in any order.
    pub fn random(shape: [usize; 2], seed: u64) -> Matrix {
        let mut random = fastrand::Rng::with_seed(seed);
        Matrix::new(shape, |_, _| random.i8(-4..=4).into())
    }

    /// Zero outside it.
    pub fn at(&self, row: usize, column: usize) -> f64 {
        let [rows, columns] = self.shape;
        if row < rows && column < columns { self.numbers[row * columns + column] } else { 0.0 }
    }

    pub fn map(&self, function: impl Fn(f64) -> f64) -> Matrix {
        Matrix::new(self.shape, |row, column| function(self.at(row, column)))
    }

    pub fn transposed(&self) -> Matrix {
        Matrix::new([self.shape[1], self.shape[0]], |row, column| self.at(column, row))
    }

    pub fn times(&self, other: &Matrix) -> Matrix {
        let sum = |row, column| {
            (0..self.shape[1]).fold(0.0, |sum, k| sum + self.at(row, k) * other.at(k, column))
        };
        Matrix::new([self.shape[0], other.shape[1]], sum)
    }

    /// What a buffer holds, if it lies so there.
    pub fn laid(&self, lie: Lie) -> Matrix {
        let [rows, columns] = self.shape;
        match lie {
            Lie::ByRows => self.clone(),
            Lie::ByColumns => self.transposed(),
            Lie::Framed => Matrix::new([rows + 2, columns + 2], |row, column| {
                let is_inside = (1..=rows).contains(&row) && (1..=columns).contains(&column);
                if is_inside { self.at(row - 1, column - 1) } else { BORDER }
            }),
        }
    }

    pub fn upload<T: Element>(&self, device: &Device) -> Result<Buffer<T>> {
        device.upload(&Vec::from_iter(self.numbers.iter().map(|&number| T::of(number))))
    }

    pub fn store<T: Element>(&self, device: &Device, lie: Lie) -> Result<Stored<T>> {
        Ok(Stored { buffer: self.laid(lie).upload(device)?, shape: self.shape, lie })
    }
}

macro_rules! view {
    ($stored:ident, $shaped:ident) => {{
        let [rows, columns] = $stored.shape;
        match $stored.lie {
            Lie::ByRows => $stored.buffer.$shaped([rows, columns]),
            Lie::ByColumns => Ok($stored.buffer.$shaped([columns, rows])?.transposed()),
            Lie::Framed => $stored
                .buffer
                .$shaped([rows + 2, columns + 2])?
                .window([1..rows + 1, 1..columns + 1]),
        }
    }};
}

impl<T: Element> Stored<T> {
    pub fn view(&self) -> Result<Shaped<'_, T, 2>> {
        view!(self, shaped)
    }

    pub fn view_mut(&mut self) -> Result<clsl::ShapedMut<'_, T, 2>> {
        view!(self, shaped_mut)
    }

    /// Asserts that it is `expected`, as near as a `T` comes, and that its border is untouched.
    #[track_caller]
    pub fn assert_is(&self, expected: &Matrix) -> Result<()> {
        let expected = expected.laid(self.lie).map(|number| T::of(number).value());
        assert_same(&values(&self.buffer)?, &expected.numbers);
        Ok(())
    }
}

pub fn values<T: Element>(buffer: &Buffer<T>) -> Result<Vec<f64>> {
    Ok(buffer.read()?.into_iter().map(T::value).collect())
}
