//! A shader's SPIR-V as a pipeline's stage, with the guarantees that this device can give it.

use super::gpu::{Gpu, Owned};
use super::names::set_name;
use crate::backends::{contract::KernelSource, kept::kept};
use crate::common::{Result, cache::digest};
use ash::vk;
use clsl_ir::spirv::{self, Guarantees};
use clsl_ir::{Features, Stage};
use std::borrow::Cow;

/// A module, and the values of its specialization constants.
pub(super) struct Module {
    pub raw: Owned<vk::ShaderModule>,
    /// What it needs of the device.
    pub features: Features,
    /// Of its words and the values.
    pub digest: u128,
    entries: Vec<vk::SpecializationMapEntry>,
    values: Vec<u8>,
}

impl Module {
    pub fn new(gpu: &Gpu, source: &KernelSource) -> Result<Module> {
        let (program, module) = (source.program, spirv_for(gpu, source)?);
        let lines = if cfg!(debug_assertions) { &module.lines[..] } else { &[] };
        let words = spirv::with_lines(&module.spirv, lines, program);
        let info = vk::ShaderModuleCreateInfo::default().code(&words);
        // SAFETY: clsl's compiler made the module, and the device has the features that it needs.
        let created = unsafe { gpu.raw.create_shader_module(&info, None) };
        let destroy = gpu.raw.fp_v1_0().destroy_shader_module;
        let raw = gpu.own(created, destroy, &format!("shader `{}`", program.name))?;
        set_name(gpu, raw.handle, &program.name);
        let (mut entries, mut values) = (Vec::new(), Vec::new());
        for &(constant_id, bits) in source.constants {
            let declared = program.constants.get(constant_id as usize);
            let size = declared.map_or(4, |constant| constant.scalar.size()) as usize;
            entries.push(vk::SpecializationMapEntry {
                constant_id,
                offset: values.len() as u32,
                size,
            });
            let start = if cfg!(target_endian = "big") { 8 - size } else { 0 };
            values.extend(&bits.to_ne_bytes()[start..][..size]);
            values.resize(values.len().next_multiple_of(8), 0);
        }
        let digest = digest(&(words, source.constants));
        Ok(Module { raw, features: module.features, digest, entries, values })
    }

    pub fn constants(&self) -> vk::SpecializationInfo<'_> {
        vk::SpecializationInfo::default().map_entries(&self.entries).data(&self.values)
    }
}

/// The module that the macro embedded, unless this device or this pipeline needs another.
fn spirv_for<'a>(gpu: &Gpu, source: &KernelSource<'a>) -> Result<Cow<'a, clsl_ir::Module>> {
    let (program, features) = (source.program, source.program.module.features);
    let guarantees = guarantees(gpu, program.stage);
    let asks_the_same =
        guarantees.for_features(features) == Guarantees::PLAIN.for_features(features);
    if program.function.is_none() {
        return Ok(Cow::Borrowed(&program.module));
    }
    let has_moved_block = source.is_for_tape && program.stage == Stage::Compute;
    let written = kept(source, &format!("{guarantees:?}"), || {
        let passes = (source.passes)();
        let is_embedded = !program.module.spirv.is_empty();
        if is_embedded && asks_the_same && !has_moved_block && passes == clsl_ir::passes::plain() {
            return Ok(None);
        }
        Ok(Some(spirv::write(&source.function(&passes)?, program, guarantees)))
    })?;
    Ok(written.map_or(Cow::Borrowed(&program.module), Cow::Owned))
}

fn guarantees(gpu: &Gpu, stage: Stage) -> Guarantees {
    let (enabled, properties) =
        (gpu.device().enabled_features(), gpu.device().physical_device().properties());
    let keeps_uniform = enabled.shader_subgroup_uniform_control_flow && stage == Stage::Compute;
    let offers = [
        (Guarantees::PRESERVE_16, properties.shader_signed_zero_inf_nan_preserve_float16),
        (Guarantees::PRESERVE_32, properties.shader_signed_zero_inf_nan_preserve_float32),
        (Guarantees::PRESERVE_64, properties.shader_signed_zero_inf_nan_preserve_float64),
        (Guarantees::MAXIMAL_RECONVERGENCE, Some(enabled.shader_maximal_reconvergence)),
        (Guarantees::UNIFORM_CONTROL_FLOW, Some(keeps_uniform)),
    ];
    offers
        .into_iter()
        .filter(|(_, has)| *has == Some(true))
        .map(|(guarantee, _)| guarantee)
        .collect()
}
