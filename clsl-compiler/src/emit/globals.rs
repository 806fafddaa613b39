//! Types, constants and variables, each declared when it is first used.

use super::Emitter;
use crate::machine::{Id, Kind, Meaning, Storage, Ty, Variable, VariableId};
use crate::signature::Binding;
use clsl_ir::{Access, Format, Resource, Stage};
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
}

/// A name longer than this would not fit in an instruction, and helps nobody.
const LONGEST_NAME: usize = 256;

pub fn storage_class(storage: Storage) -> StorageClass {
    match storage {
        Storage::Local => StorageClass::Function,
        Storage::Shared => StorageClass::Workgroup,
        Storage::Buffer(_) => StorageClass::StorageBuffer,
        Storage::Image(_) => StorageClass::UniformConstant,
        Storage::Uniform => StorageClass::Uniform,
        Storage::PushConstant => StorageClass::PushConstant,
        Storage::BuiltIn(BuiltIn::Position | BuiltIn::PointSize) | Storage::Output(_) => {
            StorageClass::Output
        }
        Storage::BuiltIn(_) | Storage::Input(_) => StorageClass::Input,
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

impl<'a> Emitter<'a> {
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
                self.requirements.note_type(ty);
                let bits = LiteralBit32(ty.bits.into());
                match ty.kind {
                    Kind::Bool => (Op::TypeBool, Vec::new()),
                    Kind::Float => (Op::TypeFloat, vec![bits]),
                    Kind::Int | Kind::Signed => {
                        (Op::TypeInt, vec![bits, LiteralBit32((ty.kind == Kind::Signed).into())])
                    }
                }
            }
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
        self.decorate(
            array,
            Decoration::ArrayStride,
            Some(u32::from(element.bits / 8 * element.width)),
        );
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

    pub(super) fn constant_bits(&self, id: Id) -> Option<u64> {
        if let Meaning::Constant(bits) = self.function.definitions[id.0 as usize].meaning {
            Some(bits)
        } else {
            None
        }
    }

    /// The id of a value: of an instruction already written, or of a constant.
    pub(super) fn value(&mut self, wanted: Id) -> Word {
        if self.values[wanted.0 as usize] != 0 {
            return self.values[wanted.0 as usize];
        }
        // A chain of specialized operations can be too long to recurse along.
        let mut pending = vec![wanted];
        while let Some(&id) = pending.last() {
            let definition = &self.function.definitions[id.0 as usize];
            let operands = if let Meaning::Specialized(_, operands) = &definition.meaning {
                &operands[..]
            } else {
                &[]
            };
            match operands.iter().find(|operand| self.values[operand.0 as usize] == 0) {
                Some(operand) => pending.push(*operand),
                None => {
                    self.values[id.0 as usize] =
                        self.declare_constant(definition.ty, &definition.meaning);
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
                let mut operands = vec![Operand::LiteralSpecConstantOpInteger(*op)];
                operands.extend(inputs.iter().map(|input| IdRef(self.values[input.0 as usize])));
                self.global(Op::SpecConstantOp, type_id, operands)
            }
            Meaning::Pure(..) | Meaning::Opaque => {
                unreachable!("an instruction comes before its uses")
            }
        }
    }

    /// The signature's entry for a binding number; none for the block or a hidden buffer.
    fn binding(&self, number: u32) -> Option<&'a Binding> {
        self.surroundings.signature.bindings.get((number as usize).checked_sub(1)?)
    }

    /// The type of what a variable holds.
    pub(super) fn content_type(&mut self, variable: &Variable) -> Word {
        self.type_of(match (variable.storage, variable.length) {
            (Storage::Buffer(number), _) => TypeKey::Block(number, variable.element, None),
            (Storage::Uniform | Storage::PushConstant, length) => {
                TypeKey::Block(0, variable.element, length)
            }
            (Storage::Image(number), _) => {
                match self.binding(number).map(|binding| binding.resource) {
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
        let (pointer, operands) = (
            Some(self.type_of(TypeKey::Pointer(class, content))),
            vec![Operand::StorageClass(class)],
        );
        let id = if variable.storage == Storage::Local {
            let id = self.module.id();
            let instruction = self.instruction(Op::Variable, pointer, Some(id), operands);
            self.locals.push(instruction);
            id
        } else {
            let id = self.global(Op::Variable, pointer, operands);
            self.interface.push(id);
            self.describe(id, variable);
            id
        };
        if !variable.name.is_empty() {
            self.module.name(id, variable.name.chars().take(LONGEST_NAME).collect::<String>());
        }
        self.variables[index as usize] = id;
        id
    }

    fn describe(&mut self, id: Word, variable: &Variable) {
        let mut is_writable = false;
        match variable.storage {
            Storage::Local | Storage::Shared | Storage::PushConstant => {}
            Storage::Uniform => self.bind(id, 0),
            Storage::Buffer(number) | Storage::Image(number) => {
                self.bind(id, number);
                is_writable = self.describe_access(id, number, variable.storage);
            }
            Storage::BuiltIn(built_in) => {
                self.decorate(id, Decoration::BuiltIn, Some(built_in as u32))
            }
            Storage::Output(location) => self.decorate(id, Decoration::Location, Some(location)),
            Storage::Input(location) => {
                self.decorate(id, Decoration::Location, Some(location));
                if self.surroundings.stage == Stage::Fragment
                    && variable.element.kind != Kind::Float
                {
                    self.decorate(id, Decoration::Flat, None);
                }
            }
        }
        self.requirements.note_variable(variable.storage, variable.element, is_writable);
    }

    fn bind(&mut self, id: Word, number: u32) {
        self.decorate(id, Decoration::DescriptorSet, Some(self.surroundings.stage.set()));
        self.decorate(id, Decoration::Binding, Some(number));
    }

    fn access_decorations(&self, number: u32) -> Vec<Decoration> {
        let Some(binding) = self.binding(number) else { return Vec::new() };
        let access = match binding.access {
            Access::Read if binding.resource != Resource::Texture => Some(Decoration::NonWritable),
            Access::Write => Some(Decoration::NonReadable),
            Access::Read | Access::ReadWrite => None,
        };
        let is_coherent = self.surroundings.coherent[number as usize - 1];
        access.into_iter().chain(is_coherent.then_some(Decoration::Coherent)).collect()
    }

    /// Says how a buffer or image is used, and gives whether it may be written.
    fn describe_access(&mut self, id: Word, number: u32, storage: Storage) -> bool {
        let Some(binding) = self.binding(number) else { return true };
        for decoration in self.access_decorations(number) {
            self.decorate(id, decoration, None);
        }
        let views = self.function.variables.iter().filter(|other| other.storage == storage).count();
        if binding.access != Access::Read && views > 1 {
            self.decorate(id, Decoration::Aliased, None);
        }
        binding.access != Access::Read
    }
}
