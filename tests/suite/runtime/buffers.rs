use super::shaders::AddToEach;
use super::{assert_refused, counting};
use crate::support::*;
use clsl::{Covering, Device, Pod, Result, define_shader};

#[test]
fn what_is_uploaded_is_read_back_at_every_size() {
    let mut bytes = vec![0; (80 << 20) + 3];
    fastrand::Rng::with_seed(1).fill(&mut bytes);
    // Either side of a word, of a small transfer and of a staging buffer; and past the whole ring.
    let sizes = [0, 1, 3, 4, 5, 65_535, 65_536, 65_537, 16 << 20, (16 << 20) + 1, bytes.len()];
    on_every_device(|device| {
        for size in sizes {
            let buffer = device.upload(&bytes[..size])?;
            assert_eq!((buffer.len(), buffer.is_empty()), (size, size == 0));
            assert!(buffer.read()? == bytes[..size], "{size} bytes came back changed");
        }
        Ok(())
    });
}

#[test]
fn zeros_are_zeros_in_memory_that_has_served_before() {
    on_every_device(|device| {
        for len in [1, 7, 255, 256, 100_001] {
            drop(device.upload(&vec![0xffu8; len])?);
            assert_same(&device.zeros::<u8>(len)?.read()?, &vec![0; len]);
        }
        Ok(())
    });
}

fn fills_just_the_view<T>(device: &Device, value: T) -> Result<()>
where
    T: Pod + PartialEq + std::fmt::Debug,
{
    let len = 200_000 / size_of::<T>() + 5;
    for range in [0..len, 1..2, 1..len - 1, 4..4, 3..len] {
        let (mut buffer, mut expected) = (device.zeros(len)?, vec![T::zeroed(); len]);
        buffer.slice_mut(range.clone())?.fill(value)?;
        expected[range].fill(value);
        assert_same(&buffer.read()?, &expected);
    }
    Ok(())
}

#[test]
fn fill_takes_elements_of_any_size_and_place() {
    on_every_device(|device| {
        fills_just_the_view(device, 7u8)?;
        fills_just_the_view(device, 0x1234u16)?;
        fills_just_the_view(device, [1u8, 2, 3])?;
        fills_just_the_view(device, [1u8, 2, 3, 4, 1])?;
        fills_just_the_view(device, -1.5f32)?;
        fills_just_the_view(device, [9u32; 3])?;
        fills_just_the_view(device, [1u32, 2, 3])?;
        fills_just_the_view(device, std::array::from_fn::<u32, 20_000, _>(|i| i as u32))
    });
}

#[test]
fn a_wrong_length_is_refused_and_changes_nothing() {
    on_every_device(|device| {
        let mut buffer = device.upload(&[1u32, 2, 3])?;
        assert_refused!(buffer.write(&[0; 4]), Length, "`write`", "length 4", "length 3");
        assert_refused!(buffer.read_into(&mut [0; 2]), Length, "`read_into`", "length 2");
        assert_refused!(buffer.copy_from(&device.zeros(0)?), Length, "`copy_from`", "length 0");
        assert_eq!(buffer.read()?, [1, 2, 3]);
        Ok(())
    });
}

#[test]
fn another_devices_buffer_is_refused() {
    on_every_device(|device| {
        let (mut ours, mut theirs) = (device.upload(&[1u32])?, Device::host()?.upload(&[2u32])?);
        assert!(ours.device() == &device.clone() && theirs.device() != device);
        assert_refused!(ours.copy_from(&theirs), WrongDevice, "`copy_from`");
        let outcome = device.dispatch(Covering(1), AddToEach { numbers: &mut theirs, amount: 1 });
        assert_refused!(outcome, WrongDevice, "`numbers`", "`add-to-each`");
        assert_eq!((ours.read()?, theirs.read()?), (vec![1], vec![2]));
        Ok(())
    });
}

#[test]
fn elements_of_no_size_are_only_counted() {
    on_every_device(|device| {
        let mut buffer = device.upload(&[(); 5])?;
        buffer.fill(())?;
        assert_eq!((buffer.read()?.len(), buffer.cast::<u32>()?.len()), (5, 0));
        assert_refused!(device.upload(&[1u32])?.cast::<()>(), Cast);
        Ok(())
    });
}

#[test]
fn a_sized_binding_needs_just_its_length() {
    define_shader! {
        first-of-four (:compute :workgroup-size (1))
            (&uniform (four (:array :uint (2 2)) :storage :read)
                      (one :uint :storage :read-write))
          (setf one (1+ (aref four 0 0)))
    }
    on_every_device(|device| {
        let (five, mut two) = (device.upload(&counting(5))?, device.zeros(2)?);
        let run = |four: &_, one: &mut _| device.dispatch(Covering(1), FirstOfFour { four, one });
        let four = five.slice(1..)?;
        let outcome = run(&five, &mut two.slice_mut(..1)?);
        assert_refused!(outcome, Length, "`four`", "`first-of-four`", "length 5", "length 4");
        assert_refused!(run(&four, &mut two), Length, "`one`", "length 2", "length 1");
        run(&four, &mut two.slice_mut(1..)?)?;
        assert_eq!(two.read()?, [0, 2]);
        Ok(())
    });
}

#[test]
fn scratch_shows_nothing_but_what_a_buffer_held() {
    on_new_devices(|device| {
        device.image::<clsl::R32ui>([256, 256])?.write(&[u32::MAX; 1 << 16])?;
        device.finish()?;
        drop(device.upload(&[1u8; 4001])?);
        for len in [4096, 100_000] {
            let bytes = device.scratch::<u8>(len)?.read()?;
            assert_eq!(bytes.iter().position(|&byte| byte > 1), None, "of {len} bytes");
        }
        Ok(())
    });
}

#[test]
fn scratch_is_a_buffer_like_any_other_once_written() {
    on_every_device(|device| {
        let mut scratch = device.scratch(100)?;
        scratch.copy_from(&device.upload(&counting(100))?)?;
        assert_same(&scratch.read()?, &counting(100));
        Ok(())
    });
}

#[test]
fn copies_fills_and_small_reads_reach_just_their_views() {
    on_new_devices(|device| {
        // Only a Vulkan device has a second way to copy.
        #[cfg(feature = "vulkan")]
        let _ = clsl::__private::copy_as_a_gpu_does(&device);
        let source = counting(600_000);
        let from = device.upload(&source)?;
        for (start, target, len) in
            [(0, 0, 1 << 18), (68, 4, 300_003), (1, 67, (1 << 18) + 1), (70, 3, 599_001)]
        {
            let (mut to, mut expected) = (device.zeros(600_000)?, vec![0; 600_000]);
            to.slice_mut(target..target + len)?.copy_from(&from.slice(start..start + len)?)?;
            expected[target..][..len].copy_from_slice(&source[start..][..len]);
            assert_same(&to.read()?, &expected);
        }
        for range in [0..1, 4..23, 65..66, 3..16_387, 599_996..600_000] {
            assert_same(&from.slice(range.clone())?.read()?, &source[range]);
        }
        assert_eq!(from.cast::<u8>()?.slice(5..7)?.read()?, 1u32.to_ne_bytes()[1..3]);
        let mut triples = device.zeros(400_000)?;
        triples.slice_mut(1..399_999)?.fill([1u32, 2, 3])?;
        assert_same(
            &triples.read()?,
            &[&[[0; 3]][..], &vec![[1, 2, 3]; 399_998], &[[0; 3]]].concat(),
        );
        Ok(())
    });
}
