//! Fetches a loop's factors a turn ahead, so that memory works while the last ones are multiplied.
//!
//! That needs the next turn's offsets, and whether there is a next turn. So both must follow from the
//! loop's counters, and from what the loop does not change.

use super::stage::{Fetch, Staged};
use super::survey::Survey;
use super::walk::{Lowerer, Tile};
use super::window::Window;
use crate::build::{Build, Builder, Num};
use crate::code::*;
use std::collections::{BTreeMap, BTreeSet};

/// What can be told of a loop's turn before it begins.
struct Forecast<'n> {
    /// The instruction that gives each value of the body's own sequence.
    definitions: BTreeMap<Id, (usize, &'n Instruction)>,
    /// Where each local is stored, and its new value, if that is once a turn; else `None`.
    stores: BTreeMap<VariableId, Option<(usize, Id)>>,
    /// The tests before the loads, each with the truth for which the turn goes on.
    guards: Vec<(Id, bool)>,
    /// The loads, each with its tile.
    loads: Vec<(Id, &'n Instruction)>,
    /// Where the first of those stands.
    first: usize,
}

/// The values of one turn that have been worked out.
#[derive(Default)]
struct Turn {
    is_next: bool,
    values: BTreeMap<Id, Id>,
}

impl Lowerer<'_> {
    pub fn repetition(&mut self, body: &[Node], unroll: bool) {
        let forecast = Forecast::of(self.b, body, self.survey);
        if self.fit.stages == 0 || forecast.loads.is_empty() || !self.unrolls {
            return self.forever(|this| {
                this.sequence(body);
                unroll
            });
        }
        let (site, floor, zero) = (self.b.site, self.scratch.floor, self.b.uint(0));
        let mut fetches = Vec::new();
        self.fetch_ahead(&forecast, &mut fetches, &forecast.guards, &mut Turn::default());
        let places = self.reserve(&forecast, &fetches);
        let (copy, is_doubled) = (self.b.local(Ty::WORD), self.fit.stages > 1);
        self.b.store(copy, zero.id);
        if is_doubled {
            self.barrier();
        }
        let mut take_turn = |this: &mut Self, is_steady: bool| {
            this.sequence(&body[..forecast.first]);
            // With two copies, the barrier of the last turn has seen off those who read this one.
            let mut own = zero;
            if is_doubled {
                let last = Num::word(this.b.load(copy));
                own = this.b.with(Builder::xor, last, 1);
                this.b.store(copy, own.id);
            } else {
                this.barrier();
            }
            for ((id, _), ((fetch, _), mut place)) in
                forecast.loads.iter().zip(fetches.iter().zip(places.clone()))
            {
                place.start[1] = (own, place.words);
                this.put(*fetch, place);
                this.tiles.insert(*id, Tile::Staged(place));
            }
            this.barrier();
            let mut next = Turn { is_next: true, ..Turn::default() };
            if is_steady {
                this.aim(&forecast, &mut fetches, &mut next);
                this.read_fetches(&fetches, true);
            } else {
                this.fetch_ahead(&forecast, &mut fetches, &forecast.guards, &mut next);
            }
            this.sequence(&body[forecast.first..]);
            unroll
        };
        // Most turns of a product of scalars go in a loop of their own, whose fetch has no branch:
        // NVIDIA's compiler waits for a branch's loads at its end. With a matrix unit, it would move
        // loads that have no branch down to their use.
        if self.fit.unit.is_none() && !has_loop(body) {
            self.block(|this, done| {
                this.b.site = site;
                this.forever(|this| {
                    let is_steady = this.is_steady(&forecast);
                    let is_over = this.b.not(is_steady);
                    this.when(is_over.id, |this| this.b.exit(done));
                    take_turn(this, true)
                })
            });
        }
        self.b.site = site;
        self.forever(|this| take_turn(this, false));
        self.scratch.floor = floor;
    }

    fn reserve(&mut self, forecast: &Forecast, fetches: &[(Fetch, Window)]) -> Vec<Staged> {
        let place = |((id, _), (_, window)): (&(Id, &Instruction), &(Fetch, Window))| {
            let mut place = self.staging(window.shape, self.survey.factors[id].side, window.axis);
            let words = self.b.with(Builder::multiply, place.words, self.fit.stages.into());
            place.start[0] = (self.borrow(words), self.b.uint(1));
            self.scratch.floor += self.known(words).unwrap_or(0);
            place
        };
        forecast.loads.iter().zip(fetches).map(place).collect()
    }

    /// Fetches the factors of `turn`, if it gets past `guards`. The first time, it makes the `fetches`.
    fn fetch_ahead(
        &mut self,
        forecast: &Forecast,
        fetches: &mut Vec<(Fetch, Window)>,
        guards: &[(Id, bool)],
        turn: &mut Turn,
    ) {
        if let [(test, goes_on), others @ ..] = guards {
            let test = self.foresee(forecast, turn, *test);
            return self.branch(test, |this, truth| {
                if truth == *goes_on {
                    this.fetch_ahead(forecast, fetches, others, turn);
                }
            });
        }
        self.aim(forecast, fetches, turn);
        self.fetch(fetches);
    }

    fn aim(&mut self, forecast: &Forecast, fetches: &mut Vec<(Fetch, Window)>, turn: &mut Turn) {
        for (index, window) in self.windows(forecast, turn).into_iter().enumerate() {
            match fetches.get_mut(index) {
                Some((_, old)) => *old = window,
                None => fetches.push((self.prepare_fetch(window), window)),
            }
        }
    }

    fn windows(&mut self, forecast: &Forecast, turn: &mut Turn) -> Vec<Window> {
        let window = |(id, load): &(Id, &Instruction)| {
            let ty = self.survey.tiles[id];
            let mut value = |this: &mut Self, id| this.foresee(forecast, turn, id);
            self.window(load, ty.scalar, ty.shape.map(Num::word), &mut value)
        };
        forecast.loads.iter().map(window).collect()
    }

    /// Whether there is a next turn, and its factors are wholly inside their matrices.
    fn is_steady(&mut self, forecast: &Forecast) -> Num {
        let next = &mut Turn { is_next: true, ..Turn::default() };
        let windows = self.windows(forecast, next);
        let are_whole = self.are_whole(windows);
        forecast.guards.iter().fold(are_whole, |is_steady, &(test, goes_on)| {
            let test = Num { id: self.foresee(forecast, next, test), ..are_whole };
            let passes = if goes_on { test } else { self.b.not(test) };
            self.b.and(is_steady, passes)
        })
    }

    /// What `id` is in `turn`.
    fn foresee(&mut self, forecast: &Forecast, turn: &mut Turn, id: Id) -> Id {
        let Some((_, it)) = forecast.definitions.get(&id) else { return self.value(id) };
        if let Some(known) = turn.values.get(&id) {
            return *known;
        }
        let stepped = it.target.and_then(|pointer| *forecast.stores.get(&pointer.variable)?);
        let value = match stepped.filter(|_| turn.is_next) {
            Some((_, next)) => self.foresee(forecast, &mut Turn::default(), next),
            None => {
                let mut copy = (*it).clone();
                copy.map_inputs(&mut |input| self.foresee(forecast, turn, input));
                self.again(&copy).unwrap_or(id)
            }
        };
        *turn.values.entry(id).or_insert(value)
    }
}

impl<'n> Forecast<'n> {
    fn of(b: &Builder, body: &'n [Node], survey: &Survey) -> Forecast<'n> {
        let (definitions, stores, guards, loads) = Default::default();
        let mut forecast = Forecast { definitions, stores, guards, loads, first: 0 };
        for (position, node) in body.iter().enumerate() {
            each_instruction(std::slice::from_ref(node), &mut |it| {
                let is_own = matches!(node, Node::Do(_));
                forecast
                    .definitions
                    .extend(it.result.filter(|_| is_own).map(|id| (id, (position, it))));
                if let (Op::Store, Some(pointer)) = (it.op, it.target) {
                    let once = is_own.then_some((position, it.operands[0]));
                    forecast
                        .stores
                        .entry(pointer.variable)
                        .and_modify(|it| *it = None)
                        .or_insert(once);
                }
            });
        }
        for (position, node) in body.iter().enumerate() {
            let first = if forecast.loads.is_empty() { position } else { forecast.first };
            let foresees = |id| forecast.foresees(b, id, first, &mut BTreeSet::new());
            match node {
                Node::Do(it @ Instruction { result: Some(id), .. })
                    if survey.factors.get(id).is_some_and(|factor| !factor.is_reused) =>
                {
                    let mut is_foreseen = true;
                    it.each_input(&mut |input| is_foreseen &= foresees(input));
                    if is_foreseen && forecast.guards.iter().all(|(test, _)| foresees(*test)) {
                        forecast.loads.push((*id, it));
                        forecast.first = first;
                    }
                }
                Node::If { test, then, otherwise }
                    if forecast.loads.is_empty() && can_leave(node) =>
                {
                    match (&then[..], &otherwise[..]) {
                        ([Node::Exit(_) | Node::Return], []) => {
                            forecast.guards.push((*test, false))
                        }
                        ([], [Node::Exit(_) | Node::Return]) => forecast.guards.push((*test, true)),
                        _ => break,
                    }
                }
                _ if can_leave(node) => break,
                _ => {}
            }
        }
        forecast
    }

    /// Whether the next turn's `id` can be worked out at the position `first` of this one.
    fn foresees(&self, b: &Builder, id: Id, first: usize, seen: &mut BTreeSet<Id>) -> bool {
        let Some((position, it)) = self.definitions.get(&id).filter(|_| seen.insert(id)) else {
            return true;
        };
        let mut holds = match (it.op.effect(), it.op, it.target) {
            (Effect::Pure | Effect::Given, ..) => true,
            (_, Op::Load, Some(pointer)) => {
                match (b.variable(pointer.variable).storage, self.stores.get(&pointer.variable)) {
                    (Storage::Uniforms, _) => true,
                    (Storage::Local, None) => true,
                    (Storage::Local, Some(Some((at, next)))) if pointer.element.is_none() => {
                        *at > first.max(*position) && self.foresees(b, *next, first, seen)
                    }
                    _ => false,
                }
            }
            _ => false,
        };
        // A division may count on a test that has not been made yet.
        holds &=
            !matches!(it.op, Op::UDiv | Op::URem | Op::SDiv) || b.known(it.operands[1]).is_some();
        it.each_input(&mut |input| holds = holds && self.foresees(b, input, first, seen));
        holds
    }
}

/// Whether control can go from inside `node` to anywhere but its end.
fn can_leave(node: &Node) -> bool {
    let (mut inner, mut leaves) = (Vec::new(), false);
    each_node(std::slice::from_ref(node), &mut |node| match node {
        Node::Block { label, .. } | Node::Loop { label, .. } => inner.push(*label),
        Node::Exit(label) => leaves |= !inner.contains(label),
        Node::Return => leaves = true,
        Node::Do(_) | Node::If { .. } => {}
    });
    leaves
}

fn has_loop(body: &[Node]) -> bool {
    let mut has_loop = false;
    each_node(body, &mut |node| has_loop |= matches!(node, Node::Loop { .. }));
    has_loop
}
