//! The place of a race, as the source would name it.

use crate::tree::Body;
use crate::types::{Length, Type};
use clsl_ir::analysis::witness::{Place, Witness};
use clsl_ir::{Storage, Variable};

pub const AXES: [&str; 4] = ["X", "Y", "Z", "W"];

/// The parameter that a variable of the IR is a part or a view of.
pub fn root_name(variable: &Variable) -> &str {
    match variable.storage {
        Storage::Shared => variable.name.split('.').next().unwrap_or_default(),
        _ => &variable.name,
    }
}

/// One number alone, or several as a list.
pub fn tuple(numbers: &[impl ToString]) -> String {
    match numbers {
        [only] => only.to_string(),
        _ => format!("({})", Vec::from_iter(numbers.iter().map(ToString::to_string)).join(" ")),
    }
}

pub fn describe(body: &Body, variable: &Variable, witness: &Witness) -> String {
    let name = variable.name.to_uppercase();
    let binding = |number: u32| &body.signature.bindings[number as usize - 1];
    match (witness.place, variable.storage) {
        (Place::Texel(texel), Storage::Image(number)) => {
            format!("texel {} of {name}", tuple(&texel[..binding(number).image().0 as usize]))
        }
        (Place::Byte(byte), Storage::Buffer(number))
            if body.signature.shape_of(number - 1).is_some() =>
        {
            let (axes, element) = binding(number).variable.ty.axes();
            let (mut rest, mut indices) = (byte / element.size(), Vec::new());
            for axis in axes.iter().rev() {
                let length = match axis {
                    Length::Uniform(index) => {
                        let bytes = &witness.dispatch.uniforms
                            [body.signature.uniforms[*index as usize].1 as usize..];
                        bytes
                            .first_chunk()
                            .map_or(1, |word| u32::from_le_bytes(*word).max(1).into())
                    }
                    _ => axis.least(),
                };
                indices.insert(0, rest % length);
                rest /= length;
            }
            in_buffer(
                &element,
                byte % element.size(),
                format!("element {} of {name}", tuple(&indices)),
            )
        }
        (Place::Byte(byte), Storage::Buffer(number)) => {
            in_buffer(&binding(number).variable.ty, byte, name)
        }
        (Place::Element(element, component), _) => {
            in_shared(body, variable, element, component).unwrap_or(name)
        }
        _ => name,
    }
}

/// The array element or the slot at `byte` of `whole`, which has the type `ty`.
fn in_buffer(ty: &Type, byte: u64, whole: String) -> String {
    match ty {
        Type::Array(array) => {
            let size = array.element.size().max(1);
            in_buffer(&array.element, byte % size, format!("element {} of {whole}", byte / size))
        }
        Type::Struct(definition) => {
            match definition.fields.iter().rfind(|slot| slot.offset <= byte) {
                Some(slot) => in_buffer(
                    &slot.ty,
                    byte - slot.offset,
                    format!("slot {} of {whole}", slot.name),
                ),
                None => whole,
            }
        }
        Type::Number(_, shape) if shape.is_vector() && byte >= ty.alignment() => {
            format!("component {} of {whole}", AXES[(byte / ty.alignment()) as usize % AXES.len()])
        }
        _ => whole,
    }
}

/// A shared variable has a flat array for each leaf, which `variable` is one of.
fn in_shared(
    body: &Body,
    variable: &Variable,
    element: u64,
    component: Option<u64>,
) -> Option<String> {
    let (name, leaf) = body.signature.shared.iter().find_map(|shared| {
        let named = shared
            .ty
            .leaves()
            .into_iter()
            .map(|leaf| (format!("{}{}", shared.name, leaf.path), leaf));
        named.into_iter().find(|(name, _)| name.to_lowercase() == variable.name)
    })?;
    let pieces = u64::from(leaf.shape.count() / u32::from(variable.element.width));
    let component =
        component.or((leaf.shape.is_vector() && pieces > 1).then_some(element % pieces));
    let (mut rest, mut indices) = (element / pieces, Vec::new());
    // Along axes that `&constant`s size, the element is counted by rows.
    for axis in leaf.axes.iter().skip(1).rev() {
        let Length::Fixed(length) = axis else { break };
        indices.insert(0, rest % u64::from(*length));
        rest /= u64::from(*length);
    }
    indices.insert(0, rest);
    let whole =
        if leaf.axes.is_empty() { name } else { format!("element {} of {name}", tuple(&indices)) };
    Some(match component.filter(|_| leaf.shape.is_vector()) {
        Some(component) => format!("component {} of {whole}", AXES[component as usize]),
        None => whole,
    })
}
