//! The procedural macro behind clsl's `define_shader!`, `define_library!` and `include_library!`.

mod call;
mod error;
mod expand;
mod file;
mod imports;
mod path;
mod rust;
mod source;
mod tokens;

/// Takes `$crate`, the kind of call, the user's tokens in braces, and then in brackets what each
/// import has added so far.
#[doc(hidden)]
#[proc_macro]
pub fn expand(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    call::Call::parse(input.into())
        .and_then(expand::expand)
        .unwrap_or_else(|error| error.to_tokens())
        .into()
}
