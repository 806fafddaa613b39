//! Loops whose lanes read the same places, in different turns or all at once. The lanes then hand
//! each other their gradients, so that each adds up those of one place in a register, and memory gets
//! one atomic for a subgroup's worth of turns.
//!
//! - In a *sweep*, as over all the bodies of a tile, every lane reads element `turn`. Each lane starts
//!   at another turn, and the sums go round with them.
//! - A *fold* is a sweep that is short, or that must keep its order. The lanes keep each turn's gradient,
//!   and then swap halves of those until each has the sum for one turn.
//! - In a *stencil*, as in a blur, lane `l` reads element `l + turn`, or `l - turn`.
//!
//! The shader tests that the lanes are so, and otherwise takes the plain way.

use super::Reversal;
use super::passing::{Address, Exchange, Part, Site, indices};
use super::scatter::{ANY_LANES, LANES, can_exchange, is_likely_common};
use crate::builtins::Effect;
use crate::derive::code::{
    Cell, Cells, Loop, Maker, Node, each_instruction, is_pure, is_read_only, written_cells,
};
use crate::derive::prepare::Variance;
use crate::tree::{TreeInstruction, TreeOp, ValueId};
use crate::types::{Length, Shape};
use clsl_ir::Scalar;
use std::collections::BTreeMap;

/// The most turns whose gradients a lane keeps at once.
const MOST_FOLDED: u32 = 64;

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
        let keeps_order = indexes_locals(repeat, &variance);
        let folded = match self.m.known_length(count) {
            Some(Length::Fixed(turns @ 2..=MOST_FOLDED)) if keeps_order || turns < LANES => {
                Some(turns)
            }
            _ => None,
        };
        let is_sweep = stencils.is_empty()
            && others.iter().all(is_sweep)
            && (folded.is_some() || !keeps_order);
        let sites = if is_sweep { others } else { stencils };
        if sites.is_empty() {
            return self.m.nodes.push(Node::Loop(repeat.with_body(code)));
        }
        let gradient = |site: &Site| (site.value, self.m.local(self.m.widened(&site.place.ty)));
        let diverted = BTreeMap::from_iter(sites.iter().map(gradient));
        self.gradients.extend(diverted.values().map(|local| local.root));
        let outer = std::mem::replace(&mut self.diverted, diverted);
        let (quick, _) = self.turn(one_turn, Some(repeat.turn), Vec::new(), Cells::new());
        let diverted = std::mem::replace(&mut self.diverted, outer);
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
        if let Some(turns) = folded.filter(|_| is_sweep) {
            return exchange.fold(m, is_so, turns, quick);
        }
        if is_sweep {
            return exchange.sweep(m, is_so, quick, code);
        }
        let is_short = matches!(m.known_length(count), Some(Length::Fixed(..LANES)));
        let is_so = if is_short {
            let fits = m.call("<", &[count, size]);
            m.call("%AND", &[is_so, fits])
        } else {
            is_so
        };
        let quick = m.apart(|m| exchange.stencil(m, quick, is_short));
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
            is_fit &= !matches!(op, TreeOp::Tile { .. })
                && !matches!(op, TreeOp::Primitive { row, .. } if row.behaviour.effect == Effect::Cooperates);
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
