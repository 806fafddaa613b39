use crate::api::device::Device;
use crate::api::texture::Texture;
use crate::common::{Error, Features, Filter, NO_DRAWING, Result, Wrap};
use crate::plan::resources::RawImage;
use clsl_ir::Format;
use std::fmt;

/// The depth of the nearest thing drawn at each pixel, from 0 to 1, for [`Canvas::depth`].
///
/// [`Canvas::depth`]: crate::Canvas::depth
pub struct DepthImage {
    pub(crate) raw: RawImage,
}

impl Device {
    /// Makes a [`DepthImage`] that holds 1, the farthest, everywhere. The device must be able to draw.
    pub fn depth_image(&self, size: [usize; 2]) -> Result<DepthImage> {
        if !self.info().features.contains(Features::GRAPHICS) {
            let name = &self.info().name;
            return Err(Error::invalid(format!("{name} has no depth images{NO_DRAWING}")));
        }
        if self.engine().is_recording() {
            return Err(Error::invalid(
                "a depth image cannot be made inside `record`, `build_ahead` or `tune`. Make it \
                 before, and clear it with a canvas's `clear_depth`",
            ));
        }
        let shape = RawImage::shape(self, Format::R32f, &size)?;
        let allocation = self.engine().adopt(self.backend().create_depth_image(shape)?);
        Ok(DepthImage { raw: RawImage { allocation, shape } })
    }
}

impl DepthImage {
    /// The width and the height.
    pub fn size(&self) -> [usize; 2] {
        std::array::from_fn(|axis| self.raw.shape.size[axis] as usize)
    }

    /// The device that holds the depths.
    pub fn device(&self) -> &Device {
        Device::holding(&self.raw.allocation)
    }

    /// Waits for queued work, and gives a copy of the depths, by rows.
    pub fn read(&self) -> Result<Vec<f32>> {
        self.raw.read()
    }

    /// Does as [`read`](Self::read) does, in the way of [`Slice::read_async`](crate::Slice::read_async).
    pub fn read_async(&self) -> impl Future<Output = Result<Vec<f32>>> + Send + use<> {
        self.raw.read_async()
    }

    /// Gives it a name that RenderDoc and Nsight show, on a Vulkan device.
    pub fn set_name(&mut self, name: &str) {
        self.raw.allocation.set_name(name);
    }

    /// The depths, for a shader to sample. Each is the first channel of a colour.
    pub fn texture(&self, filter: Filter, wrap: Wrap) -> Texture<'_> {
        Texture { image: &self.raw, filter, wrap }
    }
}

impl fmt::Debug for DepthImage {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "depth image of {:?} on {}", self.size(), self.device().info().name)
    }
}
