//! What a name means: a local binding, else a library's definition, else a built-in.

use super::meaning::{Callee, Closure, Env};
use super::scope::Referent;
use super::{Call, Elaborator, Values, special};
use crate::names::{Global, Lookup, Namespace, Role};
use crate::{ErrorKind, Form, FormKind, ItemKind, LibraryId, Symbol, advice, builtins, limits};
use std::rc::Rc;

impl Elaborator<'_, '_> {
    /// A chain with one more name than `parent`.
    pub(super) fn extend(
        &mut self,
        parent: u32,
        name: &Form,
        referent: Referent,
        home: LibraryId,
    ) -> u32 {
        let Some(symbol) = name.symbol() else { return parent };
        if self.scopes.length(parent) >= limits::NAMES_IN_SCOPE {
            let message = format!(
                "more than {} names are in scope here. Move some into functions.",
                limits::NAMES_IN_SCOPE
            );
            self.typer().give_up::<()>(ErrorKind::Limit, name, message);
        }
        self.scopes.extend(parent, symbol, referent, home)
    }

    pub(super) fn with_variable(&mut self, env: Env, name: &Form, binding: Referent) -> Env {
        self.trace_binding(name, &binding);
        Env { variables: self.extend(env.variables, name, binding, env.home), ..env }
    }

    /// The outer `None` is a refusal, and the inner one a name that no library defines.
    pub(super) fn global(
        &mut self,
        namespace: Namespace,
        form: &Form,
        symbol: &Symbol,
    ) -> Option<Option<Global>> {
        match self.globals.names().lookup(namespace, symbol) {
            Lookup::Found(global) if self.globals.is_refused(global.item) => {
                self.reporter.already_refused()
            }
            Lookup::Found(global) => Some(Some(global)),
            Lookup::Missing => Some(None),
            Lookup::Clash(owners) => {
                let names: Vec<&str> = owners
                    .iter()
                    .filter_map(|owner| self.globals.names().library(*owner))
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
        if let Some(Referent::Callee(callee)) = self.scopes.find(env.functions, symbol) {
            return Some(Some(callee));
        }
        if let Some(global) = self.global(Namespace::Function, form, symbol)? {
            return self.global_callee(global, form).map(Some);
        }
        Some(self.built_in(symbol).or_else(|| {
            match self.scopes.find_introduced(env.functions, symbol) {
                Some(Referent::Callee(callee)) => Some(callee),
                _ => None,
            }
        }))
    }

    pub(super) fn global_callee(
        &mut self,
        Global { item, role }: Global,
        form: &Form,
    ) -> Option<Callee> {
        let definition = self.globals.names().form(item).clone();
        Some(match role {
            Role::Itself(ItemKind::Macro) => Callee::Macro(definition, 1),
            Role::Itself(_) => global_function(definition, item.0),
            Role::Constructor => Callee::Constructor(self.structure(item, form)?),
            Role::Accessor(field) => Callee::Accessor(self.structure(item, form)?, field),
        })
    }

    pub(super) fn built_in_form(&mut self, call: Call) -> Values {
        let (name, forms) = call.arguments.split_first()?;
        let Some(callee) =
            name.symbol().and_then(|symbol| self.built_in(symbol)).filter(Callee::is_function)
        else {
            return self.error(
                ErrorKind::UnknownName,
                name,
                format!("there is no built-in function named {}.", name.brief()),
            );
        };
        let (form, arguments) = (
            call.form.with_kind(FormKind::List(call.arguments.into())),
            self.arguments_for(&callee, forms, call.env),
        );
        self.invoke(
            &callee,
            call.env.activation,
            Call { form: &form, arguments: forms, ..call },
            arguments,
        )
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
        let definition = self.globals.prelude_function(&symbol.name)?;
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
