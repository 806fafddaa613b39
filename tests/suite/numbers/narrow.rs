//! `:bfloat16` against the `half` crate, and packed dot products against plain Rust.

use crate::support::{assert_same, on_every_device, with_target};
use clsl::{Device, Invocations, Result, bf16, define_library};
use clsl_ir::passes::Instructions;
use narrow::*;

define_library! {
    narrow
    (defconstant +third+ (bfloat16 0.333))
    (defstruct weight (value :bfloat16) (flag :uint16))
    (defconstant +unit+ (make-weight :value 1 :flag 2))

    (define-shader narrowed (:compute)
        (&uniform (input (:array :float) :storage :read) (output (:array :bfloat16) :storage :read-write))
      (setf (aref output (x (global-invocation-id))) (bfloat16 (aref input (x (global-invocation-id))))))

    (define-shader operate (:compute)
        (&uniform (pairs (:array (:vec :bfloat16 2)) :storage :read)
                  (output (:array (:array :bfloat16 9)) :storage :read-write))
      (let* ((i (x (global-invocation-id))) (a (x (aref pairs i))) (b (y (aref pairs i))))
        (setf (aref output i)
              #((+ a b) (* a b) (- (+ a b) b) (max a b) (- a) (ffloor a) (* a +third+)
                (bfloat16 (< a b)) (min (abs a) most-positive-bfloat16)))))

    (define-shader dots (:compute)
        (&uniform (pairs (:array :uvec2) :storage :read) (output (:array :ivec3) :storage :read-write))
      (let* ((i (x (global-invocation-id))) (a (x (aref pairs i))) (b (y (aref pairs i))))
        (setf (aref output i) (ivec3 (dot4-int8 a b) (int (dot4-uint8 a b)) (dot4-int8-uint8 a b)))))
}

/// With the device's own instructions, if it has any, and without.
fn either_way(mut test: impl FnMut(&Device) -> Result<()>) {
    on_every_device(|device| {
        test(device).expect("every device has them");
        with_target(device, |target| target.instructions = Instructions::empty(), || test(device))
    });
}

/// The bits, with every NaN as one.
fn bits(numbers: &[bf16]) -> Vec<u16> {
    numbers.iter().map(|number| if number.is_nan() { u16::MAX } else { number.to_bits() }).collect()
}

#[test]
fn a_float_rounds_to_the_nearest_bfloat16_with_ties_to_even() {
    let around =
        |high: u32| [0, 1, 0x7FFF, 0x8000, 0x8001].map(|low| f32::from_bits(high << 16 | low));
    let highs =
        (0..1 << 16).step_by(29).chain([1, 0x7F, 0x7F7F, 0x7F80, 0x7FFF, 0x8000, 0xFF80, 0xFFFF]);
    let floats = Vec::from_iter(highs.flat_map(around).skip(1));
    let expected = Vec::from_iter(floats.iter().copied().map(bf16::from_f32));
    either_way(|device| {
        let (input, mut output) = (device.upload(&floats)?, device.zeros(floats.len())?);
        device
            .dispatch(Invocations(floats.len()), Narrowed { input: &input, output: &mut output })?;
        assert_same(&bits(&output.read()?), &bits(&expected));
        Ok(())
    });
}

#[test]
fn each_operation_on_bfloat16s_rounds_once() {
    assert_eq!((THIRD, UNIT), (bf16::from_f32(0.333), Weight::new(bf16::ONE, 2)));
    let mut random = fastrand::Rng::with_seed(16);
    let mut number = || bf16::from_f32((random.f32() - 0.5) * 2f32.powi(random.i32(-8..12)));
    let mut pairs = Vec::from_iter((0..999).map(|_| [number(), number()]));
    pairs.extend([[1e38, 3e38], [256.0, 1.0]].map(|pair| pair.map(bf16::from_f32)));
    let results = |&[a, b]: &[bf16; 2]| {
        let [floor, size, is_less] =
            [a.to_f32().floor(), a.to_f32().abs(), (a < b).into()].map(bf16::from_f32);
        [a + b, a * b, (a + b) - b, a.max(b), -a, floor, a * THIRD, is_less, size]
    };
    let expected = Vec::from_iter(pairs.iter().flat_map(results));
    either_way(|device| {
        let (input, mut output) = (device.upload(&pairs)?, device.zeros(pairs.len())?);
        device
            .dispatch(Invocations(pairs.len()), Operate { pairs: &input, output: &mut output })?;
        assert_same(&bits(output.read()?.as_flattened()), &bits(&expected));
        Ok(())
    });
}

#[test]
fn bytes_are_multiplied_and_summed_in_32_bits() {
    let mut random = fastrand::Rng::with_seed(8);
    let mut pairs = Vec::from_iter((0..500).map(|_| [random.u32(..), random.u32(..)]));
    pairs.extend([[0x8080_8080; 2], [u32::MAX; 2], [0x8080_8080, u32::MAX]]);
    let [signed, unsigned]: [fn(u8) -> i32; 2] = [|byte| (byte as i8).into(), i32::from];
    let dots = |[a, b]: &[u32; 2]| {
        [(signed, signed), (unsigned, unsigned), (signed, unsigned)].map(|(first, second)| {
            a.to_le_bytes()
                .into_iter()
                .zip(b.to_le_bytes())
                .map(|(a, b)| first(a) * second(b))
                .sum()
        })
    };
    let expected: Vec<[i32; 3]> = pairs.iter().map(dots).collect();
    either_way(|device| {
        let (input, mut output) = (device.upload(&pairs)?, device.zeros(pairs.len())?);
        device.dispatch(Invocations(pairs.len()), Dots { pairs: &input, output: &mut output })?;
        assert_same(&output.read()?, &expected);
        Ok(())
    });
}
