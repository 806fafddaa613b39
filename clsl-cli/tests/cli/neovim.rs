//! The language server through a real editor, set up by the file that the manual gives.

use crate::support::{CLSL, Folder, SCALE, has_judge, repository};
use std::path::Path;
use std::process::{Command, Stdio};

#[test]
fn neovim_gets_every_feature() {
    if !has_judge("nvim") {
        return;
    }
    let rust = format!(
        "clsl::define_library! {{\n    library\n    {}\n}}\n",
        SCALE.trim_end().replace('\n', "\n    ")
    );
    let folder = Folder::with(&[("a.lisp", SCALE), ("a.rs", &rust)]);
    let others = std::env::var_os("PATH").unwrap_or_default();
    let path = [Path::new(CLSL).parent().unwrap().into()]
        .into_iter()
        .chain(std::env::split_paths(&others));
    let path = std::env::join_paths(path).unwrap();
    for file in ["a.lisp", "a.rs"] {
        let output = Command::new("nvim")
            .args(["--headless", "-n", "-i", "NONE", "-u", &repository("editors/neovim/clsl.lua")])
            .arg(folder.path(file))
            .args(["-S", &repository("clsl-cli/tests/cli/neovim.lua")])
            .env("PATH", &path)
            .envs(["XDG_CACHE_HOME", "XDG_STATE_HOME"].map(|name| (name, folder.path(""))))
            .stdin(Stdio::null())
            .output()
            .unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success() && said.contains("all held"), "{file}: {said}");
    }
}
