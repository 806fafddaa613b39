//! Locals and shared variables, kept apart by field so that SPIR-V needs no struct or nested array.

use super::address::{Address, Position};
use super::{Input, Lowerer, Reach};
use crate::machine::{Build, Builder, Num, Pointer, Storage, Ty, Variable, VariableId};
use crate::tree::{LocalId, Root};
use crate::types::Leaf;
use clsl_ir::Scalar;
use rspirv::spirv::Scope;
use std::rc::Rc;

/// Where each leaf of a variable is kept.
pub type Leaves = Rc<[Store]>;

pub struct Store {
    rows: u32,
    /// One flat array; or, for a small local that is never indexed, a variable for each scalar.
    variables: Vec<VariableId>,
}

impl Lowerer<'_> {
    /// The separate scalars of a local that has been met.
    pub(super) fn scalar_variables(&self, local: LocalId) -> Vec<VariableId> {
        let leaves = self.locals[local.0 as usize - self.first.locals]
            .iter()
            .flat_map(|leaves| leaves.iter());
        leaves
            .flat_map(|store| &store.variables)
            .copied()
            .filter(|id| self.b.variable(*id).length.is_none())
            .collect()
    }

    fn slot(&mut self, root: Root) -> &mut Option<Leaves> {
        match root {
            Root::Local(local) => &mut self.locals[local.0 as usize - self.first.locals],
            Root::Shared(index) => &mut self.shared[index as usize],
            Root::Buffer(_) | Root::Uniform(_) => unreachable!("these are addressed by bytes"),
        }
    }

    fn leaves(&mut self, root: Root) -> Leaves {
        if let Some(leaves) = self.slot(root) {
            return leaves.clone();
        }
        let leaves: Leaves =
            self.body.root(root).1.leaves().iter().map(|leaf| self.store_for(root, leaf)).collect();
        self.slot(root).insert(leaves).clone()
    }

    fn store_for(&mut self, root: Root, leaf: &Leaf) -> Store {
        let (name, ty) = self.body.root(root);
        let (scalar, rows) = (self.body.types.scalar(leaf.scalar), leaf.shape.rows);
        let (storage, element) = match root {
            Root::Local(local) if !self.body.local(local).is_indexed && self.is_small(ty) => {
                let count = leaf.axes.iter().map(|axis| axis.least()).product::<u64>()
                    * u64::from(leaf.shape.count());
                return Store {
                    rows,
                    variables: (0..count).map(|_| self.b.local(scalar.into())).collect(),
                };
            }
            Root::Shared(index) => {
                let kept_as = if self.keeps_as_integers(index, scalar) {
                    Num::unsigned_type(scalar)
                } else {
                    scalar
                };
                // A driver may pad a 3-vector, and then the runtime could not tell the size.
                (Storage::Shared, Ty::from(kept_as).with_width(if rows == 3 { 1 } else { rows }))
            }
            _ => (Storage::Local, scalar.into()),
        };
        let mut length = self.b.uint(leaf.shape.count() / u32::from(element.width));
        for axis in &leaf.axes {
            let axis = self.length(axis);
            length = self.saturating_product(length, axis);
        }
        let name = format!("{name}{}", leaf.path).to_lowercase();
        Store {
            rows,
            variables: vec![self.b.add_variable(Variable {
                storage,
                element,
                length: Some(length.id),
                name,
            })],
        }
    }

    /// A product of lengths that cannot wrap to one that the runtime would accept.
    pub(super) fn saturating_product(&mut self, a: Num, b: Num) -> Num {
        let product = self.b.multiply(a, b);
        if self.b.bound(a.id) * self.b.bound(b.id) <= u32::MAX.into() {
            return product;
        }
        let (most, divisor) = (self.b.uint(u32::MAX), self.b.with(Builder::max, a, 1));
        let room = self.b.divide(most, divisor);
        let fits = self.b.at_most(b, room);
        self.b.select(fits, product, most)
    }

    /// The pointer to the scalar at `address`, or to its component `offset`.
    pub(super) fn scalar_pointer(&mut self, address: &Address, offset: u32) -> Pointer {
        let Position::Leaf { leaf, vector, component } = address.position else {
            unreachable!("a variable has leaves")
        };
        let leaves = self.leaves(address.root);
        let (store, component) =
            (&leaves[leaf as usize], component.unwrap_or_else(|| self.b.uint(offset)));
        let variable = store.variables[0];
        if self.b.variable(variable).element.width > 1 {
            return Pointer { variable, element: Some(vector.id), component: Some(component.id) };
        }
        let first = self.b.with(Builder::multiply, vector, store.rows.into());
        let index = self.b.add(first, component);
        match self.b.known(index.id) {
            Some(index) if self.b.variable(variable).length.is_none() => {
                store.variables[index as usize].into()
            }
            _ => variable.at(index.id),
        }
    }

    pub(super) fn access_variable(&mut self, address: &Address, parts: Option<&[Num]>) -> Vec<Num> {
        let (scalar, shape) = self.number_type(address);
        let mut loaded = Vec::new();
        let mut row = 0;
        while row < shape.rows {
            let mut pointer = self.scalar_pointer(address, row);
            if shape.rows > 1 {
                pointer.component = None;
            }
            self.touch(pointer, parts.is_some());
            let ty = self.b.pointee(pointer);
            loaded.extend(self.transfer(
                pointer,
                scalar,
                parts.map(|parts| &parts[row as usize..][..ty.width.into()]),
            ));
            row += u32::from(ty.width);
        }
        loaded
    }

    /// One store of `parts`, or with none one load of `scalar`s.
    pub(super) fn transfer(
        &mut self,
        pointer: Pointer,
        scalar: Scalar,
        parts: Option<&[Num]>,
    ) -> Vec<Num> {
        let Some(parts) = parts else {
            let id = self.b.load(pointer);
            return self.b.unpack(id, scalar);
        };
        let value = self.b.pack(parts, self.b.pointee(pointer));
        self.b.store(pointer, value);
        Vec::new()
    }

    /// Settles, at a shared array's first use, whether that use overwrites all of it.
    ///
    /// If so it needs no zeros: another invocation's read comes after a barrier, or is a race.
    pub(super) fn touch(&mut self, pointer: Pointer, is_store: bool) {
        let Variable { storage, length, .. } = *self.b.variable(pointer.variable);
        if storage != Storage::Shared
            || self.touched.iter().any(|(variable, _)| *variable == pointer.variable)
        {
            return;
        }
        let is_alone = length.and_then(|length| self.b.known(length)) == Some(1);
        let is_one_each = pointer.element == Some(self.input(Input::LocalIndex)[0].id)
            && length == Some(self.workgroup_volume().id);
        let covers = match self.reach {
            Reach::All => is_alone || is_one_each,
            Reach::First => is_alone,
            Reach::Unknown => false,
        };
        self.touched.push((pointer.variable, !(is_store && pointer.component.is_none() && covers)));
    }

    /// Zeroes shared arrays in parallel before all else. Drivers' own zeroing is not to be trusted.
    pub(super) fn zero_shared(&mut self) {
        let arrays: Vec<VariableId> = self
            .touched
            .iter()
            .filter(|(_, needs_zeros)| *needs_zeros)
            .map(|(id, _)| *id)
            .collect();
        if arrays.is_empty() {
            return;
        }
        let (own, stride) = (self.input(Input::LocalIndex)[0], self.workgroup_volume());
        self.at_entry(|this| {
            arrays.into_iter().for_each(|array| zero_array(&mut this.b, array, own, stride));
            this.control_barrier(Scope::Workgroup);
        });
    }
}

fn zero_array(b: &mut Builder, array: VariableId, own: Num, stride: Num) {
    let Variable { element, length: Some(length), .. } = *b.variable(array) else { return };
    let length = Num { id: length, scalar: Scalar::Uint };
    let zero_round = |b: &mut Builder, first: Num| {
        let index = b.add(first, own);
        let is_inside = b.less(index, length);
        b.when(is_inside.id, |b| {
            let zero = b.constant(element.with_width(1), 0);
            let zeros = b.construct(&vec![zero; element.width.into()]);
            b.store(array.at(index.id), zeros);
        });
    };
    let (start, one_round) = (b.uint(0), b.at_most(length, stride));
    if b.known(one_round.id) == Some(1) {
        zero_round(b, start)
    } else {
        b.count([start, length, stride], false, zero_round)
    }
}
