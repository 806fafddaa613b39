use super::inputs::*;
use crate::support::*;
use clsl::__private::algorithms::Tiling;
use clsl::algorithms::{sort, sort_pairs};
use clsl::{Device, Pod, Result};

fn check_keys<K: Key>(device: &Device, keys: &[K]) -> Result<()> {
    let mut buffer = device.upload(keys)?;
    sort(&mut buffer)?;
    assert_same_bits(&buffer.read()?, &K::sorted(keys));
    Ok(())
}

/// Rust's sort is stable, so any other order of equal keys' values fails.
fn sorted_pairs<K: Key, V: Pod>(keys: &[K], values: &[V]) -> (Vec<K>, Vec<V>) {
    let mut pairs: Vec<(K, V)> = keys.iter().copied().zip(values.iter().copied()).collect();
    pairs.sort_by(|a, b| a.0.order(&b.0));
    pairs.into_iter().unzip()
}

fn check_pairs<K: Key, V: Pod>(device: &Device, keys: &[K]) -> Result<()> {
    let values: Vec<V> = random::<V>(keys.len() + 1).split_off(1);
    let (mut key_buffer, mut value_buffer) = (device.upload(keys)?, device.upload(&values)?);
    sort_pairs(&mut key_buffer, &mut value_buffer)?;
    let expected = sorted_pairs(keys, &values);
    assert_same_bits(&key_buffer.read()?, &expected.0);
    assert_same_bits(&value_buffer.read()?, &expected.1);
    Ok(())
}

fn tiling(device: &Device) -> Tiling {
    match device.info().features.contains(clsl::Features::SUBGROUP_BALLOT) {
        true => Tiling::scatter(device.info()),
        false => Tiling::splits(device.info()),
    }
}

fn over_a_tile(device: &Device) -> usize {
    tiling(device).elements() * 3 / 2
}

#[test]
fn sorts_keys_at_lengths_around_a_tile() {
    on_every_path(|device| {
        let lengths = lengths_around(tiling(device));
        lengths.into_iter().try_for_each(|len| check_keys(device, &u32::mixed(len)))
    });
}

#[test]
fn sorts_pairs_at_lengths_around_a_tile() {
    on_every_path(|device| {
        let lengths = lengths_around(tiling(device));
        lengths.into_iter().try_for_each(|len| check_pairs::<_, u32>(device, &u32::mixed(len)))
    });
}

#[test]
fn sorts_equal_sorted_and_skewed_keys_stably() {
    on_every_device(|device| {
        crowded_keys(over_a_tile(device)).iter().try_for_each(|keys| {
            check_keys(device, keys).and_then(|()| check_pairs::<_, u32>(device, keys))
        })
    });
}

#[test]
fn sorts_every_type_of_key() {
    on_every_device(|device| {
        let len = over_a_tile(device);
        check_keys(device, &i32::mixed(len))?;
        check_keys(device, &f32::mixed(len))?;
        check_keys(device, &u64::mixed(len))?;
        check_keys(device, &i64::mixed(len))?;
        check_keys(device, &f64::mixed(len))
    });
}

#[test]
fn moves_values_of_any_number_of_words() {
    on_every_device(|device| {
        let len = over_a_tile(device);
        check_pairs::<_, [u32; 3]>(device, &f32::mixed(len))?;
        check_pairs::<_, u64>(device, &f64::mixed(len))
    });
}

#[test]
fn sorts_unaligned_views() {
    on_every_device(|device| {
        let keys = u32::mixed(over_a_tile(device));
        assert_same(&in_unaligned_view(device, &keys, sort)?, &u32::sorted(&keys));
        let (places, mut moved) = (Vec::from_iter(0..keys.len() as u32), Vec::new());
        let sorted = in_unaligned_view(device, &keys, |keys| {
            in_unaligned_view(device, &places, |places| sort_pairs(keys, places))
                .map(|all| moved = all)
        })?;
        assert!((sorted, moved) == sorted_pairs(&keys, &places));
        Ok(())
    });
}
