//! Works out which barrier a command needs, from what it and the earlier commands touch.
//!
//! Commands are numbered from 1. Each buffer and image remembers the last command to read it and to
//! write it in each [`Phase`], and the queue remembers how far each pair of phases is ordered. Since
//! the last barrier a buffer also remembers which bytes, so that views apart need none between them.

use super::barrier::{Barrier, PHASES, Phase, Phases};
use crate::common::lock;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::AtomicU64;

/// Past this many ranges, a buffer remembers one that covers them all.
const MOST_RANGES: usize = 4096;

/// A command's number for each phase.
type Commands = [u64; PHASES.len()];

/// The last uses of a buffer or image. It changes only under the stream's lock.
#[derive(Default)]
pub(super) struct History {
    uses: Mutex<Uses>,
    /// The last batch that took a hold on it.
    pub batch: AtomicU64,
    /// The last of the lane's copies to touch it.
    pub copy: AtomicU64,
}

/// Each pair is of reads, and then writes.
#[derive(Default)]
struct Uses {
    last: [Commands; 2],
    /// How many barriers there had been at its last use.
    barriers: u64,
    /// `last` as it was at the latest of those barriers.
    earlier: [Commands; 2],
    /// What has been touched since then.
    recent: [Ranges; 2],
}

/// Ranges that do not meet, in rising order.
#[derive(Default)]
struct Ranges(Vec<Range<u64>>);

pub(super) struct Footprint<'a> {
    pub history: &'a History,
    pub bytes: Range<u64>,
    pub phase: Phase,
    pub writes: bool,
}

#[derive(Default)]
pub(super) struct Hazards {
    last_command: u64,
    barriers: u64,
    /// The last command in each phase.
    latest: Commands,
    /// The last tape in each phase, which is taken to have written everything.
    tapes: Commands,
    /// `ordered[a][b]` is the last command whose work in phase `a` is ordered before new work in `b`.
    ordered: [Commands; PHASES.len()],
}

impl Hazards {
    /// Notes the next command's accesses, and gives the barrier that must come before it.
    pub fn next<'a>(
        &mut self,
        accesses: impl Iterator<Item = Footprint<'a>> + Clone,
    ) -> Option<Barrier> {
        let (mut sources, mut targets) = (Phases::default(), Phases::default());
        for access in accesses.clone() {
            let conflicts = lock(&access.history.uses).conflicts(&access, self.barriers);
            for (earlier, ordered) in self.ordered.iter().enumerate() {
                if conflicts[earlier].max(self.tapes[earlier]) > ordered[access.phase as usize] {
                    (sources[earlier], targets[access.phase as usize]) = (true, true);
                }
            }
        }
        let barrier = self.order(sources, targets);
        self.last_command += 1;
        for access in accesses {
            self.latest[access.phase as usize] = self.last_command;
            lock(&access.history.uses).add(access, self.last_command, self.barriers);
        }
        barrier
    }

    /// The barrier that puts new work in `targets` after all the work so far.
    pub fn after_all(&mut self, targets: Phases) -> Option<Barrier> {
        let is_behind = |source: usize| {
            let ordered = self.ordered[source].iter().zip(targets);
            ordered
                .into_iter()
                .any(|(&ordered, is_target)| is_target && self.latest[source] > ordered)
        };
        self.order(std::array::from_fn(is_behind), targets)
    }

    /// Notes a tape that works in `phases`, and gives the barrier that must come before it.
    pub fn next_tape(&mut self, phases: Phases) -> Option<Barrier> {
        let barrier = self.after_all(phases);
        self.last_command += 1;
        for phase in (0..PHASES.len()).filter(|&phase| phases[phase]) {
            (self.latest[phase], self.tapes[phase]) = (self.last_command, self.last_command);
        }
        barrier
    }

    /// Notes that all new work comes after the commands up to `last`, by other means.
    pub fn settle(&mut self, last: u64) {
        self.ordered.as_flattened_mut().iter_mut().for_each(|it| *it = last.max(*it));
        self.barriers += u64::from(last == self.last_command);
    }

    pub fn last_command(&self) -> u64 {
        self.last_command
    }

    /// The phases that any command has worked in.
    pub fn phases(&self) -> Phases {
        self.latest.map(|command| command != 0)
    }

    fn order(&mut self, sources: Phases, targets: Phases) -> Option<Barrier> {
        if !sources.contains(&true) {
            return None;
        }
        self.barriers += 1;
        for (ordered, _) in self.ordered.iter_mut().zip(sources).filter(|(_, is)| *is) {
            for (ordered, _) in ordered.iter_mut().zip(targets).filter(|(_, is)| *is) {
                *ordered = self.last_command;
            }
        }
        Some(Barrier::between(sources, targets))
    }
}

impl Uses {
    /// The last command in each phase that `access` may have to wait for.
    fn conflicts(&self, Footprint { bytes, writes, .. }: &Footprint, barriers: u64) -> Commands {
        let [read, written] = &self.recent;
        let is_apart =
            self.barriers == barriers && !written.meets(bytes) && !(*writes && read.meets(bytes));
        let [reads, stores] = if is_apart { &self.earlier } else { &self.last };
        std::array::from_fn(|phase| stores[phase].max(if *writes { reads[phase] } else { 0 }))
    }

    fn add(&mut self, access: Footprint, command: u64, barriers: u64) {
        if std::mem::replace(&mut self.barriers, barriers) != barriers {
            self.earlier = self.last;
            self.recent.iter_mut().for_each(|ranges| ranges.0.clear());
        }
        let kind = usize::from(access.writes);
        self.last[kind][access.phase as usize] = command;
        self.recent[kind].add(access.bytes);
    }
}

impl Ranges {
    fn meets(&self, bytes: &Range<u64>) -> bool {
        let next = self.0.partition_point(|range| range.end <= bytes.start);
        self.0.get(next).is_some_and(|range| range.start < bytes.end)
    }

    fn add(&mut self, mut bytes: Range<u64>) {
        let mut joined = self.0.partition_point(|range| range.end < bytes.start)
            ..self.0.partition_point(|range| range.start <= bytes.end);
        if self.0.len() == MOST_RANGES {
            joined = 0..MOST_RANGES;
        }
        for range in self.0.drain(joined.clone()) {
            bytes = bytes.start.min(range.start)..bytes.end.max(range.end);
        }
        self.0.insert(joined.start, bytes);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use ash::vk::PipelineStageFlags2 as Stages;

    /// The stages that each command waits for, where a command is a phase, a buffer, its bytes and
    /// whether it writes.
    fn waits(commands: &[(Phase, usize, Range<u64>, bool)]) -> Vec<Stages> {
        let (mut hazards, buffers) = (Hazards::default(), <[History; 2]>::default());
        let wait = |command: &(Phase, usize, Range<u64>, bool)| {
            let footprint = |(phase, buffer, bytes, writes): (_, usize, _, _)| Footprint {
                history: &buffers[buffer],
                bytes,
                phase,
                writes,
            };
            hazards.next([command.clone()].into_iter().map(footprint)).unwrap_or_default().from.0
        };
        commands.iter().map(wait).collect()
    }

    const NONE: Stages = Stages::empty();
    const COMPUTE: Stages = Stages::COMPUTE_SHADER;

    #[test]
    fn readers_and_strangers_do_not_wait() {
        let commands = [(0, false), (0, false), (1, true)];
        assert_eq!(waits(&commands.map(|(b, w)| (Phase::Compute, b, 0..4, w))), [NONE; 3]);
    }

    #[test]
    fn a_write_waits_for_reads_and_writes_and_a_read_for_writes() {
        let commands = [false, true, true, false, false].map(|w| (Phase::Compute, 0, 0..4, w));
        assert_eq!(waits(&commands), [NONE, COMPUTE, COMPUTE, COMPUTE, NONE]);
    }

    #[test]
    fn a_barrier_for_one_phase_does_not_serve_another() {
        let commands = [(Phase::Compute, true), (Phase::Compute, false), (Phase::Transfer, false)];
        assert_eq!(waits(&commands.map(|(p, w)| (p, 0, 0..4, w))), [NONE, COMPUTE, COMPUTE]);
    }

    #[test]
    fn only_views_that_share_a_byte_wait() {
        let commands = [0..4, 8..12, 4..8, 11..13, 0..4].map(|it| (Phase::Compute, 0, it, true));
        assert_eq!(waits(&commands), [NONE, NONE, NONE, COMPUTE, NONE]);
    }

    /// Each pair that conflicts must have a barrier between them that names both of their phases.
    #[test]
    fn no_conflict_goes_without_its_barrier() {
        let mut seed = 1u64;
        let mut below = |bound: u64| {
            seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            (seed >> 33) % bound
        };
        let (mut hazards, buffers) = (Hazards::default(), <[History; 2]>::default());
        // With the phases that each is not yet ordered before.
        type Earlier = (usize, Range<u64>, Phase, bool, Vec<Phase>);
        let mut earlier: Vec<Earlier> = Vec::new();
        let phases = [Phase::Transfer, Phase::Compute, Phase::Graphics];
        for _ in 0..3000 {
            let (buffer, start, writes) = (below(2) as usize, below(40), below(3) == 0);
            let (bytes, phase) = (start..start + 1 + below(6), phases[below(3) as usize]);
            let access =
                |()| Footprint { history: &buffers[buffer], bytes: bytes.clone(), phase, writes };
            let barrier = hazards.next([()].into_iter().map(access)).unwrap_or_default();
            for (other, range, source, wrote, open) in &mut earlier {
                if barrier.from.0.contains(source.stages()) {
                    open.retain(|target| !barrier.to.0.contains(target.stages()));
                }
                let meets = *other == buffer && range.start < bytes.end && bytes.start < range.end;
                assert!(!(meets && (writes || *wrote) && open.contains(&phase)));
            }
            earlier.retain(|(.., open)| !open.is_empty());
            earlier.push((buffer, bytes, phase, writes, phases.to_vec()));
        }
    }
}
