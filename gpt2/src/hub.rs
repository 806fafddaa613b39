//! Finds a model: in a folder, or on Hugging Face.

use crate::checkpoint::FILES;
use anyhow::{Context, Result};
use hf_hub::progress::{DownloadEvent, ProgressEvent, ProgressHandler};
use indicatif::{ProgressBar, ProgressStyle};
use std::path::{Path, PathBuf};

/// The folder `model`, or else that of the hub's model of this name, which is fetched once.
pub fn folder(model: &Path) -> Result<PathBuf> {
    let is_name =
        |name: &&str| name.split('/').count() <= 2 && name.starts_with(char::is_alphanumeric);
    let Some(name) = model.to_str().filter(is_name).filter(|_| !model.exists()) else {
        return Ok(model.into());
    };
    fetch(name).with_context(|| {
        format!("{name} is no folder here, and cannot be fetched from Hugging Face")
    })
}

fn fetch(name: &str) -> Result<PathBuf> {
    let (owner, name) = hf_hub::split_id(name);
    let repository = hf_hub::HFClientSync::new()?.model(owner, name);
    let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes}, {eta} left")?;
    let mut path = PathBuf::new();
    for file in FILES {
        let bar = ProgressBar::no_length().with_style(style.clone()).with_message(file);
        let fetched = repository.download_file().filename(file).progress(Bar(bar.clone())).send();
        bar.finish_and_clear();
        path = fetched?;
    }
    path.pop();
    Ok(path)
}

struct Bar(ProgressBar);

impl ProgressHandler for Bar {
    fn on_progress(&self, event: &ProgressEvent) {
        let ProgressEvent::Download(event) = event else { return };
        match event {
            DownloadEvent::Start { total_bytes, .. } => self.0.set_length(*total_bytes),
            DownloadEvent::Progress { files } => {
                self.0.set_position(files.iter().map(|file| file.bytes_completed).sum())
            }
            DownloadEvent::AggregateProgress { bytes_completed, .. } => {
                self.0.set_position(*bytes_completed)
            }
            DownloadEvent::Complete => {}
        }
    }
}
