//! Compiles a file of clsl apart from rustc, for work on the compiler.
//!
//! `cargo run -p clsl-compiler --example compile -- FILE [FOLDER]` prints the errors and warnings of
//! the file and its imports. In the folder it writes each shader's IR as `NAME.ir`, its standalone
//! module as `NAME.spv`, and the module for clsl's devices as `NAME.plain.spv`.
//! In `:use`, a path that ends in `name` means `name.lisp` beside the file.

use clsl_compiler::output::Code;
use clsl_compiler::project::{Loader, MAX_FILE_BYTES, Project, Source};
use std::error::Error;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::process::ExitCode;

/// Libraries in one folder, whose keys are their files' paths.
struct Folder;

impl Loader for Folder {
    fn resolve(&mut self, importer: &str, path: &str) -> Result<String, String> {
        let name = path.rsplit("::").next().unwrap_or(path);
        Ok(Path::new(importer).with_file_name(format!("{name}.lisp")).display().to_string())
    }

    fn load(&mut self, file: &str) -> Result<Source, String> {
        let (mut bytes, name) = (Vec::new(), Path::new(file).file_stem().unwrap_or_default());
        File::open(file)
            .and_then(|opened| opened.take(MAX_FILE_BYTES).read_to_end(&mut bytes))
            .map_err(|error| error.to_string())
            .and_then(|_| Source::of_file(&name.to_string_lossy(), file, &bytes))
            .map(|source| Source { is_unsafe: true, ..source })
            .map_err(|why| format!("cannot read {file}: {why}"))
    }
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let file = arguments.first().ok_or("give the path of a file of clsl")?;
    let mut project = Project::new(Folder);
    let library = project.compile(file)?;
    let status = if library.is_accepted() { ExitCode::SUCCESS } else { ExitCode::FAILURE };
    if let Some(folder) = arguments.get(1) {
        let mut codes = library.output.shaders.iter().filter_map(|shader| shader.code.as_ref());
        codes.try_for_each(|code| write_modules(code, Path::new(folder)))?;
    }
    for library in project.libraries() {
        for diagnostic in &library.output.diagnostics {
            println!("{}\n", library.render(diagnostic));
        }
    }
    Ok(status)
}

fn write_modules(code: &Code, folder: &Path) -> std::io::Result<()> {
    let (name, function) = (&code.program.name, code.program.function.iter());
    let ir = String::from_iter(function.map(ToString::to_string));
    std::fs::write(folder.join(format!("{name}.ir")), ir)?;
    for (suffix, module) in [("", &code.standalone), (".plain", &code.program.module)] {
        let bytes: Vec<u8> = module.spirv.iter().flat_map(|word| word.to_le_bytes()).collect();
        std::fs::write(folder.join(format!("{name}{suffix}.spv")), bytes)?;
    }
    Ok(())
}
