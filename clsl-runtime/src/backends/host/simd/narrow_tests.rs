//! The loops on halves against the `half` crate, and the loads and stores of narrow scalars.

use super::*;
use crate::backends::host::code::Addressing;
use crate::backends::host::memory::{Memory, Sharing};
use clsl_ir::{Op, Operation};
use half::f16;

/// Asserts that on each instruction set, the loop gives `expected` of each of the operands.
fn assert_gives(operation: Operation, all: &[[u32; 3]], expected: impl Fn([u32; 3]) -> u32) {
    let is_nan = |bits: u32| match operation.to {
        16 => f16::from_bits(bits as u16).is_nan(),
        _ => f32::from_bits(bits).is_nan(),
    };
    for vector_loop in Isa::available().into_iter().map(|isa| vector_loop(isa, operation).unwrap())
    {
        for operands in all.chunks_exact(CHUNK) {
            let chunks = [0, 1, 2].map(|at| Chunk(std::array::from_fn(|lane| operands[lane][at])));
            let [a, b, c] = chunks.each_ref().map(|first| Source { first, step: 0 });
            let mut results = Chunk([0; CHUNK]);
            // SAFETY: each has one chunk, and the loop is for this processor.
            unsafe { vector_loop(&mut results, 1, a, b, c) };
            for (&operands, actual) in operands.iter().zip(results.0) {
                let expected = expected(operands);
                assert!(
                    actual == expected || (is_nan(actual) && is_nan(expected)),
                    "{operation:?} of {operands:x?} is {actual:x}, not {expected:x}"
                );
            }
        }
    }
}

#[test]
fn every_half_widens_and_every_tie_narrows() {
    let widen = |[half, ..]: [u32; 3]| f16::from_bits(half as u16).to_f32().to_bits();
    let halves: Vec<_> = (0..1 << 16).map(|half| [half, 0, 0]).collect();
    assert_gives(Operation { op: Op::FResize, from: 16, to: 32 }, &halves, widen);

    let floats =
        (0..1u32 << 20).flat_map(|top| [0, 1, u32::MAX].map(|by| (top << 12).wrapping_add(by)));
    let floats: Vec<_> = floats.map(|float| [float, 0, 0]).collect();
    let narrow = |[float, ..]: [u32; 3]| f16::from_f32(f32::from_bits(float)).to_bits().into();
    assert_gives(Operation { op: Op::FResize, from: 32, to: 16 }, &floats, narrow);
}

/// The half nearest to so many 2^-48ths, which is a unit of any product of halves.
fn nearest(units: i128) -> f16 {
    let dropped = (128 - units.abs().leading_zeros()).saturating_sub(11).max(24);
    let (kept, rest, tie) =
        (units.abs() >> dropped, units.abs() % (1 << dropped), 1 << (dropped - 1));
    let rounded = kept + i128::from(rest > tie || (rest == tie && kept % 2 == 1));
    f16::from_f64((units.signum() * (rounded << dropped)) as f64 / 2f64.powi(48))
}

#[test]
fn arithmetic_on_halves_rounds_as_if_it_were_exact() {
    let units = |half: f16| (half.to_f64() * 2f64.powi(24)) as i128;
    let spread = |at: u64, by: u32| (at.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> by) as u32 & 0xFFFF;
    let mut all: Vec<_> = (0..400_000).map(|at| [16, 32, 48].map(|by| spread(at, by))).collect();
    // The product is a tie, which only the tiny addend breaks.
    all[..2].copy_from_slice(&[[0x5C01, 0x3E00, 0x8001], [0x5C03, 0x3E00, 0x0001]]);
    all.retain(|operands| operands.iter().all(|&half| half & 0x7C00 != 0x7C00 && half << 17 != 0));
    for op in [Op::FAdd, Op::FSub, Op::FMul, Op::Fma] {
        let exact = |operands: [u32; 3]| {
            let [a, b, c] = operands.map(|half| units(f16::from_bits(half as u16)));
            match op {
                Op::FAdd => (a + b) << 24,
                Op::FSub => (a - b) << 24,
                Op::FMul => a * b,
                _ => a * b + (c << 24),
            }
        };
        let expected = |operands| {
            let exact = exact(operands);
            u32::from(nearest(exact.abs()).to_bits()) | u32::from(exact < 0) << 15
        };
        assert_gives(Operation { op, from: 16, to: 16 }, &all, expected);
    }
}

#[test]
fn each_instruction_set_loads_and_stores_narrow_scalars_and_nothing_beside_them() {
    let mut active = Active::default();
    active.set(&Mask::of(0..CHUNK));
    let slots = Chunk([0; CHUNK]);
    let values = Chunk(std::array::from_fn(|lane| 0x1234_F0E0 + lane as u32));
    for loops in Isa::available().into_iter().map(Isa::loops) {
        for size in [1, 2] {
            for (first, step) in [(5, 0), (5, 1), (5, 3), (24, 1), (25, 1)] {
                let indices = Chunk(std::array::from_fn(|lane| first + step * lane as u32));
                let [index, from] = [&indices, &values].map(|first| Source { first, step: 0 });
                let mut shorts: [u16; 48] = std::array::from_fn(|at| 0x8180 + 0x0202 * at as u16);
                let (before, mut loaded) = (bytemuck::bytes_of(&shorts).to_vec(), slots);
                let place =
                    Addressing { size: size as u32, stride: size as u32, ..Addressing::default() };
                // SAFETY: the memory is in the array, each register has the one chunk, and the loops
                // are for this processor.
                unsafe {
                    let start = shorts.as_mut_ptr().cast();
                    let window =
                        Memory::new(start, 40 * size, 0, Sharing::Private).window(place, true);
                    loops.load(&window).unwrap()(&mut loaded, &window, &slots, index, &active);
                    loops.store(&window).unwrap()(&window, &slots, index, from, &active);
                }
                let mut expected = before.clone();
                for (lane, index) in indices.0.map(|index| index as usize).into_iter().enumerate() {
                    let mut word = [0; 4];
                    if index < 40 {
                        let bytes = index * size..(index + 1) * size;
                        word[..size].copy_from_slice(&before[bytes.clone()]);
                        expected[bytes].copy_from_slice(&values.0[lane].to_le_bytes()[..size]);
                    }
                    assert_eq!(loaded.0[lane], u32::from_le_bytes(word));
                }
                assert_eq!(bytemuck::bytes_of(&shorts), expected);
            }
        }
    }
}
