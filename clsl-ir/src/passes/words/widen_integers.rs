//! Keeps every 8- and 16-bit integer in a word, with zeros above its own bits. WGSL has neither.
//!
//! No buffer may be viewed as such integers by now.

use crate::build::{Builder, Edit};
use crate::code::*;
use std::collections::BTreeMap;

fn is_narrow(ty: Ty) -> bool {
    ty.kind == Kind::Int && ty.bits < 32
}

fn widened(ty: Ty) -> Ty {
    if is_narrow(ty) { Ty { bits: 32, ..ty } } else { ty }
}

pub fn run(function: &mut Function) {
    if !function.values.iter().any(|value| is_narrow(value.ty)) {
        return;
    }
    // The types that each instruction on narrow integers had: its first operand's, and its result's.
    let mut types = BTreeMap::new();
    each_instruction(&function.body, &mut |instruction| {
        if let (Some(result), Some(first)) = (instruction.result, instruction.operands.first()) {
            let (from, to) = (function.ty(*first), function.ty(result));
            if is_narrow(from) || is_narrow(to) {
                types.insert(result, (from, to));
            }
        }
    });
    function.values.iter_mut().for_each(|value| value.ty = widened(value.ty));
    function.variables.iter_mut().for_each(|variable| variable.element = widened(variable.element));
    function.edit(&mut |b, instruction| match instruction.result.and_then(|id| types.get(&id)) {
        Some(&(from, to)) => Edit::Replace(widen(b, instruction, from, to)),
        None => Edit::Keep,
    });
}

fn widen(b: &mut Builder, instruction: &Instruction, from: Ty, to: Ty) -> Id {
    let (op, mut operands) = (instruction.op, instruction.operands.clone());
    if op == Op::Bitcast {
        return through_halves(b, operands[0], to);
    }
    if reads_signs(op) && is_narrow(from) {
        let signed = if op == Op::SShiftRight { 1 } else { operands.len() };
        for operand in &mut operands[..signed] {
            *operand = b.pure(Op::SignExtend(from.bits.into()), Ty::WORD, &[*operand]);
        }
    }
    let word = match op.effect() {
        Effect::Pure => b.pure(op, widened(to), &operands),
        _ => b.query(op, widened(to), instruction.target, &operands),
    };
    if !is_narrow(to) || stays_in_range(op) {
        return word;
    }
    let mask = b.constant(Ty::WORD, to.mask());
    b.pure(Op::And, Ty::WORD, &[word, mask])
}

/// A `:half` from its bits, or its bits from it. WGSL casts only between a word and two of them.
fn through_halves(b: &mut Builder, operand: Id, to: Ty) -> Id {
    let half = Ty { kind: Kind::Float, bits: 16, width: 1 };
    if let Some(bits) = b.known(operand) {
        return b.constant(widened(to), bits);
    }
    if to == half {
        let pair = b.pure(Op::Bitcast, half.with_width(2), &[operand]);
        return b.extract(pair, 0);
    }
    let zero = b.constant(half, 0);
    let pair = b.construct(&[operand, zero]);
    b.pure(Op::Bitcast, Ty::WORD, &[pair])
}

fn reads_signs(op: Op) -> bool {
    use Op::*;
    matches!(op, SDiv | SShiftRight | SLess | SAtMost | SMin | SMax | SResize | SToFloat)
        || matches!(op, Reduce(Combiner::SMin | Combiner::SMax))
}

/// Whether operands with zeros above give a result with zeros above.
fn stays_in_range(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        UDiv | URem | UMin | UMax | And | Or | Xor | UShiftRight | Select | Construct | Extract(_)
    )
}
