//! The local names around a point, found from the source alone, so that they are found in any state of it.

use crate::definitions::{Definition, Namespace, elements};
use clsl_compiler::Form;
use clsl_source::Syntax;

/// A name that a form around the point binds.
pub struct Local<'a> {
    pub name: &'a Form,
    pub namespace: Namespace,
    /// The entry that binds it, which for a function is its definition.
    pub entry: &'a Form,
    /// False where the point is before its scope starts.
    pub is_visible: bool,
}

/// Those of the forms in `path`, which hold the byte `at`. Each comes before those that it hides.
pub fn locals<'a>(
    syntax: &'a Syntax,
    path: &[&'a Form],
    at: usize,
    known: &[Definition],
) -> Vec<Local<'a>> {
    let (mut locals, mut guesses) = (Vec::new(), Vec::new());
    // The clauses of a `define_operator!` name its parameters.
    for clause in
        syntax.forms.iter().filter(|form| matches!(form.head(), Some("&UNIFORM" | "&CONSTANT")))
    {
        let entries =
            elements(clause).iter().filter_map(|entry| Some((elements(entry).first()?, entry)));
        locals.extend(entries.map(|(name, entry)| Local {
            name,
            namespace: Namespace::Variable,
            entry,
            is_visible: true,
        }));
    }
    for (depth, form) in path.iter().enumerate() {
        let parts = elements(form);
        let is_past = |form: &Form| syntax.range(form).end <= at;
        let list = |index: usize| parts.get(index).map_or(&[][..], elements);
        let after = |index: usize| parts.get(index).is_some_and(is_past);
        let mut bind = |entries: &'a [Form], namespace, is_visible: &dyn Fn(&Form) -> bool| {
            for entry in entries {
                let name = elements(entry).first().unwrap_or(entry);
                if is_name(name) {
                    locals.push(Local { name, namespace, entry, is_visible: is_visible(entry) });
                }
            }
        };
        match form.head() {
            Some("DEFUN") => list(2).iter().for_each(|entry| add_axes(entry, &mut guesses)),
            Some("DEFINE-SHADER") => list(3).iter().for_each(|entry| add_axes(entry, &mut guesses)),
            _ => {}
        }
        let grandparent = depth.checked_sub(2).map(|above| path[above]);
        let is_local_function = grandparent.is_some_and(|outer| {
            matches!(outer.head(), Some("FLET" | "LABELS" | "MACROLET"))
                && elements(outer).get(1).is_some_and(|list| std::ptr::eq(list, path[depth - 1]))
        });
        let variable = Namespace::Variable;
        match if is_local_function { "LAMBDA" } else { form.head().unwrap_or_default() } {
            "DEFUN" | "DEFTYPE" => bind(list(2), variable, &|_| true),
            "DEFINE-SHADER" => {
                bind(list(3), variable, &|_| true);
                let option = list(2).windows(2).find(|pair| pair[0].keyword() == Some("GENERIC"));
                bind(option.map_or(&[], |pair| elements(&pair[1])), Namespace::Type, &|_| true);
            }
            "LAMBDA" => bind(list(1), variable, &|_| true),
            "LET" | "SYMBOL-MACROLET" => bind(list(1), variable, &|_| after(1)),
            "LET*" => bind(list(1), variable, &is_past),
            "DO" | "DO*" => bind(list(1), variable, &|_| true),
            "DOTIMES" | "DOLIST" => {
                bind(parts.get(1..2).unwrap_or_default(), variable, &|_| after(1))
            }
            "MULTIPLE-VALUE-BIND" | "WITH-SLOTS" => bind(list(1), variable, &|_| after(2)),
            "WITH-DERIVATIVE" => {
                bind(parts.get(1..2).unwrap_or_default(), variable, &|_| after(2));
                bind(list(2), variable, &|_| after(2));
            }
            "FLET" | "MACROLET" => bind(list(1), Namespace::Function, &|_| after(1)),
            "LABELS" => bind(list(1), Namespace::Function, &|_| true),
            "LOOP" => {
                let introduces =
                    |pair: &&[Form]| matches!(pair[0].name(), Some("FOR" | "AS" | "WITH" | "INTO"));
                parts
                    .windows(2)
                    .filter(introduces)
                    .for_each(|pair| bind(&pair[1..], variable, &|_| true));
            }
            "DEFMACRO" => add_nested(list(2), &mut locals),
            "DESTRUCTURING-BIND" => add_nested(list(1), &mut locals),
            // A macro with a body most likely binds some of the names in the lists before that.
            head => {
                let count =
                    known.iter().find(|it| it.name == head).and_then(Definition::before_body);
                if let Some(count) = count.filter(|count| after(*count)) {
                    parts[1..=count]
                        .iter()
                        .for_each(|part| add_nested(elements(part), &mut guesses));
                }
            }
        }
    }
    locals.reverse();
    guesses.retain(|guess| known.iter().all(|it| Some(&*it.name) != guess.name.name()));
    locals.extend(guesses);
    locals
}

fn is_name(form: &Form) -> bool {
    form.name().is_some_and(|name| {
        name.contains(char::is_alphabetic) && !name.starts_with('&') && name != "NIL"
    })
}

/// The names in `(matrix (:array :float (rows columns)))`, each of which is an axis unless it is something else.
fn add_axes<'a>(parameter: &'a Form, locals: &mut Vec<Local<'a>>) {
    if let Some([_, _, lengths]) = elements(parameter).get(1).map(elements) {
        add_nested(std::slice::from_ref(lengths), locals);
    }
}

fn add_nested<'a>(entries: &'a [Form], locals: &mut Vec<Local<'a>>) {
    for entry in entries {
        if is_name(entry) {
            locals.push(Local {
                name: entry,
                namespace: Namespace::Variable,
                entry,
                is_visible: true,
            });
        }
        add_nested(elements(entry), locals);
    }
}
