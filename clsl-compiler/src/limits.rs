//! How large a shader may be. Each is far above real use, and keeps a build short and its stack small.

/// Forms inside one another, counted through calls and macros.
pub const DEPTH: usize = 200;
/// Forms and instructions in one shader, once every call and macro is expanded.
pub const EXPANSION: usize = 300_000;
/// Instructions in one module, where a float built-in counts as one for each component.
pub const INSTRUCTIONS: usize = 400_000;
/// The same, with every one counted. SPIR-V has only a few more ids than this.
pub const ALL_INSTRUCTIONS: usize = 4_000_000;
/// Variables, or local functions, in scope at once.
pub const NAMES_IN_SCOPE: u32 = 2_048;
/// Turns of unrolled loops, multiplied through their nesting.
pub const UNROLLED_TURNS: u64 = 65_536;
/// Scalars in one local or shared variable.
pub const VARIABLE_SCALARS: u64 = 1 << 20;
/// Scalars in an array that is a `defconstant`.
pub const CONSTANT_SCALARS: u64 = 16_384;
/// Bytes in any type.
pub const TYPE_BYTES: u64 = u32::MAX as u64;
/// Slots in a struct, with those of the structs in it.
pub const STRUCT_FIELDS: u32 = 1_024;
/// Bytes of plain uniforms.
pub const UNIFORM_BYTES: u64 = 65_536;
/// Invocations in a workgroup: far more than any device runs. The runtime names the device's own limit.
pub const WORKGROUP: u64 = 1 << 16;
/// Entries in a parameter list.
pub const PARAMETERS: usize = 256;
/// The choices of types that one generic shader is compiled for.
pub const INSTANCES: usize = 256;
/// Forms that the macros at a library's top level make there.
pub const TOP_LEVEL_FORMS: usize = 10_000;
/// The colours that a fragment shader gives.
pub const COLORS: i128 = 8;
/// Vertex inputs, or varyings: what every Vulkan device allows.
pub const LOCATIONS: usize = 16;
/// Instructions that one warning's check looks at, counted each time, past which it finds no more.
pub const WARNING_STEPS: usize = 1_000_000;
/// Errors reported for one definition.
pub const ERRORS: usize = 50;
