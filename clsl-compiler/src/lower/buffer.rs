//! Buffers and plain uniforms, which are addressed by bytes and so have just Rust's layout.

use super::Lowerer;
use super::address::{Address, Position};
use crate::tree::Root;
use clsl_ir::{Build, Builder, Num, Op, Pointer, Storage, Ty, VariableId};
use clsl_ir::{Resource, Scalar, hidden};

/// A `vref` into a buffer, as whole vectors.
pub struct WideAccess {
    pub is_aligned: Num,
    binding: u32,
    scalar: Scalar,
    /// The index of its first scalar, among the scalars of the bound range.
    index: Num,
    width: u32,
}

/// The type that buffers keep `scalar` as. One for all 32-bit types means fewer views that alias.
pub fn kept_as(scalar: Scalar) -> Ty {
    match scalar {
        Scalar::Bfloat16 => Scalar::Uint16.into(),
        _ if scalar.size() == 4 => Ty::WORD,
        _ => scalar.into(),
    }
}

fn bytes(address: &Address) -> (u32, &[(Num, u32)]) {
    let Position::Bytes { offset, indices } = &address.position else {
        unreachable!("a buffer has bytes")
    };
    (*offset, indices)
}

impl Lowerer<'_> {
    /// The buffer at index `binding`, as an array of `element`.
    pub(super) fn view(&mut self, binding: u32, element: Ty) -> VariableId {
        self.outside(
            Storage::Buffer(binding + 1),
            element,
            &self.body.signature.bindings[binding as usize].variable.name,
        )
    }

    pub(super) fn element_size(&self, binding: u32) -> u32 {
        match self.body.signature.bindings[binding as usize].resource {
            Resource::Buffer { element_size, .. } => element_size,
            Resource::Image { .. } | Resource::Texture { .. } => {
                unreachable!("an image is no place")
            }
        }
    }

    /// If the next index into `address` is along an axis of a shaped buffer: the elements from one
    /// place on that axis to the next, and an element's size.
    pub(super) fn stride(&mut self, address: &Address) -> Option<(Num, u32)> {
        let (Root::Buffer(binding), signature) = (address.root, &self.body.signature) else {
            return None;
        };
        let index = signature.shape_of(binding)?;
        let (axes, _) = signature.bindings[binding as usize].variable.ty.axes();
        let later = axes.get(address.axes_taken + 1..)?;
        let stride = self.at_entry(|this| {
            let by_rows = later.iter().rev().fold(this.b.uint(1), |product, axis| {
                let length = this.length(axis);
                this.b.multiply(product, length)
            });
            let word = signature.shapes[index].first_stride_word + address.axes_taken as u32;
            let given = this.context().uniform_word(word);
            let is_strided = this.b.parameter(Ty::BOOL, (signature.constants.len() + index) as u32);
            this.b.select(Num::bool(is_strided), given, by_rows)
        });
        Some((stride, self.element_size(binding)))
    }

    /// The bytes from a root to `skip` bytes past `address`, in `unit`s, which divide every stride.
    fn units(&mut self, address: &Address, skip: u32, unit: u32) -> Num {
        let (offset, indices) = bytes(address);
        let mut sum = self.b.uint(0);
        for (index, stride) in indices {
            let term = self.b.with(Builder::multiply, *index, (stride / unit).into());
            sum = self.b.add(sum, term);
        }
        self.b.with(Builder::add, sum, (i128::from(offset) + i128::from(skip)) / i128::from(unit))
    }

    /// The index of what is `skip` bytes past `address`, among the `unit`s of its buffer's bound range.
    fn buffer_index(&mut self, binding: u32, address: &Address, skip: u32, unit: u32) -> Num {
        let inside = self.units(address, skip, unit);
        let start = self.b.at_entry(|b| {
            let bytes = b.input(Op::BufferStart(binding + 1));
            b.with(Builder::divide, bytes, unit.into())
        });
        self.b.add(inside, start)
    }

    pub(super) fn buffer_pointer(
        &mut self,
        binding: u32,
        address: &Address,
        skip: u32,
        element: Ty,
    ) -> Pointer {
        let index = self.buffer_index(binding, address, skip, element.bytes());
        self.view(binding, element).at(index.id)
    }

    /// A scalar or vector, in the widest pieces that its alignment allows.
    pub(super) fn access_buffer(
        &mut self,
        binding: u32,
        address: &Address,
        parts: Option<&[Num]>,
    ) -> Vec<Num> {
        let (scalar, shape) = self.number_type(address);
        let (offset, indices) = bytes(address);
        let strides =
            indices.iter().fold(self.element_size(binding), |all, (_, stride)| all | stride);
        let (mut loaded, mut row) = (Vec::new(), 0);
        while row < shape.rows {
            let skip = row * scalar.size();
            let alignment = hidden::element_alignment(strides | offset.wrapping_add(skip));
            let width = 1 << (shape.rows - row).min(alignment / scalar.size()).ilog2();
            let pointer =
                self.buffer_pointer(binding, address, skip, kept_as(scalar).with_width(width));
            loaded.extend(self.transfer(
                pointer,
                scalar,
                parts.map(|parts| &parts[row as usize..][..width as usize]),
            ));
            row += width;
        }
        loaded
    }

    pub(super) fn wide_access(&mut self, binding: u32, first: &Address, width: u32) -> WideAccess {
        let (scalar, _) = self.number_type(first);
        let index = self.buffer_index(binding, first, 0, scalar.size());
        let misalignment =
            self.b.with(Builder::and, index, (piece_width(scalar, width) - 1).into());
        WideAccess {
            is_aligned: self.b.with(Builder::equal, misalignment, 0),
            binding,
            scalar,
            index,
            width,
        }
    }

    pub(super) fn access_wide(&mut self, access: &WideAccess, parts: Option<&[Num]>) -> Vec<Num> {
        let width = piece_width(access.scalar, access.width);
        let view = self.view(access.binding, kept_as(access.scalar).with_width(width));
        let first = self.b.with(Builder::divide, access.index, width.into());
        let mut loaded = Vec::new();
        for piece in 0..access.width / width {
            let index = self.b.with(Builder::add, first, piece.into());
            let parts = parts.map(|parts| &parts[(piece * width) as usize..][..width as usize]);
            loaded.extend(self.transfer(view.at(index.id), access.scalar, parts));
        }
        loaded
    }

    /// Uniforms are kept as words, so that narrow ones need no more of a device than arithmetic does.
    pub(super) fn read_uniform(&mut self, address: &Address) -> Vec<Num> {
        let (scalar, shape) = self.number_type(address);
        let component = |row| {
            let unit = scalar.size().min(4);
            let position = self.units(address, row * scalar.size(), unit);
            let word = self.b.with(Builder::divide, position, (4 / unit).into());
            let mut words: Vec<Num> =
                (0..scalar.size().div_ceil(4)).map(|next| self.uniform_word(word, next)).collect();
            let within = self.b.with(Builder::and, position, (4 / unit - 1).into());
            let shift = self.b.with(Builder::multiply, within, (unit * 8).into());
            words[0] = self.b.shift_right(words[0], shift);
            let value = self.b.join_words(&words, scalar);
            self.b.name_value(value.id, self.body.root(address.root).0);
            value
        };
        (0..shape.rows).map(component).collect()
    }

    fn uniform_word(&mut self, word: Num, next: u32) -> Num {
        let index = self.b.with(Builder::add, word, next.into());
        let pointer = self.context().uniforms().at(index.id);
        let end = u64::from(self.body.signature.uniform_bytes / 4);
        Num::word(match self.b.known(index.id) {
            Some(index) if index < end => self.b.once(Op::Load, Ty::WORD, Some(pointer)),
            _ => self.b.load(pointer),
        })
    }
}

/// How many of a window's `width` scalars one access takes.
fn piece_width(scalar: Scalar, width: u32) -> u32 {
    width.min(hidden::BINDING_ALIGNMENT / scalar.size())
}
