//! A `defstruct` as a Rust struct with the same bytes.

use super::names::Case;
use super::{Generator, Namespace, doc};
use clsl_compiler::output::Struct;
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

impl Generator<'_> {
    pub(super) fn structure(&mut self, name: &Ident, structure: &Struct) -> TokenStream {
        let clsl = self.clsl;
        let mut namespace = Namespace::default();
        let (mut fields, mut names, mut types) = (Vec::new(), Vec::new(), Vec::new());
        let (mut paddings, mut offsets) = (Vec::new(), Vec::new());
        for (index, field) in structure.fields.iter().enumerate() {
            let Some(slot) = self.claim(&mut namespace, &field.name, Case::Snake) else { continue };
            let (ty, doc) = (self.data_type(&field.ty), doc(&None, "slot", &field.name));
            fields.push(quote!(#doc pub #slot: #ty));
            let next = structure.fields.get(index + 1).map_or(structure.size, |next| next.offset);
            if let gap @ 1.. = next.saturating_sub(field.offset.saturating_add(field.size)) as usize
            {
                let padding = format_ident!("__padding{index}");
                fields.push(quote!(#[doc(hidden)] pub #padding: #clsl::__private::Padding<#gap>));
                paddings.push(padding);
            }
            names.push(slot);
            types.push(ty);
            offsets.push((field.offset as usize, field.size as usize));
        }
        let (size, (offsets, sizes)): (_, (Vec<_>, Vec<_>)) =
            (structure.size as usize, offsets.into_iter().unzip());
        // These make `Pod` sound: with them, the fields and the padding cover every byte.
        let assertions = self.errors.is_empty().then(|| {
            quote! {
                const _: () = {
                    ::core::assert!(::core::mem::size_of::<#name>() == #size);
                    #(::core::assert!(::core::mem::offset_of!(#name, #names) == #offsets);)*
                    #(::core::assert!(::core::mem::size_of::<#types>() == #sizes);)*
                };
            }
        });
        let label = name.to_string();
        let labels = names.iter().map(|name| name.to_string().replace("r#", ""));
        quote! {
            #[repr(C)]
            #[derive(::core::clone::Clone, ::core::marker::Copy, ::core::cmp::PartialEq)]
            pub struct #name { #(#fields),* }
            impl #name {
                /// Makes one from its slots, in order.
                #[allow(clippy::too_many_arguments)]
                pub const fn new(#(#names: #types),*) -> Self {
                    Self { #(#names,)* #(#paddings: #clsl::__private::Padding::ZERO,)* }
                }
            }
            impl ::core::default::Default for #name {
                fn default() -> Self { #clsl::__private::bytemuck::Zeroable::zeroed() }
            }
            impl ::core::fmt::Debug for #name {
                fn fmt(&self, formatter: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                    formatter.debug_struct(#label) #(.field(#labels, &self.#names))* .finish()
                }
            }
            unsafe impl #clsl::__private::bytemuck::Zeroable for #name {}
            unsafe impl #clsl::__private::bytemuck::Pod for #name {}
            #assertions
        }
    }
}
