//! A pass's draws, checked and packed, so that adding one allocates next to nothing.

use super::{RawCanvas, RawGeometry};
use crate::backends::contract::{Shapes, Style};
use crate::common::{Error, NO_DRAWING, Result};
use crate::plan::arguments::{Checked, Fields, KeptArgument, Use};
use crate::plan::engine::Engine;
use crate::plan::kernels::Specialized;
use crate::plan::resources::{Keeper, RawSlice};
use clsl_ir::{Access, Features, Program};
use std::ops::Range;
use std::sync::Arc;

/// How many of the latest pairs of shaders a new draw is compared with.
const RECENT_PAIRS: usize = 16;

#[derive(Clone)]
pub(crate) struct RawPass {
    /// Its style is that of the next draw.
    pub canvas: RawCanvas,
    pub(super) draws: Vec<ListedDraw>,
    /// Each draw's vertex shader, and then any fragment shader.
    pub(super) stages: Vec<ListedStage>,
    pub(super) pairs: Vec<Pair>,
    pub(super) styles: Vec<Style>,
    /// The shaders' buffers and images, each with its number and access.
    pub(super) resources: Vec<(KeptArgument, u32, Access)>,
    /// The draws' indices and indirect commands.
    pub(super) slices: Vec<RawSlice>,
    /// The hidden blocks.
    pub(super) words: Vec<u32>,
}

/// Each number is an index into one of the pass's lists.
#[derive(Clone)]
pub(super) struct ListedDraw {
    pub pair: usize,
    pub first_stage: usize,
    pub style: usize,
    pub shapes: Shapes,
    pub is_empty: bool,
    /// Whether a shader writes more than the canvas.
    pub writes: bool,
    pub indices: Option<u32>,
    pub commands: Option<u32>,
}

#[derive(Clone)]
pub(super) struct ListedStage {
    pub resources: Range<usize>,
    pub words: Range<usize>,
    pub offsets: bool,
    pub fields: Option<Arc<Fields>>,
}

/// A vertex shader, and then any fragment shader.
pub(super) type Pair = Vec<PairedShader>;

#[derive(Clone)]
pub(super) struct PairedShader {
    given: Arc<Program>,
    /// As it is fitted to the other.
    pub program: Arc<Program>,
    pub specialization: Vec<u64>,
    pub specialized: Arc<Specialized>,
}

impl RawPass {
    pub fn new(engine: &Engine, canvas: RawCanvas) -> Result<RawPass> {
        canvas.check(engine)?;
        canvas.check_style(engine, &canvas.style)?;
        let (draws, stages, pairs, resources, slices, words) = Default::default();
        let styles = vec![canvas.style];
        Ok(RawPass { canvas, draws, stages, pairs, styles, resources, slices, words })
    }

    /// Checks a draw and adds it. `shaders` are a vertex shader, and then any fragment shader.
    pub fn add(
        &mut self,
        engine: &Arc<Engine>,
        geometry: RawGeometry,
        shaders: &[Use],
    ) -> Result<()> {
        let pair = self.pair_for(engine, shaders)?;
        let vertex = shaders[0].arguments.check(engine, shaders[0].program)?;
        let fragment =
            shaders.get(1).map(|it| it.arguments.check(engine, it.program)).transpose()?;
        geometry.check(engine, shaders[0].program, &vertex.block)?;
        if self.styles.last() != Some(&self.canvas.style) {
            self.canvas.check_style(engine, &self.canvas.style)?;
            self.styles.push(self.canvas.style);
        }
        let is_empty = geometry.is_empty();
        let counts = geometry.counts.filter(|_| !is_empty);
        let widened = counts.and(geometry.indices).and_then(from_start);
        let indices = widened.as_ref().or(geometry.indices);
        let range = geometry
            .indices
            .zip(indices)
            .map(|(own, all)| (all.len - own.len) as u32..all.len as u32);
        let commands = counts.map(|it| self.commands_for(engine, it, range)).transpose()?;
        let draw = ListedDraw {
            pair,
            first_stage: self.stages.len(),
            style: self.styles.len() - 1,
            shapes: geometry.shapes,
            is_empty,
            writes: fragment.as_ref().is_some_and(|it| !it.written.is_empty()),
            indices: indices.map(|indices| self.keep_slice(indices)),
            commands: commands.map(|commands| self.keep_slice(&commands)),
        };
        let last = self.draws.last().filter(|last| last.pair == pair).map(|last| last.first_stage);
        for (place, checked) in [Some(vertex), fragment].iter().flatten().enumerate() {
            self.add_stage(shaders[place], checked, last.map(|first| first + place));
        }
        self.draws.push(draw);
        Ok(())
    }

    /// Refuses a device that cannot draw, as a draw would have.
    pub fn check_device(&self, engine: &Engine) -> Result<()> {
        if engine.info.features.contains(Features::GRAPHICS) {
            return Ok(());
        }
        Err(Error::invalid(format!("{} has no passes{NO_DRAWING}", engine.info.name)))
    }

    fn pair_for(&mut self, engine: &Engine, shaders: &[Use]) -> Result<usize> {
        let is_it = |(known, shader): (&PairedShader, &Use)| {
            Arc::ptr_eq(&known.given, shader.program)
                && known
                    .specialization
                    .iter()
                    .eq(shader.arguments.specialization(shader.program).iter())
        };
        let is_same =
            |pair: &Pair| pair.len() == shaders.len() && pair.iter().zip(shaders).all(is_it);
        if let Some(age) = self.pairs.iter().rev().take(RECENT_PAIRS).position(is_same) {
            return Ok(self.pairs.len() - 1 - age);
        }
        let paired = |(place, &Use { program: given, arguments }): (usize, &Use)| {
            let program = match shaders.get(1) {
                Some(fragment) if place == 0 => engine.links.fit(given, fragment.program)?,
                _ => given.clone(),
            };
            let specialization = arguments.specialization(given).into_owned();
            let specialized = engine.kernels.specialize(
                &*engine.backend,
                &engine.info,
                &program,
                &specialization,
            )?;
            if program.gives_depth && self.canvas.depths.is_empty() {
                let name = &program.name;
                return Err(Error::invalid(format!(
                    "shader `{name}` gives a depth, but the canvas has no depth image"
                )));
            }
            Ok(PairedShader { given: given.clone(), program, specialization, specialized })
        };
        let pair = shaders.iter().enumerate().map(paired).collect::<Result<_>>()?;
        self.pairs.push(pair);
        Ok(self.pairs.len() - 1)
    }

    fn commands_for(
        &self,
        engine: &Arc<Engine>,
        counts: &RawSlice,
        indices: Option<Range<u32>>,
    ) -> Result<RawSlice> {
        let could_write = |(kept, _, access): &(KeptArgument, u32, Access)| {
            *access != Access::Read && matches!(kept, KeptArgument::Buffer(it) if it.meets(counts))
        };
        if self.resources.iter().any(could_write) {
            return Err(Error::invalid(
                "an indirect draw's counts are read before its pass, so no earlier draw of that \
                 pass can write them",
            ));
        }
        engine.draw_commands(counts, indices)
    }

    fn keep_slice(&mut self, slice: &RawSlice) -> u32 {
        if self.slices.last() != Some(slice) {
            self.slices.push(slice.clone());
        }
        self.slices.len() as u32 - 1
    }

    /// `last` is the same shader's stage in the draw before, whose resources may serve again.
    fn add_stage(
        &mut self,
        Use { program, arguments }: Use,
        checked: &Checked,
        last: Option<usize>,
    ) {
        let is_same = |range: &Range<usize>| {
            self.resources[range.clone()]
                .iter()
                .zip(&arguments.resources)
                .all(|(it, new)| it.0.borrowed() == *new)
        };
        let resources = last.map(|last| self.stages[last].resources.clone()).filter(is_same);
        let resources = resources.unwrap_or_else(|| {
            let start = self.resources.len();
            let numbered = (1..).zip(&program.bindings).zip(&arguments.resources);
            self.resources
                .extend(numbered.map(|((number, it), new)| (new.kept(), number, it.access)));
            start..self.resources.len()
        });
        let words = self.words.len()..self.words.len() + checked.block.len();
        self.words.extend_from_slice(&checked.block);
        let (offsets, fields) = (checked.offsets, arguments.fields.clone());
        self.stages.push(ListedStage { resources, words, offsets, fields });
    }

    /// Each draw's shaders in turn, with the values that it is built for and its plain uniforms.
    pub fn shaders(&self) -> impl Iterator<Item = (&Arc<Program>, &[u64], &Option<Arc<Fields>>)> {
        let paired = self.draws.iter().flat_map(|draw| &self.pairs[draw.pair]);
        paired
            .zip(&self.stages)
            .map(|(it, stage)| (&it.program, &it.specialization[..], &stage.fields))
    }

    /// The hidden block of one of those.
    pub fn block_mut(&mut self, shader: usize) -> &mut [u32] {
        &mut self.words[self.stages[shader].words.clone()]
    }

    /// Its name in a profile.
    pub fn name(&self) -> String {
        match &self.pairs[..] {
            [pair] => Vec::from_iter(pair.iter().map(|it| it.program.name.as_str())).join(" + "),
            _ => "(pass)".into(),
        }
    }

    /// The buffers and images of its shaders.
    pub fn resources(&self) -> impl Iterator<Item = (&KeptArgument, Access)> {
        self.resources.iter().map(|(kept, _, access)| (kept, *access))
    }

    /// The other buffers that it reads.
    pub fn slices(&self) -> &[RawSlice] {
        &self.slices
    }

    /// The same, on what `keeper` gives for each buffer and image.
    pub fn kept_by(&self, keeper: &dyn Keeper) -> RawPass {
        let mut pass = self.clone();
        pass.canvas.images_mut().for_each(|image| *image = keeper.image(image));
        pass.slices.iter_mut().for_each(|slice| *slice = keeper.slice(slice));
        pass.resources.iter_mut().for_each(|(kept, ..)| *kept = kept.borrowed().kept_by(keeper));
        pass
    }
}

/// `indices` and all before them in their buffer, since lavapipe binds those of an indirect draw there.
fn from_start(indices: &RawSlice) -> Option<RawSlice> {
    let len =
        u32::try_from(indices.offset / indices.element_size as u64 + indices.len as u64).ok()?;
    Some(RawSlice { offset: 0, len: len as usize, ..indices.clone() })
}
