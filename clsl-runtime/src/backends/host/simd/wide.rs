//! Loops for the commonest operations on 64-bit numbers, whose words are in two registers.

use super::{Chunk, Source};
use crate::backends::host::mask::CHUNK;
use clsl_ir::{Op, Operation};

/// Fills so many chunks of a result's two words from those of three operands' two.
pub(in crate::backends::host) type WideLoop = unsafe fn([*mut Chunk; 2], usize, &[[Source; 2]; 3]);

/// # Safety
/// Each register must have `count` chunks.
#[inline(always)]
unsafe fn map(
    to: [*mut Chunk; 2],
    count: usize,
    from: &[[Source; 2]; 3],
    apply: impl Fn(u64, u64, u64) -> u64,
) {
    for chunk in 0..count {
        let mut words = [Chunk([0; CHUNK]); 2];
        for lane in 0..CHUNK {
            // SAFETY: by this function's terms.
            let word = |source: Source| u64::from(unsafe { (*source.skip(chunk).first).0[lane] });
            let operand = |[low, high]: [Source; 2]| word(low) | word(high) << 32;
            let result = apply(operand(from[0]), operand(from[1]), operand(from[2]));
            (words[0].0[lane], words[1].0[lane]) = (result as u32, (result >> 32) as u32);
        }
        // SAFETY: as above.
        unsafe { (*to[0].add(chunk), *to[1].add(chunk)) = (words[0], words[1]) };
    }
}

/// The loop for an operation, if it has one.
pub(in crate::backends::host) fn wide_loop(operation: Operation) -> Option<WideLoop> {
    macro_rules! vector_loops {
        (|$a:ident, $b:ident, $c:ident| $($pattern:pat => $body:expr,)*) => {
            match (operation.op, operation.from, operation.to) {
                $($pattern => Some(|to, count, from| {
                    #[allow(unused_variables, reason = "few take all three")]
                    let apply = |$a: u64, $b: u64, $c: u64| u64::from($body);
                    // SAFETY: the caller of a loop gives it whole registers.
                    unsafe { map(to, count, from, apply) }
                }),)*
                _ => None,
            }
        };
    }
    use Op::*;
    vector_loops! { |a, b, c|
        (IAdd, 64, _) => a.wrapping_add(b),
        (ISub, 64, _) => a.wrapping_sub(b),
        (IMul, 64, _) => a.wrapping_mul(b),
        (ShiftLeft, 64, _) => a.wrapping_shl(b as u32),
        (UShiftRight, 64, _) => a.wrapping_shr(b as u32),
        (SShiftRight, 64, _) => a.cast_signed().wrapping_shr(b as u32).cast_unsigned(),
        (IEqual, 64, _) => a == b,
        (IUnequal, 64, _) => a != b,
        (ULess, 64, _) => a < b,
        (UAtMost, 64, _) => a <= b,
        (SLess, 64, _) => a.cast_signed() < b.cast_signed(),
        (SAtMost, 64, _) => a.cast_signed() <= b.cast_signed(),
        (FAdd, 64, _) => (real(a) + real(b)).to_bits(),
        (FSub, 64, _) => (real(a) - real(b)).to_bits(),
        (FMul, 64, _) => (real(a) * real(b)).to_bits(),
        (FDiv, 64, _) => (real(a) / real(b)).to_bits(),
        (Fma, 64, _) => real(a).mul_add(real(b), real(c)).to_bits(),
        (Sqrt, 64, _) => real(a).sqrt().to_bits(),
        (FLess, 64, _) => real(a) < real(b),
        (FAtMost, 64, _) => real(a) <= real(b),
        (FResize, 32, 64) => f64::from(f32::from_bits(a as u32)).to_bits(),
        (FResize, 64, 32) => (real(a) as f32).to_bits(),
    }
}

#[inline(always)]
fn real(bits: u64) -> f64 {
    f64::from_bits(bits)
}
