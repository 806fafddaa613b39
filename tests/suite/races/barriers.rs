//! Deletes each barrier of the examples and the algorithms in turn. Of the races that the checked
//! device then finds, `docs/races.md` says how many the build catches.

use super::subject::{Subject, subjects};
use clsl_ir::Access;
use fastrand::Rng;

const EXAMPLES: &[&str] =
    &["histogram.rs", "nbody.rs", "tree_sum.rs", "shaders/blur.lisp", "shaders/matmul.lisp"];
const KERNELS: &[&str] =
    &["tiles", "look_back", "number", "operator", "histogram", "digits", "sort", "bitonic"];
/// The scan, as `define_operator!` puts it together.
const SCAN: &str = "
    (define-shader scan (:compute :workgroup-size (width))
        (&uniform (input (:array :uint) :storage :read) (output (:array :uint) :storage :read-write)
                  (totals (:array :uint) :storage :read-write) (states (:array :uint) :storage :read-write)
         &constant (width :uint) (subgroups :uint) (rows :uint) (looks-back :bool)
         &shared (partials (:array :uint subgroups)) (prefix (:array :uint 1)) (ticket (:array :uint 1)))
      (scan-kernel :uint #'add 0 :rows rows :is-exclusive nil :is-in-place nil :looks-back looks-back
                   :input input :output output :totals totals :states states
                   :partials partials :prefix prefix :ticket ticket))";
/// Values that suit every shader with a parameter of that name.
const VALUES: &str = "byte-count 999 radius 3 rows 3 columns 4 across 4 down 4 patch-width 1
    patch-height 1 depth 4 width 64 subgroups 2 window 2 key-words 2 payload-words 2 capacity 64 copies 2
    is-first 1 looks-back 1 turns 2";

fn read(path: &str) -> String {
    std::fs::read_to_string(format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// The clsl in a file of Lisp or of Rust, without imports, whose libraries stand beside it here.
fn library(path: &str) -> String {
    let text = read(path);
    if path.ends_with(".lisp") {
        return text
            .lines()
            .filter(|line| !line.starts_with("(:use"))
            .flat_map(|line| [line, "\n"])
            .collect();
    }
    let call = |(at, _)| {
        let inside = text[at + 4..].split_once("\n}\n").unwrap().0.replace("//", ";");
        match text[..at].ends_with("define_shader") {
            true => format!("(define-shader {inside}\n)\n"),
            false => inside.split_once('\n').unwrap().1.into(),
        }
    };
    text.match_indices("! {\n").map(call).collect()
}

/// Whether the shader races on the checked device, as the examples and algorithms would run it.
fn races(subject: &Subject) -> bool {
    let words = Vec::from_iter(VALUES.split_whitespace());
    let values = Vec::from_iter(words.chunks(2).map(|pair| (pair[0], pair[1].parse().unwrap())));
    let has = |name: &str| subject.program.bindings.iter().any(|binding| binding.name == name);
    let workgroups = if has("picture") || has("product") { [2, 2, 1] } else { [2, 1, 1] };
    // The sort places its keys again only if the device happens to serve atomics out of order.
    (0..4).any(|seed| {
        let (mut random, mut starts) = (Rng::with_seed(seed), (0..).step_by(64));
        let dispatch =
            subject.dispatch(workgroups, if has("states") { 1 << 15 } else { 512 }, &values);
        let mut data = |binding: &clsl_ir::Binding| match &*binding.name {
            "keys" if has("bins") => Some(random.u32(..64)),
            "starts" => starts.next(),
            "states" if binding.access == Access::Read => starts.next(),
            "keys" => Some(random.u32(..)),
            _ => (binding.access == Access::Read).then(|| random.u32(..64)),
        };
        subject.race(&dispatch, &mut data).is_some()
    })
}

#[derive(Default)]
struct Tally {
    deleted: usize,
    real: usize,
    caught: usize,
}

/// The barriers of what it `imports` stay.
fn delete_each_barrier(text: &str, imports: &str, tally: &mut Tally) {
    let subjects = |text: &str| subjects(&format!("{text}\n{imports}"));
    let sound = subjects(text);
    // With its proof, a shader that lacks a barrier would not build.
    let text = &text.replace(":prove (:race-free)", "");
    for subject in &sound {
        assert!(subject.warnings.is_empty() && !races(subject), "{}", subject.program.name);
    }
    for (at, barrier) in
        text.match_indices("(barrier)").chain(text.match_indices("(subgroup-barrier)"))
    {
        let mut mutants =
            subjects(&format!("{}(progn){}", &text[..at], &text[at + barrier.len()..]));
        let mut originals = sound.iter();
        mutants.retain(|mutant| originals.next().unwrap().program.module != mutant.program.module);
        let is_real = mutants.iter().any(races);
        let is_caught = mutants.iter().any(|mutant| !mutant.warnings.is_empty());
        let names = Vec::from_iter(mutants.iter().map(|mutant| &mutant.program.name));
        println!(
            "line {} of {names:?}: races {is_real}, caught {is_caught}",
            text[..at].lines().count()
        );
        assert!(!mutants.is_empty() && (is_real || !is_caught), "{names:?}");
        tally.deleted += 1;
        tally.real += usize::from(is_real);
        tally.caught += usize::from(is_caught);
    }
}

#[test]
fn the_manual_says_how_many_missing_barriers_the_build_catches() {
    let (mut examples, mut algorithms) = (Tally::default(), Tally::default());
    for name in EXAMPLES {
        delete_each_barrier(&library(&format!("examples/{name}")), "", &mut examples);
    }
    let kernels =
        KERNELS.iter().map(|name| library(&format!("src/algorithms/kernels/{name}.lisp")));
    delete_each_barrier(
        &(String::from_iter(kernels) + SCAN),
        &library("src/libraries/workgroup.lisp"),
        &mut algorithms,
    );
    let page = read("docs/races.md");
    let rows = [("Examples", examples), ("Algorithms", algorithms)]
        .map(|(name, Tally { deleted, real, caught })| {
            format!("| {name} | {deleted} | {real} | {caught} |\n")
        })
        .concat();
    assert!(page.contains(&rows), "docs/races.md should have\n{rows}");
}
