//! Where a place is: its path as offsets, with the test that every index on it is in range.

use super::Lowerer;
use crate::tree::{Place, Root, Step};
use crate::types::{Length, Shape, Type};
use clsl_ir::{Intent, Num, Scalar};

#[derive(Clone)]
pub struct Address {
    pub root: Root,
    pub ty: Type,
    /// What a failed range check is reported as, unless the shader allows those.
    pub intent: Option<Intent>,
    pub is_in_range: Num,
    pub position: Position,
    /// For a `vref`: its first index, and whether it is checked. `position` and `array` are still the array's.
    pub window: Option<Window>,
    /// For a `subseq`: what its indices are moved by, and the length of the axis that it is part of.
    pub part: Option<(Num, Length)>,
    /// How many indices have led here.
    pub axes_taken: usize,
}

#[derive(Clone)]
pub struct Window {
    pub array: Type,
    pub start: Num,
    pub checked: bool,
}

#[derive(Clone)]
pub enum Position {
    /// In a local or shared variable, which has an array of vectors for each leaf.
    Leaf { leaf: u32, vector: Num, component: Option<Num> },
    /// In a buffer or the uniforms: a fixed count of bytes, and indices with their strides.
    Bytes { offset: u32, indices: Vec<(Num, u32)> },
}

impl Lowerer<'_> {
    pub(super) fn address(&mut self, place: &Place, intent: Intent) -> Address {
        let mut address = self.root_address(place.root, intent);
        for step in &place.path {
            if let Step::Index { may_stray: true, .. } | Step::Window { may_stray: true, .. } = step
            {
                address.intent = None;
            }
            address = match *step {
                Step::Field(field) => self.field(address, field),
                Step::Fixed(index) => self.fixed_element(address, index),
                Step::Index { index, checked, .. } => {
                    self.element(address, self.scalar(index), checked)
                }
                Step::Part { start, length } => {
                    let (mut axes, element) = address.ty.axes();
                    let own = std::mem::replace(&mut axes[0], Length::Value(length));
                    let (before, whole) = address.part.unwrap_or_else(|| (self.b.uint(0), own));
                    let part = Some((self.b.add(before, self.scalar(start)), whole));
                    Address { ty: Type::array(element, axes), part, ..address }
                }
                Step::Window { index, width, checked, .. } => {
                    let Some((Type::Number(scalar, _), _)) = address.ty.element() else {
                        unreachable!("a window is on an array of scalars")
                    };
                    let start = self.scalar(index);
                    let start = self.context().widened(start);
                    let window = Some(Window { array: address.ty.clone(), start, checked });
                    Address { ty: Type::Number(scalar, Shape::vector(width)), window, ..address }
                }
            };
        }
        address
    }

    pub(super) fn root_address(&mut self, root: Root, intent: Intent) -> Address {
        if let Some(address) = self.referred_table(root) {
            return Address { intent: Some(intent), ..address };
        }
        let position = match root {
            Root::Local(_) | Root::Shared(_) => {
                Position::Leaf { leaf: 0, vector: self.b.uint(0), component: None }
            }
            Root::Buffer(_) => Position::Bytes { offset: 0, indices: Vec::new() },
            Root::Uniform(index) => Position::Bytes {
                offset: self.body.signature.uniforms[index as usize].1,
                indices: Vec::new(),
            },
        };
        Address {
            root,
            ty: self.body.root(root).1.clone(),
            intent: Some(intent),
            is_in_range: self.b.truth(true),
            position,
            window: None,
            part: None,
            axes_taken: 0,
        }
    }

    pub(super) fn field(&mut self, mut address: Address, index: u32) -> Address {
        let Type::Struct(definition) = address.ty.clone() else {
            unreachable!("only a struct has fields")
        };
        let field = &definition.fields[index as usize];
        match &mut address.position {
            Position::Leaf { leaf, .. } => *leaf += field.first_leaf,
            Position::Bytes { offset, .. } => *offset += field.offset as u32,
        }
        Address { ty: field.ty.clone(), ..address }
    }

    pub(super) fn fixed_element(&mut self, address: Address, index: u32) -> Address {
        let index = self.b.uint(index);
        self.element(address, index, false)
    }

    fn require_below(&mut self, address: &mut Address, index: Num, length: &Length) {
        let length = self.length(length);
        let name = self.body.root(address.root).0;
        let is_below =
            self.context().is_below(index, length, address.intent.map(|intent| (intent, name)));
        address.is_in_range = self.b.and(address.is_in_range, is_below);
    }

    pub(super) fn element(&mut self, mut address: Address, index: Num, checked: bool) -> Address {
        let Some((element, length)) = address.ty.element() else {
            unreachable!("only what has elements is indexed")
        };
        let index = self.context().widened(index);
        if checked {
            self.require_below(&mut address, index, &length);
        }
        if let Some(window) = address.window.take() {
            return self.window_element(address, window, index);
        }
        let (mut index, mut length) = (self.b.resize(index, Scalar::Uint), length);
        if let Some((start, whole)) = address.part.take() {
            (index, length) = (self.b.add(index, start), whole);
        }
        let mut stride = element.size() as u32;
        if let Some((elements, size)) = self.stride(&address) {
            (index, stride) = (self.b.multiply(index, elements), size);
        }
        address.axes_taken += 1;
        match &mut address.position {
            Position::Leaf { component, .. } if matches!(address.ty, Type::Number(_, shape) if shape.is_vector()) => {
                *component = Some(index)
            }
            Position::Leaf { vector, .. } => {
                let length = self.length(&length);
                let before = self.b.multiply(*vector, length);
                *vector = self.b.add(before, index);
            }
            Position::Bytes { offset, indices } => {
                let bytes = self
                    .b
                    .known(index.id)
                    .and_then(|index| u32::try_from(index * u64::from(stride)).ok());
                match bytes.and_then(|bytes| offset.checked_add(bytes)).filter(|sum| *sum < 1 << 31)
                {
                    Some(sum) => *offset = sum,
                    None => indices.push((index, stride)),
                }
            }
        }
        Address { ty: element, ..address }
    }

    fn window_element(
        &mut self,
        mut address: Address,
        Window { array, start, checked }: Window,
        component: Num,
    ) -> Address {
        if let (true, Some((_, length))) = (checked && start.scalar.is_unsigned(), array.element())
        {
            // Or the sum could wrap back into range.
            self.require_below(&mut address, start, &length);
        }
        let component = self.b.resize(component, start.scalar);
        let index = self.b.add(start, component);
        self.element(Address { ty: array, ..address }, index, checked)
    }
}
