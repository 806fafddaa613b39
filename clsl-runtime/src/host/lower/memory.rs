//! Variables, and the loads, stores, atomics and barriers that reach them.

use super::{Lowering, Result};
use crate::host::code::*;
use crate::specialize::module::{Instruction, Shape, Type, Variable, malformed};
use crate::specialize::operation::{Function, Operation};
use clsl_ir::{Program, Resource};
use rspirv::spirv::{self, BuiltIn, Decoration, MemorySemantics, Op, StorageClass};

#[derive(Clone)]
pub(super) enum Pointer {
    /// A variable of these components.
    Registers(Vec<Value>),
    BuiltIn(BuiltIn, Option<usize>),
    /// The arrays that hold the elements' low and high words, and an index into them.
    Local(Vec<u32>, Value),
    /// What starts at a place, which has the type of that id.
    Memory(Place, Value, u32),
}

impl Lowering<'_> {
    pub(super) fn declare_variables(&mut self, program: &Program) -> Result {
        for variable in &self.module.variables {
            let pointer = match variable.class {
                StorageClass::Function => self.local(variable)?,
                StorageClass::Input => {
                    let number = self.module.decoration(variable.id, Decoration::BuiltIn);
                    let built_in = number.and_then(BuiltIn::from_u32);
                    Pointer::BuiltIn(built_in.ok_or_else(|| malformed("it has an input"))?, None)
                }
                _ => {
                    let region = self.region(variable, program)?;
                    Pointer::Memory(Place { region, ..Place::default() }, NOTHING, variable.pointee)
                }
            };
            self.pointers.insert(variable.id, pointer);
        }
        Ok(())
    }

    fn name(&self, variable: &Variable) -> Option<String> {
        self.module.names.get(&variable.id).map(|name| name.to_uppercase())
    }

    fn local(&mut self, variable: &Variable) -> Result<Pointer> {
        let (element, length) = self.module.elements(variable.pointee)?;
        let Shape { bits, components, .. } = self.module.shape(element)?;
        if element == variable.pointee {
            return Ok(Pointer::Registers((0..components).map(|_| self.fresh(bits)).collect()));
        }
        if components > 1 {
            return Err(malformed("it has a local array of vectors"));
        }
        let mut array = || {
            self.code.arrays.push(LocalArray { name: self.name(variable), first: ZERO, length });
            self.code.arrays.len() as u32 - 1
        };
        Ok(Pointer::Local((0..bits.div_ceil(32)).map(|_| array()).collect(), NOTHING))
    }

    /// A variable's index among the regions. Variables at one binding have one between them.
    fn region(&mut self, variable: &Variable, program: &Program) -> Result<u32> {
        let region = match variable.class {
            StorageClass::Uniform | StorageClass::PushConstant => Region {
                name: "the plain uniforms".into(),
                storage: Storage::Block,
                element_bytes: 4,
            },
            StorageClass::Workgroup => {
                let (element, length) = self.module.elements(variable.pointee)?;
                let element_bytes = self.module.shape(element)?.bytes();
                let name = self.name(variable).unwrap_or_else(|| format!("%{}", variable.id));
                let storage = Storage::Shared { bytes: length * element_bytes };
                self.code.regions.push(Region { name, storage, element_bytes });
                return Ok(self.code.regions.len() as u32 - 1);
            }
            _ => bound_region(self.module.decoration(variable.id, Decoration::Binding), program)?,
        };
        let regions = &mut self.code.regions;
        let known = regions.iter().position(|known| known.storage == region.storage);
        Ok(known.unwrap_or_else(|| {
            regions.push(region);
            regions.len() - 1
        }) as u32)
    }

    pub(super) fn pointer(&self, id: u32) -> Result<Pointer> {
        let pointer = self.pointers.get(&id).cloned();
        pointer.ok_or_else(|| malformed(format_args!("%{id} is no pointer")))
    }

    pub(super) fn memory(&mut self, instruction: Instruction) -> Result<bool> {
        match (instruction.op, instruction.words) {
            (Op::AccessChain, &[_, id, base, ref indices @ ..]) => {
                let mut pointer = self.pointer(base)?;
                for &index in indices {
                    let index = self.index(index)?;
                    pointer = self.step_into(pointer, index)?;
                }
                self.pointers.insert(id, pointer);
            }
            (Op::Load, &[ty, id, pointer, ..]) => {
                let pointer = self.pointer(pointer)?;
                if let Type::Opaque = self.module.type_of(ty)? {
                    self.pointers.insert(id, pointer);
                } else {
                    let parts = self.load(pointer, self.module.shape(ty)?)?;
                    self.define(instruction, parts)?;
                }
            }
            (Op::Store, &[pointer, value, ..]) => self.store(self.pointer(pointer)?, value)?,
            (Op::ArrayLength, &[_, _, buffer, _]) => {
                let array = self.step_into(self.pointer(buffer)?, NOTHING)?;
                let Pointer::Memory(Place { region, stride, .. }, ..) =
                    self.step_into(array, NOTHING)?
                else {
                    return Ok(false);
                };
                let length = self.input(Input::Length { region, stride });
                self.define(instruction, vec![length])?;
            }
            (Op::MemoryBarrier, &[scope, semantics]) => {
                self.emit(Kind::Fence(self.ordering(scope, semantics)?), NOTHING, &[]);
            }
            (Op::ControlBarrier, &[execution, scope, semantics]) => {
                let (execution, ordering) =
                    (self.scope(execution)?, self.ordering(scope, semantics)?);
                self.emit(Kind::Converge(execution), NOTHING, &[]);
                self.emit(Kind::Barrier(execution, ordering), NOTHING, &[]);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// An index as one word. One that does not fit is out of every range.
    fn index(&mut self, id: u32) -> Result<Value> {
        let ([low, high], most) = (self.scalar(id)?, self.constant(u32::MAX));
        let select = Operation { function: Function::Select, from: 32, to: 32 };
        Ok(self.compute(select, &[[high, ZERO], most, [low, ZERO]]))
    }

    fn step_into(&mut self, pointer: Pointer, index: Value) -> Result<Pointer> {
        Ok(match (pointer, self.known(index)) {
            (Pointer::BuiltIn(built_in, None), Some(axis @ 0..3)) => {
                Pointer::BuiltIn(built_in, Some(axis as usize))
            }
            (Pointer::Local(arrays, _), _) => Pointer::Local(arrays, index),
            (Pointer::Memory(place, outer, ty), known) => match (self.module.type_of(ty)?, known) {
                (Type::Struct { member }, Some(0)) => Pointer::Memory(place, outer, member),
                (Type::Array { element, .. }, _) => {
                    let stride = self.module.shape(element)?.bytes();
                    Pointer::Memory(Place { stride, ..place }, index, element)
                }
                (Type::Numeric(shape), Some(component @ 0..4)) => {
                    let offset = component as u32 * shape.scalar_bytes();
                    Pointer::Memory(Place { offset, ..place }, outer, ty)
                }
                (Type::Numeric(shape), _) => {
                    let first = self.word_by(Function::IMul, outer, shape.components);
                    let index = self.word(Function::IAdd, &[first, index]);
                    Pointer::Memory(Place { stride: shape.scalar_bytes(), ..place }, index, ty)
                }
                _ => return Err(malformed("an access chain leaves its variable")),
            },
            _ => return Err(malformed("an access chain goes into a plain variable")),
        })
    }

    fn load(&mut self, pointer: Pointer, shape: Shape) -> Result<Vec<Value>> {
        let components = 0..shape.components;
        Ok(match pointer {
            Pointer::Registers(parts) => {
                let mut copy = |from| {
                    let to = self.fresh(shape.bits);
                    self.copy(to, from);
                    to
                };
                parts.into_iter().map(&mut copy).collect()
            }
            Pointer::BuiltIn(built_in, axis) => {
                let mut part = |at| self.built_in(built_in, axis.unwrap_or(at as usize % 3));
                components.map(&mut part).collect::<Result<_>>()?
            }
            Pointer::Local(arrays, index) => {
                let mut value = NOTHING;
                for (word, array) in value.iter_mut().zip(arrays) {
                    *word = self.produce(Kind::LoadLocal(array), 32, &[index])[0];
                }
                vec![value]
            }
            Pointer::Memory(place, index, _) => {
                let mut part = |at| self.load_scalar(component(place, shape, at), index);
                components.map(&mut part).collect()
            }
        })
    }

    pub(super) fn load_scalar(&mut self, place: Place, index: Value) -> Value {
        match (self.code.storage(place), self.known(index)) {
            (Storage::Block, Some(word)) if (place.size, place.stride) == (4, 4) => {
                self.input(Input::Block(word as u32))
            }
            _ => self.produce(Kind::Load(place), 8 * place.size as u8, &[index]),
        }
    }

    fn store(&mut self, pointer: Pointer, value: u32) -> Result {
        let value = self.operand(value)?;
        match pointer {
            Pointer::Registers(parts) => {
                parts.into_iter().zip(value.parts).for_each(|(to, from)| self.copy(to, from));
            }
            Pointer::Local(arrays, index) => {
                for (array, word) in arrays.into_iter().zip(value.parts[0]) {
                    self.emit(Kind::StoreLocal(array), NOTHING, &[index, [word, ZERO]]);
                }
            }
            Pointer::Memory(place, index, _) => {
                for (at, part) in (0..).zip(value.parts) {
                    self.emit(
                        Kind::Store(component(place, value.shape, at)),
                        NOTHING,
                        &[index, part],
                    );
                }
            }
            Pointer::BuiltIn(..) => return Err(malformed("it stores to a built-in variable")),
        }
        Ok(())
    }

    fn copy(&mut self, to: Value, from: Value) {
        for (to, from) in to.into_iter().zip(from).filter(|&(to, _)| to != ZERO) {
            self.emit(Kind::Copy, [to, ZERO], &[[from, ZERO]]);
        }
    }

    fn built_in(&mut self, built_in: BuiltIn, axis: usize) -> Result<Value> {
        let (size, subgroup) = (self.code.workgroup_size[axis], self.code.subgroup_size);
        Ok(match built_in {
            BuiltIn::NumWorkgroups => self.input(Input::WorkgroupCount(axis)),
            BuiltIn::WorkgroupId => self.input(Input::WorkgroupId(axis)),
            BuiltIn::LocalInvocationId if size == 1 => NOTHING,
            BuiltIn::LocalInvocationId => self.input(Input::LocalId(axis)),
            BuiltIn::LocalInvocationIndex => self.input(Input::LocalIndex),
            BuiltIn::GlobalInvocationId => {
                let workgroup = self.input(Input::WorkgroupId(axis));
                let local = self.built_in(BuiltIn::LocalInvocationId, axis)?;
                let first = self.word_by(Function::IMul, workgroup, size);
                self.word(Function::IAdd, &[first, local])
            }
            BuiltIn::SubgroupSize => self.constant(subgroup),
            BuiltIn::NumSubgroups => {
                self.constant(self.code.workgroup_invocations().div_ceil(subgroup))
            }
            BuiltIn::SubgroupId => {
                let index = self.input(Input::LocalIndex);
                self.word_by(Function::UDiv, index, subgroup)
            }
            BuiltIn::SubgroupLocalInvocationId => self.subgroup_lane(),
            _ => return Err(malformed(format_args!("it reads the built-in {built_in:?}"))),
        })
    }

    pub(super) fn atomic(&mut self, instruction: Instruction) -> Result<bool> {
        let is_store = instruction.op == Op::AtomicStore;
        let &[pointer, scope, semantics, ref rest @ ..] =
            instruction.after(if is_store { 0 } else { 2 })
        else {
            return Ok(false);
        };
        let (on_failure, values) = match (instruction.op, rest) {
            (Op::AtomicCompareExchange, [on_failure, values @ ..]) => (*on_failure, values),
            _ => (semantics, rest),
        };
        let Some(Pointer::Memory(place, index, ty)) = self.pointers.get(&pointer).cloned() else {
            return Ok(false);
        };
        let shape = self.module.shape(ty)?;
        let Some(action) = action(instruction.op, shape.bits) else { return Ok(false) };
        let ordering = self.ordering(scope, semantics)?;
        let on_failure = self.ordering(scope, on_failure)?.semantics;
        let kind =
            Kind::Atomic(component(place, shape, 0), Atomic { action, ordering, on_failure });
        let mut operands = vec![index];
        for &value in values.iter().take(2) {
            operands.push(self.scalar(value)?);
        }
        let old = self.produce(kind, shape.bits, &operands);
        Ok(is_store || self.define(instruction, vec![old])?)
    }

    fn scope(&self, id: u32) -> Result<Scope> {
        match spirv::Scope::from_u32(self.module.scalar(id)? as u32) {
            Some(spirv::Scope::Subgroup) => Ok(Scope::Subgroup),
            Some(spirv::Scope::Workgroup) => Ok(Scope::Workgroup),
            Some(spirv::Scope::Device | spirv::Scope::QueueFamily) => Ok(Scope::Device),
            other => Err(malformed(format_args!("it has the scope {other:?}"))),
        }
    }

    fn ordering(&self, scope: u32, semantics: u32) -> Result<Ordering> {
        let semantics = MemorySemantics::from_bits_truncate(self.module.scalar(semantics)? as u32);
        Ok(Ordering { scope: self.scope(scope)?, semantics })
    }
}

/// The place of one component of a value that starts at `place`.
fn component(place: Place, shape: Shape, at: u32) -> Place {
    let size = shape.scalar_bytes();
    Place { size, stride: place.stride.max(size), offset: place.offset + at * size, ..place }
}

fn bound_region(binding: Option<u32>, program: &Program) -> Result<Region> {
    let binding = binding.ok_or_else(|| malformed("a variable has no binding"))?;
    if [program.log_binding, program.failure_binding].contains(&Some(binding)) {
        let name = "the buffer behind FORMAT or ASSERT".into();
        return Ok(Region { name, storage: Storage::Hidden { binding }, element_bytes: 4 });
    }
    let declared = program.bindings.get((binding as usize).wrapping_sub(1));
    let declared = declared.ok_or_else(|| malformed(format_args!("it has a binding {binding}")))?;
    let (storage, element_bytes) = match declared.resource {
        Resource::Buffer { element_size, .. } => (Storage::Buffer { binding }, element_size),
        Resource::Image { format, .. } => {
            (Storage::Image { binding, format }, 4 * super::image::texel_words(format))
        }
        Resource::Texture => return Err("the host does not sample textures".into()),
    };
    Ok(Region { name: declared.name.to_uppercase(), storage, element_bytes })
}

fn action(op: Op, bits: u8) -> Option<Action> {
    let function = match op {
        Op::AtomicLoad => return Some(Action::Load),
        Op::AtomicStore => return Some(Action::Store),
        Op::AtomicExchange => return Some(Action::Exchange),
        Op::AtomicCompareExchange => return Some(Action::CompareExchange),
        Op::AtomicIAdd => Function::IAdd,
        Op::AtomicISub => Function::ISub,
        Op::AtomicUMin => Function::UMin,
        Op::AtomicUMax => Function::UMax,
        Op::AtomicSMin => Function::SMin,
        Op::AtomicSMax => Function::SMax,
        Op::AtomicAnd => Function::BitwiseAnd,
        Op::AtomicOr => Function::BitwiseOr,
        Op::AtomicXor => Function::BitwiseXor,
        Op::AtomicFAddEXT => Function::FAdd,
        Op::AtomicFMinEXT => Function::NMin,
        Op::AtomicFMaxEXT => Function::NMax,
        _ => return None,
    };
    Some(Action::Combine(Operation { function, from: bits, to: bits }))
}
