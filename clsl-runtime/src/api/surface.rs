//! Showing images in a window.

use crate::api::device::Device;
use crate::api::image::{Image, ImageFormat};
use crate::backends::contract::{Screen, Showing, Window};
use crate::backends::opening::IS_IN_BROWSER;
use crate::common::{Error, Features, NO_DRAWING, Result};
use raw_window_handle::{HasDisplayHandle, HasWindowHandle};
use std::{fmt, sync::Arc};

/// A window that is being resized can change again between one try and the next.
const TRIES: usize = 3;

/// The inside of a window, on which a device shows images. See [`Device::surface`].
pub struct Surface {
    /// `None` once it is lost, until it is made again.
    screen: Option<Box<dyn Screen>>,
    size: [usize; 2],
    // These are last, so that they outlive the screen.
    window: Arc<dyn Window>,
    device: Device,
}

impl Device {
    /// Makes a [`Surface`] on a window of any library that has `raw-window-handle` 0.6. `size` is
    /// the window's, in pixels. To keep the window too, give an `Arc` of it.
    pub fn surface(
        &self,
        window: impl HasWindowHandle + HasDisplayHandle + Send + Sync + 'static,
        size: [usize; 2],
    ) -> Result<Surface> {
        if !self.info().features.contains(Features::GRAPHICS) {
            let name = &self.info().name;
            return Err(Error::invalid(format!(
                "{name} cannot show images in a window{NO_DRAWING}"
            )));
        }
        let window: Arc<dyn Window> = Arc::new(window);
        let screen = Some(self.backend().create_screen(window.clone())?);
        Ok(Surface { screen, size, window, device: self.clone() })
    }
}

impl Surface {
    /// The window's size, as it was last given.
    pub fn size(&self) -> [usize; 2] {
        self.size
    }

    /// Gives the window's new size. While a side is 0, as when it is minimised, nothing is shown.
    pub fn resize(&mut self, size: [usize; 2]) {
        self.size = size;
    }

    /// Shows `image` after all the work queued so far, stretched over the window, and as a PNG file
    /// of it would look. It waits only to keep the pace of the display.
    ///
    /// It gives false if the window cannot be seen now. A surface that the system has lost is made
    /// again. Like [`Device::finish`], it prints what shaders gave `format`, and gives deferred errors.
    pub fn present<F: ImageFormat<Color = [f32; 4]>>(&mut self, image: &Image<F>) -> Result<bool> {
        let Surface { screen, size, window, device } = self;
        let (engine, allocation) = (device.engine(), &image.raw.allocation);
        engine.check_not_recording("`present`")?;
        engine.check_not_gathering()?;
        engine.check_owns(allocation, || "the image to present".into())?;
        let mut showing = Showing::Hidden;
        for _ in 0..if size.contains(&0) { 0 } else { TRIES } {
            let current = match screen {
                Some(current) => current,
                None => screen.insert(device.backend().create_screen(window.clone())?),
            };
            let size =
                size.map(|side| side.min(device.info().limits.max_image_size_2d as usize) as u32);
            engine.transfer("(present)", image.raw.shape.bytes_before(1), |backend| {
                current.show(backend, &allocation.handle, size).map(|outcome| showing = outcome)
            })?;
            match showing {
                Showing::Shown | Showing::Hidden => break,
                Showing::Outdated => {}
                Showing::Lost => *screen = None,
            }
        }
        device.flush()?;
        if !IS_IN_BROWSER {
            engine.reports.collect(device.backend())?;
            engine.reports.take_oldest()?;
        }
        match showing {
            Showing::Lost => {
                Err(no_display("the window's surface is lost, and cannot be made again"))
            }
            showing => Ok(showing == Showing::Shown),
        }
    }
}

impl fmt::Debug for Surface {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "surface of {:?} on {}", self.size, self.device.info().name)
    }
}

/// An [`Error::NoDisplay`].
pub fn no_display(reason: impl Into<String>) -> Error {
    Error::NoDisplay { reason: reason.into() }
}
