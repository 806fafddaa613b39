use super::{Bench, Outcome};
use std::collections::HashMap;
use std::{cell::RefCell, process::Command, time::Duration};

const SOURCE: &str = include_str!("../baselines.cu");

/// The times that each run of the program gave, by log2 of its count.
pub type Results = RefCell<HashMap<u32, HashMap<String, Duration>>>;

impl Bench {
    /// The time of a case in `baselines.cu`, on 2 to the `log2` elements. `None` without nvcc, or
    /// if the device is not NVIDIA's.
    pub fn cuda(&self, case: &str, log2: u32) -> Outcome<Option<Duration>> {
        let has_nvcc = || Command::new("nvcc").arg("--version").output().is_ok();
        if !self.device.info().name.contains("NVIDIA") || !has_nvcc() {
            return Ok(None);
        }
        let mut results = self.cuda.borrow_mut();
        let times = results.entry(log2).or_default();
        if times.is_empty() {
            *times = self.run_cuda(log2)?;
        }
        Ok(times.get(case).copied())
    }

    fn run_cuda(&self, log2: u32) -> Outcome<HashMap<String, Duration>> {
        let program = self.cached("cuda", SOURCE, std::env::consts::EXE_EXTENSION);
        if !program.exists() {
            let source = program.with_extension("cu");
            std::fs::write(&source, SOURCE)?;
            let options = ["-O3", "-arch=native", "-lcublas", "-o"];
            output_of(Command::new("nvcc").arg(source).args(options).arg(&program))?;
        }
        self.device.finish()?;
        read_times(&output_of(Command::new(program).arg(log2.to_string()))?)
    }
}

/// A baseline prints a line for each case: its name, a tab, and its seconds.
pub(super) fn read_times(printed: &str) -> Outcome<HashMap<String, Duration>> {
    let read = |line: &str| -> Outcome<_> {
        let (case, seconds) = line.split_once('\t').ok_or(format!("a baseline printed {line}"))?;
        Ok((case.into(), Duration::try_from_secs_f64(seconds.parse()?)?))
    };
    printed.lines().map(read).collect()
}

/// What a command prints, or an error with its complaint.
pub fn output_of(command: &mut Command) -> Outcome<String> {
    let output = command.output()?;
    let [text, complaint] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    if !output.status.success() {
        return Err(format!("{command:?} failed:\n{text}{complaint}").into());
    }
    Ok(text.into_owned())
}
