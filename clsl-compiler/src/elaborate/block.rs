//! Branches, blocks and exits, and the values that come out of them.

use super::scope::{Binding, Env};
use super::{Call, Elaborator, Meaning, Values};
use crate::tree::{ExitKind, Label, Literal, Place, Statement, Value};
use crate::{ErrorKind, Form, FormKind, Symbol};

/// A `block` that `return-from` can name.
pub struct Block {
    label: Label,
    /// None once the block has ended.
    join: Option<Join>,
}

/// Where the arms of a form leave their values.
pub struct Join {
    want: usize,
    /// None until an arm has ended; then a local for each value that every arm has given.
    slots: Option<Vec<Place>>,
    is_refused: bool,
}

impl Join {
    pub fn new(want: usize) -> Join {
        Join { want, slots: None, is_refused: false }
    }
}

impl Elaborator<'_, '_> {
    /// The statements that `build` makes.
    pub(super) fn nested(&mut self, build: impl FnOnce(&mut Self)) -> Vec<Statement> {
        let outer = std::mem::take(&mut self.statements);
        build(self);
        std::mem::replace(&mut self.statements, outer)
    }

    /// Builds each arm by `arm(self, truth)`. After a refused test, the arms are still checked.
    pub(super) fn branch(
        &mut self,
        test: Option<Value>,
        form: &Form,
        mut arm: impl FnMut(&mut Self, bool),
    ) {
        let test = test.unwrap_or_else(|| self.literal(Literal::Bool(true), form));
        let was_reachable = self.is_reachable;
        let then = self.nested(|this| arm(this, true));
        let then_ends = std::mem::replace(&mut self.is_reachable, was_reachable);
        let otherwise = self.nested(|this| arm(this, false));
        let otherwise_ends = std::mem::replace(&mut self.is_reachable, was_reachable);
        let origin = self.origin(form);
        self.push(Statement::If { test, then, otherwise, origin });
        self.is_reachable = then_ends || otherwise_ends;
    }

    /// Runs `body`, and wraps what it made in a block if anything exits by its label.
    pub(super) fn labelled<T>(&mut self, body: impl FnOnce(&mut Self, Label) -> T) -> T {
        let (label, start) = (Label(self.body.labels), self.statements.len());
        self.body.labels += 1;
        self.is_exited.push(false);
        let result = body(self, label);
        if self.is_exited[label.0 as usize] {
            let body = self.statements.split_off(start);
            self.statements.push(Statement::Block { label, body });
            self.is_reachable = true;
        }
        result
    }

    pub(super) fn exit(&mut self, label: Label, kind: ExitKind, form: &Form) {
        self.is_exited[label.0 as usize] |= self.is_reachable;
        let origin = self.origin(form);
        self.push(Statement::Exit { label, kind, origin });
        self.is_reachable = false;
    }

    /// Ends a loop where `test` is `truth`.
    pub(super) fn end_loop_if(
        &mut self,
        test: Option<Value>,
        truth: bool,
        label: Label,
        form: &Form,
    ) {
        let literal = test.and_then(|test| self.notes(test).literal);
        if matches!(literal, Some(Literal::Bool(always)) if always != truth) {
            return;
        }
        self.branch(test, form, |this, arm| {
            if arm == truth {
                this.exit(label, ExitKind::LoopEnd, form);
            }
        });
    }

    /// Ends one arm of `form` with `values`.
    pub(super) fn join_arm(&mut self, join: &mut Join, values: Values, form: &Form) {
        if !self.is_reachable || join.want == 0 {
            return;
        }
        let values = values.and_then(|values| {
            values.into_iter().map(|value| self.arm_value(value, form)).collect::<Option<Vec<_>>>()
        });
        let Some(values) = values else { return join.is_refused = true };
        let slots = join.slots.get_or_insert_with(|| {
            values.iter().map(|(_, ty)| self.temporary(ty.clone())).collect()
        });
        slots.truncate(values.len());
        for (slot, (value, ty)) in slots.iter().zip(values) {
            if self.body.types.unify_types(&slot.ty, &ty) {
                self.write(slot, &value, false, form);
            } else if !std::mem::replace(&mut join.is_refused, true) {
                let (first, second) =
                    (self.body.types.describe(&slot.ty), self.body.types.describe(&ty));
                let message = format!(
                    "the value of {} is used, but it has none, because one arm gives {first} and another {second}. Give them one type.",
                    form.opening()
                );
                self.error::<()>(ErrorKind::NoValue, form, message);
            }
        }
    }

    fn arm_value(&mut self, value: Meaning, form: &Form) -> Option<(Meaning, crate::types::Type)> {
        match self.data_type(&value) {
            Some(ty) if ty.number().is_some() => Some((self.settle(value, form), ty)),
            Some(ty) if !ty.is_unsized() => {
                self.check_variable_size(&ty, form).map(|()| (value, ty))
            }
            None if matches!(value, Meaning::Unknown) => None,
            _ => {
                let message = format!(
                    "{} would choose {} as the shader runs, but that is settled when it is compiled. Use it inside each arm.",
                    form.opening(),
                    self.describe(&value)
                );
                self.error(ErrorKind::Type, form, message)
            }
        }
    }

    pub(super) fn joined(&mut self, join: Join) -> Values {
        (!join.is_refused)
            .then(|| join.slots.unwrap_or_default().into_iter().map(Meaning::Place).collect())
    }

    /// A block called `name`, or with none `NIL`, around `body`.
    pub(super) fn named_block(
        &mut self,
        name: Option<&Form>,
        call: Call,
        body: impl FnOnce(&mut Self, Env) -> Values,
    ) -> Values {
        let nil = || {
            call.form
                .with_kind(FormKind::Symbol(Symbol { name: "NIL".into(), home: call.env.home }))
        };
        let (name, index) = (
            name.filter(|name| name.symbol().is_some()).cloned().unwrap_or_else(nil),
            self.blocks.len(),
        );
        let env = Env {
            blocks: self.extend(call.env.blocks, &name, Binding::Block(index), call.env.home),
            ..call.env
        };
        self.labelled(|this, label| {
            this.blocks.push(Block { label, join: Some(Join::new(call.want)) });
            let values = body(this, env);
            let mut join = this.blocks[index].join.take()?;
            if !this.is_exited[label.0 as usize] {
                return values;
            }
            this.join_arm(&mut join, values, call.form);
            this.joined(join)
        })
    }

    /// Zeros of the types that the exits from the block at `index` have given.
    pub(super) fn zeros_for_block(&mut self, index: usize, form: &Form) -> Values {
        let slots = self.blocks[index].join.as_ref()?.slots.clone().unwrap_or_default();
        Some(
            slots
                .into_iter()
                .map(|slot| Meaning::Place(self.filled(slot.ty, None, form)))
                .collect(),
        )
    }

    pub(super) fn block_form(&mut self, call: Call) -> Values {
        let name = &call.arguments[0];
        self.block_name(name)?;
        self.named_block(Some(name), call, |this, env| {
            this.progn(&call.arguments[1..], env, call.want)
        })
    }

    fn block_name<'f>(&mut self, name: &'f Form) -> Option<&'f str> {
        let empty = name.list().filter(|parts| parts.is_empty()).map(|_| "NIL");
        name.name().or(empty).or_else(|| {
            self.error(
                ErrorKind::Syntax,
                name,
                format!("a block's name is a symbol, and {} is not.", name.brief()),
            )
        })
    }

    pub(super) fn return_from_form(&mut self, call: Call) -> Values {
        let name = self.block_name(&call.arguments[0])?;
        self.return_from(name, call.arguments.get(1), call)
    }

    pub(super) fn return_from(&mut self, name: &str, value: Option<&Form>, call: Call) -> Values {
        let Some(index) = self.block_binding(call.env.blocks, name) else {
            let names: Vec<String> = self.names_in(call.env.blocks).collect();
            let message = match (name, names.last()) {
                ("NIL", Some(outermost)) => format!(
                    "RETURN leaves a loop, and this is in none. To leave {outermost}, write (RETURN-FROM {outermost}{}).",
                    value.map(|value| format!(" {}", value.brief())).unwrap_or_default()
                ),
                ("NIL", None) => "RETURN leaves a loop, and this is in none. To leave a LAMBDA early, put its body in (BLOCK NAME ...), and write (RETURN-FROM NAME VALUE).".into(),
                _ => format!( "this is in no shader, function or block named {name}.{}",
                    super::advice::did_you_mean(name, "", &names)
                ),
            };
            return self.error(ErrorKind::UnknownName, call.form, message);
        };
        let Block { label, join } = &self.blocks[index];
        let is_outside_constant =
            self.constant_start.is_some_and(|start| (label.0 as usize) < start.labels);
        let (label, Some(want)) =
            (*label, join.as_ref().filter(|_| !is_outside_constant).map(|join| join.want))
        else {
            return self.error(
                ErrorKind::Syntax,
                call.form,
                format!("the block {name} is not running when {} is reached.", call.form.brief()),
            );
        };
        let values = value.map_or(Some(Vec::new()), |value| self.returned(value, call.env, want));
        let mut join = self.blocks[index].join.take()?;
        self.join_arm(&mut join, values, call.form);
        self.blocks[index].join = Some(join);
        self.exit(label, ExitKind::Return, call.form);
        None
    }
}
