//! A shader's instructions in a row, for checks that need no more of its shape than its loops.

use crate::tree::{OriginId, Statement, TreeOp, ValueId};

pub struct Line<'a> {
    pub op: &'a TreeOp,
    pub results: &'a [ValueId],
    pub origin: OriginId,
    /// How many loops it is in.
    pub loops: u32,
}

/// Every instruction, in source order.
pub fn listing(statements: &[Statement]) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    list(statements, 0, &mut lines);
    lines
}

fn list<'a>(statements: &'a [Statement], loops: u32, lines: &mut Vec<Line<'a>>) {
    for statement in statements {
        match statement {
            Statement::Do(it) => {
                lines.push(Line { op: &it.op, results: &it.results, origin: it.origin, loops })
            }
            Statement::If { then, otherwise, .. } => {
                list(then, loops, lines);
                list(otherwise, loops, lines);
            }
            Statement::Block { body, .. } => list(body, loops, lines),
            Statement::Loop { body, .. } => list(body, loops + 1, lines),
            Statement::Exit { .. } => {}
        }
    }
}
