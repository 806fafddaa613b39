//! Tries each case of the facts that have several.

use super::system::{Contradiction, Outcome, System};
use super::{Fact, Product, Sum, gcd};
use std::cell::Cell;

/// The steps that some work may still take.
pub struct Budget(Cell<usize>);

impl Budget {
    pub fn new(steps: usize) -> Budget {
        Budget(Cell::new(steps))
    }

    pub fn spend(&self, steps: usize) {
        self.0.set(self.0.get().saturating_sub(steps));
    }

    pub fn is_spent(&self) -> bool {
        self.0.get() == 0
    }
}

/// Whether no whole numbers meet both `goals` and `facts`, as far as so many `cases` can tell.
///
/// The cases of the goals are tried first, and only their products are studied.
pub fn refutes(goals: &[Fact], facts: &[&[Fact]], mut cases: usize, budget: &Budget) -> bool {
    let mut case = Case { system: System::new(budget), choices: Vec::new() };
    let facts = facts.iter().copied().flatten().map(|fact| (fact, false));
    let all = Vec::from_iter(goals.iter().map(|goal| (goal, true)).chain(facts));
    case.add(&all).is_err() || case.explore(&mut cases).is_err()
}

#[derive(Clone)]
struct Case<'a> {
    system: System<'a>,
    /// One fact of each holds. The last is tried first.
    choices: Vec<Choice>,
}

#[derive(Clone)]
struct Choice {
    facts: Vec<Fact>,
    is_goal: bool,
}

impl Case<'_> {
    /// Each fact comes with whether it is a goal. Equations wait for the bounds, which split them.
    fn add(&mut self, facts: &[(&Fact, bool)]) -> Outcome {
        let mut pending = Vec::from_iter(facts.iter().rev().copied());
        let (mut equations, mut choices) = (Vec::new(), Vec::new());
        while let Some((fact, is_goal)) = pending.pop() {
            match fact {
                Fact::NotNegative(sum) => {
                    self.system.add_row(self.system.reduced(sum).into_owned())?
                }
                Fact::Zero(sum) => equations.push((sum, is_goal)),
                Fact::All(parts) => pending.extend(parts.iter().rev().map(|part| (part, is_goal))),
                Fact::Any(facts) => choices.push((facts, is_goal)),
            }
        }
        let mut splits = Vec::new();
        for (sum, is_goal) in equations {
            self.system.add_equation(sum, &mut |sum| {
                splits.extend(is_goal.then(|| by_sign(sum)).flatten());
            })?;
        }
        let choices = choices.into_iter().map(|(facts, is_goal)| (facts.clone(), is_goal));
        let all = splits.into_iter().map(|facts| (facts, true)).chain(choices);
        self.choices.extend(all.rev().map(|(facts, is_goal)| Choice { facts, is_goal }));
        Ok(())
    }

    /// Drops the choices that are met and the facts that cannot be, and takes what is then forced.
    fn narrow(&mut self) -> Outcome {
        let mut at = self.choices.len();
        while at > 0 && !self.system.budget.is_spent() {
            at -= 1;
            let mut is_met = false;
            self.choices[at].facts.retain(|fact| {
                let truth = self.system.truth(fact);
                is_met |= truth == Some(true);
                truth != Some(false)
            });
            if is_met {
                self.choices.remove(at);
            } else if self.choices[at].facts.len() < 2 {
                let Choice { facts, is_goal } = self.choices.remove(at);
                self.add(&[(facts.first().ok_or(Contradiction)?, is_goal)])?;
                at = self.choices.len();
            }
        }
        Ok(())
    }

    fn explore(mut self, cases: &mut usize) -> Outcome {
        self.narrow()?;
        if *cases == 0 || self.system.budget.is_spent() {
            return Ok(());
        }
        *cases -= 1;
        self.system.clone().eliminate()?;
        let Some(Choice { facts, is_goal }) = self.choices.pop() else { return Ok(()) };
        for fact in &facts {
            let mut case = self.clone();
            if case.add(&[(fact, is_goal)]).is_ok() && case.explore(cases).is_ok() {
                return Ok(());
            }
        }
        Err(Contradiction)
    }
}

/// The cases of an equation like `width * rows + columns = 0`, in which a factor is unknown.
///
/// `rows` is 0, or at least 1, or at most -1. The factor is not negative, so in the last two cases the
/// product is at least that far from 0. One of the three holds whichever factor is chosen.
fn by_sign(sum: &Sum) -> Option<Vec<Fact>> {
    let products = sum.terms.iter().filter(|term| term.0.single().is_none());
    let uses = |unknown| sum.terms.iter().filter(move |term| term.0.has(unknown));
    let candidates = products.flat_map(|term| term.0.factors()).rev();
    let commonest = candidates.max_by_key(|unknown| uses(*unknown).count())?;
    let mut terms = Vec::from_iter(uses(commonest).copied());
    let (mut factors, mut next) = (Vec::new(), Some(commonest));
    while let Some(factor) = next {
        terms.iter_mut().for_each(|term| term.0 = term.0.without(factor));
        factors.push(factor);
        let mut others = terms[0].0.factors().into_iter().filter(|_| terms.len() > 1);
        next = others.find(|other| terms.iter().all(|term| term.0.has(*other)));
    }
    let add = |sum: Sum, term: &(Product, i128)| sum.combine(1, &term.0.into(), term.1);
    let mut rows = terms.iter().fold(Sum::default(), add);
    rows.divide(gcd(rows.divisor(), rows.constant));
    let width = Sum::from(Product::of(factors)?);
    let beyond = |sign| {
        let spare = &(&rows * sign) + -1;
        Fact::All(vec![Fact::NotNegative(&spare * &width), Fact::NotNegative(spare)])
    };
    Some(vec![beyond(1), beyond(-1), Fact::Zero(rows.clone())])
}
