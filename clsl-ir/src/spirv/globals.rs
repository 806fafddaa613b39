//! Types, constants and variables, each declared when it is first used.

use super::instructions::same_operands;
use super::{Writer, put};
use crate::code::{Id, Kind, Meaning, Storage, Ty, Variable, VariableId};
use crate::interface::{Access, Format, Resource, Stage};
use rspirv::dr::Operand::{self, IdRef, LiteralBit32, LiteralBit64};
use rspirv::spirv::{BuiltIn, Decoration, Dim, ImageFormat, Op, StorageClass, Word};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum TypeKey {
    Value(Ty),
    Pointer(StorageClass, Word),
    /// Without layout decorations, for locals and shared variables.
    Array(Ty, Id),
    /// A buffer's or uniform block's one array, in its struct. Each binding has its own, as drivers
    /// are used to from GLSL, so that what is said of one buffer cannot rub off on another.
    Block(u32, Ty, Option<Id>),
    Image(u32, Option<ImageFormat>, Ty),
    /// The result of an extended multiplication.
    WordPair,
    /// What a fragment of `:bfloat16`s holds.
    Bfloat,
    /// Of the callbacks that take so many arguments.
    Callback(usize),
}

/// A name longer than this would not fit in an instruction, and helps nobody.
const LONGEST_NAME: usize = 256;

pub fn storage_class(storage: Storage) -> StorageClass {
    match storage {
        Storage::Local => StorageClass::Function,
        Storage::Shared => StorageClass::Workgroup,
        Storage::Buffer(_) => StorageClass::StorageBuffer,
        Storage::Image(_) => StorageClass::UniformConstant,
        Storage::Table => StorageClass::Private,
        Storage::Uniforms | Storage::UniformBlock => StorageClass::Uniform,
        Storage::PushedBlock => StorageClass::PushConstant,
        Storage::Input(_) => StorageClass::Input,
        Storage::Output(_) | Storage::Position | Storage::PointSize => StorageClass::Output,
    }
}

fn image_format(format: Format) -> ImageFormat {
    match format {
        Format::Rgba8 => ImageFormat::Rgba8,
        Format::Rgba16f => ImageFormat::Rgba16f,
        Format::Rgba32f => ImageFormat::Rgba32f,
        Format::R32f => ImageFormat::R32f,
        Format::R32ui => ImageFormat::R32ui,
        Format::R32i => ImageFormat::R32i,
    }
}

impl Writer<'_> {
    pub(super) fn global(&mut self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let id = self.module.id();
        let instruction = self.instruction(op, ty, Some(id), operands);
        self.module.module_mut().types_global_values.push(instruction);
        id
    }

    pub(super) fn value_type(&mut self, ty: Ty) -> Word {
        self.type_of(TypeKey::Value(ty))
    }

    pub(super) fn type_of(&mut self, key: TypeKey) -> Word {
        if let Some(id) = self.types.get(&key) {
            return *id;
        }
        let id = self.declare_type(key);
        self.types.insert(key, id);
        id
    }

    fn declare_type(&mut self, key: TypeKey) -> Word {
        let (op, operands) = match key {
            TypeKey::Value(ty) if ty.width > 1 => (
                Op::TypeVector,
                vec![IdRef(self.value_type(ty.with_width(1))), LiteralBit32(ty.width.into())],
            ),
            TypeKey::Value(ty) => {
                let bits = LiteralBit32(ty.bits.into());
                match ty.kind {
                    Kind::Bool => (Op::TypeBool, Vec::new()),
                    Kind::Float => (Op::TypeFloat, vec![bits]),
                    Kind::Int | Kind::Signed => {
                        (Op::TypeInt, vec![bits, LiteralBit32((ty.kind == Kind::Signed).into())])
                    }
                    kind => return self.fragment_type(kind),
                }
            }
            TypeKey::Bfloat => return self.bfloat_type(),
            TypeKey::Callback(_) => unreachable!("it is declared with its first function"),
            TypeKey::Pointer(class, pointee) => {
                (Op::TypePointer, vec![Operand::StorageClass(class), IdRef(pointee)])
            }
            TypeKey::Array(element, length) => return self.array_type(element, Some(length)),
            TypeKey::Block(number, element, length) => {
                return self.block_type(number, element, length);
            }
            TypeKey::Image(dimensions, format, texel) => {
                return self.image_type(dimensions, format, texel);
            }
            TypeKey::WordPair => (Op::TypeStruct, vec![IdRef(self.value_type(Ty::WORD)); 2]),
        };
        self.global(op, None, operands)
    }

    fn array_type(&mut self, element: Ty, length: Option<Id>) -> Word {
        let mut operands = vec![IdRef(self.value_type(element))];
        operands.extend(length.map(|length| IdRef(self.value(length))));
        self.global(
            if length.is_some() { Op::TypeArray } else { Op::TypeRuntimeArray },
            None,
            operands,
        )
    }

    fn block_type(&mut self, number: u32, element: Ty, length: Option<Id>) -> Word {
        let array = self.array_type(element, length);
        self.decorate(array, Decoration::ArrayStride, Some(element.bytes()));
        let block = self.global(Op::TypeStruct, None, vec![IdRef(array)]);
        self.decorate(block, Decoration::Block, None);
        self.module.member_decorate(block, 0, Decoration::Offset, [LiteralBit32(0)]);
        // Drivers are used to finding these on the member, where GLSL puts them.
        for decoration in self.access_decorations(number) {
            self.module.member_decorate(block, 0, decoration, []);
        }
        block
    }

    /// A storage image of `format`, or with none a texture and its sampler.
    fn image_type(&mut self, dimensions: u32, format: Option<ImageFormat>, texel: Ty) -> Word {
        let dim = if dimensions == 3 { Dim::Dim3D } else { Dim::Dim2D };
        let sampled = if format.is_some() { 2 } else { 1 };
        let mut operands = vec![IdRef(self.value_type(texel)), Operand::Dim(dim)];
        operands.extend(
            [0, 0, 0, sampled, format.unwrap_or(ImageFormat::Unknown) as u32].map(LiteralBit32),
        );
        let image = self.global(Op::TypeImage, None, operands);
        if format.is_some() {
            image
        } else {
            self.global(Op::TypeSampledImage, None, vec![IdRef(image)])
        }
    }

    /// The id of a 32-bit constant.
    pub(super) fn word(&mut self, word: u32) -> Word {
        if let Some(id) = self.words.get(&word) {
            return *id;
        }
        let ty = self.value_type(Ty::WORD);
        let id = self.global(Op::Constant, Some(ty), vec![LiteralBit32(word)]);
        self.words.insert(word, id);
        id
    }

    /// The id of a value: of an instruction already written, or of a constant.
    pub(super) fn value(&mut self, wanted: Id) -> Word {
        if self.values[wanted.0 as usize] != 0 {
            return self.values[wanted.0 as usize];
        }
        // A chain of specialized operations can be too long to recurse along.
        let mut pending = vec![wanted];
        while let Some(&id) = pending.last() {
            let value = self.function.value(id);
            let operands = if let Meaning::Specialized(_, operands) = &value.meaning {
                &operands[..]
            } else {
                &[]
            };
            match operands.iter().find(|operand| self.values[operand.0 as usize] == 0) {
                Some(operand) => pending.push(*operand),
                None => {
                    self.values[id.0 as usize] = self.declare_constant(value.ty, &value.meaning);
                    pending.pop();
                }
            }
        }
        self.values[wanted.0 as usize]
    }

    fn declare_constant(&mut self, ty: Ty, meaning: &Meaning) -> Word {
        let type_id = Some(self.value_type(ty));
        let literal = |bits: u64| {
            vec![if ty.bits == 64 { LiteralBit64(bits) } else { LiteralBit32(bits as u32) }]
        };
        match meaning {
            Meaning::Constant(bits) if ty == Ty::BOOL => self.global(
                if *bits == 0 { Op::ConstantFalse } else { Op::ConstantTrue },
                type_id,
                Vec::new(),
            ),
            Meaning::Constant(bits) if ty == Ty::WORD => self.word(*bits as u32),
            Meaning::Constant(bits) => self.global(Op::Constant, type_id, literal(*bits)),
            Meaning::Parameter(number) => {
                // An integer is 1 until it is specialized, so that it is a valid length.
                let id = match ty.kind {
                    Kind::Bool => self.global(Op::SpecConstantFalse, type_id, Vec::new()),
                    kind => {
                        self.global(Op::SpecConstant, type_id, literal((kind == Kind::Int).into()))
                    }
                };
                self.decorate(id, Decoration::SpecId, Some(*number));
                id
            }
            Meaning::Specialized(op, inputs) => {
                let op = same_operands(*op, self.function.ty(inputs[0]) == Ty::BOOL);
                let op = op.expect("a specialized operation is one instruction");
                let mut operands = vec![Operand::LiteralSpecConstantOpInteger(op)];
                operands.extend(inputs.iter().map(|input| IdRef(self.values[input.0 as usize])));
                self.global(Op::SpecConstantOp, type_id, operands)
            }
            Meaning::Computed => {
                unreachable!("an instruction comes before its uses")
            }
        }
    }

    /// The type of what a variable holds.
    pub(super) fn content_type(&mut self, variable: &Variable) -> Word {
        self.type_of(match (variable.storage, variable.length) {
            (Storage::Buffer(number), _) => TypeKey::Block(number, variable.element, None),
            (Storage::UniformBlock | Storage::PushedBlock, length) => {
                TypeKey::Block(0, variable.element, length)
            }
            (Storage::Image(number), _) => {
                match self.program.binding(number).map(|binding| binding.resource) {
                    Some(Resource::Image { dimensions, format }) => {
                        TypeKey::Image(dimensions, Some(image_format(format)), variable.element)
                    }
                    _ => TypeKey::Image(2, None, variable.element),
                }
            }
            (_, Some(length)) => TypeKey::Array(variable.element, length),
            (_, None) => TypeKey::Value(variable.element),
        })
    }

    pub(super) fn variable(&mut self, VariableId(index): VariableId) -> Word {
        if self.variables[index as usize] != 0 {
            return self.variables[index as usize];
        }
        let variable = &self.function.variables[index as usize];
        let (class, content) = (storage_class(variable.storage), self.content_type(variable));
        let pointer = self.type_of(TypeKey::Pointer(class, content));
        let id = if variable.storage == Storage::Local {
            let id = self.module.id();
            put(&mut self.locals, Op::Variable, &[pointer, id, class as Word], &[]);
            id
        } else {
            let mut operands = vec![Operand::StorageClass(class)];
            if variable.storage == Storage::Table {
                operands.push(IdRef(self.table(variable, content)));
            }
            let id = self.global(Op::Variable, Some(pointer), operands);
            self.interface.push(id);
            self.describe(id, variable);
            id
        };
        let is_register = variable.storage == Storage::Local && variable.length.is_none();
        if !variable.name.is_empty() && !is_register {
            self.module.name(id, variable.name.chars().take(LONGEST_NAME).collect::<String>());
        }
        self.variables[index as usize] = id;
        id
    }

    /// The constant of type `ty` that a table holds.
    fn table(&mut self, table: &Variable, ty: Word) -> Word {
        let element =
            |bits: &u64| IdRef(self.declare_constant(table.element, &Meaning::Constant(*bits)));
        let elements = table.contents.iter().map(element).collect();
        self.global(Op::ConstantComposite, Some(ty), elements)
    }

    /// The input variable of a built-in, whose type is `ty`.
    pub(super) fn built_in(&mut self, built_in: BuiltIn, ty: Ty) -> Word {
        if let Some(id) = self.built_ins.get(&built_in) {
            return *id;
        }
        let (class, content) = (StorageClass::Input, self.value_type(ty));
        let pointer = self.type_of(TypeKey::Pointer(class, content));
        let id = self.global(Op::Variable, Some(pointer), vec![Operand::StorageClass(class)]);
        self.decorate(id, Decoration::BuiltIn, Some(built_in as u32));
        self.interface.push(id);
        self.built_ins.insert(built_in, id);
        id
    }

    fn describe(&mut self, id: Word, variable: &Variable) {
        match variable.storage {
            Storage::Local | Storage::Table | Storage::Shared | Storage::PushedBlock => {}
            Storage::Uniforms | Storage::UniformBlock => self.bind(id, 0),
            Storage::Buffer(number) | Storage::Image(number) => {
                self.bind(id, number);
                self.describe_access(id, number, variable.storage);
            }
            Storage::Position => {
                self.decorate(id, Decoration::BuiltIn, Some(BuiltIn::Position as u32))
            }
            Storage::PointSize => {
                self.decorate(id, Decoration::BuiltIn, Some(BuiltIn::PointSize as u32))
            }
            Storage::Output(location) => self.decorate(id, Decoration::Location, Some(location)),
            Storage::Input(location) => {
                self.decorate(id, Decoration::Location, Some(location));
                if self.program.stage == Stage::Fragment && variable.element.kind != Kind::Float {
                    self.decorate(id, Decoration::Flat, None);
                }
            }
        }
    }

    fn bind(&mut self, id: Word, number: u32) {
        self.decorate(id, Decoration::DescriptorSet, Some(self.program.stage.set()));
        self.decorate(id, Decoration::Binding, Some(number));
    }

    fn access_decorations(&self, number: u32) -> Vec<Decoration> {
        let Some(binding) = self.program.binding(number) else { return Vec::new() };
        let access = match binding.access {
            Access::Read if binding.resource != Resource::Texture => Some(Decoration::NonWritable),
            Access::Write => Some(Decoration::NonReadable),
            Access::Read | Access::ReadWrite => None,
        };
        let is_coherent = binding.is_coherent && !self.has_vulkan_model();
        access.into_iter().chain(is_coherent.then_some(Decoration::Coherent)).collect()
    }

    /// Says how a buffer or image is used.
    fn describe_access(&mut self, id: Word, number: u32, storage: Storage) {
        let Some(binding) = self.program.binding(number) else { return };
        for decoration in self.access_decorations(number) {
            self.decorate(id, decoration, None);
        }
        let all = self.function.variables.iter().zip(&self.is_used);
        let views = all.filter(|(other, is_used)| **is_used && other.storage == storage).count();
        if binding.access != Access::Read && views > 1 {
            self.decorate(id, Decoration::Aliased, None);
        }
    }
}
