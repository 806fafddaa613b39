//! Refusing a value of the wrong type, with the conversion that keeps what was meant.

use super::Typer;
use crate::elaborate::meaning::{Argument, Meaning};
use crate::infer::{Class, Var};
use crate::types::{Shape, Type, spell_number};
use crate::{ErrorKind, Form};
use clsl_ir::Scalar;

/// For a vector that stands where fewer components should.
pub const PART_ADVICE: &str = " Take a part of it, with (X ...) or SWIZZLE.";

/// The built-ins that round a float to an integer. With an `F` before it, each gives a float.
const ROUNDINGS: [&str; 4] = ["FLOOR", "CEILING", "TRUNCATE", "ROUND"];

/// The built-ins whose result can outgrow its operands' type.
const GROWING: [&str; 14] = [
    "+",
    "-",
    "*",
    "1+",
    "DOT",
    "CROSS",
    "FMA",
    "ASH",
    "EXPT",
    "SUBGROUP-ADD",
    "SUBGROUP-MUL",
    "SUBGROUP-INCLUSIVE-ADD",
    "SUBGROUP-EXCLUSIVE-ADD",
    "DISTANCE",
];

/// Of two types that meet, the one that ranks lower loses less by being converted.
fn rank(scalar: Scalar) -> (bool, u32) {
    (scalar.is_float(), scalar.size())
}

fn has_greater_range(wide: Scalar, narrow: Scalar) -> bool {
    rank(wide) > rank(narrow) && (wide.size() > narrow.size() || narrow.size() < 4)
}

impl Typer<'_, '_> {
    /// Refuses `argument`: "`need`, and FORM is TYPE.`advice`".
    pub fn wrong_type<T>(&mut self, argument: &Argument, need: &str, advice: &str) -> Option<T> {
        if matches!(argument.meaning, Meaning::Unknown) {
            return None;
        }
        let message = format!(
            "{need}, and {} is {}.{advice}",
            argument.form.brief(),
            self.draft.describe(&argument.meaning)
        );
        self.error(ErrorKind::Type, &argument.form, message)
    }

    /// Refuses an `argument` that should be a number, and says how to take one out of it.
    pub fn not_a_number<T>(&mut self, argument: &Argument, need: &str) -> Option<T> {
        let advice = self.part_advice(argument);
        self.wrong_type(argument, need, &advice)
    }

    fn part_advice(&self, whole: &Argument) -> String {
        let form = whole.form.brief();
        match (&whole.meaning, self.draft.data_type(&whole.meaning)) {
            (Meaning::Image(image), _) if self.draft.is_texture(*image) => {
                format!(" Read it with (SAMPLE {form} POINT).")
            }
            (Meaning::Image(_), _) => {
                format!(" Use (IMAGE-LOAD {form} COORDINATE), IMAGE-STORE or IMAGE-SIZE.")
            }
            (_, Some(Type::Array(_))) => format!(" Take an element, with (AREF {form} INDEX)."),
            (_, Some(Type::Tile(_))) => {
                " No one invocation has its elements: reach them with TILE-MAP, or store it.".into()
            }
            (_, Some(Type::Struct(definition))) => format!(
                " Take a slot, as with ({}-{} {form}).",
                definition.name, definition.fields[0].name
            ),
            _ => String::new(),
        }
    }

    /// Gives `argument` the type `ty`, or refuses it.
    pub fn expect(
        &mut self,
        argument: &Argument,
        ty: &Type,
        need: impl FnOnce(String) -> String,
    ) -> Option<()> {
        let given = self.draft.data_type(&argument.meaning);
        if given.as_ref().is_some_and(|given| self.draft.unify_types(given, ty)) {
            return Some(());
        }
        let advice = match (given.and_then(|given| given.number()), ty.number()) {
            _ if matches!(ty, Type::Tile(_)) => {
                " MAKE-TILE makes a tile of a scalar, TILE-BROADCAST repeats a row or a column, and COERCE converts.".into()
            }
            (Some((from, shape)), Some((to, wanted))) if shape == wanted => {
                let [from, to] = [from, to].map(|var| self.draft.types().scalar(var));
                self.conversion_advice(argument, from, to, "...")
            }
            (Some((_, Shape::SCALAR)), Some((to, wanted))) if wanted.is_vector() => {
                let spelt = spell_number(self.draft.types().scalar(to), wanted);
                format!(
                    " Make a vector of it, with ({} ...).",
                    spelt.strip_prefix(':').unwrap_or("VEC")
                )
            }
            (Some((_, shape)), Some((_, wanted))) if shape.is_vector() && !wanted.is_matrix() => {
                if shape.rows > wanted.rows {
                    PART_ADVICE.into()
                } else {
                    String::new()
                }
            }
            (None, Some(_)) => self.part_advice(argument),
            _ => String::new(),
        };
        self.wrong_type(argument, &need(self.draft.types().describe(ty)), &advice)
    }

    /// For two operands of `name` that should have one scalar type. The `second` is underlined.
    pub fn operands_advice(
        &self,
        name: &str,
        [(first, first_type), (second, second_type)]: [(&Argument, Var); 2],
    ) -> String {
        let [left, right] = [first_type, second_type].map(|var| self.draft.types().scalar(var));
        // A place keeps its type, whatever is added to it.
        if rank(left) < rank(right) && !matches!(name, "INCF" | "DECF") {
            return self.conversion_advice(first, left, right, &first.form.brief());
        }
        let advice = self.conversion_advice(second, right, left, "...");
        match (name, second.form.list()) {
            ("-", Some([floor, operand]))
                if floor.name() == Some("FLOOR") && operand.brief() == first.form.brief() =>
            {
                format!(
                    "{advice} For what is left above the floor, use (FRACT {}).",
                    operand.brief()
                )
            }
            _ => advice,
        }
    }

    /// How to make `argument`, which the advice calls `shown`, a `to`.
    fn conversion_advice(
        &self,
        argument: &Argument,
        from: Scalar,
        to: Scalar,
        shown: &str,
    ) -> String {
        let source = self.source_of(argument);
        let (from_name, to_name) = (from.name(), to.name());
        match (source.head().unwrap_or(""), to) {
            (_, Scalar::Bool) => " Compare it, as in (/= X 0).".into(),
            (name, _) if ROUNDINGS.contains(&name) && to.is_float() => format!(
                " To round a float to a float, use F{name}; or convert an integer with ({to_name} {shown})."
            ),
            (name, Scalar::Uint | Scalar::Int64 | Scalar::Uint64)
                if ROUNDINGS.contains(&name) && from == Scalar::Int =>
            {
                format!(
                    " Nothing converts by itself: write ({to_name} {shown}), or for a float past :INT's range ({to_name} (F{name} ...))."
                )
            }
            (name, _) if GROWING.contains(&name) && has_greater_range(to, from) => {
                // A shift's count and a power keep their types.
                let converted = if matches!(name, "ASH" | "EXPT") { 1 } else { usize::MAX };
                let operands = source.list().unwrap_or_default()[1..].iter().take(4).enumerate();
                let operands = operands.map(|(index, operand)| match index < converted {
                    true => format!(" ({to_name} {})", operand.brief()),
                    false => format!(" {}", operand.brief()),
                });
                let rest =
                    if source.list().is_some_and(|parts| parts.len() > 5) { " ..." } else { "" };
                format!(
                    " Convert the operands, since the result may already have overflowed :{from_name}: ({name}{}{rest}).",
                    operands.collect::<String>()
                )
            }
            _ => format!(" Nothing converts by itself: write ({to_name} {shown})."),
        }
    }

    /// The form that works out `argument`: its own, or the one that its variable is bound to.
    fn source_of<'s>(&'s self, mut argument: &'s Argument) -> &'s Form {
        while let Some((local, first)) = self.draft.first_value(&argument.meaning)
            && argument.form.symbol().is_some()
            && !self.draft.body().local(local).is_assigned
        {
            argument = first;
        }
        &argument.form
    }

    /// For an operand of `name` whose scalar type is not among those `wanted`.
    pub fn class_advice(
        &self,
        name: &str,
        (operand, given): (&Argument, Var),
        wanted: Class,
    ) -> String {
        let (scalar, given) = (self.draft.types().scalar(given), self.draft.types().class(given));
        let is_integer = given.is_within(Class::INTEGERS);
        if is_integer && wanted.is_within(Class::FLOATS) {
            let source = self.source_of(operand);
            let source = source.head().unwrap_or("");
            let rounds_float = ROUNDINGS.contains(&source) && scalar == Scalar::Int;
            if rounds_float
                || (GROWING.contains(&source) && has_greater_range(Scalar::Float, scalar))
            {
                return self.conversion_advice(operand, scalar, Scalar::Float, "...");
            }
        }
        let advice = match (name, wanted) {
            ("=" | "/=", _) if given == Class::BOOL => " Compare :BOOLs with EQL.",
            ("LOGAND" | "LOGIOR" | "LOGXOR" | "LOGNOT", _) if given == Class::BOOL => {
                " For :BOOLs there are AND, OR, NOT and EQL."
            }
            ("MIX", _) if given == Class::BOOL => " To choose by a test, use (SELECT TEST B A).",
            _ if given == Class::BOOL => " (INT ...) and (FLOAT ...) make T 1 and NIL 0.",
            ("SELECT", Class::BOOL) => " The test comes first: (SELECT TEST THEN ELSE).",
            ("NOT", _) if is_integer => " Test it with ZEROP, or flip its bits with LOGNOT.",
            (_, Class::BOOL) => " Compare it, as in (/= X 0).",
            ("/", _) if is_integer => {
                " Divide integers with FLOOR or TRUNCATE, or convert them with (FLOAT ...)."
            }
            (_, Class::FLOATS | Class::SHORT_FLOATS | Class::FLOAT) if is_integer => {
                " Convert it with (FLOAT ...)."
            }
            (_, Class::SHORT_FLOATS) => {
                " Vulkan has no such function of a :DOUBLE: convert it with (FLOAT ...), or import clsl::math for EXP, LOG, SIN and COS."
            }
            (_, Class::INTEGERS) => " Convert it with FLOOR or (INT ...).",
            _ => "",
        };
        advice.into()
    }
}
