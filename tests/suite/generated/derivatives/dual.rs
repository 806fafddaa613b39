//! Dual numbers in `f64`. One dual inside another gives second derivatives.

use std::ops::{Add, Div, Mul, Neg, Sub};

pub trait Real:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    fn of(number: f64) -> Self;
    fn value(self) -> f64;
    /// The function of one argument that has this name in Lisp.
    fn apply(self, name: &str) -> Self;
}

impl Real for f64 {
    fn of(number: f64) -> f64 {
        number
    }

    fn value(self) -> f64 {
        self
    }

    fn apply(self, name: &str) -> f64 {
        match name {
            "SIN" => self.sin(),
            "COS" => self.cos(),
            "TANH" => self.tanh(),
            "SINH" => self.sinh(),
            "COSH" => self.cosh(),
            "EXP" => self.exp(),
            "LOG" => self.ln(),
            "SQRT" => self.sqrt(),
            "ATAN" => self.atan(),
            "ASIN" => self.asin(),
            _ => panic!("{name} is no function"),
        }
    }
}

/// A value, and how fast it changes.
#[derive(Clone, Copy, Debug)]
pub struct Dual<T>(pub T, pub T);

impl<T: Real> Real for Dual<T> {
    fn of(number: f64) -> Self {
        Dual(T::of(number), T::of(0.0))
    }

    fn value(self) -> f64 {
        self.0.value()
    }

    fn apply(self, name: &str) -> Self {
        let (x, y, one) = (self.0, self.0.apply(name), T::of(1.0));
        let slope = match name {
            "SIN" => x.apply("COS"),
            "COS" => -x.apply("SIN"),
            "TANH" => one - y * y,
            "SINH" => x.apply("COSH"),
            "COSH" => x.apply("SINH"),
            "EXP" => y,
            "LOG" => one / x,
            "SQRT" => T::of(0.5) / y,
            "ATAN" => one / (one + x * x),
            _ => one / (one - x * x).apply("SQRT"),
        };
        Dual(y, slope * self.1)
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident |$a:ident, $b:ident| $change:expr;)*) => {$(
        impl<T: Real> $operator for Dual<T> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                let ($a, $b) = (self, other);
                Dual($a.0.$method($b.0), $change)
            }
        }
    )*};
}

operators! {
    Add add |a, b| a.1 + b.1;
    Sub sub |a, b| a.1 - b.1;
    Mul mul |a, b| a.1 * b.0 + a.0 * b.1;
    Div div |a, b| (a.1 * b.0 - a.0 * b.1) / (b.0 * b.0);
}

impl<T: Real> Neg for Dual<T> {
    type Output = Self;

    fn neg(self) -> Self {
        Dual(-self.0, -self.1)
    }
}
