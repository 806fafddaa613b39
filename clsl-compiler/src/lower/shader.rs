//! A whole shader: its function, and the description that goes with it.

use super::Lowerer;
use crate::ErrorKind;
use crate::check::Usage;
use crate::fault::Fault;
use crate::folding::Marks;
use crate::signature::BoundResource;
use crate::tree::{Body, OriginId, Statement};
use clsl_ir::{Binding, Constant, Function, Module, Program, Scalar, Stage, hidden};

/// The shader's description, which has no code yet, and its function. Each site is the
/// number of an origin, until [`number_sites`](super::number_sites).
pub fn lower_shader(
    name: &str,
    body: &Body,
    statements: &[Statement],
    usage: &Usage,
) -> Result<(Program, Function), Vec<Fault>> {
    let function = Lowerer::new(body, usage, Marks::default()).function(statements)?;
    let mut program = describe(name, body, usage);
    program.messages = body
        .messages
        .iter()
        .map(|message| super::report::describe(body, message, message.origin.0))
        .collect();
    Ok((program, function))
}

fn describe(name: &str, body: &Body, usage: &Usage) -> Program {
    let signature = &body.signature;
    let stage = signature.stage.unwrap_or(Stage::Compute);
    let bindings =
        signature.bindings.iter().zip(&usage.written).map(|(binding, is_written)| Binding {
            name: binding.variable.name.to_lowercase(),
            resource: binding.resource,
            access: binding.access,
            is_coherent: *is_written && usage.orders_storage,
        });
    let held =
        |constant: &Constant| Constant { scalar: constant.scalar.held_as(), ..constant.clone() };
    let holds_bfloats = |binding: &BoundResource| {
        binding
            .variable
            .ty
            .leaves()
            .iter()
            .any(|leaf| leaf.scalar.stated() == Some(Scalar::Bfloat16))
    };
    let mut program = Program {
        name: name.to_lowercase(),
        stage,
        bindings: bindings.collect(),
        constants: signature.constants.iter().map(held).collect(),
        shapes: signature.shapes.clone(),
        varyings: signature.varyings.clone(),
        gives_depth: signature.gives_depth,
        uniform_bytes: signature.uniform_bytes,
        push_constants: false,
        cooperative: usage.is_cooperative,
        has_optional_subgroups: !usage.needs_subgroups,
        has_bfloats: signature.bindings.iter().any(holds_bfloats),
        log_binding: super::report::binding(body, false),
        failure_binding: super::report::binding(body, true),
        messages: Vec::new(),
        sites: Vec::new(),
        proof: None,
        roles: Vec::new(),
        backward: None,
        function: None,
        tiled: None,
        matrix_unit: None,
        module: Module::default(),
    };
    // Vulkan lets only a uniform value index push constants.
    program.push_constants = stage == Stage::Compute
        && !usage.indexes_uniforms
        && program.block_bytes() <= hidden::PUSH_CONSTANT_BYTES;
    program
}

impl Lowerer<'_> {
    fn function(mut self, statements: &[Statement]) -> Result<Function, Vec<Fault>> {
        self.prepare_tables(statements);
        self.statements(statements);
        if let Some(limit) = self.passed_limit() {
            let message = format!(
                "it needs more than {limit} instructions. Use a loop where it repeats itself."
            );
            self.faults.push(Fault::new(ErrorKind::Limit, OriginId(0), message));
        }
        if !self.faults.is_empty() {
            return Err(self.faults);
        }
        let workgroup_size = self.context().workgroup_size();
        Ok(self.b.finish(workgroup_size, self.copies.specialized.map(|turns| turns.id)))
    }
}
