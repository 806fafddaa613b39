//! What a macro embeds is what a device gets.

use crate::{parse::parse, snapshots::files};
use clsl_ir::Program;

fn programs() -> impl Iterator<Item = Program> {
    files().into_iter().map(|(_, text)| {
        let (program, function) = parse(text.split_once("=== ").unwrap().0);
        Program { function: Some(function), ..program }
    })
}

#[test]
fn a_function_is_decoded_as_it_was() {
    for program in programs() {
        let decoded = Program::decode(&program.encode()).unwrap();
        assert_eq!(decoded.function.unwrap().to_string(), program.function.unwrap().to_string());
    }
}

#[test]
fn bytes_that_are_cut_short_are_refused() {
    for bytes in programs().map(|program| program.encode()) {
        assert!((0..bytes.len()).all(|length| Program::decode(&bytes[..length]).is_none()));
    }
}
