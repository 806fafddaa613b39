//! What an editor shows of a form: its type, and whether its value is uniform.

use crate::Span;
use crate::check::{self, Usage};
use crate::elaborate::{Holder, Sighting};
use crate::output::{Fact, Uniformity};
use crate::tree::{OriginId, Root, Tree, TreeOp, WriteSource, each_instruction};
use crate::types::Type;
use std::collections::BTreeMap;

/// What is known of the forms that were met in `tree`.
pub fn gather(tree: &Tree, sightings: Vec<Sighting>) -> Vec<Fact> {
    let (body, mut facts) = (&tree.body, Vec::new());
    // A function that is checked alone has no arguments, so nothing is known of how they vary.
    let is_shader = body.signature.stage.is_some();
    let variation = is_shader.then(|| Variation::of(tree));
    for Sighting { span, ty, holder } in sightings {
        let is_settled = ty.innermost_number().is_none_or(|var| body.types.class(var).is_single());
        if is_shader || is_settled {
            let variation = variation.as_ref().filter(|_| matches!(ty, Type::Number(..)));
            let uniformity = variation.and_then(|variation| variation.at(span, holder));
            facts.push(Fact { span, ty: body.types.spell(&ty), uniformity });
        }
    }
    facts
}

/// How far values differ: each one, those that a form reads, and those that a variable ever holds.
struct Variation {
    values: Vec<Option<Uniformity>>,
    forms: BTreeMap<(Span, OriginId), Option<Uniformity>>,
    variables: BTreeMap<Root, Option<Uniformity>>,
}

impl Variation {
    fn of(Tree { body, statements }: &Tree) -> Variation {
        let values = check::uniformities(body, statements, &Usage::of(body, statements));
        let (mut forms, mut variables) = (BTreeMap::new(), BTreeMap::new());
        let raise = |known: &mut Option<Uniformity>, other| *known = (*known).max(other);
        each_instruction(statements, &mut |instruction| {
            let result = instruction.results.first().and_then(|value| values[value.0 as usize]);
            match &instruction.op {
                TreeOp::Load { place, .. } => {
                    let origin = instruction.origin;
                    forms.insert((body.origin(origin).form.span, origin), result);
                    raise(variables.entry(place.root).or_default(), result)
                }
                TreeOp::Write { place, source: WriteSource::Value(value), .. } => {
                    raise(variables.entry(place.root).or_default(), values[value.0 as usize])
                }
                _ => {}
            }
        });
        Variation { values, forms, variables }
    }

    fn at(&self, span: Span, holder: Holder) -> Option<Uniformity> {
        match holder {
            Holder::Value(value) => self.values[value.0 as usize],
            Holder::Reading(after, variable) => {
                match self.forms.range((span, OriginId(after.0 + 1))..).next() {
                    Some(((own, _), uniformity)) if *own == span => *uniformity,
                    _ => self.at(span, Holder::Variable(variable?)),
                }
            }
            Holder::Constant | Holder::Variable(Root::Uniform(_)) => Some(Uniformity::Uniform),
            Holder::Variable(root) => *self.variables.get(&root)?,
        }
    }
}
