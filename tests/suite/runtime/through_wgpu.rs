//! Sharing with an application's wgpu code, and what WebGPU's rules make hard.

use super::shaders::{AddToEach, FollowNeighbour};
use super::{assert_refused, counting};
use crate::support::*;
use clsl::{Device, Invocations, R32f, R32ui, Result, Wgsl, Workgroups, define_shader};
use pollster::block_on;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use wgpu::{BufferUsages, Features, TextureFormat, TextureUsages};

define_shader! {
    swap-and-count (:compute :workgroup-size (64))
        (&uniform (left (:array :uint8) :storage :read-write)
                  (right (:array :uint8) :storage :read-write))
      (let* ((i (x (global-invocation-id)))
             (old (aref left i)))
        (setf (aref left i) (aref right i)
              (aref right i) (+ old 1)))
}

define_shader! {
    copy-texel (:compute)
        (&uniform (from (:image-2d :r32ui) :storage :read)
                  (to (:image-2d :r32ui) :storage :write))
      (image-store to (uvec2 0) (image-load from (uvec2 0)))
}

define_shader! {
    offset-wide (:compute :workgroup-size (width))
        (&uniform (out :int64 :storage :read-write) &constant (width :uint) (offset :int))
      (when (zerop (x (global-invocation-id)))
        (setf out (int64 offset)))
}

const USABLE: BufferUsages =
    BufferUsages::STORAGE.union(BufferUsages::COPY_SRC).union(BufferUsages::COPY_DST);

/// Runs `test` on a device over a new one of wgpu's with these limits, whose handlers still panic.
#[track_caller]
fn on_own_device(
    limits: wgpu::Limits,
    mut test: impl FnMut(&Device, &wgpu::Device, &wgpu::Queue) -> Result<()>,
) {
    on_devices(
        |info| info.kind.is_wgpu(),
        |_| {
            let (gpu, queue) = open_plain_wgpu(limits.clone());
            test(&Device::from_wgpu(gpu.clone(), queue.clone())?, &gpu, &queue)
        },
    );
}

fn buffer(gpu: &wgpu::Device, size: u64, usage: BufferUsages) -> wgpu::Buffer {
    gpu.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size,
        usage,
        mapped_at_creation: false,
    })
}

fn texture(gpu: &wgpu::Device, layers: u32, usage: TextureUsages) -> wgpu::Texture {
    gpu.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: 3, height: 2, depth_or_array_layers: layers },
        mip_level_count: 2,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: TextureFormat::R32Uint,
        usage,
        view_formats: &[],
        texture_binding_view_dimension: None,
    })
}

#[test]
fn buffers_cross_both_ways_in_the_order_of_submission() {
    on_own_device(Default::default(), |device, gpu, queue| {
        assert!(device.to_wgpu()? == (gpu.clone(), queue.clone()));
        // Its size is no multiple of 16, so nothing may be bound past its end.
        let theirs = buffer(gpu, 20, USABLE);
        queue.write_buffer(&theirs, 0, bytemuck::cast_slice(&counting(5)));
        let mut numbers = device.buffer_from_wgpu::<u32>(theirs.clone())?;
        device.dispatch(Invocations(5), AddToEach { numbers: &mut numbers, amount: 10 })?;

        let ours = device.upload(&[7u32; 8])?;
        let part = ours.slice(2..7)?;
        let (target, mut encoder) =
            (part.to_wgpu()?, gpu.create_command_encoder(&Default::default()));
        encoder.copy_buffer_to_buffer(&theirs, 0, target.buffer(), target.offset(), target.size());
        queue.submit([encoder.finish()]);
        assert_eq!(ours.read()?, [7, 7, 10, 11, 12, 13, 14, 7]);
        Ok(())
    });
}

#[test]
fn a_buffer_that_is_mapped_is_refused_and_the_device_goes_on() {
    on_own_device(Default::default(), |device, gpu, _| {
        let description = wgpu::BufferDescriptor {
            label: None,
            size: 16,
            usage: USABLE,
            mapped_at_creation: true,
        };
        let mapped = gpu.create_buffer(&description);
        assert_refused!(device.buffer_from_wgpu::<u32>(mapped.clone()), Invalid, "mapped");
        mapped.unmap();
        assert_eq!(device.buffer_from_wgpu::<u32>(mapped)?.read()?, [0; 4]);
        let plain = buffer(gpu, 16, BufferUsages::COPY_SRC);
        assert_refused!(device.buffer_from_wgpu::<u32>(plain), Invalid, "COPY_DST and STORAGE");
        Ok(())
    });
}

#[test]
fn a_buffer_that_the_application_holds_never_serves_as_another() {
    on_own_device(Default::default(), |device, _, _| {
        let kept = device.upload(&[1u32; 4])?.to_wgpu()?.buffer().clone();
        let _next = device.upload(&[2u32; 4])?;
        assert_eq!(device.buffer_from_wgpu::<u32>(kept)?.read()?, [1; 4]);
        Ok(())
    });
}

#[test]
fn a_texture_crosses_and_each_use_needs_its_usage() {
    on_own_device(Default::default(), |device, gpu, _| {
        let theirs = texture(gpu, 1, TextureUsages::COPY_SRC | TextureUsages::COPY_DST);
        let mut image = device.image_from_wgpu::<R32ui>(theirs.clone())?;
        image.write(&counting(6))?;
        assert!(*image.to_wgpu()? == theirs);
        assert_eq!(device.image_from_wgpu::<R32ui>(theirs)?.read()?, counting(6));
        let mut to = device.image([1, 1])?;
        let outcome = device.dispatch(Workgroups(1), CopyTexel { from: &image, to: &mut to });
        assert_refused!(outcome, Invalid, "STORAGE_BINDING");

        let twin = device.image_from_wgpu(to.to_wgpu()?.clone())?;
        let outcome = device.dispatch(Workgroups(1), CopyTexel { from: &twin, to: &mut to });
        assert_refused!(outcome, Invalid, "two images");
        let mut deep = device.image_3d::<R32ui>([1, 2, 3])?;
        deep.write(&counting(6))?;
        assert_eq!(
            device.image_3d_from_wgpu::<R32ui>(deep.to_wgpu()?.clone())?.read()?,
            counting(6)
        );
        device.finish()
    });
}

#[test]
fn what_cannot_cross_is_refused_and_the_device_goes_on() {
    on_own_device(Default::default(), |device, gpu, _| {
        let import = |buffer| device.buffer_from_wgpu::<[u32; 2]>(buffer);
        let (other, other_queue) = open_plain_wgpu(Default::default());
        assert_refused!(import(buffer(gpu, 8, BufferUsages::STORAGE)), Invalid, "COPY_SRC");
        assert_refused!(import(buffer(gpu, 6, USABLE)), Invalid, "6 bytes");
        assert_refused!(import(buffer(gpu, 12, USABLE)), Cast, "12 bytes");
        assert_refused!(import(buffer(&other, 8, USABLE)), Invalid, "another device");
        assert!(import(buffer(gpu, 0, USABLE))?.is_empty());
        assert_refused!(Device::from_wgpu(gpu.clone(), other_queue), WrongDevice, "queue");

        let of = |gpu, layers| texture(gpu, layers, TextureUsages::TEXTURE_BINDING);
        assert_refused!(device.image_from_wgpu::<R32f>(of(gpu, 1)), Invalid, "R32Uint", "R32Float");
        assert_refused!(device.image_from_wgpu::<R32ui>(of(gpu, 2)), Invalid, "single image");
        assert_refused!(device.image_3d_from_wgpu::<R32ui>(of(gpu, 2)), Invalid, "3 dimensions");
        assert_refused!(device.image_from_wgpu::<R32ui>(of(&other, 1)), Invalid, "another device");
        assert_refused!(device.image_from_wgpu::<R32ui>(of(gpu, 1))?.read(), Invalid, "COPY_SRC");

        assert_refused!(device.zeros::<u32>(0)?.to_wgpu(), Invalid, "empty");
        assert_refused!(Device::host()?.to_wgpu(), Invalid, "not a wgpu device");
        assert_eq!(device.upload(&[1u8])?.read()?, [1]);
        Ok(())
    });
}

#[test]
fn a_lost_device_gives_errors_and_still_tells_the_application() {
    static IS_TOLD: AtomicBool = AtomicBool::new(false);
    on_own_device(Default::default(), |_, gpu, queue| {
        gpu.set_device_lost_callback(|_, _| IS_TOLD.store(true, Relaxed));
        let device = Device::from_wgpu(gpu.clone(), queue.clone())?;
        let mut numbers = device.upload(&counting(4))?;
        gpu.destroy();
        // The loss shows when work is next submitted.
        let _ = device.dispatch(Invocations(4), AddToEach { numbers: &mut numbers, amount: 1 });
        assert_refused!(numbers.read(), DeviceLost, "through wgpu");
        assert_refused!(block_on(numbers.read_async()), DeviceLost);
        assert_refused!(device.zeros::<u32>(1), DeviceLost);
        assert_refused!(device.finish(), DeviceLost);
        let _ = gpu.poll(wgpu::PollType::wait_indefinitely());
        assert!(IS_TOLD.load(Relaxed));
        Ok(())
    });
}

#[test]
fn work_that_wgpu_refuses_is_an_error_and_no_panic() {
    on_own_device(Default::default(), |device, _, _| {
        let mut numbers = device.upload(&counting(4))?;
        numbers.to_wgpu()?.buffer().destroy();
        device.dispatch(Invocations(4), AddToEach { numbers: &mut numbers, amount: 1 })?;
        assert_refused!(device.finish(), Driver, "destroyed");
        Ok(())
    });
}

#[test]
fn a_device_without_room_for_clsls_own_kernels_is_refused() {
    on_own_device(Default::default(), |_, _, _| {
        let limits =
            wgpu::Limits { max_compute_invocations_per_workgroup: 128, ..Default::default() };
        let (gpu, queue) = open_plain_wgpu(limits);
        assert_refused!(Device::from_wgpu(gpu, queue), NoDevice, "256 invocations", "128");
        Ok(())
    });
}

/// Limits so low that a few kilobytes need several bindings and several dispatches.
fn cramped() -> wgpu::Limits {
    wgpu::Limits {
        max_storage_buffer_binding_size: 8 << 10,
        max_compute_workgroups_per_dimension: 3,
        ..Default::default()
    }
}

#[test]
fn views_of_one_buffer_may_lie_further_apart_than_a_binding_reaches() {
    on_own_device(cramped(), |device, _, _| {
        for (left, right) in [(3, 1002), (3, 50_001), (20_002, 29_003)] {
            let mut bytes: Vec<u8> = (0..60_000u32).map(|n| (n % 251) as u8).collect();
            let mut buffer = device.upload(&bytes)?;
            let (mut front, mut back) = buffer.split_at_mut(right)?;
            let (mut first, mut second) =
                (front.slice_mut(left..left + 999)?, back.slice_mut(..999)?);
            device.dispatch(
                Invocations(999),
                SwapAndCount { left: &mut first, right: &mut second },
            )?;
            for i in 0..999 {
                (bytes[left + i], bytes[right + i]) = (bytes[right + i], bytes[left + i] + 1);
            }
            assert_same(&buffer.read()?, &bytes);
        }
        let mut words = device.upload(&counting(9000))?;
        let (front, mut after) = words.split_at_mut(8997)?;
        let before = front.slice(1..4)?;
        device.dispatch(Invocations(3), FollowNeighbour { before: &before, after: &mut after })?;
        assert_eq!(words.read()?[8996..], [8996, 3, 4, 2]);
        Ok(())
    });
}

#[test]
fn copies_and_fills_of_odd_bytes_may_take_many_dispatches() {
    on_own_device(cramped(), |device, _, _| {
        let source: Vec<u8> = (0..30_000u32).map(|n| (n % 251) as u8).collect();
        let uploaded = device.upload(&source)?;
        for (from, to) in (0..4).flat_map(|from| (0..4).map(move |to| (from, 256 + to))) {
            let (mut bytes, len) = (vec![255; 30_000], 20_001 + from);
            let mut buffer = device.upload(&bytes)?;
            buffer.slice_mut(to..to + len)?.copy_from(&uploaded.slice(from..from + len)?)?;
            bytes[to..to + len].copy_from_slice(&source[from..from + len]);
            assert_same(&buffer.read()?, &bytes);

            buffer.slice_mut(to..to + 21_000)?.cast_mut()?.fill([1u8, 2, 3, 4, 5, 6, 7])?;
            bytes[to..to + 21_000].copy_from_slice(&[1, 2, 3, 4, 5, 6, 7].repeat(3000));
            assert_same(&buffer.read()?, &bytes);
        }
        Ok(())
    });
}

#[test]
fn wgsl_refuses_a_constant_that_an_f64_may_have_rounded() {
    define_shader! {
        seeded (:compute :workgroup-size (1))
            (&uniform (out :uint64 :storage :read-write) &constant (first-seed :uint64))
          (setf out first-seed)
    }
    let of = |seed: u64| Wgsl::of::<Seeded>(Features::SHADER_INT64, &[("first_seed", seed as f64)]);
    assert!(of((1 << 53) - 1).unwrap().source.contains("0x1fffffffffffff"));
    assert_refused!(of((1 << 53) + 1), Constants, "`first-seed`", "rounded");
}

#[test]
fn wgsl_takes_its_constants_by_name_and_refuses_what_does_not_fit() {
    let wide = |constants: &[_]| Wgsl::of::<OffsetWide>(Features::SHADER_INT64, constants);
    let wgsl = wide(&[("offset", -77.0), ("WIDTH", 24.0)]).unwrap();
    assert!(
        wgsl.source.contains("@workgroup_size(24")
            && wgsl.source.contains(&format!("{:#x}", -77i64)),
        "{wgsl:?}"
    );
    assert_eq!(Vec::from_iter(wgsl.entries.iter().map(|entry| entry.binding)), [1]);
    assert_refused!(wide(&[("width", 1.0)]), Constants, "`offset` has no value");
    assert_refused!(wide(&[("depth", 1.0)]), Constants, "no constant `depth`");
    assert_refused!(wide(&[("width", 0.0), ("offset", 0.0)]), Constants);
    for bad in [-1.0, 0.5, 4294967296.0, f64::NAN, f64::INFINITY] {
        assert_refused!(wide(&[("width", bad), ("offset", 0.0)]), Constants, "`width` cannot hold");
    }
    assert_refused!(Wgsl::of::<OffsetWide>(Features::empty(), &[]), MissingFeature, "INT64");
}
