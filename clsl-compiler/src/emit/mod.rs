//! Writes a finished machine function as a SPIR-V module.

mod code;
mod globals;
mod requirements;

use crate::machine::{Function, Id};
use crate::signature::Signature;
use clsl_ir::{Stage, Variant, hidden};
use requirements::Requirements;
use rspirv::binary::Assemble;
use rspirv::dr::{self, Operand};
use rspirv::spirv::{
    AddressingModel, BuiltIn, Decoration, ExecutionMode, ExecutionModel, MemoryModel, Op, Word,
};
use std::collections::BTreeMap;

/// What a module says beyond its function.
pub struct Surroundings<'a> {
    pub signature: &'a Signature,
    pub stage: Stage,
    /// Three constant or specialized values, in a compute shader.
    pub workgroup_size: Vec<Id>,
    /// The constant 0, which selects a block's one member.
    pub zero: Id,
    /// For each of the signature's bindings, whether other invocations must see its plain writes.
    pub coherent: Vec<bool>,
    /// The specialized value of [`hidden::UNROLLED_TURNS`].
    pub unrolled_turns: Option<Id>,
}

pub fn emit(function: &Function, surroundings: &Surroundings) -> Variant {
    let mut emitter = Emitter {
        function,
        surroundings,
        module: dr::Builder::new(),
        templates: BTreeMap::new(),
        types: BTreeMap::new(),
        values: vec![0; function.definitions.len()],
        variables: vec![0; function.variables.len()],
        interface: Vec::new(),
        locals: Vec::new(),
        code: Vec::new(),
        requirements: Requirements::new(surroundings.stage),
        glsl: None,
        file: None,
        site: None,
    };
    let main = emitter.main();
    emitter.entry_point(main);
    if let Some(turns) = surroundings.unrolled_turns {
        let turns = emitter.value(turns);
        emitter.module.name(turns, hidden::UNROLLED_TURNS);
    }
    emitter.finish()
}

struct Emitter<'a> {
    function: &'a Function,
    surroundings: &'a Surroundings<'a>,
    module: dr::Builder,
    /// An empty instruction of each kind used, since rspirv searches its whole grammar to make one.
    templates: BTreeMap<u32, dr::Instruction>,
    types: BTreeMap<globals::TypeKey, Word>,
    /// The SPIR-V id of each value and variable, or 0 before it has one.
    values: Vec<Word>,
    variables: Vec<Word>,
    interface: Vec<Word>,
    locals: Vec<dr::Instruction>,
    /// The body of `main`, with its labels.
    code: Vec<dr::Instruction>,
    requirements: Requirements,
    glsl: Option<Word>,
    /// The string that `OpLine` names.
    file: Option<Word>,
    /// The site of the `OpLine` in force.
    site: Option<u32>,
}

impl Emitter<'_> {
    fn instruction(
        &mut self,
        op: Op,
        ty: Option<Word>,
        id: Option<Word>,
        operands: Vec<Operand>,
    ) -> dr::Instruction {
        let template = self
            .templates
            .entry(op as u32)
            .or_insert_with(|| dr::Instruction::new(op, None, None, Vec::new()));
        dr::Instruction { class: template.class, result_type: ty, result_id: id, operands }
    }

    fn decorate(&mut self, target: Word, decoration: Decoration, argument: Option<u32>) {
        let mut operands = vec![Operand::IdRef(target), Operand::Decoration(decoration)];
        operands.extend(argument.map(Operand::LiteralBit32));
        let instruction = self.instruction(Op::Decorate, None, None, operands);
        self.module.module_mut().annotations.push(instruction);
    }

    fn main(&mut self) -> Word {
        let void = self.global(Op::TypeVoid, None, Vec::new());
        let signature = self.global(Op::TypeFunction, None, vec![Operand::IdRef(void)]);
        let (main, first_label) = (self.module.id(), self.module.id());
        if self.sequence(&self.function.body, None) {
            self.put(Op::Return, Vec::new());
        }
        // Later labels stand among the instructions, which assembles just as separate blocks do.
        let mut instructions = std::mem::take(&mut self.locals);
        instructions.append(&mut self.code);
        let header = vec![Operand::LiteralBit32(0), Operand::IdRef(signature)];
        let function = dr::Function {
            def: Some(self.instruction(Op::Function, Some(void), Some(main), header)),
            end: Some(self.instruction(Op::FunctionEnd, None, None, Vec::new())),
            parameters: Vec::new(),
            blocks: vec![dr::Block {
                label: Some(self.instruction(Op::Label, None, Some(first_label), Vec::new())),
                instructions,
            }],
        };
        self.module.module_mut().functions.push(function);
        main
    }

    fn entry_point(&mut self, main: Word) {
        let model = match self.surroundings.stage {
            Stage::Compute => ExecutionModel::GLCompute,
            Stage::Vertex => ExecutionModel::Vertex,
            Stage::Fragment => ExecutionModel::Fragment,
        };
        self.module.entry_point(model, main, "main", &self.interface);
        match self.surroundings.stage {
            Stage::Compute => self.workgroup_size(main),
            Stage::Fragment => self.module.execution_mode(main, ExecutionMode::OriginUpperLeft, []),
            Stage::Vertex => {}
        }
    }

    fn workgroup_size(&mut self, main: Word) {
        let size = &self.surroundings.workgroup_size;
        let fixed: Vec<Option<u32>> =
            size.iter().map(|id| self.constant_bits(*id).map(|bits| bits as u32)).collect();
        let local_size: Vec<u32> = fixed.iter().map(|length| length.unwrap_or(1)).collect();
        self.module.execution_mode(main, ExecutionMode::LocalSize, local_size);
        if fixed.contains(&None) {
            let ty = self.value_type(crate::machine::Ty::WORD.with_width(3));
            let lengths = size.iter().map(|id| Operand::IdRef(self.value(*id))).collect();
            let composite = self.global(Op::SpecConstantComposite, Some(ty), lengths);
            self.decorate(composite, Decoration::BuiltIn, Some(BuiltIn::WorkgroupSize as u32));
        }
    }

    fn finish(mut self) -> Variant {
        self.module.set_version(1, 5);
        self.module.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
        let features = self.requirements.declare(&mut self.module);
        Variant { features, spirv: self.module.module().assemble() }
    }
}
