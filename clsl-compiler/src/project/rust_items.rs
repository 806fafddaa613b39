//! The names of a library's Rust items, and what Rust can have no item for.

use crate::output::{DataType, Name, Output, Parameter, Shader, TypeArgument};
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
pub fn own_struct_refusal(parameter: &Name, ty: &DataType) -> Option<Diagnostic> {
    let DataType::Struct(LibraryId::ROOT, name) = ty.innermost() else { return None };
    let message = format!(
        "Rust has no type for {}, since a DEFSTRUCT inside define_shader! is for the shader's \
         own variables. Move {name} into a define_library!, and import that with :USE.",
        parameter.text
    );
    Some(Diagnostic::new(ErrorKind::Type, parameter.span, message))
}

/// For what has another type in each instance, and not just by being a type parameter.
pub fn uncommon_type_refusal(name: &Name) -> Diagnostic {
    let message = format!(
        "Rust has no one way to write the types that {} has. Make each of them a type parameter, or an array or a vector of one, with the same lengths.",
        name.text
    );
    Diagnostic::new(ErrorKind::Type, name.span, message)
}

/// What the macros refuse as they write the Rust items of `output`, for a tool that writes none.
pub fn rust_refusals(output: &Output, is_lone_shader: bool) -> Vec<Diagnostic> {
    let (mut refusals, has_errors) = (Vec::new(), output.errors().next().is_some());
    let mut claim = |names: Vec<&Name>, case| {
        let mut taken = RustNames::default();
        refusals.extend(names.iter().filter_map(|name| taken.claim(name, case, has_errors).err()?));
    };
    let shaders =
        || output.shaders.chunk_by(|a, b| a.name.span == b.name.span && a.name.text == b.name.text);
    let mut types = Vec::new();
    if !is_lone_shader {
        types.extend(output.structs.iter().map(|it| it.name.clone()));
        types.extend(output.types.iter().map(|it| it.name.clone()));
        let constants = output.constants.iter().map(|it| &it.name);
        claim(constants.filter(|name| !name.text.starts_with('%')).collect(), Case::Upper);
        for structure in &output.structs {
            claim(structure.fields.iter().map(|it| &it.name).collect(), Case::Snake);
        }
    }
    for Shader { name, parameters, type_arguments, .. } in shaders().map(|instances| &instances[0])
    {
        // Each type parameter has a trait.
        let traits = type_arguments.iter().map(|TypeArgument { parameter, .. }| Name {
            text: format!("{}-{}", name.text, parameter.text),
            span: parameter.span,
        });
        types.extend([name.clone()].into_iter().chain(traits));
        claim(parameters.iter().map(|it| &it.name).collect(), Case::Snake);
    }
    claim(types.iter().collect(), Case::Camel);
    for instances in shaders() {
        let parameters = instances[0].parameters.iter().enumerate();
        for (index, Parameter { name, .. }) in parameters {
            let types = instances.iter().map(|it| it.parameters.get(index)?.kind.data());
            let Some(types) = types.collect::<Option<Vec<_>>>() else { continue };
            refusals.extend(own_struct_refusal(name, &types[0]).filter(|_| is_lone_shader));
            if refusals.is_empty() && !has_errors && !has_one_spelling(instances, &types) {
                refusals.push(uncommon_type_refusal(name));
            }
        }
    }
    refusals
}

/// Whether `types`, one for each instance, differ only by being a type parameter or its gradient, or arrays of one.
fn has_one_spelling(instances: &[Shader], types: &[DataType]) -> bool {
    let is_parameter = |index: usize| {
        let argument = |shader: &Shader| shader.type_arguments.get(index).map(|it| it.ty.clone());
        let pairs = || instances.iter().map(argument).zip(types);
        pairs().all(|(own, ty)| own.as_ref() == Some(ty))
            || pairs().all(|(own, ty)| own.and_then(|it| it.gradient()).as_ref() == Some(ty))
    };
    let element = |ty: &DataType| match (ty, &types[0]) {
        (DataType::Array(element, own), DataType::Array(_, length)) if own == length => {
            Some((**element).clone())
        }
        _ => None,
    };
    types.iter().all(|ty| *ty == types[0])
        || (0..instances[0].type_arguments.len()).any(is_parameter)
        || (types.iter().map(element).collect::<Option<Vec<_>>>())
            .is_some_and(|elements| has_one_spelling(instances, &elements))
}
