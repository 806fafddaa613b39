//! The capabilities and features that a module needs, read off the instructions that it really has.

use crate::machine::{Kind, Storage, Ty};
use clsl_ir::{Features, Stage};
use rspirv::dr;
use rspirv::spirv::{BuiltIn, Capability, Op};

pub struct Requirements {
    stage: Stage,
    features: Features,
    queries_images: bool,
}

const FLOAT_ADD: &str = "SPV_EXT_shader_atomic_float_add";
const FLOAT_MIN_MAX: &str = "SPV_EXT_shader_atomic_float_min_max";

/// The capability, and the extension, for a module with any of these features.
const CAPABILITIES: &[(&[Features], Capability, Option<&str>)] = {
    use {Capability::*, Features as F};
    &[
        (&[F::INT8], Int8, None),
        (&[F::INT16], Int16, None),
        (&[F::INT64], Int64, None),
        (&[F::FLOAT16], Float16, None),
        (&[F::FLOAT64], Float64, None),
        (&[F::STORAGE8], StorageBuffer8BitAccess, None),
        (&[F::STORAGE16], StorageBuffer16BitAccess, None),
        (&[F::BUFFER_INT64_ATOMICS, F::SHARED_INT64_ATOMICS], Int64Atomics, None),
        (
            &[F::BUFFER_FLOAT32_ATOMIC_ADD, F::SHARED_FLOAT32_ATOMIC_ADD],
            AtomicFloat32AddEXT,
            Some(FLOAT_ADD),
        ),
        (
            &[F::BUFFER_FLOAT64_ATOMIC_ADD, F::SHARED_FLOAT64_ATOMIC_ADD],
            AtomicFloat64AddEXT,
            Some(FLOAT_ADD),
        ),
        (
            &[F::BUFFER_FLOAT32_ATOMIC_MIN_MAX, F::SHARED_FLOAT32_ATOMIC_MIN_MAX],
            AtomicFloat32MinMaxEXT,
            Some(FLOAT_MIN_MAX),
        ),
        (
            &[F::BUFFER_FLOAT64_ATOMIC_MIN_MAX, F::SHARED_FLOAT64_ATOMIC_MIN_MAX],
            AtomicFloat64MinMaxEXT,
            Some(FLOAT_MIN_MAX),
        ),
        (&[F::SUBGROUP_BASIC], GroupNonUniform, None),
        (&[F::SUBGROUP_VOTE], GroupNonUniformVote, None),
        (&[F::SUBGROUP_ARITHMETIC], GroupNonUniformArithmetic, None),
        (&[F::SUBGROUP_BALLOT], GroupNonUniformBallot, None),
        (&[F::SUBGROUP_SHUFFLE], GroupNonUniformShuffle, None),
        (&[F::SUBGROUP_SHUFFLE_RELATIVE], GroupNonUniformShuffleRelative, None),
        (&[F::SUBGROUP_QUAD], GroupNonUniformQuad, None),
        (&[F::DISCARD], DemoteToHelperInvocation, Some("SPV_EXT_demote_to_helper_invocation")),
    ]
};

impl Requirements {
    pub fn new(stage: Stage) -> Requirements {
        let features = if stage == Stage::Compute { Features::empty() } else { Features::GRAPHICS };
        Requirements { stage, features, queries_images: false }
    }

    pub fn note_type(&mut self, ty: Ty) {
        self.features |= match (ty.kind, ty.bits) {
            (Kind::Int, 8) => Features::INT8,
            (Kind::Int, 16) => Features::INT16,
            (Kind::Int, 64) => Features::INT64,
            (Kind::Float, 16) => Features::FLOAT16,
            (Kind::Float, 64) => Features::FLOAT64,
            _ => return,
        };
    }

    pub fn note_variable(&mut self, storage: Storage, element: Ty, is_writable: bool) {
        use BuiltIn::{NumSubgroups, SubgroupId, SubgroupLocalInvocationId, SubgroupSize};
        self.features |= match (storage, element.bits) {
            (Storage::Buffer(_), 8) => Features::STORAGE8,
            (Storage::Buffer(_), 16) => Features::STORAGE16,
            (
                Storage::BuiltIn(
                    NumSubgroups | SubgroupId | SubgroupLocalInvocationId | SubgroupSize,
                ),
                _,
            ) => Features::SUBGROUP_BASIC,
            _ => Features::empty(),
        };
        self.features |= match self.stage {
            Stage::Vertex if is_writable => Features::VERTEX_STORES,
            Stage::Fragment if is_writable => Features::FRAGMENT_STORES,
            _ => Features::empty(),
        };
    }

    /// Notes an instruction on a variable, whose place has type `ty`.
    pub fn note_access(&mut self, op: Op, storage: Storage, ty: Ty) {
        use Features as F;
        self.queries_images |= op == Op::ImageQuerySize;
        let [buffer, shared] = match (op, ty.bits) {
            (Op::AtomicFAddEXT, 32) => [F::BUFFER_FLOAT32_ATOMIC_ADD, F::SHARED_FLOAT32_ATOMIC_ADD],
            (Op::AtomicFAddEXT, _) => [F::BUFFER_FLOAT64_ATOMIC_ADD, F::SHARED_FLOAT64_ATOMIC_ADD],
            (Op::AtomicFMinEXT | Op::AtomicFMaxEXT, 32) => {
                [F::BUFFER_FLOAT32_ATOMIC_MIN_MAX, F::SHARED_FLOAT32_ATOMIC_MIN_MAX]
            }
            (Op::AtomicFMinEXT | Op::AtomicFMaxEXT, _) => {
                [F::BUFFER_FLOAT64_ATOMIC_MIN_MAX, F::SHARED_FLOAT64_ATOMIC_MIN_MAX]
            }
            (_, 64) if (Op::AtomicLoad..=Op::AtomicXor).contains(&op) => {
                [F::BUFFER_INT64_ATOMICS, F::SHARED_INT64_ATOMICS]
            }
            _ => return,
        };
        self.features |= if storage == Storage::Shared { shared } else { buffer };
    }

    /// Notes an instruction on no variable, given the types of its operands.
    pub fn note_operation(&mut self, op: Op, mut operands: impl Iterator<Item = Ty>) {
        use Op::*;
        if matches!(op, DemoteToHelperInvocation | IsHelperInvocationEXT) {
            self.features |= Features::DISCARD;
        }
        if !(GroupNonUniformElect..=GroupNonUniformQuadSwap).contains(&op) {
            return;
        }
        self.note_subgroups();
        self.features |= match op {
            GroupNonUniformElect => Features::empty(),
            GroupNonUniformAll | GroupNonUniformAny | GroupNonUniformAllEqual => {
                Features::SUBGROUP_VOTE
            }
            GroupNonUniformShuffle | GroupNonUniformShuffleXor => Features::SUBGROUP_SHUFFLE,
            GroupNonUniformShuffleUp | GroupNonUniformShuffleDown => {
                Features::SUBGROUP_SHUFFLE_RELATIVE
            }
            GroupNonUniformQuadBroadcast | GroupNonUniformQuadSwap => Features::SUBGROUP_QUAD,
            _ if op < GroupNonUniformShuffle => Features::SUBGROUP_BALLOT,
            _ => Features::SUBGROUP_ARITHMETIC,
        };
        if operands
            .any(|ty| matches!((ty.kind, ty.bits), (Kind::Int, 8 | 16 | 64) | (Kind::Float, 16)))
        {
            self.features |= Features::SUBGROUP_EXTENDED_TYPES;
        }
    }

    pub fn note_subgroups(&mut self) {
        self.features |= Features::SUBGROUP_BASIC;
    }

    pub fn declare(self, module: &mut dr::Builder) -> Features {
        module.capability(Capability::Shader);
        if self.queries_images {
            module.capability(Capability::ImageQuery);
        }
        let mut extensions = Vec::new();
        for (features, capability, extension) in CAPABILITIES {
            if features.iter().any(|feature| self.features.contains(*feature)) {
                module.capability(*capability);
                extensions.extend(*extension);
            }
        }
        extensions.dedup();
        extensions.into_iter().for_each(|extension| module.extension(extension));
        self.features
    }
}
