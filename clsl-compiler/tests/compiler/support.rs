//! Compiles text, and asks `spirv-val` about the result.

use clsl_compiler::output::{Code, Output};
use clsl_compiler::read::read_text;
use clsl_compiler::{ErrorKind, Item, Library, LibraryId, Location, compile};
use clsl_ir::passes;
use std::io::Write;
use std::process::{Command, Stdio};

/// A mistake, with the text that it underlines.
#[derive(Debug)]
pub struct Refusal {
    pub kind: ErrorKind,
    pub underlined: String,
    pub message: String,
}

/// A library of `definitions` and one compute shader, `S`, with parameters of most kinds.
pub fn shader(definitions: &str, body: &str) -> String {
    format!(
        "(defstruct pair (left :uint) (right :uint)) {definitions}
         (define-shader s (:compute :workgroup-size (64))
             (&uniform (input (:array :uint) :storage :read)
                       (output (:array :uint) :storage :read-write)
                       (unwritten (:array :uint) :storage :read-write)
                       (floats (:array :float) :storage :read-write)
                       (pairs (:array pair) :storage :read-write)
                       (picture (:image-2d :rgba8) :storage :read)
                       (n :uint)
              &constant (size :uint)
              &shared (total :uint) (tile (:array :uint 64)))
           (let ((i (local-invocation-index)))
             (setf (aref output 0) n)
             {body}))"
    )
}

pub fn compile_text(text: &str) -> (Output, Vec<Refusal>) {
    let mut ranges = Vec::new();
    let mut number = |range| {
        ranges.push(range);
        ranges.len() as u32 - 1
    };
    let forms = read_text(text, LibraryId::ROOT, &mut number).expect("the case should be Lisp");
    let library =
        Library { items: forms.into_iter().map(Item::new).collect(), ..Library::default() };
    let output = compile(&mut [library], &|_| Location::default());
    let refusal = |diagnostic: &clsl_compiler::Diagnostic| Refusal {
        kind: diagnostic.kind,
        underlined: text[ranges[diagnostic.span.index as usize].clone()].to_owned(),
        message: diagnostic.message.clone(),
    };
    let refusals = output.errors().map(refusal).collect();
    (output, refusals)
}

/// The code of the last shader in `text`, all of which must be accepted and valid.
#[track_caller]
pub fn accepted(text: &str) -> Code {
    let (output, refusals) = compile_text(text);
    assert!(refusals.is_empty(), "{text}\nwas refused: {refusals:#?}");
    let code =
        output.shaders.into_iter().next_back().and_then(|shader| shader.code).expect("a shader");
    for module in [&code.program.module, &code.standalone] {
        validate(&module.spirv, text);
    }
    for list in [passes::standalone(), passes::plain()] {
        let function = code.program.function.clone().expect("a function");
        if let Err(fault) = passes::run_verified(&list, function, &code.program) {
            panic!("{text}\nfails the verifier: {fault}");
        }
    }
    code
}

/// Checks that `text` has just one mistake, of this kind, at this text, whose message has these words.
#[track_caller]
pub fn refused(text: &str, kind: ErrorKind, underlined: &str, words: &str) {
    let (_, refusals) = compile_text(text);
    let is_expected = |refusal: &Refusal| {
        refusal.kind == kind
            && refusal.underlined.starts_with(underlined)
            && refusal.message.contains(words)
    };
    let shown = &text[..text.floor_char_boundary(2000)];
    assert!(
        matches!(&refusals[..], [only] if is_expected(only)),
        "{shown}\nshould give {kind:?} at {underlined} with {words:?}, and gave {refusals:#?}"
    );
}

#[track_caller]
fn validate(spirv: &[u32], text: &str) {
    let mut command = Command::new("spirv-val");
    command.args(["--target-env", "vulkan1.2", "--scalar-block-layout", "-"]);
    let Ok(mut validator) = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn() else {
        assert!(std::env::var_os("CI").is_none_or(|value| value.is_empty()), "CI needs spirv-val");
        // Straight to the stream, since the test harness hides what `eprintln!` writes.
        static NOTICE: std::sync::Once = std::sync::Once::new();
        return NOTICE.call_once(|| {
            drop(writeln!(std::io::stderr(), "left out: spirv-val, which is not installed"))
        });
    };
    let bytes: Vec<u8> = spirv.iter().flat_map(|word| word.to_le_bytes()).collect();
    validator.stdin.take().unwrap().write_all(&bytes).unwrap();
    let result = validator.wait_with_output().unwrap();
    assert!(
        result.status.success(),
        "{text}\nis invalid: {}",
        String::from_utf8_lossy(&result.stderr)
    );
}
