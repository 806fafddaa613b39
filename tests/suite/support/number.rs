//! Numbers of any of clsl's types, and how they travel to and from a shader.
//!
//! A *slot* is a `:uvec2` that holds the bits of one scalar, so that one buffer carries every type.

use clsl::f16;
use clsl_ir::Scalar::{self, *};
use std::fmt;

/// The Rust side of a `:uvec2`: the low word, then the high one.
pub type Slot = [u32; 2];

/// The integer types.
pub const INTEGERS: [Scalar; 8] = [Int, Uint, Int64, Uint64, Int16, Uint16, Int8, Uint8];

/// The float types.
pub const FLOATS: [Scalar; 3] = [Float, Double, Half];

/// A value of a scalar type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Number {
    /// Its type.
    pub ty: Scalar,
    bits: u64,
}

/// The type as shaders write it, without the colon, which is also the name of its conversion.
pub fn type_name(ty: Scalar) -> String {
    ty.name().to_lowercase()
}

/// The bits in a value of the type.
pub fn width(ty: Scalar) -> u32 {
    8 * ty.size()
}

/// The least and greatest values of an integer type.
pub fn limits(ty: Scalar) -> (i128, i128) {
    let least = if ty.is_signed() { -1 << (width(ty) - 1) } else { 0 };
    (least, least + (1 << width(ty)) - 1)
}

/// The ends of an integer type, its middle, and the counts around its width.
pub fn edges(ty: Scalar) -> Vec<Number> {
    let ((least, most), bits) = (limits(ty), i128::from(width(ty)));
    let small = [0, 1, 2, 3, 5, 7, 8, -1, -2, -7, bits - 1, bits, bits + 1, -bits, 1 - bits];
    let large = [least, least + 1, most / 2, most / 2 + 1, most - 1, most, 0x1234_5678_9ABC_DEF1];
    small.into_iter().chain(large).map(|value| Number::integer(ty, value)).collect()
}

/// A form that gives the number of type `ty` in the slot that the form `slot` gives.
pub fn from_slot(ty: Scalar, slot: &str) -> String {
    let whole = format!("(logior (uint64 (x {slot})) (ash (uint64 (y {slot})) 32))");
    match ty {
        Bool => format!("(plusp (x {slot}))"),
        Float => format!("(bitcast :float (x {slot}))"),
        Half => format!("(bitcast :half (uint16 (x {slot})))"),
        Double => format!("(bitcast :double {whole})"),
        Int64 | Uint64 => format!("({} {whole})", type_name(ty)),
        _ => format!("({} (x {slot}))", type_name(ty)),
    }
}

/// A form that gives the slot of `form`, which is refused unless it has type `ty`.
pub fn to_slot(ty: Scalar, form: &str) -> String {
    let typed = format!("(the :{} {form})", type_name(ty));
    let split = |bits| format!("(let ((w {bits})) (uvec2 (uint w) (uint (ash w -32))))");
    match ty {
        Bool => format!("(uvec2 (if {typed} 1 0) 0)"),
        Float => format!("(uvec2 (bitcast :uint {typed}) 0)"),
        Half => format!("(uvec2 (uint (bitcast :uint16 {typed})) 0)"),
        Double => split(format!("(bitcast :uint64 {typed})")),
        Int64 | Uint64 => split(typed),
        _ => format!("(uvec2 (uint {typed}) 0)"),
    }
}

impl Number {
    /// `value`, wrapped to an integer type or rounded to a float type.
    pub fn integer(ty: Scalar, value: i128) -> Number {
        match ty {
            Float => Number::float(ty, (value as f32).into()),
            Half | Double => Number::float(ty, value as f64),
            _ => Number::from_bits(ty, value as u64),
        }
    }

    /// `value`, as Rust's `as` converts it.
    pub fn float(ty: Scalar, value: f64) -> Number {
        match ty {
            Half => Number::from_bits(ty, f16::from_f64(value).to_bits().into()),
            Float => Number::from_bits(ty, (value as f32).to_bits().into()),
            Double => Number::from_bits(ty, value.to_bits()),
            _ => Number::integer(ty, (value as i128).clamp(limits(ty).0, limits(ty).1)),
        }
    }

    /// The number that [`to_slot`] left in a slot.
    pub fn from_slot(ty: Scalar, [low, high]: Slot) -> Number {
        Number::from_bits(ty, u64::from(high) << 32 | u64::from(low))
    }

    fn from_bits(ty: Scalar, bits: u64) -> Number {
        Number { ty, bits: bits & u64::MAX >> (64 - width(ty)) }
    }

    /// The slot that [`from_slot`] reads it from.
    pub fn slot(self) -> Slot {
        [self.bits as u32, (self.bits >> 32) as u32]
    }

    /// A float that is not 0, between the two floats next to it.
    pub fn with_neighbours(self) -> [Number; 3] {
        [self.bits - 1, self.bits, self.bits + 1].map(|bits| Number::from_bits(self.ty, bits))
    }

    /// The value of an integer.
    pub fn as_integer(self) -> i128 {
        let value = i128::from(self.bits);
        if value > limits(self.ty).1 { value - (1 << width(self.ty)) } else { value }
    }

    /// Its value, exact if it is a float.
    pub fn as_float(self) -> f64 {
        match self.ty {
            Half => f16::from_bits(self.bits as u16).into(),
            Float => f32::from_bits(self.bits as u32).into(),
            Double => f64::from_bits(self.bits),
            _ => self.as_integer() as f64,
        }
    }

    /// Whether it is `expected`; or, for a float, within `tolerance` times the greater of that and 1.
    pub fn is_near(self, expected: Number, tolerance: f64) -> bool {
        if !self.ty.is_float() {
            return self == expected;
        }
        let (a, b) = (self.as_float(), expected.as_float());
        let is_close = b.is_finite() && (a - b).abs() <= tolerance * b.abs().max(1.0);
        a == b || a.is_nan() && b.is_nan() || is_close
    }

    /// A constant form with its value and type.
    pub fn literal(self) -> String {
        let (ty, value) = (type_name(self.ty), self.as_float());
        match self.ty {
            Bool => self.to_string(),
            _ if !self.ty.is_float() => format!("(the :{ty} {self})"),
            _ if value.is_nan() => format!("(- (the :{ty} infinity) infinity)"),
            _ if value == f64::INFINITY => format!("(the :{ty} infinity)"),
            _ if value.is_infinite() => format!("(- (the :{ty} infinity))"),
            Double => format!("{value:e}").replace('e', "d"),
            _ => format!("(the :{ty} {value:e})"),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.ty {
            Bool => formatter.write_str(if self.bits == 0 { "nil" } else { "t" }),
            ty if ty.is_float() => write!(formatter, "{:?}", self.as_float()),
            _ => write!(formatter, "{}", self.as_integer()),
        }
    }
}

/// A shader with slots in `input` and `output`, in which `i` is the invocation's id.
pub fn slot_shader(workgroup_size: usize, body: &str) -> String {
    format!(
        "(define-shader slots (:compute :workgroup-size ({workgroup_size}))
    (&uniform (input (:array :uvec2) :storage :read) (output (:array :uvec2) :storage :read-write))
  (let ((i (x (global-invocation-id))))\n{body}))"
    )
}
