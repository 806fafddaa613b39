//! Forms that bind variables, and the declarations that head a body.

use super::meaning::{Callee, Env};
use super::scope::Referent;
use super::{Argument, Call, Elaborator, Meaning, Values};
use crate::advice::did_you_mean;
use crate::tree::{Literal, Place, Root};
use crate::types::Type;
use crate::{ErrorKind, Form, Warning, advice, macros};

const DECLARATIONS: &[&str] = &[
    "TYPE",
    "UNROLL",
    "PRECISE",
    "SHARED",
    "ALLOW",
    "OPTIMIZE",
    "MAX-TURNS",
    "IGNORE",
    "IGNORABLE",
];

/// The declarations that head `body`, and the forms after them.
pub fn split_declarations(body: &[Form]) -> (&[Form], &[Form]) {
    body.split_at(body.iter().take_while(|form| form.head() == Some("DECLARE")).count())
}

/// The docstring that heads a definition's `body`, and the forms after it.
pub fn split_doc(body: &[Form]) -> (Option<&str>, &[Form]) {
    match body.split_first() {
        Some((doc, rest)) if doc.string().is_some() => (doc.string(), rest),
        _ => (None, body),
    }
}

pub fn specifiers(declarations: &[Form]) -> impl Iterator<Item = &Form> {
    declarations.iter().flat_map(|declaration| &declaration.list().unwrap_or_default()[1..])
}

pub fn declares_unroll(declarations: &[Form]) -> bool {
    specifiers(declarations).any(|specifier| specifier.head() == Some("UNROLL"))
}

impl Elaborator<'_, '_> {
    /// Checks that `name` can name a variable or function.
    pub(super) fn binder<'f>(&mut self, name: &'f Form) -> Option<&'f Form> {
        match name.name() {
            Some("T" | "NIL") => self.error(ErrorKind::Syntax, name, format!("{name} is a :BOOL, and cannot be bound. Choose another name.")),
            Some("&INOUT") => self.error(ErrorKind::Syntax, name, "&INOUT stands once in a function's list of parameters, and nowhere else."),
            Some(keyword) if keyword.starts_with('&') => self.error(ErrorKind::Syntax, name, format!("{keyword} cannot stand here: only a macro has optional, rest and keyword parameters.")),
            Some(_) => Some(name),
            None => self.error(ErrorKind::Syntax, name, format!("{} stands where a name should.", name.brief())),
        }
    }

    /// Refuses a name that one list binds twice.
    pub(super) fn check_distinct<'f>(&mut self, names: impl IntoIterator<Item = &'f Form>) {
        let mut seen = std::collections::BTreeSet::new();
        for name in names {
            if name.symbol().is_some_and(|symbol| !seen.insert((&symbol.name, symbol.home))) {
                self.error::<()>(
                    ErrorKind::Clash,
                    name,
                    format!("{name} is named twice in one list. Rename one."),
                );
            }
        }
    }

    /// The entries of a list like `let`'s, each a name and from `least` to `most` more forms.
    pub(super) fn entries<'f>(
        &mut self,
        list: &'f Form,
        counts: (usize, usize),
        shape: &str,
    ) -> Option<Vec<(&'f Form, &'f [Form])>> {
        self.entries_among(list, list.list(), counts, shape)
    }

    /// As [`entries`](Self::entries), for some of the elements of `list`, if it is one.
    pub(super) fn entries_among<'f>(
        &mut self,
        list: &'f Form,
        entries: Option<&'f [Form]>,
        (least, most): (usize, usize),
        shape: &str,
    ) -> Option<Vec<(&'f Form, &'f [Form])>> {
        let malformed = |form: &Form| {
            format!(
                "{} should be a list of entries, each {shape}, and {} is not one.{}",
                list.brief(),
                form.brief(),
                advice::forms::for_entry(form, shape)
            )
        };
        let entries = entries.or_else(|| self.error(ErrorKind::Syntax, list, malformed(list)))?;
        let entry = |entry: &'f Form| match entry.list() {
            Some([name, rest @ ..])
                if name.symbol().is_some() && (least..=most).contains(&rest.len()) =>
            {
                Some((self.binder(name)?, rest))
            }
            None if least == 0 && entry.symbol().is_some() => Some((self.binder(entry)?, &[][..])),
            _ => self.error(ErrorKind::Syntax, entry, malformed(entry)),
        };
        entries.iter().map(entry).collect()
    }

    /// What a variable called `name` becomes, given its first value.
    pub(super) fn new_variable(
        &mut self,
        name: &Form,
        first: &Argument,
        arrays_by_reference: bool,
    ) -> Meaning {
        match self.draft.data_type(&first.meaning) {
            Some(Type::Array(_)) if arrays_by_reference => self.alias(first.meaning.clone()),
            Some(ty) if !ty.is_unsized() => {
                match self.typer().snapshot(first.meaning.clone(), &first.form) {
                    Meaning::Unknown => Meaning::Unknown,
                    meaning => Meaning::Place(self.draft.named_local(name, &meaning, ty)),
                }
            }
            _ => first.meaning.clone(),
        }
    }

    /// A name for the very thing that `meaning` is.
    pub(super) fn alias(&mut self, meaning: Meaning) -> Meaning {
        if let Meaning::Place(place) = &meaning {
            self.draft.claim(place);
        }
        meaning
    }

    /// The first value of a variable; with no form for it, `NIL`.
    pub(super) fn given_or_nil(&mut self, name: &Form, value: Option<&Form>, env: Env) -> Argument {
        match value {
            Some(value) => self.argument(value, env),
            None => Argument {
                form: name.clone(),
                env,
                meaning: Meaning::Value(self.typer().literal(Literal::Bool(false), name)),
            },
        }
    }

    /// Binds each entry to its first form, each seeing the earlier ones if `in_turn`.
    pub(super) fn bind_all(
        &mut self,
        entries: &[(&Form, &[Form])],
        outer: Env,
        in_turn: bool,
    ) -> Env {
        if !in_turn {
            self.check_distinct(entries.iter().map(|(name, _)| *name));
        }
        entries.iter().fold(outer, |env, (name, rest)| {
            let first = self.given_or_nil(name, rest.first(), if in_turn { env } else { outer });
            let variable = self.new_variable(name, &first, false);
            self.draft.note_first_value(&variable, first);
            self.with_variable(env, name, Referent::Meaning(variable))
        })
    }

    pub(super) fn let_form(&mut self, call: Call, in_turn: bool) -> Values {
        let entries = self.entries(&call.arguments[0], (0, 1), "(NAME VALUE)")?;
        let env = self.bind_all(&entries, call.env, in_turn);
        self.body_forms(&call.arguments[1..], env, call.want)
    }

    pub(super) fn values_form(&mut self, call: Call) -> Values {
        let arguments: Vec<Argument> =
            call.arguments.iter().map(|form| self.argument(form, call.env)).collect();
        self.unused.note_values(&mut self.draft, &arguments, call.want);
        arguments
            .into_iter()
            .map(|argument| {
                Some(argument.meaning).filter(|meaning| !matches!(meaning, Meaning::Unknown))
            })
            .collect()
    }

    pub(super) fn prog1_form(&mut self, call: Call) -> Values {
        let first = self.eval(&call.arguments[0], call.env, call.want.min(1));
        let first = first.map(|values| {
            values.into_iter().map(|value| self.typer().snapshot(value, call.form)).collect()
        });
        self.run(&call.arguments[1..], call.env);
        first
    }

    /// The first `count` values of `form`, all read.
    fn several_values(&mut self, form: &Form, count: usize, env: Env) -> Values {
        let values = self.eval(form, env, count)?;
        if values.len() < count {
            return self.error(
                ErrorKind::NoValue,
                form,
                format!(
                    "{count} values of {} are used, and it gives {}.",
                    form.opening(),
                    values.len()
                ),
            );
        }
        Some(values.into_iter().map(|value| self.draft.settle(value, form)).collect())
    }

    pub(super) fn multiple_value_bind_form(&mut self, call: Call) -> Values {
        let (names, source) =
            (self.entries(&call.arguments[0], (0, 0), "a name")?, &call.arguments[1]);
        self.check_distinct(names.iter().map(|(name, _)| *name));
        let values = self
            .several_values(source, names.len(), call.env)
            .unwrap_or_else(|| vec![Meaning::Unknown; names.len()]);
        let env = names.iter().zip(values).fold(call.env, |env, ((name, _), meaning)| {
            let variable = self.new_variable(
                name,
                &Argument { form: source.clone(), env: call.env, meaning },
                false,
            );
            self.with_variable(env, name, Referent::Meaning(variable))
        });
        self.body_forms(&call.arguments[2..], env, call.want)
    }

    pub(super) fn symbol_macrolet_form(&mut self, call: Call) -> Values {
        let entries = self.entries(&call.arguments[0], (1, 1), "(NAME FORM)")?;
        self.check_distinct(entries.iter().map(|(name, _)| *name));
        let env = entries.iter().fold(call.env, |env, (name, rest)| {
            self.with_variable(env, name, Referent::SymbolMacro(rest[0].clone()))
        });
        self.body_forms(&call.arguments[1..], env, call.want)
    }

    pub(super) fn macrolet_form(&mut self, call: Call) -> Values {
        let entries =
            self.entries(&call.arguments[0], (1, usize::MAX), "(NAME LAMBDA-LIST FORM ...)")?;
        self.check_distinct(entries.iter().map(|(name, _)| *name));
        let mut env = call.env;
        for ((name, _), definition) in entries.iter().zip(call.arguments[0].list()?) {
            if let Err(error) = macros::check(definition.list()?) {
                return self.error(error.kind, definition, error.message);
            }
            env.functions = self.extend(
                env.functions,
                name,
                Referent::Callee(Callee::Macro(definition.clone(), 0)),
                env.home,
            );
        }
        self.body_forms(&call.arguments[1..], env, call.want)
    }

    /// Declarations, then forms.
    pub(super) fn body_forms(&mut self, body: &[Form], env: Env, want: usize) -> Values {
        let (declarations, forms) = split_declarations(body);
        self.declared(declarations, env, false, |this, env| this.progn(forms, env, want))
    }

    /// Runs `body` under `declarations`, which may say `unroll` if they head a loop.
    pub(super) fn declared(
        &mut self,
        declarations: &[Form],
        mut env: Env,
        heads_loop: bool,
        body: impl FnOnce(&mut Self, Env) -> Values,
    ) -> Values {
        let outer = self.draft.modes();
        for specifier in specifiers(declarations) {
            self.declare(specifier, &mut env, heads_loop);
        }
        let values = body(self, env);
        *self.draft.modes_mut() = outer;
        values
    }

    fn declare(&mut self, specifier: &Form, env: &mut Env, heads_loop: bool) -> Option<()> {
        match (specifier.head(), specifier.list().unwrap_or_default()) {
            (Some("TYPE"), [_, ty, names @ ..]) => {
                let ty = self.parse_type(ty, *env)?;
                for name in names {
                    let variable = self.binder(name).map(|name| self.argument_as(name, *env, true));
                    let Some(variable) = variable else { continue };
                    self.typer().expect(&variable, &ty, |ty| format!("{name} is declared to be {ty}"));
                    self.draft.note_stated_type(&variable.meaning);
                }
            }
            (Some("UNROLL"), [_]) if heads_loop => {}
            (Some("UNROLL"), [_]) => return self.error(ErrorKind::Syntax, specifier, "(DECLARE (UNROLL)) heads the body of DOTIMES or DO, or comes before the clauses of LOOP."),
            (Some("MAX-TURNS"), [_, _]) if heads_loop => {}
            (Some("MAX-TURNS"), [_, _]) => return self.error(ErrorKind::Syntax, specifier, "(DECLARE (MAX-TURNS N)) heads the body of DOTIMES or DO, or comes before the clauses of LOOP."),
            (Some("SHARED"), [_, names @ ..]) => return names.iter().try_for_each(|name| self.declare_shared(name, *env)),
            (Some("PRECISE"), [_]) => self.draft.modes_mut().precise = true,
            (Some("ALLOW"), [_, names @ ..]) if !names.is_empty() => names.iter().for_each(|name| self.allow(name)),
            (Some("OPTIMIZE"), [_, qualities @ ..]) => return qualities.iter().try_for_each(|quality| self.declare_safety(quality, env)),
            (Some("IGNORE" | "IGNORABLE"), _) => {}
            (head, _) => {
                let nearest = advice::forms::for_declaration(specifier).unwrap_or_else(|| did_you_mean(head.or(specifier.name()).unwrap_or(""), "", DECLARATIONS));
                let known = "(TYPE TYPE NAME ...), (UNROLL), (MAX-TURNS N), (PRECISE), (SHARED NAME ...), (ALLOW NAME ...), (OPTIMIZE (SAFETY 0)) and (IGNORE NAME ...)";
                return self.error(ErrorKind::Syntax, specifier, format!("{} is no declaration.{nearest} There are {known}.", specifier.brief()));
            }
        }
        Some(())
    }

    fn declare_shared(&mut self, name: &Form, env: Env) -> Option<()> {
        self.binder(name)?;
        match self.argument_as(name, env, true).meaning {
            Meaning::Place(Place { root: Root::Shared(_), .. }) | Meaning::Unknown => Some(()),
            // Apart from any shader, a function's arguments are stand-ins.
            _ if self.draft.signature().stage.is_none() => Some(()),
            _ => {
                let message = format!(
                    "{name} must be a shared array, or a part of one, since the invocations work together in it. Pass one that is declared after &SHARED."
                );
                self.error(ErrorKind::Type, name, message)
            }
        }
    }

    /// One name of `(declare (allow ...))`.
    fn allow(&mut self, name: &Form) {
        if name.keyword() == Some("NON-UNIFORM") {
            self.draft.modes_mut().allows_non_uniform = true;
        } else if name.keyword() == Some("OUT-OF-RANGE") {
            self.draft.modes_mut().allows_out_of_range = true;
        } else if name.keyword() == Some("LONE-LANES") {
            self.draft.modes_mut().allows_lone_lanes = true;
        } else if let Some(warning) =
            self.warning_named(name, "Besides :NON-UNIFORM, :OUT-OF-RANGE and :LONE-LANES, ALLOW")
        {
            self.draft.allow(warning);
        }
    }

    pub(super) fn warning_named(&mut self, name: &Form, asker: &str) -> Option<Warning> {
        Warning::named(name, asker)
            .map_err(|message| self.error::<()>(ErrorKind::UnknownName, name, message))
            .ok()
    }

    fn declare_safety(&mut self, quality: &Form, env: &mut Env) -> Option<()> {
        let level =
            match (quality.head(), quality.list()) {
                (
                    Some("SAFETY"),
                    Some([_, Form { kind: crate::FormKind::Integer(level @ 0..=3), .. }]),
                ) => *level,
                _ => return self.error(
                    ErrorKind::Syntax,
                    quality,
                    format!(
                        "{} cannot be declared: the one quality is (SAFETY N), with N from 0 to 3.",
                        quality.brief()
                    ),
                ),
            };
        env.is_checked = level > 0;
        if level == 0 && self.draft.signature().stage.is_some() && !self.draft.signature().is_unsafe
        {
            let message = "(SAFETY 0) drops the range checks, so the shader must be marked unsafe, by which its author promises to stay in range. \
                           Write `unsafe` before its name; in a library, give it the option :UNSAFE T and write `unsafe` before the library's name.";
            return self.error(ErrorKind::Unsafe, quality, message);
        }
        Some(())
    }
}
