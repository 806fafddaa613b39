//! Where a device's time went.

mod table;
mod trace;

use super::{Interval, Labels};
use std::collections::HashMap;
use std::thread::ThreadId;
use std::time::Duration;

/// The most steps that a trace shows. The rows count all of them.
const MOST_EVENTS: usize = 1 << 20;

/// The device's time for each shader and transfer, from [`Device::profile`](crate::Device::profile).
/// It prints as a table.
#[derive(Clone)]
pub struct Profile {
    device: String,
    rows: Vec<ProfileRow>,
    events: Vec<Event>,
}

/// All the steps of a [`Profile`] that have one name and the same labels.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ProfileRow {
    /// The [labels](crate::Device::label) around them, the outermost first.
    pub labels: Vec<String>,
    /// A shader's name, a draw's two with ` + ` between them, or a transfer's, such as `(write)`.
    pub name: String,
    /// How many there were.
    pub calls: u64,
    /// The device's time for them all.
    pub time: Duration,
    /// Their part of the whole profile's time, from 0 to 1.
    pub share: f64,
    /// The sizes of the buffers and images that each was given, summed.
    pub bytes: u64,
}

/// One step, before its time is known.
pub(crate) struct Sample {
    pub labels: Labels,
    pub name: String,
    pub bytes: u64,
    pub thread: ThreadId,
}

#[derive(Clone)]
struct Event {
    row: usize,
    thread: ThreadId,
    bytes: u64,
    interval: Interval,
}

/// A profile that is still being taken.
#[derive(Default)]
pub(crate) struct Tally {
    rows: Vec<ProfileRow>,
    events: Vec<Event>,
    row_numbers: HashMap<(Labels, String), usize>,
}

impl Profile {
    /// The rows, the slowest first.
    pub fn rows(&self) -> &[ProfileRow] {
        &self.rows
    }

    /// The device's time for all the steps.
    pub fn time(&self) -> Duration {
        self.rows.iter().map(|row| row.time).sum()
    }
}

impl ProfileRow {
    /// [`bytes`](Self::bytes) over [`time`](Self::time). For a shader that goes once through all
    /// that it is given, this is the speed at which it uses memory.
    pub fn bytes_per_second(&self) -> f64 {
        per_second(self.bytes, self.time)
    }
}

fn per_second(bytes: u64, time: Duration) -> f64 {
    if time.is_zero() { 0.0 } else { bytes as f64 / time.as_secs_f64() }
}

impl Tally {
    pub fn add(&mut self, Sample { labels, name, bytes, thread }: &Sample, interval: Interval) {
        let row = *self.row_numbers.entry((labels.clone(), name.clone())).or_insert_with(|| {
            let labels = labels.names().iter().map(ToString::to_string).collect();
            let (calls, time, share, bytes) = Default::default();
            self.rows.push(ProfileRow { labels, name: name.clone(), calls, time, share, bytes });
            self.rows.len() - 1
        });
        self.rows[row].calls += 1;
        self.rows[row].time += Duration::from_nanos(interval.length);
        self.rows[row].bytes = self.rows[row].bytes.saturating_add(*bytes);
        if self.events.len() < MOST_EVENTS {
            self.events.push(Event { row, thread: *thread, bytes: *bytes, interval });
        }
    }

    pub fn close(self, device: &str) -> Profile {
        let total: Duration = self.rows.iter().map(|row| row.time).sum();
        let mut rows: Vec<_> = self.rows.into_iter().enumerate().collect();
        rows.sort_by_key(|(_, row)| std::cmp::Reverse(row.time));
        let (mut places, mut events) = (vec![0; rows.len()], self.events);
        for (place, (number, row)) in rows.iter_mut().enumerate() {
            places[*number] = place;
            row.share = row.time.div_duration_f64(total.max(Duration::from_nanos(1)));
        }
        events.iter_mut().for_each(|event| event.row = places[event.row]);
        Profile {
            device: device.into(),
            rows: rows.into_iter().map(|(_, row)| row).collect(),
            events,
        }
    }
}
