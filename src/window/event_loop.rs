//! The one event loop that a process may have, lent to each window in turn.

use crate::__private::no_display;
use crate::{Error, Result};
use std::cell::RefCell;
use std::sync::OnceLock;
use winit::error::EventLoopError;
use winit::event_loop::EventLoop;

thread_local! {
    static IDLE: RefCell<Option<EventLoop<()>>> = const { RefCell::new(None) };
}

/// Why none could be made. winit gives no second try.
static FAILURE: OnceLock<Error> = OnceLock::new();

pub(super) fn take() -> Result<EventLoop<()>> {
    if let Some(idle) = IDLE.take() {
        return Ok(idle);
    }
    if cfg!(target_vendor = "apple") && std::thread::current().name() != Some("main") {
        return Err(Error::invalid("on this system only the main thread can open a window"));
    }
    let mut builder = EventLoop::builder();
    #[cfg(windows)]
    winit::platform::windows::EventLoopBuilderExtWindows::with_any_thread(&mut builder, true);
    // That holds for Wayland too.
    #[cfg(all(unix, not(any(target_vendor = "apple", target_os = "android"))))]
    winit::platform::x11::EventLoopBuilderExtX11::with_any_thread(&mut builder, true);
    builder.build().map_err(|error| match error {
        EventLoopError::RecreationAttempt => FAILURE.get().cloned().unwrap_or_else(|| {
            Error::invalid(
                "a program has one `Window` at a time, always on the same thread. For more, run \
                 your own event loop, and give each of its windows to `Device::surface`",
            )
        }),
        error => FAILURE.get_or_init(|| no_display(explain(&error))).clone(),
    })
}

pub(super) fn give_back(events: EventLoop<()>) {
    // A thread that is ending just drops it.
    let _ = IDLE.try_with(|idle| idle.replace(Some(events)));
}

fn explain(error: &EventLoopError) -> String {
    // winit starts the system's words with a place in its own source.
    let text = error.to_string();
    let cause = text
        .split_once(": ")
        .filter(|(place, _)| place.contains(".rs:"))
        .map_or(&*text, |(_, cause)| cause);
    format!("there is no display to open a window on: {cause}")
}
