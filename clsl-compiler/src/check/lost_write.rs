//! Refuses a write to part of a copy that nothing reads, where Lisp would have changed the original.

use crate::fault::Fault;
use crate::tree::{
    Body, Expansion, LocalId, OriginId, Passed, Root, Statement, TreeInstruction, TreeOp,
};
use crate::{ErrorKind, Form};

pub fn lost_writes(body: &Body, statements: &[Statement]) -> Vec<Fault> {
    let mut walker = CopyWalker {
        body,
        clock: 0,
        loops: Vec::new(),
        locals: vec![History::default(); body.locals.len()],
        writes: Vec::new(),
    };
    walker.walk(statements);
    let mut faults = Vec::new();
    for Write { local, origin, since } in walker.writes {
        let history = &mut walker.locals[local];
        if history.last_read < since {
            history.last_read = usize::MAX;
            let (form, name) = (body.origin(origin).form.brief(), &body.locals[local].name);
            let copy =
                if name.is_empty() { "a copy".into() } else { format!("{name}, which is a copy,") };
            let mut calls = body.expansions.iter();
            let mend = calls.find_map(|call| mend_at_call(body, call, LocalId(local as u32)));
            let mend = mend.as_deref().unwrap_or(
                "Store the copy back, return it, or name the place itself, as &INOUT, WITH-SLOTS and SYMBOL-MACROLET do.",
            );
            let message = format!(
                "{form} changes part of {copy} and nothing reads it afterwards, so the original stays as it was. \
                 LET and SETF copy structs, vectors, matrices and sized arrays, and a call copies all but arrays. {mend}"
            );
            faults.push(Fault::new(ErrorKind::LostWrite, origin, message));
        }
    }
    faults
}

/// What to write in place of `call`, if its function returns its `parameter` already.
pub fn mend_at_call(body: &Body, call: &Expansion, parameter: LocalId) -> Option<String> {
    let argument = call.arguments.iter().find_map(|passed| match passed {
        Passed::Copy(local, form) if *local == parameter => Some(form.brief()),
        _ => None,
    })?;
    let form = body.origin(call.origin).form.brief();
    ends_in(call.definition.list()?.last()?, &body.local(parameter).name)
        .then(|| format!("The function returns its copy, so store that: (SETF {argument} {form})."))
}

/// Whether `form` gives the variable `name`.
fn ends_in(form: &Form, name: &str) -> bool {
    match (form.head(), form.list()) {
        (Some("LET" | "LET*" | "PROGN" | "WITH-SLOTS"), Some([.., last])) => ends_in(last, name),
        _ => form.name() == Some(name),
    }
}

/// Times are counts of instructions, in source order and from 1.
#[derive(Clone, Default)]
struct History {
    first_write: usize,
    last_read: usize,
}

struct Write {
    local: usize,
    origin: OriginId,
    /// The earliest instruction that can run after it and see it.
    since: usize,
}

struct CopyWalker<'a> {
    body: &'a Body,
    clock: usize,
    /// When each loop around this point began.
    loops: Vec<usize>,
    locals: Vec<History>,
    writes: Vec<Write>,
}

impl CopyWalker<'_> {
    fn walk(&mut self, statements: &[Statement]) {
        for statement in statements {
            match statement {
                Statement::Do(instruction) => self.instruction(instruction),
                Statement::If { then, otherwise, .. } => {
                    self.walk(then);
                    self.walk(otherwise);
                }
                Statement::Block { body, .. } => self.walk(body),
                Statement::Loop { body, .. } => {
                    self.loops.push(self.clock + 1);
                    self.walk(body);
                    self.loops.pop();
                }
                Statement::Exit { .. } => {}
            }
        }
    }

    fn instruction(&mut self, TreeInstruction { op, origin, .. }: &TreeInstruction) {
        self.clock += 1;
        if let Some(Root::Local(local)) = op.read().map(|place| place.root)
            && !matches!(op, TreeOp::Load { for_update: true, .. })
        {
            self.locals[local.0 as usize].last_read = self.clock;
        }
        let TreeOp::Write { place, initial, .. } = op else { return };
        let Root::Local(local) = place.root else { return };
        let history = &mut self.locals[local.0 as usize];
        if history.first_write == 0 {
            history.first_write = self.clock;
        }
        if !initial && !place.path.is_empty() && self.body.local(local).is_copy {
            let outermost_loop =
                self.loops.iter().copied().find(|start| *start > history.first_write);
            self.writes.push(Write {
                local: local.0 as usize,
                origin: *origin,
                since: outermost_loop.unwrap_or(self.clock),
            });
        }
    }
}
