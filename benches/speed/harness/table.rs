use super::Bench;
use std::time::Duration;

pub const HEAD: &str = "| Case | clsl | Baseline | Its time | Ratio | Target |\n\
                        | --- | --- | --- | --- | --- | --- |";

/// What a time is compared with: a name, its time if this machine could measure it, and the
/// greatest ratio that we aim for, if there is one.
pub type Baseline<'a> = (&'a str, Option<Duration>, Option<f64>);

impl Bench {
    /// Prints a row of the section's table.
    pub fn report(&self, case: &str, time: Duration, (name, theirs, target): Baseline) {
        let Some(theirs) = theirs else {
            return println!("| {case} | {} | {name} | not measured | | |", show(time));
        };
        let ratio = time.as_secs_f64() / theirs.as_secs_f64();
        let target = match target {
            Some(most) if ratio > most => format!("{most:.2}, missed"),
            Some(most) => format!("{most:.2}"),
            None => String::new(),
        };
        println!("| {case} | {} | {name} | {} | {ratio:.3} | {target} |", show(time), show(theirs));
    }
}

fn show(time: Duration) -> String {
    match time.as_secs_f64() * 1e3 {
        ms if ms < 0.1 => format!("{:.2} µs", ms * 1e3),
        ms if ms < 10.0 => format!("{ms:.3} ms"),
        ms => format!("{ms:.1} ms"),
    }
}
