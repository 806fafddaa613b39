//! What a kind of device must do.
//!
//! Everything that reaches a backend has been checked: handles are its own, spans are in range,
//! lengths agree and no limit is passed. Each call takes effect after all the calls that returned
//! before it began. Calls come from many threads.

mod images;
mod optional;
mod pass;
#[cfg(feature = "surface")]
mod surface;

pub(crate) use images::*;
pub(crate) use optional::{Mapping, Tapes};
pub(crate) use pass::*;
#[cfg(feature = "surface")]
pub(crate) use surface::*;

use crate::common::{DeviceInfo, Error, Result, Signal};
use crate::common::{Interval, Stopwatch};
use clsl_ir::{Features, Format, Function, Program, passes};
use std::any::Any;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

/// A backend's own buffer, image or kernel.
pub(crate) type Handle = Arc<dyn Any + Send + Sync>;

pub(crate) trait Backend: Any + Send + Sync {
    /// Makes a buffer of `bytes` bytes, which may be 0, that holds `contents` or else zeros.
    fn create_buffer(&self, bytes: u64, contents: Option<&[u8]>) -> Result<Handle>;

    /// Makes a buffer of `bytes` bytes whose contents do not matter.
    fn create_scratch(&self, bytes: u64) -> Result<Handle> {
        self.create_buffer(bytes, None)
    }

    /// Says that no later call will name a buffer or image, so that its memory may serve another.
    fn release(&self, _handle: &Handle) {}

    /// Names a buffer or image for debuggers, until it is released.
    fn set_name(&self, _handle: &Handle, _name: &str) {}

    /// Overwrites a span that is not empty.
    fn write(&self, to: Span, bytes: &[u8]) -> Result<()>;

    /// Waits for the contents of a span that is not empty.
    fn read(&self, from: Span, bytes: &mut [u8]) -> Result<()>;

    /// Starts a read of `source` as it is now, and all queued work. It waits for neither.
    fn fetch(&self, source: Source) -> Result<Fetch>;

    /// Refuses if this thread may not block, as in a browser. Then so do the calls that wait.
    fn check_can_wait(&self) -> Result<()> {
        Ok(())
    }

    /// Repeats `pattern` over a span whose length is a multiple of the pattern's, and not 0.
    fn fill(&self, to: Span, pattern: &[u8]) -> Result<()>;

    /// Copies between spans of one length, not 0, that do not overlap.
    fn copy(&self, from: Span, to: Span) -> Result<()>;

    /// Makes an image of zeros, or of depths that are 1.
    fn create_image(&self, shape: ImageShape) -> Result<Handle>;

    fn format_abilities(&self, format: Format) -> FormatAbilities;

    /// Overwrites some texels. Depths are from 0 to 1, here and in the copies.
    fn write_image(&self, to: Texels, bytes: &[u8]) -> Result<()>;

    /// Waits for some texels.
    fn read_image(&self, from: Texels, bytes: &mut [u8]) -> Result<()>;

    /// Copies between parts of one format and size, which are not in one level of one image.
    fn copy_image(&self, from: Texels, to: Texels) -> Result<()>;

    /// Copies from a span of the texels' size, which starts at a multiple of one texel's.
    fn copy_to_image(&self, from: Span, to: Texels) -> Result<()>;

    /// Copies to such a span.
    fn copy_from_image(&self, from: Texels, to: Span) -> Result<()>;

    /// Fills one whole level with linear samples of another, which has as many layers.
    fn stretch_image(&self, from: Texels, to: Texels) -> Result<()>;

    /// What must be done to a shader for this device.
    fn target(&self, info: &DeviceInfo) -> passes::Target;

    /// The features that `program` needs, and that `target` neither has nor makes from others.
    fn missing(&self, target: &passes::Target, program: &Program) -> Features {
        target.missing(program)
    }

    /// The bytes that a shader's shared variables take here, if they take `usual` elsewhere.
    fn shared_bytes(&self, _program: &Program, _constants: &[(u32, u64)], usual: u64) -> u64 {
        usual
    }

    /// Makes a shader ready to run. The result is cached for at most as long as the program lives,
    /// so it must not hold the program's `Arc`.
    fn build(&self, source: &KernelSource) -> Result<Handle>;

    /// Builds whatever else a launch would need, and runs nothing. It lacks its log and failure.
    fn build_for_launch(&self, _launch: &Launch) -> Result<()> {
        Ok(())
    }

    /// The same, for a pass.
    fn build_for_draw(&self, _pass: &Pass) -> Result<()> {
        Ok(())
    }

    /// Runs or queues a kernel. `Ok(Some(_))` is a finding, which the user gets later.
    fn dispatch(&self, launch: &Launch) -> Result<Option<Error>>;

    /// Queues a pass, whose kernels [`build`](Self::build) made, or else changes nothing. Only a
    /// backend with `Features::GRAPHICS` is asked.
    fn draw(&self, _pass: &Pass) -> Result<()> {
        Err(Error::invalid("this device cannot draw"))
    }

    /// Makes a window ready to show images. Again only such a backend is asked.
    #[cfg(feature = "surface")]
    fn create_screen(&self, _window: Arc<dyn Window>) -> Result<Box<dyn Screen>> {
        Err(Error::invalid("this device cannot draw"))
    }

    /// Whether work is done when its call returns. Such a backend never sees [`Groups::Indirect`].
    fn is_synchronous(&self) -> bool;

    /// Starts all work.
    fn flush(&self) -> Result<()> {
        Ok(())
    }

    /// Waits for all work.
    fn finish(&self) -> Result<()>;

    /// Calls `work` once, and gives the device's time for what it asks of the device.
    fn time(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<Duration>;

    /// Calls `step` once, and has its work run alone, so that `watch` learns the time of just that.
    fn clock(&self, watch: &Stopwatch, step: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        clock_by_the_wall(watch, step)
    }

    /// Waits until every stopwatch has its time, and has been dropped.
    fn read_clocks(&self) -> Result<()> {
        self.finish()
    }

    /// Tells this device and driver from any other, for what is cached between runs.
    fn identity(&self) -> String;

    fn tapes(&self) -> Option<&dyn Tapes> {
        None
    }

    fn mapping(&self) -> Option<&dyn Mapping> {
        None
    }
}

/// Times a step that is done when it returns.
pub(crate) fn clock_by_the_wall(
    watch: &Stopwatch,
    step: &mut dyn FnMut() -> Result<()>,
) -> Result<()> {
    static ZERO: LazyLock<Instant> = LazyLock::new(Instant::now);
    let now = || ZERO.elapsed().as_nanos() as u64;
    let start = now();
    step().map(|()| watch.add(Interval { start, length: now() - start }))
}

/// Some bytes of a buffer.
#[derive(Clone, Copy)]
pub(crate) struct Span<'a> {
    pub buffer: &'a Handle,
    pub offset: u64,
    pub bytes: u64,
}

/// What a [`Fetch`] reads.
#[derive(Clone, Copy)]
pub(crate) enum Source<'a> {
    /// It only waits.
    Nothing,
    /// A span that is not empty.
    Buffer(Span<'a>),
    Image(Texels<'a>),
}

/// A read that is under way. It may be dropped at any time.
pub(crate) struct Fetch {
    /// Set once the read and all the work before it have ended, with no help from the caller.
    pub signal: Signal,
    copy: CopyOut,
}

type CopyOut = Box<dyn FnOnce(&mut [u8]) -> Result<()> + Send + Sync>;

/// A shader, with its passes and a value for each of its specialization constants.
pub(crate) struct KernelSource<'a> {
    pub program: &'a Program,
    /// What the passes were chosen for, with `coarsening`.
    pub target: &'a passes::Target,
    pub coarsening: Option<passes::Coarsening>,
    /// Called only if need be, since choosing them can take as long as running them.
    pub passes: &'a dyn Fn() -> Vec<passes::Pass>,
    /// Whether the verifier runs after each pass.
    pub is_verified: bool,
    /// Ids and zero-extended bits: the shader's constants, then the three hidden ones.
    pub constants: &'a [(u32, u64)],
    pub workgroup_size: [u32; 3],
    /// Whether it will go on a [tape](Tapes), where its block must be open to change.
    pub is_for_tape: bool,
}

/// One run of a kernel.
pub(crate) struct Launch<'a> {
    pub program: &'a Program,
    pub kernel: &'a Handle,
    pub groups: Groups<'a>,
    /// The hidden block, for push constants or binding 0 as the program says.
    pub block: &'a [u32],
    /// The program's bindings in order, then its log and its failure if it has them.
    pub bindings: &'a [Bound<'a>],
}

#[derive(Clone, Copy)]
pub(crate) enum Groups<'a> {
    /// Workgroup counts, none of them 0.
    Direct([u32; 3]),
    /// Counts to be read from `counts` when the launch runs. If one is past `limit`, nothing runs.
    /// The first three words of `report`, which is zeroed and bindable, then get the counts as read. A
    /// tape's later plays must not hide those. The rest is the backend's to use.
    Indirect { counts: Span<'a>, limit: [u32; 3], report: Span<'a> },
}

/// What one binding holds.
#[derive(Clone, Copy)]
pub(crate) struct Bound<'a> {
    pub binding: u32,
    pub writable: bool,
    pub resource: Bindable<'a>,
}

#[derive(Clone, Copy)]
pub(crate) enum Bindable<'a> {
    /// The bound range: from an aligned offset to the view's last byte. It may be empty.
    Buffer(Span<'a>),
    /// Its first level.
    Image(&'a Handle),
    Texture(&'a Handle, Facet, Sampler),
}

impl KernelSource<'_> {
    /// The shader's code after `list`, which is of its passes.
    pub fn function(&self, list: &[passes::Pass]) -> Result<Function> {
        let program = self.program;
        let refuse = |why| Error::invalid(format!("shader `{}` cannot run: {why}", program.name));
        let function =
            program.function.clone().ok_or_else(|| refuse("it has only SPIR-V".into()))?;
        if self.is_verified {
            return passes::run_verified(list, function, program).map_err(refuse);
        }
        Ok(passes::run(list, function, program))
    }
}

impl Source<'_> {
    pub fn bytes(&self) -> u64 {
        match self {
            Source::Nothing => 0,
            Source::Buffer(span) => span.bytes,
            Source::Image(texels) => texels.bytes(),
        }
    }
}

impl Fetch {
    /// `copy` is called only after `signal` has told of success.
    pub fn new(
        signal: Signal,
        copy: impl FnOnce(&mut [u8]) -> Result<()> + Send + Sync + 'static,
    ) -> Fetch {
        Fetch { signal, copy: Box::new(copy) }
    }

    pub fn of_nothing(signal: Signal) -> Fetch {
        Fetch::new(signal, |_| Ok(()))
    }

    /// Waits if it must, and fills `bytes`, which is as long as the source.
    pub fn take(self, bytes: &mut [u8]) -> Result<()> {
        self.signal.wait()?;
        (self.copy)(bytes)
    }
}

impl Span<'_> {
    /// The span from the last multiple of `alignment` at or before this one's start, and the bytes
    /// that this adds.
    pub fn aligned(self, alignment: u32) -> (Self, u32) {
        let lead = self.offset % u64::from(alignment);
        (Span { offset: self.offset - lead, bytes: lead + self.bytes, ..self }, lead as u32)
    }

    /// The `bytes` bytes that start `offset` bytes into this span.
    pub fn part(self, offset: u64, bytes: u64) -> Self {
        Span { offset: self.offset + offset, bytes, ..self }
    }
}

/// The backend's own type behind a handle that it made.
pub(crate) fn downcast<T: Any>(handle: &Handle) -> &T {
    (**handle).downcast_ref().expect("a device checks that a handle is its own")
}
