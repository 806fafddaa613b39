//! What `draw` needs to know of a vertex or fragment shader.

use super::Generator;
use clsl_compiler::output::{DataType, ParameterKind, Shader};
use clsl_ir::{Rate, Scalar, Stage};
use proc_macro2::TokenStream;
use quote::quote;

impl Generator<'_> {
    /// The implementation of `VertexShader` or `FragmentShader` for `ty`, if it is either.
    pub(super) fn stage(&mut self, ty: &TokenStream, shader: &Shader) -> TokenStream {
        let clsl = self.clsl;
        let (name, place, rest) = match shader.stage {
            Stage::Compute => return TokenStream::new(),
            Stage::Vertex => {
                let inputs = self.vertex_inputs(shader);
                let inputs = quote!(const INPUTS: &'static [#clsl::VertexInput] = &[#(#inputs),*];);
                (quote!(VertexShader), quote!(0), inputs)
            }
            Stage::Fragment => {
                let color = self.data_type(shader.color.as_ref().unwrap_or(&DataType::Unknown));
                (quote!(FragmentShader), quote!(1), quote!(type Color = #color;))
            }
        };
        let varyings = shader.varyings.iter().map(|ty| self.data_type(ty));
        quote! {
            impl #clsl::#name for #ty {
                type Varyings = (#(#varyings,)*);
                #rest
            }
            unsafe impl #clsl::__private::Staged<#place> for #ty {}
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
