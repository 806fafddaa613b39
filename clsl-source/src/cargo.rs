//! Asks Cargo where other crates are.

use crate::file::{canonical, shown};
use serde_json::Value;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;

/// A crate that a path can start with.
pub enum Crate {
    Clsl,
    /// Any other, by its first file.
    Root(PathBuf),
}

/// Cargo's answers, for each folder and for whether they list dependencies in full.
#[derive(Default)]
pub struct Cargo(HashMap<(PathBuf, bool), Result<Value, String>>);

/// The folder of the nearest `Cargo.toml` above `file`.
pub fn package_folder(file: &Path) -> Option<&Path> {
    file.ancestors().skip(1).find(|folder| folder.join("Cargo.toml").is_file())
}

impl Cargo {
    /// The crate that the package in `folder` calls `name`, if there is one.
    pub fn find(&mut self, folder: &Path, name: &str) -> Result<Option<Crate>, String> {
        let Some(package) = self.package(folder, false)? else { return Ok(None) };
        if library(&package).is_some_and(|library| library["name"] == name) {
            return Ok(crate_of(&package));
        }
        let is_named = |dependency: &&Value| {
            let given = dependency["rename"].as_str().or(dependency["name"].as_str());
            given.is_some_and(|given| given.replace('-', "_") == name)
        };
        let Some(dependency) = each(&package["dependencies"]).find(is_named) else {
            return Ok(None);
        };
        match dependency["path"].as_str() {
            _ if dependency["name"] == "clsl" => Ok(Some(Crate::Clsl)),
            Some(path) => {
                Ok(self.package(&canonical(path.as_ref()), false)?.as_ref().and_then(crate_of))
            }
            None => self.fetched(folder, &package["id"], name),
        }
    }

    /// A dependency from a registry or a repository, which only the whole graph locates.
    fn fetched(&mut self, folder: &Path, id: &Value, name: &str) -> Result<Option<Crate>, String> {
        let metadata = self.metadata(folder, true)?;
        let node = each(&metadata["resolve"]["nodes"]).find(|node| node["id"] == *id);
        let edge = node.and_then(|node| each(&node["deps"]).find(|edge| edge["name"] == name));
        let package =
            edge.and_then(|edge| each(&metadata["packages"]).find(|it| it["id"] == edge["pkg"]));
        Ok(package.and_then(crate_of))
    }

    fn package(&mut self, folder: &Path, is_whole: bool) -> Result<Option<Value>, String> {
        let manifest = folder.join("Cargo.toml");
        let is_it = |package: &&Value| {
            package["manifest_path"]
                .as_str()
                .is_some_and(|path| canonical(path.as_ref()) == manifest)
        };
        Ok(each(&self.metadata(folder, is_whole)?["packages"]).find(is_it).cloned())
    }

    fn metadata(&mut self, folder: &Path, is_whole: bool) -> Result<&Value, String> {
        let answer = self.0.entry((folder.into(), is_whole)).or_insert_with(|| {
            let manifest = shown(&folder.join("Cargo.toml"));
            ask(folder, is_whole)
                .map_err(|why| format!("Cargo cannot tell what {manifest} depends on: {why}"))
        });
        answer.as_ref().map_err(String::clone)
    }
}

/// It neither downloads nor writes anything.
fn ask(folder: &Path, is_whole: bool) -> Result<Value, String> {
    let scope: &[&str] =
        if is_whole { &["--filter-platform", "host-tuple"] } else { &["--no-deps"] };
    let output = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()))
        .args(["metadata", "--format-version", "1", "--frozen", "--color", "never"])
        .args(scope)
        .current_dir(folder)
        .output()
        .map_err(|error| format!("it did not start: {error}"))?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).trim().into());
    }
    serde_json::from_slice(&output.stdout).map_err(|error| error.to_string())
}

fn each(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

fn library(package: &Value) -> Option<&Value> {
    let is_library = |kind: &Value| kind.as_str().is_some_and(|kind| kind.ends_with("lib"));
    each(&package["targets"]).find(|target| each(&target["kind"]).any(is_library))
}

fn crate_of(package: &Value) -> Option<Crate> {
    if package["name"] == "clsl" {
        return Some(Crate::Clsl);
    }
    Some(Crate::Root(canonical(library(package)?["src_path"].as_str()?.as_ref())))
}
