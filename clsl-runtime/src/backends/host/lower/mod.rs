//! From the IR to [`Code`], with constants folded and the branches that they rule out dropped.

mod arithmetic;
mod control;
mod image;
mod inputs;
mod liveness;
mod memory;
mod optimize;
mod subgroup;

use super::code::{Code, Input, Kind, NOTHING, Register, Step, Value, ZERO};
use super::simd::Isa;
use clsl_ir::{Effect, Function, Id, Instruction, Op, Program};
use std::collections::HashMap;

/// Compiles a compute shader that is specialized, and has passed the device's limits. With
/// `is_checked`, every step whose behaviour might be a fault is kept, even if its result is not used.
pub(super) fn lower(
    function: &Function,
    program: &Program,
    subgroup_size: u32,
    is_checked: bool,
) -> Code {
    let workgroup_size =
        function.workgroup_size.map(|id| function.constant(id).unwrap_or(1) as u32);
    let names = function.names.iter().map(|name| name.to_uppercase()).collect();
    let code =
        Code { workgroup_size, subgroup_size, names, registers: ZERO + 1, ..Code::default() };
    let mut lowering = Lowering {
        function,
        program,
        code,
        isa: Isa::best(),
        site: u32::MAX,
        values: vec![Vec::new(); function.values.len()],
        homes: vec![None; function.variables.len()],
        inputs: HashMap::new(),
        constants: HashMap::from([(ZERO, 0)]),
        blocks: control::Blocks::default(),
    };
    lowering.body();
    let mut code = lowering.code;
    optimize::optimize(&mut code, is_checked);
    code
}

struct Lowering<'a> {
    function: &'a Function,
    program: &'a Program,
    code: Code,
    isa: Isa,
    site: u32,
    /// The components of each instruction's result.
    values: Vec<Vec<Value>>,
    /// Where each variable that has been met is kept.
    homes: Vec<Option<memory::Home>>,
    inputs: HashMap<Input, Register>,
    constants: HashMap<Register, u32>,
    blocks: control::Blocks,
}

impl Lowering<'_> {
    fn instruction(&mut self, instruction: &Instruction) {
        self.site = instruction.site.unwrap_or(self.site);
        let parts = match (instruction.op, instruction.op.effect(), instruction.target) {
            (op, _, Some(image)) if op.is_on_images() => self.image(instruction, image.variable),
            (Op::RangeMark(intent, name), ..) => {
                self.mark_range(intent, name, &instruction.operands);
                Vec::new()
            }
            (_, _, Some(pointer)) => self.access(instruction, pointer),
            (_, Effect::Pure, _) => self.arithmetic(instruction),
            (op, Effect::Given, _) => vec![self.given(op)],
            (_, Effect::Meets, _) => self.subgroup(instruction),
            (op, ..) => {
                self.synchronize(op);
                Vec::new()
            }
        };
        if let Some(id) = instruction.result {
            self.values[id.0 as usize] = parts;
        }
    }

    fn emit(&mut self, kind: Kind, result: Value, given: &[Value]) {
        let mut operands = [NOTHING; 3];
        operands[..given.len()].copy_from_slice(given);
        self.code.steps.push(Step { kind, result, operands, site: self.site, live_until: 0 });
    }

    /// Emits a step that gives a new value of `bits` bits.
    fn produce(&mut self, kind: Kind, bits: u8, operands: &[Value]) -> Value {
        let result = self.fresh(bits);
        self.emit(kind, result, operands);
        result
    }

    fn register(&mut self) -> Register {
        self.code.registers += 1;
        self.code.registers - 1
    }

    fn fresh(&mut self, bits: u8) -> Value {
        [self.register(), if bits == 64 { self.register() } else { ZERO }]
    }

    fn input(&mut self, input: Input) -> Value {
        if input == Input::Constant(0) {
            return NOTHING;
        }
        if !self.inputs.contains_key(&input) {
            let register = self.register();
            self.inputs.insert(input, register);
            self.code.inputs.push((register, input));
            if let Input::Constant(word) = input {
                self.constants.insert(register, word);
            }
        }
        [self.inputs[&input], ZERO]
    }

    fn constant(&mut self, bits: impl Into<u64>) -> Value {
        let bits = bits.into();
        [bits as u32, (bits >> 32) as u32].map(|word| self.input(Input::Constant(word))[0])
    }

    /// The bits of a value that is a constant.
    fn known(&self, [low, high]: Value) -> Option<u64> {
        Some(u64::from(*self.constants.get(&low)?) | u64::from(*self.constants.get(&high)?) << 32)
    }

    /// The components of a value.
    fn parts(&mut self, id: Id) -> Vec<Value> {
        match self.function.constant(id) {
            Some(bits) => vec![self.constant(bits)],
            None => self.values[id.0 as usize].clone(),
        }
    }

    fn scalar(&mut self, id: Id) -> Value {
        self.parts(id)[0]
    }

    fn scalars(&mut self, ids: &[Id]) -> Vec<Value> {
        ids.iter().map(|id| self.scalar(*id)).collect()
    }

    /// The width of each of a value's components.
    fn bits(&self, id: Id) -> u8 {
        self.function.ty(id).bits
    }
}
