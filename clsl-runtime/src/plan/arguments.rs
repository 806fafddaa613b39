//! What a shader is given, and how that becomes a backend's bindings and hidden block.

use super::engine::Engine;
use super::reports::{Channels, Faults};
use super::resources::{Allocation, Keeper, RawImage, RawSlice};
use super::shapes::{self, Layout};
use crate::backends::contract::{Bindable, Bound, Facet, Sampler, Span};
use crate::common::{Error, Result, check_length, check_limit};
use clsl_ir::{Access, Binding, Format, ImageKind, Program, Purpose, Resource, hidden};
use std::{any::Any, borrow::Cow, sync::Arc};

/// The fields of a shader's struct, without their types.
#[derive(Default)]
pub(crate) struct RawArguments<'a> {
    pub resources: Vec<Argument<'a>>,
    pub uniforms: Vec<u8>,
    pub constants: Vec<u64>,
    /// Of the buffers that have shapes.
    pub layouts: Vec<Layout<'a>>,
    /// Known only in a recording, a graph's or a tape's.
    pub fields: Option<Arc<Fields>>,
}

/// A shader with its arguments.
#[derive(Clone, Copy)]
pub(crate) struct Use<'a> {
    pub program: &'a Arc<Program>,
    pub arguments: &'a RawArguments<'a>,
}

/// The plain uniforms of a shader's struct, by which a graph can change them.
pub(crate) struct Fields {
    /// Tells the struct's type from any other.
    pub shader: usize,
    pub list: Vec<Field>,
}

#[derive(Clone, Copy)]
pub(crate) struct Field {
    /// Its first byte in the struct, and in the uniforms.
    pub place: usize,
    pub offset: usize,
    /// A value's bytes among the uniforms, if it has the field's type.
    pub encode: fn(&dyn Any) -> Option<Vec<u8>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Argument<'a> {
    Buffer(&'a RawSlice),
    Image(&'a RawImage),
    Texture(&'a RawImage, Facet, Sampler),
}

/// An [`Argument`] that borrows nothing.
#[derive(Clone)]
pub(crate) enum KeptArgument {
    Buffer(RawSlice),
    Image(RawImage),
    Texture(RawImage, Facet, Sampler),
}

/// Arguments that suit their program and device.
pub(super) struct Checked<'a> {
    /// The hidden block, whose header is still zeros.
    pub block: Vec<u32>,
    pub bindings: Vec<Bound<'a>>,
    /// Whether some buffer starts inside its bound range.
    pub offsets: bool,
    /// Whether it writes a broadcast view, as only a tape can have it do.
    pub repeats_writes: bool,
    /// Where a deferred error goes: one for each buffer or image that the shader could write.
    pub written: Vec<&'a Arc<Faults>>,
}

impl<'a> Argument<'a> {
    pub(super) fn allocation(self) -> &'a Allocation {
        match self {
            Argument::Buffer(raw) => &raw.allocation,
            Argument::Image(image) | Argument::Texture(image, ..) => &image.allocation,
        }
    }

    /// What a backend binds for it, where a bound range starts at a multiple of `alignment`.
    pub(super) fn bindable(self, alignment: u32) -> Bindable<'a> {
        match self {
            Argument::Buffer(raw) => Bindable::Buffer(bound_range(raw, alignment).0),
            Argument::Image(image) => Bindable::Image(&image.allocation.handle),
            Argument::Texture(image, facet, sampler) => {
                Bindable::Texture(&image.allocation.handle, facet, sampler)
            }
        }
    }

    pub(super) fn kept(self) -> KeptArgument {
        match self {
            Argument::Buffer(slice) => KeptArgument::Buffer(slice.clone()),
            Argument::Image(image) => KeptArgument::Image(image.clone()),
            Argument::Texture(image, facet, sampler) => {
                KeptArgument::Texture(image.clone(), facet, sampler)
            }
        }
    }

    pub(super) fn kept_by(self, keeper: &dyn Keeper) -> KeptArgument {
        match self {
            Argument::Buffer(slice) => KeptArgument::Buffer(keeper.slice(slice)),
            Argument::Image(image) => KeptArgument::Image(keeper.image(image)),
            Argument::Texture(image, facet, sampler) => {
                KeptArgument::Texture(keeper.image(image), facet, sampler)
            }
        }
    }
}

impl KeptArgument {
    pub(super) fn borrowed(&self) -> Argument<'_> {
        match self {
            KeptArgument::Buffer(slice) => Argument::Buffer(slice),
            KeptArgument::Image(image) => Argument::Image(image),
            KeptArgument::Texture(image, facet, sampler) => {
                Argument::Texture(image, *facet, *sampler)
            }
        }
    }
}

impl<'a> RawArguments<'a> {
    pub(super) fn check(&self, engine: &Engine, program: &Program) -> Result<Checked<'a>> {
        let suits = self.resources.len() == program.bindings.len()
            && self.constants.len() == program.constants.len()
            && self.layouts.len() == program.shapes.len()
            && self.uniforms.len() <= program.uniform_bytes as usize;
        if !suits {
            let name = &program.name;
            return Err(Error::invalid(format!("shader `{name}` takes other arguments")));
        }
        shapes::check(program, &self.layouts)?;
        self.check_gradients(program)?;
        let mut checked = Checked {
            block: Vec::with_capacity(program.block_bytes() as usize / 4),
            bindings: Vec::with_capacity(program.bindings.len() + 2),
            offsets: false,
            repeats_writes: program.shapes.iter().zip(&self.layouts).any(|(shape, layout)| {
                program.bindings[shape.binding as usize - 1].access != Access::Read
                    && layout.repeats()
            }),
            written: Vec::new(),
        };
        checked.block.resize(hidden::HEADER_WORDS as usize, 0);
        for (binding, &argument) in program.bindings.iter().zip(&self.resources) {
            let subject = || format!("binding `{}` of shader `{}`", binding.name, program.name);
            checked.add(engine, binding, argument, &subject)?;
        }
        let start = checked.block.len();
        checked.block.resize(start + program.uniform_bytes as usize / 4, 0);
        let uniforms: &mut [u8] = bytemuck::cast_slice_mut(&mut checked.block[start..]);
        uniforms[..self.uniforms.len()].copy_from_slice(&self.uniforms);
        shapes::write(program, &self.layouts, uniforms);
        Ok(checked)
    }

    /// A backward shader takes a gradient to be as long as its buffer. Shapes have their own check.
    fn check_gradients(&self, program: &Program) -> Result<()> {
        for (index, role) in program.roles.iter().enumerate() {
            if matches!(role.purpose, Purpose::Gradient { .. })
                && program.shapes.iter().all(|shape| shape.binding != role.of + 1)
                && let [Argument::Buffer(gradient), Argument::Buffer(own)] =
                    [index, role.of as usize].map(|it| self.resources[it])
            {
                check_length(gradient.len, own.len, || {
                    format!(
                        "binding `{}` of shader `{}`",
                        program.bindings[index].name, program.name
                    )
                })?;
            }
        }
        Ok(())
    }

    /// What a pipeline is built for: the `&constant`s, and then whether each shaped buffer is strided.
    /// For a program with tiles, the contiguity of each of those follows.
    pub fn specialization(&self, program: &Program) -> Cow<'_, [u64]> {
        let mut values = Cow::from(&self.constants);
        for layout in &self.layouts {
            values.to_mut().push(layout.is_strided().into());
        }
        for (shape, layout) in
            program.shapes.iter().zip(&self.layouts).filter(|_| program.tiled.is_some())
        {
            let Some(Argument::Buffer(raw)) = self.resources.get(shape.binding as usize - 1) else {
                continue;
            };
            values.to_mut().push(layout.contiguity(raw).bits());
        }
        values
    }
}

impl<'a> Checked<'a> {
    /// Binds the log and a failure, where the program has them.
    pub fn attach<'b: 'a>(&mut self, channels: &mut Channels<'b>, program: &Arc<Program>) {
        let bound =
            |binding, span| Bound { binding, writable: true, resource: Bindable::Buffer(span) };
        if let Some(binding) = program.log_binding {
            let (log, tag) = channels.log(program);
            self.block[hidden::LOG_TAG as usize] = tag;
            self.bindings.push(bound(binding, log));
        }
        if let Some(binding) = program.failure_binding {
            self.bindings.push(bound(binding, channels.watch_assertions(program, &self.written)));
        }
    }

    fn add(
        &mut self,
        engine: &Engine,
        binding: &Binding,
        argument: Argument<'a>,
        subject: &dyn Fn() -> String,
    ) -> Result<()> {
        let allocation = argument.allocation();
        engine.check_owns(allocation, subject)?;
        let resource = match (argument, binding.resource) {
            (Argument::Buffer(raw), Resource::Buffer { element_size, length, .. })
                if raw.element_size == element_size as usize =>
            {
                if let Some(length) = length {
                    check_length(raw.len, length as usize, subject)?;
                }
                Bindable::Buffer(self.place(engine, raw, subject)?)
            }
            (Argument::Image(image), Resource::Image { kind, format })
                if (image.shape.kind, image.shape.format) == (kind, format) =>
            {
                Bindable::Image(&allocation.handle)
            }
            (Argument::Texture(image, facet, sampler), Resource::Texture { kind, compares })
                if compares == sampler.compare.is_some()
                    && kind
                        == if facet == Facet::Whole {
                            image.shape.kind
                        } else {
                            ImageKind::Flat
                        } =>
            {
                check_filter(engine, image.shape.format, sampler)?;
                Bindable::Texture(&allocation.handle, facet, sampler)
            }
            _ => return Err(Error::invalid(format!("{} is of the wrong type", subject()))),
        };
        let writable = binding.access != Access::Read;
        if writable {
            self.written.push(&allocation.faults);
        }
        self.bindings.push(Bound { binding: self.bindings.len() as u32 + 1, writable, resource });
        Ok(())
    }

    /// The range that holds a view, whose place in it goes into the block.
    fn place(
        &mut self,
        engine: &Engine,
        raw: &'a RawSlice,
        subject: &dyn Fn() -> String,
    ) -> Result<Span<'a>> {
        let limits = &engine.info.limits;
        let (range, lead) = bound_range(raw, limits.binding_alignment);
        check_limit(range.bytes, limits.max_binding_bytes, "max_binding_bytes", || {
            format!("the size in bytes of {}", subject())
        })?;
        check_limit(raw.len as u64, u32::MAX, "a length is a :uint", || {
            format!("the length of {}", subject())
        })?;
        self.offsets |= lead != 0;
        self.block.extend([lead, raw.len as u32]);
        Ok(range)
    }
}

/// The range that holds a view, and the bytes of it before the view.
fn bound_range(raw: &RawSlice, alignment: u32) -> (Span<'_>, u32) {
    let view = if raw.len == 0 { Span { offset: 0, ..raw.span() } } else { raw.span() };
    view.aligned(alignment)
}

fn check_filter(engine: &Engine, format: Format, sampler: Sampler) -> Result<()> {
    let abilities = engine.backend.format_abilities(format);
    let filters =
        if sampler.compare.is_some() { abilities.compares_filtered } else { abilities.filters };
    if filters || !sampler.blends() {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "{} has no `Filter::Linear` for {format:?} images",
        engine.info.name
    )))
}
