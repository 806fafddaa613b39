//! Makes instructions, reusing what is already computed and what a variable is known to hold.

use super::facts::Facts;
use super::*;
use std::collections::BTreeMap;

/// How many of a value's latest uses are searched for one to reuse.
const REUSE_WINDOW: usize = 24;

/// A function under construction.
#[derive(Default)]
pub struct Builder {
    pub(super) definitions: Vec<Definition>,
    pub(super) variables: Vec<Variable>,
    /// The innermost block so far.
    pub(super) nodes: Vec<Node>,
    /// What stands before all else.
    pub(super) entry: Vec<Node>,
    /// How many exits each label has.
    pub(super) exits: Vec<u32>,
    pub(super) exit_count: usize,
    pub(super) facts: Facts,
    constants: BTreeMap<u128, Id>,
    /// Whether control has left the innermost block, so that nothing more is added to it.
    pub(super) has_left: bool,
    /// Whether float instructions are now kept from fusing.
    pub precise: bool,
    /// The form that instructions now come from.
    pub site: Option<u32>,
    /// How many instructions have been made.
    pub size: usize,
    pub(super) rehearsed_steps: usize,
}

impl Builder {
    /// The function, with its dead code dropped and its exits as SPIR-V has them.
    pub fn finish(mut self) -> Function {
        let mut nodes = std::mem::take(&mut self.entry);
        nodes.append(&mut self.nodes);
        let mut body = structure::structure(&mut self, nodes);
        prune::prune(&mut body, &self.definitions, &self.variables);
        Function { definitions: self.definitions, variables: self.variables, body }
    }

    /// Runs `build` with its float instructions kept from fusing.
    pub fn precisely<T>(&mut self, build: impl FnOnce(&mut Builder) -> T) -> T {
        let was_precise = std::mem::replace(&mut self.precise, true);
        let built = build(self);
        self.precise = was_precise;
        built
    }

    pub fn definition(&self, id: Id) -> &Definition {
        &self.definitions[id.0 as usize]
    }

    pub fn ty(&self, id: Id) -> Ty {
        self.definition(id).ty
    }

    /// The bits of `id`, if they are known here.
    pub fn known(&self, id: Id) -> Option<u64> {
        match self.definition(id) {
            Definition { meaning: Meaning::Constant(bits), .. } => Some(*bits),
            Definition { ty: Ty::BOOL, .. } => self.facts.truth(id).map(u64::from),
            _ => None,
        }
    }

    /// Whether `id` has one value for the whole pipeline, and so can be a length.
    pub fn is_specialized(&self, id: Id) -> bool {
        !matches!(self.definition(id).meaning, Meaning::Pure(..) | Meaning::Opaque)
    }

    pub(super) fn define(&mut self, ty: Ty, meaning: Meaning, is_static: bool) -> Id {
        let most = if let Meaning::Constant(bits) = meaning { bits } else { ty.mask() };
        self.definitions.push(Definition { ty, meaning, is_static });
        self.facts.add_value(most);
        Id(self.definitions.len() as u32 - 1)
    }

    pub fn constant(&mut self, ty: Ty, bits: u64) -> Id {
        let bits = bits & ty.mask();
        self.intern(ty, bits.into(), Meaning::Constant(bits))
    }

    /// The specialization constant with this id.
    pub fn parameter(&mut self, ty: Ty, id: u32) -> Id {
        self.intern(ty, 1 << 64 | u128::from(id), Meaning::Parameter(id))
    }

    fn intern(&mut self, ty: Ty, key: u128, meaning: Meaning) -> Id {
        let key = key << 16 | (ty.kind as u128) << 8 | u128::from(ty.bits);
        if let Some(id) = self.constants.get(&key) {
            return *id;
        }
        let id = self.define(ty, meaning, true);
        self.constants.insert(key, id);
        id
    }

    /// The result of an instruction that depends on its operands alone.
    pub fn pure(&mut self, opcode: Opcode, ty: Ty, operands: &[Id]) -> Id {
        if let Some(id) =
            self.folded(opcode, ty, operands).or_else(|| self.simplified(opcode, ty, operands))
        {
            return id;
        }
        let newest = operands.iter().copied().max().unwrap_or(Id(0));
        if let Some(id) = self.earlier(newest, opcode, ty, operands) {
            return id;
        }
        let id = match opcode {
            Opcode::Core(op) if self.can_specialize(op, ty, operands) => {
                let id = self.define(ty, Meaning::Specialized(op, operands.to_vec()), true);
                self.facts.add_lasting_use(newest, id);
                id
            }
            _ => {
                let is_static = operands.iter().all(|id| self.definition(*id).is_static);
                let id = self.define(ty, Meaning::Pure(opcode, operands.to_vec()), is_static);
                self.push(
                    opcode,
                    Some(id),
                    None,
                    operands.iter().map(|id| Operand::Id(*id)).collect(),
                    false,
                );
                self.facts.add_use(newest, id);
                id
            }
        };
        let most = self.derived_bound(opcode, ty, operands);
        self.facts.set_bound(id, most);
        id
    }

    fn earlier(&self, newest: Id, opcode: Opcode, ty: Ty, operands: &[Id]) -> Option<Id> {
        // A float that was free to fuse must not stand in for a precise one.
        if self.precise && ty.kind == Kind::Float {
            return None;
        }
        self.facts.uses(newest, REUSE_WINDOW).find(|id| {
            self.ty(*id) == ty
                && self.operation(*id).is_some_and(|found| found == (opcode, operands))
        })
    }

    /// The pure operation that gave `id`.
    pub fn operation(&self, id: Id) -> Option<(Opcode, &[Id])> {
        match &self.definition(id).meaning {
            Meaning::Pure(opcode, operands) => Some((*opcode, operands)),
            Meaning::Specialized(op, operands) => Some((Opcode::Core(*op), operands)),
            _ => None,
        }
    }

    /// Component `index` of a vector; a scalar is its own first.
    pub fn extract(&mut self, vector: Id, index: u32) -> Id {
        let ty = self.ty(vector);
        match self.operation(vector) {
            _ if ty.width == 1 => vector,
            Some((Opcode::Core(Op::CompositeConstruct), parts)) => parts[index as usize],
            _ => {
                let operands = vec![Operand::Id(vector), Operand::Literal(index)];
                self.query(Op::CompositeExtract, ty.with_width(1), None, operands)
            }
        }
    }

    /// The vector of `parts`, or the one part.
    pub fn construct(&mut self, parts: &[Id]) -> Id {
        let ty = self.ty(parts[0]).with_width(parts.len() as u32);
        if ty.width == 1 {
            parts[0]
        } else {
            self.pure(Opcode::Core(Op::CompositeConstruct), ty, parts)
        }
    }

    /// An instruction that is dropped if its result is unused, and is never reused.
    pub fn query(&mut self, op: Op, ty: Ty, target: Option<Pointer>, operands: Vec<Operand>) -> Id {
        let id = self.define(ty, Meaning::Opaque, false);
        self.push(Opcode::Core(op), Some(id), target, operands, false);
        id
    }

    /// An instruction that is kept for what it does.
    pub fn effect(&mut self, op: Op, target: Option<Pointer>, operands: Vec<Operand>) {
        self.push(Opcode::Core(op), None, target, operands, true);
    }

    /// An instruction that is kept for what it does, and has a result too.
    pub fn update(&mut self, op: Op, ty: Ty, target: Pointer, operands: Vec<Operand>) -> Id {
        let id = self.define(ty, Meaning::Opaque, false);
        self.push(Opcode::Core(op), Some(id), Some(target), operands, true);
        id
    }

    fn push(
        &mut self,
        opcode: Opcode,
        result: Option<Id>,
        target: Option<Pointer>,
        operands: Vec<Operand>,
        has_effect: bool,
    ) {
        self.size += 1;
        let precise = self.precise
            && matches!(
                opcode,
                Opcode::Core(Op::FAdd | Op::FSub | Op::FMul | Op::FDiv)
                    | Opcode::Glsl(GlslStd450Op::Fma)
            );
        if !self.has_left {
            self.nodes.push(Node::Do(Instruction {
                opcode,
                result,
                target,
                operands,
                has_effect,
                precise,
                site: self.site,
            }));
        }
    }

    pub fn add_variable(&mut self, variable: Variable) -> VariableId {
        self.variables.push(variable);
        self.facts.add_variable();
        VariableId(self.variables.len() as u32 - 1)
    }

    /// A new local that holds one scalar.
    pub fn local(&mut self, element: Ty) -> VariableId {
        self.add_variable(Variable {
            storage: Storage::Local,
            element,
            length: None,
            name: String::new(),
        })
    }

    pub fn variable(&self, id: VariableId) -> &Variable {
        &self.variables[id.0 as usize]
    }

    /// The type of what `pointer` points to.
    pub fn pointee(&self, pointer: Pointer) -> Ty {
        let element = self.variable(pointer.variable).element;
        if pointer.component.is_some() { element.with_width(1) } else { element }
    }

    fn is_scalar_local(&self, pointer: Pointer) -> bool {
        pointer.element.is_none() && self.variable(pointer.variable).storage == Storage::Local
    }

    pub fn load(&mut self, pointer: impl Into<Pointer>) -> Id {
        let pointer = pointer.into();
        let is_tracked = self.is_scalar_local(pointer);
        if is_tracked && let Some(id) = self.facts.contents(pointer.variable) {
            return id;
        }
        let id = self.query(Op::Load, self.pointee(pointer), Some(pointer), Vec::new());
        if is_tracked {
            self.facts.set_contents(pointer.variable, Some(id));
        }
        id
    }

    pub fn store(&mut self, pointer: impl Into<Pointer>, value: Id) {
        let pointer = pointer.into();
        self.effect(Op::Store, Some(pointer), vec![Operand::Id(value)]);
        if self.is_scalar_local(pointer) && !self.has_left {
            self.facts.set_contents(pointer.variable, Some(value));
        }
    }

    /// What a scalar local is known to hold.
    pub fn contents(&self, variable: VariableId) -> Option<Id> {
        self.facts.contents(variable)
    }

    /// Forgets what a local holds, ahead of a loop that changes it.
    pub fn forget(&mut self, variable: VariableId) {
        self.facts.set_contents(variable, None);
    }

    /// Loads a counter of an unrolled loop, which is static in each turn.
    pub fn load_static(&mut self, variable: VariableId) -> Id {
        let id = self.load(variable);
        self.definitions[id.0 as usize].is_static = true;
        id
    }
}
