//! Counts with shared variables and atomics, and draws the counts as a bar chart.
//!
//! `cargo run --release --example histogram` counts a thousand numbers by their low four bits.
//! `cargo run --release --example histogram -- FILE` counts the bytes of a file of any size.

mod command_line;

use anyhow::{Context, Result, bail, ensure};
use clsl::{Covering, Device, Workgroups, define_shader};
use indicatif::{HumanBytes, ProgressBar, ProgressFinish, ProgressStyle};
use std::io::{Read, Write, stdout};
use std::{ffi::OsString, path::Path, process::ExitCode};

define_shader! {
    histogram (:compute :workgroup-size (64) :prove (:race-free))
        (&uniform (numbers (:array :uint) :storage :read)
                  (bins (:array :uint 16) :storage :read-write)
         &shared (counts (:array :uint 16)))
      "Count NUMBERS into BINS by their low four bits, each workgroup into its COUNTS first."
      (let ((i (x (global-invocation-id))))
        (when (< i (length numbers))
          (atomic-incf (aref counts (ldb (byte 4 0) (aref numbers i)))))
        (barrier)
        (let ((bin (local-invocation-index)))
          (when (< bin 16)
            (atomic-incf (aref bins bin) (aref counts bin)))))
}

define_shader! {
    count-bytes (:compute :workgroup-size (128) :prove (:race-free))
        (&uniform (words (:array :uint) :storage :read)
                  (byte-count :uint)
                  (bins (:array :uint 256) :storage :read-write)
         &shared (counts (:array :uint 256)))
      "Count the first BYTE-COUNT bytes of WORDS into BINS. Any number of workgroups will do:
the invocations stride over the words together, so that neighbours read neighbouring words."
      (loop for i from (x (global-invocation-id)) below (ceiling byte-count 4)
              by (x (invocation-count))
            do (let ((word (aref words i)))
                 (dotimes (k (min 4 (- byte-count (* 4 i))))
                   (atomic-incf (aref counts (ldb (byte 8 (* 8 k)) word))))))
      (barrier)
      (loop for bin from (local-invocation-index) below (length bins) by (x (workgroup-size))
            do (atomic-incf (aref bins bin) (aref counts bin)))
}

/// A file goes through the device in chunks of this size, so that it need not fit in memory.
const CHUNK_BYTES: usize = 16 << 20;

fn main() -> ExitCode {
    command_line::run(histogram)
}

fn histogram(arguments: &[OsString]) -> Result<()> {
    let device = Device::new()?;
    let report = match arguments {
        [] => report_on_numbers(&device)?,
        [path] => report_on_file(&device, path.as_ref())
            .with_context(|| format!("cannot count the bytes of {}", path.display()))?,
        _ => bail!("usage: histogram [FILE]"),
    };
    Ok(writeln!(stdout(), "{report} on {}; the CPU agrees", device.info().name)?)
}

fn report_on_numbers(device: &Device) -> Result<String> {
    let numbers = device.upload(&Vec::from_iter(0..1000))?;
    let mut bins = device.zeros(16)?;
    device.dispatch(Covering(numbers.len()), Histogram { numbers: &numbers, bins: &mut bins })?;

    let counts = bins.read()?;
    ensure!(counts == count_on_cpu((0..1000).map(|n| n % 16), 16), "the CPU counts otherwise");
    let counts = Vec::from_iter(counts.into_iter().map(u64::from));
    Ok(bar_chart(&counts, |bin| format!("{bin:2}")) + "counted 1000 numbers")
}

fn report_on_file(device: &Device, path: &Path) -> Result<String> {
    ensure!(!path.is_dir(), "it is a folder, not a file");
    let file = std::fs::File::open(path)?;
    let progress = progress_bar(file.metadata()?.len())?;
    let counts = count_bytes(device, progress.wrap_read(file))?;

    let total = counts.iter().sum();
    ensure!(total > 0, "the file is empty");
    let chart = bar_chart(&counts, |byte| format!("{byte:02x} {}", glyph(byte as u8)));
    Ok(format!("{chart}counted {total} bytes ({})", HumanBytes(total)))
}

/// How often each byte occurs. The sums are kept here, since one may outgrow 32 bits.
fn count_bytes(device: &Device, mut reader: impl Read) -> Result<[u64; 256]> {
    let mut totals = [0; 256];
    let mut chunk = Vec::with_capacity(CHUNK_BYTES);
    while reader.by_ref().take(CHUNK_BYTES as u64).read_to_end(&mut chunk)? > 0 {
        for (total, count) in totals.iter_mut().zip(count_chunk(device, &chunk)?) {
            *total += u64::from(count);
        }
        chunk.clear();
    }
    Ok(totals)
}

fn count_chunk(device: &Device, chunk: &[u8]) -> Result<Vec<u32>> {
    const BYTES_PER_WORKGROUP: usize = 32 << 10;
    let mut words = device.zeros::<u32>(chunk.len().div_ceil(4))?;
    words.cast_mut()?.slice_mut(..chunk.len())?.write(chunk)?;
    let mut bins = device.zeros(256)?;
    let shader = CountBytes { words: &words, byte_count: chunk.len() as u32, bins: &mut bins };
    device.dispatch(Workgroups(chunk.len().div_ceil(BYTES_PER_WORKGROUP)), shader)?;

    // `flush` starts the device, which then works while the CPU does.
    device.flush()?;
    let expected = count_on_cpu(chunk.iter().map(|&byte| byte.into()), 256);
    let counts = bins.read()?;
    ensure!(counts == expected, "the CPU counts otherwise");
    Ok(counts)
}

fn count_on_cpu(keys: impl Iterator<Item = usize>, bins: usize) -> Vec<u32> {
    let mut counts = vec![0; bins];
    keys.for_each(|key| counts[key] += 1);
    counts
}

/// A bar on standard error, if that is a terminal. A pipe has a length of 0, and gets a count alone.
fn progress_bar(length: u64) -> Result<ProgressBar> {
    let template = match length {
        0 => "{bytes}, {bytes_per_sec}",
        _ => "{wide_bar} {bytes} of {total_bytes}, {bytes_per_sec}, {eta} left",
    };
    let style = ProgressStyle::with_template(template)?;
    Ok(ProgressBar::new(length).with_style(style).with_finish(ProgressFinish::AndClear))
}

/// A line for each bin that is not empty.
fn bar_chart(counts: &[u64], label: impl Fn(usize) -> String) -> String {
    const WIDTH: u64 = 64;
    let most = counts.iter().copied().max().unwrap_or(0);
    let digits = most.to_string().len();
    let line = |(bin, &count): (usize, &u64)| {
        let bar = "█".repeat((count * WIDTH).div_ceil(most) as usize);
        format!("{} {count:digits$} {bar}\n", label(bin))
    };
    counts.iter().enumerate().filter(|(_, count)| **count > 0).map(line).collect()
}

fn glyph(byte: u8) -> char {
    if byte.is_ascii_graphic() { byte.into() } else { ' ' }
}
