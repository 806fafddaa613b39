//! Makes a variant into a pipeline's stage, with the guarantees that this device can give it.

use super::abilities::uses_subgroups;
use super::gpu::{Gpu, Owned};
use super::workarounds;
use crate::Result;
use crate::backend::KernelSource;
use ash::vk;
use clsl_ir::{Stage, hidden};
use rspirv::spirv::{Capability, ExecutionMode, LoopControl, Op};
use std::sync::atomic::Ordering::Relaxed;

const HEADER_WORDS: usize = 5;
/// A driver unrolls whatever it is asked to, though that take it hours.
const MOST_UNROLLED_TURNS: u64 = 1024;
/// A processor gains little, and lavapipe takes many seconds over a thousand copies of one store.
const MOST_UNROLLED_IN_SOFTWARE: u64 = 128;

/// A module, and the values of its specialization constants.
pub(super) struct Module {
    pub raw: Owned<vk::ShaderModule>,
    entries: Vec<vk::SpecializationMapEntry>,
    values: Vec<u8>,
}

/// What a device promises only to a module that asks.
struct Guarantees {
    /// How invocations meet again after a branch: an extension and its execution mode.
    reconvergence: Option<(&'static str, ExecutionMode)>,
    /// The widths of float for which signed zeros, infinities and NaNs are kept.
    preserved_widths: Vec<u32>,
}

impl Module {
    pub fn new(gpu: &Gpu, source: &KernelSource) -> Result<Module> {
        let program = source.program;
        let spirv = &program.variants[source.variant].spirv;
        let mut words = patch(spirv, &guarantees(gpu, source));
        if gpu.has_workarounds.load(Relaxed) {
            words = workarounds::apply(words);
        }
        let most =
            if gpu.info.kind.is_gpu() { MOST_UNROLLED_TURNS } else { MOST_UNROLLED_IN_SOFTWARE };
        if unrolled_turns(spirv, source.constants) > Some(most) {
            words = without_unrolling(&words);
        }
        let info = vk::ShaderModuleCreateInfo::default().code(&words);
        // SAFETY: clsl's compiler made the module, and the device has the features that it needs.
        let created = unsafe { gpu.raw.create_shader_module(&info, None) };
        let destroy = gpu.raw.fp_v1_0().destroy_shader_module;
        let raw = gpu.own(created, destroy, &format!("shader `{}`", program.name))?;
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
        Ok(Module { raw, entries, values })
    }

    pub fn constants(&self) -> vk::SpecializationInfo<'_> {
        vk::SpecializationInfo::default().map_entries(&self.entries).data(&self.values)
    }
}

fn guarantees(gpu: &Gpu, source: &KernelSource) -> Guarantees {
    let enabled = gpu.device().enabled_features();
    let reconvergence = if !uses_subgroups(source.program.variants[source.variant].features) {
        None
    } else if enabled.shader_maximal_reconvergence {
        Some(("SPV_KHR_maximal_reconvergence", ExecutionMode::MaximallyReconvergesKHR))
    } else if enabled.shader_subgroup_uniform_control_flow && source.program.stage == Stage::Compute
    {
        Some((
            "SPV_KHR_subgroup_uniform_control_flow",
            ExecutionMode::SubgroupUniformControlFlowKHR,
        ))
    } else {
        None
    };
    let properties = gpu.device().physical_device().properties();
    let widths = [
        (16, properties.shader_signed_zero_inf_nan_preserve_float16),
        (32, properties.shader_signed_zero_inf_nan_preserve_float32),
        (64, properties.shader_signed_zero_inf_nan_preserve_float64),
    ];
    let preserved = widths.into_iter().filter(|&(_, can)| can == Some(true));
    Guarantees { reconvergence, preserved_widths: preserved.map(|(width, _)| width).collect() }
}

/// Adds each request where SPIR-V's order of sections puts it.
fn patch(spirv: &[u32], guarantees: &Guarantees) -> Vec<u32> {
    let of_kind = |op: Op| instructions(spirv).filter(move |words| words[0] & 0xffff == op as u32);
    let (mut declarations, mut modes) = (Vec::new(), Vec::new());
    let entry = of_kind(Op::EntryPoint).map(|words| words[2]).next().unwrap_or(0);
    let widths = of_kind(Op::TypeFloat).map(|words| words[2]);
    for width in widths.filter(|width| guarantees.preserved_widths.contains(width)) {
        declarations = instruction(Op::Capability, &[Capability::SignedZeroInfNanPreserve as u32]);
        let mode = ExecutionMode::SignedZeroInfNanPreserve as u32;
        modes.extend(instruction(Op::ExecutionMode, &[entry, mode, width]));
    }
    if let Some((extension, mode)) = guarantees.reconvergence {
        declarations.extend(instruction(Op::Extension, &string(extension)));
        modes.extend(instruction(Op::ExecutionMode, &[entry, mode as u32]));
    }
    let mut patched = spirv[..HEADER_WORDS].to_vec();
    for words in instructions(spirv) {
        if words[0] & 0xffff != Op::Capability as u32 {
            patched.append(&mut declarations);
        }
        patched.extend(words);
        if words[0] & 0xffff == Op::EntryPoint as u32 {
            patched.append(&mut modes);
        }
    }
    patched
}

fn unrolled_turns(spirv: &[u32], constants: &[(u32, u64)]) -> Option<u64> {
    let module = crate::specialize::module::Module::parse(spirv, constants).ok()?;
    let named = module.names.iter().filter(|(_, name)| *name == hidden::UNROLLED_TURNS);
    named.filter_map(|(&id, _)| module.scalar(id).ok()).max()
}

fn without_unrolling(spirv: &[u32]) -> Vec<u32> {
    let mut plain = spirv[..HEADER_WORDS].to_vec();
    for words in instructions(spirv) {
        match *words {
            [first, merge, next, control] if first & 0xffff == Op::LoopMerge as u32 => {
                plain.extend([first, merge, next, control & !LoopControl::UNROLL.bits()]);
            }
            _ => plain.extend(words),
        }
    }
    plain
}

fn instructions(spirv: &[u32]) -> impl Iterator<Item = &[u32]> {
    let mut rest = &spirv[HEADER_WORDS..];
    std::iter::from_fn(move || rest.split_off(..(*rest.first()? as usize >> 16).max(1)))
}

fn instruction(op: Op, operands: &[u32]) -> Vec<u32> {
    [&[(operands.len() as u32 + 1) << 16 | op as u32], operands].concat()
}

fn string(text: &str) -> Vec<u32> {
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize((text.len() + 1).next_multiple_of(4), 0);
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use rspirv::binary::{Assemble, Disassemble};
    use rspirv::spirv::{AddressingModel, ExecutionModel, MemoryModel};

    #[test]
    fn requests_go_in_their_sections_and_only_for_declared_floats() {
        let mut builder = rspirv::dr::Builder::new();
        builder.capability(Capability::Shader);
        builder.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
        let main = builder.id();
        builder.entry_point(ExecutionModel::GLCompute, main, "main", []);
        builder.type_float(32, None);
        builder.type_float(64, None);
        let mode = ExecutionMode::MaximallyReconvergesKHR;
        let reconvergence = Some(("SPV_KHR_maximal_reconvergence", mode));
        let guarantees = Guarantees { reconvergence, preserved_widths: vec![16, 32] };
        let patched = patch(&builder.module().assemble(), &guarantees);
        let module = rspirv::dr::load_words(&patched).unwrap();
        assert_eq!(module.assemble()[HEADER_WORDS..], patched[HEADER_WORDS..]);
        let lines: Vec<_> = module.global_inst_iter().map(Disassemble::disassemble).collect();
        let expected = [
            "OpCapability Shader",
            "OpCapability SignedZeroInfNanPreserve",
            "OpExtension \"SPV_KHR_maximal_reconvergence\"",
            "OpMemoryModel Logical GLSL450",
            "OpEntryPoint GLCompute %1 \"main\"",
            "OpExecutionMode %1 SignedZeroInfNanPreserve 32",
            "OpExecutionMode %1 MaximallyReconvergesKHR",
        ];
        assert_eq!(lines[..lines.len() - 2], expected);
    }
}
