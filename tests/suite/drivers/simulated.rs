//! Drivers that are not run here. A real one reports their properties, and clsl must act on those.

use super::case::Case;
use crate::support::{assert_same, on_devices};
use clsl::__private::{Reported, disguised_vulkan, retarget, vulkan_submitted};
use clsl::algorithms::{Sum, inclusive_scan, reduce, sort};
use clsl::vulkano::device::physical::{DriverId, PhysicalDeviceType};
use clsl::vulkano::{memory::MemoryPropertyFlags, shader::ShaderStages};
use clsl::{Device, Error, Features, Image, Result, Rgba8, Shader, Workgroups, define_shader};
use clsl_ir::passes::{self, Pass, Pipeline, Quirks};
use std::time::Duration;

const AMD: u32 = 0x1002;
const INTEL: u32 = 0x8086;
const APPLE: u32 = 0x106b;
const MEBIBYTE: usize = 1 << 20;

define_shader! {
    reverse-tile (:compute :workgroup-size (8))
        (&uniform (numbers (:array :uint) :storage :read-write)
         &constant (stride :uint)
         &shared (tile (:array :uint (* 8 stride))))
      (let ((i (local-invocation-index)))
        (setf (aref tile (* i stride)) (aref numbers i))
        (barrier)
        (dotimes (k (1+ (aref tile (* (- 7 i) stride))))
          (setf (aref numbers i) k)))
}

fn on_vulkan(test: impl FnMut(&Device) -> Result<()>) {
    on_devices(|info| info.kind.is_vulkan(), test);
}

fn disguised(device: &Device, disguise: impl FnOnce(&mut Reported)) -> Device {
    // SAFETY: each test shows that clsl uses nothing which its disguise claims falsely.
    unsafe { disguised_vulkan(device, disguise) }.unwrap()
}

/// An integrated GPU, whose subgroups have a range of `sizes` and cannot be pinned.
fn gpu(vendor: u32, driver: DriverId, sizes: Option<[u32; 2]>) -> impl Fn(&mut Reported) {
    move |Reported { properties, .. }| {
        (properties.vendor_id, properties.driver_id) = (vendor, Some(driver));
        properties.device_type = PhysicalDeviceType::IntegratedGpu;
        properties.min_subgroup_size = sizes.map(|[least, _]| least);
        properties.max_subgroup_size = sizes.map(|[_, most]| most);
        properties.required_subgroup_size_stages = Some(ShaderStages::empty());
    }
}

fn apple() -> impl Fn(&mut Reported) {
    gpu(APPLE, DriverId::MoltenVK, Some([4, 32]))
}

#[track_caller]
fn assert_lacks(outcome: Result<()>, feature: Features) {
    let is_refused =
        matches!(&outcome, Err(Error::MissingFeature { missing, .. }) if missing.contains(feature));
    assert!(is_refused, "{outcome:?}");
}

/// The device keeps its own kind, since lavapipe takes a minute to compile the tiles of a GPU.
fn check_algorithms(real: &Device, disguise: impl FnOnce(&mut Reported)) -> Result<()> {
    let device = disguised(real, |reported| {
        let kind = reported.properties.device_type;
        disguise(reported);
        reported.properties.device_type = kind;
    });
    let numbers = Vec::from_iter((0..20_000u32).map(|n| n * 7919 % 1009));
    let (mut keys, mut sums) = (device.upload(&numbers)?, device.zeros(numbers.len())?);
    assert_eq!(reduce(&keys, Sum)?, numbers.iter().sum::<u32>());
    inclusive_scan(&keys, &mut sums, Sum)?;
    let running = numbers.iter().scan(0, |sum, n| Some(*sum + n).inspect(|next| *sum = *next));
    assert_same(&sums.read()?, &Vec::from_iter(running));
    sort(&mut keys)?;
    let mut sorted = numbers;
    sorted.sort();
    assert_same(&keys.read()?, &sorted);
    Ok(())
}

#[test]
fn subgroups_are_offered_only_where_their_size_is_sure() {
    use DriverId::*;
    let sum = Case::new("(subgroup-add b)", |_| 0);
    on_vulkan(|device| {
        for (vendor, driver, sizes, can_pin, is_sure) in [
            (INTEL, MoltenVK, Some([8, 32]), false, false),
            (AMD, MoltenVK, Some([32, 64]), false, false),
            (AMD, MoltenVK, Some([64, 64]), false, false),
            (APPLE, MoltenVK, Some([4, 32]), false, true),
            (INTEL, IntelProprietaryWindows, None, false, false),
            (INTEL, IntelOpenSourceMesa, Some([8, 32]), false, false),
            (INTEL, IntelOpenSourceMesa, Some([8, 32]), true, true),
            (AMD, MesaRADV, Some([64, 64]), false, true),
        ] {
            let posing = disguised(device, |reported| {
                gpu(vendor, driver, sizes)(reported);
                reported.features.subgroup_size_control = true;
                if can_pin {
                    reported.properties.required_subgroup_size_stages = Some(ShaderStages::COMPUTE);
                }
            });
            let is_offered = posing.info().features.contains(Features::SUBGROUP_BASIC);
            assert_eq!(is_offered, is_sure, "{driver:?} of {vendor:#x}, with {sizes:?}");
            if !is_sure {
                assert_lacks(sum.check(&posing), Features::SUBGROUP_ARITHMETIC);
            }
        }
        Ok(())
    });
}

#[test]
fn the_algorithms_are_not_wrong_where_subgroups_are_smaller_than_reported() {
    on_vulkan(|device| {
        let disguise = |reported: &mut Reported| {
            gpu(INTEL, DriverId::MoltenVK, Some([8, 32]))(reported);
            reported.properties.subgroup_size = Some(2 * device.info().subgroup_size);
        };
        match check_algorithms(device, disguise) {
            Err(Error::MissingFeature { .. }) => Ok(()),
            outcome => outcome,
        }
    });
}

#[test]
fn moltenvk_has_no_forward_progress_or_ordering_and_the_algorithms_need_neither() {
    let acquire = Case::new("(atomic-load (aref tile i) :order :acquire)", |_| 0);
    on_vulkan(|device| {
        let progresses = |driver| disguised(device, gpu(AMD, driver, None)).info().forward_progress;
        assert!(progresses(DriverId::MesaRADV) && !progresses(DriverId::MoltenVK));
        let posing = disguised(device, apple());
        acquire.check(device)?;
        assert_lacks(acquire.check(&posing), Features::MEMORY_ORDERING);
        check_algorithms(device, apple())
    });
}

#[test]
fn moltenvks_shared_float_atomics_are_not_used() {
    define_shader! {
        add-up (:compute :workgroup-size (16) :enable (:float-atomics))
            (&uniform (total :float :storage :read-write)
             &shared (sum :float))
          (atomic-incf sum (float (local-invocation-index)))
          (barrier)
          (when (zerop (local-invocation-index))
            (setf total sum))
    }
    on_vulkan(|device| {
        let posing = disguised(device, |reported| {
            apple()(reported);
            reported.features.shader_shared_float32_atomic_add = true;
        });
        assert!(!posing.info().features.contains(Features::SHARED_FLOAT32_ATOMIC_ADD));
        let mut total = posing.zeros(1)?;
        posing.dispatch(Workgroups(1), AddUp { total: &mut total })?;
        assert_eq!(total.read()?, [(0..16).sum::<u32>() as f32]);
        Ok(())
    });
}

#[test]
fn moltenvk_gets_constant_lengths_and_loops_that_end() {
    let program = ReverseTile::__program().get().unwrap();
    on_vulkan(|device| {
        let posing = disguised(device, apple());
        let pipeline = Pipeline { constants: &[(0, 3)], coarsening: None };
        let list = retarget(&posing, |_| ()).passes(program, pipeline);
        assert!(list.contains(&Pass::Avoid(Quirks::ENDLESS_LOOPS)), "{list:?}");
        let function = passes::run(&list, program.function.clone().unwrap(), program);
        let tile = function.variables.iter().find(|variable| variable.name == "tile").unwrap();
        assert_eq!(function.constant(tile.length.unwrap()), Some(24));

        let mut numbers = posing.upload(&[0, 10, 20, 30, 40, 50, 60, 70])?;
        posing.dispatch(Workgroups(1), ReverseTile { numbers: &mut numbers, stride: 3 })?;
        assert_eq!(numbers.read()?, [70, 60, 50, 40, 30, 20, 10, 0]);
        Ok(())
    });
}

/// As AMD's on Windows: a small heap of its own, and the rest of the memory as the host's. The
/// real types all become the host's, so whatever is allocated has come from there.
fn with_a_small_heap(kind: PhysicalDeviceType) -> impl Fn(&mut Reported) {
    move |Reported { properties, memory, .. }| {
        properties.device_type = kind;
        let (mut own, heap) = (memory.memory_types[0].clone(), memory.memory_heaps[0].clone());
        memory.memory_heaps = vec![heap; 2];
        memory.memory_heaps[0].size = 32 * MEBIBYTE as u64;
        memory.memory_heaps[1].size = 2 * MEBIBYTE as u64;
        for ty in &mut memory.memory_types {
            ty.property_flags -= MemoryPropertyFlags::DEVICE_LOCAL;
            ty.heap_index = 0;
        }
        (own.property_flags, own.heap_index) = (MemoryPropertyFlags::DEVICE_LOCAL, 1);
        memory.memory_types.push(own);
    }
}

#[test]
fn an_integrated_gpu_uses_all_its_heaps_and_a_card_only_its_own() {
    let is_refused = |device: &Device, bytes| {
        matches!(device.zeros::<u8>(bytes), Err(Error::OutOfMemory { .. }))
    };
    on_vulkan(|device| {
        let posing = disguised(device, with_a_small_heap(PhysicalDeviceType::IntegratedGpu));
        let numbers = Vec::from_iter(0..2 * MEBIBYTE as u32);
        let buffer = posing.upload(&numbers)?;
        let image: Image<Rgba8> = posing.image([1024, 1024])?;
        assert_same(&buffer.read()?, &numbers);
        assert_eq!(image.read()?.len(), MEBIBYTE);
        assert!(is_refused(&posing, 24 * MEBIBYTE));

        let card = disguised(device, with_a_small_heap(PhysicalDeviceType::DiscreteGpu));
        assert!(is_refused(&card, 8 * MEBIBYTE));
        Ok(())
    });
}

#[test]
fn a_batch_holds_only_the_work_that_fits_the_watchdog() {
    on_vulkan(|device| {
        // Any dispatch is slow beside the first, and quick beside the second.
        for (watchdog, batches) in [(Duration::from_nanos(1), 32), (Duration::MAX, 1)] {
            let posing = disguised(device, |reported| reported.watchdog = watchdog);
            let mut numbers = posing.upload(&[0, 1, 2, 3, 4, 5, 6, 7])?;
            let mut reverse = |times| {
                let before = vulkan_submitted(&posing)?.batches;
                for _ in 0..times {
                    let shader = ReverseTile { numbers: &mut numbers, stride: 1 };
                    posing.dispatch(Workgroups(1), shader)?;
                }
                posing.finish()?;
                vulkan_submitted(&posing).map(|after| after.batches - before)
            };
            reverse(1)?;
            assert_eq!(reverse(32)?, batches, "with a watchdog of {watchdog:?}");
            assert_eq!(numbers.read()?, [7, 6, 5, 4, 3, 2, 1, 0]);
        }
        Ok(())
    });
}
