//! From source text to verdicts, across `:use`: all that the macros and a tool must do alike.
//!
//! A [`Unit`] is one library, compiled against its [`Imports`]. An import comes as a [`Record`],
//! which is text, so that Rust's macros can carry it from crate to crate. rustc finds those for
//! `clsl-macros`. Any other caller gives a [`Loader`] to a [`Project`], which finds them itself.
//! Nothing here opens a file.

mod imports;
mod loading;
mod map;
mod record;
mod rust_items;
mod source;
mod unit;

pub use imports::{Imports, check_path, cycle_message};
pub use loading::{Compiled, Loader, Project};
pub use map::{MAX_FILE_BYTES, SourceMap};
pub use record::Record;
pub use rust_items::{
    Case, RustNames, module_name, nameless, own_struct_refusal, rust_refusals, spell,
    uncommon_type_refusal,
};
pub use source::{Source, Use};
pub use unit::{Unit, Verdict};
