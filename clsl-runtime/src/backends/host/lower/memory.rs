//! Variables, and the loads, stores, atomics and barriers that reach them.

use super::Lowering;
use crate::backends::host::code::*;
use crate::common::AccessKind;
use clsl_ir::{
    self as ir, Instruction, Intent, Memory, Op, Operation, Order, Resource, Scope, Ty, VariableId,
};

/// Where a variable is kept.
#[derive(Clone)]
pub(super) enum Home {
    Register(Value),
    /// The arrays that hold the elements' low and high words.
    Local(Vec<u32>),
    Region(u32),
}

impl Lowering<'_> {
    pub(super) fn home(&mut self, id: VariableId) -> Home {
        if let Some(home) = &self.homes[id.0 as usize] {
            return home.clone();
        }
        let variable = self.function.variable(id);
        let length = variable.length.and_then(|length| self.function.constant(length));
        let (name, element) = (variable.name.to_uppercase(), variable.element);
        let home = match (variable.storage, length) {
            (ir::Storage::Local, None) => Home::Register(self.fresh(element.bits)),
            (ir::Storage::Local, Some(length)) => {
                let name = (!name.is_empty()).then_some(name);
                let array = LocalArray { name, first: ZERO, length: length as u32 };
                let first = self.code.arrays.len() as u32;
                self.code.arrays.extend(vec![array; element.bits.div_ceil(32).into()]);
                Home::Local((first..self.code.arrays.len() as u32).collect())
            }
            (ir::Storage::Shared, length) => {
                let storage =
                    Storage::Shared { bytes: length.unwrap_or(1) as u32 * element.bytes() };
                self.code.regions.push(Region { name, storage, element_bytes: element.bytes() });
                Home::Region(self.code.regions.len() as u32 - 1)
            }
            (ir::Storage::Table, _) => {
                let storage = Storage::Table { index: self.code.tables.len() as u32 };
                self.code.tables.push(table(&variable.contents, element.bytes() as usize));
                self.region(Region { name, storage, element_bytes: element.bytes() })
            }
            (ir::Storage::Buffer(binding) | ir::Storage::Image(binding), _) => {
                self.region(self.bound_region(binding))
            }
            _ => self.region(Region {
                name: "the plain uniforms".into(),
                storage: Storage::Block,
                element_bytes: 4,
            }),
        };
        self.homes[id.0 as usize].insert(home).clone()
    }

    /// The variables at one binding have one region between them.
    fn region(&mut self, region: Region) -> Home {
        let regions = &mut self.code.regions;
        let known = regions.iter().position(|known| known.storage == region.storage);
        Home::Region(known.unwrap_or_else(|| {
            regions.push(region);
            regions.len() - 1
        }) as u32)
    }

    fn bound_region(&self, binding: u32) -> Region {
        let Some(declared) = self.program.binding(binding) else {
            let name = "the buffer behind FORMAT or ASSERT".into();
            return Region { name, storage: Storage::Hidden { binding }, element_bytes: 4 };
        };
        let (storage, element_bytes) = match declared.resource {
            Resource::Buffer { element_size, .. } => (Storage::Buffer { binding }, element_size),
            Resource::Image { format, .. } => (Storage::Image { binding, format }, format.bytes()),
            Resource::Texture { .. } => (Storage::Texture { binding }, 1),
        };
        Region { name: declared.name.to_uppercase(), storage, element_bytes }
    }

    /// An instruction on a variable that is no image.
    pub(super) fn access(&mut self, instruction: &Instruction, pointer: ir::Pointer) -> Vec<Value> {
        let variable = self.function.variable(pointer.variable);
        let index = pointer.element.map_or(NOTHING, |index| self.scalar(index));
        let stored = instruction.operands.first().map(|value| self.parts(*value));
        match (self.home(pointer.variable), stored) {
            (Home::Register(from), None) => {
                let to = self.fresh(variable.element.bits);
                self.copy(to, from);
                return vec![to];
            }
            (Home::Register(to), Some(parts)) => self.copy(to, parts[0]),
            (Home::Local(arrays), None) => {
                let mut value = NOTHING;
                for (word, array) in value.iter_mut().zip(arrays) {
                    *word = self.produce(Kind::LoadLocal(array), 32, &[index])[0];
                }
                return vec![value];
            }
            (Home::Local(arrays), Some(parts)) => {
                for (array, word) in arrays.into_iter().zip(parts[0]) {
                    self.emit(Kind::StoreLocal(array), NOTHING, &[index, [word, ZERO]]);
                }
            }
            (Home::Region(region), _) => {
                let (place, index) = self.place(region, variable.element, index, pointer.component);
                return self.access_region(instruction, place, index, variable.pointee(pointer));
            }
        }
        Vec::new()
    }

    /// The place of the first scalar of an element or of a component, and the index to use there.
    fn place(
        &mut self,
        region: u32,
        element: Ty,
        index: Value,
        component: Option<ir::Id>,
    ) -> (Addressing, Value) {
        let size = element.scalar_bytes();
        let place = Addressing { region, size, stride: element.bytes(), offset: 0 };
        let component = component.map_or(NOTHING, |component| self.scalar(component));
        if let Some(known @ 0..4) = self.known(component) {
            return (Addressing { offset: known as u32 * size, ..place }, index);
        }
        let first = self.word_by(Op::IMul, index, element.width.into());
        (Addressing { stride: size, ..place }, self.word(Op::IAdd, &[first, component]))
    }

    fn access_region(
        &mut self,
        instruction: &Instruction,
        place: Addressing,
        index: Value,
        ty: Ty,
    ) -> Vec<Value> {
        let components = (0..u32::from(ty.width))
            .map(|at| Addressing { offset: place.offset + at * place.size, ..place });
        let (action, order) = match instruction.op {
            Op::BoundLength => {
                return vec![
                    self.input(Input::Length { region: place.region, stride: place.stride }),
                ];
            }
            Op::Load => return components.map(|place| self.load_scalar(place, index)).collect(),
            Op::Store => {
                for (place, part) in components.zip(self.parts(instruction.operands[0])) {
                    self.emit(Kind::Store(place), NOTHING, &[index, part]);
                }
                return Vec::new();
            }
            Op::AtomicLoad(order) => (Action::Load, order),
            Op::AtomicStore(order) => (Action::Store, order),
            Op::AtomicExchange(order) => (Action::Exchange, order),
            Op::CompareAndSwap(order) => (Action::CompareExchange, order),
            Op::Atomic(combiner, order) => (
                Action::Combine(Operation { op: combiner.into(), from: ty.bits, to: ty.bits }),
                order,
            ),
            op => unreachable!("`{op}` is on an image"),
        };
        let is_shared = matches!(self.code.storage(place), Storage::Shared { .. });
        let scope = if is_shared { Scope::Workgroup } else { Scope::Device };
        let memory = if order == Order::Relaxed { Memory::empty() } else { Memory::all() };
        let atomic = Atomic { action, ordering: Ordering { scope, memory, order } };
        // A step takes the value to write before the value to compare.
        let mut operands = vec![index];
        operands.extend(self.scalars(&instruction.operands).into_iter().rev());
        vec![self.produce(Kind::Atomic(place, atomic), ty.bits, &operands)]
    }

    pub(super) fn load_scalar(&mut self, place: Addressing, index: Value) -> Value {
        match (self.code.storage(place), self.known(index)) {
            (Storage::Block, Some(word)) => self.input(Input::Block(word as u32)),
            _ => self.produce(Kind::Load(place), 8 * place.size as u8, &[index]),
        }
    }

    pub(super) fn mark_range(&mut self, intent: Intent, name: u32, operands: &[ir::Id]) {
        let kind = match intent {
            Intent::Read => AccessKind::Read,
            Intent::Write => AccessKind::Write,
            Intent::AtomicRead => AccessKind::AtomicRead,
            Intent::AtomicWrite => AccessKind::AtomicWrite,
        };
        let operands = self.scalars(operands);
        self.emit(Kind::RangeMark(kind, name), NOTHING, &operands);
    }

    fn copy(&mut self, to: Value, from: Value) {
        for (to, from) in to.into_iter().zip(from).filter(|&(to, _)| to != ZERO) {
            self.emit(Kind::Copy, [to, ZERO], &[[from, ZERO]]);
        }
    }

    pub(super) fn synchronize(&mut self, op: Op) {
        match op {
            Op::Fence(scope, memory, order) => {
                self.emit(Kind::Fence(Ordering { scope, memory, order }), NOTHING, &[])
            }
            Op::Barrier(scope) => {
                let ordering = Ordering { scope, memory: Memory::SHARED, order: Order::AcqRel };
                self.emit(Kind::Converge(scope), NOTHING, &[]);
                self.emit(Kind::Barrier(scope, ordering), NOTHING, &[]);
            }
            _ => unreachable!("after its passes, a compute shader has no `{op}`"),
        }
    }
}

/// The bytes of elements of `size` bytes each, in words wide enough to align any.
fn table(contents: &[u64], size: usize) -> Vec<u64> {
    let low = if cfg!(target_endian = "big") { 8 - size } else { 0 };
    let bytes =
        contents.iter().flat_map(|bits| bits.to_ne_bytes().into_iter().skip(low).take(size));
    bytemuck::pod_collect_to_vec(&Vec::from_iter(bytes))
}
