//! What the tests of windows need to speak to an X server.

#[cfg(all(feature = "on", target_os = "linux"))]
pub use {raw_window_handle, x11rb};
