//! The compiler alone, given the files that the macros include, makes the same bytes.

use clsl::{Shader, include_library};
use clsl_compiler::project::{Loader, Project, Source};

include_library!(cells, "tests/suite/libraries/files/cells.lisp");
include_library!(sweeps, "tests/suite/libraries/files/sweeps.lisp");
include_library!(weighing, "tests/suite/libraries/files/weighing.lisp");

/// The libraries in one folder, and the standard ones that they use, by their names.
struct Folder(&'static str);

impl Loader for Folder {
    fn resolve(&mut self, _: &str, path: &str) -> Result<String, String> {
        Ok(path.rsplit("::").next().unwrap().into())
    }

    fn load(&mut self, name: &str) -> Result<Source, String> {
        let folder = if name == "workgroup" || name == "math" { "src/libraries" } else { self.0 };
        let file = format!("{folder}/{name}.lisp");
        Source::of_file(name, &file, &std::fs::read(&file).unwrap())
    }
}

#[test]
fn a_project_makes_the_bytes_that_the_macro_embeds() {
    let mut project = Project::new(Folder("tests/suite/libraries/files"));
    let code = project.compile("weighing").unwrap().output.shaders[0].code.as_ref().unwrap();
    assert_eq!(code.standalone.spirv, weighing::Weigh::SPIRV);
    // The program also holds the file, line and column of forms in the imports.
    assert!(code.program.sites.iter().any(|site| site.file.ends_with("cells.lisp")));
    assert_eq!(code.program.encode(), weighing::Weigh::__program().get().unwrap().encode());
}

#[test]
fn the_algorithms_files_are_accepted_with_no_warning() {
    let mut project = Project::new(Folder("src/algorithms/kernels"));
    let files = std::fs::read_dir("src/algorithms/kernels").unwrap();
    for file in files.map(|file| file.unwrap().file_name().into_string().unwrap()) {
        let Some(name) = file.strip_suffix(".lisp") else { continue };
        let library = project.compile(name).unwrap();
        let told: Vec<_> = library.output.diagnostics.iter().map(|it| library.render(it)).collect();
        assert!(library.is_accepted() && told.is_empty(), "{}", told.join("\n"));
    }
    assert!(project.libraries().iter().any(|library| !library.output.shaders.is_empty()));
}
