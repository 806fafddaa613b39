//! Questions to other libraries' macros, and the macros that answer them.

use crate::call::Call;
use proc_macro2::{Group, Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};

/// The chain of macro calls that brings a call back with more answers.
pub struct Request(pub TokenStream);

/// The answers that a call has so far. Each time it comes back, it asks the same questions in order.
pub struct Relay<'a> {
    call: &'a Call,
    answers: &'a [Group],
}

impl<'a> Relay<'a> {
    pub fn new(call: &'a Call) -> Relay<'a> {
        Relay { call, answers: &call.answers }
    }

    /// What each of the macros `paths` answers.
    pub fn ask(&mut self, paths: &[TokenStream]) -> Result<&'a [Group], Request> {
        self.answers.split_off(..paths.len()).ok_or_else(|| {
            let (first, later) = (&paths[0], &paths[1..]);
            let Call { clsl, input, header, .. } = self.call;
            let conditions = &header.conditions;
            Request(
                quote!(#conditions #first! { #({ #later })* { #clsl::__private::expand } #input }),
            )
        })
    }
}

/// A macro called `name` that appends `answer` and calls the next. No other macro has its `key`.
pub fn responder(
    call: &Call,
    visibility: impl ToTokens,
    name: &Ident,
    key: u64,
    answer: TokenStream,
) -> TokenStream {
    let conditions = &call.header.conditions;
    let hidden = format_ident!("__clsl_{key:016x}");
    let export = call.header.is_public().then(|| quote!(#[macro_export]));
    quote! {
        #conditions
        #[doc(hidden)]
        #[allow(non_local_definitions)]
        #export
        macro_rules! #hidden {
            ({ $($next:tt)* } $($rest:tt)*) => { $($next)*! { $($rest)* #answer } };
        }
        #conditions
        #[doc(hidden)]
        #[allow(unused_imports)]
        #visibility use #hidden as #name;
    }
}
