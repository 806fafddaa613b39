//! The top-level names that a library can use, found from the source alone.

use clsl_compiler::{Form, FormKind};
use clsl_source::{Origin, Place, Syntax, Workspace};
use std::rc::Rc;

/// As in the compiler, a name may mean one thing in each.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Namespace {
    Function,
    Variable,
    Type,
    Shader,
}

/// A name that a top-level form defines.
pub struct Definition {
    /// In upper case.
    pub name: String,
    pub namespace: Namespace,
    pub syntax: Rc<Syntax>,
    /// The whole top-level form.
    pub form: Form,
    /// Where the name comes from.
    pub place: Place,
    /// For a function or macro, what follows its name in a call.
    pub parameters: Vec<String>,
}

/// A library's own definitions, and then the public ones of its imports.
pub fn visible(workspace: &mut Workspace, origin: &Origin, syntax: &Rc<Syntax>) -> Vec<Definition> {
    let mut definitions = own(syntax);
    for (_, import) in workspace.imports(origin, syntax) {
        if let Ok(import) = import.and_then(|import| workspace.syntax(&import)) {
            definitions.extend(own(&import).into_iter().filter(Definition::is_exported));
        }
    }
    definitions
}

pub fn own(syntax: &Rc<Syntax>) -> Vec<Definition> {
    let mut definitions = Vec::new();
    for form in &syntax.forms {
        let Some([head, name_form, rest @ ..]) = form.list() else { continue };
        let Some(name) = name_form.name() else { continue };
        let mut define = |name: String, namespace, at: &Form, parameters| {
            let (place, syntax, form) = (syntax.place(at.span), syntax.clone(), form.clone());
            definitions.push(Definition { name, namespace, syntax, form, place, parameters });
        };
        match head.name().unwrap_or_default() {
            "DEFUN" | "DEFMACRO" => define(
                name.into(),
                Namespace::Function,
                name_form,
                parameters(syntax, rest.first()),
            ),
            "DEFCONSTANT" => define(name.into(), Namespace::Variable, name_form, Vec::new()),
            "DEFTYPE" => define(name.into(), Namespace::Type, name_form, Vec::new()),
            "DEFINE-SHADER" => define(name.into(), Namespace::Shader, name_form, Vec::new()),
            "DEFSTRUCT" => {
                define(name.into(), Namespace::Type, name_form, Vec::new());
                let slots =
                    || rest.iter().filter_map(|slot| Some((slot.head()?, &slot.list()?[0])));
                let keys = slots().map(|(slot, _)| format!("[:{} value]", slot.to_lowercase()));
                let (privacy, bare) = name.split_at(usize::from(name.starts_with('%')));
                define(
                    format!("{privacy}MAKE-{bare}"),
                    Namespace::Function,
                    name_form,
                    keys.collect(),
                );
                for (slot, at) in slots() {
                    define(
                        format!("{name}-{slot}"),
                        Namespace::Function,
                        at,
                        vec![bare.to_lowercase()],
                    );
                }
            }
            _ => {}
        }
    }
    definitions
}

/// Each entry of a lambda list, on one line.
pub fn parameters(syntax: &Syntax, list: Option<&Form>) -> Vec<String> {
    let entries = list.and_then(Form::list).unwrap_or_default();
    entries.iter().map(|entry| one_line(syntax.text_of(entry.span))).collect()
}

pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The elements of a list or a vector.
pub fn elements(form: &Form) -> &[Form] {
    match &form.kind {
        FormKind::List(elements) | FormKind::Vector(elements) => elements,
        _ => &[],
    }
}

/// How many arguments of a macro with this lambda list come before its `&body`, if it has one.
pub fn before_body(lambda_list: &Form) -> Option<usize> {
    let entries = lambda_list.list()?;
    let before = &entries[..entries.iter().position(|entry| entry.name() == Some("&BODY"))?];
    let is_marker = |entry: &&Form| entry.name().is_some_and(|name| name.starts_with('&'));
    let wholes = before.iter().filter(|entry| entry.name() == Some("&WHOLE")).count();
    Some((before.len() - before.iter().filter(is_marker).count()).saturating_sub(wholes))
}

impl Definition {
    pub fn is_exported(&self) -> bool {
        !self.name.starts_with('%') && self.namespace != Namespace::Shader
    }

    pub fn is_macro(&self) -> bool {
        self.form.head() == Some("DEFMACRO")
    }

    /// If it is a macro with a `&body`, how many arguments come before that.
    pub fn before_body(&self) -> Option<usize> {
        before_body(elements(&self.form).get(2).filter(|_| self.is_macro())?)
    }

    pub fn doc(&self) -> Option<&str> {
        let index = match self.form.head()? {
            "DEFSTRUCT" => 2,
            "DEFINE-SHADER" => 4,
            _ => 3,
        };
        elements(&self.form).get(index)?.string()
    }

    /// A call of a function, or else the definition without its doc and its body.
    pub fn summary(&self) -> String {
        let (name, parts) = (self.name.to_lowercase(), &elements(&self.form)[2..]);
        let (head, count) = match self.namespace {
            Namespace::Function => return call(&name, &self.parameters),
            Namespace::Shader => ("define-shader".into(), 2),
            _ => (self.form.head().unwrap_or_default().to_lowercase(), parts.len()),
        };
        let parts = parts.iter().take(count).filter(|part| part.string().is_none());
        let shown = |part: &Form| match self.syntax.text_of(part.span) {
            text if text.len() > LONGEST_PART => part.brief().to_lowercase(),
            text => one_line(text),
        };
        call(&format!("{head} {name}"), &Vec::from_iter(parts.map(shown)))
    }
}

/// A table of numbers would fill the screen.
const LONGEST_PART: usize = 1000;

/// Like `(name a b)`.
pub fn call(name: &str, parameters: &[String]) -> String {
    format!("({name}{})", String::from_iter(parameters.iter().flat_map(|it| [" ", it])))
}
