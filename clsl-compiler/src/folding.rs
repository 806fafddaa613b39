//! How the elaborator has a constant expression worked out, without knowing who does that.

use crate::tree::{Body, Place, Statement};
use clsl_ir::{Builder, Num};

/// What `statements`, all made since `first`, leave in `result`; none if they use anything outside themselves.
pub type Fold =
    fn(body: &Body, first: Marks, statements: &[Statement], result: &Place) -> Option<Evaluated>;

/// The scalars of a value, in the order of its bytes, with the builder that knows what they are.
pub struct Evaluated {
    pub scalars: Vec<Num>,
    pub builder: Builder,
}

/// The sizes of a body's tables at some moment.
#[derive(Clone, Copy, Default)]
pub struct Marks {
    pub values: usize,
    pub locals: usize,
    pub labels: usize,
}

impl Marks {
    pub fn of(body: &Body) -> Marks {
        Marks { values: body.values.len(), locals: body.locals.len(), labels: body.labels as usize }
    }
}
