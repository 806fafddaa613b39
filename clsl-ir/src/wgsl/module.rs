//! Finished WGSL, and what to bind to it.

use crate::interface::{Access, Format, ImageKind};

/// What is added to a texture's binding number to give its sampler's.
pub const SAMPLERS: u32 = 512;

/// Whose WGSL is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dialect {
    /// The specification's, which browsers take.
    Standard,
    /// Native wgpu's, which has 64-bit numbers and float atomics, and refuses `enable subgroups`.
    Naga,
}

/// A shader's WGSL, whose entry point is `main`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Module {
    /// Its text.
    pub source: String,
    /// Its one bind group: 1 for a fragment shader, and else 0.
    pub group: u32,
    /// The bindings that it uses, in order.
    pub slots: Vec<Slot>,
    /// The bytes of its shared variables, as WebGPU counts them.
    pub shared_bytes: u64,
}

/// One entry of a bind group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    /// Its number.
    pub binding: u32,
    /// What is bound there.
    pub kind: SlotKind,
}

/// What a [`Slot`] takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlotKind {
    /// A uniform buffer.
    Uniforms {
        /// Its size, a multiple of 16. All that follows the shader's own uniforms must be zero.
        bytes: u32,
    },
    /// A storage buffer.
    Buffer {
        /// Whether it is `read_write`, and not `read`.
        is_written: bool,
        /// The size of the array's element, and so the least that can be bound.
        stride: u32,
    },
    /// A storage texture.
    Image {
        /// How its texels are arranged. It is no cube.
        kind: ImageKind,
        /// The format of its texels.
        format: Format,
        /// The least that the code needs.
        access: Access,
    },
    /// A texture of floats.
    Texture {
        /// How its texels are arranged.
        kind: ImageKind,
        /// Whether it is a depth texture, whose sampler compares.
        compares: bool,
    },
    /// The sampler that goes with a texture.
    Sampler {
        /// The texture's binding number.
        texture: u32,
        /// Whether it is a `sampler_comparison`.
        compares: bool,
    },
}
