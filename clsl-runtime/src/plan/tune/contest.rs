//! Finds the fastest candidate, by rounds of trials that give ever more runs to ever fewer.
//!
//! Within a round the candidates take turns, so a change in the device's speed touches them all alike.

use super::progress::Progress;
use crate::common::{Error, Result};
use std::time::{Duration, Instant};

/// The runs of each round, and how much slower than its best a candidate may be and go on.
const ROUNDS: [(usize, f64); 4] = [(1, 4.0), (3, 1.25), (7, 1.06), (21, 1.0)];
/// After this long, a round has one run only.
const PATIENCE: Duration = Duration::from_secs(3);

struct Entrant {
    number: usize,
    /// In rising order.
    times: Vec<Duration>,
}

/// Gives the number of the winner among `count` entrants, or the first error if all of them fail.
/// The best of the first round runs for `warming` before the second.
pub(super) fn hold(
    count: usize,
    warming: Duration,
    progress: &Progress,
    mut time: impl FnMut(usize) -> Result<Duration>,
) -> Result<usize> {
    let mut entrants =
        Vec::from_iter((0..count).map(|number| Entrant { number, times: Vec::new() }));
    let (mut start, mut first_error) = (Instant::now(), None);
    for (round, (runs, slack)) in (1..).zip(ROUNDS) {
        if round == 2 {
            let warm = Instant::now() + warming;
            while Instant::now() < warm && time(entrants[0].number).is_ok() {}
            entrants.iter_mut().for_each(|entrant| entrant.times.clear());
            start = Instant::now();
        }
        let (mut done, all, things) =
            (0, runs * entrants.len(), format!("trials of round {round}"));
        for _ in (0..runs).take_while(|&run| run == 0 || start.elapsed() < PATIENCE) {
            for mut entrant in std::mem::take(&mut entrants) {
                match time(entrant.number) {
                    Ok(time) => {
                        entrant.times.insert(entrant.times.partition_point(|it| *it < time), time);
                        entrants.push(entrant);
                    }
                    Err(error @ Error::DeviceLost { .. }) => return Err(error),
                    Err(error) => first_error = first_error.or(Some(error)),
                }
                done += 1;
                progress.tell(done, all, &things);
            }
        }
        entrants.sort_by_key(Entrant::typical_time);
        let most = entrants.first().map_or(Duration::ZERO, |it| it.typical_time().mul_f64(slack));
        let close = entrants.partition_point(|it| it.typical_time() <= most);
        // One run may have met a pause of the system's, so the first round keeps a few in any case.
        entrants.truncate(if round == 1 { close.max(4) } else { close });
        if entrants.len() <= 1 {
            break;
        }
    }
    entrants.first().map(|it| it.number).ok_or_else(|| first_error.expect("there was an entrant"))
}

impl Entrant {
    /// The lower quartile, since what disturbs a run only slows it.
    fn typical_time(&self) -> Duration {
        self.times[self.times.len() / 4]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn winner(time: impl FnMut(usize) -> Result<Duration>) -> Result<usize> {
        hold(20, Duration::ZERO, &Progress::new(String::new()), time)
    }

    #[test]
    fn a_lead_of_two_in_a_hundred_shows_through_noise_of_a_tenth_and_a_rising_clock() {
        for best in 0..20 {
            let mut turn = 0u64;
            let time = |entrant: usize| {
                turn += 1;
                let own = if entrant == best { 1000 } else { 1020 + 30 * (entrant as u64 % 7) };
                let noise = if turn.wrapping_mul(2654435761) % 11 < 3 { 100 } else { 0 };
                Ok(Duration::from_micros((own + noise) * if turn < 12 { 3 } else { 1 }))
            };
            assert_eq!(winner(time).unwrap(), best);
        }
    }

    #[test]
    fn a_candidate_that_fails_at_any_run_is_out() {
        let mut runs = 0;
        let time = |entrant: usize| {
            runs += usize::from(entrant == 0);
            match (entrant, runs) {
                (0, 3) | (1, _) => Err(Error::invalid("refused")),
                _ => Ok(Duration::from_micros(1000 + entrant as u64)),
            }
        };
        assert_eq!(winner(time).unwrap(), 2);
        let error = winner(|entrant| Err(Error::invalid(entrant.to_string()))).unwrap_err();
        assert_eq!(error.to_string(), "0");
    }
}
