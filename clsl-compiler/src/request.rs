//! How much of the compiler's work a tool asks for.

/// What to make of a library. The default is all that a macro needs.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// The names, in upper case, of the only shaders to look at. `None` is all of them.
    pub shaders: Option<Vec<String>>,
    /// How far each is taken.
    pub depth: Depth,
}

/// How far a shader is taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Depth {
    /// To its typed tree, which gives the output's `facts` and `expansions`, and few diagnostics.
    Facts,
    /// Through every check, but with no code written.
    Verdict,
    /// To its code.
    #[default]
    Code,
}

impl Request {
    pub(crate) fn wants_shader(&self, name: &str) -> bool {
        self.shaders.as_ref().is_none_or(|names| names.iter().any(|wanted| wanted == name))
    }
}
