//! The compiler's one entry: each of the root library's definitions, in turn.

use crate::elaborate::{Context, Elaborator};
use crate::output::Output;
use crate::{Diagnostic, ErrorKind, ItemKind, Library, LibraryId, Location, Span, Warning, macros};

/// Compiles `libraries[0]`, which may use the others.
///
/// `locate` is asked only for the forms that a message or a device's report could name.
pub fn compile(libraries: &[Library], locate: &dyn Fn(Span) -> Location) -> Output {
    let mut output = Output::default();
    let Some(root) = libraries.first() else { return output };
    let mut context = Context::new(libraries, locate);
    let repeats = context.names.repeats();
    let mut items = Vec::new();
    for (index, item) in root.items.iter().enumerate() {
        let form = item.form();
        if let Some([head, names @ ..]) = form.list()
            && head.keyword() == Some("DENY")
        {
            for name in names {
                match Warning::named(name, ":DENY") {
                    Ok(warning) => context.denied.insert(warning),
                    Err(error) => context.report(error),
                }
            }
            continue;
        }
        let repeat = repeats.iter().find(|(repeated, _)| *repeated == index).map(|(_, name)| name);
        let (kind, message) = match (item.kind, repeat) {
            (None, _) => (
                ErrorKind::Syntax,
                format!(
                    "{} cannot stand here. A library holds DEFCONSTANT, DEFSTRUCT, DEFUN, DEFMACRO and DEFINE-SHADER forms.{}",
                    form.opening(),
                    crate::advice::forms::for_top_level(form)
                ),
            ),
            (Some(_), _) if item.name.is_empty() => {
                (ErrorKind::Syntax, format!("{} needs a name, which is a symbol.", form.opening()))
            }
            (Some(_), _) if matches!(&*item.name, "T" | "NIL") => (
                ErrorKind::Clash,
                format!("{} cannot be defined anew. Choose another name.", item.name),
            ),
            (Some(_), Some(name)) => (
                ErrorKind::Clash,
                format!("{name} is defined twice in this library. Rename or remove one."),
            ),
            (Some(kind), None) => {
                items.push((kind, index));
                continue;
            }
        };
        let named = form
            .list()
            .and_then(|parts| parts.get(1))
            .filter(|_| kind == ErrorKind::Clash)
            .unwrap_or(form);
        context.report(Diagnostic::new(kind, named.span, message));
        // A struct whose accessor clashes is still a type that Rust code names.
        if item.kind == Some(ItemKind::Struct) && repeat.is_some_and(|name| *name != item.name) {
            items.push((ItemKind::Struct, index));
        }
    }
    // A mistake is reported once, where it is first met. So what others depend on goes first, and
    // a function is checked alone only after the shaders, which know its arguments.
    for wanted in [
        ItemKind::Macro,
        ItemKind::Struct,
        ItemKind::Constant,
        ItemKind::Shader,
        ItemKind::Function,
    ] {
        for (_, index) in items.iter().filter(|(kind, _)| *kind == wanted) {
            let (item, name) = ((LibraryId::ROOT, *index), &root.items[*index].name);
            let subject = |what: &str| format!("{what} {name}");
            match wanted {
                ItemKind::Macro => {
                    if let Err(diagnostic) =
                        macros::check(&root.items[*index].form().list().unwrap_or_default()[1..])
                    {
                        context.report(diagnostic);
                        context.refused.insert(item);
                    }
                }
                ItemKind::Struct => output.structs.extend(
                    Elaborator::new(&mut context, subject("struct"), item).export_struct(item),
                ),
                ItemKind::Constant => output.constants.extend(
                    Elaborator::new(&mut context, subject("constant"), item).export_constant(item),
                ),
                ItemKind::Shader => output
                    .shaders
                    .push(Elaborator::new(&mut context, subject("shader"), item).shader(item)),
                ItemKind::Function => {
                    Elaborator::new(&mut context, subject("function"), item).check_function(item)
                }
            }
        }
    }
    output.diagnostics = context.diagnostics;
    output
}
