//! The built-ins that are written in clsl, each read only when it is used.

use crate::read::read_text;
use crate::{Form, LibraryId};

const SOURCE: &str = include_str!("prelude.lisp");
const OPENING: &str = "(defun ";

/// Each function's name, in lower case, and its text.
fn definitions() -> impl Iterator<Item = (&'static str, &'static str)> {
    SOURCE
        .split("\n\n")
        .filter_map(|text| Some((text.strip_prefix(OPENING)?.split(' ').next()?, text)))
}

pub fn names() -> impl Iterator<Item = String> {
    definitions().map(|(name, _)| name.to_uppercase())
}

/// The `defun` of this name.
pub fn find(name: &str) -> Option<Form> {
    let (_, text) = definitions().find(|(candidate, _)| candidate.eq_ignore_ascii_case(name))?;
    read_text(text, LibraryId::PRELUDE, &mut |_| 0).ok()?.pop()
}
