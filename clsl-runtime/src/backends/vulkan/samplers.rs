//! Samplers, which last as long as the device.

use super::gpu::{Gpu, Owned};
use crate::backends::contract::Sampler;
use crate::common::{Compare, Filter, Result, Wrap, lock};
use ash::vk;
use std::collections::hash_map::{Entry, HashMap};
use std::sync::Mutex;

#[derive(Default)]
pub(super) struct Samplers(Mutex<HashMap<Sampler, Owned<vk::Sampler>>>);

impl Samplers {
    pub fn get(&self, gpu: &Gpu, sampler: Sampler) -> Result<vk::Sampler> {
        match lock(&self.0).entry(sampler) {
            Entry::Occupied(known) => Ok(known.get().handle),
            Entry::Vacant(new) => Ok(new.insert(create(gpu, sampler)?).handle),
        }
    }
}

pub(super) fn compare_op(compare: Compare) -> vk::CompareOp {
    match compare {
        Compare::Never => vk::CompareOp::NEVER,
        Compare::Less => vk::CompareOp::LESS,
        Compare::Equal => vk::CompareOp::EQUAL,
        Compare::LessOrEqual => vk::CompareOp::LESS_OR_EQUAL,
        Compare::Greater => vk::CompareOp::GREATER,
        Compare::NotEqual => vk::CompareOp::NOT_EQUAL,
        Compare::GreaterOrEqual => vk::CompareOp::GREATER_OR_EQUAL,
        Compare::Always => vk::CompareOp::ALWAYS,
    }
}

fn create(gpu: &Gpu, sampler: Sampler) -> Result<Owned<vk::Sampler>> {
    let filter = match sampler.filter {
        Filter::Nearest => vk::Filter::NEAREST,
        Filter::Linear => vk::Filter::LINEAR,
    };
    let between_levels = match sampler.level_filter {
        Filter::Nearest => vk::SamplerMipmapMode::NEAREST,
        Filter::Linear => vk::SamplerMipmapMode::LINEAR,
    };
    let [across, down] = sampler.wraps.map(|wrap| match wrap {
        Wrap::Clamp => vk::SamplerAddressMode::CLAMP_TO_EDGE,
        Wrap::Repeat => vk::SamplerAddressMode::REPEAT,
        Wrap::Mirror => vk::SamplerAddressMode::MIRRORED_REPEAT,
    });
    let most_taps = gpu.device().physical_device().properties().max_sampler_anisotropy;
    let info = vk::SamplerCreateInfo::default()
        .mag_filter(filter)
        .min_filter(filter)
        .mipmap_mode(between_levels)
        .max_lod(vk::LOD_CLAMP_NONE)
        .address_mode_u(across)
        .address_mode_v(down)
        .address_mode_w(across)
        .anisotropy_enable(sampler.taps() > 1 && gpu.device().enabled_features().sampler_anisotropy)
        .max_anisotropy(most_taps.min(sampler.taps().into()))
        .compare_enable(sampler.compare.is_some())
        .compare_op(compare_op(sampler.compare.unwrap_or(Compare::Never)));
    // SAFETY: the description uses only a feature that is on, within its limit.
    let created = unsafe { gpu.raw.create_sampler(&info, None) };
    gpu.own(created, gpu.raw.fp_v1_0().destroy_sampler, "a sampler")
}
