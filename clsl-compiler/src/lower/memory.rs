//! Reads, writes, copies and fills of any place, with their range checks.

use super::Lowerer;
use super::address::{Address, Position, Window};
use super::unroll::Turns;
use crate::tree::{Place, Root, WriteSource};
use crate::types::{Length, Shape, Type};
use clsl_ir::Scalar;
use clsl_ir::{Build, Builder, Intent, Num};

/// About as many scalars as one invocation has registers for.
const REGISTERS: u64 = 256;

impl Lowerer<'_> {
    pub(super) fn number_type(&self, address: &Address) -> (Scalar, Shape) {
        let Type::Number(scalar, shape) = address.ty else {
            unreachable!("only numbers are loaded and stored")
        };
        (self.body.types.scalar(scalar), shape)
    }

    /// The scalars at `address`, or zeros if it is out of range.
    pub(super) fn read(&mut self, address: &Address) -> Vec<Num> {
        let (scalar, shape) = self.number_type(address);
        self.choose(address.is_in_range.id, |this, is_in_range| match is_in_range {
            true => this.access(address, None),
            false => vec![this.b.number(scalar, 0); shape.count() as usize],
        })
    }

    /// Stores `parts` at `address`, if it is in range.
    fn write(&mut self, address: &Address, parts: &[Num]) {
        self.when(address.is_in_range.id, |this| drop(this.access(address, Some(parts))));
    }

    /// Stores `parts` if there are any, and else gives what it loads. The address is in range.
    fn access(&mut self, address: &Address, parts: Option<&[Num]>) -> Vec<Num> {
        let (_, shape) = self.number_type(address);
        if shape.is_matrix() {
            return self.access_elements(address, shape.columns, parts);
        }
        match (&address.window, &address.position, address.root) {
            (Some(window), ..) => self.access_window(address, window, parts),
            (_, Position::Leaf { .. }, _) => self.access_variable(address, parts),
            (_, Position::Bytes { .. }, Root::Buffer(binding)) => {
                self.access_buffer(binding, address, parts)
            }
            (_, Position::Bytes { .. }, _) => self.read_uniform(address),
        }
    }

    fn access_elements(
        &mut self,
        address: &Address,
        count: u32,
        parts: Option<&[Num]>,
    ) -> Vec<Num> {
        let inside = Address { is_in_range: self.b.truth(true), ..address.clone() };
        let mut loaded = Vec::new();
        for index in 0..count {
            let element = self.fixed_element(inside.clone(), index);
            match parts
                .and_then(|parts| parts.chunks(parts.len() / count as usize).nth(index as usize))
            {
                Some(parts) => self.write(&element, parts),
                None => loaded.extend(self.read(&element)),
            }
        }
        loaded
    }

    /// All at once where the whole window is in range and aligned, and else one by one.
    fn access_window(
        &mut self,
        address: &Address,
        window: &Window,
        parts: Option<&[Num]>,
    ) -> Vec<Num> {
        let width = self.number_type(address).1.rows;
        let mut is_whole = self.b.truth(true);
        if let (true, Some((_, length))) = (window.checked, window.array.element()) {
            let length = self.length(&length);
            let spare = self.b.with(Builder::min, length, i128::from(width) - 1);
            let starts = self.b.subtract(length, spare);
            is_whole = self.context().is_below(window.start, starts, None);
        }
        let array = Address { ty: window.array.clone(), window: None, ..address.clone() };
        let first = self.element(array, window.start, false);
        let wide = if let Root::Buffer(binding) = address.root {
            Some(self.wide_access(binding, &first, width))
        } else {
            None
        };
        if let Some((stride, _)) = self.stride(address) {
            let are_neighbours = self.b.with(Builder::equal, stride, 1);
            is_whole = self.b.and(is_whole, are_neighbours);
        }
        if let Some(wide) = &wide {
            is_whole = self.b.and(is_whole, wide.is_aligned);
        }
        let unchecked = Address {
            window: Some(Window { checked: false, ..window.clone() }),
            ..address.clone()
        };
        self.choose(is_whole.id, |this, is_whole| match (is_whole, &wide) {
            (true, Some(wide)) => this.access_wide(wide, parts),
            (true, None) => this.access_elements(&unchecked, width, parts),
            (false, _) => this.access_elements(address, width, parts),
        })
    }

    pub(super) fn assign(&mut self, place: &Place, source: &WriteSource) {
        if let Type::Tile(ty) = &place.ty {
            return self.assign_tile(place, ty, source);
        }
        let to = self.address(place, Intent::Write);
        match source {
            WriteSource::Value(value) => {
                let parts = self.parts(*value).to_vec();
                self.write(&to, &parts);
            }
            WriteSource::Place(from) => {
                let from = self.address(from, Intent::Read);
                if self.refer_to_table(place, &from) {
                    return;
                }
                self.each_number(&[to, from], &mut |this, addresses| {
                    let parts = this.read(&addresses[1]);
                    this.write(&addresses[0], &parts);
                });
            }
            WriteSource::Fill(value) => self.each_number(&[to], &mut |this, addresses| {
                let (scalar, shape) = this.number_type(&addresses[0]);
                let parts = match value {
                    Some(value) => this.parts(*value).to_vec(),
                    None => vec![this.b.number(scalar, 0); shape.count() as usize],
                };
                this.write(&addresses[0], &parts);
            }),
        }
    }

    /// Visits the numbers inside `addresses`, which have one type, side by side.
    pub(super) fn each_number(
        &mut self,
        addresses: &[Address],
        visit: &mut dyn FnMut(&mut Self, &[Address]),
    ) {
        let mut descend = |this: &mut Self, step: &dyn Fn(&mut Self, Address) -> Address| {
            let inner: Vec<Address> =
                addresses.iter().map(|address| step(this, address.clone())).collect();
            this.each_number(&inner, visit);
        };
        match &addresses[0].ty {
            Type::Struct(definition) => {
                for index in 0..definition.fields.len() as u32 {
                    descend(self, &|this, address| this.field(address, index));
                }
            }
            ty @ Type::Array(array) => match array.length {
                Length::Fixed(length) if self.is_small(ty) => {
                    for index in 0..length {
                        descend(self, &|this, address| this.fixed_element(address, index));
                    }
                }
                _ => {
                    let range = [self.b.uint(0), self.length(&array.length), self.b.uint(1)];
                    // A driver keeps a local array in registers only if every loop over it is unrolled.
                    let is_local =
                        addresses.iter().any(|address| matches!(address.root, Root::Local(_)));
                    let unroll = is_local && ty.scalar_count() <= REGISTERS;
                    self.counting_copies(|this| {
                        this.count(range, unroll, |this, index| {
                            descend(this, &|this, address| this.element(address, index, false))
                        });
                        if unroll
                            && let Some(turns @ Turns::Specialized(_)) =
                                Turns::of(&mut this.b, &[range])
                        {
                            this.multiply_copies(turns);
                        }
                    });
                }
            },
            Type::Number(..) | Type::Image(_) | Type::Tile(_) => visit(self, addresses),
        }
    }

    pub(super) fn is_small(&self, ty: &Type) -> bool {
        !ty.has_axis(|length| !matches!(length, Length::Fixed(_)))
            && ty.scalar_count() <= self.split_limit
    }
}
