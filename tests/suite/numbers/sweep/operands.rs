//! The edges of a float type, and random operands that favour the places where functions go wrong.

use super::row::{Format, Row};
use crate::support::number::{Number, width};
use clsl_ir::Scalar;
use std::f64::consts::{FRAC_PI_2, PI};

pub struct Sampler {
    pub ty: Scalar,
    pub random: fastrand::Rng,
}

impl Sampler {
    pub fn new(ty: Scalar, seed: u64) -> Sampler {
        Sampler { ty, random: fastrand::Rng::with_seed(seed) }
    }

    pub fn rounded(&self, x: f64) -> f64 {
        Number::float(self.ty, x).as_float()
    }

    fn signed(&self, sizes: impl IntoIterator<Item = f64>) -> Vec<f64> {
        let values = sizes.into_iter().flat_map(|size| [size, -size]).chain([f64::NAN]);
        values.map(|x| self.rounded(x)).collect()
    }

    /// Those of which every pair is tried.
    fn few_edges(&self) -> Vec<f64> {
        let Format { unit, least_normal, greatest, .. } = Format::of(self.ty);
        let small =
            [0.0, least_normal * unit * 3.0, least_normal, 1e-10, 0.1, 0.5, 1.0 - unit / 2.0];
        let large = [1.0, 1.0 + unit, 2.0, 3.0, 7.0, 300.0, 5000.0, 1e9, greatest, f64::INFINITY];
        self.signed(small.into_iter().chain(large))
    }

    pub fn edges(&self) -> Vec<f64> {
        let Format { unit, greatest, .. } = Format::of(self.ty);
        let seams = [0.5, 0.625, 1.0, FRAC_PI_2, 2.0, PI, 3.0 * PI, 10.0, 32768.0, 1.0 / unit];
        let overflows =
            [greatest.ln(), greatest.ln() + 2f64.ln(), greatest.log2(), greatest.sqrt()];
        let around = |x: f64| Number::float(self.ty, x).with_neighbours().map(Number::as_float);
        let sizes = seams.into_iter().chain(overflows).flat_map(around);
        [self.few_edges(), self.signed(sizes.chain([1e-4, 45.0, 89.0, 1.2e8, 3e38]))].concat()
    }

    pub fn edges_for(&self, arity: usize) -> Vec<Vec<f64>> {
        let few = self.few_edges();
        let pairs = few.iter().flat_map(|a| few.iter().map(move |b| [*a, *b]));
        match arity {
            1 => self.edges().into_iter().map(|x| vec![x]).collect(),
            _ => pairs.map(|pair| pair.into_iter().cycle().take(arity).collect()).collect(),
        }
    }

    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.random.f64()
    }

    /// Of either sign, with a binary exponent from `low` to `high`.
    pub fn sized(&mut self, low: f64, high: f64) -> f64 {
        self.between(low, high).exp2() * if self.random.bool() { 1.0 } else { -1.0 }
    }

    pub fn any(&mut self) -> f64 {
        let digits = -Format::of(self.ty).unit.log2();
        match self.random.u8(..8) {
            0..3 => {
                let bits = self.random.u64(..) >> (64 - width(self.ty));
                Number::from_slot(self.ty, [bits as u32, (bits >> 32) as u32]).as_float()
            }
            3 => self.between(-1.0, 1.0),
            4 => 1.0 + self.sized(-digits, 0.0),
            5 => self.sized(-24.0, 24.0),
            6 => self.sized(0.0, 6.0).round(),
            _ => self.sized(-3.0, 7.0),
        }
    }

    /// A whole or a half count of `unit`, or the float next to that.
    pub fn multiple(&mut self, unit: f64) -> f64 {
        let count = (2.0 * self.sized(-1.0, 34.0)).round() / 2.0;
        let step = Format::of(self.ty).unit * f64::from(self.random.i8(-1..=1));
        self.rounded(self.rounded(count * unit) * (1.0 + step))
    }

    /// Half of them are multiples of `unit`, and the rest anything.
    pub fn multiples(&mut self, unit: f64, count: usize) -> Vec<f64> {
        let mut draw = |index| {
            let x = if index % 2 == 0 { self.multiple(unit) } else { self.any() };
            self.rounded(x)
        };
        (0..count).map(&mut draw).collect()
    }

    /// A vector of length 1, before it is rounded.
    pub fn direction(&mut self) -> [f64; 3] {
        let (height, angle) = (self.between(-1.0, 1.0), self.between(-PI, PI));
        let radius = (1.0 - height * height).sqrt();
        [radius * angle.cos(), radius * angle.sin(), height]
    }

    pub fn draw(&mut self, row: &Row) -> Vec<f64> {
        let operands = match row.draw {
            Some(draw) => draw(self),
            // Operands of one size cancel.
            None if self.random.bool() => {
                let scale = self.any();
                (0..row.arity()).map(|_| scale * self.between(-1.0, 1.0)).collect()
            }
            None => (0..row.arity()).map(|_| self.any()).collect(),
        };
        operands.into_iter().map(|x| self.rounded(x)).collect()
    }
}
