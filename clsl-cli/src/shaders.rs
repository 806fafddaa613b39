//! The compiled shaders of one file, and the `name=value` words that are given for them.

use crate::layout::Layout;
use anyhow::{Context, Result, ensure};
use clsl_compiler::output::{Code, DataType, Shader};
use clsl_source::{Build, Library, Origin, SyntaxKind};

/// A shader that has its code.
pub struct Compiled<'a> {
    pub shader: &'a Shader,
    pub code: &'a Code,
    build: &'a Build,
    library: &'a Library,
}

/// Each shader of `roots`, which have no errors.
pub fn all<'a>(build: &'a Build, roots: &[Origin]) -> Vec<Compiled<'a>> {
    let of_library = |library: &'a Library| {
        let shaders = library.compiled.output.shaders.iter();
        shaders.filter_map(move |shader| {
            Some(Compiled { shader, code: shader.code.as_ref()?, build, library })
        })
    };
    // An operator or a predicate is a part of the algorithms' shaders, and none itself.
    let is_whole = |library: &&Library| !matches!(library.syntax.kind, SyntaxKind::Function(_));
    roots
        .iter()
        .filter_map(|root| build.library(root))
        .filter(is_whole)
        .flat_map(of_library)
        .collect()
}

/// A type's words, joined by hyphens: `:half` is `half`, and `(:vec :half 2)` is `vec-half-2`.
fn type_name(written: &str) -> String {
    let words = written.split([' ', '(', ')', ':']).filter(|word| !word.is_empty());
    Vec::from_iter(words).join("-").to_lowercase()
}

/// The choices of types of a generic shader's `instances`, as they are given.
pub fn choices<'a>(instances: impl IntoIterator<Item = &'a Compiled<'a>>) -> String {
    let choice = |it: &Compiled| {
        Vec::from_iter(it.types().iter().map(|(name, ty)| format!("{name}={ty}"))).join(" ")
    };
    Vec::from_iter(instances.into_iter().map(choice)).join(", or ")
}

/// Whether two names are one, as Lisp and Rust's fields spell it.
pub fn is_same(first: &str, second: &str) -> bool {
    let plain = |name: &str| name.to_lowercase().replace('_', "-");
    plain(first) == plain(second)
}

impl Compiled<'_> {
    /// Without its types, if it is generic.
    pub fn name(&self) -> String {
        self.shader.name.text.to_lowercase()
    }

    /// The name of each type parameter and of its type this time, like `element` and `half`.
    pub fn types(&self) -> Vec<(String, String)> {
        let arguments = self.shader.type_arguments.iter();
        arguments.map(|it| (it.parameter.text.to_lowercase(), type_name(&it.text))).collect()
    }

    /// Whether it has the types that `settings` give its type parameters.
    pub fn suits(&self, settings: &[Setting]) -> bool {
        let is_given = |(name, ty): &(String, String)| {
            value_of(settings, name).is_none_or(|it| type_name(it) == *ty)
        };
        self.types().iter().all(is_given)
    }

    pub fn library(&self) -> &str {
        &self.library.syntax.name
    }

    /// Like `physics::step`, or with no library its name alone.
    pub fn path(&self) -> String {
        match self.library.syntax.kind {
            SyntaxKind::Shader => self.name(),
            _ => format!("{}::{}", self.library(), self.name()),
        }
    }

    pub fn layout(&self, ty: &DataType) -> Layout {
        Layout::of(ty, self.build, self.library)
    }
}

/// A word like `factor=2`.
#[derive(Clone)]
pub struct Setting {
    pub name: String,
    pub value: String,
}

impl std::str::FromStr for Setting {
    type Err = anyhow::Error;

    fn from_str(word: &str) -> Result<Setting> {
        let (name, value) =
            word.split_once('=').context("write it as NAME=VALUE, with no spaces")?;
        Ok(Setting { name: name.into(), value: value.into() })
    }
}

/// The value that is given for `name`.
pub fn value_of<'a>(settings: &'a [Setting], name: &str) -> Option<&'a str> {
    settings.iter().find(|it| is_same(&it.name, name)).map(|it| it.value.as_str())
}

/// Refuses a name that is given twice, or is not among `known`, which `what` describes.
pub fn check_names(settings: &[Setting], known: &[String], what: &str) -> Result<()> {
    for (index, Setting { name, .. }) in settings.iter().enumerate() {
        ensure!(value_of(&settings[..index], name).is_none(), "`{name}` is given twice");
        let list = if known.is_empty() { "there is none".into() } else { known.join(", ") };
        ensure!(known.iter().any(|it| is_same(it, name)), "`{name}` is not among {what}: {list}");
    }
    Ok(())
}
