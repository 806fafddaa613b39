//! What the text of an atom means.

use super::MAX_ATOM_BYTES;
use crate::{ErrorKind, Float, FormKind, LibraryId, Symbol};
use std::rc::Rc;

pub(super) type Refusal = (ErrorKind, String);

/// The number, keyword or symbol that `text` spells.
pub(super) fn classify(text: &str, home: LibraryId) -> Result<FormKind, Refusal> {
    if text.len() > MAX_ATOM_BYTES {
        let message = format!("this atom is longer than the limit of {MAX_ATOM_BYTES} bytes.");
        return Err((ErrorKind::Limit, message));
    }
    match text.as_bytes() {
        [b'#', ..] => return sharp(text),
        [b':', b':', ..] => {}
        [b':'] => return refuse("a keyword needs a name right after its colon, as in :FLOAT."),
        [b':', ..] => return Ok(FormKind::Keyword(name(&text[1..])?)),
        [b'0'..=b'9' | b'+' | b'-' | b'.', ..] => {
            if let Some(number) = number(text)? {
                return Ok(number);
            }
        }
        _ => {}
    }
    Ok(FormKind::Symbol(Symbol { name: name(text)?, home }))
}

fn refuse<T>(message: impl Into<String>) -> Result<T, Refusal> {
    Err((ErrorKind::Read, message.into()))
}

fn name(text: &str) -> Result<Rc<str>, Refusal> {
    if is_plain(text.as_bytes()) {
        return Ok(text.to_ascii_uppercase().into());
    }
    if text.bytes().all(|byte| byte == b'.') {
        return refuse("dotted lists are not supported. In a lambda list, write &REST.");
    }
    // `::` is let through for the Rust paths of `:use`.
    if text.replace("::", "").contains(':') {
        return refuse(format!(
            "{} has a package prefix, and clsl has no packages. \
             Write the bare name, and import its library with :USE.",
            text.to_uppercase()
        ));
    }
    match text.chars().find_map(objection) {
        Some(message) => refuse(message),
        None => Ok(text.to_uppercase().into()),
    }
}

/// Whether a name needs no closer look. Nearly all are such, and this runs unoptimised.
fn is_plain(mut bytes: &[u8]) -> bool {
    while let [b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'-' | b'+' | b'*' | b'&', rest @ ..] =
        bytes
    {
        bytes = rest;
    }
    bytes.is_empty()
}

/// Why `character` cannot be part of a name.
fn objection(character: char) -> Option<String> {
    Some(match character {
        '|' => "`|` means nothing in clsl. Use OR on tests and LOGIOR on bits. Names ignore case, and cannot be escaped.".into(),
        '\\' => "names cannot be escaped with `\\`: they ignore case.".into(),
        '[' | ']' | '{' | '}' => format!(
            "`{character}` means nothing in clsl. Lists are written ( ... ), \
             arrays #( ... ) and elements (AREF array index)."
        ),
        char::REPLACEMENT_CHARACTER => NOT_UTF8.into(),
        _ if character.is_ascii_graphic() || character.is_alphanumeric() => return None,
        _ => format!(
            "the character {character:?} (U+{:04X}) cannot be part of a name. {}",
            u32::from(character),
            match character {
                '\u{201C}'..='\u{201F}' => "Write a string between straight quotes, \"like this\".",
                '\u{2018}'..='\u{201B}' => "Write a straight quote, '.",
                '\u{2010}'..='\u{2015}' | '\u{2212}' => "Write a plain hyphen, -.",
                _ => "Remove it.",
            }
        ),
    })
}

pub(super) const NOT_UTF8: &str =
    "this holds bytes that are not UTF-8, which only a comment may. Save the file as UTF-8.";

/// An atom that starts with `#`.
fn sharp(text: &str) -> Result<FormKind, Refusal> {
    let rest = text[1..].trim_start_matches(|c: char| c.is_ascii_digit());
    let count = &text[1..text.len() - rest.len()];
    let radix = match (count, rest.bytes().next().map(|byte| byte.to_ascii_uppercase())) {
        ("", Some(b'X')) => 16,
        ("", Some(b'O')) => 8,
        ("", Some(b'B')) => 2,
        (_, Some(b'R')) => match count.parse() {
            Ok(radix @ 2..=36) => radix,
            _ => return refuse(format!("the radix of {text} must be from 2 to 36.")),
        },
        (_, letter) => return refuse(unsupported_sharp(text, letter)),
    };
    integer(text, &rest[1..], radix)
}

fn unsupported_sharp(text: &str, letter: Option<u8>) -> String {
    let advice = match letter {
        Some(b'\\') => "clsl has no characters. Write the character's code as an integer.",
        Some(b'+' | b'-') => "clsl has no feature tests. Put #[cfg(...)] on the Rust macro call.",
        Some(b'.') => "Nothing is evaluated while reading. Use DEFCONSTANT or a macro.",
        Some(b':') => "Make a fresh name with (GENSYM).",
        Some(b'A') => "Nest arrays, as in #(#(1 2) #(3 4)).",
        Some(b'C') => "clsl has no complex numbers. Use a :VEC2.",
        Some(b'S') => "Make a struct with its MAKE- function.",
        Some(b'*') => "clsl has no bit vectors. Write an integer, as in #b1010.",
        _ => "After # can come (, ', x, o, b or a radix such as 3r, with no space between.",
    };
    format!("{text} is not supported. {advice}")
}

fn integer(text: &str, digits: &str, radix: u32) -> Result<FormKind, Refusal> {
    use std::num::IntErrorKind::{NegOverflow, PosOverflow};
    match i128::from_str_radix(digits, radix) {
        Ok(value) => Ok(FormKind::Integer(value)),
        Err(error) if matches!(error.kind(), PosOverflow | NegOverflow) => {
            Err((ErrorKind::Literal, format!("{text} is too large for any integer type.")))
        }
        Err(_) => refuse(format!("{text} is not an integer in base {radix}.")),
    }
}

/// The leading digits of `text`, and the rest.
fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

fn unsigned(text: &str) -> &str {
    if matches!(text.as_bytes(), [b'+' | b'-', ..]) { &text[1..] } else { text }
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && split_digits(text).1.is_empty()
}

/// The decimal number that `text` spells, unless it spells a name such as `1+`.
fn number(text: &str) -> Result<Option<FormKind>, Refusal> {
    let (whole, rest) = split_digits(unsigned(text));
    if !whole.is_empty() && matches!(rest, "" | ".") {
        return integer(text, &text[..text.len() - rest.len()], 10).map(Some);
    }
    let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), split_digits);
    if whole.is_empty() && fraction.is_empty() {
        return Ok(None);
    }
    let mantissa = &text[..text.len() - suffix.len()];
    refuse_foreign_number(text, mantissa, suffix)?;
    let (exponent, is_double) = match suffix.bytes().next().map(|byte| byte.to_ascii_uppercase()) {
        None => ("0", false),
        Some(marker @ (b'E' | b'F' | b'S' | b'D' | b'L')) if is_digits(unsigned(&suffix[1..])) => {
            (&suffix[1..], matches!(marker, b'D' | b'L'))
        }
        Some(_) => return Ok(None),
    };
    let decimal = format!("{mantissa}e{exponent}");
    match (decimal.parse(), decimal.parse::<f64>()) {
        (Ok(single), Ok(double)) if double.is_finite() => {
            Ok(Some(FormKind::Float(Float { single, double, is_double })))
        }
        _ => Err((ErrorKind::Literal, format!("{text} is too large for any float type."))),
    }
}

/// Refuses numbers spelt as Rust and GLSL spell them. Lisp would read a name, or for `1f32`, 10^32.
fn refuse_foreign_number(text: &str, mantissa: &str, suffix: &str) -> Result<(), Refusal> {
    let suffix = suffix.to_ascii_lowercase();
    let is_type = matches!(suffix.trim_start_matches('_'), "u" | "f" | "usize" | "isize")
        || suffix.trim_start_matches('_').strip_prefix(['u', 'i']).is_some_and(is_digits)
        || matches!(suffix.trim_start_matches('_'), "f16" | "f32" | "f64");
    let advice = match suffix.as_bytes() {
        _ if is_type => format!(
            "A literal takes its type from its use: write {mantissa}, or (THE type {mantissa})."
        ),
        [b'/', ..] if is_digits(&suffix[1..]) => {
            format!("There are no ratios: write (/ {mantissa} {}).", &suffix[1..])
        }
        [b'x' | b'o' | b'b', digit, ..]
            if unsigned(mantissa) == "0" && digit.is_ascii_hexdigit() =>
        {
            let (letter, digits) = text[mantissa.len()..].split_at(1);
            format!("Write #{letter}{}{}.", mantissa.trim_end_matches('0'), digits.replace('_', ""))
        }
        [b'_', b'0'..=b'9', ..] => format!("Write {}.", text.replace('_', "")),
        _ => return Ok(()),
    };
    refuse(format!("{text} is not a number in clsl. {advice}"))
}
