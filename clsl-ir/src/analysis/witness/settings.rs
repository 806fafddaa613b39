//! The values that trials give to uniforms and `&constant`s.
//!
//! Nearly any shader races for some values, such as a stride of 0. So the first setting is of those
//! that it is most likely meant for: a usual workgroup, arrays that fit, and large counts and offsets.

use super::{Dispatch, Search};
use crate::analysis::trial::{Graph, Plan, Sources, UNKNOWN};
use crate::analysis::{Constants, Sizes, sizes};
use crate::code::{Id, Meaning, Node, Op, Storage, truncate};
use crate::interface::{Resource, Scalar};
use crate::program::Program;

/// More than the elements that the workgroups of a trial usually reach between them.
const LARGE: u64 = 4096;
const SMALL: u64 = 2;
/// For the length of a row, so that a trial's invocations and turns come to its end.
const SHORT_ROW: u64 = 8;
/// For a constant that sizes something, the first of these that fits.
const SIZES: [u64; 6] = [64, 16, 8, 4, 2, 1];
const USUAL_INVOCATIONS: u64 = 128;
pub const MOST_INVOCATIONS: u64 = 1024;
const MOST_SHARED_BYTES: u64 = 48 << 10;
const MOST_LOCAL_BYTES: u64 = 4 << 10;
const MOST_SETTINGS: usize = 7;
const BUFFER_LENGTH: u32 = 1 << 20;
/// The checked device's, by default.
const SUBGROUP_SIZE: u32 = 32;

/// The `&constant`s by id, and then the uniforms.
pub struct Parameters<'a> {
    graph: &'a Graph<'a>,
    program: &'a Program,
    search: Search<'a>,
    pub all: Vec<Parameter<'a>>,
}

pub struct Parameter<'a> {
    pub name: &'a str,
    pub scalar: Scalar,
    /// A uniform's first byte.
    offset: Option<u32>,
    pub role: Role,
    /// As [`Uniform::longest`](super::Uniform::longest).
    longest: Option<u64>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    WorkgroupSize,
    ArrayLength,
    Free,
}

/// What one round of trials is given.
pub struct Setting {
    pub dispatch: Dispatch,
    pub workgroup_size: [u32; 3],
    /// By parameter.
    pub values: Vec<u64>,
    /// The words of the plain uniforms, some unknown.
    pub words: Vec<u64>,
}

impl Setting {
    pub fn pipeline(&self) -> Vec<(u32, u64)> {
        (0..).zip(self.dispatch.constants.iter().copied()).collect()
    }

    pub fn is_short_row(&self, parameter: usize) -> bool {
        self.values[parameter] == SHORT_ROW
    }
}

impl<'a> Parameters<'a> {
    pub fn new(graph: &'a Graph<'a>, program: &'a Program, search: Search<'a>) -> Self {
        let (function, mut all) = (graph.function, Vec::new());
        if !program.constants.is_empty() {
            let (mut sides, mut lengths) = (Sources::default(), Sources::default());
            sides.add_statics(function, function.workgroup_size.into());
            let arrays = function.variables.iter().filter_map(|variable| variable.length);
            lengths.add_statics(function, arrays.collect());
            for (id, constant) in (0..).zip(&program.constants) {
                let role = match (sides.constants.contains(&id), lengths.constants.contains(&id)) {
                    (true, _) => Role::WorkgroupSize,
                    (_, true) => Role::ArrayLength,
                    _ => Role::Free,
                };
                all.push(Parameter {
                    name: &constant.name,
                    scalar: constant.scalar,
                    offset: None,
                    role,
                    longest: None,
                });
            }
        }
        for uniform in search.uniforms {
            let (scalar, offset) = (uniform.scalar, Some(uniform.offset));
            let (name, longest) = (&uniform.name, uniform.longest);
            all.push(Parameter { name, scalar, offset, role: Role::Free, longest });
        }
        Parameters { graph, program, search, all }
    }

    /// Whether a parameter's value is less than a count or an offset is likely to be.
    pub fn is_small(&self, setting: &Setting, parameter: usize) -> bool {
        setting.values[parameter] < self.all[parameter].longest.unwrap_or(LARGE).min(LARGE)
    }

    /// The parameters that are among `sources`.
    pub fn among(&self, sources: &Sources) -> Vec<usize> {
        let is_among = |(index, parameter): &(usize, &Parameter)| match parameter.offset {
            None => sources.constants.contains(&(*index as u32)),
            Some(offset) => {
                let is_own =
                    |word: &Option<u64>| word.is_none_or(|word| word == u64::from(offset / 4));
                sources.uniform_words.iter().any(is_own)
            }
        };
        self.all.iter().enumerate().filter(is_among).map(|(index, _)| index).collect()
    }

    /// The parameter that `id` is, with nothing done to it.
    pub fn behind(&self, id: Id) -> Option<usize> {
        let function = self.graph.function;
        if let Meaning::Parameter(constant) = function.value(id).meaning {
            return Some(constant as usize).filter(|index| *index < self.program.constants.len());
        }
        let load = self.graph.instruction(id)?;
        let pointer = load.target.filter(|_| function.storage(load) == Some(Storage::Uniforms))?;
        let offset = u32::try_from(4 * function.constant(pointer.element?)?).ok();
        self.all
            .iter()
            .position(|parameter| parameter.offset.is_some() && parameter.offset == offset)
    }

    /// The parameter that this operation takes for a bound, with or without a literal added.
    pub fn bound_in(&self, (op, operands): (Op, &[Id])) -> Option<usize> {
        let nudged = |id: Id| match self.definition(id)? {
            (Op::IAdd | Op::ISub, &[a, b]) if self.graph.function.constant(b).is_some() => {
                self.behind(a)
            }
            _ => None,
        };
        let is_order = matches!(op, Op::ULess | Op::UAtMost | Op::SLess | Op::SAtMost);
        let sides = operands.iter().filter(|_| is_order);
        sides.filter_map(|id| self.behind(*id).or_else(|| nudged(*id))).next()
    }

    fn definition(&self, id: Id) -> Option<(Op, &'a [Id])> {
        match &self.graph.function.value(id).meaning {
            Meaning::Specialized(op, operands) => Some((*op, operands)),
            _ => self.graph.instruction(id).map(|it| (it.op, &it.operands[..])),
        }
    }

    /// The free parameters that are both a bound and a factor, as the length of a row is.
    fn row_lengths(&self) -> Vec<usize> {
        let operations = || {
            self.graph.nodes.iter().filter_map(|entry| match entry.node {
                Node::Do(instruction) => Some((instruction.op, &instruction.operands[..])),
                _ => None,
            })
        };
        let products = operations().filter(|(op, _)| *op == Op::IMul);
        let factors = products.flat_map(|(_, operands)| operands).filter_map(|id| self.behind(*id));
        let factors = Vec::from_iter(factors.filter(|index| self.all[*index].role == Role::Free));
        if factors.is_empty() {
            return factors;
        }
        operations().filter_map(|it| self.bound_in(it)).filter(|it| factors.contains(it)).collect()
    }

    /// The settings to try, the likeliest first. Workgroups lie along `axes`.
    pub fn settings(&self, axes: [bool; 3]) -> Vec<Setting> {
        let Some(large) = self.likeliest() else { return Vec::new() };
        let with_free = |integer: Option<u64>| {
            let value = |(parameter, value): (&Parameter, &u64)| match parameter.scalar {
                _ if parameter.role != Role::Free || parameter.scalar.is_float() => *value,
                Scalar::Bool => 0,
                _ => integer.unwrap_or(*value),
            };
            Vec::from_iter(self.all.iter().zip(&large).map(value))
        };
        let mut candidates = vec![large.clone()];
        if self.all.iter().any(|parameter| parameter.role == Role::Free) {
            candidates.push(with_free(None));
            for (parameter, value) in self.tested() {
                let mut values = large.clone();
                values[parameter] = value;
                candidates.push(values);
            }
            candidates.insert(2, with_free(Some(SMALL)));
            let mut values = large.clone();
            self.row_lengths().into_iter().for_each(|parameter| values[parameter] = SHORT_ROW);
            candidates.insert(3, values);
        }
        if self.search.is_eager {
            candidates.splice(1..1, [with_free(Some(1)), with_free(Some(0))]);
        }
        let mut settings: Vec<Setting> = Vec::new();
        for mut values in candidates {
            for (value, parameter) in values.iter_mut().zip(&self.all) {
                *value = parameter.longest.map_or(*value, |longest| longest.min(*value));
            }
            if settings.len() < MOST_SETTINGS && settings.iter().all(|old| old.values != values) {
                settings.extend(self.setting(values, axes));
            }
        }
        settings
    }

    /// Whether any parameter that differs between the settings goes into `plan`.
    pub fn matter_to(&self, plan: &Plan) -> bool {
        if plan.reads_uniforms || self.program.constants.is_empty() {
            return plan.reads_uniforms;
        }
        let mut sources = Sources::default();
        sources.add_statics(plan.function, plan.statics.iter().map(|(_, id)| *id).collect());
        self.among(&sources).iter().any(|index| self.all[*index].role == Role::Free)
    }

    fn likeliest(&self) -> Option<Vec<u64>> {
        let free = |(index, parameter): (usize, &Parameter)| match parameter.scalar {
            Scalar::Bool => 1,
            scalar if scalar.is_float() => crate::code::float_bits(1.0, scalar.bits()),
            _ if parameter.role != Role::Free => 1,
            scalar if scalar.bits() == 8 => 64,
            // Two offsets into one buffer are seldom meant to be equal.
            _ => LARGE << (index % 3),
        };
        let mut values = Vec::from_iter(self.all.iter().enumerate().map(free));
        for role in [Role::WorkgroupSize, Role::ArrayLength] {
            let has_role = |parameter: &Parameter| {
                parameter.role == role
                    && !parameter.scalar.is_float()
                    && parameter.scalar != Scalar::Bool
            };
            for size in SIZES.into_iter().filter(|_| self.all.iter().any(has_role)) {
                let sized =
                    self.all.iter().zip(&mut values).filter(|(parameter, _)| has_role(parameter));
                sized.for_each(|(_, value)| *value = size);
                let constants = self.constants(&values);
                let fits = match role {
                    Role::WorkgroupSize => {
                        let size =
                            self.graph.function.workgroup_size.map(|id| constants.get(id) as u32);
                        (1..=USUAL_INVOCATIONS).contains(&volume(size))
                    }
                    _ => sizes(self.graph.function, &constants).is_ok_and(|sizes| {
                        sizes.shared_bytes <= MOST_SHARED_BYTES
                            && sizes.local_bytes <= MOST_LOCAL_BYTES
                    }),
                };
                if fits {
                    break;
                }
            }
        }
        self.all.is_empty().then(Vec::new).or_else(|| self.sizes(&values).map(|_| values))
    }

    /// The free parameters that a branch compares with a constant, as it does a mode, and that constant.
    fn tested(&self) -> Vec<(usize, u64)> {
        let function = self.graph.function;
        let tested = |node: &Node| {
            let Node::If { test, .. } = node else { return None };
            let (Op::IEqual | Op::IUnequal, &[a, b]) = self.definition(*test)? else { return None };
            let parameter = self.behind(a).filter(|index| self.all[*index].role == Role::Free)?;
            Some((parameter, truncate(function.constant(b)?, self.all[parameter].scalar.bits())))
        };
        self.graph
            .nodes
            .iter()
            .filter_map(|entry| tested(entry.node))
            .take(4 * MOST_SETTINGS)
            .collect()
    }

    fn constants(&self, values: &[u64]) -> Constants {
        let given = (0..).zip(values[..self.program.constants.len()].iter().copied());
        Constants::new(self.graph.function, &Vec::from_iter(given))
    }

    fn sizes(&self, values: &[u64]) -> Option<Sizes> {
        sizes(self.graph.function, &self.constants(values)).ok()
    }

    fn setting(&self, values: Vec<u64>, axes: [bool; 3]) -> Option<Setting> {
        // Only the parameters that size nothing differ from those of the first setting.
        let constants = self.constants(&values);
        let workgroup_size = self.graph.function.workgroup_size.map(|id| constants.get(id) as u32);
        if !(1..=MOST_INVOCATIONS).contains(&volume(workgroup_size)) {
            return None;
        }
        let mut uniforms = vec![0; self.program.uniform_bytes as usize];
        let mut known = vec![0; uniforms.len() / 4];
        for (parameter, value) in self.all.iter().zip(&values) {
            let Some(offset) = parameter.offset else { continue };
            let bytes = value.to_le_bytes().into_iter().take(parameter.scalar.size() as usize);
            for (at, byte) in (offset as usize..).zip(bytes) {
                uniforms[at] = byte;
                known[at / 4] += 1;
            }
        }
        // A word that is partly data is all unknown.
        let word = |(bytes, known): (&[u8; 4], &u8)| match known {
            4 => u32::from_le_bytes(*bytes).into(),
            _ => UNKNOWN,
        };
        let words = uniforms.as_chunks().0.iter().zip(&known).map(word).collect();
        let count = if axes.iter().filter(|is_read| **is_read).count() == 1 { 3 } else { 2 };
        let is_solid = |binding: &crate::Binding| matches!(binding.resource, Resource::Image { kind, .. } if kind.coordinates() == 3);
        let dispatch = Dispatch {
            workgroups: axes.map(|is_read| if is_read { count } else { 1 }),
            constants: values[..self.program.constants.len()].to_vec(),
            uniforms,
            buffer_length: BUFFER_LENGTH,
            image_size: if self.program.bindings.iter().any(is_solid) { 256 } else { 1024 },
            subgroup_size: SUBGROUP_SIZE,
        };
        Some(Setting { dispatch, workgroup_size, values, words })
    }
}

fn volume(size: [u32; 3]) -> u64 {
    size.iter().fold(1, |volume, side| volume.saturating_mul((*side).into()))
}
