//! Compiles a file of clsl apart from rustc, for work on the compiler.
//!
//! `cargo run -p clsl-compiler --example compile -- FILE [FOLDER]` prints the file's mistakes, and
//! writes each shader's modules to the folder as `NAME.spv`, `NAME.0.spv` and so on.

use clsl_compiler::read::read_text;
use clsl_compiler::{Item, Library, LibraryId, Location, Span, compile};
use std::error::Error;
use std::path::Path;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let file = arguments.first().ok_or("give the path of a file of clsl")?;
    let text = std::fs::read_to_string(file)?;
    let forms = read_text(&text, LibraryId::ROOT, &mut |range| range.start as u32)
        .map_err(|error| error.message)?;
    let library = Library {
        items: forms.into_iter().map(Item::new).collect(),
        is_unsafe: true,
        ..Library::default()
    };
    let starts: Vec<usize> =
        [0].into_iter().chain(text.match_indices('\n').map(|(end, _)| end + 1)).collect();
    let locate = |span: Span| {
        let line = starts.partition_point(|start| *start <= span.index as usize);
        Location {
            file: file.clone(),
            line: line as u32,
            column: span.index - starts[line - 1] as u32 + 1,
        }
    };
    let output = compile(&[library], &locate);
    for diagnostic in &output.diagnostics {
        let Location { file, line, column } = locate(diagnostic.span);
        println!("{file}:{line}:{column}: {}\n", diagnostic.message);
    }
    let Some(folder) = arguments.get(1).map(Path::new) else { return Ok(()) };
    for code in output.shaders.iter().filter_map(|shader| shader.code.as_ref()) {
        let (name, function) = (&code.program.name, code.program.function.iter());
        std::fs::write(
            folder.join(format!("{name}.ir")),
            String::from_iter(function.map(ToString::to_string)),
        )?;
        for (suffix, module) in [("", &code.standalone), (".plain", &code.program.module)] {
            let bytes: Vec<u8> = module.spirv.iter().flat_map(|word| word.to_le_bytes()).collect();
            std::fs::write(folder.join(format!("{name}{suffix}.spv")), bytes)?;
        }
    }
    Ok(())
}
