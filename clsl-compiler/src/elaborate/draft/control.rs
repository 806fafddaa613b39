//! Branches, loops and blocks. Each is begun, filled with whatever is made meanwhile, and ended.

use super::Draft;
use crate::Form;
use crate::folding::Marks;
use crate::tree::{BlockId, Derivation, ExitKind, LocalId, OriginId, Statement, Unroll, ValueId};
use crate::types::Length;
use std::mem::{replace, take};

/// The block around the statements that are being made, and whether their start is reachable.
#[must_use]
pub struct Enclosing {
    statements: Vec<Statement>,
    is_reachable: bool,
}

/// A point in the innermost block.
#[derive(Clone, Copy)]
pub struct Point {
    index: usize,
    is_reachable: bool,
}

/// An `if` whose first arm is done.
#[must_use]
pub struct SecondArm {
    enclosing: Enclosing,
    then: Vec<Statement>,
    then_ends: bool,
}

impl Draft {
    pub fn is_reachable(&self) -> bool {
        self.is_reachable
    }

    pub fn position(&self) -> Point {
        Point { index: self.statements.len(), is_reachable: self.is_reachable }
    }

    /// The statements of the innermost block from `start` on.
    pub fn since(&self, start: Point) -> &[Statement] {
        self.statements.get(start.index..).unwrap_or_default()
    }

    /// All the statements of the innermost block.
    pub fn statements(&self) -> &[Statement] {
        &self.statements
    }

    /// Begins a first arm, or a loop's body.
    pub fn begin(&mut self) -> Enclosing {
        Enclosing { statements: take(&mut self.statements), is_reachable: self.is_reachable }
    }

    /// Begins statements that will stand somewhere else, and so are made even if nothing comes here.
    pub fn begin_reachable(&mut self) -> Enclosing {
        let enclosing = self.begin();
        self.is_reachable = true;
        enclosing
    }

    /// Gives what was made since the beginning, and goes back to how things stood there.
    pub fn end(&mut self, enclosing: Enclosing) -> Vec<Statement> {
        self.is_reachable = enclosing.is_reachable;
        replace(&mut self.statements, enclosing.statements)
    }

    pub fn begin_second_arm(&mut self, enclosing: Enclosing) -> SecondArm {
        let then_ends = replace(&mut self.is_reachable, enclosing.is_reachable);
        SecondArm { enclosing, then: take(&mut self.statements), then_ends }
    }

    pub fn end_if(&mut self, arms: SecondArm, test: ValueId, form: &Form) {
        let ends = arms.then_ends || self.is_reachable;
        let (otherwise, origin) = (self.end(arms.enclosing), self.origin(form));
        self.push(Statement::If { test, then: arms.then, otherwise, origin });
        self.is_reachable = ends;
    }

    pub fn end_loop(&mut self, enclosing: Enclosing, unroll: Option<Unroll>, form: &Form) {
        let (body, origin) = (self.end(enclosing), self.origin(form));
        self.push(Statement::Loop { body, unroll, origin });
        self.is_reachable = false;
    }

    pub fn new_label(&mut self) -> BlockId {
        self.body.labels += 1;
        self.is_exited.push(false);
        BlockId(self.body.labels - 1)
    }

    pub fn exit(&mut self, label: BlockId, kind: ExitKind, form: &Form) {
        self.is_exited[label.0 as usize] |= self.is_reachable;
        let origin = self.origin(form);
        self.push(Statement::Exit { label, kind, origin });
        self.is_reachable = false;
    }

    pub fn is_exited(&self, label: BlockId) -> bool {
        self.is_exited[label.0 as usize]
    }

    /// Wraps what was made from `start` on in a block, if anything exits by its `label`.
    pub fn end_block(&mut self, label: BlockId, start: Point) {
        if self.is_exited(label) {
            let body = self.statements.split_off(start.index);
            self.statements.push(Statement::Block { label, body });
            self.is_reachable = true;
        }
    }

    /// Wraps what was made from `start` on in a block that `derive` will find.
    pub fn end_derivation(&mut self, label: BlockId, start: Point, what: Derivation, form: &Form) {
        let (body, origin) = (self.statements.split_off(start.index), self.origin(form));
        if start.is_reachable {
            self.statements.push(Statement::Block { label, body });
            self.body.derivations.push((label, origin, what));
        }
    }

    pub fn limit_turns(&mut self, of_loop: OriginId, most: Length) {
        self.body.turn_limits.push((of_loop, most));
    }

    /// Begins statements that are to stand at the earlier `position`.
    pub fn begin_at(&mut self, position: Point) -> Enclosing {
        let enclosing = self.begin();
        self.is_reachable = position.is_reachable;
        enclosing
    }

    pub fn end_at(&mut self, enclosing: Enclosing, position: Point) {
        let statements = self.end(enclosing);
        self.statements.splice(position.index..position.index, statements);
    }

    /// Ends statements that are to stand before all else.
    pub fn end_in_prologue(&mut self, enclosing: Enclosing) {
        let statements = self.end(enclosing);
        self.add_to_prologue(statements);
    }

    pub fn add_to_prologue(&mut self, statements: Vec<Statement>) {
        self.prologue.extend(statements);
    }

    /// Takes back the statements of the innermost block from `start` on.
    pub fn take_since(&mut self, start: Point) -> Vec<Statement> {
        self.statements.split_off(start.index)
    }

    /// Begins an expression that is to be folded and not run. It gives the start of any around it.
    pub fn begin_constant(&mut self) -> (Enclosing, Option<Marks>) {
        (self.begin_reachable(), self.constant_start.replace(Marks::of(&self.body)))
    }

    /// Gives the expression's statements, and where its values, locals and labels start.
    pub fn end_constant(
        &mut self,
        (enclosing, outer): (Enclosing, Option<Marks>),
    ) -> (Vec<Statement>, Marks) {
        (self.end(enclosing), replace(&mut self.constant_start, outer).unwrap_or_default())
    }

    pub fn is_in_constant(&self) -> bool {
        self.constant_start.is_some()
    }

    /// Whether a constant expression is in hand, and `local` was made before it.
    pub fn is_local_outside_constant(&self, local: LocalId) -> bool {
        matches!(self.constant_start, Some(start) if (local.0 as usize) < start.locals)
    }

    pub fn is_label_outside_constant(&self, label: BlockId) -> bool {
        matches!(self.constant_start, Some(start) if (label.0 as usize) < start.labels)
    }
}
