//! Any form: atoms, macro calls, and the choice among the kinds of call.

use super::meaning::{Callee, Env};
use super::scope::Referent;
use super::special::Handler;
use super::{Argument, Call, Elaborator, Meaning, Values};
use crate::infer::Class;
use crate::names::Namespace;
use crate::tree::{Literal, TreeOp, ValueId};
use crate::types::Type;
use crate::{ErrorKind, Form, FormKind, Symbol, advice, macros};

impl Elaborator<'_, '_> {
    /// Elaborates `form`, of which `want` values are used.
    pub(super) fn eval(&mut self, form: &Form, env: Env, want: usize) -> Values {
        let scope = self.draft.open_allow_scope();
        let watch = if want == 0 { Some(self.unused.watch(&self.draft, form)) } else { None };
        let values = self.deeper(form, |this| this.eval_form(form, env, want));
        if let Some(watch) = watch
            && let is_sketch = self.is_sketch()
            && let Some(fault) = self.unused.judge(&mut self.draft, watch, form, &values, is_sketch)
        {
            self.reporter.report(self.draft.body(), fault);
        }
        self.draft.close_allow_scope(scope);
        let mut values = values?;
        self.trace_value(form, values.first());
        values.truncate(want);
        self.draft.is_reachable().then_some(values)
    }

    /// Runs `work` one level down, within the limits on depth and size.
    pub(super) fn deeper<T>(
        &mut self,
        form: &Form,
        work: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        self.typer().enter(form)?;
        let result = work(self);
        self.budget.leave();
        result
    }

    fn eval_form(&mut self, form: &Form, env: Env, want: usize) -> Values {
        let meaning = match &form.kind {
            FormKind::List(parts) if !parts.is_empty() => {
                return self.eval_list(&parts[0], Call { form, arguments: &parts[1..], env, want });
            }
            FormKind::Symbol(symbol) => return self.variable(form, symbol, env, want),
            FormKind::List(_) => Meaning::Value(self.typer().literal(Literal::Bool(false), form)),
            FormKind::Integer(value) => {
                Meaning::Value(self.typer().literal(Literal::Integer(*value), form))
            }
            FormKind::Float(value) => {
                Meaning::Value(self.typer().literal(Literal::Float(*value), form))
            }
            FormKind::Vector(elements) => self.array_literal(form, elements, env)?,
            FormKind::Keyword(_) | FormKind::String(_) => return self.no_such_value(form),
        };
        Some(vec![meaning])
    }

    fn no_such_value(&mut self, form: &Form) -> Values {
        let why = if form.string().is_some() {
            "a string is only a docstring, or the text of FORMAT or ASSERT"
        } else {
            "a keyword only names a type or an option"
        };
        let advice = match advice::types::translation(form) {
            Some(ty) => format!(" Types are inferred. To state one, write (THE {ty} VALUE)."),
            None => String::new(),
        };
        self.error(
            ErrorKind::Syntax,
            form,
            format!("{} is no value: in a shader, {why}.{advice}", form.brief()),
        )
    }

    fn variable(&mut self, form: &Form, symbol: &Symbol, env: Env, want: usize) -> Values {
        if let truth @ ("T" | "NIL") = &*symbol.name {
            return Some(vec![Meaning::Value(
                self.typer().literal(Literal::Bool(truth == "T"), form),
            )]);
        }
        let binding = match self.scopes.find(env.variables, symbol) {
            Some(binding) => binding,
            None => match self.global(Namespace::Variable, form, symbol)? {
                Some(global) => return Some(vec![self.use_constant(global.item, form)?]),
                None => match self.given_constant(&symbol.name, form) {
                    Some(value) => Referent::Meaning(Meaning::Value(value)),
                    None => self
                        .scopes
                        .find_introduced(env.variables, symbol)
                        .or_else(|| self.unknown_name(Namespace::Variable, form, symbol, env))?,
                },
            },
        };
        let meaning = match binding {
            Referent::SymbolMacro(expansion) => return self.eval(&expansion, env, want),
            Referent::Meaning(Meaning::Unknown)
            | Referent::Callee(_)
            | Referent::Block(_)
            | Referent::Type(_) => {
                return None;
            }
            Referent::Meaning(meaning) if self.draft.is_in_constant() => {
                self.as_constant(meaning)?
            }
            Referent::Meaning(meaning) => meaning,
            Referent::Constant(id) => Meaning::Value(self.draft.value(
                TreeOp::Constant(id),
                Type::scalar(self.draft.signature().constants[id as usize].scalar),
                form,
            )),
            Referent::Accumulator(slot) => Meaning::Place(self.accumulator(&slot, form, None)),
            Referent::Stepped => {
                let message = format!(
                    "FINALLY cannot read {form}: the loop steps it, and it has no value once the loop ends. Copy it to a WITH variable in the loop's body."
                );
                return self.error(ErrorKind::Access, form, message);
            }
        };
        Some(vec![meaning])
    }

    fn eval_list(&mut self, head: &Form, call: Call) -> Values {
        let callee = if head.head() == Some("LAMBDA") {
            Some(self.closure(head, 1, call.env))
        } else {
            self.callee(head, call.form, call.env)
        }?;
        if call.want == 0 {
            self.unused.watch_callee(&callee, call);
        }
        match callee {
            Callee::Macro(definition, skip) => {
                let expansion = self.expand_macro(&definition, skip, call)?;
                let name = call.form.made_by.clone().or_else(|| head.name().map(Into::into));
                let outer = self.draft.surroundings();
                self.draft.enter_macro(name);
                let values = self.eval(&expansion, call.env, call.want);
                self.draft.restore(outer);
                values
            }
            Callee::Constructor(definition) => Some(vec![self.make_struct(&definition, call)?]),
            Callee::Special(row) if matches!(row.handler, Handler::Form(_) | Handler::Place(_)) => {
                self.typer().check_count(
                    call.form,
                    row.name,
                    row.arguments,
                    row.counts,
                    call.arguments.len(),
                )?;
                let (Handler::Form(handle) | Handler::Place(handle)) = row.handler else {
                    return None;
                };
                handle(self, call)
            }
            callee => {
                let arguments = self.arguments_for(&callee, call.arguments, call.env);
                self.invoke(&callee, call.env.activation, call, arguments)
            }
        }
    }

    /// The arguments of a call, each as `callee` takes it.
    pub(super) fn arguments_for(
        &mut self,
        callee: &Callee,
        forms: &[Form],
        env: Env,
    ) -> Vec<Argument> {
        if let Callee::Closure(closure) = callee
            && !closure.lent().is_empty()
        {
            return self.lending_arguments(closure, forms, env);
        }
        let narrows = callee.is_place();
        let argument = |(index, form)| self.argument_as(form, env, narrows && index == 0);
        forms.iter().enumerate().map(argument).collect()
    }

    /// Calls anything whose arguments are all evaluated.
    pub(super) fn invoke(
        &mut self,
        callee: &Callee,
        activation: u32,
        call: Call,
        arguments: Vec<Argument>,
    ) -> Values {
        match callee {
            Callee::Primitive(row) => self.typer().call(row, call.form, arguments),
            Callee::Closure(closure) => self.expand_call(closure, activation, call, arguments),
            Callee::Supplied(supplied) => self.call_supplied(supplied, activation, call, arguments),
            Callee::Accessor(definition, field) => {
                Some(vec![self.typer().access_field(definition, *field, call.form, &arguments)?])
            }
            Callee::Special(row) => {
                self.typer().check_count(
                    call.form,
                    row.name,
                    row.arguments,
                    row.counts,
                    arguments.len(),
                )?;
                let (Handler::Function(handle) | Handler::Accessor(handle)) = row.handler else {
                    return None;
                };
                let is_known =
                    arguments.iter().all(|argument| !matches!(argument.meaning, Meaning::Unknown));
                Some(vec![handle(&mut self.typer(), call.form, is_known.then_some(&arguments)?)?])
            }
            Callee::Macro(..) | Callee::Constructor(_) => None,
        }
    }

    pub(super) fn expand_macro(
        &mut self,
        definition: &Form,
        skip: usize,
        call: Call,
    ) -> Option<Form> {
        self.draft.note_macro_call(definition, call.form);
        let (mut gensyms, mut steps_left) = (self.globals.gensyms(), self.budget.macro_steps());
        let mut has_met_refusal = false;
        let mut constant = |symbol: &Symbol| {
            let constant = self.constant_for_macro(symbol, call.form);
            has_met_refusal |= constant.is_none();
            constant.unwrap_or(macros::ConstantValue::Missing)
        };
        let mut context = macros::Resources {
            gensyms: &mut gensyms,
            steps_left: &mut steps_left,
            constant: &mut constant,
        };
        let result = macros::expand(&definition.list()?[skip..], call.form, &mut context);
        self.globals.raise_gensyms(gensyms);
        self.budget.leave_macro_steps(steps_left);
        match result {
            Ok(expansion) => {
                self.trace_expansion(call.form, &expansion);
                Some(expansion)
            }
            Err(error) if error.kind == ErrorKind::Limit => {
                self.typer().give_up(error.kind, call.form, error.message)
            }
            Err(_) if has_met_refusal => self.reporter.already_refused(),
            Err(error) => self.error(error.kind, call.form, error.message),
        }
    }

    /// Each form in turn, for its effects alone.
    pub(super) fn run(&mut self, forms: &[Form], env: Env) {
        let outer = self.unused.begin_statements();
        for form in forms {
            self.eval(form, env, 0);
        }
        self.unused.end_statements(outer);
    }

    /// Each form in turn, giving the values of the last.
    pub(super) fn progn(&mut self, forms: &[Form], env: Env, want: usize) -> Values {
        let Some((last, others)) = forms.split_last() else { return Some(Vec::new()) };
        self.run(others, env);
        self.eval(last, env, want)
    }

    /// The one value of `form`, which is not read yet if it is a place.
    pub(super) fn single(&mut self, form: &Form, env: Env) -> Option<Meaning> {
        self.eval(form, env, 1)?.pop().or_else(|| self.no_value(form))
    }

    pub(super) fn no_value<T>(&mut self, form: &Form) -> Option<T> {
        let why = match form.head() {
            Some("WHEN" | "UNLESS") => {
                ", because it has only one arm. Use IF, with a value in each arm"
            }
            Some("IF" | "COND" | "CASE") => {
                ", because an arm is missing or gives none. Give it a value for every case"
            }
            Some("LOOP") => ", because it can end without one. Add FINALLY (RETURN VALUE)",
            Some("DOTIMES" | "DO" | "DO*") => {
                ", because it can end without one. Give it a result form"
            }
            _ => "",
        };
        self.error(
            ErrorKind::NoValue,
            form,
            format!("{} gives no value to use{why}.", form.opening()),
        )
    }

    /// The value of `form` as it is now; an array stays a reference.
    pub(super) fn argument(&mut self, form: &Form, env: Env) -> Argument {
        self.argument_as(form, env, false)
    }

    pub(super) fn integer(&mut self, form: &Form, env: Env, need: &str) -> Option<ValueId> {
        let argument = self.argument(form, env);
        self.typer().scalar(&argument, Class::INTEGERS, need)
    }

    pub(super) fn argument_as(&mut self, form: &Form, env: Env, stays_place: bool) -> Argument {
        let meaning = self.single(form, env).unwrap_or(Meaning::Unknown);
        Argument {
            meaning: if stays_place { meaning } else { self.draft.settle(meaning, form) },
            form: form.clone(),
            env,
        }
    }
}
