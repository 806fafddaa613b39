//! Where the derivative of each cell is kept.

use super::code::{Cell, Cells, Maker, cells, leaf_of, leaf_place, whole};
use crate::signature::ShaderVariable;
use crate::tree::{Place, Root, Step};
use crate::types::Type;
use std::collections::BTreeMap;

pub struct Twins {
    /// A variable of its own for each cell of a local or a shared variable.
    pub variables: BTreeMap<Cell, Place>,
    /// The buffer, laid out alike, for each buffer and plain uniform.
    buffers: BTreeMap<Root, Root>,
}

impl Twins {
    pub fn new(m: &mut Maker, active: &Cells, buffers: BTreeMap<Root, Root>) -> Twins {
        let twin = |cell: &Cell| {
            let leaf = leaf_of(m.body, *cell);
            let ty = Type::array(m.widened(&Type::Number(leaf.scalar, leaf.shape)), leaf.axes);
            if cell.is_tile(m.body) {
                return (*cell, m.local(m.widened(&whole(m.body, cell.root).ty)));
            }
            if cell.is_local() {
                return (*cell, m.local(ty));
            }
            let name =
                format!("{}{}-GRADIENT", m.body.root(cell.root).0, leaf.path).to_uppercase().into();
            let shared = &mut m.body.signature.shared;
            shared.push(ShaderVariable { name, ty });
            let root = Root::Shared(shared.len() as u32 - 1);
            (*cell, whole(m.body, root))
        };
        Twins {
            variables: active
                .iter()
                .filter(|cell| !buffers.contains_key(&cell.root))
                .map(twin)
                .collect(),
            buffers,
        }
    }

    /// The derivative of the part of `cell` that is in `place`.
    pub fn at(&self, m: &Maker, cell: Cell, place: &Place) -> Place {
        if let Some(root) = self.buffers.get(&cell.root) {
            return Place { root: *root, path: place.path.clone(), ty: m.widened(&place.ty) };
        }
        let variable = &self.variables[&cell];
        let path = Vec::from_iter(
            place.path.iter().filter(|step| !matches!(step, Step::Field(_))).copied(),
        );
        let ty = match place.ty {
            Type::Number(..) | Type::Tile(_) => m.widened(&place.ty),
            _ => {
                let indices = path.iter().filter(|step| !matches!(step, Step::Part { .. }));
                indices.fold(variable.ty.clone(), |ty, _| {
                    ty.element().map_or(ty, |(element, _)| element)
                })
            }
        };
        Place { root: variable.root, path, ty }
    }

    /// Of a place of numbers.
    pub fn of(&self, m: &Maker, place: &Place) -> Place {
        self.at(m, Cell::of(m.body, place), place)
    }

    /// Copies between the derivatives of the local `of` and another local of its type, `to` that one or from it.
    pub fn exchange(&self, m: &mut Maker, of: &Place, other: &Place, is_to_other: bool) {
        for cell in cells(m.body, of).filter(|cell| self.variables.contains_key(cell)) {
            m.each_element(&leaf_of(m.body, cell).axes, &mut |m, indices| {
                let twin = self.of(m, &leaf_place(m.body, cell, indices));
                let other = leaf_place(m.body, Cell { root: other.root, ..cell }, indices);
                let (to, from) = if is_to_other { (&other, &twin) } else { (&twin, &other) };
                let value = m.load(from);
                let scalar = to
                    .ty
                    .number()
                    .map_or(m.body.scalar(value), |(var, _)| m.body.types.scalar(var));
                let value = m.convert(value, scalar);
                m.store(to, value);
            });
        }
    }
}
