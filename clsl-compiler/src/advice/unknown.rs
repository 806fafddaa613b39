//! A name that nothing defines. What stands around it is tried first, then what it means in other
//! languages, and only then the names that it looks like.

use super::scopes::{bound_elsewhere, path_to};
use super::spelling::{did_you_mean, is_operator, respelt};
use super::{forms, functions, types, variables};
use crate::Form;
use crate::types::Type;

/// The names that can be used at some form.
pub struct Known {
    pub functions: Vec<String>,
    /// The built-in functions of no arguments, which other languages have as variables.
    pub queries: Vec<String>,
    pub variables: Vec<String>,
    pub structs: Vec<String>,
    /// Each slot of those structs, with its accessor.
    pub slots: Vec<(String, String)>,
    /// For a name like `body.position`, the type of the variable `body`.
    pub type_before_dot: Option<Type>,
}

/// A symbol that means nothing where it stands.
pub struct Unknown<'a> {
    pub form: &'a Form,
    /// The top-level forms of the library that it is written in.
    pub definitions: Vec<&'a Form>,
    pub known: Known,
}

const IMPORT: &str = " If a library defines it, import that with :USE.";

fn has(names: &[String], name: &str) -> bool {
    names.iter().any(|other| other == name)
}

/// The name among `known` that has the same words.
fn same_words(name: &str, known: &[String]) -> Option<String> {
    respelt(name, known).map(|known| format!(" Did you mean {known}?"))
}

fn nearest(name: &str, known: &[String]) -> Option<String> {
    Some(did_you_mean(name, "", known)).filter(|advice| !advice.is_empty())
}

impl Unknown<'_> {
    fn name(&self) -> &str {
        self.form.name().unwrap_or_default()
    }

    fn path(&self) -> Vec<&Form> {
        self.definitions.iter().find_map(|whole| path_to(whole, self.form)).unwrap_or_default()
    }

    pub fn as_function(&self) -> String {
        let (name, known, path) = (self.name(), &self.known, self.path());
        let call = path.iter().rev().nth(1).copied();
        let arguments = call.and_then(|call| call.list()?.get(1..)).unwrap_or_default();
        let is_variable = has(&known.variables, name).then(|| {
            format!(
                " {name} is a variable: index an array with (AREF {name} ...), and call a function with (FUNCALL {name} ...)."
            )
        });
        let part = || {
            let [whole] = arguments else { return None };
            let form = variables::part_of(&whole.brief(), name.trim_start_matches('.'), known)?;
            Some(format!(" Write {form}."))
        };
        call.and_then(forms::infix)
            .or_else(|| self.quotation(arguments))
            .or_else(|| same_words(name, &known.functions))
            .or_else(|| self.struct_function())
            .or_else(|| part().filter(|_| is_variable.is_none()))
            .or(is_variable)
            .or_else(|| functions::translation(name, &known.functions))
            .or_else(|| types::for_constructor(name))
            .or_else(|| Some(format!(" Write {}.", variables::built_in(name, known)?)))
            .or_else(|| nearest(name, &known.functions))
            .unwrap_or(IMPORT.into())
    }

    /// For `'max` and `'(1 2 3)`.
    fn quotation(&self, arguments: &[Form]) -> Option<String> {
        let ("QUOTE", [quoted]) = (self.name(), arguments) else { return None };
        match quoted.name() {
            Some(name) => has(&self.known.functions, name)
                .then(|| format!(" Pass a function as (FUNCTION {name}).")),
            None => quoted
                .list()
                .map(|_| format!(" A shader has no lists. An array is #{}.", quoted.brief())),
        }
    }

    /// For a struct's name as its constructor, and for Lisp's copier.
    fn struct_function(&self) -> Option<String> {
        let (name, structs) = (self.name(), &self.known.structs);
        if name.strip_prefix("COPY-").is_some_and(|name| has(structs, name)) {
            return Some(" LET and SETF copy a struct.".into());
        }
        has(structs, name).then(|| match has(&self.known.functions, &format!("MAKE-{name}")) {
            true => format!(" Make one with (MAKE-{name} :SLOT VALUE ...)."),
            false => format!(" {name} is a type: convert to it with (COERCE X {name})."),
        })
    }

    pub fn as_variable(&self) -> String {
        let (name, known, path) = (self.name(), &self.known, self.path());
        // Most who write `x` mean a variable, though it names a function too.
        let is_function = has(&known.functions, name) && (name.len() > 1 || is_operator(name));
        self.by_position(&path)
            .or_else(|| bound_elsewhere(&path, &self.definitions))
            .or_else(|| variables::translation(name, known))
            .or_else(|| same_words(name, &known.variables))
            .or_else(|| {
                is_function.then(|| {
                    format!(
                        " {name} is a function: call it as ({name} ...), or pass it as (FUNCTION {name})."
                    )
                })
            })
            .or_else(|| nearest(name, &known.variables))
            .unwrap_or_else(|| {
                let mend = match path.first().and_then(|definition| definition.head()) {
                    Some("DEFSTRUCT" | "DEFCONSTANT") => "Define it with DEFCONSTANT",
                    Some("DEFUN") => "Bind it with LET, or make it a parameter of the function",
                    _ => "Bind it with LET, or make it a parameter",
                };
                format!(" {mend}. If a library defines it, import that with :USE.")
            })
    }

    /// For a word that is no variable at all, but syntax from elsewhere.
    fn by_position(&self, path: &[&Form]) -> Option<String> {
        let [.., outer, list, _] = path else { return None };
        let (name, parts) = (self.name(), list.list()?);
        let is_head = parts.first()?.span == self.form.span;
        let is_end_clause = outer.list()?.get(2).is_some_and(|third| third.span == list.span);
        let is_in_array_type = [list, outer].iter().any(|form| {
            form.list().and_then(<[Form]>::first).and_then(Form::keyword) == Some("ARRAY")
        });
        Some(match (outer.head(), name) {
            (Some("COND"), "ELSE" | "OTHERWISE" | "DEFAULT") if is_head => {
                " The last clause of COND is (T FORM ...).".into()
            }
            (Some("CASE"), "ELSE" | "DEFAULT" | "_") if is_head => {
                " The last clause of CASE is (OTHERWISE FORM ...).".into()
            }
            (Some("DO" | "DO*"), _) if is_head && is_end_clause && parts.len() > 1 => {
                format!(" The end test stands in a list of its own: ({}).", list.brief())
            }
            (Some("COND"), _) if is_head && has(&self.known.functions, name) && parts.len() > 1 => {
                format!(
                    " A clause is a list that starts with its test: ({} FORM ...).",
                    list.brief()
                )
            }
            _ if matches!(list.head(), Some("TILE-REDUCE" | "TILE-MAP"))
                && has(&self.known.functions, name) =>
            {
                format!(" To pass the function, write (FUNCTION {name}).")
            }
            (_, "*") if is_in_array_type => {
                " For a buffer of any length, leave the length out, as in (:ARRAY :FLOAT).".into()
            }
            _ => return forms::infix(list),
        })
    }

    pub fn as_type(&self) -> String {
        let (name, path) = (self.name(), self.path());
        let entry = path.iter().rev().nth(1).and_then(|entry| entry.list()?.first());
        types::for_type(self.form)
            .or_else(|| same_words(name, &self.known.structs))
            .or_else(|| nearest(name, &self.known.structs))
            .or_else(|| {
                let ty = types::translation(entry?)?;
                Some(format!(" The name comes before its type: ({name} {ty})."))
            })
            .unwrap_or(IMPORT.into())
    }
}
