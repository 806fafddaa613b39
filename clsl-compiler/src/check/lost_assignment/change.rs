//! What one call does to its copies of the arguments.
//!
//! Many functions use a parameter as scratch space, which is no mistake. So a change is sorted by
//! how plainly it was meant for the caller.

use crate::builtins::{Effect, Gives};
use crate::check::Usage;
use crate::check::listing::Line;
use crate::limits;
use crate::tree::{Body, Expansion, LocalId, OriginId, Passed, Root, TreeOp, ValueId, WriteSource};
use crate::types::Type;
use std::collections::{BTreeMap, BTreeSet};

/// A parameter that one call assigns to.
pub struct Change<'a> {
    pub call: &'a Expansion,
    pub parameter: LocalId,
    pub assignment: OriginId,
    pub kind: ChangeKind,
}

#[derive(PartialEq)]
pub enum ChangeKind {
    /// The function makes no use of the new value, so it can only have been for the caller.
    Unread,
    /// A struct moves on from its own state, as a random generator does, and is then dropped.
    Advance,
    /// The new value comes from the old. The call depends on these variables and its arguments
    /// alone, so with the same again it does just the same.
    Repeatable(Vec<Root>),
}

struct Survey<'a> {
    body: &'a Body,
    usage: &'a Usage,
    /// For each local, the line that gives it its first value.
    starts: Vec<usize>,
    /// For each local, the last line that reads it.
    last_reads: Vec<usize>,
    parameters: BTreeSet<LocalId>,
}

fn copies(call: &Expansion) -> impl Iterator<Item = LocalId> {
    call.arguments.iter().filter_map(|passed| match passed {
        Passed::Copy(local, _) => Some(*local),
        Passed::Reference(_) | Passed::Other => None,
    })
}

pub fn is_any_assigned(body: &Body) -> bool {
    body.expansions.iter().flat_map(copies).any(|local| body.local(local).is_assigned)
}

/// Each change, under its parameter.
pub fn changes<'a>(body: &'a Body, usage: &Usage, lines: &[Line]) -> BTreeMap<LocalId, Change<'a>> {
    let survey = Survey::new(body, usage, lines);
    let (mut changes, mut passed_on) = (BTreeMap::new(), BTreeMap::new());
    let mut steps_left = limits::WARNING_STEPS;
    // A call is listed after those inside it.
    for call in &body.expansions {
        for parameter in copies(call) {
            let Some(start) = lines.get(survey.starts[parameter.0 as usize]..) else { continue };
            let steps = (call.end.0 - call.origin.0) as usize;
            let own = (body.local(parameter).is_assigned && steps <= steps_left).then(|| {
                steps_left -= steps;
                survey.change(call, parameter, start)
            });
            let inherited =
                passed_on.get(&parameter).map(|assignment| (*assignment, ChangeKind::Advance));
            let Some((assignment, kind)) = own.flatten().or(inherited) else { continue };
            // Whoever hands its own parameter to such a function loses the change as well.
            if let (ChangeKind::Advance, Some(Root::Local(argument))) =
                (&kind, start.first().and_then(|line| Some(line.op.read()?.root)))
            {
                passed_on.insert(argument, assignment);
            }
            changes.insert(parameter, Change { call, parameter, assignment, kind });
        }
    }
    changes
}

/// What a value is computed from.
#[derive(Clone, Copy, Default)]
struct Sources {
    parameter: bool,
    /// Another argument, a variable from outside, or memory.
    other: bool,
}

impl Sources {
    fn join(self, other: Sources) -> Sources {
        Sources { parameter: self.parameter || other.parameter, other: self.other || other.other }
    }
}

impl<'a> Survey<'a> {
    fn new(body: &'a Body, usage: &'a Usage, lines: &[Line]) -> Survey<'a> {
        let mut starts = vec![usize::MAX; body.locals.len()];
        let mut last_reads = vec![0; body.locals.len()];
        for (index, line) in lines.iter().enumerate() {
            if let Some(Root::Local(local)) = line.op.written().map(|place| place.root) {
                starts[local.0 as usize] = index.min(starts[local.0 as usize]);
            }
            if let Some(Root::Local(local)) = line.op.read().map(|place| place.root) {
                last_reads[local.0 as usize] = index;
            }
        }
        let parameters = body.expansions.iter().flat_map(copies).collect();
        Survey { body, usage, starts, last_reads, parameters }
    }

    /// `lines` start with the one that gives `parameter` its first value.
    fn change(
        &self,
        call: &Expansion,
        parameter: LocalId,
        lines: &[Line],
    ) -> Option<(OriginId, ChangeKind)> {
        let (root, loops) = (Root::Local(parameter), lines.first()?.loops);
        let lines = &lines[lines.iter().position(|line| line.origin > call.origin)?..];
        let lines = &lines[..lines.iter().take_while(|line| line.origin < call.end).count()];
        let first = lines.iter().position(|line| writes(line, root))?;
        // In a loop, what stands before the write also runs after it.
        let later = if lines[first].loops > loops { lines } else { &lines[first..] };
        if !is_used(root, later, &call.results) {
            return Some((lines[first].origin, ChangeKind::Unread));
        }
        let is_struct = matches!(self.body.local(parameter).ty, Type::Struct(_));
        if is_struct && later.iter().any(|line| self.keeps(line, root)) {
            return None;
        }
        match self.self_assignment(call, root, lines)? {
            (assignment, Sources { other: false, .. }) if is_struct => {
                Some((assignment, ChangeKind::Advance))
            }
            (assignment, _) => {
                Some((assignment, ChangeKind::Repeatable(self.inputs(call, lines)?)))
            }
        }
    }

    /// Whether `line` copies the whole of `root` to where it lasts, as returning it does.
    fn keeps(&self, line: &Line, root: Root) -> bool {
        let TreeOp::Write { place, source: WriteSource::Place(from), .. } = line.op else {
            return false;
        };
        let lasts = match place.root {
            Root::Local(to) => !self.parameters.contains(&to) && self.last_reads[to.0 as usize] > 0,
            _ => true,
        };
        from.root == root && from.path.is_empty() && lasts
    }

    /// The first write to `root` of something computed from `root`, and all that such writes take.
    fn self_assignment(
        &self,
        call: &Expansion,
        root: Root,
        lines: &[Line],
    ) -> Option<(OriginId, Sources)> {
        let mut values: BTreeMap<ValueId, Sources> = BTreeMap::new();
        let mut locals = BTreeMap::from([(root, Sources { parameter: true, other: false })]);
        let mut assignment = None;
        // Twice, for what a loop carries from one turn to the next.
        for line in lines.iter().chain(lines) {
            let read = line.op.read().map(|place| {
                let is_outer =
                    self.is_outer(call, place.root) && !matches!(place.root, Root::Uniform(_));
                let held = locals.get(&place.root).copied().unwrap_or_default();
                held.join(Sources { parameter: false, other: is_outer && place.root != root })
            });
            let operands = line.op.operands().into_iter().filter_map(|x| values.get(&x).copied());
            let sources = operands.chain(read).fold(Sources::default(), Sources::join);
            values.extend(line.results.iter().map(|result| (*result, sources)));
            if let Some(place) = line.op.written() {
                let held = locals.entry(place.root).or_default();
                *held = held.join(sources);
                if place.root == root && sources.parameter {
                    assignment.get_or_insert(line.origin);
                }
            }
        }
        Some((assignment?, locals[&root]))
    }

    /// Whether `root` was there before the call, as its parameters were.
    fn is_outer(&self, call: &Expansion, root: Root) -> bool {
        !matches!(root, Root::Local(local) if local >= call.first_local)
    }

    /// All that the call reads, unless some of it can change unseen.
    fn inputs(&self, call: &Expansion, lines: &[Line]) -> Option<Vec<Root>> {
        let mut inputs = Vec::new();
        for passed in &call.arguments {
            inputs.push(match passed {
                Passed::Copy(local, _) => Root::Local(*local),
                Passed::Reference(root) => *root,
                Passed::Other => return None,
            });
        }
        for line in lines {
            if let TreeOp::Primitive { row, .. } = line.op
                && (row.behaviour.gives == Gives::Texel || row.behaviour.effect != Effect::None)
            {
                return None;
            }
            let read = line.op.read().map(|place| place.root);
            let Some(root) = read.filter(|root| self.is_outer(call, *root)) else { continue };
            let changes = match root {
                Root::Local(id) => {
                    self.body.local(id).is_assigned && !copies(call).any(|own| own == id)
                }
                Root::Buffer(binding) => self.usage.written[binding as usize],
                Root::Shared(_) => true,
                Root::Uniform(_) => false,
            };
            if changes {
                return None;
            }
            if !inputs.contains(&root) {
                inputs.push(root);
            }
        }
        Some(inputs)
    }
}

fn writes(line: &Line, root: Root) -> bool {
    line.op.written().is_some_and(|place| place.root == root)
}

/// Whether `lines`, or the call's `results`, use what `root` holds or what is stored in it.
fn is_used(root: Root, lines: &[Line], results: &[ValueId]) -> bool {
    let (mut stored, mut updated) = (BTreeSet::<ValueId>::new(), BTreeSet::<ValueId>::new());
    let mut copied = BTreeSet::new();
    for line in lines {
        let (operands, read) = (line.op.operands(), line.op.read().map(|place| place.root));
        match line.op {
            TreeOp::Load { place, for_update: true } if place.root == root => {
                updated.extend(line.results)
            }
            TreeOp::Write { place, source, .. } if place.root == root => match source {
                WriteSource::Value(value) => drop(stored.insert(*value)),
                WriteSource::Place(from) => drop(copied.insert(from.root)),
                WriteSource::Fill(_) => {}
            },
            // `rotatef` reads for an update, but stores that elsewhere.
            TreeOp::Write { source: WriteSource::Value(value), .. } if updated.contains(value) => {
                return true;
            }
            _ if read.is_some_and(|read| read == root || copied.contains(&read)) => return true,
            _ if operands.iter().any(|operand| stored.contains(operand)) => return true,
            _ => {}
        }
    }
    results.iter().any(|result| stored.contains(result))
}
