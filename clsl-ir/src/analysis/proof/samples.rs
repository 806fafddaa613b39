//! Values for the `&constant`s, with which a shader is tried while its crate builds.

use crate::analysis::{Constants, sizes};
use crate::code::{Function, float_bits};
use crate::interface::Scalar;
use crate::program::Program;

/// Most constants are sizes, and most shaders want those to be powers of two.
const VALUES: [u64; 7] = [4, 32, 8, 2, 1, 64, 256];
const MOST_INVOCATIONS: u128 = 1024;
const MOST_BYTES: u64 = 1 << 16;

/// The id and the bits of each constant, in each sample that a device could run. From one sample to
/// the next, the bools change.
pub fn samples<'a>(
    function: &'a Function,
    program: &'a Program,
) -> impl Iterator<Item = Vec<(u32, u64)>> + 'a {
    let sample = |value: u64, truth: bool| {
        let bits = |scalar: Scalar| match scalar {
            Scalar::Bool => truth.into(),
            _ if scalar.is_float() => float_bits(value as f64, scalar.bits()),
            _ => value,
        };
        Vec::from_iter((0..).zip(program.constants.iter().map(|constant| bits(constant.scalar))))
    };
    let could_run = move |value: &u64| {
        sizes(function, &Constants::new(function, &sample(*value, false))).is_ok_and(|sizes| {
            sizes.workgroup_size.map(u128::from).iter().product::<u128>() <= MOST_INVOCATIONS
                && sizes.shared_bytes.max(sizes.local_bytes) <= MOST_BYTES
        })
    };
    let values = VALUES.into_iter().filter(could_run);
    values.zip([false, true].into_iter().cycle()).map(move |(value, truth)| sample(value, truth))
}
