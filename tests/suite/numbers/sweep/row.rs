//! What is swept, and how a result is judged.

use super::operands::Sampler;
use crate::support::number::{FLOATS, Number};
use clsl::f16;
use clsl_ir::Scalar::{self, *};

pub const OPERANDS: [&str; 6] = ["$a", "$b", "$c", "$d", "$e", "$f"];
pub const SHORT_FLOATS: &[Scalar] = &[Float, Half];
/// The manual's ε.
pub const EPSILON: f64 = f32::EPSILON as f64;

/// The reference, from the operands. `None` is outside the domain.
type Model = dyn Fn(&Bound, &[f64]) -> Option<Expected>;

pub struct Row {
    /// The form in the manual whose error it has.
    pub entry: &'static str,
    pub form: String,
    pub types: &'static [Scalar],
    pub gives_int: bool,
    /// Second operands to try as literals, beside a first from a buffer.
    pub constants: &'static [f64],
    /// Its own random operands, where most would be outside the domain.
    pub draw: Option<fn(&mut Sampler) -> Vec<f64>>,
    pub model: Box<Model>,
}

/// A float type's unit and range.
#[derive(Clone, Copy)]
pub struct Format {
    pub ty: Scalar,
    pub unit: f64,
    pub least_normal: f64,
    pub greatest: f64,
}

/// The operands' format, and the numbers in the manual's statement of the error.
pub struct Bound<'a> {
    pub format: Format,
    pub figures: &'a [f64],
}

#[derive(Clone, Copy)]
pub struct Expected {
    pub value: f64,
    /// Absolute.
    pub error: f64,
    /// What a GPU is allowed, if that is more.
    pub gpu_error: f64,
    /// What the result's magnitude must stay below, however it is rounded.
    pub limit: Option<f64>,
    /// Whether a GPU that flushes subnormals may give something else altogether.
    pub meets_subnormal: bool,
}

pub fn row(
    entry: &'static str,
    form: &str,
    model: impl Fn(&Bound, &[f64]) -> Option<Expected> + 'static,
) -> Row {
    let (form, model) = (form.into(), Box::new(model));
    Row { entry, form, types: &FLOATS, gives_int: false, constants: &[], draw: None, model }
}

impl Row {
    pub fn of(self, types: &'static [Scalar]) -> Row {
        Row { types, ..self }
    }

    pub fn drawing(self, draw: fn(&mut Sampler) -> Vec<f64>) -> Row {
        Row { draw: Some(draw), ..self }
    }

    pub fn with_constants(self, constants: &'static [f64]) -> Row {
        Row { constants, ..self }
    }

    pub fn arity(&self) -> usize {
        1 + OPERANDS.iter().rposition(|name| self.form.contains(name)).unwrap()
    }

    pub fn result(&self, ty: Scalar) -> Scalar {
        if self.gives_int { Int } else { ty }
    }

    pub fn expected(&self, ty: Scalar, figures: &[f64], operands: &[f64]) -> Option<Expected> {
        let format = Format::of(ty);
        let mut expected = (self.model)(&Bound { format, figures }, operands)?;
        expected.meets_subnormal |= operands.iter().any(|x| format.is_subnormal(*x));
        Some(expected)
    }
}

impl Format {
    pub fn of(ty: Scalar) -> Format {
        let [unit, least_normal, greatest] = match ty {
            Half => [f16::EPSILON, f16::MIN_POSITIVE, f16::MAX].map(f64::from),
            Float => [f32::EPSILON, f32::MIN_POSITIVE, f32::MAX].map(f64::from),
            _ => [f64::EPSILON, f64::MIN_POSITIVE, f64::MAX],
        };
        Format { ty, unit, least_normal, greatest }
    }

    /// That in which its functions are worked.
    pub fn working(self) -> Format {
        Format::of(if self.ty == Half { Float } else { self.ty })
    }

    pub fn is_subnormal(self, x: f64) -> bool {
        x != 0.0 && x.abs() < self.least_normal
    }

    /// Whether `x` is normal, and so is its reciprocal.
    pub fn can_invert(self, x: f64) -> bool {
        (self.least_normal..=self.least_normal.recip()).contains(&x.abs())
    }
}

impl Bound<'_> {
    /// Within the stated units of `scale`.
    pub fn units_of(&self, value: f64, scale: f64) -> Expected {
        Expected::within(value, self.figures[0] * self.format.unit * scale.abs())
    }

    /// A function's value within `error`, and a `:half`'s last rounding.
    pub fn absolute(&self, value: f64, error: f64) -> Expected {
        let rounding = if self.format.ty == Half { self.format.unit * value.abs() } else { 0.0 };
        Expected::within(value, error + rounding)
    }

    pub fn epsilons(&self, value: f64, count: f64) -> Expected {
        self.absolute(value, count * EPSILON * value.abs())
    }

    /// Within the stated count of ε.
    pub fn relative(&self, value: f64) -> Expected {
        self.epsilons(value, self.figures[0])
    }
}

impl Expected {
    pub fn exactly(value: f64) -> Expected {
        Expected { value, error: 0.0, gpu_error: 0.0, limit: None, meets_subnormal: false }
    }

    pub fn within(value: f64, error: f64) -> Expected {
        // An error that underflows does not ask for the very bits.
        Expected { error: error.max(0f64.next_up()), ..Expected::exactly(value) }
    }

    /// The error of `actual` over the one that is allowed.
    pub fn excess(self, actual: Number, is_gpu: bool) -> f64 {
        let (format, actual) = (Format::of(actual.ty), actual.as_float());
        let wrong_unless = |is_right: bool| if is_right { 0.0 } else { f64::INFINITY };
        if self.value.is_nan() || actual.is_nan() {
            return wrong_unless(self.value.is_nan() && actual.is_nan());
        }
        if self.limit.is_some_and(|limit| actual.abs() >= limit) {
            return f64::INFINITY;
        }
        if self.error == 0.0 && !(is_gpu && self.value.abs() < format.least_normal) {
            return wrong_unless(actual.to_bits() == self.value.to_bits());
        }
        let held = |x: f64| x.clamp(-format.greatest, format.greatest);
        let error = if is_gpu { self.error.max(self.gpu_error) } else { self.error };
        let error = if self.value.is_finite() { error } else { 0.0 };
        // Up to four steps of a sum may underflow.
        let underflow = 4.0 * format.least_normal * if is_gpu { 1.0 } else { format.unit };
        let error = error.min(format.greatest / 16.0) + underflow;
        (held(actual) - held(self.value)).abs() / error
    }
}
