//! What to say of a name that nothing defines.

use super::scope::Env;
use super::{Elaborator, constant, special, type_syntax};
use crate::names::Namespace;
use crate::{ErrorKind, Form, Symbol, builtins, prelude};

/// Names from Lisp and other shading languages, with what clsl has in their place.
const ELSEWHERE: &[(&[&str], &str)] = &[
    (&["EQ", "EQUAL", "EQUALP", "=="], "Compare numbers with =, and :BOOLs with EQL."),
    (&["!="], "Use /=."),
    (&["FOR", "WHILE", "DOLIST"], "Use DOTIMES, DO or LOOP."),
    (&["ELT", "SVREF", "NTH", "ROW-MAJOR-AREF"], "Use AREF."),
    (&["COERCE"], "Convert with (INT X), (UINT X), (FLOAT X) and their kin."),
    (&["POW"], "Use EXPT."),
    (&["%"], "Use MOD or REM."),
    (&["<<", ">>"], "Use ASH."),
    (&["ATOMIC-ADD"], "Use ATOMIC-INCF."),
    (&["ATOMIC-SUB"], "Use ATOMIC-DECF."),
    (&["WORKGROUP-BARRIER", "SYNCTHREADS"], "Use BARRIER."),
    (&["PRINT", "PRINC", "PRINTF"], "Use (FORMAT T \"~a~%\" X)."),
    (
        &["LIST", "CONS", "CAR", "CDR", "MAPCAR", "APPLY", "GENSYM"],
        "Lists exist only in a macro's body; a shader has arrays, like #(1 2 3).",
    ),
    (
        &["QUOTE", "QUASIQUOTE", "UNQUOTE", "UNQUOTE-SPLICING"],
        "A shader has no symbols or lists as values; quoting belongs in a macro's body.",
    ),
    (&["DECLARE"], "A declaration stands first in the body of a shader, function, LET or loop."),
    (
        &["DEFUN", "DEFMACRO", "DEFCONSTANT", "DEFSTRUCT", "DEFINE-SHADER"],
        "It stands only at the top of a library or before a shader. Inside one, use FLET, MACROLET or LET.",
    ),
];

/// Rust's number types, with clsl's.
const RUST_TYPES: &[(&str, &str)] = &[
    ("I8", "INT8"),
    ("U8", "UINT8"),
    ("I16", "INT16"),
    ("U16", "UINT16"),
    ("I32", "INT"),
    ("U32", "UINT"),
    ("I64", "INT64"),
    ("U64", "UINT64"),
    ("F16", "HALF"),
    ("F32", "FLOAT"),
    ("F64", "DOUBLE"),
    ("USIZE", "UINT"),
];

/// The type's keyword that `name` most likely stands for, as a sentence that follows another.
pub fn nearest_type(name: &str) -> String {
    match RUST_TYPES.iter().find(|(rust, _)| *rust == name) {
        Some((_, keyword)) => format!(" Did you mean :{keyword}?"),
        None => did_you_mean(name, ":", type_syntax::keywords()),
    }
}

/// What to say of an unknown name that is like no known one.
fn last_advice(namespace: Namespace, name: &str) -> String {
    match (namespace, name, name.rsplit_once('.')) {
        (Namespace::Variable, "TRUE" | "FALSE", _) => " The two :BOOLs are T and NIL.".into(),
        (Namespace::Variable, _, Some((_, part @ ("X" | "Y" | "Z" | "W")))) => {
            format!(" A component is a call: ({part} VECTOR).")
        }
        (Namespace::Variable, _, Some((_, slot))) => {
            format!(" A slot is a call, named after its struct: (STRUCT-{slot} VALUE).")
        }
        (Namespace::Variable, ..) => {
            " If the same LET binds it, use LET*; if a library defines it, import that with :USE."
                .into()
        }
        (Namespace::Type, ..) if RUST_TYPES.iter().any(|(rust, _)| *rust == name) => {
            nearest_type(name)
        }
        _ => " If a library defines it, import that with :USE.".into(),
    }
}

/// The candidate that `name` is most likely a slip for, as a sentence that follows another.
pub fn did_you_mean(
    name: &str,
    prefix: &str,
    candidates: impl IntoIterator<Item = impl AsRef<str>>,
) -> String {
    let allowed = (name.len() / 3).clamp(1, 3);
    let scored = candidates.into_iter().filter(|candidate| {
        name.len() < 100 && candidate.as_ref().len().abs_diff(name.len()) <= allowed
    });
    let scored = scored.map(|candidate| {
        (strsim::osa_distance(name, candidate.as_ref()), candidate.as_ref().to_owned())
    });
    match scored
        .filter(|(distance, _)| (1..=allowed).contains(distance) && *distance < name.len())
        .min()
    {
        Some((_, candidate)) => format!(" Did you mean {prefix}{candidate}?"),
        None => String::new(),
    }
}

impl Elaborator<'_, '_> {
    pub(super) fn unknown_name<T>(
        &mut self,
        namespace: Namespace,
        form: &Form,
        symbol: &Symbol,
        env: Env,
    ) -> Option<T> {
        let (names, name) = (&self.context.names, &*symbol.name);
        if names.has_broken_import(symbol.home) {
            return self.already_refused();
        }
        let (noun, other) = match namespace {
            Namespace::Function => ("function", Namespace::Variable),
            Namespace::Variable => ("variable", Namespace::Function),
            Namespace::Type => ("type", Namespace::Type),
        };
        let owner =
            names.importers_of(namespace, symbol).first().and_then(|owner| names.library(*owner));
        let elsewhere = ELSEWHERE
            .iter()
            .find(|(names, _)| namespace == Namespace::Function && names.contains(&name));
        let nearest = did_you_mean(name, "", self.candidates(namespace, symbol, env));
        let advice = if let Some(owner) = owner {
            format!(
                " The library {} has one, but a name that starts with % is private.",
                owner.name
            )
        } else if let Some((_, advice)) = elsewhere {
            format!(" {advice}")
        } else if namespace == Namespace::Type
            && type_syntax::keywords().iter().any(|keyword| keyword == name)
        {
            format!(" Did you mean :{name}?")
        } else if namespace == Namespace::Type
            || !self.candidates(other, symbol, env).iter().any(|candidate| candidate == name)
        {
            if nearest.is_empty() { last_advice(namespace, name) } else { nearest }
        } else if namespace == Namespace::Function {
            format!(
                " {name} is a variable: index an array with (AREF {name} ...), and call a function with (FUNCALL {name} ...)."
            )
        } else {
            format!(
                " {name} is a function: call it as ({name} ...), or pass it as (FUNCTION {name})."
            )
        };
        self.error(
            ErrorKind::UnknownName,
            form,
            format!("there is no {noun} named {name}.{advice}"),
        )
    }

    fn candidates(&self, namespace: Namespace, symbol: &Symbol, env: Env) -> Vec<String> {
        let mut candidates = self.context.names.visible(namespace, symbol.home);
        match namespace {
            Namespace::Function => {
                let rows =
                    builtins::TABLES.iter().flat_map(|(_, rows)| rows.iter().map(|row| row.name));
                let specials =
                    special::TABLES.iter().flat_map(|(_, rows)| rows.iter().map(|row| row.name));
                candidates.extend(
                    rows.chain(specials).filter(|name| !name.starts_with('%')).map(String::from),
                );
                candidates.extend(prelude::names().chain(self.names_in(env.functions)));
            }
            Namespace::Variable => candidates
                .extend(constant::given_names().into_iter().chain(self.names_in(env.variables))),
            Namespace::Type => {}
        }
        candidates
    }
}
