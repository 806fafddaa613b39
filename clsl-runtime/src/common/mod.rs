//! The plain data that every layer speaks of: errors, a device's description, and a draw's choices.

mod drawing;
mod error;
mod faults;
mod findings;
mod info;
mod lock;
mod signal;

pub use clsl_ir::Features;
pub use drawing::{Blend, Component, Filter, Topology, VertexInput, Wrap};
#[cfg(feature = "wgpu")]
pub(crate) use error::flag_names;
pub(crate) use error::{AXES, NO_DRAWING, check_limit};
pub use error::{Error, Result, check_length};
pub use faults::{Access, AccessKind, Invocation, OutOfRange, Race, Stuck, Undefined, Unspecified};
pub use findings::{Assertion, Location};
pub use info::{DeviceInfo, DeviceKind, Limits};
pub(crate) use lock::lock;
pub(crate) use signal::Signal;
