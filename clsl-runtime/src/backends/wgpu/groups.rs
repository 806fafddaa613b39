//! The bind groups of drawn shaders. One costs wgpu as much as several draws, so they are kept for as
//! long as all that they name.

use super::Wgpu;
use super::commands::{Bytes, Group, Resource};
use super::kernel::Module;
use super::views::Errands;
use crate::backends::contract::{Bindable, Facet, Handle, Sampler, StageLaunch};
use crate::common::{Result, lock};
use foldhash::fast::RandomState;
use std::any::Any;
use std::collections::HashMap;
use std::num::NonZeroU64;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};

/// Past this many, all are forgotten.
const MOST_KEPT: usize = 1 << 15;
/// While draws go on, the groups are looked over once this share of their number has been released.
const SWEEP_SHARE: usize = 64;

/// A shader with its buffers and images.
pub(super) struct DrawnGroup {
    pub module: Arc<Module>,
    pub group: wgpu::BindGroup,
    /// The bytes that it reads at its dynamic offset, if it has a hidden block.
    pub block_bytes: Option<usize>,
    /// The block to use, where views have been merged and so moved.
    pub own_block: Option<Vec<u8>>,
}

/// A kernel or a resource, by its address, with the part of it that is bound.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Named {
    Bytes(usize, u64, u64),
    Texture(usize, Facet, Sampler),
    Whole(usize),
}

struct Kept {
    group: Arc<DrawnGroup>,
    /// They keep the addresses from being used again, and say when the group can go.
    handles: Vec<Weak<dyn Any + Send + Sync>>,
}

#[derive(Default)]
pub(super) struct Groups {
    kept: Mutex<HashMap<Vec<Named>, Kept, RandomState>>,
    /// The buffers and images released since the last sweep.
    released: AtomicUsize,
}

impl Groups {
    pub fn note_release(&self) {
        self.released.fetch_add(1, Relaxed);
    }

    /// Lets go of the groups that keep a released buffer's or image's memory.
    pub fn sweep(&self) {
        if self.released.swap(0, Relaxed) != 0 {
            lock(&self.kept).retain(|_, kept| kept.handles.iter().all(|it| it.strong_count() > 0));
        }
    }

    pub fn sweep_if_due(&self) {
        let released = self.released.load(Relaxed);
        if released != 0 && released * SWEEP_SHARE >= lock(&self.kept).len() {
            self.sweep();
        }
    }

    pub fn clear(&self) {
        lock(&self.kept).clear();
    }
}

fn handles<'a>(stage: &StageLaunch<'a>) -> impl Iterator<Item = (&'a Handle, Named)> {
    let address = |handle: &Handle| Arc::as_ptr(handle).addr();
    let bound = stage.bindings.iter().map(move |bound| match bound.resource {
        Bindable::Buffer(span) => {
            (span.buffer, Named::Bytes(address(span.buffer), span.offset, span.bytes))
        }
        Bindable::Image(image) => (image, Named::Whole(address(image))),
        Bindable::Texture(image, facet, sampler) => {
            (image, Named::Texture(address(image), facet, sampler))
        }
    });
    [(stage.kernel, Named::Whole(address(stage.kernel)))].into_iter().chain(bound)
}

impl Wgpu {
    /// `taken` is as for [`bind`](Self::bind), and `key` is only room to work in.
    pub(super) fn drawn_group(
        &self,
        stage: &StageLaunch,
        taken: &[wgpu::Buffer],
        errands: &mut Errands,
        key: &mut Vec<Named>,
    ) -> Result<Arc<DrawnGroup>> {
        let only_reads = taken.is_empty() && stage.bindings.iter().all(|it| !it.writable);
        key.clear();
        key.extend(handles(stage).map(|(_, named)| named));
        if only_reads && let Some(kept) = lock(&self.groups.kept).get(key) {
            return Ok(kept.group.clone());
        }
        let errands_before = errands.before.len();
        let (module, group) = self.bind(stage, taken, errands)?;
        let (group, block) = self.create_group(&group)?;
        let (block_bytes, own_block) =
            (block.as_ref().map(Vec::len), block.filter(|_| !only_reads));
        let group = Arc::new(DrawnGroup { module, group, block_bytes, own_block });
        if only_reads && errands.before.len() == errands_before {
            let handles = handles(stage).map(|(handle, _)| Arc::downgrade(handle)).collect();
            let mut kept = lock(&self.groups.kept);
            if kept.len() == MOST_KEPT {
                kept.clear();
            }
            kept.insert(key.clone(), Kept { group: group.clone(), handles });
        }
        Ok(group)
    }

    /// Gives the hidden block too, which is left to a dynamic offset.
    fn create_group(
        &self,
        Group { layout, entries }: &Group,
    ) -> Result<(wgpu::BindGroup, Option<Vec<u8>>)> {
        let mut block = None;
        let range = |buffer, offset, bytes| {
            wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                buffer,
                offset,
                size: NonZeroU64::new(bytes),
            })
        };
        let entries = &Vec::from_iter(entries.iter().map(|&(binding, ref resource)| {
            let resource = match resource {
                Resource::Bytes(Bytes::Staged(bytes)) if binding == 0 => {
                    block = Some(bytes.clone());
                    range(&self.stream.blocks, 0, bytes.len() as u64)
                }
                // The zeros that stand for an empty buffer.
                Resource::Bytes(Bytes::Staged(zeros)) => {
                    range(&self.memory.zeros, 0, zeros.len() as u64)
                }
                Resource::Bytes(Bytes::In(region)) => {
                    range(&region.buffer, region.offset, region.bytes)
                }
                Resource::View(view) => wgpu::BindingResource::TextureView(view),
                Resource::Sampler(sampler) => wgpu::BindingResource::Sampler(sampler),
            };
            wgpu::BindGroupEntry { binding, resource }
        }));
        let description = wgpu::BindGroupDescriptor { label: None, layout, entries };
        let group = self
            .gpu
            .attempt("a shader's bindings", |device| device.create_bind_group(&description))?;
        Ok((group, block))
    }
}
