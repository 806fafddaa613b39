//! Builds the runtime's own small kernels. It has no compiler, so they are written as SPIR-V.
//!
//! Each reads one buffer of words or of vectors, writes another, and has a block of [`BLOCK_WORDS`] words.

use super::{Vulkan, compute::Counts};
use crate::Result;
use crate::backend::{Backend, Bound, Handle, KernelSource, Span, Target};
use clsl_ir::{Access, Binding, Features, Program, Resource, Stage, Variant};
use rspirv::binary::Assemble;
use rspirv::dr::{self, Builder, Operand};
use rspirv::spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel,
    FunctionControl, MemoryModel, SelectionControl, StorageClass,
};
use std::sync::OnceLock;

const BLOCK_WORDS: usize = 4;

/// A kernel, which is built when it is first run.
pub(super) struct Helper {
    name: &'static str,
    pub width: u32,
    /// The size of its buffers' elements: 4, or 16.
    pub element_bytes: u32,
    body: fn(&mut Code) -> Built,
    kernel: OnceLock<Handle>,
}

pub(super) type Built<T = ()> = Result<T, dr::Error>;

/// A kernel's function, while it is written. Its values are ids.
pub(super) struct Code {
    pub builder: Builder,
    pub uint: u32,
    pub boolean: u32,
    element: u32,
    block: u32,
    input: u32,
    output: u32,
    global_id: u32,
}

impl Helper {
    pub fn new(
        name: &'static str,
        width: u32,
        element_bytes: u32,
        body: fn(&mut Code) -> Built,
    ) -> Helper {
        Helper { name, width, element_bytes, body, kernel: OnceLock::new() }
    }

    /// Queues the kernel. Both spans must start where a binding can.
    pub fn run(
        &self,
        vulkan: &Vulkan,
        workgroups: u32,
        block: [u32; BLOCK_WORDS],
        [input, output]: [Span; 2],
    ) -> Result<()> {
        let bound =
            |binding, writable, span| Bound { binding, writable, target: Target::Buffer(span) };
        let bindings = [bound(1, false, input), bound(2, true, output)];
        vulkan.run(self.kernel(vulkan)?, Counts::Here([workgroups, 1, 1]), &block, &bindings)
    }

    /// The range to bind for a span of whole elements, and the index in it of the span's first.
    pub fn bindable<'a>(&self, vulkan: &Vulkan, span: Span<'a>) -> (Span<'a>, u32) {
        let (range, lead) = span.aligned(vulkan.gpu.info.limits.binding_alignment);
        (range, lead / self.element_bytes)
    }

    fn kernel(&self, vulkan: &Vulkan) -> Result<&Handle> {
        if let Some(kernel) = self.kernel.get() {
            return Ok(kernel);
        }
        let (program, workgroup_size) = (&self.program(), [self.width, 1, 1]);
        let kernel =
            vulkan.build(&KernelSource { program, variant: 0, constants: &[], workgroup_size })?;
        Ok(self.kernel.get_or_init(|| kernel))
    }

    fn program(&self) -> Program {
        let resource =
            Resource::Buffer { element_size: self.element_bytes, length: None, rate: None };
        let binding = |name: &str, access| Binding { name: name.into(), resource, access };
        let spirv = self.spirv().expect("a helper's blocks are opened and closed in order");
        let bindings = vec![binding("input", Access::Read), binding("output", Access::ReadWrite)];
        Program {
            bindings,
            ..Program::foreign(self.name, Variant { features: Features::empty(), spirv })
        }
    }

    fn spirv(&self) -> Built<Vec<u32>> {
        let mut code = Code::declare(self.element_bytes);
        let void = code.builder.type_void();
        let signature = code.builder.type_function(void, []);
        let main = code.builder.begin_function(void, None, FunctionControl::NONE, signature)?;
        code.builder.begin_block(None)?;
        (self.body)(&mut code)?;
        let Code { mut builder, block, input, output, global_id, .. } = code;
        builder.ret()?;
        builder.end_function()?;
        builder.entry_point(
            ExecutionModel::GLCompute,
            main,
            "main",
            [block, input, output, global_id],
        );
        builder.execution_mode(main, ExecutionMode::LocalSize, [self.width, 1, 1]);
        Ok(builder.module().assemble())
    }
}

impl Code {
    fn declare(element_bytes: u32) -> Code {
        let (mut builder, literal) = (Builder::new(), |value| [Operand::LiteralBit32(value)]);
        builder.set_version(1, 5);
        builder.capability(Capability::Shader);
        builder.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
        let (uint, boolean) = (builder.type_int(32, 0), builder.type_bool());
        let length = builder.constant_bit32(uint, BLOCK_WORDS as u32);
        let element =
            if element_bytes == 4 { uint } else { builder.type_vector(uint, element_bytes / 4) };
        let arrays = [
            (builder.type_array(uint, length), 4),
            (builder.type_runtime_array(element), element_bytes),
        ];
        let [block, buffer] = arrays.map(|(array, stride)| {
            let block = builder.type_struct([array]);
            builder.decorate(array, Decoration::ArrayStride, literal(stride));
            builder.decorate(block, Decoration::Block, []);
            builder.member_decorate(block, 0, Decoration::Offset, literal(0));
            block
        });
        let storage = (buffer, StorageClass::StorageBuffer);
        let id = (builder.type_vector(uint, 3), StorageClass::Input);
        let variables = [(block, StorageClass::PushConstant), storage, storage, id];
        let [block, input, output, global_id] = variables.map(|(ty, class)| {
            let pointer = builder.type_pointer(None, class, ty);
            builder.variable(pointer, None, class, None)
        });
        for (binding, variable) in [(1, input), (2, output)] {
            builder.decorate(variable, Decoration::DescriptorSet, literal(Stage::Compute.set()));
            builder.decorate(variable, Decoration::Binding, literal(binding));
        }
        builder.decorate(input, Decoration::NonWritable, []);
        builder.decorate(global_id, Decoration::BuiltIn, [BuiltIn::GlobalInvocationId.into()]);
        Code { builder, uint, boolean, element, block, input, output, global_id }
    }

    pub fn constant(&mut self, value: u32) -> u32 {
        self.builder.constant_bit32(self.uint, value)
    }

    /// The x of the global invocation id.
    pub fn invocation(&mut self) -> Built<u32> {
        let vector = self.builder.type_vector(self.uint, 3);
        let id = self.builder.load(vector, None, self.global_id, None, [])?;
        self.builder.composite_extract(self.uint, None, id, [0])
    }

    pub fn parameter(&mut self, word: u32) -> Built<u32> {
        let index = self.constant(word);
        let pointer = self.pointer(self.block, index)?;
        self.builder.load(self.uint, None, pointer, None, [])
    }

    pub fn add(&mut self, left: u32, right: u32) -> Built<u32> {
        self.builder.i_add(self.uint, None, left, right)
    }

    pub fn load(&mut self, index: u32) -> Built<u32> {
        let pointer = self.pointer(self.input, index)?;
        self.builder.load(self.element, None, pointer, None, [])
    }

    pub fn store(&mut self, index: u32, value: u32) -> Built {
        let pointer = self.pointer(self.output, index)?;
        self.builder.store(pointer, value, None, [])
    }

    pub fn when(&mut self, test: u32, body: impl FnOnce(&mut Code) -> Built) -> Built {
        let (then, after) = (self.builder.id(), self.builder.id());
        self.builder.selection_merge(after, SelectionControl::NONE)?;
        self.builder.branch_conditional(test, then, after, [])?;
        self.builder.begin_block(Some(then))?;
        body(self)?;
        self.builder.branch(after)?;
        self.builder.begin_block(Some(after)).map(drop)
    }

    fn pointer(&mut self, variable: u32, index: u32) -> Built<u32> {
        let ty = match variable == self.block {
            true => self.builder.type_pointer(None, StorageClass::PushConstant, self.uint),
            false => self.builder.type_pointer(None, StorageClass::StorageBuffer, self.element),
        };
        let member = self.constant(0);
        self.builder.access_chain(ty, None, variable, [member, index])
    }
}
