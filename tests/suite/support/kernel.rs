//! Shaders compiled while the test runs, for tests that need hundreds of them.

use super::modules::validate_all;
use clsl::__private::{Arguments, dispatch_program};
use clsl::{Device, Pod, Result, Workgroups};
use clsl_compiler::read::read_text;
use clsl_compiler::{Diagnostic, ErrorKind, Form, Item, Library, LibraryId, Location, Span};
use clsl_ir::Program;
use std::{fmt, ops::Range, sync::Arc};

/// A compiled shader whose modules `spirv-val` accepts.
pub struct Kernel(Arc<Program>);

/// Why the compiler refused a source.
pub struct Refusal {
    /// The kind of each error.
    pub kinds: Vec<ErrorKind>,
    /// Their messages, each with its line of the source.
    pub text: String,
}

/// Lisp text, and the forms in it.
struct Source<'a> {
    forms: Vec<Form>,
    text: &'a str,
    spans: Vec<Range<usize>>,
    line_starts: Vec<usize>,
}

impl Kernel {
    /// Compiles a library that holds one shader.
    #[track_caller]
    pub fn new(text: &str) -> Kernel {
        match Kernel::try_new(text) {
            Ok(kernel) => kernel,
            Err(refusal) => panic!("{refusal}"),
        }
    }

    /// As [`new`](Self::new), for a shader that may be refused.
    pub fn try_new(text: &str) -> Result<Kernel, Refusal> {
        Kernel::compile(text, true)
    }

    /// As [`try_new`](Self::try_new), and in half the time unless it `validates`.
    pub fn compile(text: &str, validates: bool) -> Result<Kernel, Refusal> {
        let source = Source::read(text);
        let items = source.forms.iter().cloned().map(Item::new).collect();
        let library = Library { name: "test".into(), items, ..Library::default() };
        let mut output = clsl_compiler::compile(&mut [library], &|span| source.locate(span));
        if output.errors().next().is_some() {
            let kinds = output.errors().map(|error| error.kind).collect();
            let text = output.errors().map(|error| source.describe(error)).collect();
            return Err(Refusal { kinds, text });
        }
        for code in
            output.shaders.iter().filter_map(|shader| shader.code.as_ref()).filter(|_| validates)
        {
            validate_all(&code.standalone.spirv, &code.program);
        }
        let code = output.shaders.remove(0).code.expect("a shader with no errors has code");
        Ok(Kernel(Arc::new(code.program)))
    }

    /// What the compiler made.
    pub fn program(&self) -> &Program {
        &self.0
    }

    /// Runs a shader of two buffers, `input` and then `outputs` zeros, and gives the second.
    pub fn run<T: Pod>(
        &self,
        device: &Device,
        workgroups: usize,
        input: &[T],
        outputs: usize,
    ) -> Result<Vec<T>> {
        self.run_on(device, workgroups, input, &vec![T::zeroed(); outputs])
    }

    /// As [`run`](Self::run), with the second buffer's first contents.
    pub fn run_on<T: Pod>(
        &self,
        device: &Device,
        workgroups: usize,
        input: &[T],
        output: &[T],
    ) -> Result<Vec<T>> {
        let (input, output) = (device.upload(input)?, device.upload(output)?);
        let mut arguments = Arguments::default();
        arguments.buffer(&input);
        arguments.buffer(&output);
        // SAFETY: the compiler made the program, and the two buffers are this call's own.
        unsafe { dispatch_program(device, Workgroups(workgroups), &self.0, &arguments) }?;
        output.read()
    }

    /// For such a shader that names both in `:differentiate`: the gradient of the first, given the second's.
    pub fn pull<T: Pod>(
        &self,
        device: &Device,
        workgroups: usize,
        input: &[T],
        gradient: &[T],
    ) -> Result<Vec<T>> {
        let buffers = [device.upload(input)?, device.upload(gradient)?, device.zeros(input.len())?];
        let (mut arguments, backward) = (Arguments::default(), self.0.backward.as_ref().unwrap());
        buffers.iter().for_each(|buffer| arguments.buffer(buffer));
        // SAFETY: the compiler made the program, and the three buffers are this call's own.
        unsafe { dispatch_program(device, Workgroups(workgroups), &backward.0, &arguments) }?;
        buffers[2].read()
    }

    /// Runs a shader that writes to no buffer, and waits for it.
    pub fn dispatch(
        &self,
        device: &Device,
        workgroups: [usize; 3],
        arguments: &Arguments,
    ) -> Result<()> {
        assert!(self.0.bindings.iter().all(|binding| binding.access == clsl_ir::Access::Read));
        // SAFETY: the compiler made the program, and it only reads what is bound.
        unsafe { dispatch_program(device, Workgroups(workgroups), &self.0, arguments) }?;
        device.finish()
    }
}

impl<'a> Source<'a> {
    fn read(text: &'a str) -> Source<'a> {
        let mut spans = Vec::new();
        let forms = read_text(text, LibraryId::ROOT, &mut |range| {
            spans.push(range);
            spans.len() as u32 - 1
        });
        let forms = forms.unwrap_or_else(|error| panic!("{}", error.message));
        let after_newlines = text.match_indices('\n').map(|(at, _)| at + 1);
        Source { forms, text, spans, line_starts: [0].into_iter().chain(after_newlines).collect() }
    }

    fn locate(&self, span: Span) -> Location {
        if span.library != LibraryId::ROOT {
            return Location::default();
        }
        let at = self.spans[span.index as usize].start;
        let line = self.line_starts.partition_point(|&start| start <= at);
        let column = at - self.line_starts[line - 1] + 1;
        Location { file: "test".into(), line: line as u32, column: column as u32 }
    }

    fn describe(&self, error: &Diagnostic) -> String {
        let line = self.locate(error.span).line as usize;
        let quoted = self.text.lines().nth(line.saturating_sub(1)).unwrap_or_default();
        format!("{}\n{line} | {quoted}\n\n", error.message)
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "the shader is refused:\n{}", self.text)
    }
}
