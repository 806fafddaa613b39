use super::*;
use proc_macro2::TokenStream;

fn read_as(positions: Positions, text: &str) -> (String, Vec<String>) {
    let stream: TokenStream = text.parse().unwrap();
    let (reading, _) = read(positions, |reader| reader.pieces(&pieces(stream, positions, false)));
    let forms: Vec<String> = reading.forms.iter().map(ToString::to_string).collect();
    (forms.join(" "), reading.errors.into_iter().map(|error| error.message).collect())
}

fn as_a_file(text: &str) -> (String, Vec<String>) {
    let forms = read::read_text(text, LibraryId::ROOT, &mut |_| 0).unwrap();
    (forms.iter().map(ToString::to_string).collect::<Vec<_>>().join(" "), Vec::new())
}

#[test]
fn tokens_read_as_their_text_does() {
    for text in [
        "(f a-b a - b -1 - 1 (1+ x) (1- x) (<= a b) (/= a b) let* +a-b+ %c a->b)",
        "(:image-2d &uniform 1.5 -.5 1e-3 1d0 2.5d-3 #xFF #b101 1. in)",
        "(#(1 #(2)) 'a 'a-b #'max ~(a ,b ,@c ,(d)) \"a \\\" b\")",
        "(a // b\n c /* d */ e /// f\n g)",
    ] {
        assert_eq!(read_as(Positions::Lines, text), as_a_file(text));
    }
}

#[test]
fn a_signature_is_guessed_without_positions() {
    let text = "tree-sum (:compute :workgroup-size (64))
        (&uniform (in-a (:array :uint (* 2 +row-count+)) :storage :read-write)
                  (out (:image-2d :rgba8) :storage :write) &shared (total :uint))
        (let* ((i (1+ (- j 1)))) (1- i))";
    assert_eq!(read_as(Positions::Guessed, text), as_a_file(text));
}

#[test]
fn rust_analyzers_spans_touch_by_range_and_anchor() {
    let span = |range: &str, anchor: u32, context: u32| {
        format!(
            "SpanData {{ range: {range}, anchor: SpanAnchor(FileId(3), {anchor}), ctx: {context} }}"
        )
    };
    assert!(spacing::debug_texts_touch(&span("4..17", 1, 0), &span("17..18", 1, 5)));
    assert!(!spacing::debug_texts_touch(&span("4..17", 1, 0), &span("18..19", 1, 0)));
    assert!(!spacing::debug_texts_touch(&span("4..17", 1, 0), &span("17..18", 2, 0)));
    assert!(!spacing::debug_texts_touch("Span", "Span"));
}

#[test]
fn tokens_without_positions_are_noticed() {
    assert_eq!(Positions::of(&quote::quote!(a b)), Positions::Guessed);
    assert_eq!(Positions::of(&"a b".parse().unwrap()), Positions::Lines);
}

#[test]
fn what_is_not_lisp_is_refused() {
    let deep = "(".repeat(1000) + &")".repeat(1000);
    for (text, advice) in [
        ("(a ; b, [c]\n d)", "`//`"),
        ("(a [1])", "AREF"),
        ("(a 'b')", "characters"),
        ("(a #[inline] b)", "attribute"),
        (&deep, "limit of 128"),
    ] {
        let (_, errors) = read_as(Positions::Lines, text);
        assert!(matches!(&errors[..], [error] if error.contains(advice)), "{text}: {errors:?}");
    }
}
