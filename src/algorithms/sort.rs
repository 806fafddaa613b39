//! The stable radix sorts.

use super::radix::{Columns, RadixSort};
use super::{Number, check};
use crate::{Error, Pod, Result, Slice};

/// Sorts `keys`, least first. Floats go in the order of [`f32::total_cmp`], and keep their bits.
///
/// It takes scratch memory for one copy of the keys. 64-bit keys need no feature of the device.
pub fn sort<K: Number>(keys: &mut Slice<K>) -> Result<()> {
    let mut nothing = keys.device().scratch(0)?;
    sort_words(keys, &mut nothing, 0)
}

/// Sorts `keys` as [`sort`] does, and moves each of `values` with its key. Values of equal keys keep
/// their order.
///
/// The two have one length, and a value's size is a multiple of 4 bytes.
pub fn sort_pairs<K: Number, V: Pod>(keys: &mut Slice<K>, values: &mut Slice<V>) -> Result<()> {
    check::alike("sort_pairs", ("keys", keys), ("values", values))?;
    let bytes = size_of::<V>();
    if !bytes.is_multiple_of(size_of::<u32>()) {
        let name = std::any::type_name::<V>();
        return Err(Error::invalid(format!(
            "`sort_pairs` moves values by whole 4-byte words, but a `{name}` has size {bytes}"
        )));
    }
    sort_words(keys, &mut values.cast_mut()?, (bytes / size_of::<u32>()) as u32)
}

fn sort_words<K: Number>(
    keys: &mut Slice<K>,
    payload: &mut Slice<u32>,
    payload_words: u32,
) -> Result<()> {
    if keys.len() < 2 {
        return Ok(());
    }
    let (device, mut keys) = (keys.device().clone(), keys.cast_mut::<u32>()?);
    let (mut other_keys, mut other_payload) =
        (device.scratch(keys.len())?, device.scratch(payload.len())?);
    // The places are even in number, so the keys end where they began.
    RadixSort { kind: K::KIND, key_words: K::WORDS, payload_words, places: size_of::<K>() }.run(
        Columns { keys: &mut keys, payload },
        Columns { keys: &mut other_keys, payload: &mut other_payload },
    )
}
