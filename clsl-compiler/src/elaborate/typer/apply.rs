//! Calls of primitives: how many arguments a row takes, and the types that its slots ask for.

use super::Typer;
use super::mismatch::PART_ADVICE;
use crate::builtins::{self, Arity, Effect, Gives, Primitive, Slot};
use crate::elaborate::meaning::{Argument, Env, Meaning};
use crate::elaborate::solve::Constraint;
use crate::infer::{Class, Var};
use crate::tree::{Literal, TreeOp, ValueId};
use crate::types::{Shape, Type};
use crate::{ErrorKind, Form, LibraryId};
use clsl_ir::{Access, ImageKind, Scalar, Stage};

/// What the operands of one call have settled so far.
struct Instance<'r> {
    row: &'r Primitive,
    /// The name that the user called.
    name: &'r str,
    scalar: Var,
    /// The first argument of type T.
    model: Option<&'r Argument>,
    broad: Option<(Shape, &'r Argument)>,
    image: u32,
    operands: Vec<ValueId>,
}

fn row(name: &str) -> &'static Primitive {
    builtins::find(name).unwrap_or_else(|| unreachable!("{name} is a row"))
}

fn operand(value: ValueId, form: &Form) -> Argument {
    Argument {
        form: form.clone(),
        env: Env::global(LibraryId::PRELUDE),
        meaning: Meaning::Value(value),
    }
}

impl Typer<'_, '_> {
    /// The first result of the row `name`, on behalf of `form`.
    pub fn primitive(&mut self, name: &str, operands: &[ValueId], form: &Form) -> Option<ValueId> {
        let arguments: Vec<Argument> = operands.iter().map(|value| operand(*value, form)).collect();
        self.apply_named(name, form, &arguments)
    }

    /// Notes that a comparison is known to hold here.
    pub fn assume(&mut self, comparison: &str, operands: [ValueId; 2], form: &Form) -> Option<()> {
        let holds = self.primitive(comparison, &operands, form)?;
        self.draft.emit(TreeOp::Assume(holds), Vec::new(), form);
        Some(())
    }

    pub fn apply_named(
        &mut self,
        name: &str,
        form: &Form,
        arguments: &[Argument],
    ) -> Option<ValueId> {
        self.apply(row(name), form.head().unwrap_or(name), form, arguments)?.first().copied()
    }

    pub fn call_primitive(
        &mut self,
        called: &'static Primitive,
        form: &Form,
        mut arguments: Vec<Argument>,
    ) -> Option<Vec<ValueId>> {
        let (name, count) = (called.name, called.parameters.len());
        let counts = match called.call {
            Arity::Fixed | Arity::Deep => (count, count),
            Arity::Or(_) => (count - 1, count),
            Arity::Fold(unit, _) => (usize::from(unit.is_none()), usize::MAX),
            Arity::Chain | Arity::Pairs => (1, usize::MAX),
        };
        self.check_count(form, name, called.arguments, counts, arguments.len())?;
        self.check_stage(name, called.behaviour.stages, form)?;
        match (called.call, arguments.len()) {
            // Only a fragment has neighbours to choose a level by.
            _ if name == "SAMPLE" && self.draft.signature().stage != Some(Stage::Fragment) => {
                self.apply(row("%SAMPLE-FIRST-LEVEL"), name, form, &arguments)
            }
            (Arity::Fold(Some(unit), _), 0) => {
                Some(vec![self.literal(Literal::Integer(unit), form)])
            }
            (Arity::Fold(_, single), 1) => self.apply(row(single), name, form, &arguments),
            (Arity::Or(shorter), given) if given < count => {
                self.apply(row(shorter), name, form, &arguments)
            }
            (Arity::Fold(..), _) => {
                let mut results = Vec::new();
                for index in 1..arguments.len() {
                    results = self.deeper(form, |this| {
                        this.apply(called, name, form, &arguments[index - 1..=index])
                    })?;
                    arguments[index] =
                        Argument { meaning: Meaning::Value(results[0]), ..arguments[0].clone() };
                }
                Some(results)
            }
            (Arity::Chain | Arity::Pairs, _) => {
                self.compare_all(called, form, &arguments).map(|all| vec![all])
            }
            (Arity::Fixed | Arity::Deep | Arity::Or(_), _) => {
                self.apply(called, name, form, &arguments)
            }
        }
    }

    fn compare_all(
        &mut self,
        called: &'static Primitive,
        form: &Form,
        arguments: &[Argument],
    ) -> Option<ValueId> {
        let mut all = None;
        for (index, left) in arguments.iter().enumerate() {
            let reach = if matches!(called.call, Arity::Chain) { 1 } else { usize::MAX };
            for right in arguments[index + 1..].iter().take(reach) {
                let holds = self.deeper(form, |this| {
                    this.apply(called, called.name, form, &[left.clone(), right.clone()])
                })?[0];
                all = Some(
                    all.map_or(Some(holds), |all| self.primitive("%AND", &[all, holds], form))?,
                );
            }
        }
        all.or_else(|| {
            self.apply(row("%NUMBER"), called.name, form, arguments)
                .map(|_| self.literal(Literal::Bool(true), form))
        })
    }

    pub fn check_stage(&mut self, name: &str, stages: &[Stage], form: &Form) -> Option<()> {
        let Some(stage) = self.draft.signature().stage.filter(|stage| !stages.contains(stage))
        else {
            return Some(());
        };
        let word = |stage: &Stage| format!("{stage:?}").to_lowercase();
        let allowed = stages.iter().map(word).collect::<Vec<_>>().join(" and ");
        let message = format!(
            "{name} exists only in {allowed} shaders, and this is a {} shader. Do that work in a {} shader, and pass on what it gives.",
            word(&stage),
            word(&stages[0])
        );
        self.error(ErrorKind::Stage, form, message)
    }

    fn apply(
        &mut self,
        row: &'static Primitive,
        name: &str,
        form: &Form,
        arguments: &[Argument],
    ) -> Option<Vec<ValueId>> {
        let shape = |index: usize| {
            self.draft.data_type(&arguments[index].meaning)?.number().map(|(_, shape)| shape)
        };
        if row.parameters.first() == Some(&Slot::Factor)
            && let (Some(left), Some(right)) = (shape(0), shape(1))
            && left.rows.min(right.rows) > 1
            && left.columns.max(right.columns) > 1
        {
            return self.apply(self::row("%MATRIX-PRODUCT"), name, form, arguments);
        }
        if let ([Slot::Converted(to)], [Argument { meaning: Meaning::Value(value), .. }]) =
            (row.parameters, arguments)
            && let Some(result) = self.convert_rounded(*value, *to, form)
        {
            return Some(vec![result]);
        }
        let scalar = self.draft.fresh(row.class);
        let mut instance = Instance {
            row,
            name,
            scalar,
            model: None,
            broad: None,
            image: 0,
            operands: Vec::new(),
        };
        // Before any operand can be refused, or a negated count would be refused too.
        if let ([.., Slot::ShiftCount], Some(Meaning::Value(count))) =
            (row.parameters, arguments.last().map(|count| &count.meaning))
        {
            self.pending.allow_any_sign(*count);
        }
        for (slot, argument) in row.parameters.iter().zip(arguments) {
            self.take_argument(&mut instance, *slot, argument)?;
        }
        let types = row
            .results
            .iter()
            .map(|slot| self.result_type(&instance, *slot, form))
            .collect::<Option<_>>()?;
        let results = self.draft.emit(
            TreeOp::Primitive {
                row,
                operands: instance.operands.clone(),
                modes: self.draft.modes(),
            },
            types,
            form,
        );
        if row.behaviour.effect == Effect::None && row.behaviour.gives == Gives::Operands {
            self.draft.derive_notes(&results, &instance.operands);
        }
        if row.results == [Slot::Bits] {
            self.draft.note_dependence_on_width(results[0]);
        }
        if row.parameters.first() == Some(&Slot::Negated) {
            self.pending.check_sign_later(self.draft, results[0]);
        }
        Some(results)
    }

    fn take_argument<'r>(
        &mut self,
        instance: &mut Instance<'r>,
        slot: Slot,
        argument: &'r Argument,
    ) -> Option<()> {
        let name = instance.name;
        let value = match (slot, &argument.meaning) {
            (Slot::Byte, Meaning::Byte(size, position)) => {
                instance.operands.push(*size);
                *position
            }
            (Slot::Byte, _) => {
                return self.wrong_type(
                    argument,
                    &format!("{name} takes a (BYTE SIZE POSITION)"),
                    "",
                );
            }
            (Slot::Image { .. } | Slot::Texture(_), Meaning::Image(image))
                if match (slot, self.draft.texture(*image)) {
                    (Slot::Texture(taken), Some((kind, compares))) => taken.has(kind, compares),
                    (slot, texture) => matches!((slot, texture), (Slot::Image { .. }, None)),
                } =>
            {
                self.check_image_access(slot, *image, &argument.form)?;
                instance.image = *image;
                self.draft.value(TreeOp::Gather(Vec::new()), Type::Image(*image), &argument.form)
            }
            (Slot::Image { .. }, _) => {
                return self.wrong_type(argument, &format!("{name} takes a storage image"), "");
            }
            (Slot::Texture(taken), _) => {
                let mut types = Vec::from_iter(taken.types().map(|(name, ..)| format!(":{name}")));
                let last = types.pop().unwrap_or_default();
                let need = format!("{name} takes a {} or {last}", types.join(", "));
                return self.wrong_type(argument, &need, "");
            }
            (_, Meaning::Value(value)) => {
                self.take_shape(instance, slot, argument, self.draft.number(*value).1)?;
                self.take_scalar(instance, slot, argument, *value)?;
                *value
            }
            _ => {
                return self.not_a_number(
                    argument,
                    &format!("{name} takes {}", instance.row.class.describe()),
                );
            }
        };
        instance.operands.push(value);
        Some(())
    }

    fn check_image_access(&mut self, slot: Slot, image: u32, form: &Form) -> Option<()> {
        let binding = &self.draft.signature().bindings[image as usize];
        let (has, lacks) = match (slot, binding.access) {
            (Slot::Image { reads: true, .. }, Access::Write) => ("WRITE", "read"),
            (Slot::Image { writes: true, .. }, Access::Read) => ("READ", "write"),
            _ => return Some(()),
        };
        let message = format!(
            "{} is an image of :STORAGE :{has}, so the shader may not {lacks} it. Declare it :STORAGE :READ-WRITE.",
            binding.variable.name
        );
        self.error(ErrorKind::Access, form, message)
    }

    fn take_shape<'r>(
        &mut self,
        instance: &mut Instance<'r>,
        slot: Slot,
        argument: &'r Argument,
        shape: Shape,
    ) -> Option<()> {
        let image = || self.draft.signature().bindings[instance.image as usize].image();
        let mut is_too_narrow = false;
        let mut exactly = |width: u32| {
            is_too_narrow = shape.rows < width;
            (
                shape == Shape::vector(width),
                if width == 1 { "a scalar".into() } else { format!("a vector of {width}") },
            )
        };
        let (fits, wanted): (bool, String) = match slot {
            Slot::Cells | Slot::Factor | Slot::Negated | Slot::Product => (true, String::new()),
            Slot::Bytes => return Some(()),
            Slot::One | Slot::OneOf(_) => exactly(1),
            Slot::Exactly(_, width) | Slot::Wide(width) => exactly(width),
            Slot::Coordinate | Slot::Point => exactly(image().0),
            Slot::Gradient => match self.draft.texture(instance.image) {
                Some((ImageKind::Array, _)) => exactly(2),
                _ => exactly(image().0),
            },
            Slot::Texel => exactly(image().2),
            Slot::Matrix => (shape.is_matrix(), "a matrix".into()),
            Slot::Square => {
                (shape.is_matrix() && shape.rows == shape.columns, "a square matrix".into())
            }
            _ if shape.is_matrix() => (false, "a scalar or a vector".into()),
            _ => (true, String::new()),
        };
        if !fits {
            let advice = if shape.is_vector() && !is_too_narrow { PART_ADVICE } else { "" };
            return self.wrong_type(
                argument,
                &format!("{} takes {wanted} here", instance.name),
                advice,
            );
        }
        // Only a broad slot asks for no shape of its own.
        if !wanted.is_empty()
            || slot == Slot::Product
            || (shape == Shape::SCALAR && slot != Slot::Alike)
        {
            return Some(());
        }
        match *instance.broad.get_or_insert((shape, argument)) {
            (broad, _) if broad == shape => Some(()),
            (_, first) => self.mismatch(instance.name, "size", first, argument, ""),
        }
    }

    fn mismatch<T>(
        &mut self,
        name: &str,
        what: &str,
        first: &Argument,
        second: &Argument,
        advice: &str,
    ) -> Option<T> {
        let need = format!(
            "{name} needs operands of one {what}, but {} is {}",
            first.form.brief(),
            self.draft.describe(&first.meaning)
        );
        self.wrong_type(second, &need, advice)
    }

    fn take_scalar<'r>(
        &mut self,
        instance: &mut Instance<'r>,
        slot: Slot,
        argument: &'r Argument,
        value: ValueId,
    ) -> Option<()> {
        let (own, _) = self.draft.number(value);
        let (class, is_shared) = match slot {
            Slot::BroadOf(class) | Slot::OneOf(class) => (class, false),
            Slot::Bytes => (Class::NUMBERS, false),
            Slot::ShiftCount | Slot::Coordinate => (Class::INTEGERS, false),
            Slot::Exponent => (Class::NUMBERS.without(Class::of(&[Scalar::Double])), false),
            Slot::Exactly(scalar, _) => (Class::of(&[scalar]), false),
            Slot::Texel => (
                Class::of(&[self.draft.signature().bindings[instance.image as usize].image().1]),
                false,
            ),
            _ => (instance.row.class, true),
        };
        if !self.draft.restrict(own, class) {
            let advice = self.class_advice(instance.name, (argument, own), class);
            return self.wrong_type(
                argument,
                &format!("{} takes {} here", instance.name, class.describe()),
                &advice,
            );
        }
        match slot {
            Slot::Exponent => self.constrain(
                Constraint::Power { base: instance.scalar, power: own },
                &argument.form,
            )?,
            Slot::Converted(scalar) => self.prefer(value, scalar),
            _ => {}
        }
        if is_shared {
            let first = *instance.model.get_or_insert(argument);
            if !self.draft.unify(instance.scalar, own) {
                let advice = self
                    .operands_advice(instance.name, [(first, instance.scalar), (argument, own)]);
                return self.mismatch(instance.name, "type", first, argument, &advice);
            }
        }
        Some(())
    }

    /// Gives the literals in a conversion's operand a type in which they keep what was meant.
    fn prefer(&mut self, value: ValueId, scalar: Scalar) {
        let (notes, (var, _)) = (self.draft.notes(value), self.draft.number(value));
        let is_float = self.draft.types().class(var).is_within(Class::FLOATS);
        let is_wide = scalar.size() == 8 || notes.exceeds_int;
        let preferred = match (is_float, scalar.is_float()) {
            _ if notes.literal.is_some() => scalar,
            // It folds away, so no device needs the type.
            (false, true) if notes.is_of_literals && !notes.depends_on_width => {
                return self.draft.widen(var);
            }
            // The table may be a variable's too, and so have other uses.
            (false, _) if notes.is_typed_by_literals && notes.has_element => {
                let is_widened =
                    scalar.size() == 8 && !scalar.is_float() && !notes.depends_on_width;
                if scalar == Scalar::Double {
                    self.pending.prefer_double_later(var);
                }
                return self.pending.make_room_later(var, is_widened);
            }
            (false, false) | (true, true)
                if notes.is_typed_by_literals && !notes.has_element && is_wide =>
            {
                scalar
            }
            // It may be a variable's type, which a later use can still settle.
            _ if scalar == Scalar::Double => return self.pending.prefer_double_later(var),
            _ => return,
        };
        self.draft.restrict(var, Class::of(&[preferred]));
    }

    fn result_type(&mut self, instance: &Instance, slot: Slot, form: &Form) -> Option<Type> {
        let broad = instance.broad.map_or(Shape::SCALAR, |(shape, _)| shape);
        let image = || self.draft.signature().bindings[instance.image as usize].image();
        let shape = |index: usize| self.draft.number(instance.operands[index]).1;
        Some(match slot {
            Slot::BroadOf(class) => Type::Number(self.draft.fresh(class), broad),
            Slot::OneOf(class) => Type::Number(self.draft.fresh(class), Shape::SCALAR),
            Slot::Rounded => {
                let result = self.draft.fresh(Class::INTEGERS);
                self.constrain(Constraint::Rounding { operand: instance.scalar, result }, form)?;
                Type::Number(result, broad)
            }
            Slot::One => Type::Number(instance.scalar, Shape::SCALAR),
            Slot::Wide(width) => Type::Number(instance.scalar, Shape::vector(width)),
            Slot::Exactly(scalar, width) => Type::vector(scalar, width),
            Slot::Coordinate => Type::vector(Scalar::Uint, image().0),
            Slot::Size => {
                let binding = &self.draft.signature().bindings[instance.image as usize];
                Type::vector(Scalar::Uint, binding.size_axes())
            }
            Slot::Texel => Type::vector(image().1, image().2),
            Slot::First => Type::Number(instance.scalar, shape(0)),
            Slot::Transposed => Type::Number(
                instance.scalar,
                Shape { columns: shape(0).rows, rows: shape(0).columns },
            ),
            Slot::Product => Type::Number(instance.scalar, self.product_shape(instance, form)?),
            _ => Type::Number(instance.scalar, broad),
        })
    }

    fn product_shape(&mut self, instance: &Instance, form: &Form) -> Option<Shape> {
        let [left, right] = [0, 1].map(|index| self.draft.number(instance.operands[index]).1);
        let (inner, product) = if left.is_matrix() {
            (left.columns, Shape { columns: right.columns, rows: left.rows })
        } else {
            (left.rows, Shape::vector(right.columns))
        };
        if inner != right.rows {
            let [left, right] = [0, 1].map(|index| {
                self.draft.types().spell(&self.draft.type_of(instance.operands[index]))
            });
            return self.error(ErrorKind::Type, form, format!("{} multiplies {left} by {right}, but the first needs as many columns as the second has rows.", form.brief()));
        }
        Some(product)
    }
}
