//! The warning `:race`: what the IR's search for a witness is told, and how what it finds is worded.

mod place;

use crate::fault::Fault;
use crate::tree::{Body, OriginId};
use crate::types::{Length, Type};
use crate::{Form, Warning};
use clsl_ir::analysis::witness::{Cause, Condition, Reach, Search, Uniform, Witness, witnesses};
use clsl_ir::{
    AxisLength, Function, Op, Program, Scalar, ShapedBinding, Storage, float_value, signed_value,
};

/// A race on each variable that is found to have one. `function`'s sites are still origins.
///
/// If it `is_eager`, it heeds no `allow`, and gives even a race that needs unlikely values.
pub fn races(body: &Body, function: &Function, program: &Program, is_eager: bool) -> Vec<Fault> {
    let mut uniforms = Vec::new();
    for (variable, offset) in &body.signature.uniforms {
        list_uniforms(body, &variable.name, &variable.ty, *offset, &mut uniforms);
    }
    let has_stated_size = body.signature.has_stated_size;
    let search = Search { uniforms: &uniforms, has_stated_size, is_eager };
    let (mut faults, mut told) = (Vec::new(), Vec::new());
    for witness in witnesses(function, program, search) {
        let race = Race { body, function, witness: &witness };
        let is_allowed = |origin| body.origin(origin).allowed.contains(Warning::Race);
        let name = place::root_name(function.variable(witness.variable));
        if (is_eager || !race.origins().into_iter().any(is_allowed)) && !told.contains(&name) {
            told.push(name);
            faults.push(race.fault());
        }
    }
    faults
}

/// The integers and bools in a uniform. Those in its arrays count as data.
fn list_uniforms(body: &Body, name: &str, ty: &Type, offset: u32, all: &mut Vec<Uniform>) {
    match ty {
        Type::Number(scalar, shape) if !body.types.scalar(*scalar).is_float() => {
            let scalar = body.types.scalar(*scalar);
            for (row, axis) in (0..shape.rows).zip(place::AXES) {
                let name = if shape.is_vector() { format!("({axis} {name})") } else { name.into() };
                let (offset, longest) = (offset + row * scalar.size(), longest_axis(body, offset));
                all.push(Uniform { name, offset, scalar, longest });
            }
        }
        Type::Struct(definition) => {
            for slot in &definition.fields {
                let name = format!("({}-{} {name})", definition.name, slot.name);
                list_uniforms(body, &name, &slot.ty, offset + slot.offset as u32, all);
            }
        }
        _ => {}
    }
}

/// If the uniform at `offset` is an axis's length: the most for which each buffer with that axis fits a device.
fn longest_axis(body: &Body, offset: u32) -> Option<u64> {
    let longest = |shape: &ShapedBinding| {
        let is_own = |axis: &AxisLength| matches!(axis, AxisLength::Given { word, .. } if 4 * word == offset);
        let given =
            shape.axes.iter().filter(|axis| matches!(axis, AxisLength::Given { .. })).count();
        let fixed_bytes = body.signature.bindings[shape.binding as usize - 1].variable.ty.size();
        let bits = 32u32.saturating_sub(fixed_bytes.next_power_of_two().ilog2());
        shape.axes.iter().any(is_own).then(|| 1 << (bits / given as u32))
    };
    body.signature.shapes.iter().filter_map(longest).min()
}

struct Race<'a> {
    body: &'a Body,
    function: &'a Function,
    witness: &'a Witness,
}

impl Race<'_> {
    fn origins(&self) -> [OriginId; 2] {
        self.witness.accesses.map(|access| OriginId(access.site.unwrap_or(0)))
    }

    fn form(&self, origin: OriginId) -> &Form {
        &self.body.origin(self.body.written(origin)).form
    }

    fn fault(&self) -> Fault {
        let (Race { body, function, witness }, origins) = (self, self.origins());
        let [first, second] = [0, 1].map(|which| {
            let (access, form) = (witness.accesses[which], self.form(origins[which]));
            let by = if form.list().is_some() { "in" } else { "as" };
            format!("{} {} {by} {}", self.invocation(access), deed(access.op), form.brief())
        });
        let message = format!(
            "two invocations race on {}: {first}, and {second}, with nothing to order them.{} {}",
            place::describe(body, function.variable(witness.variable), witness),
            self.conditions(),
            self.mend()
        );
        // A race between two imported macros is still the fault of the shader that calls them.
        let own = |origin| body.chain(origin).find(|id| body.is_own(&body.origin(*id).form));
        let (at, blamed) = match origins.map(own) {
            [Some(blamed), None] => (0, blamed),
            [_, blamed] => (1, blamed.unwrap_or(OriginId(0))),
        };
        let mut fault = Fault::new(Warning::Race, origins[at], message);
        fault.blamed = Some(blamed);
        // Two calls of one function differ only in the calls that lead there.
        let span = |id: OriginId| body.origin(id).form.span;
        let is_apart = |id: &OriginId| body.chain(origins[at]).all(|own| span(own) != span(*id));
        let other = body.chain(origins[1 - at]).find(is_apart);
        fault.notes.extend(other.map(|other| (other, "The other access is here.".into())));
        fault
    }

    fn invocation(&self, access: Reach) -> String {
        let size = &self.body.signature.workgroup_size;
        let axes = size.iter().rposition(|side| *side != Length::Fixed(1)).unwrap_or(0) + 1;
        let own = format!("invocation {}", place::tuple(&access.local_id[..axes]));
        if self.witness.accesses.iter().all(|access| access.workgroup == [0; 3]) {
            return own;
        }
        format!("{own} of workgroup {}", place::tuple(&access.workgroup[..self.dispatch_axes()]))
    }

    fn dispatch_axes(&self) -> usize {
        self.witness.dispatch.workgroups.iter().rposition(|count| *count > 1).unwrap_or(0) + 1
    }

    /// A sentence after a space, or nothing if the race needs nothing of the dispatch.
    fn conditions(&self) -> String {
        let dispatch = &self.witness.dispatch;
        let clause = |condition: &Condition| match condition {
            Condition::Workgroups if dispatch.workgroups == [1; 3] => {
                "there is one workgroup".into()
            }
            Condition::Workgroups => {
                let counts = dispatch.workgroups[..self.dispatch_axes()].iter().map(u32::to_string);
                format!(
                    "there are several workgroups, such as {}",
                    Vec::from_iter(counts).join(" x ")
                )
            }
            Condition::Parameter(name, scalar, bits) => {
                let value = match scalar {
                    Scalar::Bool => if *bits == 0 { "NIL" } else { "T" }.into(),
                    _ if scalar.is_float() => {
                        format!("{:?}", float_value(*bits, scalar.held_as().bits()))
                    }
                    _ if scalar.is_signed() => signed_value(*bits, scalar.bits()).to_string(),
                    _ => bits.to_string(),
                };
                format!("{} is {value}", name.to_uppercase())
            }
            Condition::BufferLength => format!("buffers have {} elements", dispatch.buffer_length),
            Condition::ImageSize => format!("images have {} texels a side", dispatch.image_size),
            Condition::SubgroupSize => {
                format!("a subgroup has {} invocations", dispatch.subgroup_size)
            }
        };
        match &Vec::from_iter(self.witness.conditions.iter().map(clause))[..] {
            [] => String::new(),
            [only] => format!(" This happens when {only}."),
            [most @ .., last] => format!(" This happens when {}, and {last}.", most.join(", ")),
        }
    }

    fn mend(&self) -> String {
        let Witness { cause, is_update, accesses, variable, .. } = self.witness;
        let (fence, is_image) = match self.function.variable(*variable).storage {
            Storage::Shared => (None, false),
            Storage::Image(_) => (Some("(MEMORY-BARRIER-IMAGE)"), true),
            _ => (Some("(MEMORY-BARRIER-BUFFER)"), false),
        };
        let barrier =
            fence.map_or("a (BARRIER)".into(), |fence| format!("{fence} and then (BARRIER)"));
        let [first, second] = self.origins().map(|origin| self.form(origin));
        let is_atomic = accesses.map(|access| access.op.atomic_order().is_some());
        let is_increment = |form: &&Form| matches!(form.head(), Some("INCF" | "DECF"));
        let is_update = *is_update || [first, second].iter().any(is_increment);
        let are_stores =
            accesses.iter().all(|access| matches!(access.op, Op::Store | Op::ImageStore));
        let is_one_store = are_stores && first.span == second.span && !is_update;
        const ATOMIC: &str = "use an atomic, such as ATOMIC-INCF in place of INCF";
        match cause {
            Cause::Crowd if is_update => format!("To update one place from many invocations, {ATOMIC}."),
            Cause::Crowd => format!(
                "Give each invocation a place of its own, or let only one of them write.{}",
                if is_image { "" } else { " To combine their values, use an atomic such as ATOMIC-INCF." }
            ),
            Cause::LocalId => "Every workgroup has the same local ids. Index by the global id, (GLOBAL-INVOCATION-ID), in place of the local one.".into(),
            Cause::Workgroups | Cause::Stride => format!(
                "{}No barrier spans workgroups. Give each workgroup places of its own, or {}.",
                match cause {
                    Cause::Stride => "A loop that shares out a buffer must step by the count of all invocations, (* (X (WORKGROUP-SIZE)) (X (NUM-WORKGROUPS))). ",
                    _ => "",
                },
                match (is_update, is_atomic.contains(&true)) {
                    (true, _) => ATOMIC,
                    (_, true) => "make both accesses atomic, or split the work into two dispatches",
                    _ if accesses.iter().all(|access| access.op.writes_target()) => "let only one of them write",
                    _ => "read from one buffer or image and write to another",
                }
            ),
            Cause::NoFence => format!(
                "A barrier alone orders only shared variables. Put {} before the (BARRIER) that is between them.",
                fence.unwrap_or_default()
            ),
            Cause::Subgroups => format!("They are in different subgroups, so put {barrier} in place of the (SUBGROUP-BARRIER)."),
            Cause::NextTurn if is_one_store => format!(
                "The second is in a later turn of a loop. If the turns are meant for different places, mend the index or the loop's step. Otherwise put {barrier} at the end of the loop's body, where every invocation reaches it."
            ),
            Cause::NextTurn => format!(
                "The second is in a later turn of a loop. Put {barrier} at the end of the loop's body, where every invocation reaches it."
            ),
            Cause::NoBarrier if !accesses[0].op.writes_target() && holds(second, first) => format!(
                "Read into a variable first, and put {barrier} before the write, where every invocation reaches it.{}",
                fence.map_or("", |_| " If another workgroup reaches these places too, write to another buffer or image instead.")
            ),
            Cause::NoBarrier if are_stores && self.origins()[0] == self.origins()[1] => {
                "Give each invocation places of its own.".into()
            }
            Cause::NoBarrier if are_stores => format!(
                "If they are meant for different places, mend an index. Otherwise put {barrier} between them, where every invocation reaches it."
            ),
            Cause::NoBarrier => format!(
                "Put {barrier} after the first and before the second, where every invocation reaches it."
            ),
        }
    }
}

fn deed(op: Op) -> &'static str {
    match op {
        Op::Load | Op::ImageLoad => "reads it",
        Op::Store | Op::ImageStore => "writes it",
        Op::AtomicLoad(_) | Op::CompareAndSwap(_) => "reads it atomically",
        _ => "writes it atomically",
    }
}

/// Whether `inner` is `outer` or a part of it.
fn holds(outer: &Form, inner: &Form) -> bool {
    outer.span == inner.span
        || outer.list().unwrap_or_default().iter().any(|part| holds(part, inner))
}
