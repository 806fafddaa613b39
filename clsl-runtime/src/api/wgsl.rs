//! A shader's WGSL, for an application's own wgpu pipeline.

use crate::api::shader::{Shader, program_of};
use crate::backends::wgpu::{layout_entries, standalone_target};
use crate::common::{Error, Result};
use clsl_ir::analysis::{Constants, sizes};
use clsl_ir::{Program, Scalar};

/// A shader as WGSL, with its layout, for one's own wgpu pipeline. Its entry point is `main`.
///
/// As with [`Shader::SPIRV`], `length` is the bound range's, `invocation-count` is whole workgroups,
/// and `format` and `assert` only evaluate their arguments.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Wgsl {
    /// The module.
    pub source: String,
    /// The index of its bind group: 1 for a fragment shader, and else 0.
    pub group: u32,
    /// The group's layout, with only the bindings that the code uses. They are numbered as in
    /// [`Shader::LAYOUT`], and each texture's sampler is at 512 more than the texture.
    pub entries: Vec<wgpu::BindGroupLayoutEntry>,
}

impl Wgsl {
    /// Writes shader `S` for a device with these features. `constants` gives each of its `&constant`s
    /// a value by its name or its field's, as wgpu's own pipeline constants do. A boolean is 0 or 1,
    /// and an integer is below 2^53.
    pub fn of<S: Shader>(features: wgpu::Features, constants: &[(&str, f64)]) -> Result<Wgsl> {
        let (program, target) = (program_of::<S>()?, standalone_target(features));
        let (shader, missing) = (program.name.clone(), target.missing(program));
        if !missing.is_empty() {
            let device = "a wgpu device with these features".into();
            return Err(Error::MissingFeature { shader, device, missing });
        }
        let refuse = |why| Error::invalid(format!("shader `{}` has no WGSL: {why}", S::NAME));
        let constants =
            by_id(program, constants).map_err(|reason| Error::Constants { shader, reason })?;
        let module = target.standalone(program, &constants).map_err(refuse)?;
        let entries = layout_entries(&module.slots, program.stage, |_| true);
        Ok(Wgsl { source: module.source, group: module.group, entries })
    }
}

/// The id and the bits of each of the program's constants, or what is wrong with those given.
fn by_id(program: &Program, given: &[(&str, f64)]) -> Result<Vec<(u32, u64)>, String> {
    let is_same = |a: &str, b: &str| a.replace('_', "-").eq_ignore_ascii_case(&b.replace('_', "-"));
    let is_known = |name: &str| program.constants.iter().any(|it| is_same(&it.name, name));
    if let Some((name, _)) = given.iter().find(|(name, _)| !is_known(name)) {
        return Err(format!("it has no constant `{name}`"));
    }
    let mut constants = Vec::new();
    for (id, clsl_ir::Constant { name, scalar }) in (0..).zip(&program.constants) {
        let found = given.iter().find(|(given, _)| is_same(given, name));
        let &(_, value) = found.ok_or_else(|| format!("`{name}` has no value"))?;
        let bits =
            bits_of(value, *scalar).ok_or_else(|| format!("`{name}` cannot hold {value}"))?;
        if !scalar.is_float() && value.abs() >= (1u64 << f64::MANTISSA_DIGITS) as f64 {
            return Err(format!(
                "`{name}` is given {value}, which an f64 may have rounded. Make it a uniform"
            ));
        }
        constants.push((id, bits));
    }
    if let Some(function) = &program.function {
        sizes(function, &Constants::new(function, &constants))?;
    }
    Ok(constants)
}

fn bits_of(value: f64, scalar: Scalar) -> Option<u64> {
    let width = match scalar {
        Scalar::Half => return Some(half::f16::from_f64(value).to_bits().into()),
        Scalar::Float => return Some((value as f32).to_bits().into()),
        Scalar::Double => return Some(value.to_bits()),
        Scalar::Bool => 1,
        _ => 8 * scalar.size(),
    };
    let least = if scalar.is_signed() { -(1i128 << (width - 1)) } else { 0 };
    let fits = value.fract() == 0.0 && (least..least + (1 << width)).contains(&(value as i128));
    fits.then(|| value as i128 as u64 & (u64::MAX >> (64 - width)))
}
