//! Has `spirv-val` judge every module of every shader that a test uses.

use super::Tool;
use clsl::{Device, Shader};
use clsl_ir::passes::{self, Pass, Pipeline, Quirks, Target};
use clsl_ir::spirv::{self, Guarantees};
use clsl_ir::{Features, Program};
use std::cell::Cell;
use std::collections::BTreeSet;
use std::sync::Mutex;

pub(super) type Supports = fn(&Device) -> bool;

thread_local! {
    /// The name of the shader that this thread used last, and `Device::supports` for it.
    pub(super) static LAST_SHADER: Cell<Option<(&'static str, Supports)>> = const { Cell::new(None) };
}

/// Panics unless `spirv-val` accepts the module.
#[track_caller]
pub fn validate(name: &str, spirv: &[u32]) {
    if let Some(Err(complaint)) = spirv_val(spirv) {
        panic!("spirv-val refuses {name}: {complaint}");
    }
}

/// What `spirv-val` says of the module, if it is installed.
pub fn spirv_val(spirv: &[u32]) -> Option<Result<String, String>> {
    static SPIRV_VAL: Tool = Tool::new("spirv-val");
    let arguments = ["--target-env", "vulkan1.2", "--scalar-block-layout", "-"];
    SPIRV_VAL.run(&arguments, bytemuck::cast_slice(spirv))
}

/// Validates the modules of a shader that the test never gives to a device.
pub fn validate_shader<S: Shader>() {
    validate_all(S::SPIRV, S::__program().get().unwrap());
}

pub(super) fn validate_all(standalone: &[u32], program: &Program) {
    let name = &program.name;
    validate(&format!("the standalone module of `{name}`"), standalone);
    let with_lines = spirv::with_lines(&program.module.spirv, &program.module.lines, program);
    validate(&format!("the plain module of `{name}`, with its lines"), &with_lines);
    let function = program.function.as_ref().expect("the compiler made the program");
    assert_eq!(
        Program::decode(&program.encode())
            .and_then(|decoded| decoded.function)
            .map(|decoded| decoded.to_string()),
        Some(function.to_string())
    );
    let after = |list: &[Pass]| {
        passes::run_verified(list, function.clone(), program)
            .unwrap_or_else(|fault| panic!("in `{name}`, {fault}"))
    };
    after(&passes::standalone());
    after(&passes::plain());
    #[cfg(feature = "wgpu")]
    super::wgsl::validate_all(program);
    // The lengths can only be fixed once the constants have values, as the pass for no 16-bit storage does.
    let quirks = Quirks::all() - Quirks::SPECIALIZED_LENGTHS;
    let poor = Target { quirks, ..Target::new(Features::INT16 | Features::STORAGE16) };
    let list = poor.passes(program, Pipeline { constants: &[], coarsening: None });
    if list != passes::plain() {
        let module = spirv::write(&after(&list), program, Guarantees::PLAIN);
        validate(&format!("the module of `{name}` after {list:?}"), &module.spirv);
    }
}

/// From now on, each shader is validated when it is first used.
pub(super) fn watch_shaders() {
    clsl::__private::SHADER_OBSERVER.get_or_init(|| observe);
    if !cfg!(debug_assertions) {
        super::left_out("`spirv-val` on the macros' modules, which needs a debug build");
    }
}

fn observe(standalone: &'static [u32], program: &'static Program, supports: Supports) {
    static SEEN: Mutex<BTreeSet<usize>> = Mutex::new(BTreeSet::new());
    LAST_SHADER.set(Some((&program.name, supports)));
    let is_new = SEEN.lock().unwrap().insert(std::ptr::from_ref(program).addr());
    if is_new {
        validate_all(standalone, program);
    }
}
