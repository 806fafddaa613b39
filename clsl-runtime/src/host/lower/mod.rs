//! From a module to [`Code`], with constants folded and the branches that they rule out dropped.

mod arithmetic;
mod control;
mod image;
mod liveness;
mod memory;
mod optimize;
mod subgroup;

use super::code::{Code, Input, Kind, NOTHING, Register, Step, Value, ZERO};
use super::kernels::Isa;
use crate::specialize::module::{Instruction, Module, Shape, malformed};
use clsl_ir::Program;
use rspirv::spirv::Op;
use std::collections::HashMap;

type Result<T = ()> = std::result::Result<T, String>;

/// Compiles a module that has passed the device's limits. With `is_checked`, every step whose
/// behaviour might be a fault is kept, even if its result is not used.
pub(super) fn lower(
    module: &Module,
    program: &Program,
    subgroup_size: u32,
    is_checked: bool,
) -> Result<Code> {
    let workgroup_size = module.workgroup_size;
    let code = Code { workgroup_size, subgroup_size, registers: ZERO + 1, ..Code::default() };
    let mut lowering = Lowering {
        module,
        code,
        isa: Isa::best(),
        site: u32::MAX,
        values: HashMap::new(),
        pointers: HashMap::new(),
        inputs: HashMap::new(),
        constants: HashMap::from([(ZERO, 0)]),
        flow: control::Flow::default(),
    };
    lowering.declare_variables(program)?;
    lowering.body()?;
    let mut code = lowering.code;
    optimize::optimize(&mut code, is_checked);
    Ok(code)
}

/// A scalar, or the components of a vector or of a pair.
#[derive(Clone)]
struct Operand {
    shape: Shape,
    parts: Vec<Value>,
}

struct Lowering<'a> {
    module: &'a Module<'a>,
    code: Code,
    isa: Isa,
    site: u32,
    values: HashMap<u32, Operand>,
    pointers: HashMap<u32, memory::Pointer>,
    inputs: HashMap<Input, Register>,
    constants: HashMap<Register, u32>,
    flow: control::Flow,
}

impl Lowering<'_> {
    /// Lowers an instruction that is not control flow.
    fn instruction(&mut self, instruction: Instruction) -> Result {
        let is_lowered = self.arithmetic(instruction)?
            || self.memory(instruction)?
            || self.atomic(instruction)?
            || self.image(instruction)?
            || self.subgroup(instruction)?;
        if is_lowered { Ok(()) } else { Err(unsupported(instruction.op)) }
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

    fn operand(&mut self, id: u32) -> Result<Operand> {
        if let Some(operand) = self.values.get(&id) {
            return Ok(operand.clone());
        }
        let module = self.module;
        let Some(components) = module.constants.get(&id) else {
            return Err(malformed(format_args!("%{id} is used, and has no value")));
        };
        let shape = module.shape(module.constant_types[&id])?;
        Ok(Operand { shape, parts: components.iter().map(|&bits| self.constant(bits)).collect() })
    }

    /// The components of an operand that must have `N`.
    fn parts<const N: usize>(&mut self, id: u32) -> Result<[Value; N]> {
        let parts = self.operand(id)?.parts.try_into();
        parts.map_err(|_| malformed(format_args!("%{id} is used as if of {N} components")))
    }

    fn scalar(&mut self, id: u32) -> Result<Value> {
        Ok(self.parts::<1>(id)?[0])
    }

    /// Gives an instruction's result its value.
    fn define(&mut self, instruction: Instruction, parts: Vec<Value>) -> Result<bool> {
        let [ty, id] = instruction.first()?;
        let shape = self.module.shape(ty)?;
        if parts.len() != shape.components as usize {
            return Err(malformed(format_args!("Op{:?} is on a vector", instruction.op)));
        }
        self.values.insert(id, Operand { shape, parts });
        Ok(true)
    }
}

fn unsupported(op: Op) -> String {
    malformed(format_args!("it has Op{op:?}"))
}
