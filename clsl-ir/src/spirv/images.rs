//! The types of images and textures, and the instructions that only textures have.

use super::Writer;
use super::globals::TypeKey;
use crate::code::{Instruction, Op, Storage, Ty};
use crate::interface::{Format, ImageKind, Resource};
use rspirv::dr::Operand::{self, IdRef, LiteralBit32};
use rspirv::spirv::{Dim, ImageFormat, ImageOperands, Op as Core, Word};

/// What tells one type of image from another, besides its texels' scalar.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct ImageType {
    kind: ImageKind,
    /// A texture has none.
    format: Option<ImageFormat>,
    is_depth: bool,
}

impl Writer<'_> {
    /// The type of the variable at a binding, whose texels are of `texel`.
    pub(super) fn bound_image(&self, number: u32, texel: Ty) -> TypeKey {
        match self.program.binding(number).map(|binding| binding.resource) {
            Some(Resource::Image { kind, format }) => {
                let kind = if kind == ImageKind::Cube { ImageKind::Array } else { kind };
                let format = Some(image_format(format));
                TypeKey::Image(ImageType { kind, format, is_depth: false }, texel)
            }
            Some(Resource::Texture { kind, compares: is_depth }) => {
                TypeKey::Texture(ImageType { kind, format: None, is_depth }, texel)
            }
            _ => unreachable!("an image has a binding"),
        }
    }

    pub(super) fn image_type(&mut self, image: ImageType, texel: Ty) -> Word {
        let ImageType { kind, format, is_depth } = image;
        let dim = match kind {
            ImageKind::Flat | ImageKind::Array => Dim::Dim2D,
            ImageKind::Volume => Dim::Dim3D,
            ImageKind::Cube => Dim::DimCube,
        };
        let (is_array, sampled) = (kind == ImageKind::Array, if format.is_some() { 2 } else { 1 });
        let format = format.unwrap_or(ImageFormat::Unknown) as u32;
        let mut operands = vec![IdRef(self.value_type(texel)), Operand::Dim(dim)];
        operands.extend([is_depth.into(), is_array.into(), 0, sampled, format].map(LiteralBit32));
        self.global(Core::TypeImage, None, operands)
    }

    /// As `translate`, if `instruction` is on a texture.
    pub(super) fn on_texture(
        &mut self,
        instruction: &Instruction,
        operands: &mut Vec<Word>,
    ) -> Option<Core> {
        let variable = self.function.variable(instruction.target?.variable);
        let Storage::Image(number) = variable.storage else { return None };
        let TypeKey::Texture(image, texel) = self.bound_image(number, variable.element) else {
            return None;
        };
        let (op, level) = (instruction.op, ImageOperands::LOD.bits());
        if matches!(op, Op::ImageSize | Op::TextureLevels | Op::Fetch) {
            let ty = self.type_of(TypeKey::Image(image, texel));
            operands[0] = self.compute(Core::Image, ty, &operands[..1]);
            self.queries_images |= op != Op::Fetch;
        }
        Some(match op {
            Op::ImageSize => {
                operands.push(self.word(0));
                Core::ImageQuerySizeLod
            }
            Op::TextureLevels => Core::ImageQueryLevels,
            Op::Fetch => {
                operands.insert(2, level);
                Core::ImageFetch
            }
            Op::Sample => Core::ImageSampleImplicitLod,
            Op::SampleLevel => {
                operands.insert(2, level);
                Core::ImageSampleExplicitLod
            }
            Op::SampleGradient => {
                operands.insert(2, ImageOperands::GRAD.bits());
                Core::ImageSampleExplicitLod
            }
            Op::SampleCompare => {
                let float = self.value_type(texel);
                operands.extend([level, self.global(Core::ConstantNull, Some(float), Vec::new())]);
                Core::ImageSampleDrefExplicitLod
            }
            Op::Gather(channel) => {
                operands.push(self.word(channel));
                Core::ImageGather
            }
            Op::GatherCompare => Core::ImageDrefGather,
            _ => unreachable!("`{op}` is not for a texture"),
        })
    }
}

fn image_format(format: Format) -> ImageFormat {
    match format {
        Format::Rgba8 => ImageFormat::Rgba8,
        Format::Rgba16f => ImageFormat::Rgba16f,
        Format::Rgba32f => ImageFormat::Rgba32f,
        Format::R32f => ImageFormat::R32f,
        Format::R32ui => ImageFormat::R32ui,
        Format::R32i => ImageFormat::R32i,
        Format::R8 => ImageFormat::R8,
        Format::Rg8 => ImageFormat::Rg8,
        Format::R16f => ImageFormat::R16f,
        Format::Rg16f => ImageFormat::Rg16f,
        Format::Rg32f => ImageFormat::Rg32f,
        Format::Rgba8Srgb | Format::Bgra8 | Format::Bgra8Srgb | Format::Depth => {
            unreachable!("no storage image is of {format:?}")
        }
    }
}
