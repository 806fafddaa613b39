//! Each warning is given where it should be, at the right form, and nowhere else.

mod control;
mod lost_assignment;
mod narrow_accumulator;
mod overflow;
mod race;
mod underflow;
mod unused_value;

use clsl_compiler::output::Output;
use clsl_compiler::read::read_text;
use clsl_compiler::{
    Diagnostic, ErrorKind, Item, Library, LibraryId, Location, Severity, Span, Warning, compile,
};
use std::ops::Range;

/// A library of `definitions` and one compute shader, `S`, which need not be free of races.
fn shader(definitions: &str, body: &str) -> String {
    format!(
        "(defstruct rng (state :uint) (draws :uint)) {definitions}
         (define-shader s (:compute)
             (&uniform (out (:array :uint) :storage :read-write)
                       (table (:array :uint) :storage :read)
                       (floats (:array :float) :storage :read-write)
                       (doubles (:array :double) :storage :read-write)
                       (halves (:array :half) :storage :read-write)
                       (bytes (:array :uint8) :storage :read-write)
                       (shorts (:array :int16) :storage :read-write)
                       (quads (:array (:vec :int8 4)) :storage :read)
                       (rngs (:array rng) :storage :read-write)
                       (n :uint))
           (declare (allow :race))
           (let ((i (x (global-invocation-id))))
             {body}))"
    )
}

/// Compiled libraries. The first is the root, and imports the others.
struct Compiled {
    texts: Vec<String>,
    ranges: Vec<Range<usize>>,
    output: Output,
}

impl Compiled {
    fn new(texts: &[&str]) -> Compiled {
        let mut ranges = Vec::new();
        let mut library = |(id, text): (u32, &&str)| {
            let mut number = |range| {
                ranges.push(range);
                ranges.len() as u32 - 1
            };
            let forms = read_text(text, LibraryId(id), &mut number).expect("Lisp");
            Library { items: forms.into_iter().map(Item::new).collect(), ..Library::default() }
        };
        let mut libraries: Vec<Library> = (0..).zip(texts).map(&mut library).collect();
        libraries[0].imports = (1..texts.len() as u32).map(LibraryId).collect();
        let output = compile(&mut libraries, &|_| Location::default());
        Compiled { texts: texts.iter().map(|text| text.to_string()).collect(), ranges, output }
    }

    fn text(&self, span: Span) -> &str {
        &self.texts[span.library.0 as usize][self.ranges[span.index as usize].clone()]
    }

    /// The one diagnostic.
    #[track_caller]
    fn only(&self) -> &Diagnostic {
        match &self.output.diagnostics[..] {
            [only] => only,
            all => panic!("{}\nshould give one diagnostic, and gave {all:#?}", self.texts[0]),
        }
    }

    /// Checks that there is just this warning, at this text and with these words, and that code is made.
    #[track_caller]
    fn warns(&self, warning: Warning, underlined: &str, words: &str) {
        let only = self.only();
        assert!(
            (only.severity, only.kind) == (Severity::Warning, ErrorKind::Warning(warning))
                && self.text(only.span).starts_with(underlined)
                && only.message.contains(warning.name())
                && only.message.contains(words),
            "{}\nshould give {warning:?} at {underlined} with {words:?}, and gave {only:#?} at {}",
            self.texts[0],
            self.text(only.span)
        );
        assert!(self.output.shaders.iter().all(|shader| shader.code.is_some()));
    }

    #[track_caller]
    fn is_silent(&self) {
        let all = &self.output.diagnostics;
        assert!(all.is_empty(), "{}\nshould give nothing, and gave {all:#?}", self.texts[0]);
    }

    /// The text at each note that has a span.
    fn noted(&self) -> Vec<&str> {
        self.only().notes.iter().filter_map(|note| Some(self.text(note.span?))).collect()
    }
}

fn compiled(definitions: &str, body: &str) -> Compiled {
    Compiled::new(&[&shader(definitions, body)])
}

/// As doctests, these examples show only that something refuses them.
#[test]
fn the_manual_has_an_example_of_each_that_gets_it() {
    let page = include_str!("../../../../docs/warnings.md");
    for warning in Warning::ALL {
        let (_, section) = page.split_once(&format!("\n## `{}`\n", warning.name())).unwrap();
        let (call, rest) = section.split_once("! {\n").unwrap();
        let source = rest.split_once("\n}\n").unwrap().0.replace("//", ";");
        let text = match call.ends_with("define_shader") {
            true => format!("(define-shader {source}\n)"),
            false => source.split_once('\n').unwrap().1.into(),
        };
        assert_eq!(Compiled::new(&[&text]).only().kind, ErrorKind::Warning(*warning));
    }
}
