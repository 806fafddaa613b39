//! What a shader does anywhere in it, which decides how any one part is checked and lowered.

use crate::builtins::{Effect, Needs};
use crate::tree::{Body, Order, Place, Root, Statement, TreeOp, each_instruction};
use crate::types::Type;
use clsl_ir::Memory;

#[derive(Default)]
pub struct Usage {
    /// For each binding, whether the shader may change it.
    pub written: Vec<bool>,
    /// The kinds of memory that its memory barriers order.
    pub fenced: Memory,
    /// Whether a memory barrier or an atomic orders buffers or images.
    pub orders_storage: bool,
    /// Whether it has a barrier, a shared variable or a subgroup operation.
    pub is_cooperative: bool,
    /// Whether it has a subgroup operation that is not under `(allow :lone-lanes)`, or a quad's.
    pub needs_subgroups: bool,
    pub needs_uniformity: bool,
    pub discards: bool,
    pub indexes_uniforms: bool,
    /// For each binding, whether a tile's access to it must be put in order with some other access.
    pub contended: Vec<bool>,
    /// Whether it has anything of its own that a barrier orders.
    pub shows_barriers: bool,
}

impl Usage {
    pub fn of(body: &Body, statements: &[Statement]) -> Usage {
        let written = vec![false; body.signature.bindings.len()];
        let mut usage = Usage {
            written,
            is_cooperative: !body.signature.shared.is_empty(),
            ..Usage::default()
        };
        each_instruction(statements, &mut |instruction| usage.note(body, &instruction.op));
        usage.shows_barriers = !body.signature.shared.is_empty() || !usage.fenced.is_empty();
        usage.contended = vec![false; usage.written.len()];
        each_instruction(statements, &mut |instruction| {
            if let TreeOp::Tile {
                place: Some(Place { root: root @ Root::Buffer(binding), .. }),
                ..
            } = &instruction.op
                && usage.written[*binding as usize]
                && most_accesses(statements, *root) > 1
            {
                usage.contended[*binding as usize] = true;
                usage.fenced |= Memory::BUFFERS;
            }
        });
        usage.orders_storage |= !(usage.fenced - Memory::SHARED).is_empty();
        usage
    }

    fn note(&mut self, body: &Body, op: &TreeOp) {
        if let Some(Place { root: Root::Buffer(binding), .. }) = op.written() {
            self.written[*binding as usize] = true;
        }
        if let Some(Place { root: Root::Uniform(_), path, .. }) = op.read() {
            self.indexes_uniforms |= path.iter().any(|step| step.values().next().is_some());
        }
        match op {
            TreeOp::Primitive { row, operands, modes } => {
                self.needs_subgroups |= row.name.starts_with("QUAD-")
                    || (row.name.contains("SUBGROUP") && !modes.allows_lone_lanes);
                self.needs_uniformity |= row.behaviour.needs != Needs::Nothing;
                match (
                    row.behaviour.effect,
                    operands.first().map(|operand| &body.values[operand.0 as usize]),
                ) {
                    (Effect::Cooperates, _) => self.is_cooperative = true,
                    (Effect::Fences(memory), _) => self.fenced |= memory,
                    (Effect::WritesImage, Some(Type::Image(image))) => {
                        self.written[*image as usize] = true
                    }
                    (Effect::Discards, _) => self.discards = true,
                    (Effect::None | Effect::WritesImage, _) => {}
                }
            }
            TreeOp::UniformCopy { .. } => self.needs_uniformity = true,
            TreeOp::Tile { .. } => (self.needs_uniformity, self.is_cooperative) = (true, true),
            TreeOp::Atomic { order, .. } => self.orders_storage |= *order != Order::default(),
            _ => {}
        }
    }
}

/// How many of the accesses to `root` one invocation may come to: 0, 1, or 2 for more.
fn most_accesses(statements: &[Statement], root: Root) -> u32 {
    let of_statement = |statement: &Statement| match statement {
        Statement::Do(it) => {
            u32::from(it.op.read().into_iter().chain(it.op.written()).any(|it| it.root == root))
        }
        Statement::If { then, otherwise, .. } => {
            most_accesses(then, root).max(most_accesses(otherwise, root))
        }
        Statement::Block { body, .. } => most_accesses(body, root),
        Statement::Loop { body, .. } => 2 * most_accesses(body, root),
        Statement::Exit { .. } => 0,
    };
    statements.iter().map(of_statement).sum::<u32>().min(2)
}
