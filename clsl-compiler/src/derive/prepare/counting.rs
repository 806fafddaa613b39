//! Finds a loop's counters, and its count of turns. A counter is then worked out from the number of
//! the turn, so that any turn can be run again with nothing kept.

use super::Region;
use crate::derive::code::{
    Cell, Loop, Maker, Node, each_instruction, each_node, escaping, is_float, is_pure,
    is_read_only, written_cells,
};
use crate::folding::Marks;
use crate::lower;
use crate::tree::{BlockId, Literal, Place, Root, Statement, TileOp, TreeOp, ValueId};
use crate::types::{Length, Shape, Type};
use clsl_ir::{Num, Scalar};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// The values that a loop makes.
pub struct Variance {
    inside: BTreeSet<ValueId>,
    varying: BTreeSet<ValueId>,
}

impl Variance {
    /// The turns of the loops inside it count as the same in each of its own if it `repeats_inner`.
    pub fn of(m: &Maker, repeat: &Loop, repeats_inner: bool) -> Variance {
        let written = written_cells(m.body, &repeat.body);
        let (mut inside, mut varying) =
            (BTreeSet::from([repeat.turn]), BTreeSet::from([repeat.turn]));
        each_node(&repeat.body, &mut |node| {
            let (results, is_steady) = match node {
                Node::Loop(inner) => (std::slice::from_ref(&inner.turn), repeats_inner),
                Node::Do(instruction) => (
                    &instruction.results[..],
                    match &instruction.op {
                        TreeOp::Load { place, .. } => {
                            is_read_only(m.body, place.root)
                                || (place.local().is_some()
                                    && !written.contains(&Cell::of(m.body, place)))
                        }
                        TreeOp::Tile { op: TileOp::Load, place: Some(place), .. } => {
                            is_read_only(m.body, place.root)
                        }
                        op => is_pure(op),
                    },
                ),
                _ => return,
            };
            inside.extend(results);
            if !is_steady || node.own_uses(m.body).iter().any(|it| varying.contains(it)) {
                varying.extend(results);
            }
        });
        Variance { inside, varying }
    }

    pub fn is_inside(&self, value: ValueId) -> bool {
        self.inside.contains(&value)
    }

    /// Whether it may differ from one turn to the next.
    pub fn varies(&self, value: ValueId) -> bool {
        self.varying.contains(&value)
    }

    /// A value that does not vary, made where `m` is.
    pub fn hoist(&self, m: &mut Maker, value: ValueId) -> ValueId {
        m.recompute(value, &|it| self.is_inside(it), &mut BTreeMap::new())
    }
}

/// An integer that each turn moves by the same step.
struct Counter {
    place: Place,
    /// What it holds at the start of a turn.
    current: ValueId,
    start: ValueId,
    step: ValueId,
    falls: bool,
}

/// Makes what the loop needs before it, and gives the exit that must follow it, and the loads that
/// now come before it. `starts` are what some variables hold there.
pub fn count_turns(
    m: &mut Maker,
    repeat: &mut Loop,
    starts: &BTreeMap<Root, ValueId>,
    region: Region,
) -> (Option<Node>, Vec<(ValueId, ValueId)>) {
    let variance = Variance::of(m, repeat, false);
    (m.origin, m.modes) = (repeat.origin, Default::default());
    let outer = std::mem::take(&mut m.nodes);
    let (mut hoisted, mut end) = (Vec::new(), None);
    each_instruction(&repeat.body, &mut |instruction| {
        if let (TreeOp::Load { place, .. }, &[result]) = (&instruction.op, &instruction.results[..])
            && region.hoisted.contains(&place.root)
            && is_float(m.body, result)
            && !variance.varies(result)
        {
            hoisted.push((result, variance.hoist(m, result)));
        }
    });
    let counters =
        if repeat.count.is_none() { counters(m, repeat, &variance, starts) } else { Vec::new() };
    let prelude = std::mem::replace(&mut m.nodes, outer);
    let ending = tested_first(m, repeat, &counters, &variance)
        .or_else(|| tested_last(m, repeat, &counters, &variance));
    let guards = ending.as_ref().map_or(Vec::new(), |ending| take_guards(m, ending.label));
    m.nodes.extend(prelude);
    if let Some(ending) = ending {
        end = Some(Node::Exit(ending.label, repeat.origin));
        if let Limit::Ranges(ranges) = &ending.limit {
            repeat.stride = Some(ranges[0].0[2]);
        }
        let count = ending.count(m, &variance, guards);
        let length = fold_length(m, count, region);
        repeat.count = Some(length.map_or(count, |length| m.length(&length)));
    }
    repeat.is_unrolled &= repeat.count.and_then(|count| m.known_length(count)).is_some();
    let start = m.apart(|m| {
        for Counter { place, start, step, falls, .. } in counters {
            let turn = m.convert(repeat.turn, m.body.scalar(start));
            let distance = m.call("*", &[turn, step]);
            let current = m.call(if falls { "-" } else { "+" }, &[start, distance]);
            m.store(&place, current);
        }
    });
    repeat.body.splice(..0, start);
    (end, hoisted)
}

fn counters(
    m: &mut Maker,
    repeat: &Loop,
    variance: &Variance,
    starts: &BTreeMap<Root, ValueId>,
) -> Vec<Counter> {
    let mut writes = BTreeMap::<Root, usize>::new();
    each_instruction(&repeat.body, &mut |it| {
        it.op.written().into_iter().for_each(|place| *writes.entry(place.root).or_default() += 1)
    });
    let counter = |node: &Node| {
        let Node::Do(instruction) = node else { return None };
        let (place, &[next]) = (instruction.op.written()?, &instruction.op.operands()[..]) else {
            return None;
        };
        let is_integer =
            matches!(place.ty, Type::Number(_, Shape::SCALAR)) && !is_float(m.body, next);
        if place.local().is_none()
            || !place.path.is_empty()
            || !is_integer
            || writes[&place.root] > 1
        {
            return None;
        }
        let is_own = |value: ValueId| {
            variance.is_inside(value) && m.definition(value).is_some_and(|it| matches!(&it.op, TreeOp::Load { place: from, .. } if from.root == place.root))
        };
        let (name, current, step) = match m.call_of(next)? {
            (name @ ("+" | "-"), &[current, step]) if is_own(current) => {
                (name, current, Some(step))
            }
            ("+", &[step, current]) if is_own(current) => ("+", current, Some(step)),
            (name @ ("1+" | "1-"), &[current]) if is_own(current) => (name, current, None),
            _ => return None,
        };
        let step = match step {
            Some(step) if variance.varies(step) => return None,
            Some(step) => variance.hoist(m, step),
            None => m.integer(m.body.scalar(next), 1),
        };
        let start = starts.get(&place.root).copied().unwrap_or_else(|| m.load(place));
        Some(Counter { place: place.clone(), current, start, step, falls: name.ends_with('-') })
    };
    repeat.body.iter().filter_map(counter).collect()
}

/// How a loop's own tests end it.
struct Ending {
    label: BlockId,
    limit: Limit,
}

enum Limit {
    /// A counter rises by 1 from the first while it is below the second.
    Below(ValueId, ValueId),
    /// It ends with the first of some counters to end, each with its start, last value and step, and whether it falls.
    Ranges(Vec<([ValueId; 3], bool)>),
}

/// If `node` only exits: its test, the answer that exits, and the label.
fn exit_test(node: &Node) -> Option<(ValueId, bool, BlockId)> {
    let Node::If { test, then, otherwise, .. } = node else { return None };
    match (&then[..], &otherwise[..]) {
        ([Node::Exit(label, _)], []) => Some((*test, true, *label)),
        ([], [Node::Exit(label, _)]) => Some((*test, false, *label)),
        _ => None,
    }
}

fn only_computes(node: &Node) -> bool {
    matches!(node, Node::Do(it) if is_pure(&it.op) || matches!(it.op, TreeOp::Load { .. }))
}

/// Takes the test out of a `dotimes`, or of a loop like one.
fn tested_first(
    m: &Maker,
    repeat: &mut Loop,
    counters: &[Counter],
    variance: &Variance,
) -> Option<Ending> {
    let position = repeat.body.iter().position(|node| !only_computes(node))?;
    let (test, exits_if, label) = exit_test(&repeat.body[position])?;
    let ((("<", &[current, limit]), false) | ((">=", &[current, limit]), true)) =
        (m.call_of(test)?, exits_if)
    else {
        return None;
    };
    let counter = counters.iter().find(|it| it.current == current)?;
    if counter.falls
        || !m.is_integer(counter.step, 1)
        || variance.varies(limit)
        || m.body.scalar(limit).size() != 4
    {
        return None;
    }
    repeat.body.remove(position);
    Some(Ending { label, limit: Limit::Below(counter.start, limit) })
}

/// Takes the tests out of a `loop` that has `for`s.
fn tested_last(
    m: &mut Maker,
    repeat: &mut Loop,
    counters: &[Counter],
    variance: &Variance,
) -> Option<Ending> {
    let range =
        |node: &Node| {
            let (test, true, label) = exit_test(node)? else { return None };
            let (name @ ("%RISEN-P" | "%FALLEN-P"), &[current, start, last, step]) =
                m.call_of(test)?
            else {
                return None;
            };
            let is_counted = counters.iter().any(|it| it.current == current)
                && m.body.scalar(current).size() == 4;
            let is_endless = matches!(m.literal_of(last), Some(Literal::Least | Literal::Greatest));
            (is_counted && ![start, last, step].into_iter().any(|it| variance.varies(it)))
                .then_some((test, label, is_endless, ([start, last, step], name == "%FALLEN-P")))
        };
    let first = repeat.body.iter().position(|node| range(node).is_some())?;
    let ranges = Vec::from_iter(repeat.body[first..].iter().filter_map(range));
    let (test, label, is_endless, own) = ranges[0];
    let steps_counter = |node: &Node| matches!(node, Node::Do(it) if it.op.written().is_some_and(|place| counters.iter().any(|it| it.place.root == place.root)));
    let only_steps =
        |node: &Node| only_computes(node) || steps_counter(node) || range(node).is_some();
    if repeat.body[first..].iter().all(only_steps) && escaping(&repeat.body[first..]).len() == 1 {
        let ranges = Vec::from_iter(ranges.into_iter().filter(|it| !it.2).map(|it| it.3));
        // Nothing can read a counter once its loop has ended.
        repeat.body.truncate(if ranges.is_empty() { return None } else { first });
        return Some(Ending { label, limit: Limit::Ranges(ranges) });
    }
    if is_endless {
        return None;
    }
    let otherwise = repeat.body.split_off(first).split_off(1);
    repeat.body.push(Node::If { test, then: Vec::new(), otherwise, origin: repeat.origin });
    Some(Ending { label, limit: Limit::Ranges(vec![own]) })
}

/// Takes back the tests just before a loop that skip it, each of which holds if it is to run.
fn take_guards(m: &mut Maker, label: BlockId) -> Vec<ValueId> {
    let mut guards = Vec::new();
    while let Some((test, false, _)) = m.nodes.last().and_then(exit_test).filter(|it| it.2 == label)
    {
        m.nodes.pop();
        guards.push(test);
    }
    guards
}

impl Ending {
    fn count(self, m: &mut Maker, variance: &Variance, mut guards: Vec<ValueId>) -> ValueId {
        let below = |m: &mut Maker, start: ValueId, limit: ValueId| {
            let end = m.call("MAX", &[limit, start]);
            let distance = m.call("-", &[end, start]);
            m.convert(distance, Scalar::Uint)
        };
        let count = match self.limit {
            Limit::Below(start, limit) => {
                let limit = variance.hoist(m, limit);
                below(m, start, limit)
            }
            Limit::Ranges(ranges) => {
                let mut counts = Vec::new();
                for (range, falls) in ranges {
                    let [start, last, step] = range.map(|it| variance.hoist(m, it));
                    let is_own = |guard: &ValueId| match (m.call_of(*guard), m.call_of(last)) {
                        (Some(("<", &[low, high])), Some(("1-", &[limit]))) => {
                            (low, high) == (start, limit)
                        }
                        _ => false,
                    };
                    // Then the count is the limit itself, of which range checks may know.
                    if let Some(at) =
                        guards.iter().position(is_own).filter(|_| !falls && m.is_integer(step, 1))
                    {
                        let limit =
                            m.call_of(guards.remove(at)).map_or(last, |(_, operands)| operands[1]);
                        counts.push(below(m, start, limit));
                        continue;
                    }
                    let distance = m.call("-", &if falls { [start, last] } else { [last, start] });
                    let [distance, step] = [distance, step].map(|it| m.convert(it, Scalar::Uint));
                    let steps = if m.is_integer(step, 1) {
                        distance
                    } else {
                        m.call("TRUNCATE", &[distance, step])
                    };
                    let steps = m.with("MIN", steps, i128::from(u32::MAX) - 1);
                    counts.push(m.with("+", steps, 1));
                }
                counts[1..].iter().fold(counts[0], |least, count| m.call("MIN", &[least, *count]))
            }
        };
        guards.into_iter().fold(count, |count, guard| {
            let zero = m.uint(0);
            m.call("SELECT", &[guard, count, zero])
        })
    }
}

/// A `:uint`, if it is known once the pipeline is built.
fn fold_length(m: &mut Maker, count: ValueId, region: Region) -> Option<Length> {
    fn copy(
        m: &mut Maker,
        value: ValueId,
        region: Region,
        copies: &mut BTreeMap<ValueId, ValueId>,
    ) -> Option<ValueId> {
        /// More operations than a count is made of.
        const MOST: usize = 200;
        let definition = m.definition(value).filter(|_| copies.len() < MOST)?;
        let known = match &definition.op {
            _ if copies.contains_key(&value) => return copies.get(&value).copied(),
            TreeOp::Load { place, .. } if place.path.is_empty() => {
                let first = region
                    .survey
                    .steady
                    .get(&place.local()?)
                    .filter(|_| (region.is_outer)(place.root))?;
                copy(m, *first, region, copies)?
            }
            TreeOp::Primitive { row, .. } if row.name == "WORKGROUP-SIZE" => {
                let sides = m.body.signature.workgroup_size.clone();
                let parts = sides.iter().map(|side| (m.length(side), 0)).collect();
                m.gather(parts, Shape::vector(3))
            }
            op if is_pure(op) => {
                // It holds a place, so that a long chain is given up before its end is reached.
                copies.insert(value, value);
                op.operands()
                    .into_iter()
                    .try_for_each(|operand| copy(m, operand, region, copies).map(drop))?;
                copies.remove(&value);
                m.recompute(value, &|_| true, copies)
            }
            _ => return None,
        };
        copies.insert(value, known);
        Some(known)
    }
    let (marks, mut is_closed) = (Marks::of(m.body), false);
    let result = m.local(Type::scalar(Scalar::Uint));
    let nodes = m.apart(|m| {
        let count = copy(m, count, region, &mut BTreeMap::new());
        is_closed = count.inspect(|count| m.store(&result, *count)).is_some();
    });
    let statement = |node| {
        if let Node::Do(instruction) = node { Some(Statement::Do(instruction)) } else { None }
    };
    let statements = Vec::from_iter(nodes.into_iter().filter_map(statement));
    let evaluated = lower::evaluate(m.body, marks, is_closed.then_some(&statements)?, &result)?;
    let (Num { id, .. }, builder) = (evaluated.scalars[0], evaluated.builder);
    match builder.known(id) {
        Some(count) => Some(Length::Fixed(count as u32)),
        None => Some(Length::Specialized(Rc::new(
            builder.formula(id, "a loop's count of turns".into())?,
        ))),
    }
}
