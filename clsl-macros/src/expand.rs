//! One macro call from start to end: read, import, compile, and write Rust.

use crate::call::{Call, Kind};
use crate::error::Error;
use crate::file::File;
use crate::imports::{Imported, Request};
use crate::rust::{self, Generator};
use crate::source::Source;
use crate::tokens::{self, Positions};
use clsl_compiler::project::Unit;
use clsl_compiler::read::Reading;
use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};

pub fn expand(mut call: Call) -> Result<TokenStream, Error> {
    if call.has_lost_positions() {
        let message = "these tokens come from a procedural macro that has dropped their positions, \
                       so `a-b` cannot be told from `a - b`. Use include_library! and a file.";
        return Err(Error::new(call.name.first(), message));
    }
    let module = (call.kind != Kind::Shader).then(|| rust::module_name(&call)).transpose()?;
    let mut errors = Vec::from_iter(call.too_long.take());
    let file = open(&call, &mut errors);
    let tracking = file.as_ref().map(|file| track(&call, file));
    let imports = match &file {
        Some(file) => file.imports(&mut errors),
        None => call.imports(&mut errors),
    };
    let imported = match Imported::gather(&call, module.as_ref(), &imports, &mut errors) {
        Ok(imported) => imported,
        Err(Request(tokens)) => return Ok(tokens),
    };
    let (reading, source) = match file {
        Some(file) => file.into_forms(),
        None => tokens::read(call.positions, |reader| call.feed(reader)),
    };
    let mut tokens = compile(&call, module, reading, &source, &imported, errors);
    tokens.extend(tracking.into_iter().chain(trip_unsafe_lint(&call)));
    Ok(tokens)
}

fn open(call: &Call, errors: &mut Vec<Error>) -> Option<File> {
    if call.kind != Kind::File {
        return None;
    }
    let file = call.path().and_then(|(path, span)| File::open(call.name(), path, span));
    file.map_err(|error| errors.push(error)).ok()
}

/// Makes cargo rebuild the crate when `file` changes.
fn track(call: &Call, file: &File) -> TokenStream {
    let (conditions, path) = (&call.header.conditions, file.path.to_str().into_iter());
    quote!(#(#conditions const _: &[u8] = ::core::include_bytes!(#path);)*)
}

/// Lints pass over a macro's own tokens, so `forbid(unsafe_code)` sees only this, the user's.
fn trip_unsafe_lint(call: &Call) -> Option<TokenStream> {
    let conditions = &call.header.conditions;
    let function = quote_spanned!(call.header.unsafety?=> unsafe fn _shader() {});
    Some(quote!(#conditions const _: () = { #function };))
}

fn compile(
    call: &Call,
    module: Option<Ident>,
    reading: Reading,
    source: &Source,
    imported: &Imported,
    mut errors: Vec<Error>,
) -> TokenStream {
    let unit = Unit {
        name: call.name(),
        is_unsafe: call.header.unsafety.is_some(),
        is_incomplete: !errors.is_empty(),
        imports: &imported.libraries,
        locate_own: &|span| source.locate(span),
    };
    let mut verdict = unit.compile(reading);
    // Guessed source is good for the Rust items, but neither for code nor for errors.
    let is_guessed = call.positions == Positions::Guessed && call.kind != Kind::File;
    if is_guessed {
        verdict.output.shaders.iter_mut().for_each(|shader| shader.code = None);
    }
    let mut warnings = Vec::new();
    for diagnostic in &verdict.output.diagnostics {
        // Stable Rust gives a macro's message one span, so its notes say in words where theirs are.
        let mut shown = source.error(diagnostic);
        shown.message += &diagnostic.note_lines(&|span| unit.locate(span));
        if diagnostic.is_error() { &mut errors } else { &mut warnings }.push(shown);
    }
    let mut generator = Generator::new(call, source, imported, errors);
    let mut tokens = match &module {
        Some(name) => {
            generator.library(name, &verdict.output, imported.export(call, name, &unit, &verdict))
        }
        None => generator.lone_shader(&verdict.output),
    };
    if !is_guessed {
        let errors = generator.errors.iter().map(Error::to_tokens);
        let warnings = warnings.iter().map(Error::to_warning);
        let (conditions, reports) = (&call.header.conditions, errors.chain(warnings));
        tokens.extend(quote!(#(#conditions #reports)*));
    }
    tokens
}
