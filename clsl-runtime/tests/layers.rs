//! The runtime's imports run one way: down the layers, and in no circle within one.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// From the top.
const LAYERS: [&str; 4] = ["api", "plan", "backends", "common"];

/// A layer, and one of the modules directly in it.
type Module = (String, String);

fn files_under(path: &Path) -> Vec<PathBuf> {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files_under(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

/// The two names that follow each `prefix` in `code`.
fn names_after<'a>(code: &'a str, prefix: &'a str) -> impl Iterator<Item = [String; 2]> + 'a {
    code.split(prefix).skip(1).map(|rest| {
        let mut names = rest.split(|c: char| !c.is_alphanumeric() && c != '_');
        [names.next(), names.nth(1)].map(|name| name.unwrap_or_default().to_owned())
    })
}

/// What each module names outside itself.
fn imports() -> BTreeMap<Module, BTreeSet<Module>> {
    let mut imports = BTreeMap::<_, BTreeSet<_>>::new();
    for layer in LAYERS {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(layer);
        for file in files_under(&folder) {
            let inner = file.strip_prefix(&folder).unwrap().with_extension("");
            let name = inner.iter().next().unwrap().to_str().unwrap();
            let text = std::fs::read_to_string(&file).unwrap();
            let lines = text.lines().filter(|line| !line.trim_start().starts_with("//"));
            let code = lines.collect::<Vec<_>>().join("\n");
            let own = (layer.to_owned(), name.to_owned());
            let mut named: Vec<Module> = names_after(&code, "crate::").map(Into::into).collect();
            if inner.with_file_name(name) == inner || inner == Path::new(name).join("mod") {
                named.extend(names_after(&code, "super::").map(|[name, _]| (layer.into(), name)));
            }
            let others = named.into_iter().filter(|other| *other != own);
            imports.entry(own.clone()).or_default().extend(others);
        }
    }
    imports
}

#[test]
fn no_layer_imports_from_one_above_it() {
    let depth = |(layer, _): &Module| LAYERS.iter().position(|known| known == layer);
    for (module, others) in imports() {
        for other in others {
            assert!(depth(&other).is_some(), "{module:?} names {other:?}, and not its layer");
            assert!(depth(&other) >= depth(&module), "{module:?} imports from {other:?}");
        }
    }
}

#[test]
fn no_modules_import_each_other() {
    let mut left = imports();
    assert!(left.values().flatten().count() > left.len(), "the imports were not read");
    let is_leaf = |left: &BTreeMap<_, _>, others: &BTreeSet<_>| {
        others.iter().all(|other| !left.contains_key(other))
    };
    while let Some((leaf, _)) = left.iter().find(|(_, others)| is_leaf(&left, others)) {
        left.remove(&leaf.clone());
    }
    assert!(left.is_empty(), "there is a circle among {left:#?}");
}
