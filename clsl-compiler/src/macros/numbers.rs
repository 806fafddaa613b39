//! Arithmetic. Integers are exact or refused; floats are computed as doubles, like open literals.

use super::eval::{Exit, Interpreter, Outcome, fail};
use super::operators::{Builtin, MANY, builtin};
use super::value::{Datum, Object};
use crate::Float;
use std::cmp::Ordering;

pub(super) type Binary<'a> = fn(&mut Interpreter<'a>, &Object<'a>, &Object<'a>) -> Outcome<'a>;

pub(super) const BUILTINS: &[Builtin] = &[
    builtin("+", 0, MANY, |m, a| fold(m, &Object::integer(0), a, add)),
    builtin("*", 0, MANY, |m, a| fold(m, &Object::integer(1), a, multiply)),
    builtin("-", 1, MANY, |m, a| match a {
        [only] => multiply(m, only, &Object::integer(-1)),
        _ => fold(m, &a[0], &a[1..], subtract),
    }),
    builtin("/", 1, MANY, |m, a| match a {
        [only] => divide(m, &Object::integer(1), only),
        _ => fold(m, &a[0], &a[1..], divide),
    }),
    builtin("1+", 1, 1, |m, a| add(m, &a[0], &Object::integer(1))),
    builtin("1-", 1, 1, |m, a| subtract(m, &a[0], &Object::integer(1))),
    builtin("MIN", 1, MANY, |m, a| fold(m, &a[0], a, min)),
    builtin("MAX", 1, MANY, |m, a| fold(m, &a[0], a, max)),
    builtin("ABS", 1, 1, |m, a| {
        arithmetic(m, &a[0], &a[0], |a, _| a.checked_abs(), |a, _| a.abs())
    }),
    builtin("SIGNUM", 1, 1, |m, a| {
        let of_float = |a: f64, _| if a == 0.0 { a } else { a.signum() };
        arithmetic(m, &a[0], &a[0], |a, _| Some(a.signum()), of_float)
    }),
    builtin("=", 1, MANY, |m, a| chain(m, a, Ordering::is_eq)),
    builtin("<", 1, MANY, |m, a| chain(m, a, Ordering::is_lt)),
    builtin("<=", 1, MANY, |m, a| chain(m, a, Ordering::is_le)),
    builtin(">", 1, MANY, |m, a| chain(m, a, Ordering::is_gt)),
    builtin(">=", 1, MANY, |m, a| chain(m, a, Ordering::is_ge)),
    builtin("/=", 2, 2, |m, a| chain(m, a, Ordering::is_ne)),
    builtin("ZEROP", 1, 1, |m, a| Ok(Object::truth(real(m, &a[0])? == 0.0))),
    builtin("PLUSP", 1, 1, |m, a| Ok(Object::truth(real(m, &a[0])? > 0.0))),
    builtin("MINUSP", 1, 1, |m, a| Ok(Object::truth(real(m, &a[0])? < 0.0))),
    builtin("EVENP", 1, 1, |m, a| Ok(Object::truth(m.integer(&a[0])? & 1 == 0))),
    builtin("ODDP", 1, 1, |m, a| Ok(Object::truth(m.integer(&a[0])? & 1 == 1))),
    builtin("FLOOR", 1, 2, |m, a| quotient(m, a, Rounding::Down)),
    builtin("CEILING", 1, 2, |m, a| quotient(m, a, Rounding::Up)),
    builtin("TRUNCATE", 1, 2, |m, a| quotient(m, a, Rounding::ToZero)),
    builtin("ROUND", 1, 2, |m, a| quotient(m, a, Rounding::Nearest)),
    builtin("MOD", 2, 2, |m, a| Ok(division(m, a, Rounding::Down)?.1)),
    builtin("REM", 2, 2, |m, a| Ok(division(m, a, Rounding::ToZero)?.1)),
    builtin("GCD", 0, MANY, |m, a| on_integers(m, a, 0, gcd)),
    builtin("LCM", 0, MANY, |m, a| {
        on_integers(m, a, 1, |a, b| (a / gcd(a, b)?.max(1)).checked_mul(b)?.checked_abs())
    }),
    builtin("ISQRT", 1, 1, |m, a| match m.integer(&a[0])?.checked_isqrt() {
        Some(root) => Ok(Object::integer(root)),
        None => m.wrong(&a[0], "at least 0"),
    }),
    builtin("LOGAND", 0, MANY, |m, a| on_integers(m, a, -1, |a, b| Some(a & b))),
    builtin("LOGIOR", 0, MANY, |m, a| on_integers(m, a, 0, |a, b| Some(a | b))),
    builtin("LOGXOR", 0, MANY, |m, a| on_integers(m, a, 0, |a, b| Some(a ^ b))),
    builtin("LOGNOT", 1, 1, |m, a| Ok(Object::integer(!m.integer(&a[0])?))),
    builtin("LOGTEST", 2, 2, |m, a| Ok(Object::truth(m.integer(&a[0])? & m.integer(&a[1])? != 0))),
    builtin("LOGBITP", 2, 2, |m, a| {
        Ok(Object::truth(m.integer(&a[1])? >> m.index(&a[0])?.min(127) & 1 == 1))
    }),
    builtin("LOGCOUNT", 1, 1, |m, a| Ok(Object::integer(magnitude(m, &a[0])?.count_ones().into()))),
    builtin("INTEGER-LENGTH", 1, 1, |m, a| {
        Ok(Object::integer((i128::BITS - magnitude(m, &a[0])?.leading_zeros()).into()))
    }),
    builtin("ASH", 2, 2, |m, a| exact(shift(m.integer(&a[0])?, m.integer(&a[1])?))),
    builtin("EXPT", 2, 2, expt),
    builtin("FLOAT", 1, 2, |m, a| float(real(m, &a[0])?, a.iter().any(is_double))),
    builtin("SQRT", 1, 1, |m, a| on_real(m, a, f64::sqrt)),
    builtin("EXP", 1, 1, |m, a| on_real(m, a, f64::exp)),
    builtin("SIN", 1, 1, |m, a| on_real(m, a, f64::sin)),
    builtin("COS", 1, 1, |m, a| on_real(m, a, f64::cos)),
    builtin("TAN", 1, 1, |m, a| on_real(m, a, f64::tan)),
    builtin("ASIN", 1, 1, |m, a| on_real(m, a, f64::asin)),
    builtin("ACOS", 1, 1, |m, a| on_real(m, a, f64::acos)),
    builtin("ATAN", 1, 2, |m, a| match a {
        [y, x] => on_reals(m, y, x, f64::atan2),
        _ => on_real(m, a, f64::atan),
    }),
    builtin("LOG", 1, 2, |m, a| match a {
        [number, base] => on_reals(m, number, base, |number, base| number.log2() / base.log2()),
        _ => on_real(m, a, f64::ln),
    }),
];

pub(super) fn float<'a>(double: f64, is_double: bool) -> Outcome<'a> {
    match double.is_finite() {
        true => Ok(Object::new(Datum::Float(Float { single: double as f32, double, is_double }))),
        false => fail("the result is not a finite real number"),
    }
}

fn exact<'a>(result: Option<i128>) -> Outcome<'a> {
    let too_large = || Exit::Limit("made an integer past the limit of 128 bits".into());
    result.map(Object::integer).ok_or_else(too_large)
}

fn is_double(value: &Object) -> bool {
    matches!(value.datum, Datum::Float(Float { is_double: true, .. }))
}

fn real<'a>(m: &mut Interpreter<'a>, value: &Object<'a>) -> Outcome<'a, f64> {
    match value.datum {
        Datum::Integer(integer) => Ok(integer as f64),
        Datum::Float(float) => Ok(float.double),
        _ if value.origin.is_some() => {
            m.wrong(value, "a number. A macro gets its arguments as written, not their values")
        }
        _ => m.wrong(value, "a number"),
    }
}

fn on_real<'a>(m: &mut Interpreter<'a>, a: &[Object<'a>], function: fn(f64) -> f64) -> Outcome<'a> {
    float(function(real(m, &a[0])?), is_double(&a[0]))
}

fn on_reals<'a>(
    m: &mut Interpreter<'a>,
    a: &Object<'a>,
    b: &Object<'a>,
    function: fn(f64, f64) -> f64,
) -> Outcome<'a> {
    float(function(real(m, a)?, real(m, b)?), is_double(a) || is_double(b))
}

fn on_integers<'a>(
    m: &mut Interpreter<'a>,
    operands: &[Object<'a>],
    identity: i128,
    function: fn(i128, i128) -> Option<i128>,
) -> Outcome<'a> {
    let mut total = Some(identity);
    for operand in operands {
        m.spend(4)?;
        let operand = m.integer(operand)?;
        total = total.and_then(|total| function(total, operand));
    }
    exact(total)
}

fn arithmetic<'a>(
    m: &mut Interpreter<'a>,
    a: &Object<'a>,
    b: &Object<'a>,
    of_integers: fn(i128, i128) -> Option<i128>,
    of_floats: fn(f64, f64) -> f64,
) -> Outcome<'a> {
    match (&a.datum, &b.datum) {
        (&Datum::Integer(a), &Datum::Integer(b)) => exact(of_integers(a, b)),
        _ => on_reals(m, a, b, of_floats),
    }
}

pub(super) fn add<'a>(m: &mut Interpreter<'a>, a: &Object<'a>, b: &Object<'a>) -> Outcome<'a> {
    arithmetic(m, a, b, i128::checked_add, |a, b| a + b)
}

pub(super) fn subtract<'a>(m: &mut Interpreter<'a>, a: &Object<'a>, b: &Object<'a>) -> Outcome<'a> {
    arithmetic(m, a, b, i128::checked_sub, |a, b| a - b)
}

fn multiply<'a>(m: &mut Interpreter<'a>, a: &Object<'a>, b: &Object<'a>) -> Outcome<'a> {
    arithmetic(m, a, b, i128::checked_mul, |a, b| a * b)
}

/// Gives a float where Lisp would give a ratio.
fn divide<'a>(m: &mut Interpreter<'a>, a: &Object<'a>, b: &Object<'a>) -> Outcome<'a> {
    match (&a.datum, &b.datum) {
        _ if real(m, b)? == 0.0 => fail("it divides by zero"),
        (&Datum::Integer(a), &Datum::Integer(b)) if a.wrapping_rem(b) == 0 => {
            exact(a.checked_div(b))
        }
        _ => on_reals(m, a, b, |a, b| a / b),
    }
}

pub(super) fn min<'a>(m: &mut Interpreter<'a>, a: &Object<'a>, b: &Object<'a>) -> Outcome<'a> {
    Ok(if compare(m, a, b)?.is_le() { a } else { b }.clone())
}

pub(super) fn max<'a>(m: &mut Interpreter<'a>, a: &Object<'a>, b: &Object<'a>) -> Outcome<'a> {
    Ok(if compare(m, a, b)?.is_ge() { a } else { b }.clone())
}

fn fold<'a>(
    m: &mut Interpreter<'a>,
    first: &Object<'a>,
    rest: &[Object<'a>],
    function: Binary<'a>,
) -> Outcome<'a> {
    rest.iter().try_fold(first.clone(), |total, operand| function(m, &total, operand))
}

pub(super) fn compare<'a>(
    m: &mut Interpreter<'a>,
    a: &Object<'a>,
    b: &Object<'a>,
) -> Outcome<'a, Ordering> {
    Ok(match (&a.datum, &b.datum) {
        (Datum::Integer(a), Datum::Integer(b)) => a.cmp(b),
        _ => real(m, a)?.partial_cmp(&real(m, b)?).unwrap_or(Ordering::Equal),
    })
}

fn chain<'a>(
    m: &mut Interpreter<'a>,
    operands: &[Object<'a>],
    test: fn(Ordering) -> bool,
) -> Outcome<'a> {
    let mut holds = true;
    for pair in operands.windows(2) {
        holds &= test(compare(m, &pair[0], &pair[1])?);
    }
    Ok(Object::truth(holds))
}

#[derive(Clone, Copy)]
enum Rounding {
    Down,
    Up,
    ToZero,
    Nearest,
}

impl Rounding {
    fn of_integers(self, a: i128, b: i128) -> Option<i128> {
        let (quotient, remainder) = (a.checked_div(b)?, a % b);
        let away = remainder.signum() * b.signum();
        let goes_away = match self {
            Rounding::Down => away < 0,
            Rounding::Up => away > 0,
            Rounding::ToZero => false,
            Rounding::Nearest => {
                2 * remainder.unsigned_abs() + u128::from(quotient & 1 == 1) > b.unsigned_abs()
            }
        };
        Some(if goes_away { quotient + away } else { quotient })
    }

    fn of_float(self, ratio: f64) -> Option<i128> {
        let whole = match self {
            Rounding::Down => ratio.floor(),
            Rounding::Up => ratio.ceil(),
            Rounding::ToZero => ratio.trunc(),
            Rounding::Nearest => ratio.round_ties_even(),
        };
        (whole.abs() < i128::MAX as f64).then_some(whole as i128)
    }
}

/// The quotient and the remainder.
fn division<'a>(
    m: &mut Interpreter<'a>,
    a: &[Object<'a>],
    rounding: Rounding,
) -> Outcome<'a, (Object<'a>, Object<'a>)> {
    let divisor = a.get(1).cloned().unwrap_or(Object::integer(1));
    let quotient = exact(match (&a[0].datum, &divisor.datum) {
        _ if real(m, &divisor)? == 0.0 => return fail("it divides by zero"),
        (&Datum::Integer(a), &Datum::Integer(b)) => rounding.of_integers(a, b),
        _ => rounding.of_float(real(m, &a[0])? / real(m, &divisor)?),
    })?;
    let whole = multiply(m, &quotient, &divisor)?;
    Ok((quotient, subtract(m, &a[0], &whole)?))
}

fn quotient<'a>(m: &mut Interpreter<'a>, a: &[Object<'a>], rounding: Rounding) -> Outcome<'a> {
    let (quotient, remainder) = division(m, a, rounding)?;
    m.more_values.push(remainder);
    Ok(quotient)
}

fn gcd(mut a: i128, mut b: i128) -> Option<i128> {
    while b != 0 {
        (a, b) = (b, a.wrapping_rem(b));
    }
    a.checked_abs()
}

/// The bits of an integer that differ from its sign.
fn magnitude<'a>(m: &mut Interpreter<'a>, value: &Object<'a>) -> Outcome<'a, i128> {
    m.integer(value).map(|integer| integer ^ (integer >> 127))
}

fn shift(value: i128, count: i128) -> Option<i128> {
    let distance = count.unsigned_abs().min(127);
    match count {
        ..=0 => Some(value >> distance),
        _ if value == 0 => Some(0),
        _ => Some(value << distance).filter(|shifted| count < 128 && shifted >> distance == value),
    }
}

fn expt<'a>(m: &mut Interpreter<'a>, a: &[Object<'a>]) -> Outcome<'a> {
    match (&a[0].datum, &a[1].datum) {
        (&Datum::Integer(base), &Datum::Integer(power @ 0..)) => {
            exact(u32::try_from(power).ok().and_then(|power| base.checked_pow(power)))
        }
        _ => on_reals(m, &a[0], &a[1], f64::powf),
    }
}
