//! A shader's whole modules: the standalone one, and the variants for clsl's devices.

use super::{Input, Lowerer, Marks, Target};
use crate::check::{Fault, Usage};
use crate::emit::{Surroundings, emit};
use crate::machine::{Build, Label, Num, Ty};
use crate::output::Code;
use crate::tree::{Body, OriginId, Statement};
use crate::{ErrorKind, LibraryId, Location, Span, limits};
use clsl_ir::{Binding, Program, Scalar, Site, Stage, Variant, hidden};
use std::collections::BTreeMap;

pub fn lower_shader(
    name: &str,
    body: &Body,
    statements: &[Statement],
    usage: &Usage,
    locate: &dyn Fn(Span) -> Location,
) -> Result<Code, Vec<Fault>> {
    let standalone =
        Lowerer::new(body, usage, Target::default(), Marks::default()).module(statements)?;
    let mut program = describe(name, body, usage);
    let mut sites = Sites { body, locate, indices: BTreeMap::new(), list: Vec::new() };
    let mut site_of = |origin| sites.index(origin);
    let (adds, extremes) = (usage.adds_floats, usage.takes_float_extremes);
    let mut choices = vec![(adds, extremes), (adds, false), (false, false)];
    choices.dedup();
    for (native_add, native_min_max) in choices {
        let target = Target {
            is_hosted: true,
            has_push_constants: program.push_constants,
            native_add,
            native_min_max,
        };
        let mut lowerer = Lowerer::new(body, usage, target, Marks::default());
        lowerer.sites = Some(&mut site_of);
        program.variants.push(lowerer.module(statements)?);
    }
    program.variants.dedup();
    program.messages = body
        .messages
        .iter()
        .map(|message| super::report::describe(body, message, site_of(message.origin)))
        .collect();
    program.sites = sites.list;
    Ok(Code { standalone, program })
}

fn describe(name: &str, body: &Body, usage: &Usage) -> Program {
    let signature = &body.signature;
    let stage = signature.stage.unwrap_or(Stage::Compute);
    let binding = |binding: &crate::signature::Binding| Binding {
        name: binding.variable.name.to_lowercase(),
        resource: binding.resource,
        access: binding.access,
    };
    let mut program = Program {
        name: name.to_lowercase(),
        stage,
        bindings: signature.bindings.iter().map(binding).collect(),
        constants: signature.constants.clone(),
        uniform_bytes: signature.uniform_bytes,
        push_constants: false,
        cooperative: usage.is_cooperative,
        log_binding: super::report::binding(body, false),
        failure_binding: super::report::binding(body, true),
        messages: Vec::new(),
        sites: Vec::new(),
        variants: Vec::new(),
    };
    // Vulkan lets only a uniform value index push constants.
    program.push_constants = stage == Stage::Compute
        && !usage.indexes_uniforms
        && program.block_bytes() <= hidden::PUSH_CONSTANT_BYTES;
    program
}

struct Sites<'a> {
    body: &'a Body,
    locate: &'a dyn Fn(Span) -> Location,
    /// A macro's call is the span of all that it makes, so the head tells those forms apart.
    indices: BTreeMap<(Span, Option<&'a str>), u32>,
    list: Vec<Site>,
}

impl Sites<'_> {
    fn index(&mut self, origin: OriginId) -> u32 {
        let mut forms = self.body.chain(origin).map(|origin| &self.body.origin(origin).form);
        let form = forms
            .find(|form| form.span.library != LibraryId::PRELUDE)
            .unwrap_or(&self.body.origin(origin).form);
        *self.indices.entry((form.span, form.head())).or_insert_with(|| {
            let Location { file, line, column } = (self.locate)(form.span);
            self.list.push(Site { file, line, column, form: form.brief() });
            self.list.len() as u32 - 1
        })
    }
}

impl Lowerer<'_> {
    fn module(mut self, statements: &[Statement]) -> Result<Variant, Vec<Fault>> {
        let signature = &self.body.signature;
        let stage = signature.stage.unwrap_or(Stage::Compute);
        self.block(|this, end| {
            if this.target.is_hosted && stage == Stage::Compute && !this.usage.is_cooperative {
                this.end_past_count(end);
            }
            this.statements(statements);
        });
        self.zero_shared();
        if self.b.size > limits::INSTRUCTIONS {
            let message = format!(
                "it needs more than {} instructions. Use a loop where it repeats itself.",
                limits::INSTRUCTIONS
            );
            self.faults.push(Fault::new(ErrorKind::Limit, OriginId(0), message));
        }
        if !self.faults.is_empty() {
            return Err(self.faults);
        }
        let workgroup_size =
            signature.workgroup_size.iter().map(|length| self.length(length).id).collect();
        let coherent = self
            .usage
            .written
            .iter()
            .map(|is_written| *is_written && self.usage.orders_storage)
            .collect();
        let (zero, unrolled_turns) = (
            self.b.uint(0).id,
            self.copies.specialized.filter(|_| self.target.is_hosted).map(|turns| turns.id),
        );
        let surroundings =
            Surroundings { signature, stage, workgroup_size, zero, coherent, unrolled_turns };
        Ok(emit(&self.b.finish(), &surroundings))
    }

    /// For `Invocations`: ends those that only round the count up to whole workgroups.
    fn end_past_count(&mut self, end: Label) {
        let is_exact = self.b.parameter(Ty::BOOL, hidden::EXACT);
        let mut is_past = self.b.truth(false);
        for axis in 0..3 {
            // Along an axis of size 1 nothing is rounded up.
            if self.body.signature.workgroup_size[axis] != crate::types::Length::Fixed(1) {
                let (id, count) = (
                    self.input(Input::GlobalId)[axis],
                    self.block_word(hidden::INVOCATION_COUNT + axis as u32),
                );
                let is_past_here = self.b.at_least(id, count);
                is_past = self.b.or(is_past, is_past_here);
            }
        }
        let ends = self.b.and(Num { id: is_exact, scalar: Scalar::Bool }, is_past);
        self.when(ends.id, |this| this.b.exit(end));
    }
}
