//! Changes a uniform of a graph's steps.

use super::RawGraph;
use crate::common::{Error, Result};
use crate::plan::arguments::Field;
use crate::plan::route::{Depth, Route};
use crate::plan::step::Step;
use clsl_ir::Quantity;
use std::any::Any;

/// One field of a shader's struct, in the steps that have some labels or in all.
#[derive(Clone)]
pub(crate) struct Selection<'a> {
    /// As in [`Fields`](crate::plan::arguments::Fields).
    pub shader: usize,
    pub shader_name: &'static str,
    /// As in [`Field`].
    pub place: usize,
    pub field_name: &'static str,
    /// The outermost first.
    pub labels: Vec<&'a str>,
}

/// A step's number, and that of one of its shaders.
type Target = (usize, usize);

impl RawGraph {
    /// Changes nothing if it fails.
    pub fn set(&mut self, selection: &Selection, value: &dyn Any) -> Result<()> {
        let (targets, field) = self.find(selection)?;
        let bytes = (field.encode)(value).ok_or_else(|| selection.not_a_uniform())?;
        let is_proved = |step: &Step| step.kernels.iter().any(|it| it.0.assumptions.is_some());
        let mut limits_change = false;
        let words = (field.offset / 4) as u32..(field.offset + bytes.len()).div_ceil(4) as u32;
        let decides_adds = |step: &Step| {
            let ceilings =
                step.kernels.iter().flat_map(|it| &it.0.plain).flat_map(|it| &it.1.ceilings);
            let mut factors = ceilings.flat_map(|it| &it.terms).flat_map(|it| &it.1);
            factors.any(|it| matches!(it, Quantity::Uniform(word) if words.contains(word)))
        };
        for &(number, shader) in &targets {
            limits_change |= decides_adds(&self.steps[number]);
            if is_proved(&self.steps[number]) {
                self.check_with((number, shader), field.offset, &bytes)?;
                limits_change |= self.steps[number].is_indirect();
            }
        }
        let reel = self.reel.as_ref().zip(self.engine.backend.tapes());
        for (number, shader) in targets {
            let step = &mut self.steps[number];
            step.uniforms_mut(shader)[field.offset..][..bytes.len()].copy_from_slice(&bytes);
            if let Some((reel, tapes)) = reel {
                let first = step.shaders[shader].program.first_uniform_word() as usize;
                tapes.patch(
                    &reel.tape,
                    reel.places[number],
                    shader,
                    4 * first + field.offset,
                    &bytes,
                );
            }
        }
        if limits_change {
            // They are fixed on a tape, as is the choice of kernel. With no new one, the steps still run.
            self.reel = self.tapes().and_then(|tapes| self.capture(tapes).ok());
        }
        Ok(())
    }

    fn find(&self, selection: &Selection) -> Result<(Vec<Target>, Field)> {
        let (mut targets, mut found) = (Vec::new(), None);
        let has_label = |step: &Step| {
            let mut names = step.labels.names().iter();
            selection.labels.iter().all(|label| names.any(|it| **it == **label))
        };
        for (number, step) in self.steps.iter().enumerate().filter(|(_, step)| has_label(step)) {
            for (index, shader) in step.shaders.iter().enumerate() {
                if let Some(fields) =
                    shader.fields.as_ref().filter(|it| it.shader == selection.shader)
                {
                    targets.push((number, index));
                    found = Some(fields);
                }
            }
        }
        let mut fields = found.ok_or_else(|| selection.no_step())?.list.iter();
        let field = fields.find(|field| field.place == selection.place);
        Ok((targets, *field.ok_or_else(|| selection.not_a_uniform())?))
    }

    /// Checks a step as it would be with new bytes at `offset` in its uniforms.
    fn check_with(&mut self, (number, shader): Target, offset: usize, bytes: &[u8]) -> Result<()> {
        let (step, engine, mut other) = (&mut self.steps[number], &self.engine, bytes.to_vec());
        let mut swap = |step: &mut Step| {
            step.uniforms_mut(shader)[offset..][..bytes.len()].swap_with_slice(&mut other)
        };
        let depth = Depth::Check(&|_, _| ());
        swap(step);
        let route = Route { depth, reports: &engine.reports, is_for_tape: false };
        let outcome = step.call(|call| engine.perform(call, route));
        swap(step);
        outcome
    }
}

impl Selection<'_> {
    fn no_step(&self) -> Error {
        let place = String::from_iter(
            self.labels.iter().map(|label| format!(" under the label `{label}`")),
        );
        Error::invalid(format!("the graph has no step of shader `{}`{place}", self.shader_name))
    }

    fn not_a_uniform(&self) -> Error {
        Error::invalid(format!(
            "`{}` of shader `{}` is not a plain uniform, so it is fixed when a graph is recorded",
            self.field_name, self.shader_name
        ))
    }
}
