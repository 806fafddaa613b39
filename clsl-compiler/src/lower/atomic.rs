//! Atomics.

use super::Lowerer;
use super::address::Address;
use crate::tree::{self, AtomicKind, Place, Root, ValueId};
use clsl_ir::{Build, Combiner, Intent, Num, Op, Order, by_type};

impl Lowerer<'_> {
    pub(super) fn atomic(
        &mut self,
        kind: AtomicKind,
        place: &Place,
        operands: &[ValueId],
        order: tree::Order,
    ) -> Vec<Num> {
        let intent =
            if kind == AtomicKind::Load { Intent::AtomicRead } else { Intent::AtomicWrite };
        let address = self.address(place, intent);
        let (scalar, _) = self.number_type(&address);
        let operands: Vec<Num> = operands.iter().map(|operand| self.scalar(*operand)).collect();
        let (order, is_real) = (Order::new(order.acquires, order.releases), self.is_no_helper());
        let runs = self.b.and(address.is_in_range, is_real);
        self.choose(runs.id, |this, runs| {
            let old =
                runs.then(|| this.atomic_in_range(kind, &address, &operands, order)).flatten();
            vec![old.unwrap_or_else(|| this.b.number(scalar, 0))]
        })
    }

    /// Gives the old value, unless it only stores.
    fn atomic_in_range(
        &mut self,
        kind: AtomicKind,
        address: &Address,
        operands: &[Num],
        order: Order,
    ) -> Option<Num> {
        use Combiner::*;
        let (scalar, _) = self.number_type(address);
        let pointer = match address.root {
            Root::Buffer(binding) => self.buffer_pointer(binding, address, 0, scalar.into()),
            _ => self.scalar_pointer(address, 0),
        };
        let mut values = Vec::from_iter(operands.iter().map(|operand| operand.id));
        let combining = |choices| Op::Atomic(by_type(scalar, choices), order);
        let op = match kind {
            AtomicKind::Store => {
                self.b.effect(Op::AtomicStore(order), Some(pointer), &values);
                return None;
            }
            AtomicKind::Load => Op::AtomicLoad(order),
            AtomicKind::Exchange => Op::AtomicExchange(order),
            AtomicKind::CompareAndSwap => Op::CompareAndSwap(order),
            AtomicKind::Add => combining([FAdd, IAdd, IAdd]),
            AtomicKind::Subtract if scalar.is_float() => {
                values[0] = self.b.negate(operands[0]).id;
                Op::Atomic(FAdd, order)
            }
            AtomicKind::Subtract => Op::Atomic(ISub, order),
            AtomicKind::Min => combining([FMin, SMin, UMin]),
            AtomicKind::Max => combining([FMax, SMax, UMax]),
            AtomicKind::And => Op::Atomic(And, order),
            AtomicKind::Or => Op::Atomic(Or, order),
            AtomicKind::Xor => Op::Atomic(Xor, order),
        };
        Some(Num { id: self.b.query(op, scalar.into(), Some(pointer), &values), scalar })
    }
}
