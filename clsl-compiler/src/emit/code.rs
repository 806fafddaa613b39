//! The body of `main`: the tree of nodes as structured blocks.

use super::Emitter;
use super::globals::{TypeKey, storage_class};
use crate::machine::{self, Id, Instruction, Node, Opcode, Pointer, Storage, Ty};
use rspirv::dr::Operand::{self, IdRef, LiteralBit32};
use rspirv::spirv::{Decoration, GlslStd450Op, LoopControl, Op, Scope, Word};
use std::cell::Cell;

/// The block after the innermost loop.
pub struct LoopEnd {
    label: Word,
    is_reached: Cell<bool>,
}

impl Emitter<'_> {
    /// Writes `nodes`, and gives whether control comes out at their end.
    pub(super) fn sequence(&mut self, nodes: &[Node], innermost: Option<&LoopEnd>) -> bool {
        nodes.iter().all(|node| self.node(node, innermost))
    }

    fn node(&mut self, node: &Node, innermost: Option<&LoopEnd>) -> bool {
        match (node, innermost) {
            (Node::Do(instruction), _) => {
                self.step(instruction);
                true
            }
            (Node::If { test, then, otherwise }, _) => {
                self.selection(*test, [then, otherwise], innermost)
            }
            (Node::Loop { body, unroll, site, .. }, _) => self.repetition(body, *unroll, *site),
            (Node::Exit(_), Some(end)) => {
                end.is_reached.set(true);
                self.jump(end.label);
                false
            }
            (Node::Return, _) => {
                self.put(Op::Return, Vec::new());
                false
            }
            (Node::Block { .. } | Node::Exit(_), _) => {
                unreachable!("a finished function leaves only loops")
            }
        }
    }

    fn selection(&mut self, test: Id, arms: [&[Node]; 2], innermost: Option<&LoopEnd>) -> bool {
        let (test, merge) = (self.value(test), self.module.id());
        let labels = arms.map(|arm| if arm.is_empty() { merge } else { self.module.id() });
        self.put(Op::SelectionMerge, vec![IdRef(merge), LiteralBit32(0)]);
        self.put(Op::BranchConditional, vec![IdRef(test), IdRef(labels[0]), IdRef(labels[1])]);
        let mut is_reached = labels.contains(&merge);
        for (arm, label) in arms.into_iter().zip(labels).filter(|(_, label)| *label != merge) {
            self.begin(label);
            if self.sequence(arm, innermost) {
                self.jump(merge);
                is_reached = true;
            }
        }
        self.merge(merge, is_reached)
    }

    fn repetition(&mut self, body: &[Node], unroll: bool, site: Option<u32>) -> bool {
        let [header, first, next, merge] = [(); 4].map(|()| self.module.id());
        let control = if unroll { LoopControl::UNROLL } else { LoopControl::NONE };
        self.jump(header);
        self.begin(header);
        self.mark(site);
        self.put(Op::LoopMerge, vec![IdRef(merge), IdRef(next), Operand::LoopControl(control)]);
        self.jump(first);
        self.begin(first);
        let end = LoopEnd { label: merge, is_reached: Cell::new(false) };
        if self.sequence(body, Some(&end)) {
            self.jump(next);
        }
        self.begin(next);
        self.jump(header);
        self.merge(merge, end.is_reached.get())
    }

    fn merge(&mut self, label: Word, is_reached: bool) -> bool {
        self.begin(label);
        if !is_reached {
            self.put(Op::Unreachable, Vec::new());
        }
        is_reached
    }

    fn begin(&mut self, label: Word) {
        let instruction = self.instruction(Op::Label, None, Some(label), Vec::new());
        self.code.push(instruction);
        self.site = None;
    }

    fn jump(&mut self, label: Word) {
        self.put(Op::Branch, vec![IdRef(label)]);
    }

    fn mark(&mut self, site: Option<u32>) {
        if let Some(line) = site.filter(|_| site != self.site) {
            let file = *self.file.get_or_insert_with(|| self.module.string("sites"));
            self.put(Op::Line, vec![IdRef(file), LiteralBit32(line), LiteralBit32(0)]);
            self.site = site;
        }
    }

    pub(super) fn put(&mut self, op: Op, operands: Vec<Operand>) {
        let instruction = self.instruction(op, None, None, operands);
        self.code.push(instruction);
    }

    fn compute(&mut self, op: Op, ty: Word, operands: Vec<Operand>) -> Word {
        let id = self.module.id();
        let instruction = self.instruction(op, Some(ty), Some(id), operands);
        self.code.push(instruction);
        id
    }

    fn step(&mut self, instruction: &Instruction) {
        self.note(instruction);
        let mut operands = Vec::with_capacity(instruction.operands.len() + 2);
        if let Opcode::Glsl(function) = instruction.opcode {
            let set = *self.glsl.get_or_insert_with(|| self.module.ext_inst_import("GLSL.std.450"));
            operands.extend([IdRef(set), Operand::LiteralExtInstInteger(function as u32)]);
        }
        if let Some(pointer) = instruction.target {
            operands.push(IdRef(self.target(pointer)));
        }
        for operand in &instruction.operands {
            operands.push(match *operand {
                machine::Operand::Id(id) => IdRef(self.value(id)),
                machine::Operand::Literal(word) => LiteralBit32(word),
            });
        }
        let op = match instruction.opcode {
            Opcode::Core(op) => op,
            // spirv-opt, which some drivers run, folds these two as unsigned if their type is.
            Opcode::Glsl(function @ (GlslStd450Op::SMin | GlslStd450Op::SMax)) => {
                let (mut arms, truth) = (operands.split_off(2), self.value_type(Ty::BOOL));
                operands = vec![IdRef(self.compute(Op::SLessThan, truth, arms.clone()))];
                if function == GlslStd450Op::SMax {
                    arms.reverse();
                }
                operands.extend(arms);
                Op::Select
            }
            Opcode::Glsl(_) => Op::ExtInst,
            Opcode::MulHigh => {
                let pair = self.type_of(TypeKey::WordPair);
                operands =
                    vec![IdRef(self.compute(Op::UMulExtended, pair, operands)), LiteralBit32(1)];
                Op::CompositeExtract
            }
        };
        let Some(result) = instruction.result else { return self.put(op, operands) };
        let ty = self.value_type(self.function.definitions[result.0 as usize].ty);
        let id = self.compute(op, ty, operands);
        self.values[result.0 as usize] = id;
        if instruction.precise {
            self.decorate(id, Decoration::NoContraction, None);
        }
    }

    /// Records what an instruction needs, and marks its site if a device could report it.
    fn note(&mut self, instruction: &Instruction) {
        let function = self.function;
        let is_reportable = match (instruction.opcode, instruction.target) {
            (Opcode::Core(op), Some(pointer)) => {
                let variable = &function.variables[pointer.variable.0 as usize];
                self.requirements.note_access(op, variable.storage, variable.element);
                variable.storage != Storage::Local || pointer.element.is_some()
            }
            (Opcode::Core(op), None) => {
                let ids = instruction.operands.iter().filter_map(|operand| match operand {
                    machine::Operand::Id(id) => Some(*id),
                    machine::Operand::Literal(_) => None,
                });
                if op == Op::ControlBarrier
                    && ids.clone().any(|id| self.constant_bits(id) == Some(Scope::Subgroup as u64))
                {
                    self.requirements.note_subgroups();
                }
                self.requirements
                    .note_operation(op, ids.map(|id| function.definitions[id.0 as usize].ty));
                instruction.has_effect || op >= Op::GroupNonUniformElect
            }
            _ => true,
        };
        if is_reportable {
            self.mark(instruction.site);
        }
    }

    /// The pointer to a place, or the image in an image's variable.
    fn target(&mut self, pointer: Pointer) -> Word {
        let (base, variable) = (
            self.variable(pointer.variable),
            &self.function.variables[pointer.variable.0 as usize],
        );
        if let Storage::Image(_) = variable.storage {
            let ty = self.content_type(variable);
            return self.compute(Op::Load, ty, vec![IdRef(base)]);
        }
        let Some(element) = pointer.element else { return base };
        let mut operands = vec![IdRef(base)];
        if matches!(variable.storage, Storage::Buffer(_) | Storage::Uniform | Storage::PushConstant)
        {
            operands.push(IdRef(self.value(self.surroundings.zero)));
        }
        operands.push(IdRef(self.value(element)));
        operands.extend(pointer.component.map(|component| IdRef(self.value(component))));
        let pointee: Ty = if pointer.component.is_some() {
            variable.element.with_width(1)
        } else {
            variable.element
        };
        let pointee = self.value_type(pointee);
        let ty = self.type_of(TypeKey::Pointer(storage_class(variable.storage), pointee));
        self.compute(Op::AccessChain, ty, operands)
    }
}
