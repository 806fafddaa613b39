//! Parts of images, to read, write, copy and draw on.

use super::ImageFormat;
use crate::api::buffer::{Slice, arrived, zeroed_vec};
use crate::backends::contract::{Part, Source};
use crate::common::{Error, Result, check_length};
use crate::plan::arrival::Arrival;
use crate::plan::call::Call;
use crate::plan::resources::RawImage;
use clsl_ir::{Format, ImageKind};
use std::{fmt, marker::PhantomData, ops::Range};

/// A face of an [`ImageCube`](crate::ImageCube), by the axis that points at its centre. As a number
/// it is the face's layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each is named after its axis")]
pub enum Face {
    PositiveX,
    NegativeX,
    PositiveY,
    NegativeY,
    PositiveZ,
    NegativeZ,
}

impl Face {
    /// In the order of their layers.
    pub const ALL: [Face; 6] = {
        use Face::*;
        [PositiveX, NegativeX, PositiveY, NegativeY, PositiveZ, NegativeZ]
    };
}

/// A box of texels in one level of an image, which is not empty. See [`Image::level`](crate::Image::level).
pub struct Region<'a, F> {
    pub(crate) image: &'a RawImage,
    pub(crate) part: Part,
    format: PhantomData<F>,
}

/// A [`Region`] that can be changed.
pub struct RegionMut<'a, F>(pub(crate) Region<'a, F>);

impl<'a, F: ImageFormat> Region<'a, F> {
    pub(super) fn new(image: &'a RawImage, part: Part) -> Self {
        Region { image, part, format: PhantomData }
    }

    pub(super) fn of_level(image: &'a RawImage, level: usize) -> Result<Self> {
        let levels = image.shape.levels;
        if level < levels as usize {
            return Ok(Region::new(image, image.shape.level(level as u32)));
        }
        let advice =
            if levels == 1 { ". `with_levels` and `with_mipmaps` give it more" } else { "" };
        Err(Error::invalid(format!(
            "the image has {levels} levels, and so no level {level}{advice}"
        )))
    }

    /// The width, the height, and the depth or the count of layers.
    pub fn size(&self) -> [usize; 3] {
        self.part.size.map(|side| side as usize)
    }

    /// A rectangle of it, in each of its layers. `corner` counts from its own.
    pub fn region(self, corner: [usize; 2], size: [usize; 2]) -> Result<Self> {
        let [width, height, _] = self.size();
        let narrowed =
            (0..2).try_fold(self, |it, axis| it.narrowed(axis, corner[axis], size[axis]));
        narrowed.ok_or_else(|| {
            Error::invalid(format!(
                "a region of size {size:?} at {corner:?} is empty, or reaches outside {width} x {height}"
            ))
        })
    }

    /// Some of its layers, or of the slices of a 3-D image.
    pub fn layers(self, layers: Range<usize>) -> Result<Self> {
        self.narrowed(2, layers.start, layers.len()).ok_or_else(|| {
            let count = self.part.size[2];
            Error::invalid(format!("the layers {layers:?} are none, or are not among {count}"))
        })
    }

    /// One of those.
    pub fn layer(self, layer: usize) -> Result<Self> {
        self.narrowed(2, layer, 1).ok_or_else(|| {
            let count = self.part.size[2];
            Error::invalid(format!("there are {count} layers, and so no layer {layer}"))
        })
    }

    /// One face, if it is of all the faces of a cube.
    pub fn face(self, face: Face) -> Result<Self> {
        if self.image.shape.kind == ImageKind::Cube && self.part.size[2] == 6 {
            return self.layer(face as usize);
        }
        Err(Error::invalid(format!("only all six layers of a cube have the face {face:?}")))
    }

    fn narrowed(mut self, axis: usize, start: usize, length: usize) -> Option<Self> {
        if length == 0 || start.checked_add(length)? > self.part.size[axis] as usize {
            return None;
        }
        self.part.origin[axis] += start as u32;
        self.part.size[axis] = length as u32;
        Some(self)
    }

    fn len(&self) -> usize {
        usize::try_from(self.part.texels()).unwrap_or(usize::MAX)
    }

    /// Waits for queued work, and gives a copy of its texels, by rows and then by layers.
    pub fn read(&self) -> Result<Vec<F::Texel>> {
        let (mut texels, from) = (zeroed_vec(self.len())?, self.image.texels(self.part));
        let bytes = bytemuck::cast_slice_mut(&mut texels);
        self.image.allocation.read_with(from.bytes(), |backend| backend.read_image(from, bytes))?;
        Ok(texels)
    }

    /// Does as [`read`](Self::read) does, in the way of [`Slice::read_async`].
    pub fn read_async(&self) -> impl Future<Output = Result<Vec<F::Texel>>> + Send + use<F> {
        let source = Source::Image(self.image.texels(self.part));
        arrived(Arrival::of(&self.image.allocation, source), self.len())
    }

    /// Queues a copy of its texels, in the order of [`read`](Self::read), to a buffer of as many.
    pub fn copy_to_buffer(&self, target: &mut Slice<F::Texel>) -> Result<()> {
        self.check_buffer(target, "the target of `copy_to_buffer`")?;
        let call = Call::CopyFromImage((self.image, self.part), target.raw());
        self.image.allocation.engine.submit(call)
    }

    fn check_buffer(&self, buffer: &Slice<F::Texel>, subject: &str) -> Result<()> {
        self.image.allocation.engine.check_owns(&buffer.raw().allocation, || subject.into())?;
        check_length(buffer.len(), self.len(), || subject.into())
    }
}

impl<F: ImageFormat> RegionMut<'_, F> {
    /// The same texels, to read or to sample.
    pub fn as_region(&self) -> Region<'_, F> {
        self.0
    }

    /// The same texels, for a call that takes its region away.
    pub fn reborrow(&mut self) -> RegionMut<'_, F> {
        RegionMut(self.0)
    }

    /// As [`Region::size`].
    pub fn size(&self) -> [usize; 3] {
        self.0.size()
    }

    /// As [`Region::region`].
    pub fn region(self, corner: [usize; 2], size: [usize; 2]) -> Result<Self> {
        self.0.region(corner, size).map(RegionMut)
    }

    /// As [`Region::layers`].
    pub fn layers(self, layers: Range<usize>) -> Result<Self> {
        self.0.layers(layers).map(RegionMut)
    }

    /// As [`Region::layer`].
    pub fn layer(self, layer: usize) -> Result<Self> {
        self.0.layer(layer).map(RegionMut)
    }

    /// As [`Region::face`].
    pub fn face(self, face: Face) -> Result<Self> {
        self.0.face(face).map(RegionMut)
    }

    /// Overwrites its texels, by rows and then by layers, after the work queued so far. A depth is
    /// brought within 0 to 1.
    pub fn write(&mut self, texels: &[F::Texel]) -> Result<()> {
        let Region { image, part, .. } = self.0;
        check_length(texels.len(), self.0.len(), || "the slice of texels given to `write`".into())?;
        let write = |bytes| image.allocation.engine.submit(Call::WriteImage((image, part), bytes));
        if F::FORMAT != Format::Depth {
            return write(bytemuck::cast_slice(texels));
        }
        let clamp = |&depth: &f32| if depth > 0.0 { depth.min(1.0) } else { 0.0 };
        let depths: Vec<f32> = bytemuck::cast_slice(texels).iter().map(clamp).collect();
        write(bytemuck::cast_slice(&depths))
    }

    /// Queues a copy from an image, or from a region of one, of the same size.
    pub fn copy_from<'b>(&mut self, source: impl Into<Region<'b, F>>) -> Result<()> {
        let (from, to) = (source.into(), self.0);
        let engine = &to.image.allocation.engine;
        engine.check_owns(&from.image.allocation, || "the source of `copy_from`".into())?;
        if from.size() != to.size() {
            let (from, to) = (from.size(), to.size());
            return Err(Error::invalid(format!(
                "`copy_from` needs regions of one size, but the source is {from:?} and the target {to:?}"
            )));
        }
        engine.submit(Call::CopyImage { from: (from.image, from.part), to: (to.image, to.part) })
    }

    /// Queues a copy from a buffer of as many texels, which are as [`write`](Self::write) takes them.
    pub fn copy_from_buffer(&mut self, source: &Slice<F::Texel>) -> Result<()> {
        let Region { image, part, .. } = self.0;
        self.0.check_buffer(source, "the source of `copy_from_buffer`")?;
        let engine = &image.allocation.engine;
        let depths = (F::FORMAT == Format::Depth).then(|| engine.clamped_depths(source.raw()));
        let depths = depths.transpose()?;
        engine.submit(Call::CopyToImage(depths.as_ref().unwrap_or(source.raw()), (image, part)))
    }
}

impl<F> Clone for Region<'_, F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<F> Copy for Region<'_, F> {}

impl<F> fmt::Debug for Region<'_, F> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (Part { level, origin, size }, format) = (self.part, self.image.shape.format);
        write!(formatter, "{format:?} region of {size:?} at {origin:?} in level {level}")
    }
}

impl<F> fmt::Debug for RegionMut<'_, F> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}
