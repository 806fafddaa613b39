//! Writes a function as a SPIR-V module. This is the only code that names rspirv.
//!
//! It decides nothing: the function must have been through a list of passes that resolves its inputs
//! and breaks its loops. `docs/spirv.md` states what the modules contain.

mod capabilities;
mod code;
mod fragments;
mod globals;
mod instructions;
mod lines;

pub use lines::with_lines;

use crate::analysis::features;
use crate::code::{Function, Kind, Ty};
use crate::interface::{Features, Stage};
use crate::passes::Instructions;
use crate::program::{Line, Module, Program};
use globals::TypeKey;
use rspirv::binary::Assemble;
use rspirv::dr::{self, Operand};
use rspirv::spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, MemoryModel,
    Op, Word,
};
use std::collections::{BTreeMap, BTreeSet};

bitflags::bitflags! {
    /// What a device promises only to a module that asks.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Guarantees: u8 {
        /// Signed zeros, infinities and NaNs are kept in 16-bit floats.
        const PRESERVE_16 = 1 << 0;
        /// The same, in 32-bit floats.
        const PRESERVE_32 = 1 << 1;
        /// The same, in 64-bit floats.
        const PRESERVE_64 = 1 << 2;
        /// Invocations meet again as soon as they can after any branch.
        const MAXIMAL_RECONVERGENCE = 1 << 3;
        /// A subgroup meets again after a branch that all of it came to.
        const UNIFORM_CONTROL_FLOW = 1 << 4;
    }
}

impl Guarantees {
    /// What [`Program::module`] asks for.
    pub const PLAIN: Guarantees =
        Self::PRESERVE_16.union(Self::PRESERVE_32).union(Self::PRESERVE_64);

    /// Those of them that can matter to a module that needs `features`.
    pub fn for_features(mut self, features: Features) -> Guarantees {
        for (feature, guarantees) in [
            (Features::FLOAT16, Self::PRESERVE_16),
            (Features::FLOAT64, Self::PRESERVE_64),
            (Features::SUBGROUP_BASIC, Self::MAXIMAL_RECONVERGENCE | Self::UNIFORM_CONTROL_FLOW),
        ] {
            if !features.contains(feature) {
                self -= guarantees;
            }
        }
        self
    }
}

/// The module of `function`, which is `program`'s after a list of passes.
pub fn write(function: &Function, program: &Program, guarantees: Guarantees) -> Module {
    let mut writer = Writer {
        function,
        program,
        is_used: function.used_variables(),
        module: dr::Builder::new(),
        templates: BTreeMap::new(),
        types: BTreeMap::new(),
        words: BTreeMap::new(),
        built_ins: BTreeMap::new(),
        values: vec![0; function.values.len()],
        variables: vec![0; function.variables.len()],
        interface: Vec::new(),
        locals: Vec::new(),
        code: Vec::new(),
        lines: Default::default(),
        glsl: None,
        queries_images: false,
        instructions: Instructions::empty(),
        required: BTreeSet::new(),
        callbacks: BTreeMap::new(),
        functions: Vec::new(),
    };
    let features = features(function, program);
    let (main, mut body, lines) = writer.main();
    writer.entry_point(main);
    capabilities::declare(&mut writer.module, features, writer.queries_images);
    capabilities::declare_instructions(&mut writer.module, writer.instructions);
    writer.request(main, guarantees.for_features(features));
    writer.module.set_version(1, 5);
    writer.memory_model();
    let mut spirv = writer.module.module().assemble();
    spirv.append(&mut writer.functions);
    spirv.append(&mut body);
    Module { features, spirv, lines }
}

struct Writer<'a> {
    function: &'a Function,
    program: &'a Program,
    /// For each variable, whether an instruction names it.
    is_used: Vec<bool>,
    /// All but the function.
    module: dr::Builder,
    /// An empty instruction of each kind used, since rspirv searches its whole grammar to make one.
    templates: BTreeMap<u32, dr::Instruction>,
    types: BTreeMap<TypeKey, Word>,
    /// The 32-bit constants, by value.
    words: BTreeMap<u32, Word>,
    built_ins: BTreeMap<BuiltIn, Word>,
    /// The SPIR-V id of each value and variable, or 0 before it has one.
    values: Vec<Word>,
    variables: Vec<Word>,
    interface: Vec<Word>,
    /// The function's variables and its body. They are most of a module, and the compiler runs
    /// unoptimised in users' builds, so they are written straight as words.
    locals: Vec<Word>,
    code: Vec<Word>,
    lines: lines::Lines,
    glsl: Option<Word>,
    queries_images: bool,
    /// The optional ones that have been written.
    instructions: Instructions,
    /// The capabilities that fragments have needed, and their extensions.
    required: BTreeSet<(&'static str, Capability)>,
    callbacks: BTreeMap<fragments::Callback, Word>,
    /// The words of those.
    functions: Vec<Word>,
}

/// Adds one instruction to `words`.
fn put(words: &mut Vec<Word>, op: Op, first: &[Word], rest: &[Word]) {
    words.push(((1 + first.len() + rest.len()) as Word) << 16 | op as Word);
    words.extend_from_slice(first);
    words.extend_from_slice(rest);
}

impl Writer<'_> {
    fn instruction(
        &mut self,
        op: Op,
        ty: Option<Word>,
        id: Option<Word>,
        operands: Vec<Operand>,
    ) -> dr::Instruction {
        let empty = || dr::Instruction::new(op, None, None, Vec::new());
        let class = self.templates.entry(op as u32).or_insert_with(empty).class;
        dr::Instruction { class, result_type: ty, result_id: id, operands }
    }

    fn decorate(&mut self, target: Word, decoration: Decoration, argument: Option<u32>) {
        let mut operands = vec![Operand::IdRef(target), Operand::Decoration(decoration)];
        operands.extend(argument.map(Operand::LiteralBit32));
        let instruction = self.instruction(Op::Decorate, None, None, operands);
        self.module.module_mut().annotations.push(instruction);
    }

    /// The function's id, its words and their lines.
    fn main(&mut self) -> (Word, Vec<Word>, Vec<Line>) {
        let void = self.global(Op::TypeVoid, None, Vec::new());
        let signature = self.global(Op::TypeFunction, None, vec![Operand::IdRef(void)]);
        let (main, first_label) = (self.module.id(), self.module.id());
        if self.sequence(&self.function.body, None) {
            self.put(Op::Return, &[]);
        }
        self.put(Op::FunctionEnd, &[]);
        let (mut words, lines) = (Vec::new(), self.finished_lines());
        put(&mut words, Op::Function, &[void, main, 0, signature], &[]);
        put(&mut words, Op::Label, &[first_label], &[]);
        words.append(&mut self.locals);
        words.append(&mut self.code);
        (main, words, lines)
    }

    fn require(&mut self, capability: Capability, extension: &'static str) {
        if self.required.iter().all(|(other, _)| *other != extension) {
            self.module.extension(extension);
        }
        if self.required.insert((extension, capability)) {
            self.module.capability(capability);
        }
    }

    /// Whether it is written in Vulkan's memory model, which fragments need. In that, each access and
    /// each order must say that it is for other invocations to see.
    fn has_vulkan_model(&self) -> bool {
        self.program.matrix_unit.is_some()
    }

    fn memory_model(&mut self) {
        let mut model = MemoryModel::GLSL450;
        if self.has_vulkan_model() {
            self.require(Capability::CooperativeMatrixKHR, "SPV_KHR_cooperative_matrix");
            self.module.capability(Capability::VulkanMemoryModel);
            self.module.capability(Capability::VulkanMemoryModelDeviceScope);
            model = MemoryModel::Vulkan;
        }
        self.module.memory_model(AddressingModel::Logical, model);
    }

    fn entry_point(&mut self, main: Word) {
        let model = match self.program.stage {
            Stage::Compute => ExecutionModel::GLCompute,
            Stage::Vertex => ExecutionModel::Vertex,
            Stage::Fragment => ExecutionModel::Fragment,
        };
        self.module.entry_point(model, main, "main", &self.interface);
        match self.program.stage {
            Stage::Compute => self.workgroup_size(main),
            Stage::Fragment => self.module.execution_mode(main, ExecutionMode::OriginUpperLeft, []),
            Stage::Vertex => {}
        }
    }

    fn workgroup_size(&mut self, main: Word) {
        let size = self.function.workgroup_size;
        let fixed = size.map(|id| self.function.constant(id));
        let local_size = fixed.map(|length| length.unwrap_or(1) as u32);
        self.module.execution_mode(main, ExecutionMode::LocalSize, local_size);
        if fixed.contains(&None) {
            let ty = self.value_type(Ty::WORD.with_width(3));
            let lengths = size.iter().map(|id| Operand::IdRef(self.value(*id))).collect();
            let composite = self.global(Op::SpecConstantComposite, Some(ty), lengths);
            self.decorate(composite, Decoration::BuiltIn, Some(BuiltIn::WorkgroupSize as u32));
        }
    }

    fn request(&mut self, main: Word, guarantees: Guarantees) {
        let widths = [
            (16, Guarantees::PRESERVE_16),
            (32, Guarantees::PRESERVE_32),
            (64, Guarantees::PRESERVE_64),
        ];
        let mut preserves = false;
        for (bits, guarantee) in widths {
            let float = TypeKey::Value(Ty { kind: Kind::Float, bits, width: 1 });
            if guarantees.contains(guarantee) && self.types.contains_key(&float) {
                self.module.execution_mode(
                    main,
                    ExecutionMode::SignedZeroInfNanPreserve,
                    [bits.into()],
                );
                preserves = true;
            }
        }
        if preserves {
            self.module.capability(Capability::SignedZeroInfNanPreserve);
        }
        let (extension, mode) = if guarantees.contains(Guarantees::MAXIMAL_RECONVERGENCE) {
            ("SPV_KHR_maximal_reconvergence", ExecutionMode::MaximallyReconvergesKHR)
        } else if guarantees.contains(Guarantees::UNIFORM_CONTROL_FLOW) {
            ("SPV_KHR_subgroup_uniform_control_flow", ExecutionMode::SubgroupUniformControlFlowKHR)
        } else {
            return;
        };
        self.module.extension(extension);
        self.module.execution_mode(main, mode, []);
    }
}
