//! `setf` and its kin. A place's subforms run once, left to right, before the new value's.

use super::scope::{Binding, Callee, Env};
use super::value::component;
use super::{Argument, Call, Elaborator, Meaning, Values};
use crate::infer::Class;
use crate::tree::{Literal, Place, Root};
use crate::types::{Shape, Type};
use crate::{ErrorKind, Form};
use clsl_ir::{Access, Scalar};

/// A place whose subforms have run.
pub struct Target {
    form: Form,
    pub kind: TargetKind,
}

pub enum TargetKind {
    Place(Place),
    Swizzle(Place, Vec<u32>),
    /// A byte of an integer place.
    Byte(Argument, Box<Target>),
}

/// The variable that a place's form starts from.
pub fn base_form(form: &Form) -> &Form {
    match (form.head(), form.list()) {
        (Some("THE" | "LDB"), Some([_, _, inner])) | (_, Some([_, inner, ..])) => base_form(inner),
        _ => form,
    }
}

impl Elaborator<'_, '_> {
    pub(super) fn target(&mut self, form: &Form, env: Env) -> Option<Target> {
        let kind = self.deeper(form, |this| this.target_kind(form, env))?;
        Some(Target { form: form.clone(), kind })
    }

    fn target_kind(&mut self, form: &Form, env: Env) -> Option<TargetKind> {
        let is_place = match (form.symbol(), form.list()) {
            (Some(symbol), _) => match self.local_binding(env.variables, symbol) {
                Some(Binding::SymbolMacro(expansion)) => {
                    return Some(self.target(&expansion, env)?.kind);
                }
                _ => true,
            },
            (_, Some([head, arguments @ ..])) => match (self.callee(head, form, env)?, arguments) {
                (Callee::Macro(definition, skip), _) => {
                    let expansion = self.expand_macro(
                        &definition,
                        skip,
                        Call { form, arguments, env, want: 1 },
                    )?;
                    return Some(self.target(&expansion, env)?.kind);
                }
                (Callee::Primitive(row), [byte, integer]) if row.name == "LDB" => {
                    return Some(TargetKind::Byte(
                        self.argument(byte, env),
                        Box::new(self.target(integer, env)?),
                    ));
                }
                (callee, _) => callee.is_place(),
            },
            _ => false,
        };
        match if is_place { self.single(form, env)? } else { Meaning::Unknown } {
            Meaning::Place(place) if !self.is_temporary(&place) => Some(TargetKind::Place(place)),
            Meaning::Swizzle(place, components) if !self.is_temporary(&place) => Some(TargetKind::Swizzle(place, components)),
            Meaning::SwizzleElement(element) if !self.is_temporary(&element.vector) => self.element_place(&element, form).map(TargetKind::Place),
            Meaning::Place(_) | Meaning::Swizzle(..) | Meaning::SwizzleElement(_) => {
                let message = format!("{} is part of a value that no variable holds, so a write to it would be lost. Write to the place that it came from.", form.brief());
                self.error(ErrorKind::LostWrite, form, message)
            }
            Meaning::Value(_) if self.names_constant(base_form(form), env) => {
                self.error(ErrorKind::Access, form, format!("{} is a constant, and cannot be written. Copy it with LET, and change the copy.", base_form(form)))
            }
            _ => {
                let places = "a variable, or an element, slot, component, swizzle or byte of one";
                let advice = if form.head() == Some("VALUES") { " Take several values with MULTIPLE-VALUE-BIND." } else { "" };
                self.error(ErrorKind::Syntax, form, format!("{} is not a place that holds data. A place is {places}.{advice}", form.brief()))
            }
        }
    }

    pub(super) fn check_writable(&mut self, place: &Place, form: &Form) -> Option<()> {
        let why = match place.root {
            Root::Buffer(index)
                if self.body.signature.bindings[index as usize].access == Access::Read =>
            {
                Some(
                    "is a storage buffer of :STORAGE :READ, so the shader may read it but not write it. To write it, declare it :STORAGE :READ-WRITE",
                )
            }
            Root::Uniform(_) => Some(
                "is a plain uniform, which the shader may read but not write. Copy it with LET, or make it a buffer of :STORAGE :READ-WRITE",
            ),
            Root::Local(local) => self.body.local(local).frozen,
            Root::Buffer(_) | Root::Shared(_) => None,
        };
        why.map_or(Some(()), |why| {
            self.error(
                ErrorKind::Access,
                base_form(form),
                format!("{} {why}.", self.body.root(place.root).0),
            )
        })
    }

    fn target_value(&mut self, target: &Target, for_update: bool, env: Env) -> Argument {
        let meaning = match &target.kind {
            TargetKind::Place(place) if place.ty.number().is_some() => {
                Meaning::Value(self.load(place, for_update, &target.form))
            }
            TargetKind::Place(place) => self.snapshot(Meaning::Place(place.clone()), &target.form),
            TargetKind::Swizzle(place, components) => {
                Meaning::Value(self.load_swizzle(place, components, for_update, &target.form))
            }
            TargetKind::Byte(byte, integer) => {
                let operands = [byte.clone(), self.target_value(integer, for_update, env)];
                self.apply_named("LDB", &target.form, &operands)
                    .map_or(Meaning::Unknown, Meaning::Value)
            }
        };
        Argument { form: target.form.clone(), env, meaning }
    }

    /// Stores a settled `value`, on behalf of `form`.
    pub(super) fn store(&mut self, target: &Target, value: &Argument, form: &Form) -> Option<()> {
        let need = |ty| format!("{} holds {ty}", target.form.brief());
        match &target.kind {
            TargetKind::Place(place) if place.ty.is_unsized() => self.error(
                ErrorKind::Type,
                &target.form,
                format!(
                    "{} has no fixed length, so it cannot be written whole. Write its elements.",
                    target.form.brief()
                ),
            ),
            TargetKind::Place(Place { ty: Type::Number(var, _), .. })
                if var.stated() == Some(Scalar::Bool)
                    && self.lacks_first_value(&target.form, value) =>
            {
                let need =
                    format!("{0} is bound with no value, so it is the :BOOL NIL", target.form);
                let advice = format!(
                    " Give it a first value of the type that it will hold, as in ({} 0).",
                    target.form
                );
                self.wrong_type(value, &need, &advice)
            }
            TargetKind::Place(place) => {
                self.check_writable(place, &target.form)
                    .and(self.expect(value, &place.ty, need))?;
                self.write(place, &value.meaning, false, form);
                Some(())
            }
            TargetKind::Swizzle(_, components)
                if (1..components.len())
                    .any(|index| components[..index].contains(&components[index])) =>
            {
                self.error(
                    ErrorKind::Syntax,
                    &target.form,
                    format!(
                        "{} names one component twice, so it cannot be written.",
                        target.form.brief()
                    ),
                )
            }
            TargetKind::Swizzle(place, components) => {
                let ty = Type::Number(place.ty.number()?.0, Shape::vector(components.len() as u32));
                self.check_writable(place, &target.form).and(self.expect(value, &ty, need))?;
                for (from, to) in (0..).zip(components) {
                    let part = self.components(value, &[from], form)?;
                    self.write(&component(place, *to), &part, false, form);
                }
                Some(())
            }
            TargetKind::Byte(byte, integer) => {
                let operands =
                    [value.clone(), byte.clone(), self.target_value(integer, true, value.env)];
                let meaning = Meaning::Value(self.apply_named("DPB", &target.form, &operands)?);
                self.store(integer, &Argument { meaning, ..value.clone() }, form)
            }
        }
    }

    /// Whether `name` was bound as in `(let (name) ...)`, and `value` is no `:bool`.
    fn lacks_first_value(&self, name: &Form, value: &Argument) -> bool {
        let is_bool = |ty: &Type| {
            ty.number().is_some_and(|(var, _)| self.body.types.class(var) == Class::BOOL)
        };
        let Some(symbol) = name.symbol() else { return false };
        self.data_type(&value.meaning).is_some_and(|ty| !is_bool(&ty))
            && matches!(self.local_binding(value.env.variables, symbol),
                Some(Binding::Variable(_, first)) if first.0.symbol() == Some(symbol))
    }

    fn pairs<'f>(&mut self, call: Call<'f>) -> Option<&'f [[Form; 2]]> {
        match call.arguments.as_chunks() {
            (pairs, []) => Some(pairs),
            (_, [last, ..]) => self.error(
                ErrorKind::Syntax,
                call.form,
                format!(
                    "{} takes pairs of a place and a value, and {} has no value.",
                    call.name(),
                    last.brief()
                ),
            ),
        }
    }

    pub(super) fn setf_form(&mut self, call: Call) -> Values {
        let mut last = Some(Vec::new());
        for [place, value] in self.pairs(call)? {
            if call.name() == "SETQ" && place.symbol().is_none() {
                return self.error(
                    ErrorKind::Syntax,
                    place,
                    format!("SETQ sets a variable. For {}, use SETF.", place.brief()),
                );
            }
            let (target, value) = (self.target(place, call.env), self.argument(value, call.env));
            last = target
                .and_then(|target| self.store(&target, &value, call.form))
                .map(|()| vec![value.meaning]);
        }
        last
    }

    /// Stores each value, all of which were read before any is stored.
    pub(super) fn store_all(
        &mut self,
        assignments: Vec<(Option<Target>, Argument)>,
        form: &Form,
    ) -> Values {
        let stored: Vec<Option<()>> = assignments
            .into_iter()
            .map(|(target, value)| self.store(&target?, &value, form))
            .collect();
        stored.into_iter().collect::<Option<()>>().map(|()| Vec::new())
    }

    /// A place, and a copy of the value that it is to be given.
    pub(super) fn assignment(
        &mut self,
        place: &Form,
        value: &Form,
        env: Env,
    ) -> (Option<Target>, Argument) {
        let (target, mut value) = (self.target(place, env), self.argument(value, env));
        value.meaning = self.snapshot(value.meaning, &value.form);
        (target, value)
    }

    pub(super) fn psetf_form(&mut self, call: Call) -> Values {
        let assignments = self
            .pairs(call)?
            .iter()
            .map(|[place, value]| self.assignment(place, value, call.env))
            .collect();
        self.store_all(assignments, call.form)
    }

    pub(super) fn rotatef_form(&mut self, call: Call) -> Values {
        let targets: Vec<Option<Target>> =
            call.arguments.iter().map(|place| self.target(place, call.env)).collect();
        let targets: Vec<Target> = targets.into_iter().collect::<Option<_>>()?;
        let mut values: Vec<Argument> =
            targets.iter().map(|target| self.target_value(target, true, call.env)).collect();
        values.rotate_left(targets.len().min(1));
        self.store_all(targets.into_iter().map(Some).zip(values).collect(), call.form)
    }

    /// `incf` or `decf`, by the primitive `operation`.
    pub(super) fn modify_form(&mut self, call: Call, operation: &str) -> Values {
        let (target, delta) =
            (self.target(&call.arguments[0], call.env), self.delta(call, call.arguments.get(1)));
        let old = self.target_value(target.as_ref()?, true, call.env);
        let meaning = Meaning::Value(self.apply_named(operation, call.form, &[old, delta])?);
        self.store(
            &target?,
            &Argument { form: call.form.clone(), env: call.env, meaning: meaning.clone() },
            call.form,
        )?;
        Some(vec![meaning])
    }

    /// How much to add or take away: 1, unless it is given.
    pub(super) fn delta(&mut self, call: Call, given: Option<&Form>) -> Argument {
        match given {
            Some(form) => self.argument(form, call.env),
            None => Argument {
                form: call.form.clone(),
                env: call.env,
                meaning: Meaning::Value(self.literal(Literal::Integer(1), call.form)),
            },
        }
    }
}
