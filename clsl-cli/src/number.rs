//! One number, between text, files and a shader's scalar types.

use anyhow::{Context, Result, ensure};
use clsl::{bf16, f16};
use clsl_ir::Scalar;
use std::fmt;

/// It holds any scalar exactly. A truth is 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(i128),
    Float(f64),
}

/// Like `:float`.
pub fn keyword(scalar: Scalar) -> String {
    format!(":{}", scalar.name().to_lowercase())
}

impl Number {
    /// Reads a number or a truth as Lisp, Rust or Python writes it.
    pub fn parse(text: &str) -> Result<Number> {
        let lower = text.to_lowercase();
        let in_radix = |prefixes: [&str; 2], radix| {
            let digits = prefixes.iter().find_map(|prefix| lower.strip_prefix(prefix))?;
            i128::from_str_radix(digits, radix).ok()
        };
        let integer = match &*lower {
            "t" | "true" => Some(1),
            "nil" | "false" => Some(0),
            _ => lower.parse().ok().or(in_radix(["#x", "0x"], 16)).or(in_radix(["#b", "0b"], 2)),
        };
        if let Some(value) = integer {
            return Ok(Number::Integer(value));
        }
        let value: f64 = lower
            .replace('d', "e")
            .parse()
            .ok()
            .with_context(|| format!("`{text}` is not a number"))?;
        ensure!(!value.is_infinite() || lower.contains("inf"), "{text} is too large for any type");
        Ok(Number::Float(value))
    }

    /// The number that has these zero-extended bits as a `scalar`.
    pub fn of_bits(bits: u64, scalar: Scalar) -> Number {
        let spare = 64 - scalar.bits();
        match scalar {
            Scalar::Half => Number::Float(f16::from_bits(bits as u16).to_f64()),
            Scalar::Bfloat16 => Number::Float(bf16::from_bits(bits as u16).to_f64()),
            Scalar::Float => Number::Float(f32::from_bits(bits as u32).into()),
            Scalar::Double => Number::Float(f64::from_bits(bits)),
            _ if scalar.is_signed() => {
                Number::Integer(((bits << spare).cast_signed() >> spare).into())
            }
            _ => Number::Integer(bits.into()),
        }
    }

    pub fn as_float(self) -> f64 {
        match self {
            Number::Integer(value) => value as f64,
            Number::Float(value) => value,
        }
    }

    /// Its zero-extended bits as a `scalar`. A float is rounded, but nothing wraps, is cut or becomes infinite.
    pub fn bits(self, scalar: Scalar) -> Result<u64> {
        let refusal = || format!("{self} does not fit in {}", keyword(scalar));
        if scalar.is_float() {
            let value = self.as_float();
            let bits = match scalar {
                Scalar::Half => f16::from_f64(value).to_bits().into(),
                Scalar::Bfloat16 => bf16::from_f64(value).to_bits().into(),
                Scalar::Float => (value as f32).to_bits().into(),
                _ => value.to_bits(),
            };
            ensure!(
                Number::of_bits(bits, scalar).as_float().is_finite() == value.is_finite(),
                refusal()
            );
            return Ok(bits);
        }
        let value = match self {
            Number::Integer(value) => Some(value),
            Number::Float(value) => (value.fract() == 0.0).then_some(value as i128),
        };
        let width = if scalar == Scalar::Bool { 1 } else { scalar.bits() };
        let least = if scalar.is_signed() { -(1 << (width - 1)) } else { 0 };
        let value = value.filter(|value| (least..least + (1 << width)).contains(value));
        Ok(value.with_context(refusal)? as u64 & (u64::MAX >> (64 - width)))
    }

    /// Its bits as a `&constant`, which holds a `:bfloat16` as the `:float` that it is.
    pub fn constant_bits(self, scalar: Scalar) -> Result<u64> {
        Number::of_bits(self.bits(scalar)?, scalar).bits(scalar.held_as())
    }

    /// The shortest text that gives it back as a `scalar`.
    pub fn show(self, scalar: Scalar) -> String {
        match self {
            Number::Float(value) if scalar != Scalar::Double => format!("{:?}", value as f32),
            _ => self.to_string(),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Number::Integer(value) => write!(formatter, "{value}"),
            Number::Float(value) => write!(formatter, "{value:?}"),
        }
    }
}
