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

/// Gives the number of the winner among `entrants`, or the first error if all of them fail.
/// The best of the first round runs for `warming` before the second.
pub(super) fn hold(
    mut entrants: Vec<usize>,
    warming: Duration,
    progress: &Progress,
    mut time: impl FnMut(usize) -> Result<Duration>,
) -> Result<usize> {
    let (mut start, mut first_error) = (Instant::now(), None);
    for (round, (runs, slack)) in ROUNDS.into_iter().enumerate() {
        if round != 0 && entrants.len() <= 1 {
            break;
        }
        if round == 1 {
            let warm = Instant::now() + warming;
            while Instant::now() < warm && time(entrants[0]).is_ok() {}
            start = Instant::now();
        }
        let mut times: Vec<_> =
            entrants.iter().map(|&entrant| (entrant, Some(Vec::new()))).collect();
        for run in (0..runs).take_while(|&run| run == 0 || start.elapsed() < PATIENCE) {
            for (done, (entrant, samples)) in (run * entrants.len() + 1..).zip(&mut times) {
                match samples.as_mut().map(|samples| time(*entrant).map(|it| samples.push(it))) {
                    Some(Err(error @ Error::DeviceLost { .. })) => return Err(error),
                    Some(Err(error)) => (*samples, _) = (None, first_error.get_or_insert(error)),
                    _ => {}
                }
                progress.tell(
                    done,
                    runs * entrants.len(),
                    &format!("trials of round {}", round + 1),
                );
            }
        }
        let score = |(entrant, samples): (_, Option<_>)| Some((typical(samples?), entrant));
        let mut scores: Vec<_> = times.into_iter().filter_map(score).collect();
        scores.sort_unstable();
        let most = scores.first().map_or(Duration::ZERO, |(best, _)| best.mul_f64(slack));
        // One run may have met a pause of the system's, so the first round keeps a few in any case.
        let least = if round == 0 { 4 } else { 1 };
        let stays =
            |(place, (time, _)): &(usize, (Duration, usize))| *place < least || *time <= most;
        entrants = scores.into_iter().enumerate().filter(stays).map(|(_, (_, it))| it).collect();
    }
    entrants.first().copied().ok_or_else(|| first_error.expect("there was an entrant"))
}

/// The lower quartile, since what disturbs a run only slows it.
fn typical(mut samples: Vec<Duration>) -> Duration {
    samples.sort_unstable();
    samples[samples.len() / 4]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn winner(time: impl FnMut(usize) -> Result<Duration>) -> Result<usize> {
        hold((0..20).collect(), Duration::ZERO, &Progress::new(String::new()), time)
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
