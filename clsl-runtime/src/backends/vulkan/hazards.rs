//! Works out which barrier a command needs, from what it and the earlier commands touch.
//!
//! Commands are numbered from 1. Each buffer and image remembers the last command to read it and to
//! write it in each [`Phase`], and the queue remembers how far each pair of phases is ordered.

use ash::vk::{AccessFlags, PipelineStageFlags};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A part of the device that barriers name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Phase {
    Transfer,
    Indirect,
    Compute,
    Graphics,
}

const PHASES: [Phase; 4] = [Phase::Transfer, Phase::Indirect, Phase::Compute, Phase::Graphics];

/// The last uses of a buffer or image. It changes only under the stream's lock.
#[derive(Default)]
pub(super) struct History {
    reads: [AtomicU64; PHASES.len()],
    writes: [AtomicU64; PHASES.len()],
    /// The last batch that took a hold on it.
    pub batch: AtomicU64,
}

#[derive(Clone, Copy)]
pub(super) struct Footprint<'a> {
    pub history: &'a History,
    pub phase: Phase,
    pub writes: bool,
}

#[derive(Default)]
pub(super) struct Hazards {
    last_command: u64,
    /// `ordered[a][b]` is the last command whose work in phase `a` is ordered before new work in `b`.
    ordered: [[u64; PHASES.len()]; PHASES.len()],
}

/// A barrier on all memory.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Barrier {
    pub from: (PipelineStageFlags, AccessFlags),
    pub to: (PipelineStageFlags, AccessFlags),
}

impl Phase {
    /// Its stages, its reads and its writes.
    fn flags(self) -> (PipelineStageFlags, AccessFlags, AccessFlags) {
        use {AccessFlags as A, PipelineStageFlags as S};
        match self {
            Phase::Transfer => (S::TRANSFER, A::TRANSFER_READ, A::TRANSFER_WRITE),
            Phase::Indirect => (S::DRAW_INDIRECT, A::INDIRECT_COMMAND_READ, A::empty()),
            Phase::Compute => (S::COMPUTE_SHADER, A::SHADER_READ, A::SHADER_WRITE),
            Phase::Graphics => (
                S::ALL_GRAPHICS,
                A::INDEX_READ
                    | A::SHADER_READ
                    | A::COLOR_ATTACHMENT_READ
                    | A::DEPTH_STENCIL_ATTACHMENT_READ,
                A::SHADER_WRITE | A::COLOR_ATTACHMENT_WRITE | A::DEPTH_STENCIL_ATTACHMENT_WRITE,
            ),
        }
    }
}

impl Barrier {
    /// Lets the host read what a copy in that phase wrote.
    pub fn to_host(phase: Phase) -> Barrier {
        let (stages, _, writes) = phase.flags();
        Barrier { from: (stages, writes), to: (PipelineStageFlags::HOST, AccessFlags::HOST_READ) }
    }

    /// Orders everything before it with everything after it, the host's reads too.
    pub fn full() -> Barrier {
        let (all, write) = (PipelineStageFlags::ALL_COMMANDS, AccessFlags::MEMORY_WRITE);
        let to = (all | PipelineStageFlags::HOST, write | AccessFlags::MEMORY_READ);
        Barrier { from: (all, write), to }
    }
}

impl Hazards {
    /// Notes the next command's accesses, and gives the barrier that must come before it.
    pub fn next<'a>(
        &mut self,
        accesses: impl Iterator<Item = Footprint<'a>> + Clone,
    ) -> Option<Barrier> {
        let (mut sources, mut targets) = ([false; PHASES.len()], [false; PHASES.len()]);
        for Footprint { history, phase, writes } in accesses.clone() {
            for (earlier, ordered) in self.ordered.iter().enumerate() {
                let read = if writes { history.reads[earlier].load(Relaxed) } else { 0 };
                if read.max(history.writes[earlier].load(Relaxed)) > ordered[phase as usize] {
                    (sources[earlier], targets[phase as usize]) = (true, true);
                }
            }
        }
        let barrier = sources.contains(&true).then(|| self.order(sources, targets));
        self.last_command += 1;
        for Footprint { history, phase, writes } in accesses {
            let last = if writes { &history.writes } else { &history.reads };
            last[phase as usize].store(self.last_command, Relaxed);
        }
        barrier
    }

    fn order(&mut self, sources: [bool; PHASES.len()], targets: [bool; PHASES.len()]) -> Barrier {
        let chosen =
            |set: [bool; PHASES.len()]| PHASES.into_iter().filter(move |&p| set[p as usize]);
        let mut barrier = Barrier::default();
        for source in chosen(sources) {
            let (stages, _, writes) = source.flags();
            barrier.from = (barrier.from.0 | stages, barrier.from.1 | writes);
            for target in chosen(targets) {
                let (stages, reads, writes) = target.flags();
                barrier.to = (barrier.to.0 | stages, barrier.to.1 | reads | writes);
                self.ordered[source as usize][target as usize] = self.last_command;
            }
        }
        barrier
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The stages that each command waits for, where a command is a phase, a buffer and whether it
    /// writes.
    fn waits(commands: &[(Phase, usize, bool)]) -> Vec<PipelineStageFlags> {
        let (mut hazards, buffers) = (Hazards::default(), <[History; 2]>::default());
        let wait = |&(phase, buffer, writes): &(Phase, usize, bool)| {
            let access = Footprint { history: &buffers[buffer], phase, writes };
            hazards.next([access].into_iter()).unwrap_or_default().from.0
        };
        commands.iter().map(wait).collect()
    }

    const NONE: PipelineStageFlags = PipelineStageFlags::empty();
    const COMPUTE: PipelineStageFlags = PipelineStageFlags::COMPUTE_SHADER;

    #[test]
    fn readers_and_strangers_do_not_wait() {
        let commands = [(0, false), (0, false), (1, true)].map(|(b, w)| (Phase::Compute, b, w));
        assert_eq!(waits(&commands), [NONE; 3]);
    }

    #[test]
    fn a_write_waits_for_reads_and_writes_and_a_read_for_writes() {
        let commands = [false, true, true, false, false].map(|writes| (Phase::Compute, 0, writes));
        assert_eq!(waits(&commands), [NONE, COMPUTE, COMPUTE, COMPUTE, NONE]);
    }

    #[test]
    fn a_barrier_for_one_phase_does_not_serve_another() {
        let commands =
            [(Phase::Compute, 0, true), (Phase::Compute, 0, false), (Phase::Transfer, 0, false)];
        assert_eq!(waits(&commands), [NONE, COMPUTE, COMPUTE]);
    }
}
