//! The Rust items of what the compiler gave.

mod constant;
mod docs;
mod generic;
mod names;
mod shader;
mod stage;
mod structure;
mod types;

use crate::call::Call;
use crate::error::Error;
use crate::imports::Imported;
use crate::source::Source;
use clsl_compiler::LibraryId;
use clsl_compiler::output::{Name, Output, Shader};
use clsl_compiler::project::{RustNames as Namespace, nameless};
use names::Case;
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::quote;
use shader::Items;

pub struct Generator<'a> {
    /// The path of the crate `clsl`.
    clsl: &'a TokenTree,
    call: &'a Call,
    source: &'a Source,
    imported: &'a Imported,
    /// The structs of other libraries that a library's items name.
    borrowed: Vec<(LibraryId, Ident)>,
    /// The call's mistakes, to which names that Rust cannot have are added.
    pub errors: Vec<Error>,
}

/// The name of a library's module.
pub fn module_name(call: &Call) -> Result<Ident, Error> {
    if let [TokenTree::Ident(name)] = &call.name.trees[..]
        && syn::parse2::<Ident>(quote!(#name)).is_ok()
    {
        return Ok(name.clone());
    }
    match names::spell(call.name(), Case::Snake) {
        Some(text) => Ok(names::identifier(&text, call.name.first())),
        None => Err(Error::new(call.name.first(), nameless(call.name()))),
    }
}

impl<'a> Generator<'a> {
    pub fn new(
        call: &'a Call,
        source: &'a Source,
        imported: &'a Imported,
        errors: Vec<Error>,
    ) -> Self {
        Generator { clsl: &call.clsl, call, source, imported, borrowed: Vec::new(), errors }
    }

    /// The items of a `define_shader!`.
    pub fn lone_shader(&mut self, output: &Output) -> TokenStream {
        let (mut types, all) = (Namespace::default(), Vec::from_iter(each_shader(output)));
        let is_own = |instances: &&&[Shader]| {
            all.last().is_some_and(|last| last[0].name.span == instances[0].name.span)
        };
        let own = all.iter().filter(is_own).enumerate();
        own.map(|(index, instances)| self.lone_struct(instances, index > 0, &mut types)).collect()
    }

    /// The attributes that are written are the forward shader's, and do not go with the one that `is_backward`.
    fn lone_struct(
        &mut self,
        instances: &[Shader],
        is_backward: bool,
        types: &mut Namespace,
    ) -> TokenStream {
        let (header, shader) = (&self.call.header, &instances[0]);
        let Some(name) = self.claim(types, &shader.name, Case::Camel) else {
            return TokenStream::new();
        };
        let (conditions, visibility) = (&header.conditions, &header.visibility);
        let attributes = if is_backward { conditions } else { &header.attributes };
        // A tape dispatches it with no struct.
        let unused = is_backward.then(|| quote!(#[allow(dead_code)]));
        let doc = match (&shader.doc, header.has_doc && !is_backward) {
            (None, true) => TokenStream::new(),
            (Some(_), true) => [quote!(#[doc = ""]), doc(&shader.doc, "shader", &shader.name)]
                .into_iter()
                .collect(),
            (_, false) => doc(&shader.doc, "shader", &shader.name),
        };
        let Items { definition, traits, implementations } = self.shader(&name, instances, types);
        let traits = traits
            .iter()
            .map(|(attributes, item)| quote!(#conditions #attributes #visibility #item));
        quote! {
            #attributes #unused #doc #visibility #definition
            #(#traits)*
            #conditions const _: () = { #implementations };
        }
    }

    /// The module of a library, with the items that export it: those inside it and those beside it.
    pub fn library(
        &mut self,
        module: &Ident,
        output: &Output,
        (mut items, export): (TokenStream, TokenStream),
    ) -> TokenStream {
        let (mut types, mut values) = (Namespace::default(), Namespace::default());
        for structure in &output.structs {
            if let Some(name) = self.claim(&mut types, &structure.name, Case::Camel) {
                items.extend([
                    doc(&structure.doc, "struct", &structure.name),
                    self.structure(&name, structure),
                ]);
            }
        }
        for constant in
            output.constants.iter().filter(|constant| !constant.name.text.starts_with('%'))
        {
            if let Some(name) = self.claim(&mut values, &constant.name, Case::Upper)
                && let Some(item) = self.constant(&name, constant)
            {
                items.extend([doc(&constant.doc, "constant", &constant.name), item]);
            }
        }
        for alias in &output.types {
            if self.can_name(&alias.ty)
                && let Some(name) = self.claim(&mut types, &alias.name, Case::Camel)
            {
                let (doc, ty) = (doc(&alias.doc, "type", &alias.name), self.data_type(&alias.ty));
                items.extend(quote!(#doc pub type #name = #ty;));
            }
        }
        for instances in each_shader(output) {
            let shader = &instances[0];
            if let Some(name) = self.claim(&mut types, &shader.name, Case::Camel) {
                let doc = doc(&shader.doc, "shader", &shader.name);
                let Items { definition, traits, implementations } =
                    self.shader(&name, instances, &mut types);
                let traits = traits.iter().map(|(attributes, item)| quote!(#attributes pub #item));
                items.extend(quote!(#doc pub #definition #(#traits)* #implementations));
            }
        }
        items.extend(self.lend_unknown_type());
        let header = &self.call.header;
        let (attributes, visibility) = (&header.attributes, &header.visibility);
        let doc = format!("The clsl library `{module}`.");
        let doc = (!header.has_doc).then(|| quote!(#[doc = #doc]));
        let (inside, outside) = self.borrowed_structs(module);
        quote! {
            #attributes #doc #visibility mod #module { #items #inside }
            #outside
            #export
        }
    }

    /// The Rust name for `name`, unless it has none or `namespace` has given it to another.
    fn claim(&mut self, namespace: &mut Namespace, name: &Name, case: Case) -> Option<Ident> {
        match namespace.claim(name, case, !self.errors.is_empty()) {
            Ok(text) => Some(names::identifier(&text, self.source.token(name.span))),
            Err(refusal) => {
                self.errors.extend(refusal.map(|refusal| self.source.error(&refusal)));
                None
            }
        }
    }
}

/// Each shader's instances, of which one that is not generic has one.
fn each_shader(output: &Output) -> impl Iterator<Item = &[Shader]> {
    let mut rest = &output.shaders[..];
    std::iter::from_fn(move || rest.split_off(..rest.first()?.instances()))
}

/// The doc attribute of a definition, which says at least `what` it is.
fn doc(docstring: &Option<String>, what: &str, name: &Name) -> TokenStream {
    let text = match docstring.as_deref().filter(|text| !text.trim().is_empty()) {
        Some(text) => docs::markdown(text),
        None => format!("The {what} `{}`.", name.text.to_lowercase()),
    };
    let hidden = name.text.starts_with('%').then(|| quote!(#[doc(hidden)]));
    quote!(#[doc = #text] #hidden)
}
