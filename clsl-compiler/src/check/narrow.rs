//! The warning `:narrow-accumulator`: a sum that is kept in 8 or 16 bits, though nothing asked for that.

use super::listing::{Line, listing};
use crate::builtins::Slot;
use crate::fault::Fault;
use crate::tree::{
    Body, LocalId, OriginId, Place, Root, Statement, TreeOp, Typing, ValueId, WriteSource,
};
use crate::types::{Type, integer_range};
use crate::{Warning, limits};
use clsl_ir::Scalar;
use std::collections::{BTreeMap, BTreeSet};

const SUMS: &[&str] = &["+", "-", "1+", "1-"];
const PRODUCTS: &[&str] = &["*", "FMA"];
const COMPARISONS: &[&str] = &["<", "<=", "=", "/=", ">=", ">"];
/// What sums many numbers in their own type.
const TOTALS: &[&str] =
    &["DOT", "SUBGROUP-ADD", "SUBGROUP-INCLUSIVE-ADD", "SUBGROUP-EXCLUSIVE-ADD"];
/// What gives one of its operands as it is.
const CHOICES: &[&str] = &["SELECT", "%NUMBER"];

pub fn narrow_accumulators(body: &Body, statements: &[Statement]) -> Vec<Fault> {
    if !body.values.iter().any(|ty| narrow_scalar(body, ty).is_some()) {
        return Vec::new();
    }
    let lines = listing(statements);
    let mut faults = narrow_variables(body, &lines);
    faults.extend(narrow_totals(body, &lines));
    faults
}

fn narrow_scalar(body: &Body, ty: &Type) -> Option<Scalar> {
    let scalar = body.types.scalar(ty.innermost_number()?);
    (scalar != Scalar::Bool && scalar.size() < 4).then_some(scalar)
}

/// How a sum in `scalar` goes wrong, and the conversion that mends it.
fn limit(scalar: Scalar) -> (String, &'static str) {
    if scalar.is_float() {
        let times = if scalar == Scalar::Bfloat16 { 256 } else { 2048 };
        return (format!("which stops growing at about {times} times what is added"), "FLOAT");
    }
    let wider = if scalar.is_signed() { "INT" } else { "UINT" };
    (format!("which wraps past {}", integer_range(scalar).1), wider)
}

fn narrow_variables(body: &Body, lines: &[Line]) -> Vec<Fault> {
    let (mut lives, mut literals) = (BTreeMap::new(), BTreeSet::new());
    let seeded = seeded_by_data(body, lines);
    for (index, line) in lines.iter().enumerate() {
        if let TreeOp::Literal(_) = line.op {
            literals.extend(line.results);
        }
        if let Some(Root::Local(id)) = line.op.written().or(line.op.read()).map(|place| place.root)
            && let local = body.local(id)
            && (local.typing == Typing::Inferred || seeded.contains(&id))
            && local.is_assigned
            && local.frozen.is_none()
        {
            lives.entry(id).or_insert((index, index)).1 = index;
        }
    }
    let mut steps_left = limits::WARNING_STEPS;
    let fault = |(id, (first, last)): (LocalId, (usize, usize))| {
        let local = body.local(id);
        let scalar = narrow_scalar(body, &local.ty)?;
        steps_left = steps_left.checked_sub(last - first)?;
        let (addition, growth) = accumulation(id, &lines[first..=last], &literals, scalar)?;
        let (source, converted) = match local.typing {
            Typing::Inferred => ("its uses", "what it is used with"),
            _ if growth == Growth::ByData => ("its first value", "that, and what it is used with,"),
            _ => return None,
        };
        let ((failure, wider), ty) = (limit(scalar), scalar.name());
        let name = if local.name.is_empty() { "this loop's total" } else { &local.name };
        let message = format!(
            "{name} takes the type :{ty} from {source}, {failure}. \
             Convert {converted} by ({wider} ...), or state :{ty} with THE or a declaration."
        );
        let (start, form) = (lines[first].origin, &body.origin(addition).form);
        let fault = Fault::new(Warning::NarrowAccumulator, start, message);
        Some(match form.span == body.origin(start).form.span {
            true => fault,
            false => fault.with_note(addition, format!("{} accumulates in it.", form.brief())),
        })
    };
    lives.into_iter().filter_map(fault).collect()
}

/// The variables that start as what was read from memory, with no word about their type.
fn seeded_by_data(body: &Body, lines: &[Line]) -> BTreeSet<LocalId> {
    let stated: BTreeSet<&ValueId> = body.stated_values.iter().collect();
    let (mut data, mut seeded) = (BTreeSet::<ValueId>::new(), BTreeSet::new());
    for line in lines {
        let is_data = match line.op {
            TreeOp::Load { place, .. } => place.local().is_none(),
            TreeOp::Primitive { row, operands, .. } => {
                (SUMS.contains(&row.name) || PRODUCTS.contains(&row.name))
                    && operands.iter().any(|operand| data.contains(operand))
            }
            TreeOp::Write { place, source: WriteSource::Value(value), initial: true } => {
                let is_unstated = |id: &LocalId| body.local(*id).typing == Typing::Given;
                seeded.extend(place.local().filter(|id| data.contains(value) && is_unstated(id)));
                false
            }
            _ => false,
        };
        data.extend(line.results.iter().filter(|result| is_data && !stated.contains(result)));
    }
    seeded
}

/// How a value comes from a variable's own.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Growth {
    None,
    /// A literal was added, as to a counter.
    ByLiteral,
    ByData,
}

/// The write by which `variable`, over its `life`, grows from one turn of a loop to the next.
fn accumulation(
    variable: LocalId,
    life: &[Line],
    literals: &BTreeSet<ValueId>,
    scalar: Scalar,
) -> Option<(OriginId, Growth)> {
    let variable = Root::Local(variable);
    let mut values: BTreeMap<ValueId, Growth> = BTreeMap::new();
    let mut holders = BTreeMap::from([(variable, Growth::None)]);
    let (mut found, mut is_compared) = ((Growth::None, None), false);
    // A float that is scaled before it is added to, as a moving average is, need not grow.
    let mut scaled = BTreeSet::<ValueId>::new();
    for line in life {
        let of = |value: &ValueId| values.get(value).copied();
        let growth = match line.op {
            TreeOp::Load { place, .. } => holders.get(&place.root).copied(),
            TreeOp::Gather(parts) => parts.iter().filter_map(|(value, _)| of(value)).max(),
            TreeOp::Primitive { row, operands, .. } => {
                let Some(growth) = operands.iter().filter_map(of).max() else { continue };
                is_compared |= COMPARISONS.contains(&row.name);
                if scalar.is_float() {
                    let is_factor = || operands.iter().take(2).any(|x| of(x).is_some());
                    let is_average = match row.name {
                        "FMA" => is_factor(),
                        "+" | "-" => operands.iter().any(|x| scaled.contains(x)),
                        _ => false,
                    };
                    if is_average {
                        continue;
                    }
                    scaled.extend(line.results.iter().filter(|_| row.name == "*"));
                }
                let has_data = operands.iter().any(|x| of(x).is_none() && !literals.contains(x));
                let is_subtracted = row.name == "-" && of(&operands[0]).is_none();
                match (SUMS.contains(&row.name), PRODUCTS.contains(&row.name)) {
                    (true, _) | (_, true) if has_data => Some(Growth::ByData),
                    (true, _) if !is_subtracted => Some(growth.max(Growth::ByLiteral)),
                    (true, _) | (_, true) => Some(growth),
                    _ => CHOICES.contains(&row.name).then_some(growth),
                }
            }
            TreeOp::Write { place, source: WriteSource::Value(value), .. } => {
                let Some(growth) = of(value) else { continue };
                if place.root == variable {
                    if line.loops > life[0].loops && growth > found.0 {
                        found = (growth, Some(line.origin));
                    }
                } else if let Root::Local(_) = place.root {
                    let held = holders.entry(place.root).or_insert(growth);
                    *held = growth.max(*held);
                }
                None
            }
            _ => None,
        };
        values.extend(growth.and_then(|growth| Some((*line.results.first()?, growth))));
    }
    // A counter that is compared with something is kept in range by that test.
    Some((found.1.filter(|_| found.0 == Growth::ByData || !is_compared)?, found.0))
}

/// Each `dot` or subgroup's sum of narrow integers, unless its sum goes straight to where that type is stated.
fn narrow_totals(body: &Body, lines: &[Line]) -> Vec<Fault> {
    let mut stated: BTreeSet<ValueId> = body.stated_values.iter().copied().collect();
    let mut stated_roots = BTreeSet::new();
    for line in lines {
        match line.op {
            TreeOp::Primitive { row, operands, .. } => {
                if let [Slot::Converted(to)] = row.parameters {
                    stated.extend(line.results);
                    stated.extend(operands.iter().filter(|from| body.scalar(**from) == *to));
                }
            }
            TreeOp::Write {
                place: Place { root: root @ Root::Local(id), .. },
                source,
                initial,
            } => {
                let starts_stated =
                    matches!(source, WriteSource::Value(x) if *initial && stated.contains(x));
                if starts_stated || body.local(*id).typing == Typing::Stated {
                    stated_roots.insert(*root);
                }
            }
            _ => {}
        }
    }
    let mut faults = Vec::new();
    for line in lines.iter().rev() {
        let is_stated = line.results.iter().any(|result| stated.contains(result));
        match line.op {
            TreeOp::Write { place, source: WriteSource::Value(x), .. }
                if stated_roots.contains(&place.root) =>
            {
                stated.insert(*x);
            }
            TreeOp::Primitive { row, operands, .. } if is_stated && SUMS.contains(&row.name) => {
                stated.extend(operands);
            }
            TreeOp::Primitive { row, .. } if !is_stated && TOTALS.contains(&row.name) => {
                faults.extend(narrow_total(body, row.name, line));
            }
            _ => {}
        }
    }
    faults
}

fn narrow_total(body: &Body, name: &str, line: &Line) -> Option<Fault> {
    let ty = &body.values[line.results.first()?.0 as usize];
    let scalar = narrow_scalar(body, ty).filter(|scalar| !scalar.is_float())?;
    let ((failure, wider), ty) = (limit(scalar), scalar.name());
    let (work, operands, mended) = match name {
        "DOT" => ("multiplies and sums", "vectors", format!("({wider} A) ({wider} B)")),
        _ => ("sums", "number", format!("({wider} X)")),
    };
    let message = format!(
        "{} {work} in :{ty}, {failure}. Convert the {operands} first, as in \
         ({name} {mended}), or state :{ty} with THE.",
        body.origin(line.origin).form.brief()
    );
    Some(Fault::new(Warning::NarrowAccumulator, line.origin, message))
}
