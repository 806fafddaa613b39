//! The reports of what went wrong while a shader ran.

use clsl_ir::Site;
use std::fmt;

/// A form in a shader's source.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The file that holds the form.
    pub file: String,
    /// Its line, from 1.
    pub line: u32,
    /// Its column, from 1.
    pub column: u32,
    /// The form, shortened if long.
    pub form: String,
}

/// The failed assertions of one dispatch.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub struct Assertion {
    /// The shader's name.
    pub shader: String,
    /// The first `assert` to fail.
    pub location: Location,
    /// Its text, which is empty if it has none.
    pub message: String,
    /// The invocation in which it failed: the global id, the vertex and instance, or the pixel.
    pub invocation: [u32; 3],
    /// How many assertions failed in all.
    pub count: u32,
}

impl Location {
    pub(crate) fn of(site: &Site) -> Location {
        let Site { file, line, column, form } = site.clone();
        Location { file, line, column, form }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} at {}:{}:{}", self.form, self.file, self.line, self.column)
    }
}

impl fmt::Display for Assertion {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Assertion { shader, location, message, invocation: [x, y, z], count } = self;
        write!(formatter, "an assertion failed in shader `{shader}`")?;
        if !message.is_empty() {
            write!(formatter, ": {message}")?;
        }
        write!(formatter, "\n  {location}\n  in invocation ({x}, {y}, {z})")?;
        if *count > 1 {
            write!(formatter, ", the first of {count} failures")?;
        }
        Ok(())
    }
}
