//! What is known of a built-in's result, from what is known of its operands.

use super::grid::Grid;
use super::known::{Known, Sum};
use super::polynomial::{Polynomial, Range};
use clsl_ir::{Scalar, signed_value};

/// Of result `index`, whose type is `to`, of the built-in `name`. None if there is no rule for it.
pub fn result(
    grid: &Grid,
    name: &str,
    operands: &[&Known],
    index: usize,
    to: Scalar,
) -> Option<Known> {
    let number = |number| Known::number(operands[0].scalar, number);
    let known = match (name, operands) {
        ("+", [a, b]) => add(a, 1, b),
        ("-", [a, b]) => add(a, -1, b),
        ("1+", [a]) => add(a, 1, &number(1)),
        ("1-", [a]) => add(a, -1, &number(1)),
        ("%NEGATE", [a]) => add(&number(0), -1, a),
        ("*", [a, b]) => multiply(a, b),
        ("%NUMBER" | "%INTEGER" | "%LIKE", [a, ..]) => (*a).clone(),
        ("MIN", [a, b]) => extreme(grid, [a, b], false),
        ("MAX", [a, b]) => extreme(grid, [a, b], true),
        ("SELECT", [test, a, b]) => match test.constant() {
            Some(truth) => Known::clone(if truth == 1 { a } else { b }),
            None if test.is_uniform() => a.or(b, false),
            None => a.or(b, false).parted(),
        },

        ("FLOOR", [a, b]) => divide(grid, a, b)?.into_iter().nth(index)?,
        ("TRUNCATE", [a, b]) if a.range.0 >= 0 => divide(grid, a, b)?.into_iter().nth(index)?,
        ("MOD", [a, b]) => remainder(grid, a, b)?,
        ("REM", [a, b]) if a.range.0 >= 0 => remainder(grid, a, b)?,

        ("ASH", [a, count]) => shift(grid, a, count)?,
        ("LDB", [size, position, a]) => {
            let [size, position] =
                [size, position].map(|count| u32::try_from(count.constant()?).ok());
            let shifted = shift_right(grid, a, position?)?.completed();
            remainder(grid, &shifted, &power_of_two(size.filter(|size| *size < a.bits())?))?
        }
        ("LOGAND" | "%AND", [a, b]) => {
            mask(grid, a, b).or_else(|| mask(grid, b, a)).unwrap_or_else(|| and(a, b))
        }
        ("LOGIOR" | "%OR", [a, b]) => or(a, b),
        ("LOGXOR", [a, b]) => {
            let (range, differing) = (or(a, b).range, a.differing | b.differing);
            Known { differing, ..Known::within(to, (range.0 >= 0).then_some((0, range.1))) }
        }
        ("LOGNOT", [a]) => {
            Known { differing: a.differing, ..add(&Known::of(to, Some((-1).into())), -1, a) }
        }
        ("ODDP", [a]) => Known { differing: a.differing & 1, ..Known::any(to) },
        ("LOGBITP", [position, a]) => {
            let position = u32::try_from(position.constant()?).ok().filter(|at| *at < a.bits())?;
            Known { differing: a.differing >> position & 1, ..Known::any(to) }
        }

        ("<", [a, b]) | (">", [b, a]) => is_below(grid, a, 1, b),
        ("<=", [a, b]) | (">=", [b, a]) => is_below(grid, a, 0, b),
        ("PLUSP", [a]) => is_below(grid, &number(0), 1, a),
        ("MINUSP", [a]) => is_below(grid, a, 1, &number(0)),
        ("=" | "EQL", [a, b]) => compare(grid, [a, b], 0),
        ("/=", [a, b]) => compare(grid, [a, b], 1),
        ("ZEROP", [a]) => compare(grid, [a, &number(0)], 0),

        (_, [a]) if name == "%BITCAST" || name == to.name() => convert(grid, a, to),
        _ => return None,
    };
    Some(known.completed())
}

/// The range of what `combine` gives, if that has its extremes at those of its operands.
fn corners(a: Range, b: Range, combine: impl Fn(i128, i128) -> Option<i128>) -> Option<Range> {
    let all = [combine(a.0, b.0)?, combine(a.0, b.1)?, combine(a.1, b.0)?, combine(a.1, b.1)?];
    Some((all.into_iter().min()?, all.into_iter().max()?))
}

fn sums<'a>(a: &'a Known, b: &'a Known) -> Option<(&'a Sum, &'a Sum)> {
    a.sum.as_ref().zip(b.sum.as_ref())
}

/// `a` plus `sign` times `b`.
fn add(a: &Known, sign: i128, b: &Known) -> Known {
    let range = corners(a.range, b.range, |a, b| Some(a + sign * b));
    Known { sum: sums(a, b).and_then(|(a, b)| a.plus(sign, b)), ..Known::within(a.scalar, range) }
}

fn multiply(a: &Known, b: &Known) -> Known {
    let range = corners(a.range, b.range, i128::checked_mul);
    Known { sum: sums(a, b).and_then(|(a, b)| a.times(b)), ..Known::within(a.scalar, range) }
}

/// The lesser of the two, or if `is_greater` the greater.
fn extreme(grid: &Grid, [a, b]: [&Known; 2], is_greater: bool) -> Known {
    for (low, high) in [(a, b), (b, a)] {
        if is_surely_below(grid, low, 0, high) {
            return if is_greater { high } else { low }.clone();
        }
    }
    let pick = |a: i128, b: i128| Some(if is_greater { a.max(b) } else { a.min(b) });
    Known::within(a.scalar, corners(a.range, b.range, pick))
}

fn convert(grid: &Grid, a: &Known, to: Scalar) -> Known {
    let converted = Known::within(to, Some(a.range));
    if converted.bits() <= a.bits() && to != Scalar::Bool {
        return Known { differing: a.differing, sum: a.sum.clone(), ..converted };
    }
    Known {
        differing: sign_extended(a) as u64,
        sum: grid.exactly(a).map(Sum::exactly),
        ..converted
    }
}

/// The bits of `a` that may differ, with those that its sign would fill in a wider type.
fn sign_extended(a: &Known) -> i128 {
    match a.scalar.is_signed() {
        true => signed_value(a.differing, a.bits() as u8).into(),
        false => a.differing.into(),
    }
}

fn power_of_two(power: u32) -> Known {
    Known::number(Scalar::Uint64, 1 << power)
}

/// The quotient, rounded down, and the remainder, if `divisor` is above 0.
fn divide(grid: &Grid, a: &Known, divisor: &Known) -> Option<[Known; 2]> {
    (divisor.range.0 > 0).then_some(())?;
    let mut quotient =
        Known::within(a.scalar, corners(a.range, divisor.range, i128::checked_div_euclid));
    let most = if a.range.0 >= 0 { a.range.1 } else { i128::MAX };
    let mut rest = Known::within(a.scalar, Some((0, most.min(divisor.range.1 - 1))));
    if let Some(number) = divisor.constant() {
        let shifted = sign_extended(a) >> number.trailing_zeros();
        if number.count_ones() == 1 {
            (quotient.differing, rest.differing) =
                (shifted as u64, a.differing & (number - 1) as u64);
        } else if shifted == 0 {
            quotient.differing = 0;
        }
    }
    if let Some((terms, unit)) = grid.exactly(a).zip(grid.exactly(divisor)) {
        let split = |unit: &Polynomial| {
            let is_short = |rest: &Polynomial| {
                grid.is_below(&0.into(), 0, rest) && grid.is_below(rest, 1, unit)
            };
            terms.divided(unit).filter(|(_, rest)| is_short(rest))
        };
        // Invocations that agree on a quotient by a size agree on one by any multiple of it.
        let is_multiple = |side: &Polynomial| {
            unit.divided(side).is_some_and(|(_, rest)| rest == 0.into())
                && split(side).is_some_and(|(whole, _)| !whole.varies())
        };
        if let Some((whole, left)) = split(&unit) {
            (quotient.sum, rest.sum) = (Some(Sum::exactly(whole)), Some(Sum::exactly(left)));
        } else if divisor.is_uniform() && grid.axes.iter().any(|axis| is_multiple(&axis.side)) {
            quotient.differing = 0;
        }
    }
    let quotient = quotient.completed();
    if rest.sum.is_none() && quotient.is_uniform() && divisor.is_uniform() {
        rest.sum = a.sum.clone().map(|sum| Sum { zeros: 0, ..sum });
    }
    Some([quotient, rest])
}

fn remainder(grid: &Grid, a: &Known, divisor: &Known) -> Option<Known> {
    divide(grid, a, divisor).map(|[_, rest]| rest)
}

fn shift(grid: &Grid, a: &Known, count: &Known) -> Option<Known> {
    let Some(number) = count.constant() else {
        let negated = Polynomial::default().plus(-1, count.terms().filter(|_| count.bits() == 32)?);
        let axis = grid.axes.iter().find(|axis| negated.is_some() && axis.logarithm == negated)?;
        return divide(grid, a, &axis.size).map(|[quotient, _]| quotient);
    };
    let number = signed_value(number as u64 & u64::MAX >> (64 - count.bits()), count.bits() as u8);
    let distance = u32::try_from(number.unsigned_abs()).ok()?;
    if number < 0 {
        return shift_right(grid, a, distance);
    }
    let factor = (distance < a.bits()).then(|| power_of_two(distance))?;
    Some(Known { differing: a.differing << distance, ..multiply(a, &factor) })
}

fn shift_right(grid: &Grid, a: &Known, distance: u32) -> Option<Known> {
    let divisor = (distance < a.bits()).then(|| power_of_two(distance))?;
    divide(grid, a, &divisor).map(|[quotient, _]| quotient)
}

/// `a` and `bits`, where those are all the bits below a power of two, or all from a size that is one.
fn mask(grid: &Grid, a: &Known, bits: &Known) -> Option<Known> {
    if let Some(number) = bits.constant() {
        let is_low =
            number >= 0 && (number + 1).count_ones() == 1 && number.count_ones() < a.bits();
        return remainder(grid, a, &is_low.then(|| power_of_two(number.count_ones()))?);
    }
    let terms = bits.terms().filter(|_| a.bits() == 32)?;
    grid.axes.iter().filter(|axis| axis.logarithm.is_some()).find_map(|axis| {
        let rest = remainder(grid, a, &axis.size)?;
        if *terms == axis.side.plus(-1, &1.into())? {
            return Some(rest);
        }
        (terms.plus(1, &axis.side)? == 0.into()).then(|| add(a, -1, &rest))
    })
}

/// The bits that may be set in `a`.
fn possible_ones(a: &Known) -> u64 {
    match a.constant() {
        Some(number) => number as u64,
        None if a.range.0 >= 0 => u64::MAX >> (a.range.1 as u64).leading_zeros(),
        None => u64::MAX,
    }
}

fn and(a: &Known, b: &Known) -> Known {
    let most = [a, b].into_iter().filter(|each| each.range.0 >= 0).map(|each| each.range.1).min();
    let differing = (a.differing | b.differing) & possible_ones(a) & possible_ones(b);
    Known { differing, ..Known::within(a.scalar, most.map(|most| (0, most))) }
}

fn or(a: &Known, b: &Known) -> Known {
    let sure_ones = |each: &Known| each.constant().unwrap_or(0) as u64;
    let differing = (a.differing | b.differing) & !sure_ones(a) & !sure_ones(b);
    let range = (a.range.0.max(b.range.0), (possible_ones(a) | possible_ones(b)).into());
    Known { differing, ..Known::within(a.scalar, (a.range.0.min(b.range.0) >= 0).then_some(range)) }
}

/// Whether `b` is surely at least `gap` more than `a`.
fn is_surely_below(grid: &Grid, a: &Known, gap: i128, b: &Known) -> bool {
    a.range.1 + gap <= b.range.0
        || grid.exactly(a).zip(grid.exactly(b)).is_some_and(|(a, b)| grid.is_below(&a, gap, &b))
}

/// The test that `b` is at least `gap` more than `a`.
fn is_below(grid: &Grid, a: &Known, gap: i128, b: &Known) -> Known {
    if is_surely_below(grid, a, gap, b) {
        return Known::number(Scalar::Bool, 1);
    }
    if is_surely_below(grid, b, 1 - gap, a) {
        return Known::number(Scalar::Bool, 0);
    }
    let difference = grid.exactly(a).zip(grid.exactly(b)).and_then(|(a, b)| a.plus(-1, &b));
    // An id is below its extent. If that has wrapped, to 0, then no id is.
    let is_inside = |id: &Known, limit: &Known| {
        let Some((id, terms)) = grid.exactly(id).zip(limit.terms()) else { return false };
        limit.scalar == Scalar::Uint
            && grid.extents().any(|extent| *terms == extent && grid.is_below(&id, 1, &extent))
    };
    let is_uniform = difference.is_some_and(|difference| !difference.varies())
        || if gap == 1 { is_inside(a, b) } else { is_inside(b, a) };
    Known { differing: (!is_uniform).into(), ..Known::any(Scalar::Bool) }
}

/// A test of equality, which gives `if_unequal` for numbers that differ.
fn compare(grid: &Grid, [a, b]: [&Known; 2], if_unequal: i128) -> Known {
    if is_surely_below(grid, a, 1, b) || is_surely_below(grid, b, 1, a) {
        return Known::number(Scalar::Bool, if_unequal);
    }
    let is_uniform = add(a, -1, b).completed().is_uniform();
    Known { differing: (!is_uniform).into(), ..Known::any(Scalar::Bool) }
}
