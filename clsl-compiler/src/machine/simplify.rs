//! Identities that drop guards and range checks where the operands are known well enough.

use super::*;

impl Builder {
    /// A simpler way to get an instruction's result.
    pub(super) fn simplified(&mut self, opcode: Opcode, ty: Ty, operands: &[Id]) -> Option<Id> {
        match (opcode, operands) {
            (Opcode::Core(op), &[a]) => self.simplify_unary(op, ty, a),
            (Opcode::Core(Op::CompositeConstruct), _) => None,
            (Opcode::Core(op), &[a, b]) if self.ty(a).kind != Kind::Float => {
                self.simplify_binary(op, ty, a, b)
            }
            (Opcode::Core(Op::Select), &[test, a, b]) => match self.known(test) {
                Some(truth) => Some(if truth != 0 { a } else { b }),
                None => (a == b).then_some(a),
            },
            (Opcode::Glsl(function), &[a, b]) if ty.kind == Kind::Int => {
                self.simplify_extreme(function, ty, a, b)
            }
            _ => None,
        }
    }

    fn simplify_unary(&mut self, op: Op, ty: Ty, a: Id) -> Option<Id> {
        match (op, self.operation(a)) {
            (Op::Bitcast | Op::UConvert | Op::SConvert | Op::FConvert, _) if self.ty(a) == ty => {
                Some(a)
            }
            (Op::Bitcast | Op::LogicalNot | Op::SNegate | Op::Not, Some((inner, &[original])))
                if inner == Opcode::Core(op) && self.ty(original) == ty =>
            {
                Some(original)
            }
            (Op::SConvert, _) if self.is_non_negative(a) => {
                Some(self.pure(Opcode::Core(Op::UConvert), ty, &[a]))
            }
            _ => None,
        }
    }

    fn simplify_binary(&mut self, op: Op, ty: Ty, a: Id, b: Id) -> Option<Id> {
        use Op::*;
        let commutes = matches!(
            op,
            IAdd | IMul
                | BitwiseAnd
                | BitwiseOr
                | BitwiseXor
                | LogicalAnd
                | LogicalOr
                | IEqual
                | INotEqual
        );
        if commutes && self.known(a).is_some() && self.known(b).is_none() {
            return Some(self.pure(Opcode::Core(op), ty, &[b, a]));
        }
        let unsigned = match op {
            SDiv => Some(UDiv),
            SLessThan => Some(ULessThan),
            SLessThanEqual => Some(ULessThanEqual),
            ShiftRightArithmetic => Some(ShiftRightLogical),
            _ => None,
        };
        if let Some(unsigned) = unsigned {
            let agree =
                self.is_non_negative(a) && (op == ShiftRightArithmetic || self.is_non_negative(b));
            if agree {
                return Some(self.pure(Opcode::Core(unsigned), ty, &[a, b]));
            }
        }
        let most = self.bound(a);
        let with_constant = |this: &mut Builder, op, bits| {
            let constant = this.constant(ty, bits);
            this.pure(Opcode::Core(op), ty, &[a, constant])
        };
        Some(match (op, self.known(b)) {
            (IAdd | ISub | BitwiseOr | BitwiseXor | LogicalOr, Some(0)) => a,
            (ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic, Some(0)) => a,
            (IMul | UDiv | SDiv | LogicalAnd, Some(1)) => a,
            (IMul | BitwiseAnd | LogicalAnd, Some(0)) | (LogicalOr, Some(1)) => b,
            (LogicalAnd | LogicalOr | BitwiseAnd | BitwiseOr, _) if a == b => a,
            (BitwiseAnd, Some(mask)) if mask & mask.wrapping_add(1) == 0 && most <= mask => a,
            (UMod, Some(divisor)) if most < divisor => a,
            (UMod, Some(divisor)) if divisor.is_power_of_two() => {
                with_constant(self, BitwiseAnd, divisor - 1)
            }
            (UDiv, Some(divisor)) if divisor.is_power_of_two() => {
                with_constant(self, ShiftRightLogical, divisor.ilog2().into())
            }
            (ULessThan, Some(0)) => self.constant(ty, 0),
            (ULessThan | INotEqual, Some(limit)) if most < limit => self.constant(ty, 1),
            (ULessThanEqual, Some(limit)) if most <= limit => self.constant(ty, 1),
            (ULessThanEqual, _) if self.known(a) == Some(0) => self.constant(ty, 1),
            (IEqual, Some(other)) if most < other => self.constant(ty, 0),
            _ => return None,
        })
    }

    fn simplify_extreme(&mut self, function: GlslStd450Op, ty: Ty, a: Id, b: Id) -> Option<Id> {
        use GlslStd450Op::*;
        if matches!(function, SMin | SMax) && self.is_non_negative(a) && self.is_non_negative(b) {
            return Some(self.pure(
                Opcode::Glsl(if function == SMin { UMin } else { UMax }),
                ty,
                &[a, b],
            ));
        }
        if function == UMin && self.known(b).is_some_and(|limit| self.bound(a) <= limit) {
            return Some(a);
        }
        // Specialization has no min or max, but it can compare and select.
        if !self.can_specialize(Op::Select, ty, &[a, b]) {
            return None;
        }
        let less = if matches!(function, SMin | SMax) { Op::SLessThan } else { Op::ULessThan };
        let a_is_less = self.pure(Opcode::Core(less), Ty::BOOL, &[a, b]);
        let arms =
            if matches!(function, SMin | UMin) { [a_is_less, a, b] } else { [a_is_less, b, a] };
        Some(self.pure(Opcode::Core(Op::Select), ty, &arms))
    }

    /// Whether `OpSpecConstantOp` can do this, as `docs/spirv.md` limits it.
    pub(super) fn can_specialize(&self, op: Op, ty: Ty, operands: &[Id]) -> bool {
        let is_plain = |ty| ty == Ty::WORD || ty == Ty::BOOL;
        operands.iter().all(|id| self.is_specialized(*id) && is_plain(self.ty(*id)))
            && is_plain(ty)
            && !matches!(op, Op::BitCount | Op::BitReverse)
    }
}
