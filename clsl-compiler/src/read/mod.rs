//! The reader: text to forms.
//!
//! Files and Rust tokens are cut into [`Lexeme`]s apart, and one [`FormBuilder`] makes forms of either.

mod atom;
mod builder;
mod decode;
#[cfg(test)]
mod tests;
mod text;

pub use builder::{FormBuilder, Lexeme, Prefix, Reading};
pub use decode::decode;
pub use text::{read_recovering, read_text};

/// How deep lists may nest, in source and in a macro's expansion.
pub const MAX_NESTING: usize = 128;
/// The most bytes in the source of one library.
pub const MAX_SOURCE_BYTES: usize = 1 << 20;
/// The most bytes in one name or number.
pub const MAX_ATOM_BYTES: usize = 1024;

/// The message for source past [`MAX_SOURCE_BYTES`].
pub fn too_much_source() -> String {
    format!(
        "this source is longer than the limit of {} MiB for one library. \
         Split it into several, or pass large tables in a buffer.",
        MAX_SOURCE_BYTES >> 20
    )
}
