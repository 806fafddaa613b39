//! How far a call goes, and where its reports do.

use super::kernels::{Mode, Specialized};
use super::reports::Reports;
use std::sync::Arc;

#[derive(Clone, Copy)]
pub(super) struct Route<'a> {
    pub depth: Depth<'a>,
    pub reports: &'a Reports,
    /// Whether its kernels are those that a tape can hold.
    pub is_for_tape: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Depth<'a> {
    /// It is only checked. The function hears of each kernel that it would run.
    Check(&'a dyn Fn(&Arc<Specialized>, Mode)),
    /// Its pipelines are built too.
    Build,
    Run,
}

impl Route<'_> {
    pub fn runs(&self) -> bool {
        matches!(self.depth, Depth::Run)
    }
}
