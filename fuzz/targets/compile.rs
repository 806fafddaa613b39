//! Any text, as a library: each shader is refused with a reason, or passes `spirv-val`.
#![no_main]

mod mutate;

use clsl_compiler::read::read_text;
use clsl_compiler::{Item, Library, LibraryId, Location, compile};
use std::collections::HashSet;
use std::hash::BuildHasher;
use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::{LazyLock, Mutex};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(forms) = read_text(text, LibraryId::ROOT, &mut |range| range.start as u32) else {
        return;
    };
    let library = Library {
        items: forms.into_iter().map(Item::new).collect(),
        is_unsafe: true,
        ..Library::default()
    };
    let output = compile(&mut [library], &|_| Location::default());
    assert!(output.diagnostics.iter().all(|diagnostic| diagnostic.span.library == LibraryId::ROOT));
    for shader in &output.shaders {
        match &shader.code {
            Some(code) => [&code.program.module, &code.standalone]
                .iter()
                .for_each(|module| validate(&module.spirv)),
            None => assert!(output.errors().next().is_some(), "refused without a word"),
        }
    }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, room: usize, seed: u32| {
    let mut random = fastrand::Rng::with_seed(seed.into());
    let text = str::from_utf8(&data[..size]).ok().filter(|_| random.u8(..20) > 0);
    match text.and_then(|text| mutate::mutate(text, &mut random)).filter(|text| text.len() <= room)
    {
        Some(text) => {
            data[..text.len()].copy_from_slice(text.as_bytes());
            text.len()
        }
        None => libfuzzer_sys::fuzzer_mutate(data, size, room),
    }
});

/// Starting the validator is most of the cost, so each module is given to it once.
fn validate(spirv: &[u32]) {
    static SEEN: LazyLock<Mutex<HashSet<u64>>> = LazyLock::new(Mutex::default);
    let mut seen = SEEN.lock().unwrap();
    let hash = seen.hasher().hash_one(spirv);
    if !seen.insert(hash) {
        return;
    }
    let mut command = Command::new("spirv-val");
    command.args(["--target-env", "vulkan1.2", "--scalar-block-layout", "-"]);
    let mut validator =
        command.stdin(Stdio::piped()).spawn().expect("spirv-val should be installed");
    let bytes: Vec<u8> = spirv.iter().flat_map(|word| word.to_le_bytes()).collect();
    validator.stdin.take().unwrap().write_all(&bytes).unwrap();
    assert!(validator.wait().unwrap().success(), "invalid SPIR-V");
}
