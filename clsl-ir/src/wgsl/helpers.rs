//! The functions that stand for the operations that WGSL has no one word for.
//!
//! WGSL lets a compiler assume that no float is a NaN or infinite, so those are told by their bits.

use super::expression::{Expression, type_name};
use super::writer::Writer;
use crate::code::{Op, Ty};

impl Writer<'_> {
    /// `value` in a form that WGSL does not evaluate while it compiles.
    pub fn late(&mut self, value: Expression, ty: Ty) -> Expression {
        let ty = type_name(ty, value.is_signed);
        let name = self.helper("late", &ty, &format!("(x: {ty}) -> {ty}"), "return x;");
        Expression { is_constant: false, ..Expression::call(&name, &[value]) }
    }

    /// The name of the function that does `op` to operands of type `ty`.
    pub fn helper_for(&mut self, op: Op, ty: Ty) -> String {
        let name = type_name(ty, false);
        let (test, pair) =
            (format!("(x: {name}) -> bool"), format!("(a: {name}, b: {name}) -> {name}"));
        let (magnitude, infinity) = match ty.bits {
            16 => ("(bitcast<u32>(vec2(x, x)) & 0x7fffu)", "0x7c00u"),
            32 => ("(bitcast<u32>(x) & 0x7fffffffu)", "0x7f800000u"),
            _ => ("(bitcast<u64>(x) & 0x7ffffffffffffffflu)", "0x7ff0000000000000lu"),
        };
        match op {
            Op::IsNan => {
                self.helper("isNan", &name, &test, &format!("return {magnitude} > {infinity};"))
            }
            Op::IsInf => {
                self.helper("isInf", &name, &test, &format!("return {magnitude} == {infinity};"))
            }
            Op::FMin | Op::FMax => {
                let (stem, wins) = if op == Op::FMin { ("min", "b < a") } else { ("max", "a < b") };
                let is_nan = self.helper_for(Op::IsNan, ty);
                self.helper(
                    stem,
                    &name,
                    &pair,
                    &format!("return select(a, b, ({wins}) | {is_nan}(a));"),
                )
            }
            Op::UMulHigh => self.helper("mulHigh", &name, &pair, MULTIPLY_HIGH),
            _ => unreachable!("a pass has replaced `{op}`"),
        }
    }

    fn helper(&mut self, stem: &str, ty: &str, signature: &str, body: &str) -> String {
        let name = format!("{stem}{}", ty.to_uppercase().replace(['<', '>'], ""));
        let text = || format!("fn {name}{signature} {{\n    {body}\n}}\n");
        self.helpers.entry(name.clone()).or_insert_with(text);
        name
    }
}

const MULTIPLY_HIGH: &str = "let low = (a & 0xffffu) * (b & 0xffffu);
    let left = (a >> 16u) * (b & 0xffffu) + (low >> 16u);
    let right = (a & 0xffffu) * (b >> 16u) + (left & 0xffffu);
    return (a >> 16u) * (b >> 16u) + (left >> 16u) + (right >> 16u);";
