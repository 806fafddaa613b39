//! A profile in Chrome's format for traces, with a track for each thread that queued work.

use super::{Event, Profile};
use nanoserde::SerJson;
use std::io::{self, BufWriter, Write};
use std::path::Path;

/// Writes the events of one track, which nest and never go back in time.
struct Track<'a, W> {
    out: &'a mut W,
    number: usize,
    /// In nanoseconds from the trace's start.
    now: u64,
    /// The labels that have begun.
    open: &'a [String],
}

impl Profile {
    /// Writes a file of JSON that Perfetto and `chrome://tracing` open. It shows when each of the
    /// first million steps ran, inside its labels.
    pub fn write_trace(&self, path: impl AsRef<Path>) -> io::Result<()> {
        let path = path.as_ref();
        let write = || self.write_events(BufWriter::new(std::fs::File::create(path)?));
        write().map_err(|error| {
            io::Error::new(error.kind(), format!("cannot write {}: {error}", path.display()))
        })
    }

    fn write_events(&self, mut out: impl Write) -> io::Result<()> {
        let device = self.device.serialize_json();
        writeln!(out, r#"{{"displayTimeUnit":"ns","traceEvents":["#)?;
        write!(out, r#"{{"ph":"M","pid":1,"name":"process_name","args":{{"name":{device}}}}}"#)?;
        let zero = self.events.iter().map(|event| event.interval.start).min().unwrap_or(0);
        let mut threads = Vec::new();
        for Event { thread, .. } in &self.events {
            if !threads.contains(thread) {
                threads.push(*thread);
            }
        }
        for (number, thread) in (1..).zip(threads) {
            let mut track = Track { out: &mut out, number, now: 0, open: &[] };
            for event in self.events.iter().filter(|event| event.thread == thread) {
                let (row, start) = (&self.rows[event.row], event.interval.start - zero);
                track.enter(&row.labels, start)?;
                track.begin(&row.name, &format!(r#""bytes":{}"#, event.bytes))?;
                track.now += event.interval.length;
                track.mark('E', "")?;
            }
            track.enter(&[], 0)?;
        }
        writeln!(out, "\n]}}")?;
        out.flush()
    }
}

impl<'a, W: Write> Track<'a, W> {
    /// Ends the labels that are not among `labels`, and at `start` begins the new ones.
    fn enter(&mut self, labels: &'a [String], start: u64) -> io::Result<()> {
        let shared = self.open.iter().zip(labels).take_while(|(a, b)| a == b).count();
        (shared..self.open.len()).try_for_each(|_| self.mark('E', ""))?;
        (self.open, self.now) = (labels, self.now.max(start));
        labels[shared..].iter().try_for_each(|label| self.begin(label, ""))
    }

    fn begin(&mut self, name: &str, arguments: &str) -> io::Result<()> {
        self.mark('B', &format!(r#","name":{},"args":{{{arguments}}}"#, name.serialize_json()))
    }

    fn mark(&mut self, phase: char, rest: &str) -> io::Result<()> {
        let (track, whole, part) = (self.number, self.now / 1000, self.now % 1000);
        writeln!(self.out, ",")?;
        write!(self.out, r#"{{"ph":"{phase}","pid":1,"tid":{track},"ts":{whole}.{part:03}{rest}}}"#)
    }
}
