//! Seeing where the time goes, and choosing what takes least.

use crate::api::device::Device;
use crate::backends::opening::IS_IN_BROWSER;
use crate::common::{Error, Labels, Profile, Result, cache::digest};
use std::hash::Hash;

impl Device {
    /// Calls `work`, waits for what it queued, and gives the device's time for each shader and
    /// transfer. The steps run one at a time meanwhile. What other threads queue counts too.
    pub fn profile(&self, work: impl FnOnce() -> Result<()>) -> Result<Profile> {
        self.engine().check_not_recording("`profile`")?;
        if IS_IN_BROWSER {
            return Err(Error::invalid("a browser has no clock to profile by"));
        }
        self.engine().profiler.take(self.backend(), &self.info().name, work)
    }

    /// Calls `work`, and puts what this thread queues meanwhile under `name`: in a
    /// [profile](Self::profile), in a debugger, and for [`Uniform::under`](crate::Uniform::under).
    /// Labels nest.
    pub fn label<T>(&self, name: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        Labels::current().around(&Labels::one(name)).apply(work)
    }

    /// Gives the candidate with which `work` is fastest on this device. It changes no buffer or
    /// image, so call `work` again with the result.
    ///
    /// `work` is called as by [`record`](Self::record), and its trials run on copies of what it
    /// writes. A candidate that gives any error, even a deferred one, is passed over. If all do, this
    /// gives the first's.
    ///
    /// The choice is kept, between runs too, for these shaders, these candidates and this class of
    /// `sizes`, in which each is rounded up to a power of two. The other `&constant`s count in the
    /// same way. Give every other number that could change which is best.
    ///
    /// A browser has no clock, so there the choice is the first that the device accepts.
    pub fn tune<'a, C: Hash>(
        &self,
        sizes: &[usize],
        candidates: &'a [C],
        mut work: impl FnMut(&C) -> Result<()>,
    ) -> Result<&'a C> {
        let list = (candidates.len(), digest(&candidates));
        let best = self.engine().tune(sizes, list, &mut |number| work(&candidates[number]))?;
        Ok(&candidates[best])
    }
}
