//! Has naga judge WGSL, and write it for Metal and Direct3D.

#![cfg(feature = "naga")]

use naga::back::{hlsl, msl};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};

/// A module that naga accepts.
pub struct Accepted(naga::Module, ModuleInfo);

/// Reads and validates `source`, or gives naga's complaint.
pub fn validate(source: &str) -> Result<Accepted, String> {
    let module =
        naga::front::wgsl::parse_str(source).map_err(|error| error.emit_to_string(source))?;
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
    let info = validator.validate(&module).map_err(|error| error.emit_to_string(source))?;
    Ok(Accepted(module, info))
}

impl Accepted {
    /// Its text in Metal's language.
    pub fn metal(&self) -> Result<String, String> {
        let options = msl::Options { lang_version: (3, 1), ..Default::default() };
        let written = msl::write_string(&self.0, &self.1, &options, &Default::default());
        let (text, info) = written.map_err(|error| format!("for Metal: {error}"))?;
        match info.entry_point_names.into_iter().find_map(Result::err) {
            Some(error) => Err(format!("for Metal: {error}")),
            None => Ok(text),
        }
    }

    /// Its text in HLSL.
    pub fn hlsl(&self) -> Result<String, String> {
        let options = hlsl::Options { shader_model: hlsl::ShaderModel::V6_6, ..Default::default() };
        let (mut text, pipeline) = (String::new(), Default::default());
        let written =
            hlsl::Writer::new(&mut text, &options, &pipeline).write(&self.0, &self.1, None);
        let info = written.map_err(|error| format!("for HLSL: {error}"))?;
        match info.entry_point_names.into_iter().find_map(Result::err) {
            Some(error) => Err(format!("for HLSL: {error}")),
            None => Ok(text),
        }
    }
}
