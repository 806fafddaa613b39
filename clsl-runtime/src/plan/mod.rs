//! From a user's call to a back end's work: the checks, the choice of kernel, and deferred errors.
//!
//! Nothing here knows an element's or a shader's Rust type, or which back end it has.

pub(crate) mod arguments;
pub(crate) mod arrival;
pub(crate) mod dispatch;
pub(crate) mod draw;
pub(crate) mod engine;
mod kernels;
mod proof;
mod reports;
pub(crate) mod resources;
pub(crate) mod shapes;
