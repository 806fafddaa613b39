//! `CLSL_PROFILE`, which profiles each device from its opening until it is dropped or the process ends.

use super::engine::Engine;
use crate::common::lock;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock, Mutex, Weak};

const VARIABLE: &str = "CLSL_PROFILE";
const USUAL_TRACE: &str = "clsl-trace.json";

/// A device in a static is never dropped, and none is if the program calls `exit`.
static PROFILED: Mutex<Vec<Weak<Engine>>> = Mutex::new(Vec::new());

/// Begins a new device's profile, if the variable asks for one.
pub(crate) fn begin_if_asked(engine: &Arc<Engine>) {
    static TRACE: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
        let value = std::env::var_os(VARIABLE)?;
        match value.to_string_lossy().trim().to_lowercase().as_str() {
            "" | "0" | "off" | "false" => None,
            "1" | "on" | "true" => Some(USUAL_TRACE.into()),
            _ => Some(value.into()),
        }
    });
    let Some(trace) = TRACE.clone() else { return };
    engine.profiler.begin_lifelong(trace);
    let mut profiled = lock(&PROFILED);
    profiled.retain(|engine| engine.strong_count() > 0);
    profiled.push(Arc::downgrade(engine));
    // Handlers run last first, so one for each device comes before any that its driver has.
    #[cfg(any(unix, windows))]
    atexit(report_all);
}

#[cfg(any(unix, windows))]
// SAFETY: this is the C library's signature, and the function only keeps what it is given.
unsafe extern "C" {
    safe fn atexit(handler: extern "C" fn()) -> std::ffi::c_int;
}

#[cfg(any(unix, windows))]
extern "C" fn report_all() {
    let _ = std::panic::catch_unwind(|| {
        let profiled = std::mem::take(&mut *lock(&PROFILED));
        for engine in profiled.iter().filter_map(Weak::upgrade) {
            engine.profiler.report(&*engine.backend, &engine.info.name);
        }
    });
}
