//! Loops whose lanes read the same places, in different turns or all at once. The lanes then hand
//! each other their gradients, so that each adds up those of one place in a register, and memory gets
//! one atomic for a subgroup's worth of turns.
//!
//! - In a *sweep*, as over all the bodies of a tile, every lane reads element `turn`. Each lane starts
//!   at another turn, and the sums go round with them.
//! - In a *stencil*, as in a blur, lane `l` reads element `l + turn`, or `l - turn`.
//!
//! The shader tests that the lanes are so, and otherwise takes the plain way.

use super::Reversal;
use super::adjoints::parts_of;
use super::scatter::{ANY_LANES, add_atomically, all_equal, can_exchange, is_likely_common};
use crate::builtins::Effect;
use crate::derive::code::{
    Cell, Cells, Loop, Maker, Node, each_instruction, is_pure, is_read_only, map_values,
    written_cells,
};
use crate::derive::prepare::Variance;
use crate::tree::{Place, TreeInstruction, TreeOp, ValueId};
use crate::types::Shape;
use clsl_ir::Scalar;
use std::collections::BTreeMap;

/// A load whose gradient goes to memory.
struct Site {
    value: ValueId,
    place: Place,
    /// Whether every turn makes it.
    is_sure: bool,
    address: Option<Address>,
}

/// All that a load's indices are made of.
#[derive(Default)]
struct Address {
    /// The same in each turn.
    fixed: Vec<ValueId>,
    /// Each is something fixed, plus the turn or, if it says so, less the turn.
    moving: Vec<(ValueId, bool)>,
}

impl Reversal<'_, '_> {
    /// The turns of a loop that hands nothing on. `code` is `one_turn`, forward and back.
    pub(super) fn in_any_order(&mut self, repeat: &Loop, one_turn: &[Node], code: Vec<Node>) {
        let repeat = &Loop { origin: self.m.copy_origin(repeat.origin), ..repeat.clone() };
        let variance = Variance::of(self.m, repeat, false);
        let (Some(count), Some(sites)) = (repeat.count, self.sites(repeat, &variance)) else {
            return self.m.nodes.push(Node::Loop(repeat.with_body(code)));
        };
        let (stencils, others): (Vec<_>, Vec<_>) =
            sites.into_iter().partition(|site| is_stencil(self.m, site));
        let is_sweep = |site: &Site| {
            site.is_sure
                && site.address.is_some()
                && indices(&site.place).all(|it| is_likely_common(self.m, it, 0))
        };
        let is_sweep = stencils.is_empty()
            && others.iter().all(is_sweep)
            && !indexes_locals(repeat, &variance);
        let sites = if is_sweep { others } else { stencils };
        if sites.is_empty() {
            return self.m.nodes.push(Node::Loop(repeat.with_body(code)));
        }
        let gradient = |site: &Site| (site.value, self.m.local(self.m.widened(&site.place.ty)));
        self.diverted = sites.iter().map(gradient).collect();
        self.gradients.extend(self.diverted.values().map(|local| local.root));
        let (quick, _) = self.turn(one_turn, Some(repeat.turn), Vec::new(), Cells::new());
        let diverted = std::mem::take(&mut self.diverted);
        let parts = sites.iter().map(|site| Part {
            site,
            own: diverted[&site.value].clone(),
            twin: self.twins.of(self.m, &site.place).straying(),
        });
        let (parts, m) = (parts.collect(), &mut *self.m);
        (m.origin, m.modes) = (repeat.origin, ANY_LANES);
        let (size, lane) = (m.call("SUBGROUP-SIZE", &[]), m.call("SUBGROUP-INVOCATION-ID", &[]));
        let exchange =
            Exchange { repeat, variance, parts, count, size, lane, last: m.with("-", size, 1) };
        let is_so = exchange.test(m, is_sweep);
        if is_sweep {
            return exchange.sweep(m, is_so, quick, code);
        }
        let quick = m.apart(|m| exchange.stencil(m, quick));
        m.branch(is_so, quick, vec![Node::Loop(repeat.with_body(code))]);
    }

    /// None if the loop holds what the lanes must do in step, or a loop with sites of its own.
    fn sites(&self, repeat: &Loop, variance: &Variance) -> Option<Vec<Site>> {
        let (mut sites, mut is_fit) = (Vec::new(), self.is_whole && self.yielded.is_none());
        let written = written_cells(self.m.body, &repeat.body);
        let mut pending = Vec::from_iter(repeat.body.iter().rev().map(|node| (node, Some(true))));
        while let Some((node, is_sure)) = pending.pop() {
            let inner = is_sure.filter(|_| !matches!(node, Node::Loop(_))).map(|_| false);
            pending.extend(node.inside().flatten().map(|node| (node, inner)));
            let Node::Do(instruction @ TreeInstruction { op, results, .. }) = node else {
                continue;
            };
            is_fit &= !matches!(op, TreeOp::Tile { .. }) && !matches!(op, TreeOp::Primitive { row, .. } if row.behaviour.effect == Effect::Cooperates);
            if let TreeOp::Load { place, .. } = op
                && place.local().is_none()
                && self.activity.has(results[0])
                && !self.sums.includes(instruction)
            {
                // Another lane will add for this one, which must not race with the owner of the place.
                let is_safe = is_read_only(self.m.body, place.root)
                    || (is_sure? && !written.contains(&Cell::of(self.m.body, place)));
                let mut address = Address::default();
                let is_known = is_safe
                    && can_exchange(self.m, results[0])
                    && indices(place).all(|it| address.take(self.m, it, repeat.turn, variance));
                let address = Some(address).filter(|it| is_known && !it.moving.is_empty());
                sites.push(Site {
                    value: results[0],
                    place: place.clone(),
                    is_sure: is_sure?,
                    address,
                });
            }
        }
        is_fit.then_some(sites)
    }
}

fn indices(place: &Place) -> impl Iterator<Item = ValueId> {
    place.path.iter().flat_map(|step| step.values())
}

/// Such an array stays in registers only while all lanes use one element at a time.
fn indexes_locals(repeat: &Loop, variance: &Variance) -> bool {
    let mut does = false;
    each_instruction(&repeat.body, &mut |instruction| {
        let mut places = instruction.op.read().into_iter().chain(instruction.op.written());
        does |= places
            .any(|place| place.local().is_some() && indices(place).any(|it| variance.varies(it)));
    });
    does
}

fn is_stencil(m: &Maker, site: &Site) -> bool {
    site.address.as_ref().is_some_and(|Address { moving, .. }| {
        moving.iter().all(|it| it.1 == moving[0].1 && rises_with_lane(m, it.0))
    })
}

/// A guess at whether `value` is one more in each lane than in the last.
fn rises_with_lane(m: &Maker, value: ValueId) -> bool {
    match (m.call_of(value), m.definition(value).as_deref()) {
        (Some(("LOCAL-INVOCATION-INDEX" | "SUBGROUP-INVOCATION-ID", _)), _) => true,
        (Some(("INT" | "UINT" | "1+" | "1-" | "-", operands)), _) => {
            rises_with_lane(m, operands[0])
        }
        (Some(("+", operands)), _) => operands.iter().any(|it| rises_with_lane(m, *it)),
        (_, Some(TreeInstruction { op: TreeOp::Gather(parts), .. })) => match parts[0] {
            (whole, 0) => {
                matches!(
                    m.call_of(whole),
                    Some(("GLOBAL-INVOCATION-ID" | "LOCAL-INVOCATION-ID", _))
                ) || rises_with_lane(m, whole)
            }
            _ => false,
        },
        _ => false,
    }
}

impl Address {
    /// Takes in what `value` is made of, and gives whether all of that is understood.
    fn take(&mut self, m: &Maker, value: ValueId, turn: ValueId, variance: &Variance) -> bool {
        const MOST: usize = 32;
        if !matches!(m.body.scalar(value), Scalar::Int | Scalar::Uint | Scalar::Bool)
            || self.fixed.len() + self.moving.len() > MOST
        {
            return false;
        }
        if !variance.varies(value) {
            self.fixed.extend(
                Some(value).filter(|it| m.literal_of(*it).is_none() && !self.fixed.contains(it)),
            );
            return true;
        }
        if let Some(falls) = slope(m, value, turn, variance) {
            self.moving.push((value, falls));
            return true;
        }
        m.definition(value).is_some_and(|definition| {
            let op = &definition.op;
            (is_pure(op)
                || matches!(op, TreeOp::Load { place, .. } if is_read_only(m.body, place.root)))
                && op.operands().into_iter().all(|it| self.take(m, it, turn, variance))
        })
    }
}

/// Whether `value` falls by 1 in each turn, if it does that or rises by 1.
fn slope(m: &Maker, value: ValueId, turn: ValueId, variance: &Variance) -> Option<bool> {
    if value == turn {
        return Some(false);
    }
    let of = |operand| slope(m, operand, turn, variance);
    match m.call_of(value).filter(|_| m.shape(value) == Shape::SCALAR)? {
        ("INT" | "UINT" | "1+" | "1-", &[a]) => of(a),
        ("+" | "-", &[a, b]) if !variance.varies(b) => of(a),
        (name @ ("+" | "-"), &[a, b]) if !variance.varies(a) => Some(of(b)? != (name == "-")),
        _ => None,
    }
}

/// One site, with the local that takes a turn's gradient, and the place that it is for.
struct Part<'s> {
    site: &'s Site,
    own: Place,
    twin: Place,
}

struct Exchange<'s> {
    repeat: &'s Loop,
    variance: Variance,
    parts: Vec<Part<'s>>,
    count: ValueId,
    size: ValueId,
    lane: ValueId,
    /// The last lane, which is also a mask for any.
    last: ValueId,
}

impl Exchange<'_> {
    /// Gives what any value of an address is in `turn`.
    fn at_turn(&self, turn: ValueId) -> impl FnMut(&mut Maker, ValueId) -> ValueId {
        let mut copies = BTreeMap::from([(self.repeat.turn, turn)]);
        move |m, value| m.recompute(value, &|it| self.variance.is_inside(it), &mut copies)
    }

    /// Whether all the lanes are here, and read as they were thought to.
    fn test(&self, m: &mut Maker, is_sweep: bool) -> ValueId {
        let (zero, one) = (m.uint(0), m.uint(1));
        let (mut at_first, mut alike) = (self.at_turn(zero), vec![self.count]);
        for address in self.parts.iter().filter_map(|part| part.site.address.as_ref()) {
            alike.extend(address.fixed.iter().map(|value| at_first(m, *value)));
            for (value, _) in &address.moving {
                let first = at_first(m, *value);
                let first = m.convert(first, Scalar::Uint);
                alike.push(if is_sweep { first } else { m.call("-", &[first, self.lane]) });
            }
        }
        let (are_alike, present) = (all_equal(m, &alike), m.call("SUBGROUP-ADD", &[one]));
        let is_full = m.call("=", &[present, self.size]);
        m.call("%AND", &[are_alike, is_full])
    }

    /// A local of zeros for each part.
    fn sums(&self, m: &mut Maker) -> Vec<Place> {
        let sums = Vec::from_iter(self.parts.iter().map(|part| m.local(part.own.ty.clone())));
        sums.iter().for_each(|sum| m.start(sum));
        sums
    }

    /// Adds `sums` to the places that this lane reads in `turn`. One that nobody read has a sum of 0.
    fn flush(&self, m: &mut Maker, sums: &[Place], turn: ValueId) {
        let mut at_turn = self.at_turn(turn);
        for (part, local) in self.parts.iter().zip(sums) {
            let indices = BTreeMap::from_iter(indices(&part.twin).map(|it| (it, at_turn(m, it))));
            let mut load = TreeOp::Load { place: part.twin.clone(), for_update: false };
            map_values(m.body, &mut load, &mut |it| indices[&it]);
            let sum = m.load(local);
            let counts = m.with("/=", sum, 0);
            let counts = m.call("ANY", &[counts]);
            m.when(counts, |m| {
                load.read()
                    .into_iter()
                    .for_each(|place| add_atomically(m, place, &parts_of(m, sum)))
            });
            m.clear(local);
        }
    }

    fn one_turn(&self, m: &mut Maker, code: Vec<Node>) {
        self.parts.iter().for_each(|part| m.start(&part.own));
        m.nodes.extend(code);
        (m.origin, m.modes) = (self.repeat.origin, ANY_LANES);
    }

    fn set_turn(&self, m: &mut Maker, to: ValueId) {
        m.push(TreeInstruction {
            op: m.op("%NUMBER", &[to]),
            results: vec![self.repeat.turn],
            origin: m.origin,
        });
        let is_in_range = m.call("<", &[to, self.count]);
        m.effect(TreeOp::Assume(is_in_range));
    }

    /// The turns that are left over after whole rounds take the `plain` way.
    fn sweep(&self, m: &mut Maker, is_so: ValueId, quick: Vec<Node>, plain: Vec<Node>) {
        let (rounds, zero) = (m.call("FLOOR", &[self.count, self.size]), m.uint(0));
        let rounds = m.call("SELECT", &[is_so, rounds, zero]);
        let next = m.with("+", self.lane, 1);
        let next = m.call("LOGAND", &[next, self.last]);
        m.repeat(rounds, false, |m, round| {
            let (sums, first) = (self.sums(m), m.call("*", &[round, self.size]));
            m.repeat(self.size, false, |m, step| {
                let within = m.call("+", &[self.lane, step]);
                let within = m.call("LOGAND", &[within, self.last]);
                let turn = m.call("+", &[first, within]);
                self.set_turn(m, turn);
                self.one_turn(m, quick);
                for (part, local) in self.parts.iter().zip(&sums) {
                    let terms = [local, &part.own].map(|it| m.load(it));
                    let sum = m.call("+", &terms);
                    let passed = m.call("SUBGROUP-SHUFFLE", &[sum, next]);
                    m.store(local, passed);
                }
            });
            let own = m.call("+", &[first, self.lane]);
            self.flush(m, &sums, own);
        });
        let done = m.call("*", &[rounds, self.size]);
        let left = m.call("-", &[self.count, done]);
        m.repeat(left, false, |m, step| {
            let turn = m.call("+", &[done, step]);
            self.set_turn(m, turn);
            m.nodes.extend(plain);
        });
    }

    /// In each round a subgroup reads two places for each lane: the one that it reads itself in the
    /// round's first turn, and the one that it will in the next round's.
    fn stencil(&self, m: &mut Maker, quick: Vec<Node>) {
        let (sums, turn) = ([self.sums(m), self.sums(m)], self.repeat.turn);
        let flush = |m: &mut Maker, within: ValueId| {
            let steps = m.call("LOGAND", &[within, self.last]);
            let first = m.call("-", &[within, steps]);
            let next = m.call("+", &[first, self.size]);
            sums.iter().zip([first, next]).for_each(|(sums, turn)| self.flush(m, sums, turn));
        };
        let body = m.apart(|m| {
            self.one_turn(m, quick);
            let step = m.call("LOGAND", &[turn, self.last]);
            for (index, part) in self.parts.iter().enumerate() {
                let falls = part.site.address.as_ref().is_some_and(|it| it.moving[0].1);
                let reader = m.call(if falls { "+" } else { "-" }, &[self.lane, step]);
                let (is_near, reader) =
                    (m.call("<", &[reader, self.size]), m.call("LOGAND", &[reader, self.last]));
                let own = m.load(&part.own);
                let gradient = m.call("SUBGROUP-SHUFFLE", &[own, reader]);
                let [near, far] =
                    sums.each_ref().map(|sums| m.apart(|m| m.add_to(&sums[index], gradient)));
                m.branch(is_near, near, far);
            }
            let ends_round = m.call("=", &[step, self.last]);
            m.when(ends_round, |m| flush(m, turn));
        });
        m.nodes.push(Node::Loop(self.repeat.with_body(body)));
        flush(m, self.count);
    }
}
