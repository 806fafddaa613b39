//! Errors and warnings as rustc shows them.

use proc_macro2::{Delimiter, Group, Ident, Literal, Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};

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

    /// An item that shows the message as a warning.
    ///
    /// Stable Rust lets a macro warn only through one of rustc's lints, and `deprecated` alone puts
    /// our text in its first line. A macro is what is deprecated, since rustc then underlines the
    /// whole path, from `first` to `last`. The levels are set here because the crate's own are meant
    /// for Rust code: `deny(warnings)` would refuse a shader, and `allow(deprecated)` hide its fault.
    pub fn to_warning(&self) -> TokenStream {
        // rustc quotes where the level is set, which would else be the whole macro call. At the
        // form's own span, it also sees two calls that compile one form as giving one warning.
        let levels = quote_spanned!(self.first=> #[warn(warnings, deprecated)]);
        let message = &self.message;
        let (module, name) = (Ident::new("clsl", self.first), Ident::new("warning", self.last));
        quote! {
            #levels
            const _: () = {
                mod #module {
                    #[deprecated(note = #message)]
                    macro_rules! finding { () => {} }
                    #[allow(deprecated)]
                    pub(super) use finding as #name;
                }
                #module::#name! {}
            };
        }
    }
}
