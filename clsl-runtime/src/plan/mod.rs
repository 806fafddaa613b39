//! From a user's call to a back end's work: the checks, the choice of kernel, and deferred errors.
//!
//! Nothing here knows an element's or a shader's Rust type, or which back end it has.

mod ahead;
pub(crate) mod arguments;
pub(crate) mod arrival;
pub(crate) mod call;
pub(crate) mod dispatch;
pub(crate) mod draw;
pub(crate) mod engine;
pub(crate) mod graph;
mod images;
pub(crate) mod journal;
mod kernels;
pub(crate) mod lifelong;
mod links;
mod own_kernels;
mod profiler;
mod proof;
pub(crate) mod recording;
mod reports;
pub(crate) mod resources;
mod route;
pub(crate) mod shapes;
mod step;
pub(crate) mod submit;
mod tune;
mod turns;
