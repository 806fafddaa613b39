//! Shows that two invocations cannot make two accesses to one byte, unless a barrier parts them.

use super::agreement::{Common, Needs};
use super::footprint::Footprint;
use super::lanes::Claims;
use super::number::{Number, Role, limits};
use super::phases::{Began, Phase};
use super::reader::{Notes, Reader, Trust};
use super::terms::Term;
use super::walk::{Access, Place, Walk};
use crate::analysis::affine::{Fact, Sum, Unknown, gcd, refutes};
use crate::code::Op;
use crate::interface::Assumptions;
use std::collections::BTreeMap;
use std::rc::Rc;

/// How many cases one pair may take.
const CASES: usize = 400;
const TRUSTS: [Trust; 4] = [Trust::Nothing, Trust::Indices, Trust::Tests, Trust::Count];

/// An access, and who may make it.
pub struct Candidate {
    pub access: Access,
    /// The number of this candidate among all, from 1.
    id: usize,
    lanes: Vec<usize>,
    /// Who reaches which element, if the local id decides that.
    claims: Option<Claims>,
}

/// How two invocations stand to each other.
#[derive(Clone, Copy)]
pub enum Between<'a> {
    /// They are in different workgroups.
    Workgroups,
    /// They are in one workgroup, and these are two views of one phase.
    Neighbours(&'a Phase, &'a Phase),
}

pub struct Judge<'a> {
    pub walk: Walk<'a>,
    pub assumptions: Assumptions,
    /// For each axis, whether the shader tells its workgroups apart.
    is_used: [bool; 3],
    needs: Needs,
    /// What the last pair needed, which the next of the same place is likely to.
    trust: Trust,
    candidates: usize,
    footprints: BTreeMap<(usize, Term, Trust), Rc<Footprint>>,
}

impl<'a> Judge<'a> {
    pub fn new(walk: Walk<'a>, is_used: [bool; 3]) -> Judge<'a> {
        let needs = Needs::new(&walk.terms, &walk.loops, walk.budget);
        let (assumptions, footprints) = Default::default();
        Judge {
            walk,
            assumptions,
            is_used,
            needs,
            trust: Trust::Nothing,
            candidates: 0,
            footprints,
        }
    }

    /// The accesses to `place` that some invocation may make. A plain write stands for any other
    /// access that is made to the same byte under the same tests.
    pub fn candidates(&mut self, place: Place) -> Vec<Candidate> {
        (self.trust, self.assumptions) = (Trust::Nothing, Assumptions::default());
        let Walk { accesses, terms, budget, .. } = &mut self.walk;
        let mut kinds = BTreeMap::<_, Vec<&Access>>::new();
        let mut kept = Vec::new();
        let (strong, weak): (Vec<_>, Vec<_>) = accesses
            .iter()
            .filter(|access| access.place == place)
            .partition(|access| access.writes && !access.is_atomic);
        for access in strong.into_iter().chain(weak) {
            let key = (access.variable, &access.indices, &access.guard, &access.phases);
            let alike = kinds.entry(key).or_default();
            let stands_for = |other: &&Access| {
                (other.writes && !other.is_atomic)
                    || (other.writes, other.is_atomic) == (access.writes, access.is_atomic)
            };
            if alike.iter().any(stands_for) || budget.is_spent() {
                continue;
            }
            alike.push(access);
            let mut lanes = Vec::from_iter(0..terms.lanes.count());
            budget.spend(8 + lanes.len() / 32);
            terms.keep_lanes(&mut lanes, &access.guard, budget);
            let is_local = access.indices.iter().all(|index| terms[*index].is_local);
            let claims = is_local.then(|| {
                let columns = access.indices.iter().map(|index| terms.column(*index, budget));
                Claims::new(&lanes, &Vec::from_iter(columns), budget)
            });
            self.candidates += 1;
            if !lanes.is_empty() {
                kept.push(Candidate { access: access.clone(), id: self.candidates, lanes, claims });
            }
        }
        kept
    }

    /// Whether they can be shown not to race within a workgroup.
    pub fn are_apart_within(&mut self, a: &Candidate, b: &Candidate) -> bool {
        let (first, second) = (&a.access, &b.access);
        let pairs = first.phases.iter().flat_map(|x| second.phases.iter().map(move |y| (x, y)));
        let mut pairs = pairs.filter(|(x, y)| x.origin == y.origin).peekable();
        let is_alike =
            first.variable == second.variable && first.indices.len() == second.indices.len();
        if let (Some(_), true, Some(own), Some(other)) =
            (pairs.peek(), is_alike, &a.claims, &b.claims)
            && !own.meet(other, self.walk.budget)
        {
            return true;
        }
        pairs.all(|(x, y)| {
            self.is_left_behind(a, [x, y])
                || self.is_left_behind(b, [y, x])
                || self.are_apart(a, b, Between::Neighbours(x, y))
        })
    }

    /// Whether no invocation can make this access in the first phase, if another has taken the second
    /// on to the loop's next turn. That one came to the end of this very turn in that phase, and so has
    /// left any inner loop that the barrier is in.
    fn is_left_behind(&mut self, candidate: &Candidate, [own, other]: [&Phase; 2]) -> bool {
        let Some((id, at_end)) = &other.earlier else { return false };
        if own.began(*id) != Some(Began::ThisTurn) || at_end.test == Term::TRUE {
            return false;
        }
        let access = Access { indices: Vec::new(), guard: Vec::new(), ..candidate.access.clone() };
        let lanes = Vec::from_iter(0..self.walk.terms.lanes.count());
        let anyone = Candidate { access, id: 0, lanes, claims: None };
        let sides = [(candidate, own), (&anyone, at_end)]
            .map(|(side, phase)| self.footprint(side, phase.test, Trust::Nothing));
        let between = Between::Neighbours(own, at_end);
        self.cannot_meet([candidate, &anyone], [&sides[0], &sides[1]], between)
    }

    /// Whether they can be shown not to race from different workgroups, which nothing orders.
    pub fn are_apart_across(&mut self, a: &Candidate, b: &Candidate) -> bool {
        if let Place::Shared(_) = a.access.place {
            return true;
        }
        self.assumptions.is_single = self.is_used.map(|is_used| !is_used);
        self.are_apart(a, b, Between::Workgroups)
    }

    fn are_apart(&mut self, a: &Candidate, b: &Candidate, between: Between) -> bool {
        let tests = match between {
            Between::Workgroups => [Term::TRUE; 2],
            Between::Neighbours(x, y) => [x.test, y.test],
        };
        for trust in TRUSTS {
            if trust < self.trust {
                continue;
            }
            let sides = [self.footprint(a, tests[0], trust), self.footprint(b, tests[1], trust)];
            if self.cannot_meet([a, b], [&sides[0], &sides[1]], between) {
                sides.iter().for_each(|side| self.assumptions.extend(&side.notes.assumptions));
                self.trust = trust.min(Trust::Indices);
                return true;
            }
        }
        false
    }

    fn footprint(&mut self, candidate: &Candidate, test: Term, trust: Trust) -> Rc<Footprint> {
        let Walk { program, terms, loops, budget, .. } = &mut self.walk;
        let Candidate { access, lanes, id, .. } = candidate;
        let read = || {
            let (in_indices, notes, site) = (Default::default(), Notes::default(), access.site);
            let reader =
                Reader { program, terms, loops, budget, trust, site, in_indices, lanes, notes };
            Rc::new(reader.footprint(&[&access.guard[..], &[test]].concat(), &access.indices))
        };
        self.footprints.entry((*id, test, trust)).or_insert_with(read).clone()
    }

    /// Sets down all that would hold in a race, and refutes it. The second invocation has unknowns of
    /// its own, but for those that the two must agree on.
    fn cannot_meet(
        &mut self,
        pair: [&Candidate; 2],
        [a, b]: [&Footprint; 2],
        between: Between,
    ) -> bool {
        let terms = &mut self.walk.terms;
        let workgroup = [0, 1, 2].map(|axis| terms.given(Op::WorkgroupId(axis)));
        let subgroup = [Op::SubgroupId, Op::Lane].map(|op| terms.given(op));
        self.needs.extend(terms, &self.walk.loops);
        let common = match between {
            Between::Workgroups => Common::DISPATCH,
            Between::Neighbours(x, y) => Common::in_phase(x, y, &self.walk.loops),
        };
        let is_common = |term| common.includes(self.needs.of(term));
        let second = |unknown: Unknown| match Role::term_of(unknown) {
            Some(term) if is_common(term) => unknown,
            _ => Unknown(unknown.0 + 1),
        };
        let differ = |pairs: Vec<[Sum; 2]>| Fact::differ(pairs.iter().map(|[x, y]| (x, y)));
        let of_each = |term: &Term| both_words(*term, &second);

        let mut goals = self.overlap(pair, [a, b], &second);
        match between {
            Between::Workgroups => {
                let used = workgroup.iter().zip(self.is_used).filter(|(_, is_used)| *is_used);
                goals.push(differ(used.map(|(id, _)| of_each(id)).collect()));
            }
            Between::Neighbours(x, y) => {
                goals.extend(self.turns([x, y], common, &second));
                // The local parts are the same only in one invocation, so in two some part differs.
                if a.local_parts.keys().eq(b.local_parts.keys())
                    && !a.claims.meet(&b.claims, self.walk.budget)
                {
                    let parts = a.local_parts.values().zip(b.local_parts.values());
                    goals.push(differ(
                        parts.map(|(x, y)| [x.clone(), y.renamed(&second)]).collect(),
                    ));
                }
                if subgroup.iter().any(|id| a.notes.numbers.contains_key(id)) {
                    goals.push(differ(subgroup.iter().map(of_each).collect()));
                }
                goals.push(differ(vec![[a.local_index.clone(), b.local_index.renamed(&second)]]));
            }
        }
        goals.extend(flips([a, b], &is_common, &second));
        self.walk.budget.spend(20 + 2 * b.notes.facts.len());
        let renamed = Vec::from_iter(b.notes.facts.iter().map(|fact| fact.renamed(&second)));
        refutes(&goals, &[&a.notes.facts, &renamed], CASES, self.walk.budget)
    }

    /// That the two reach one byte. A whole vector overlaps each of its components.
    fn overlap(
        &self,
        pair: [&Candidate; 2],
        sides: [&Footprint; 2],
        second: Renaming,
    ) -> Vec<Fact> {
        let bytes =
            pair.map(|side| self.walk.function.variable(side.access.variable).element.bytes());
        let unit = gcd(bytes[0].into(), bytes[1].into());
        // Where the views of a buffer differ in width, an element has several units.
        let (within, spans) =
            (Role::Private(0).unknown(), bytes.map(|bytes| i128::from(bytes) / unit));
        let offsets = [Sum::from(within), second(within).into()];
        let mut goals = Vec::new();
        for (x, y) in sides[0].indices.iter().zip(&sides[1].indices) {
            let y = Number { sum: y.sum.renamed(second), ..y.clone() };
            let [from, to] = [(x, 0), (&y, 1)].map(|(index, side)| match spans[side] {
                1 => index.clone(),
                span => {
                    goals.push(Fact::less(&offsets[side], &span.into()));
                    index.scaled(span).plus(&Number::within(offsets[side].clone(), 0, span - 1))
                }
            });
            // Indices that may have wrapped are equal too if they are a whole lap or more apart.
            let (gap, words @ (_, most)) = (from.minus(&to), limits(32, false));
            let may_wrap = !(x.fits(words) && y.fits(words));
            let above = (may_wrap && gap.high > most).then(|| Fact::less(&most.into(), &gap.sum));
            let below =
                (may_wrap && gap.low < -most).then(|| Fact::less(&gap.sum, &(-most).into()));
            let laps = Vec::from_iter(above.into_iter().chain(below));
            goals.push(match laps.is_empty() {
                true => Fact::Zero(gap.sum),
                false => Fact::Any([laps, vec![Fact::Zero(gap.sum)]].concat()),
            });
        }
        goals
    }

    /// What being in one phase says of the two invocations' counts of turns.
    fn turns(&self, phases: [&Phase; 2], common: Common, second: Renaming) -> Vec<Fact> {
        let mut facts = Vec::new();
        for (side, phase) in phases.into_iter().enumerate() {
            for &(id, began) in &phase.loops {
                let this = &self.walk.loops[id];
                let turns = both_words(this.turn, second);
                let (own, other) = (&turns[side], &turns[1 - side]);
                match began {
                    Began::BeforeFirst => facts.push(Fact::Zero(own.clone())),
                    Began::LastTurn => facts.push(Fact::less(&0.into(), own)),
                    Began::ThisTurn => {}
                }
                let is_behind = phases[1 - side].began(id) == Some(Began::ThisTurn);
                if began == Began::LastTurn && is_behind && common.reaches(this) {
                    facts.push(Fact::equal(own, &(other + 1)));
                }
            }
        }
        facts
    }
}

/// Gives the second invocation's unknown for the first's.
type Renaming<'a> = &'a dyn Fn(Unknown) -> Unknown;

fn both_words(term: Term, second: Renaming) -> [Sum; 2] {
    let unknown = Role::Word(term).unknown();
    [unknown.into(), second(unknown).into()]
}

/// A `logxor` with one key takes different numbers to different numbers, and undoes itself.
fn flips([a, b]: [&Footprint; 2], is_common: &dyn Fn(Term) -> bool, second: Renaming) -> Vec<Fact> {
    let together = |(p, q): (&Sum, &Sum), (r, s): (&Sum, &Sum)| {
        let both = Fact::All(vec![Fact::equal(p, q), Fact::equal(r, s)]);
        Fact::Any(vec![both, Fact::All(vec![Fact::differ([(p, q)]), Fact::differ([(r, s)])])])
    };
    let mut facts = Vec::new();
    for x in a.notes.flips.iter().filter(|flip| is_common(flip.key)) {
        for y in b.notes.flips.iter().filter(|flip| flip.key == x.key) {
            let [number, flipped] = [&y.number, &y.flipped].map(|sum| sum.renamed(second));
            facts.push(together((&x.number, &number), (&x.flipped, &flipped)));
            facts.push(together((&x.number, &flipped), (&x.flipped, &number)));
        }
    }
    facts
}
