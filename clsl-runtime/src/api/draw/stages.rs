//! What Rust knows of vertex and fragment shaders, and the checks that rustc makes with it.

use crate::api::shader::Shader;
use crate::common::{Component, VertexInput};

/// A `(:vertex)` shader. Only clsl's macros implement this.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a vertex shader",
    note = "`draw` takes a `(:vertex)` shader, and then a `(:fragment)` shader"
)]
pub trait VertexShader: Shader + Staged<0> {
    /// What it gives after the position, as a tuple, unless that is a struct.
    type Varyings: Copy;
    /// The vertex attributes of [`SPIRV`](Shader::SPIRV), for one's own pipeline.
    const INPUTS: &'static [VertexInput];
}

/// A `(:fragment)` shader. Only clsl's macros implement this.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a fragment shader",
    note = "`draw` takes a `(:vertex)` shader, and then a `(:fragment)` shader"
)]
pub trait FragmentShader: Shader + Staged<1> {
    /// Its inputs, as a tuple, with each slot of a struct apart.
    type Varyings: Copy;
    /// What it gives: `[f32; 4]`, `[f32; 2]`, `f32`, `u32` or `i32`, or a tuple of its `:colors`.
    type Color: Copy;
}

/// A shader whose program is for the stage at this place in a draw.
///
/// # Safety
/// It must be so, and the stage's trait must give the program's own types.
pub unsafe trait Staged<const PLACE: usize> {}

/// One entry of `VertexShader::INPUTS`.
pub const fn vertex_input(
    location: u32,
    name: &'static str,
    (component, components): (Component, u32),
    per_instance: bool,
) -> VertexInput {
    VertexInput { location, name, component, components, per_instance }
}

#[diagnostic::on_unimplemented(
    message = "the varyings of vertex shader `{Vs}` do not match the inputs of fragment shader `{Fs}`",
    label = "the first gives `{Self}`, but the second takes `{Inputs}`",
    note = "after its position, a vertex shader must give the fragment shader's inputs, in their \
            order and of their types; a `:vec3` is `[f32; 3]` here"
)]
pub trait Feeds<Inputs, Vs, Fs> {}

#[diagnostic::on_unimplemented(
    message = "fragment shader `{Fs}` cannot draw on an image of `{F}`",
    label = "the shader gives `{Self}`, but the image takes `{Color}`",
    note = "a `:vec4`, a `:vec2` and a `:float` suit floats in four channels, two and one; a `:uint` \
            `R32ui`; and an `:int` `R32i`. Several images need `:colors N`, and depths alone `:colors 0`"
)]
pub trait Paints<Color, Fs, F> {}

/// The `Varyings` of a vertex shader that gives a struct, whose slots are matched by name.
#[derive(Clone, Copy)]
pub enum ByName {}

/// A vertex shader that gives a `T`, under the name that `NAME` stands for.
pub trait Gives<const NAME: u64, T> {}

/// A fragment shader whose every input the vertex shader `Vs` gives by name.
pub trait Takes<Vs> {}

/// A fragment shader's `Varyings`.
pub trait Inputs {}

macro_rules! inputs {
    ($($first:ident $($rest:ident)*)?) => {
        impl<$($first, $($rest),*)?> Inputs for ($($first, $($rest),*)?) {}
        $(inputs!($($rest)*);)?
    };
}

inputs!(A B C D E F G H I J K L M N O P);

impl<I: Inputs, Vs, Fs: Takes<Vs>> Feeds<I, Vs, Fs> for ByName {}

/// With only one implementation of a trait above, rustc would infer that the types are equal, and
/// report a mismatch in its own words.
pub enum Rival {}

#[diagnostic::do_not_recommend]
impl<T: Copy, Vs, Fs> Feeds<T, Vs, Fs> for T {}
#[diagnostic::do_not_recommend]
impl<T: Copy, Vs, Fs> Feeds<Rival, Vs, Fs> for T {}
#[diagnostic::do_not_recommend]
impl<T: Copy, Fs, F> Paints<T, Fs, F> for T {}
#[diagnostic::do_not_recommend]
impl<T: Copy, Fs, F> Paints<Rival, Fs, F> for T {}
