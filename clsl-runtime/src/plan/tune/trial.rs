//! Times a candidate on stand-ins for all that it could write, so that the user's memory is only read.

use crate::common::{Error, Result};
use crate::plan::call::Operand;
use crate::plan::engine::Engine;
use crate::plan::reports::Reports;
use crate::plan::resources::{RawImage, RawSlice};
use crate::plan::route::{Depth, Route};
use crate::plan::step::{Keeper, Step};
use clsl_ir::Access;
use std::collections::HashMap;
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
    /// By the address of what each stands for, with the texels that it starts from if they matter.
    images: HashMap<usize, (RawImage, Option<Vec<u8>>)>,
}

/// The stand-ins of one trial.
struct StandIns<'a> {
    /// By address, each with the byte of its buffer at which it starts.
    buffers: HashMap<usize, (RawSlice, u64)>,
    images: &'a HashMap<usize, (RawImage, Option<Vec<u8>>)>,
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
    Image { image: RawImage, is_depth: bool },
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
                Memory::Image { image, is_depth } => {
                    self.restore(&image, is_depth, usage.is_read)?
                }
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
    /// Depths cannot be written, so their stand-in is new each time.
    fn restore(&mut self, image: &RawImage, is_depth: bool, is_read: bool) -> Result<()> {
        let (backend, shape, address) =
            (&self.engine.backend, image.shape, Operand::Image(image).address());
        if is_depth || !self.images.contains_key(&address) {
            let handle = if is_depth {
                backend.create_depth_image(shape)
            } else {
                backend.create_image(shape)
            };
            let stand_in = RawImage { allocation: self.engine.adopt(handle?), shape };
            self.images.insert(address, (stand_in, None));
        }
        let Some((stand_in, texels)) =
            self.images.get_mut(&address).filter(|_| is_read && !is_depth)
        else {
            return Ok(());
        };
        if texels.is_none() {
            let lack = |()| Error::OutOfMemory { subject: "a copy of an image to tune on".into() };
            let mut copy = bytemuck::try_zeroed_vec(shape.bytes() as usize).map_err(lack)?;
            backend.read_image(&image.allocation.handle, &mut copy)?;
            *texels = Some(copy);
        }
        backend.write_image(&stand_in.allocation.handle, texels.as_deref().unwrap_or_default())
    }
}

fn usages(steps: &[Step]) -> HashMap<usize, Usage> {
    let mut usages = HashMap::new();
    let mut add = |(operand, access): (Operand, Access)| {
        let memory = match operand {
            Operand::Buffer(slice) => Memory::Buffer(slice.clone()),
            Operand::Image(image) => Memory::Image { image: image.clone(), is_depth: false },
            Operand::Depth(image) => Memory::Image { image: image.clone(), is_depth: true },
        };
        let bytes = operand.bytes();
        let new = Usage { memory, bytes: bytes.clone(), is_read: false, is_written: false };
        let usage = usages.entry(operand.address()).or_insert(new);
        if let Memory::Image { is_depth, .. } = &mut usage.memory {
            *is_depth |= matches!(operand, Operand::Depth(_));
        }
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
        self.images.get(&Operand::Image(image).address()).map_or(image, |it| &it.0).clone()
    }
}
