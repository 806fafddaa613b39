//! Any form: atoms, macro calls, and the choice among the kinds of call.

use super::scope::{Binding, Callee, Env};
use super::special::Handler;
use super::{Argument, Call, Elaborator, Meaning, Values, deep};
use crate::names::Namespace;
use crate::tree::{Literal, Op, Root};
use crate::types::Type;
use crate::{ErrorKind, Form, FormKind, Symbol, advice, limits, macros};

impl Elaborator<'_, '_> {
    /// Elaborates `form`, of which `want` values are used.
    pub(super) fn eval(&mut self, form: &Form, env: Env, want: usize) -> Values {
        let (scope, watch) = (self.open_allow_scope(), (want == 0).then(|| self.watch(form)));
        let values = self.deeper(form, |this| this.eval_form(form, env, want));
        if let Some(watch) = watch {
            self.judge(watch, form, &values);
        }
        self.close_allow_scope(scope);
        let mut values = values?;
        values.truncate(want);
        self.is_reachable.then_some(values)
    }

    /// Runs `work` one level down, within the limits on depth and size.
    pub(super) fn deeper<T>(
        &mut self,
        form: &Form,
        work: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        self.work += 1;
        if self.has_given_up || self.depth >= limits::DEPTH || self.work > limits::EXPANSION {
            return self.past_limit(form);
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    fn past_limit<T>(&mut self, form: &Form) -> Option<T> {
        let message = match (&form.made_by, self.depth >= limits::DEPTH) {
            (Some(name), true) => format!(
                "the macro {name} is still expanding {} levels down. Does its expansion always call it again?",
                limits::DEPTH
            ),
            (None, true) => format!(
                "forms, calls and macros nest more than {} deep here. Does a function reach itself through one that it is passed?",
                limits::DEPTH
            ),
            (_, false) => format!(
                "with every call and macro expanded in place, it has more than {} parts. Use a loop where it repeats itself.",
                limits::EXPANSION
            ),
        };
        self.give_up(ErrorKind::Limit, form, message)
    }

    fn eval_form(&mut self, form: &Form, env: Env, want: usize) -> Values {
        let meaning = match &form.kind {
            FormKind::List(parts) if !parts.is_empty() => {
                return self.eval_list(&parts[0], Call { form, arguments: &parts[1..], env, want });
            }
            FormKind::Symbol(symbol) => return self.variable(form, symbol, env, want),
            FormKind::List(_) => Meaning::Value(self.literal(Literal::Bool(false), form)),
            FormKind::Integer(value) => {
                Meaning::Value(self.literal(Literal::Integer(*value), form))
            }
            FormKind::Float(value) => Meaning::Value(self.literal(Literal::Float(*value), form)),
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
            return Some(vec![Meaning::Value(self.literal(Literal::Bool(truth == "T"), form))]);
        }
        let binding = match self.local_binding(env.variables, symbol) {
            Some(binding) => binding,
            None => match self.global(Namespace::Variable, form, symbol)? {
                Some(global) => return Some(vec![self.use_constant(global.item, form)?]),
                None => match self.given_constant(&symbol.name, form) {
                    Some(value) => Binding::Meaning(Meaning::Value(value)),
                    None => self
                        .introduced_binding(env.variables, symbol)
                        .or_else(|| self.unknown_name(Namespace::Variable, form, symbol, env))?,
                },
            },
        };
        let meaning = match binding {
            Binding::SymbolMacro(expansion) => return self.eval(&expansion, env, want),
            Binding::Meaning(Meaning::Unknown) | Binding::Callee(_) | Binding::Block(_) => {
                return None;
            }
            Binding::Meaning(meaning) => meaning,
            Binding::Variable(place, first) => match (place.root, self.constant_start) {
                (Root::Local(local), Some(start))
                    if (local.0 as usize) < start.locals && place.ty.number().is_some() =>
                {
                    self.as_constant(local, &first)?
                }
                _ => Meaning::Place(place),
            },
            Binding::Constant(id) => Meaning::Value(self.value(
                Op::Constant(id),
                Type::scalar(self.body.signature.constants[id as usize].scalar),
                form,
            )),
            Binding::Accumulator(index) => Meaning::Place(self.accumulator(index, form, None)),
            Binding::Stepped => {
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
            self.watch_callee(&callee, call);
        }
        match callee {
            Callee::Macro(definition, skip) => {
                let expansion = self.expand_macro(&definition, skip, call)?;
                let name = call.form.made_by.clone().or_else(|| head.name().map(Into::into));
                let outer = std::mem::replace(&mut self.within, name);
                let values = self.eval(&expansion, call.env, call.want);
                self.within = outer;
                values
            }
            Callee::Constructor(definition) => Some(vec![self.make_struct(&definition, call)?]),
            Callee::Special(row) if matches!(row.handler, Handler::Form(_) | Handler::Place(_)) => {
                self.check_count(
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
                let narrows = callee.is_place();
                let arguments = call
                    .arguments
                    .iter()
                    .enumerate()
                    .map(|(index, form)| self.argument_as(form, call.env, narrows && index == 0))
                    .collect();
                self.invoke(&callee, call.env.activation, call, arguments)
            }
        }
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
            Callee::Primitive(row) if deep::takes_apart(row, &arguments) => {
                Some(vec![self.call_deep(row, call.form, arguments)?])
            }
            Callee::Primitive(row) => Some(
                self.call_primitive(row, call.form, arguments)?
                    .into_iter()
                    .map(Meaning::Value)
                    .collect(),
            ),
            Callee::Closure(closure) => self.expand_call(closure, activation, call, arguments),
            Callee::Supplied(supplied) => self.call_supplied(supplied, activation, call, arguments),
            Callee::Accessor(definition, field) => {
                Some(vec![self.access_field(definition, *field, call.form, &arguments)?])
            }
            Callee::Special(row) => {
                self.check_count(call.form, row.name, row.arguments, row.counts, arguments.len())?;
                let (Handler::Function(handle) | Handler::Accessor(handle)) = row.handler else {
                    return None;
                };
                let is_known =
                    arguments.iter().all(|argument| !matches!(argument.meaning, Meaning::Unknown));
                Some(vec![handle(self, call.form, is_known.then_some(&arguments)?)?])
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
        self.note_macro_call(definition, call.form);
        let (mut gensyms, mut steps_left) = (self.context.gensyms, self.macro_steps);
        let mut has_met_refusal = false;
        let mut constant = |symbol: &Symbol| {
            let constant = self.constant_for_macro(symbol, call.form);
            has_met_refusal |= constant.is_none();
            constant.unwrap_or(macros::Constant::Missing)
        };
        let mut context = macros::Context {
            gensyms: &mut gensyms,
            steps_left: &mut steps_left,
            constant: &mut constant,
        };
        let result = macros::expand(&definition.list()?[skip..], call.form, &mut context);
        (self.context.gensyms, self.macro_steps) =
            (gensyms.max(self.context.gensyms), steps_left.min(self.macro_steps));
        match result {
            Ok(expansion) => Some(expansion),
            Err(error) if error.kind == ErrorKind::Limit => {
                self.give_up(error.kind, call.form, error.message)
            }
            Err(_) if has_met_refusal => self.already_refused(),
            Err(error) => self.error(error.kind, call.form, error.message),
        }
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

    pub(super) fn argument_as(&mut self, form: &Form, env: Env, stays_place: bool) -> Argument {
        let meaning = self.single(form, env).unwrap_or(Meaning::Unknown);
        Argument {
            meaning: if stays_place { meaning } else { self.settle(meaning, form) },
            form: form.clone(),
            env,
        }
    }

    /// `usage` lists the arguments, of which there must be from `least` to `most`.
    pub(super) fn check_count(
        &mut self,
        form: &Form,
        name: &str,
        usage: &str,
        (least, most): (usize, usize),
        given: usize,
    ) -> Option<()> {
        if (least..=most).contains(&given) {
            return Some(());
        }
        let wanted = match (least, most) {
            (0, 0) => "no arguments".into(),
            (1, 1) => "1 argument".into(),
            (1, usize::MAX) => "at least 1 argument".into(),
            (_, usize::MAX) => format!("at least {least} arguments"),
            _ if least == most => format!("{least} arguments"),
            _ => format!("{least} to {most} arguments"),
        };
        let usage = format!("{name} {}", usage.to_uppercase());
        let advice =
            if given > most { advice::forms::for_extra_arguments(name) } else { String::new() };
        self.error(
            ErrorKind::Syntax,
            form,
            format!(
                "{name} takes {wanted}, and {} has {given}. It is written ({}).{advice}",
                form.brief(),
                usage.trim_end()
            ),
        )
    }
}

impl Callee {
    /// Whether a call of it can be the target of `setf`.
    pub fn is_place(&self) -> bool {
        match self {
            Callee::Special(row) => matches!(row.handler, Handler::Accessor(_) | Handler::Place(_)),
            _ => matches!(self, Callee::Accessor(..)),
        }
    }
}
