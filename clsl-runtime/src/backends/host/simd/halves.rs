//! Loops on 16-bit floats, which work in 32 bits and round back.
//!
//! A float has over twice a half's bits, so a sum or a product that is rounded to one and then to the
//! other is what a single rounding gives.

use super::loops::lanes;
use super::vectors::Vectors;
use super::{Chunk, Chunkwise, Isa, VectorLoop};
use clsl_ir::{Op, Operation};

/// The loop for an operation that takes or gives halves, if it has one of its own.
pub(super) fn half_loop(isa: Isa, operation: Operation) -> Option<VectorLoop> {
    macro_rules! vector_loops {
        (|$a:ident, $b:ident, $c:ident| $($pattern:pat => $body:expr,)*) => {
            match (operation.op, operation.from, operation.to) {
                $($pattern => {
                    struct Body;
                    impl Chunkwise for Body {
                        #[inline(always)]
                        #[allow(unused_variables, reason = "few take all three")]
                        unsafe fn apply<V: Vectors>($a: Chunk, $b: Chunk, $c: Chunk) -> Chunk {
                            // SAFETY: the caller's promise is passed on.
                            unsafe { $body }
                        }
                    }
                    Some(isa.map::<Body>())
                })*
                _ => None,
            }
        };
    }
    use Op::*;
    vector_loops! { |a, b, c|
        (FResize, 16, 32) => V::widen(a),
        (FResize, 32, 16) => V::narrow(a),
        (FAdd, 16, 16) => in_floats::<V>([a, b, c], |a, b, _| a + b),
        (FSub, 16, 16) => in_floats::<V>([a, b, c], |a, b, _| a - b),
        (FMul, 16, 16) => in_floats::<V>([a, b, c], |a, b, _| a * b),
        (Fma, 16, 16) => in_floats::<V>([a, b, c], |a, b, c| sum_to_odd(a * b, c)),
        (FMulAdd, 16, 16) => {
            let product = in_floats::<V>([a, b, c], |a, b, _| a * b);
            in_floats::<V>([product, c, c], |product, c, _| product + c)
        },
    }
}

/// # Safety
/// The processor must have `V`.
#[inline(always)]
unsafe fn in_floats<V: Vectors>([a, b, c]: [Chunk; 3], f: impl Fn(f32, f32, f32) -> f32) -> Chunk {
    // SAFETY: by this function's terms.
    unsafe {
        let (a, b, c) = (V::widen(a), V::widen(b), V::widen(c));
        let float = f32::from_bits;
        V::narrow(lanes(|lane| f(float(a.0[lane]), float(b.0[lane]), float(c.0[lane])).to_bits()))
    }
}

/// `a + b`, with its last bit set if it is inexact, so that a second rounding gives what one would.
#[inline(always)]
fn sum_to_odd(a: f32, b: f32) -> f32 {
    let sum = a + b;
    let b_taken = sum - a;
    let error = (a - (sum - b_taken)) + (b - b_taken);
    // An infinite sum has an error of NaN.
    let is_inexact = error.abs() > 0.0;
    let is_too_far = is_inexact & ((error < 0.0) != (sum < 0.0));
    f32::from_bits(sum.to_bits().wrapping_sub(is_too_far.into()) | u32::from(is_inexact))
}

const INFINITY: u32 = 0x7F80_0000;
const HALF_INFINITY: u32 = 0x7C00;
/// The bits by which a float's fraction is longer.
const EXTRA_BITS: u32 = 13;
/// The difference of the two biases, in a float's exponent.
const REBIAS: u32 = (127 - 15) << 23;
const LEAST_NORMAL: u32 = REBIAS + (1 << 23);

/// A half's bits as a float's, with no branch, for processors that have no instruction for it.
#[inline(always)]
pub(super) fn widen(half: u32) -> u32 {
    let (sign, size) = ((half & 0x8000) << 16, half & 0x7FFF);
    let normal = (size << EXTRA_BITS).wrapping_add(REBIAS);
    let subnormal = (size.cast_signed() as f32 / (1 << 24) as f32).to_bits();
    let finite = if normal < LEAST_NORMAL { subnormal } else { normal };
    sign | if size >= HALF_INFINITY { normal | INFINITY } else { finite }
}

/// A float's bits as the nearest half's, likewise.
#[inline(always)]
pub(super) fn narrow(float: u32) -> u32 {
    let (sign, size) = (float >> 16 & 0x8000, float & 0x7FFF_FFFF);
    let to_even = (1 << (EXTRA_BITS - 1)) - 1 + (size >> EXTRA_BITS & 1);
    let normal = size.wrapping_sub(REBIAS).wrapping_add(to_even) >> EXTRA_BITS;
    // The last bit of a float just over 0.5 is worth what a subnormal half's is.
    let subnormal = (f32::from_bits(size) + 0.5).to_bits().wrapping_sub(0.5f32.to_bits());
    let number = if size < LEAST_NORMAL { subnormal } else { normal.min(HALF_INFINITY) };
    sign | if size > INFINITY { HALF_INFINITY | 0x200 } else { number }
}
