//! Barriers, each as narrow as the driver lets it be stated.

use super::gpu::Gpu;
use ash::vk::{self, AccessFlags2 as Access, PipelineStageFlags2 as Stages};

/// A part of the device that barriers name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Phase {
    Transfer,
    Indirect,
    /// A compute shader's storage buffers and images.
    Compute,
    /// Its uniform buffer and textures, whose caches a barrier between dispatches can leave alone.
    Lookup,
    Graphics,
}

pub(super) const PHASES: [Phase; 5] =
    [Phase::Transfer, Phase::Indirect, Phase::Compute, Phase::Lookup, Phase::Graphics];

/// A set of them.
pub(super) type Phases = [bool; PHASES.len()];

/// A barrier on all memory.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Barrier {
    pub from: (Stages, Access),
    pub to: (Stages, Access),
}

impl Phase {
    pub fn alone(self) -> Phases {
        PHASES.map(|phase| phase == self)
    }

    pub fn stages(self) -> Stages {
        match self {
            Phase::Transfer => Stages::TRANSFER,
            Phase::Indirect => Stages::DRAW_INDIRECT,
            Phase::Compute | Phase::Lookup => Stages::COMPUTE_SHADER,
            Phase::Graphics => Stages::ALL_GRAPHICS,
        }
    }

    fn reads(self) -> Access {
        match self {
            Phase::Transfer => Access::TRANSFER_READ,
            Phase::Indirect => Access::INDIRECT_COMMAND_READ,
            Phase::Compute => Access::SHADER_STORAGE_READ,
            Phase::Lookup => Access::UNIFORM_READ | Access::SHADER_SAMPLED_READ,
            Phase::Graphics => {
                Access::INDEX_READ
                    | Access::UNIFORM_READ
                    | Access::SHADER_READ
                    | Access::COLOR_ATTACHMENT_READ
                    | Access::DEPTH_STENCIL_ATTACHMENT_READ
            }
        }
    }

    fn writes(self) -> Access {
        match self {
            Phase::Transfer => Access::TRANSFER_WRITE,
            Phase::Indirect | Phase::Lookup => Access::empty(),
            Phase::Compute => Access::SHADER_STORAGE_WRITE,
            Phase::Graphics => {
                Access::SHADER_WRITE
                    | Access::COLOR_ATTACHMENT_WRITE
                    | Access::DEPTH_STENCIL_ATTACHMENT_WRITE
            }
        }
    }
}

impl Barrier {
    pub fn between(sources: Phases, targets: Phases) -> Barrier {
        let side = |set: Phases, access: fn(Phase) -> Access| {
            let phases = PHASES.into_iter().filter(|&phase| set[phase as usize]);
            phases.fold(Default::default(), |(stages, accesses), phase| {
                (phase.stages() | stages, access(phase) | accesses)
            })
        };
        let to = side(targets, |phase| phase.reads() | phase.writes());
        Barrier { from: side(sources, Phase::writes), to }
    }

    /// Lets the host read what a copy in that phase wrote.
    pub fn to_host(phase: Phase) -> Barrier {
        Barrier { from: (phase.stages(), phase.writes()), to: (Stages::HOST, Access::HOST_READ) }
    }

    /// Orders everything before it with everything after it, the host's reads too.
    pub fn full() -> Barrier {
        let (all, write) = (Stages::ALL_COMMANDS, Access::MEMORY_WRITE);
        Barrier { from: (all, write), to: (all | Stages::HOST, write | Access::MEMORY_READ) }
    }

    /// # Safety
    /// `commands` must be open, outside a render pass, and for a queue that has the stages.
    pub unsafe fn record(self, gpu: &Gpu, commands: vk::CommandBuffer) {
        let Barrier { from, to } = self;
        if let Some(record) = gpu.narrow_barrier {
            let memory = [vk::MemoryBarrier2::default()
                .src_stage_mask(from.0)
                .src_access_mask(from.1)
                .dst_stage_mask(to.0)
                .dst_access_mask(to.1)];
            // SAFETY: by this function's terms, and each access belongs to a stage that goes with it.
            return unsafe {
                record(commands, &vk::DependencyInfo::default().memory_barriers(&memory))
            };
        }
        let [source, target] =
            [from.0, to.0].map(|stages| vk::PipelineStageFlags::from_raw(stages.as_raw() as u32));
        let memory = [vk::MemoryBarrier::default()
            .src_access_mask(widened(from.1))
            .dst_access_mask(widened(to.1))];
        let flags = vk::DependencyFlags::empty();
        // SAFETY: as above.
        unsafe { gpu.raw.cmd_pipeline_barrier(commands, source, target, flags, &memory, &[], &[]) }
    }
}

/// The older flags that cover these. Those that both kinds have are the same bits.
fn widened(mut access: Access) -> vk::AccessFlags {
    if access.intersects(Access::SHADER_STORAGE_READ | Access::SHADER_SAMPLED_READ) {
        access |= Access::SHADER_READ;
    }
    if access.contains(Access::SHADER_STORAGE_WRITE) {
        access |= Access::SHADER_WRITE;
    }
    vk::AccessFlags::from_raw(access.as_raw() as u32)
}
