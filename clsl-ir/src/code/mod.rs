//! The IR itself: operations on scalars, in a tree of branches, blocks and loops.

mod detail;
mod encode;
mod evaluate;
mod function;
mod op;
mod ty;

pub use detail::{Combiner, Intent, Memory, Order, Packing, Scope};
pub use evaluate::{Operation, float_bits, float_value, signed_value, truncate};
pub use function::*;
pub use op::{Effect, Op, Row, Slot};
pub use ty::{Kind, MATRIX_KINDS, Ty};
