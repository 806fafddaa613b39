//! What Rust knows of vertex and fragment shaders, and the checks that rustc makes with it.

use crate::api::shader::Shader;
use crate::common::{Component, VertexInput};

/// A `(:vertex)` shader. Only clsl's macros implement this.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a vertex shader",
    note = "`draw` takes a `(:vertex)` shader, and then a `(:fragment)` shader"
)]
pub trait VertexShader: Shader + Staged<0> {
    /// What it gives after the position, as a tuple.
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
    /// Its inputs, as a tuple.
    type Varyings: Copy;
    /// What it gives: `[f32; 4]`, `f32`, `u32` or `i32`.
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
    note = "a `:vec4` suits `Rgba8`, `Rgba16f` and `Rgba32f`; a `:float` `R32f`; a `:uint` `R32ui`; \
            and an `:int` `R32i`"
)]
pub trait Paints<Color, Fs, F> {}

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
