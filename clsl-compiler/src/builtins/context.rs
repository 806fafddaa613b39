//! What a built-in's lowering may ask of the shader around it: its ids, its sizes and its images.

use crate::signature::Signature;
use crate::types::{Length, Shape};
use clsl_ir::{
    Build, Builder, Id, Intent, Memory, Num, Op, Order, Pointer, Scalar, Scope, Storage, Ty,
    VariableId,
};

/// A function under construction, and the shader that it is of.
pub struct Context<'a> {
    pub b: &'a mut Builder,
    pub signature: &'a Signature,
    /// The memory that the shader's fences order.
    pub fenced: Memory,
    /// Whether the shader says that it means to go out of range here.
    pub may_stray: bool,
}

/// An operand of a built-in.
pub struct Operand {
    /// Its scalars, by columns.
    pub parts: Vec<Num>,
    pub shape: Shape,
    /// Its type. Its parts have the one that [holds](Scalar::held_as) this.
    pub scalar: Scalar,
    /// For an image, its index among the bindings.
    pub image: u32,
}

impl Context<'_> {
    /// An input that has a value for each axis.
    pub fn each_axis(&mut self, input: fn(u32) -> Op) -> Vec<Num> {
        (0..3).map(|axis| self.b.input(input(axis))).collect()
    }

    pub fn length(&mut self, length: &Length) -> Num {
        match length {
            Length::Fixed(length) => self.b.uint(*length),
            Length::Specialized(formula) => Num::word(self.b.evaluate(formula)),
            Length::Bound(binding) => self.b.input(Op::BufferLength(binding + 1)),
            Length::Uniform(index) => {
                self.uniform_word(self.signature.uniforms[*index as usize].1 / 4)
            }
            Length::Value(_) => unreachable!("the lowering has the values"),
            Length::Any | Length::Open(_) => {
                unreachable!("a parameter takes its argument's length")
            }
        }
    }

    /// The words of the plain uniforms.
    pub fn uniforms(&mut self) -> VariableId {
        let length = self.b.uint(self.signature.uniform_bytes / 4).id;
        self.b.outside_of_length(Storage::Uniforms, Ty::WORD, Some(length), "uniforms")
    }

    /// One of those, read once.
    pub fn uniform_word(&mut self, word: u32) -> Num {
        let pointer = self.uniforms().at(self.b.uint(word).id);
        Num::word(self.b.once(Op::Load, Ty::WORD, Some(pointer)))
    }

    pub fn workgroup_size(&mut self) -> [Id; 3] {
        let lengths = &self.signature.workgroup_size;
        [0, 1, 2].map(|axis| self.length(lengths.get(axis).unwrap_or(&Length::Fixed(1))).id)
    }

    pub fn local_index(&mut self) -> Num {
        let size = self.workgroup_size();
        let volume = self.b.volume(size);
        self.input_below(Op::LocalIndex, volume)
    }

    pub fn local_id(&mut self) -> Vec<Num> {
        let size = self.workgroup_size();
        let volume = self.b.volume(size);
        let along = |(axis, side)| match side {
            _ if self.b.known(side) == Some(1) => self.b.uint(0),
            _ if side == volume.id => self.local_index(),
            _ => self.input_below(Op::LocalId(axis), Num::word(side)),
        };
        (0..).zip(size).map(along).collect()
    }

    fn input_below(&mut self, input: Op, limit: Num) -> Num {
        self.b.at_entry(|b| {
            let value = b.input(input);
            let is_below = b.less(value, limit);
            b.assume(is_below.id, true);
            value
        })
    }

    /// The variable of the image at index `image`, with its texel's scalar and width.
    pub fn image(&mut self, image: u32) -> (Pointer, Scalar, usize) {
        let binding = &self.signature.bindings[image as usize];
        let (_, scalar, width) = binding.image();
        let name = binding.variable.name.to_lowercase();
        let variable = self.b.outside(Storage::Image(image + 1), Ty::with_sign(scalar), &name);
        (variable.into(), scalar, width as usize)
    }

    pub fn image_size(&mut self, image: u32) -> Vec<Num> {
        let (axes, variable) =
            (self.signature.bindings[image as usize].size_axes(), self.image(image).0);
        self.b.at_entry(|b| {
            let size = b.once(Op::ImageSize, Ty::WORD.with_width(axes), Some(variable));
            b.unpack(size, Scalar::Uint)
        })
    }

    /// A fence before this barrier is the release. Vulkan wants the acquire after the wait.
    pub fn barrier(&mut self, scope: Scope) {
        self.b.effect(Op::Barrier(scope), None, &[]);
        let released = self.fenced - Memory::SHARED;
        if !released.is_empty() {
            self.b.effect(Op::Fence(scope, released, Order::Acquire), None, &[]);
        }
    }

    /// An index in at least 32 bits.
    pub fn widened(&mut self, index: Num) -> Num {
        if index.bits() >= 32 {
            return index;
        }
        self.b.resize(index, if index.scalar.is_signed() { Scalar::Int } else { Scalar::Uint })
    }

    /// Whether `index`, of 32 or 64 bits, is below `length`. A negative one reads as too large. With
    /// an `access`, which is what is meant and the variable's name, this is its range check.
    pub fn is_below(&mut self, index: Num, length: Num, access: Option<(Intent, &str)>) -> Num {
        let length = self.b.resize(length, index.unsigned().scalar);
        let is_below = self.b.is_below(index.unsigned(), length);
        if let Some((intent, name)) = access.filter(|_| self.b.known(is_below.id) != Some(1)) {
            self.b.mark_range(intent, name, index.id, length.id);
        }
        is_below
    }
}
