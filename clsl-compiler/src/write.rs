//! The last stage: the two modules that a macro embeds, each after its own passes.

use crate::output::Code;
use clsl_ir::spirv::{self, Guarantees};
use clsl_ir::{Function, Program, passes};

/// Completes `program`, whose lowered code is `function`.
pub fn write(mut program: Program, mut function: Function, interface: String) -> Code {
    if passes::has_tiles(&function) {
        program.tiled = Some(function.clone());
        passes::Pass::Tiles(passes::Fit::ANYWHERE).run(&mut function, &program);
    }
    let module = |list: &[passes::Pass], guarantees| {
        spirv::write(&passes::run(list, function.clone(), &program), &program, guarantees)
    };
    // A user's own pipeline may be on a device that promises nothing more.
    let standalone = module(&passes::standalone(), Guarantees::empty());
    program.module = module(&passes::plain(), Guarantees::PLAIN);
    program.function = Some(function);
    Code { standalone, program, interface }
}
