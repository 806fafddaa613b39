//! Identities that drop guards and range checks where the operands are known well enough.

use super::*;

impl Builder {
    /// A simpler way to get an instruction's result.
    pub(super) fn simplified(&mut self, op: Op, ty: Ty, operands: &[Id]) -> Option<Id> {
        match (op, operands) {
            (Op::Construct, _) => None,
            (_, &[a]) => self.simplify_unary(op, ty, a),
            (Op::UMin | Op::UMax | Op::SMin | Op::SMax, &[a, b]) => {
                self.simplify_extreme(op, ty, a, b)
            }
            (_, &[a, b]) if self.ty(a).kind != Kind::Float => self.simplify_binary(op, ty, a, b),
            (Op::Select, &[test, a, b]) => match self.known(test) {
                Some(truth) => Some(if truth != 0 { a } else { b }),
                None => (a == b).then_some(a),
            },
            _ => None,
        }
    }

    fn simplify_unary(&mut self, op: Op, ty: Ty, a: Id) -> Option<Id> {
        match (op, self.operation(a)) {
            (Op::Bitcast | Op::UResize | Op::SResize | Op::FResize, _) if self.ty(a) == ty => {
                Some(a)
            }
            (Op::Bitcast | Op::Not | Op::INeg, Some((inner, &[original])))
                if inner == op && self.ty(original) == ty =>
            {
                Some(original)
            }
            (Op::Extract(index), Some((Op::Construct, parts))) => Some(parts[index as usize]),
            (Op::SResize, _) if self.is_non_negative(a) => Some(self.pure(Op::UResize, ty, &[a])),
            _ => None,
        }
    }

    fn simplify_binary(&mut self, op: Op, ty: Ty, a: Id, b: Id) -> Option<Id> {
        use Op::*;
        let commutes = matches!(op, IAdd | IMul | And | Or | Xor | IEqual | IUnequal);
        if commutes && self.known(a).is_some() && self.known(b).is_none() {
            return Some(self.pure(op, ty, &[b, a]));
        }
        let unsigned = match op {
            SDiv => Some(UDiv),
            SLess => Some(ULess),
            SAtMost => Some(UAtMost),
            SShiftRight => Some(UShiftRight),
            _ => None,
        };
        if let Some(unsigned) = unsigned {
            let agree = self.is_non_negative(a) && (op == SShiftRight || self.is_non_negative(b));
            if agree {
                return Some(self.pure(unsigned, ty, &[a, b]));
            }
        }
        let most = self.bound(a);
        let with_constant = |this: &mut Builder, op, bits| {
            let constant = this.constant(ty, bits);
            this.pure(op, ty, &[a, constant])
        };
        Some(match (op, self.known(b)) {
            (IAdd | ISub | Or | Xor, Some(0)) => a,
            (ShiftLeft | UShiftRight | SShiftRight, Some(0)) => a,
            (IMul | UDiv | SDiv, Some(1)) => a,
            (IMul | And, Some(0)) => b,
            (Or, Some(mask)) if mask == ty.mask() => b,
            (And | Or, _) if a == b => a,
            (And, Some(mask)) if mask & mask.wrapping_add(1) == 0 && most <= mask => a,
            (URem, Some(divisor)) if most < divisor => a,
            (URem, Some(divisor)) if divisor.is_power_of_two() => {
                with_constant(self, And, divisor - 1)
            }
            (UDiv, Some(divisor)) if divisor.is_power_of_two() => {
                with_constant(self, UShiftRight, divisor.ilog2().into())
            }
            (ULess, Some(0)) => self.constant(ty, 0),
            (ULess | IUnequal, Some(limit)) if most < limit => self.constant(ty, 1),
            (UAtMost, Some(limit)) if most <= limit => self.constant(ty, 1),
            (UAtMost, _) if self.known(a) == Some(0) => self.constant(ty, 1),
            (IEqual, Some(other)) if most < other => self.constant(ty, 0),
            _ => return None,
        })
    }

    fn simplify_extreme(&mut self, op: Op, ty: Ty, a: Id, b: Id) -> Option<Id> {
        use Op::*;
        if matches!(op, SMin | SMax) && self.is_non_negative(a) && self.is_non_negative(b) {
            return Some(self.pure(if op == SMin { UMin } else { UMax }, ty, &[a, b]));
        }
        if op == UMin && self.known(b).is_some_and(|limit| self.bound(a) <= limit) {
            return Some(a);
        }
        // Specialization has no min or max, but it can compare and select.
        if !self.can_specialize(Op::Select, ty, &[a, b]) {
            return None;
        }
        let less = if matches!(op, SMin | SMax) { Op::SLess } else { Op::ULess };
        let a_is_less = self.pure(less, Ty::BOOL, &[a, b]);
        let arms = if matches!(op, SMin | UMin) { [a_is_less, a, b] } else { [a_is_less, b, a] };
        Some(self.pure(Op::Select, ty, &arms))
    }

    /// Whether a driver can do this while it builds a pipeline.
    pub(super) fn can_specialize(&self, op: Op, ty: Ty, operands: &[Id]) -> bool {
        use Op::*;
        let is_plain = |ty| ty == Ty::WORD || ty == Ty::BOOL;
        operands.iter().all(|id| self.is_specialized(*id) && is_plain(self.ty(*id)))
            && is_plain(ty)
            && matches!(
                op,
                IAdd | ISub
                    | IMul
                    | INeg
                    | UDiv
                    | URem
                    | SDiv
                    | Not
                    | And
                    | Or
                    | Xor
                    | ShiftLeft
                    | UShiftRight
                    | SShiftRight
                    | IEqual
                    | IUnequal
                    | ULess
                    | UAtMost
                    | SLess
                    | SAtMost
                    | Select
            )
    }
}
