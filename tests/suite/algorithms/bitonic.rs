use super::inputs::*;
use crate::support::*;
use clsl::algorithms::BitonicSort;
use clsl::{Device, Result};

fn check<K: Key>(device: &Device, keys: &[K], workgroup_size: usize) -> Result<()> {
    let sort = BitonicSort::new(keys.len()).workgroup_size(workgroup_size);
    assert_same_bits(&in_unaligned_view(device, keys, |keys| sort.run(keys))?, &K::sorted(keys));
    Ok(())
}

#[test]
fn sorts_any_length_in_any_workgroup_size() {
    on_every_device(|device| {
        (0..20).try_for_each(|len| check(device, &u32::mixed(len), 1))?;
        [0, 1, 127, 128, 129, 513, 1024]
            .into_iter()
            .try_for_each(|len| check(device, &u32::mixed(len), 64))?;
        crowded_keys(300).iter().try_for_each(|keys| check(device, keys, 64))?;
        check(device, &u32::mixed(3000), 256)
    });
}

#[test]
fn sorts_every_type_of_key() {
    on_every_device(|device| {
        check(device, &i32::mixed(300), 32)?;
        check(device, &f32::mixed(300), 32)?;
        check(device, &u64::mixed(300), 32)?;
        check(device, &i64::mixed(300), 32)?;
        // These differ only in their low words, whose order a negative sign turns round.
        check(
            device,
            &Vec::from_iter((0..300).map(|i| f64::from_bits((-1f64).to_bits() + i * 7 % 300))),
            32,
        )?;
        check(device, &f64::mixed(300), 32)
    });
}

#[test]
fn steps_say_whether_more_remain_and_then_start_again() {
    on_every_device(|device| {
        let (keys, mut sort) = (u32::mixed(1000), BitonicSort::new(1000));
        for _ in 0..2 {
            let (mut buffer, mut steps) = (device.upload(&keys)?, 1);
            while sort.step(&mut buffer)? {
                assert!(!buffer.read()?.is_sorted());
                steps += 1;
            }
            // One for blocks of 128, and then merges to 256, 512 and 1024 keys.
            assert_eq!(steps, 1 + 2 + 3 + 4);
            assert_same(&buffer.read()?, &u32::sorted(&keys));
        }
        assert!(!BitonicSort::new(0).step(&mut device.zeros::<f32>(0)?)?);
        Ok(())
    });
}
