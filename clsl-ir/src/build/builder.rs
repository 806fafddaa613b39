//! Makes instructions, reusing what is already computed and what a variable is known to hold.

use super::facts::Facts;
use super::*;
use crate::code::Intent;
use std::collections::BTreeMap;

/// How many of a value's latest uses are searched for one to reuse.
const REUSE_WINDOW: usize = 24;

/// A function under construction.
#[derive(Default)]
pub struct Builder {
    pub(super) values: Vec<Value>,
    origins: Vec<Origin>,
    pub(super) variables: Vec<Variable>,
    pub(super) names: Vec<String>,
    pub(super) value_names: BTreeMap<Id, String>,
    /// The innermost block so far.
    pub(super) nodes: Vec<Node>,
    /// What stands before all else.
    pub(super) entry: Vec<Node>,
    /// How many exits each label has.
    pub(super) exits: Vec<u32>,
    pub(super) facts: Facts,
    constants: BTreeMap<u128, Id>,
    /// What has been read at the start, and where from.
    read_once: Vec<(Op, Option<Pointer>, Id)>,
    /// Whether control has left the innermost block, so that nothing more is added to it.
    pub(super) has_left: bool,
    /// Whether it adds to code that it has not seen, which may change any variable.
    pub(super) is_editing: bool,
    /// Whether float instructions are now kept from fusing.
    pub precise: bool,
    /// The form that instructions now come from.
    pub site: Option<u32>,
    /// How many instructions have been made.
    pub size: usize,
    pub(super) rehearsed_steps: usize,
}

/// How a value was made.
struct Origin {
    /// The pure instruction that gave it.
    operation: Option<(Op, Vec<Id>)>,
    /// Whether it is known once the pipeline is built and its loops are unrolled.
    is_static: bool,
}

impl Builder {
    /// The function, as it was built. The sizes must be constant or specialized.
    pub fn finish(mut self, workgroup_size: [Id; 3], unrolled_turns: Option<Id>) -> Function {
        self.entry.append(&mut self.nodes);
        Function {
            values: self.values,
            variables: self.variables,
            body: self.entry,
            workgroup_size,
            unrolled_turns,
            labels: self.exits.len() as u32,
            names: self.names,
            value_names: self.value_names,
        }
    }

    /// Runs `build` with its float instructions kept from fusing.
    pub fn precisely<T>(&mut self, build: impl FnOnce(&mut Builder) -> T) -> T {
        let was_precise = std::mem::replace(&mut self.precise, true);
        let built = build(self);
        self.precise = was_precise;
        built
    }

    pub fn value(&self, id: Id) -> &Value {
        &self.values[id.0 as usize]
    }

    pub fn ty(&self, id: Id) -> Ty {
        self.values[id.0 as usize].ty
    }

    /// The bits of `id`, if they are known here.
    pub fn known(&self, id: Id) -> Option<u64> {
        match self.value(id) {
            Value { meaning: Meaning::Constant(bits), .. } => Some(*bits),
            Value { ty: Ty::BOOL, .. } => self.facts.truth(id).map(u64::from),
            _ => None,
        }
    }

    /// Whether `id` has one value for the whole pipeline, and so can be a length.
    pub fn is_specialized(&self, id: Id) -> bool {
        !matches!(self.value(id).meaning, Meaning::Computed)
    }

    /// Whether `id` is known once the pipeline is built and its loops are unrolled.
    pub fn is_static(&self, id: Id) -> bool {
        self.origins[id.0 as usize].is_static
    }

    fn define(&mut self, ty: Ty, meaning: Meaning) -> Id {
        let most = if let Meaning::Constant(bits) = meaning { bits } else { ty.mask() };
        let is_static = !matches!(meaning, Meaning::Computed);
        self.values.push(Value { ty, meaning });
        self.origins.push(Origin { operation: None, is_static });
        self.facts.add_value(most);
        Id(self.values.len() as u32 - 1)
    }

    /// A value for an instruction that the caller makes.
    pub fn new_result(&mut self, ty: Ty) -> Id {
        self.define(ty, Meaning::Computed)
    }

    /// Takes in the next value of a function that is to be edited.
    pub(super) fn adopt(&mut self, Value { ty, meaning }: Value) {
        let id = Id(self.values.len() as u32);
        let newest = match &meaning {
            Meaning::Specialized(_, operands) => operands.iter().copied().max(),
            _ => None,
        };
        if let Some(key) = key(ty, &meaning) {
            self.constants.entry(key).or_insert(id);
        }
        self.define(ty, meaning);
        if let Some(newest) = newest {
            self.facts.add_lasting_use(newest, id);
        }
    }

    pub fn constant(&mut self, ty: Ty, bits: u64) -> Id {
        self.intern(ty, Meaning::Constant(bits & ty.mask()))
    }

    /// The float of type `ty` nearest to `value`.
    pub(super) fn float_constant(&mut self, ty: Ty, value: f64) -> Id {
        // Machines differ in the NaN that they make, and builds must not.
        let value = if value.is_nan() { f64::from_bits(0x7ff8 << 48) } else { value };
        self.constant(ty, float_bits(value, ty.bits))
    }

    /// The specialization constant with this id.
    pub fn parameter(&mut self, ty: Ty, id: u32) -> Id {
        self.intern(ty, Meaning::Parameter(id))
    }

    fn intern(&mut self, ty: Ty, meaning: Meaning) -> Id {
        let key = key(ty, &meaning).unwrap_or_default();
        if let Some(id) = self.constants.get(&key) {
            return *id;
        }
        let id = self.define(ty, meaning);
        self.constants.insert(key, id);
        id
    }

    /// The result of an instruction that depends on its operands alone.
    pub fn pure(&mut self, op: Op, ty: Ty, operands: &[Id]) -> Id {
        if let Some(id) =
            self.folded(op, ty, operands).or_else(|| self.simplified(op, ty, operands))
        {
            return id;
        }
        let newest = operands.iter().copied().max().unwrap_or(Id(0));
        if let Some(id) = self.earlier(newest, op, ty, operands) {
            return id;
        }
        let id = if self.can_specialize(op, ty, operands) {
            let id = self.define(ty, Meaning::Specialized(op, operands.to_vec()));
            self.facts.add_lasting_use(newest, id);
            id
        } else {
            let is_static = !matches!(op, Op::Extract(_))
                && operands.iter().all(|id| self.origins[id.0 as usize].is_static);
            let id = self.query(op, ty, None, operands);
            let operation = Some((op, operands.to_vec()));
            self.origins[id.0 as usize] = Origin { operation, is_static };
            self.facts.add_use(newest, id);
            id
        };
        let most = self.derived_bound(op, ty, operands);
        self.facts.set_bound(id, most);
        id
    }

    /// The constant that an instruction gives, if its operands are constants.
    pub(super) fn folded(&mut self, op: Op, ty: Ty, operands: &[Id]) -> Option<Id> {
        let mut bits = [0; 3];
        if ty.width > 1 || operands.len() > bits.len() {
            return None;
        }
        for (index, operand) in operands.iter().enumerate() {
            bits[index] = self.known(*operand)?;
        }
        let result = Operation { op, from: self.ty(operands[0]).bits, to: ty.bits }.fold(bits)?;
        Some(if ty.kind == Kind::Float && !matches!(op, Op::Bitcast | Op::Select) {
            self.float_constant(ty, float_value(result, ty.bits))
        } else {
            self.constant(ty, result)
        })
    }

    fn earlier(&self, newest: Id, op: Op, ty: Ty, operands: &[Id]) -> Option<Id> {
        // A float that was free to fuse must not stand in for a precise one.
        if self.precise && ty.kind == Kind::Float {
            return None;
        }
        self.facts.uses(newest, REUSE_WINDOW).find(|id| {
            self.ty(*id) == ty && self.operation(*id).is_some_and(|found| found == (op, operands))
        })
    }

    /// The pure operation that gave `id`.
    pub fn operation(&self, id: Id) -> Option<(Op, &[Id])> {
        match (&self.value(id).meaning, &self.origins[id.0 as usize].operation) {
            (Meaning::Specialized(op, operands), _) | (_, Some((op, operands))) => {
                Some((*op, operands))
            }
            _ => None,
        }
    }

    /// Component `index` of a vector; a scalar is its own first.
    pub fn extract(&mut self, vector: Id, index: u32) -> Id {
        let ty = self.ty(vector);
        if ty.width == 1 {
            vector
        } else {
            self.pure(Op::Extract(index), ty.with_width(1), &[vector])
        }
    }

    /// The vector of `parts`, or the one part.
    pub fn construct(&mut self, parts: &[Id]) -> Id {
        let ty = self.ty(parts[0]).with_width(parts.len() as u32);
        if ty.width == 1 { parts[0] } else { self.pure(Op::Construct, ty, parts) }
    }

    /// An instruction with a result, which is never folded or reused.
    pub fn query(&mut self, op: Op, ty: Ty, target: Option<Pointer>, operands: &[Id]) -> Id {
        let id = self.define(ty, Meaning::Computed);
        self.push(op, Some(id), target, operands);
        id
    }

    /// The result of an instruction that never changes, read before all else and only once.
    pub fn once(&mut self, op: Op, ty: Ty, target: Option<Pointer>) -> Id {
        if let Some((.., id)) = self.read_once.iter().find(|read| read.0 == op && read.1 == target)
        {
            return *id;
        }
        let id = self.at_entry(|b| b.query(op, ty, target, &[]));
        self.read_once.push((op, target, id));
        id
    }

    /// An instruction with no result.
    pub fn effect(&mut self, op: Op, target: Option<Pointer>, operands: &[Id]) {
        self.push(op, None, target, operands);
    }

    fn push(&mut self, op: Op, result: Option<Id>, target: Option<Pointer>, operands: &[Id]) {
        self.size += 1;
        if self.has_left {
            return;
        }
        let precise =
            self.precise && matches!(op, Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::Fma);
        let is_reportable = match (op.effect(), target) {
            (Effect::Pure, _) => Operation { op, from: 0, to: 0 }.can_fail(),
            (Effect::Given, _) => false,
            (_, Some(pointer)) => !self.is_scalar_local(pointer),
            (_, None) => true,
        };
        let (site, operands) = (self.site.filter(|_| is_reportable), operands.to_vec());
        self.nodes.push(Node::Do(Instruction { op, result, target, operands, precise, site }));
    }

    /// Marks a check that `index` is below `length` in the variable `name`.
    pub fn mark_range(&mut self, intent: Intent, name: &str, index: Id, length: Id) {
        let number = self.names.iter().position(|other| other == name).unwrap_or_else(|| {
            self.names.push(name.into());
            self.names.len() - 1
        });
        self.effect(Op::RangeMark(intent, number as u32), None, &[index, length]);
        // A mark reaches no driver, so it counts against no limit.
        self.size -= 1;
    }

    /// Says what the source calls `id`, unless it has a name or no instruction gives it.
    pub fn name_value(&mut self, id: Id, name: &str) {
        if !name.is_empty() && !self.is_specialized(id) {
            self.value_names.entry(id).or_insert_with(|| name.into());
        }
    }

    pub fn add_variable(&mut self, variable: Variable) -> VariableId {
        self.variables.push(variable);
        self.facts.add_variable();
        VariableId(self.variables.len() as u32 - 1)
    }

    /// A new local that holds one scalar.
    pub fn local(&mut self, element: Ty) -> VariableId {
        self.add_variable(Variable::new(Storage::Local, element, None, ""))
    }

    /// The one variable of this storage and element type, for what lies outside the function.
    pub fn outside(&mut self, storage: Storage, element: Ty, name: &str) -> VariableId {
        self.outside_of_length(storage, element, None, name)
    }

    /// As [`outside`](Self::outside), with the length that it has if it is new.
    pub fn outside_of_length(
        &mut self,
        storage: Storage,
        element: Ty,
        length: Option<Id>,
        name: &str,
    ) -> VariableId {
        let is_same = |other: &Variable| other.storage == storage && other.element == element;
        match self.variables.iter().position(is_same) {
            Some(index) => VariableId(index as u32),
            None => self.add_variable(Variable::new(storage, element, length, name)),
        }
    }

    pub fn variable(&self, id: VariableId) -> &Variable {
        &self.variables[id.0 as usize]
    }

    /// The type of what `pointer` points to.
    pub fn pointee(&self, pointer: Pointer) -> Ty {
        self.variable(pointer.variable).pointee(pointer)
    }

    fn is_scalar_local(&self, pointer: Pointer) -> bool {
        pointer.element.is_none()
            && matches!(self.variable(pointer.variable).storage, Storage::Local)
    }

    pub fn load(&mut self, pointer: impl Into<Pointer>) -> Id {
        let pointer = pointer.into();
        let is_tracked = self.is_scalar_local(pointer) && !self.is_editing;
        if is_tracked && let Some(id) = self.facts.contents(pointer.variable) {
            return id;
        }
        let variable = self.variable(pointer.variable);
        if matches!(variable.storage, Storage::Table)
            && let Some(index) = pointer.element.and_then(|index| self.known(index))
            && let Some(&bits) = variable.contents.get(index as usize)
        {
            return self.constant(variable.element, bits);
        }
        let id = self.query(Op::Load, self.pointee(pointer), Some(pointer), &[]);
        if is_tracked {
            self.facts.set_contents(pointer.variable, Some(id));
        }
        id
    }

    pub fn store(&mut self, pointer: impl Into<Pointer>, value: Id) {
        let pointer = pointer.into();
        self.effect(Op::Store, Some(pointer), &[value]);
        if self.is_scalar_local(pointer) && !self.has_left {
            self.facts.set_contents(pointer.variable, Some(value));
            let name = &self.variables[pointer.variable.0 as usize].name;
            if !name.is_empty() && !self.is_editing {
                self.name_value(value, &name.clone());
            }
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
        self.origins[id.0 as usize].is_static = true;
        id
    }
}

/// What tells a constant or a parameter from all others.
fn key(ty: Ty, meaning: &Meaning) -> Option<u128> {
    let own = match *meaning {
        Meaning::Constant(bits) => u128::from(bits),
        Meaning::Parameter(id) => 1 << 64 | u128::from(id),
        Meaning::Specialized(..) | Meaning::Computed => return None,
    };
    Some(own << 16 | (ty.kind as u128) << 8 | u128::from(ty.bits))
}
