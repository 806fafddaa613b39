//! The protocol's ways to name a file and a place in it.

use clsl_source::{File, Place};
use lsp_types::{Location, Position, Range, Uri};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use std::path::{Path, PathBuf};

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b':').remove(b'.').remove(b'-').remove(b'_');

/// The protocol counts a line's characters as UTF-16 does.
pub fn position(file: &File, at: usize) -> Position {
    let line = file.line_of(at);
    Position::new(line as u32, file.text[file.line(line).start..at].encode_utf16().count() as u32)
}

/// The byte at `position`, or the end of its line.
pub fn offset(file: &File, position: Position) -> usize {
    let (line, mut units) = (file.line(position.line as usize), 0);
    let is_reached = |(_, character): &(usize, char)| {
        units += character.len_utf16();
        units > position.character as usize
    };
    file.text[line.clone()]
        .char_indices()
        .find(is_reached)
        .map_or(line.end, |(at, _)| line.start + at)
}

pub fn range(file: &File, bytes: &std::ops::Range<usize>) -> Range {
    Range::new(position(file, bytes.start), position(file, bytes.end))
}

pub fn location(uri: Uri, place: &Place) -> Location {
    Location::new(uri, range(&place.file, &place.range))
}

/// A document that is no file, such as `untitled:1`, is named by its whole address.
pub fn path(uri: &Uri) -> PathBuf {
    let Some(rest) = uri.as_str().strip_prefix("file://") else {
        return uri.as_str().replace(['/', '\\', ':'], "-").into();
    };
    let path = percent_decode_str(rest.trim_start_matches("localhost")).decode_utf8_lossy();
    match path.strip_prefix('/') {
        Some(on_a_drive) if cfg!(windows) => on_a_drive.into(),
        Some(_) => path.as_ref().into(),
        None => format!("//{path}").into(),
    }
}

pub fn uri(path: &Path) -> Option<Uri> {
    let path = path.to_str()?.replace(std::path::MAIN_SEPARATOR, "/");
    let path = path
        .strip_prefix("//")
        .map_or_else(|| format!("/{}", path.trim_start_matches('/')), String::from);
    format!("file://{}", utf8_percent_encode(&path, ESCAPED)).parse().ok()
}
