//! A primitive's derivative, in either direction.

use super::formula::Names;
use super::lanes;
use crate::builtins::Derivative;
use crate::derive::code::{Maker, wide};
use crate::tree::{TreeInstruction, TreeOp, ValueId};

/// The change in the last result, from those in the operands. See [`Guards`](crate::derive::study::Guards).
pub fn push(
    m: &mut Maker,
    instruction: &TreeInstruction,
    change_of: &dyn Fn(ValueId) -> Option<ValueId>,
    is_guarded: bool,
) -> Option<ValueId> {
    let TreeOp::Primitive { row, operands, .. } = &instruction.op else { return None };
    let (names, shape) = (Names::of(m, instruction), m.shape(*instruction.results.last()?));
    let mut total = None;
    for (index, operand) in operands.iter().enumerate() {
        let Some(change) = change_of(*operand) else { continue };
        let change = m.convert(change, names.scalar);
        let term = match (row.name, index) {
            ("%SCALED", 0) => times(m, &names, row.derivative, (index, change), true),
            // What it drops may have no derivative either.
            ("%SCALED", _) => Some(names.clone().with("D", change).evaluate(m, "(%scaled a d)")),
            _ => times(m, &names, row.derivative, (index, change), is_guarded),
        };
        let Some(term) = term.map(|term| m.fit(term, shape)) else { continue };
        total = Some(total.map_or(term, |total| m.call("+", &[total, term])));
    }
    total
}

/// What the `gradient` of the last result adds to that of each operand that `has_one`.
pub fn pull(
    m: &mut Maker,
    instruction: &TreeInstruction,
    mut gradient: ValueId,
    has_one: &dyn Fn(ValueId) -> bool,
    is_guarded: bool,
) -> Vec<(ValueId, ValueId)> {
    let TreeOp::Primitive { row, operands, .. } = &instruction.op else { return Vec::new() };
    let (names, mut operands) = (Names::of(m, instruction).with("G", gradient), &operands[..]);
    if let ("*" | "DOT", [a, b]) = (row.name, operands)
        && a == b
    {
        (gradient, operands) = (m.call("+", &[gradient, gradient]), &operands[..1]);
    }
    let mut terms = Vec::new();
    for (index, operand) in operands.iter().enumerate().filter(|it| has_one(*it.1)) {
        let term = match row.derivative {
            Derivative::Across(text) => Some(names.evaluate(m, text)),
            Derivative::ToEachLane(text) => Some(lanes::to_each_lane(m, &names, text, gradient)),
            Derivative::Moves(source, taker) => {
                Some(lanes::moved(m, names.clone(), [source, taker], gradient))
            }
            derivative => {
                times(m, &names, derivative, (index, gradient), is_guarded || row.name == "%SCALED")
            }
        };
        terms.extend(term.map(|term| (*operand, fitted(m, term, *operand))));
    }
    terms
}

fn fitted(m: &mut Maker, term: ValueId, operand: ValueId) -> ValueId {
    let term = m.fit(term, m.shape(operand));
    m.convert(term, wide(m.body.scalar(operand)))
}

/// `factor` times the partial derivative by the operand at `index`, unless that is zero.
fn times(
    m: &mut Maker,
    names: &Names,
    derivative: Derivative,
    (index, factor): (usize, ValueId),
    is_guarded: bool,
) -> Option<ValueId> {
    let (Derivative::Slopes(texts) | Derivative::Steep(_, texts) | Derivative::Picks(texts)) =
        derivative
    else {
        return None;
    };
    Some(match *texts.get(index)? {
        "" => return None,
        "1" => factor,
        "-1" => m.call("%NEGATE", &[factor]),
        test if matches!(derivative, Derivative::Picks(_)) => {
            let (test, zero) = (names.evaluate(m, test), m.integer(names.scalar, 0));
            m.call("SELECT", &[test, factor, zero])
        }
        slope => {
            let slope = names.evaluate(m, slope);
            m.call(if is_guarded { "%SCALED" } else { "*" }, &[factor, slope])
        }
    })
}
