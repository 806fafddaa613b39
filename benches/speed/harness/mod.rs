//! What the sections share: the command line, timing, the table, and the outside baselines.

mod cuda;
mod glsl;
mod table;
mod torch;

pub use cuda::output_of;
pub use glsl::{Glsl, with_constants};
pub use table::Baseline;

use clsl::Device;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, Instant};
use std::{path::PathBuf, process::ExitCode};

/// A section fails if a call does, or if a result is wrong.
pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// A name for the command line, and what it runs.
pub type Section = (&'static str, fn(&Bench) -> Outcome);

/// Each time is the median of this many runs, after some that warm up.
const RUNS: usize = 11;
/// A GPU that has been idle, as it is while results are checked, runs at a sixth of its clock rate.
/// An H200 has taken 0.4 s of work to come back.
const WARMING_UP: Duration = Duration::from_millis(800);

/// What a section is given.
pub struct Bench {
    /// The device to measure.
    pub device: Device,
    /// The largest input has 2 to this power elements: by default 28 on a GPU, and 21 elsewhere.
    pub log2: u32,
    /// Holds what glslang and nvcc built. A copy of it serves a machine that has no glslang.
    cache: PathBuf,
    cuda: cuda::Results,
}

/// Runs the sections that the command line names, and goes on past one that fails.
pub fn main(sections: &[Section]) -> ExitCode {
    let (bench, chosen) = match read_command_line(sections) {
        Ok(read) => read,
        Err(error) => {
            eprintln!("{error}");
            return ExitCode::FAILURE;
        }
    };
    let mut status = ExitCode::SUCCESS;
    for (name, run) in chosen {
        println!("\n## {name}, on {}\n\n{}", bench.device.info().name, table::HEAD);
        if let Err(error) = run(&bench) {
            eprintln!("{name} FAILED: {error}");
            status = ExitCode::FAILURE;
        }
    }
    status
}

fn read_command_line(sections: &[Section]) -> Outcome<(Bench, Vec<Section>)> {
    let device = Device::new()?;
    let log2 = if device.info().kind.is_gpu() { 28 } else { 21 };
    let cache = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("baselines");
    let mut bench = Bench { device, log2, cache, cuda: Default::default() };
    let mut chosen = Vec::new();
    let mut arguments = std::env::args().skip(1);
    while let Some(argument) = arguments.next() {
        let mut value = || arguments.next().ok_or(format!("{argument} needs a value"));
        match argument.as_str() {
            "--bench" => {}
            "--cache" => bench.cache = value()?.into(),
            "--log2" => {
                let log2 = value()?.parse().ok().filter(|log2| (16..=29).contains(log2));
                bench.log2 = log2.ok_or("--log2 takes a number from 16 to 29")?;
            }
            name => {
                let names: Vec<_> = sections.iter().map(|section| section.0).collect();
                let index = names.iter().position(|&known| known == name);
                chosen.push(sections[index.ok_or(format!("{name} is not one of {names:?}"))?]);
            }
        }
    }
    std::fs::create_dir_all(&bench.cache)?;
    Ok((bench, if chosen.is_empty() { sections.to_vec() } else { chosen }))
}

impl Bench {
    /// The number of elements in the largest input.
    pub fn count(&self) -> usize {
        1 << self.log2
    }

    /// The device's own time for what `work` queues.
    pub fn device_time(&self, mut work: impl FnMut() -> clsl::Result<()>) -> Outcome<Duration> {
        median(RUNS, || self.device.time(&mut work))
    }

    /// The devices to measure tiles on, each with what sets it apart. With NVIDIA's additions to the
    /// matrix units, there is also one without, as other makers' are.
    pub fn matrix_devices(&self) -> Outcome<Vec<(&'static str, Device)>> {
        let mut devices = vec![("", Device::without_graphics()?)];
        let (plain, mut has_additions) = (Device::without_graphics()?, false);
        clsl::__private::retarget(&plain, |target| {
            for unit in &mut target.matrix_units {
                has_additions |= std::mem::take(&mut unit.rearranges);
            }
        });
        if has_additions {
            devices.extend([(", KHR alone", plain), (", with graphics", self.device.clone())]);
        }
        Ok(devices)
    }

    /// The place in the cache for what is built from `source`.
    fn cached(&self, name: &str, source: &str, extension: &str) -> PathBuf {
        let mut hasher = DefaultHasher::new();
        source.hash(&mut hasher);
        self.cache.join(format!("{name}-{:016x}", hasher.finish())).with_extension(extension)
    }
}

/// The time on the wall that `work` takes.
pub fn wall_time(mut work: impl FnMut() -> clsl::Result<()>) -> Outcome<Duration> {
    median(RUNS, || elapsed(&mut work))
}

/// The time on the wall that one call of `work` takes.
pub fn elapsed(work: impl FnOnce() -> clsl::Result<()>) -> clsl::Result<Duration> {
    let start = Instant::now();
    work().map(|()| start.elapsed())
}

/// The median of `runs` samples, after others that are dropped. Use it to set up each run untimed.
pub fn median(
    runs: usize,
    mut sample: impl FnMut() -> clsl::Result<Duration>,
) -> Outcome<Duration> {
    sample()?;
    let start = Instant::now();
    while start.elapsed() < WARMING_UP {
        sample()?;
    }
    let mut samples = (0..runs).map(|_| sample()).collect::<clsl::Result<Vec<_>>>()?;
    samples.sort();
    Ok(samples[runs / 2])
}

/// The same random words at each call.
pub fn random_words(count: usize) -> Vec<u32> {
    let mut words = vec![0; count];
    fastrand::Rng::with_seed(1).fill(bytemuck::cast_slice_mut(&mut words));
    words
}

/// Fails unless a result is the expected one.
pub fn check<T: PartialEq + std::fmt::Debug>(what: &str, actual: &[T], expected: &[T]) -> Outcome {
    if actual == expected {
        return Ok(());
    }
    let at = actual.iter().zip(expected).take_while(|(a, b)| a == b).count();
    Err(format!("{what}: element {at} is {:?}, not {:?}", actual.get(at), expected.get(at)).into())
}

/// Fails unless each number is within `tolerance` of the greatest expected one's size.
pub fn check_close(what: &str, actual: &[f64], expected: &[f64], tolerance: f64) -> Outcome {
    let bound = tolerance * expected.iter().fold(0.0, |most: f64, x| most.max(x.abs()));
    let snapped =
        actual.iter().zip(expected).map(|(&a, &b)| if (a - b).abs() <= bound { b } else { a });
    check(what, &Vec::from_iter(snapped), expected)
}
