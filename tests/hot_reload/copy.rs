//! Runs a program again on a copy of its shaders' source, which it may then edit.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The folder of the copy, in the program that runs on it.
pub fn folder() -> Option<PathBuf> {
    Some(std::env::var("CLSL_SOURCE").ok()?.split_once('=')?.1.into())
}

/// Runs this program with `arguments`, on a copy of `files`. Each is a path and the text that was built.
pub fn run_again(arguments: &[&str], files: &[(&str, &str)]) -> bool {
    let name = format!("clsl-reload-{}{}", std::process::id(), arguments.concat());
    let folder = std::env::temp_dir().join(name);
    std::fs::create_dir(&folder).unwrap();
    for (path, text) in [("Cargo.toml", "")].iter().chain(files) {
        let path = folder.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, text).unwrap();
        let file = std::fs::File::options().write(true).open(path).unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    }
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(arguments).env("CLSL_SOURCE", format!("{ROOT}={}", folder.display()));
    let status = command.status().unwrap();
    std::fs::remove_dir_all(folder).unwrap();
    status.success()
}

/// The text of `file` in the copy, with `old`, which it has once, replaced.
pub fn edited(file: &Path, old: &str, new: &str) -> String {
    let text = std::fs::read_to_string(file).unwrap();
    assert_eq!(text.matches(old).count(), 1, "{old}");
    text.replace(old, new)
}
