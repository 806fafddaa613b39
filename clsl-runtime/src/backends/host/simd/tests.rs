//! Each loop against the scalar definition of its operation.

use super::*;
use clsl_ir::{Op, Operation, float_value as float, truncate};

/// Edges of the integers, and of the floats.
#[rustfmt::skip]
const WORDS: [u32; CHUNK] = [
    0, 1, 7, 31, 0xFF, 0x7FFF_FFFF, 0x8000_0000, u32::MAX, 0x3F80_0001, 0x4020_0000, 0xC060_0000,
    0x4EFF_FFFF, 0x4F7F_FFFF, 0xCF00_0000, 0x7F80_0000, 0xFF80_0000,
];

/// Asserts that `run`, given three operands' low and high words, gives the result's.
fn assert_agrees(operation: Operation, run: impl Fn(&[[Source; 2]; 3]) -> [Chunk; 2]) {
    use Op::*;
    let Operation { op, from, to } = operation;
    let number =
        |at: usize| truncate(u64::from(WORDS[at % 16]) | u64::from(WORDS[at / 3 % 16]) << 32, from);
    let is_rounded = matches!(op, Floor | Ceil | Trunc | RoundEven | FMin | FMax | FResize);
    let is_float =
        is_rounded || matches!(op, FAdd | FSub | FMul | FMulAdd | FDiv | Fma | Sqrt | InverseSqrt);
    for round in 0..768 {
        let operands = |lane| [number(lane + round), number(round / 16), number(round / 48)];
        let words = |at: usize| {
            [0, 32].map(|shift| {
                Chunk(std::array::from_fn(|lane| (operands(lane)[at] >> shift) as u32))
            })
        };
        let chunks = [0, 1, 2].map(words);
        let [low, high] = run(&chunks
            .each_ref()
            .map(|pair| pair.each_ref().map(|first| Source { first, step: 0 })));
        for (lane, values) in (0..CHUNK).map(|lane| (lane, operands(lane))) {
            let actual = u64::from(low.0[lane]) | u64::from(high.0[lane]) << 32;
            let expected = operation.apply(values);
            let are_nans = [actual, expected].iter().all(|&bits| float(bits, to).is_nan());
            let is_alike = match op {
                Exp | Exp2 | Log | Log2 | Pow | Sin | Cos => {
                    are_nans || actual.abs_diff(expected) <= 1
                }
                _ => actual == expected || (is_float && are_nans),
            };
            let is_free = operation.undefined(values).is_some() || operation.is_unspecified(values);
            assert!(
                is_alike || is_free,
                "{operation:?} of {values:x?} is {actual:x}, not {expected:x}"
            );
        }
    }
}

fn operations(widths: &[(u8, u8)]) -> impl Iterator<Item = Operation> {
    Op::NAMES
        .iter()
        .filter_map(|name| name.parse().ok())
        .flat_map(|op| widths.iter().map(move |&(from, to)| Operation { op, from, to }))
}

#[test]
fn each_instruction_set_agrees() {
    for isa in Isa::available() {
        let all = operations(&[(8, 8), (16, 16), (32, 32), (8, 32), (16, 32)])
            .filter_map(|operation| Some((operation, vector_loop(isa, operation)?)));
        let check = |&(operation, vector_loop): &(Operation, VectorLoop)| {
            assert_agrees(operation, |&[[a, _], [b, _], [c, _]]| {
                let mut words = [Chunk([0; CHUNK]); 2];
                // SAFETY: each has one chunk, and the loop is for this processor.
                unsafe { vector_loop(&mut words[0], 1, a, b, c) };
                words
            });
        };
        assert!(all.inspect(check).count() > 60);
    }
}

#[test]
fn the_wide_loops_agree() {
    let converts = [(32, 64), (64, 32)].map(|(from, to)| Operation { op: Op::FResize, from, to });
    let all = operations(&[(64, 64)])
        .chain(converts)
        .filter_map(|operation| Some((operation, wide_loop(operation)?)));
    let check = |&(operation, vector_loop): &(Operation, WideLoop)| {
        assert_agrees(operation, |from| {
            let mut words = [Chunk([0; CHUNK]); 2];
            // SAFETY: each has one chunk.
            unsafe { vector_loop(words.each_mut().map(std::ptr::from_mut), 1, from) };
            words
        });
    };
    assert!(all.inspect(check).count() > 20);
}

#[test]
fn each_instruction_set_splits_and_blends_the_active_lanes() {
    let (mut active, mut lanes) = (Active::default(), Mask::of(3..20));
    lanes.add(40..47);
    active.set(&lanes);
    let tests = [Chunk(std::array::from_fn(|lane| (lane % 3 == 0).into())); 4];
    let source = Source { first: tests.as_ptr(), step: size_of::<Chunk>() };
    for loops in Isa::available().into_iter().map(Isa::loops) {
        let (mut taken, mut blended) = (Mask::default(), [Chunk([9; CHUNK]); 4]);
        // SAFETY: each has the four chunks, and the loops are for this processor.
        unsafe {
            assert_eq!((loops.split)(source, &active, &mut taken), (true, true));
            (loops.blend)(blended.as_mut_ptr(), source, &active);
        }
        assert_eq!(taken.lanes().collect::<Vec<_>>(), [3, 6, 9, 12, 15, 16, 19, 41, 44]);
        let expected = |lane| if lanes.contains(lane) { taken.contains(lane).into() } else { 9 };
        assert_eq!(
            blended.map(|chunk| chunk.0).concat(),
            (0..64).map(expected).collect::<Vec<u32>>()
        );
    }
}

#[test]
fn each_instruction_set_loads_and_stores_any_pattern_of_indices() {
    use crate::backends::host::code::Addressing;
    use crate::backends::host::memory::{Memory, Sharing};
    let mut active = Active::default();
    active.set(&Mask::of(0..CHUNK));
    let slots = Chunk([0; CHUNK]);
    let patterns = [(5, 0), (5, 1), (5, 2), (24, 1), (25, 1), (u32::MAX, 1)];
    for loops in Isa::available().into_iter().map(Isa::loops) {
        for ((first, step), odd_one) in
            patterns.into_iter().flat_map(|it| (0..=CHUNK).map(move |lane| (it, lane)))
        {
            let index =
                |lane| if lane == odd_one { 2 } else { first.wrapping_add(step * lane as u32) };
            let (indices, mut loaded) = (Chunk(std::array::from_fn(index)), slots);
            let source = Source { first: &indices, step: size_of::<Chunk>() };
            let mut words: [u32; 40] = std::array::from_fn(|at| 100 + at as u32);
            let mut expected = words;
            // SAFETY: the memory is the array's, each register has the one chunk, and the loops are
            // for this processor.
            unsafe {
                let memory = Memory::new(words.as_mut_ptr().cast(), 160, 0, Sharing::Private);
                let window =
                    memory.window(Addressing { size: 4, stride: 4, ..Addressing::default() }, true);
                loops.load(&window).unwrap()(&mut loaded, &window, &slots, source, &active);
                (loops.add)(&window, &slots, source, source, &active);
            }
            assert_eq!(
                loaded.0,
                indices.0.map(|index| expected.get(index as usize).copied().unwrap_or(0))
            );
            indices
                .0
                .iter()
                .filter(|&&index| index < 40)
                .for_each(|&index| expected[index as usize] += index);
            assert_eq!(words, expected);
        }
    }
}
