//! The warning `:lost-assignment`: a function changes its copy of an argument, and the caller then
//! uses the unchanged original in the same way again.

mod change;
mod numbering;

use super::Usage;
use super::listing::listing;
use super::lost_write::mend_at_call;
use crate::Warning;
use crate::fault::Fault;
use crate::tree::{
    Body, LocalId, Passed, Place, Root, Statement, TreeInstruction, TreeOp, ValueId, WriteSource,
    each_instruction,
};
use crate::types::Type;
use change::{Change, ChangeKind};
use numbering::{Number, Numbering};
use std::collections::BTreeMap;

/// How many earlier calls each is compared with, so that the work stays in step with the shader's size.
const REMEMBERED_CALLS: usize = 64;

pub fn lost_assignments(body: &Body, statements: &[Statement], usage: &Usage) -> Vec<Fault> {
    if !change::is_any_assigned(body) {
        return Vec::new();
    }
    let changes = change::changes(body, usage, &listing(statements));
    if changes.is_empty() {
        return Vec::new();
    }
    let mut walker = Walker {
        body,
        changes: &changes,
        numbering: Numbering::default(),
        loaded_from: BTreeMap::new(),
        first_values: BTreeMap::new(),
        last_reads: BTreeMap::new(),
        passings: Vec::new(),
        earlier: Vec::new(),
        earlier_at_exits: BTreeMap::new(),
    };
    walker.walk(statements);
    walker.passings.iter().filter_map(|passing| walker.fault(passing)).collect()
}

/// A place that is passed to a function which changes its copy.
struct Passing<'a> {
    change: &'a Change<'a>,
    place: &'a Place,
    contents: Number,
    time: usize,
    /// The passings of the same contents that may have run before it.
    earlier: Vec<usize>,
    /// When the innermost loop began that comes round to it again.
    loop_start: Option<usize>,
}

struct Walker<'a> {
    body: &'a Body,
    changes: &'a BTreeMap<LocalId, Change<'a>>,
    numbering: Numbering,
    loaded_from: BTreeMap<ValueId, &'a Place>,
    first_values: BTreeMap<Root, Number>,
    /// When each of a place's contents were last read.
    last_reads: BTreeMap<Number, usize>,
    passings: Vec<Passing<'a>>,
    /// The passings that may have run by this point, in order.
    earlier: Vec<usize>,
    earlier_at_exits: BTreeMap<u32, Vec<usize>>,
}

fn merge(into: &mut Vec<usize>, more: Vec<usize>) {
    into.extend(more);
    into.sort_unstable();
    into.dedup();
    into.drain(..into.len().saturating_sub(REMEMBERED_CALLS));
}

impl<'a> Walker<'a> {
    fn walk(&mut self, statements: &'a [Statement]) {
        for statement in statements {
            match statement {
                Statement::Do(instruction) => self.instruction(instruction),
                Statement::If { then, otherwise, .. } => {
                    let before = self.earlier.clone();
                    self.walk(then);
                    let after_then = std::mem::replace(&mut self.earlier, before);
                    self.walk(otherwise);
                    merge(&mut self.earlier, after_then);
                }
                Statement::Block { label, body } => {
                    self.walk(body);
                    let at_exits = self.earlier_at_exits.remove(&label.0).unwrap_or_default();
                    merge(&mut self.earlier, at_exits);
                }
                Statement::Loop { body, .. } => self.walk_loop(body),
                Statement::Exit { label, .. } => {
                    let earlier = std::mem::take(&mut self.earlier);
                    merge(self.earlier_at_exits.entry(label.0).or_default(), earlier);
                }
            }
        }
    }

    fn walk_loop(&mut self, body: &'a [Statement]) {
        self.numbering.time += 1;
        let start = self.numbering.time;
        // What any turn writes may have changed by the start of the next.
        each_instruction(body, &mut |instruction| self.numbering.note_changes(&instruction.op));
        self.walk(body);
        for index in &self.earlier {
            let passing = &mut self.passings[*index];
            if passing.time > start {
                passing.loop_start.get_or_insert(start);
            }
        }
    }

    fn instruction(&mut self, instruction: &'a TreeInstruction) {
        self.numbering.time += 1;
        self.numbering.define(instruction);
        if let Some(place) = instruction.op.read() {
            self.last_reads.insert(self.numbering.contents(place), self.numbering.time);
            self.loaded_from.extend(instruction.results.iter().map(|result| (*result, place)));
        }
        if let TreeOp::Write { place, source, initial: true } = &instruction.op
            && let Root::Local(local) = place.root
            && place.path.is_empty()
        {
            let contents = self.numbering.source(source);
            self.first_values.insert(place.root, contents);
            let from = match source {
                WriteSource::Value(value) => self.loaded_from.get(value).copied(),
                _ => instruction.op.read(),
            };
            if let Some((change, from)) = self.changes.get(&local).zip(from) {
                self.pass(change, from, contents);
            }
        }
        self.numbering.note_changes(&instruction.op);
    }

    fn pass(&mut self, change: &'a Change, place: &'a Place, contents: Number) {
        let is_same = |index: &usize| self.passings[*index].contents == contents;
        let earlier = self.earlier.iter().copied().filter(is_same).collect();
        let time = self.numbering.time;
        merge(&mut self.earlier, vec![self.passings.len()]);
        self.passings.push(Passing { change, place, contents, time, earlier, loop_start: None });
    }

    /// Whether the caller could have expected the function to change `passing`'s place.
    fn could_be_meant(&self, Passing { change, place, .. }: &Passing) -> bool {
        let is_variable = match place.root {
            Root::Local(id) => {
                self.body.local(id).frozen.is_none() && !self.body.local(id).name.is_empty()
            }
            Root::Buffer(_) | Root::Shared(_) => true,
            Root::Uniform(_) => false,
        };
        // How another library uses its parameters is its own affair, unless it moves a state on.
        change.kind == ChangeKind::Advance
            || (is_variable && self.body.is_own(&change.call.definition))
    }

    /// What `root` held for a call that reads it. Only a local differs from call to call.
    fn input(&self, root: &Root) -> Result<Number, Root> {
        self.first_values.get(root).copied().ok_or(*root)
    }

    fn repeats(&self, first: &Change, second: &Change) -> bool {
        match (&first.kind, &second.kind) {
            (ChangeKind::Advance, ChangeKind::Advance) => true,
            (ChangeKind::Repeatable(those), ChangeKind::Repeatable(these)) => {
                let function = |change: &Change| change.call.definition.list().map(<[_]>::as_ptr);
                let input = |root| self.input(root);
                function(first) == function(second)
                    && those.iter().map(input).eq(these.iter().map(input))
            }
            _ => false,
        }
    }

    fn repeats_each_turn(&self, passing: &Passing) -> bool {
        let Some(start) = passing.loop_start else { return false };
        let is_steady = |root: &Root| match self.input(root) {
            Ok(number) => number.since < start,
            Err(root) => !matches!(root, Root::Local(_)),
        };
        passing.contents.since < start
            && match &passing.change.kind {
                ChangeKind::Repeatable(inputs) => inputs.iter().all(is_steady),
                ChangeKind::Unread | ChangeKind::Advance => true,
            }
    }

    fn fault(&self, passing: &Passing) -> Option<Fault> {
        let Passing { change, place, .. } = passing;
        if !self.could_be_meant(passing) {
            return None;
        }
        let mut earlier = passing.earlier.iter().rev().map(|index| self.passings[*index].change);
        let first = earlier
            .find(|first| first.call.origin != change.call.origin && self.repeats(first, change));
        let argument = change.call.arguments.iter().find_map(|passed| match passed {
            Passed::Copy(local, form) if *local == change.parameter => Some(form.brief()),
            _ => None,
        })?;
        let brief = |origin| self.body.origin(origin).form.brief();
        let call = brief(change.call.origin);
        let outlives = !matches!(place.root, Root::Local(_))
            || self.last_reads.get(&passing.contents).is_some_and(|time| *time > passing.time);
        let symptom = if first.is_some() {
            format!("{call} gets the same {argument} as the call before it")
        } else if self.repeats_each_turn(passing) {
            format!("{call} gets the same {argument} in every turn of its loop")
        } else if change.kind == ChangeKind::Unread && outlives {
            format!("{call} leaves {argument} as it was")
        } else {
            return None;
        };
        let passed = match place.ty {
            Type::Struct(_) => "a struct",
            _ => "a number, vector or matrix",
        };
        let mend = mend_at_call(self.body, change.call, change.parameter).unwrap_or_else(|| {
            let name = &self.body.local(change.parameter).name;
            format!(
                "To change {argument} itself, put {name} last among the parameters, after &INOUT."
            )
        });
        let message = format!(
            "{symptom}, because {passed} passes by value and the function changes only its own copy. {mend}"
        );
        let assignment = first.unwrap_or(change).assignment;
        let fault = Fault::new(Warning::LostAssignment, change.call.origin, message)
            .with_note(assignment, format!("{} changes the copy.", brief(assignment)));
        Some(match first.map(|first| first.call.origin) {
            Some(origin) => {
                fault.with_note(origin, format!("{} is the call before.", brief(origin)))
            }
            None => fault,
        })
    }
}
