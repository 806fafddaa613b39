//! A shader as a struct of its bindings, and its implementation of `Shader`.

use super::names::Case;
use super::{Generator, Namespace, doc};
use crate::call::Kind;
use clsl_compiler::output::{DataType, Parameter, ParameterKind, Shader};
use clsl_compiler::project::refuse_own_struct;
use clsl_ir::{Access, Scalar};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};

impl Generator<'_> {
    /// The struct's definition, from the word `struct` on, and its implementations.
    pub(super) fn shader(&mut self, name: &Ident, shader: &Shader) -> (TokenStream, TokenStream) {
        let mut namespace = Namespace::default();
        let (mut fields, mut bindings, mut inputs) = (Vec::new(), Vec::new(), Vec::new());
        for parameter @ Parameter { name, kind } in &shader.parameters {
            let Some(field) = self.claim(&mut namespace, name, Case::Snake) else { continue };
            let refusal = refuse_own_struct(parameter).filter(|_| self.call.kind == Kind::Shader);
            self.errors.extend(refusal.map(|refusal| self.source.error(&refusal)));
            let (doc, ty) = (doc(&None, description(kind), name), self.field_type(kind));
            fields.push(quote!(#doc pub #field: #ty));
            let is_input = matches!(kind, ParameterKind::VertexInput { .. });
            if is_input { &mut inputs } else { &mut bindings }.push(binding(&field, kind));
        }
        bindings.append(&mut inputs);
        let (lifetime, ty) =
            match shader.parameters.iter().any(|parameter| borrows(&parameter.kind)) {
                true => (quote!(<'a>), quote!(#name<'_>)),
                false => (quote!(), quote!(#name)),
            };
        let mut implementations = self.implementations(&ty, shader, &bindings);
        implementations.extend(self.stage(&ty, shader));
        (quote!(struct #name #lifetime { #(#fields),* }), implementations)
    }

    fn implementations(
        &self,
        ty: &TokenStream,
        shader: &Shader,
        bindings: &[TokenStream],
    ) -> TokenStream {
        let clsl = self.clsl;
        let code = shader.code.as_ref();
        let name = shader.name.text.to_lowercase();
        let spirv = code.map_or(&[][..], |code| &code.standalone.spirv);
        let (length, words) = (spirv.len(), Literal::byte_string(&little_endian(spirv)));
        let features = code.map_or(0, |code| code.standalone.features.bits());
        let program = Literal::byte_string(&code.map_or(Vec::new(), |code| code.program.encode()));
        let bindings = if code.is_some() { bindings } else { &[] };
        let (layout, written) = (self.layout(shader), self.written(shader));
        let independent = code
            .is_none_or(|code| !code.program.cooperative)
            .then(|| quote!(#[diagnostic::do_not_recommend] impl #clsl::__private::Independent for #ty {}));
        quote! {
            unsafe impl #clsl::Shader for #ty {
                const NAME: &'static str = #name;
                const SPIRV: &'static [u32] = &#clsl::__private::words::<#length>(#words);
                const FEATURES: #clsl::Features = #clsl::Features::from_bits_retain(#features);
                const LAYOUT: &'static [&'static [#clsl::LayoutEntry]] = #layout;
                fn __program() -> &'static #clsl::__private::Embedded {
                    #clsl::__private::embedded!(#program, #written)
                }
                fn __bind<'b>(&'b self, __arguments: &mut #clsl::__private::Arguments<'b>) {
                    #(__arguments.#bindings;)*
                }
            }
            #independent
        }
    }

    /// The fields of the `Written` by which hot reload finds the shader's source.
    fn written(&self, shader: &Shader) -> TokenStream {
        let (call, span) = (self.call.name(), self.call.name.first());
        let file =
            span.local_file().and_then(|file| std::path::absolute(file).ok()).unwrap_or_default();
        let (file, line, name) = (file.to_string_lossy(), span.start().line, &shader.name.text);
        let interface = shader.code.as_ref().map_or("", |code| &code.interface);
        quote!(file: #file, line: #line, call: #call, shader: #name, interface: #interface)
    }

    fn field_type(&mut self, kind: &ParameterKind) -> TokenStream {
        let clsl = self.clsl;
        let reference = |access: &Access| match access {
            Access::Read => quote!(&'a),
            Access::Write | Access::ReadWrite => quote!(&'a mut),
        };
        match kind {
            ParameterKind::Plain { ty, .. } => self.data_type(ty),
            ParameterKind::Constant(scalar) => self.scalar_type(*scalar),
            ParameterKind::Buffer { element, access } => {
                let (reference, element) = (reference(access), self.data_type(element));
                quote!(#reference #clsl::Slice<#element>)
            }
            ParameterKind::VertexInput { element, .. } => {
                let element = self.data_type(element);
                quote!(&'a #clsl::Slice<#element>)
            }
            ParameterKind::Image { dimensions, format, access } => {
                let image = if *dimensions == 3 { quote!(Image3d) } else { quote!(Image) };
                let (reference, format) =
                    (reference(access), format_ident!("{}", format!("{format:?}")));
                quote!(#reference #clsl::#image<#clsl::#format>)
            }
            ParameterKind::Texture => quote!(#clsl::Texture<'a>),
            ParameterKind::Unknown => self.unknown_type(),
        }
    }

    /// The value of `Shader::LAYOUT`.
    fn layout(&self, shader: &Shader) -> TokenStream {
        let clsl = self.clsl;
        let stage = format_ident!("{}", format!("{:?}", shader.stage).to_uppercase());
        let entry = |binding: u32, name: &str, kind: &str| {
            let kind = format_ident!("{kind}");
            quote!(#clsl::__private::entry(#binding, #name, #clsl::BindingKind::#kind, #clsl::Stages::#stage))
        };
        let parameters = shader.parameters.iter();
        let has_uniforms =
            parameters.clone().any(|p| matches!(p.kind, ParameterKind::Plain { .. }));
        let uniforms = has_uniforms.then(|| entry(0, "uniforms", "UniformBuffer"));
        let resources =
            parameters.filter_map(|p| Some((p.name.text.to_lowercase(), binding_kind(&p.kind)?)));
        let resources =
            resources.zip(1..).map(|((name, kind), binding)| entry(binding, &name, kind));
        let entries = uniforms.into_iter().chain(resources);
        let empty_sets = (0..shader.stage.set()).map(|_| quote!(&[]));
        quote!(&[#(#empty_sets,)* &[#(#entries),*]])
    }
}

fn little_endian(words: &[u32]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(4 * words.len());
    for word in words {
        bytes.extend_from_slice(&word.to_le_bytes());
    }
    bytes
}

fn borrows(kind: &ParameterKind) -> bool {
    !matches!(
        kind,
        ParameterKind::Plain { .. } | ParameterKind::Constant(_) | ParameterKind::Unknown
    )
}

/// The variant of `BindingKind` for a parameter that has a descriptor of its own.
fn binding_kind(kind: &ParameterKind) -> Option<&'static str> {
    Some(match kind {
        ParameterKind::Buffer { access: Access::Read, .. } => "ReadOnlyStorageBuffer",
        ParameterKind::Buffer { .. } => "StorageBuffer",
        ParameterKind::Image { access: Access::Read, .. } => "ReadOnlyStorageImage",
        ParameterKind::Image { access: Access::Write, .. } => "WriteOnlyStorageImage",
        ParameterKind::Image { .. } => "StorageImage",
        ParameterKind::Texture => "Texture",
        _ => return None,
    })
}

fn description(kind: &ParameterKind) -> &'static str {
    match kind {
        ParameterKind::Plain { .. } | ParameterKind::Unknown => "uniform",
        ParameterKind::Constant(_) => "specialization constant",
        ParameterKind::Buffer { .. } => "storage buffer",
        ParameterKind::Image { .. } => "storage image",
        ParameterKind::Texture => "texture",
        ParameterKind::VertexInput { .. } => "vertex input",
    }
}

/// The call on `Arguments` that passes a field.
fn binding(field: &Ident, kind: &ParameterKind) -> TokenStream {
    match kind {
        ParameterKind::Plain { ty, offset } => {
            let holds_bools = *ty.innermost() == DataType::Scalar(Scalar::Bool);
            let method = if holds_bools { quote!(flags) } else { quote!(uniform) };
            let offset = Literal::u32_unsuffixed(*offset);
            quote!(#method(#offset, &self.#field))
        }
        ParameterKind::Buffer { .. } | ParameterKind::VertexInput { .. } => {
            quote!(buffer(self.#field))
        }
        ParameterKind::Image { dimensions: 3, .. } => quote!(image_3d(self.#field)),
        ParameterKind::Image { .. } => quote!(image(self.#field)),
        ParameterKind::Texture => quote!(texture(self.#field)),
        ParameterKind::Constant(_) | ParameterKind::Unknown => quote!(constant(self.#field)),
    }
}
