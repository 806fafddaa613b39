//! All that a device holds.

use super::kernels::Kernels;
use super::links::Links;
use super::profiler::Profiler;
use super::reports::Reports;
use super::turns::Turns;
use crate::backends::contract::Backend;
use crate::backends::opening::Opened;
use crate::common::DeviceInfo;
use std::any::Any;
use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex, OnceLock};

/// The journals that live on one device.
#[derive(Default)]
pub(crate) struct Journals {
    pub count: AtomicUsize,
    /// The book of each, with the recording that it was made in, or 0. It hears only the calls made there.
    /// A book holds calls, which know the engine, so its type is not named here.
    pub books: Mutex<Vec<(u64, Arc<dyn Any + Send + Sync>)>>,
}

pub(crate) struct Engine {
    pub info: DeviceInfo,
    pub kernels: Kernels,
    pub links: Links,
    pub reports: Reports,
    pub profiler: Profiler,
    pub turns: Arc<Turns>,
    pub journals: Journals,
    /// What tuning has chosen, by the digest of its question.
    pub choices: Mutex<HashMap<u128, usize>>,
    /// Set if it is the host for want of a GPU.
    pub why_no_gpu: OnceLock<String>,
    // Last, so that it outlives the handles above.
    pub backend: Box<dyn Backend>,
}

impl Engine {
    pub fn new(Opened { backend, info }: Opened) -> Engine {
        let kernels = Kernels::new(backend.target(&info));
        let (links, reports, profiler, turns, journals, choices, why_no_gpu) = Default::default();
        Engine {
            info,
            kernels,
            links,
            reports,
            profiler,
            turns,
            journals,
            choices,
            why_no_gpu,
            backend,
        }
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        // The last of the text is worth having, and nobody is left to hear of a failure. If this
        // thread is unwinding, a panic that came out of the sink would abort the process.
        let _ = catch_unwind(AssertUnwindSafe(|| self.reports.collect(&*self.backend)));
        self.profiler.report(&*self.backend, &self.info.name);
    }
}
