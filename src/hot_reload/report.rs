//! What a program hears of a reload.

use std::fmt;
use std::io::{IsTerminal, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, PoisonError, RwLock};

type Sink = Arc<dyn Fn(&Report) + Send + Sync>;

static SINK: RwLock<Option<Sink>> = RwLock::new(None);

/// What came of one save. Its `Display` is the errors and warnings, and a line on what now runs.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// The names of the shaders that now run new code.
    pub reloaded: Vec<String>,
    /// The names of those that go on with their last good code.
    pub kept: Vec<String>,
    pub(super) messages: Vec<String>,
}

/// Sends each report to `sink`, and no longer to standard error. A program that draws only when
/// something changes can ask for a frame there. It may be called on any thread.
pub fn set_sink(sink: impl Fn(&Report) + Send + Sync + 'static) {
    *SINK.write().unwrap_or_else(PoisonError::into_inner) = Some(Arc::new(sink));
}

fn sink() -> Option<Sink> {
    SINK.read().unwrap_or_else(PoisonError::into_inner).clone()
}

pub(super) fn has_colour() -> bool {
    sink().is_none() && std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none()
}

impl Report {
    /// Several libraries may meet one mistake in what they import.
    pub(super) fn say(&mut self, message: String) {
        if !self.messages.contains(&message) {
            self.messages.push(message);
        }
    }

    pub(super) fn send(self) {
        match sink() {
            _ if self.to_string().is_empty() => {}
            // A sink that panics has said so itself, and later saves should still be seen.
            Some(sink) => drop(catch_unwind(AssertUnwindSafe(|| sink(&self)))),
            None => drop(write!(std::io::stderr(), "{self}")),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.messages.iter().try_for_each(|message| writeln!(formatter, "{message}\n"))?;
        for (verb, names) in [("reloaded", &self.reloaded), ("kept the last good", &self.kept)] {
            let mut names = names.clone();
            names.dedup();
            if !names.is_empty() {
                writeln!(formatter, "clsl: {verb} `{}`", names.join("`, `"))?;
            }
        }
        Ok(())
    }
}
