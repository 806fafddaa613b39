//! Outside programs, and what to do without them.

use std::collections::BTreeSet;
use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::{Mutex, OnceLock};

/// A program on the `PATH` that judges clsl's work.
pub struct Tool {
    name: &'static str,
    is_installed: OnceLock<bool>,
}

impl Tool {
    /// The program of that name.
    pub const fn new(name: &'static str) -> Tool {
        Tool { name, is_installed: OnceLock::new() }
    }

    /// Its output for `input`, or its complaint. `None`, after [`left_out`], if it is not installed.
    pub fn run(&self, arguments: &[&str], input: &[u8]) -> Option<Result<String, String>> {
        let answers = || Command::new(self.name).arg("--version").output().is_ok();
        if !self.is_installed.get_or_init(answers) {
            left_out(&format!("the checks by `{}`, which is not installed", self.name));
            return None;
        }
        let mut command = Command::new(self.name);
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            // A program that stops reading has failed, and its status says so.
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output().unwrap()
        });
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Some(match output.status.success() {
            true => Ok(text(&output.stdout)),
            false => Err(text(&output.stderr) + &text(&output.stdout)),
        })
    }
}

/// Says, once, that this machine cannot run `what`. In CI that is a failure.
#[track_caller]
pub fn left_out(what: &str) {
    assert!(variable("CI").is_none(), "CI may leave nothing out, but lacks {what}");
    announce(&format!("left out: {what}"));
}

/// Prints a line once, past the test runner's capture.
pub fn announce(line: &str) {
    static SAID: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if SAID.lock().unwrap().insert(line.into()) {
        let _ = writeln!(std::io::stderr(), "{line}");
    }
}

/// The number in environment variable `name`, or `default`.
pub fn setting(name: &str, default: u64) -> u64 {
    let parse = |text: String| text.parse().unwrap_or_else(|_| panic!("{name} is not a number"));
    variable(name).map_or(default, parse)
}

pub(super) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|text| !text.is_empty())
}
