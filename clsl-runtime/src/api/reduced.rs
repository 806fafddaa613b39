//! Runs the algorithms' kernels on a device that lacks something which they can do without.

use crate::api::device::Device;
use crate::api::shader::{Shader, arguments_of, program_in};
use crate::api::size::DispatchSize;
use crate::common::{Result, lock};
use clsl_ir::Program;
use clsl_ir::passes::{self, Pass};
use clsl_ir::spirv::{self, Guarantees};
use std::sync::Arc;

/// What is taken out of a shader.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Reduction {
    /// Whether each invocation is a subgroup of its own.
    pub has_lone_lanes: bool,
    /// A boolean `&constant` that is false, whose branches then need nothing of the device.
    pub switched_off: Option<&'static str>,
}

/// As [`Device::dispatch`], with `reduction` made to the shader.
pub fn dispatch_reduced<S: Shader>(
    device: &Device,
    size: impl DispatchSize<S>,
    shader: S,
    reduction: Reduction,
) -> Result<()> {
    if reduction == Reduction::default() {
        return device.dispatch(size, shader);
    }
    // Hot reload may change the shader between two looks at it.
    let embedded = S::__program();
    let (whole, mut known) = (program_in::<S>(embedded)?, lock(&embedded.reduced));
    let passes = reduction.passes(whole);
    let found = known.iter().find(|(other, _)| *other == passes).map(|(_, it)| it.clone());
    let program = found.unwrap_or_else(|| {
        let program = Arc::new(after(&passes, whole));
        known.push((passes, program.clone()));
        program
    });
    drop(known);
    device.engine().dispatch(size.request(), &program, &arguments_of(&shader))
}

impl Reduction {
    fn passes(self, program: &Program) -> Vec<Pass> {
        let id_of = |name| program.constants.iter().position(|constant| constant.name == name);
        let switch = self.switched_off.and_then(id_of).map(|id| Pass::SwitchOff(id as u32));
        let lanes = self.has_lone_lanes.then_some(Pass::LoneLanes);
        switch.into_iter().chain(lanes).chain([Pass::Prune]).collect()
    }
}

fn after(list: &[Pass], whole: &Program) -> Program {
    let Some(function) = whole.function.clone() else { return whole.clone() };
    let function = passes::run(list, function, whole);
    let plain = passes::run(&passes::plain(), function.clone(), whole);
    let module = spirv::write(&plain, whole, Guarantees::PLAIN);
    Program { function: Some(function), module, ..whole.clone() }
}
