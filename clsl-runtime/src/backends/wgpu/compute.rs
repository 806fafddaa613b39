//! Dispatches, and the guard on indirect counts.

use super::Wgpu;
use super::bindings::{check_apart, images};
use super::commands::{Bytes, Command, Counts, Region};
use super::helper::Helper;
use super::kernel::Kernel;
use super::memory::region;
use super::views::Errands;
use crate::backends::contract::{Groups, Launch, Span, StageLaunch, downcast};
use crate::common::Result;

/// A dispatch of this many invocations starts at once, so that it runs while the host goes on.
const WORTH_A_BATCH: u64 = 1 << 22;

impl Wgpu {
    pub(super) fn launch(&self, launch: &Launch) -> Result<()> {
        let Launch { program, kernel, groups, block, bindings } = *launch;
        check_apart(images(bindings))?;
        let (stage, mut errands) =
            (StageLaunch { program, kernel, block, bindings, number: 0 }, Errands::default());
        let (module, group) = self.bind(&stage, &[], &mut errands)?;
        let pipeline = module.pipeline.clone().expect("only compute shaders are dispatched");
        let counts = match groups {
            Groups::Direct(counts) => Counts::Here(counts),
            Groups::Indirect { counts, limit, report } => {
                errands.before.push(self.guard(counts, limit, report)?);
                Counts::In(self.helpers.safe_counts.clone())
            }
        };
        self.stream.add(errands.around(Command::Dispatch { pipeline, group, counts }))?;
        let Groups::Direct(counts) = groups else { return Ok(()) };
        let factors = counts.into_iter().chain(downcast::<Kernel>(kernel).workgroup_size);
        if factors.map(u64::from).fold(1, u64::saturating_mul) >= WORTH_A_BATCH {
            self.stream.hurry()?;
        }
        Ok(())
    }

    /// The command that reports `counts`, and leaves either them or zeros as the safe counts.
    fn guard(&self, counts: Span, [x, y, z]: [u32; 3], report: Span) -> Result<Command> {
        let (input, lead) = self.bindable(&region(counts));
        let buffers = [input, region(report), Region::whole(self.helpers.safe_counts.clone())];
        let block = [x, y, z, lead / 4];
        self.dispatch_helper(Helper::Guard, 1, bytemuck::bytes_of(&block), buffers.map(Bytes::In))
    }
}
