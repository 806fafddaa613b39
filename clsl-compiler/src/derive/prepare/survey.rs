//! What the shader as it was written says of its locals, before any derivative changes it.

use crate::builtins::Effect;
use crate::check::Usage;
use crate::tree::{BlockId, Body, LocalId, Root, Statement, TreeOp, ValueId, WriteSource};
use std::collections::BTreeMap;

/// Points count the statements in order.
#[derive(Default)]
pub struct Survey {
    point: usize,
    first_uses: BTreeMap<LocalId, usize>,
    starts: BTreeMap<BlockId, usize>,
    /// The value of each local that keeps its first.
    pub steady: BTreeMap<LocalId, ValueId>,
    /// For each binding, whether a tile's access to it waits for the workgroup.
    pub contended: Vec<bool>,
    /// Whether it has a shared variable or a fence, for a barrier to order.
    pub counts_on_barriers: bool,
}

impl Survey {
    pub fn of(body: &Body, statements: &[Statement]) -> Survey {
        let (contended, counts_on_barriers) =
            (Usage::of(body, statements).contended, !body.signature.shared.is_empty());
        let mut survey = Survey { contended, counts_on_barriers, ..Survey::default() };
        survey.walk(body, statements);
        survey
    }

    fn walk(&mut self, body: &Body, statements: &[Statement]) {
        for statement in statements {
            self.point += 1;
            match statement {
                Statement::Do(instruction) => {
                    let op = &instruction.op;
                    self.counts_on_barriers |= matches!(op, TreeOp::Primitive { row, .. } if matches!(row.behaviour.effect, Effect::Fences(_)));
                    for local in
                        op.read().into_iter().chain(op.written()).filter_map(|it| it.local())
                    {
                        self.first_uses.entry(local).or_insert(self.point);
                    }
                    if let TreeOp::Write { place, source: WriteSource::Value(value), .. } = op
                        && let Some(local) = place.local().filter(|it| !body.local(*it).is_assigned)
                        && place.path.is_empty()
                    {
                        self.steady.insert(local, *value);
                    }
                }
                Statement::If { then, otherwise, .. } => {
                    self.walk(body, then);
                    self.walk(body, otherwise);
                }
                Statement::Block { label, body: inside } => {
                    self.starts.insert(*label, self.point);
                    self.walk(body, inside);
                }
                Statement::Loop { body: inside, .. } => self.walk(body, inside),
                Statement::Exit { .. } => {}
            }
        }
    }

    /// Whether `root` is there before the block `label` starts.
    pub fn precedes(&self, root: Root, label: BlockId) -> bool {
        let Root::Local(local) = root else { return true };
        self.first_uses
            .get(&local)
            .zip(self.starts.get(&label))
            .is_some_and(|(first, start)| first < start)
    }
}
