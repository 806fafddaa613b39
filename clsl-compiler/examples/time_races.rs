//! Times the search for races, unoptimised as in a user's build.
//!
//! `cargo run -p clsl-compiler --example time_races -- FILE ...` prints its milliseconds for each
//! shader, and its share of the time to compile each file, which must import nothing.

use clsl_compiler::output::{DataType, Parameter, ParameterKind};
use clsl_compiler::read::read_text;
use clsl_compiler::{Item, Library, LibraryId, Location, compile};
use clsl_ir::analysis::witness::{Search, Uniform, witnesses};
use std::error::Error;
use std::time::Instant;

fn main() -> Result<(), Box<dyn Error>> {
    for file in std::env::args().skip(1) {
        let text = std::fs::read_to_string(&file)?;
        let forms = read_text(&text, LibraryId::ROOT, &mut |range| range.start as u32)
            .map_err(|error| error.message)?;
        let items = forms.into_iter().map(Item::new).collect();
        let mut libraries = [Library { items, is_unsafe: true, ..Library::default() }];
        let mut build = || compile(&mut libraries, &|_| Location::default());
        let (whole, mut searches) = (least_milliseconds(|| drop(build())), 0.0);
        for shader in build().shaders {
            let program = shader.code.ok_or("a shader is refused")?.program;
            let function = program.function.as_ref().ok_or("a shader has no function")?;
            let uniforms = Vec::from_iter(shader.parameters.iter().filter_map(uniform));
            let search = Search { uniforms: &uniforms, has_stated_size: true, is_eager: false };
            let time = least_milliseconds(|| drop(witnesses(function, &program, search)));
            println!("{time:6.2} ms  {}", program.name);
            searches += time;
        }
        println!("{file}: {searches:.1} of {whole:.1} ms");
    }
    Ok(())
}

fn uniform(parameter: &Parameter) -> Option<Uniform> {
    match parameter.kind {
        ParameterKind::Plain { ty: DataType::Scalar(scalar), offset } if !scalar.is_float() => {
            Some(Uniform { name: parameter.name.text.clone(), offset, scalar, longest: None })
        }
        _ => None,
    }
}

fn least_milliseconds(mut run: impl FnMut()) -> f64 {
    let time = |_| {
        let start = Instant::now();
        run();
        start.elapsed().as_secs_f64() * 1e3
    };
    (0..15).map(time).fold(f64::INFINITY, f64::min)
}
