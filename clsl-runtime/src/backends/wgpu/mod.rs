//! The device that runs through wgpu: on Metal, Direct3D 12, Vulkan, or a browser's WebGPU.
//!
//! Each call becomes a few [`Command`](commands::Command)s, which one [`Stream`] gathers and submits.
//! WebGPU copies only whole words, and lets a pass either read a buffer or write it. So [`copy`] has
//! kernels for other bytes, and [`views`] binds two views of one buffer as one range.

mod abilities;
mod bindings;
mod cache;
mod clock;
mod commands;
mod compute;
mod copy;
mod draw;
mod formats;
mod gpu;
mod groups;
mod helper;
mod image;
mod interop;
mod kernel;
mod layout;
mod memory;
mod open;
mod painter;
mod pipeline;
mod render;
#[cfg(feature = "surface")]
mod screen;
mod stream;
mod texels;
mod transfer;
mod views;
#[cfg(target_family = "wasm")]
#[path = "waiting/browser.rs"]
mod waiting;
#[cfg(not(target_family = "wasm"))]
#[path = "waiting/native.rs"]
mod waiting;

pub(crate) use abilities::{requirements, standalone_target};
pub(crate) use layout::layout_entries;
pub(crate) use open::{candidates, open_in_browser};

use crate::backends::contract::{
    Backend, Fetch, FormatAbilities, Handle, ImageShape, Pass, StageLaunch, Texels,
};
use crate::backends::contract::{KernelSource, Launch, Source, Span, clock_by_the_wall};
#[cfg(feature = "surface")]
use crate::backends::contract::{Screen, Window};
use crate::backends::opening::{IS_IN_BROWSER, Opened, cannot_block};
use crate::common::{DeviceInfo, Error, Features, Result, Stopwatch};
use abilities::Abilities;
use clsl_ir::{Format, Program, passes, wgsl};
use gpu::Gpu;
use memory::region;
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use stream::Stream;

pub(crate) struct Wgpu {
    // First, so that its work ends before anything else is dropped.
    stream: Stream,
    announcer: waiting::Announcer,
    gpu: Arc<Gpu>,
    abilities: Abilities,
    memory: memory::Memory,
    readers: Arc<transfer::Readers>,
    helpers: helper::Helpers,
    samplers: image::Samplers,
    painters: painter::Painters,
    groups: groups::Groups,
    formats: [OnceLock<FormatAbilities>; Format::ALL.len()],
}

impl Wgpu {
    fn on(gpu: Gpu, abilities: Abilities) -> Result<Opened> {
        let (gpu, info) = (Arc::new(gpu), abilities.info.clone());
        let backend = Wgpu {
            stream: Stream::new(gpu.clone())?,
            announcer: waiting::Announcer::new(gpu.clone()),
            memory: memory::Memory::new(&gpu)?,
            helpers: helper::Helpers::new(&gpu)?,
            readers: Arc::default(),
            samplers: Default::default(),
            painters: Default::default(),
            groups: Default::default(),
            formats: Default::default(),
            gpu,
            abilities,
        };
        Ok(Opened { backend: Box::new(backend), info })
    }
}

impl Backend for Wgpu {
    fn create_buffer(&self, bytes: u64, contents: Option<&[u8]>) -> Result<Handle> {
        self.make_buffer(bytes, contents)
    }

    fn create_scratch(&self, bytes: u64) -> Result<Handle> {
        self.allocate(bytes).map(|(buffer, _)| memory::DeviceBuffer::own(buffer))
    }

    fn release(&self, handle: &Handle) {
        self.memory.recycle(handle);
        self.groups.note_release();
    }

    fn write(&self, to: Span, bytes: &[u8]) -> Result<()> {
        self.upload(region(to), bytes)
    }

    fn read(&self, from: Span, bytes: &mut [u8]) -> Result<()> {
        self.download(Source::Buffer(from), bytes)
    }

    fn fetch(&self, source: Source) -> Result<Fetch> {
        self.start_fetch(source)
    }

    fn check_can_wait(&self) -> Result<()> {
        if !IS_IN_BROWSER {
            return Ok(());
        }
        Err(cannot_block("`read`, `finish` or `time`", "`read_async` or `finish_async`"))
    }

    fn fill(&self, to: Span, pattern: &[u8]) -> Result<()> {
        self.stream.add(self.filling(&region(to), pattern)?)
    }

    fn copy(&self, from: Span, to: Span) -> Result<()> {
        self.stream.add(self.copying(&region(from), &region(to))?)
    }

    fn create_image(&self, shape: ImageShape) -> Result<Handle> {
        self.make_image(shape)
    }

    fn format_abilities(&self, format: Format) -> FormatAbilities {
        *self.formats[format as usize].get_or_init(|| formats::abilities(&self.gpu, format))
    }

    fn write_image(&self, to: Texels, bytes: &[u8]) -> Result<()> {
        self.upload_image(to, bytes)
    }

    fn read_image(&self, from: Texels, bytes: &mut [u8]) -> Result<()> {
        self.download(Source::Image(from), bytes)
    }

    fn copy_image(&self, from: Texels, to: Texels) -> Result<()> {
        self.stream.add(self.copying_image(from, to)?)
    }

    fn copy_to_image(&self, from: Span, to: Texels) -> Result<()> {
        self.stream.add(self.copying_to_image(&region(from), to)?)
    }

    fn copy_from_image(&self, from: Texels, to: Span) -> Result<()> {
        self.stream.add(self.copying_from_image(from, &region(to))?)
    }

    fn stretch_image(&self, from: Texels, to: Texels) -> Result<()> {
        self.stream.add(self.shrinking(from, to)?)
    }

    fn target(&self, _: &DeviceInfo) -> passes::Target {
        self.abilities.target.device.clone()
    }

    fn missing(&self, target: &passes::Target, program: &Program) -> Features {
        self.abilities.retargeted(target).missing(program)
    }

    fn shared_bytes(&self, program: &Program, constants: &[(u32, u64)], _: u64) -> u64 {
        wgsl::shared_bytes(program, constants)
    }

    fn build(&self, source: &KernelSource) -> Result<Handle> {
        Ok(Arc::new(kernel::Kernel::new(&self.abilities, source)))
    }

    fn build_for_launch(
        &self,
        &Launch { program, kernel, block, bindings, .. }: &Launch,
    ) -> Result<()> {
        let stage = StageLaunch { program, kernel, block, bindings, number: 0 };
        self.bind(&stage, &[], &mut Default::default()).map(drop)
    }

    fn build_for_draw(&self, pass: &Pass) -> Result<()> {
        self.render_commands(pass).map(drop)
    }

    fn dispatch(&self, launch: &Launch) -> Result<Option<Error>> {
        self.launch(launch).map(|()| None)
    }

    fn draw(&self, pass: &Pass) -> Result<()> {
        self.render_commands(pass)?.into_iter().try_for_each(|commands| self.stream.add(commands))
    }

    #[cfg(feature = "surface")]
    fn create_screen(&self, window: Arc<dyn Window>) -> Result<Box<dyn Screen>> {
        self.open_screen(window)
    }

    fn is_synchronous(&self) -> bool {
        false
    }

    fn flush(&self) -> Result<()> {
        self.groups.sweep();
        self.stream.flush()
    }

    fn finish(&self) -> Result<()> {
        self.check_can_wait()?;
        self.groups.sweep();
        self.stream.finish()
    }

    fn time(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<Duration> {
        self.check_can_wait()?;
        self.stream.time(work)
    }

    fn clock(&self, watch: &Stopwatch, step: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        if self.stream.has_clock() {
            return watch.apply(step);
        }
        self.finish()?;
        clock_by_the_wall(watch, &mut || step().and_then(|()| self.finish()))
    }

    fn read_clocks(&self) -> Result<()> {
        self.stream.busy().map(drop)
    }

    fn identity(&self) -> String {
        self.gpu.identity()
    }
}
