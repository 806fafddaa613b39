//! Work that is recorded once and run many times.

use crate::api::device::Device;
use crate::api::shader::{Shader, identity_of};
use crate::common::Result;
use crate::plan::graph::{RawGraph, Selection};
use std::{fmt, marker::PhantomData};

/// Work that [`Device::record`] kept, to [`replay`](Self::replay) with one call.
///
/// It borrows nothing, so its buffers can be read and written between replays. It keeps their memory
/// for as long as it lives, and no other thread's call on the device overlaps a replay.
pub struct Graph {
    raw: RawGraph,
}

/// One plain uniform of a shader, whose Rust type is `T`, for [`Graph::set`] or a tape. `uniform!` makes it.
pub struct Uniform<'a, T> {
    pub(crate) selection: Selection<'a>,
    value: PhantomData<fn(T)>,
}

impl Device {
    /// Calls `work` once, and keeps what it asks of this device, which does not run until a
    /// [`replay`](Graph::replay). It checks each call as usual, and builds the pipelines side by side.
    ///
    /// `work` may dispatch, draw, write, fill and copy, make buffers and images, call the algorithms
    /// and replay other graphs. Whatever waits for work, such as a `read`, is an error. Only this
    /// thread's calls are recorded.
    pub fn record(&self, work: impl FnOnce() -> Result<()>) -> Result<Graph> {
        RawGraph::record(self.engine(), work).map(|raw| Graph { raw })
    }

    /// Builds every pipeline that `work` needs, side by side, and runs none of it. `work` is called
    /// as by [`record`](Self::record).
    pub fn build_ahead(&self, work: impl FnOnce() -> Result<()>) -> Result<()> {
        self.engine().build(&self.engine().record(work)?, false)
    }
}

impl Graph {
    /// Queues the work, after all that is queued so far. It has the results that the recorded calls
    /// would, on what the buffers hold then.
    pub fn replay(&mut self) -> Result<()> {
        self.raw.replay()
    }

    /// Gives a uniform a new value in each step of its shader, for the replays from now on.
    pub fn set<T: 'static>(&mut self, uniform: Uniform<'_, T>, value: T) -> Result<()> {
        self.raw.set(&uniform.selection, &value)
    }

    /// The device that it runs on.
    pub fn device(&self) -> &Device {
        Device::over(&self.raw.engine)
    }
}

impl<'a, T> Uniform<'a, T> {
    /// The same uniform, in only the steps that were recorded under this [label](Device::label).
    /// Called again, it chooses a label inside that one.
    #[must_use]
    pub fn under(mut self, label: &'a str) -> Uniform<'a, T> {
        self.selection.labels.push(label);
        self
    }
}

/// The field `name` of `S`, which is `place` bytes into it and has the type that `_field` gives.
pub fn uniform<S: Shader, T>(
    name: &'static str,
    place: usize,
    _field: fn(&S) -> &T,
) -> Uniform<'static, T> {
    let (shader, shader_name) = (identity_of::<S>(), S::NAME);
    let selection = Selection { shader, shader_name, place, field_name: name, labels: Vec::new() };
    Uniform { selection, value: PhantomData }
}

impl<T> Clone for Uniform<'_, T> {
    fn clone(&self) -> Self {
        Uniform { selection: self.selection.clone(), value: PhantomData }
    }
}

impl<T> fmt::Debug for Uniform<'_, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Selection { shader_name, field_name, .. } = self.selection;
        write!(formatter, "`{field_name}` of shader `{shader_name}`")
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "graph of {} steps on {}", self.raw.len(), self.device().info().name)
    }
}
