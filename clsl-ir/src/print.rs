//! A function as text, for people and for tests. `docs/ir.md` describes it.
//!
//! Values, variables and labels are numbered in the order that they are met, and those that nothing
//! uses are left out. So two functions print alike if they do the same things in the same order.

use crate::code::*;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Write};

impl fmt::Display for Function {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut printer = Printer {
            function: self,
            head: String::new(),
            body: String::new(),
            values: BTreeMap::new(),
            variables: BTreeMap::new(),
            names: BTreeSet::new(),
            labels: BTreeMap::new(),
        };
        let size = printer.list(&self.workgroup_size);
        writeln!(printer.head, "workgroup-size {size}")?;
        printer.sequence(&self.body, 0)?;
        write!(formatter, "{}\n{}", printer.head, printer.body)
    }
}

struct Printer<'a> {
    function: &'a Function,
    /// The declarations.
    head: String,
    body: String,
    values: BTreeMap<Id, usize>,
    variables: BTreeMap<VariableId, String>,
    names: BTreeSet<String>,
    labels: BTreeMap<Label, usize>,
}

impl Printer<'_> {
    fn sequence(&mut self, nodes: &[Node], depth: usize) -> fmt::Result {
        let indent = "  ".repeat(depth);
        for node in nodes {
            let line = match node {
                Node::Do(instruction) => self.instruction(instruction),
                Node::If { test, .. } => format!("if {} {{", self.value(*test)),
                Node::Block { label, .. } => format!("block {} {{", self.label(*label)),
                Node::Loop { label, unroll, .. } => {
                    format!(
                        "loop {} {}{{",
                        self.label(*label),
                        if *unroll { "unroll " } else { "" }
                    )
                }
                Node::Exit(label) => format!("exit {}", self.label(*label)),
                Node::Return => "return".into(),
            };
            writeln!(self.body, "{indent}{line}")?;
            match node {
                Node::If { then, otherwise, .. } => {
                    self.sequence(then, depth + 1)?;
                    if !otherwise.is_empty() {
                        writeln!(self.body, "{indent}}} else {{")?;
                        self.sequence(otherwise, depth + 1)?;
                    }
                }
                Node::Block { body, .. } | Node::Loop { body, .. } => {
                    self.sequence(body, depth + 1)?
                }
                Node::Do(_) | Node::Exit(_) | Node::Return => continue,
            }
            writeln!(self.body, "{indent}}}")?;
        }
        Ok(())
    }

    fn instruction(&mut self, instruction: &Instruction) -> String {
        let mut inputs = Vec::from_iter(instruction.target.map(|pointer| self.pointer(pointer)));
        inputs.extend(instruction.operands.iter().map(|id| self.value(*id)));
        let precise = if instruction.precise { "precise " } else { "" };
        let action = format!("{precise}{} {}", instruction.op, inputs.join(", "));
        match instruction.result {
            Some(id) => format!("{} = {}", self.define(id), action.trim_end()),
            None => action.trim_end().into(),
        }
    }

    fn define(&mut self, id: Id) -> String {
        let number = self.values.len();
        self.values.insert(id, number);
        format!("%{number}: {}", self.function.ty(id))
    }

    fn value(&mut self, id: Id) -> String {
        let Value { ty, meaning } = self.function.value(id);
        if let Some(number) = self.values.get(&id) {
            return format!("%{number}");
        }
        let declared = match meaning {
            Meaning::Constant(bits) => return constant(*ty, *bits),
            Meaning::Parameter(number) => format!("parameter {number}"),
            Meaning::Specialized(op, operands) => {
                format!("specialized {op} {}", self.list(operands))
            }
            Meaning::Computed => return "%undefined".into(),
        };
        let name = self.define(id);
        self.head += &format!("{name} = {declared}\n");
        self.value(id)
    }

    fn list(&mut self, ids: &[Id]) -> String {
        Vec::from_iter(ids.iter().map(|id| self.value(*id))).join(", ")
    }

    fn pointer(&mut self, pointer: Pointer) -> String {
        let mut text = self.variable(pointer.variable);
        for index in pointer.element.into_iter().chain(pointer.component) {
            text += &format!("[{}]", self.value(index));
        }
        text
    }

    fn variable(&mut self, id: VariableId) -> String {
        if let Some(name) = self.variables.get(&id) {
            return name.clone();
        }
        let variable = self.function.variable(id);
        // A user's name may hold anything, and must not read as more than a name.
        let is_plain = |c: char| c.is_alphanumeric() || "-+*.%_".contains(c);
        let stem = variable.name.replace(|c| !is_plain(c), "_");
        let numbered = (1..).map(|number| format!("@{stem}#{number}"));
        let mut names = (!stem.is_empty()).then(|| format!("@{stem}")).into_iter().chain(numbered);
        let name = names.find(|name| !self.names.contains(name)).unwrap_or_default();
        let mut line = format!("{} {name}: {}", storage(variable.storage), variable.element);
        if let Some(length) = variable.length {
            line += &format!("[{}]", self.value(length));
        }
        if !variable.contents.is_empty() {
            let each = variable.contents.iter().map(|bits| constant(variable.element, *bits));
            line += &format!(" = {}", Vec::from_iter(each).join(", "));
        }
        self.head += &(line + "\n");
        self.names.insert(name.clone());
        self.variables.insert(id, name.clone());
        name
    }

    fn label(&mut self, label: Label) -> String {
        let next = self.labels.len();
        format!("'{}", self.labels.entry(label).or_insert(next))
    }
}

fn constant(ty: Ty, bits: u64) -> String {
    match ty.kind {
        Kind::Bool => (bits != 0).to_string(),
        Kind::Float if ty.bits == 64 => format!("{:?}:{ty}", f64::from_bits(bits)),
        Kind::Float => format!("{:?}:{ty}", float_value(bits, ty.bits) as f32),
        _ if ty == Ty::WORD => bits.to_string(),
        _ => format!("{bits}:{ty}"),
    }
}

fn storage(storage: Storage) -> String {
    match storage {
        Storage::Local => "local".into(),
        Storage::Table => "table".into(),
        Storage::Shared => "shared".into(),
        Storage::Buffer(binding) => format!("buffer.{binding}"),
        Storage::Image(binding) => format!("image.{binding}"),
        Storage::Uniforms => "uniforms".into(),
        Storage::UniformBlock => "uniform-block".into(),
        Storage::PushedBlock => "pushed-block".into(),
        Storage::Input(location) => format!("input.{location}"),
        Storage::Output(location) => format!("output.{location}"),
        Storage::Position => "position".into(),
        Storage::PointSize => "point-size".into(),
        Storage::Depth => "depth".into(),
    }
}
