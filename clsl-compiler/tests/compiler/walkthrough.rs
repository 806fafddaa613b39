//! The listings in the page on architecture are what the compiler makes of its shader.

use crate::support::accepted;
use clsl_ir::passes::{self, Pass};
use rspirv::binary::Disassemble;
use std::path::Path;

/// The text before the body of the fenced block that `opening` starts, that body, and the rest.
fn split<'a>(page: &'a str, opening: &str) -> [&'a str; 3] {
    let start = page.find(opening).expect(opening) + opening.len();
    let end = start + page[start..].find("```").unwrap();
    [&page[..start], &page[start..end], &page[end..]]
}

#[test]
fn the_architecture_shows_real_code() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/architecture.md");
    let page = std::fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
    let program = &accepted(split(&page, "```lisp\n")[1]).program;
    let lowered = program.function.clone().unwrap();
    let plain = passes::run(&passes::plain(), lowered.clone(), program);
    let usual = [Pass::Specialize(Vec::new()), Pass::Fold, Pass::Prune];
    let folded = passes::run(&usual, plain.clone(), program);
    let module = rspirv::dr::load_words(&program.module.spirv).unwrap().disassemble();
    let lines = Vec::from_iter(module.lines());
    let store = lines.iter().position(|line| line.starts_with("OpStore")).unwrap();
    let written = lines[store - 2..=store].join("\n") + "\n";
    let mut current = page.clone();
    for (name, listing) in [
        ("lowered", lowered.to_string()),
        ("plain", plain.to_string()),
        ("written", written),
        ("folded", folded.to_string()),
    ] {
        let [before, _, after] = split(&current, &format!("<!-- {name} -->\n```text\n"));
        current = [before, &listing, after].concat();
    }
    if std::env::var_os("CLSL_TEST_BLESS").is_some() {
        return std::fs::write(path, current).unwrap();
    }
    assert!(current == page, "run this test with CLSL_TEST_BLESS=1, and read the page's changes");
}
