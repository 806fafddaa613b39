//! What a draw draws, and the checks of that.

use crate::backends::contract::Shapes;
use crate::common::{Error, Features, Result, check_length, check_limit};
use crate::plan::engine::Engine;
use crate::plan::resources::RawSlice;
use clsl_ir::{Program, Rate, Resource, hidden};

/// What a draw draws, without its indices' type.
#[derive(Clone, Copy)]
pub(crate) struct RawGeometry<'a> {
    pub shapes: Shapes,
    pub indices: Option<&'a RawSlice>,
    /// For an indirect draw, elements of two or four words.
    pub counts: Option<&'a RawSlice>,
}

impl RawGeometry<'_> {
    pub(super) fn is_empty(&self) -> bool {
        match self.counts {
            Some(counts) => counts.len == 0 || self.indices.is_some_and(|it| it.len == 0),
            None => self.shapes.is_empty(),
        }
    }

    /// Checks the counts, and that the inputs of the vertex shader `program`, whose hidden block is
    /// `block`, are long enough.
    pub(super) fn check(&self, engine: &Engine, program: &Program, block: &[u32]) -> Result<()> {
        let name = &program.name;
        if let Some(indices) = self.indices {
            engine
                .check_owns(&indices.allocation, || format!("the indices for shader `{name}`"))?;
        }
        for (count, unit) in
            [(self.shapes.vertices, "vertices"), (self.shapes.instances, "instances")]
        {
            check_limit(count as u64, u32::MAX, "an index is a :uint", || {
                format!("the number of {unit} for shader `{name}`")
            })?;
        }
        if let Some(counts) = self.counts {
            return self.check_indirect(engine, name, counts);
        }
        if self.shapes.is_empty() {
            return Ok(());
        }
        let buffers = program.bindings.iter().filter_map(|binding| match binding.resource {
            Resource::Buffer { rate, .. } => Some((&binding.name, rate)),
            _ => None,
        });
        let lengths = block[hidden::HEADER_WORDS as usize..].iter().skip(1).step_by(2);
        for ((input, rate), &length) in buffers.zip(lengths) {
            let (needed, unit) = match rate {
                Some(Rate::Vertex) if self.indices.is_none() => (self.shapes.vertices, "vertex"),
                Some(Rate::Instance) => (self.shapes.instances, "instance"),
                _ => continue,
            };
            check_length(needed.min(length as usize), needed, || {
                format!("the per-{unit} input `{input}` of shader `{name}`")
            })?;
        }
        Ok(())
    }

    fn check_indirect(&self, engine: &Engine, name: &str, counts: &RawSlice) -> Result<()> {
        engine.check_owns(&counts.allocation, || format!("the counts for shader `{name}`"))?;
        if self.shapes.instances != 1 {
            return Err(Error::invalid(
                "an indirect draw has its instances in its counts, and takes no `instances`",
            ));
        }
        let missing = Features::INDIRECT_FIRST_INSTANCE - engine.info.features;
        if counts.element_size == 8 || missing.is_empty() {
            return Ok(());
        }
        Err(Error::MissingFeature {
            shader: name.into(),
            device: engine.info.name.clone(),
            missing,
        })
    }
}
