//! From `name=value` to all that a shader is given.

use super::table::{Given, Table, bits_of, shape_text};
use super::{npy, png};
use crate::layout::Layout;
use crate::number::Number;
use crate::shaders::{Compiled, Setting, value_of};
use anyhow::{Context, Result, bail, ensure};
use clsl_compiler::output::{Parameter, ParameterKind};
use clsl_ir::{Access, Format, ImageKind, Resource, Scalar};
use std::path::Path;

#[derive(Default)]
pub struct Inputs {
    /// In the order of their bindings.
    pub memories: Vec<Memory>,
    /// Each with its first byte.
    pub uniforms: Vec<(usize, Vec<u8>)>,
    pub constants: Vec<u64>,
}

/// A buffer or an image.
pub struct Memory {
    pub name: String,
    pub table: Table,
    /// An image's.
    pub format: Option<(Format, ImageKind)>,
    pub is_texture: bool,
    pub is_written: bool,
    /// Those of a buffer whose shape each dispatch gives.
    pub strides: Option<Vec<usize>>,
}

const IMAGE_VALUES: &str = "@FILE.png, =@FILE.npy or =zeros:WIDTHxHEIGHT";

fn texels(value: &str, format: Format, kind: ImageKind) -> Result<Table> {
    let mut table = table(value, &Layout::of_texel(format))?;
    // An image's size is spoken with its width first, and stored with that last.
    if value.starts_with(ZEROS) {
        table.shape.reverse();
    }
    let (axes, shape) = (kind.coordinates() as usize, shape_text(&table.shape));
    ensure!(table.shape.len() == axes, "it has {axes} axes, but is given {shape} texels");
    Ok(table)
}

/// Whether `path` ends with this extension, in any case.
pub fn ends_with(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case(extension))
}

/// Reads `2x3` or `2,3`.
pub fn lengths(text: &str) -> Result<Vec<usize>> {
    let length =
        |part: &str| part.trim().parse().with_context(|| format!("`{part}` is not a count"));
    text.split(['x', 'X', ',']).map(length).collect()
}

impl Inputs {
    pub fn new(shader: &Compiled, settings: &[Setting]) -> Result<Inputs> {
        let mut inputs = Inputs::default();
        for parameter in &shader.shader.parameters {
            let name = parameter.name.text.to_lowercase();
            let value = value_of(settings, &name);
            let added = inputs.add(shader, parameter, value);
            added.with_context(|| format!("the parameter `{name}`"))?;
        }
        Ok(inputs)
    }

    fn add(&mut self, shader: &Compiled, parameter: &Parameter, value: Option<&str>) -> Result<()> {
        let name = parameter.name.text.to_lowercase();
        let needed =
            |example| value.with_context(|| format!("it has no value. Give {name}={example}"));
        let (table, format, access) = match &parameter.kind {
            ParameterKind::Plain { ty, offset } => {
                self.uniforms
                    .push((*offset as usize, single(needed("VALUE")?, &shader.layout(ty))?));
                return Ok(());
            }
            ParameterKind::Constant(scalar) => {
                let bits = bits_of(&single(needed("VALUE")?, &Layout::Scalar(*scalar))?);
                self.constants.push(Number::of_bits(bits, *scalar).constant_bits(*scalar)?);
                return Ok(());
            }
            ParameterKind::Buffer { element, access } => {
                let element = shader.layout(element);
                let table = match shader.code.program.bindings[self.memories.len()].resource {
                    Resource::Buffer { length: Some(length), .. }
                        if value.is_none() && *access != Access::Read =>
                    {
                        Table::zeros(
                            &element,
                            Vec::from_iter((length > 1).then_some(length as usize)),
                        )?
                    }
                    _ => table(needed("1,2,3, =@FILE.npy or =zeros:LENGTH")?, &element)?,
                };
                (table, None, access)
            }
            ParameterKind::Shaped { element, axes, access } => {
                let table = table(
                    needed("[[1,2],[3,4]], =@FILE.npy or =zeros:2x3")?,
                    &shader.layout(element),
                )?;
                let (count, shape) = (table.shape.len(), shape_text(&table.shape));
                ensure!(
                    count == *axes,
                    "it has {axes} axes, but its value has {count}: its shape is {shape}"
                );
                (table, None, access)
            }
            ParameterKind::Image { kind, format, access } => {
                (texels(needed(IMAGE_VALUES)?, *format, *kind)?, Some((*format, *kind)), access)
            }
            ParameterKind::Texture { kind, compares } => {
                let value = needed(IMAGE_VALUES)?;
                let format = match compares {
                    true => Format::Depth,
                    false if ends_with(Path::new(value), "png") => Format::Rgba8,
                    false => Format::Rgba32f,
                };
                (texels(value, format, *kind)?, Some((format, *kind)), &Access::Read)
            }
            ParameterKind::VertexInput { .. } | ParameterKind::Unknown => {
                bail!("only Rust can give it")
            }
        };
        let stride = |axis: usize| table.shape[axis + 1..].iter().product();
        let is_shaped = matches!(parameter.kind, ParameterKind::Shaped { .. });
        let strides = is_shaped.then(|| (0..table.shape.len()).map(stride).collect());
        self.memories.push(Memory {
            name,
            table,
            format,
            is_texture: matches!(parameter.kind, ParameterKind::Texture { .. }),
            strides,
            is_written: *access != Access::Read,
        });
        Ok(())
    }
}

const ZEROS: &str = "zeros:";

fn single(value: &str, layout: &Layout) -> Result<Vec<u8>> {
    let table = table(value, layout)?;
    ensure!(table.len() == 1, "it is one {layout}, but `{value}` is {}", table.len());
    Ok(table.bytes)
}

fn table(value: &str, element: &Layout) -> Result<Table> {
    if let Some(shape) = value.strip_prefix(ZEROS) {
        return Table::zeros(element, lengths(shape)?);
    }
    let Some(path) = value.strip_prefix('@').map(Path::new) else {
        ensure!(
            !Path::new(value).is_file() || Given::parse(value).is_ok(),
            "to read the file, write @{value}"
        );
        return Given::parse(value)?.to_table(element);
    };
    let table = load(path, element).and_then(|given| given.to_table(element));
    table.with_context(|| format!("cannot use {}", path.display()))
}

/// The scalar type of each `.npy` file that is given, with its parameter's name.
pub fn types_of_files(settings: &[Setting]) -> Vec<(&str, Scalar)> {
    let type_of =
        |value: &str| npy::read(std::fs::read(value.strip_prefix('@')?).ok()?).ok()?.scalar;
    settings.iter().filter_map(|it| Some((it.name.as_str(), type_of(&it.value)?))).collect()
}

fn load(path: &Path, element: &Layout) -> Result<Given> {
    let file = std::fs::read(path)?;
    if ends_with(path, "png") { png::read(&file, element) } else { npy::read(file) }
}
