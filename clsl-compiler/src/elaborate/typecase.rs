//! `typecase`, which chooses a clause when the shader is compiled, and the names of classes of types.

use super::meaning::Env;
use super::type_syntax::TypeName;
use super::{Call, Elaborator, Values};
use crate::infer::{Class, Var};
use crate::names::{Lookup, Namespace};
use crate::types::{Length, Shape, Type};
use crate::{ErrorKind, Form, FormKind};

const CLASSES: [(&str, Class); 5] = [
    ("NUMBER", Class::NUMBERS),
    ("FLOAT", Class::FLOATS),
    ("INTEGER", Class::INTEGERS),
    ("SIGNED-BYTE", Class::INTEGERS.without(Class::UNSIGNED)),
    ("UNSIGNED-BYTE", Class::UNSIGNED),
];

/// Of a type whose scalar is not settled: those that it may be for a clause to match. A struct's
/// counts as any.
type Matching = Class;

const NEVER: Matching = Class::of(&[]);

fn when(test: bool) -> Matching {
    if test { Class::ANY } else { NEVER }
}

impl Elaborator<'_, '_> {
    /// The class that `form` names, unless a library or the shader has a type of that name.
    pub(super) fn class_named(&self, form: &Form, env: Env) -> Option<Class> {
        let (_, class) = CLASSES.iter().find(|(name, _)| form.name() == Some(name))?;
        (!self.names_type(form, env)).then_some(*class)
    }

    fn names_type(&self, form: &Form, env: Env) -> bool {
        form.symbol().is_some_and(|symbol| {
            self.scopes.find(env.types, symbol).is_some()
                || !matches!(self.globals.names().lookup(Namespace::Type, symbol), Lookup::Missing)
        })
    }

    pub(super) fn typecase_form(&mut self, call: Call, must_match: bool) -> Values {
        let (key, clauses) = call.arguments.split_first()?;
        let ty = self.key_type(key, call)?;
        for clause in clauses {
            let Some([pattern, body @ ..]) = clause.list() else {
                let message = format!(
                    "a clause of {} is a list, of a type and then its forms; {} is not.",
                    call.name(),
                    clause.brief()
                );
                return self.error(ErrorKind::Syntax, clause, message);
            };
            let matching = self.matching(pattern, &ty, call.env)?;
            if ty.innermost_number().map_or(matching != NEVER, |var| self.decide(var, matching)) {
                return self.progn(body, call.env, call.want);
            }
        }
        if !must_match && call.want == 0 {
            return Some(Vec::new());
        }
        let message = format!(
            "no clause of this {} is for {}, which is {}. Add one{}.",
            call.name(),
            key.brief(),
            self.draft.types().spell(&ty),
            if must_match { "" } else { ", since its value is used" }
        );
        self.error(ErrorKind::Type, call.form, message)
    }

    /// The key may be a type's name, if it is no variable's.
    fn key_type(&mut self, key: &Form, call: Call) -> Option<Type> {
        let is_variable = key.symbol().is_some_and(|symbol| {
            self.scopes.find(call.env.variables, symbol).is_some()
                || self.scopes.find_introduced(call.env.variables, symbol).is_some()
                || !matches!(
                    self.globals.names().lookup(Namespace::Variable, symbol),
                    Lookup::Missing
                )
        });
        if !is_variable && (key.keyword().is_some() || self.names_type(key, call.env)) {
            return self.parse_type(key, call.env);
        }
        let value = self.argument_as(key, call.env, true);
        self.draft.data_type(&value.meaning).or_else(|| {
            let need = format!("{} takes a number, an array or a struct", call.name());
            self.typer().wrong_type(&value, &need, "")
        })
    }

    /// Whether `var` is among `matching`. A literal's is if its default is, and is then held to that answer.
    fn decide(&mut self, var: Var, matching: Matching) -> bool {
        let is_among = matching.contains(self.draft.types().scalar(var));
        self.draft.restrict(var, if is_among { matching } else { Class::ANY.without(matching) });
        is_among
    }

    fn matching(&mut self, pattern: &Form, ty: &Type, env: Env) -> Option<Matching> {
        if let Some(class) = self.class_named(pattern, env) {
            return Some(if matches!(ty, Type::Number(_, Shape::SCALAR)) { class } else { NEVER });
        }
        let (parts, is_vector) =
            (pattern.list().unwrap_or_default(), ty.number().is_some_and(|it| it.1.is_vector()));
        let head = parts.first().unwrap_or(pattern);
        if let Some(symbol) = head.symbol()
            && let Some(named) = self.type_named(head, symbol, env)?
        {
            let TypeName::Defined(item) = named else {
                return self.matching_type(pattern, ty, env);
            };
            let call = if parts.is_empty() {
                pattern.with_kind(FormKind::List([head.clone()].into()))
            } else {
                pattern.clone()
            };
            let expansion = self.expand_type(item, &call, env)?;
            return self.deeper(pattern, |this| this.matching(&expansion, ty, env));
        }
        match (head.name(), head.keyword(), parts) {
            (Some("T" | "OTHERWISE" | "*"), _, []) => Some(Class::ANY),
            (Some("VECTOR"), _, []) => Some(when(is_vector)),
            (Some("ARRAY"), _, []) => Some(when(matches!(ty, Type::Array(_)))),
            (Some("OR"), _, [_, choices @ ..]) => choices
                .iter()
                .try_fold(NEVER, |all, choice| Some(all.with(self.matching(choice, ty, env)?))),
            (_, Some("VEC"), [_, scalar, size]) => {
                let size = self.open_length(size, env, None).or_else(|| self.length(size, env))?;
                match ty
                    .element()
                    .filter(|(_, length)| is_vector && (size.takes_any() || size == *length))
                {
                    Some((component, _)) => self.matching(scalar, &component, env),
                    None => Some(NEVER),
                }
            }
            (_, Some("ARRAY"), [_, element, lengths @ ..]) if lengths.len() < 2 => {
                let axes = lengths
                    .first()
                    .map_or(Some(vec![Length::Any]), |it| self.axes(it, env, None))?;
                let inner = axes.iter().try_fold(ty, |ty, wanted| match ty {
                    Type::Array(array) if wanted.takes_any() || *wanted == array.length => {
                        Some(&array.element)
                    }
                    _ => None,
                });
                inner.map_or(Some(NEVER), |inner| self.matching(element, inner, env))
            }
            _ => self.matching_type(pattern, ty, env),
        }
    }

    fn matching_type(&mut self, pattern: &Form, ty: &Type, env: Env) -> Option<Matching> {
        let wanted = self.settled_type(pattern, env)?;
        let Some(var) = wanted.innermost_number() else {
            return Some(when(self.draft.unify_types(&wanted, ty)));
        };
        let is_alike = self.draft.unify_types(&wanted, &ty.with_scalar(|_| var));
        Some(if is_alike { self.draft.types().class(var) } else { NEVER })
    }
}
