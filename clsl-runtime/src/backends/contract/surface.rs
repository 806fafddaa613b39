//! Showing images in a window.

use super::{Backend, Handle};
use crate::common::Result;
use raw_window_handle::{HasDisplayHandle, HasWindowHandle};

pub(crate) trait Window: HasWindowHandle + HasDisplayHandle + Send + Sync {}

impl<T: HasWindowHandle + HasDisplayHandle + Send + Sync> Window for T {}

/// One window's surface, and the images that take turns on it.
pub(crate) trait Screen: Send + Sync {
    /// Stretches the first level of a flat image over the window, after all the work queued so far.
    /// `backend` made the screen, and `size` is the window's, which has no side of 0.
    fn show(&mut self, backend: &dyn Backend, image: &Handle, size: [u32; 2]) -> Result<Showing>;
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Showing {
    Shown,
    /// Nobody can see the window now.
    Hidden,
    /// The window has changed, and another try may succeed.
    Outdated,
    /// The screen can show nothing more.
    Lost,
}
