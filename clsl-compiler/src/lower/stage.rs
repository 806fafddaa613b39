//! What a vertex or fragment shader is given and gives back.

use super::Lowerer;
use crate::tree::ValueId;
use clsl_ir::{Builder, Num, Op, Scalar, Stage, Storage, Ty};

impl Lowerer<'_> {
    pub(super) fn stage_input(&mut self, location: u32) -> Vec<Num> {
        let input = &self.body.signature.inputs[location as usize];
        let Some((scalar, shape)) = input.ty.number() else {
            unreachable!("a stage's inputs are numbers")
        };
        let scalar = self.body.types.scalar(scalar);
        let ty = Ty::with_sign(scalar).with_width(shape.rows);
        let variable = self.outside(Storage::Input(location), ty, &input.name);
        self.transfer(variable.into(), scalar, None)
    }

    pub(super) fn stage_outputs(&mut self, values: &[ValueId]) {
        let mut outputs: Vec<Vec<Num>> =
            values.iter().map(|value| self.parts(*value).to_vec()).collect();
        if self.body.signature.stage == Some(Stage::Vertex) {
            self.output(Storage::Position, &outputs.remove(0));
            // Vulkan leaves a point's size undefined unless it is written.
            let size = self.b.number(Scalar::Float, 1);
            self.output(Storage::PointSize, &[size]);
        }
        if self.body.signature.gives_depth
            && let Some(depth) = outputs.pop()
        {
            // Vulkan leaves any other depth undefined.
            let raised = self.b.with(Builder::max, depth[0], 0);
            let depth = self.b.with(Builder::min, raised, 1);
            self.output(Storage::Depth, &[depth]);
        }
        for (location, parts) in (0..).zip(outputs) {
            self.output(Storage::Output(location), &parts);
        }
    }

    fn output(&mut self, storage: Storage, parts: &[Num]) {
        let scalar = parts[0].scalar;
        let variable =
            self.outside(storage, Ty::with_sign(scalar).with_width(parts.len() as u32), "");
        self.transfer(variable.into(), scalar, Some(parts));
    }

    /// A helper invocation's atomics give undefined values, on which a loop could spin for ever.
    pub(super) fn is_no_helper(&mut self) -> Num {
        let is_helper = match self.body.signature.stage {
            Some(Stage::Fragment) if self.usage.discards => self.b.given(Op::IsHelper),
            Some(Stage::Fragment) => self.b.input(Op::BeganAsHelper),
            _ => self.b.truth(false),
        };
        self.b.not(is_helper)
    }
}
