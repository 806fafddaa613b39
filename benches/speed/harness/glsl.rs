use super::{Bench, Outcome, cuda::output_of};
use clsl::__private::{Arguments, dispatch_program};
use clsl::{Device, Extent, Features, Slice, Workgroups};
use clsl_ir::{Access, Binding, Format, Module, Program, Resource};
use std::{process::Command, sync::Arc};

const GLSLANG: &str = "glslangValidator";

/// A kernel from glslang, which clsl's runtime dispatches, so that only the kernels differ.
///
/// Its bindings count from 1 in set 1. It has no uniforms: put a `#define` in its source instead.
pub struct Glsl {
    device: Device,
    program: Program,
    /// The program, once its bindings are known.
    bound: Option<Arc<Program>>,
}

impl Bench {
    /// Compiles `source`, or finds it in the cache. `None` if neither can be done, or if the device
    /// is not a Vulkan one with the `features` that the kernel needs.
    pub fn glsl(&self, name: &str, source: &str, features: Features) -> Outcome<Option<Glsl>> {
        let module = self.cached(name, source, "spv");
        if !module.exists() && Command::new(GLSLANG).arg("--version").output().is_ok() {
            let text = module.with_extension("comp");
            std::fs::write(&text, source)?;
            let options = ["-V", "--target-env", "vulkan1.2", "-o"];
            output_of(Command::new(GLSLANG).args(options).arg(&module).arg(text))?;
        }
        let info = self.device.info();
        if !module.exists() || !info.kind.is_vulkan() || !info.features.contains(features) {
            return Ok(None);
        }
        let spirv = bytemuck::pod_collect_to_vec(&std::fs::read(module)?);
        let program = Program::foreign(name, Module { features, spirv, lines: Vec::new() });
        Ok(Some(Glsl { device: self.device.clone(), program, bound: None }))
    }
}

/// `source`, with each constant defined after its `#version`.
pub fn with_constants<'a>(
    source: &str,
    constants: impl IntoIterator<Item = (&'a str, u32)>,
) -> String {
    const VERSION: &str = "#version 460\n";
    let lines = constants.into_iter().map(|(name, value)| format!("#define {name} {value}\n"));
    source.replacen(VERSION, &(VERSION.to_owned() + &String::from_iter(lines)), 1)
}

impl Glsl {
    /// Queues the kernel on buffers of words, to which other buffers can be `cast`. The inputs are
    /// the first bindings.
    pub fn dispatch(
        &mut self,
        workgroups: impl Extent,
        inputs: &[&Slice<u32>],
        outputs: &[&mut Slice<u32>],
    ) -> clsl::Result<()> {
        let mut arguments = Arguments::default();
        inputs.iter().for_each(|buffer| arguments.buffer(buffer));
        outputs.iter().for_each(|buffer| arguments.buffer(buffer));
        let words = Resource::Buffer { element_size: 4, length: None, rate: None };
        self.launch(workgroups, &arguments, [(words, inputs.len()), (words, outputs.len())])
    }

    /// Queues the kernel on two 2-D images of `formats`, which `arguments` holds: input, then output.
    pub fn dispatch_on_images(
        &mut self,
        workgroups: impl Extent,
        formats: [Format; 2],
        arguments: &Arguments,
    ) -> clsl::Result<()> {
        let images =
            formats.map(|format| (Resource::Image { kind: clsl_ir::ImageKind::Flat, format }, 1));
        self.launch(workgroups, arguments, images)
    }

    fn launch(
        &mut self,
        workgroups: impl Extent,
        arguments: &Arguments,
        [inputs, outputs]: [(Resource, usize); 2],
    ) -> clsl::Result<()> {
        let program = self.bound.get_or_insert_with(|| {
            let several = |access, (resource, count)| {
                vec![Binding { name: "any".into(), resource, access, is_coherent: false }; count]
            };
            let bindings =
                [several(Access::Read, inputs), several(Access::ReadWrite, outputs)].concat();
            Arc::new(Program { bindings, ..self.program.clone() })
        });
        // SAFETY: each baseline stays within its buffers at the sizes that its section gives it.
        unsafe { dispatch_program(&self.device, Workgroups(workgroups), program, arguments) }
    }
}
