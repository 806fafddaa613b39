//! A folder to work in, and what came of a command.

use serde_json::Value;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const CLSL: &str = env!("CARGO_BIN_EXE_clsl");

pub const SCALE: &str = "\
(define-shader scale (:compute :workgroup-size (64))
    (&uniform (numbers (:array :float) :storage :read-write)
              (factor :float))
  \"Multiply each of NUMBERS by FACTOR.\"
  (let ((i (x (global-invocation-id))))
    (setf (aref numbers i) (* factor (aref numbers i)))))
";

/// A path from the top of the repository.
pub fn repository(path: &str) -> String {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().join(path).to_str().unwrap().into()
}

pub struct Folder(tempfile::TempDir);

#[derive(Debug)]
pub struct Outcome {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Folder {
        // A space and an accent try the addresses that editors are given.
        let folder = Folder(tempfile::TempDir::with_prefix("clsl é ").unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        clsl_source::canonical(self.0.path()).join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Value {
        self.text(name).parse().unwrap()
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(CLSL);
        command.current_dir(self.0.path()).env_remove("CLSL_DEVICE").env("NO_COLOR", "1");
        command
    }

    /// Runs `clsl` with the words of `line`.
    pub fn clsl(&self, line: &str) -> Outcome {
        self.run(&Vec::from_iter(line.split(' ')))
    }

    pub fn run(&self, arguments: &[&str]) -> Outcome {
        let output = self.command().args(arguments).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Outcome {
            code: output.status.code().unwrap(),
            out: text(output.stdout),
            err: text(output.stderr),
        }
    }
}

impl Outcome {
    /// Its standard output, if it succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, 0, "{}{}", self.out, self.err);
        self.out
    }

    #[track_caller]
    pub fn fails_with(&self, words: &str) {
        assert!(self.code == 1 && self.err.contains(words), "not `{words}`: {self:#?}");
    }

    pub fn json_lines(&self) -> Vec<Value> {
        self.out.lines().map(|line| line.parse().unwrap()).collect()
    }
}

/// Whether a program that judges is installed. If not it says so, and in CI that is a failure.
pub fn has_judge(name: &str) -> bool {
    let is_there = Command::new(name).arg("--version").output().is_ok();
    if !is_there {
        assert!(std::env::var_os("CI").is_none(), "CI may leave nothing out, but lacks {name}");
        let _ =
            writeln!(std::io::stderr(), "left out: the checks by `{name}`, which is not installed");
    }
    is_there
}
