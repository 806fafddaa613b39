//! A loop, backward. Each turn is run again and reversed, and so needs the state that it began with.
//!
//! | The turns | Are taken | With the state |
//! | --- | --- | --- |
//! | Pass no gradient to each other, as in a sum | In their own order | Moved on as it was |
//! | Read nothing that an earlier one wrote | Last first | None |
//! | Are few, or have a stated bound | Last first | Kept for each |
//! | Any others | Last first | Recomputed from a few that are kept, by halves |

use super::Reversal;
use super::halving::Halving;
use super::sequence::Sweeps;
use super::stash::{ROOM, Stash, guess};
use crate::derive::code::{
    Cells, Loop, Node, Wanted, as_one_turn, barrier_in, escaping, leaf_of, prune, retarget,
    written_cells,
};
use crate::derive::study::Turns;
use crate::limits;
use crate::tree::{Printout, PrintoutPart, TreeOp};
use crate::types::{Length, Type};
use clsl_ir::{Builder, Scalar, Style};

/// What the turns of one loop hand on.
struct State {
    /// All that they write and that outlasts a turn.
    written: Cells,
    /// Those that a turn needs as the last one left them.
    carried: Cells,
    /// Those that a turn needs, and of which each turn has its own elements.
    apart: Cells,
    /// Those that a turn fills before it needs them.
    refilled: Cells,
    /// All that the way back reads.
    reads: Cells,
}

impl Reversal<'_, '_> {
    pub(super) fn repetition(&mut self, repeat: &Loop, needed: &mut Cells) -> Sweeps {
        let mut written = written_cells(self.m.body, &repeat.body);
        written.retain(|cell| {
            self.is_rerun(cell.root) && !self.homes.is_within(cell.root, Some(repeat.turn))
        });
        let (lost, barrier) = (&*needed & &written, barrier_in(&repeat.body));
        let Sweeps { forward, backward } = match self.is_active(&repeat.body) {
            true => self.pooling_tiles(repeat, |this| this.turns(repeat, written, needed)),
            false => {
                Sweeps { forward: self.rerun(&[Node::Loop(repeat.clone())]), backward: Vec::new() }
            }
        };
        self.m.origin = repeat.origin;
        let stash = Stash::new(self.m, &lost, None);
        let forward = [self.m.apart(|m| stash.save(m, None)), forward].concat();
        let backward = self.apart(|this| {
            this.m.nodes.extend(backward);
            barrier.into_iter().for_each(|barrier| this.mirror(barrier));
            this.m.origin = repeat.origin;
            stash.restore(this.m, None);
        });
        Sweeps { forward, backward }
    }

    fn turns(&mut self, repeat: &Loop, written: Cells, needed: &mut Cells) -> Sweeps {
        let one_turn = as_one_turn(self.m, repeat.body.clone());
        let (code, reads) = self.turn(&one_turn, Some(repeat.turn), Vec::new(), Cells::new());
        let (turns, barrier) = (Turns::of(self.m, repeat), barrier_in(&repeat.body));
        let (refilled, others): (Cells, Cells) =
            (&reads & &written).into_iter().partition(|it| turns.refill(*it));
        let (apart, carried) = others.into_iter().partition(|it| turns.are_apart_in(*it));
        let mut active = written_cells(self.m.body, &repeat.body);
        active.retain(|cell| {
            self.activity.cells.contains(cell)
                && !self.homes.is_within(cell.root, Some(repeat.turn))
        });
        let commute = barrier.is_none()
            && active
                .iter()
                .all(|it| turns.only_add_to(*it, &self.sums) || turns.are_apart_in(*it));
        let mut state = State { written, carried, apart, refilled, reads };

        (self.m.origin, self.m.modes) = (repeat.origin, Default::default());
        let bound =
            self.m.body.turn_limits.iter().find(|it| it.0 == repeat.origin).map(|it| it.1.clone());
        let mut sweep = Loop {
            origin: self.m.copy_origin(repeat.origin),
            ..repeat.with_body(self.rerun(&repeat.body))
        };
        bound.iter().for_each(|bound| self.check_bound(&mut sweep, bound));
        let has_exits = !escaping(&repeat.body).is_empty();
        let sweeps = if commute && state.carried.is_empty() && !has_exits && repeat.count.is_some()
        {
            let turns = self.apart(|this| this.in_any_order(repeat, &one_turn, code));
            self.restoring(
                &state.apart,
                Sweeps { forward: vec![Node::Loop(sweep)], backward: turns },
            )
        } else if let Some(sweeps) =
            commute.then(|| self.in_order(repeat, &sweep, &code, &mut state)).flatten()
        {
            sweeps
        } else {
            let start =
                self.apart(|this| barrier.into_iter().for_each(|barrier| this.mirror(barrier)));
            self.m.origin = repeat.origin;
            self.last_first(repeat, sweep, [start, code], bound, &mut state)
        };
        needed.extend(state.reads);
        sweeps
    }

    /// `sweeps`, whose way back starts with `cells` as they were before the way there.
    fn restoring(&mut self, cells: &Cells, sweeps: Sweeps) -> Sweeps {
        let stash = Stash::new(self.m, cells, None);
        Sweeps {
            forward: [self.m.apart(|m| stash.save(m, None)), sweeps.forward].concat(),
            backward: [self.m.apart(|m| stash.restore(m, None)), sweeps.backward].concat(),
        }
    }

    /// The part of a turn, `body`, that moves the state on, and all the state that it needs for that.
    fn advance(&self, body: &[Node], state: &mut State) -> (Vec<Node>, Cells) {
        let mut moved = &state.carried | &state.apart;
        loop {
            let pruned = |all_barriers| {
                let mut advance = self.rerun(body);
                let reads = prune(
                    self.m.body,
                    &mut advance,
                    moved.clone(),
                    Wanted { is_output: &|_| false, all_barriers },
                );
                (advance, reads)
            };
            // A barrier after a turn's last read parts that from the next turn's writes.
            let (advance, reads) = Some(pruned(false))
                .filter(|it| !it.1.iter().any(|cell| cell.is_shared()))
                .unwrap_or_else(|| pruned(true));
            let more = &(&(&reads & &state.written) - &state.refilled) - &moved;
            if more.is_empty() {
                state.reads.extend(reads);
                return (advance, moved);
            }
            moved.extend(more);
        }
    }

    /// Runs the loop again, with each turn reversed as it comes.
    fn in_order(
        &mut self,
        repeat: &Loop,
        sweep: &Loop,
        code: &[Node],
        state: &mut State,
    ) -> Option<Sweeps> {
        let (mut advance, moved) = self.advance(&repeat.body, state);
        if moved.iter().any(|cell| cell.is_shared()) {
            return None;
        }
        let (label, stash) = (
            self.m.label(),
            Stash::new(self.m, &(&written_cells(self.m.body, code) & &moved), None),
        );
        retarget(&mut advance, label);
        let body = self.m.apart(|m| {
            stash.locals().for_each(|local| m.start(local));
            stash.save(m, None);
            m.nodes.extend_from_slice(code);
            stash.restore(m, None);
            m.nodes.extend(advance);
        });
        let backward = vec![Node::Block { label, body: vec![Node::Loop(sweep.with_body(body))] }];
        Some(self.restoring(&moved, Sweeps { forward: vec![Node::Loop(sweep.clone())], backward }))
    }

    /// Each turn is `start`, then whatever brings its state back, and then `code`.
    fn last_first(
        &mut self,
        repeat: &Loop,
        mut sweep: Loop,
        [start, code]: [Vec<Node>; 2],
        bound: Option<Length>,
        state: &mut State,
    ) -> Sweeps {
        let (mut before, mut after) = (Vec::new(), Vec::new());
        let exact = repeat.count.filter(|_| escaping(&repeat.body).is_empty());
        let count = exact.unwrap_or_else(|| {
            let (ran, mut count) = (self.m.local(Type::scalar(Scalar::Uint)), repeat.turn);
            before = self.m.apart(|m| m.start(&ran));
            let note = self.m.apart(|m| {
                let next = m.with("+", repeat.turn, 1);
                m.store(&ran, next);
            });
            sweep.body.splice(..0, note);
            after = self.m.apart(|m| count = m.load(&ran));
            count
        });
        let is_unrolled = repeat.is_unrolled && exact.is_some();
        let mut back =
            Loop { count: Some(count), is_backward: true, is_unrolled, ..sweep.with_body(start) };
        let slots = self.slots_for_all(repeat, bound, &state.carried);
        let restored = if state.carried.is_empty() || slots.is_some() {
            let tape = Stash::new(self.m, &state.carried, slots.as_ref());
            sweep.body.splice(..0, self.m.apart(|m| tape.save(m, Some(repeat.turn))));
            back.body.extend(self.m.apart(|m| tape.restore(m, Some(repeat.turn))));
            state.apart.clone()
        } else {
            let turn = as_one_turn(self.m, repeat.body.clone());
            let (advance, moved) = self.advance(&turn, state);
            back.turn = self.m.new_value(Type::scalar(Scalar::Uint));
            let halving = Halving::new(self.m, &moved);
            before.extend(self.m.apart(|m| halving.begin(m)));
            back.body.extend(self.m.apart(|m| halving.reach(m, back.turn, repeat.turn, advance)));
            Cells::new()
        };
        back.body.extend(code);
        before.push(Node::Loop(sweep));
        after.push(Node::Loop(back));
        self.restoring(&restored, Sweeps { forward: before, backward: after })
    }

    /// How many turns there can be, if a copy of `carried` is to be kept for each.
    fn slots_for_all(
        &mut self,
        repeat: &Loop,
        bound: Option<Length>,
        carried: &Cells,
    ) -> Option<Length> {
        let bytes = Stash::bytes(self.m, carried);
        let known = repeat.count.and_then(|count| self.m.known_length(count));
        let is_short = |count: &Length| {
            (repeat.is_unrolled || matches!(count, Length::Fixed(_)))
                && guess(count) * bytes <= ROOM
        };
        // A last turn may begin only to find that the loop is over.
        let most =
            known.filter(is_short).map(|count| (count, 0)).or(bound.map(|bound| (bound, 1)))?;
        if let Some(limit) = Stash::most_slots(self.m, carried) {
            let Length::Fixed(turns) = most.0 else { return None };
            return (u64::from(turns) + most.1 as u64 <= limit)
                .then(|| Length::Fixed(turns + most.1 as u32));
        }
        if most.0.least().saturating_mul(bytes / 4) >= limits::VARIABLE_SCALARS
            || most.0.least() == u32::MAX.into()
        {
            let message = format!(
                "to keep {bytes} bytes for each of the {} turns of {} would take more than a variable holds. Lower its MAX-TURNS, or drop that, and the turns are recomputed.",
                most.0.least(),
                self.m.body.origin(repeat.origin).form.opening()
            );
            self.m.refuse(repeat.origin, message);
            return None;
        }
        Some(self.m.derived_length(&[most.0], |b, lengths| {
            let slots = b.with(Builder::add, lengths[0], most.1);
            b.with(Builder::max, slots, 1)
        }))
    }

    /// Fails once a turn past `bound` gets as far as changing a float that outlasts it.
    fn check_bound(&mut self, sweep: &mut Loop, bound: &Length) {
        let body = &*self.m.body;
        let works = |node: &Node| {
            let written = written_cells(body, std::slice::from_ref(node));
            let mut lasting = written
                .into_iter()
                .filter(|cell| !self.homes.is_within(cell.root, Some(sweep.turn)));
            lasting.any(|cell| body.types.scalar(leaf_of(body, cell).scalar).is_float())
        };
        let position = sweep.body.iter().position(works).unwrap_or(sweep.body.len());
        let check = self.m.apart(|m| {
            let most = m.length(bound);
            let is_past = m.call(">=", &[sweep.turn, most]);
            m.when(is_past, |m| {
                let parts = vec![
                    PrintoutPart::Text("the loop has more turns than its (MAX-TURNS ".into()),
                    PrintoutPart::Value(most, Style::Plain),
                    PrintoutPart::Text(
                        "), which are all that its gradient keeps. Raise that, or drop it".into(),
                    ),
                ];
                m.body.messages.push(Printout { is_failure: true, parts, origin: m.origin });
                m.effect(TreeOp::Report(m.body.messages.len() as u32 - 1));
            });
        });
        sweep.body.splice(position..position, check);
    }
}
