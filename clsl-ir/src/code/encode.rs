//! A function as few bytes, since every shader carries one into the user's binary.
//!
//! Numbers take seven bits a byte. Values are numbered in the order that they are met, and an
//! operand is the distance back to its value. A distance of 0 is followed by a new constant or
//! specialized value, so those that nothing uses are left out.

use super::function::*;
use super::op::{Op, Slot};
use super::ty::{Kind, MATRIX_KINDS, Ty};
use nanoserde::{DeBin, DeBinErr, SerBin};

/// A node's first byte. An instruction's has its flags added.
const END: u8 = 0;
const IF: u8 = 1;
const BLOCK: u8 = 2;
const LOOP: u8 = 3;
const EXIT: u8 = 4;
const RETURN: u8 = 5;
const INSTRUCTION: u8 = 0x80;
const PRECISE: u8 = 1;
const TARGET: u8 = 2;
const ELEMENT: u8 = 4;
const COMPONENT: u8 = 8;
const SITE: u8 = 16;
const NAME: u8 = 32;

const KINDS: [Kind; 4] = [Kind::Bool, Kind::Int, Kind::Signed, Kind::Float];
/// The byte of the first type that is a matrix.
const MATRIX: u8 = 0x80;

impl SerBin for Function {
    fn ser_bin(&self, output: &mut Vec<u8>) {
        let mut encoder = Encoder {
            function: self,
            output,
            numbers: vec![0; self.values.len()],
            count: 0,
            variables: vec![0; self.variables.len()],
            variable_count: 0,
        };
        encoder.function();
    }
}

impl DeBin for Function {
    fn de_bin(offset: &mut usize, bytes: &[u8]) -> Result<Function, DeBinErr> {
        let mut decoder = Decoder { function: Function::default(), offset, bytes };
        match decoder.function() {
            Some(()) => Ok(decoder.function),
            None => Err(DeBinErr::new(*decoder.offset, 1, bytes.len())),
        }
    }
}

struct Encoder<'a> {
    function: &'a Function,
    output: &'a mut Vec<u8>,
    /// The place of each value, and of each variable, in the order met: from 1, or 0 before that.
    numbers: Vec<u32>,
    count: u32,
    variables: Vec<u32>,
    variable_count: u32,
}

impl Encoder<'_> {
    fn function(&mut self) {
        let function = self.function;
        self.number(function.labels.into());
        function.names.ser_bin(self.output);
        self.output.push(function.unrolled_turns.is_some().into());
        for id in function.workgroup_size.iter().chain(&function.unrolled_turns) {
            self.operand(*id);
        }
        self.sequence(&function.body);
    }

    fn number(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.output.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.output.push(number as u8);
    }

    fn text(&mut self, text: &str) {
        self.number(text.len() as u64);
        self.output.extend(text.as_bytes());
    }

    fn ty(&mut self, ty: Ty) {
        self.output.push(match (ty.kind as u8).checked_sub(Kind::Tile as u8) {
            Some(index) => MATRIX + index,
            None => (ty.kind as u8) << 5 | (ty.bits.ilog2() as u8) << 2 | (ty.width - 1),
        });
    }

    fn define(&mut self, id: Id) {
        self.count += 1;
        self.numbers[id.0 as usize] = self.count;
        self.ty(self.function.ty(id));
    }

    fn operand(&mut self, wanted: Id) {
        if self.numbers[wanted.0 as usize] == 0 {
            // A chain of specialized operations can be too long to recurse along.
            let mut pending = vec![wanted];
            while let Some(&id) = pending.last() {
                let meaning = &self.function.value(id).meaning;
                let inputs =
                    if let Meaning::Specialized(_, ids) = meaning { &ids[..] } else { &[] };
                match inputs.iter().find(|input| self.numbers[input.0 as usize] == 0) {
                    Some(input) => pending.push(*input),
                    None => {
                        self.declare(id, meaning);
                        pending.pop();
                    }
                }
            }
        }
        self.number((self.count + 1 - self.numbers[wanted.0 as usize]).into());
    }

    fn declare(&mut self, id: Id, meaning: &Meaning) {
        self.output.push(0);
        match meaning {
            Meaning::Constant(bits) => {
                self.output.push(0);
                self.number(*bits);
            }
            Meaning::Parameter(number) => {
                self.output.push(1);
                self.number((*number).into());
            }
            Meaning::Specialized(op, operands) => {
                self.output.push(2);
                op.ser_bin(self.output);
                operands.iter().for_each(|operand| self.operand(*operand));
            }
            Meaning::Computed => unreachable!("an instruction comes before its uses"),
        }
        self.define(id);
    }

    fn variable(&mut self, id: VariableId) {
        let number = self.variables[id.0 as usize];
        self.number(number.into());
        if number != 0 {
            return;
        }
        self.variable_count += 1;
        self.variables[id.0 as usize] = self.variable_count;
        let variable = self.function.variable(id);
        variable.storage.ser_bin(self.output);
        self.ty(variable.element);
        self.output.push(variable.length.is_some().into());
        if let Some(length) = variable.length {
            self.operand(length);
        }
        self.text(&variable.name);
        self.number(variable.contents.len() as u64);
        variable.contents.iter().for_each(|bits| self.number(*bits));
    }

    fn sequence(&mut self, nodes: &[Node]) {
        for node in nodes {
            self.node(node);
        }
        self.output.push(END);
    }

    fn node(&mut self, node: &Node) {
        match node {
            Node::Do(instruction) => self.instruction(instruction),
            Node::If { test, then, otherwise } => {
                self.output.push(IF);
                self.operand(*test);
                self.sequence(then);
                self.sequence(otherwise);
            }
            Node::Block { label, body } => {
                self.output.push(BLOCK);
                self.number(label.0.into());
                self.sequence(body);
            }
            Node::Loop { label, body, unroll, site } => {
                self.output.extend([LOOP, (*unroll).into()]);
                self.number(label.0.into());
                self.number(site.map_or(0, |site| u64::from(site) + 1));
                self.sequence(body);
            }
            Node::Exit(label) => {
                self.output.push(EXIT);
                self.number(label.0.into());
            }
            Node::Return => self.output.push(RETURN),
        }
    }

    fn instruction(&mut self, instruction: &Instruction) {
        let Instruction { op, result, target, operands, precise, site } = instruction;
        let start = self.output.len();
        let mut first = if *precise { INSTRUCTION | PRECISE } else { INSTRUCTION };
        self.output.push(first);
        op.ser_bin(self.output);
        if let Some(site) = site {
            first |= SITE;
            self.number((*site).into());
        }
        if let Some(pointer) = target {
            first |= TARGET;
            self.variable(pointer.variable);
            for (flag, index) in [(ELEMENT, pointer.element), (COMPONENT, pointer.component)] {
                if let Some(index) = index {
                    first |= flag;
                    self.operand(index);
                }
            }
        }
        self.output[start] = first;
        if matches!(op, Op::Construct) {
            self.output.push(operands.len() as u8);
        }
        for operand in operands {
            self.operand(*operand);
        }
        if let Some(result) = result {
            self.define(*result);
            if let Some(name) = self.function.value_names.get(result) {
                self.output[start] |= NAME;
                self.text(name);
            }
        }
    }
}

struct Decoder<'a> {
    function: Function,
    offset: &'a mut usize,
    bytes: &'a [u8],
}

impl Decoder<'_> {
    fn function(&mut self) -> Option<()> {
        self.function.labels = self.word()?;
        self.function.names = self.derived()?;
        let is_counted = self.byte()? != 0;
        self.function.workgroup_size = [self.operand()?, self.operand()?, self.operand()?];
        self.function.unrolled_turns = self.operand_if(is_counted)?;
        self.function.body = self.sequence()?;
        Some(())
    }

    fn derived<T: DeBin>(&mut self) -> Option<T> {
        T::de_bin(self.offset, self.bytes).ok()
    }

    fn byte(&mut self) -> Option<u8> {
        *self.offset += 1;
        self.bytes.get(*self.offset - 1).copied()
    }

    fn number(&mut self) -> Option<u64> {
        let (mut number, mut shift) = (0, 0);
        loop {
            let byte = self.byte()?;
            number |= u64::from(byte & 0x7f).checked_shl(shift)?;
            if byte < 0x80 {
                return Some(number);
            }
            shift += 7;
        }
    }

    fn text(&mut self) -> Option<String> {
        String::from_utf8((0..self.word()?).map(|_| self.byte()).collect::<Option<_>>()?).ok()
    }

    fn word(&mut self) -> Option<u32> {
        self.number()?.try_into().ok()
    }

    fn ty(&mut self) -> Option<Ty> {
        let byte = self.byte()?;
        if let Some(index) = byte.checked_sub(MATRIX) {
            return Some(Ty::matrix(MATRIX_KINDS.get(usize::from(index))?.0));
        }
        let kind = *KINDS.get(usize::from(byte >> 5))?;
        Some(Ty { kind, bits: 1 << (byte >> 2 & 7), width: (byte & 3) + 1 })
    }

    fn define(&mut self, meaning: Meaning) -> Option<Id> {
        let ty = self.ty()?;
        self.function.values.push(Value { ty, meaning });
        Some(Id(self.function.values.len() as u32 - 1))
    }

    fn operand(&mut self) -> Option<Id> {
        loop {
            let meaning = match self.word()? {
                0 => self.meaning()?,
                back => return (self.function.values.len() as u32).checked_sub(back).map(Id),
            };
            self.define(meaning)?;
        }
    }

    fn operand_if(&mut self, is_there: bool) -> Option<Option<Id>> {
        if is_there { self.operand().map(Some) } else { Some(None) }
    }

    fn operands(&mut self, op: Op) -> Option<Vec<Id>> {
        let count = if op == Op::Construct { self.byte()?.into() } else { op.row().operands.len() };
        (0..count).map(|_| self.operand()).collect()
    }

    fn meaning(&mut self) -> Option<Meaning> {
        Some(match self.byte()? {
            0 => Meaning::Constant(self.number()?),
            1 => Meaning::Parameter(self.word()?),
            _ => {
                let op = self.derived()?;
                Meaning::Specialized(op, self.operands(op)?)
            }
        })
    }

    fn variable(&mut self) -> Option<VariableId> {
        if let Some(index) = self.word()?.checked_sub(1) {
            return Some(VariableId(index));
        }
        let (storage, element, is_sized) = (self.derived()?, self.ty()?, self.byte()? != 0);
        let length = self.operand_if(is_sized)?;
        let name = self.text()?;
        let contents = (0..self.word()?).map(|_| self.number()).collect::<Option<_>>()?;
        self.function.variables.push(Variable { storage, element, length, name, contents });
        Some(VariableId(self.function.variables.len() as u32 - 1))
    }

    fn sequence(&mut self) -> Option<Vec<Node>> {
        let mut nodes = Vec::new();
        loop {
            let node = match self.byte()? {
                END => return Some(nodes),
                IF => Node::If {
                    test: self.operand()?,
                    then: self.sequence()?,
                    otherwise: self.sequence()?,
                },
                BLOCK => Node::Block { label: Label(self.word()?), body: self.sequence()? },
                LOOP => Node::Loop {
                    unroll: self.byte()? != 0,
                    label: Label(self.word()?),
                    site: self.word()?.checked_sub(1),
                    body: self.sequence()?,
                },
                EXIT => Node::Exit(Label(self.word()?)),
                RETURN => Node::Return,
                flags => Node::Do(self.instruction(flags)?),
            };
            nodes.push(node);
        }
    }

    fn instruction(&mut self, flags: u8) -> Option<Instruction> {
        let has = |flag| flags & flag != 0;
        let op: Op = self.derived()?;
        let site = if has(SITE) { Some(self.word()?) } else { None };
        let mut target = None;
        if has(TARGET) {
            target = Some(Pointer {
                variable: self.variable()?,
                element: self.operand_if(has(ELEMENT))?,
                component: self.operand_if(has(COMPONENT))?,
            });
        }
        let operands = self.operands(op)?;
        let gives = op.row().result != Slot::Nothing;
        let result = if gives { Some(self.define(Meaning::Computed)?) } else { None };
        if has(NAME) {
            let name = self.text()?;
            self.function.value_names.insert(result?, name);
        }
        Some(Instruction { op, result, target, operands, precise: has(PRECISE), site })
    }
}
