//! Reads files, from an editor or from the disk, and remembers which were read.

use crate::file::{File, canonical, is_rust, shown};
use clsl_compiler::project::MAX_FILE_BYTES;
use std::collections::{BTreeMap, HashMap};
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use walkdir::{DirEntry, WalkDir};

/// A file, or why it cannot be read.
pub type Outcome = Result<Rc<File>, String>;

/// Each is known by its canonical path.
#[derive(Default)]
pub struct Files {
    /// What an editor holds in place of the disk's text.
    pub unsaved: HashMap<PathBuf, Vec<u8>>,
    /// While a file's bytes stay the same so does its `File`, with all that was learnt of it.
    known: HashMap<PathBuf, (Vec<u8>, Rc<File>)>,
    /// What the work in hand has read. It sees each file at one moment.
    pub seen: BTreeMap<PathBuf, Outcome>,
}

impl Files {
    /// Reads a file that the work in hand depends on.
    pub fn get(&mut self, path: &Path) -> Outcome {
        if let Some(outcome) = self.seen.get(path) {
            return outcome.clone();
        }
        let outcome = self.peek(path);
        self.seen.insert(path.into(), outcome.clone());
        outcome
    }

    /// Reads a file as it is now.
    pub fn peek(&mut self, path: &Path) -> Outcome {
        let explain = |why| format!("cannot read {}: {why}", shown(path));
        let bytes = self.unsaved.get(path).cloned().map_or_else(|| contents(path), Ok);
        let bytes = bytes.map_err(explain)?;
        if let Some((_, file)) = self.known.get(path).filter(|(known, _)| *known == bytes) {
            return Ok(file.clone());
        }
        let file = Rc::new(File::new(path.into(), &bytes).map_err(explain)?);
        self.known.insert(path.into(), (bytes, file.clone()));
        Ok(file)
    }

    pub fn exists(&self, path: &Path) -> bool {
        self.unsaved.contains_key(path) || path.is_file()
    }

    /// The first file of Rust under `folder` that has `word` in it, and for which `test` holds.
    pub fn search(
        &mut self,
        folder: &Path,
        word: &str,
        mut test: impl FnMut(&Files, &File) -> bool,
    ) -> Option<PathBuf> {
        let mut paths =
            sources_under(folder).flatten().filter(|path| is_rust(path)).collect::<Vec<_>>();
        // A library's own modules come before its examples and tests.
        paths.sort_by_key(|path| !path.starts_with(folder.join("src")));
        paths.iter().map(|path| canonical(path)).find(|path| {
            self.peek(path).is_ok_and(|file| file.text.contains(word) && test(self, &file))
        })
    }
}

fn contents(path: &Path) -> Result<Vec<u8>, String> {
    let explain = |error: std::io::Error| match error.kind() {
        ErrorKind::NotFound => "there is no such file".into(),
        _ => error.to_string(),
    };
    if !std::fs::metadata(path).map_err(explain)?.is_file() {
        return Err("it is not a file".into());
    }
    let (mut bytes, limit) = (Vec::new(), if is_rust(path) { u64::MAX } else { MAX_FILE_BYTES });
    std::fs::File::open(path)
        .and_then(|file| file.take(limit).read_to_end(&mut bytes))
        .map_err(explain)?;
    Ok(bytes)
}

/// Whether `path` is named as a file of Lisp or of Rust is.
pub fn is_source(path: &Path) -> bool {
    is_rust(path) || path.extension().is_some_and(|it| it.eq_ignore_ascii_case("lisp"))
}

/// The `.lisp` and `.rs` files under `folder`, in order, but for hidden ones and those of builds.
pub fn sources_under(folder: &Path) -> impl Iterator<Item = std::io::Result<PathBuf>> + use<> {
    let is_wanted = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(name.starts_with('.') || name == "target" || name == "node_modules")
    };
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_wanted);
    entries.filter_map(|entry| match entry {
        Ok(entry) if entry.file_type().is_dir() || !is_source(entry.path()) => None,
        entry => Some(entry.map(DirEntry::into_path).map_err(Into::into)),
    })
}
