//! `Device::surface`, on a window that is not winit's.

use super::desktop::on_a_desktop;
use super::*;
use clsl::{Bgra8, Bgra8Srgb, Error, Rgba8, Rgba8Srgb, Rgba16f, Rgba32f, f16};
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::{ptr::NonNull, sync::Arc};
use x_client::raw_window_handle::*;

/// A window whose system may take it away and give it another, as Android does.
struct Changeable(&'static Desktop, AtomicU32);

impl HasWindowHandle for Changeable {
    fn window_handle(&self) -> Result<WindowHandle<'_>, HandleError> {
        let id = self.1.load(SeqCst).try_into().map_err(|_| HandleError::Unavailable)?;
        // SAFETY: an id is no pointer, and X refuses one that is stale.
        Ok(unsafe { WindowHandle::borrow_raw(XcbWindowHandle::new(id).into()) })
    }
}

impl HasDisplayHandle for Changeable {
    fn display_handle(&self) -> Result<DisplayHandle<'_>, HandleError> {
        let handle = XcbDisplayHandle::new(NonNull::new(self.0.0.get_raw_xcb_connection()), 0);
        // SAFETY: the connection is never closed.
        Ok(unsafe { DisplayHandle::borrow_raw(handle.into()) })
    }
}

fn rgba([red, green, blue]: [u8; 3]) -> [u8; 4] {
    [red, green, blue, 255]
}

#[test]
fn each_format_is_shown_as_its_file_would_look() {
    on_a_desktop(|desktop| {
        for device in &devices() {
            macro_rules! check {
                ($($format:ident $texel:expr;)*) => {$(
                    let window = desktop.open([64, 48]);
                    let mut surface = device.surface(Changeable(desktop, window.into()), [64, 48]).unwrap();
                    let image = quarters::<$format>(device, $texel);
                    assert_shows(desktop, window, [64, 48], || assert!(surface.present(&image).unwrap()));
                )*};
            }
            let fractions = |color| rgba(color).map(|byte| f32::from(byte) / 255.0);
            check! {
                Rgba8 rgba;
                Rgba8Srgb rgba;
                Bgra8 |[red, green, blue]| [blue, green, red, 0];
                Bgra8Srgb |[red, green, blue]| [blue, green, red, 255];
                Rgba16f |color| fractions(color).map(f16::from_f32);
                Rgba32f fractions;
            }
        }
    });
}

#[test]
fn a_surface_is_resized_minimised_lost_and_made_again() {
    on_a_desktop(|desktop| {
        for device in &devices() {
            let (first, image) = (desktop.open([64, 48]), quarters::<Rgba8>(device, rgba));
            let window = Arc::new(Changeable(desktop, first.into()));
            let mut surface = device.surface(window.clone(), [64, 48]).unwrap();
            assert_shows(desktop, first, [64, 48], || _ = surface.present(&image).unwrap());

            // A frame can come before the program hears of the new size.
            desktop.resize(first, [200, 90]);
            surface.present(&image).unwrap();
            surface.resize([200, 90]);
            assert_shows(desktop, first, [200, 90], || _ = surface.present(&image).unwrap());

            surface.resize([200, 0]);
            assert!(!surface.present(&device.image::<Rgba8>([1, 1]).unwrap()).unwrap());
            assert_shows(desktop, first, [200, 90], || {});
            surface.resize([200, 90]);

            desktop.destroy(first);
            let second = desktop.open([200, 90]);
            window.1.store(second, SeqCst);
            assert_shows(desktop, second, [200, 90], || _ = surface.present(&image).unwrap());

            desktop.destroy(second);
            window.1.store(0, SeqCst);
            let error =
                eventually("the surface was found to be lost", || surface.present(&image).err());
            assert!(matches!(error, Error::NoDisplay { .. }), "{error}");
            let third = desktop.open([200, 90]);
            window.1.store(third, SeqCst);
            assert_shows(desktop, third, [200, 90], || _ = surface.present(&image).unwrap());
        }
    });
}

#[test]
fn what_cannot_be_shown_is_refused() {
    on_a_desktop(|desktop| {
        let (host, window) =
            (Device::host().unwrap(), || Changeable(desktop, desktop.open([8, 8]).into()));
        let error = host.surface(window(), [8, 8]).unwrap_err().to_string();
        assert!(error.starts_with("host cannot show images in a window"), "{error}");
        for device in &devices() {
            let (mut surface, image) =
                (device.surface(window(), [8, 8]).unwrap(), quarters::<Rgba8>(device, rgba));
            let error = surface.present(&quarters::<Rgba8>(&host, rgba)).unwrap_err().to_string();
            assert!(error.contains("the image to present belongs to another device"), "{error}");
            let error =
                device.record(|| surface.present(&image).map(drop)).unwrap_err().to_string();
            assert!(error.contains("`present`"), "{error}");
        }
    });
}
