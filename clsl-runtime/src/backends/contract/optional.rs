//! What only some kinds of device can do. The layer above does without it on the others.

use super::{Handle, Span};
use crate::common::Result;
use std::ptr::NonNull;

/// Keeps commands as a *tape*, which runs again for the price of one.
pub(crate) trait Tapes {
    /// Calls `step` with each number below `steps`. What it asks of the backend on this thread goes
    /// on the tape, and does not run. It only writes, fills, copies, dispatches and draws, with
    /// kernels that are [for tapes](super::KernelSource::is_for_tape).
    fn capture(&self, steps: usize, step: &mut dyn FnMut(usize) -> Result<()>) -> Result<Handle>;

    /// Overwrites the hidden block of one of a step's shaders from byte `offset` on, for later plays.
    fn patch(&self, tape: &Handle, step: usize, shader: usize, offset: usize, bytes: &[u8]);

    /// Queues a tape, if it is known to be quick enough to run in one piece, and says whether it did.
    fn play(&self, tape: &Handle) -> Result<bool>;

    /// Calls `steps`, which queues the tape's work step by step, and so learns how long it takes.
    fn measure(&self, tape: &Handle, steps: &mut dyn FnMut() -> Result<()>) -> Result<()>;
}

/// Has memory of the host's that the device can reach.
pub(crate) trait Mapping {
    /// A buffer of `bytes` zeros, not 0, and its first byte, which is valid while the handle lives.
    fn create_mapped(&self, bytes: usize) -> Result<(Handle, NonNull<u8>)>;

    /// Queues a copy between spans of one length, not 0, one of which is in a mapped buffer.
    fn copy_mapped(&self, from: Span, to: Span) -> Result<()>;

    /// Waits for every copy to or from a mapped buffer.
    fn wait_for_mapped(&self, buffer: &Handle) -> Result<()>;
}
