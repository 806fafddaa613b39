//! What an engine needs to know to run a shader, as JSON. `docs/command-line.md` lists the keys.

use crate::devices::spelt;
use crate::layout::Layout;
use crate::number::Number;
use crate::shaders::Compiled;
use clsl_compiler::output::{DataType, ParameterKind};
use clsl_ir::analysis::Constants;
use clsl_ir::passes::Quirks;
use clsl_ir::wgsl::{self, SlotKind};
use clsl_ir::{Access, AxisLength, Features, Id, Meaning, Rate, Resource, ShapedBinding, Stage};
use serde_json::{Value, json};

pub struct Description<'a> {
    shader: &'a Compiled<'a>,
    /// The constants' ids and bits, if they are written into the code.
    values: Option<Vec<(u32, u64)>>,
    quirks: Quirks,
    pub features: Features,
    set: u32,
    bindings: Vec<Value>,
}

impl<'a> Description<'a> {
    pub fn new(shader: &'a Compiled, values: &Option<Vec<(u32, u64)>>, quirks: Quirks) -> Self {
        let (features, set) = (shader.code.standalone.features, shader.shader.stage.set());
        Description {
            shader,
            values: values.clone(),
            quirks,
            features,
            set,
            bindings: bindings(shader),
        }
    }

    /// WGSL has only the bindings that its code uses, and has samplers apart from textures.
    pub fn bind_as_wgsl(&mut self, module: &wgsl::Module) {
        let entry = |slot: &wgsl::Slot| {
            let number = if let SlotKind::Sampler { texture, .. } = slot.kind {
                texture
            } else {
                slot.binding
            };
            let known = self.bindings.iter().find(|it| it["binding"] == number).cloned();
            let mut entry = known.unwrap_or_else(
                || json!({ "binding": number, "kind": "uniform-buffer", "fields": [] }),
            );
            match slot.kind {
                SlotKind::Uniforms { bytes } => entry["size"] = bytes.into(),
                SlotKind::Buffer { is_written, stride } => {
                    entry["access"] =
                        access(if is_written { Access::ReadWrite } else { Access::Read });
                    entry["least_size"] = stride.into();
                }
                SlotKind::Image { access: needed, .. } => entry["access"] = access(needed),
                SlotKind::Texture { .. } => {}
                SlotKind::Sampler { compares, .. } => {
                    let kind = if compares { "comparison-sampler" } else { "sampler" };
                    entry = json!({ "binding": slot.binding, "name": entry["name"], "kind": kind })
                }
            }
            entry
        };
        (self.set, self.bindings) = (module.group, module.slots.iter().map(entry).collect());
    }

    pub fn json(&self, file: &str) -> Value {
        let Compiled { shader, code, .. } = self.shader;
        let type_of = |ty: &DataType| type_json(&self.shader.layout(ty));
        let constants = (0..).zip(&code.program.constants).map(|(id, constant)| {
            let value = self.values.as_ref().map(|values| match Number::of_bits(values[id].1, constant.scalar.held_as()) {
                Number::Integer(value) => json!(value),
                Number::Float(value) => json!(value),
            });
            json!({ "id": id, "name": constant.name, "type": spelt(constant.scalar.name()), "value": value })
        });
        let inputs = shader.parameters.iter().filter_map(|parameter| match &parameter.kind {
            ParameterKind::VertexInput { element, rate } => {
                Some((&parameter.name.text, element, rate))
            }
            _ => None,
        });
        let inputs = inputs.enumerate().map(|(location, (name, element, rate))| {
            let rate = if *rate == Rate::Instance { "instance" } else { "vertex" };
            json!({ "location": location, "name": name.to_lowercase(), "type": type_of(element), "rate": rate })
        });
        json!({
            "name": self.shader.name(),
            "types": Value::from_iter(self.shader.types()),
            "doc": shader.doc,
            "file": file,
            "entry_point": "main",
            "stage": spelt(&format!("{:?}", shader.stage)),
            "workgroup_size": (shader.stage == Stage::Compute).then(|| self.workgroup_size()),
            "features": Vec::from_iter(self.features.iter_names().map(|it| spelt(it.0))),
            "quirks": Vec::from_iter(self.quirks.iter_names().map(|it| spelt(it.0))),
            "set": self.set,
            "bindings": self.bindings,
            "constants": Vec::from_iter(constants),
            "vertex_inputs": Vec::from_iter(inputs),
            "varyings": Vec::from_iter(shader.varyings.iter().map(|it| type_of(&it.ty))),
            "varying_names": Vec::from_iter(shader.varyings.iter().map(|it| (!it.name.is_empty()).then(|| it.name.to_lowercase()))),
            "color": shader.colors.first().map(type_of),
            "colors": Vec::from_iter(shader.colors.iter().map(type_of)),
            "depth": shader.gives_depth,
        })
    }

    /// Each side is a number, the name of the constant that it is, or null if constants compute it.
    fn workgroup_size(&self) -> Value {
        let program = &self.shader.code.program;
        let Some(function) = &program.function else { return Value::Null };
        let known = Constants::new(function, self.values.as_deref().unwrap_or_default());
        let side = |id: Id| match function.values[id.0 as usize].meaning {
            Meaning::Parameter(index) if self.values.is_none() => {
                json!(program.constants[index as usize].name)
            }
            Meaning::Specialized(..) if self.values.is_none() => Value::Null,
            _ => json!(known.get(id)),
        };
        json!(function.workgroup_size.map(side))
    }
}

fn bindings(compiled: &Compiled) -> Vec<Value> {
    let (program, mut fields, mut entries) = (&compiled.code.program, Vec::new(), Vec::new());
    for parameter in &compiled.shader.parameters {
        let (name, number) = (parameter.name.text.to_lowercase(), entries.len() as u32 + 1);
        let mut entry = match &parameter.kind {
            ParameterKind::Plain { ty, offset } => {
                fields.push(field_json(&name, *offset as usize, &compiled.layout(ty)));
                continue;
            }
            ParameterKind::Buffer { element, access: allowed }
            | ParameterKind::Shaped { element, access: allowed, .. } => {
                let element = compiled.layout(element);
                let length = match program.binding(number).map(|binding| binding.resource) {
                    Some(Resource::Buffer { length, .. }) => length,
                    _ => None,
                };
                json!({
                    "kind": "storage-buffer",
                    "access": access(*allowed),
                    "element": type_json(&element),
                    "stride": element.size(),
                    "length": length,
                    "shape": program.shapes.iter().find(|it| it.binding == number).map(shape_json),
                })
            }
            ParameterKind::Image { kind, format, access: allowed } => json!({
                "kind": "storage-image",
                "access": access(*allowed),
                "dimensions": kind.coordinates(),
                "view": kind.suffix(),
                "format": spelt(&format!("{format:?}")),
            }),
            ParameterKind::Texture { kind, compares } => {
                json!({ "kind": "texture", "view": kind.suffix(), "compares": compares })
            }
            ParameterKind::Constant(_)
            | ParameterKind::VertexInput { .. }
            | ParameterKind::Unknown => continue,
        };
        (entry["binding"], entry["name"]) = (number.into(), name.into());
        entries.push(entry);
    }
    let size = program.uniform_bytes;
    let uniforms = json!({ "binding": 0, "name": "uniforms", "kind": "uniform-buffer", "size": size, "fields": fields });
    (size > 0).then_some(uniforms).into_iter().chain(entries).collect()
}

/// Where among the uniforms each axis has its length and its stride.
fn shape_json(shape: &ShapedBinding) -> Value {
    let axis = |(stride_word, axis): (u32, &AxisLength)| match axis {
        AxisLength::Fixed(length) => json!({ "length": length, "stride_offset": 4 * stride_word }),
        AxisLength::Given { word, name } => {
            let name = Some(name).filter(|name| !name.is_empty());
            json!({ "name": name, "length_offset": 4 * word, "stride_offset": 4 * stride_word })
        }
    };
    (shape.first_stride_word..).zip(&shape.axes).map(axis).collect()
}

fn access(access: Access) -> Value {
    json!(match access {
        Access::Read => "read",
        Access::Write => "write",
        Access::ReadWrite => "read-write",
    })
}

fn field_json(name: &str, offset: usize, layout: &Layout) -> Value {
    json!({ "name": name, "offset": offset, "size": layout.size(), "type": type_json(layout) })
}

fn type_json(layout: &Layout) -> Value {
    match layout {
        Layout::Scalar(scalar) => spelt(scalar.name()).into(),
        Layout::Array(element, length) => {
            json!({ "element": type_json(element), "length": length })
        }
        Layout::Struct { name, size, fields } => {
            let fields =
                fields.iter().map(|field| field_json(&field.name, field.offset, &field.layout));
            json!({ "struct": name, "size": size, "fields": Vec::from_iter(fields) })
        }
    }
}
