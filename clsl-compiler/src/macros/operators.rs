//! The rows of the tables of operators, and their look-up.

use super::eval::{Frame, Interpreter, Outcome, fail};
use super::value::{Datum, Object};
use super::{binding, control, lists, numbers, places, sequences, text};
use crate::Form;

/// No limit on a count of operands.
pub(super) const MANY: usize = usize::MAX;

pub(super) struct OperatorRow<Run> {
    pub name: &'static str,
    pub least: usize,
    pub most: usize,
    pub run: Run,
}

type RunBuiltin = for<'a> fn(&mut Interpreter<'a>, &[Object<'a>]) -> Outcome<'a>;
type RunSpecial = for<'a> fn(&mut Interpreter<'a>, &'a [Form], Frame) -> Outcome<'a>;

/// A function.
pub(super) type Builtin = OperatorRow<RunBuiltin>;
/// An operator that takes its operands unevaluated.
pub(super) type SpecialOperator = OperatorRow<RunSpecial>;

#[derive(Clone, Copy)]
pub(super) enum Operator {
    Builtin(&'static Builtin),
    Special(&'static SpecialOperator),
}

pub(super) const fn builtin(
    name: &'static str,
    least: usize,
    most: usize,
    run: RunBuiltin,
) -> Builtin {
    OperatorRow { name, least, most, run }
}

pub(super) const fn special(
    name: &'static str,
    least: usize,
    most: usize,
    run: RunSpecial,
) -> SpecialOperator {
    OperatorRow { name, least, most, run }
}

const SPECIALS: [&[SpecialOperator]; 3] = [control::SPECIALS, binding::SPECIALS, places::SPECIALS];
const BUILTINS: [&[Builtin]; 5] =
    [lists::BUILTINS, numbers::BUILTINS, sequences::BUILTINS, text::BUILTINS, control::BUILTINS];

pub(super) fn find(name: &str) -> Option<Operator> {
    let special = row(&SPECIALS, name).map(Operator::Special);
    special.or_else(|| row(&BUILTINS, name).map(Operator::Builtin))
}

fn row<Run>(
    tables: &[&'static [OperatorRow<Run>]],
    name: &str,
) -> Option<&'static OperatorRow<Run>> {
    tables.iter().find_map(|table| table.iter().find(|row| row.name == name))
}

/// The value of `(function name)`, where `operator` is what `name` names.
pub(super) fn as_function<'a>(name: &str, operator: Option<Operator>) -> Outcome<'a> {
    match operator {
        Some(Operator::Builtin(builtin)) => Ok(Object::new(Datum::Builtin(builtin))),
        Some(Operator::Special(_)) => fail(format!("{name} is a special form, not a function")),
        None => fail(format!("{name} is not a function that a macro can call. {}", advice(name))),
    }
}

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    let specials = SPECIALS.iter().flat_map(|table| table.iter().map(|row| row.name));
    let builtins = BUILTINS.iter().flat_map(|table| table.iter().map(|row| row.name));
    specials.chain(builtins)
}

fn advice(name: &str) -> String {
    let is_near = |known: &&str| name.len() > 4 && strsim::osa_distance(name, known) == 1;
    match names().find(is_near) {
        Some(known) => format!("The nearest is {known}"),
        None => {
            "Shader code belongs in the template, and a macro's helpers in FLET or LABELS".into()
        }
    }
}

pub(super) fn check_count<'a>(
    name: &str,
    least: usize,
    most: usize,
    given: usize,
) -> Outcome<'a, ()> {
    if least <= given && given <= most {
        return Ok(());
    }
    let (bound, count) = match given < least {
        _ if least == most => ("", least),
        true => ("at least ", least),
        false => ("at most ", most),
    };
    let plural = if count == 1 { "" } else { "s" };
    fail(format!("{name} takes {bound}{count} argument{plural}, not {given}"))
}

/// The values of the keyword arguments `names`.
pub(super) fn keywords<'a, const N: usize>(
    interpreter: &mut Interpreter<'a>,
    arguments: &[Object<'a>],
    names: [&str; N],
) -> Outcome<'a, [Option<Object<'a>>; N]> {
    let mut values = [const { None }; N];
    for pair in arguments.chunks(2) {
        let is_named =
            |name: &&str| matches!(&pair[0].datum, Datum::Keyword(key) if **key == **name);
        match (names.iter().position(is_named), pair.get(1)) {
            (Some(index), Some(value)) => values[index].get_or_insert_with(|| value.clone()),
            (Some(_), None) => return interpreter.wrong(&pair[0], "followed by its value"),
            (None, _) => {
                return interpreter.wrong(&pair[0], &format!("one of :{}", names.join(" :")));
            }
        };
    }
    Ok(values)
}
