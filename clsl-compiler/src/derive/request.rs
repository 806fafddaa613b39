//! `gradient` and `derivative`: one invocation's derivative of one function.

use super::code::{
    Cell, Cells, Maker, Node, Wanted, cells, each_instruction, export, is_pure, prune,
    written_cells,
};
use super::forward::Forward;
use super::prepare::{Region, Survey, prepare, refuse_exits};
use super::reverse::{Reversal, Stash, is_rerun};
use super::study::{Activity, Ends, Guards, Homes, refuse_stale, stale_values};
use super::twins::Twins;
use crate::tree::{BlockId, Derivation, OriginId, PassId, Place, Root, Statement, TreeOp};
use std::collections::BTreeMap;

/// `passes` are the derivatives around `statements`.
pub fn expand_all(
    m: &mut Maker,
    statements: &mut [Statement],
    survey: &Survey,
    passes: &mut Vec<PassId>,
) {
    for statement in statements {
        match statement {
            Statement::If { then, otherwise, .. } => {
                [then, otherwise].into_iter().for_each(|arm| expand_all(m, arm, survey, passes))
            }
            Statement::Loop { body, .. } => expand_all(m, body, survey, passes),
            Statement::Block { label, body } => {
                match m.body.derivations.iter().find(|it| it.0 == *label).cloned() {
                    Some((
                        _,
                        origin,
                        Derivation::Request { input, direction, result, wants_result, output },
                    )) => {
                        passes.push(label.0);
                        expand_all(m, body, survey, passes);
                        let request = Request {
                            label: *label,
                            origin,
                            input,
                            direction,
                            result,
                            wants_result,
                            output,
                        };
                        // Its last statement only stands in for the derivative.
                        body.pop();
                        refuse_exits(m, body, origin);
                        if m.faults.is_empty() {
                            *body = request.expand(m, std::mem::take(body), survey, passes);
                        }
                        passes.pop();
                    }
                    _ => expand_all(m, body, survey, passes),
                }
            }
            Statement::Do(_) | Statement::Exit { .. } => {}
        }
    }
}

struct Request {
    label: BlockId,
    origin: OriginId,
    input: Place,
    direction: Option<Place>,
    result: Place,
    wants_result: bool,
    output: Place,
}

impl Request {
    fn expand(
        &self,
        m: &mut Maker,
        function: Vec<Statement>,
        survey: &Survey,
        passes: &[PassId],
    ) -> Vec<Statement> {
        let is_outer = |root| root == self.result.root || survey.precedes(root, self.label);
        let nodes =
            prepare(m, &function, Region { survey, passes, is_outer: &is_outer, hoisted: &[] });
        let stale = stale_values(m, &nodes, &|root| is_rerun(root, false));
        let [inputs, outputs] =
            [&self.input, &self.result].map(|place| cells(m.body, place).collect());
        let activity = Activity::of(
            m,
            &nodes,
            &Ends { inputs, outputs, is_followed: &|_| false, is_whole: false },
            &stale,
        );
        if !m.faults.is_empty() {
            return function;
        }
        let twins = Twins::new(m, &activity.cells, BTreeMap::new());
        (m.origin, m.modes) = (self.origin, Default::default());
        let mut code = m.apart(|m| m.start(&self.output));
        let mut runs_again = activity.cells.is_empty();
        match &self.direction {
            _ if runs_again => {}
            Some(direction) => code.extend(self.forward(m, nodes, direction, (&activity, &twins))),
            None => {
                runs_again = self.has_effects(&nodes, &is_outer);
                code.extend(self.backward(m, &nodes, (&activity, &twins), &is_outer, runs_again));
                refuse_stale(m, &code, &stale);
            }
        }
        let mut statements = export(m, code);
        statements.extend(function.into_iter().filter(|_| runs_again));
        statements
    }

    fn forward(
        &self,
        m: &mut Maker,
        nodes: Vec<Node>,
        direction: &Place,
        (activity, twins): (&Activity, &Twins),
    ) -> Vec<Node> {
        let first = m.apart(|m| {
            twins.variables.values().for_each(|twin| m.start(twin));
            twins.exchange(m, &self.input, direction, false);
        });
        let guards = Guards::of(m, &nodes, activity);
        let both = Forward { m, activity, guards, twins, changes: BTreeMap::new() }.sequence(nodes);
        m.origin = self.origin;
        [first, both, m.apart(|m| twins.exchange(m, &self.result, &self.output, true))].concat()
    }

    /// Whether the function does more than give its result. It is then run for that, after its gradient.
    fn has_effects(&self, nodes: &[Node], is_outer: &dyn Fn(Root) -> bool) -> bool {
        let mut has_effects = false;
        each_instruction(nodes, &mut |instruction| {
            has_effects |= match &instruction.op {
                TreeOp::Write { place, .. } => {
                    is_outer(place.root)
                        && ![self.input.root, self.result.root].contains(&place.root)
                }
                op => !is_pure(op) && (instruction.results.is_empty() || op.written().is_some()),
            };
        });
        has_effects
    }

    fn backward(
        &self,
        m: &mut Maker,
        nodes: &[Node],
        both @ (_, twins): (&Activity, &Twins),
        is_outer: &dyn Fn(Root) -> bool,
        runs_again: bool,
    ) -> Vec<Node> {
        let mut changed = written_cells(m.body, nodes);
        changed.retain(|cell| {
            runs_again && cell.is_local() && is_outer(cell.root) && cell.root != self.result.root
        });
        let stash = Stash::new(m, &changed, None);
        let mut wanted = Cells::from_iter(
            Some(Cell::of(m.body, &self.result)).filter(|_| self.wants_result && !runs_again),
        );
        let seed = m.apart(|m| {
            let twin = twins.of(m, &self.result);
            let zero = m.zero(&twin.ty);
            let one = m.integer(m.body.scalar(zero), 1);
            m.store(&twin, one);
        });
        let mut code = m.apart(|m| {
            stash.locals().for_each(|local| m.start(local));
            stash.save(m, None);
        });
        let homes = Homes::of(m, nodes, is_outer);
        code.extend(Reversal::new(m, nodes, both, homes, false).all(nodes, seed, wanted.clone()));
        m.origin = self.origin;
        code.extend(m.apart(|m| {
            twins.exchange(m, &self.input, &self.output, true);
            stash.restore(m, None);
        }));
        wanted.extend(changed.into_iter().chain(cells(m.body, &self.output)));
        prune(m.body, &mut code, wanted, Wanted { is_output: &|_| false, all_barriers: false });
        code
    }
}
