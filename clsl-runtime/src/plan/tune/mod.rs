//! Chooses among ways to do one piece of work, and remembers the choice.

mod contest;
mod progress;
mod trial;

use super::engine::Engine;
use super::step::Step;
use crate::backends::opening::IS_IN_BROWSER;
use crate::common::cache::{Entry, digest};
use crate::common::{Error, Result, lock};
use progress::Progress;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;
use trial::Trials;

/// An idle GPU slows its clock, and may take this much work to come back.
const WARMING: Duration = Duration::from_millis(400);
/// The most choices that a device keeps in memory.
const MOST_CHOICES: usize = 1 << 14;

/// Candidates by their numbers, each with its steps.
type Recorded = Vec<(usize, Vec<Step>)>;

impl Engine {
    /// The number of the fastest of `count` candidates, whose list has the digest `list`.
    pub fn tune(
        self: &Arc<Self>,
        sizes: &[usize],
        (count, list): (usize, u128),
        work: &mut dyn FnMut(usize) -> Result<()>,
    ) -> Result<usize> {
        let mut record = |number| self.record(|| work(number)).map(|steps| (number, steps));
        let first = first_accepted(count, &mut record)?;
        // The constants that are not tuned tell one use of a shader from another.
        let shaders = first.1.iter().flat_map(|step| &step.shaders).map(|shader| {
            let classes = shader.constants.iter().copied().map(class_of);
            (self.kernels.digest_of(&shader.program), Vec::from_iter(classes))
        });
        let shaders = BTreeSet::from_iter(shaders);
        let classes = Vec::from_iter(sizes.iter().map(|&size| class_of(size as u64)));
        let key = digest(&(shaders, list, classes));
        // The device may refuse, at this size, what it chose at another of the class.
        let known = lock(&self.choices).get(&key).copied();
        if let Some(number) = known.filter(|&number| number == first.0 || record(number).is_ok()) {
            return Ok(number);
        }
        if IS_IN_BROWSER {
            return Ok(first.0);
        }
        let others: Recorded = (first.0 + 1..count).filter_map(|it| record(it).ok()).collect();
        let recorded = Vec::from_iter([first].into_iter().chain(others));
        // Any candidate's code may have changed since the choice was stored.
        let code = Vec::from_iter(recorded.iter().map(|(number, steps)| {
            let shaders = steps.iter().flat_map(|step| &step.shaders);
            (*number, BTreeSet::from_iter(shaders.map(|it| self.kernels.digest_of(&it.program))))
        }));
        let entry = Entry::of("choice", &(self.backend.identity(), key, &code));
        let stored = entry.as_ref().and_then(|entry| entry.load()?.try_into().ok());
        let stored = stored.map(|bytes| u64::from_le_bytes(bytes) as usize);
        let winner = match stored.filter(|number| code.iter().any(|it| it.0 == *number)) {
            Some(number) => number,
            None => {
                let winner = self.fastest(recorded)?;
                entry.inspect(|entry| entry.store(&(winner as u64).to_le_bytes()));
                winner
            }
        };
        self.remember(key, winner);
        Ok(winner)
    }

    fn fastest(self: &Arc<Self>, recorded: Recorded) -> Result<usize> {
        let steps = recorded.iter().flat_map(|(_, steps)| steps);
        let shaders = steps.clone().flat_map(|step| &step.shaders);
        let names = BTreeSet::from_iter(shaders.map(|it| format!("`{}`", it.program.name)));
        let progress = Progress::new(Vec::from_iter(names).join(", "));
        self.build_side_by_side(steps, false, &|done, all| progress.tell(done, all, "pipelines"));
        let warming = if self.info.kind.is_gpu() { WARMING } else { Duration::ZERO };
        let (mut trials, mut has_run) = (Trials::new(self), vec![false; recorded.len()]);
        let time = |entrant: usize| {
            // Some drivers compile at a pipeline's first use.
            if !std::mem::replace(&mut has_run[entrant], true) {
                trials.time(&recorded[entrant].1)?;
            }
            trials.time(&recorded[entrant].1)
        };
        let winner = contest::hold(recorded.len(), warming, &progress, time);
        progress.finish();
        Ok(recorded[winner?].0)
    }

    fn remember(&self, key: u128, number: usize) {
        let mut choices = lock(&self.choices);
        if choices.len() == MOST_CHOICES {
            choices.clear();
        }
        choices.insert(key, number);
    }
}

/// The same for all numbers that round up to one power of two. 0 has its own.
fn class_of(number: u64) -> Option<u32> {
    number.checked_sub(1).map(u64::leading_zeros)
}

/// Or else the first candidate's error.
fn first_accepted<T>(count: usize, record: impl FnMut(usize) -> Result<T>) -> Result<T> {
    let mut first_error = None;
    for outcome in (0..count).map(record) {
        match outcome {
            Ok(recorded) => return Ok(recorded),
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    Err(first_error.unwrap_or_else(|| Error::invalid("`tune` needs at least one candidate")))
}
