//! Statements to the plainest nodes that do the same: each access is of one number, a variable is
//! its value wherever that is known, and a loop has a count wherever one can be told.

mod counting;
mod import;
mod linear;
mod simplify;
mod survey;

pub use counting::Variance;
pub use survey::Survey;

use super::code::{Cells, Maker, Node, Wanted, prune, shorten_exits};
use crate::tree::{BlockId, OriginId, PassId, Root, Statement};

/// The code of one derivative, and what stands around it.
#[derive(Clone, Copy)]
pub struct Region<'a> {
    pub survey: &'a Survey,
    /// This derivative, after those around it.
    pub passes: &'a [PassId],
    /// Whether a variable is used outside the region.
    pub is_outer: &'a dyn Fn(Root) -> bool,
    /// The inputs whose reads are better made outside a loop.
    pub hoisted: &'a [Root],
}

pub fn prepare(m: &mut Maker, statements: &[Statement], region: Region) -> Vec<Node> {
    let nodes = import::import(m, statements, region);
    let nodes = shorten_exits(simplify::simplify(m, nodes, Some(region)));
    let mut nodes = simplify::simplify(m, nodes, None);
    prune(
        m.body,
        &mut nodes,
        Cells::new(),
        Wanted { is_output: region.is_outer, all_barriers: true },
    );
    shorten_exits(nodes)
}

/// Refuses any exit from `statements`, which are those of the form at `origin`.
pub fn refuse_exits(m: &mut Maker, statements: &[Statement], origin: OriginId) {
    fn walk(statements: &[Statement], own: &mut Vec<BlockId>) -> Option<OriginId> {
        statements.iter().find_map(|statement| match statement {
            Statement::Do(_) => None,
            Statement::If { then, otherwise, .. } => {
                walk(then, own).or_else(|| walk(otherwise, own))
            }
            Statement::Block { label, body } => {
                own.push(*label);
                walk(body, own)
            }
            Statement::Loop { body, .. } => walk(body, own),
            Statement::Exit { label, origin, .. } => (!own.contains(label)).then_some(*origin),
        })
    }
    if let Some(exit) = walk(statements, &mut Vec::new()) {
        let message = format!(
            "{} leaves {} with no value to differentiate. Put a BLOCK inside it, and leave that.",
            m.form(exit),
            m.body.origin(origin).form.opening()
        );
        m.refuse(exit, message);
    }
}
