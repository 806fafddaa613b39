//! The WGSL itself. What it computes is checked wherever a test runs on wgpu.

mod chromium;
mod emulation;
mod features;
mod text;
mod uniformity;

use crate::support::{Kernel, assert_no_failures, wgsl_folder, wgsl_target};
use clsl_ir::wgsl::{Dialect, Pipeline};

/// A shader of 64 invocations with an `input` and an `output` of this type, in which `i` is the local
/// index. `more` are further parameters.
fn kernel(element: &str, more: &str, body: &str) -> Kernel {
    Kernel::new(&format!(
        "(define-shader s (:compute :workgroup-size (64) :enable (:float-atomics :int64-atomics))
             (&uniform (input (:array {element}) :storage :read)
                       (output (:array {element}) :storage :read-write)
              {more})
           (let ((i (local-invocation-index)))
             {body}))"
    ))
}

/// What a browser would be given.
fn standard(kernel: &Kernel) -> String {
    let pipeline = Pipeline { is_padded: true, ..Pipeline::default() };
    wgsl_target(Dialect::Standard).module(kernel.program(), pipeline).unwrap().source
}

/// Fails if Chromium finds fault with any of these pairs of a name and a source.
#[track_caller]
fn assert_chromium_takes(modules: &[(String, String)]) {
    let sources = Vec::from_iter(modules.iter().map(|(_, source)| &**source));
    let Some(verdicts) = chromium::compile(&sources) else { return };
    let faults = modules.iter().zip(verdicts).filter(|(_, verdict)| verdict.contains(": error: "));
    assert_no_failures(&Vec::from_iter(
        faults.map(|((name, _), verdict)| format!("{name}\n{verdict}")),
    ));
}

#[test]
fn chromium_refuses_a_divergent_barrier() {
    let source = |test| {
        format!(
            "@compute @workgroup_size(2) fn main(@builtin(local_invocation_index) i: u32) {{
                 if {test} {{ workgroupBarrier(); }}
             }}"
        )
    };
    let Some(verdicts) = chromium::compile(&[&source("true"), &source("i == 0u")]) else { return };
    assert_eq!(verdicts[0], "");
    assert!(verdicts[1].contains(": error: ") && verdicts[1].contains("uniform"), "{verdicts:?}");
}

#[test]
#[ignore = "it takes the folder that a run of the suite has filled, named by CLSL_TEST_WGSL"]
fn chromium_compiles_every_shader_of_the_suite() {
    let folder = wgsl_folder().expect("CLSL_TEST_WGSL should name a folder");
    let read = |entry: std::io::Result<std::fs::DirEntry>| {
        let path = entry.unwrap().path();
        (path.display().to_string(), std::fs::read_to_string(path).unwrap())
    };
    let mut modules = Vec::from_iter(folder.read_dir().unwrap().map(read));
    // Chromium's software adapter has no `f16`, so only naga judges those.
    modules.retain(|(_, source)| !source.contains("enable f16;"));
    assert!(!modules.is_empty(), "{} is empty", folder.display());
    assert_chromium_takes(&modules);
    println!("Chromium was given {} modules", modules.len());
}
