//! What a conflict depends on: whether it is worth a warning, and what would mend it.

use super::settings::{Parameters, Role, Setting};
use super::watch::Conflict;
use super::{Cause, Condition, Place, Reach, Witness};
use crate::analysis::trial::{Access, Graph, Plan, Sources};
use crate::code::{Id, Node, Op};

pub struct Explainer<'a> {
    pub graph: &'a Graph<'a>,
    pub plan: &'a Plan<'a>,
    pub parameters: &'a Parameters<'a>,
    pub setting: &'a Setting,
    pub conflict: Conflict,
}

impl<'a> Explainer<'a> {
    fn accesses(&self) -> [&'a Access<'a>; 2] {
        self.conflict.records.map(|record| &self.plan.accesses[record.access()])
    }

    fn index_sources(&self, accesses: &[&Access]) -> Sources<'a> {
        let indices = accesses.iter().flat_map(|access| self.graph.indices(access.instruction));
        self.graph.sources(&Vec::from_iter(indices.flatten()), &[])
    }

    /// Whether the shader may well be meant for the values that bring the two accesses together. A
    /// small stride, a large count of bits or a mask of one bit is more likely our choice's fault.
    pub fn is_likely(&self) -> bool {
        let (accesses, all) = (self.accesses(), &self.parameters.all);
        let hands_over = accesses.iter().any(|access| !access.instruction.op.writes_target());
        if all.is_empty()
            || (hands_over
                && matches!(self.conflict.place, Place::Element(..))
                && self.conflict.cause != Cause::Crowd)
        {
            return true;
        }
        let is_free = |parameter: &usize| {
            all[*parameter].role == Role::Free && all[*parameter].scalar != crate::Scalar::Bool
        };
        let sources = self.index_sources(&accesses);
        let free = Vec::from_iter(self.parameters.among(&sources).into_iter().filter(is_free));
        let mut small =
            free.iter().filter(|parameter| self.parameters.is_small(self.setting, **parameter));
        if !small.all(|parameter| self.is_row_length(*parameter, &sources)) {
            return false;
        }
        let (mut masks, mut counts): (Vec<Id>, Vec<Id>) = (Vec::new(), Vec::new());
        for (op, operands) in sources.operations.iter().filter(|_| !free.is_empty()) {
            match op {
                Op::And => masks.extend(*operands),
                Op::ShiftLeft | Op::UShiftRight | Op::SShiftRight => counts.push(operands[1]),
                _ => {}
            }
        }
        let masks = masks.into_iter().filter_map(|mask| self.parameters.behind(mask));
        let counts = self.parameters.among(&self.graph.sources(&counts, &[]));
        !masks.chain(counts).any(|parameter| is_free(&parameter))
    }

    /// Whether the shader is written for any value of `parameter`: a test against it leads to both
    /// accesses, and their `indices` only add it and multiply by it.
    fn is_row_length(&self, parameter: usize, indices: &Sources) -> bool {
        let is_bound =
            |operation: &(Op, &[Id])| self.parameters.bound_in(*operation) == Some(parameter);
        let is_tested = |access: &&Access| {
            self.graph.sources(&[], &[access.node]).operations.iter().any(is_bound)
        };
        let is_plain = |operation @ (op, operands): &(Op, &[Id])| {
            matches!(op, Op::IAdd | Op::IMul | Op::Store)
                || is_bound(operation)
                || !self.parameters.among(&self.graph.sources(operands, &[])).contains(&parameter)
        };
        self.setting.is_short_row(parameter)
            && self.accesses().iter().all(is_tested)
            && indices.operations.iter().all(is_plain)
    }

    pub fn witness(&self) -> Witness {
        let (Conflict { records, workgroups, place, mut cause }, accesses) =
            (self.conflict, self.accesses());
        let is_by_local_id = |access: &&Access| {
            let sources = self.index_sources(&[access]);
            sources.has(|op| matches!(op, Op::LocalId(_) | Op::LocalIndex))
                && !sources.has(|op| matches!(op, Op::GlobalId(_) | Op::WorkgroupId(_)))
        };
        if cause == Cause::Workgroups && accesses.iter().any(is_by_local_id) {
            cause = Cause::LocalId;
        } else if cause == Cause::Workgroups && accesses.iter().all(|access| self.strides(access)) {
            cause = Cause::Stride;
        }
        let is_update = |write: &&Access| {
            let is_its_read = |read: &Access| {
                read.instruction.op == Op::Load
                    && read.node < write.node
                    && read.instruction.target == write.instruction.target
            };
            write.instruction.op == Op::Store && self.plan.accesses.iter().any(is_its_read)
        };
        let [width, height, _] = self.setting.workgroup_size;
        let reach = |which: usize| {
            let (lane, instruction) = (records[which].lane() as u32, accesses[which].instruction);
            let local_id = [lane % width, lane / width % height, lane / (width * height)];
            Reach {
                op: instruction.op,
                site: instruction.site,
                local_id,
                workgroup: workgroups[which],
            }
        };
        Witness {
            variable: accesses[1].variable,
            place,
            accesses: [0, 1].map(reach),
            cause,
            is_update: accesses.iter().any(is_update),
            dispatch: self.setting.dispatch.clone(),
            conditions: self.conditions(),
        }
    }

    fn strides(&self, access: &Access) -> bool {
        let sources = self.index_sources(&[access]);
        self.graph.nodes[access.node].is_in_loop
            && sources.has(|op| op == Op::Load)
            && sources.has(|op| matches!(op, Op::GlobalId(_)))
            && !sources.has(|op| matches!(op, Op::WorkgroupCount(_) | Op::InvocationCount(_)))
    }

    fn conditions(&self) -> Vec<Condition> {
        let (accesses, function) = (self.accesses(), self.graph.function);
        let orders = |at: &usize| matches!(self.graph.nodes[*at].node, Node::Do(instruction) if matches!(instruction.op, Op::Barrier(_) | Op::Fence(..)));
        let mut roots = Vec::from_iter((0..self.graph.nodes.len()).filter(orders));
        roots.extend(accesses.map(|access| access.node));
        let (sources, indices) =
            (self.graph.sources(&function.workgroup_size, &roots), self.index_sources(&accesses));
        let mut conditions = Vec::new();
        let is_counted =
            sources.has(|op| matches!(op, Op::WorkgroupCount(_) | Op::InvocationCount(_)));
        if self.conflict.workgroups != [[0; 3]; 2] || is_counted {
            conditions.push(Condition::Workgroups);
        }
        for index in self.parameters.among(&sources) {
            let (parameter, value) = (&self.parameters.all[index], self.setting.values[index]);
            conditions.push(Condition::Parameter(parameter.name.into(), parameter.scalar, value));
        }
        let is_by_subgroup = sources.has(|op| {
            matches!(
                op,
                Op::SubgroupSize | Op::SubgroupCount | Op::SubgroupId | Op::Lane | Op::Elect
            )
        });
        let others = [
            (indices.has(|op| matches!(op, Op::BufferLength(_))), Condition::BufferLength),
            (indices.has(|op| matches!(op, Op::Extract(_))), Condition::ImageSize),
            (is_by_subgroup || self.conflict.cause == Cause::Subgroups, Condition::SubgroupSize),
        ];
        conditions
            .extend(others.into_iter().filter(|(holds, _)| *holds).map(|(_, condition)| condition));
        conditions
    }
}
