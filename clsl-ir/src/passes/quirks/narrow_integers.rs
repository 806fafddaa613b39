//! Does the arithmetic of 8- and 16-bit integers in 32-bit words.
//!
//! NVIDIA's driver keeps them in words too, but after a negation or before a bit count it can forget
//! what overflowed. Here a word always holds just the number's own bits, with zeros above.

use crate::build::{Builder, Edit};
use crate::code::{Effect, Function, Id, Instruction, Kind, Op, Storage, Ty};
use std::collections::BTreeMap;

fn is_narrow(ty: Ty) -> bool {
    ty.kind == Kind::Int && ty.bits < 32 && ty.width == 1
}

pub fn is_met(function: &Function) -> bool {
    function.any(|instruction| instruction.result.is_some_and(|id| is_narrow(function.ty(id))))
}

pub fn run(function: &mut Function) {
    let mut widener = Widener { words: BTreeMap::new(), is_widened: Vec::new() };
    for variable in &mut function.variables {
        let is_widened = variable.storage == Storage::Local
            && variable.length.is_none()
            && is_narrow(variable.element);
        if is_widened {
            variable.element = Ty::WORD;
        }
        widener.is_widened.push(is_widened);
    }
    function.edit(&mut |b, instruction| widener.widen(b, instruction));
}

struct Widener {
    /// The word that holds each narrow value that has been made of one.
    words: BTreeMap<Id, Id>,
    /// For each variable, whether it has become a word.
    is_widened: Vec<bool>,
}

impl Widener {
    fn widen(&mut self, b: &mut Builder, instruction: &mut Instruction) -> Edit {
        let (op, result) = (instruction.op, instruction.result.map(|id| b.ty(id)));
        let local =
            instruction.target.filter(|pointer| self.is_widened[pointer.variable.0 as usize]);
        let word = match (local, result) {
            (Some(_), None) => {
                instruction.operands[0] = self.operand(b, instruction.operands[0], false);
                return Edit::Keep;
            }
            (Some(pointer), Some(_)) => b.load(pointer),
            (None, Some(ty)) if is_arithmetic(op) => {
                if !is_narrow(ty) && !instruction.operands.iter().any(|id| is_narrow(b.ty(*id))) {
                    return Edit::Keep;
                }
                let widen = |id: &Id| self.operand(b, *id, reads_signs(op));
                let operands = Vec::from_iter(instruction.operands.iter().map(widen));
                if !is_narrow(ty) {
                    return Edit::Replace(b.pure(op, ty, &operands));
                }
                let (word, mask) =
                    (b.pure(op, Ty::WORD, &operands), b.constant(Ty::WORD, ty.mask()));
                b.pure(Op::And, Ty::WORD, &[word, mask])
            }
            _ => return Edit::Keep,
        };
        // The narrow value is for whatever stores it.
        let narrow = b.pure(Op::UResize, result.unwrap_or(Ty::WORD), &[word]);
        if !b.is_specialized(narrow) {
            self.words.insert(narrow, word);
        }
        Edit::Replace(narrow)
    }

    fn operand(&self, b: &mut Builder, value: Id, is_signed: bool) -> Id {
        let ty = b.ty(value);
        if !is_narrow(ty) {
            return value;
        }
        let known = self.words.get(&value).copied();
        let word = known.unwrap_or_else(|| b.pure(Op::UResize, Ty::WORD, &[value]));
        if is_signed { b.pure(Op::SignExtend(ty.bits.into()), Ty::WORD, &[word]) } else { word }
    }
}

/// Whatever else is pure only moves bits about, and keeps its narrow operands.
fn is_arithmetic(op: Op) -> bool {
    op.effect() == Effect::Pure && !matches!(op, Op::Bitcast | Op::Construct | Op::Extract(_))
}

fn reads_signs(op: Op) -> bool {
    use Op::*;
    matches!(op, SDiv | SShiftRight | SLess | SAtMost | SMin | SMax | SResize | SToFloat)
}
