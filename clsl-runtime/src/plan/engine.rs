//! All that a device holds.

use super::kernels::Kernels;
use super::reports::Reports;
use crate::backends::contract::Backend;
use crate::backends::opening::Opened;
use crate::common::DeviceInfo;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;

pub(crate) struct Engine {
    pub info: DeviceInfo,
    pub kernels: Kernels,
    pub reports: Reports,
    /// Set if it is the host for want of a GPU.
    pub why_no_gpu: OnceLock<String>,
    // Last, so that it outlives the handles above.
    pub backend: Box<dyn Backend>,
}

impl Engine {
    pub fn new(Opened { backend, info }: Opened) -> Engine {
        let kernels = Kernels::new(backend.target(&info));
        Engine { info, kernels, reports: Reports::default(), why_no_gpu: OnceLock::new(), backend }
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        // The last of the text is worth having, and nobody is left to hear of a failure. If this
        // thread is unwinding, a panic that came out of the sink would abort the process.
        let _ = catch_unwind(AssertUnwindSafe(|| self.reports.collect(&*self.backend)));
    }
}
