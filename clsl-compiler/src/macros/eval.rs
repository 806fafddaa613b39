//! The evaluator's core: scopes, calls and limits.

use super::operators::{self, Operator};
use super::value::{Datum, Lambda, Object};
use super::{ConstantValue, MAX_STEPS, Resources};
use crate::{Form, FormKind, LibraryId, Symbol};
use std::collections::BTreeMap;
use std::rc::Rc;

/// How deep evaluation may nest. Unoptimised, this much takes about a megabyte of stack.
const MAX_DEPTH: usize = 400;

pub(super) type Outcome<'a, T = Object<'a>> = Result<T, Exit<'a>>;

/// A way to leave a form without a value.
pub(super) enum Exit<'a> {
    /// A mistake in the macro's body, and the innermost form around it.
    Failed(String, Option<&'a Form>),
    /// Arguments that do not fit a lambda list.
    Mismatch(String),
    /// The body's own call of `error`.
    Refused(String),
    /// What the macro did to pass a limit.
    Limit(String),
    /// A return to the block that heads this scope, which holds the value.
    Return(Frame),
}

pub(super) fn fail<'a, T>(why: impl Into<String>) -> Outcome<'a, T> {
    Err(Exit::Failed(why.into(), None))
}

/// A chain of bindings: one more than the index of its innermost.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Frame(usize);

impl Frame {
    pub const EMPTY: Frame = Frame(0);
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum NameKind {
    Variable,
    Function,
    Block,
}

struct Cell<'a> {
    namespace: NameKind,
    name: &'a str,
    value: Object<'a>,
    outer: Frame,
}

pub(super) struct Interpreter<'a> {
    pub context: Resources<'a>,
    /// The home of the symbols that `intern` makes.
    pub caller: LibraryId,
    pub conses: Vec<[Object<'a>; 2]>,
    pub vectors: Vec<Vec<Object<'a>>>,
    /// The values after the first, of the form last evaluated.
    pub more_values: Vec<Object<'a>>,
    bindings: Vec<Cell<'a>>,
    /// The operators met so far, by the address of the name that calls them.
    operators: BTreeMap<*const u8, Option<Operator>>,
    /// The constants read so far, so that a table is made once however often it is indexed.
    constants: BTreeMap<(LibraryId, Rc<str>), Object<'a>>,
    depth: usize,
}

impl<'a> Interpreter<'a> {
    pub fn new(context: Resources<'a>, caller: LibraryId) -> Interpreter<'a> {
        Interpreter {
            context,
            caller,
            conses: Vec::new(),
            vectors: Vec::new(),
            more_values: Vec::new(),
            bindings: Vec::new(),
            operators: BTreeMap::new(),
            constants: BTreeMap::new(),
            depth: 0,
        }
    }

    pub fn spend(&mut self, steps: usize) -> Outcome<'a, ()> {
        if *self.context.steps_left >= steps as u64 {
            *self.context.steps_left -= steps as u64;
            return Ok(());
        }
        *self.context.steps_left = 0;
        Err(Exit::Limit(format!(
            "did not end within the limit of {MAX_STEPS} steps for all of a shader's macros. \
             Look for a loop or a recursion that never stops"
        )))
    }

    /// Runs `body` one level deeper.
    pub fn nested<T>(&mut self, body: impl FnOnce(&mut Self) -> Outcome<'a, T>) -> Outcome<'a, T> {
        if self.depth == MAX_DEPTH {
            return Err(Exit::Limit(format!(
                "nests its evaluation deeper than the limit of {MAX_DEPTH}. \
                 Look for a recursion that never stops, or use LOOP"
            )));
        }
        self.depth += 1;
        let outcome = body(self);
        self.depth -= 1;
        outcome
    }

    pub fn bind(
        &mut self,
        namespace: NameKind,
        name: &'a str,
        value: Object<'a>,
        outer: Frame,
    ) -> Outcome<'a, Frame> {
        self.spend(2)?;
        self.bindings.push(Cell { namespace, name, value, outer });
        Ok(Frame(self.bindings.len()))
    }

    /// The part of `scope` that starts with the binding of `name`.
    pub fn find(
        &mut self,
        namespace: NameKind,
        name: &str,
        mut scope: Frame,
    ) -> Outcome<'a, Option<Frame>> {
        let mut passed = 0;
        while scope.0 > 0 {
            let binding = &self.bindings[scope.0 - 1];
            if binding.namespace == namespace && binding.name == name {
                break;
            }
            scope = binding.outer;
            passed += 1;
        }
        self.spend(passed / 4)?;
        Ok((scope.0 > 0).then_some(scope))
    }

    /// The value of the innermost binding of `scope`.
    pub fn slot(&mut self, scope: Frame) -> &mut Object<'a> {
        &mut self.bindings[scope.0 - 1].value
    }

    pub fn eval(&mut self, form: &'a Form, scope: Frame) -> Outcome<'a> {
        self.spend(2)?;
        self.more_values.clear();
        match &form.kind {
            FormKind::Symbol(symbol) => self.variable(symbol, scope),
            FormKind::List(forms) if !forms.is_empty() => {
                match self
                    .nested(|interpreter| interpreter.operation(&forms[0], &forms[1..], scope))
                {
                    Err(Exit::Failed(why, None) | Exit::Mismatch(why)) => {
                        Err(Exit::Failed(why, Some(form)))
                    }
                    outcome => outcome,
                }
            }
            _ => self.quoted(form),
        }
    }

    pub fn eval_all(&mut self, forms: &'a [Form], scope: Frame) -> Outcome<'a, Vec<Object<'a>>> {
        let mut values = Vec::with_capacity(forms.len());
        for form in forms {
            values.push(self.eval(form, scope)?);
        }
        Ok(values)
    }

    pub fn progn(&mut self, forms: &'a [Form], scope: Frame) -> Outcome<'a> {
        let mut value = Object::NIL;
        for form in forms {
            value = self.eval(form, scope)?;
        }
        Ok(value)
    }

    pub fn in_block(
        &mut self,
        name: &'a str,
        scope: Frame,
        body: impl FnOnce(&mut Self, Frame) -> Outcome<'a>,
    ) -> Outcome<'a> {
        let block = self.bind(NameKind::Block, name, Object::NIL, scope)?;
        match body(self, block) {
            Err(Exit::Return(target)) if target == block => Ok(self.slot(block).clone()),
            outcome => outcome,
        }
    }

    fn variable(&mut self, symbol: &'a Symbol, scope: Frame) -> Outcome<'a> {
        if let Some(binding) = self.find(NameKind::Variable, &symbol.name, scope)? {
            return Ok(self.slot(binding).clone());
        }
        match &*symbol.name {
            "NIL" => return Ok(Object::NIL),
            "T" => return Ok(Object::truth(true)),
            _ => {}
        }
        match self.constant(symbol)? {
            Some(value) => Ok(value),
            None if &*symbol.name == "PI" => super::numbers::float(std::f64::consts::PI, false),
            None => fail(format!(
                "{} is neither a variable of the macro nor a DEFCONSTANT. \
                 The shader's variables and &CONSTANT parameters have no value yet when a macro runs",
                symbol.name
            )),
        }
    }

    /// The value of the `defconstant` that `symbol` names.
    pub fn constant(&mut self, symbol: &Symbol) -> Outcome<'a, Option<Object<'a>>> {
        self.spend(20)?;
        let key = (symbol.home, symbol.name.clone());
        if let Some(value) = self.constants.get(&key) {
            return Ok(Some(value.clone()));
        }
        match (self.context.constant)(symbol) {
            ConstantValue::Literal(form) => {
                let value = self.quoted(&form)?;
                Ok(Some(self.constants.entry(key).or_insert(value).clone()))
            }
            ConstantValue::Struct => fail(format!(
                "the constant {} holds a struct, and a macro reads only numbers and arrays of them. \
                 Use it in the template, or give the slot that is needed a DEFCONSTANT of its own",
                symbol.name
            )),
            ConstantValue::Missing => Ok(None),
        }
    }

    fn operator(&mut self, name: &'a str) -> Option<Operator> {
        *self.operators.entry(name.as_ptr()).or_insert_with(|| operators::find(name))
    }

    fn operation(&mut self, head: &'a Form, operands: &'a [Form], scope: Frame) -> Outcome<'a> {
        self.spend(3 + operands.len() / 4)?;
        let function = match head.name() {
            None => self.function(head, scope)?,
            Some(name) => {
                match (self.find(NameKind::Function, name, scope)?, self.operator(name)) {
                    (Some(local), _) => self.slot(local).clone(),
                    (None, Some(Operator::Special(special))) => {
                        operators::check_count(name, special.least, special.most, operands.len())?;
                        return (special.run)(self, operands, scope);
                    }
                    (None, operator) => operators::as_function(name, operator)?,
                }
            }
        };
        let arguments = self.eval_all(operands, scope)?;
        self.call(&function, arguments)
    }

    /// The function that a name or a `lambda` form stands for.
    pub fn function(&mut self, form: &'a Form, scope: Frame) -> Outcome<'a> {
        match form.name() {
            Some(name) => match self.find(NameKind::Function, name, scope)? {
                Some(local) => Ok(self.slot(local).clone()),
                None => operators::as_function(name, self.operator(name)),
            },
            None if form.head() == Some("LAMBDA") => self.eval(form, scope),
            None => fail(format!("{} is not a function", form.brief())),
        }
    }

    pub fn call(&mut self, function: &Object<'a>, arguments: Vec<Object<'a>>) -> Outcome<'a> {
        self.spend(2 + arguments.len())?;
        self.more_values.clear();
        match &function.datum {
            Datum::Builtin(builtin) => {
                operators::check_count(builtin.name, builtin.least, builtin.most, arguments.len())?;
                self.nested(|interpreter| (builtin.run)(interpreter, &arguments))
            }
            Datum::Closure(closure) => {
                self.nested(|interpreter| interpreter.enter(closure, arguments))
            }
            Datum::Symbol(symbol) => {
                self.spend(40)?;
                let builtin = operators::as_function(&symbol.name, operators::find(&symbol.name))?;
                self.call(&builtin, arguments)
            }
            _ => self.wrong(function, "a function"),
        }
    }

    fn enter(&mut self, closure: &Lambda<'a>, arguments: Vec<Object<'a>>) -> Outcome<'a> {
        let arguments = self.list(arguments)?;
        let parameters = &closure.parameters;
        let scope = self.bind_list(parameters, arguments.clone(), arguments, closure.scope)?;
        match closure.name {
            Some(name) => self.in_block(name, scope, |this, scope| this.progn(closure.body, scope)),
            None => self.progn(closure.body, scope),
        }
    }
}
