//! Finds source that is too long from its spans, since reading it to the limit takes seconds.

use super::spacing::byte_length;
use crate::error::Error;
use clsl_compiler::read::{MAX_SOURCE_BYTES, too_much_source};
use proc_macro2::TokenStream;

/// How much of such source is still read, so that a shader's struct can be made.
const KEPT_BYTES: usize = 32 << 10;

/// All of `stream`, or its start and the refusal. Where spans do not tell, the reader counts.
pub fn within_limit(stream: TokenStream) -> (TokenStream, Option<Error>) {
    let (mut bytes, mut kept) = (0, 0);
    for tree in stream.clone() {
        bytes += byte_length(tree.span()).unwrap_or(0);
        kept += usize::from(bytes <= KEPT_BYTES);
        if bytes > MAX_SOURCE_BYTES {
            let start = stream.into_iter().take(kept).collect();
            return (start, Some(Error::new(tree.span(), too_much_source())));
        }
    }
    (stream, None)
}
