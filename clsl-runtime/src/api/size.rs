//! The sizes of a dispatch.

use crate::api::buffer::Slice;
use crate::api::shader::Shader;
use crate::plan::dispatch::Request;

/// That many workgroups.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Workgroups<E: Extent>(pub E);

/// Enough whole workgroups for that many invocations. All of their invocations run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Covering<E: Extent>(pub E);

/// Exactly that many invocations, of a shader with no barrier, shared variable or subgroup
/// operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Invocations<E: Extent>(pub E);

/// The workgroup counts that earlier work left in a buffer of one element.
///
/// Counts past [`max_workgroup_count`](crate::Limits::max_workgroup_count) run nothing, and give a
/// deferred [`Error::Limit`](crate::Error::Limit).
#[derive(Clone, Copy, Debug)]
pub struct Indirect<'a>(pub &'a Slice<[u32; 3]>);

/// A count along one, two or three axes: `usize`, `[usize; 2]` or `[usize; 3]`.
#[diagnostic::on_unimplemented(
    message = "a dispatch's size is a `usize`, `[usize; 2]` or `[usize; 3]`, not `{Self}`"
)]
pub trait Extent: Axes {}

/// [`Workgroups`], [`Covering`], [`Invocations`] or [`Indirect`]: how much of shader `S` to run.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not the size of a dispatch",
    note = "write `Workgroups(n)`, `Covering(n)`, `Invocations(n)` or `Indirect(&counts)`"
)]
pub trait DispatchSize<S: Shader>: Sealed {}

/// A shader whose invocations never meet, so that some of a workgroup's may be left out.
#[diagnostic::on_unimplemented(
    message = "`Invocations` cannot dispatch `{Self}`, whose invocations work together",
    label = "use `Covering` here",
    note = "the shader has a barrier, a shared variable or a subgroup operation, so every \
            invocation of a workgroup must run",
    note = "dispatch it with `Covering(n)`, and test ids against `(invocation-count)` in the shader"
)]
pub trait Independent {}

pub trait Axes: Copy {
    fn axes(self) -> [usize; 3];
}

pub trait Sealed {
    fn request(&self) -> Request<'_>;
}

impl Extent for usize {}
impl Extent for [usize; 2] {}
impl Extent for [usize; 3] {}

impl Axes for usize {
    fn axes(self) -> [usize; 3] {
        [self, 1, 1]
    }
}

impl Axes for [usize; 2] {
    fn axes(self) -> [usize; 3] {
        [self[0], self[1], 1]
    }
}

impl Axes for [usize; 3] {
    fn axes(self) -> [usize; 3] {
        self
    }
}

impl<S: Shader, E: Extent> DispatchSize<S> for Workgroups<E> {}
impl<S: Shader, E: Extent> DispatchSize<S> for Covering<E> {}
impl<S: Shader + Independent, E: Extent> DispatchSize<S> for Invocations<E> {}
impl<S: Shader> DispatchSize<S> for Indirect<'_> {}

impl<E: Extent> Sealed for Workgroups<E> {
    fn request(&self) -> Request<'_> {
        Request::Workgroups(self.0.axes())
    }
}

impl<E: Extent> Sealed for Covering<E> {
    fn request(&self) -> Request<'_> {
        Request::Covering(self.0.axes())
    }
}

impl<E: Extent> Sealed for Invocations<E> {
    fn request(&self) -> Request<'_> {
        Request::Invocations(self.0.axes())
    }
}

impl Sealed for Indirect<'_> {
    fn request(&self) -> Request<'_> {
        Request::Indirect(self.0.raw())
    }
}
