//! The capabilities and extensions that a module declares.

use crate::interface::Features;
use crate::passes::Instructions;
use rspirv::dr;
use rspirv::spirv::Capability;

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
        (&[F::EXTENDED_IMAGE_FORMATS], StorageImageExtendedFormats, None),
        (&[F::DISCARD], DemoteToHelperInvocation, Some("SPV_EXT_demote_to_helper_invocation")),
    ]
};

pub fn declare(module: &mut dr::Builder, needed: Features, queries_images: bool) {
    module.capability(Capability::Shader);
    if queries_images {
        module.capability(Capability::ImageQuery);
    }
    let mut extensions = Vec::new();
    for (features, capability, extension) in CAPABILITIES {
        if features.iter().any(|feature| needed.contains(*feature)) {
            module.capability(*capability);
            extensions.extend(*extension);
        }
    }
    extensions.dedup();
    extensions.into_iter().for_each(|extension| module.extension(extension));
}

pub fn declare_instructions(module: &mut dr::Builder, written: Instructions) {
    if written.contains(Instructions::PACKED_DOT) {
        module.capability(Capability::DotProduct);
        module.capability(Capability::DotProductInput4x8BitPacked);
        module.extension("SPV_KHR_integer_dot_product");
    }
}
