//! Saving a shader's source changes the next dispatch or draw of the running program.
//!
//! The cargo feature `hot-reload` is all that it takes. A shader's files are watched from its first
//! use. New code passes every check that the build makes. If it has an error, or its parameters
//! have changed, that is reported and the last good code keeps running.
//!
//! Reports go to standard error, unless [`set_sink`] takes them.

mod follower;
mod library;
pub(crate) mod live;
mod report;
mod slot;

pub use report::{Report, set_sink};
