//! Constants: `defconstant`, the given ones, and expressions that must be known before the shader runs.

use super::scope::{Binding, Env};
use super::{Elaborator, Meaning};
use crate::infer::Class;
use crate::lower::{Evaluated, Marks, evaluate};
use crate::names::{Global, ItemId, Lookup, Namespace};
use crate::output::{Constant, DataType};
use crate::tree::{Literal, LocalId, Op, Value};
use crate::types::{Length, Shape, Type, integer_range};
use crate::{ErrorKind, Float, Form, FormKind, Symbol, advice, macros};
use clsl_ir::Scalar;
use clsl_ir::{float_bits, float_value};
use std::rc::Rc;

/// The names of the constants that every shader has.
pub fn given_names() -> Vec<String> {
    let extremes = |scalar: &Scalar| {
        ["POSITIVE", "NEGATIVE"].map(|sign| format!("MOST-{sign}-{}", scalar.name()))
    };
    Scalar::ALL[1..].iter().flat_map(extremes).chain(["PI", "INFINITY"].map(String::from)).collect()
}

fn float(value: f64, is_double: bool) -> Float {
    Float { single: value as f32, double: value, is_double }
}

/// A value of `ty` as nested `#( ... )`s of its `scalars`, unless it holds a struct.
fn as_literal(
    ty: &Type,
    scalars: &mut dyn Iterator<Item = Option<Form>>,
    call: &Form,
) -> Option<Form> {
    let Some((element, length)) = ty.element() else { return ty.number().and(scalars.next()?) };
    let elements = (0..length.least()).map(|_| as_literal(&element, scalars, call));
    Some(call.with_kind(FormKind::Vector(elements.collect::<Option<_>>()?)))
}

impl Elaborator<'_, '_> {
    pub(super) fn given_constant(&mut self, name: &str, form: &Form) -> Option<Value> {
        if name == "PI" {
            return Some(self.literal(Literal::Float(float(std::f64::consts::PI, false)), form));
        }
        if name == "INFINITY" {
            let ty = Type::Number(self.body.types.fresh(Class::FLOATS), Shape::SCALAR);
            return Some(self.typed_literal(Literal::Greatest, ty, form));
        }
        let (sign, ty) = name
            .strip_prefix("MOST-")?
            .split_once('-')
            .filter(|(sign, _)| matches!(*sign, "POSITIVE" | "NEGATIVE"))?;
        let scalar = *Scalar::ALL[1..].iter().find(|scalar| scalar.name() == ty)?;
        let literal = match (scalar.is_float(), sign == "POSITIVE") {
            (false, true) => Literal::Greatest,
            (false, false) => Literal::Least,
            (true, is_positive) => {
                let greatest =
                    float_value(float_bits(f64::INFINITY, scalar.bits()) - 1, scalar.bits());
                Literal::Float(float(if is_positive { greatest } else { -greatest }, false))
            }
        };
        Some(self.typed_literal(literal, Type::scalar(scalar), form))
    }

    /// Whether `form` is the name of a `defconstant` or a `&constant`.
    pub(super) fn names_constant(&self, form: &Form, env: Env) -> bool {
        form.symbol().is_some_and(|symbol| {
            matches!(self.local_binding(env.variables, symbol), None | Some(Binding::Constant(_)))
        })
    }

    /// Runs `read` on a constant's or struct's definition, unless that is what led here.
    pub(super) fn defining<T>(
        &mut self,
        item: ItemId,
        used_at: &Form,
        read: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        if let Some(start) = self.defining.iter().position(|other| *other == item) {
            let name = |item: &ItemId| {
                &*self.context.names.libraries[item.0.0 as usize].items[item.1].name
            };
            let cycle: Vec<&str> = self.defining[start..].iter().chain([&item]).map(name).collect();
            let message =
                format!("{} is defined by way of itself: {}.", name(&item), cycle.join(" uses "));
            self.context.refused.extend(&self.defining[start..]);
            return self.error(ErrorKind::Recursion, used_at, message);
        }
        self.defining.push(item);
        let result = self.deeper(used_at, read);
        self.defining.pop();
        result
    }

    fn constant_form<'f>(&mut self, definition: &'f Form) -> Option<(&'f Form, Option<&'f str>)> {
        match definition.list()? {
            [_, _, value] => Some((value, None)),
            [_, _, value, doc] if doc.string().is_some() => Some((value, doc.string())),
            _ => self.error(
                ErrorKind::Syntax,
                definition,
                "a constant is written (DEFCONSTANT NAME VALUE [\"doc\"]).",
            ),
        }
    }

    /// A use of a `defconstant`, typed anew. It is made once, before all else, wherever it is used.
    pub(super) fn use_constant(&mut self, item: ItemId, form: &Form) -> Option<Meaning> {
        let (value, _) = self.constant_form(self.context.names.form(item))?;
        let is_hoisted = self.defining.is_empty() && self.constant_start.is_none();
        let (origin, literals) = (self.origin(form), self.findings.tiny_literals.count());
        let outer =
            (self.caller.replace(origin), std::mem::take(&mut self.modes), self.is_reachable);
        self.is_reachable |= is_hoisted;
        let mut meaning = None;
        let mut statements = self.nested(|this| {
            meaning = this.defining(item, form, |this| {
                Some(this.argument(value, Env::global(item.0)).meaning)
            })
        });
        (self.caller, self.modes, self.is_reachable) = outer;
        self.leave_literals_to_use(literals, origin);
        if is_hoisted { &mut self.prologue } else { &mut self.statements }.append(&mut statements);
        if let Some(Meaning::Place(place)) = &meaning {
            self.claim(place);
            let local = self.local_of(place)?;
            (local.name, local.frozen) = (
                form.symbol()?.name.clone(),
                Some("is a constant. Copy it with LET, and change the copy"),
            );
        }
        meaning.filter(|meaning| !matches!(meaning, Meaning::Unknown))
    }

    /// A variable from outside a constant expression, as the form that it was bound to.
    pub(super) fn as_constant(
        &mut self,
        local: LocalId,
        (form, env): &(Form, Env),
    ) -> Option<Meaning> {
        let ty = self.body.local(local).ty.clone();
        if self.body.local(local).is_assigned {
            return Some(Meaning::Place(crate::tree::Place {
                root: crate::tree::Root::Local(local),
                path: Vec::new(),
                ty,
            }));
        }
        self.body.locals[local.0 as usize].frozen = Some(
            "gives an array its length, so it must keep its first value. Use another variable",
        );
        let again = self.argument(form, *env);
        if let Some((scalar, shape)) =
            ty.number().filter(|(scalar, _)| self.body.types.class(*scalar).is_single())
        {
            self.expect(&again, &Type::Number(scalar, shape), |ty| {
                format!("this is bound as {ty}")
            })?;
        }
        Some(again.meaning).filter(|meaning| !matches!(meaning, Meaning::Unknown))
    }

    /// Folds `form`, which `need` says must be constant. Open integers are worked out in 64 bits,
    /// and the flag says whether they were.
    fn fold(&mut self, form: &Form, env: Env, need: &str) -> Option<(Evaluated, Type, bool)> {
        self.fold_widening(form, env, need, false)
    }

    /// As [`fold`](Self::fold); and so are open floats, if it `widens_floats`.
    fn fold_widening(
        &mut self,
        form: &Form,
        env: Env,
        need: &str,
        widens_floats: bool,
    ) -> Option<(Evaluated, Type, bool)> {
        let start = Marks::of(&self.body);
        let outer = (
            self.constant_start.replace(start),
            std::mem::take(&mut self.pending),
            std::mem::replace(&mut self.is_reachable, true),
            self.errors,
        );
        let mut result = None;
        let statements = self.nested(|this| {
            let value = this.argument(form, env);
            result = match this.data_type(&value.meaning) {
                Some(ty) if !ty.is_unsized() => Some(this.in_temporary(&value.meaning, ty, form)),
                _ => this.wrong_type(&value, need, ""),
            };
        });
        let open = result.iter().flat_map(|place| place.ty.leaves()).map(|leaf| leaf.scalar);
        let open = open.last().filter(|var| {
            let class = self.body.types.class(*var);
            (class.contains(Scalar::Int) || widens_floats) && !class.is_single()
        });
        if let Some(var) = open {
            self.prefer_double_later(var);
            self.body.types.restrict(
                var,
                Class::of(&[if self.exceeds_int64(var) { Scalar::Uint64 } else { Scalar::Int64 }]),
            );
        }
        self.solve();
        let has_failed = self.errors > outer.3 || self.has_given_up;
        let result = result.or_else(|| {
            if self.is_reachable {
                None
            } else {
                self.error(
                    ErrorKind::NotConstant,
                    form,
                    format!("{need}, and {} never ends.", form.brief()),
                )
            }
        });
        (self.constant_start, self.pending, self.is_reachable, _) = outer;
        let result = result.filter(|_| !has_failed)?;
        let is_constant = |evaluated: &Evaluated| {
            evaluated.scalars.iter().all(|scalar| evaluated.builder.is_specialized(scalar.id))
        };
        match evaluate(&self.body, start, &statements, &result).filter(is_constant) {
            Some(evaluated) => Some((evaluated, result.ty, open.is_some())),
            None if self.is_sketch => None,
            None => {
                let advice = advice::parameter_in_length(&self.definitions_around(form), form).unwrap_or(
                    " Make it of literals, constants and, for a length, 32-bit &CONSTANT parameters, with no loop.".into(),
                );
                let message = format!(
                    "{need}, and {} is not known until the shader runs.{advice}",
                    form.brief()
                );
                self.error(ErrorKind::NotConstant, form, message)
            }
        }
    }

    /// The length of an array or a workgroup.
    pub(super) fn length(&mut self, form: &Form, env: Env) -> Option<Length> {
        const NEED: &str = "a length must be a constant integer";
        let value = match form.kind {
            FormKind::Integer(value) => value,
            _ => {
                let (Evaluated { scalars, builder }, ty, _) = self.fold(form, env, NEED)?;
                if !matches!(ty, Type::Number(var, Shape::SCALAR) if self.body.types.class(var).is_within(Class::INTEGERS))
                {
                    return self.error(
                        ErrorKind::Type,
                        form,
                        format!(
                            "{NEED}, and {} is {}.",
                            form.brief(),
                            self.body.types.describe(&ty)
                        ),
                    );
                }
                match builder.integer(scalars[0]) {
                    Some(value) => value,
                    None if scalars[0].bits() == 32 => return Some(Length::Specialized(Rc::new(builder.formula(scalars[0].id, form.brief())?))),
                    None => return self.error(ErrorKind::Type, form, format!("a &CONSTANT that gives a length must be an :INT or a :UINT, and {form} is not.")),
                }
            }
        };
        match u32::try_from(value) {
            Ok(length) if length > 0 => Some(Length::Fixed(length)),
            _ => self.error(
                ErrorKind::Limit,
                form,
                format!("a length must be from 1 to {}, and this one is {value}.", u32::MAX),
            ),
        }
    }

    /// What `symbol` is to a macro's body that names it. None if it is a constant that was refused.
    pub(super) fn constant_for_macro(
        &mut self,
        symbol: &Symbol,
        call: &Form,
    ) -> Option<macros::Constant> {
        let Lookup::Found(Global { item, .. }) =
            self.context.names.lookup(Namespace::Variable, symbol)
        else {
            let is_given = symbol.name.starts_with("MOST-")
                && given_names().iter().any(|name| **name == *symbol.name);
            return if is_given {
                self.fold_for_macro(symbol, call)
            } else {
                Some(macros::Constant::Missing)
            };
        };
        // A table is read once for each of its elements, and is costly to fold.
        if !self.context.macro_constants.contains_key(&item) {
            let constant = self.fold_for_macro(symbol, call)?;
            self.context.macro_constants.insert(item, constant);
        }
        self.context.macro_constants.get(&item).cloned()
    }

    fn fold_for_macro(&mut self, symbol: &Symbol, call: &Form) -> Option<macros::Constant> {
        let name = call.with_kind(FormKind::Symbol(symbol.clone()));
        let (Evaluated { scalars, builder }, ty, is_open) = self.fold_widening(
            &name,
            Env::global(symbol.home),
            "a macro can use only a constant",
            true,
        )?;
        let mut literals = scalars.iter().map(|number| {
            Some(call.with_kind(match (number.scalar, builder.known(number.id)?) {
                (Scalar::Bool, truth) => FormKind::Symbol(Symbol {
                    name: ["NIL", "T"][truth as usize].into(),
                    home: symbol.home,
                }),
                (scalar, bits) if scalar.is_float() => FormKind::Float(float(
                    float_value(bits, scalar.bits()),
                    scalar == Scalar::Double && !is_open,
                )),
                _ => FormKind::Integer(builder.integer(*number)?),
            }))
        });
        Some(
            as_literal(&ty, &mut literals, call)
                .map_or(macros::Constant::Struct, macros::Constant::Literal),
        )
    }

    /// None for a constant whose type Rust does not have.
    pub fn export_constant(mut self, item: ItemId) -> Option<Constant> {
        let name = self.definition_name();
        let mut constant = Constant {
            name,
            doc: None,
            ty: DataType::Unknown,
            scalars: Vec::new(),
            offsets: Vec::new(),
        };
        let definition = self.context.names.form(item);
        let is_refused = self.context.refused.contains(&item);
        let Some(ty) =
            (!is_refused).then(|| self.fill_constant(item, definition, &mut constant)).flatten()
        else {
            self.context.refused.insert(item);
            return Some(constant);
        };
        self.tell_warnings();
        (!ty.has_bool_slot()).then_some(constant)
    }

    fn fill_constant(
        &mut self,
        item: ItemId,
        definition: &Form,
        constant: &mut Constant,
    ) -> Option<Type> {
        let (value, doc) = self.constant_form(definition)?;
        constant.doc = doc.map(String::from);
        let need = format!(
            "a DEFCONSTANT holds a constant of at most {} numbers",
            crate::limits::CONSTANT_SCALARS
        );
        let (Evaluated { scalars, builder }, ty, is_open) =
            self.defining(item, value, |this| this.fold(value, Env::global(item.0), &need))?;
        let holds_all = |scalar: &Scalar| {
            let (least, greatest) = integer_range(*scalar);
            scalars.iter().all(|number| {
                builder.integer(*number).is_some_and(|value| (least..=greatest).contains(&value))
            })
        };
        let narrowest = is_open
            .then(|| [Scalar::Int, Scalar::Uint, Scalar::Int64].into_iter().find(holds_all))
            .flatten();
        constant.ty = self.rust_type(&ty, narrowest);
        constant.offsets = ty.scalar_offsets();
        for number in &scalars {
            let scalar = narrowest.unwrap_or(number.scalar);
            constant
                .scalars
                .push((scalar, builder.known(number.id)? & clsl_ir::Ty::from(scalar).mask()));
        }
        Some(ty)
    }

    /// The length of an array, as a value.
    pub(super) fn length_value(&mut self, length: &Length, form: &Form) -> Value {
        self.value(Op::Length(length.clone()), Type::scalar(Scalar::Uint), form)
    }
}
