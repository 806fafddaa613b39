//! Says on standard error how a long tuning is going.

use crate::common::lock;
use std::io::Write;
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// The silence before the first line, and between two.
const PAUSE: Duration = Duration::from_secs(1);

pub(super) struct Progress {
    subject: String,
    start: Instant,
    last_line: Mutex<Option<Instant>>,
}

impl Progress {
    pub fn new(subject: String) -> Progress {
        Progress { subject, start: Instant::now(), last_line: Mutex::default() }
    }

    /// Says that `done` of `all` `things` are, unless it has spoken lately.
    pub fn tell(&self, done: usize, all: usize, things: &str) {
        let mut last_line = lock(&self.last_line);
        if last_line.unwrap_or(self.start).elapsed() >= PAUSE {
            *last_line = Some(Instant::now());
            self.say(&format!("{done} of {all} {things}"));
        }
    }

    /// Says that it is over, if it has said anything.
    pub fn finish(&self) {
        if lock(&self.last_line).is_some() {
            self.say(&format!("done in {:.1?}", self.start.elapsed()));
        }
    }

    fn say(&self, news: &str) {
        let _ = writeln!(std::io::stderr(), "clsl: tuning {}: {news}", self.subject);
    }
}
