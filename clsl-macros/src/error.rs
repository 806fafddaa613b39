//! Errors as rustc shows them.

use proc_macro2::{Delimiter, Group, Literal, Span, TokenStream, TokenTree};
use quote::quote_spanned;

/// A message that underlines the tokens from `first` to `last`.
#[derive(Clone, Debug)]
pub struct Error {
    pub first: Span,
    pub last: Span,
    pub message: String,
}

impl Error {
    pub fn new(span: Span, message: impl Into<String>) -> Error {
        Error { first: span, last: span, message: message.into() }
    }

    /// A call of `compile_error!`, which can stand for an item or for a type.
    pub fn to_tokens(&self) -> TokenStream {
        let message = TokenTree::from(Literal::string(&self.message));
        let mut body = Group::new(Delimiter::Brace, message.into());
        body.set_span(self.last);
        quote_spanned!(self.first=> ::core::compile_error! #body)
    }
}
