//! The kernels that every back end runs to make a buffer safe for a driver. The runtime has no
//! compiler, so they are built as IR.

use super::arguments::{Argument, RawArguments, Use};
use super::call::Call;
use super::dispatch::Request;
use super::engine::Engine;
use super::resources::RawSlice;
use super::submit::Contents;
use crate::common::Result;
use clsl_ir::spirv::{self, Guarantees};
use clsl_ir::{Access, Binding, Build, Builder, Module, Num, Op, Pointer, Program, Resource};
use clsl_ir::{Scalar, Storage, Ty, passes};
use std::ops::Range;
use std::sync::{Arc, LazyLock};

const UNIFORM_WORDS: u32 = 4;

static DRAW_COMMANDS: LazyLock<Arc<Program>> = LazyLock::new(|| program("(counts)", draw_command));
static DEPTHS: LazyLock<Arc<Program>> = LazyLock::new(|| program("(depths)", clamp_depth));

impl Engine {
    /// Queues the making of a driver's commands from the `counts` of indirect draws. Each counts from
    /// the start of `indices`, and is cut short at their end.
    pub(super) fn draw_commands(
        self: &Arc<Self>,
        counts: &RawSlice,
        indices: Option<Range<u32>>,
    ) -> Result<RawSlice> {
        let (given, made) = (counts.element_size as u32 / 4, if indices.is_some() { 5 } else { 4 });
        let Range { start, end } = indices.unwrap_or(0..u32::MAX);
        self.derive(&DRAW_COMMANDS, counts, made, [given, made, start, end - start])
    }

    /// Queues a copy of some floats, each brought within 0 to 1 as Vulkan wants a depth to be.
    pub fn clamped_depths(self: &Arc<Self>, depths: &RawSlice) -> Result<RawSlice> {
        self.derive(&DEPTHS, depths, 1, [0; 4])
    }

    /// Runs `program` for each element of `input`, into a new buffer with so many `words` for each.
    fn derive(
        self: &Arc<Self>,
        program: &Arc<Program>,
        input: &RawSlice,
        words: u32,
        uniforms: [u32; UNIFORM_WORDS as usize],
    ) -> Result<RawSlice> {
        let len = input.len.saturating_mul(words as usize);
        let allocation = self.create_buffer(4 * len as u64, Contents::Unspecified)?;
        let output = RawSlice { allocation, offset: 0, len, element_size: 4 };
        let as_words =
            RawSlice { len: input.len * input.element_size / 4, element_size: 4, ..input.clone() };
        let arguments = &RawArguments {
            resources: vec![Argument::Buffer(&as_words), Argument::Buffer(&output)],
            uniforms: bytemuck::bytes_of(&uniforms).into(),
            ..RawArguments::default()
        };
        let size = Request::Invocations([input.len, 1, 1]);
        self.accept(Call::Dispatch(size, Use { program, arguments })).map(|()| output.clone())
    }
}

fn program(name: &str, body: fn(&mut Builder, Num)) -> Arc<Program> {
    let resource = Resource::Buffer { element_size: 4, length: None, rate: None };
    let binding =
        |name: &str, access| Binding { name: name.into(), resource, access, is_coherent: false };
    let mut program = Program {
        bindings: vec![binding("input", Access::Read), binding("output", Access::ReadWrite)],
        uniform_bytes: 4 * UNIFORM_WORDS,
        cooperative: false,
        ..Program::foreign(name, Module::default())
    };
    let mut b = Builder::default();
    let index = b.input(Op::GlobalId(0));
    body(&mut b, index);
    let size = [64, 1, 1].map(|side| b.uint(side).id);
    let function = passes::run(passes::AFTER_LOWERING, b.finish(size, None), &program);
    let plain = passes::run(&passes::plain(), function.clone(), &program);
    program.module = spirv::write(&plain, &program, Guarantees::PLAIN);
    Arc::new(Program { function: Some(function), ..program })
}

/// The word `offset` after `first`, of the input, which is binding 1, or of the output.
fn word(b: &mut Builder, binding: u32, first: Num, offset: i128) -> Pointer {
    let buffer =
        b.outside(Storage::Buffer(binding), Ty::WORD, ["input", "output"][binding as usize - 1]);
    let start = b.input(Op::BufferStart(binding));
    let (start, index) =
        (b.with(Builder::shift_right, start, 2), b.with(Builder::add, first, offset));
    buffer.at(b.add(start, index).id)
}

fn read(b: &mut Builder, first: Num, offset: i128) -> Num {
    let place = word(b, 1, first, offset);
    Num::word(b.load(place))
}

fn write(b: &mut Builder, first: Num, offset: i128, value: Num) {
    let place = word(b, 2, first, offset);
    b.store(place, value.id);
}

fn draw_command(b: &mut Builder, index: Num) {
    let length = b.uint(UNIFORM_WORDS).id;
    let uniforms = b.outside_of_length(Storage::Uniforms, Ty::WORD, Some(length), "uniforms");
    let [given, made, start, end] = [0, 1, 2, 3].map(|at| {
        let at = b.uint(at).id;
        Num::word(b.load(uniforms.at(at)))
    });
    let (from, to) = (b.multiply(index, given), b.multiply(index, made));
    let [count, instances] = [0, 1].map(|offset| read(b, from, offset));
    let has_firsts = b.with(Builder::equal, given, 4);
    let firsts = b.choose(has_firsts.id, |b, has_firsts| {
        [2, 3].map(|offset| if has_firsts { read(b, from, offset) } else { b.uint(0) }).into()
    });
    let (first, first_instance) = (b.min(firsts[0], end), firsts[1]);
    let (room, instance_room) = (b.subtract(end, first), b.not(first_instance));
    let first = b.add(start, first);
    for (offset, value) in (0..).zip([b.min(count, room), b.min(instances, instance_room), first]) {
        write(b, to, offset, value);
    }
    // An indexed command has a number to add to each index before its last word.
    let zero = b.uint(0);
    write(b, to, 3, zero);
    let past = b.add(to, made);
    write(b, past, -1, first_instance);
}

fn clamp_depth(b: &mut Builder, index: Num) {
    // As integers, floats that are not negative keep their order, and NaN is past them all.
    let bits = read(b, index, 0);
    let is_number = b.with(Builder::at_most, bits, f32::INFINITY.to_bits().into());
    let one = b.number(Scalar::Uint, 1f32.to_bits().into());
    let lowered = b.min(bits, one);
    let clamped = b.or_zero(is_number, lowered);
    write(b, index, 0, clamped);
}
