//! Gives a checked pass to the backend.

use super::list::{ListedDraw, PairedShader, RawPass};
use crate::backends::contract::{Attachments, Bound, Draw, Pass, StageLaunch};
use crate::common::Result;
use crate::plan::arguments::Checked;
use crate::plan::engine::Engine;
use crate::plan::kernels::Mode;
use crate::plan::reports::reports_anything;
use crate::plan::route::{Depth, Route};
use clsl_ir::Access;

impl Engine {
    pub(in crate::plan) fn draw(&self, pass: &RawPass, route: Route) -> Result<()> {
        if let Depth::Check(hear) = route.depth {
            let paired = pass.draws.iter().flat_map(|draw| &pass.pairs[draw.pair]);
            for (shader, stage) in paired.zip(&pass.stages) {
                hear(&shader.specialized, Mode { offsets: stage.offsets, ..Mode::default() });
            }
            return Ok(());
        }
        let alignment = self.info.limits.binding_alignment;
        let bindings = Vec::from_iter(pass.resources.iter().map(|(kept, binding, access)| Bound {
            binding: *binding,
            writable: *access != Access::Read,
            resource: kept.borrowed().bindable(alignment),
        }));
        let listed = Vec::from_iter(pass.draws.iter().filter(|draw| !draw.is_empty));
        let mut draws = Vec::with_capacity(listed.len());
        for draw in &listed {
            draws.push(self.launchable(pass, draw, &bindings, route.is_for_tape)?);
        }
        let whole = Pass { attachments: pass.canvas.attachments(), draws: &draws };
        let reports = |draw: &Draw| draw.stages().any(|stage| reports_anything(stage.program));
        // Later draws must see what one writes, and there is room for the reports of one at a time.
        let is_apart = |index: usize| listed[index].writes || reports(&draws[index]);
        if !route.runs() {
            return self.backend.build_for_draw(&whole);
        }
        if !(0..draws.len()).any(is_apart) {
            return self.backend.draw(&whole);
        }
        if draws.len() > 1 {
            // So that no piece runs if a later one would be refused.
            self.backend.build_for_draw(&whole)?;
        }
        let mut start = 0;
        for end in
            (1..=draws.len()).filter(|&it| it == draws.len() || is_apart(it - 1) || is_apart(it))
        {
            let attachments = whole.attachments.for_piece(start == 0, end == draws.len());
            match &draws[start..end] {
                [draw] if reports(draw) => {
                    self.draw_reporting(pass, listed[start], draw, attachments, route)?
                }
                draws => self.backend.draw(&Pass { attachments, draws })?,
            }
            start = end;
        }
        Ok(())
    }

    fn launchable<'a>(
        &self,
        pass: &'a RawPass,
        draw: &ListedDraw,
        bindings: &'a [Bound<'a>],
        is_for_tape: bool,
    ) -> Result<Draw<'a>> {
        let launch = |PairedShader { program, specialized, .. }: &'a PairedShader,
                      number: usize| {
            let stage = &pass.stages[number];
            let mode = Mode { offsets: stage.offsets, is_for_tape, ..Mode::default() };
            specialized.kernel(&*self.backend, program, mode).map(|kernel| StageLaunch {
                program,
                kernel,
                block: &pass.words[stage.words.clone()],
                bindings: &bindings[stage.resources.clone()],
                number,
            })
        };
        let (pair, slice) = (&pass.pairs[draw.pair], |index: u32| &pass.slices[index as usize]);
        Ok(Draw {
            vertex: launch(&pair[0], draw.first_stage)?,
            fragment: pair.get(1).map(|it| launch(it, draw.first_stage + 1)).transpose()?,
            shapes: draw.shapes,
            indices: draw.indices.map(slice).map(|it| (it.span(), it.element_size)),
            commands: draw.commands.map(|index| slice(index).span()),
            style: &pass.styles[draw.style],
        })
    }

    /// Runs one draw, with the log and a failure for each shader that has them.
    fn draw_reporting(
        &self,
        pass: &RawPass,
        listed: &ListedDraw,
        draw: &Draw,
        attachments: Attachments,
        route: Route,
    ) -> Result<()> {
        // A failure in either shader spoils all that the draw writes.
        let resources =
            draw.stages().flat_map(|it| &pass.resources[pass.stages[it.number].resources.clone()]);
        let stored = resources.filter(|(.., access)| *access != Access::Read);
        let stored = stored.map(|(kept, ..)| &kept.borrowed().allocation().faults);
        let written: Vec<_> =
            pass.canvas.images().map(|it| &it.allocation.faults).chain(stored).collect();
        let mut channels = route.reports.open(&*self.backend)?;
        let mut attached = Vec::new();
        for (stage, shader) in draw.stages().zip(&pass.pairs[listed.pair]) {
            let (block, bindings) = (stage.block.to_vec(), stage.bindings.to_vec());
            let mut checked = Checked {
                block,
                bindings,
                offsets: false,
                repeats_writes: false,
                written: written.clone(),
            };
            checked.attach(&mut channels, &shader.program);
            attached.push(checked);
        }
        let mut stages =
            draw.stages().zip(&attached).map(|(stage, Checked { block, bindings, .. })| {
                StageLaunch { block, bindings, ..*stage }
            });
        let vertex = stages.next().expect("a draw has a vertex shader");
        let draws = &[Draw { vertex, fragment: stages.next(), ..*draw }];
        self.backend.draw(&Pass { attachments, draws })
    }
}
