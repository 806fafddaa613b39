//! What every layer speaks of: errors, a device's description, a draw's choices, labels and the cache.

pub(crate) mod cache;
mod drawing;
mod error;
mod faults;
mod findings;
mod info;
mod labels;
mod lock;
mod profile;
mod signal;
mod stopwatch;

pub use clsl_ir::Features;
pub use drawing::{Blend, Component, Filter, Topology, VertexInput, Wrap};
#[cfg(feature = "wgpu")]
pub(crate) use error::flag_names;
pub(crate) use error::{AXES, NO_DRAWING, check_limit};
pub use error::{Error, Result, check_length};
pub use faults::{Access, AccessKind, Invocation, OutOfRange, Race, Stuck, Undefined, Unspecified};
pub use findings::{Assertion, Location};
pub use info::{DeviceInfo, DeviceKind, Limits, MatrixTypes};
pub(crate) use labels::Labels;
pub(crate) use lock::lock;
pub use profile::{Profile, ProfileRow};
pub(crate) use profile::{Sample, Tally};
pub(crate) use signal::Signal;
pub(crate) use stopwatch::{Interval, Stopwatch};
