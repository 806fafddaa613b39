//! Makes and edits functions.
//!
//! The [`Builder`] folds and simplifies as it goes, so a built-in's lowering is also its constant
//! folding. It knows nothing of Lisp.

mod arithmetic;
mod builder;
mod control;
mod copy;
mod edit;
mod facts;
mod formula;
mod real;
mod rehearse;
mod simplify;

pub use arithmetic::{Num, by_type};
pub use builder::Builder;
pub use control::Build;
pub use copy::Renaming;
pub use edit::Edit;
pub use formula::Formula;
pub use rehearse::Counter;

use crate::code::*;
use crate::interface::Scalar;
