//! Adds clsl to a program that has a wgpu device already. Buffers and textures cross with no copy.
//!
//! `cargo run --example with_wgpu --features wgpu`

use clsl::algorithms::sort;
use clsl::{Device, Invocations, R32ui, define_shader};
use wgpu::util::{BufferInitDescriptor, DeviceExt};
use wgpu::{BufferUsages, TextureUsages};

define_shader! {
    square-into-row (:compute :workgroup-size (64) :prove (:race-free))
        (&uniform (numbers (:array :uint) :storage :read)
                  (row (:image-2d :r32ui) :storage :write))
      "Store the square of each of NUMBERS in the first row of ROW."
      (let* ((i (x (global-invocation-id)))
             (number (aref numbers i)))
        (image-store row (uvec2 i 0) (* number number)))
}

const NUMBERS: [u32; 5] = [5, 3, 1, 4, 2];

fn main() -> anyhow::Result<()> {
    pollster::block_on(run())
}

async fn run() -> anyhow::Result<()> {
    // What the program has already: a device, a buffer and a texture.
    let adapter = wgpu::Instance::default().request_adapter(&Default::default()).await?;
    let (required_features, required_limits) = Device::wgpu_requirements(&adapter);
    let wanted =
        wgpu::DeviceDescriptor { required_features, required_limits, ..Default::default() };
    let (gpu, queue) = adapter.request_device(&wanted).await?;
    let (buffer, texture) = (buffer_of_numbers(&gpu), row_of_texels(&gpu));

    // clsl sorts that buffer, and fills that texture.
    let device = Device::from_wgpu(gpu.clone(), queue.clone())?;
    let mut numbers = device.buffer_from_wgpu::<u32>(buffer)?;
    let mut row = device.image_from_wgpu::<R32ui>(texture.clone())?;
    sort(&mut numbers)?;
    device
        .dispatch(Invocations(NUMBERS.len()), SquareIntoRow { numbers: &numbers, row: &mut row })?;

    // The program copies its texture into one of clsl's buffers. Each side submits in its turn.
    let squares = device.zeros::<u32>(NUMBERS.len())?;
    let slice = squares.to_wgpu()?;
    let layout = wgpu::TexelCopyBufferLayout { offset: slice.offset(), ..Default::default() };
    let target = wgpu::TexelCopyBufferInfo { buffer: slice.buffer(), layout };
    let mut encoder = gpu.create_command_encoder(&Default::default());
    encoder.copy_texture_to_buffer(texture.as_image_copy(), target, texture.size());
    device.flush()?;
    queue.submit([encoder.finish()]);

    println!("{}: {:?}", device.info().name, squares.read_async().await?);
    Ok(())
}

fn buffer_of_numbers(gpu: &wgpu::Device) -> wgpu::Buffer {
    gpu.create_buffer_init(&BufferInitDescriptor {
        label: Some("numbers"),
        contents: bytemuck::cast_slice(&NUMBERS),
        usage: BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST,
    })
}

fn row_of_texels(gpu: &wgpu::Device) -> wgpu::Texture {
    gpu.create_texture(&wgpu::TextureDescriptor {
        label: Some("row"),
        size: wgpu::Extent3d { width: NUMBERS.len() as u32, height: 1, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::R32Uint,
        usage: TextureUsages::STORAGE_BINDING | TextureUsages::COPY_SRC,
        view_formats: &[],
        texture_binding_view_dimension: None,
    })
}
