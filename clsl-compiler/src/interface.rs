//! All that a shader's Rust items rest on, as text, so that hot reload can tell when it has changed.

use crate::output::{DataType, Parameter, ParameterKind, Shader, Varying};
use crate::signature::ShaderVariable;
use crate::tree::Body;
use crate::types::Type;
use clsl_ir::{Access, Resource};

/// A line for each thing, which reads as a noun.
pub fn describe(shader: &Shader, body: &Body) -> String {
    let signature = &body.signature;
    let safety = if shader.is_unsafe { "an unsafe" } else { "a" };
    let mut lines = vec![format!("{safety} {:?} shader", shader.stage)];
    // Rust writes each plain uniform at its offset, which the words of a shape can move.
    if !signature.shapes.is_empty() {
        let offset = |it: &Parameter| {
            if let ParameterKind::Plain { offset, .. } = it.kind { Some(offset) } else { None }
        };
        lines.push(format!(
            "uniforms at bytes {:?}",
            Vec::from_iter(shader.parameters.iter().filter_map(offset))
        ));
    }
    let mut add = |ShaderVariable { name, ty }: &ShaderVariable, more: String| {
        lines.push(format!("({name} {}{more})", body.types.spell(ty)));
        add_structs(body, ty, &mut lines);
    };
    for (index, binding) in (0..).zip(&signature.bindings) {
        let more = match binding.resource {
            Resource::Image { kind, format } => format!("-{} :{format:?}", kind.suffix()),
            Resource::Texture { kind, compares } => {
                format!(" {}-{}", if compares { "shadow" } else { "texture" }, kind.suffix())
            }
            Resource::Buffer { rate: Some(rate), .. } => format!(" per {rate:?}"),
            _ if signature.shape_of(index).is_some() => " shaped".into(),
            _ => String::new(),
        };
        let access = match binding.access {
            Access::Read => "READ",
            Access::Write => "WRITE",
            Access::ReadWrite => "READ-WRITE",
        };
        add(&binding.variable, format!("{more} :{access}"));
    }
    signature.uniforms.iter().for_each(|(variable, _)| add(variable, String::new()));
    lines.extend(
        signature
            .constants
            .iter()
            .map(|it| format!("&CONSTANT ({} :{})", it.name, it.scalar.name())),
    );
    lines.extend(shader.varyings.iter().map(|Varying { name, ty, .. }| match name.is_empty() {
        true => format!("a varying {}", spell(ty)),
        false => format!("a varying ({name} {})", spell(ty)),
    }));
    lines.extend(shader.colors.iter().map(|ty| format!("a colour {}", spell(ty))));
    lines.join("\n").to_lowercase()
}

/// The definition of each struct in `ty`.
fn add_structs(body: &Body, ty: &Type, lines: &mut Vec<String>) {
    match ty {
        Type::Array(array) => add_structs(body, &array.element, lines),
        Type::Struct(definition) => {
            let slots = definition
                .fields
                .iter()
                .map(|it| format!(" ({} {})", it.name, body.types.spell(&it.ty)));
            let line = format!("(DEFSTRUCT {}{})", definition.name, String::from_iter(slots));
            // Two libraries may each have a struct of one name, so each use says which it is.
            let is_new = !lines.contains(&line);
            lines.push(line);
            definition
                .fields
                .iter()
                .filter(|_| is_new)
                .for_each(|it| add_structs(body, &it.ty, lines));
        }
        _ => {}
    }
}

/// A scalar or a vector.
fn spell(ty: &DataType) -> String {
    match ty {
        DataType::Scalar(scalar) => format!(":{}", scalar.name()),
        DataType::Array(element, length) => format!("(:VEC {} {length})", spell(element)),
        other => format!("{other:?}"),
    }
}
