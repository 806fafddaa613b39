//! The types of images and textures in WGSL, and the calls on them.

use super::expression::Expression;
use super::module::SlotKind;
use super::writer::Writer;
use crate::code::{Op, Storage, VariableId};
use crate::interface::{Access, Binding, Format, ImageKind, Resource};

impl Writer<'_> {
    fn bound_image(&self, id: VariableId) -> &Binding {
        let Storage::Image(number) = self.function.variable(id).storage else {
            unreachable!("an instruction on images names one")
        };
        &self.program.bindings[number as usize - 1]
    }

    pub fn image_type(&self, id: VariableId) -> (SlotKind, String) {
        let (binding, usage) = (self.bound_image(id), self.usage(id));
        let suffix = |kind: ImageKind| kind.suffix().replace('-', "_");
        let (kind, format) = match binding.resource {
            Resource::Texture { kind, compares } => {
                let ty = match compares {
                    true => format!("texture_depth_{}", suffix(kind)),
                    false => format!("texture_{}<f32>", suffix(kind)),
                };
                return (SlotKind::Texture { kind, compares }, ty);
            }
            Resource::Image { kind: ImageKind::Cube, format } => (ImageKind::Array, format),
            Resource::Image { kind, format } => (kind, format),
            Resource::Buffer { .. } => unreachable!("a buffer is no image"),
        };
        let (access, mode) = match (usage.is_read, usage.is_written) {
            (true, true) => (Access::ReadWrite, "read_write"),
            (true, false) => (Access::Read, "read"),
            (false, _) if binding.access == Access::Read => (Access::Read, "read"),
            (false, _) => (Access::Write, "write"),
        };
        let ty = format!("texture_storage_{}<{}, {mode}>", suffix(kind), texel_format(format));
        (SlotKind::Image { kind, format, access }, ty)
    }

    /// The call for `op` on the image `id`, whose name is `image`.
    pub fn image_call(
        &mut self,
        op: Op,
        (id, mut image): (VariableId, Expression),
        mut operands: Vec<Expression>,
    ) -> Expression {
        let is_layered = match self.bound_image(id).resource {
            Resource::Texture { kind, .. } => {
                // Nothing changes a texture, so no store comes between a call and its use.
                image.reads.clear();
                kind == ImageKind::Array
            }
            Resource::Image { kind, .. } => matches!(kind, ImageKind::Array | ImageKind::Cube),
            Resource::Buffer { .. } => false,
        };
        if is_layered && op == Op::ImageSize {
            let parts = ["textureDimensions", "textureNumLayers"]
                .map(|function| Expression::call(function, std::slice::from_ref(&image)));
            return Expression::call("vec3<u32>", &parts).signed(false);
        }
        if is_layered && !operands.is_empty() {
            let point = self.steady(operands[0].clone());
            let layer = match op.samples() {
                true => Expression::call("i32", &[Expression::call("round", &[point.field("z")])]),
                false => point.field("z"),
            };
            operands.splice(..1, [point.field("xy"), layer]);
        }
        let mut arguments = vec![image];
        arguments.extend(op.samples().then(|| Expression::name(&self.samplers[&id])));
        arguments.extend(operands);
        let function = match op {
            Op::ImageSize => "textureDimensions",
            Op::TextureLevels => "textureNumLevels",
            Op::ImageLoad | Op::Fetch => "textureLoad",
            Op::ImageStore => "textureStore",
            Op::Sample => "textureSample",
            Op::SampleLevel => "textureSampleLevel",
            Op::SampleGradient => "textureSampleGrad",
            Op::SampleCompare => "textureSampleCompareLevel",
            Op::GatherCompare => "textureGatherCompare",
            Op::Gather(channel) => {
                arguments.insert(0, Expression::name(channel.to_string()));
                "textureGather"
            }
            _ => unreachable!("`{op}` is not for an image"),
        };
        let call = Expression::call(function, &arguments);
        if matches!(op, Op::ImageSize | Op::TextureLevels) { call.signed(false) } else { call }
    }
}

fn texel_format(format: Format) -> &'static str {
    match format {
        Format::Rgba8 => "rgba8unorm",
        Format::Rgba16f => "rgba16float",
        Format::Rgba32f => "rgba32float",
        Format::R32f => "r32float",
        Format::R32ui => "r32uint",
        Format::R32i => "r32sint",
        Format::R8 => "r8unorm",
        Format::Rg8 => "rg8unorm",
        Format::R16f => "r16float",
        Format::Rg16f => "rg16float",
        Format::Rg32f => "rg32float",
        Format::Rgba8Srgb | Format::Bgra8 | Format::Bgra8Srgb | Format::Depth => {
            unreachable!("no storage image is of {format:?}")
        }
    }
}
