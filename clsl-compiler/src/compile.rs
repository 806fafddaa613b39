//! The compiler's one entry, and its stages in order.

use crate::elaborate::{Elaborator, Globals, Trace, definitions, expand_top_level};
use crate::names::ItemId;
use crate::output::{Expanded, Fact, Output, Shader};
use crate::report::Reporter;
use crate::tree::Tree;
use crate::{
    Depth, ItemKind, Library, Location, Request, Span, check, facts, interface, lower, write,
};
use clsl_ir::passes::{self, Footprint};

/// Compiles `libraries[0]`, which may use the others. It is left with its macros' calls at the top
/// level replaced by what they define.
///
/// `locate` is asked only for the forms that a message or a device's report could name.
pub fn compile(libraries: &mut [Library], locate: &dyn Fn(Span) -> Location) -> Output {
    compile_as(&Request::default(), libraries, locate)
}

/// Does as much of [`compile`] as `request` asks for.
pub fn compile_as(
    request: &Request,
    libraries: &mut [Library],
    locate: &dyn Fn(Span) -> Location,
) -> Output {
    let refusals = expand_top_level(libraries, locate, lower::evaluate);
    let mut output = compile_definitions(request, libraries, locate);
    // Any other error may only be for want of what a refused call would have defined.
    if !refusals.is_empty() {
        output.refuse_for(refusals);
    }
    if request.depth == Depth::Facts {
        output.forms = libraries[0].items.iter().map(|item| item.form().clone()).collect();
    }
    output
}

fn compile_definitions(
    request: &Request,
    libraries: &[Library],
    locate: &dyn Fn(Span) -> Location,
) -> Output {
    let mut output = Output::default();
    let (globals, reporter) = (Globals::new(libraries), Reporter::new(libraries, locate));
    let (depth, facts, expansions) = (request.depth, Vec::new(), Vec::new());
    let mut compiler = Compiler { globals, reporter, locate, depth, facts, expansions };
    for (kind, item) in definitions(&compiler.globals, &mut compiler.reporter) {
        match kind {
            ItemKind::Macro => compiler.elaborator(item).check_macro(),
            ItemKind::Struct => output.structs.extend(compiler.elaborator(item).export_struct()),
            ItemKind::Constant => {
                let (constant, tree) = compiler.elaborator(item).export_constant();
                compiler.reporter.tell_warnings(&tree.body);
                output.constants.extend(constant);
                compiler.note_facts(&tree);
            }
            ItemKind::Shader if !request.wants_shader(&libraries[0].items[item.1].name) => {}
            ItemKind::Type => output.types.extend(compiler.elaborator(item).export_type()),
            ItemKind::Shader => {
                let first = compiler.shader(item, 0);
                let others = (1..first.instances()).map(|instance| compiler.shader(item, instance));
                output.shaders.extend([first].into_iter().chain(others));
            }
            ItemKind::Function => {
                let tree = compiler.elaborator(item).sketch_function();
                compiler.reporter.report_all(&tree.body, check::sketch_warnings(&tree));
                compiler.reporter.tell_warnings(&tree.body);
                compiler.note_facts(&tree);
            }
        }
    }
    (output.facts, output.expansions) = (compiler.facts, compiler.expansions);
    output.diagnostics = compiler.reporter.into_diagnostics();
    output
}

struct Compiler<'a> {
    globals: Globals<'a>,
    reporter: Reporter<'a>,
    locate: &'a dyn Fn(Span) -> Location,
    depth: Depth,
    facts: Vec<Fact>,
    expansions: Vec<Expanded>,
}

impl<'a> Compiler<'a> {
    fn elaborator(&mut self, item: ItemId) -> Elaborator<'a, '_> {
        self.globals.trace = (self.depth == Depth::Facts).then(Trace::default);
        // Lengths and constants are folded by lowering them, so that nothing else evaluates.
        Elaborator::new(&mut self.globals, &mut self.reporter, lower::evaluate, item)
    }

    fn note_facts(&mut self, tree: &Tree) {
        if let Some(trace) = self.globals.trace.take().filter(|_| !self.reporter.has_given_up()) {
            self.facts.extend(facts::gather(tree, trace.sightings));
            self.expansions.extend(trace.expansions);
        }
    }

    /// Takes a shader through every stage. Once it is refused it gets no code, but Rust still gets its struct.
    ///
    /// A generic one goes through once for each `instance`, which is a choice of its types.
    fn shader(&mut self, item: ItemId, instance: usize) -> Shader {
        // Read: the caller has made forms of the root library, and an import's are read as they are named.
        // Expand and elaborate: forms to a typed tree, with every macro and call expanded in place.
        let (shader, tree) = self.elaborator(item).shader(instance);
        self.note_facts(&tree);
        let (body, reporter) = (&tree.body, &mut self.reporter);
        if reporter.has_given_up() || self.depth == Depth::Facts {
            return shader;
        }

        // Check: even after other mistakes, so that one build shows all that it can.
        let usage = check::Usage::of(body, &tree.statements);
        reporter.report_all(body, check::errors(&tree, &usage, reporter.has_errors()));
        if reporter.has_errors() {
            return shader;
        }
        reporter.report_all(body, check::warnings(&tree, &usage));

        // Lower: the tree to IR.
        let name = &shader.full_name();
        let lowered = lower::lower_shader(name, body, &tree.statements, &usage);
        let Ok((mut program, function)) =
            lowered.map_err(|faults| reporter.report_all(body, faults))
        else {
            return shader;
        };

        // Passes: those that hold for every device.
        let mut function = passes::run(passes::AFTER_LOWERING, function, &program);

        // Check the IR: checks that run or reason about it go here, while its sites are origins.
        if body.signature.wants_proof {
            let proof =
                check::proof(body, &passes::accesses(&function, Footprint::Whole), &program);
            program.proof = proof.map_err(|faults| reporter.report_all(body, faults)).ok();
        } else {
            let accesses = passes::accesses(&function, Footprint::Border);
            reporter.report_all(body, check::races(body, &accesses, &program, false));
        }
        reporter.tell_warnings(body);
        if reporter.has_errors() || self.depth == Depth::Verdict {
            return shader;
        }

        // Write: the SPIR-V that the macro embeds beside the IR.
        lower::number_sites(body, &mut program, &mut function, self.locate);
        let code = write::write(program, function, interface::describe(&shader, body));
        Shader { code: Some(code), ..shader }
    }
}
