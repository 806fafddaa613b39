//! `clsl run`.

mod inputs;
mod npy;
mod png;
mod table;

use crate::shaders::{self, Compiled, Setting, is_same, value_of};
use crate::{devices, sources};
use anyhow::{Context, Result, bail, ensure};
use clsl::__private::{Arguments, Untyped, dispatch_program};
use clsl::{Covering, Device, DeviceKind, Invocations, Workgroups};
use clsl_compiler::Request;
use clsl_compiler::output::DataType;
use clsl_ir::Stage;
use inputs::{Inputs, Memory, ends_with};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use table::{Table, shape_text};

#[derive(clap::Args)]
pub struct Options {
    /// A file of Lisp or Rust
    file: PathBuf,
    /// A compute shader's name, or `library::name`
    shader: String,
    /// Each parameter: `2.5`, `1,2,3`, `[[1,2],[3,4]]`, `@FILE.npy`, `@FILE.png` or `zeros:LENGTH`
    #[arg(value_name = "NAME=VALUE")]
    values: Vec<Setting>,
    /// Save what the shader leaves in NAME as .npy or .png, and do not print it
    #[arg(short, long, value_name = "NAME=FILE")]
    output: Vec<Setting>,
    /// Whole workgroups for that many invocations, like `1000` or `640x480`. By default, for the
    /// largest buffer or image
    #[arg(long, value_name = "SIZE", value_parser = extent, group = "size")]
    covering: Option<[usize; 3]>,
    /// That many workgroups
    #[arg(long, value_name = "SIZE", value_parser = extent, group = "size")]
    workgroups: Option<[usize; 3]>,
    /// Exactly that many invocations
    #[arg(long, value_name = "SIZE", value_parser = extent, group = "size")]
    invocations: Option<[usize; 3]>,
    /// Where to run it, named as in CLSL_DEVICE
    #[arg(long)]
    device: Option<String>,
    /// Do not run it first on the checked device, which finds races but is slow on much data
    #[arg(long)]
    unchecked: bool,
}

fn extent(text: &str) -> Result<[usize; 3]> {
    let lengths = inputs::lengths(text)?;
    ensure!(lengths.len() <= 3, "a dispatch has at most three axes");
    Ok(std::array::from_fn(|axis| lengths.get(axis).copied().unwrap_or(1)))
}

/// A dispatch that any device can be given.
struct Job<'a> {
    shader: &'a Compiled<'a>,
    inputs: Inputs,
    options: &'a Options,
    covering: [usize; 3],
}

pub fn run(options: &Options) -> Result<bool> {
    let (roots, build) = sources::compile(&options.file, &Request::default())?;
    if !sources::tell(&build.report(&roots)) {
        return Ok(false);
    }
    let all = shaders::all(&build, &roots);
    let job = Job::new(find(&all, options)?, options)?;
    let device = devices::open(options.device.as_deref())?;
    let is_checked_too = !options.unchecked && device.info().kind != DeviceKind::Checked;
    if is_checked_too {
        job.check()?;
    }
    let outputs = job.run_on(&device)?;
    // Saving comes first, so that nothing is lost when the reader of the rest has gone.
    for (name, table) in &outputs {
        if let Some(path) = value_of(&options.output, name) {
            save(table, path.as_ref()).with_context(|| format!("cannot write {path}"))?;
        }
    }
    for (name, table) in
        outputs.iter().filter(|(name, _)| value_of(&options.output, name).is_none())
    {
        writeln!(std::io::stdout(), "{name} = {}", table.text())?;
        if table.is_abridged() {
            anstream::eprintln!(
                "`{name}` is {}. To have it all, add -o {name}=FILE.npy",
                shape_text(&table.shape)
            );
        }
    }
    let too = if is_checked_too { ", and on the checked device" } else { "" };
    anstream::eprintln!("Ran {} on {}{too}", job.size_text(), device.info().name);
    Ok(true)
}

fn find<'a>(all: &'a [Compiled<'a>], options: &Options) -> Result<&'a Compiled<'a>> {
    let (name, file) = (&options.shader, options.file.display());
    let shaders = || all.chunk_by(|a, b| a.path() == b.path() && a.types() != b.types());
    let is_named = |it: &&[Compiled]| is_same(&it[0].name(), name) || is_same(&it[0].path(), name);
    let found = Vec::from_iter(shaders().filter(is_named));
    let list = |names: Vec<String>| names.join(", ");
    match found[..] {
        [instances] if instances[0].shader.stage == Stage::Compute => {
            instance(instances, &options.values)
        }
        [_] => bail!("`{name}` is not a compute shader, so it is drawn from Rust and not run"),
        [] if all.is_empty() => bail!("{file} defines no shader"),
        [] => bail!(
            "{file} has no shader `{name}`. It has {}",
            list(shaders().map(|it| it[0].name()).collect())
        ),
        _ => bail!(
            "{file} has several shaders `{name}`: {}",
            list(found.iter().map(|it| it[0].path()).collect())
        ),
    }
}

/// A generic shader's types are those that are given, or else those that its files have.
fn instance<'a>(instances: &'a [Compiled<'a>], values: &[Setting]) -> Result<&'a Compiled<'a>> {
    let mut left = Vec::from_iter(instances.iter().filter(|it| it.suits(values)));
    let files = if left.len() > 1 { inputs::types_of_files(values) } else { Vec::new() };
    for (name, scalar) in files {
        let type_in = |it: &Compiled| {
            let parameter = it.shader.parameters.iter().find(|it| is_same(&it.name.text, name))?;
            Some(parameter.kind.data()?.innermost().clone())
        };
        if left.iter().any(|it| type_in(it) != type_in(left[0])) {
            left.retain(|it| type_in(it) == Some(DataType::Scalar(scalar)));
        }
    }
    match left[..] {
        [only] => Ok(only),
        _ => bail!(
            "shader `{}` is generic. Give {}",
            instances[0].name(),
            shaders::choices(instances)
        ),
    }
}

impl<'a> Job<'a> {
    /// It refuses all that it can, before any time is spent on a device.
    fn new(shader: &'a Compiled, options: &'a Options) -> Result<Job<'a>> {
        let mut names =
            Vec::from_iter(shader.shader.parameters.iter().map(|it| it.name.text.to_lowercase()));
        names.extend(shader.types().into_iter().map(|(name, _)| name));
        shaders::check_names(&options.values, &names, "the shader's parameters")?;
        let inputs = Inputs::new(shader, &options.values)?;
        let written = || inputs.memories.iter().filter(|memory| memory.is_written);
        shaders::check_names(
            &options.output,
            &Vec::from_iter(written().map(|it| it.name.clone())),
            "the shader's outputs",
        )?;
        for (index, Setting { value, .. }) in options.output.iter().enumerate() {
            ensure!(
                options.output[..index].iter().all(|it| it.value != *value),
                "two outputs would be saved as {value}"
            );
        }
        for Memory { name, table, .. } in written() {
            match value_of(&options.output, name).map(Path::new) {
                Some(path) if ends_with(path, "png") => {
                    _ = png::frame(table).with_context(|| format!("`{name}`"))?
                }
                Some(path) => {
                    ensure!(ends_with(path, "npy"), "{} must end with .npy or .png", path.display())
                }
                None => {}
            }
        }
        let largest = inputs.memories.iter().rev().max_by_key(|memory| memory.table.len());
        if let Some(Memory { name, strides: Some(strides), .. }) = largest {
            let has_size =
                options.covering.or(options.workgroups).or(options.invocations).is_some();
            let advice = "Give --covering, --workgroups or --invocations";
            ensure!(
                has_size || strides.len() < 2,
                "only the shader knows which axis of `{name}` is its x. {advice}"
            );
        }
        let covering = options.covering.unwrap_or_else(|| largest.map_or([1; 3], extent_of));
        Ok(Job { shader, inputs, options, covering })
    }

    fn size_text(&self) -> String {
        let (kind, size) = match (self.options.workgroups, self.options.invocations) {
            (Some(size), _) => ("--workgroups", size),
            (_, Some(size)) => ("--invocations", size),
            _ => ("--covering", self.covering),
        };
        let axes = size.iter().rposition(|count| *count != 1).unwrap_or(0) + 1;
        format!(
            "`{}` with {kind} {}",
            self.shader.code.program.name,
            shape_text(&size[..axes]).replace(' ', "")
        )
    }

    /// What the shader prints there is shown only with a fault, since the next run prints it again.
    fn check(&self) -> Result<()> {
        let (device, printed) = (Device::checked()?, Arc::new(Mutex::new(String::new())));
        let sink = printed.clone();
        device.set_format_sink(move |text| {
            sink.lock().expect("nothing panics with it").push_str(text)
        });
        let outcome = self.run_on(&device);
        if outcome.is_err() {
            write!(std::io::stdout(), "{}", printed.lock().expect("nothing panics with it"))?;
        }
        outcome.map(drop).with_context(|| format!("{} on the checked device", self.size_text()))
    }

    /// Gives each buffer and image that the shader can write.
    fn run_on(&self, device: &Device) -> Result<Vec<(String, Table)>> {
        let upload = |Memory { table, format, .. }: &Memory| match format {
            Some(format) => Untyped::image(
                device,
                &table.bytes,
                *format,
                &Vec::from_iter(table.shape.iter().rev().copied()),
            ),
            None => Untyped::buffer(device, &table.bytes, table.element.size()),
        };
        let held: Vec<Untyped> =
            self.inputs.memories.iter().map(upload).collect::<clsl::Result<_>>()?;
        let mut arguments = Arguments::default();
        for (held, Memory { table, strides, is_texture, .. }) in
            held.iter().zip(&self.inputs.memories)
        {
            if *is_texture {
                arguments.untyped_texture(held)
            } else {
                arguments.untyped(held)
            }
            strides.iter().for_each(|strides| arguments.untyped_shape(&table.shape, strides));
        }
        self.inputs
            .uniforms
            .iter()
            .for_each(|(offset, bytes)| arguments.uniform_bytes(*offset, bytes));
        self.inputs.constants.iter().for_each(|bits| arguments.constant(*bits));
        let (program, arguments) = (&Arc::new(self.shader.code.program.clone()), &arguments);
        // SAFETY: clsl's compiler has just made the program, and each binding has memory of its own.
        unsafe {
            match (self.options.workgroups, self.options.invocations) {
                (Some(size), _) => dispatch_program(device, Workgroups(size), program, arguments),
                (_, Some(size)) => dispatch_program(device, Invocations(size), program, arguments),
                _ => dispatch_program(device, Covering(self.covering), program, arguments),
            }
        }?;
        device.finish()?;
        let written =
            self.inputs.memories.iter().zip(&held).filter(|(memory, _)| memory.is_written);
        let read = |(Memory { name, table, .. }, held): (&Memory, &Untyped)| {
            Ok((
                name.clone(),
                Table {
                    element: table.element.clone(),
                    shape: table.shape.clone(),
                    bytes: held.read()?,
                },
            ))
        };
        written.map(read).collect()
    }
}

/// An invocation for each of a buffer's elements, or of an image's texels.
fn extent_of(Memory { table, format, .. }: &Memory) -> [usize; 3] {
    let side = |axis: usize| table.shape.iter().rev().nth(axis).copied().unwrap_or(1);
    if format.is_some() { [0, 1, 2].map(side) } else { [table.len(), 1, 1] }
}

fn save(table: &Table, path: &Path) -> Result<()> {
    let (file, clamped) =
        if ends_with(path, "png") { png::write(table)? } else { (npy::write(table)?, 0) };
    if clamped > 0 {
        let (numbers, path) = (sources::counted(clamped, "number"), path.display());
        anstream::eprintln!(
            "warning: {path} holds {numbers} clamped to a picture's range. A .npy would keep them"
        );
    }
    Ok(std::fs::write(path, file)?)
}
