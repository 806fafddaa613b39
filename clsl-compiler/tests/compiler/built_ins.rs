//! Walks the tables of built-ins, by way of the manual's page that is made from them.

use crate::support::{accepted, compile_text};
use std::path::Path;

/// Uniforms of these types are the arguments, so that nothing folds away.
const TYPES: &[&str] = &[
    ":int",
    ":uint",
    ":float",
    ":bool",
    ":int64",
    ":uint64",
    ":double",
    ":half",
    ":int8",
    ":uint8",
    ":int16",
    ":uint16",
    ":bfloat16",
    ":vec2",
    ":vec3",
    ":vec4",
    ":ivec3",
    ":uvec4",
    ":bvec2",
    ":mat3",
];

/// Calls of the functions whose arguments are not all of one type.
const MIXED: &[&str] = &[
    "(ldb (byte k k) v)",
    "(dpb v (byte k k) v)",
    "(image-load picture (ivec2 k))",
    "(image-store picture (ivec2 k) v)",
    "(image-size picture)",
    "(sample texture v)",
    "(sample-level texture v 0)",
    "(sample-gradient texture v v v)",
    "(sample-compare shadow v 0.5)",
    "(gather texture v 1)",
    "(gather-compare shadow v 0.5)",
    "(fetch texture (ivec2 k) v)",
    "(texture-size texture v)",
    "(texture-levels texture)",
];

#[test]
fn the_manual_is_up_to_date() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/built-ins.md");
    let (written, wanted) =
        (std::fs::read_to_string(path).unwrap(), clsl_compiler::built_ins_page());
    let command = "cargo run -p clsl-compiler --example built_ins > docs/built-ins.md";
    assert!(written.lines().eq(wanted.lines()), "docs/built-ins.md is stale. Run: {command}");
}

/// Each function's name and count of arguments.
fn functions() -> Vec<(String, usize)> {
    let page = clsl_compiler::built_ins_page();
    let tables = &page[page.find("## Arithmetic").unwrap()..];
    let forms = tables
        .lines()
        .filter_map(|line| line.strip_prefix("| `(")?.split(" | ").next())
        .flat_map(|cell| cell.split(")` `("));
    let parse = |form: &str| {
        let mut words = form.trim_end_matches(")`").split(' ');
        (words.next().unwrap().to_owned(), words.count())
    };
    forms.map(parse).collect()
}

/// A shader of `stage` that prints each call, on a `v` of its own type.
fn calling(stage: &str, calls: &[(String, &str)], prints: bool) -> String {
    let uniforms: String =
        calls.iter().enumerate().map(|(index, (_, ty))| format!("(v{index} {ty})")).collect();
    let statement = |(index, (call, _)): (usize, &(String, &str))| {
        format!(
            "(let ((v v{index})) {})",
            if prints { format!("(format t \"~a\" {call})") } else { call.clone() }
        )
    };
    let body: String = calls.iter().enumerate().map(statement).collect();
    let texture = "(texture :texture-2d) (shadow :shadow-2d)";
    let access = if stage == ":vertex" { ":read" } else { ":read-write" };
    format!(
        "(define-shader s ({stage}) (&uniform (k :int) (picture (:image-2d :rgba8) :storage {access}) {texture} {uniforms}) {body} (vec4 0))"
    )
}

#[test]
fn every_function_gives_valid_spirv_for_every_type_that_it_takes() {
    let functions = functions();
    assert!(functions.len() > 150);
    for (name, count) in functions {
        let plain = format!("({name}{})", " v".repeat(count));
        let call = MIXED
            .iter()
            .find(|call| call.starts_with(&format!("({name} ")))
            .map_or(plain, |call| call.to_string());
        let types = if call.contains(" v") { TYPES } else { &TYPES[..1] };
        let ways = [":compute", ":fragment", ":vertex"]
            .into_iter()
            .flat_map(|stage| [(stage, true), (stage, false)]);
        let mut shaders = ways.filter_map(|(stage, prints)| {
            let takes = |case: &(String, &str)| {
                compile_text(&calling(stage, std::slice::from_ref(case), prints)).1.is_empty()
            };
            let calls: Vec<(String, &str)> =
                types.iter().map(|ty| (call.clone(), *ty)).filter(takes).collect();
            (!calls.is_empty()).then(|| calling(stage, &calls, prints))
        });
        accepted(&shaders.next().unwrap_or_else(|| panic!("{call} was refused for every type")));
    }
}
