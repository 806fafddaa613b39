//! Has naga judge the WGSL of every shader that a test uses, and keeps it for Chromium.

use super::tools::variable;
use clsl_ir::analysis::{Constants, sizes};
use clsl_ir::wgsl::{Dialect, Module, Pipeline, Target};
use clsl_ir::{Features, Program, hidden};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

/// The folder that each shader's standard WGSL is written to, if there is one.
pub fn wgsl_folder() -> Option<PathBuf> {
    variable("CLSL_TEST_WGSL").map(PathBuf::from)
}

/// A device with every feature, whose passes are verified.
pub fn wgsl_target(dialect: Dialect) -> Target {
    let mut target = Target::new(dialect, Features::all());
    target.device.is_verified = true;
    target
}

/// Panics unless naga accepts the module, and writes it for Metal and Direct3D.
#[track_caller]
fn validate_wgsl(name: &str, module: &Module) {
    // naga has subgroup operations without this directive, and refuses it.
    let source = module.source.replace("enable subgroups;", "");
    let verdict = translators::validate(&source).and_then(|accepted| {
        // Metal has no doubles, and naga cannot write HLSL for their bits. Nor has Metal more of the
        // 64-bit atomics than a blind `min` and `max`. So no device offers those features there.
        if source.contains("enable wgpu_f64;") {
            return Ok(());
        }
        if !source.contains("atomic<u64>") && !source.contains("atomic<i64>") {
            accepted.metal()?;
        }
        accepted.hlsl().map(drop)
    });
    if let Err(complaint) = verdict {
        panic!("naga refuses the WGSL of `{name}`: {complaint}\n{source}");
    }
}

/// Checks what native wgpu would be given, and what a browser would.
pub(super) fn validate_all(program: &Program) {
    let Some(constants) = some_constants(program) else { return };
    let switches = [hidden::OFFSETS, hidden::SPLIT, hidden::EXACT].map(|id| (id, 1));
    let switched = [&constants[..], &switches].concat();
    let native = Target { stores_components: true, ..wgsl_target(Dialect::Naga) };
    let check = |module: Result<Module, String>| match module {
        Ok(module) => {
            validate_wgsl(&program.name, &module);
            Some(module)
        }
        Err(fault) if fault.ends_with("deep, which WGSL forbids") => None,
        Err(fault) => panic!("`{}`: {fault}", program.name),
    };
    if native.missing(program).is_empty() {
        let pipeline = Pipeline { constants: &switched, is_padded: true, ..Pipeline::default() };
        check(native.module(program, pipeline));
    }
    let browser = wgsl_target(Dialect::Standard);
    if browser.missing(program).is_empty() {
        keep(program, check(browser.standalone(program, &constants)));
        if wgsl_folder().is_some() {
            let pipeline = Pipeline { constants: &switched, ..Pipeline::default() };
            keep(program, check(browser.module(program, pipeline)));
        }
    }
}

/// Values for the `&constant`s that give sizes which a device could take, if any of a few do.
fn some_constants(program: &Program) -> Option<Vec<(u32, u64)>> {
    let function = program.function.as_ref()?;
    let all = |bits| Vec::from_iter((0..program.constants.len() as u32).map(|id| (id, bits)));
    [4, 1, 32, 256].map(all).into_iter().find(|constants| {
        sizes(function, &Constants::new(function, constants))
            .is_ok_and(|sizes| sizes.local_bytes < 1 << 16)
    })
}

fn keep(program: &Program, module: Option<Module>) {
    let Some((folder, module)) = wgsl_folder().zip(module) else { return };
    let mut hasher = DefaultHasher::new();
    module.source.hash(&mut hasher);
    let stem = program.name.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    std::fs::create_dir_all(&folder).unwrap();
    let file = format!("{}-{:016x}.wgsl", &stem[..stem.len().min(64)], hasher.finish());
    std::fs::write(folder.join(file), &module.source).unwrap();
}
