//! The thread that waits for saves.

use super::library::Library;
use super::report::Report;
use super::slot::Slot;
use clsl_source::{Waker, Watcher, Workspace};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::OnceLock;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

/// The compiler recurses as deeply as forms nest.
const STACK_BYTES: usize = 64 << 20;
/// A first use waits no longer than this, since the thread may be in a sink that waits for it.
const PATIENCE: Duration = Duration::from_secs(2);

/// A shader's first use, which goes on when the sender is dropped.
type Arrival = (&'static Slot, Sender<()>);

/// Starts to follow a shader. It waits for the first look, which finds what was saved since the build.
pub fn follow(slot: &'static Slot) {
    static THREAD: OnceLock<Option<(Sender<Arrival>, Waker)>> = OnceLock::new();
    // The algorithms are no source of the user's, and would be slow to compile again.
    if Path::new(slot.written.file).starts_with(concat!(env!("CARGO_MANIFEST_DIR"), "/src")) {
        return;
    }
    let mut failure = None;
    match THREAD.get_or_init(|| start().map_err(|why| failure = Some(why)).ok()) {
        Some((arrivals, waker)) => {
            let (done, waiting) = channel();
            if arrivals.send((slot, done)).is_ok() {
                waker.wake();
                let _ = waiting.recv_timeout(PATIENCE);
            }
        }
        None => failure.into_iter().for_each(give_up),
    }
}

fn give_up(why: String) {
    Report { messages: vec![format!("error: hot reload is off: {why}")], ..Report::default() }
        .send();
}

fn start() -> Result<(Sender<Arrival>, Waker), String> {
    let (watcher, (sender, arrivals)) = (Watcher::new()?, channel());
    let waker = watcher.waker();
    let thread = std::thread::Builder::new().name("clsl hot reload".into()).stack_size(STACK_BYTES);
    thread
        .spawn(move || serve(watcher, arrivals).unwrap_or_else(give_up))
        .map_err(|error| error.to_string())?;
    Ok((sender, waker))
}

fn serve(mut watcher: Watcher, arrivals: Receiver<Arrival>) -> Result<(), String> {
    let (mut workspace, mut libraries) =
        (Workspace::new(crate::__private::LIBRARIES), Vec::<Library>::new());
    loop {
        let (mut report, arrived) = (Report::default(), Vec::from_iter(arrivals.try_iter()));
        for (slot, _) in &arrived {
            match libraries.iter_mut().find(|library| library.holds(slot)) {
                Some(library) => library.add(slot),
                None => libraries.push(Library::of(slot)),
            }
        }
        for library in &mut libraries {
            // A fault in the compiler costs one save, and the panic has said where it is.
            let _ = catch_unwind(AssertUnwindSafe(|| library.refresh(&mut workspace, &mut report)));
        }
        drop(arrived);
        report.send();
        watcher.wait(libraries.iter().flat_map(Library::paths))?;
    }
}
