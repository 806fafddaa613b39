//! Each pass, as text in and text out.
//!
//! A file in `tests/passes` is a function, a line `=== PASS [ARGUMENT ...]`, and what that pass makes
//! of it. `CLSL_TEST_BLESS=1` writes that last part, for you to read before you keep it.

use crate::parse::parse;
use clsl_ir::analysis::{Lone, Sharing};
use clsl_ir::passes::{self, Pass, Quirks};
use clsl_ir::{Features, Function, VariableId};
use std::path::{Path, PathBuf};

fn pass(line: &str, function: &Function) -> Pass {
    let mut words = line.split(' ');
    let (name, arguments) = (words.next().unwrap(), Vec::from_iter(words));
    let variable = |name: &&str| {
        let index = function.variables.iter().position(|variable| variable.name == name[1..]);
        VariableId(index.unwrap() as u32)
    };
    let constant = |pair: &&str| {
        let (id, bits) = pair.split_once('=').unwrap();
        (id.parse().unwrap(), bits.parse().unwrap())
    };
    match name {
        "shorten-exits" => Pass::ShortenExits,
        "prune" => Pass::Prune,
        "share-locals" => Pass::ShareLocals(match arguments[0] {
            "alike" => Sharing::Alike,
            "fixed" => Sharing::Fixed,
            _ => Sharing::Specialized(arguments.iter().map(constant).collect()),
        }),
        "drop-range-marks" => Pass::DropRangeMarks,
        "zero-shared" => Pass::ZeroShared(arguments.iter().map(variable).collect()),
        "end-past-count" => Pass::EndPastCount,
        "own-inputs" => Pass::OwnInputs,
        "hidden-inputs" => Pass::HiddenInputs,
        "float-atomics" => Pass::FloatAtomics(
            arguments.iter().map(|name| Features::from_name(name).unwrap()).collect(),
        ),
        "plain-adds" => Pass::PlainAdds(
            arguments
                .iter()
                .map(variable)
                .map(|it| Lone::of(it, function.variable(it).storage))
                .collect(),
        ),
        "specialize" => Pass::Specialize(arguments.iter().map(constant).collect()),
        "approximate" => Pass::Approximate,
        "emulate" => Pass::Emulate(passes::Instructions::empty()),
        "widen" => Pass::Widen,
        "words" => Pass::Words,
        "fold" => Pass::Fold,
        "remove-returns" => Pass::RemoveReturns,
        "hoist-loads" => Pass::HoistLoads,
        "coarsen" => Pass::Coarsen(arguments[0].parse().unwrap()),
        "gather-atomics" => Pass::GatherAtomics,
        "keep-loops" => Pass::KeepLoops,
        "lone-lanes" => Pass::LoneLanes,
        "tiles" => Pass::Tiles(passes::Fit { most_unrolled: 4, ..passes::Fit::ANYWHERE }),
        "footprints" => Pass::Footprints(passes::Footprint::Border),
        "switch-off" => Pass::SwitchOff(0),
        "avoid" => Pass::Avoid(Quirks::from_name(arguments[0]).unwrap()),
        "break-loops" => Pass::BreakLoops,
        #[cfg(feature = "wgsl")]
        "wgsl" => Pass::ForWgsl(wgsl_pass(&arguments)),
        _ => panic!("`{name}` is no pass"),
    }
}

#[cfg(feature = "wgsl")]
fn wgsl_pass(words: &[&str]) -> passes::WgslPass {
    use passes::{Buffers, WgslPass::*};
    match words {
        ["unroll"] => Unroll,
        ["flatten-workgroup"] => FlattenWorkgroup,
        ["flip-position"] => FlipPosition,
        ["defer-discard"] => DeferDiscard,
        ["fences"] => Fences,
        ["pin-precise"] => PinPrecise,
        ["subgroups"] => Subgroups,
        ["one-view", "padded"] => OneView(Buffers { is_padded: true, ..Buffers::default() }),
        ["one-view", "merged"] => OneView(Buffers { merged: vec![(1, 2)], ..Buffers::default() }),
        ["split-shared"] => SplitShared(false),
        ["mixed-extremes"] => MixedExtremes,
        ["bit-tables"] => BitTables,
        ["widen-integers"] => WidenIntegers,
        ["split-bitcasts"] => SplitBitcasts,
        ["float-views"] => FloatViews,
        ["uniform-loads"] => UniformLoads,
        ["join-exits"] => JoinExits,
        ["uniform-tests"] => UniformTests,
        _ => panic!("{words:?} is no pass for WGSL"),
    }
}

/// Each file's path and text.
pub fn files() -> Vec<(PathBuf, String)> {
    let tests = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests");
    let folders = ["passes"].into_iter().chain(cfg!(feature = "wgsl").then_some("wgsl-passes"));
    let entries = folders.flat_map(|folder| tests.join(folder).read_dir().unwrap());
    let paths = entries.map(|entry| entry.unwrap().path());
    let read = |path: PathBuf| {
        (path.clone(), std::fs::read_to_string(path).unwrap().replace("\r\n", "\n"))
    };
    paths.map(read).collect()
}

#[test]
fn each_pass_makes_what_its_snapshot_holds() {
    let mut failures = Vec::new();
    for (path, text) in files() {
        println!("{}", path.display());
        let (input, rest) = text.split_once("=== ").unwrap();
        let (line, expected) = rest.split_once('\n').unwrap();
        let (program, function) = parse(input);
        let made = passes::run_verified(&[pass(line, &function)], function, &program).unwrap();
        let made = format!("\n{made}");
        if std::env::var_os("CLSL_TEST_BLESS").is_some() {
            std::fs::write(&path, format!("{input}=== {line}\n{made}")).unwrap();
        } else if made != expected {
            failures.push(format!("{} now gives:{made}", path.display()));
        }
        assert_eq!(format!("\n{}", parse(&made).1), made, "the text does not read back as itself");
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn each_pass_has_a_snapshot() {
    let stem = |path: &Path| path.file_stem().unwrap().to_string_lossy().replace('_', "-");
    let snapshots = Vec::from_iter(files().iter().map(|(path, _)| stem(path)));
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/passes");
    let folders = ["", "quirks"].into_iter().chain(cfg!(feature = "wgsl").then_some("for_wgsl"));
    let entries = folders.flat_map(|folder| source.join(folder).read_dir().unwrap());
    for name in entries.map(|entry| stem(&entry.unwrap().path())) {
        let is_pass = !matches!(&*name, "mod" | "lists" | "unroll" | "quirks" | "coarsening")
            && !matches!(&*name, "for-wgsl" | "flow" | "varying");
        assert!(!is_pass || snapshots.iter().any(|snapshot| snapshot.starts_with(&name)), "{name}");
    }
}
