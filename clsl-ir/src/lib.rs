//! All that crosses from clsl's compiler to its runtime: SPIR-V, and a description of it.
//!
//! A macro embeds [`Program::encode`]'s bytes and the runtime of the same release decodes them, so
//! the encoding is never stored. `docs/spirv.md` states what the modules contain.

mod features;
pub mod hidden;
mod message;
mod program;
mod scalar;

pub use features::Features;
pub use message::{Message, Piece, Site, Style};
pub use program::{Access, Binding, Constant, Format, Program, Rate, Resource, Stage, Variant};
pub use scalar::Scalar;
