//! Constants: `defconstant`, the given ones, and expressions that must be known before the shader runs.

use super::exact::keep_exact;
use super::meaning::Env;
use super::scope::Referent;
use super::{Elaborator, Meaning};
use crate::folding::Evaluated;
use crate::infer::Class;
use crate::names::{Global, ItemId, Lookup, Namespace};
use crate::output::{DataType, Defconstant};
use crate::tree::{Literal, Tree, ValueId};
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
    pub(super) fn given_constant(&mut self, name: &str, form: &Form) -> Option<ValueId> {
        if name == "PI" {
            return Some(
                self.typer().literal(Literal::Float(float(std::f64::consts::PI, false)), form),
            );
        }
        if name == "INFINITY" {
            let ty = Type::Number(self.draft.fresh(Class::FLOATS), Shape::SCALAR);
            return Some(self.typer().typed_literal(Literal::Greatest, ty, form));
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
                let greatest = match scalar {
                    Scalar::Bfloat16 => half::bf16::MAX.into(),
                    _ => float_value(float_bits(f64::INFINITY, scalar.bits()) - 1, scalar.bits()),
                };
                Literal::Float(float(if is_positive { greatest } else { -greatest }, false))
            }
        };
        Some(self.typer().typed_literal(literal, Type::scalar(scalar), form))
    }

    /// Whether `form` is the name of a `defconstant` or a `&constant`.
    pub(super) fn names_constant(&self, form: &Form, env: Env) -> bool {
        form.symbol().is_some_and(|symbol| {
            matches!(self.scopes.find(env.variables, symbol), None | Some(Referent::Constant(_)))
        })
    }

    /// Runs `read` on a constant's or struct's definition, unless that is what led here.
    pub(super) fn defining<T>(
        &mut self,
        item: ItemId,
        used_at: &Form,
        read: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        if let Err(cycle) = self.globals.open(item) {
            return self.error(ErrorKind::Recursion, used_at, cycle);
        }
        let result = self.deeper(used_at, read);
        self.globals.close();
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

    /// Elaborates the definition of the constant `item`, which `name` names.
    pub(super) fn read_constant(&mut self, item: ItemId, name: &Form) -> Option<Meaning> {
        let (value, _) = self.constant_form(self.globals.names().form(item))?;
        self.defining(item, name, |this| Some(this.argument(value, Env::global(item.0)).meaning))
    }

    /// A use of a `defconstant`, typed anew. It is made once, before all else, wherever it is used.
    pub(super) fn use_constant(&mut self, item: ItemId, form: &Form) -> Option<Meaning> {
        let is_hoisted = !self.globals.has_open() && !self.draft.is_in_constant();
        let (outer, position) = (self.draft.surroundings(), self.draft.position());
        let (origin, literals) = (self.draft.enter_constant(form), self.tiny_literals.count());
        let enclosing = if is_hoisted { self.draft.begin_reachable() } else { self.draft.begin() };
        let meaning = self.constant_or_table(item, form);
        match is_hoisted {
            true => self.draft.end_in_prologue(enclosing),
            false => self.draft.end_at(enclosing, position),
        }
        self.draft.restore(outer);
        self.tiny_literals.leave_to_use(&self.draft, literals, origin);
        if let Some(Meaning::Place(place)) = &meaning {
            self.draft.name_local(place, form);
            self.draft.freeze(place, "is a constant. Copy it with LET, and change the copy");
        }
        meaning.filter(|meaning| !matches!(meaning, Meaning::Unknown))
    }

    /// What a `variable` is to a constant expression. One from outside it is the form that it was bound to.
    pub(super) fn as_constant(&mut self, variable: Meaning) -> Option<Meaning> {
        if let Some(length) = self.draft.axis_value(&variable) {
            return Some(Meaning::Value(length));
        }
        let (Meaning::Place(place), Some((local, first))) =
            (&variable, self.draft.first_value(&variable))
        else {
            return Some(variable);
        };
        if !self.draft.is_local_outside_constant(local)
            || self.draft.body().local(local).is_assigned
        {
            return Some(variable);
        }
        let (first, ty) = (first.clone(), &place.ty);
        let why =
            "gives an array its length, so it must keep its first value. Use another variable";
        self.draft.freeze(place, why);
        let again = self.argument(&first.form, first.env);
        if let Some((scalar, shape)) =
            ty.number().filter(|(scalar, _)| self.draft.types().class(*scalar).is_single())
        {
            self.typer().expect(&again, &Type::Number(scalar, shape), |ty| {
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
        let (outer_pending, errors) = (std::mem::take(&mut self.pending), self.reporter.errors());
        let enclosing = self.draft.begin_constant();
        let value = self.argument(form, env);
        let result = match self.draft.data_type(&value.meaning) {
            Some(ty) if !ty.is_unsized() => Some(self.draft.in_temporary(&value.meaning, ty, form)),
            _ => self.typer().wrong_type(&value, need, ""),
        };
        let ends = self.draft.is_reachable();
        let (mut statements, start) = self.draft.end_constant(enclosing);
        let open = result.iter().flat_map(|place| place.ty.leaves()).map(|leaf| leaf.scalar);
        let open = open.last().filter(|var| {
            let class = self.draft.types().class(*var);
            (class.contains(Scalar::Int) || widens_floats) && !class.is_single()
        });
        if let Some(var) = open {
            self.pending.prefer_double_later(var);
            self.draft.restrict(
                var,
                Class::of(&[if self.pending.exceeds_int64(&self.draft, var) {
                    Scalar::Uint64
                } else {
                    Scalar::Int64
                }]),
            );
        }
        self.solve();
        self.pending = outer_pending;
        let has_failed = self.reporter.errors() > errors || self.reporter.has_given_up();
        if result.is_none() && !ends {
            return self.error(
                ErrorKind::NotConstant,
                form,
                format!("{need}, and {} never ends.", form.brief()),
            );
        }
        let result = result.filter(|_| !has_failed)?;
        // Each shader that uses it gives the warnings.
        keep_exact(self.draft.body(), start, &mut statements);
        let is_constant = |evaluated: &Evaluated| {
            evaluated.scalars.iter().all(|scalar| evaluated.builder.is_specialized(scalar.id))
        };
        match (self.fold)(self.draft.body(), start, &statements, &result).filter(is_constant) {
            Some(evaluated) => Some((evaluated, result.ty, open.is_some())),
            None if self.is_sketch() => None,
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
                if !matches!(ty, Type::Number(var, Shape::SCALAR) if self.draft.types().class(var).is_within(Class::INTEGERS))
                {
                    return self.error(
                        ErrorKind::Type,
                        form,
                        format!(
                            "{NEED}, and {} is {}.",
                            form.brief(),
                            self.draft.types().describe(&ty)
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
    ) -> Option<macros::ConstantValue> {
        let Lookup::Found(Global { item, .. }) =
            self.globals.names().lookup(Namespace::Variable, symbol)
        else {
            let is_given = symbol.name.starts_with("MOST-")
                && given_names().iter().any(|name| **name == *symbol.name);
            return if is_given {
                self.fold_for_macro(symbol, call)
            } else {
                Some(macros::ConstantValue::Missing)
            };
        };
        // A table is read once for each of its elements, and is costly to fold.
        self.globals.macro_constant(item).or_else(|| {
            let constant = self.fold_for_macro(symbol, call)?;
            self.globals.keep_macro_constant(item, constant.clone());
            Some(constant)
        })
    }

    fn fold_for_macro(&mut self, symbol: &Symbol, call: &Form) -> Option<macros::ConstantValue> {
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
                .map_or(macros::ConstantValue::Struct, macros::ConstantValue::Literal),
        )
    }

    /// The constant as Rust has it, unless Rust lacks its type.
    pub fn export_constant(mut self) -> (Option<Defconstant>, Tree) {
        (self.rust_constant(self.item), self.finish())
    }

    fn rust_constant(&mut self, item: ItemId) -> Option<Defconstant> {
        let name = self.definition_name();
        let mut constant = Defconstant {
            name,
            doc: None,
            ty: DataType::Unknown,
            scalars: Vec::new(),
            offsets: Vec::new(),
        };
        let definition = self.globals.names().form(item);
        let is_refused = self.globals.is_refused(item);
        let Some(ty) =
            (!is_refused).then(|| self.fill_constant(item, definition, &mut constant)).flatten()
        else {
            self.globals.refuse(item);
            return Some(constant);
        };

        (!ty.has_bool_slot()).then_some(constant)
    }

    fn fill_constant(
        &mut self,
        item: ItemId,
        definition: &Form,
        constant: &mut Defconstant,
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
        for (number, var) in scalars.iter().zip(ty.scalars()) {
            let (scalar, bits) =
                (narrowest.unwrap_or(self.draft.types().scalar(var)), builder.known(number.id)?);
            let bits = bits >> (scalar.held_as().bits() - scalar.bits());
            constant.scalars.push((scalar, bits & clsl_ir::Ty::from(scalar).mask()));
        }
        Some(ty)
    }
}
