//! The runtime's own small kernels. It has no compiler, so they are built as IR.
//!
//! Each reads one buffer of words or of vectors, writes another, and has a block of [`BLOCK_WORDS`] words.

use super::{Vulkan, compute::Counts};
use crate::backends::contract::{Backend, Bindable, Bound, Handle, KernelSource, Span};
use crate::common::Result;
use clsl_ir::spirv::{self, Guarantees};
use clsl_ir::{
    Access, Binding, Builder, Module, Num, Program, Resource, Storage, Ty, Variable, VariableId,
};
use std::sync::OnceLock;

const BLOCK_WORDS: usize = 4;

/// A kernel, which is built when it is first run.
pub(super) struct Helper {
    name: &'static str,
    pub width: u32,
    /// The size of its buffers' elements: 4, or 16.
    pub element_bytes: u32,
    body: fn(&mut Builder, Parameters),
    /// Whether what it writes must pass by the caches that its workgroups have to themselves.
    is_coherent: bool,
    kernel: OnceLock<Handle>,
}

/// What a kernel's body is given.
pub(super) struct Parameters {
    pub block: [Num; BLOCK_WORDS],
    pub input: VariableId,
    pub output: VariableId,
}

impl Helper {
    pub fn new(
        name: &'static str,
        width: u32,
        element_bytes: u32,
        body: fn(&mut Builder, Parameters),
    ) -> Helper {
        Helper { name, width, element_bytes, body, is_coherent: false, kernel: OnceLock::new() }
    }

    pub fn coherent(self) -> Helper {
        Helper { is_coherent: true, ..self }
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
            |binding, writable, span| Bound { binding, writable, resource: Bindable::Buffer(span) };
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
        let source = KernelSource {
            program,
            target: &vulkan.target(&vulkan.gpu.info),
            coarsening: None,
            passes: &Vec::new,
            is_verified: false,
            constants: &[],
            workgroup_size,
            is_for_tape: false,
        };
        let kernel = vulkan.build(&source)?;
        Ok(self.kernel.get_or_init(|| kernel))
    }

    fn program(&self) -> Program {
        let resource =
            Resource::Buffer { element_size: self.element_bytes, length: None, rate: None };
        let binding = |name: &str, access| Binding {
            name: name.into(),
            resource,
            access,
            is_coherent: self.is_coherent && access != Access::Read,
        };
        let bindings = vec![binding("input", Access::Read), binding("output", Access::ReadWrite)];
        let program = Program { bindings, ..Program::foreign(self.name, Module::default()) };
        let (mut b, element) = (Builder::default(), Ty::WORD.with_width(self.element_bytes / 4));
        let length = b.uint(BLOCK_WORDS as u32).id;
        let words =
            b.add_variable(Variable::new(Storage::PushedBlock, Ty::WORD, Some(length), "block"));
        let block = std::array::from_fn(|word| {
            let index = b.uint(word as u32);
            Num::word(b.load(words.at(index.id)))
        });
        let input = b.outside(Storage::Buffer(1), element, "input");
        let output = b.outside(Storage::Buffer(2), element, "output");
        (self.body)(&mut b, Parameters { block, input, output });
        let size = [self.width, 1, 1].map(|side| b.uint(side).id);
        Program {
            module: spirv::write(&b.finish(size, None), &program, Guarantees::empty()),
            ..program
        }
    }
}
