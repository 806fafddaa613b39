//! What a library says of itself before its imports have answered. It reveals import cycles.

use super::relay::{Relay, Request};
use crate::call::Call;
use crate::error::Error;
use crate::path::Import;
use clsl_compiler::project::cycle_message;
use proc_macro2::{Delimiter, Group, TokenStream};
use quote::quote;
use std::hash::{DefaultHasher, Hash, Hasher};

pub struct Notice {
    /// What tells the library from every other, even one with the same name and source.
    pub identity: u64,
    package: String,
    name: String,
    /// The paths in its `:use`.
    paths: Vec<String>,
}

impl Notice {
    pub fn new(call: &Call, imports: &[Import]) -> Notice {
        let variable = |name| std::env::var(name).unwrap_or_default();
        let package = ["CARGO_CRATE_NAME", "CARGO_PKG_VERSION"].map(variable).join("-");
        // A `macro_rules!` can stamp out one library twice; only the expansion's number then differs.
        let site = format!("{:?}", call.clsl.span());
        let (name, at) = (call.name().to_string(), call.name.first());
        let mut hasher = DefaultHasher::new();
        (&package, &name, at.file(), at.start(), site.split(" bytes").next()).hash(&mut hasher);
        let paths = imports.iter().map(|import| import.text.clone()).collect();
        Notice { identity: hasher.finish(), package, name, paths }
    }

    pub fn answer(&self) -> TokenStream {
        let Notice { identity, package, name, paths } = self;
        let text = format!("{identity} {package} {name} {}", paths.join(" "));
        quote!((#text))
    }

    /// The notice in `answer`, unless that holds records.
    pub fn parse(answer: &Group) -> Option<Notice> {
        let text =
            (answer.delimiter() == Delimiter::Parenthesis).then(|| answer.stream().to_string())?;
        let mut words = text.trim_matches('"').split(' ').map(String::from);
        let identity = words.next()?.parse().ok()?;
        Some(Notice {
            identity,
            package: words.next()?,
            name: words.next()?,
            paths: words.collect(),
        })
    }

    /// Refuses `import`, whose notice is `other`, if it is this library or imports this library.
    ///
    /// Of two libraries that import each other just one refuses, and the other then goes on.
    pub fn refuse_cycle(
        &self,
        other: &Notice,
        import: &Import,
        relay: &mut Relay,
    ) -> Result<Option<Error>, Request> {
        let name = &self.name;
        if other.identity == self.identity {
            return Ok(Some(import.error(cycle_message(&[name]))));
        }
        if other.package != self.package || (&other.name, other.identity) > (name, self.identity) {
            return Ok(None);
        }
        let suspects: Vec<_> =
            other.paths.iter().filter_map(|path| self.way_back(import, path)).collect();
        let is_self = |answer| Notice::parse(answer).is_some_and(|n| n.identity == self.identity);
        let message = cycle_message(&[name, &other.name]);
        Ok(relay.ask(&suspects)?.iter().any(is_self).then(|| import.error(message)))
    }

    /// `path`, which holds beside `import`, as it is written here, if it may name this library.
    fn way_back(&self, import: &Import, path: &str) -> Option<TokenStream> {
        let path = path.trim_start_matches("self::");
        let here = match path.split("::").collect::<Vec<_>>()[..] {
            ["crate" | "super", .., last] if last == self.name => path.into(),
            [only] if only == self.name => {
                format!("{}{only}", import.text.trim_end_matches(|character| character != ':'))
            }
            _ => return None,
        };
        Some(Import::of_text(&here, import.first).ok()?.path)
    }
}
