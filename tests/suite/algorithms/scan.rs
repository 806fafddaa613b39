//! Reductions and scans.

use super::inputs::*;
use crate::support::*;
use clsl::__private::algorithms::Tiling;
use clsl::algorithms::*;
use clsl::{Device, Pod, Result, define_library};
use maps::AffineMap;

define_library! {
    maps
    (defstruct affine-map (scale :uint) (shift :uint) (depth :uint))
    (defun then (f g)
      (make-affine-map :scale (* (affine-map-scale f) (affine-map-scale g))
                       :shift (+ (* (affine-map-shift f) (affine-map-scale g)) (affine-map-shift g))
                       :depth (+ (affine-map-depth f) (affine-map-depth g))))
}

define_operator! {
    struct Then for AffineMap;
    (:use maps)
    (:element affine-map)
    (:identity (make-affine-map :scale 1))
    (lambda (f g) (then f g))
}

define_operator! {
    /// `Then` on maps of 16-bit numbers that are packed in a word.
    pub struct ThenPacked for u32;
    (:element :uint)
    (:identity #x10000)
    (lambda (f g)
      (let ((scale (ash g -16)))
        (dpb (* (ash f -16) scale) (byte 16 16) (+ (* f scale) g))))
}

define_operator! {
    struct SumModulo { modulus: u32 } for [u32; 2];
    (:element :uvec2)
    (&uniform (modulus :uint))
    (:identity (uvec2 0))
    (lambda (a b) (mod (+ a b) modulus))
}

/// Rust's own identity and operator.
type Fold<T> = (T, fn(T, T) -> T);

/// The identity, and then each inclusive prefix.
fn prefixes<T: Pod>(elements: &[T], (identity, combine): Fold<T>) -> Vec<T> {
    let mut prefixes = vec![identity];
    for &element in elements {
        prefixes.push(combine(prefixes[prefixes.len() - 1], element));
    }
    prefixes
}

fn check<T: Pod>(
    device: &Device,
    elements: &[T],
    operator: impl Operator<T> + Copy,
    fold: Fold<T>,
) -> Result<()> {
    let (input, expected) = (device.upload(elements)?, prefixes(elements, fold));
    assert_same_bits(&[reduce(&input, operator)?], &expected[elements.len()..]);
    let mut output = device.zeros(elements.len())?;
    exclusive_scan(&input, &mut output, operator)?;
    assert_same_bits(&output.read()?, &expected[..elements.len()]);
    Ok(())
}

fn several_tiles<T>(device: &Device) -> usize {
    3 * Tiling::scan::<T>(device.info()).elements() + 5
}

#[test]
fn sums_at_lengths_around_a_tile() {
    on_every_path(|device| {
        let tilings = [Tiling::scan::<u32>(device.info()), Tiling::reduce::<u32>(device.info())];
        let lengths =
            std::collections::BTreeSet::from_iter(tilings.into_iter().flat_map(lengths_around));
        lengths
            .into_iter()
            .try_for_each(|len| check(device, &random(len), Sum, (0, u32::wrapping_add)))
    });
}

#[test]
fn every_form_of_scan_on_unaligned_views() {
    on_every_path(|device| {
        let elements: Vec<i32> = random(several_tiles::<i32>(device));
        let expected = prefixes(&elements, (0, i32::wrapping_add));
        let (inclusive, exclusive) = (&expected[1..], &expected[..elements.len()]);
        let padded = device.upload(&[&[9], &elements[..]].concat())?;
        let input = padded.slice(1..)?;
        let after = |scan: &dyn Fn(&mut clsl::Slice<i32>) -> Result<()>| {
            in_unaligned_view(device, &elements, scan)
        };
        assert_same(&after(&|output| inclusive_scan(&input, output, Sum))?, inclusive);
        assert_same(&after(&|output| exclusive_scan(&input, output, Sum))?, exclusive);
        assert_same(&after(&|elements| inclusive_scan_in_place(elements, Sum))?, inclusive);
        assert_same(&after(&|elements| exclusive_scan_in_place(elements, Sum))?, exclusive);
        let total = in_unaligned_view(device, &[0], |output| reduce_into(&input, output, Sum))?;
        assert_eq!(total, expected[elements.len()..]);
        Ok(())
    });
}

macro_rules! check_integers {
    ($device:expr, $($integer:ty),*) => {$(
        for elements in [vec![], random::<$integer>(several_tiles::<$integer>($device))] {
            check($device, &elements, Sum, (0, <$integer>::wrapping_add))?;
            check($device, &elements, Min, (<$integer>::MAX, Ord::min))?;
            check($device, &elements, Max, (<$integer>::MIN, Ord::max))?;
        }
    )*};
}

/// The sums are of small whole numbers, so that no grouping rounds them.
macro_rules! check_floats {
    ($device:expr, $float:ty) => {
        let bytes = random::<i8>(several_tiles::<$float>($device));
        let whole: Vec<$float> = bytes.into_iter().map(<$float>::from).collect();
        let with_nans = |(i, x): (usize, &$float)| {
            if i % 3 == 0 { <$float>::NAN } else { x * i as $float + 0.5 }
        };
        let spread = whole.iter().enumerate().map(with_nans).collect();
        for elements in [vec![], vec![<$float>::NAN; 3], spread] {
            check($device, &elements, Min, (<$float>::INFINITY, <$float>::min))?;
            check($device, &elements, Max, (<$float>::NEG_INFINITY, <$float>::max))?;
        }
        check($device, &whole, Sum, (0.0, |a, b| a + b))?;
        assert!(reduce(&$device.upload(&[1.0, <$float>::NAN])?, Sum)?.is_nan());
    };
}

#[test]
fn each_operator_on_32_bit_numbers() {
    on_every_device(|device| {
        check_integers!(device, u32, i32);
        check_floats!(device, f32);
        Ok(())
    });
}

#[test]
fn each_operator_on_64_bit_integers() {
    on_every_device(|device| {
        check_integers!(device, u64, i64);
        Ok(())
    });
}

#[test]
fn each_operator_on_doubles() {
    on_every_device(|device| {
        check_floats!(device, f64);
        Ok(())
    });
}

/// More tiles than a subgroup has lanes, where it has few, so that a look-back can take two windows.
fn many_tiles<T>(device: &Device) -> usize {
    11 * Tiling::scan::<T>(device.info()).elements() - 2
}

#[test]
fn an_operator_on_structs_that_does_not_commute() {
    let then = |f: AffineMap, g: AffineMap| AffineMap {
        scale: f.scale.wrapping_mul(g.scale),
        shift: f.shift.wrapping_mul(g.scale).wrapping_add(g.shift),
        depth: f.depth + g.depth,
    };
    on_every_path(|device| {
        // An odd scale never loses what came before it.
        let map = |[scale, shift]: [u32; 2]| AffineMap { scale: scale | 1, shift, depth: 1 };
        let maps: Vec<_> = random(many_tiles::<AffineMap>(device)).into_iter().map(map).collect();
        check(device, &maps, Then, (AffineMap { scale: 1, shift: 0, depth: 0 }, then))
    });
}

/// What `ThenPacked` does.
pub fn then_packed(f: u32, g: u32) -> u32 {
    ((f >> 16) * (g >> 16)) << 16 | ((f & 0xFFFF) * (g >> 16) + (g & 0xFFFF)) & 0xFFFF
}

#[test]
fn an_operator_on_words_that_does_not_commute() {
    on_every_path(|device| {
        let maps: Vec<u32> =
            random::<u32>(many_tiles::<u32>(device)).iter().map(|map| map | 0x10000).collect();
        check(device, &maps, ThenPacked, (0x10000, then_packed))
    });
}

#[test]
fn an_operator_with_a_uniform() {
    on_every_device(|device| {
        let pairs = random::<[u8; 2]>(several_tiles::<[u32; 2]>(device));
        let pairs: Vec<_> = pairs.into_iter().map(|pair| pair.map(u32::from)).collect();
        let sum = |a: [u32; 2], b: [u32; 2]| [0, 1].map(|i| (a[i] + b[i]) % 1009);
        check(device, &pairs, SumModulo { modulus: 1009 }, ([0; 2], sum))
    });
}
