//! Any bytes, as a file: the reader must not panic, and must number only real parts of the text.
#![no_main]

use clsl_compiler::LibraryId;
use clsl_compiler::read::{decode, read_text};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(text) = decode(bytes) else { return };
    let mut number = |range: std::ops::Range<usize>| {
        assert!(text.get(range.clone()).is_some(), "{range:?} is no part of the text");
        0
    };
    for form in read_text(&text, LibraryId::ROOT, &mut number).unwrap_or_default() {
        assert!(!form.brief().is_empty());
    }
});
