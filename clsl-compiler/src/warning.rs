//! The warnings, by name.
//!
//! To add one, give it a row here and a section in `docs/warnings.md`, and report a `Fault` of its
//! kind. That makes it obey `allow` and `:deny`, and keeps it from the users of a library.

use crate::Form;

macro_rules! warnings {
    ($($variant:ident $name:literal $doc:literal;)*) => {
        /// Something that compiles, but is unlikely to be what its author meant.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Warning {
            $(#[doc = $doc] $variant),*
        }

        impl Warning {
            /// Every warning.
            pub const ALL: &[Warning] = &[$(Warning::$variant),*];

            /// The keyword that names it, in lower case and with its colon.
            pub fn name(self) -> &'static str {
                match self {
                    $(Warning::$variant => $name),*
                }
            }
        }
    };
}

warnings! {
    LostAssignment ":lost-assignment" "A function changes its copy of an argument, and the caller goes on with the original.";
    NarrowAccumulator ":narrow-accumulator" "A sum is kept in 8 or 16 bits, and nothing asked for that.";
    Overflow ":overflow" "Arithmetic on literals wraps, in a type that nothing asked for.";
    Race ":race" "Two invocations reach one place, at least one writes, and nothing orders them.";
    Underflow ":underflow" "A literal that is not 0 becomes 0 in its type.";
    UnusedValue ":unused-value" "A value is computed and dropped.";
}

/// A set of warnings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Warnings(u32);

impl Warning {
    /// The warning that `form` names, where `asker` is the option or declaration that holds it.
    pub(crate) fn named(form: &Form, asker: &str) -> Result<Warning, String> {
        let written = form.keyword().or(form.name()).unwrap_or("");
        let distance = |warning: &&Warning| {
            let name = &warning.name()[1..];
            // Long text is no slip of the hand, and would take long to compare.
            let written = written.get(..written.len().min(64)).unwrap_or("");
            strsim::osa_distance(&written.to_lowercase(), name)
        };
        let is_near = |warning: &&Warning| distance(warning) <= (warning.name().len() / 3).min(3);
        let nearest = Warning::ALL.iter().min_by_key(distance).filter(is_near);
        let advice = match nearest {
            Some(warning) if form.keyword().is_some() && distance(&warning) == 0 => {
                return Ok(*warning);
            }
            Some(warning) => format!(" Did you mean {}?", warning.name().to_uppercase()),
            None if form.list().is_some() => " Drop the inner parentheses.".into(),
            None if written == "ALL" => " Name each one: a later version may add more.".into(),
            None => String::new(),
        };
        let names: Vec<&str> = Warning::ALL.iter().map(|warning| warning.name()).collect();
        Err(format!(
            "{} names no warning.{advice} {asker} takes {}.",
            form.brief(),
            names.join(", ").to_uppercase()
        ))
    }
}

impl Warnings {
    pub fn contains(self, warning: Warning) -> bool {
        self.0 & 1 << warning as u32 != 0
    }

    pub fn insert(&mut self, warning: Warning) {
        self.0 |= 1 << warning as u32;
    }

    pub fn union(self, other: Warnings) -> Warnings {
        Warnings(self.0 | other.0)
    }
}
