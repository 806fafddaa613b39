//! A cursor in a library, and what the names there mean.

use super::scope::{self, Local};
use crate::definitions::{self, Definition, Namespace, elements};
use clsl_compiler::{BuiltIn, Depth, Form, Request, Shaders, built_ins};
use clsl_source::{File, Origin, Place, Syntax, SyntaxKind, Workspace};
use std::rc::Rc;

pub struct Point {
    pub origin: Origin,
    pub syntax: Rc<Syntax>,
    pub at: usize,
    /// Every top-level name that can be used there.
    pub known: Vec<Definition>,
}

/// What a name stands for.
pub enum Referent<'a> {
    Local(Local<'a>),
    Global(&'a Definition),
    BuiltIn(BuiltIn),
}

/// The libraries that are written in `file`, and not those that it includes.
pub fn libraries(workspace: &mut Workspace, file: &File) -> Vec<(Origin, Rc<Syntax>)> {
    let origins = workspace.origins(file).into_iter();
    let all = origins.filter_map(|origin| Some((workspace.syntax(&origin).ok()?, origin)));
    all.filter(|(syntax, _)| syntax.file.path == file.path)
        .map(|(syntax, origin)| (origin, syntax))
        .collect()
}

impl Point {
    /// None in a file of Rust, outside clsl's macro calls.
    pub fn new(workspace: &mut Workspace, file: &File, at: usize) -> Option<Point> {
        let holds = |(_, syntax): &(Origin, Rc<Syntax>)| {
            syntax.kind != SyntaxKind::Include
                && (syntax.extent.start..=syntax.extent.end).contains(&at)
        };
        let (origin, syntax) = libraries(workspace, file).into_iter().find(holds)?;
        let known = definitions::visible(workspace, &origin, &syntax);
        Some(Point { origin, syntax, at, known })
    }

    /// The forms that hold it, outermost first.
    pub fn path(&self) -> Vec<&Form> {
        self.syntax.path_at(self.at)
    }

    pub fn locals(&self) -> Vec<Local<'_>> {
        scope::locals(&self.syntax, &self.path(), self.at, &self.known)
    }

    /// The list that the atom at the point heads.
    pub fn call(&self) -> Option<&Form> {
        let [.., list, atom] = self.path()[..] else { return None };
        std::ptr::eq(list.list()?.first()?, atom).then_some(list)
    }

    /// What the symbol at the point means.
    pub fn referent(&self) -> Option<Referent<'_>> {
        let form = *self.path().last()?;
        let (name, range) = (form.name()?, self.syntax.range(form));
        if let Some(local) = self.locals().into_iter().find(|local| std::ptr::eq(local.name, form))
        {
            return Some(Referent::Local(local));
        }
        let is_here = |Place { file, range: own }: &Place| {
            file.path == self.syntax.file.path && *own == range
        };
        if let Some(definition) = self.known.iter().find(|it| it.name == name && is_here(&it.place))
        {
            return Some(Referent::Global(definition));
        }
        let is_passed = matches!(self.path()[..], [.., list, _] if list.head() == Some("FUNCTION"));
        let order = match self.call().is_some() || is_passed {
            true => [Namespace::Function, Namespace::Variable, Namespace::Type],
            false => [Namespace::Variable, Namespace::Type, Namespace::Function],
        };
        order.into_iter().find_map(|namespace| self.look_up(name, namespace))
    }

    pub fn look_up(&self, name: &str, namespace: Namespace) -> Option<Referent<'_>> {
        let is_it = |local: &Local| {
            local.is_visible && local.namespace == namespace && local.name.name() == Some(name)
        };
        let global = || self.known.iter().find(|it| it.namespace == namespace && it.name == name);
        let built_in = || {
            let mut all = built_ins().into_iter().filter(|_| namespace == Namespace::Function);
            all.find(|it| it.name.eq_ignore_ascii_case(name))
        };
        let local = self.locals().into_iter().find(is_it).map(Referent::Local);
        local
            .or_else(|| global().map(Referent::Global))
            .or_else(|| built_in().map(Referent::BuiltIn))
    }

    /// A request for no more shaders than can tell of the forms at the point.
    pub fn request(&self, depth: Depth) -> Request {
        let shader =
            self.path().first().copied().filter(|form| form.head() == Some("DEFINE-SHADER"));
        let name = shader.and_then(|shader| elements(shader).get(1)?.name());
        Request {
            shaders: name.map_or(Shaders::All, |name| Shaders::Only(vec![name.into()])),
            depth,
        }
    }

    /// The library that the path in `:use` at the point names.
    pub fn import(&self, workspace: &mut Workspace) -> Option<Rc<Syntax>> {
        let mut imports = workspace.imports(&self.origin, &self.syntax).into_iter();
        let (_, import) =
            imports.find(|(place, _)| (place.range.start..=place.range.end).contains(&self.at))?;
        workspace.syntax(&import.ok()?).ok()
    }
}

impl Referent<'_> {
    /// For a function or macro, what follows its name in a call.
    pub fn parameters(&self, syntax: &Syntax) -> Vec<String> {
        match self {
            Referent::Local(local) => definitions::parameters(syntax, elements(local.entry).get(1)),
            Referent::Global(definition) => definition.parameters.clone(),
            Referent::BuiltIn(built_in) => words(&built_in.arguments),
        }
    }

    /// Its docstring, which is plain text.
    pub fn docstring(&self) -> Option<&str> {
        match self {
            Referent::Local(local) if local.namespace == Namespace::Function => {
                elements(local.entry).get(2)?.string()
            }
            Referent::Global(definition) => definition.doc(),
            _ => None,
        }
    }
}

/// Parts `a [b c] (d e) ...` at the spaces outside brackets. A `...` stays with what it repeats.
fn words(arguments: &str) -> Vec<String> {
    let (mut words, mut depth) = (Vec::<String>::new(), 0);
    for word in arguments.split_whitespace() {
        match words.last_mut().filter(|_| depth > 0 || word == "...") {
            Some(last) => last.extend([" ", word]),
            None => words.push(word.into()),
        }
        depth += word.matches(['(', '[']).count() as i32 - word.matches([')', ']']).count() as i32;
    }
    words
}
