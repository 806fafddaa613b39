use super::cuda::{output_of, read_times};
use super::{Bench, Outcome};
use std::{collections::HashMap, process::Command, time::Duration};

impl Bench {
    /// The time of each case that `peers.py` has for a `section`. There are none without PyTorch, or if the device is not NVIDIA's.
    pub fn torch(&self, section: &str) -> Outcome<HashMap<String, Duration>> {
        let python = |text: &str| {
            output_of(Command::new("python3").args(["-c", text, section, &self.log2.to_string()]))
        };
        if !self.device.info().name.contains("NVIDIA") || python("import torch").is_err() {
            return Ok(HashMap::new());
        }
        self.device.finish()?;
        read_times(&python(include_str!("../peers.py"))?)
    }
}
