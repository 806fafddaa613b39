//! A shader as a struct of its bindings, and its implementation of `Shader`.

use super::generic::{Instances, Uses, field_data};
use super::names::Case;
use super::{Generator, Namespace, doc};
use crate::call::Kind;
use clsl_compiler::output::{DataType, Name, Parameter, ParameterKind, Shader};
use clsl_compiler::project::{own_struct_refusal, uncommon_type_refusal};
use clsl_ir::{Access, ImageKind, Scalar};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};

/// The Rust items of one shader.
pub struct Items {
    /// From the word `struct` on.
    pub definition: TokenStream,
    /// For each type parameter, a trait's attributes and what follows its visibility.
    pub traits: Vec<(TokenStream, TokenStream)>,
    pub implementations: TokenStream,
}

impl Generator<'_> {
    /// `types` is the namespace that the struct `name` is in.
    pub(super) fn shader(&mut self, name: &Ident, all: &[Shader], types: &mut Namespace) -> Items {
        let (instances, shader) = (&self.instances(all, types), &all[0]);
        let outer_names = Vec::from_iter(instances.parameters.iter().map(|it| it.0.clone()));
        let (mut namespace, mut uses) =
            (Namespace::default(), vec![Uses::default(); outer_names.len()]);
        let (mut fields, mut named) = (Vec::new(), Vec::new());
        for (index, Parameter { name, kind }) in shader.parameters.iter().enumerate() {
            let Some(field) = self.claim(&mut namespace, name, Case::Snake) else { continue };
            let ty = self.common_field_type(instances, index, &outer_names, &mut uses);
            let doc = doc(&None, description(kind), name);
            fields.push(quote!(#doc pub #field: #ty));
            named.push((index, field));
        }
        let (mut traits, mut implementations) = (Vec::new(), TokenStream::new());
        for (index, (uses, ty)) in uses.iter().copied().zip(&outer_names).enumerate() {
            let parameter = &shader.type_arguments[index].parameter;
            if !uses.has_field
                && let Some(field) = self.claim(&mut namespace, parameter, Case::Snake)
            {
                let doc = doc(&None, "choice of the type", parameter);
                fields.push(quote!(#doc pub #field: ::core::marker::PhantomData<#ty>));
            }
            let [attributes, item, admitted] = self.admitting_trait(instances, index, uses);
            traits.push((attributes, item));
            implementations.extend(admitted);
        }
        let borrows = shader.parameters.iter().any(|parameter| borrows(&parameter.kind));
        let (outer, inner) = borrows.then(|| (quote!('a,), quote!('_,))).unzip();
        let inner_names = instances.inner_names();
        let ty = quote!(#name<#inner #(#inner_names),*>);
        implementations.extend(self.implementations(&ty, instances, &named));
        implementations.extend(self.stage(&ty, instances));
        let clsl = self.clsl;
        let bounds =
            uses.iter().map(|it| it.has_gradient.then(|| quote!(: #clsl::algorithms::Float)));
        let definition = quote!(struct #name<#outer #(#outer_names #bounds),*> { #(#fields),* });
        Items { definition, traits, implementations }
    }

    /// The type of the field for parameter `index`, in terms of the type parameters' `names`.
    fn common_field_type(
        &mut self,
        instances: &Instances,
        index: usize,
        names: &[Ident],
        uses: &mut [Uses],
    ) -> TokenStream {
        let Parameter { name, kind } = &instances.first().parameters[index];
        let data = |shader: &Shader| field_data(&shader.parameters.get(index)?.kind);
        let Some(types) = instances.all.iter().map(data).collect::<Option<Vec<_>>>() else {
            return self.unknown_type();
        };
        let Some(common) = instances.common(&Vec::from_iter(&types)) else {
            self.refuse_uncommon(name);
            return self.unknown_type();
        };
        if let Some(used) = common.parameter() {
            uses[used].has_field |= !common.has_gradient();
            uses[used].has_gradient |= common.has_gradient();
            uses[used].is_constant |= matches!(kind, ParameterKind::Constant(_));
        } else {
            self.refuse_own_struct(name, &types[0]);
        }
        let data = self.common_type(&common, names);
        self.field_type(kind, data)
    }

    /// For what has another type in each instance, and not just by being a type parameter.
    pub(super) fn refuse_uncommon(&mut self, name: &Name) {
        if self.errors.is_empty() {
            self.errors.push(self.source.error(&uncommon_type_refusal(name)));
        }
    }

    /// `fields` are the struct's, each with the index of its parameter.
    fn implementations(
        &self,
        ty: &TokenStream,
        instances: &Instances,
        fields: &[(usize, Ident)],
    ) -> TokenStream {
        let (clsl, bounds) = (self.clsl, instances.bounds());
        let name = instances.first().name.text.to_lowercase();
        let spirv = instances.choose(|shader| {
            let spirv = shader.code.as_ref().map_or(&[][..], |code| &code.standalone.spirv);
            let (length, words) = (spirv.len(), Literal::byte_string(&little_endian(spirv)));
            quote!({ const WORDS: &[u32] = &#clsl::__private::words::<#length>(#words); WORDS })
        });
        let features = instances.choose(|shader| {
            shader
                .code
                .as_ref()
                .map_or(0, |code| code.standalone.features.bits())
                .into_token_stream()
        });
        let program = instances.choose(|shader| {
            let bytes = shader.code.as_ref().map_or(Vec::new(), |code| code.program.encode());
            let (bytes, written) = (Literal::byte_string(&bytes), self.written(shader));
            quote!(#clsl::__private::embedded!(#bytes, #written))
        });
        let is_whole = self.errors.is_empty() && instances.all.iter().all(|it| it.code.is_some());
        let bindings = instances.choose(|shader| {
            let mut fields = Vec::from_iter(fields.iter().filter(|_| is_whole));
            let kind = |index: usize| &shader.parameters[index].kind;
            fields.sort_by_key(|(index, _)| {
                matches!(kind(*index), ParameterKind::VertexInput { .. })
            });
            let bindings = fields.into_iter().map(|(index, field)| binding(field, kind(*index)));
            quote!(#(__arguments.#bindings;)*)
        });
        let layout = self.layout(instances.first());
        let mut codes = instances.all.iter().filter_map(|shader| shader.code.as_ref());
        let independent = codes.all(|code| !code.program.cooperative).then(|| {
            quote!(#[diagnostic::do_not_recommend] impl #bounds #clsl::__private::Independent for #ty {})
        });
        quote! {
            unsafe impl #bounds #clsl::Shader for #ty {
                const NAME: &'static str = #name;
                const SPIRV: &'static [u32] = #spirv;
                const FEATURES: #clsl::Features = #clsl::Features::from_bits_retain(#features);
                const LAYOUT: &'static [&'static [#clsl::LayoutEntry]] = #layout;
                fn __program() -> &'static #clsl::__private::Embedded {
                    #program
                }
                fn __bind<'b>(&'b self, __arguments: &mut #clsl::__private::Arguments<'b>) {
                    #bindings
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

    pub(super) fn refuse_own_struct(&mut self, parameter: &Name, ty: &DataType) {
        let refusal = own_struct_refusal(parameter, ty).filter(|_| self.call.kind == Kind::Shader);
        self.errors.extend(refusal.map(|refusal| self.source.error(&refusal)));
    }

    /// The type of a field whose value, or each of whose elements, is a `data`.
    fn field_type(&mut self, kind: &ParameterKind, data: TokenStream) -> TokenStream {
        let clsl = self.clsl;
        let reference = |access: &Access| match access {
            Access::Read => quote!(&'a),
            Access::Write | Access::ReadWrite => quote!(&'a mut),
        };
        match kind {
            ParameterKind::Plain { .. } | ParameterKind::Constant(_) => data,
            ParameterKind::Buffer { access, .. } => {
                let reference = reference(access);
                quote!(#reference #clsl::Slice<#data>)
            }
            ParameterKind::Shaped { axes, access, .. } => {
                let view = if *access == Access::Read { quote!(Shaped) } else { quote!(ShapedMut) };
                let axes = Literal::usize_unsuffixed(*axes);
                quote!(#clsl::#view<'a, #data, #axes>)
            }
            ParameterKind::VertexInput { .. } => quote!(&'a #clsl::Slice<#data>),
            ParameterKind::Image { kind, format, access } => {
                let image = of_kind("Image", *kind);
                let (reference, format) =
                    (reference(access), format_ident!("{}", format!("{format:?}")));
                quote!(#reference #clsl::#image<#clsl::#format>)
            }
            ParameterKind::Texture { kind, compares } => {
                let texture = of_kind(if *compares { "Shadow" } else { "Texture" }, *kind);
                quote!(#clsl::#texture<'a>)
            }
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
        let has_uniforms = parameters
            .clone()
            .any(|p| matches!(p.kind, ParameterKind::Plain { .. } | ParameterKind::Shaped { .. }));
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

/// The type of that kind in a family, like `TextureCube`.
fn of_kind(family: &str, kind: ImageKind) -> Ident {
    format_ident!("{family}{}", ["", "3d", "Array", "Cube"][kind as usize])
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
        ParameterKind::Buffer { access, .. } | ParameterKind::Shaped { access, .. } => {
            if *access == Access::Read { "ReadOnlyStorageBuffer" } else { "StorageBuffer" }
        }
        ParameterKind::Image { access: Access::Read, .. } => "ReadOnlyStorageImage",
        ParameterKind::Image { access: Access::Write, .. } => "WriteOnlyStorageImage",
        ParameterKind::Image { .. } => "StorageImage",
        ParameterKind::Texture { .. } => "Texture",
        _ => return None,
    })
}

fn description(kind: &ParameterKind) -> &'static str {
    match kind {
        ParameterKind::Plain { .. } | ParameterKind::Unknown => "uniform",
        ParameterKind::Constant(_) => "specialization constant",
        ParameterKind::Buffer { .. } | ParameterKind::Shaped { .. } => "storage buffer",
        ParameterKind::Image { .. } => "storage image",
        ParameterKind::Texture { .. } => "texture",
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
        ParameterKind::Shaped { access: Access::Read, .. } => quote!(shaped(&self.#field)),
        ParameterKind::Shaped { .. } => quote!(shaped_mut(&self.#field)),
        ParameterKind::Image { .. } => quote!(image(self.#field)),
        ParameterKind::Texture { .. } => quote!(texture(self.#field)),
        ParameterKind::Constant(_) | ParameterKind::Unknown => quote!(constant(self.#field)),
    }
}
