//! Runs a clsl shader in a wgpu pipeline of one's own, with no clsl `Device`.
//!
//! `cargo run --example raw_wgpu --features wgpu`

use clsl::{Wgsl, define_shader};
use wgpu::BufferUsages as Usages;
use wgpu::util::{BufferInitDescriptor, DeviceExt};

define_shader! {
    scale (:compute :workgroup-size (width) :prove (:race-free))
        (&uniform (numbers (:array :float) :storage :read-write)
                  (factor :float)
         &constant (width :uint))
      "Multiply each of NUMBERS by FACTOR."
      (let ((i (x (global-invocation-id))))
        (setf (aref numbers i) (* factor (aref numbers i))))
}

const COUNT: u32 = 1000;
const WIDTH: u32 = 64;

fn main() -> anyhow::Result<()> {
    let adapter =
        pollster::block_on(wgpu::Instance::default().request_adapter(&Default::default()))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
    let wgsl = Wgsl::of::<Scale>(device.features(), &[("width", WIDTH.into())])?;
    let pipeline = pipeline_of(&device, &wgsl);

    let buffer = |numbers: &[f32], usage| {
        let contents = bytemuck::cast_slice(numbers);
        device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage })
    };
    let given: Vec<f32> = (0..COUNT).map(|n| n as f32).collect();
    let numbers = buffer(&given, Usages::STORAGE | Usages::COPY_SRC);
    // The plain uniforms are binding 0, which the layout's entry gives a size.
    let factor = buffer(&[2.5, 0.0, 0.0, 0.0], Usages::UNIFORM);
    let result = buffer(&given, Usages::MAP_READ | Usages::COPY_DST);
    let entry = |binding, resource| wgpu::BindGroupEntry { binding, resource };
    let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(wgsl.group),
        entries: &[entry(0, factor.as_entire_binding()), entry(1, numbers.as_entire_binding())],
    });

    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(wgsl.group, &group, &[]);
    pass.dispatch_workgroups(COUNT.div_ceil(WIDTH), 1, 1);
    drop(pass);
    encoder.copy_buffer_to_buffer(&numbers, 0, &result, 0, None);
    encoder.map_buffer_on_submit(&result, wgpu::MapMode::Read, .., drop);
    queue.submit([encoder.finish()]);
    device.poll(wgpu::PollType::wait_indefinitely())?;

    let scaled: Vec<f32> = bytemuck::pod_collect_to_vec(&result.get_mapped_range(..)?);
    assert!(scaled.iter().copied().eq(given.iter().map(|n| n * 2.5)));
    println!("{}: {:?} ...", adapter.get_info().name, &scaled[..5]);
    Ok(())
}

fn pipeline_of(device: &wgpu::Device, wgsl: &Wgsl) -> wgpu::ComputePipeline {
    let (label, entries) = (Some("scale"), &wgsl.entries);
    let source = wgpu::ShaderSource::Wgsl(wgsl.source.as_str().into());
    let group =
        device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries });
    let bind_group_layouts = &[Some(&group)];
    let layout = wgpu::PipelineLayoutDescriptor { label, bind_group_layouts, immediate_size: 0 };
    device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label,
        layout: Some(&device.create_pipeline_layout(&layout)),
        module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source }),
        entry_point: Some("main"),
        compilation_options: Default::default(),
        cache: None,
    })
}
