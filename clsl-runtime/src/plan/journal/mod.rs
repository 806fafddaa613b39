//! What a user's `Tape` keeps: the calls that change with something watched, to be run backward.
//!
//! While a journal lives it hears of every call on its device, from any thread. So it can copy what it
//! needs before that is overwritten, and knows of each call that a gradient could be lost in.
//!
//! | Part | Does |
//! | --- | --- |
//! | `entry` | One call |
//! | `marks` | Sets of bytes: those that are *varied* by something watched, or *useful* to the result |
//! | `course` | Finds the entries that a gradient goes back through, or refuses |
//! | `shadows` | The memory for gradients |
//! | `unwind` | Runs those entries backward |

mod course;
mod entry;
mod marks;
mod shadows;
mod unwind;

pub(crate) use entry::Entry;
pub(crate) use unwind::Unwound;

use super::arguments::{Fields, KeptArgument};
use super::call::Call;
use super::engine::Engine;
use super::resources::{Allocation, RawSlice};
use super::submit::Contents;
use crate::common::{Error, Labels, Result, lock};
use entry::Way;
use marks::{Marks, Region};
use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, MutexGuard};

thread_local! {
    /// The journals whose `record` this thread is in.
    static OPEN: RefCell<Vec<*const Mutex<Book>>> = const { RefCell::new(Vec::new()) };
    /// Set while the calls are part of one that the journals have heard of.
    static IS_MUTED: Cell<bool> = const { Cell::new(false) };
}

pub(crate) struct Journal {
    book: Arc<Mutex<Book>>,
    recording: u64,
    pub engine: Arc<Engine>,
}

#[derive(Default)]
struct Book {
    entries: Vec<Entry>,
    varied: Marks,
    /// The addresses of all the entries' terms.
    touched: HashSet<usize>,
    /// By address, the entry and the term of each value that is needed and is still where it was.
    exposed: HashMap<usize, Vec<(usize, usize)>>,
    /// Each says whether earlier entries use that memory too.
    watches: Vec<(Region, bool)>,
    uniforms: Vec<WatchedUniform>,
}

/// A field of a shader's struct, as in a graph's `Selection`.
#[derive(Clone, PartialEq)]
pub(crate) struct WatchedUniform {
    pub shader: usize,
    pub place: usize,
    pub labels: Vec<String>,
    pub name: &'static str,
    pub bytes: usize,
}

/// Runs its function when dropped, as it is if some work panics.
struct Finally<F: FnMut()>(F);

impl<F: FnMut()> Drop for Finally<F> {
    fn drop(&mut self) {
        self.0()
    }
}

/// Whether this thread is in the `record` of any journal.
pub(crate) fn is_any_open() -> bool {
    OPEN.try_with(|open| !open.borrow().is_empty()).unwrap_or(false)
}

/// The subject of an overwrite that the user asked for, and that changes no bytes.
const DETACH: &str = "`detach`";

fn is_open(book: &Arc<Mutex<Book>>) -> bool {
    OPEN.try_with(|open| open.borrow().contains(&Arc::as_ptr(book))).unwrap_or(false)
}

impl Journal {
    pub fn new(engine: &Arc<Engine>) -> Journal {
        let journal = Journal {
            book: Arc::default(),
            recording: engine.recording_id(),
            engine: engine.clone(),
        };
        lock(&engine.journals.books).push((journal.recording, journal.book.clone()));
        engine.journals.count.fetch_add(1, SeqCst);
        journal
    }

    fn book(&self, call: &str) -> Result<MutexGuard<'_, Book>> {
        if self.recording == self.engine.recording_id() {
            return Ok(lock(&self.book));
        }
        Err(Error::invalid(format!(
            "a tape's `{call}` must be in the same `Device::record` as its `new`, or both in none"
        )))
    }

    pub fn watch(&self, slice: &RawSlice) -> Result<()> {
        self.engine.check_owns(&slice.allocation, || "the buffer given to `watch`".into())?;
        let (mut book, region) = (self.book("watch")?, Region::of(slice));
        let (number, is_shared) = (book.watches.len(), book.touched.contains(&region.address()));
        book.watches.push((region, is_shared));
        book.add(Entry::about(slice, Way::Watch(number)));
        Ok(())
    }

    pub fn watch_uniform(&self, uniform: WatchedUniform) -> Result<()> {
        self.book("watch_uniform").map(|mut book| book.uniforms.push(uniform))
    }

    pub fn detach(&self, slice: &RawSlice) -> Result<()> {
        self.engine.check_owns(&slice.allocation, || "the buffer given to `detach`".into())?;
        let mut book = self.book("detach")?;
        if book.varied.meets(&Region::of(slice)) {
            book.add(Entry { subject: DETACH.into(), ..Entry::about(slice, Way::Overwrite) });
        }
        Ok(())
    }

    pub fn record<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        drop(self.book("record")?);
        let begun = OPEN.try_with(|open| open.borrow_mut().push(Arc::as_ptr(&self.book)));
        begun.map_err(|_| Error::invalid("a thread that is ending cannot record"))?;
        let _end = Finally(|| _ = OPEN.with_borrow_mut(Vec::pop));
        work()
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        lock(&self.engine.journals.books)
            .retain(|(_, book)| !std::ptr::addr_eq(Arc::as_ptr(book), Arc::as_ptr(&self.book)));
        self.engine.journals.count.fetch_sub(1, SeqCst);
    }
}

impl Engine {
    /// Whether any journal would hear of a call.
    pub fn has_journals(&self) -> bool {
        self.journals.count.load(SeqCst) != 0 && !IS_MUTED.get()
    }

    fn books(&self, recording: u64) -> Vec<Arc<Mutex<Book>>> {
        lock(&self.journals.books)
            .iter()
            .filter(|it| it.0 == recording)
            .filter_map(|it| it.1.clone().downcast().ok())
            .collect()
    }

    /// Has `run` make `call`, in this `recording`. If that is 0, the caller has its turn.
    pub(super) fn journaled(
        &self,
        call: Call,
        recording: u64,
        run: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        if !self.has_journals() {
            return run();
        }
        let fields = match call {
            Call::Dispatch(_, shader) => Vec::from_iter(shader.arguments.fields.as_deref()),
            Call::Pass(pass) => {
                pass.shaders().filter_map(|(.., fields)| fields.as_deref()).collect()
            }
            _ => Vec::new(),
        };
        self.entered(&|| Entry::of_call(call), &fields, (recording, true), run)
    }

    /// Has the journals take all that `run` does for one `entry`.
    pub fn as_one_entry(
        &self,
        entry: &dyn Fn() -> Entry,
        run: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        if self.has_journals() {
            self.entered(entry, &[], (self.recording_id(), false), run)
        } else {
            run()
        }
    }

    /// Has `run` overwrite `slice`, by other means than a call.
    pub fn overwriting(&self, slice: &RawSlice, run: impl FnOnce() -> Result<()>) -> Result<()> {
        self.as_one_entry(&|| Entry::about(slice, Way::Overwrite), run)
    }

    fn entered(
        &self,
        entry: &dyn Fn() -> Entry,
        fields: &[&Fields],
        (recording, has_turn): (u64, bool),
        run: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        IS_MUTED.set(true);
        let (_unmute, mut pending) = (Finally(|| IS_MUTED.set(false)), Vec::new());
        for book in self.books(recording) {
            let mut entry = entry();
            if !is_open(&book) {
                entry.block("it ran outside the tape's `record`. Run it inside, on that thread");
            }
            let turn = (!has_turn && recording == 0).then(|| self.turns.share());
            let is_kept = lock(&book)
                .prepare(&mut entry, fields, &mut |slice| self.copy_of(slice, recording))?;
            drop(turn);
            pending.extend(is_kept.then_some((book, entry)));
        }
        run()?;
        pending.into_iter().for_each(|(book, entry)| lock(&book).add(entry));
        Ok(())
    }

    fn copy_of(&self, from: &RawSlice, recording: u64) -> Result<RawSlice> {
        let allocation =
            from.allocation.engine.create_buffer(from.span().bytes, Contents::Unspecified)?;
        let to = RawSlice { allocation, offset: 0, ..*from };
        let call = Call::Copy { from, to: &to };
        if recording == 0 { self.queue(call, false) } else { self.note(call) }.map(|()| to)
    }

    /// Refuses to let the host have what changes with something that this thread's journals watch.
    pub(super) fn check_not_varied(&self, allocation: &Allocation) -> Result<()> {
        let is_varied = |book: &Arc<Mutex<Book>>| {
            is_open(book) && lock(book).varied.has_any(marks::address(allocation))
        };
        if !self.has_journals() || !self.books(0).iter().any(is_varied) {
            return Ok(());
        }
        Err(Error::invalid(
            "inside a tape's `record`, a buffer that changes with what the tape watches cannot be read, since no \
             gradient could come back through the host. Leave results in buffers, as `reduce_into` does, and read \
             them after `record`; or `detach` the buffer first",
        ))
    }
}

impl Book {
    /// Saves all that is needed of what `entry` will overwrite, and gives whether it is to be kept.
    fn prepare(
        &mut self,
        entry: &mut Entry,
        fields: &[&Fields],
        copy: &mut dyn FnMut(&RawSlice) -> Result<RawSlice>,
    ) -> Result<bool> {
        let labels = Labels::current();
        for (number, uniform) in self.uniforms.iter().enumerate() {
            let mut names = labels.names().iter();
            if uniform.labels.iter().all(|label| names.any(|it| **it == **label)) {
                let own =
                    fields.iter().filter(|it| it.shader == uniform.shader).flat_map(|it| &it.list);
                entry.uniforms.extend(
                    own.filter(|it| it.place == uniform.place).map(|it| (number, it.offset as u32)),
                );
            }
        }
        entry.terms.iter_mut().for_each(|term| term.was_varied = self.varied.meets(&term.region));
        if let (Way::Copy, [from, _]) = (&entry.way, &entry.terms[..])
            && !from.was_varied
        {
            (entry.way, _) = (Way::Overwrite, entry.terms.remove(0));
        }
        let is_kept = !entry.uniforms.is_empty() || entry.terms.iter().any(|it| it.was_varied);
        let written = Vec::from_iter(
            entry.terms.iter().filter(|it| it.is_written).map(|it| it.region.clone()),
        );
        let mut copies = Vec::<(Region, RawSlice)>::new();
        let mut save = |term: &mut entry::Term| {
            let Some(slice) = term.slice() else {
                term.is_lost = true;
                return Ok::<_, Error>(());
            };
            let known =
                copies.iter().find(|it| it.0.holds(&term.region) && term.region.holds(&it.0));
            let allocation = known.map_or_else(|| copy(slice), |it| Ok(it.1.clone()))?.allocation;
            let saved = RawSlice { allocation, offset: 0, ..*slice };
            copies.push((term.region.clone(), saved.clone()));
            (term.memory, term.is_needed) = (KeptArgument::Buffer(saved), false);
            Ok(())
        };
        for region in &written {
            let Some(exposed) = self.exposed.get_mut(&region.address()) else { continue };
            for index in (0..exposed.len()).rev() {
                let term = &mut self.entries[exposed[index].0].terms[exposed[index].1];
                if term.region.meets(region) {
                    save(term)?;
                    exposed.swap_remove(index);
                }
            }
        }
        let mut own = entry.terms.iter_mut().filter(|term| {
            is_kept && term.is_needed && written.iter().any(|it| it.meets(&term.region))
        });
        own.try_for_each(save).map(|()| is_kept)
    }

    fn add(&mut self, entry: Entry) {
        for (index, term) in entry.terms.iter().enumerate() {
            let address = term.region.address();
            self.touched.insert(address);
            if term.is_needed {
                self.exposed.entry(address).or_default().push((self.entries.len(), index));
            }
            match (term.is_written, &entry.way) {
                (true, Way::Overwrite) => self.varied.remove(&term.region),
                (true, _) => self.varied.add(&term.region),
                (false, _) => {}
            }
        }
        self.entries.push(entry);
    }
}
