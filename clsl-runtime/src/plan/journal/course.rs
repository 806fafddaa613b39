//! Finds the entries that a gradient goes back through. All refusals come before any work is queued.

use super::entry::{Entry, Term, Way};
use super::marks::{Marks, Region};
use super::{Book, DETACH};
use crate::common::{Error, Result};
use clsl_ir::Purpose;

const OR_DETACH: &str = "or `detach` what it writes, if no gradient is to pass";

impl Book {
    /// For each entry, whether `output` changes with what it writes.
    pub(super) fn course(&self, output: &Region) -> Result<Vec<bool>> {
        if !self.varied.meets(output) {
            return Err(Error::invalid(
                "the buffer given to a tape's `backward` does not change with anything that the tape watches. \
                 Call `watch` before `record`, and work that buffer out inside `record`",
            ));
        }
        self.check_watches_last()?;
        let (mut useful, mut course) = (Marks::default(), vec![false; self.entries.len()]);
        useful.add(output);
        for (entry, is_on_it) in self.entries.iter().zip(&mut course).rev() {
            let mut written = entry.terms.iter().filter(|term| term.is_written);
            *is_on_it = written.clone().any(|term| useful.meets(&term.region));
            match entry.way {
                Way::Watch(_) => continue,
                _ if !*is_on_it => continue,
                Way::Overwrite | Way::Copy => written.for_each(|term| useful.remove(&term.region)),
                Way::Blocked(why) => return Err(refusal(entry, &format!("{why}; {OR_DETACH}"))),
                Way::Shader(..) | Way::Algorithm(_) => {
                    if let Some(Term { name, .. }) =
                        written.find(|term| term.precision.is_none() && useful.meets(&term.region))
                    {
                        return Err(refusal(
                            entry,
                            &format!(
                                "it writes `{name}`, which its :differentiate does not name. Name that, {OR_DETACH}"
                            ),
                        ));
                    }
                    self.check(entry)?;
                }
            }
            let passed = entry
                .terms
                .iter()
                .filter(|term| term.was_varied && (term.precision.is_some() || term.is_source));
            passed.for_each(|term| useful.add(&term.region));
        }
        Ok(course)
    }

    /// Refuses a watch whose buffer was overwritten before any use, since zeros are not what it asked for.
    fn check_watches_last(&self) -> Result<()> {
        let watches =
            self.entries.iter().enumerate().filter(|(_, it)| matches!(it.way, Way::Watch(_)));
        for (number, watch) in watches {
            let region = &watch.terms[0].region;
            let uses = |entry: &&Entry| entry.terms.iter().any(|term| term.region.meets(region));
            if let Some(Entry { way: Way::Overwrite, terms, subject, .. }) =
                self.entries[number + 1..].iter().find(uses)
                && terms[0].region.holds(region)
                && subject != DETACH
            {
                return Err(Error::invalid(
                    "a buffer that the tape watches was overwritten before anything used it, so nothing changes \
                     with what it held. Call `watch` after you write it",
                ));
            }
        }
        Ok(())
    }

    /// Refuses an entry that would drop the gradient of something that it reads.
    fn check(&self, entry: &Entry) -> Result<()> {
        for term @ Term { name, .. } in &entry.terms {
            let why = match term.slice() {
                _ if term.is_lost => format!(
                    "it needs the image `{name}`, which has been overwritten since. Give each step an image of its own"
                ),
                _ if term.precision.is_some() || !(term.is_source && term.was_varied) => continue,
                Some(_) => format!(
                    "`{name}` changes with what is watched, but its :differentiate does not name that. Name it, or `detach` the buffer first"
                ),
                None => format!(
                    "the image `{name}` changes with what is watched, and an image has no gradient. Keep its texels in a buffer"
                ),
            };
            return Err(refusal(entry, &why));
        }
        let Way::Shader(_, shader, _) = &entry.way else { return Ok(()) };
        let roles = shader.program.backward.iter().flat_map(|it| &it.0.roles);
        let named = Vec::from_iter(
            roles
                .filter(|it| matches!(it.purpose, Purpose::UniformGradient { .. }))
                .map(|it| it.of),
        );
        let Some((number, _)) = entry.uniforms.iter().find(|(_, offset)| !named.contains(offset))
        else {
            return Ok(());
        };
        let name = self.uniforms[*number].name;
        Err(refusal(
            entry,
            &format!(
                "its uniform `{name}` is watched, but its :differentiate does not name that. Name it"
            ),
        ))
    }
}

pub(super) fn refusal(entry: &Entry, why: &str) -> Error {
    Error::invalid(format!("the tape cannot take a gradient back through {}: {why}", entry.subject))
}
