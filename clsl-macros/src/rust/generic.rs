//! A generic shader's type parameters, and the trait by which each admits the types that it lists.

use super::names::{self, Case};
use super::{Generator, Namespace};
use clsl_compiler::output::{DataType, Name, ParameterKind, Shader, TypeArgument};
use clsl_ir::Scalar;
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};

/// A shader as it was compiled for each choice of types. One that is not generic has one instance.
pub struct Instances<'s> {
    pub all: &'s [Shader],
    /// What the struct calls each type parameter, and its trait. There are none if Rust could not infer them.
    pub parameters: Vec<(Ident, Ident)>,
}

/// A type that serves every instance.
pub enum Common<'s> {
    Same(&'s DataType),
    Parameter(usize),
    /// The gradient of a parameter that is a float.
    Gradient(usize),
    Array(Box<Common<'s>>, u32),
}

/// What the fields have shown of one type parameter.
#[derive(Clone, Copy, Default)]
pub struct Uses {
    pub has_field: bool,
    pub is_constant: bool,
    pub has_gradient: bool,
}

/// The types in a field's type, or none if its entry was refused.
pub fn field_data(kind: &ParameterKind) -> Option<DataType> {
    match kind {
        ParameterKind::Image { .. } | ParameterKind::Texture { .. } => {
            Some(DataType::Scalar(Scalar::Bool))
        }
        _ => kind.data(),
    }
}

impl Common<'_> {
    pub fn has_gradient(&self) -> bool {
        matches!(self, Common::Gradient(_))
            || matches!(self, Common::Array(element, _) if element.has_gradient())
    }

    pub fn parameter(&self) -> Option<usize> {
        match self {
            Common::Same(_) => None,
            Common::Parameter(index) | Common::Gradient(index) => Some(*index),
            Common::Array(element, _) => element.parameter(),
        }
    }
}

impl<'s> Instances<'s> {
    pub fn first(&self) -> &'s Shader {
        &self.all[0]
    }

    /// What `types`, one for each instance, have in common, if the parameters account for all the rest.
    pub fn common<'t>(&self, types: &[&'t DataType]) -> Option<Common<'t>> {
        let follows = |index: &usize| {
            let argument = |shader: &'s Shader| shader.type_arguments.get(*index).map(|it| &it.ty);
            self.all.iter().zip(types).all(|(shader, ty)| argument(shader) == Some(ty))
        };
        if let Some(index) = (0..self.parameters.len()).find(follows) {
            return Some(Common::Parameter(index));
        }
        let DataType::Array(_, length) = types[0] else {
            let widens = |index: &usize| {
                let gradient =
                    |shader: &'s Shader| shader.type_arguments.get(*index)?.ty.gradient();
                self.all.iter().zip(types).all(|(shader, ty)| gradient(shader).as_ref() == Some(ty))
            };
            let same = types.iter().all(|ty| *ty == types[0]).then_some(Common::Same(types[0]));
            return same.or_else(|| (0..self.parameters.len()).find(widens).map(Common::Gradient));
        };
        let element = |ty: &&'t DataType| match ty {
            DataType::Array(element, own) if own == length => Some(&**element),
            _ => None,
        };
        let elements = types.iter().map(element).collect::<Option<Vec<_>>>()?;
        Some(Common::Array(Box::new(self.common(&elements)?), *length))
    }

    /// What implementations call the type parameters, which no name of the user's can hide.
    pub fn inner_names(&self) -> Vec<Ident> {
        (0..self.parameters.len()).map(|index| format_ident!("__T{index}")).collect()
    }

    /// Those names with their bounds, in angle brackets.
    pub fn bounds(&self) -> TokenStream {
        let (names, traits) = (self.inner_names(), self.parameters.iter().map(|it| &it.1));
        quote!(<#(#names: #traits),*>)
    }

    /// The expression, in an implementation, that is `value` of whichever instance its types choose.
    pub fn choose(&self, mut value: impl FnMut(&Shader) -> TokenStream) -> TokenStream {
        let Some((last, others @ [_, ..])) =
            self.all.split_last().filter(|_| !self.parameters.is_empty())
        else {
            return value(self.first());
        };
        let parameters =
            self.inner_names().into_iter().zip(&self.parameters).zip(&last.type_arguments);
        let index = parameters.fold(quote!(0), |index, ((name, (_, bound)), argument)| {
            let choices = argument.choices;
            quote!((#index) * #choices + <#name as #bound>::__INDEX)
        });
        let (numbers, values) = (0..others.len(), Vec::from_iter(others.iter().map(&mut value)));
        let last = value(last);
        quote!(match #index { #(#numbers => { #values })* _ => { #last } })
    }

    /// The types that parameter `index` lists.
    fn listed(&self, index: usize) -> impl Iterator<Item = &'s TypeArgument> {
        let arguments = &self.first().type_arguments;
        let step = arguments[index + 1..].iter().map(|it| it.choices).product();
        self.all
            .iter()
            .step_by(step)
            .take(arguments[index].choices)
            .filter_map(move |it| it.type_arguments.get(index))
    }
}

impl Generator<'_> {
    /// Names the type parameters, and their traits among `types`.
    pub(super) fn instances<'s>(
        &mut self,
        all: &'s [Shader],
        types: &mut Namespace,
    ) -> Instances<'s> {
        let is_whole = |shader: &Shader| {
            shader.parameters.iter().all(|it| field_data(&it.kind).is_some())
                && shader.parameters.len() == all[0].parameters.len()
        };
        let mut own = Namespace::default();
        let mut named = |TypeArgument { parameter, .. }: &TypeArgument| {
            let text = format!("{}-{}", all[0].name.text, parameter.text);
            let ident = self.claim(&mut own, parameter, Case::Camel)?;
            Some((ident, self.claim(types, &Name { text, span: parameter.span }, Case::Camel)?))
        };
        let parameters = all[0].type_arguments.iter().map(&mut named).collect::<Option<_>>();
        Instances {
            all,
            parameters: parameters.filter(|_| all.iter().all(is_whole)).unwrap_or_default(),
        }
    }

    /// `common` as Rust writes it, where the type parameters have these `names`.
    pub(super) fn common_type(&mut self, common: &Common, names: &[Ident]) -> TokenStream {
        match common {
            Common::Same(ty) => self.data_type(ty),
            Common::Parameter(index) => {
                let name = &names[*index];
                quote!(#name)
            }
            Common::Gradient(index) => {
                let (clsl, name) = (self.clsl, &names[*index]);
                quote!(<#name as #clsl::algorithms::Float>::Gradient)
            }
            Common::Array(element, length) => {
                let (element, length) =
                    (self.common_type(element, names), Literal::u32_unsuffixed(*length));
                quote!([#element; #length])
            }
        }
    }

    /// The trait of parameter `index`: its attributes, the item after its visibility, and its implementations.
    pub(super) fn admitting_trait(
        &mut self,
        instances: &Instances,
        index: usize,
        Uses { is_constant, has_gradient, .. }: Uses,
    ) -> [TokenStream; 3] {
        let (clsl, shader, name) = (self.clsl, instances.first(), &instances.parameters[index].1);
        let mut implementations = TokenStream::new();
        for (position, argument) in instances.listed(index).enumerate() {
            self.refuse_own_struct(&argument.parameter, &argument.ty);
            let ty = self.data_type(&argument.ty);
            implementations
                .extend(quote!(unsafe impl #name for #ty { const __INDEX: usize = #position; }));
        }
        let listed =
            Vec::from_iter(instances.listed(index).map(|it| format!("`{}`", spell(&it.ty))))
                .join(", ");
        let [shader, parameter] = [&shader.name, &shader.type_arguments[index].parameter]
            .map(|name| name.text.to_lowercase());
        let doc = super::docs::markdown(&format!(
            "The types that the shader {shader} lists for {parameter}:"
        ));
        let doc = format!("{doc} {listed}.\n\n# Safety\nOnly clsl's macros may implement it.");
        let literally = |text: String| text.replace('{', "{{").replace('}', "}}");
        let message = format!("shader `{}` is not compiled for `{{Self}}`", literally(shader));
        let label = literally(format!("its `{parameter}` is one of {listed}"));
        let constant = is_constant.then(|| quote!(+ #clsl::__private::Constant));
        let attributes = quote! {
            #[doc = #doc]
            // Clippy reads no docs that a macro wrote.
            #[allow(clippy::missing_safety_doc)]
            #[diagnostic::on_unimplemented(message = #message, label = #label, note = "to add a type, list it in the shader's option :generic")]
        };
        let float = has_gradient.then(|| quote!(+ #clsl::algorithms::Float));
        let item = quote!(unsafe trait #name: #clsl::Pod #constant #float { #[doc(hidden)] const __INDEX: usize; });
        [attributes, item, implementations]
    }
}

/// A type as a message names it.
fn spell(ty: &DataType) -> String {
    match ty {
        DataType::Scalar(scalar) => super::types::scalar_name(*scalar),
        DataType::Array(element, length) => format!("[{}; {length}]", spell(element)),
        DataType::Struct(_, name) => names::spell(name, Case::Camel).unwrap_or_default(),
        DataType::Unknown => "_".into(),
    }
}
