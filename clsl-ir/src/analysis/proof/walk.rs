//! Follows one invocation, whose ids are unknown, down every path, and lists its accesses.

use super::lanes::Lanes;
use super::loops::Loop;
use super::phases::{self, Origin, Phase, Phases};
use super::terms::{LoopId, Shape, Term, Terms};
use crate::analysis::Constants;
use crate::analysis::affine::Budget;
use crate::code::{
    Effect, Function, Id, Instruction, Kind, Label, Meaning, Memory, Node, Op, Scope, Storage, Ty,
    VariableId, each_instruction,
};
use crate::program::Program;

/// The kinds of memory that barriers order apart.
pub const CLASSES: [Memory; 3] = [Memory::SHARED, Memory::BUFFERS, Memory::IMAGES];

/// Memory that overlaps no other. All the views of a buffer are one place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    Shared(VariableId),
    Buffer(u32),
    Image(u32),
}

#[derive(Clone, Debug)]
pub struct Access {
    pub place: Place,
    pub variable: VariableId,
    /// An element and perhaps a component, or a texel's coordinates.
    pub indices: Vec<Term>,
    pub writes: bool,
    pub is_atomic: bool,
    /// These all hold whenever it is made.
    pub guard: Vec<Term>,
    pub phases: Phases,
    pub site: Option<u32>,
}

/// What an invocation has on one path, or on several that have joined.
#[derive(Clone)]
pub struct State {
    /// These all hold if the invocation comes here, and only then, unless it is caught in a loop.
    pub guard: Vec<Term>,
    /// By variable: the local integers that have been stored.
    pub locals: Vec<Option<Term>>,
    /// By class.
    pub phases: [Phases; 3],
    /// By class: whether an access may have come since the last fence.
    pub is_unfenced: [bool; 3],
}

pub struct Walk<'a> {
    pub function: &'a Function,
    pub program: &'a Program,
    pub budget: &'a Budget,
    pub terms: Terms,
    pub accesses: Vec<Access>,
    pub loops: Vec<Loop>,
    /// Whether an `assert` fails in every invocation, whatever the dispatch.
    pub always_fails: bool,
    /// The longest loop to unroll.
    pub most_turns: usize,
    /// Whether a greater `most_turns` could unroll more.
    pub could_unroll: bool,
    /// The loops around here that are not unrolled.
    pub around: Vec<LoopId>,
    /// The paths that have left for the end of a block or a loop, or of the shader.
    pub exits: Vec<(Option<Label>, State)>,
    constants: &'a Constants,
    values: Vec<Term>,
    written: Vec<Place>,
    barriers: usize,
}

impl Place {
    /// Where `variable` is, if invocations can race on it. The buffers of `format` and `assert` are
    /// clsl's own.
    pub fn of(function: &Function, program: &Program, variable: VariableId) -> Option<Place> {
        match function.variable(variable).storage {
            Storage::Shared => Some(Place::Shared(variable)),
            Storage::Buffer(number) => program.binding(number).map(|_| Place::Buffer(number)),
            Storage::Image(number) => Some(Place::Image(number)),
            _ => None,
        }
    }

    pub fn class(self) -> usize {
        match self {
            Place::Shared(_) => 0,
            Place::Buffer(_) => 1,
            Place::Image(_) => 2,
        }
    }
}

/// The bits of a term of this type.
pub fn bits(ty: Ty) -> u8 {
    if ty.width == 1 { ty.bits } else { 0 }
}

impl<'a> Walk<'a> {
    pub fn through(
        function: &'a Function,
        program: &'a Program,
        constants: &'a Constants,
        most_turns: usize,
        budget: &'a Budget,
    ) -> Walk<'a> {
        let size = function.workgroup_size.map(|id| constants.get(id) as u32);
        let mut written = Vec::new();
        each_instruction(&function.body, &mut |instruction| {
            let target = instruction.target.filter(|_| instruction.op.writes_target());
            let place = target.and_then(|pointer| Place::of(function, program, pointer.variable));
            written.extend(place.filter(|place| !written.contains(place)));
        });
        let mut walk = Walk {
            function,
            program,
            budget,
            terms: Terms::new(Lanes::new(function, size)),
            accesses: Vec::new(),
            loops: Vec::new(),
            always_fails: false,
            most_turns,
            could_unroll: false,
            around: Vec::new(),
            exits: Vec::new(),
            constants,
            values: vec![Term::FALSE; function.values.len()],
            written,
            barriers: 0,
        };
        let start = State {
            guard: Vec::new(),
            locals: vec![None; function.variables.len()],
            phases: CLASSES.map(|_| Phase::beginning(Origin::Start, &[])),
            is_unfenced: [false; 3],
        };
        walk.sequence(&function.body, start);
        walk
    }

    /// The state after `nodes`, unless no path comes to their end. Once the budget is spent, the walk
    /// is cut short and must not be used.
    pub fn sequence(&mut self, nodes: &[Node], mut state: State) -> Option<State> {
        for (at, node) in nodes.iter().enumerate() {
            self.budget.spend(4);
            match node {
                _ if self.budget.is_spent() => return None,
                Node::Do(instruction) => self.step(instruction, nodes.get(at + 1), &mut state),
                Node::If { test, then, otherwise } => {
                    state = self.branch(*test, [then, otherwise], state)?
                }
                Node::Block { label, body } => {
                    let (guard, earlier) = (state.guard.clone(), self.exits.len());
                    let end = self.sequence(body, state);
                    state = self.gather(*label, earlier, end)?;
                    self.restore(&mut state, guard, earlier);
                }
                Node::Loop { label, body, .. } => state = self.repeat(*label, body, state)?,
                Node::Exit(label) => return self.leave(Some(*label), state),
                Node::Return => return self.leave(None, state),
            }
        }
        Some(state)
    }

    fn leave(&mut self, label: Option<Label>, state: State) -> Option<State> {
        self.exits.push((label, state));
        None
    }

    fn branch(&mut self, test: Id, arms: [&[Node]; 2], state: State) -> Option<State> {
        let test = self.term(test);
        if let Some(truth) = self.terms.value(test) {
            return self.sequence(arms[usize::from(truth == 0)], state);
        }
        let (mut first, mut second) = (state.clone(), state);
        first.guard.push(test);
        second.guard.push(self.terms.not(test));
        match (self.sequence(arms[0], first), self.sequence(arms[1], second)) {
            (Some(first), Some(second)) => Some(self.join(first, second)),
            (first, second) => first.or(second),
        }
    }

    /// Joins `end` and the exits to `label`, which all come after the `earlier` ones.
    pub fn gather(&mut self, label: Label, earlier: usize, end: Option<State>) -> Option<State> {
        let own = self.exits.extract_if(earlier.., |(to, _)| *to == Some(label));
        let paths = Vec::from_iter(own.map(|(_, state)| state).chain(end));
        paths.into_iter().rev().reduce(|later, state| self.join(state, later))
    }

    /// If no path has left for somewhere else, whoever came in under `guard` comes out here.
    pub fn restore(&self, state: &mut State, guard: Vec<Term>, earlier: usize) {
        if self.exits.len() == earlier {
            state.guard = guard;
        }
    }

    /// An invocation takes just one of the two paths, so the first's guard tells which.
    fn join(&mut self, mut first: State, second: State) -> State {
        self.budget.spend(first.locals.len() / 8 + first.guard.len());
        let common = first.guard.iter().zip(&second.guard).take_while(|(a, b)| a == b).count();
        let [took_first, took_second] =
            [&first, &second].map(|state| self.terms.all(&state.guard[common..]));
        first.guard.truncate(common);
        let either = self.terms.or(took_first, took_second);
        first.guard.extend(Some(either).filter(|either| *either != Term::TRUE));
        for (own, other) in first.locals.iter_mut().zip(second.locals) {
            // A path that has not stored a local does not go on to load it.
            *own = match (*own, other) {
                (Some(a), Some(b)) if a.0 != b.0 => Some(self.terms.select(took_first, a, b)),
                (None, either) | (either, _) => either,
            };
        }
        for (class, other) in second.phases.iter().enumerate() {
            let own = &first.phases[class];
            first.phases[class] = phases::join(&mut self.terms, took_first, own, other);
            first.is_unfenced[class] |= second.is_unfenced[class];
        }
        first
    }

    fn term(&mut self, id: Id) -> Term {
        let value = self.function.value(id);
        match value.meaning {
            Meaning::Computed => self.values[id.0 as usize],
            _ => self.terms.constant(self.constants.get(id), value.ty.bits),
        }
    }

    fn step(&mut self, instruction: &Instruction, next: Option<&Node>, state: &mut State) {
        let term = match (instruction.op, instruction.target) {
            (Op::Barrier(Scope::Workgroup), _) => return self.barrier(next, state),
            (Op::Fence(scope, memory, order), _) => {
                let releases = scope >= Scope::Workgroup && order.releases();
                for (is_unfenced, class) in state.is_unfenced.iter_mut().zip(CLASSES) {
                    *is_unfenced &= !(releases && memory.contains(class));
                }
                return;
            }
            (_, Some(pointer)) => self.reach(instruction, pointer.variable, state),
            (_, None) => self.compute(instruction),
        };
        if let Some(result) = instruction.result {
            let unknown = || self.terms.atom(Shape::Opaque, bits(self.function.ty(result)));
            self.values[result.0 as usize] = term.unwrap_or_else(unknown);
        }
    }

    /// A barrier always orders shared variables. It orders other memory if each invocation has
    /// released all its accesses by a fence, and acquires by another straight after.
    fn barrier(&mut self, next: Option<&Node>, state: &mut State) {
        let acquired = match next {
            Some(Node::Do(Instruction { op: Op::Fence(scope, memory, order), .. }))
                if *scope >= Scope::Workgroup && order.acquires() =>
            {
                *memory
            }
            _ => Memory::empty(),
        };
        self.barriers += 1;
        for (at, class) in CLASSES.into_iter().enumerate() {
            if class == Memory::SHARED || (acquired.contains(class) && !state.is_unfenced[at]) {
                state.phases[at] = Phase::beginning(Origin::Barrier(self.barriers), &self.around);
            }
        }
    }

    /// The result of an instruction that has no target, unless it is opaque. Devices round floats
    /// in their own ways, so all that comes of a float is.
    fn compute(&mut self, instruction: &Instruction) -> Option<Term> {
        let (op, ty) = (instruction.op, self.function.ty(instruction.result?));
        let is_float = |id: &Id| self.function.ty(*id).kind == Kind::Float;
        if ty.kind == Kind::Float || instruction.operands.iter().any(is_float) {
            return None;
        }
        let operands = Vec::from_iter(instruction.operands.iter().map(|id| self.term(*id)));
        let terms = &mut self.terms;
        Some(match op {
            Op::GlobalId(axis) => {
                let workgroup = terms.given(Op::WorkgroupId(axis));
                let first = terms.with(Op::IMul, workgroup, terms.lanes.size[axis as usize].into());
                let local = terms.given(Op::LocalId(axis));
                terms.binary(Op::IAdd, first, local)
            }
            Op::Bitcast if ty.width == 1 && terms[operands[0]].bits == ty.bits => operands[0],
            _ if op.effect() == Effect::Given => terms.given(op),
            _ if op.effect() == Effect::Pure => terms.apply(op, &operands, bits(ty)),
            _ => return None,
        })
    }

    /// Notes what an instruction does to `variable`, and gives its result unless that is opaque.
    fn reach(&mut self, access: &Instruction, id: VariableId, state: &mut State) -> Option<Term> {
        let (op, variable) = (access.op, self.function.variable(id));
        if variable.storage == Storage::Local {
            if self.is_followed(id) && op.writes_target() {
                state.locals[id.0 as usize] = Some(match op {
                    Op::Store => self.term(access.operands[0]),
                    _ => self.terms.atom(Shape::Opaque, variable.element.bits),
                });
            }
            return state.locals[id.0 as usize].filter(|_| op == Op::Load);
        }
        let place = Place::of(self.function, self.program, id);
        if let (None, Storage::Buffer(number)) = (place, variable.storage) {
            let is_certain = |test: &Term| self.terms[*test].shape == Shape::Given(Op::HasReader);
            self.always_fails |=
                Some(number) == self.program.failure_binding && state.guard.iter().all(is_certain);
            return None;
        }
        let indices = self.indices(access);
        if let Some(place) = place.filter(|place| self.written.contains(place))
            && op.effect() != Effect::Given
        {
            state.is_unfenced[place.class()] = true;
            self.accesses.push(Access {
                place,
                variable: id,
                indices,
                writes: op.writes_target(),
                is_atomic: op.atomic_order().is_some(),
                guard: state.guard.clone(),
                phases: state.phases[place.class()].clone(),
                site: access.site,
            });
            return None;
        }
        let ty = self.function.ty(access.result?);
        let word = indices.first().and_then(|index| self.terms.value(*index));
        let shape = match (op, variable.storage, word) {
            (Op::Load, Storage::Uniforms, Some(word)) => Shape::Uniform(word as u32),
            (Op::Load | Op::ImageSize, ..) if ty.kind != Kind::Float => {
                Shape::Read(op, id, indices)
            }
            _ => return None,
        };
        Some(self.terms.intern(shape, bits(ty)))
    }

    /// Whether a variable is one local integer or bool.
    pub fn is_followed(&self, id: VariableId) -> bool {
        let variable = self.function.variable(id);
        let is_integer = variable.element.kind != Kind::Float && variable.element.width == 1;
        variable.storage == Storage::Local && variable.length.is_none() && is_integer
    }

    /// With no indices, an access is to the whole of its variable.
    fn indices(&mut self, access: &Instruction) -> Vec<Term> {
        if let Op::ImageLoad | Op::ImageStore = access.op {
            let point = access.operands[0];
            let (axes, point) = (u32::from(self.function.ty(point).width), self.term(point));
            return (0..axes)
                .map(|axis| self.terms.apply(Op::Extract(axis), &[point], 32))
                .collect();
        }
        if !matches!(access.op, Op::Load | Op::Store) && access.op.atomic_order().is_none() {
            return Vec::new();
        }
        let ids = access.target.iter().flat_map(|pointer| [pointer.element, pointer.component]);
        ids.map_while(|id| id).map(|id| self.term(id)).collect()
    }
}
