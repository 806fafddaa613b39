//! What `draw` needs to know of a vertex or fragment shader.

use super::Generator;
use super::generic::Instances;
use clsl_compiler::output::{DataType, ParameterKind, Shader};
use clsl_ir::{Rate, Scalar, Stage};
use proc_macro2::TokenStream;
use quote::quote;

impl Generator<'_> {
    /// The implementation of `VertexShader` or `FragmentShader` for `ty`, if it is either.
    pub(super) fn stage(&mut self, ty: &TokenStream, instances: &Instances) -> TokenStream {
        let (clsl, bounds) = (self.clsl, instances.bounds());
        let (name, place, rest) = match instances.first().stage {
            Stage::Compute => return TokenStream::new(),
            Stage::Vertex => {
                let inputs = instances.choose(|shader| {
                    let inputs = self.vertex_inputs(shader);
                    quote!({ const INPUTS: &[#clsl::VertexInput] = &[#(#inputs),*]; INPUTS })
                });
                let inputs = quote!(const INPUTS: &'static [#clsl::VertexInput] = #inputs;);
                (quote!(VertexShader), quote!(0), inputs)
            }
            Stage::Fragment => {
                let color = self.passed_type(instances, |shader| shader.color.as_ref());
                (quote!(FragmentShader), quote!(1), quote!(type Color = #color;))
            }
        };
        let count = instances.all.iter().map(|shader| shader.varyings.len()).max().unwrap_or(0);
        let varyings =
            (0..count).map(|at| self.passed_type(instances, |shader| shader.varyings.get(at)));
        quote! {
            impl #bounds #clsl::#name for #ty {
                type Varyings = (#(#varyings,)*);
                #rest
            }
            unsafe impl #bounds #clsl::__private::Staged<#place> for #ty {}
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
