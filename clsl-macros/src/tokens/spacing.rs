//! Whether two tokens touch, which is all that tells `a-b` from `a - b`.

use proc_macro2::{Span, TokenStream, TokenTree};
use std::ops::Range;

/// What the host of the macro says about where tokens stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Positions {
    /// Lines and columns, as rustc gives them.
    Lines,
    /// Byte ranges in each span's `Debug` text, as rust-analyzer gives them.
    Debug,
    /// Nothing. Atoms are guessed, well enough for a shader's name and parameters.
    Guessed,
}

impl Positions {
    pub fn of(stream: &TokenStream) -> Positions {
        match stream.clone().into_iter().last().map(|tree| tree.span()) {
            Some(span) if span.start() == span.end() => match debug_range(&format!("{span:?}")) {
                Some((range, _)) if !range.is_empty() => Positions::Debug,
                _ => Positions::Guessed,
            },
            _ => Positions::Lines,
        }
    }

    /// Whether `next` continues the atom `text`, which ends with `last`.
    pub fn joins(self, text: &str, is_head: bool, last: &TokenTree, next: &TokenTree) -> bool {
        match (self, last, next) {
            (_, TokenTree::Ident(_), TokenTree::Ident(_)) => false,
            (Positions::Lines, ..) => lines_touch(last.span(), next.span()),
            (_, TokenTree::Punct(last), TokenTree::Punct(_))
                if last.spacing() == proc_macro2::Spacing::Joint =>
            {
                true
            }
            (Positions::Debug, ..) => {
                debug_texts_touch(&format!("{:?}", last.span()), &format!("{:?}", next.span()))
            }
            (Positions::Guessed, ..) => guess(text, is_head, &next.to_string()),
        }
    }
}

fn lines_touch(last: Span, next: Span) -> bool {
    // rustc scans a line to find a column, which makes a long line quadratic. Its `Debug` text has
    // the bytes at once, but is not promised to.
    let (last_text, next_text) = (format!("{last:?}"), format!("{next:?}"));
    match (bytes(&last_text), bytes(&next_text)) {
        (Some((_, end)), Some((start, _))) => end == start,
        _ => last.end() == next.start() && last.file() == next.file(),
    }
}

/// The bytes that `span` covers, if its `Debug` text is rustc's.
pub(super) fn byte_length(span: Span) -> Option<usize> {
    let text = format!("{span:?}");
    let (start, end) = bytes(&text)?;
    end.parse::<usize>().ok()?.checked_sub(start.parse().ok()?)
}

/// The two numbers in a text like `#0 bytes(4..7)`.
fn bytes(text: &str) -> Option<(&str, &str)> {
    let (start, end) =
        text.strip_prefix('#')?.strip_suffix(')')?.rsplit_once('(')?.1.split_once('.')?;
    Some((start, end.strip_prefix('.')?))
}

pub(super) fn debug_texts_touch(last: &str, next: &str) -> bool {
    matches!((debug_range(last), debug_range(next)), (Some((last, anchor)), Some((next, other)))
        if last.end == next.start && anchor == other)
}

/// The range in a text like `SpanData { range: 4..7, anchor: ..., ctx: ... }`, and its anchor.
fn debug_range(text: &str) -> Option<(Range<u32>, &str)> {
    let (before, after) = text.split_once("..")?;
    let is_digit = |character: char| character.is_ascii_digit();
    let (head, tail) = (before.trim_end_matches(is_digit), after.trim_start_matches(is_digit));
    let start = before[head.len()..].parse().ok()?;
    let end = after[..after.len() - tail.len()].parse().ok()?;
    let anchor = tail.split_once("anchor").map_or(head, |(_, anchor)| anchor);
    Some((start..end, anchor.split("ctx").next()?))
}

/// Joins tokens as names are usually spelt.
fn guess(text: &str, is_head: bool, next: &str) -> bool {
    let is_word = |text: &str| text.ends_with(|c: char| c.is_alphanumeric() || c == '_');
    let is_number = |text: &str| text.parse::<f64>().is_ok();
    match (text, next) {
        (":" | "&" | "#" | "%", _) => true,
        ("+" | "-" | "*", _) => !is_head && is_word(next),
        ("1", "+" | "-") | ("let" | "do", "*") => is_head,
        (_, "+" | "*") => text.starts_with(next) && is_word(text),
        (_, "-") => is_word(text) && !is_number(text),
        _ => text.ends_with("::") || text.ends_with('-') && is_word(next) && text != "1-",
    }
}
