//! Resolves a shader's inputs for clsl's own devices, which give it the [hidden] block.
//!
//! With that, a dispatch may be split into launches and a view may start anywhere. Each costs
//! nothing unless its hidden constant is set, since the driver folds the other case away.

use crate::build::{Build, Builder, Edit, Num};
use crate::code::{Function, Id, Instruction, Op, Storage, Ty, Variable, VariableId};
use crate::interface::{Rate, Resource, Scalar, Stage, hidden};
use crate::program::Program;

pub fn run(function: &mut Function, program: &Program) {
    let size = function.workgroup_size;
    function.rebuild(|b, body| {
        let storage =
            if program.push_constants { Storage::PushedBlock } else { Storage::UniformBlock };
        let length = b.uint(program.block_bytes() / 4).id;
        let block = b.add_variable(Variable::new(storage, Ty::WORD, Some(length), "uniforms"));
        let inputs = Inputs { program, block, size };
        b.edit(body, &mut |b, instruction| inputs.resolve(b, instruction));
    });
}

struct Inputs<'a> {
    program: &'a Program,
    block: VariableId,
    size: [Id; 3],
}

impl Inputs<'_> {
    fn resolve(&self, b: &mut Builder, instruction: &mut Instruction) -> Edit {
        let value = match instruction.op {
            Op::GlobalId(axis) => {
                let (id, base) = (b.given(Op::LaunchGlobalId(axis)), self.base_workgroup(b, axis));
                let skipped = b.multiply(base, Num::word(self.size[axis as usize]));
                b.add(id, skipped)
            }
            Op::WorkgroupId(axis) => {
                let id = b.given(Op::LaunchWorkgroupId(axis));
                let base = self.base_workgroup(b, axis);
                b.add(id, base)
            }
            Op::WorkgroupCount(axis) => self.workgroup_count(b, axis),
            Op::InvocationCount(axis) => self.invocation_count(b, axis),
            Op::BufferLength(binding) => self.word(b, self.program.buffer_word(binding) + 1),
            Op::BufferStart(binding) => self.buffer_start(b, binding),
            Op::HeaderWord(word) => self.word(b, word),
            Op::HasReader => b.truth(true),
            Op::Load => return self.load(b, instruction),
            _ => return Edit::Keep,
        };
        Edit::Replace(value.id)
    }

    fn load(&self, b: &mut Builder, instruction: &mut Instruction) -> Edit {
        let Some(pointer) = &mut instruction.target else { return Edit::Keep };
        match (b.variable(pointer.variable).storage, pointer.element) {
            (Storage::Uniforms, Some(index)) => {
                let first = self.program.first_uniform_word().into();
                *pointer = self.block.at(b.with(Builder::add, Num::word(index), first).id);
                Edit::Keep
            }
            (Storage::Input(location), _) if self.program.stage == Stage::Vertex => {
                let ty = b.pointee(*pointer);
                Edit::Replace(self.vertex_input(b, location, ty))
            }
            _ => Edit::Keep,
        }
    }

    fn word(&self, b: &mut Builder, word: u32) -> Num {
        let index = b.uint(word);
        Num::word(b.load(self.block.at(index.id)))
    }

    /// A word of the block where the hidden constant `switch` is set.
    fn word_if(&self, b: &mut Builder, switch: u32, word: u32, otherwise: Num) -> Num {
        let (is_set, word) = (Num::bool(b.parameter(Ty::BOOL, switch)), self.word(b, word));
        b.select(is_set, word, otherwise)
    }

    fn base_workgroup(&self, b: &mut Builder, axis: u32) -> Num {
        let zero = b.uint(0);
        self.word_if(b, hidden::SPLIT, hidden::BASE_WORKGROUP + axis, zero)
    }

    fn workgroup_count(&self, b: &mut Builder, axis: u32) -> Num {
        let launched = b.given(Op::LaunchWorkgroupCount(axis));
        self.word_if(b, hidden::SPLIT, hidden::WORKGROUP_COUNT + axis, launched)
    }

    fn invocation_count(&self, b: &mut Builder, axis: u32) -> Num {
        let count = self.workgroup_count(b, axis);
        let whole = b.multiply(count, Num::word(self.size[axis as usize]));
        let asked = self.word(b, hidden::INVOCATION_COUNT + axis);
        let is_whole = b.with(Builder::equal, asked, 0);
        b.select(is_whole, whole, asked)
    }

    fn buffer_start(&self, b: &mut Builder, binding: u32) -> Num {
        let zero = b.uint(0);
        self.word_if(b, hidden::OFFSETS, self.program.buffer_word(binding), zero)
    }

    /// Reads a vertex input as a storage buffer, so that an index out of range gives zero.
    fn vertex_input(&self, b: &mut Builder, location: u32, ty: Ty) -> Id {
        let numbered = (1..).zip(&self.program.bindings);
        let mut inputs = numbered.filter_map(|(number, binding)| match binding.resource {
            Resource::Buffer { rate: Some(rate), .. } => Some((number, &binding.name, rate)),
            _ => None,
        });
        let Some((number, name, rate)) = inputs.nth(location as usize) else {
            unreachable!("each vertex input has a binding")
        };
        let index =
            b.given(if rate == Rate::Instance { Op::InstanceIndex } else { Op::VertexIndex });
        let length = self.word(b, self.program.buffer_word(number) + 1);
        let is_inside = b.less(index, length);
        // Three words have no alignment that a vector could use.
        let (piece, pieces) = if ty.width == 3 { (1, 3) } else { (u32::from(ty.width), 1) };
        let view = b.outside(Storage::Buffer(number), Ty::WORD.with_width(piece), name);
        let words = b.choose(is_inside.id, |b, is_inside| {
            if !is_inside {
                return vec![b.uint(0); ty.width.into()];
            }
            let start = self.buffer_start(b, number);
            let start = b.with(Builder::divide, start, (4 * piece).into());
            let before = b.with(Builder::multiply, index, pieces);
            let first = b.add(before, start);
            let read = |next| {
                let at = b.with(Builder::add, first, next);
                let loaded = b.load(view.at(at.id));
                b.unpack(loaded, Scalar::Uint)
            };
            (0..pieces).flat_map(read).collect()
        });
        b.pack(&words, ty)
    }
}
