//! The compiler's result: all that is needed to write the Rust items.
//!
//! Names are Lisp's, in upper case. After an error an item is still listed, as far as it is known.

use crate::{Diagnostic, Form, LibraryId, Span};
use clsl_ir::{Access, Format, ImageKind, Module, Program, Rate, Scalar, Stage};

/// What the root library defines.
#[derive(Debug, Default)]
pub struct Output {
    /// Its constants.
    pub constants: Vec<Defconstant>,
    /// Its structs.
    pub structs: Vec<Struct>,
    /// Those of its `deftype`s that take no arguments, and that Rust has a type for.
    pub types: Vec<Deftype>,
    /// Its shaders. A generic one is here once for each choice of types, the last parameter's changing fastest.
    /// One with the option `:differentiate` is followed by its backward shader.
    pub shaders: Vec<Shader>,
    /// Its errors and warnings.
    pub diagnostics: Vec<Diagnostic>,
    /// What is known of its forms, at [`Depth::Facts`](crate::Depth::Facts) alone.
    pub facts: Vec<Fact>,
    /// The macro calls inside its definitions, likewise.
    pub expansions: Vec<Expanded>,
    /// Its top-level forms, once the macros there have made theirs. Likewise.
    pub forms: Vec<Form>,
}

impl Output {
    /// The diagnostics that stop the build.
    pub fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.is_error())
    }

    /// Leaves these diagnostics alone, and no code.
    pub(crate) fn refuse_for(&mut self, errors: Vec<Diagnostic>) {
        self.diagnostics = errors;
        self.shaders.iter_mut().for_each(|shader| shader.code = None);
    }
}

/// The name of a definition or of a part of one.
#[derive(Clone, Debug)]
pub struct Name {
    /// In upper case.
    pub text: String,
    /// Where it is written.
    pub span: Span,
}

/// A type that Rust can hold.
#[derive(Clone, Debug, PartialEq)]
pub enum DataType {
    /// A number, or a `bool`.
    Scalar(Scalar),
    /// `[T; N]`: an array, a vector, or a matrix by columns.
    Array(Box<DataType>, u32),
    /// The struct of that name in that library.
    Struct(LibraryId, String),
    /// A type that was refused.
    Unknown,
}

impl DataType {
    /// The type of its gradient, if it is a float.
    pub fn gradient(&self) -> Option<DataType> {
        let DataType::Scalar(scalar) = self else { return None };
        scalar.is_float().then(|| DataType::Scalar(scalar.widened()))
    }

    /// The element of an array of any rank, or else the type itself.
    pub fn innermost(&self) -> &DataType {
        match self {
            DataType::Array(element, _) => element.innermost(),
            _ => self,
        }
    }
}

/// A `defconstant`.
#[derive(Debug)]
pub struct Defconstant {
    /// Its name.
    pub name: Name,
    /// Its docstring.
    pub doc: Option<String>,
    /// Its type.
    pub ty: DataType,
    /// The bits of each scalar in it, zero-extended, in the order of its bytes. Empty after an error.
    pub scalars: Vec<(Scalar, u64)>,
    /// The first byte of each scalar, if its scalars have stated types, as a struct's do.
    pub offsets: Vec<u64>,
}

/// A `deftype`.
#[derive(Debug)]
pub struct Deftype {
    /// Its name.
    pub name: Name,
    /// Its docstring.
    pub doc: Option<String>,
    /// What it stands for.
    pub ty: DataType,
}

/// A `defstruct`.
#[derive(Debug)]
pub struct Struct {
    /// Its name.
    pub name: Name,
    /// Its docstring.
    pub doc: Option<String>,
    /// Its slots, in order.
    pub fields: Vec<Field>,
    /// Its size with its last padding, as `#[repr(C)]` gives it.
    pub size: u32,
}

/// A slot of a struct.
#[derive(Debug)]
pub struct Field {
    /// Its name.
    pub name: Name,
    /// Its type, which holds no `bool`.
    pub ty: DataType,
    /// Its first byte.
    pub offset: u32,
    /// Its size.
    pub size: u32,
}

/// A `define-shader`.
#[derive(Debug)]
pub struct Shader {
    /// Its name.
    pub name: Name,
    /// Its docstring.
    pub doc: Option<String>,
    /// Its stage.
    pub stage: Stage,
    /// Whether its options say `:unsafe t`.
    pub is_unsafe: bool,
    /// What each entry of its option `:generic` is, this time.
    pub type_arguments: Vec<TypeArgument>,
    /// What Rust supplies, in the order written.
    pub parameters: Vec<Parameter>,
    /// The varyings that a vertex shader gives, or that a fragment shader takes.
    pub varyings: Vec<Varying>,
    /// The colours that a fragment shader gives.
    pub colors: Vec<DataType>,
    /// Whether it gives a depth after them.
    pub gives_depth: bool,
    /// Its code, unless it was refused.
    pub code: Option<Code>,
}

/// A value that passes from a vertex shader to a fragment shader.
#[derive(Clone, Debug)]
pub struct Varying {
    /// A vertex shader's is empty unless it is a struct's slot, and so is matched by name.
    pub name: String,
    /// A scalar or a vector.
    pub ty: DataType,
    /// Whether a fragment shader declares it `:flat`.
    pub is_flat: bool,
}

/// One of the types that a generic shader lists for a type parameter.
#[derive(Clone, Debug)]
pub struct TypeArgument {
    /// The parameter.
    pub parameter: Name,
    /// The type as it is written, in upper case.
    pub text: String,
    /// The type as Rust has it.
    pub ty: DataType,
    /// How many types are listed.
    pub choices: usize,
}

impl Shader {
    /// Its name with its type arguments, like `SCALE<:HALF>`. In lower case it is its program's.
    pub fn full_name(&self) -> String {
        let types = Vec::from_iter(self.type_arguments.iter().map(|argument| &*argument.text));
        match types.is_empty() {
            true => self.name.text.clone(),
            false => format!("{}<{}>", self.name.text, types.join(" ")),
        }
    }

    /// How many times it is compiled.
    pub fn instances(&self) -> usize {
        self.type_arguments.iter().map(|argument| argument.choices).product()
    }
}

/// A shader's modules.
#[derive(Debug)]
pub struct Code {
    /// The module for an application's own pipeline, with no hidden inputs.
    pub standalone: Module,
    /// What clsl's devices run.
    pub program: Program,
    /// All that its Rust items rest on, a line for each thing. Code with the same can take its place.
    pub interface: String,
}

/// A field of a shader's Rust struct.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// Its name.
    pub name: Name,
    /// What it is.
    pub kind: ParameterKind,
}

/// The kinds of [`Parameter`]. Buffers, images and textures are bindings 1, 2 ... in order, and the
/// vertex inputs follow them in [`Program::bindings`].
#[derive(Clone, Debug)]
pub enum ParameterKind {
    /// A plain uniform. A `bool` takes a word of the uniform bytes.
    Plain {
        /// Its type.
        ty: DataType,
        /// Its first byte among the uniform bytes.
        offset: u32,
    },
    /// A `&constant`.
    Constant(Scalar),
    /// A storage buffer.
    Buffer {
        /// The `T` of its `Slice<T>`.
        element: DataType,
        /// What the shader may do with it.
        access: Access,
    },
    /// A storage buffer whose shape each dispatch gives. It takes words of the uniform bytes too.
    Shaped {
        /// The `T` of its `Shaped<T, N>`.
        element: DataType,
        /// The `N`.
        axes: usize,
        /// What the shader may do with it.
        access: Access,
    },
    /// A storage image.
    Image {
        /// How its texels are arranged.
        kind: ImageKind,
        /// The format of its texels.
        format: Format,
        /// What the shader may do with it.
        access: Access,
    },
    /// A texture.
    Texture {
        /// How its texels are arranged.
        kind: ImageKind,
        /// Whether it is a shadow.
        compares: bool,
    },
    /// A vertex input: a 32-bit scalar or a vector of them. Locations count from 0 in order.
    VertexInput {
        /// The `T` of its `Slice<T>`.
        element: DataType,
        /// How often it advances.
        rate: Rate,
    },
    /// An entry that was refused, whose field should accept anything.
    Unknown,
}

impl ParameterKind {
    /// The type of its value, or of each of its elements. An image has none, nor has a refused entry.
    pub fn data(&self) -> Option<DataType> {
        match self {
            ParameterKind::Plain { ty, .. }
            | ParameterKind::Buffer { element: ty, .. }
            | ParameterKind::Shaped { element: ty, .. }
            | ParameterKind::VertexInput { element: ty, .. } => Some(ty.clone()),
            ParameterKind::Constant(scalar) => Some(DataType::Scalar(*scalar)),
            ParameterKind::Image { .. }
            | ParameterKind::Texture { .. }
            | ParameterKind::Unknown => None,
        }
    }
}

/// What a form gives, in one expansion of the function that holds it.
#[derive(Debug)]
pub struct Fact {
    /// The form.
    pub span: Span,
    /// Its type, as it is written.
    pub ty: String,
    /// How far it differs between invocations, if it is a number in a shader.
    pub uniformity: Option<Uniformity>,
}

/// How far a value may differ between the invocations of a workgroup.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Uniformity {
    /// Not at all.
    Uniform,
    /// Only between subgroups.
    PerSubgroup,
    /// Between any two.
    Varying,
}

/// A macro's call, and what one expansion made of it.
#[derive(Debug)]
pub struct Expanded {
    /// The call, which shares its elements with the form that holds it.
    pub call: Form,
    /// What stands for it.
    pub expansion: Form,
}
