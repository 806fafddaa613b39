//! Past 2^24 elements, where scans recurse and a sort's passes go in portions.
//!
//! The keys are a permutation, so that the answers are known without a slow sort in Rust.

use super::select::Below;
use crate::support::*;
use clsl::algorithms::*;
use clsl::{Buffer, Device, DeviceKind, Result};
use std::sync::LazyLock;

/// A prime, so that any stride visits every number below it.
const LEN: usize = (1 << 24) + 43;

static KEYS: LazyLock<Vec<u32>> =
    LazyLock::new(|| (0..LEN as u64).map(|i| (i * 10_368_889 % LEN as u64) as u32).collect());

/// The checked device would take minutes.
fn with_keys(test: impl Fn(&Device, Buffer<u32>) -> Result<()>) {
    on_devices(
        |info| info.kind != DeviceKind::Checked,
        |device| test(device, device.upload(&KEYS)?),
    );
}

#[test]
fn reduces_and_scans() {
    let add = |sum: &mut u32, &key: &u32| {
        *sum = sum.wrapping_add(key);
        Some(*sum)
    };
    let sums: Vec<u32> = KEYS.iter().scan(0, add).collect();
    with_keys(|_, mut keys| {
        assert_eq!(reduce(&keys, Sum)?, sums[LEN - 1]);
        inclusive_scan_in_place(&mut keys, Sum)?;
        assert!(keys.read()? == sums);
        Ok(())
    });
}

#[test]
fn counts_and_selects() {
    let limit = 5000;
    let kept: Vec<u32> = KEYS.iter().copied().filter(|&key| key < limit).collect();
    with_keys(|device, keys| {
        let mut output = device.zeros(LEN)?;
        let count = select(&keys, &mut output, Below { limit })?;
        assert_same(&output.slice(..count)?.read()?, &kept);
        let mut bins = device.zeros(300)?;
        histogram(&keys, &mut bins)?;
        assert_eq!(bins.read()?, [1; 300]);
        histogram(&output, &mut bins)?;
        assert_eq!(bins.read()?[..2], [LEN as u32 - limit + 1, 1]);
        Ok(())
    });
}

#[test]
fn sorts() {
    let sorted = Vec::from_iter(0..LEN as u32);
    with_keys(|_, mut keys| {
        sort(&mut keys)?;
        assert!(keys.read()? == sorted);
        Ok(())
    });
}
