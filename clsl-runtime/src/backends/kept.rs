//! Keeps what the passes make of a large shader between runs of one executable.

use crate::backends::contract::KernelSource;
use crate::common::Result;
use crate::common::cache::{Entry, digest};
use nanoserde::{DeBin, SerBin};
use std::sync::LazyLock;

/// The passes are done with a module of fewer words sooner than a file is written.
const LEAST_WORDS: usize = 1500;

/// Stands for the passes' own code, which can change with no change of clsl's version.
static EXECUTABLE: LazyLock<Option<u128>> = LazyLock::new(|| {
    let path = std::env::current_exe().ok()?;
    let metadata = path.metadata().ok()?;
    Some(digest(&(env!("CARGO_PKG_VERSION"), path, metadata.len(), metadata.modified().ok()?)))
});

/// What `make` gives, which must follow from `source` and `purpose` alone.
pub(super) fn kept<T: SerBin + DeBin>(
    source: &KernelSource,
    purpose: &str,
    make: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let KernelSource { program, target, coarsening, constants, is_for_tape, .. } = source;
    let key = || {
        let settings = format!("{:?}", (target, coarsening, is_for_tape));
        Some(((*EXECUTABLE)?, purpose, program.encode(), settings, constants))
    };
    // A program whose tiles have been laid out has no module yet, and is large.
    let is_worth_it =
        !(1..LEAST_WORDS).contains(&program.module.spirv.len()) && Entry::can_be_kept();
    let Some(entry) = is_worth_it.then(key).flatten().and_then(|key| Entry::of("code", &key))
    else {
        return make();
    };
    match entry.load().and_then(|bytes| T::deserialize_bin(&bytes).ok()) {
        Some(known) => Ok(known),
        None => make().inspect(|made| entry.store(&made.serialize_bin())),
    }
}
