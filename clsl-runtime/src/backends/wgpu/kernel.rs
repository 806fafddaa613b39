//! A shader's WGSL modules. There is one for each way in which its arguments have been bound.

use super::Wgpu;
use super::abilities::Abilities;
use super::gpu::at_once;
use super::layout::layout_entries;
use super::pipeline::RenderPipelines;
use crate::backends::contract::KernelSource;
use crate::common::{Error, Result, cache::digest, check_limit, lock};
use clsl_ir::passes::Coarsening;
use clsl_ir::wgsl::{self, Dialect, Slot};
use clsl_ir::{Program, Stage, hidden};
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

/// What a kernel's handle holds.
pub(super) struct Kernel {
    target: wgsl::Target,
    constants: Vec<(u32, u64)>,
    coarsening: Option<Coarsening>,
    pub workgroup_size: [u32; 3],
    modules: Mutex<HashMap<Variant, Arc<Module>>>,
}

/// What a module must know of its arguments.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Variant {
    /// Each binding that is reached through another, and that other.
    pub merged: Vec<(u32, u32)>,
    /// Whether every bound range is a multiple of 16 bytes.
    pub is_padded: bool,
    /// The textures that have a linear sampler.
    pub filtered: Vec<u32>,
}

pub(super) struct Module {
    pub raw: wgpu::ShaderModule,
    /// Of its text.
    pub digest: u128,
    pub slots: Vec<Slot>,
    pub layout: wgpu::BindGroupLayout,
    /// For a compute shader.
    pub pipeline: Option<wgpu::ComputePipeline>,
    /// For a vertex shader.
    pub render_pipelines: RenderPipelines,
}

impl Kernel {
    pub fn new(abilities: &Abilities, source: &KernelSource) -> Kernel {
        Kernel {
            target: abilities.retargeted(source.target),
            constants: source.constants.into(),
            coarsening: source.coarsening,
            workgroup_size: source.workgroup_size,
            modules: Mutex::default(),
        }
    }

    /// The module for `variant`, which is built the first time.
    pub fn module(&self, wgpu: &Wgpu, program: &Program, variant: &Variant) -> Result<Arc<Module>> {
        let mut modules = lock(&self.modules);
        if let Some(module) = modules.get(variant) {
            return Ok(module.clone());
        }
        let module = Arc::new(self.build(wgpu, program, variant)?);
        Ok(modules.entry(variant.clone()).or_insert(module).clone())
    }

    fn write(&self, program: &Program, variant: &Variant) -> Result<wgsl::Module> {
        let Variant { merged, is_padded, .. } = variant;
        let mut constants = self.constants.clone();
        for (id, value) in &mut constants {
            *value |= u64::from(*id == hidden::OFFSETS && !merged.is_empty());
        }
        let pipeline = wgsl::Pipeline {
            constants: &constants,
            merged,
            is_padded: *is_padded,
            coarsening: self.coarsening,
        };
        let refuse = |why| Error::invalid(format!("shader `{}` cannot run: {why}", program.name));
        self.target.module(program, pipeline).map_err(refuse)
    }

    fn build(&self, wgpu: &Wgpu, program: &Program, variant: &Variant) -> Result<Module> {
        let wgsl::Module { source, slots, shared_bytes, .. } = self.write(program, variant)?;
        let (name, allowed) = (&program.name, wgpu.abilities.info.limits.max_shared_bytes);
        check_limit(shared_bytes, allowed, "max_shared_bytes", || {
            format!("the size in bytes of the shared variables of shader `{name}`")
        })?;
        let label = Some(name.as_str());
        let mut entries =
            layout_entries(&slots, program.stage, |it| variant.filtered.contains(&it));
        if let Some(block) = entries.iter_mut().find(|it| it.binding == 0)
            && let wgpu::BindingType::Buffer { has_dynamic_offset, .. } = &mut block.ty
        {
            *has_dynamic_offset = program.stage != Stage::Compute;
        }
        let entries = &entries;
        let checks = wgpu::ShaderRuntimeChecks {
            force_loop_bounding: wgpu.abilities.assumes_loops_end,
            ..wgpu::ShaderRuntimeChecks::unchecked()
        };
        let (digest, mut complaints) = (digest(&source), None);
        let built = wgpu.gpu.attempt(&format!("the pipeline of shader `{name}`"), |device| {
            let source = wgpu::ShaderSource::Wgsl(source.into());
            let description = wgpu::ShaderModuleDescriptor { label, source };
            // SAFETY: clsl's code checks its own ranges and divisors, as on a Vulkan device, and its
            // loops are bounded where a compiler would count on their ending.
            let raw = unsafe { device.create_shader_module_trusted(description, checks) };
            complaints = at_once(raw.get_compilation_info());
            let layout = device
                .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries });
            let is_compute = program.stage == Stage::Compute;
            let pipeline = is_compute.then(|| {
                wgpu.gpu.cached(&digest, |cache| {
                    self.compute_pipeline(device, label, &raw, &layout, cache)
                })
            });
            Module { raw, digest, slots, layout, pipeline, render_pipelines: Default::default() }
        });
        // wgpu's error leaves out what is wrong with a module.
        built.map_err(|mut error| {
            if let Error::Driver { reason, .. } = &mut error {
                let messages = complaints.iter().flat_map(|info| &info.messages);
                reason.extend(messages.flat_map(|it| ["\n", &it.message]));
            }
            error
        })
    }

    fn compute_pipeline(
        &self,
        device: &wgpu::Device,
        label: Option<&str>,
        module: &wgpu::ShaderModule,
        layout: &wgpu::BindGroupLayout,
        cache: Option<&wgpu::PipelineCache>,
    ) -> wgpu::ComputePipeline {
        let bind_group_layouts = &[Some(layout)];
        let layout =
            wgpu::PipelineLayoutDescriptor { label, bind_group_layouts, immediate_size: 0 };
        device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(&device.create_pipeline_layout(&layout)),
            module,
            entry_point: Some("main"),
            compilation_options: wgpu::PipelineCompilationOptions {
                constants: &[],
                // In naga's dialect the code zeroes what it must, and faster.
                zero_initialize_workgroup_memory: self.target.dialect == Dialect::Standard,
            },
            cache,
        })
    }
}
