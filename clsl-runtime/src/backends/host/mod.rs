//! The devices that run on this machine's cores, by executing the same SPIR-V that a driver would.
//!
//! [`lower`] compiles a module to [`code`], which a [`machine`] runs over many invocations at once
//! with the loops in [`simd`]. [`parallel`] gives each core a machine; [`check`] takes turns among
//! several on one thread, and inspects each step before it runs.

mod backend;
mod bytes;
mod check;
mod code;
mod lower;
mod machine;
mod mask;
mod memory;
mod parallel;
mod simd;
#[cfg(test)]
mod tests;
mod unoptimised;
mod workload;

use crate::backends::opening::Opened;
use crate::common::{DeviceInfo, DeviceKind, Error, Features, Limits, Result};

const LIMITS: Limits = Limits {
    max_workgroup_size: [mask::MAX_LANES as u32; 3],
    max_workgroup_invocations: mask::MAX_LANES as u32,
    max_workgroup_count: [u32::MAX; 3],
    max_shared_bytes: 64 << 10,
    max_local_bytes: 512 << 10,
    max_uniform_bytes: 64 << 10,
    max_buffer_bytes: isize::MAX as u64,
    // A shader's indices have 32 bits, and may count bytes.
    max_binding_bytes: u32::MAX as u64,
    binding_alignment: 16,
    max_buffers: 1024,
    max_images: 1024,
    max_image_size_2d: 32768,
    max_image_size_3d: 1024,
    max_resources: u32::MAX,
    max_fragment_outputs: u32::MAX,
};

const GRAPHICS: Features = Features::GRAPHICS
    .union(Features::DISCARD)
    .union(Features::FRAGMENT_STORES)
    .union(Features::VERTEX_STORES);

/// How [`Device::host_with`](crate::Device::host_with) runs shaders. Start from [`new`](Self::new) or [`checked`](Self::checked).
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct HostOptions {
    is_checked: bool,
    subgroup_size: u32,
    threads: usize,
    seed: u64,
    loop_budget: u64,
    strict_ranges: bool,
    features: Features,
    forward_progress: bool,
}

impl HostOptions {
    /// The options of [`Device::host`](crate::Device::host).
    pub fn new() -> HostOptions {
        HostOptions {
            is_checked: false,
            subgroup_size: 32,
            threads: usize::MAX,
            seed: 0,
            loop_budget: u64::MAX,
            strict_ranges: false,
            features: Features::all().difference(GRAPHICS),
            forward_progress: true,
        }
    }

    /// The options of [`Device::checked`](crate::Device::checked).
    pub fn checked() -> HostOptions {
        HostOptions { is_checked: true, loop_budget: check::LOOP_BUDGET, ..HostOptions::new() }
    }

    /// The invocations in a subgroup: 4, 8, 16, 32 or 64. It is 32 unless set.
    pub fn subgroup_size(self, subgroup_size: u32) -> HostOptions {
        HostOptions { subgroup_size, ..self }
    }

    /// The most threads that a dispatch uses. Unless set, it uses as many as rayon's pool has. The
    /// checked device uses one.
    pub fn threads(self, threads: usize) -> HostOptions {
        HostOptions { threads, ..self }
    }

    /// Picks the checked device's schedule: how it interleaves workgroups, which arm of a divergent
    /// branch runs first, and which invocations come first to an atomic. It is 0 unless set.
    pub fn seed(self, seed: u64) -> HostOptions {
        HostOptions { seed, ..self }
    }

    /// The turns that an invocation may take, in all its loops together, before the dispatch ends
    /// with [`Error::Stuck`]. Unless set, the checked device allows ten million and the host any number.
    pub fn loop_budget(self, loop_budget: u64) -> HostOptions {
        HostOptions { loop_budget, ..self }
    }

    /// Whether any index out of range is an [`Error::OutOfRange`], on the host or the checked
    /// device. Unless set, such a read quietly gives zero, and such a write does nothing.
    pub fn strict_ranges(self, strict_ranges: bool) -> HostOptions {
        HostOptions { strict_ranges, ..self }
    }

    /// Takes features away, to test what a program does on a device that lacks them.
    pub fn without(self, features: Features) -> HostOptions {
        HostOptions { features: self.features.difference(features), ..self }
    }

    /// What the device gives as [`DeviceInfo::forward_progress`], to test what a program does
    /// where workgroups may not wait for each other. It is true unless set.
    pub fn forward_progress(self, forward_progress: bool) -> HostOptions {
        HostOptions { forward_progress, ..self }
    }

    fn thread_count(&self) -> usize {
        if self.is_checked || self.threads == 1 {
            1
        } else {
            self.threads.min(rayon::current_num_threads())
        }
    }
}

impl Default for HostOptions {
    fn default() -> HostOptions {
        HostOptions::new()
    }
}

pub(crate) fn open(options: HostOptions) -> Result<Opened> {
    let HostOptions { subgroup_size, features, .. } = options;
    if !matches!(subgroup_size, 4 | 8 | 16 | 32 | 64) {
        let reason =
            format!("the host's subgroup size must be 4, 8, 16, 32 or 64, not {subgroup_size}");
        return Err(Error::invalid(reason));
    }
    if options.threads == 0 {
        return Err(Error::invalid("the host needs at least one thread, not 0"));
    }
    let (name, kind) = match options.is_checked {
        true => ("checked", DeviceKind::Checked),
        false => ("host", DeviceKind::Host),
    };
    let info = DeviceInfo {
        name: name.into(),
        kind,
        subgroup_size,
        forward_progress: options.forward_progress,
        compute_units: Some(options.thread_count() as u32),
        limits: LIMITS,
        matrix_types: Default::default(),
        features,
    };
    Ok(Opened { backend: Box::new(backend::Host { options }), info })
}
