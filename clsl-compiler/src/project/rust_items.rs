//! The names of a library's Rust items, and what Rust can have no item for.

use crate::output::{DataType, Name, Output, Parameter, ParameterKind};
use crate::{Diagnostic, ErrorKind, LibraryId};
use std::collections::BTreeMap;

/// The ways that Rust joins words.
#[derive(Clone, Copy)]
pub enum Case {
    /// `tree_sum`.
    Snake,
    /// `TreeSum`.
    Camel,
    /// `TREE_SUM`.
    Upper,
}

/// The Rust name for `name`, if it has a letter or a digit. A private name starts with `_`.
pub fn spell(name: &str, case: Case) -> Option<String> {
    let lower = name.to_lowercase();
    let is_separator = |c: char| c == '_' || !unicode_ident::is_xid_continue(c);
    let words = lower.split(is_separator).filter(|word| !word.is_empty());
    let text = match case {
        Case::Snake => words.collect::<Vec<_>>().join("_"),
        Case::Upper => words.collect::<Vec<_>>().join("_").to_uppercase(),
        Case::Camel => words.map(capitalised).collect(),
    };
    let needs_prefix = !unicode_ident::is_xid_start(text.chars().next()?) || name.starts_with('%');
    Some(match &*text {
        _ if needs_prefix => format!("_{text}"),
        // These cannot be raw identifiers.
        "self" | "Self" | "super" | "crate" => text + "_",
        _ => text,
    })
}

fn capitalised(word: &str) -> String {
    let mut characters = word.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}

/// The name of the module of the library whose name is written so.
pub fn module_name(written: &str) -> Option<String> {
    let is_identifier = written.starts_with(|c| c == '_' || unicode_ident::is_xid_start(c))
        && written.chars().all(unicode_ident::is_xid_continue);
    if is_identifier { Some(written.into()) } else { spell(written, Case::Snake) }
}

/// The refusal of a name that [`spell`] cannot.
pub fn nameless(name: &str) -> String {
    format!("{name} has no letter or digit, so Rust has no name for it. Rename it.")
}

/// The Rust names taken in one namespace, each with the Lisp name that took it.
#[derive(Default)]
pub struct RustNames(BTreeMap<String, String>);

impl RustNames {
    /// The Rust name for `name`, unless it has none or another has taken it. In a library that
    /// `has_errors` a name defined twice gets no refusal, since the compiler has made one.
    pub fn claim(
        &mut self,
        name: &Name,
        case: Case,
        has_errors: bool,
    ) -> Result<String, Option<Diagnostic>> {
        let message = match spell(&name.text, case) {
            None => nameless(&name.text),
            Some(text) => match self.0.insert(text.clone(), name.text.clone()) {
                None => return Ok(text),
                Some(other) if other == name.text && has_errors => return Err(None),
                Some(other) => {
                    format!("{other} and {} would both be `{text}` in Rust. Rename one.", name.text)
                }
            },
        };
        Err(Some(Diagnostic::new(ErrorKind::Clash, name.span, message)))
    }
}

/// A `define_shader!` makes no Rust items of its definitions, so no field can have their types.
pub fn refuse_own_struct(Parameter { name: parameter, kind }: &Parameter) -> Option<Diagnostic> {
    let (ParameterKind::Plain { ty, .. } | ParameterKind::Buffer { element: ty, .. }) = kind else {
        return None;
    };
    let DataType::Struct(LibraryId::ROOT, name) = ty.innermost() else { return None };
    let message = format!(
        "Rust has no type for {}, since a DEFSTRUCT inside define_shader! is for the shader's \
         own variables. Move {name} into a define_library!, and import that with :USE.",
        parameter.text
    );
    Some(Diagnostic::new(ErrorKind::Type, parameter.span, message))
}

/// What the macros refuse as they write the Rust items of `output`, for a tool that writes none.
pub fn rust_refusals(output: &Output, is_lone_shader: bool) -> Vec<Diagnostic> {
    let (mut refusals, has_errors) = (Vec::new(), output.errors().next().is_some());
    let mut claim = |names: Vec<&Name>, case| {
        let mut taken = RustNames::default();
        refusals.extend(names.iter().filter_map(|name| taken.claim(name, case, has_errors).err()?));
    };
    let structs = if is_lone_shader { &[] } else { &output.structs[..] };
    let types = structs.iter().map(|it| &it.name).chain(output.shaders.iter().map(|it| &it.name));
    claim(types.collect(), Case::Camel);
    let constants = output.constants.iter().map(|it| &it.name);
    claim(
        constants.filter(|name| !is_lone_shader && !name.text.starts_with('%')).collect(),
        Case::Upper,
    );
    for structure in structs {
        claim(structure.fields.iter().map(|it| &it.name).collect(), Case::Snake);
    }
    for shader in &output.shaders {
        claim(shader.parameters.iter().map(|it| &it.name).collect(), Case::Snake);
    }
    let parameters = output.shaders.iter().flat_map(|shader| &shader.parameters);
    refusals.extend(parameters.filter(|_| is_lone_shader).filter_map(refuse_own_struct));
    refusals
}
