//! Recorded work. Where the back end has tapes, a replay is one of those. Otherwise, and whenever a
//! profile, a journal or the system's watchdog needs the steps apart, each is made again.

mod order;
mod uniforms;

pub(crate) use uniforms::Selection;

use super::engine::Engine;
use super::reports::{Bank, Reports, reports_anything};
use super::route::{Depth, Route};
use super::step::Step;
use super::turns::Ticket;
use crate::backends::contract::{Handle, Tapes};
use crate::common::{Labels, Result};
use std::sync::Arc;

pub(crate) struct RawGraph {
    steps: Vec<Step>,
    reel: Option<Reel>,
    ticket: Ticket,
    // Last, so that it outlives the handles above.
    pub engine: Arc<Engine>,
}

/// A tape of the steps.
struct Reel {
    tape: Handle,
    /// Where each step is on it.
    places: Vec<usize>,
    bank: Option<Arc<Bank>>,
}

impl RawGraph {
    pub fn record(engine: &Arc<Engine>, work: impl FnOnce() -> Result<()>) -> Result<RawGraph> {
        let ticket = engine.turns.ticket();
        let steps = engine.record(work)?;
        let mut graph = RawGraph { steps, reel: None, ticket, engine: engine.clone() };
        engine.build(&graph.steps, graph.tapes().is_some())?;
        graph.reel = graph.tapes().map(|tapes| graph.capture(tapes)).transpose()?;
        Ok(graph)
    }

    pub fn len(&self) -> usize {
        self.steps.len()
    }

    pub fn replay(&mut self) -> Result<()> {
        let engine = &*self.engine;
        engine.check_not_gathering()?;
        if engine.is_recording() {
            return self.steps.iter().try_for_each(|step| step.call(|call| engine.note(call)));
        }
        let (_turn, is_for_tape) = (self.ticket.turn_alone(), self.reel.is_some());
        let mut step_by_step = || {
            self.steps.iter().try_for_each(|step| step.call(|call| engine.queue(call, is_for_tape)))
        };
        match self.reel.as_ref().zip(engine.backend.tapes()) {
            Some((Reel { tape, bank, .. }, tapes))
                if !engine.profiler.is_on() && !engine.has_journals() =>
            {
                if engine.reports.with_bank(&*engine.backend, bank.as_ref(), || tapes.play(tape))? {
                    return Ok(());
                }
                tapes.measure(tape, &mut step_by_step)
            }
            _ => step_by_step(),
        }
    }

    /// The back end's, if the steps can go on one. Text must keep its place among other work's.
    fn tapes(&self) -> Option<&dyn Tapes> {
        let mut shaders = self.steps.iter().flat_map(|step| &step.shaders);
        let prints = shaders.any(|shader| shader.program.log_binding.is_some());
        self.engine.backend.tapes().filter(|_| !prints && !self.steps.is_empty())
    }

    fn capture(&self, tapes: &dyn Tapes) -> Result<Reel> {
        let (engine, steps) = (&*self.engine, &self.steps);
        let slots_of = |step: &Step| {
            let asserting = step.shaders.iter().filter(|it| reports_anything(&it.program));
            asserting.count() + usize::from(step.is_indirect())
        };
        let reports = Reports::for_tape(&*engine.backend, steps.iter().map(slots_of).sum())?;
        let route = Route { depth: Depth::Run, reports: &reports, is_for_tape: true };
        let order = order::by_depth(steps, engine.info.limits.binding_alignment.into());
        let mut step = |place: usize| steps[order[place]].call(|call| engine.perform(call, route));
        let tape = Labels::default().apply(|| tapes.capture(order.len(), &mut step))?;
        let mut places = vec![0; order.len()];
        order.iter().enumerate().for_each(|(place, &number)| places[number] = place);
        Ok(Reel { tape, places, bank: reports.into_bank() })
    }
}
