//! Follows a Rust path to a library, through modules, `use` and other crates.
//!
//! It reads only the files on the way. Visibility and `#[cfg]` are left to rustc.

use crate::cargo::{Cargo, Crate, package_folder};
use crate::file::{File, canonical};
use crate::files::Files;
use crate::origin::{Origin, Shipped};
use crate::rust::{CallKind, ModuleItem};
use clsl_compiler::project::module_name;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// More modules inside one another than this are a ring of `#[path]`s.
const MAX_DEPTH: usize = 64;

/// A module or a block.
#[derive(Clone)]
pub struct Scope {
    pub file: Rc<File>,
    pub index: usize,
}

#[derive(Clone)]
enum Found {
    Module(Scope),
    Library(Origin),
    Clsl,
}

/// Libraries are macros, so one name may be both.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Namespace {
    Modules,
    Libraries,
}

/// What takes long to learn of the crates, and seldom changes.
#[derive(Default)]
pub struct Layout {
    cargo: Cargo,
    /// For each file, the one whose `mod` names it.
    parents: HashMap<PathBuf, Option<PathBuf>>,
}

/// The search for one path.
pub struct Resolver<'a> {
    files: &'a mut Files,
    layout: &'a mut Layout,
    shipped: Shipped,
    /// A name is entered as missing when its search begins, which ends a ring of `use`s.
    names: HashMap<(PathBuf, usize, String, Namespace), Option<Found>>,
    /// What could not be read on the way.
    trouble: Option<String>,
}

impl<'a> Resolver<'a> {
    pub fn new(files: &'a mut Files, layout: &'a mut Layout, shipped: Shipped) -> Resolver<'a> {
        Resolver { files, layout, shipped, names: HashMap::new(), trouble: None }
    }

    /// The library that `path` names in `scope`, or why there is none.
    pub fn library(mut self, scope: &Scope, path: &str) -> Result<Origin, String> {
        let names = Vec::from_iter(path.trim_start_matches('$').split("::").map(String::from));
        match self.path(scope, &names, Namespace::Libraries) {
            Some(Found::Library(origin)) => Ok(origin),
            _ => Err(self.trouble.unwrap_or_else(|| {
                format!(
                    "no define_library! or include_library! has that path from {}",
                    scope.file.name
                )
            })),
        }
    }

    fn path(&mut self, scope: &Scope, names: &[String], last: Namespace) -> Option<Found> {
        let namespace = |index| if index + 1 == names.len() { last } else { Namespace::Modules };
        let (mut found, taken) = match &**names.first()? {
            "" => (self.other_crate(scope, names.get(1)?)?, 2),
            "crate" => (Found::Module(self.crate_root(scope)), 1),
            "self" => (Found::Module(module_of(scope)), 1),
            "super" => (Found::Module(module_of(scope)), 0),
            name => (self.in_sight(scope, name, namespace(0))?, 1),
        };
        for (index, name) in names.iter().enumerate().skip(taken) {
            found = match found {
                Found::Module(module) if name == "super" => Found::Module(self.parent(&module)?),
                Found::Module(module) => self.member(&module, name, namespace(index))?,
                Found::Clsl => {
                    let shipped = shipped_library(self.shipped, name);
                    Found::Library(self.noting(shipped)?)
                }
                Found::Library(_) => return None,
            };
        }
        Some(found)
    }

    /// The meaning of the first name of a path.
    fn in_sight(&mut self, scope: &Scope, name: &str, namespace: Namespace) -> Option<Found> {
        let outline = scope.file.outline();
        let blocks = outline.outward(scope.index).take_while(|index| !outline.is_module(*index));
        let scopes = blocks.map(|index| Scope { file: scope.file.clone(), index });
        let scopes = Vec::from_iter(scopes.chain([module_of(scope)]));
        // A glob could hide a crate, but to look behind each would mean reading crates for nothing.
        let is_crate = namespace == Namespace::Modules && !scopes.iter().any(|it| names(it, name));
        let other = if is_crate { self.other_crate(scope, name) } else { None };
        other.or_else(|| scopes.iter().find_map(|scope| self.member(scope, name, namespace)))
    }

    fn member(&mut self, scope: &Scope, name: &str, namespace: Namespace) -> Option<Found> {
        let key = (scope.file.path.clone(), scope.index, name.to_owned(), namespace);
        if let Some(found) = self.names.get(&key) {
            return found.clone();
        }
        self.names.insert(key.clone(), None);
        let found =
            self.defined(scope, name, namespace).or_else(|| self.imported(scope, name, namespace));
        self.names.insert(key, found.clone());
        found
    }

    fn defined(&mut self, scope: &Scope, name: &str, namespace: Namespace) -> Option<Found> {
        let (file, outline) = (&scope.file, scope.file.outline());
        if namespace == Namespace::Libraries {
            let index = outline.calls.iter().position(|call| {
                (call.scope == scope.index
                    && matches!(call.kind, CallKind::Library | CallKind::Include)
                    && !call.is_stamped)
                    && call.name().and_then(module_name).is_some_and(|own| own == name)
            })?;
            return Some(Found::Library(Origin::Call(file.path.clone(), index)));
        }
        let module =
            outline.modules.iter().find(|it| it.scope == scope.index && it.name == name)?;
        match module.inline {
            Some(index) => Some(Found::Module(Scope { file: file.clone(), index })),
            None => self.open(&module_file(self.files, file, module)?).map(Found::Module),
        }
    }

    fn imported(&mut self, scope: &Scope, name: &str, namespace: Namespace) -> Option<Found> {
        let uses = || scope.file.outline().uses.iter().filter(|it| it.scope == scope.index);
        let mut named = uses().filter(|it| it.name.as_deref() == Some(name));
        named.find_map(|it| self.path(scope, &it.path, namespace)).or_else(|| {
            uses().filter(|it| it.name.is_none()).find_map(|glob| {
                match self.path(scope, &glob.path, Namespace::Modules)? {
                    Found::Module(module) => self.member(&module, name, namespace),
                    Found::Clsl => shipped_library(self.shipped, name).ok().map(Found::Library),
                    Found::Library(_) => None,
                }
            })
        })
    }

    fn other_crate(&mut self, scope: &Scope, name: &str) -> Option<Found> {
        if name == "clsl" {
            return Some(Found::Clsl);
        }
        let found = self.layout.cargo.find(package_folder(&scope.file.path)?, name);
        match self.noting(found)?? {
            Crate::Clsl => Some(Found::Clsl),
            Crate::Root(path) => self.open(&path).map(Found::Module),
        }
    }

    fn open(&mut self, path: &Path) -> Option<Scope> {
        let file = self.files.get(path);
        Some(Scope { file: self.noting(file)?, index: 0 })
    }

    fn noting<T>(&mut self, result: Result<T, String>) -> Option<T> {
        result.map_err(|why| self.trouble = Some(why)).ok()
    }

    fn crate_root(&mut self, scope: &Scope) -> Scope {
        let modules = std::iter::successors(Some(module_of(scope)), |module| self.parent(module));
        modules.take(MAX_DEPTH).last().expect("it starts with one")
    }

    fn parent(&mut self, module: &Scope) -> Option<Scope> {
        let file = &module.file;
        if let Some(index) = file.outline().scopes[module.index].parent {
            return Some(module_of(&Scope { file: file.clone(), index }));
        }
        let files = &mut *self.files;
        let known = self.layout.parents.entry(file.path.clone());
        let parent = known.or_insert_with(|| parent_file(files, &file.path)).clone()?;
        let parent = self.open(&parent)?.file;
        let index = declaration(self.files, &parent, &file.path)?.scope;
        Some(module_of(&Scope { file: parent, index }))
    }
}

/// The library of this name that ships with clsl.
pub fn shipped_library(shipped: Shipped, name: &str) -> Result<Origin, String> {
    let names = Vec::from_iter(shipped.iter().map(|(name, _)| *name));
    match names.iter().find(|known| **known == name) {
        Some(name) => Ok(Origin::Shipped(name)),
        None => Err(format!("the libraries that ship with clsl are {}", names.join(", "))),
    }
}

fn module_of(Scope { file, index }: &Scope) -> Scope {
    let outline = file.outline();
    let index = outline.outward(*index).find(|index| outline.is_module(*index)).unwrap_or(0);
    Scope { file: file.clone(), index }
}

/// Whether `scope` has a module of this name, or a `use` that gives it to something else.
fn names(scope: &Scope, name: &str) -> bool {
    let outline = scope.file.outline();
    let mut uses = outline.uses.iter().filter(|it| it.scope == scope.index && it.path[0] != name);
    outline.modules.iter().any(|it| it.scope == scope.index && it.name == name)
        || uses.any(|it| it.name.as_deref() == Some(name))
}

/// The file that `mod name;` in `file` stands for.
fn module_file(files: &Files, file: &File, module: &ModuleItem) -> Option<PathBuf> {
    let outline = file.outline();
    let around = outline.outward(module.scope).filter_map(|it| outline.scopes[it].module.as_ref());
    let around: PathBuf = around.collect::<Vec<_>>().into_iter().rev().collect();
    let names = match &module.path {
        Some(path) => vec![PathBuf::from(path)],
        None => vec![format!("{}.rs", module.name).into(), Path::new(&module.name).join("mod.rs")],
    };
    // A crate's first file, and `mod.rs`, keep their modules beside them. Others have a folder.
    let mut folders = [file.path.with_extension(""), file.path.parent()?.into()];
    if module.path.is_some() && module.scope == 0 {
        folders.reverse();
    }
    let paths =
        folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(&around).join(name)));
    paths.map(|path| canonical(&path)).find(|path| files.exists(path))
}

fn declaration<'f>(files: &Files, parent: &'f File, child: &Path) -> Option<&'f ModuleItem> {
    let mut modules = parent.outline().modules.iter().filter(|module| module.inline.is_none());
    modules.find(|module| module_file(files, parent, module).as_deref() == Some(child))
}

fn parent_file(files: &mut Files, child: &Path) -> Option<PathBuf> {
    let named = if child.ends_with("mod.rs") { child.parent()? } else { child };
    let (folder, name) = (named.parent()?, named.file_stem()?.to_str()?);
    let package = package_folder(child).unwrap_or(folder);
    let has_crates = |name| folder == package.join(name);
    let is_root = child.ends_with("lib.rs")
        || child.ends_with("main.rs")
        || named == child
            && ["examples", "tests", "benches", "src/bin"].into_iter().any(has_crates);
    if is_root {
        return None;
    }
    let declares = |files: &Files, file: &File| declaration(files, file, child).is_some();
    let usual = ["mod.rs", "lib.rs", "main.rs"].map(|name| folder.join(name));
    let mut usual = usual.into_iter().chain([folder.with_extension("rs")]);
    let found = usual.find(|path| files.peek(path).is_ok_and(|file| declares(files, &file)));
    found.or_else(|| files.search(package, name, declares))
}
