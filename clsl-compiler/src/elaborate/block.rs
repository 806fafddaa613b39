//! Branches, blocks and exits, and the values that come out of them.

use super::join::NamedBlock;
use super::meaning::Env;
use super::scope::Referent;
use super::{Call, Elaborator, Values};
use crate::tree::{BlockId, ExitKind, Literal, ValueId};
use crate::{ErrorKind, Form, FormKind, Symbol};
use std::rc::Rc;

impl Elaborator<'_, '_> {
    /// Builds each arm by `arm(self, truth)`. After a refused test, the arms are still checked.
    pub(super) fn branch(
        &mut self,
        test: Option<ValueId>,
        form: &Form,
        mut arm: impl FnMut(&mut Self, bool),
    ) {
        let test = test.unwrap_or_else(|| self.typer().literal(Literal::Bool(true), form));
        let enclosing = self.draft.begin();
        arm(self, true);
        let arms = self.draft.begin_second_arm(enclosing);
        arm(self, false);
        self.draft.end_if(arms, test, form);
    }

    /// Runs `body`, and wraps what it made in a block if anything exits by its label.
    pub(super) fn labelled<T>(&mut self, body: impl FnOnce(&mut Self, BlockId) -> T) -> T {
        let (label, start) = (self.draft.new_label(), self.draft.position());
        let result = body(self, label);
        self.draft.end_block(label, start);
        result
    }

    /// Ends a loop where `test` is `truth`.
    pub(super) fn end_loop_if(
        &mut self,
        test: Option<ValueId>,
        truth: bool,
        label: BlockId,
        form: &Form,
    ) {
        let literal = test.and_then(|test| self.draft.notes(test).literal);
        if matches!(literal, Some(Literal::Bool(always)) if always != truth) {
            return;
        }
        self.branch(test, form, |this, arm| {
            if arm == truth {
                this.draft.exit(label, ExitKind::LoopEnd, form);
            }
        });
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
        let name = name.filter(|name| name.symbol().is_some()).cloned().unwrap_or_else(nil);
        self.labelled(|this, label| {
            let block = Rc::new(NamedBlock::new(label, call.want));
            let blocks =
                this.extend(call.env.blocks, &name, Referent::Block(block.clone()), call.env.home);
            let values = body(this, Env { blocks, ..call.env });
            let mut join = block.end()?;
            if !this.draft.is_exited(label) {
                return values;
            }
            join.end_arm(&mut this.typer(), values, call.form);
            join.values()
        })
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
        let Some(block) = self.scopes.find_block(call.env, name) else {
            let names: Vec<String> = self.scopes.names_in(call.env.blocks).collect();
            let message = match (name, names.last()) {
                ("NIL", Some(outermost)) => format!(
                    "RETURN leaves a loop, and this is in none. To leave {outermost}, write (RETURN-FROM {outermost}{}).",
                    value.map(|value| format!(" {}", value.brief())).unwrap_or_default()
                ),
                ("NIL", None) => "RETURN leaves a loop, and this is in none. To leave a LAMBDA early, put its body in (BLOCK NAME ...), and write (RETURN-FROM NAME VALUE).".into(),
                _ => format!(
                    "this is in no shader, function or block named {name}.{}",
                    crate::advice::did_you_mean(name, "", &names)
                ),
            };
            return self.error(ErrorKind::UnknownName, call.form, message);
        };
        let Some(want) =
            block.want().filter(|_| !self.draft.is_label_outside_constant(block.label))
        else {
            return self.error(
                ErrorKind::Syntax,
                call.form,
                format!("the block {name} is not running when {} is reached.", call.form.brief()),
            );
        };
        let outer = self.unused.begin_result();
        let values = value.map_or(Some(Vec::new()), |value| self.eval(value, call.env, want));
        self.unused.end_result(outer);
        block.end_arm(&mut self.typer(), values, call.form);
        self.draft.exit(block.label, ExitKind::Return, call.form);
        None
    }
}
