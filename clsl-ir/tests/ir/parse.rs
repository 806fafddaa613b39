//! Reads what the printer writes, and the lines that describe the shader around it.

use clsl_ir::*;
use std::collections::HashMap;

/// The program and its function. Lines that start with `;` are comments.
///
/// Beside what is printed, it takes `stage STAGE`, `cooperative`, `uniform-bytes N`, and for each
/// binding in turn `binding NAME ELEMENT-BYTES ACCESS [per-vertex | per-instance]`.
pub fn parse(text: &str) -> (Program, Function) {
    let lines =
        text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with(';'));
    let mut parser = Parser {
        lines: lines.rev().collect(),
        program: Program { cooperative: false, ..Program::foreign("parsed", Module::default()) },
        function: Function::default(),
        values: HashMap::new(),
        variables: HashMap::new(),
    };
    parser.function.workgroup_size = [parser.value("1"); 3];
    parser.function.body = parser.sequence().0;
    (parser.program, parser.function)
}

struct Parser<'a> {
    /// The next line is last.
    lines: Vec<&'a str>,
    program: Program,
    function: Function,
    values: HashMap<&'a str, Id>,
    variables: HashMap<&'a str, VariableId>,
}

impl<'a> Parser<'a> {
    /// The nodes up to a closing brace, and whether `else` follows it.
    fn sequence(&mut self) -> (Vec<Node>, bool) {
        let mut nodes = Vec::new();
        while let Some(line) = self.lines.pop() {
            let (first, rest) = line.split_once(' ').unwrap_or((line, ""));
            let words = Vec::from_iter(rest.split(' '));
            match first {
                "}" => return (nodes, !rest.is_empty()),
                "if" => {
                    let (test, (then, has_else)) = (self.value(words[0]), self.sequence());
                    let otherwise = if has_else { self.sequence().0 } else { Vec::new() };
                    nodes.push(Node::If { test, then, otherwise });
                }
                "block" => {
                    nodes.push(Node::Block { label: self.label(words[0]), body: self.sequence().0 })
                }
                "loop" => {
                    let (label, unroll) = (self.label(words[0]), words[1] == "unroll");
                    nodes.push(Node::Loop { label, unroll, site: None, body: self.sequence().0 });
                }
                "exit" => nodes.push(Node::Exit(self.label(rest))),
                "return" => nodes.push(Node::Return),
                "workgroup-size" => {
                    self.function.workgroup_size = self.list(rest).try_into().unwrap()
                }
                "stage" => {
                    self.program.stage =
                        if rest == "vertex" { Stage::Vertex } else { Stage::Fragment }
                }
                "cooperative" => self.program.cooperative = true,
                "uniform-bytes" => self.program.uniform_bytes = rest.parse().unwrap(),
                "binding" => self.binding(&words),
                _ if words[0].starts_with('@') && words[0].ends_with(':') => {
                    self.variable(first, rest)
                }
                _ => nodes.extend(self.instruction(line).map(Node::Do)),
            }
        }
        (nodes, false)
    }

    fn binding(&mut self, words: &[&str]) {
        let rate = words
            .get(3)
            .map(|&rate| if rate == "per-vertex" { Rate::Vertex } else { Rate::Instance });
        self.program.bindings.push(Binding {
            name: words[0].into(),
            resource: Resource::Buffer {
                element_size: words[1].parse().unwrap(),
                length: None,
                rate,
            },
            access: if words[2] == "read" { Access::Read } else { Access::ReadWrite },
            is_coherent: false,
        });
    }

    fn variable(&mut self, storage: &str, rest: &'a str) {
        let (name, rest) = rest.split_once(": ").unwrap();
        let (shape, contents) = rest.split_once(" = ").unwrap_or((rest, ""));
        let mut shape = shape.split(['[', ']']);
        let (element, length) =
            (ty(shape.next().unwrap()), shape.next().map(|length| self.value(length)));
        let (kind, number) = storage.split_once('.').unwrap_or((storage, "0"));
        let number = number.parse().unwrap();
        let storage = match kind {
            "local" => Storage::Local,
            "table" => Storage::Table,
            "shared" => Storage::Shared,
            "buffer" => Storage::Buffer(number),
            "image" => Storage::Image(number),
            "uniforms" => Storage::Uniforms,
            "uniform-block" => Storage::UniformBlock,
            "pushed-block" => Storage::PushedBlock,
            "input" => Storage::Input(number),
            "output" => Storage::Output(number),
            "position" => Storage::Position,
            "point-size" => Storage::PointSize,
            _ => panic!("`{kind}` is no storage"),
        };
        let mut variable =
            Variable::new(storage, element, length, name[1..].split('#').next().unwrap());
        variable.contents =
            self.list(contents).iter().map(|id| self.function.constant(*id).unwrap()).collect();
        self.variables.insert(name, VariableId(self.function.variables.len() as u32));
        self.function.variables.push(variable);
    }

    /// None for a line that declares a parameter or a specialized value.
    fn instruction(&mut self, line: &'a str) -> Option<Instruction> {
        let (result, action) = match line.split_once(" = ") {
            Some((result, action)) => (result.split_once(": "), action),
            None => (None, line),
        };
        let (keyword, rest) = action.split_once(' ').unwrap_or((action, ""));
        let action = if matches!(keyword, "precise" | "specialized") { rest } else { action };
        let (name, mut inputs) = action.split_once(' ').unwrap_or((action, ""));
        if keyword == "parameter" {
            self.define(result.unwrap(), Meaning::Parameter(rest.parse().unwrap()));
            return None;
        }
        let op: Op =
            name.parse().unwrap_or_else(|()| panic!("`{name}` is no operation, in `{line}`"));
        if let Op::RangeMark(_, name) = op {
            self.function
                .names
                .resize(self.function.names.len().max(name as usize + 1), "NAME".into());
        }
        let mut target = None;
        if inputs.starts_with('@') {
            let (pointer, rest) = inputs.split_once(", ").unwrap_or((inputs, ""));
            let mut parts = pointer.split(['[', ']']).filter(|part| !part.is_empty());
            let variable = self.variables[parts.next().unwrap()];
            let [element, component] =
                [(); 2].map(|()| parts.next().map(|index| self.value(index)));
            (target, inputs) = (Some(Pointer { variable, element, component }), rest);
        }
        let operands = self.list(inputs);
        if keyword == "specialized" {
            self.define(result.unwrap(), Meaning::Specialized(op, operands));
            return None;
        }
        let result = result.map(|result| self.define(result, Meaning::Computed));
        Some(Instruction {
            precise: keyword == "precise",
            ..Instruction::new(op, result, target, operands)
        })
    }

    fn define(&mut self, (name, type_name): (&'a str, &str), meaning: Meaning) -> Id {
        let id = Id(self.function.values.len() as u32);
        self.function.values.push(Value { ty: ty(type_name), meaning });
        self.values.insert(name, id);
        id
    }

    fn value(&mut self, text: &'a str) -> Id {
        if let Some(id) = self.values.get(text) {
            return *id;
        }
        let (number, type_name) = match text {
            "false" => ("0", "bool"),
            "true" => ("1", "bool"),
            _ => text.split_once(':').unwrap_or((text, "i32")),
        };
        let bits = match ty(type_name) {
            Ty { kind: Kind::Float, bits, .. } => float_bits(number.parse().unwrap(), bits),
            _ => number.parse().unwrap_or_else(|_| panic!("`{text}` is not defined")),
        };
        self.define((text, type_name), Meaning::Constant(bits))
    }

    fn list(&mut self, text: &'a str) -> Vec<Id> {
        text.split_terminator(", ").map(|each| self.value(each)).collect()
    }

    fn label(&mut self, text: &str) -> Label {
        let label = Label(text[1..].parse().unwrap());
        self.function.labels = self.function.labels.max(label.0 + 1);
        label
    }
}

fn ty(text: &str) -> Ty {
    if let Some((kind, _)) = MATRIX_KINDS.iter().find(|(_, name)| *name == text) {
        return Ty::matrix(*kind);
    }
    let (scalar, width) = text.split_once('x').unwrap_or((text, "1"));
    let kind = match &scalar[..1] {
        "b" => return Ty::BOOL.with_width(width.parse().unwrap()),
        "i" => Kind::Int,
        "s" => Kind::Signed,
        _ => Kind::Float,
    };
    Ty { kind, bits: scalar[1..].parse().unwrap(), width: width.parse().unwrap() }
}
