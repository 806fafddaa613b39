//! Refusing a name that nothing defines: gathers what is in scope, for the advice.

use super::meaning::Env;
use super::scope::Referent;
use super::{Elaborator, Meaning, constant, special};

use crate::advice::{Known, Unknown};
use crate::names::{Lookup, Namespace, slots};
use crate::types::Type;
use crate::{ErrorKind, Form, Item, ItemKind, LibraryId, Symbol, builtins, prelude};

/// Advice goes through the whole library, so past this many mistakes in one there is none.
const MOST_ADVISED: usize = 200;

impl Elaborator<'_, '_> {
    pub(super) fn unknown_name<T>(
        &mut self,
        namespace: Namespace,
        form: &Form,
        symbol: &Symbol,
        env: Env,
    ) -> Option<T> {
        let names = self.globals.names();
        if names.has_broken_import(symbol.home) {
            return self.reporter.already_refused();
        }
        let (noun, advise): (_, fn(&Unknown) -> String) = match namespace {
            Namespace::Function => ("function", |unknown| unknown.as_function()),
            Namespace::Variable => ("variable", |unknown| unknown.as_variable()),
            Namespace::Type => ("type", |unknown| unknown.as_type()),
        };
        let advice = if self.reporter.diagnostics().len() < MOST_ADVISED {
            advise(&Unknown {
                form,
                definitions: self.definitions_around(form),
                known: self.known(symbol, env),
            })
        } else {
            String::new()
        };
        let owner = names.importers_of(namespace, symbol).first().and_then(|id| names.library(*id));
        let advice = owner.map_or(advice, |owner| {
            format!(
                " The library {} has one, but a name that starts with % is private.",
                owner.name
            )
        });
        let message = format!("there is no {noun} named {}.{advice}", symbol.name);
        self.error(ErrorKind::UnknownName, form, message)
    }

    /// The root library's top-level forms, if `form` is among them. An import's are not read for advice.
    pub(super) fn definitions_around(&self, form: &Form) -> Vec<&Form> {
        let items = &self.globals.names().libraries[0].items;
        let is_read = form.span.library == LibraryId::ROOT
            && self.reporter.diagnostics().len() < MOST_ADVISED;
        items.iter().filter(|_| is_read).map(Item::form).collect()
    }

    fn known(&self, symbol: &Symbol, env: Env) -> Known {
        let names = self.globals.names();
        let visible = |namespace| names.visible(namespace, symbol.home);
        let rows = builtins::TABLES.iter().flat_map(|(_, rows)| *rows);
        let specials = special::TABLES.iter().flat_map(|(_, rows)| *rows).map(|row| row.name);
        let built_in = rows.clone().map(|row| row.name).chain(specials);
        let mut known = Known {
            functions: visible(Namespace::Function),
            queries: rows
                .filter(|row| row.parameters.is_empty())
                .map(|row| row.name.into())
                .collect(),
            variables: visible(Namespace::Variable),
            structs: visible(Namespace::Type),
            slots: Vec::new(),
            type_before_dot: self.type_before_dot(symbol, env),
        };
        known.functions.extend(built_in.filter(|name| !name.starts_with('%')).map(String::from));
        known.functions.extend(prelude::names().chain(self.scopes.names_in(env.functions)));
        known.variables.extend(constant::given_names());
        known.variables.extend(self.scopes.names_in(env.variables));
        for name in &known.structs {
            let symbol = Symbol { name: name.as_str().into(), home: symbol.home };
            if let Lookup::Found(global) = names.lookup(Namespace::Type, &symbol) {
                let is_struct = names.item(global.item).kind == Some(ItemKind::Struct);
                let slots = if is_struct { slots(names.form(global.item)) } else { &[] };
                let slots = slots.iter().filter_map(Form::head);
                known.slots.extend(slots.map(|slot| (slot.into(), format!("{name}-{slot}"))));
            }
        }
        known.structs.extend(self.scopes.names_in(env.types));
        known
    }

    fn type_before_dot(&self, symbol: &Symbol, env: Env) -> Option<Type> {
        let base = Symbol { name: symbol.name.split_once('.')?.0.into(), home: symbol.home };
        match self.scopes.find(env.variables, &base)? {
            Referent::Meaning(Meaning::Place(place)) => Some(place.ty),
            _ => None,
        }
    }
}
