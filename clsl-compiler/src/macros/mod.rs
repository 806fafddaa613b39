//! `defmacro`: the small Lisp that runs at compile time.
//!
//! Each expansion has an [`Interpreter`] of its own, which evaluates the macro's body straight from its
//! forms. All work, on lists and text as well as on forms, is paid for in steps, so the one budget
//! bounds both time and memory.

mod binding;
mod control;
mod convert;
mod eval;
mod lambda_list;
mod lists;
mod loops;
mod numbers;
mod operators;
mod places;
mod sequences;
#[cfg(test)]
mod tests;
mod text;
mod value;

use crate::{Diagnostic, ErrorKind, Form, Symbol};
use eval::{Exit, Frame, Interpreter};
use lambda_list::LambdaList;

/// The steps that all the macros of one shader may take.
pub(crate) const MAX_STEPS: u64 = 4_000_000;

/// What an expansion shares with the rest of the compilation.
pub(crate) struct Resources<'a> {
    /// How many symbols `gensym` has made.
    pub gensyms: &'a mut u32,
    /// What remains of [`MAX_STEPS`].
    pub steps_left: &'a mut u64,
    pub constant: &'a mut dyn FnMut(&Symbol) -> ConstantValue,
}

/// What a name that a macro does not bind is to it.
#[derive(Clone)]
pub(crate) enum ConstantValue {
    /// The value of a `defconstant`. An array, vector or matrix is a `#( ... )`.
    Literal(Form),
    /// A `defconstant` that holds a struct, for which macros have no value.
    Struct,
    Missing,
}

/// Refuses a `definition`, `name lambda-list body...`, of the wrong shape. It must not be empty.
pub(crate) fn check(definition: &[Form]) -> Result<(), Diagnostic> {
    parse(definition, &definition[0]).map(drop)
}

/// The form that `call` stands for, after one expansion by `definition`.
pub(crate) fn expand(
    definition: &[Form],
    call: &Form,
    context: &mut Resources,
) -> Result<Form, Diagnostic> {
    let (name, lambda_list) =
        parse(definition, call).map_err(|error| Diagnostic { span: call.span, ..error })?;
    let caller = call.list().and_then(<[Form]>::first).and_then(Form::symbol).unwrap_or(name);
    let context = Resources {
        gensyms: context.gensyms,
        steps_left: context.steps_left,
        constant: context.constant,
    };
    let mut interpreter = Interpreter::new(context, caller.home);
    let made_by = call.made_by.clone().unwrap_or_else(|| name.name.clone());
    let made = Form { made_by: Some(made_by), ..call.clone() };
    let result = run(&mut interpreter, name, &lambda_list, &definition[2..], call)
        .and_then(|value| interpreter.expansion(&value, &made));
    result.map_err(|exit| {
        let (kind, message) = explain(exit, &name.name);
        Diagnostic::new(kind, call.span, message)
    })
}

fn parse<'a>(
    definition: &'a [Form],
    place: &Form,
) -> Result<(&'a Symbol, LambdaList<'a>), Diagnostic> {
    let (Some(name), Some(list)) = (definition.first().and_then(Form::symbol), definition.get(1))
    else {
        let message = "a macro needs a name and a lambda list, as in (DEFMACRO TWICE (FORM) ...).";
        return Err(Diagnostic::new(ErrorKind::Syntax, place.span, message));
    };
    let lambda_list = LambdaList::parse(list).map_err(|(form, why)| {
        let message = format!("the lambda list of the macro {} is malformed: {why}.", name.name);
        Diagnostic::new(ErrorKind::Syntax, form.span, message)
    })?;
    Ok((name, lambda_list))
}

fn run<'a>(
    interpreter: &mut Interpreter<'a>,
    name: &'a Symbol,
    lambda_list: &LambdaList<'a>,
    body: &'a [Form],
    call: &'a Form,
) -> eval::Outcome<'a> {
    let whole = interpreter.argument(call)?;
    let arguments = interpreter.rest(&whole)?;
    let scope = interpreter.bind_list(lambda_list, whole, arguments, Frame::EMPTY)?;
    interpreter.in_block(&name.name, scope, |interpreter, scope| interpreter.progn(body, scope))
}

fn explain(exit: Exit, name: &str) -> (ErrorKind, String) {
    match exit {
        Exit::Mismatch(why) => {
            (ErrorKind::Syntax, format!("this call does not fit the macro {name}: {why}."))
        }
        Exit::Refused(text) => {
            (ErrorKind::Macro, format!("the macro {name} refuses this call: {text}"))
        }
        Exit::Limit(why) => (ErrorKind::Limit, format!("the macro {name} {why}.")),
        Exit::Failed(why, form) => {
            let place = form.map(|form| format!(" in {}", form.brief())).unwrap_or_default();
            (ErrorKind::Macro, format!("the macro {name} failed{place}: {why}."))
        }
        Exit::Return(_) => {
            (ErrorKind::Macro, format!("the macro {name} returned from a block that had ended."))
        }
    }
}
