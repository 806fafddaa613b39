//! How much of the compiler's work a tool asks for.

/// What to make of a library. The default is all that a macro needs.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Which shaders to look at.
    pub shaders: Shaders,
    /// How far each is taken.
    pub depth: Depth,
}

/// Some of a library's shaders, by their names in upper case.
#[derive(Clone, Debug, Default)]
pub enum Shaders {
    /// Every one.
    #[default]
    All,
    /// These.
    Only(Vec<String>),
    /// The others.
    AllBut(Vec<String>),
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
        let is_named = |it: &String| it == name || it.strip_suffix("-BACKWARD") == Some(name);
        match &self.shaders {
            Shaders::All => true,
            Shaders::Only(names) => names.iter().any(is_named),
            Shaders::AllBut(names) => names.iter().all(|it| it != name),
        }
    }
}
