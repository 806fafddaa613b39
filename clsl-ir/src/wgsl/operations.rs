//! What each operation that names no variable is in WGSL.

use super::expression::{Expression, type_name};
use super::writer::Writer;
use crate::code::{Combiner, Id, Kind, Op, Packing, Ty};

impl Writer<'_> {
    /// The result, of type `to`, of a pure operation.
    pub fn pure(&mut self, op: Op, ids: &[Id], to: Ty) -> Expression {
        let from = self.function.ty(ids[0]);
        let mut operands = self.operands(op, ids);
        // What is left to fold has no value, or one that WGSL would refuse.
        if op != Op::Construct && operands.iter().all(|operand| operand.is_constant) {
            operands[0] = self.late(operands[0].clone(), from);
        }
        if let Some(operator) = operator(op, from.kind == Kind::Bool) {
            let result = operands[0].binary(operator, &operands[1]);
            return if to.kind == Kind::Bool { result.signed(false) } else { result };
        }
        if let Some(function) = function(op) {
            return Expression::call(function, &operands);
        }
        let (first, gives_sign) = (&operands[0], to.kind == Kind::Signed);
        match op {
            Op::Freeze => first.clone(),
            Op::IMulAdd | Op::FMulAdd => first.binary("*", &operands[1]).binary("+", &operands[2]),
            Op::INeg => Expression::literal(to, 0, false).binary("-", first),
            Op::FNeg => first.unary("-"),
            Op::Not => first.unary(if to.kind == Kind::Bool { "!" } else { "~" }),
            // naga's `!=` is false of a NaN.
            Op::FUnequal => first.binary("==", &operands[1]).unary("!"),
            Op::Select => {
                operands.reverse();
                Expression::call("select", &operands)
            }
            Op::SignExtend(bits) => {
                operands.extend([0, bits].map(|n| Expression::literal(Ty::WORD, n.into(), false)));
                Expression::call("extractBits", &operands)
            }
            Op::SResize | Op::FloatToS => {
                Expression::call(&type_name(to, true), &operands).signed(true)
            }
            Op::UResize
            | Op::FResize
            | Op::UToFloat
            | Op::SToFloat
            | Op::FloatToU
            | Op::Construct => {
                Expression::call(&type_name(to, false), &operands).signed(gives_sign)
            }
            Op::Bitcast if from.kind != Kind::Float && to.kind != Kind::Float => first.clone(),
            Op::Bitcast => {
                let cast = format!("bitcast<{}>", type_name(to, false));
                Expression::call(&cast, &operands).signed(gives_sign)
            }
            Op::Extract(index) => first.component(index),
            _ => {
                // The test of the first operand for a NaN costs nothing if it is a constant.
                if ids.len() == 2 && self.known(ids[1]).is_some() {
                    operands.reverse();
                }
                let call = Expression::call(&self.helper_for(op, from), &operands);
                Expression { is_constant: false, ..call }
            }
        }
    }

    fn operands(&mut self, op: Op, ids: &[Id]) -> Vec<Expression> {
        use Op::*;
        let is_signed = matches!(
            op,
            SDiv | SShiftRight | SLess | SAtMost | SMin | SMax | SResize | SToFloat | SignExtend(_)
        );
        let ty = self.function.ty(ids[0]);
        match op {
            Bitcast | Extract(_) => vec![self.take(ids[0])],
            ShiftLeft | UShiftRight | SShiftRight => {
                let count = match self.known(ids[1]).filter(|count| *count < ty.bits.into()) {
                    Some(count) => Expression::literal(Ty::WORD, count, false),
                    None if ty.bits == 32 => self.take_if(ids[1], |_| false),
                    None => Expression::call("u32", &[self.take_if(ids[1], |_| false)]),
                };
                vec![self.take_as(ids[0], is_signed), count]
            }
            UDiv | URem | SDiv if self.known(ids[1]) == Some(0) => {
                let zero = self.take_as(ids[1], is_signed);
                vec![self.take_as(ids[0], is_signed), self.late(zero, ty)]
            }
            _ => ids.iter().map(|id| self.take_as(*id, is_signed)).collect(),
        }
    }

    /// The result of an operation that takes nothing.
    pub fn given(&mut self, op: Op) -> Expression {
        let (built_in, name, ty, component) = match op {
            Op::LaunchGlobalId(axis) => {
                ("global_invocation_id", "globalId", "vec3<u32>", Some(axis))
            }
            Op::LaunchWorkgroupId(axis) => ("workgroup_id", "workgroupId", "vec3<u32>", Some(axis)),
            Op::LaunchWorkgroupCount(axis) => {
                ("num_workgroups", "workgroupCount", "vec3<u32>", Some(axis))
            }
            Op::LocalId(axis) => ("local_invocation_id", "localId", "vec3<u32>", Some(axis)),
            Op::FragCoord(component) => ("position", "fragCoord", "vec4<f32>", Some(component)),
            Op::LocalIndex => ("local_invocation_index", "localIndex", "u32", None),
            Op::SubgroupSize => ("subgroup_size", "subgroupSize", "u32", None),
            Op::SubgroupCount => ("num_subgroups", "subgroupCount", "u32", None),
            Op::SubgroupId => ("subgroup_id", "subgroupId", "u32", None),
            Op::Lane => ("subgroup_invocation_id", "subgroupLane", "u32", None),
            Op::VertexIndex => ("vertex_index", "vertexIndex", "u32", None),
            Op::InstanceIndex => ("instance_index", "instanceIndex", "u32", None),
            Op::FrontFacing => ("front_facing", "isFrontFacing", "bool", None),
            Op::BeganAsHelper => ("sample_mask", "sampleMask", "u32", None),
            _ => unreachable!("a pass has replaced `{op}`"),
        };
        self.built_ins.insert(format!("@builtin({built_in}) {name}: {ty}"));
        let whole = Expression::name(name);
        match component {
            Some(index) => whole.component(index),
            // WGSL does not say which invocations are helpers, but they cover no sample.
            None if op == Op::BeganAsHelper => whole.binary("==", &Expression::name("0u")),
            None => whole,
        }
    }

    /// The result of an operation that other invocations take part in.
    pub fn collective(&mut self, op: Op, ids: &[Id]) -> Expression {
        let is_signed = matches!(op, Op::Reduce(Combiner::SMin | Combiner::SMax));
        let mut operands = vec![self.take_as(ids[0], is_signed)];
        let function = match op {
            Op::Reduce(combiner) => format!("subgroup{}", combiner_name(combiner)),
            Op::InclusiveScan(combiner) => format!("subgroupInclusive{}", combiner_name(combiner)),
            Op::ExclusiveScan(combiner) => format!("subgroupExclusive{}", combiner_name(combiner)),
            Op::QuadSwap => {
                let direction = ["X", "Y", "Diagonal"][self.constants.get(ids[1]) as usize];
                return Expression::call(&format!("quadSwap{direction}"), &operands);
            }
            _ => function(op).unwrap_or_else(|| unreachable!("a pass has replaced `{op}`")).into(),
        };
        operands.extend(ids.get(1).map(|lane| self.take_if(*lane, |lane| lane < 128)));
        Expression::call(&function, &operands)
    }
}

/// How the names of WGSL's atomics and subgroup operations end.
pub fn combiner_name(combiner: Combiner) -> &'static str {
    use Combiner::*;
    match combiner {
        IAdd | FAdd => "Add",
        ISub => "Sub",
        IMul | FMul => "Mul",
        UMin | SMin | FMin => "Min",
        UMax | SMax | FMax => "Max",
        And => "And",
        Or => "Or",
        Xor => "Xor",
    }
}

fn operator(op: Op, is_of_bools: bool) -> Option<&'static str> {
    Some(match op {
        Op::IAdd | Op::FAdd => "+",
        Op::ISub | Op::FSub => "-",
        Op::IMul | Op::FMul => "*",
        Op::UDiv | Op::SDiv | Op::FDiv => "/",
        Op::URem => "%",
        Op::And => "&",
        Op::Or => "|",
        Op::Xor if is_of_bools => "!=",
        Op::Xor => "^",
        Op::ShiftLeft => "<<",
        Op::UShiftRight | Op::SShiftRight => ">>",
        Op::IEqual | Op::FEqual => "==",
        Op::IUnequal => "!=",
        Op::ULess | Op::SLess | Op::FLess => "<",
        Op::UAtMost | Op::SAtMost | Op::FAtMost => "<=",
        _ => return None,
    })
}

/// The built-in function that takes just the operation's operands, if there is one.
fn function(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::UMin | Op::SMin => "min",
        Op::UMax | Op::SMax => "max",
        Op::BitCount => "countOneBits",
        Op::BitReverse => "reverseBits",
        Op::LowestBit => "firstTrailingBit",
        Op::HighestBit => "firstLeadingBit",
        Op::Fma => "fma",
        Op::FAbs => "abs",
        Op::Floor => "floor",
        Op::Ceil => "ceil",
        Op::Trunc => "trunc",
        Op::RoundEven => "round",
        Op::Sqrt => "sqrt",
        Op::InverseSqrt => "inverseSqrt",
        Op::Exp => "exp",
        Op::Exp2 => "exp2",
        Op::Log => "log",
        Op::Log2 => "log2",
        Op::Pow => "pow",
        Op::Sin => "sin",
        Op::Cos => "cos",
        Op::Tan => "tan",
        Op::Asin => "asin",
        Op::Acos => "acos",
        Op::Atan => "atan",
        Op::Atan2 => "atan2",
        Op::Sinh => "sinh",
        Op::Cosh => "cosh",
        Op::Tanh => "tanh",
        Op::Pack(Packing::Unorm4x8) => "pack4x8unorm",
        Op::Pack(Packing::Snorm4x8) => "pack4x8snorm",
        Op::Pack(Packing::Unorm2x16) => "pack2x16unorm",
        Op::Pack(Packing::Snorm2x16) => "pack2x16snorm",
        Op::Pack(Packing::Half2x16) => "pack2x16float",
        Op::Unpack(Packing::Unorm4x8) => "unpack4x8unorm",
        Op::Unpack(Packing::Snorm4x8) => "unpack4x8snorm",
        Op::Unpack(Packing::Unorm2x16) => "unpack2x16unorm",
        Op::Unpack(Packing::Snorm2x16) => "unpack2x16snorm",
        Op::Unpack(Packing::Half2x16) => "unpack2x16float",
        Op::All => "subgroupAll",
        Op::Any => "subgroupAny",
        Op::Ballot => "subgroupBallot",
        Op::Broadcast => "subgroupBroadcast",
        Op::BroadcastFirst => "subgroupBroadcastFirst",
        Op::Shuffle => "subgroupShuffle",
        Op::ShuffleXor => "subgroupShuffleXor",
        Op::ShuffleUp => "subgroupShuffleUp",
        Op::ShuffleDown => "subgroupShuffleDown",
        Op::QuadBroadcast => "quadBroadcast",
        Op::Dfdx => "dpdx",
        Op::Dfdy => "dpdy",
        Op::Fwidth => "fwidth",
        _ => return None,
    })
}
