//! Imports between a crate's top-level modules run one way.
//!
//! A module imports another if any path in it leads there: through `crate::`, through `super::`, or
//! by a name that the crate's root exports. Unit tests may import what they like.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

const CRATES: &[&str] = &["clsl-compiler", "clsl-ir", "clsl-macros", "clsl-runtime"];

#[test]
fn no_crate_has_a_cycle_of_imports() {
    let cycles: Vec<String> = CRATES
        .iter()
        .filter_map(|name| {
            let mut files = Vec::new();
            read_files(
                &Path::new(env!("CARGO_MANIFEST_DIR")).join(name).join("src"),
                "",
                &mut files,
            );
            Some(format!("in {name}:\n  {}", cycle(&files)?.join("\n  ")))
        })
        .collect();
    assert!(cycles.is_empty(), "imports form a cycle {}", cycles.join("\n"));
}

#[test]
fn a_cycle_is_found_however_it_is_written() {
    let with = |path: &str, text: &str| {
        let root = "mod a; mod b; mod c; pub use a::{inner::Hidden as Shown, A}; pub use c::*;";
        let files = [
            ("lib.rs", root),
            ("a.rs", "use crate::b::B;"),
            ("c.rs", "use crate::A; pub struct Globbed;"),
            (path, text),
        ];
        cycle(&files.map(|(path, text)| (path.into(), text.into())))
    };
    for (path, text) in [
        ("b.rs", "use crate::a::A;"),
        ("b.rs", "use crate::{b::Own, a::{self, A}};"),
        ("b.rs", "fn f() { crate::a::g() }"),
        ("b.rs", "macro_rules! m { () => { $crate::a::g() } }"),
        ("b.rs", "use crate::Shown;"),
        ("b.rs", "use crate::Globbed;"),
        ("b/mod.rs", "use super::a::A;"),
        ("b/deep.rs", "use super::super::A;"),
        ("b.rs", "mod inline { use super::super::a::A; }"),
    ] {
        assert!(with(path, text).is_some(), "{path}: {text}");
    }
    for (path, text) in [
        (
            "b.rs",
            r#"/// [`A`](crate::a::A)
                    pub(crate) const TEXT: &str = "crate::a"; // crate::a"#,
        ),
        ("b/deep.rs", "use super::a;"),
        ("b.rs", "mod inline { use super::a; }"),
        ("b.rs", "#[cfg(test)] mod tests { use crate::a::A; }"),
        ("b/tests.rs", "use crate::a::A;"),
    ] {
        assert_eq!(with(path, text), None, "{path}: {text}");
    }
}

/// A file's path from `src`, and its text.
type File = (String, String);

fn read_files(folder: &Path, prefix: &str, files: &mut Vec<File>) {
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = format!("{prefix}{}", entry.file_name().display());
        if entry.path().is_dir() {
            read_files(&entry.path(), &format!("{name}/"), files);
        } else if name.ends_with(".rs") {
            files.push((name, fs::read_to_string(entry.path()).unwrap()));
        }
    }
}

/// The steps of one cycle, if there is any.
fn cycle(files: &[File]) -> Option<Vec<String>> {
    let owners = owners(files);
    let mut imports: BTreeMap<&str, BTreeMap<&str, String>> = BTreeMap::new();
    for (path, text) in files {
        let modules = module_path(path);
        if modules == ["lib"] || modules.contains(&"tests") {
            continue;
        }
        let mut names = BTreeSet::new();
        root_names(&tokens(text.parse().unwrap()), modules.len(), &mut names);
        for name in names {
            if let Some(owner) = owners.get(&name).filter(|owner| **owner != modules[0]) {
                let step = format!("{path} imports {owner}, as `{name}`");
                imports.entry(modules[0]).or_default().insert(owner, step);
            }
        }
    }
    // A module that imports none of those left is in no cycle.
    while let Some(&leaf) = imports
        .keys()
        .find(|module| imports[*module].keys().all(|other| !imports.contains_key(other)))
    {
        imports.remove(leaf);
    }
    // Each of the rest imports another of them, so a walk must come round.
    let (mut module, mut walk) = (*imports.keys().next()?, Vec::new());
    while walk.iter().all(|(seen, _)| *seen != module) {
        let (next, step) = imports[module].iter().find(|(next, _)| imports.contains_key(*next))?;
        walk.push((module, step.clone()));
        module = next;
    }
    Some(walk.into_iter().skip_while(|(seen, _)| *seen != module).map(|(_, step)| step).collect())
}

fn module_path(file: &str) -> Vec<&str> {
    file.trim_end_matches(".rs").split('/').filter(|part| *part != "mod").collect()
}

/// For each name in the crate's root, the top-level module that it is or that it comes from.
fn owners(files: &[File]) -> BTreeMap<String, &str> {
    let modules: BTreeSet<&str> = files.iter().map(|(path, _)| module_path(path)[0]).collect();
    let (_, root) = files.iter().find(|(path, _)| path == "lib.rs").expect("a lib.rs");
    let mut owners = BTreeMap::new();
    for item in words(root).split(|word| word == ";") {
        let mut path = item.iter().skip_while(|word| *word != "use").skip(1);
        let Some(&module) = path.find_map(|word| modules.get(&**word)) else { continue };
        let mut names: Vec<String> = path.cloned().collect();
        if names.iter().any(|name| name == "*") {
            let own = files.iter().filter(|(path, _)| module_path(path)[0] == module);
            // A name that is exported by name wins, wherever that stands.
            for name in own.flat_map(|(_, text)| public_names(text)) {
                owners.entry(name).or_insert(module);
            }
            names.clear();
        }
        owners.extend(names.into_iter().map(|name| (name, module)));
    }
    owners.extend(modules.iter().map(|module| (module.to_string(), *module)));
    owners
}

/// What a file defines with `pub`.
fn public_names(text: &str) -> Vec<String> {
    let kinds = ["struct", "enum", "trait", "type", "const", "static", "fn", "mod"];
    let words = words(text);
    let is_definition = |three: &&[String]| three[0] == "pub" && kinds.contains(&&*three[1]);
    words.windows(3).filter(is_definition).map(|three| three[2].clone()).collect()
}

/// The identifiers of `text`, with its semicolons and stars.
fn words(text: &str) -> Vec<String> {
    fn flatten(tree: TokenTree) -> Vec<String> {
        match tree {
            TokenTree::Group(group) => group.stream().into_iter().flat_map(flatten).collect(),
            TokenTree::Punct(punct) if !";*".contains(punct.as_char()) => Vec::new(),
            TokenTree::Literal(_) => Vec::new(),
            _ => vec![tree.to_string()],
        }
    }
    text.parse::<TokenStream>().unwrap().into_iter().flat_map(flatten).collect()
}

/// The trees of `stream`, with each `::` as one `:`.
fn tokens(stream: TokenStream) -> Vec<TokenTree> {
    let mut trees: Vec<TokenTree> = stream.into_iter().collect();
    trees.dedup_by(|second, first| is(first, ":") && is(second, ":"));
    trees
}

fn is(tree: &TokenTree, text: &str) -> bool {
    !matches!(tree, TokenTree::Group(_)) && tree.to_string() == text
}

/// Gathers the names in the crate's root that `trees` use. They stand `depth` modules below it.
fn root_names(trees: &[TokenTree], depth: usize, names: &mut BTreeSet<String>) {
    for (index, tree) in trees.iter().enumerate() {
        let (before, after) = trees.split_at(index);
        if let TokenTree::Group(group) = tree {
            match before {
                [.., word, name] if is(word, "mod") && is(name, "tests") => {}
                [.., word, _] if is(word, "mod") => {
                    root_names(&tokens(group.stream()), depth + 1, names)
                }
                _ => root_names(&tokens(group.stream()), depth, names),
            }
        }
        let supers = after.chunks(2).take_while(|pair| is(&pair[0], "super")).count();
        let steps = if is(tree, "crate") {
            1
        } else if supers == depth {
            supers
        } else {
            continue;
        };
        match after.get(2 * steps - 1..) {
            Some([colons, TokenTree::Ident(name), ..]) if is(colons, ":") => {
                names.insert(name.to_string());
            }
            Some([_, TokenTree::Group(list), ..]) if list.delimiter() == Delimiter::Brace => {
                let list = tokens(list.stream());
                let heads = list.split(|tree| is(tree, ",")).filter_map(<[_]>::first);
                names.extend(heads.map(TokenTree::to_string));
            }
            _ => {}
        }
    }
}
