//! Atomics and barriers.

use super::address::Address;
use super::{Input, Lowerer};
use crate::machine::{Build, Builder, Num, Operand, Pointer, by_type};
use crate::tree::{AtomicKind, Order, Place, Root, Value};
use clsl_ir::{Scalar, Stage};
use rspirv::spirv::{BuiltIn, MemorySemantics, Op, Scope};

const ALL_MEMORY: MemorySemantics = MemorySemantics::UNIFORM_MEMORY
    .union(MemorySemantics::WORKGROUP_MEMORY)
    .union(MemorySemantics::IMAGE_MEMORY);

/// A place that atomics are made on.
#[derive(Clone, Copy)]
pub struct Cell {
    pub pointer: Pointer,
    pub scope: Scope,
}

impl Lowerer<'_> {
    fn is_native(&self, kind: AtomicKind) -> bool {
        match kind {
            AtomicKind::Add | AtomicKind::Subtract => self.target.native_add,
            AtomicKind::Min | AtomicKind::Max => self.target.native_min_max,
            _ => false,
        }
    }

    /// Whether a shared variable's floats are kept as their bits, there being no float compare-and-swap.
    pub(super) fn keeps_as_integers(&self, shared: u32, scalar: Scalar) -> bool {
        self.usage
            .shared_float_atomics
            .iter()
            .any(|&(root, used, kind)| (root, used) == (shared, scalar) && !self.is_native(kind))
    }

    pub(super) fn atomic(
        &mut self,
        kind: AtomicKind,
        place: &Place,
        operands: &[Value],
        order: Order,
    ) -> Vec<Num> {
        let address = self.address(place);
        let (scalar, _) = self.number_type(&address);
        let operands: Vec<Num> = operands.iter().map(|operand| self.scalar(*operand)).collect();
        let is_real = self.is_no_helper();
        let runs = self.b.and(address.is_in_range, is_real);
        self.choose(runs.id, |this, runs| {
            let old =
                runs.then(|| this.atomic_in_range(kind, &address, &operands, order)).flatten();
            vec![old.unwrap_or_else(|| this.b.number(scalar, 0))]
        })
    }

    /// A helper invocation's atomics give undefined values, on which a loop could spin for ever.
    pub(super) fn is_no_helper(&mut self) -> Num {
        let is_helper = match self.body.signature.stage {
            Some(Stage::Fragment) if self.usage.discards => Num {
                id: self.b.query(Op::IsHelperInvocationEXT, Scalar::Bool.into(), None, Vec::new()),
                scalar: Scalar::Bool,
            },
            Some(Stage::Fragment) => {
                self.input(Input::BuiltIn(BuiltIn::HelperInvocation, Scalar::Bool, 1))[0]
            }
            _ => self.b.truth(false),
        };
        self.b.not(is_helper)
    }

    fn atomic_in_range(
        &mut self,
        kind: AtomicKind,
        address: &Address,
        operands: &[Num],
        order: Order,
    ) -> Option<Num> {
        let (scalar, _) = self.number_type(address);
        let as_bits = match address.root {
            Root::Shared(index) => self.keeps_as_integers(index, scalar),
            _ => scalar.is_float() && !self.is_native(kind),
        };
        let kept_as = if as_bits { Num::unsigned_type(scalar) } else { scalar };
        let cell = match address.root {
            Root::Buffer(binding) => Cell {
                pointer: self.buffer_pointer(binding, address, 0, kept_as.into()),
                scope: Scope::Device,
            },
            _ => Cell { pointer: self.scalar_pointer(address, 0), scope: Scope::Workgroup },
        };
        self.touch(cell.pointer, false);
        let old = match kind {
            AtomicKind::Add | AtomicKind::Subtract | AtomicKind::Min | AtomicKind::Max
                if as_bits =>
            {
                Some(self.float_atomic_loop(kind, cell, operands[0], order))
            }
            _ => {
                let operands: Vec<Num> =
                    operands.iter().map(|operand| self.b.bitcast(operand.id, kept_as)).collect();
                self.atomic_instruction(kind, cell, kept_as, &operands, order)
            }
        };
        old.map(|old| self.b.bitcast(old.id, scalar))
    }

    /// Gives the bits that the place held.
    fn float_atomic_loop(
        &mut self,
        kind: AtomicKind,
        cell: Cell,
        operand: Num,
        order: Order,
    ) -> Num {
        let bits = Num::unsigned_type(operand.scalar);
        let combine = match kind {
            AtomicKind::Add => Builder::add,
            AtomicKind::Subtract => Builder::subtract,
            AtomicKind::Min => Builder::min,
            _ => Builder::max,
        };
        let first = self.atomic_instruction(AtomicKind::Load, cell, bits, &[], Order::default());
        self.iterate(false, first.as_slice(), |this, state, done| {
            let (expected, old) = (state[0], this.b.bitcast(state[0].id, operand.scalar));
            let new = combine(&mut this.b, old, operand);
            let new = this.b.bits_of(new);
            if matches!(kind, AtomicKind::Min | AtomicKind::Max) && order == Order::default() {
                let changes = this.b.unequal(new, expected);
                this.b.exit_unless(changes, done);
            }
            let seen = this
                .atomic_instruction(AtomicKind::CompareAndSwap, cell, bits, &[expected, new], order)
                .unwrap_or(expected);
            let has_lost = this.b.unequal(seen, expected);
            this.b.exit_unless(has_lost, done);
            vec![seen]
        })[0]
    }

    /// One atomic instruction on a place of type `scalar`, and the old value unless it only stores.
    pub(super) fn atomic_instruction(
        &mut self,
        kind: AtomicKind,
        cell: Cell,
        scalar: Scalar,
        values: &[Num],
        order: Order,
    ) -> Option<Num> {
        let mut operands = vec![self.word(cell.scope as u32), self.semantics(order, ALL_MEMORY)];
        let mut values = values.to_vec();
        let op = match kind {
            AtomicKind::Load => Op::AtomicLoad,
            AtomicKind::Store => Op::AtomicStore,
            AtomicKind::Exchange => Op::AtomicExchange,
            AtomicKind::CompareAndSwap => {
                operands.push(self.semantics(Order { releases: false, ..order }, ALL_MEMORY));
                values.reverse();
                Op::AtomicCompareExchange
            }
            AtomicKind::Add if scalar.is_float() => Op::AtomicFAddEXT,
            AtomicKind::Subtract if scalar.is_float() => {
                values[0] = self.b.negate(values[0]);
                Op::AtomicFAddEXT
            }
            AtomicKind::Add => Op::AtomicIAdd,
            AtomicKind::Subtract => Op::AtomicISub,
            AtomicKind::Min => by_type(scalar, [Op::AtomicFMinEXT, Op::AtomicSMin, Op::AtomicUMin]),
            AtomicKind::Max => by_type(scalar, [Op::AtomicFMaxEXT, Op::AtomicSMax, Op::AtomicUMax]),
            AtomicKind::And => Op::AtomicAnd,
            AtomicKind::Or => Op::AtomicOr,
            AtomicKind::Xor => Op::AtomicXor,
        };
        operands.extend(values.iter().map(|value| Operand::Id(value.id)));
        if kind == AtomicKind::Store {
            self.b.effect(op, Some(cell.pointer), operands);
            return None;
        }
        Some(Num { id: self.b.update(op, scalar.into(), cell.pointer, operands), scalar })
    }

    /// What is relaxed names no memory, and only a compute shader has shared memory to name.
    fn semantics(&mut self, order: Order, mut memory: MemorySemantics) -> Operand {
        if self.body.signature.stage != Some(Stage::Compute) {
            memory -= MemorySemantics::WORKGROUP_MEMORY;
        }
        let semantics = match (order.acquires, order.releases) {
            (false, false) => MemorySemantics::empty(),
            (true, false) => memory | MemorySemantics::ACQUIRE,
            (false, true) => memory | MemorySemantics::RELEASE,
            (true, true) => memory | MemorySemantics::ACQUIRE_RELEASE,
        };
        self.word(semantics.bits())
    }

    pub fn memory_barrier(&mut self, scope: Scope, memory: MemorySemantics, releases: bool) {
        let operands = vec![
            self.word(scope as u32),
            self.semantics(Order { acquires: true, releases }, memory),
        ];
        self.b.effect(Op::MemoryBarrier, None, operands);
    }

    pub(super) fn control_barrier(&mut self, scope: Scope) {
        let both = Order { acquires: true, releases: true };
        let operands = vec![
            self.word(scope as u32),
            self.word(scope as u32),
            self.semantics(both, MemorySemantics::WORKGROUP_MEMORY),
        ];
        self.b.effect(Op::ControlBarrier, None, operands);
    }

    /// A memory barrier before this one is the release. Vulkan wants the acquire after the wait.
    pub fn barrier(&mut self, scope: Scope) {
        self.control_barrier(scope);
        let released = MemorySemantics::from_bits_truncate(self.usage.fenced)
            - MemorySemantics::WORKGROUP_MEMORY;
        if !released.is_empty() {
            self.memory_barrier(scope, released, false);
        }
    }
}
