//! Times a candidate on stand-ins for all that it could write, so that the user's memory is only read.

use crate::common::Result;
use crate::plan::call::Operand;
use crate::plan::engine::Engine;
use crate::plan::reports::Reports;
use crate::plan::resources::{Keeper, RawImage, RawSlice};
use crate::plan::route::{Depth, Route};
use crate::plan::step::Step;
use clsl_ir::Access;
use std::collections::hash_map::{Entry, HashMap};
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

/// A stand-in starts at a multiple of this in its buffer, so that each view is aligned as it was.
const ALIGNMENT: u64 = 256;

/// What the trials of one tuning share.
pub(super) struct Trials<'a> {
    engine: &'a Arc<Engine>,
    /// Their own, so that the user hears nothing of them.
    reports: Reports,
    /// By the address of what each stands for.
    images: HashMap<usize, RawImage>,
}

/// The stand-ins of one trial.
struct StandIns<'a> {
    /// By address, each with the byte of its buffer at which it starts.
    buffers: HashMap<usize, (RawSlice, u64)>,
    images: &'a HashMap<usize, RawImage>,
}

/// How some steps use one buffer or image.
struct Usage {
    memory: Memory,
    bytes: Range<u64>,
    is_read: bool,
    is_written: bool,
}

enum Memory {
    Buffer(RawSlice),
    Image(RawImage),
}

impl<'a> Trials<'a> {
    pub fn new(engine: &'a Arc<Engine>) -> Trials<'a> {
        let reports = Reports::default();
        reports.set_sink(Arc::new(|_| ()));
        Trials { engine, reports, images: HashMap::new() }
    }

    /// The device's time for one run of `steps`, or any error that they give, deferred or not.
    pub fn time(&mut self, steps: &[Step]) -> Result<Duration> {
        let (engine, backend) = (self.engine, &*self.engine.backend);
        let _turn = engine.turns.share();
        let mut buffers = HashMap::new();
        for (address, usage) in usages(steps).into_iter().filter(|(_, it)| it.is_written) {
            match usage.memory {
                Memory::Buffer(slice) => {
                    _ = buffers.insert(address, self.copy(slice, usage.bytes)?)
                }
                Memory::Image(image) => self.restore(&image, usage.is_read)?,
            }
        }
        let stand_ins = StandIns { buffers, images: &self.images };
        let stand_in = |step: &Step| step.call(|call| Step::of(call, &stand_ins, Vec::new()));
        let steps: Vec<Step> = steps.iter().map(stand_in).collect();
        let route = Route { depth: Depth::Run, reports: &self.reports, is_for_tape: false };
        let time = backend.time(&mut || {
            steps.iter().try_for_each(|it| it.call(|call| engine.perform(call, route)))
        });
        self.reports.collect(backend)?;
        let deferred = self.reports.take_oldest();
        while self.reports.take_oldest().is_err() {}
        deferred.and(time)
    }

    fn copy(&self, slice: RawSlice, bytes: Range<u64>) -> Result<(RawSlice, u64)> {
        let (backend, start) = (&self.engine.backend, bytes.start - bytes.start % ALIGNMENT);
        let size = bytes.end - start;
        let copy = RawSlice::of_bytes(self.engine.adopt(backend.create_scratch(size)?), size);
        let lead = bytes.start - start;
        if size > lead {
            let from = RawSlice {
                offset: bytes.start,
                ..RawSlice::of_bytes(slice.allocation, size - lead)
            };
            backend.copy(from.span(), copy.span().part(lead, size - lead))?;
        }
        Ok((copy, start))
    }

    /// Makes an image's stand-in the first time, and gives it the image's texels if it `is_read`.
    fn restore(&mut self, image: &RawImage, is_read: bool) -> Result<()> {
        let (backend, shape) = (&self.engine.backend, image.shape);
        let stand_in = match self.images.entry(Operand::Image(image).address()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(RawImage {
                allocation: self.engine.adopt(backend.create_image(shape)?),
                shape,
            }),
        };
        // Several samples cannot be copied.
        let levels = if is_read && shape.samples == 1 { shape.levels } else { 0 };
        (0..levels)
            .map(|level| shape.level(level))
            .try_for_each(|part| backend.copy_image(image.texels(part), stand_in.texels(part)))
    }
}

fn usages(steps: &[Step]) -> HashMap<usize, Usage> {
    let mut usages = HashMap::new();
    let mut add = |(operand, access): (Operand, Access)| {
        let memory = match operand {
            Operand::Buffer(slice) => Memory::Buffer(slice.clone()),
            Operand::Image(image) => Memory::Image(image.clone()),
        };
        let bytes = operand.bytes();
        let new = Usage { memory, bytes: bytes.clone(), is_read: false, is_written: false };
        let usage = usages.entry(operand.address()).or_insert(new);
        usage.bytes = usage.bytes.start.min(bytes.start)..usage.bytes.end.max(bytes.end);
        usage.is_read |= access != Access::Write;
        usage.is_written |= access != Access::Read;
    };
    steps.iter().for_each(|step| step.call(|call| call.operands().into_iter().for_each(&mut add)));
    usages
}

impl Keeper for StandIns<'_> {
    fn slice(&self, slice: &RawSlice) -> RawSlice {
        let Some((copy, start)) = self.buffers.get(&Operand::Buffer(slice).address()) else {
            return slice.clone();
        };
        RawSlice { allocation: copy.allocation.clone(), offset: slice.offset - start, ..*slice }
    }

    fn image(&self, image: &RawImage) -> RawImage {
        self.images.get(&Operand::Image(image).address()).unwrap_or(image).clone()
    }
}
