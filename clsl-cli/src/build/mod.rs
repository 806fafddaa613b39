//! `clsl build`.

mod description;

use crate::devices::{self, spelt};
use crate::number::Number;
use crate::shaders::{self, Compiled, Setting, value_of};
use crate::sources;
use anyhow::{Context, Error, Result, bail, ensure};
use clsl_compiler::Request;
use clsl_ir::analysis::{Constants, sizes};
use clsl_ir::passes::{self, Pass, Quirks};
use clsl_ir::spirv::{self, Guarantees};
use clsl_ir::{Features, wgsl};
use description::Description;
use std::collections::BTreeSet;
use std::io::Write;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    /// A file of Lisp or Rust
    file: PathBuf,
    /// Values for `&constant`s, which WGSL needs, and the only types to build a generic shader for
    #[arg(value_name = "NAME=VALUE")]
    constants: Vec<Setting>,
    /// What to write
    #[arg(long, value_enum, default_value = "spirv")]
    target: Target,
    /// Where to write it. It is made if it is not there
    #[arg(short, long, value_name = "FOLDER")]
    output: PathBuf,
    /// The only shaders to write
    #[arg(long = "shader", value_name = "NAME")]
    shaders: Vec<String>,
    /// Work round this device's faults, and refuse what it lacks. It is named as in CLSL_DEVICE
    #[arg(long)]
    device: Option<String>,
    /// Work round this fault of a driver
    #[arg(long = "quirk", value_name = "NAME", value_parser = quirk)]
    quirks: Vec<Quirks>,
    /// Whose WGSL to write
    #[arg(long, value_enum, default_value = "standard")]
    dialect: Dialect,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Target {
    /// A module for Vulkan, the same as `Shader::SPIRV`
    Spirv,
    /// A module for WebGPU
    Wgsl,
    /// clsl's own IR, as text
    Ir,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Dialect {
    /// The specification's, which browsers take
    Standard,
    /// Native wgpu's, which has 64-bit numbers
    Naga,
}

fn quirk(name: &str) -> Result<Quirks> {
    let known = || Quirks::all().iter_names().map(|(name, quirk)| (spelt(name), quirk));
    let found = known().find(|(known, _)| *known == spelt(name)).map(|(_, quirk)| quirk);
    found.with_context(|| {
        format!("the quirks are {}", Vec::from_iter(known().map(|it| it.0)).join(", "))
    })
}

/// What the code is for.
struct Destination {
    name: String,
    features: Features,
    quirks: Quirks,
}

pub fn build(options: &Options) -> Result<bool> {
    let (roots, build) = sources::compile(&options.file, &Request::default())?;
    if !sources::tell(&build.report(&roots)) {
        return Ok(false);
    }
    let shaders = chosen(shaders::all(&build, &roots), options)?;
    let destination = Destination::of(options)?;
    // Nothing is written until all is made, so that a failure leaves no mixture of old and new.
    let mut files = Vec::new();
    for (shader, stem) in shaders.iter().zip(stems(&shaders)) {
        let made = destination.write(shader, &stem, options);
        files.extend(
            made.with_context(|| format!("cannot build shader `{}`", shader.code.program.name))?,
        );
    }
    let folder = &options.output;
    std::fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    let mut listing = String::new();
    for (name, bytes) in files {
        let path = folder.join(name);
        std::fs::write(&path, bytes).with_context(|| format!("cannot write {}", path.display()))?;
        listing += &format!("{}\n", path.display());
    }
    std::io::stdout().write_all(listing.as_bytes())?;
    Ok(true)
}

fn chosen<'a>(mut all: Vec<Compiled<'a>>, options: &Options) -> Result<Vec<Compiled<'a>>> {
    let file = options.file.display();
    ensure!(!all.is_empty(), "{file} defines no shader");
    let is_named = |shader: &Compiled, name: &str| {
        shaders::is_same(&shader.name(), name) || shaders::is_same(&shader.path(), name)
    };
    for name in &options.shaders {
        ensure!(all.iter().any(|it| is_named(it, name)), "{file} has no shader `{name}`");
    }
    all.retain(|it| {
        options.shaders.is_empty() || options.shaders.iter().any(|name| is_named(it, name))
    });
    let constants = all.iter().flat_map(|it| &it.code.program.constants).map(|it| it.name.clone());
    let names =
        BTreeSet::from_iter(constants.chain(all.iter().flat_map(Compiled::types).map(|it| it.0)));
    shaders::check_names(
        &options.constants,
        &Vec::from_iter(names),
        "the constants and type parameters",
    )?;
    for instances in all.chunk_by(|a, b| a.path() == b.path()) {
        let (name, is_listed) =
            (instances[0].name(), instances.iter().any(|it| it.suits(&options.constants)));
        ensure!(
            is_listed,
            "shader `{name}` does not list that type. Give {}",
            shaders::choices(instances)
        );
    }
    all.retain(|shader| shader.suits(&options.constants));
    Ok(all)
}

/// A name for each shader's files, which no other has and any system allows.
fn stems(shaders: &[Compiled]) -> Vec<String> {
    let mut stems: Vec<String> = Vec::new();
    for shader in shaders {
        let has_twin =
            shaders.iter().any(|it| it.name() == shader.name() && it.path() != shader.path());
        let name = if has_twin { shader.path().replace("::", ".") } else { shader.name() };
        let name = shader.types().iter().fold(name, |name, (_, ty)| format!("{name}.{ty}"));
        let plain =
            name.to_lowercase().replace(|c: char| !c.is_alphanumeric() && !"-_.".contains(c), "_");
        let numbered = (2..).map(|number| format!("{plain}-{number}"));
        stems
            .extend([plain.clone()].into_iter().chain(numbered).find(|stem| !stems.contains(stem)));
    }
    stems
}

impl Destination {
    fn of(options: &Options) -> Result<Destination> {
        let quirks = options.quirks.iter().copied().collect();
        let Some(choice) = &options.device else {
            return Ok(Destination {
                name: "any device".into(),
                features: Features::all(),
                quirks,
            });
        };
        let device = devices::open(Some(choice))?;
        let (name, features) = (device.info().name.clone(), device.info().features);
        Ok(Destination { name, features, quirks: quirks | devices::quirks(&device) })
    }

    /// The name and the bytes of a shader's code, and of its description.
    fn write(
        &self,
        shader: &Compiled,
        stem: &str,
        options: &Options,
    ) -> Result<[(String, Vec<u8>); 2]> {
        let program = &shader.code.program;
        let function = program.function.as_ref().expect("the compiler gives each program its IR");
        let values = constants(shader, options)?;
        let mut description = Description::new(shader, &values, self.quirks);
        if let Some(values) = values.as_deref().or(program.constants.is_empty().then_some(&[])) {
            sizes(function, &Constants::new(function, values)).map_err(Error::msg)?;
        }
        let (extension, bytes) = if options.target == Target::Wgsl {
            let dialect = match options.dialect {
                Dialect::Standard => wgsl::Dialect::Standard,
                Dialect::Naga => wgsl::Dialect::Naga,
            };
            let mut target = wgsl::Target::new(dialect, self.features);
            target.device.quirks = self.quirks;
            let values = needed_constants(shader, &values, "WGSL has no specialization constants")?;
            let module = target.standalone(program, values).map_err(Error::msg)?;
            description.bind_as_wgsl(&module);
            ("wgsl", module.source.into_bytes())
        } else {
            if self.quirks.mistakes_a_length(function) {
                needed_constants(
                    shader,
                    &values,
                    "this driver cannot give an array the length of a constant",
                )?;
            }
            let mut list = passes::standalone_avoiding(self.quirks, program);
            if passes::Target::new(self.features).needs_lone_lanes(program) {
                list.insert(1, Pass::LoneLanes);
            }
            // In one's own pipeline, every shaped buffer has strides.
            let strided =
                (program.constants.len() as u32..).take(program.shapes.len()).map(|id| (id, 1));
            list.splice(
                0..0,
                values.map(|values| Pass::Specialize(values.into_iter().chain(strided).collect())),
            );
            let module = spirv::write(
                &passes::run(&list, function.clone(), program),
                program,
                Guarantees::empty(),
            );
            let missing = Vec::from_iter(
                (module.features - self.features).iter_names().map(|it| spelt(it.0)),
            );
            ensure!(
                missing.is_empty(),
                "it needs {}, which {} lacks",
                missing.join(" and "),
                self.name
            );
            description.features = module.features;
            if options.target == Target::Ir {
                list.retain(|pass| matches!(pass, Pass::Specialize(_) | Pass::Avoid(_)));
                ("ir", passes::run(&list, function.clone(), program).to_string().into_bytes())
            } else {
                ("spv", module.spirv.iter().flat_map(|word| word.to_le_bytes()).collect())
            }
        };
        let file = format!("{stem}.{extension}");
        let json = format!("{:#}\n", description.json(&file));
        Ok([(format!("{file}.json"), json.into_bytes()), (file, bytes)])
    }
}

/// The id and the bits of each of a shader's constants.
type Values = Option<Vec<(u32, u64)>>;

/// None if no constant of the shader has a value. If one has, all must.
fn constants(shader: &Compiled, options: &Options) -> Result<Values> {
    let declared = &shader.code.program.constants;
    if declared.iter().all(|it| value_of(&options.constants, &it.name).is_none()) {
        return Ok(None);
    }
    let value = |(id, clsl_ir::Constant { name, scalar }): (u32, &_)| {
        let Some(text) = value_of(&options.constants, name) else {
            bail!("some of its constants have values, so all must. Give {name}=VALUE");
        };
        let bits = Number::parse(text).and_then(|number| number.constant_bits(*scalar));
        Ok((id, bits.with_context(|| format!("the constant `{name}`"))?))
    };
    (0..).zip(declared).map(value).collect::<Result<_>>().map(Some)
}

fn needed_constants<'v>(
    shader: &Compiled,
    values: &'v Values,
    why: &str,
) -> Result<&'v [(u32, u64)]> {
    let wanted = shader.code.program.constants.iter().map(|it| format!("{}=VALUE", it.name));
    let wanted = Vec::from_iter(wanted).join(" ");
    ensure!(values.is_some() || wanted.is_empty(), "{why}. Give {wanted}");
    Ok(values.as_deref().unwrap_or_default())
}
