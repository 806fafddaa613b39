//! What the crate `clsl` makes its `Tape` of, and the gradients that a tape gives.

use crate::api::buffer::{Shaped, ShapedMut, Slice, View, ViewMut};
use crate::api::device::Device;
use crate::api::graph::Uniform;
use crate::common::{Result, check_length};
use crate::plan::journal::{self, Entry, Unwound, WatchedUniform};
use crate::plan::resources::RawSlice;
use bytemuck::Pod;
use std::fmt;

/// The gradients of all that a `Tape` watched. Like any results, they are ready for the work queued next.
pub struct Gradients {
    unwound: Unwound,
}

impl Gradients {
    /// The gradient of a watched buffer, or of a part of one, as it was when it was watched. An integer
    /// in a struct has 0.
    pub fn of<T: Pod>(&self, buffer: &Slice<T>) -> Result<View<'_, T>> {
        self.unwound.of(buffer.raw(), size_of::<T>()).map(View::new)
    }

    /// As [`of`](Self::of), for a buffer of 16-bit floats. It has an `f32` for each.
    pub fn widened<T: Pod>(&self, buffer: &Slice<T>) -> Result<View<'_, f32>> {
        self.unwound.of(buffer.cast::<u16>()?.raw(), size_of::<f32>()).map(View::new)
    }

    /// The gradient of a watched uniform, summed over the dispatches that took it, as one element.
    pub fn of_uniform<T: Pod>(&self, uniform: Uniform<'_, T>) -> Result<View<'_, T>> {
        self.unwound.of_uniform(&watched(&uniform)).map(View::new)
    }
}

impl fmt::Debug for Gradients {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Gradients").finish_non_exhaustive()
    }
}

fn watched<T>(Uniform { selection, .. }: &Uniform<'_, T>) -> WatchedUniform {
    let labels = selection.labels.iter().map(|label| label.to_string()).collect();
    WatchedUniform {
        shader: selection.shader,
        place: selection.place,
        labels,
        name: selection.field_name,
        bytes: size_of::<T>(),
    }
}

/// All of a `Tape` but its kernels. Its methods are that one's.
pub struct Journal(journal::Journal);

/// Adds one buffer to another of its length.
pub trait Adds {
    /// For 32 bits.
    fn singles(from: &Slice<f32>, to: &mut Slice<f32>) -> Result<()>;
    /// For 64 bits.
    fn doubles(from: &Slice<f64>, to: &mut Slice<f64>) -> Result<()>;
}

#[allow(missing_docs, reason = "each is the tape's method of that name")]
impl Journal {
    pub fn new(device: &Device) -> Journal {
        Journal(journal::Journal::new(device.engine()))
    }

    pub fn device(&self) -> &Device {
        Device::over(&self.0.engine)
    }

    pub fn watch<T>(&self, buffer: &Slice<T>) -> Result<()> {
        self.0.watch(buffer.raw())
    }

    pub fn watch_uniform<T>(&self, uniform: Uniform<'_, T>) -> Result<()> {
        self.0.watch_uniform(watched(&uniform))
    }

    pub fn detach<T>(&self, buffer: &Slice<T>) -> Result<()> {
        self.0.detach(buffer.raw())
    }

    pub fn record<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.0.record(work)
    }

    /// `T` is a float, and `G` that of its gradient.
    pub fn backward_from<A: Adds, T, G>(
        self,
        output: &Slice<T>,
        gradient: &Slice<G>,
    ) -> Result<Gradients> {
        assert_eq!(size_of::<G>(), size_of::<T>().max(4));
        let subject = || "the gradient given to `backward_from`".into();
        self.0
            .engine
            .check_owns(&output.raw().allocation, || "the buffer given to `backward`".into())?;
        self.0.engine.check_owns(&gradient.raw().allocation, subject)?;
        check_length(gradient.len(), output.len(), subject)?;
        let add = |from: RawSlice, to| match from.element_size {
            4 => A::singles(&View::new(from), &mut ViewMut::new(to)),
            _ => A::doubles(&View::new(from), &mut ViewMut::new(to)),
        };
        self.0.unwind(output.raw(), gradient.raw(), add).map(|unwound| Gradients { unwound })
    }
}

/// A view of floats that an algorithm takes, with four axes.
#[derive(Clone)]
pub struct Part {
    name: &'static str,
    raw: RawSlice,
    /// Its lengths and its strides.
    layout: [[usize; 4]; 2],
}

impl Part {
    /// Axes of length 1 are put before the view's own.
    pub fn new<T, const N: usize>(name: &'static str, view: &Shaped<T, N>) -> Part {
        let padded = |own: [usize; N]| {
            std::array::from_fn(|axis| (axis + N).checked_sub(4).map_or(1, |at| own[at]))
        };
        Part {
            name,
            raw: view.span().raw().clone(),
            layout: [view.shape(), view.strides()].map(padded),
        }
    }
}

/// What an algorithm's backward works on, by the number of each [`Part`].
pub struct Given {
    buffers: Vec<[Option<RawSlice>; 2]>,
    layouts: Vec<[[usize; 4]; 2]>,
}

impl Given {
    fn view<T>(&self, part: usize, which: usize) -> Option<Shaped<'_, T, 4>> {
        let raw = self.buffers[part][which].clone()?;
        assert_eq!(raw.element_size, size_of::<T>());
        Some(Shaped::over(raw, self.layouts[part]))
    }

    /// An input, as it was.
    pub fn value<T>(&self, part: usize) -> Shaped<'_, T, 4> {
        self.view(part, 0).expect("each part is a buffer")
    }

    /// The gradient of the output, which is the last part.
    pub fn incoming<G>(&self) -> Shaped<'_, G, 4> {
        self.view(self.buffers.len() - 1, 1).expect("an output has a gradient")
    }

    /// Whether an input's gradient is wanted.
    pub fn wants(&self, part: usize) -> bool {
        self.buffers[part][1].is_some()
    }

    /// A gradient that is wanted. Along an axis on which its part is repeated, it has one element.
    pub fn gradient<G>(&mut self, part: usize) -> Option<ShapedMut<'_, G, 4>> {
        self.view(part, 1).map(ShapedMut::unrepeated)
    }
}

/// Runs `forward`, which reads all the `parts` but the last and writes that one. Any tape takes it for one
/// step, which `backward` reverses. That must leave zeros in the output's gradient, and add to the inputs'.
pub fn taped(
    name: &str,
    parts: &[Part],
    backward: impl Fn(&mut Given) -> Result<()> + Copy + Send + 'static,
    forward: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let entry = || {
        let layouts = Vec::from_iter(parts.iter().map(|part| part.layout));
        let rule = move |buffers| backward(&mut Given { buffers, layouts: layouts.clone() });
        Entry::of_algorithm(
            name,
            &Vec::from_iter(parts.iter().map(|part| (part.name, &part.raw))),
            Box::new(rule),
        )
    };
    parts[0].raw.allocation.engine.as_one_entry(&entry, forward)
}
