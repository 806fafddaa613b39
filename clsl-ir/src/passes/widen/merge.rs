//! Joins the neighbouring accesses of one sequence.
//!
//! Each stays where it is, under its own tests, but on a local. The loads' locals are filled before
//! the first, and the stores' are written out after the last.

use super::sums::{Access, Sum, Sums, Terms};
use crate::analysis::effects::written_bindings;
use crate::build::{Build, Builder, Num};
use crate::code::*;
use crate::interface::{Resource, Scalar, hidden::BINDING_ALIGNMENT};
use crate::program::Program;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

/// Accesses that are to be one.
struct Run {
    view: VariableId,
    first: Sum,
    count: u32,
    is_store: bool,
    /// The nodes of the sequence that hold them.
    nodes: RangeInclusive<usize>,
}

struct Merger<'a> {
    sums: Sums<'a>,
    program: &'a Program,
    counters: &'a BTreeSet<VariableId>,
    written: BTreeSet<u32>,
    /// The values that can be used at the node in hand.
    visible: BTreeSet<Id>,
    is_joined: bool,
}

/// Gives whether it joined any. `counters` are those of loops that now take a wide access's turns at once.
pub fn run(function: &mut Function, program: &Program, counters: &BTreeSet<VariableId>) -> bool {
    let original = function.clone();
    let written = written_bindings(&original, &original.body).into_iter().collect();
    let (sums, visible) = (Sums::of(&original), BTreeSet::new());
    let mut merger = Merger { sums, program, counters, written, visible, is_joined: false };
    function
        .rebuild(|b, body| merger.sequence(b, body).into_iter().for_each(|node| b.append(node)));
    merger.is_joined
}

/// Visits what runs at most once each time that `node` does.
fn outside_loops(node: &mut Node, visit: &mut dyn FnMut(&mut Node)) {
    match node {
        Node::If { then, otherwise, .. } => {
            then.iter_mut().chain(otherwise).for_each(|node| outside_loops(node, visit))
        }
        Node::Block { body, .. } => body.iter_mut().for_each(|node| outside_loops(node, visit)),
        _ => visit(node),
    }
}

impl Merger<'_> {
    fn sequence(&mut self, b: &mut Builder, mut nodes: Vec<Node>) -> Vec<Node> {
        let (mut before, mut after) =
            (vec![Vec::new(); nodes.len()], vec![Vec::new(); nodes.len()]);
        for run in self.runs(&mut nodes) {
            self.is_joined = true;
            let element = b.variable(run.view).element;
            let locals =
                Vec::from_iter((0..run.count).map(|_| (b.local(element), b.local(Ty::BOOL))));
            self.redirect(b, &run, &mut nodes[run.nodes.clone()], &locals);
            if run.is_store {
                before[*run.nodes.start()].extend(b.apart(|b| clear(b, &locals)));
                after[*run.nodes.end()].extend(b.apart(|b| write_out(b, &run, &locals)));
            } else {
                before[*run.nodes.start()]
                    .extend(b.apart(|b| read_in(b, self.program, &run, &locals)));
            }
        }
        let (mut merged, mut made) = (Vec::new(), Vec::new());
        for ((mut node, before), after) in nodes.into_iter().zip(before).zip(after) {
            match &mut node {
                Node::Do(instruction) => {
                    made.extend(instruction.result);
                    self.visible.extend(instruction.result);
                }
                Node::If { then, otherwise, .. } => {
                    *then = self.sequence(b, std::mem::take(then));
                    *otherwise = self.sequence(b, std::mem::take(otherwise));
                }
                Node::Block { body, .. } | Node::Loop { body, .. } => {
                    *body = self.sequence(b, std::mem::take(body))
                }
                Node::Exit(_) | Node::Return => {}
            }
            merged.extend(before.into_iter().chain([node]).chain(after));
        }
        made.iter().for_each(|id| _ = self.visible.remove(id));
        merged
    }

    fn runs(&mut self, nodes: &mut [Node]) -> Vec<Run> {
        // For each view, sum of terms and direction: the nodes in which each offset is accessed.
        let mut groups: BTreeMap<(VariableId, Terms, bool), BTreeMap<u32, Vec<usize>>> =
            BTreeMap::new();
        let mut made = BTreeSet::new();
        for (at, node) in nodes.iter_mut().enumerate() {
            outside_loops(node, &mut |node| {
                if let Node::Do(instruction) = node
                    && let Some(Access { view, index, is_store }) = self.sums.access(instruction)
                    && index.terms.keys().all(|id| made.contains(id) || self.visible.contains(id))
                {
                    let offsets = groups.entry((view, index.terms, is_store)).or_default();
                    offsets.entry(index.offset).or_default().push(at);
                }
            });
            if let Node::Do(instruction) = node {
                made.extend(instruction.result);
            }
        }
        let mut runs = Vec::new();
        for ((view, terms, is_store), mut offsets) in groups {
            let size = self.sums.function.variable(view).element.bytes();
            // Two words gain too little to pay for the test.
            let counts = [BINDING_ALIGNMENT, 8]
                .map(|bytes| bytes / size)
                .into_iter()
                .filter(|count| count * size == BINDING_ALIGNMENT || *count > 2);
            for count in counts
                .filter(|count| self.sums.could_align(&terms, *count, self.counters))
                .collect::<Vec<_>>()
            {
                for offset in
                    Vec::from_iter(offsets.keys().copied().filter(|offset| offset % count == 0))
                {
                    let each = (offset..=offset + (count - 1)).map(|offset| offsets.get(&offset));
                    let Some(places) = each.collect::<Option<Vec<_>>>() else { continue };
                    let places = places.into_iter().flatten().copied();
                    let (Some(start), Some(end)) = (places.clone().min(), places.max()) else {
                        continue;
                    };
                    let run = Run {
                        view,
                        first: Sum { terms: terms.clone(), offset },
                        count,
                        is_store,
                        nodes: start..=end,
                    };
                    // What stands around a single node is better placed inside it, under its test.
                    if start < end && self.can_move(&run, &nodes[start..=end]) {
                        offsets.retain(|other, _| other.wrapping_sub(offset) >= count);
                        runs.push(run);
                    }
                }
            }
        }
        runs
    }

    /// Whether nothing among `nodes` could tell that the loads were made first, or the stores last.
    fn can_move(&mut self, run: &Run, nodes: &[Node]) -> bool {
        let function = self.sums.function;
        let storage @ Storage::Buffer(number) = function.variable(run.view).storage else {
            return false;
        };
        if self.program.binding(number).is_none() || !self.written.contains(&number) {
            return self.program.binding(number).is_some();
        }
        let (mut can, mut stored, mut labels) = (true, BTreeSet::new(), Vec::new());
        each_node(nodes, &mut |node| match node {
            Node::Do(instruction) if function.storage(instruction) == Some(storage) => {
                can &= self.sums.access(instruction).is_some_and(
                    |Access { view, index, is_store }| {
                        let is_new = if is_store {
                            stored.insert(index.offset)
                        } else {
                            !stored.contains(&index.offset)
                        };
                        view == run.view && index.terms == run.first.terms && is_new
                    },
                );
            }
            Node::Do(instruction) => {
                can &= instruction.op.effect() != Effect::Orders
                    && instruction.op.atomic_order().is_none()
                    && instruction.op != Op::Discard
            }
            Node::Block { label, .. } => labels.push(*label),
            Node::Exit(label) => can &= !run.is_store || labels.contains(label),
            Node::Return => can &= !run.is_store,
            Node::Loop { .. } => can = false,
            Node::If { .. } => {}
        });
        can
    }

    /// Has each of the run's accesses go to its local. A store also sets the flag beside that.
    fn redirect(
        &mut self,
        b: &mut Builder,
        run: &Run,
        nodes: &mut [Node],
        locals: &[(VariableId, VariableId)],
    ) {
        let mut redirect = |node: &mut Node| {
            let Node::Do(instruction) = node else { return };
            let Some(Access { view, index, is_store }) = self.sums.access(instruction) else {
                return;
            };
            let is_own =
                (view, &index.terms, is_store) == (run.view, &run.first.terms, run.is_store);
            let own = locals.get(index.offset.wrapping_sub(run.first.offset) as usize);
            let Some((local, flag)) = own.filter(|_| is_own) else { return };
            (instruction.target, instruction.site) = (Some((*local).into()), None);
            if is_store {
                let truth = b.truth(true).id;
                let set = Instruction::new(Op::Store, None, Some((*flag).into()), vec![truth]);
                *node = Node::Block { label: b.label(), body: vec![node.clone(), Node::Do(set)] };
            }
        };
        nodes.iter_mut().for_each(|node| outside_loops(node, &mut redirect));
    }
}

/// The run's index, whether that is aligned, and the pointer to all of it as words.
fn wide_pointer(b: &mut Builder, run: &Run) -> (Num, Num, Pointer) {
    let Variable { storage, element, name, .. } = b.variable(run.view).clone();
    let view = b.outside(storage, Ty::WORD.with_width(run.count * element.bytes() / 4), &name);
    let index = run.first.build(b);
    let (wide, rest) = (
        b.with(Builder::divide, index, run.count.into()),
        b.with(Builder::and, index, (run.count - 1).into()),
    );
    (index, b.with(Builder::equal, rest, 0), view.at(wide.id))
}

/// It may load what no test would have let the shader load, and so keeps to the buffer by its own.
fn read_in(b: &mut Builder, program: &Program, run: &Run, locals: &[(VariableId, VariableId)]) {
    let Variable { storage: Storage::Buffer(number), element, .. } = *b.variable(run.view) else {
        return;
    };
    let Some(Resource::Buffer { element_size, .. }) = program.binding(number).map(|it| it.resource)
    else {
        return;
    };
    let (start, length) = (b.given(Op::BufferStart(number)), b.given(Op::BufferLength(number)));
    let before = b.with(Builder::divide, start, element.bytes().into());
    let own = b.with(Builder::multiply, length, (element_size / element.bytes()).into());
    let (end, (index, is_aligned, pointer)) = (b.add(before, own), wide_pointer(b, run));
    let whole_end = b.with(Builder::and, end, -i128::from(run.count));
    let is_inside = b.less(index, whole_end);
    let is_wide = b.and(is_aligned, is_inside);
    let words = b.choose(is_wide.id, |b, is_wide| {
        if is_wide {
            let loaded = b.load(pointer);
            return b.unpack(loaded, Scalar::Uint);
        }
        let load = |next| {
            let index = b.with(Builder::add, index, next);
            let is_inside = b.less(index, end);
            let loaded = b.choose(is_inside.id, |b, is_inside| {
                let id =
                    if is_inside { b.load(run.view.at(index.id)) } else { b.constant(element, 0) };
                vec![Num { id, scalar: scalar_of(element) }]
            });
            loaded[0].id
        };
        let values = Vec::from_iter((0..run.count.into()).map(load));
        words(b, &values)
    });
    for (id, (local, _)) in scalars(b, &words, element).into_iter().zip(locals) {
        b.store(*local, id);
    }
}

fn clear(b: &mut Builder, locals: &[(VariableId, VariableId)]) {
    for local in locals.iter().flat_map(|(local, flag)| [*local, *flag]) {
        let zero = b.constant(b.variable(local).element, 0);
        b.store(local, zero);
    }
}

fn write_out(b: &mut Builder, run: &Run, locals: &[(VariableId, VariableId)]) {
    let (values, flags): (Vec<_>, Vec<_>) =
        locals.iter().map(|(local, flag)| (b.load(*local), Num::bool(b.load(*flag)))).unzip();
    let (index, is_aligned, pointer) = wide_pointer(b, run);
    let is_wide = flags.iter().fold(is_aligned, |all, flag| b.and(all, *flag));
    b.branch(is_wide.id, |b, is_wide| {
        if is_wide {
            let words = words(b, &values);
            let all = b.pack(&words, Ty::WORD);
            return b.store(pointer, all);
        }
        for ((next, value), flag) in (0..).zip(&values).zip(&flags) {
            let index = b.with(Builder::add, index, next);
            b.when(flag.id, |b| b.store(run.view.at(index.id), *value));
        }
    });
}

fn scalar_of(element: Ty) -> Scalar {
    let is_held = |scalar: &Scalar| Ty::from(*scalar) == element && !scalar.is_signed();
    Scalar::ALL.into_iter().find(is_held).unwrap_or(Scalar::Uint)
}

/// The `element`s in `words`. A `:half` goes by pairs, which needs no 16-bit integer.
fn scalars(b: &mut Builder, words: &[Num], element: Ty) -> Vec<Id> {
    let (scalar, mut all) = (scalar_of(element), Vec::new());
    for own in words.chunks(element.bytes().div_ceil(4) as usize) {
        if scalar == Scalar::Half {
            let pair = b.pure(Op::Bitcast, element.with_width(2), &[own[0].id]);
            all.extend([0, 1].map(|index| b.extract(pair, index)));
            continue;
        }
        for shift in (0..32).step_by(element.bits.into()) {
            let mut own = own.to_vec();
            own[0] = b.with(Builder::shift_right, own[0], shift);
            all.push(b.join_words(&own, scalar).id);
        }
    }
    all
}

/// Undoes [`scalars`].
fn words(b: &mut Builder, values: &[Id]) -> Vec<Num> {
    let (element, mut all) = (b.ty(values[0]), Vec::new());
    let scalar = scalar_of(element);
    for own in values.chunks((4 / element.bytes()).max(1) as usize) {
        if scalar == Scalar::Half {
            let pair = b.construct(own);
            all.push(b.bitcast(pair, Scalar::Uint));
            continue;
        }
        let mut words = b.words_of(Num { id: own[0], scalar });
        for (index, id) in (1..).zip(&own[1..]) {
            let bits = b.words_of(Num { id: *id, scalar })[0];
            let placed = b.with(Builder::shift_left, bits, index * i128::from(element.bits));
            words[0] = b.or(words[0], placed);
        }
        all.extend(words);
    }
    all
}
