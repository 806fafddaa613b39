//! Derivatives, made on the typed tree once its types are known and it has passed the checks.
//!
//! | Part | Does |
//! | --- | --- |
//! | `code` | The form that code has meanwhile, and the means to make it and to trim it |
//! | `prepare` | Statements to the plainest such code |
//! | `study` | Finds what has a derivative, and refuses what cannot have one |
//! | `rules` | Applies the derivative in a built-in's row |
//! | `forward`, `reverse` | The two modes |
//! | `request` | `gradient` and `derivative`, the innermost first |
//! | `backward` | The shader that `:differentiate` asks for |
//!
//! What comes out is a tree like any other, which is checked and lowered as one.

mod backward;
mod code;
mod forward;
mod prepare;
mod request;
mod reverse;
mod rules;
mod study;
mod twins;

pub use backward::Backward;

use crate::ErrorKind;
use crate::check::{self, Usage};
use crate::fault::Fault;
use crate::tree::{OriginId, Statement, Tree, TreeOp};
use code::Maker;
use prepare::Survey;

/// Puts the code of each `gradient` and `derivative` in its place, or gives what stands in the way.
pub fn expand(tree: &mut Tree) -> Vec<Fault> {
    if tree.body.derivations.is_empty() {
        return Vec::new();
    }
    let survey = Survey::of(&tree.body, &tree.statements);
    let mut m = Maker::new(&mut tree.body, &tree.statements);
    request::expand_all(&mut m, &mut tree.statements, &survey, &mut Vec::new());
    let Maker { faults, own_barriers, .. } = m;
    finish(tree, faults, &own_barriers)
}

/// Drops the messages that nothing prints any more, and holds the new code to the rules on uniformity.
fn finish(tree: &mut Tree, faults: Vec<Fault>, own_barriers: &[(OriginId, String)]) -> Vec<Fault> {
    fn renumber(statements: &mut [Statement], used: &mut Vec<u32>) {
        for statement in statements {
            match statement {
                Statement::Do(instruction) => {
                    if let TreeOp::Report(index) = &mut instruction.op {
                        used.push(std::mem::replace(index, used.len() as u32));
                    }
                }
                Statement::If { then, otherwise, .. } => {
                    [then, otherwise].into_iter().for_each(|arm| renumber(arm, used))
                }
                Statement::Block { body, .. } | Statement::Loop { body, .. } => {
                    renumber(body, used)
                }
                Statement::Exit { .. } => {}
            }
        }
    }
    if !faults.is_empty() {
        return faults;
    }
    let mut used = Vec::new();
    renumber(&mut tree.statements, &mut used);
    tree.body.messages =
        used.into_iter().map(|index| tree.body.messages[index as usize].clone()).collect();
    let mut faults = check::errors(tree, &Usage::of(&tree.body, &tree.statements), true);
    let own = Vec::from_iter(
        faults.iter().filter_map(|fault| own_barriers.iter().find(|it| it.0 == fault.origin)),
    );
    if let Some((origin, message)) = own.first() {
        faults = vec![Fault::new(ErrorKind::Gradient, *origin, message.clone())];
    }
    faults
}
