//! What `draw` needs to know of a vertex or fragment shader.

use super::Generator;
use super::generic::Instances;
use clsl_compiler::output::{DataType, ParameterKind, Shader, Varying};
use clsl_ir::{Rate, Scalar, Stage};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

impl Generator<'_> {
    /// The implementation of `VertexShader` or `FragmentShader` for `ty`, if it is either.
    pub(super) fn stage(&mut self, ty: &TokenStream, instances: &Instances) -> TokenStream {
        let (clsl, bounds) = (self.clsl, instances.bounds());
        let first = instances.first();
        if first.stage == Stage::Compute {
            return TokenStream::new();
        }
        let count = instances.all.iter().map(|shader| shader.varyings.len()).max().unwrap_or(0);
        let types = Vec::from_iter((0..count).map(|at| {
            self.passed_type(instances, |shader| shader.varyings.get(at).map(|it| &it.ty))
        }));
        let named = Vec::from_iter(first.varyings.iter().zip(&types));
        let in_order = quote!((#(#types,)*));
        if first.stage == Stage::Fragment {
            let (color, takes) = (self.color(instances), self.takes(ty, instances, &named));
            return quote! {
                impl #bounds #clsl::FragmentShader for #ty {
                    type Varyings = #in_order;
                    type Color = #color;
                }
                unsafe impl #bounds #clsl::__private::Staged<1> for #ty {}
                #takes
            };
        }
        let inputs = instances.choose(|shader| {
            let inputs = self.vertex_inputs(shader);
            quote!({ const INPUTS: &[#clsl::VertexInput] = &[#(#inputs),*]; INPUTS })
        });
        let slots = Vec::from_iter(named.iter().filter(|(varying, _)| !varying.name.is_empty()));
        let varyings = if slots.is_empty() { in_order } else { quote!(#clsl::__private::ByName) };
        let gives = slots.iter().map(|(varying, given)| {
            let key = key(varying);
            quote!(impl #bounds #clsl::__private::Gives<#key, #given> for #ty {})
        });
        quote! {
            impl #bounds #clsl::VertexShader for #ty {
                type Varyings = #varyings;
                const INPUTS: &'static [#clsl::VertexInput] = #inputs;
            }
            unsafe impl #bounds #clsl::__private::Staged<0> for #ty {}
            #(#gives)*
        }
    }

    /// One colour's type, or else a tuple of them.
    fn color(&mut self, instances: &Instances) -> TokenStream {
        let count = instances.first().colors.len();
        let types = (0..count).map(|at| self.passed_type(instances, |it| it.colors.get(at)));
        if count == 1 { quote!(#(#types)*) } else { quote!((#(#types,)*)) }
    }

    /// Says which vertex shaders give all of a fragment shader's `inputs` by name. Each input has a
    /// trait of its own, so that rustc's error can name it.
    fn takes(
        &self,
        ty: &TokenStream,
        instances: &Instances,
        inputs: &[(&Varying, &TokenStream)],
    ) -> TokenStream {
        let clsl = self.clsl;
        let (mut traits, mut needs) = (TokenStream::new(), Vec::new());
        for (index, (varying, input)) in inputs.iter().enumerate() {
            let (has, key) = (format_ident!("__GivesInput{index}"), key(varying));
            // The message is a format string of rustc's.
            let name = varying.name.to_lowercase().replace('{', "{{").replace('}', "}}");
            let message =
                format!("vertex shader `{{Self}}` gives no varying `{name}` of type `{{T}}`");
            let note = "each of a fragment shader's inputs must be a slot, of the same name and \
                        type, in the struct that the vertex shader gives";
            traits.extend(quote! {
                #[diagnostic::on_unimplemented(message = #message, note = #note)]
                pub trait #has<T> {}
                #[diagnostic::do_not_recommend]
                impl<T, V: #clsl::__private::Gives<#key, T>> #has<T> for V {}
            });
            needs.push(quote!(#has<#input>));
        }
        let names = instances.inner_names();
        let admitting = instances.parameters.iter().map(|(_, admitting)| admitting);
        quote! {
            const _: () = {
                #traits
                impl<__V: #(#needs +)* ::core::marker::Sized, #(#names: #admitting),*>
                    #clsl::__private::Takes<__V> for #ty {}
            };
        }
    }

    /// The type of a varying or of the colour, which `part` takes from each instance.
    fn passed_type(
        &mut self,
        instances: &Instances,
        part: impl Fn(&Shader) -> Option<&DataType>,
    ) -> TokenStream {
        let types =
            Vec::from_iter(instances.all.iter().map(|it| part(it).unwrap_or(&DataType::Unknown)));
        match instances.common(&types) {
            Some(common) => self.common_type(&common, &instances.inner_names()),
            None => {
                self.refuse_uncommon(&instances.first().name);
                self.unknown_type()
            }
        }
    }

    fn vertex_inputs(&self, shader: &Shader) -> Vec<TokenStream> {
        let clsl = self.clsl;
        let inputs = shader.parameters.iter().filter_map(|parameter| match &parameter.kind {
            ParameterKind::VertexInput { element, rate } => Some((&parameter.name, element, *rate)),
            _ => None,
        });
        let entries = inputs.zip(0u32..).map(|((name, element, rate), location)| {
            let (name, per_instance) = (name.text.to_lowercase(), rate == Rate::Instance);
            let (scalar, count) = match element {
                DataType::Array(scalar, count) => (&**scalar, *count),
                scalar => (scalar, 1),
            };
            let component = match scalar {
                DataType::Scalar(Scalar::Int) => quote!(Int),
                DataType::Scalar(Scalar::Uint) => quote!(Uint),
                _ => quote!(Float),
            };
            let shape = quote!((#clsl::Component::#component, #count));
            quote!(#clsl::__private::vertex_input(#location, #name, #shape, #per_instance))
        });
        entries.collect()
    }
}

/// Stands for a varying's name, since no text can be a type's parameter.
fn key(varying: &Varying) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(&varying.name)
}
