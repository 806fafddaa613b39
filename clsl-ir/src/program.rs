//! A compiled shader.

use crate::code::Function;
use crate::interface::{
    Binding, Constant, Features, MatrixUnit, Message, Proof, Role, ShapedBinding, Site, Stage,
    Varying, hidden,
};
use nanoserde::{DeBin, DeBinErr, SerBin};
use std::sync::Arc;

/// A compiled shader, as clsl's own devices run it.
#[derive(Clone, Debug, PartialEq, SerBin, DeBin)]
pub struct Program {
    /// The shader's name, in lower case.
    pub name: String,
    /// Where in a pipeline it runs.
    pub stage: Stage,
    /// Its buffers and images in the order written, then its vertex inputs. The first is binding 1.
    pub bindings: Vec<Binding>,
    /// Its `&constant` entries. The first has id 0.
    pub constants: Vec<Constant>,
    /// Those of its buffers whose shape each dispatch gives.
    pub shapes: Vec<ShapedBinding>,
    /// What a vertex shader gives after its position, or a fragment shader takes, by location.
    pub varyings: Vec<Varying>,
    /// Whether a fragment shader gives its own depth.
    pub gives_depth: bool,
    /// The size of its plain uniforms, a multiple of 4.
    pub uniform_bytes: u32,
    /// Whether the [block](hidden) is push constants, and not a uniform buffer at binding 0.
    pub push_constants: bool,
    /// Whether it has a barrier, a shared variable or a subgroup operation.
    pub cooperative: bool,
    /// Whether every subgroup operation in it is right for subgroups of one invocation too.
    pub has_optional_subgroups: bool,
    /// Whether a buffer holds `:bfloat16`s, which every device must have.
    pub has_bfloats: bool,
    /// The binding of the [log](hidden), if the shader has a `format`.
    pub log_binding: Option<u32>,
    /// The binding of the [failure](hidden), if the shader has an `assert`.
    pub failure_binding: Option<u32>,
    /// The texts of its `format`s and `assert`s.
    pub messages: Vec<Message>,
    /// The forms that its instructions came from.
    pub sites: Vec<Site>,
    /// That it has no race, if it asked for that to be proved.
    pub proof: Option<Proof>,
    /// If it is a backward shader, what each of its bindings is to the forward one.
    pub roles: Vec<Role>,
    /// Its backward shader, if it has the option `:differentiate`.
    pub backward: Option<Nested>,
    /// Its code as written, before any pass that depends on a device. A
    /// [foreign](Program::foreign) program has none.
    pub function: Option<Function>,
    /// Its code with its tiles still whole, if it has any. In `function` they are laid out to suit
    /// any device, and [`fitted`](crate::passes::fitted) does better for one.
    pub tiled: Option<Function>,
    /// What the fragments in its code are for, if it has any.
    pub matrix_unit: Option<MatrixUnit>,
    /// Its code after the [plain](crate::passes::plain) passes, which most devices run as it is.
    pub module: Module,
}

/// A program that another holds.
#[derive(Clone, Debug, PartialEq)]
pub struct Nested(pub Arc<Program>);

impl From<Program> for Nested {
    fn from(program: Program) -> Nested {
        Nested(Arc::new(program))
    }
}

impl SerBin for Nested {
    fn ser_bin(&self, output: &mut Vec<u8>) {
        self.0.ser_bin(output);
    }
}

impl DeBin for Nested {
    fn de_bin(offset: &mut usize, bytes: &[u8]) -> Result<Nested, DeBinErr> {
        Program::de_bin(offset, bytes).map(Nested::from)
    }
}

/// Finished SPIR-V.
#[derive(Clone, Debug, Default, PartialEq, SerBin, DeBin)]
pub struct Module {
    /// What it needs of a device.
    pub features: Features,
    /// Its words.
    pub spirv: Vec<u32>,
    /// Where its code came from, in the order of its words, for [`with_lines`](crate::spirv::with_lines).
    pub lines: Vec<Line>,
}

/// The start of the code that one form gave.
#[derive(Clone, Copy, Debug, PartialEq, SerBin, DeBin)]
pub struct Line {
    /// The words from there to the module's end.
    pub words_left: u32,
    /// An index into [`Program::sites`].
    pub site: u32,
}

impl Program {
    /// A compute shader that clsl's compiler did not make, with a pushed block and no parameters.
    pub fn foreign(name: &str, module: Module) -> Program {
        Program {
            name: name.into(),
            stage: Stage::Compute,
            bindings: Vec::new(),
            constants: Vec::new(),
            shapes: Vec::new(),
            varyings: Vec::new(),
            gives_depth: false,
            uniform_bytes: 0,
            push_constants: true,
            cooperative: true,
            has_optional_subgroups: false,
            has_bfloats: false,
            log_binding: None,
            failure_binding: None,
            messages: Vec::new(),
            sites: Vec::new(),
            proof: None,
            roles: Vec::new(),
            backward: None,
            function: None,
            tiled: None,
            matrix_unit: None,
            module,
        }
    }

    /// The bytes that a macro embeds. The runtime of the same release decodes them, so they are
    /// never stored.
    pub fn encode(&self) -> Vec<u8> {
        self.serialize_bin()
    }

    /// The program that [`encode`](Self::encode) made `bytes` of.
    pub fn decode(bytes: &[u8]) -> Option<Program> {
        Program::deserialize_bin(bytes).ok()
    }

    /// The binding with this number, unless it is the block or a hidden buffer.
    pub fn binding(&self, number: u32) -> Option<&Binding> {
        self.bindings.get((number as usize).checked_sub(1)?)
    }

    /// Whether the varying at `location` is declared `:flat`.
    pub fn is_flat(&self, location: u32) -> bool {
        self.varyings.get(location as usize).is_some_and(|varying| varying.is_flat)
    }

    /// The first of the [block](hidden)'s two words for the buffer with this binding number.
    pub fn buffer_word(&self, number: u32) -> u32 {
        let before = self.bindings.iter().take(number as usize - 1);
        let buffers = before.filter(|binding| binding.resource.is_buffer()).count();
        hidden::HEADER_WORDS + 2 * buffers as u32
    }

    /// The word of the [block](hidden) at which the plain uniforms start.
    pub fn first_uniform_word(&self) -> u32 {
        self.buffer_word(self.bindings.len() as u32 + 1)
    }

    /// The size of the [block](hidden) in bytes.
    pub fn block_bytes(&self) -> u32 {
        4 * self.first_uniform_word() + self.uniform_bytes
    }
}
