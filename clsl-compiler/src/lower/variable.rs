//! Locals and shared variables, kept apart by field so that the IR needs no struct or nested array.

use super::Lowerer;
use super::address::{Address, Position};
use crate::tree::{LocalId, Place, Root};
use crate::types::Leaf;
use clsl_ir::Scalar;
use clsl_ir::{Builder, Num, Pointer, Storage, Ty, Variable, VariableId};
use std::rc::Rc;

/// Where each leaf of a variable is kept.
pub type Leaves = Rc<[Store]>;

pub struct Store {
    pub rows: u32,
    /// One flat array; or, for a small local that is never indexed, a variable for each scalar.
    pub variables: Vec<VariableId>,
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
        let leaves = self.table_leaves(root).unwrap_or_else(|| {
            self.body.root(root).1.leaves().iter().map(|leaf| self.store_for(root, leaf)).collect()
        });
        self.slot(root).insert(leaves).clone()
    }

    /// The variable of the local at `place`, which holds a tile.
    pub(super) fn tile_variable(&mut self, place: &Place) -> VariableId {
        if self.slot(place.root).is_none() {
            let variables = vec![self.b.local(Ty::TILE)];
            *self.slot(place.root) = Some([Store { rows: 1, variables }].into());
        }
        self.leaves(place.root)[0].variables[0]
    }

    fn store_for(&mut self, root: Root, leaf: &Leaf) -> Store {
        let (name, ty) = self.body.root(root);
        let (scalar, rows) = (self.body.types.scalar(leaf.scalar), leaf.shape.rows);
        let (storage, element) = match root {
            Root::Local(local) if !self.body.local(local).is_indexed && self.is_small(ty) => {
                let count = leaf.axes.iter().map(|axis| axis.least()).product::<u64>()
                    * u64::from(leaf.shape.count());
                let local = |index| {
                    let name = scalar_name(name, leaf, index, count);
                    self.b.add_variable(Variable::new(Storage::Local, scalar.into(), None, &name))
                };
                return Store { rows, variables: (0..count).map(local).collect() };
            }
            // A driver may pad a 3-vector, and then the runtime could not tell the size.
            Root::Shared(_) => {
                (Storage::Shared, Ty::from(scalar).with_width(if rows == 3 { 1 } else { rows }))
            }
            _ => (Storage::Local, scalar.into()),
        };
        let mut length = self.b.uint(leaf.shape.count() / u32::from(element.width));
        for axis in &leaf.axes {
            let axis = self.length(axis);
            length = self.saturating_product(length, axis);
        }
        let name = format!("{name}{}", leaf.path).to_lowercase();
        let variable = Variable::new(storage, element, Some(length.id), &name);
        Store { rows, variables: vec![self.b.add_variable(variable)] }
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
        let is_narrowed = scalar == Scalar::Bfloat16 && self.b.pointee(pointer).bits == 16;
        let Some(mut parts) = parts.map(<[Num]>::to_vec) else {
            let id = self.b.load(pointer);
            if !is_narrowed {
                return self.b.unpack(id, scalar.held_as());
            }
            let halves = self.b.unpack(id, Scalar::Uint16);
            let widen = |bits| {
                let word = self.b.resize(bits, Scalar::Uint);
                self.b.bfloat_of(word)
            };
            return halves.into_iter().map(widen).collect();
        };
        for part in parts.iter_mut().filter(|_| is_narrowed) {
            let word = self.b.bfloat_bits(*part);
            *part = self.b.resize(word, Scalar::Uint16);
        }
        let value = self.b.pack(&parts, self.b.pointee(pointer));
        self.b.store(pointer, value);
        Vec::new()
    }
}

/// The name of the scalar at `index`, of the `count` in one leaf of the local `name`.
fn scalar_name(name: &str, leaf: &Leaf, index: u64, count: u64) -> String {
    let mut text = match count {
        _ if name.is_empty() => return String::new(),
        1 => [name, &leaf.path].concat(),
        _ if count == leaf.shape.rows.into() => {
            [name, &leaf.path, [".x", ".y", ".z", ".w"][index as usize]].concat()
        }
        _ => format!("{name}{}.{index}", leaf.path),
    };
    text.make_ascii_lowercase();
    text
}
