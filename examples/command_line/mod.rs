//! What the examples share: their arguments, and how they end.

use anyhow::{Context, Result};
use std::ffi::{OsStr, OsString};
use std::{io, process::ExitCode};

/// Calls `example` with the program's arguments. An error is printed with its causes.
pub fn run(example: fn(&[OsString]) -> Result<()>) -> ExitCode {
    let Err(error) = example(&Vec::from_iter(std::env::args_os().skip(1))) else {
        return ExitCode::SUCCESS;
    };
    // A reader such as `head` may leave before the end.
    if error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}

/// The whole number in the argument called `name`.
#[allow(dead_code, reason = "not every example takes a number")]
pub fn number(name: &str, argument: &OsStr) -> Result<u32> {
    let text = argument.to_string_lossy();
    text.parse().with_context(|| format!("{name} must be a whole number, not {text:?}"))
}
