//! The state of one writing.

use super::expression::Expression;
use super::names::{Names, SourceNames};
use crate::analysis::Constants;
use crate::code::*;
use crate::program::Program;
use std::collections::{BTreeMap, BTreeSet};

/// What the uniform block holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Block {
    /// The [hidden](crate::hidden) words, and then the plain uniforms.
    Hidden,
    Plain,
}

pub struct Writer<'a> {
    pub function: &'a Function,
    pub program: &'a Program,
    pub block: Block,
    pub constants: Constants,
    pub names: Names,
    pub source: SourceNames<'a>,
    pub usages: Vec<Usage>,
    /// The identifier of each variable that has been given one.
    pub variables: Vec<String>,
    /// The sampler of each texture that is sampled.
    pub samplers: BTreeMap<VariableId, String>,
    /// The fields of the uniform block, by word, unless it is an array.
    pub fields: Vec<String>,
    /// What stands for each value that has been met, and how many of its uses are still to come.
    pub values: Vec<Option<Expression>>,
    pub uses: Vec<u32>,
    /// The values whose expressions read variables, and so must be named before those change.
    pub readers: Vec<Id>,
    /// The parameters of `main` that are built-ins.
    pub built_ins: BTreeSet<String>,
    /// The functions that `main` calls, by name.
    pub helpers: BTreeMap<String, String>,
    /// The body of `main`.
    pub code: String,
    pub depth: usize,
}

/// How the code uses one variable.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub is_used: bool,
    pub is_read: bool,
    pub is_written: bool,
    pub is_atomic: bool,
    /// Whether an atomic reads it as signed.
    pub is_signed: bool,
    /// Whether some index into it is no constant.
    pub is_indexed: bool,
}

impl Usage {
    pub fn of_each(function: &Function) -> Vec<Usage> {
        let mut usages = vec![Usage::default(); function.variables.len()];
        each_instruction(&function.body, &mut |Instruction { op, target, .. }| {
            let Some(pointer) = target else { return };
            let usage = &mut usages[pointer.variable.0 as usize];
            usage.is_used = true;
            usage.is_read |= op.reads_target();
            usage.is_written |= op.effect() == Effect::Writes;
            usage.is_atomic |= op.atomic_order().is_some();
            usage.is_signed |= matches!(op, Op::Atomic(Combiner::SMin | Combiner::SMax, _));
            usage.is_indexed |= pointer.element.is_some_and(|id| function.constant(id).is_none());
        });
        usages
    }
}

impl<'a> Writer<'a> {
    pub fn new(function: &'a Function, program: &'a Program, block: Block) -> Writer<'a> {
        Writer {
            function,
            program,
            block,
            constants: Constants::new(function, &[]),
            names: Names::default(),
            source: SourceNames::of(function),
            usages: Usage::of_each(function),
            variables: vec![String::new(); function.variables.len()],
            samplers: BTreeMap::new(),
            fields: Vec::new(),
            values: vec![None; function.values.len()],
            uses: function.use_counts(),
            readers: Vec::new(),
            built_ins: BTreeSet::new(),
            helpers: BTreeMap::new(),
            code: String::new(),
            depth: 1,
        }
    }

    pub fn line(&mut self, text: &str) {
        self.code.extend(std::iter::repeat_n("    ", self.depth));
        self.code.extend([text, "\n"]);
    }

    pub fn usage(&self, variable: VariableId) -> Usage {
        self.usages[variable.0 as usize]
    }

    /// The bits of a value that no instruction gives.
    pub fn known(&self, id: Id) -> Option<u64> {
        (self.function.value(id).meaning != Meaning::Computed).then(|| self.constants.get(id))
    }

    /// The variables that the code uses.
    pub fn used(&self) -> Vec<(VariableId, &'a Variable)> {
        let numbered = (0..).map(VariableId).zip(&self.function.variables);
        numbered.filter(|(id, _)| self.usage(*id).is_used).collect()
    }

    /// The count of elements of a variable that is written as an array. One shared number is not.
    pub fn array_length(&self, variable: &Variable) -> Option<u64> {
        let length = self.constants.get(variable.length?);
        (length != 1 || variable.storage != Storage::Shared).then_some(length)
    }
}
