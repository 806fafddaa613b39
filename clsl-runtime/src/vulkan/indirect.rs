//! Keeps indirect workgroup counts within the device's limit, past which Vulkan promises nothing.
//!
//! A kernel of one invocation copies the counts to the dispatch's report, and after them the counts
//! to use: the same, or zeros. The runtime has no compiler, so the kernel is built here.

use super::{Vulkan, compute::Counts};
use crate::Result;
use crate::backend::{Backend, Bound, Handle, KernelSource, Span, Target};
use clsl_interface::{Access, Binding, Features, Program, Resource, Stage, Variant};
use rspirv::binary::Assemble;
use rspirv::dr::{self, Builder, Operand};
use rspirv::spirv::{
    AddressingModel, Capability, Decoration, ExecutionMode, ExecutionModel, FunctionControl,
    MemoryModel, StorageClass,
};

/// The word of the report at which the counts to use start.
const SAFE_COUNTS: u32 = 4;
/// The words of the block: the word at which the counts start in their binding, and their limits.
const BLOCK_WORDS: u32 = 4;

/// A variable that is a struct of one array of words.
#[derive(Clone, Copy)]
struct Words {
    variable: u32,
    class: StorageClass,
}

struct Guard {
    builder: Builder,
    uint: u32,
}

impl Vulkan {
    /// Queues the check, and gives the place of the counts that are safe to use.
    pub(super) fn guard_counts<'a>(
        &self,
        counts: Span,
        [x, y, z]: [u32; 3],
        report: Span<'a>,
    ) -> Result<Span<'a>> {
        let lead = counts.offset % u64::from(self.gpu.info.limits.binding_alignment);
        let aligned = Span { offset: counts.offset - lead, bytes: lead + counts.bytes, ..counts };
        let bindings = [
            Bound { binding: 1, writable: false, target: Target::Buffer(aligned) },
            Bound { binding: 2, writable: true, target: Target::Buffer(report) },
        ];
        let block: [u32; BLOCK_WORDS as usize] = [lead as u32 / 4, x, y, z];
        self.run(self.guard()?, Counts::Here([1; 3]), &block, &bindings)?;
        Ok(report.part(4 * u64::from(SAFE_COUNTS), counts.bytes))
    }

    fn guard(&self) -> Result<&Handle> {
        if let Some(kernel) = self.indirect_guard.get() {
            return Ok(kernel);
        }
        let program = &program();
        let source = KernelSource { program, variant: 0, constants: &[], workgroup_size: [1; 3] };
        let kernel = self.build(&source)?;
        Ok(self.indirect_guard.get_or_init(|| kernel))
    }
}

fn program() -> Program {
    let resource = Resource::Buffer { element_size: 4, length: None, rate: None };
    let binding = |name: &str, access| Binding { name: name.into(), resource, access };
    let spirv = Guard::build().expect("the guard's blocks are opened and closed in order");
    Program {
        name: "indirect-guard".into(),
        stage: Stage::Compute,
        bindings: vec![binding("counts", Access::Read), binding("report", Access::ReadWrite)],
        constants: Vec::new(),
        uniform_bytes: 0,
        push_constants: true,
        cooperative: false,
        log_binding: None,
        failure_binding: None,
        messages: Vec::new(),
        sites: Vec::new(),
        variants: vec![Variant { features: Features::empty(), spirv }],
    }
}

impl Guard {
    fn build() -> Result<Vec<u32>, dr::Error> {
        let mut builder = Builder::new();
        builder.set_version(1, 5);
        builder.capability(Capability::Shader);
        builder.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
        let (void, uint) = (builder.type_void(), builder.type_int(32, 0));
        let signature = builder.type_function(void, []);
        let mut guard = Guard { builder, uint };
        let variables = guard.declare();
        let main = guard.builder.begin_function(void, None, FunctionControl::NONE, signature)?;
        guard.builder.begin_block(None)?;
        guard.body(variables)?;
        let mut builder = guard.builder;
        builder.ret()?;
        builder.end_function()?;
        let interface = variables.map(|words| words.variable);
        builder.entry_point(ExecutionModel::GLCompute, main, "main", interface);
        builder.execution_mode(main, ExecutionMode::LocalSize, [1, 1, 1]);
        Ok(builder.module().assemble())
    }

    /// The block, the counts and the report.
    fn declare(&mut self) -> [Words; 3] {
        let (builder, literal) = (&mut self.builder, |value| [Operand::LiteralBit32(value)]);
        let length = builder.constant_bit32(self.uint, BLOCK_WORDS);
        let arrays = [builder.type_array(self.uint, length), builder.type_runtime_array(self.uint)];
        let [block, buffer] = arrays.map(|array| {
            let block = builder.type_struct([array]);
            builder.decorate(array, Decoration::ArrayStride, literal(4));
            builder.decorate(block, Decoration::Block, []);
            builder.member_decorate(block, 0, Decoration::Offset, literal(0));
            block
        });
        let storage = (buffer, StorageClass::StorageBuffer);
        let all = [(block, StorageClass::PushConstant), storage, storage].map(|(ty, class)| {
            let pointer = builder.type_pointer(None, class, ty);
            Words { variable: builder.variable(pointer, None, class, None), class }
        });
        for binding in [1, 2] {
            let variable = all[binding as usize].variable;
            builder.decorate(variable, Decoration::DescriptorSet, literal(Stage::Compute.set()));
            builder.decorate(variable, Decoration::Binding, literal(binding));
        }
        builder.decorate(all[1].variable, Decoration::NonWritable, []);
        all
    }

    fn body(&mut self, [block, counts, report]: [Words; 3]) -> Result<(), dr::Error> {
        let (uint, boolean) = (self.uint, self.builder.type_bool());
        let zero = self.constant(0);
        let first = self.load(block, zero)?;
        let mut all_fit = self.builder.constant_true(boolean);
        let mut read = Vec::new();
        for axis in 0..3 {
            let [offset, limit_index] = [axis, axis + 1].map(|index| self.constant(index));
            let index = self.builder.i_add(uint, None, first, offset)?;
            let (count, limit) = (self.load(counts, index)?, self.load(block, limit_index)?);
            let fits = self.builder.u_less_than_equal(boolean, None, count, limit)?;
            all_fit = self.builder.logical_and(boolean, None, all_fit, fits)?;
            read.push((axis, count));
        }
        for (axis, count) in read {
            let safe = self.builder.select(uint, None, all_fit, count, zero)?;
            self.store(report, axis, count)?;
            self.store(report, SAFE_COUNTS + axis, safe)?;
        }
        Ok(())
    }

    fn constant(&mut self, value: u32) -> u32 {
        self.builder.constant_bit32(self.uint, value)
    }

    fn pointer(&mut self, words: Words, index: u32) -> Result<u32, dr::Error> {
        let (ty, member) =
            (self.builder.type_pointer(None, words.class, self.uint), self.constant(0));
        self.builder.access_chain(ty, None, words.variable, [member, index])
    }

    fn load(&mut self, words: Words, index: u32) -> Result<u32, dr::Error> {
        let pointer = self.pointer(words, index)?;
        self.builder.load(self.uint, None, pointer, None, [])
    }

    fn store(&mut self, words: Words, word: u32, value: u32) -> Result<(), dr::Error> {
        let index = self.constant(word);
        let pointer = self.pointer(words, index)?;
        self.builder.store(pointer, value, None, [])
    }
}
