//! What a shader is given and gives back: ids, sizes, the hidden block, and a stage's inputs and outputs.

use super::Lowerer;
use crate::machine::{Build, Builder, Num, Operand, Storage, Ty};
use crate::tree::{Root, Value};
use clsl_ir::{Rate, Resource, Scalar, Stage, hidden};
use rspirv::spirv::{BuiltIn, Op};

/// A value that is read once, at the function's start.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Input {
    GlobalId,
    LocalId,
    LocalIndex,
    WorkgroupId,
    WorkgroupCount,
    WorkgroupSize,
    InvocationCount,
    /// One that is just as the device gives it, with its scalar and width.
    BuiltIn(BuiltIn, Scalar, u32),
    ImageSize(u32),
    BlockWord(u32),
    BufferLength(u32),
    /// Where a buffer's first element is in its bound range, in units of so many bytes.
    BufferStart {
        binding: u32,
        unit: u32,
    },
}

impl Lowerer<'_> {
    pub fn input(&mut self, input: Input) -> Vec<Num> {
        if let Some(parts) = self.inputs.get(&input) {
            return parts.clone();
        }
        let parts = self.at_entry(|this| this.compute_input(input));
        self.inputs.insert(input, parts.clone());
        parts
    }

    fn compute_input(&mut self, input: Input) -> Vec<Num> {
        match input {
            Input::GlobalId => self.each_axis(BuiltIn::GlobalInvocationId, |this, axis, id| {
                let (base, size) =
                    (this.base_workgroup(axis), this.input(Input::WorkgroupSize)[axis]);
                let skipped = this.b.multiply(base, size);
                this.b.add(id, skipped)
            }),
            Input::WorkgroupId => self.each_axis(BuiltIn::WorkgroupId, |this, axis, id| {
                let base = this.base_workgroup(axis);
                this.b.add(id, base)
            }),
            Input::WorkgroupCount => self.each_axis(BuiltIn::NumWorkgroups, |this, axis, count| {
                this.hidden_word(hidden::SPLIT, hidden::WORKGROUP_COUNT + axis as u32, count)
            }),
            Input::LocalId => self.each_axis(BuiltIn::LocalInvocationId, Self::local_id),
            Input::LocalIndex => {
                let (index, volume) =
                    (self.built_in(BuiltIn::LocalInvocationIndex, 1)[0], self.workgroup_volume());
                vec![self.known_below(index, volume)]
            }
            Input::WorkgroupSize => self
                .body
                .signature
                .workgroup_size
                .iter()
                .map(|length| self.length(length))
                .collect(),
            Input::InvocationCount => (0..3).map(|axis| self.invocation_count(axis)).collect(),
            Input::BuiltIn(built_in, scalar, width) => {
                let variable = self.outside(
                    Storage::BuiltIn(built_in),
                    Ty::from(scalar).with_width(width),
                    "",
                );
                self.transfer(variable.into(), scalar, None)
            }
            Input::ImageSize(image) => {
                let (axes, variable) =
                    (self.body.signature.bindings[image as usize].image().0, self.image(image).0);
                let size = self.b.query(
                    Op::ImageQuerySize,
                    Ty::WORD.with_width(axes),
                    Some(variable),
                    Vec::new(),
                );
                self.b.unpack(size, Scalar::Uint)
            }
            Input::BlockWord(index) => {
                let index = self.b.uint(index);
                vec![self.load_block_word(index)]
            }
            Input::BufferLength(binding) if self.target.is_hosted => {
                vec![self.block_word(self.buffer_word(binding) + 1)]
            }
            Input::BufferLength(binding) => vec![self.bound_length(binding)],
            Input::BufferStart { binding, unit } => {
                let zero = self.b.uint(0);
                let bytes = self.hidden_word(hidden::OFFSETS, self.buffer_word(binding), zero);
                vec![self.b.with(Builder::divide, bytes, unit.into())]
            }
        }
    }

    fn built_in(&mut self, built_in: BuiltIn, width: u32) -> Vec<Num> {
        self.input(Input::BuiltIn(built_in, Scalar::Uint, width))
    }

    fn each_axis(
        &mut self,
        built_in: BuiltIn,
        adjust: fn(&mut Self, usize, Num) -> Num,
    ) -> Vec<Num> {
        self.built_in(built_in, 3)
            .into_iter()
            .enumerate()
            .map(|(axis, given)| adjust(self, axis, given))
            .collect()
    }

    fn local_id(&mut self, axis: usize, id: Num) -> Num {
        let size = self.input(Input::WorkgroupSize)[axis];
        if self.b.known(size.id) == Some(1) {
            self.b.uint(0)
        } else if size == self.workgroup_volume() {
            self.input(Input::LocalIndex)[0]
        } else {
            self.known_below(id, size)
        }
    }

    fn known_below(&mut self, value: Num, limit: Num) -> Num {
        let is_below = self.b.less(value, limit);
        self.b.assume(is_below.id, true);
        value
    }

    pub(super) fn workgroup_volume(&mut self) -> Num {
        let size = self.input(Input::WorkgroupSize);
        let area = self.b.multiply(size[0], size[1]);
        self.b.multiply(area, size[2])
    }

    fn base_workgroup(&mut self, axis: usize) -> Num {
        let zero = self.b.uint(0);
        self.hidden_word(hidden::SPLIT, hidden::BASE_WORKGROUP + axis as u32, zero)
    }

    fn invocation_count(&mut self, axis: usize) -> Num {
        let (count, size) =
            (self.input(Input::WorkgroupCount)[axis], self.input(Input::WorkgroupSize)[axis]);
        let whole = self.b.multiply(count, size);
        if !self.target.is_hosted {
            return whole;
        }
        let asked = self.block_word(hidden::INVOCATION_COUNT + axis as u32);
        let is_whole = self.b.with(Builder::equal, asked, 0);
        self.b.select(is_whole, whole, asked)
    }

    /// A word of the block where the hidden constant `switch` is set. Elsewhere the driver folds it away.
    fn hidden_word(&mut self, switch: u32, word: u32, otherwise: Num) -> Num {
        if !self.target.is_hosted {
            return otherwise;
        }
        let (is_set, word) = (
            Num { id: self.b.parameter(Ty::BOOL, switch), scalar: Scalar::Bool },
            self.block_word(word),
        );
        self.b.select(is_set, word, otherwise)
    }

    /// The first of the block's words for the buffer at index `binding`, or past the last the uniforms'.
    fn buffer_word(&self, binding: u32) -> u32 {
        let before = &self.body.signature.bindings[..binding as usize];
        hidden::HEADER_WORDS
            + 2 * before
                .iter()
                .filter(|binding| matches!(binding.resource, Resource::Buffer { .. }))
                .count() as u32
    }

    pub(super) fn first_uniform_word(&self) -> u32 {
        if self.target.is_hosted {
            self.buffer_word(self.body.signature.bindings.len() as u32)
        } else {
            0
        }
    }

    pub(super) fn block_word(&mut self, index: u32) -> Num {
        self.input(Input::BlockWord(index))[0]
    }

    pub(super) fn load_block_word(&mut self, index: Num) -> Num {
        let storage =
            if self.target.has_push_constants { Storage::PushConstant } else { Storage::Uniform };
        let block = self.outside(storage, Ty::WORD, "uniforms");
        Num { id: self.b.load(block.at(index.id)), scalar: Scalar::Uint }
    }

    /// The elements in a buffer's bound range.
    fn bound_length(&mut self, binding: u32) -> Num {
        let size = self.element_size(binding);
        let unit = hidden::element_alignment(size).min(4);
        let view = self.view(binding, Ty { bits: unit as u8 * 8, ..Ty::WORD });
        let id =
            self.b.query(Op::ArrayLength, Ty::WORD, Some(view.into()), vec![Operand::Literal(0)]);
        self.b.with(Builder::divide, Num { id, scalar: Scalar::Uint }, (size / unit).into())
    }

    pub(super) fn stage_input(&mut self, location: u32) -> Vec<Num> {
        let signature = &self.body.signature;
        if self.target.is_hosted && signature.stage == Some(Stage::Vertex) {
            let binding = signature.bindings.len() - signature.inputs.len() + location as usize;
            let is_per_instance = matches!(
                signature.bindings[binding].resource,
                Resource::Buffer { rate: Some(Rate::Instance), .. }
            );
            let index = self.built_in(
                if is_per_instance { BuiltIn::InstanceIndex } else { BuiltIn::VertexIndex },
                1,
            )[0];
            let buffer = self.root_address(Root::Buffer(binding as u32));
            let element = self.element(buffer, index, true);
            return self.read(&element);
        }
        let input = &signature.inputs[location as usize];
        let Some((scalar, shape)) = input.ty.number() else {
            unreachable!("a stage's inputs are numbers")
        };
        let scalar = self.body.types.scalar(scalar);
        let variable = self.outside(
            Storage::Input(location),
            Ty::with_sign(scalar).with_width(shape.rows),
            &input.name,
        );
        self.transfer(variable.into(), scalar, None)
    }

    pub(super) fn stage_outputs(&mut self, values: &[Value]) {
        let mut outputs: Vec<Vec<Num>> =
            values.iter().map(|value| self.parts(*value).to_vec()).collect();
        if self.body.signature.stage == Some(Stage::Vertex) {
            self.output(Storage::BuiltIn(BuiltIn::Position), &outputs.remove(0));
            // Vulkan leaves a point's size undefined unless it is written.
            let size = self.b.number(Scalar::Float, 1);
            self.output(Storage::BuiltIn(BuiltIn::PointSize), &[size]);
        }
        for (location, parts) in (0..).zip(outputs) {
            self.output(Storage::Output(location), &parts);
        }
    }

    fn output(&mut self, storage: Storage, parts: &[Num]) {
        let scalar = parts[0].scalar;
        let variable =
            self.outside(storage, Ty::with_sign(scalar).with_width(parts.len() as u32), "");
        self.transfer(variable.into(), scalar, Some(parts));
    }
}
