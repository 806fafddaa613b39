//! What each operation is in SPIR-V.

use super::Writer;
use super::globals::{TypeKey, storage_class};
use crate::code::{
    Combiner, Instruction, Kind, Memory, Op, Order, Packing, Pointer, Scope, Storage, Ty,
};
use crate::interface::Stage;
use crate::passes::Instructions;
use rspirv::spirv::{
    self, BuiltIn, Decoration, GlslStd450Op as Glsl, GroupOperation, ImageOperands, MemoryAccess,
    MemorySemantics, Op as Core, Word,
};

impl Writer<'_> {
    pub(super) fn step(&mut self, instruction: &Instruction) {
        let mut operands = Vec::with_capacity(instruction.operands.len() + 4);
        if let Some(pointer) = instruction.target {
            operands.push(self.target(pointer));
        }
        for id in &instruction.operands {
            operands.push(self.value(*id));
        }
        let ty = instruction.result.map(|id| self.function.ty(id));
        let op = self.translate(instruction, ty.unwrap_or(Ty::WORD), &mut operands);
        let (Some(result), Some(ty)) = (instruction.result, ty) else {
            return self.put(op, &operands);
        };
        let ty = self.value_type(ty);
        let id = self.compute(op, ty, &operands);
        self.values[result.0 as usize] = id;
        if instruction.precise {
            self.decorate(id, Decoration::NoContraction, None);
        }
    }

    /// The instruction that gives the result, of type `ty`. It changes `operands` to that one's, and
    /// writes whatever must come before it.
    pub(super) fn translate(
        &mut self,
        instruction: &Instruction,
        ty: Ty,
        operands: &mut Vec<Word>,
    ) -> Core {
        let op = instruction.op;
        let is_of_bools =
            instruction.operands.first().is_some_and(|id| self.function.ty(*id).kind == Kind::Bool);
        if self.has_vulkan_model()
            && matches!(op, Op::Load | Op::Store)
            && self.is_seen(instruction)
        {
            operands.push(MemoryAccess::NON_PRIVATE_POINTER.bits());
        }
        if let Some(core) = same_operands(op, is_of_bools) {
            return core;
        }
        if let Some(core) = self.on_fragments(instruction, ty, operands) {
            return core;
        }
        if let Some(function) = extended(op) {
            let set = *self.glsl.get_or_insert_with(|| self.module.ext_inst_import("GLSL.std.450"));
            operands.splice(..0, [set, function as Word]);
            return Core::ExtInst;
        }
        if let Some((built_in, component)) = built_in(op) {
            return self.read_built_in(built_in, component, ty, operands);
        }
        if let Some((core, operation)) = across_subgroup(op) {
            let scope = self.scope(Scope::Subgroup);
            operands.splice(..0, [scope].into_iter().chain(operation.map(|kind| kind as Word)));
            return core;
        }
        if let Some(order) = op.atomic_order() {
            return self.atomic(instruction, order, operands);
        }
        self.translate_other(op, ty, operands)
    }

    /// Whether an order can show what `instruction` accesses to another invocation.
    fn is_seen(&self, instruction: &Instruction) -> bool {
        match self.function.storage(instruction) {
            Some(Storage::Buffer(number)) => {
                self.program.binding(number).is_some_and(|it| it.is_coherent)
            }
            storage => storage == Some(Storage::Shared),
        }
    }

    fn translate_other(&mut self, op: Op, ty: Ty, operands: &mut Vec<Word>) -> Core {
        match op {
            // spirv-opt, which some drivers run, folds GLSL's own as unsigned if their type is.
            Op::SMin | Op::SMax => {
                let truth = self.value_type(Ty::BOOL);
                let is_less = self.compute(Core::SLessThan, truth, operands);
                if op == Op::SMax {
                    operands.reverse();
                }
                operands.insert(0, is_less);
                Core::Select
            }
            Op::UMulHigh => {
                let pair = self.type_of(TypeKey::WordPair);
                *operands = vec![self.compute(Core::UMulExtended, pair, operands), 1];
                Core::CompositeExtract
            }
            Op::PackedDot(signed) => {
                self.instructions |= Instructions::PACKED_DOT;
                operands.push(spirv::PackedVectorFormat::PackedVectorFormat4x8Bit as Word);
                [Core::UDot, Core::SUDot, Core::SDot][signed as usize]
            }
            Op::IMulAdd | Op::FMulAdd => {
                let [multiply, add] = if op == Op::IMulAdd {
                    [Core::IMul, Core::IAdd]
                } else {
                    [Core::FMul, Core::FAdd]
                };
                let ty = self.value_type(ty);
                *operands = vec![self.compute(multiply, ty, &operands[..2]), operands[2]];
                add
            }
            Op::SignExtend(bits) => {
                operands.extend([self.word(0), self.word(bits)]);
                Core::BitFieldSExtract
            }
            Op::Extract(component) => {
                operands.push(component);
                Core::CompositeExtract
            }
            Op::BoundLength => {
                operands.push(0);
                Core::ArrayLength
            }
            Op::ImageSize => {
                self.queries_images = true;
                Core::ImageQuerySize
            }
            Op::SampleLevel => {
                operands.insert(2, ImageOperands::LOD.bits());
                Core::ImageSampleExplicitLod
            }
            Op::Barrier(scope) => {
                let scope = self.scope(scope);
                *operands = vec![scope, scope, self.semantics(Order::AcqRel, Memory::SHARED)];
                Core::ControlBarrier
            }
            Op::Fence(scope, memory, order) => {
                *operands = vec![self.scope(scope), self.semantics(order, memory)];
                Core::MemoryBarrier
            }
            _ => unreachable!("a pass has replaced `{op}`"),
        }
    }

    fn read_built_in(
        &mut self,
        built_in: BuiltIn,
        component: Option<(u32, u32)>,
        ty: Ty,
        operands: &mut Vec<Word>,
    ) -> Core {
        let whole = ty.with_width(component.map_or(1, |(_, width)| width));
        *operands = vec![self.built_in(built_in, whole)];
        let Some((index, _)) = component else { return Core::Load };
        let whole = self.value_type(whole);
        *operands = vec![self.compute(Core::Load, whole, operands), index];
        Core::CompositeExtract
    }

    fn atomic(
        &mut self,
        instruction: &Instruction,
        order: Order,
        operands: &mut Vec<Word>,
    ) -> Core {
        let is_shared = self.function.storage(instruction) == Some(Storage::Shared);
        let scope = self.scope(if is_shared { Scope::Workgroup } else { Scope::Device });
        if let Op::CompareAndSwap(_) = instruction.op {
            operands.swap(1, 2);
            operands.insert(1, self.semantics(order.on_failure(), Memory::all()));
        }
        operands.splice(1..1, [scope, self.semantics(order, Memory::all())]);
        match instruction.op {
            Op::AtomicLoad(_) => Core::AtomicLoad,
            Op::AtomicStore(_) => Core::AtomicStore,
            Op::AtomicExchange(_) => Core::AtomicExchange,
            Op::Atomic(combiner, _) => combining(combiner).0,
            _ => Core::AtomicCompareExchange,
        }
    }

    pub(super) fn scope(&mut self, scope: Scope) -> Word {
        self.word(match scope {
            Scope::Subgroup => spirv::Scope::Subgroup,
            Scope::Workgroup => spirv::Scope::Workgroup,
            Scope::Device => spirv::Scope::Device,
        } as u32)
    }

    /// What is relaxed names no memory, and only a compute shader has shared memory to name.
    fn semantics(&mut self, order: Order, memory: Memory) -> Word {
        let mut semantics = match order {
            Order::Relaxed => return self.word(0),
            Order::Acquire => MemorySemantics::ACQUIRE,
            Order::Release => MemorySemantics::RELEASE,
            Order::AcqRel => MemorySemantics::ACQUIRE_RELEASE,
        };
        let has_shared = memory.contains(Memory::SHARED) && self.program.stage == Stage::Compute;
        semantics.set(MemorySemantics::UNIFORM_MEMORY, memory.contains(Memory::BUFFERS));
        semantics.set(MemorySemantics::IMAGE_MEMORY, memory.contains(Memory::IMAGES));
        semantics.set(MemorySemantics::WORKGROUP_MEMORY, has_shared);
        semantics.set(MemorySemantics::MAKE_VISIBLE, self.has_vulkan_model() && order.acquires());
        semantics.set(MemorySemantics::MAKE_AVAILABLE, self.has_vulkan_model() && order.releases());
        self.word(semantics.bits())
    }

    /// The pointer to a place, or the image in an image's variable.
    fn target(&mut self, pointer: Pointer) -> Word {
        let (base, variable) =
            (self.variable(pointer.variable), self.function.variable(pointer.variable));
        if let Storage::Image(_) = variable.storage {
            let ty = self.content_type(variable);
            return self.compute(Core::Load, ty, &[base]);
        }
        let Some(element) = pointer.element else { return base };
        let mut operands = vec![base];
        if matches!(
            variable.storage,
            Storage::Buffer(_) | Storage::UniformBlock | Storage::PushedBlock
        ) {
            operands.push(self.word(0));
        }
        operands.push(self.value(element));
        if let Some(component) = pointer.component {
            operands.push(self.value(component));
        }
        let pointee = self.value_type(variable.pointee(pointer));
        let ty = self.type_of(TypeKey::Pointer(storage_class(variable.storage), pointee));
        self.compute(Core::AccessChain, ty, &operands)
    }
}

/// The instruction that takes just the operation's target and operands, if there is one.
pub(super) fn same_operands(op: Op, is_of_bools: bool) -> Option<Core> {
    Some(match op {
        Op::Not if is_of_bools => Core::LogicalNot,
        Op::And if is_of_bools => Core::LogicalAnd,
        Op::Or if is_of_bools => Core::LogicalOr,
        Op::Xor | Op::IUnequal if is_of_bools => Core::LogicalNotEqual,
        Op::IEqual if is_of_bools => Core::LogicalEqual,
        Op::IAdd => Core::IAdd,
        Op::ISub => Core::ISub,
        Op::IMul => Core::IMul,
        Op::INeg => Core::SNegate,
        Op::UDiv => Core::UDiv,
        Op::URem => Core::UMod,
        Op::SDiv => Core::SDiv,
        Op::Not => Core::Not,
        Op::And => Core::BitwiseAnd,
        Op::Or => Core::BitwiseOr,
        Op::Xor => Core::BitwiseXor,
        Op::ShiftLeft => Core::ShiftLeftLogical,
        Op::UShiftRight => Core::ShiftRightLogical,
        Op::SShiftRight => Core::ShiftRightArithmetic,
        Op::BitCount => Core::BitCount,
        Op::BitReverse => Core::BitReverse,
        Op::IEqual => Core::IEqual,
        Op::IUnequal => Core::INotEqual,
        Op::ULess => Core::ULessThan,
        Op::UAtMost => Core::ULessThanEqual,
        Op::SLess => Core::SLessThan,
        Op::SAtMost => Core::SLessThanEqual,
        Op::Select => Core::Select,
        Op::FAdd => Core::FAdd,
        Op::FSub => Core::FSub,
        Op::FMul => Core::FMul,
        Op::FDiv => Core::FDiv,
        Op::FNeg => Core::FNegate,
        Op::IsNan => Core::IsNan,
        Op::IsInf => Core::IsInf,
        Op::FEqual => Core::FOrdEqual,
        Op::FUnequal => Core::FUnordNotEqual,
        Op::FLess => Core::FOrdLessThan,
        Op::FAtMost => Core::FOrdLessThanEqual,
        Op::UResize => Core::UConvert,
        Op::SResize => Core::SConvert,
        Op::FResize => Core::FConvert,
        Op::UToFloat => Core::ConvertUToF,
        Op::SToFloat => Core::ConvertSToF,
        Op::FloatToU => Core::ConvertFToU,
        Op::FloatToS => Core::ConvertFToS,
        Op::Bitcast => Core::Bitcast,
        Op::Freeze => Core::CopyObject,
        Op::Construct => Core::CompositeConstruct,
        Op::Load => Core::Load,
        Op::Store => Core::Store,
        Op::ImageLoad => Core::ImageRead,
        Op::ImageStore => Core::ImageWrite,
        Op::Sample => Core::ImageSampleImplicitLod,
        Op::Dfdx => Core::DPdx,
        Op::Dfdy => Core::DPdy,
        Op::Fwidth => Core::Fwidth,
        Op::Discard => Core::DemoteToHelperInvocation,
        Op::IsHelper => Core::IsHelperInvocationEXT,
        _ => return None,
    })
}

/// The function of GLSL.std.450, if it is one.
fn extended(op: Op) -> Option<Glsl> {
    Some(match op {
        Op::UMin => Glsl::UMin,
        Op::UMax => Glsl::UMax,
        Op::LowestBit => Glsl::FindILsb,
        Op::HighestBit => Glsl::FindUMsb,
        Op::Fma => Glsl::Fma,
        Op::FAbs => Glsl::FAbs,
        Op::FMin => Glsl::NMin,
        Op::FMax => Glsl::NMax,
        Op::Floor => Glsl::Floor,
        Op::Ceil => Glsl::Ceil,
        Op::Trunc => Glsl::Trunc,
        Op::RoundEven => Glsl::RoundEven,
        Op::Sqrt => Glsl::Sqrt,
        Op::InverseSqrt => Glsl::InverseSqrt,
        Op::Exp => Glsl::Exp,
        Op::Exp2 => Glsl::Exp2,
        Op::Log => Glsl::Log,
        Op::Log2 => Glsl::Log2,
        Op::Pow => Glsl::Pow,
        Op::Sin => Glsl::Sin,
        Op::Cos => Glsl::Cos,
        Op::Tan => Glsl::Tan,
        Op::Asin => Glsl::Asin,
        Op::Acos => Glsl::Acos,
        Op::Atan => Glsl::Atan,
        Op::Atan2 => Glsl::Atan2,
        Op::Sinh => Glsl::Sinh,
        Op::Cosh => Glsl::Cosh,
        Op::Tanh => Glsl::Tanh,
        Op::Pack(Packing::Unorm4x8) => Glsl::PackUnorm4x8,
        Op::Pack(Packing::Snorm4x8) => Glsl::PackSnorm4x8,
        Op::Pack(Packing::Unorm2x16) => Glsl::PackUnorm2x16,
        Op::Pack(Packing::Snorm2x16) => Glsl::PackSnorm2x16,
        Op::Pack(Packing::Half2x16) => Glsl::PackHalf2x16,
        Op::Unpack(Packing::Unorm4x8) => Glsl::UnpackUnorm4x8,
        Op::Unpack(Packing::Snorm4x8) => Glsl::UnpackSnorm4x8,
        Op::Unpack(Packing::Unorm2x16) => Glsl::UnpackUnorm2x16,
        Op::Unpack(Packing::Snorm2x16) => Glsl::UnpackSnorm2x16,
        Op::Unpack(Packing::Half2x16) => Glsl::UnpackHalf2x16,
        _ => return None,
    })
}

/// The built-in variable that it reads, with the component and the width of one that is a vector.
fn built_in(op: Op) -> Option<(BuiltIn, Option<(u32, u32)>)> {
    Some(match op {
        Op::LaunchGlobalId(axis) => (BuiltIn::GlobalInvocationId, Some((axis, 3))),
        Op::LaunchWorkgroupId(axis) => (BuiltIn::WorkgroupId, Some((axis, 3))),
        Op::LaunchWorkgroupCount(axis) => (BuiltIn::NumWorkgroups, Some((axis, 3))),
        Op::LocalId(axis) => (BuiltIn::LocalInvocationId, Some((axis, 3))),
        Op::FragCoord(component) => (BuiltIn::FragCoord, Some((component, 4))),
        Op::LocalIndex => (BuiltIn::LocalInvocationIndex, None),
        Op::SubgroupSize => (BuiltIn::SubgroupSize, None),
        Op::SubgroupCount => (BuiltIn::NumSubgroups, None),
        Op::SubgroupId => (BuiltIn::SubgroupId, None),
        Op::Lane => (BuiltIn::SubgroupLocalInvocationId, None),
        Op::VertexIndex => (BuiltIn::VertexIndex, None),
        Op::InstanceIndex => (BuiltIn::InstanceIndex, None),
        Op::FrontFacing => (BuiltIn::FrontFacing, None),
        Op::BeganAsHelper => (BuiltIn::HelperInvocation, None),
        _ => return None,
    })
}

/// The instruction, and the kind of group operation if it takes one.
fn across_subgroup(op: Op) -> Option<(Core, Option<GroupOperation>)> {
    use GroupOperation::{ExclusiveScan, InclusiveScan, Reduce};
    Some(match op {
        Op::Elect => (Core::GroupNonUniformElect, None),
        Op::All => (Core::GroupNonUniformAll, None),
        Op::Any => (Core::GroupNonUniformAny, None),
        Op::AllEqual => (Core::GroupNonUniformAllEqual, None),
        Op::Ballot => (Core::GroupNonUniformBallot, None),
        Op::BallotCount => (Core::GroupNonUniformBallotBitCount, Some(Reduce)),
        Op::BallotCountBelow => (Core::GroupNonUniformBallotBitCount, Some(ExclusiveScan)),
        Op::BallotHighest => (Core::GroupNonUniformBallotFindMSB, None),
        Op::Broadcast => (Core::GroupNonUniformBroadcast, None),
        Op::BroadcastFirst => (Core::GroupNonUniformBroadcastFirst, None),
        Op::Shuffle => (Core::GroupNonUniformShuffle, None),
        Op::ShuffleXor => (Core::GroupNonUniformShuffleXor, None),
        Op::ShuffleUp => (Core::GroupNonUniformShuffleUp, None),
        Op::ShuffleDown => (Core::GroupNonUniformShuffleDown, None),
        Op::QuadBroadcast => (Core::GroupNonUniformQuadBroadcast, None),
        Op::QuadSwap => (Core::GroupNonUniformQuadSwap, None),
        Op::Reduce(combiner) => (combining(combiner).1, Some(Reduce)),
        Op::InclusiveScan(combiner) => (combining(combiner).1, Some(InclusiveScan)),
        Op::ExclusiveScan(combiner) => (combining(combiner).1, Some(ExclusiveScan)),
        _ => return None,
    })
}

/// Its atomic and its subgroup instruction. No atomic multiplies, and no subgroup subtracts.
fn combining(combiner: Combiner) -> (Core, Core) {
    match combiner {
        Combiner::IAdd => (Core::AtomicIAdd, Core::GroupNonUniformIAdd),
        Combiner::ISub => (Core::AtomicISub, Core::Nop),
        Combiner::IMul => (Core::Nop, Core::GroupNonUniformIMul),
        Combiner::UMin => (Core::AtomicUMin, Core::GroupNonUniformUMin),
        Combiner::UMax => (Core::AtomicUMax, Core::GroupNonUniformUMax),
        Combiner::SMin => (Core::AtomicSMin, Core::GroupNonUniformSMin),
        Combiner::SMax => (Core::AtomicSMax, Core::GroupNonUniformSMax),
        Combiner::And => (Core::AtomicAnd, Core::GroupNonUniformBitwiseAnd),
        Combiner::Or => (Core::AtomicOr, Core::GroupNonUniformBitwiseOr),
        Combiner::Xor => (Core::AtomicXor, Core::GroupNonUniformBitwiseXor),
        Combiner::FAdd => (Core::AtomicFAddEXT, Core::GroupNonUniformFAdd),
        Combiner::FMul => (Core::Nop, Core::GroupNonUniformFMul),
        Combiner::FMin => (Core::AtomicFMinEXT, Core::GroupNonUniformFMin),
        Combiner::FMax => (Core::AtomicFMaxEXT, Core::GroupNonUniformFMax),
    }
}
