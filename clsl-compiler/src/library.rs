//! The compiler's input: libraries of top-level forms.

use crate::{Form, LibraryId};
use std::cell::LazyCell;
use std::rc::Rc;

/// The forms of one `define_library!`, `include_library!` or `define_shader!`.
#[derive(Default)]
pub struct Library {
    /// What messages call it.
    pub name: String,
    /// The libraries that it names in `:use`.
    pub imports: Vec<LibraryId>,
    /// Its top-level forms. An import's `define-shader`s may be left out.
    pub items: Vec<Item>,
    /// Whether Rust's `unsafe` stands before its name, which lets its shaders say `:unsafe t`.
    pub is_unsafe: bool,
    /// Whether it has reported errors of its own, which its importers then do not repeat.
    pub is_broken: bool,
}

/// A top-level form, which need not be read until it is used.
pub struct Item {
    /// What it defines, unless it is no definition.
    pub kind: Option<ItemKind>,
    /// The name that it defines; empty if it has none.
    pub name: Rc<str>,
    form: LazyCell<Form, Box<dyn FnOnce() -> Form>>,
}

/// The kinds of definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ItemKind {
    /// `defconstant`.
    Constant,
    /// `defstruct`.
    Struct,
    /// `deftype`.
    Type,
    /// `defun`.
    Function,
    /// `defmacro`.
    Macro,
    /// `define-shader`.
    Shader,
}

impl ItemKind {
    /// What messages call a definition of this kind.
    pub(crate) fn noun(self) -> &'static str {
        match self {
            ItemKind::Constant => "constant",
            ItemKind::Struct => "struct",
            ItemKind::Type => "type",
            ItemKind::Function => "function",
            ItemKind::Macro => "macro",
            ItemKind::Shader => "shader",
        }
    }

    /// The kind of a form that starts with the symbol `head`.
    pub fn of(head: &str) -> Option<ItemKind> {
        Some(match head {
            "DEFCONSTANT" => ItemKind::Constant,
            "DEFSTRUCT" => ItemKind::Struct,
            "DEFTYPE" => ItemKind::Type,
            "DEFUN" => ItemKind::Function,
            "DEFMACRO" => ItemKind::Macro,
            "DEFINE-SHADER" => ItemKind::Shader,
            _ => return None,
        })
    }
}

impl Item {
    /// An item that is already read.
    pub fn new(form: Form) -> Item {
        let kind = form.head().and_then(ItemKind::of);
        let name = form.list().and_then(|parts| parts.get(1)?.name()).unwrap_or("").into();
        Item::lazy(kind, name, move || form)
    }

    /// An item that `read` gives when it is first needed.
    pub fn lazy(
        kind: Option<ItemKind>,
        name: Rc<str>,
        read: impl FnOnce() -> Form + 'static,
    ) -> Item {
        Item { kind, name, form: LazyCell::new(Box::new(read)) }
    }

    /// The whole form.
    pub fn form(&self) -> &Form {
        &self.form
    }
}
