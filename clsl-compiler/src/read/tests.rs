use super::*;
use crate::{ErrorKind, Form, LibraryId};

fn printed(forms: &[Form]) -> String {
    forms.iter().map(Form::to_string).collect::<Vec<_>>().join(" ")
}

/// The forms as printed, and each mistake with the text that it underlines.
fn read(text: &str) -> (String, Vec<(ErrorKind, &str, String)>) {
    let mut ranges = Vec::new();
    let reading = read_recovering(text, LibraryId::ROOT, &mut |range| {
        ranges.push(range);
        ranges.len() as u32 - 1
    });
    let errors = reading.errors.into_iter();
    let errors = errors.map(|e| (e.kind, &text[ranges[e.span.index as usize].clone()], e.message));
    (printed(&reading.forms), errors.collect())
}

#[test]
fn reads_lisp() {
    for (text, expected) in [
        ("(Foo :bar nil ())", "(FOO :BAR NIL ())"),
        ("1 -2 +3 4. #xFF #b-101 #o17 #3r12", "1 -2 3 4 255 -5 15 5"),
        ("1.5 -.5 1e3 1.e2 2d0 1f-2 1L1", "1.5 -0.5 1000.0 100.0 2.0d0 0.01 10.0d0"),
        ("1+ 1- - + 2d-index +a+ /= a.b %p größe", "1+ 1- - + 2D-INDEX +A+ /= A.B %P GRÖSSE"),
        ("'a #'+ #(1 #(2))", "(QUOTE A) (FUNCTION +) #(1 #(2))"),
        ("`(a ,b ,@c)", "(QUASIQUOTE (A (UNQUOTE B) (UNQUOTE-SPLICING C)))"),
        ("~(a ,'b)", "(QUASIQUOTE (A (UNQUOTE (QUOTE B))))"),
        ("a;b\n#| c #| d |# ) |# e // f\n/* g */ h\u{A0}i", "A E H I"),
        (r#""a\"b\\c;""#, r#""a\"b\\c;""#),
        ("(:use crate::a ::b::c)", "(:USE CRATE::A ::B::C)"),
        ("(a\n(b))", "(A (B))"),
    ] {
        assert_eq!(read(text), (expected.into(), vec![]), "{text}");
    }
}

#[test]
fn refuses_with_advice() {
    for (text, underlined, advice) in [
        ("(a 1/3)", "1/3", "(/ 1 3)"),
        ("(a #\\( b)", "#\\(", "no characters"),
        ("#+sbcl a", "#+sbcl", "cfg"),
        ("(a . b)", ".", "&REST"),
        ("(sb-ext:atomic-incf a)", "sb-ext:atomic-incf", "no packages"),
        ("|a|", "|a|", "ignore case"),
        ("0xFF", "0xFF", "#xFF"),
        ("1.0f32", "1.0f32", "write 1.0"),
        ("1u", "1u", "write 1"),
        ("1_000", "1_000", "1000"),
        ("#xFG", "#xFG", "base 16"),
        ("1e999", "1e999", "too large"),
        ("(f a, b)", ",", "spaces"),
        ("`(a ,,b)", ",", "outside any template"),
        ("(a ')", "'", "must follow"),
        ("(a))", ")", "closes nothing"),
        ("(a \"b)", "\"", "never closed"),
        ("(a #| b)", "#|", "never closed"),
        ("\u{2212}1", "\u{2212}1", "hyphen"),
        ("a[0]", "a[0]", "AREF"),
    ] {
        let (_, errors) = read(text);
        let is_right =
            matches!(&errors[..], [(_, at, m)] if *at == underlined && m.contains(advice));
        assert!(is_right, "{text}: {errors:?}");
    }
}

#[test]
fn an_unclosed_definition_spares_the_later_ones() {
    let (forms, errors) = read("(a)\n(b (c)\n(d)");
    assert_eq!((forms.as_str(), errors.len()), ("(A) (B (C)) (D)", 1));
}

#[test]
fn limits_hold() {
    let nested = |depth| "(".repeat(depth) + &")".repeat(depth);
    assert_eq!(read(&nested(MAX_NESTING)).1, []);
    for text in [
        nested(MAX_NESTING + 1),
        nested(100_000),
        "'".repeat(100_000) + "a",
        "a".repeat(MAX_ATOM_BYTES + 1),
        " ".repeat(MAX_SOURCE_BYTES + 1),
    ] {
        assert!(matches!(read(&text).1[..], [(ErrorKind::Limit, ..)]));
    }
}

#[test]
fn files_decode_as_people_save_them() {
    let text = "; é\n(a \"b\nc\")\n";
    let marked = format!("\u{FEFF}{text}");
    let mut files = vec![
        text.replace('\n', "\r\n").into_bytes(),
        text.replace('\n', "\r").into_bytes(),
        text.chars().map(|c| c as u8).collect(),
        format!("{text}\u{1A}").into_bytes(),
    ];
    for text in [text, &marked] {
        files.push(text.into());
        files.push(text.encode_utf16().flat_map(u16::to_le_bytes).collect());
        files.push(text.encode_utf16().flat_map(u16::to_be_bytes).collect());
        files.push(text.chars().flat_map(|c| u32::from(c).to_le_bytes()).collect());
        files.push(text.chars().flat_map(|c| u32::from(c).to_be_bytes()).collect());
    }
    for file in files {
        assert_eq!(read(&decode(&file).unwrap()), (r#"(A "b\nc")"#.into(), vec![]), "{file:?}");
    }
    assert!(read(&decode(b"\"caf\xE9\"").unwrap()).1[0].2.contains("UTF-8"));
    assert!(decode(b"\x7FELF\0\0").is_err());
    assert!(decode(b"\xFF\xFEa").is_err());
}
