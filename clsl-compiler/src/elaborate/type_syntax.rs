//! Types as they are written, and as Rust sees them.

use super::meaning::Env;
use super::{Call, Elaborator, Meaning, Values};
use crate::advice;
use crate::infer::Class;
use crate::names::Namespace;
use crate::output::DataType;
use crate::tree::Literal;
use crate::types::{Length, Shape, Type, named_type};
use crate::{ErrorKind, Form, FormKind};
use clsl_ir::Scalar;

/// `form` without the quote that Lisp would want before a type or a list of lengths.
pub fn unquoted(form: &Form) -> &Form {
    match form.list() {
        Some([_, quoted]) if form.head() == Some("QUOTE") => quoted,
        _ => form,
    }
}

/// The type of an array's innermost elements, as it is written.
fn element_form(ty: &Form) -> &Form {
    match ty.list() {
        Some([head, element, ..]) if head.keyword() == Some("ARRAY") => element_form(element),
        _ => ty,
    }
}

impl Elaborator<'_, '_> {
    /// An array with no length has [`Length::Any`], which only some uses allow.
    pub(super) fn parse_type(&mut self, form: &Form, env: Env) -> Option<Type> {
        if let Some(message) = advice::types::misplaced_image(form) {
            return self.error(ErrorKind::Type, form, message);
        }
        let ty = match (&form.kind, form.list().unwrap_or_default()) {
            (FormKind::Keyword(name), _) => match named_type(name) {
                Some((scalar, shape)) => Type::Number(scalar.into(), shape),
                None => {
                    return self.error(
                        ErrorKind::UnknownName,
                        form,
                        format!("there is no type {form}.{}", advice::types::for_type(form).unwrap_or_default()),
                    );
                }
            },
            (FormKind::Symbol(symbol), _) => match self.global(Namespace::Type, form, symbol)? {
                Some(global) => Type::Struct(self.structure(global.item, form)?),
                None => return self.unknown_name(Namespace::Type, form, symbol, env),
            },
            (_, [head, element, size]) if head.keyword() == Some("VEC") && size.keyword().is_none() => match (
                self.parse_type(element, env)?,
                self.length(size, env)?,
            ) {
                (Type::Number(scalar, Shape::SCALAR), Length::Fixed(size @ 2..=4)) => {
                    Type::Number(scalar, Shape::vector(size))
                }
                _ => return self.error(
                    ErrorKind::Type,
                    form,
                    "a vector has 2, 3 or 4 components of a scalar type. For more, use an array.",
                ),
            },
            (_, [head, element, lengths @ ..])
                if head.keyword() == Some("ARRAY") && lengths.len() < 2 && lengths.iter().all(|length| length.keyword().is_none()) =>
            {
                let element = self.sized_type(element, env);
                let axes = lengths
                    .first()
                    .map_or(Some(vec![Length::Any]), |lengths| self.axes(lengths, env));
                self.typer().array_type(element?, axes?, form)?
            }
            _ => {
                let kinds = " A type is a keyword like :FLOAT or :VEC3, a struct's name, (:VEC TYPE N), (:ARRAY TYPE N) or (:ARRAY TYPE (N M ...)).";
                let advice = advice::types::for_type(form).unwrap_or(kinds.into());
                return self.error(ErrorKind::Syntax, form, format!("{} is no type.{advice}", form.brief()));
}
        };
        Some(ty)
    }

    pub(super) fn sized_type(&mut self, form: &Form, env: Env) -> Option<Type> {
        let ty = self.parse_type(form, env)?;
        if ty.is_unsized() {
            return self.error(ErrorKind::Type, form, format!("{} needs a length here: only a whole storage buffer, or a function's parameter, may leave it out.", form.brief()));
        }
        Some(ty)
    }

    /// One length, or a list of them. A list headed by a function's name is one length.
    fn axes(&mut self, form: &Form, env: Env) -> Option<Vec<Length>> {
        let Some(parts @ [head, ..]) = form.list() else {
            return self.lengths(std::slice::from_ref(form), env);
        };
        let callee =
            head.symbol().map_or(Some(None), |symbol| self.find_callee(head, symbol, env))?;
        // `(w h)` is two lengths where W is a parameter, though there is a function W too.
        let is_parameter =
            head.symbol().is_some_and(|symbol| self.scopes.find(env.variables, symbol).is_some());
        let is_call = callee.is_some_and(|callee| !(is_parameter && callee.is_place()));
        self.lengths(if is_call { std::slice::from_ref(form) } else { parts }, env)
    }

    pub(super) fn lengths(&mut self, forms: &[Form], env: Env) -> Option<Vec<Length>> {
        forms.iter().map(|form| self.length(form, env)).collect::<Vec<_>>().into_iter().collect()
    }

    /// A type whose bytes Rust shares, so that it holds no `:bool`.
    pub(super) fn check_storable(&mut self, ty: &Type, form: &Form, holder: &str) -> Option<()> {
        let Some(leaf) = ty.bool_leaf() else { return Some(()) };
        let form = element_form(form);
        let slot = match leaf.path.rsplit_once('.') {
            Some((_, slot)) => format!(", and the slot {slot} of {form} is one"),
            None => String::new(),
        };
        self.error(ErrorKind::Type, form, format!("{holder} cannot hold a :BOOL, which has no fixed bytes on a GPU{slot}. Use a :UINT of 0 or 1."))
    }

    pub(super) fn check_fixed(&mut self, ty: &Type, form: &Form, holder: &str) -> Option<()> {
        if ty.has_axis(|length| matches!(length, Length::Specialized(_))) {
            return self.error(ErrorKind::NotConstant, form, format!("the lengths in {holder} are part of a Rust type, so they cannot depend on a &CONSTANT. Use a DEFCONSTANT, or a storage buffer with no length, like (:ARRAY :FLOAT)."));
        }
        Some(())
    }

    /// `ty` as Rust has it, with `scalar` in place of its own if one is given.
    pub(super) fn rust_type(&self, ty: &Type, scalar: Option<Scalar>) -> DataType {
        match (ty, ty.element()) {
            (_, Some((element, length))) => {
                DataType::Array(Box::new(self.rust_type(&element, scalar)), length.least() as u32)
            }
            (Type::Number(var, _), _) => {
                DataType::Scalar(scalar.unwrap_or(self.draft.types().scalar(*var)))
            }
            (Type::Struct(definition), _) => {
                DataType::Struct(definition.library, definition.name.to_string())
            }
            (Type::Array(_) | Type::Image(_), _) => DataType::Unknown,
        }
    }

    pub(super) fn the_form(&mut self, call: Call) -> Values {
        let (ty, value) = (
            self.parse_type(&call.arguments[0], call.env),
            self.argument_as(&call.arguments[1], call.env, true),
        );
        self.typer().expect(&value, &ty?, |ty| format!("THE says that this is {ty}"))?;
        self.draft.note_stated_type(&value.meaning);
        Some(vec![value.meaning])
    }

    pub(super) fn bitcast_form(&mut self, call: Call) -> Values {
        let (ty, argument) = (
            self.parse_type(unquoted(&call.arguments[0]), call.env),
            self.argument(&call.arguments[1], call.env),
        );
        let target = ty?
            .number()
            .and_then(|(var, shape)| Some((var.stated()?, shape)))
            .filter(|(scalar, shape)| *scalar != Scalar::Bool && !shape.is_matrix());
        let Some((to, shape)) = target else {
            return self.error(
                ErrorKind::Type,
                &call.arguments[0],
                "BITCAST gives a number or a vector of numbers.",
            );
        };
        let alike: Vec<Scalar> =
            Scalar::ALL[1..].iter().copied().filter(|scalar| scalar.size() == to.size()).collect();
        let value = match argument.meaning {
            Meaning::Value(value)
                if [Shape::SCALAR, self.draft.number(value).1].contains(&shape)
                    && self.draft.restrict(self.draft.number(value).0, Class::of(&alike)) =>
            {
                value
            }
            _ => {
                return self.typer().wrong_type(
                    &argument,
                    &format!(
                        "BITCAST to {} takes as many numbers of {} bits",
                        call.arguments[0],
                        to.size() * 8
                    ),
                    "",
                );
            }
        };
        if let Some(Literal::Integer(0..)) = self.draft.notes(value).literal {
            self.draft.unify(self.draft.number(value).0, clsl_ir::Num::unsigned_type(to).into());
        }
        let result = self.typer().apply_named("%BITCAST", call.form, &[argument])?;
        self.draft.unify(self.draft.number(result).0, to.into());
        Some(vec![Meaning::Value(result)])
    }
}
