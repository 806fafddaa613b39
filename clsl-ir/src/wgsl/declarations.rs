//! All that stands around the body of `main`: directives, bindings, variables and the signature.

use super::expression::{Expression, type_name};
use super::module::{Dialect, Module, SAMPLERS, Slot, SlotKind};
use super::names::Names;
use super::writer::{Block, Writer};
use crate::analysis::{Constants, features};
use crate::code::*;
use crate::interface::{Features, Resource, Stage, hidden};

/// A block of more words than this is an array.
const MOST_FIELDS: u64 = 256;

impl Writer<'_> {
    /// Names every variable that is no local, so that parameters have the first choice.
    pub fn name_globals(&mut self) {
        for (id, variable) in self.used() {
            self.variables[id.0 as usize] = match variable.storage {
                Storage::Local => continue,
                Storage::Position => "stageOutputs.position".into(),
                Storage::Depth => "stageOutputs.depth".into(),
                Storage::Output(location) => format!("stageOutputs.location_{location}"),
                Storage::Table if variable.name.is_empty() => self.names.fresh("table"),
                _ => self.names.fresh(&variable.name),
            };
            if matches!(variable.storage, Storage::UniformBlock | Storage::PushedBlock) {
                self.name_fields(id);
            }
        }
        each_instruction(&self.function.body, &mut |instruction| {
            if let Some(Pointer { variable, .. }) = instruction.target
                && instruction.op.samples()
            {
                let name = format!("{} sampler", self.function.variable(variable).name);
                self.samplers.entry(variable).or_insert_with(|| self.names.fresh(&name));
            }
        });
    }

    /// Makes the block a struct, if its words are few and all named by constants. Unused words are
    /// fields too, since naga leaves `@size` out of its GLSL.
    fn name_fields(&mut self, block: VariableId) {
        let mut last = 0;
        each_instruction(&self.function.body, &mut |instruction| {
            let pointer = instruction.target.filter(|pointer| pointer.variable == block);
            last = last.max(pointer.and_then(|pointer| self.known(pointer.element?)).unwrap_or(0));
        });
        let length = self.array_length(self.function.variable(block));
        if Some(last) < length && last < MOST_FIELDS && !self.usage(block).is_indexed {
            let mut names = Names::default();
            self.fields =
                (0..=last as u32).map(|word| names.fresh(&self.word_name(word))).collect();
        }
    }

    fn word_name(&self, word: u32) -> String {
        let program = self.program;
        let first = if self.block == Block::Hidden { program.first_uniform_word() } else { 0 };
        if let Some(own) = word.checked_sub(first) {
            return if 4 * own < program.uniform_bytes {
                format!("word {own}")
            } else {
                "zero".into()
            };
        }
        if let Some(past) = word.checked_sub(hidden::HEADER_WORDS) {
            let mut buffers =
                program.bindings.iter().filter(|binding| binding.resource.is_buffer());
            let name = buffers.nth(past as usize / 2).map_or("", |binding| &binding.name);
            return format!("{name} {}", ["start", "length"][past as usize % 2]);
        }
        let axis = |first: u32| ["x", "y", "z"][(word - first) as usize];
        match word {
            hidden::LOG_TAG.. => "log tag".into(),
            hidden::INVOCATION_COUNT.. => {
                format!("invocation count {}", axis(hidden::INVOCATION_COUNT))
            }
            hidden::WORKGROUP_COUNT.. => {
                format!("workgroup count {}", axis(hidden::WORKGROUP_COUNT))
            }
            hidden::BASE_WORKGROUP.. => format!("base workgroup {}", axis(hidden::BASE_WORKGROUP)),
        }
    }

    /// The fields of the struct that a vertex or fragment shader returns.
    pub fn outputs(&self) -> Vec<String> {
        let field = |(_, variable): (VariableId, &Variable)| match variable.storage {
            Storage::Position => Some("@builtin(position) position: vec4<f32>".into()),
            Storage::Output(location) => {
                let name = format!("location_{location}");
                Some(self.located(location, &name, variable.element, Stage::Vertex))
            }
            Storage::Depth => Some("@builtin(frag_depth) depth: f32".into()),
            _ => None,
        };
        self.used().into_iter().filter_map(field).collect()
    }

    /// The whole module, once the body has been written.
    pub fn module(&self, dialect: Dialect) -> Module {
        let group = u32::from(self.program.stage == Stage::Fragment);
        let mut bindings =
            Vec::from_iter(self.used().into_iter().flat_map(|(id, _)| self.bindings(id)));
        bindings.sort_by_key(|(slot, _)| slot.binding);
        let bound = bindings
            .iter()
            .map(|(slot, text)| format!("@group({group}) @binding({}) {text};\n", slot.binding));
        let mut sections = vec![
            self.directives(dialect),
            self.block_struct(),
            structure("Outputs", &self.outputs()),
            bound.collect(),
            self.used().into_iter().filter_map(|(id, _)| self.own_variable(id)).collect(),
        ];
        sections.extend(self.helpers.values().cloned());
        sections.push(self.main());
        sections.retain(|section| !section.is_empty());
        let shared =
            self.used().into_iter().filter(|(_, variable)| variable.storage == Storage::Shared);
        Module {
            source: sections.join("\n"),
            group,
            slots: bindings.into_iter().map(|(slot, _)| slot).collect(),
            shared_bytes: shared
                .map(|(_, variable)| workgroup_bytes(variable, &self.constants))
                .sum(),
        }
    }

    fn directives(&self, dialect: Dialect) -> String {
        let needs = features(self.function, self.program);
        let subgroups = dialect == Dialect::Standard && needs.contains(Features::SUBGROUP_BASIC);
        let differentiates = self.program.stage == Stage::Fragment
            && self.function.any(|instruction| instruction.op.effect() == Effect::Meets);
        // The compiler has checked these uses, and knows more than WGSL does.
        let all = [
            (needs.contains(Features::FLOAT16), "enable f16;\n"),
            (needs.contains(Features::FLOAT64), "enable wgpu_f64;\n"),
            (subgroups, "enable subgroups;\ndiagnostic(off, subgroup_uniformity);\n"),
            (differentiates, "diagnostic(off, derivative_uniformity);\n"),
        ];
        all.into_iter().filter(|(is_needed, _)| *is_needed).map(|(_, text)| text).collect()
    }

    fn block_struct(&self) -> String {
        let fields = self.fields.iter().map(|name| format!("{name}: u32"));
        structure("Uniforms", &Vec::from_iter(fields))
    }

    /// The slots that a variable takes, each with its declaration.
    fn bindings(&self, id: VariableId) -> Vec<(Slot, String)> {
        let (variable, name) = (self.function.variable(id), &self.variables[id.0 as usize]);
        let (binding, kind, text) = match variable.storage {
            Storage::UniformBlock | Storage::PushedBlock => {
                let vectors = self.array_length(variable).unwrap_or(1).div_ceil(4) as u32;
                let array = format!("array<vec4<u32>, {vectors}>");
                let ty = if self.fields.is_empty() { &array } else { "Uniforms" };
                (
                    0,
                    SlotKind::Uniforms { bytes: 16 * vectors },
                    format!("var<uniform> {name}: {ty}"),
                )
            }
            Storage::Buffer(number) => {
                let (is_written, stride) = (self.usage(id).is_written, variable.element.bytes());
                let access = if is_written { "read_write" } else { "read" };
                let text =
                    format!("var<storage, {access}> {name}: array<{}>", self.element_type(id));
                (number, SlotKind::Buffer { is_written, stride }, text)
            }
            Storage::Image(number) => {
                let (kind, ty) = self.image_type(id);
                (number, kind, format!("var {name}: {ty}"))
            }
            _ => return Vec::new(),
        };
        let sampler = self.samplers.get(&id).map(|name| {
            let resource = self.program.binding(binding).map(|it| it.resource);
            let compares = matches!(resource, Some(Resource::Texture { compares: true, .. }));
            let kind = SlotKind::Sampler { texture: binding, compares };
            let ty = if compares { "sampler_comparison" } else { "sampler" };
            (Slot { binding: SAMPLERS + binding, kind }, format!("var {name}: {ty}"))
        });
        [(Slot { binding, kind }, text)].into_iter().chain(sampler).collect()
    }

    fn element_type(&self, id: VariableId) -> String {
        let usage = self.usage(id);
        let ty = type_name(self.function.variable(id).element, usage.is_signed);
        if usage.is_atomic { format!("atomic<{ty}>") } else { ty }
    }

    /// The declaration of a shared variable or a table.
    fn own_variable(&self, id: VariableId) -> Option<String> {
        let (variable, name) = (self.function.variable(id), &self.variables[id.0 as usize]);
        let ty = match self.array_length(variable) {
            Some(length) => format!("array<{}, {length}>", self.element_type(id)),
            None => self.element_type(id),
        };
        match variable.storage {
            Storage::Shared => Some(format!("var<workgroup> {name}: {ty};\n")),
            Storage::Table => {
                let literal =
                    |bits: &u64| Expression::literal(variable.element, *bits, false).text + ",";
                let literals = Vec::from_iter(variable.contents.iter().map(literal));
                let rows = Vec::from_iter(literals.chunks(8).map(|row| row.join(" ")));
                Some(format!("var<private> {name} = {ty}(\n    {}\n);\n", rows.join("\n    ")))
            }
            _ => None,
        }
    }

    /// An input or an output, which in a shader of `stage` is a varying. Integers that pass between
    /// the stages are not interpolated.
    fn located(&self, location: u32, name: &str, ty: Ty, stage: Stage) -> String {
        let is_flat = ty.kind != Kind::Float || self.program.is_flat(location);
        let flat = if self.program.stage == stage && is_flat { " @interpolate(flat)" } else { "" };
        format!("@location({location}){flat} {name}: {}", type_name(ty, false))
    }

    fn main(&self) -> String {
        let stage = match self.program.stage {
            Stage::Compute => {
                let [x, y, z] = self.function.workgroup_size.map(|id| self.constants.get(id));
                format!("@compute @workgroup_size({x}, {y}, {z})")
            }
            Stage::Vertex => "@vertex".into(),
            Stage::Fragment => "@fragment".into(),
        };
        let inputs = self.used().into_iter().filter_map(|(id, variable)| {
            let Storage::Input(location) = variable.storage else { return None };
            let name = &self.variables[id.0 as usize];
            Some(self.located(location, name, variable.element, Stage::Fragment))
        });
        let parameters = Vec::from_iter(inputs.chain(self.built_ins.iter().cloned()));
        let parameters = match &parameters[..] {
            [] | [_] => parameters.concat(),
            _ => format!("\n{}", listed(&parameters)),
        };
        let (result, start) = match self.outputs().is_empty() {
            true => ("", ""),
            false => (" -> Outputs", "    var stageOutputs: Outputs;\n"),
        };
        format!("{stage}\nfn main({parameters}){result} {{\n{start}{}}}\n", self.code)
    }
}

/// What WebGPU counts for a shared variable, in which each integer takes at least a word.
pub fn workgroup_bytes(Variable { element, length, .. }: &Variable, constants: &Constants) -> u64 {
    let bits = if element.kind == Kind::Int { element.bits.max(32) } else { element.bits };
    let length = length.map_or(1, |length| constants.get(length));
    (length * u64::from(Ty { bits, ..*element }.bytes())).next_multiple_of(16)
}

fn listed(items: &[String]) -> String {
    items.iter().map(|item| format!("    {item},\n")).collect()
}

fn structure(name: &str, fields: &[String]) -> String {
    if fields.is_empty() {
        String::new()
    } else {
        format!("struct {name} {{\n{}}}\n", listed(fields))
    }
}
