//! From a shader's arguments to its module and its bind group.

use super::commands::{Bytes, Group, Region, Resource};
use super::kernel::{Kernel, Module, Variant};
use super::memory::region;
use super::views::{Errands, View};
use super::{Wgpu, image};
use crate::backends::contract::{Bindable, Bound, Facet, Handle, StageLaunch, downcast};
use crate::common::{Error, Result};
use clsl_ir::hidden::BINDING_ALIGNMENT;
use clsl_ir::wgsl::{Slot, SlotKind};
use std::sync::Arc;

impl Wgpu {
    /// `taken` are the buffers that another stage of the same draw could write.
    pub(super) fn bind(
        &self,
        StageLaunch { program, kernel, block, bindings, .. }: &StageLaunch,
        taken: &[wgpu::Buffer],
        errands: &mut Errands,
    ) -> Result<(Arc<Module>, Group)> {
        let start_word =
            |binding| program.binding(binding).map(|_| program.buffer_word(binding) as usize);
        let lead = |binding| start_word(binding).map_or(0, |word| block[word].into());
        let mut views: Vec<View> = bindings.iter().filter_map(|it| view_of(it, lead)).collect();
        for view in views.iter_mut().filter(|view| !view.is_writable) {
            if taken.contains(&view.range.buffer) {
                self.detach(view, errands)?;
            }
        }
        let merged = self.separate(&mut views, errands)?;
        let mut block = block.to_vec();
        for view in &mut views {
            start_word(view.binding).inspect(|&word| block[word] = view.lead as u32);
            view.range = padded(&view.range);
        }

        let is_filtered =
            |it: &&Bound| matches!(it.resource, Bindable::Texture(.., sampler) if sampler.blends());
        let variant = Variant {
            merged,
            is_padded: views.iter().all(|view| view.range.is_aligned(BINDING_ALIGNMENT.into())),
            filtered: bindings.iter().filter(is_filtered).map(|bound| bound.binding).collect(),
        };
        let module = downcast::<Kernel>(kernel).module(self, program, &variant)?;
        let entry = |slot: &Slot| {
            let resource = match slot.kind {
                SlotKind::Uniforms { bytes } => {
                    let mut staged = bytemuck::cast_slice(&block).to_vec();
                    staged.resize(bytes as usize, 0);
                    Resource::Bytes(Bytes::Staged(staged))
                }
                SlotKind::Buffer { is_written, stride } => {
                    let view = views.iter().find(|view| view.binding == slot.binding);
                    Resource::Bytes(match view {
                        Some(view) => Bytes::In(view.range.clone()),
                        None if is_written => Bytes::In(self.memory.placeholder(slot.binding)),
                        None => Bytes::Staged(vec![0; stride.next_multiple_of(4) as usize]),
                    })
                }
                _ => self.image_resource(slot, bindings, errands)?,
            };
            Ok((slot.binding, resource))
        };
        let entries = module.slots.iter().map(entry).collect::<Result<_>>()?;
        let layout = module.layout.clone();
        Ok((module, Group { layout, entries }))
    }

    fn image_resource(
        &self,
        slot: &Slot,
        bindings: &[Bound],
        errands: &mut Errands,
    ) -> Result<Resource> {
        let binding =
            if let SlotKind::Sampler { texture, .. } = slot.kind { texture } else { slot.binding };
        let bound = bindings.iter().find(|bound| bound.binding == binding);
        match (slot.kind, bound.map(|bound| bound.resource)) {
            (SlotKind::Sampler { .. }, Some(Bindable::Texture(.., sampler))) => {
                self.sampler(sampler).map(Resource::Sampler)
            }
            (_, Some(Bindable::Texture(image, facet, sampler))) => self
                .sampled_view(image::of(image), (facet, sampler), &mut errands.before)
                .map(Resource::View),
            (_, Some(Bindable::Image(image))) => {
                image::of(image).check_usage(wgpu::TextureUsages::STORAGE_BINDING)?;
                self.view(image::of(image), Facet::Level(0)).map(Resource::View)
            }
            _ => unreachable!("a device checks that the arguments suit the program"),
        }
    }
}

fn view_of(bound: &Bound, lead: impl Fn(u32) -> u64) -> Option<View> {
    let Bound { binding, writable: is_writable, resource: Bindable::Buffer(span) } = *bound else {
        return None;
    };
    (span.bytes != 0).then(|| View {
        binding,
        is_writable,
        range: region(span),
        lead: lead(binding),
    })
}

/// The range, ending at a multiple of the widest access, or else where an application's buffer does.
fn padded(range: &Region) -> Region {
    let widened = range.widened(1, BINDING_ALIGNMENT.into());
    widened.part(0, widened.end().min(range.buffer.size()) - range.offset)
}

/// The images among `bindings`, and whether each could be written.
pub(super) fn images<'a>(
    bindings: &[Bound<'a>],
) -> impl Iterator<Item = (&'a Handle, bool)> + Clone {
    bindings.iter().filter_map(|bound| match bound.resource {
        Bindable::Image(image) | Bindable::Texture(image, ..) => Some((image, bound.writable)),
        Bindable::Buffer(_) => None,
    })
}

/// Rust's borrows see to this, unless an application has made two images of one texture.
pub(super) fn check_apart<'a>(
    images: impl Iterator<Item = (&'a Handle, bool)> + Clone,
) -> Result<()> {
    let are_twins = |a, b| !Arc::ptr_eq(a, b) && image::of(a).texture == image::of(b).texture;
    let has_twin = |image| images.clone().any(|(other, _)| are_twins(image, other));
    if !images.clone().any(|(image, writes)| writes && has_twin(image)) {
        return Ok(());
    }
    Err(Error::invalid("one wgpu texture is given as two images, and one of them is written"))
}
