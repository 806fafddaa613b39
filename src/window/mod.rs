//! A window on `winit`, for a program that draws frame after frame.

mod event_loop;
mod input;

pub use input::{Input, Key};

use crate::__private::no_display;
use crate::{Device, Image, ImageFormat, Result, Surface};
use input::Listener;
use std::sync::Arc;
use std::time::{Duration, Instant};
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::platform::pump_events::{EventLoopExtPumpEvents, PumpStatus};
use winit::window::{WindowAttributes, WindowId};

/// A hidden window looks again after this long, though no event has come.
const NAP: Duration = Duration::from_millis(100);
/// X11 has no side of 2^15.
const LONGEST_SIDE: usize = 16384;

/// A window that shows a device's images, and hears the mouse and the keys.
///
/// A program has one at a time. On macOS it must be on the main thread.
pub struct Window {
    surface: Surface,
    // After the surface, since the last of a window's events come once it has gone.
    system: System,
    /// When the first frame and the last began.
    times: Option<[Instant; 2]>,
}

/// The system's window, and the loop that brings its events.
struct System {
    events: Option<EventLoop<()>>,
    handler: Handler,
}

#[derive(Default)]
struct Handler {
    /// What to open at the first chance.
    wanted: Option<WindowAttributes>,
    opened: Option<Result<Arc<winit::window::Window>>>,
    listener: Listener,
    is_occluded: bool,
    is_closed: bool,
}

impl Window {
    /// Opens a window whose inside has this size. On a dense display that is scaled, as other
    /// programs' windows are. With no display, it is an [`Error::NoDisplay`](crate::Error).
    pub fn new(device: &Device, title: &str, size: [usize; 2]) -> Result<Window> {
        if size.iter().any(|side| !(1..=LONGEST_SIDE).contains(side)) {
            let reason = format!("a window's sides are from 1 to {LONGEST_SIDE}, and not {size:?}");
            return Err(crate::Error::invalid(reason));
        }
        let inside = winit::dpi::LogicalSize::<u32>::from(size.map(|side| side as u32));
        // No system has a title with a zero in it.
        let wanted = WindowAttributes::default()
            .with_title(title.replace('\0', "\\0"))
            .with_inner_size(inside);
        let handler = Handler { wanted: Some(wanted), ..Handler::default() };
        let mut system = System { events: Some(event_loop::take()?), handler };
        while system.handler.opened.is_none() && !system.handler.is_closed {
            system.pump(Duration::ZERO);
        }
        let closed = || Err(no_display("the display closed before a window could be opened"));
        let window = system.handler.opened.clone().unwrap_or_else(closed)?;
        Ok(Window { surface: device.surface(window, system.size())?, system, times: None })
    }

    /// Gives what has happened since the frame before, or `None` once the user has closed the window.
    /// While the window is minimised, it waits.
    pub fn next_frame(&mut self) -> Option<Input> {
        self.system.pump(Duration::ZERO);
        let was_hidden = self.system.is_hidden();
        while self.system.is_hidden() && !self.system.handler.is_closed {
            self.system.pump(NAP);
        }
        if self.system.handler.is_closed {
            return None;
        }
        let (mut input, now) = (self.system.handler.listener.take(), Instant::now());
        let [first, last] = self.times.unwrap_or([now; 2]);
        self.times = Some([first, now]);
        (input.size, input.time) =
            (self.system.size().map(|side| side.max(1)), (now - first).as_secs_f32());
        input.interval = if was_hidden { 0.0 } else { (now - last).as_secs_f32() };
        self.surface.resize(input.size);
        Some(input)
    }

    /// Shows `image`, stretched over the window, as [`Surface::present`] does.
    pub fn present<F: ImageFormat<Color = [f32; 4]>>(&mut self, image: &Image<F>) -> Result<()> {
        self.surface.present(image).map(drop)
    }

    /// Changes the text in its title bar.
    pub fn set_title(&mut self, title: &str) {
        self.system.window().inspect(|window| window.set_title(&title.replace('\0', "\\0")));
    }
}

impl std::fmt::Debug for Window {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "window with a {:?}", self.surface)
    }
}

impl System {
    /// Handles the events that have come, after waiting at most so long for one.
    fn pump(&mut self, patience: Duration) {
        if let Some(events) = &mut self.events {
            let status = events.pump_app_events(Some(patience), &mut self.handler);
            self.handler.is_closed |= matches!(status, PumpStatus::Exit(_));
        }
    }

    fn window(&self) -> Option<&Arc<winit::window::Window>> {
        self.handler.opened.as_ref()?.as_ref().ok()
    }

    fn size(&self) -> [usize; 2] {
        self.window()
            .map_or([0; 2], |it| <[u32; 2]>::from(it.inner_size()).map(|side| side as usize))
    }

    fn is_hidden(&self) -> bool {
        let is_minimized = || self.window().and_then(|it| it.is_minimized()) == Some(true);
        self.handler.is_closed
            || self.handler.is_occluded
            || self.size().contains(&0)
            || is_minimized()
    }
}

impl Drop for System {
    fn drop(&mut self) {
        // The system takes the window away only as the loop runs.
        (self.handler.wanted, self.handler.opened) = (None, None);
        self.pump(Duration::ZERO);
        self.events.take().into_iter().for_each(event_loop::give_back);
    }
}

impl ApplicationHandler for Handler {
    fn resumed(&mut self, _: &ActiveEventLoop) {}

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        if let Some(wanted) = self.wanted.take() {
            let refuse = |error| no_display(format!("the display refused a window: {error}"));
            self.opened = Some(events.create_window(wanted).map(Arc::new).map_err(refuse));
        }
    }

    fn window_event(&mut self, _: &ActiveEventLoop, id: WindowId, event: WindowEvent) {
        // An earlier window's last events may come late.
        if !matches!(&self.opened, Some(Ok(window)) if window.id() == id) {
            return;
        }
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => self.is_closed = true,
            WindowEvent::Occluded(is_occluded) => self.is_occluded = is_occluded,
            event => self.listener.hear(&event),
        }
    }
}
