//! What lasts between runs: a folder with a file for each entry, named by a digest of its key.
//!
//! A file starts with a digest of its key and contents, and appears whole, by a rename. So no lock is
//! needed, and whatever is wrong with one makes it a miss. Every failure here is let pass.

use etcetera::BaseStrategy;
use std::fs;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use xxhash_rust::xxh3::Xxh3Default;

const VARIABLE: &str = "CLSL_CACHE";
const EXTENSION: &str = "clsl-cache";
/// Past either, the oldest entries are removed.
const MOST_FILES: usize = 8192;
const MOST_BYTES: u64 = 256 << 20;
/// A process looks over the folder at its first store, and after each this many.
const STORES_BETWEEN_SWEEPS: u64 = 256;

static FOLDER: OnceLock<Option<PathBuf>> = OnceLock::new();

/// A hash that is the same in every run, and wide enough to stand for its value.
pub(crate) fn digest(value: &impl Hash) -> u128 {
    let mut hasher = Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.digest128()
}

/// Has this process keep no cache, unless `CLSL_CACHE` names one or one is in use already.
pub fn keep_no_default_cache() {
    FOLDER.get_or_init(|| chosen_folder().flatten());
}

/// What the variable says, if it is set.
fn chosen_folder() -> Option<Option<PathBuf>> {
    let value = std::env::var_os(VARIABLE).filter(|value| !value.is_empty())?;
    let is_off = value.eq_ignore_ascii_case("off") || value == "0";
    Some(std::path::absolute(value).ok().filter(|_| !is_off))
}

fn folder() -> Option<&'static Path> {
    let platform = etcetera::base_strategy::choose_native_strategy;
    let default = || platform().ok().map(|folders| folders.cache_dir().join("clsl"));
    FOLDER.get_or_init(|| chosen_folder().unwrap_or_else(default)).as_deref()
}

/// One entry, which may not exist yet.
pub(crate) struct Entry {
    key: u128,
    path: PathBuf,
}

impl Entry {
    pub fn can_be_kept() -> bool {
        folder().is_some()
    }

    /// `None` if there is no cache. `kind` starts the file's name.
    pub fn of(kind: &str, key: &impl Hash) -> Option<Entry> {
        let (folder, key) = (folder()?, digest(&(kind, key)));
        Some(Entry { key, path: folder.join(format!("{kind}-{key:032x}.{EXTENSION}")) })
    }

    pub fn load(&self) -> Option<Vec<u8>> {
        let bytes = fs::read(&self.path).ok()?;
        let (check, contents) = bytes.split_first_chunk()?;
        (*check == self.check(contents)).then(|| contents.to_vec())
    }

    pub fn store(&self, contents: &[u8]) {
        static STORES: AtomicU64 = AtomicU64::new(0);
        let (Some(folder), turn) = (self.path.parent(), STORES.fetch_add(1, Relaxed)) else {
            return;
        };
        let draft = self.path.with_extension(format!("{}-{turn}.{EXTENSION}", std::process::id()));
        let stored = fs::create_dir_all(folder)
            .and_then(|()| fs::write(&draft, [&self.check(contents), contents].concat()))
            .and_then(|()| fs::rename(&draft, &self.path));
        if stored.is_err() {
            let _ = fs::remove_file(draft);
        }
        if turn.is_multiple_of(STORES_BETWEEN_SWEEPS) {
            sweep(folder, MOST_FILES, MOST_BYTES);
        }
    }

    fn check(&self, contents: &[u8]) -> [u8; 16] {
        digest(&(self.key, contents)).to_le_bytes()
    }
}

/// Keeps the newest entries that fit. The folder may be one of the user's, so other files stay.
fn sweep(folder: &Path, most_files: usize, most_bytes: u64) {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let describe = |path: PathBuf| {
        let metadata = path.metadata().ok()?;
        Some((metadata.modified().ok()?, metadata.len(), path))
    };
    let ours = paths.filter(|path| path.extension().is_some_and(|it| it == EXTENSION));
    let mut files: Vec<_> = ours.filter_map(describe).collect();
    files.sort_unstable_by(|a, b| b.cmp(a));
    let mut bytes = 0;
    for (newer, (_, size, path)) in files.into_iter().enumerate() {
        bytes += size;
        if newer >= most_files || bytes > most_bytes {
            let _ = fs::remove_file(path);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::{Duration, SystemTime};

    #[test]
    fn a_sweep_keeps_the_newest_entries_and_all_other_files() {
        let folder = std::env::temp_dir().join(format!("clsl-sweep-{}", std::process::id()));
        fs::create_dir_all(&folder).unwrap();
        let names = ["notes.txt", "a.clsl-cache", "b.clsl-cache", "c.clsl-cache", "d.clsl-cache"];
        for (second, name) in (1..).zip(names) {
            let file = fs::File::create(folder.join(name)).unwrap();
            file.set_len(10).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(second)).unwrap();
        }
        let left = || names.map(|name| folder.join(name).exists());
        sweep(&folder, 3, 1000);
        assert_eq!(left(), [true, false, true, true, true]);
        sweep(&folder, 3, 25);
        assert_eq!(left(), [true, false, false, true, true]);
        fs::remove_dir_all(&folder).unwrap();
    }
}
