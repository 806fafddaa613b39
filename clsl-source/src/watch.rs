//! Waits for files to be saved.

use crate::file::shown;
use crate::files::is_source;
use notify::event::{AccessKind, AccessMode};
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

/// A save is several steps, such as emptying a file and filling it. This long a pause ends it.
const QUIET: Duration = Duration::from_millis(8);
/// A file that never stops changing is still looked at this often.
const PATIENCE: Duration = Duration::from_millis(200);

/// Hears of changes to some files.
///
/// It watches their folders, since many editors save by putting a new file in the old one's place.
pub struct Watcher {
    system: RecommendedWatcher,
    events: Receiver<Option<Event>>,
    waker: Waker,
    folders: BTreeSet<PathBuf>,
}

/// Ends a [`Watcher`]'s wait from another thread.
#[derive(Clone)]
pub struct Waker(Sender<Option<Event>>);

impl Waker {
    /// Ends the wait, or the next one.
    pub fn wake(&self) {
        // With no watcher left there is no wait to end.
        let _ = self.0.send(None);
    }
}

impl Watcher {
    /// A watcher, or why the system gives none.
    pub fn new() -> Result<Watcher, String> {
        let (sender, events) = channel();
        let waker = Waker(sender.clone());
        let system = notify::recommended_watcher(move |event: notify::Result<Event>| {
            // After an error anything may have changed.
            let _ = sender.send(event.ok().filter(|event| !event.need_rescan()));
        });
        let system = system.map_err(|error| format!("cannot watch files: {error}"))?;
        Ok(Watcher { system, events, waker, folders: BTreeSet::new() })
    }

    /// The means to end its waits.
    pub fn waker(&self) -> Waker {
        self.waker.clone()
    }

    /// Blocks until one of `paths`, or some source beside or in it, may have changed.
    pub fn wait<'a>(&mut self, paths: impl IntoIterator<Item = &'a Path>) -> Result<(), String> {
        let paths = BTreeSet::from_iter(paths);
        // What changed before its folder was watched made no event.
        if self.watch(&paths)? {
            return Ok(());
        }
        let mut first: Option<Instant> = None;
        let mut deadline: Option<Instant> = None;
        loop {
            let event = match deadline {
                None => self.events.recv().ok(),
                Some(end) => end
                    .checked_duration_since(Instant::now())
                    .and_then(|left| self.events.recv_timeout(left).ok()),
            };
            let Some(event) = event else { return Ok(()) };
            if event.is_none_or(|event| self.matters(&event, &paths)) {
                let now = Instant::now();
                deadline = Some((now + QUIET).min(*first.get_or_insert(now) + PATIENCE));
            }
        }
    }

    /// Gives whether any folder is new.
    fn watch(&mut self, paths: &BTreeSet<&Path>) -> Result<bool, String> {
        let mut is_new = false;
        for folder in paths.iter().filter_map(|path| path.ancestors().find(|it| it.is_dir())) {
            if !self.folders.contains(folder) {
                let watched = self.system.watch(folder, RecursiveMode::NonRecursive);
                watched.map_err(|error| format!("cannot watch {}: {error}", shown(folder)))?;
                is_new = self.folders.insert(folder.into());
            }
        }
        Ok(is_new)
    }

    fn matters(&mut self, event: &Event, paths: &BTreeSet<&Path>) -> bool {
        let is_closed = event.kind == EventKind::Access(AccessKind::Close(AccessMode::Write));
        if event.kind.is_access() && !is_closed {
            return false;
        }
        // A folder that is removed or replaced must be watched anew.
        self.folders.retain(|folder| !event.paths.contains(folder));
        let leads_to_one = |changed: &Path| paths.iter().any(|path| path.starts_with(changed));
        event.paths.iter().any(|changed| is_source(changed) || leads_to_one(changed))
    }
}
