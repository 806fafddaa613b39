//! Binds several views of one buffer, which WebGPU refuses if a pass could write it.
//!
//! They are *merged*: one range covers them all, and the shader reaches each through that. A view
//! that cannot be merged is *detached*: the shader gets a copy, which is copied back if need be.

use super::Wgpu;
use super::commands::{Command, Region};
use crate::common::Result;

/// A buffer that a shader is given, and is not empty.
pub(super) struct View {
    pub binding: u32,
    pub is_writable: bool,
    /// What is bound: from an aligned offset to the view's last byte, or further.
    pub range: Region,
    /// The bytes of the range before the view's first.
    pub lead: u64,
}

/// The commands that go before and after a dispatch or a draw.
#[derive(Default)]
pub(super) struct Errands {
    pub before: Vec<Command>,
    pub after: Vec<Command>,
}

impl Errands {
    pub fn around(self, command: Command) -> Vec<Command> {
        self.before.into_iter().chain([command]).chain(self.after).collect()
    }
}

impl Wgpu {
    /// Leaves each buffer that can be written with one range, and gives the pairs that were merged.
    pub(super) fn separate(
        &self,
        views: &mut [View],
        errands: &mut Errands,
    ) -> Result<Vec<(u32, u32)>> {
        let mut merged = Vec::new();
        for anchor in 0..views.len() {
            let is_merged = merged.iter().any(|&(binding, _)| binding == views[anchor].binding);
            if views[anchor].is_writable && !is_merged {
                let members = self.merge_onto(anchor, views, errands)?;
                merged.extend(members.iter().map(|&it| (views[it].binding, views[anchor].binding)));
            }
        }
        Ok(merged)
    }

    /// Gives the other views that now share the anchor's range.
    fn merge_onto(
        &self,
        anchor: usize,
        views: &mut [View],
        errands: &mut Errands,
    ) -> Result<Vec<usize>> {
        let (mut range, mut members) = (views[anchor].range.clone(), Vec::new());
        for (index, view) in views.iter_mut().enumerate() {
            if index == anchor || view.range.buffer != range.buffer {
                continue;
            }
            let offset = range.offset.min(view.range.offset);
            let bytes = range.end().max(view.range.end()) - offset;
            if bytes <= self.abilities.info.limits.max_binding_bytes {
                range = Region { offset, bytes, ..range };
                members.push(index);
            } else {
                self.detach(view, errands)?;
            }
        }
        for &index in members.iter().chain([&anchor]) {
            let view = &mut views[index];
            view.lead += view.range.offset - range.offset;
            view.range = range.clone();
        }
        Ok(members)
    }

    pub(super) fn detach(&self, view: &mut View, errands: &mut Errands) -> Result<()> {
        let copy = self.temporary(view.range.bytes)?;
        errands.before.extend(self.copying(&view.range, &copy)?);
        if view.is_writable {
            let own_bytes = |range: &Region| range.part(view.lead, range.bytes - view.lead);
            errands.after.extend(self.copying(&own_bytes(&copy), &own_bytes(&view.range))?);
        }
        view.range = copy;
        Ok(())
    }
}
