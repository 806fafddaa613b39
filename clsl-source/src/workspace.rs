//! From a file's path to compiled libraries.

use crate::cargo::package_folder;
use crate::file::{File, Place, canonical, shown};
use crate::files::{Files, Outcome};
use crate::finding::Finding;
use crate::origin::{Origin, Shipped};
use crate::prepare::source;
use crate::resolve::{Layout, Resolver, Scope, shipped_library};
use crate::rust::{Call, CallKind};
use crate::syntax::{Syntax, SyntaxKind};
use clsl_compiler::project::{Compiled, Loader, Project, Source, Use, rust_refusals};
use clsl_compiler::{Depth, LibraryId, Request, Shaders, Span};
use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// The files that one tool works on. Each call sees them as they are then.
pub struct Workspace {
    files: Files,
    layout: Layout,
    /// For each file of Lisp, the file of Rust that includes it.
    includers: HashMap<PathBuf, Option<PathBuf>>,
    shipped: Shipped,
}

/// Some libraries, and all that they import.
pub struct Build {
    /// Each after those that it imports.
    pub libraries: Vec<Library>,
}

/// A compiled library.
pub struct Library {
    /// Where it is written.
    pub origin: Origin,
    /// How it is written.
    pub syntax: Rc<Syntax>,
    /// What the compiler made of it.
    pub compiled: Compiled,
}

/// The files that some work read, as they were then.
#[derive(Default)]
pub struct Snapshot(BTreeMap<PathBuf, Outcome>);

/// Gives a `Project` its libraries. A key is an index into `origins`.
struct Loading<'a> {
    workspace: &'a mut Workspace,
    origins: &'a mut Vec<(Origin, Option<Rc<Syntax>>)>,
    roots: usize,
    request: &'a Request,
}

impl Workspace {
    /// A workspace in which `clsl::NAME` names one of `shipped`.
    pub fn new(shipped: Shipped) -> Workspace {
        let (files, layout, includers) = Default::default();
        Workspace { files, layout, includers, shipped }
    }

    /// Has the file at `path` hold `bytes` whatever the disk has, or with none, hold what the disk has.
    pub fn set_unsaved(&mut self, path: &Path, bytes: Option<Vec<u8>>) {
        let path = canonical(path);
        self.files.seen.remove(&path);
        match bytes {
            Some(bytes) => self.files.unsaved.insert(path, bytes),
            None => self.files.unsaved.remove(&path),
        };
    }

    /// Forgets which file includes or declares which, and what Cargo said.
    pub fn forget_layout(&mut self) {
        (self.layout, self.includers) = Default::default();
    }

    /// Ends a piece of work, and gives the files that it read. Later work reads them anew.
    pub fn snapshot(&mut self) -> Snapshot {
        Snapshot(std::mem::take(&mut self.files.seen))
    }

    /// Whether any file differs from what it was.
    pub fn has_changed(&mut self, snapshot: &Snapshot) -> bool {
        snapshot.0.iter().any(|(path, then)| match (then, self.files.peek(path)) {
            (Ok(then), Ok(now)) => then.text != now.text,
            (then, now) => then.as_ref().err() != now.as_ref().err(),
        })
    }

    /// The file at `path`, or why it cannot be read.
    pub fn file(&mut self, path: &Path) -> Result<Rc<File>, String> {
        self.files.get(&canonical(path))
    }

    /// The libraries that `file` holds or includes.
    pub fn origins(&mut self, file: &File) -> Vec<Origin> {
        if !file.is_rust() {
            return vec![self.origin_of_lisp(&file.path)];
        }
        let calls = file.outline().calls.iter().enumerate().filter(|(_, call)| !call.is_stamped);
        calls.map(|(index, _)| Origin::Call(file.path.clone(), index)).collect()
    }

    /// The macro calls in `file` that define `name`, each with the lines, from 1, that it spans.
    pub fn calls_named(file: &Rc<File>, name: &str) -> Vec<(Origin, RangeInclusive<usize>)> {
        let calls = file.outline().calls.iter().enumerate().filter(|(_, call)| {
            let is_it = |own: &str| own.eq_ignore_ascii_case(name);
            !call.is_stamped
                && match call.kind {
                    CallKind::Shader => is_it(&Syntax::of_call(file, call).name),
                    CallKind::Library | CallKind::Include => call.name().is_some_and(is_it),
                    CallKind::Function(_) => false,
                }
        });
        let lines =
            |call: &Call| file.line_of(call.head.start) + 1..=file.line_of(call.body.end) + 1;
        calls.map(|(index, call)| (Origin::Call(file.path.clone(), index), lines(call))).collect()
    }

    /// The macro calls in `file` that a `macro_rules!` completes, and so only rustc can read.
    pub fn stamped_calls(file: &Rc<File>) -> impl Iterator<Item = Place> {
        let calls = file.outline().calls.iter().filter(|call| call.is_stamped);
        calls.map(|call| Place { file: file.clone(), range: call.head.clone() })
    }

    /// A file of Lisp is the library of the call that includes it, where its paths hold.
    fn origin_of_lisp(&mut self, path: &Path) -> Origin {
        let call_in = |file: &File| {
            let is_it = |call: &Call| included(file, call).is_some_and(|it| it == path);
            file.outline().calls.iter().position(is_it)
        };
        let includer = self.includers.entry(path.into()).or_insert_with(|| {
            let name = path.file_name().filter(|_| path.is_file())?.to_str()?;
            self.files.search(package_folder(path)?, name, |_, file| call_in(file).is_some())
        });
        let file = includer.as_ref().and_then(|includer| self.files.get(includer).ok());
        let call = file.and_then(|file| Some(Origin::Call(file.path.clone(), call_in(&file)?)));
        call.unwrap_or_else(|| Origin::File(path.into()))
    }

    /// Reads a library.
    pub fn syntax(&mut self, origin: &Origin) -> Result<Rc<Syntax>, String> {
        Ok(Rc::new(match origin {
            Origin::File(path) => {
                let name = path.file_stem().unwrap_or_default().to_string_lossy();
                let mut syntax = Syntax::of_file(&self.files.get(path)?, &name);
                // With no Rust to say so, a shader's own `:unsafe t` is enough.
                syntax.is_unsafe = true;
                syntax
            }
            Origin::Shipped(name) => {
                let text =
                    self.shipped.iter().find(|(known, _)| known == name).map_or("", |it| it.1);
                let file = File::new(format!("clsl/{name}.lisp").into(), text.as_bytes())?;
                Syntax::of_file(&Rc::new(file), name)
            }
            Origin::Call(path, index) => {
                let file = self.files.get(path)?;
                let call = file.outline().calls.get(*index).ok_or("its macro call is gone")?;
                match call.kind {
                    CallKind::Include => self.include(&file, call),
                    _ => Syntax::of_call(&file, call),
                }
            }
        }))
    }

    fn include(&mut self, file: &Rc<File>, call: &Call) -> Syntax {
        let (Some((_, at)), Some(path)) = (call.included(), included(file, call)) else {
            let usage = "a file is included by a name and a path, as in\n\
                         include_library!(pub physics, \"shaders/physics.lisp\");";
            return Syntax::of_refusal(file, call, call.head.clone(), usage.into());
        };
        match self.files.get(&path) {
            Ok(lisp) => {
                let mut syntax = Syntax::of_file(&lisp, call.name().unwrap_or_default());
                syntax.is_unsafe = call.is_unsafe();
                syntax
            }
            Err(why) => {
                let message = format!("{why}. The path is relative to the crate's Cargo.toml.");
                Syntax::of_refusal(file, call, at, message)
            }
        }
    }

    /// Each path in a library's `:use`, with the library that it names or why there is none.
    pub fn imports(
        &mut self,
        origin: &Origin,
        syntax: &Syntax,
    ) -> Vec<(Place, Result<Origin, String>)> {
        let follow = |Use { path, span }| (syntax.place(span), self.resolve(origin, &path));
        source(syntax).uses.into_iter().map(follow).collect()
    }

    fn resolve(&mut self, importer: &Origin, path: &str) -> Result<Origin, String> {
        match importer {
            Origin::Shipped(_) => {
                shipped_library(self.shipped, path.rsplit("::").next().unwrap_or(path))
            }
            Origin::File(file) => self.resolve_among_files(file, path),
            Origin::Call(file, index) => {
                let file = self.files.get(file)?;
                let index = file.outline().calls.get(*index).map_or(0, |call| call.scope);
                let resolver = Resolver::new(&mut self.files, &mut self.layout, self.shipped);
                resolver.library(&Scope { file, index }, path)
            }
        }
    }

    /// With no Rust around it, `a::b` is the file `a/b.lisp`, or else `b.lisp`.
    fn resolve_among_files(&mut self, importer: &Path, path: &str) -> Result<Origin, String> {
        if let Some(name) = path.trim_start_matches("::").strip_prefix("clsl::") {
            return shipped_library(self.shipped, name);
        }
        let names = path.split("::").filter(|name| !matches!(*name, "" | "crate" | "self"));
        let names: PathBuf = names.map(|name| if name == "super" { ".." } else { name }).collect();
        let folder = importer.parent().unwrap_or(importer);
        let [whole, last] = [&names, Path::new(names.file_name().unwrap_or_default())]
            .map(|name| canonical(&folder.join(name.with_extension("lisp"))));
        for path in [&whole, &last] {
            // To read a missing file is to watch for it.
            if self.files.get(path).is_ok() || self.files.exists(path) {
                return Ok(self.origin_of_lisp(path));
            }
        }
        Err(format!("there is no file {}", shown(&whole)))
    }

    /// Compiles `roots` as `request` says, and their imports but for the shaders in those.
    pub fn compile(&mut self, roots: &[Origin], request: &Request) -> Result<Build, String> {
        let mut origins = Vec::new();
        let mut loading = Loading { workspace: self, origins: &mut origins, roots: 0, request };
        let keys = Vec::from_iter(roots.iter().map(|root| loading.key(root.clone())));
        loading.roots = loading.origins.len();
        let mut project = Project::new(loading);
        keys.iter().try_for_each(|key| project.compile(key).map(drop))?;
        let compiled = project.into_libraries();
        let libraries = compiled.into_iter().filter_map(|compiled| {
            let (origin, syntax) = origins[index_of(&compiled.key)].clone();
            Some(Library::new(origin, syntax?, compiled))
        });
        Ok(Build { libraries: libraries.collect() })
    }
}

fn included(file: &File, call: &Call) -> Option<PathBuf> {
    let (path, _) = call.included()?;
    Some(canonical(&package_folder(&file.path).or(file.path.parent())?.join(path)))
}

fn index_of(key: &str) -> usize {
    key.parse().expect("a key is a number")
}

impl Loading<'_> {
    fn key(&mut self, origin: Origin) -> String {
        let known = self.origins.iter().position(|(known, _)| *known == origin);
        let index = known.unwrap_or_else(|| {
            self.origins.push((origin, None));
            self.origins.len() - 1
        });
        index.to_string()
    }
}

impl Loader for Loading<'_> {
    fn resolve(&mut self, importer: &str, path: &str) -> Result<String, String> {
        let origin = self.workspace.resolve(&self.origins[index_of(importer)].0, path)?;
        Ok(self.key(origin))
    }

    fn load(&mut self, key: &str) -> Result<Source, String> {
        let (origin, syntax) = &mut self.origins[index_of(key)];
        Ok(source(syntax.insert(self.workspace.syntax(origin)?)))
    }

    fn request(&self, key: &str) -> Request {
        match index_of(key) < self.roots {
            true => self.request.clone(),
            false => Request { shaders: Shaders::Only(Vec::new()), depth: Depth::Verdict },
        }
    }
}

impl Library {
    fn new(origin: Origin, syntax: Rc<Syntax>, mut compiled: Compiled) -> Library {
        let has_items =
            matches!(origin, Origin::Call(..)) && !matches!(syntax.kind, SyntaxKind::Function(_));
        if has_items && syntax.errors.is_empty() {
            let refusals = rust_refusals(&compiled.output, syntax.kind == SyntaxKind::Shader);
            compiled.output.diagnostics.extend(refusals);
        }
        Library { origin, syntax, compiled }
    }

    /// Whether Rust would build it and its imports.
    pub fn is_accepted(&self) -> bool {
        self.compiled.is_accepted() && self.compiled.output.errors().next().is_none()
    }
}

impl Build {
    /// The library that is written there.
    pub fn library(&self, origin: &Origin) -> Option<&Library> {
        self.libraries.iter().find(|library| library.origin == *origin)
    }

    /// The library that has this id in the output of `user`.
    pub fn named_by(&self, user: &Library, id: LibraryId) -> Option<&Library> {
        self.libraries.iter().find(|other| user.compiled.calls(&other.compiled, id))
    }

    /// A library's own errors and warnings.
    pub fn findings(&self, library: &Library) -> Vec<Finding> {
        let place = |span: Span| match self.named_by(library, span.library) {
            Some(other) if span.library != LibraryId::ROOT => {
                let (location, syntax) = (library.compiled.locate(span), &other.syntax);
                let at = syntax.file.offset(location.line as usize, location.column as usize);
                let range = syntax.path_at(at).last().map_or(at..at, |form| syntax.range(form));
                Place { file: syntax.file.clone(), range }
            }
            _ => {
                Place { file: library.syntax.file.clone(), range: library.compiled.map.range(span) }
            }
        };
        library.compiled.output.diagnostics.iter().map(|it| Finding::new(it, &place)).collect()
    }

    /// All the findings of `roots`, and the errors of what they import.
    pub fn report(&self, roots: &[Origin]) -> Vec<Finding> {
        let told = |library: &Library| {
            let is_root = roots.contains(&library.origin);
            self.findings(library).into_iter().filter(move |finding| is_root || finding.is_error)
        };
        self.libraries.iter().flat_map(told).collect()
    }
}

impl Snapshot {
    /// The path of each file, even of one that could not be read.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.keys().map(PathBuf::as_path)
    }
}
