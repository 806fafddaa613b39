//! Lexical scopes, and what a name means in one.

use super::special::{self, Special};
use super::{Elaborator, Meaning};
use crate::builtins::{self, Primitive};
use crate::names::{Global, Lookup, Namespace, Role};
use crate::tree::Place;
use crate::types::Struct;
use crate::{ErrorKind, Form, ItemKind, LibraryId, Symbol, advice, limits, prelude};
use std::rc::Rc;

/// The names in scope at a form. Each chain is an index into the scopes, from 1, or 0 if it is empty.
#[derive(Clone, Copy)]
pub struct Env {
    pub variables: u32,
    pub functions: u32,
    pub blocks: u32,
    /// The expansion of a function that the form is written in, counted likewise.
    pub activation: u32,
    /// The library whose code this is.
    pub home: LibraryId,
    /// Whether indices are range-checked.
    pub is_checked: bool,
}

pub struct Scope {
    symbol: Symbol,
    /// Whether another library's macro bound it.
    is_introduced: bool,
    binding: Binding,
    parent: u32,
    length: u32,
}

#[derive(Clone)]
pub enum Binding {
    Meaning(Meaning),
    /// A variable, with the form that gave its first value, through which it can serve as a length.
    Variable(Place, Rc<(Form, Env)>),
    /// The `&constant` with this id.
    Constant(u32),
    SymbolMacro(Form),
    /// A loop's `into` variable, whose type its first use settles.
    Accumulator(usize),
    /// A loop's stepped variable, as `finally` sees it.
    Stepped,
    Callee(Callee),
    Block(usize),
}

/// What the head of a list can mean.
#[derive(Clone)]
pub enum Callee {
    Primitive(&'static Primitive),
    Special(&'static Special),
    Closure(Rc<Closure>),
    Supplied(Rc<super::supplied::Supplied>),
    /// A definition, and how many of its elements come before the macro's name.
    Macro(Form, usize),
    Constructor(Rc<Struct>),
    Accessor(Rc<Struct>, u32),
}

pub struct Closure {
    pub definition: Form,
    /// Where in the definition its parameter list is; its name, or `LAMBDA`, comes just before.
    pub parameters_at: usize,
    pub env: Env,
    pub is_global: bool,
}

impl Env {
    pub fn global(home: LibraryId) -> Env {
        Env { variables: 0, functions: 0, blocks: 0, activation: 0, home, is_checked: true }
    }
}

impl Elaborator<'_, '_> {
    /// A chain with one more name than `parent`.
    pub(super) fn extend(
        &mut self,
        parent: u32,
        name: &Form,
        binding: Binding,
        home: LibraryId,
    ) -> u32 {
        let Some(symbol) = name.symbol() else { return parent };
        let length =
            parent.checked_sub(1).map_or(0, |index| self.scopes[index as usize].length) + 1;
        if length > limits::NAMES_IN_SCOPE {
            self.give_up::<()>(
                ErrorKind::Limit,
                name,
                format!(
                    "more than {} names are in scope here. Move some into functions.",
                    limits::NAMES_IN_SCOPE
                ),
            );
        }
        self.scopes.push(Scope {
            symbol: symbol.clone(),
            is_introduced: symbol.home != home,
            binding,
            parent,
            length,
        });
        self.scopes.len() as u32
    }

    pub(super) fn with_variable(&mut self, env: Env, name: &Form, binding: Binding) -> Env {
        Env { variables: self.extend(env.variables, name, binding, env.home), ..env }
    }

    fn chain(&self, first: u32) -> impl Iterator<Item = &Scope> {
        let scope = |index: u32| self.scopes.get(index.checked_sub(1)? as usize);
        std::iter::successors(scope(first), move |inner| scope(inner.parent))
    }

    pub(super) fn names_in(&self, chain: u32) -> impl Iterator<Item = String> {
        self.chain(chain).map(|scope| scope.symbol.name.to_string())
    }

    /// A symbol from a macro's template sees only what its own library bound.
    pub(super) fn local_binding(&self, mut chain: u32, symbol: &Symbol) -> Option<Binding> {
        while chain > 0 {
            let scope = &self.scopes[chain as usize - 1];
            if scope.symbol.name.len() == symbol.name.len() && scope.symbol == *symbol {
                return Some(scope.binding.clone());
            }
            chain = scope.parent;
        }
        None
    }

    /// What another library's macro bound under this name, on purpose, for its user to refer to.
    pub(super) fn introduced_binding(&self, chain: u32, symbol: &Symbol) -> Option<Binding> {
        self.chain(chain)
            .find(|scope| scope.is_introduced && scope.symbol.name == symbol.name)
            .map(|scope| scope.binding.clone())
    }

    /// Blocks are found by name alone, so that `return` leaves a loop that any library's macro made.
    pub(super) fn block_binding(&self, chain: u32, name: &str) -> Option<usize> {
        match self.chain(chain).find(|scope| &*scope.symbol.name == name)?.binding {
            Binding::Block(index) => Some(index),
            _ => None,
        }
    }

    /// The outer `None` is a refusal, and the inner one a name that no library defines.
    pub(super) fn global(
        &mut self,
        namespace: Namespace,
        form: &Form,
        symbol: &Symbol,
    ) -> Option<Option<Global>> {
        match self.context.names.lookup(namespace, symbol) {
            Lookup::Found(global) if self.context.refused.contains(&global.item) => {
                self.already_refused()
            }
            Lookup::Found(global) => Some(Some(global)),
            Lookup::Missing => Some(None),
            Lookup::Clash(owners) => {
                let names: Vec<&str> = owners
                    .iter()
                    .filter_map(|owner| self.context.names.library(*owner))
                    .map(|library| &*library.name)
                    .collect();
                let (name, owners) = (&symbol.name, names.join(" and "));
                self.error(ErrorKind::Clash, form, format!("{name} could mean either of two things: the libraries {owners} each define it. Use only one of them here, or define your own {name}."))
            }
        }
    }

    /// What the symbol `form` means at the head of `call`.
    pub(super) fn callee(&mut self, form: &Form, call: &Form, env: Env) -> Option<Callee> {
        let Some(symbol) = form.symbol() else {
            return self.error(
                ErrorKind::Syntax,
                form,
                format!(
                    "{} stands where a function's name should.{}",
                    form.brief(),
                    advice::forms::for_head(call)
                ),
            );
        };
        self.find_callee(form, symbol, env)?
            .or_else(|| self.unknown_name(Namespace::Function, form, symbol, env))
    }

    /// As [`global`](Self::global), through every kind of function.
    pub(super) fn find_callee(
        &mut self,
        form: &Form,
        symbol: &Symbol,
        env: Env,
    ) -> Option<Option<Callee>> {
        if let Some(Binding::Callee(callee)) = self.local_binding(env.functions, symbol) {
            return Some(Some(callee));
        }
        if let Some(global) = self.global(Namespace::Function, form, symbol)? {
            return self.global_callee(global, form).map(Some);
        }
        Some(self.built_in(symbol).or_else(
            || match self.introduced_binding(env.functions, symbol) {
                Some(Binding::Callee(callee)) => Some(callee),
                _ => None,
            },
        ))
    }

    pub(super) fn global_callee(
        &mut self,
        Global { item, role }: Global,
        form: &Form,
    ) -> Option<Callee> {
        let definition = self.context.names.form(item).clone();
        Some(match role {
            Role::Itself(ItemKind::Macro) => Callee::Macro(definition, 1),
            Role::Itself(_) => global_function(definition, item.0),
            Role::Constructor => Callee::Constructor(self.structure(item, form)?),
            Role::Accessor(field) => Callee::Accessor(self.structure(item, form)?, field),
        })
    }

    fn built_in(&mut self, symbol: &Symbol) -> Option<Callee> {
        if symbol.name.starts_with('%') && symbol.home != LibraryId::PRELUDE {
            return None;
        }
        if let Some(callee) = special::find(&symbol.name)
            .map(Callee::Special)
            .or_else(|| builtins::find(&symbol.name).map(Callee::Primitive))
        {
            return Some(callee);
        }
        let definition = match self.context.prelude.get(&symbol.name) {
            Some(definition) => definition.clone(),
            None => prelude::find(&symbol.name)?,
        };
        self.context.prelude.insert(symbol.name.clone(), definition.clone());
        Some(global_function(definition, LibraryId::PRELUDE))
    }
}

fn global_function(definition: Form, home: LibraryId) -> Callee {
    Callee::Closure(Rc::new(Closure {
        definition,
        parameters_at: 2,
        env: Env::global(home),
        is_global: true,
    }))
}
