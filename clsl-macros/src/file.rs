//! The file of an `include_library!`.

use crate::error::Error;
use crate::path::Import;
use crate::source::Source;
use clsl_compiler::project::{self, MAX_FILE_BYTES};
use clsl_compiler::read::Reading;
use proc_macro2::Span;
use std::io::Read;
use std::path::{Path, PathBuf};

pub struct File {
    /// The string that names it in Rust source.
    literal: Span,
    pub path: PathBuf,
    source: project::Source,
}

impl File {
    /// Reads `path`, which is relative to the crate's manifest, as the library `library`.
    pub fn open(library: &str, path: &str, literal: Span) -> Result<File, Error> {
        let manifest = std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default();
        let full = Path::new(&manifest).join(path);
        let full = std::path::absolute(&full).unwrap_or(full);
        // As rustc would show it.
        let here = std::env::current_dir().unwrap_or_default();
        let name = full.strip_prefix(here).unwrap_or(&full).display().to_string();
        let source = contents(&full)
            .and_then(|bytes| project::Source::of_file(library, &name, &bytes))
            .map_err(|why| Error::new(literal, format!("cannot read {name}: {why}.")))?;
        Ok(File { literal, path: full, source })
    }

    /// The paths in its `:use`, which hold where the macro is called.
    pub fn imports(&self, errors: &mut Vec<Error>) -> Vec<Import> {
        let imports = self.source.uses.iter().map(|it| Import::of_text(&it.path, self.literal));
        imports.filter_map(|import| import.map_err(|error| errors.push(error)).ok()).collect()
    }

    pub fn into_forms(self) -> (Reading, Source) {
        (self.source.reading, Source::File { map: self.source.map, literal: self.literal })
    }
}

fn contents(path: &Path) -> Result<Vec<u8>, String> {
    let explain = |error: std::io::Error| match error.kind() {
        std::io::ErrorKind::NotFound => {
            "there is no such file. The path is relative to the crate's Cargo.toml".into()
        }
        _ => error.to_string(),
    };
    if !std::fs::metadata(path).map_err(explain)?.is_file() {
        return Err("it is not a file".into());
    }
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES).read_to_end(&mut bytes))
        .map_err(explain)?;
    Ok(bytes)
}
