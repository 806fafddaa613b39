//! The memory for gradients. A buffer's *shadow* is laid out as the buffer is, so that views which
//! overlap in the one overlap alike in the other. That of 16-bit floats is twice as large.

use super::course::refusal;
use super::entry::{Entry, Term, Way};
use super::marks::Region;
use crate::common::{Error, Result, check_limit};
use crate::plan::engine::Engine;
use crate::plan::reports::Faults;
use crate::plan::resources::RawSlice;
use crate::plan::submit::Contents;
use clsl_ir::Precision;
use std::collections::HashMap;
use std::{ops::Range, sync::Arc};

/// A shadow starts at a multiple of this, so that its views are aligned as their buffer's are.
const ALIGNMENT: u64 = 256;

pub(super) struct Shadows {
    pub engine: Arc<Engine>,
    /// They all share their deferred errors, since a fault in one gradient spoils those made of it.
    faults: Arc<Faults>,
    /// By address: which bytes have a shadow, and their floats.
    plans: HashMap<usize, (Range<u64>, Precision)>,
    made: HashMap<usize, RawSlice>,
}

pub(super) fn scale(precision: Precision) -> u64 {
    if precision == Precision::Narrow { 2 } else { 1 }
}

impl Shadows {
    /// For the entries that a gradient goes back through, from `output`, and for the `watched` regions.
    pub fn plan<'a>(
        engine: &Arc<Engine>,
        entries: impl DoubleEndedIterator<Item = &'a Entry>,
        (output, precision): (&Region, Precision),
        watched: impl Iterator<Item = &'a Region>,
    ) -> Result<Shadows> {
        let plans = HashMap::from([(output.address(), (output.bytes.clone(), precision))]);
        let mut shadows =
            Shadows { engine: engine.clone(), faults: Arc::default(), plans, made: HashMap::new() };
        for entry in entries.rev() {
            let copied = entry.terms.last().filter(|_| matches!(entry.way, Way::Copy));
            let copied = copied.and_then(|to| shadows.precision(&to.region));
            for term in &entry.terms {
                let Some(precision) = term.precision.or(copied) else { continue };
                if !shadows.include(&term.region, precision) {
                    let why = "one of its buffers is also used as floats of another size. Give each kind a buffer of its own";
                    return Err(refusal(entry, why));
                }
            }
            let cuts_floats = |term: &Term| {
                let size = match shadows.precision(&term.region) {
                    Some(Precision::Narrow) => 2,
                    Some(Precision::Single) => 4,
                    Some(Precision::Double) => 8,
                    Some(Precision::Mixed) | None => 1,
                };
                [term.region.bytes.start, term.region.bytes.end].iter().any(|at| at % size != 0)
            };
            if matches!(entry.way, Way::Copy | Way::Overwrite)
                && entry.terms.iter().any(cuts_floats)
            {
                return Err(Error::invalid(
                    "the tape cannot take a gradient back through a copy, `write` or `fill` whose bytes start or end \
                     inside a float. Move whole floats, to where floats can lie",
                ));
            }
            if copied == Some(Precision::Mixed) {
                return Err(refusal(
                    entry,
                    "its structs hold floats of two sizes. Copy them in a shader",
                ));
            }
        }
        for region in watched {
            shadows
                .precision(region)
                .into_iter()
                .for_each(|precision| _ = shadows.include(region, precision));
        }
        Ok(shadows)
    }

    /// Gives whether its buffer has floats of just that `precision`.
    fn include(&mut self, region: &Region, precision: Precision) -> bool {
        let (bytes, own) =
            self.plans.entry(region.address()).or_insert((region.bytes.clone(), precision));
        *bytes = bytes.start.min(region.bytes.start)..bytes.end.max(region.bytes.end);
        *own == precision
    }

    pub fn precision(&self, region: &Region) -> Option<Precision> {
        self.plans.get(&region.address()).map(|plan| plan.1)
    }

    pub fn zeros(&self, bytes: u64) -> Result<RawSlice> {
        check_limit(bytes, self.engine.info.limits.max_buffer_bytes, "max_buffer_bytes", || {
            "the memory in bytes for a buffer's gradient".into()
        })?;
        Ok(RawSlice::of_bytes(
            self.engine.create_buffer(bytes, Contents::Zeros)?.lend_with(&self.faults),
            bytes,
        ))
    }

    /// The bytes of the gradient of as much of `region` as has one.
    pub fn of(&mut self, region: &Region) -> Result<Option<RawSlice>> {
        let Some((all, precision)) = self.plans.get(&region.address()).cloned() else {
            return Ok(None);
        };
        let (base, scale) = (all.start - all.start % ALIGNMENT, scale(precision));
        let whole = match self.made.get(&region.address()) {
            Some(whole) => whole.clone(),
            None => self.zeros((all.end - base) * scale)?,
        };
        let [start, end] = [region.bytes.start, region.bytes.end]
            .map(|at| (at.clamp(all.start, all.end) - base) * scale);
        self.made.insert(region.address(), whole.clone());
        Ok(Some(RawSlice { offset: start, len: (end - start) as usize, ..whole }))
    }

    /// Lets go of the shadow at `address`, which no earlier entry uses.
    pub fn release(&mut self, address: usize) {
        self.made.remove(&address);
    }
}
