//! A record of what each form stood for, which is kept only when a tool asks.

use super::scope::Referent;
use super::{Elaborator, Meaning};
use crate::output::Expanded;
use crate::tree::{OriginId, Root, ValueId};
use crate::types::{Shape, Type};
use crate::{Form, LibraryId, Span};

/// What was met in one definition.
#[derive(Default)]
pub struct Trace {
    pub sightings: Vec<Sighting>,
    pub expansions: Vec<Expanded>,
}

/// A form of the root library, in one expansion of the function that holds it.
pub struct Sighting {
    pub span: Span,
    pub ty: Type,
    pub holder: Holder,
}

/// What holds the value of a [`Sighting`].
#[derive(Clone, Copy)]
pub enum Holder {
    Value(ValueId),
    /// The next instruction that the same form makes, after this origin, to read a place. If there is
    /// none and the form names a variable, that.
    Reading(OriginId, Option<Root>),
    /// The variable that the form binds.
    Variable(Root),
    /// A `&constant`.
    Constant,
}

impl Elaborator<'_, '_> {
    pub(super) fn trace_value(&mut self, form: &Form, meaning: Option<&Meaning>) {
        if self.globals.trace.is_none() {
            return;
        }
        let latest = self.draft.latest_origin();
        let reading = |root| Holder::Reading(latest, form.symbol().map(|_| root));
        match meaning {
            Some(Meaning::Value(value)) => {
                self.sight(form, self.draft.type_of(*value), Holder::Value(*value))
            }
            Some(Meaning::Place(place)) => self.sight(form, place.ty.clone(), reading(place.root)),
            Some(Meaning::Swizzle(place, components)) => {
                let Some((scalar, _)) = place.ty.number() else { return };
                let ty = Type::Number(scalar, Shape::vector(components.len() as u32));
                self.sight(form, ty, reading(place.root))
            }
            _ => {}
        }
    }

    pub(super) fn trace_binding(&mut self, name: &Form, referent: &Referent) {
        match referent {
            _ if self.globals.trace.is_none() => {}
            Referent::Meaning(Meaning::Place(place)) => {
                self.sight(name, place.ty.clone(), Holder::Variable(place.root))
            }
            Referent::Meaning(meaning) => self.trace_value(name, Some(meaning)),
            Referent::Constant(id) => {
                let ty = Type::scalar(self.draft.signature().constants[*id as usize].scalar);
                self.sight(name, ty, Holder::Constant)
            }
            _ => {}
        }
    }

    pub(super) fn trace_expansion(&mut self, call: &Form, expansion: &Form) {
        if let Some(trace) = &mut self.globals.trace {
            trace.expansions.push(Expanded { call: call.clone(), expansion: expansion.clone() });
        }
    }

    fn sight(&mut self, form: &Form, ty: Type, holder: Holder) {
        // All that a macro makes has the span of its call.
        let is_written = form.span.library == LibraryId::ROOT && form.made_by.is_none();
        if let Some(trace) = self.globals.trace.as_mut().filter(|_| is_written) {
            trace.sightings.push(Sighting { span: form.span, ty, holder });
        }
    }
}
