//! clsl's types as Rust's.

use super::Generator;
use super::names::{self, Case};
use crate::call::Kind;
use crate::error::Error;
use crate::tokens::Positions;
use clsl_compiler::LibraryId;
use clsl_compiler::output::DataType;
use clsl_ir::Scalar;
use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{format_ident, quote};

/// The name under which a library with errors lends its importers its unknown type.
const REFUSED: &str = "__Refused";

impl Generator<'_> {
    /// The item by which importers name the unknown type, if the library has errors or imports some.
    pub(super) fn lend_unknown_type(&mut self) -> Option<TokenStream> {
        let is_broken = !self.errors.is_empty() || self.imported.libraries.broken().is_some();
        let (name, ty) = (format_ident!("{REFUSED}"), is_broken.then(|| self.unknown_type())?);
        Some(quote!(#[doc(hidden)] pub type #name = #ty;))
    }

    pub(super) fn data_type(&mut self, ty: &DataType) -> TokenStream {
        match ty {
            DataType::Scalar(scalar) => self.scalar_type(*scalar),
            DataType::Array(element, length) => {
                let (element, length) = (self.data_type(element), Literal::u32_unsuffixed(*length));
                quote!([#element; #length])
            }
            DataType::Struct(library, name) => {
                self.struct_type(*library, name).unwrap_or_else(|| self.unknown_type())
            }
            DataType::Unknown => self.unknown_type(),
        }
    }

    pub(super) fn scalar_type(&self, scalar: Scalar) -> TokenStream {
        let (clsl, name) = (self.clsl, format_ident!("{}", scalar_name(scalar)));
        if scalar.is_float() && scalar.size() == 2 { quote!(#clsl::#name) } else { quote!(#name) }
    }

    /// A type that suits every use, so that a refused entry causes no further error.
    ///
    /// rustc says nothing more about a type that has an error inside it, and does not show that
    /// error twice. rust-analyzer says nothing about a type that it cannot find.
    pub(super) fn unknown_type(&mut self) -> TokenStream {
        if self.call.positions != Positions::Lines {
            return quote!(__Unknown);
        }
        if self.errors.is_empty()
            && let Some(library) = self.imported.libraries.broken()
            && let Some(ty) = self.imported_type(library, format_ident!("{REFUSED}"))
        {
            return ty;
        }
        let message = "this needs a struct of a library that is not named in :USE.";
        let fallback = Error::new(self.call.name.first(), message);
        let (clsl, error) = (self.clsl, self.errors.first().unwrap_or(&fallback).to_tokens());
        quote!(<[u8; #error] as #clsl::__private::Import>::Struct)
    }

    /// The path of the library `id`, if the call names it.
    pub(super) fn path(&self, id: LibraryId) -> Option<&TokenStream> {
        self.imported
            .direct
            .iter()
            .find(|(direct, _)| *direct == id)
            .map(|(_, import)| &import.path)
    }

    /// Whether `ty` holds no struct of a library that the call does not name.
    pub(super) fn can_name(&self, ty: &DataType) -> bool {
        !matches!(ty.innermost(), DataType::Struct(library, _)
            if *library != LibraryId::ROOT && self.path(*library).is_none())
    }

    fn struct_type(&mut self, library: LibraryId, name: &str) -> Option<TokenStream> {
        let name = names::identifier(&names::spell(name, Case::Camel)?, Span::call_site());
        match library {
            LibraryId::ROOT => (self.call.kind != Kind::Shader).then(|| quote!(#name)),
            _ => self.imported_type(library, name),
        }
    }

    fn imported_type(&mut self, library: LibraryId, name: Ident) -> Option<TokenStream> {
        let path = self.path(library)?;
        if self.call.kind == Kind::Shader {
            return Some(quote!(#path::#name));
        }
        let borrowed = (library, name.clone());
        if !self.borrowed.contains(&borrowed) {
            self.borrowed.push(borrowed);
        }
        let holder = holder(self.borrowed.iter().position(|(l, n)| *l == library && *n == name)?);
        Some(quote!(#holder::#name))
    }

    /// The items inside `module`, and beside it, by which it names the structs of its imports.
    ///
    /// A path in `:use` holds beside the module. If that is in a function, no path leads there from
    /// inside, but the implementation of a trait is seen everywhere.
    pub(super) fn borrowed_structs(&self, module: &Ident) -> (TokenStream, TokenStream) {
        let (clsl, conditions) = (self.clsl, &self.call.header.conditions);
        let items = self.borrowed.iter().enumerate().map(|(index, (library, name))| {
            let (holder, path) = (holder(index), self.path(*library));
            let inside = quote! {
                #[doc(hidden)]
                pub mod #holder {
                    pub enum __Import {}
                    pub type #name = <__Import as #clsl::__private::Import>::Struct;
                }
            };
            let outside = quote! {
                #conditions
                impl #clsl::__private::Import for #module::#holder::__Import {
                    type Struct = #path::#name;
                }
            };
            (inside, outside)
        });
        items.unzip()
    }
}

pub(super) fn scalar_name(scalar: Scalar) -> String {
    match scalar {
        Scalar::Bool => "bool".into(),
        Scalar::Bfloat16 => "bf16".into(),
        _ => format!("{}{}", clsl_ir::by_type(scalar, ['f', 'i', 'u']), scalar.bits()),
    }
}

fn holder(index: usize) -> Ident {
    format_ident!("__import{index}")
}
