//! Signs, float constants and series, for building functions of numbers.

use super::*;

impl Builder {
    pub fn is_negative(&mut self, x: Num) -> Num {
        self.with(Builder::less, x, 0)
    }

    /// `x`, negated where `test` holds.
    pub fn negate_where(&mut self, test: Num, x: Num) -> Num {
        let negated = self.negate(x);
        self.select(test, negated, x)
    }

    /// `operation` of `x` and the float `constant`.
    pub fn with_float(
        &mut self,
        operation: fn(&mut Builder, Num, Num) -> Num,
        x: Num,
        constant: f64,
    ) -> Num {
        let constant = self.float(x.scalar, constant);
        operation(self, x, constant)
    }

    /// Whether the sign bit of a float of 32 or 64 bits is set, as it is in -0.0.
    pub fn has_sign(&mut self, x: Num) -> Num {
        let words = self.words_of(x);
        self.with(Builder::less, words[words.len() - 1].signed(), 0)
    }

    /// The polynomial in `x` squared that starts with 1 and goes on with `coefficients`.
    pub fn even_series(&mut self, x: Num, coefficients: &[f64]) -> Num {
        let square = self.multiply(x, x);
        let mut sum = self.float(x.scalar, coefficients[coefficients.len() - 1]);
        for coefficient in coefficients.iter().rev().skip(1).chain(&[1.0]) {
            let product = self.multiply(sum, square);
            sum = self.with_float(Builder::add, product, *coefficient);
        }
        sum
    }

    /// `x` times [`even_series`](Self::even_series).
    pub fn odd_series(&mut self, x: Num, coefficients: &[f64]) -> Num {
        let factor = self.even_series(x, coefficients);
        self.multiply(x, factor)
    }
}
