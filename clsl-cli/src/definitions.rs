//! The top-level names that a library can use.

use clsl_compiler::{Depth, Form, FormKind, ItemKind, Request, Shaders};
use clsl_source::{Origin, Place, Syntax, SyntaxKind, Workspace};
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
    let mut definitions = made_in(workspace, origin, syntax);
    for import in workspace.imports(origin, syntax).into_iter().filter_map(|(_, it)| it.ok()) {
        if let Ok(syntax) = workspace.syntax(&import) {
            let all = made_in(workspace, &import, &syntax);
            definitions.extend(all.into_iter().filter(Definition::is_exported));
        }
    }
    definitions
}

/// A library's own definitions, with those that macros make. Only then is it compiled.
pub fn made_in(workspace: &mut Workspace, origin: &Origin, syntax: &Rc<Syntax>) -> Vec<Definition> {
    let is_call = |form: &Form| form.head().is_some_and(|head| ItemKind::of(head).is_none());
    if matches!(syntax.kind, SyntaxKind::Function(_)) || !syntax.forms.iter().any(is_call) {
        return written_in(syntax);
    }
    let request = Request { shaders: Shaders::Only(Vec::new()), depth: Depth::Facts };
    let build = workspace.compile(std::slice::from_ref(origin), &request);
    match build.as_ref().ok().and_then(|build| build.library(origin)) {
        Some(library) => among(syntax, &library.compiled.output.forms),
        None => written_in(syntax),
    }
}

pub fn written_in(syntax: &Rc<Syntax>) -> Vec<Definition> {
    among(syntax, &syntax.forms)
}

fn among(syntax: &Rc<Syntax>, forms: &[Form]) -> Vec<Definition> {
    let mut definitions = Vec::new();
    for form in forms {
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
    entries.iter().map(|entry| one_line(syntax, entry)).collect()
}

/// A form as it is written, or as a macro made it.
fn one_line(syntax: &Syntax, form: &Form) -> String {
    match syntax.text_of(form.span) {
        text if text.len() > LONGEST_PART => form.brief().to_lowercase(),
        _ if form.made_by.is_some() => form.to_string().to_lowercase(),
        text => text.split_whitespace().collect::<Vec<_>>().join(" "),
    }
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
        let shown = |part: &Form| one_line(&self.syntax, part);
        call(&format!("{head} {name}"), &Vec::from_iter(parts.map(shown)))
    }
}

/// A table of numbers would fill the screen.
const LONGEST_PART: usize = 1000;

/// Like `(name a b)`.
pub fn call(name: &str, parameters: &[String]) -> String {
    format!("({name}{})", String::from_iter(parameters.iter().flat_map(|it| [" ", it])))
}
