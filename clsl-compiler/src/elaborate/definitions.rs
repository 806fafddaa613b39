//! The root library's top-level forms: which are definitions, and in what order they are taken.

use super::{Elaborator, Globals};
use crate::names::ItemId;
use crate::report::Reporter;
use crate::{Diagnostic, ErrorKind, Form, Item, ItemKind, LibraryId, Warning, advice, macros};

/// A mistake is reported once, where it is first met. So what others depend on goes first, and a
/// function is checked alone only after the shaders, which know its arguments.
const ORDER: [ItemKind; 6] = [
    ItemKind::Macro,
    ItemKind::Type,
    ItemKind::Struct,
    ItemKind::Constant,
    ItemKind::Shader,
    ItemKind::Function,
];

/// The definitions to elaborate, in order. It refuses the other forms, but for `(:deny ...)`.
pub fn definitions(globals: &Globals, reporter: &mut Reporter) -> Vec<(ItemKind, ItemId)> {
    let Some(root) = globals.names().library(LibraryId::ROOT) else { return Vec::new() };
    let (repeats, mut definitions) = (globals.names().repeats(), Vec::new());
    for (index, item) in root.items.iter().enumerate() {
        if let Some([head, names @ ..]) = item.form().list()
            && head.keyword() == Some("DENY")
        {
            names.iter().for_each(|name| deny(name, reporter));
            continue;
        }
        let repeat = repeats.iter().find(|(other, _)| *other == index).map(|(_, name)| &**name);
        let refusal = refusal(item, repeat);
        // A struct whose accessor clashes is still a type that Rust code names.
        let is_still_type =
            item.kind == Some(ItemKind::Struct) && repeat.is_some_and(|name| *name != *item.name);
        if refusal.is_none() || is_still_type {
            definitions.extend(item.kind.map(|kind| (kind, (LibraryId::ROOT, index))));
        }
        refusal.into_iter().for_each(|refusal| reporter.add(refusal));
    }
    definitions.sort_by_key(|(kind, _)| ORDER.iter().position(|other| other == kind));
    definitions
}

fn deny(name: &Form, reporter: &mut Reporter) {
    match Warning::named(name, ":DENY") {
        Ok(warning) => reporter.deny_in_library(warning),
        Err(message) => reporter.add(Diagnostic::new(ErrorKind::UnknownName, name.span, message)),
    }
}

/// What is wrong with a top-level form, which may `repeat` a name that an earlier one defines.
fn refusal(item: &Item, repeat: Option<&str>) -> Option<Diagnostic> {
    let form = item.form();
    let syntax = |message| Diagnostic::new(ErrorKind::Syntax, form.span, message);
    let name = form.list().and_then(|parts| parts.get(1)).unwrap_or(form);
    let clash = |message| Diagnostic::new(ErrorKind::Clash, name.span, message);
    Some(match (item.kind, &*item.name) {
        (None, _) => syntax(format!(
            "{} cannot stand here. A library holds DEFCONSTANT, DEFSTRUCT, DEFTYPE, DEFUN, DEFMACRO and DEFINE-SHADER forms, and calls of macros that make those.{}",
            form.opening(),
            advice::forms::for_top_level(form)
        )),
        (_, "") => syntax(format!("{} needs a name, which is a symbol.", form.opening())),
        (_, "T" | "NIL") => clash(format!("{name} cannot be defined anew. Choose another name.")),
        _ => clash(format!("{} is defined twice in this library. Rename or remove one.", repeat?)),
    })
}

impl Elaborator<'_, '_> {
    /// Checks a `defmacro`'s shape, or a `deftype`'s. Its body is looked at only when it is called.
    pub fn check_macro(&mut self) {
        let definition = self.globals.names().form(self.item).list().unwrap_or_default();
        if let Err(diagnostic) = macros::check(&definition[1..]) {
            self.reporter.add(diagnostic);
            self.globals.refuse(self.item);
        }
    }
}
