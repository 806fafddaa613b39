//! The Vulkan device: the only code that calls vulkano.
//!
//! Vulkano finds the device and allocates its memory. Commands are recorded raw, through ash, into
//! the batches of one [`Stream`], which orders them by what they touch.

mod abilities;
mod barrier;
mod batch;
mod cache;
mod compute;
mod copy;
mod descriptors;
mod draw;
mod drivers;
mod fetch;
mod formats;
mod gpu;
mod hazards;
mod helper;
mod image;
mod indirect;
mod interop;
mod lane;
mod loader;
mod matrix_units;
mod memory;
mod module;
mod names;
mod newer;
mod open;
mod pace;
mod peek;
mod pipeline;
mod recorder;
mod render_pass;
mod reported;
mod samplers;
#[cfg(feature = "surface")]
mod screen;
mod sheet;
mod stream;
mod tape;
mod texels;
mod transfer;
mod usage;

pub use loader::load_from as load_vulkan_from;
pub(crate) use open::{candidates, open_validated};
pub use reported::Reported;
pub use stream::Submitted;

use crate::backends::contract::{
    Backend, Fetch, FormatAbilities, Handle, ImageShape, Pass, Texels,
};
use crate::backends::contract::{
    KernelSource, Launch, Mapping, Source, Span, Tapes, clock_by_the_wall,
};
#[cfg(feature = "surface")]
use crate::backends::contract::{Screen, Window};
use crate::backends::{opening::Opened, waiter::Waiter};
use crate::common::{DeviceInfo, Error, Result, Stopwatch};
use clsl_ir::{Format, Stage, passes};
use gpu::Gpu;
use helper::Helper;
use memory::Heaps;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use stream::Stream;
use transfer::{Direction, Endpoint, Staging};
use vulkano::device::Queue;

pub(crate) struct Vulkan {
    // First, so that its work ends before anything else is dropped.
    stream: Stream,
    waiter: Waiter,
    gpu: Arc<Gpu>,
    memory: Heaps,
    staging: Staging,
    samplers: samplers::Samplers,
    render_passes: render_pass::RenderPasses,
    formats: [OnceLock<FormatAbilities>; Format::ALL.len()],
    indirect_guard: Helper,
    peeker: Helper,
    copiers: copy::Copiers,
}

impl Vulkan {
    fn on(
        queue: Arc<Queue>,
        lane_queue: Option<Arc<Queue>>,
        reported: Reported,
        info: DeviceInfo,
    ) -> Opened {
        let gpu = Arc::new(Gpu::new(queue, lane_queue, reported, info.clone()));
        let backend = Vulkan {
            stream: Stream::new(gpu.clone()),
            waiter: Waiter::default(),
            memory: Heaps::new(&gpu),
            gpu,
            staging: Default::default(),
            samplers: Default::default(),
            render_passes: Default::default(),
            formats: Default::default(),
            indirect_guard: indirect::guard(),
            peeker: peek::kernel(),
            copiers: copy::Copiers::new(&info),
        };
        Opened { backend: Box::new(backend), info }
    }

    /// Another device on the same queue, which says of itself what `disguise` has it say.
    pub fn disguised(&self, disguise: impl FnOnce(&mut Reported)) -> Result<Opened> {
        let (queue, mut reported) =
            (self.queue(), Reported::by(self.gpu.device(), self.gpu.reported.newer));
        disguise(&mut reported);
        abilities::describe(&queue, &reported).map(|info| Vulkan::on(queue, None, reported, info))
    }

    pub fn submitted(&self) -> Submitted {
        self.stream.submitted()
    }

    /// Lets its buffers and images take only `bytes` in all.
    pub fn limit_memory(&self, bytes: u64) {
        self.memory.limit(bytes);
    }

    /// Has a software driver make large copies and small reads by a kernel, and large transfers by a
    /// lane, as a GPU does.
    pub fn copy_as_a_gpu_does(&self) {
        self.copiers.are_used.store(true, Relaxed);
        self.stream.feign_lane();
    }
}

impl Backend for Vulkan {
    fn create_buffer(&self, bytes: u64, contents: Option<&[u8]>) -> Result<Handle> {
        let is_aside = contents.is_some() && self.stream.has_lane_for(bytes);
        let (buffer, _) = self.allocate_buffer(bytes, is_aside)?;
        match contents {
            _ if bytes == 0 => {}
            Some(contents) => self.write(Span { buffer: &buffer, offset: 0, bytes }, contents)?,
            None => self.clear(&buffer, 0..bytes)?,
        }
        Ok(buffer)
    }

    fn create_scratch(&self, bytes: u64) -> Result<Handle> {
        let (buffer, defined) = self.allocate_buffer(bytes, false)?;
        if defined < bytes {
            self.clear(&buffer, defined..bytes)?;
        }
        Ok(buffer)
    }

    fn release(&self, handle: &Handle) {
        self.forget_name(handle);
        self.memory.recycle(handle);
    }

    fn set_name(&self, handle: &Handle, name: &str) {
        self.name_resource(handle, name);
    }

    fn write(&self, to: Span, bytes: &[u8]) -> Result<()> {
        self.upload(Endpoint::Buffer(to), bytes)
    }

    fn read(&self, from: Span, bytes: &mut [u8]) -> Result<()> {
        self.download(Endpoint::Buffer(from), bytes)
    }

    fn fetch(&self, source: Source) -> Result<Fetch> {
        self.start_fetch(source)
    }

    fn fill(&self, to: Span, pattern: &[u8]) -> Result<()> {
        self.repeat(to, pattern)
    }

    fn copy(&self, from: Span, to: Span) -> Result<()> {
        self.copy_span(from, to)
    }

    fn create_image(&self, shape: ImageShape) -> Result<Handle> {
        self.allocate_image(shape)
    }

    fn format_abilities(&self, format: Format) -> FormatAbilities {
        *self.formats[format as usize].get_or_init(|| formats::abilities(&self.gpu, format))
    }

    fn write_image(&self, to: Texels, bytes: &[u8]) -> Result<()> {
        self.upload(Endpoint::Image(to), bytes)
    }

    fn read_image(&self, from: Texels, bytes: &mut [u8]) -> Result<()> {
        self.download(Endpoint::Image(from), bytes)
    }

    fn copy_image(&self, from: Texels, to: Texels) -> Result<()> {
        self.stream.add(|recorder| recorder.copy_image(from, to)).map(drop)
    }

    fn copy_to_image(&self, from: Span, to: Texels) -> Result<()> {
        self.stream.add(|recorder| recorder.copy_texels(Direction::ToDevice, to, from)).map(drop)
    }

    fn copy_from_image(&self, from: Texels, to: Span) -> Result<()> {
        self.stream.add(|recorder| recorder.copy_texels(Direction::ToHost, from, to)).map(drop)
    }

    fn stretch_image(&self, from: Texels, to: Texels) -> Result<()> {
        self.stream.add(|recorder| recorder.stretch_image(from, to)).map(drop)
    }

    fn target(&self, info: &DeviceInfo) -> passes::Target {
        abilities::target(&self.gpu.reported, info)
    }

    fn build(&self, source: &KernelSource) -> Result<Handle> {
        Ok(match source.program.stage {
            Stage::Compute => Arc::new(compute::Kernel::new(&self.gpu, source)?),
            _ => Arc::new(pipeline::StageKernel::new(&self.gpu, source)?),
        })
    }

    fn build_for_draw(&self, pass: &Pass) -> Result<()> {
        self.prepare(pass).map(drop)
    }

    fn dispatch(&self, launch: &Launch) -> Result<Option<Error>> {
        self.launch(launch).map(|()| None)
    }

    fn draw(&self, pass: &Pass) -> Result<()> {
        self.render(pass)
    }

    #[cfg(feature = "surface")]
    fn create_screen(&self, window: Arc<dyn Window>) -> Result<Box<dyn Screen>> {
        self.open_screen(&window)
    }

    fn is_synchronous(&self) -> bool {
        false
    }

    fn flush(&self) -> Result<()> {
        self.stream.flush()
    }

    fn finish(&self) -> Result<()> {
        self.stream.finish()
    }

    fn time(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<Duration> {
        self.stream.time(work)
    }

    fn clock(&self, watch: &Stopwatch, step: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        if batch::tick_mask(&self.gpu) != 0 {
            return watch.apply(step);
        }
        self.finish()?;
        clock_by_the_wall(watch, &mut || step().and_then(|()| self.finish()))
    }

    fn identity(&self) -> String {
        cache::identity(&self.gpu)
    }

    fn tapes(&self) -> Option<&dyn Tapes> {
        Some(self)
    }

    fn mapping(&self) -> Option<&dyn Mapping> {
        Some(self)
    }
}
