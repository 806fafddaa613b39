//! A module's declarations, read straight from its words, with every constant evaluated.

use super::operation::{Function, Operation, truncate};
use rspirv::spirv::{BuiltIn, Decoration, ExecutionMode, MAGIC_NUMBER, Op, StorageClass};
use std::collections::HashMap;

const HEADER_WORDS: usize = 5;

/// One instruction: its opcode and the words after it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Instruction<'a> {
    pub op: Op,
    pub words: &'a [u32],
}

impl<'a> Instruction<'a> {
    /// Its first `N` words.
    pub fn first<const N: usize>(&self) -> Result<[u32; N], String> {
        let words = self.words.first_chunk().copied();
        words.ok_or_else(|| malformed(format_args!("Op{:?} lacks an operand", self.op)))
    }

    /// Its words after the first `count`.
    pub fn after(&self, count: usize) -> &'a [u32] {
        self.words.get(count..).unwrap_or_default()
    }
}

/// The error for a module outside what `docs/spirv.md` describes.
pub(crate) fn malformed(what: impl std::fmt::Display) -> String {
    format!("its SPIR-V is not what clsl makes: {what}")
}

/// A scalar or vector type. A bool has one bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shape {
    pub bits: u8,
    pub is_float: bool,
    pub components: u32,
}

impl Shape {
    /// The bytes of one component in memory, where a bool takes a word.
    pub fn scalar_bytes(self) -> u32 {
        if self.bits == 1 { 4 } else { u32::from(self.bits / 8) }
    }

    pub fn bytes(self) -> u32 {
        self.scalar_bytes() * self.components
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Type {
    Numeric(Shape),
    /// A buffer's array has no length.
    Array {
        element: u32,
        length: Option<u32>,
    },
    /// The structs that clsl makes have one member, or two of one type.
    Struct {
        member: u32,
    },
    Pointer {
        pointee: u32,
    },
    Opaque,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Variable {
    pub id: u32,
    pub class: StorageClass,
    pub pointee: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Module<'a> {
    pub workgroup_size: [u32; 3],
    /// The bits of each component of each constant.
    pub constants: HashMap<u32, Vec<u64>>,
    /// The type of each constant.
    pub constant_types: HashMap<u32, u32>,
    /// The global variables, then the function's.
    pub variables: Vec<Variable>,
    pub names: HashMap<u32, String>,
    /// The function's instructions from its first label, less its variables.
    pub body: Vec<Instruction<'a>>,
    types: HashMap<u32, Type>,
    decorations: HashMap<(u32, u32), u32>,
}

impl<'a> Module<'a> {
    /// Reads `spirv`, giving its specialization constants the bits in `given`, by id.
    pub fn parse(spirv: &'a [u32], given: &[(u32, u64)]) -> Result<Self, String> {
        if spirv.len() < HEADER_WORDS || spirv[0] != MAGIC_NUMBER {
            return Err(malformed("it has no header"));
        }
        let mut module = Module { workgroup_size: [1; 3], ..Module::default() };
        let mut rest = &spirv[HEADER_WORDS..];
        while let Some(&first) = rest.first() {
            let length = (first >> 16) as usize;
            let (Some(op), Some(words)) = (Op::from_u32(first & 0xFFFF), rest.get(1..length))
            else {
                return Err(malformed(format_args!("no instruction starts with {first:#x}")));
            };
            module.read(Instruction { op, words }, given)?;
            rest = &rest[length..];
        }
        Ok(module)
    }

    pub fn type_of(&self, id: u32) -> Result<Type, String> {
        self.types.get(&id).copied().ok_or_else(|| malformed(format_args!("%{id} is no type")))
    }

    pub fn shape(&self, id: u32) -> Result<Shape, String> {
        match self.type_of(id)? {
            Type::Numeric(shape) => Ok(shape),
            _ => Err(malformed(format_args!("%{id} is no scalar or vector type"))),
        }
    }

    /// The element type and length of a sized array. Any other type is one element.
    pub fn elements(&self, id: u32) -> Result<(u32, u32), String> {
        Ok(match self.type_of(id)? {
            Type::Array { element, length: Some(length) } => (element, length),
            _ => (id, 1),
        })
    }

    /// The bits of a scalar constant.
    pub fn scalar(&self, id: u32) -> Result<u64, String> {
        match self.constants.get(&id).map(Vec::as_slice) {
            Some(&[bits]) => Ok(bits),
            _ => Err(malformed(format_args!("%{id} is no scalar constant"))),
        }
    }

    /// The first operand of a decoration, or 0 if it has none.
    pub fn decoration(&self, id: u32, decoration: Decoration) -> Option<u32> {
        self.decorations.get(&(id, decoration as u32)).copied()
    }

    fn read(&mut self, instruction: Instruction<'a>, given: &[(u32, u64)]) -> Result<(), String> {
        match instruction.op {
            Op::Variable => {
                let [pointer, id, class] = instruction.first()?;
                let (Type::Pointer { pointee }, Some(class), []) =
                    (self.type_of(pointer)?, StorageClass::from_u32(class), instruction.after(3))
                else {
                    return Err(malformed(format_args!("%{id} is no plain variable")));
                };
                self.variables.push(Variable { id, class, pointee });
            }
            Op::FunctionEnd => {}
            op if op == Op::Label || !self.body.is_empty() => self.body.push(instruction),
            Op::Name => {
                let [id] = instruction.first()?;
                let bytes = instruction.after(1).iter().flat_map(|word| word.to_le_bytes());
                let bytes: Vec<u8> = bytes.take_while(|&byte| byte != 0).collect();
                self.names.insert(id, String::from_utf8_lossy(&bytes).into_owned());
            }
            Op::Decorate => {
                let [id, decoration] = instruction.first()?;
                let operand = instruction.words.get(2).copied().unwrap_or(0);
                self.decorations.insert((id, decoration), operand);
            }
            Op::ExecutionMode => {
                if instruction.first::<2>()?[1] == ExecutionMode::LocalSize as u32 {
                    let [_, _, x, y, z] = instruction.first()?;
                    self.workgroup_size = [x, y, z];
                }
            }
            _ => {
                self.read_type(instruction)?;
                self.read_constant(instruction, given)?;
            }
        }
        Ok(())
    }

    fn read_type(&mut self, instruction: Instruction) -> Result<(), String> {
        let is_float = instruction.op == Op::TypeFloat;
        let scalar = |bits| Type::Numeric(Shape { bits, is_float, components: 1 });
        let ty = match (instruction.op, instruction.after(1)) {
            (Op::TypeBool, _) => scalar(1),
            (Op::TypeInt, &[bits @ (8 | 16 | 32 | 64), _])
            | (Op::TypeFloat, &[bits @ (16 | 32 | 64)]) => scalar(bits as u8),
            (Op::TypeVector, &[element, components @ 2..=4]) => {
                Type::Numeric(Shape { components, ..self.shape(element)? })
            }
            (Op::TypeArray, &[element, length]) => {
                let length = u32::try_from(self.scalar(length)?).unwrap_or(u32::MAX);
                Type::Array { element, length: Some(length) }
            }
            (Op::TypeRuntimeArray, &[element]) => Type::Array { element, length: None },
            (Op::TypeStruct, &[member, ..]) => Type::Struct { member },
            (Op::TypePointer, &[_, pointee]) => Type::Pointer { pointee },
            (Op::TypeImage | Op::TypeSampledImage | Op::TypeSampler, _) => Type::Opaque,
            _ => return Ok(()),
        };
        self.types.insert(instruction.first::<1>()?[0], ty);
        Ok(())
    }

    fn read_constant(&mut self, from: Instruction, given: &[(u32, u64)]) -> Result<(), String> {
        let &[ty, id, ref operands @ ..] = from.words else { return Ok(()) };
        let mut value = match from.op {
            Op::ConstantTrue | Op::SpecConstantTrue => vec![1],
            Op::ConstantFalse | Op::SpecConstantFalse => vec![0],
            Op::ConstantNull => vec![0; self.shape(ty)?.components as usize],
            Op::Constant | Op::SpecConstant => {
                vec![operands.iter().rfold(0, |high, &word| high << 32 | u64::from(word))]
            }
            Op::ConstantComposite | Op::SpecConstantComposite => {
                operands.iter().map(|&part| self.scalar(part)).collect::<Result<_, _>>()?
            }
            Op::SpecConstantOp => vec![self.evaluate(ty, from.first::<3>()?[2], from.after(3))?],
            _ => return Ok(()),
        };
        let bits = self.shape(ty)?.bits;
        let spec_id = self.decoration(id, Decoration::SpecId);
        if let Some(&(_, given)) = given.iter().find(|(key, _)| Some(*key) == spec_id) {
            value = vec![if bits == 1 { u64::from(given != 0) } else { given }];
        }
        value.iter_mut().for_each(|component| *component = truncate(*component, bits));
        if self.decoration(id, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize as u32)
            && let [x, y, z] = value[..]
        {
            self.workgroup_size = [x as u32, y as u32, z as u32];
        }
        self.constants.insert(id, value);
        self.constant_types.insert(id, ty);
        Ok(())
    }

    fn evaluate(&self, ty: u32, opcode: u32, operands: &[u32]) -> Result<u64, String> {
        let op = Op::from_u32(opcode);
        if let (Some(Op::CompositeExtract), &[vector, index]) = (op, operands)
            && let Some(&bits) = self.constants.get(&vector).and_then(|v| v.get(index as usize))
        {
            return Ok(bits);
        }
        let (Some(function), Some(first)) = (op.and_then(Function::core), operands.first()) else {
            return Err(malformed(format_args!("a constant is made by opcode {opcode}")));
        };
        let mut values = [0; 3];
        for (value, &operand) in values.iter_mut().zip(operands) {
            *value = self.scalar(operand)?;
        }
        let from = self.shape(self.constant_types[first])?.bits;
        let operation = Operation { function, from, to: self.shape(ty)?.bits };
        match operation.undefined(values) {
            Some(fault) => Err(format!("an expression of its constants {fault}")),
            None => Ok(operation.apply(values)),
        }
    }
}
