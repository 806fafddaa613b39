//! What each new instruction takes from the forms around it: its origin, and the declarations in force.

use super::Draft;
use crate::tree::{Expansion, Modes, Origin, OriginId};
use crate::warning::Warnings;
use crate::{Form, Warning};
use std::mem::{replace, take};
use std::rc::Rc;

#[derive(Clone, Default)]
pub struct Surroundings {
    /// The call that is being expanded.
    caller: Option<OriginId>,
    /// The macro whose expansion is being elaborated.
    within: Option<Rc<str>>,
    modes: Modes,
}

/// A form whose declarations may allow warnings. As a Rust attribute does, an `allow` covers the
/// whole of the form that it heads, the first values of a `let` included.
#[must_use]
pub struct AllowScope {
    first_origin: usize,
    outer: Warnings,
}

impl Draft {
    pub fn origin(&mut self, form: &Form) -> OriginId {
        self.body.origins.push(Origin {
            form: form.clone(),
            caller: self.surroundings.caller,
            within: self.surroundings.within.clone(),
            allowed: Warnings::default(),
        });
        self.latest_origin()
    }

    pub fn latest_origin(&self) -> OriginId {
        OriginId(self.body.origins.len() as u32 - 1)
    }

    /// What to [`restore`](Self::restore) after any of the changes below.
    pub fn surroundings(&self) -> Surroundings {
        self.surroundings.clone()
    }

    pub fn restore(&mut self, outer: Surroundings) {
        self.surroundings = outer;
    }

    /// Goes into the function that `call` calls, and gives the call's origin.
    pub fn enter_call(&mut self, call: &Form) -> OriginId {
        let origin = self.origin(call);
        self.surroundings.caller = Some(origin);
        origin
    }

    /// Likewise for a constant's `name`. No declaration reaches into its definition.
    pub fn enter_constant(&mut self, name: &Form) -> OriginId {
        self.surroundings.modes = Modes::default();
        self.enter_call(name)
    }

    pub fn enter_macro(&mut self, name: Option<Rc<str>>) {
        self.surroundings.within = name;
    }

    /// Goes on as if no call or macro had led here.
    pub fn forget_callers(&mut self) {
        (self.surroundings.caller, self.surroundings.within) = (None, None);
    }

    pub fn modes(&self) -> Modes {
        self.surroundings.modes
    }

    pub fn modes_mut(&mut self) -> &mut Modes {
        &mut self.surroundings.modes
    }

    pub fn note_expansion(&mut self, expansion: Expansion) {
        self.body.expansions.push(expansion);
    }

    pub fn note_lent(&mut self, argument: &Form) {
        self.body.lent_arguments.insert(argument.span);
    }

    /// Notes whose code the expansion of `call` will be.
    pub fn note_macro_call(&mut self, definition: &Form, call: &Form) {
        if !self.body.is_own(definition) {
            self.body.imported_macro_calls.insert(call.span);
        }
    }

    pub fn open_allow_scope(&mut self) -> AllowScope {
        AllowScope { first_origin: self.body.origins.len(), outer: take(&mut self.allowed) }
    }

    pub fn allow(&mut self, warning: Warning) {
        self.allowed.insert(warning);
    }

    pub fn close_allow_scope(&mut self, scope: AllowScope) {
        let allowed = replace(&mut self.allowed, scope.outer);
        if allowed != Warnings::default() {
            for origin in &mut self.body.origins[scope.first_origin..] {
                origin.allowed = origin.allowed.union(allowed);
            }
        }
    }

    /// What is left belongs to the definition's own declarations, which cover all of it.
    pub(super) fn close_outermost_allow_scope(&mut self) {
        self.close_allow_scope(AllowScope { first_origin: 0, outer: Warnings::default() });
    }
}
