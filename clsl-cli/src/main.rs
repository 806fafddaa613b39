//! The command `clsl`. `docs/command-line.md` is its manual.

mod build;
mod check;
mod definitions;
mod devices;
mod expand;
mod explain;
mod format;
mod layout;
mod lsp;
mod manual;
mod number;
mod run;
mod shaders;
mod sources;

use clap::Parser;
use std::process::ExitCode;

/// The compiler recurses as deeply as forms nest, and some systems give `main` little stack.
const STACK_BYTES: usize = 64 << 20;

/// Checks, builds, runs and formats clsl's shaders, in .lisp files and in the macro calls of .rs files.
#[derive(Parser)]
#[command(name = "clsl", version)]
enum Command {
    /// Show errors and warnings
    Check(check::Options),
    /// Write each shader's code, with its bindings and layout as JSON
    Build(build::Options),
    /// Run a compute shader, and print or save its outputs
    Run(run::Options),
    /// Indent as Lisp is indented
    Fmt(format::Options),
    /// Show definitions with their macros expanded
    Expand(expand::Options),
    /// Show the manual's entry for a built-in, a warning or an error
    Explain(explain::Options),
    /// List the devices, with their features and limits
    Devices,
    /// Serve an editor, by the Language Server Protocol on standard input and output
    Lsp {
        /// Some editors ask for this, which is the only way that it serves
        #[arg(long, hide = true)]
        stdio: bool,
    },
}

/// Gives whether all is well. If not, it has said why.
fn perform(command: Command) -> anyhow::Result<bool> {
    match command {
        Command::Check(options) => check::check(&options),
        Command::Build(options) => build::build(&options),
        Command::Run(options) => run::run(&options),
        Command::Fmt(options) => format::format(&options),
        Command::Expand(options) => expand::expand(&options),
        Command::Explain(options) => explain::explain(&options).map(|()| true),
        Command::Devices => devices::list().map(|()| true),
        Command::Lsp { .. } => lsp::serve(),
    }
}

fn main() -> std::io::Result<ExitCode> {
    let command = Command::parse();
    let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(|| perform(command))?;
    let is_well = match worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)) {
        Ok(is_well) => is_well,
        Err(error) => {
            // A reader such as `head` has seen enough.
            let kind = error.downcast_ref().map(std::io::Error::kind);
            if kind != Some(std::io::ErrorKind::BrokenPipe) {
                sources::complain(&format!("{error:#}"));
            }
            false
        }
    };
    Ok(if is_well { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
