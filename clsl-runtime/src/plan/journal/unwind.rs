//! Runs a journal's entries backward.

use super::entry::{Entry, Term, Way};
use super::marks::Region;
use super::shadows::{Shadows, scale};
use super::{Journal, WatchedUniform};
use crate::common::{Error, Result};
use crate::plan::arguments::{Argument, KeptArgument, RawArguments};
use crate::plan::call::Call;
use crate::plan::dispatch::Request;
use crate::plan::resources::RawSlice;
use crate::plan::step::{KeptArguments, KeptShader};
use clsl_ir::{Precision, Purpose, Resource};
use std::collections::HashMap;

/// Adds the first to the second. Their elements are `f32`s or `f64`s, as their size says.
pub(crate) type Adder = fn(RawSlice, RawSlice) -> Result<()>;

/// The gradient of each thing that was watched, as bytes.
pub(crate) struct Unwound {
    /// With no precision, no gradient came to it, and it has zeros enough for any.
    buffers: Vec<(Region, RawSlice, Option<Precision>)>,
    /// With no precision, no gradient came to it.
    uniforms: Vec<(WatchedUniform, RawSlice, Option<Precision>)>,
}

struct Unwinding {
    shadows: Shadows,
    add: Adder,
    result: Unwound,
}

impl Journal {
    /// `seed` is the gradient of `output`, whose elements are single floats.
    pub fn unwind(self, output: &RawSlice, seed: &RawSlice, add: Adder) -> Result<Unwound> {
        let (book, engine) = (std::mem::take(&mut *self.book("backward")?), self.engine.clone());
        drop(self);
        let (region, precision) = (Region::of(output), Term::precision_of(output));
        let course = book.course(&region)?;
        let taken = book.entries.iter().zip(&course).filter(|it| *it.1).map(|it| it.0);
        let mut shadows = Shadows::plan(
            &engine,
            taken,
            (&region, precision),
            book.watches.iter().map(|it| &it.0),
        )?;
        shadows
            .of(&region)?
            .into_iter()
            .try_for_each(|to| engine.submit(Call::Copy { from: seed, to: &to }))?;
        // Those of 16-bit floats are twice as large.
        let room =
            |it: WatchedUniform| shadows.zeros(2 * it.bytes as u64).map(|zeros| (it, zeros, None));
        let uniforms = book.uniforms.into_iter().map(room).collect::<Result<_>>()?;
        let mut unwinding =
            Unwinding { shadows, add, result: Unwound { buffers: Vec::new(), uniforms } };
        let mut firsts = HashMap::new();
        for (number, entry) in book.entries.iter().enumerate().rev() {
            firsts.extend(entry.terms.iter().map(|term| (term.region.address(), number)));
        }
        for (number, entry) in book.entries.into_iter().enumerate().rev() {
            match entry.way {
                Way::Watch(watch) => unwinding.watch(&book.watches[watch])?,
                Way::Overwrite => unwinding.clear(&entry.terms[0].region)?,
                _ if course[number] => unwinding.entry(&entry)?,
                _ => {}
            }
            let addresses = entry.terms.iter().map(|term| term.region.address());
            addresses
                .filter(|it| firsts[it] == number)
                .for_each(|it| unwinding.shadows.release(it));
        }
        Ok(unwinding.result)
    }
}

impl Unwinding {
    fn watch(&mut self, (region, is_shared): &(Region, bool)) -> Result<()> {
        let gradient = match self.shadows.of(region)? {
            Some(from) if *is_shared && from.len != 0 => {
                let to = self.shadows.zeros(from.len as u64)?;
                self.shadows.engine.submit(Call::Copy { from: &from, to: &to }).map(|()| to)?
            }
            Some(gradient) => gradient,
            None => self.shadows.zeros(2 * (region.bytes.end - region.bytes.start))?,
        };
        self.result.buffers.push((region.clone(), gradient, self.shadows.precision(region)));
        Ok(())
    }

    fn clear(&mut self, region: &Region) -> Result<()> {
        let gradient = self.shadows.of(region)?.filter(|it| it.len != 0);
        gradient.map_or(Ok(()), |it| self.shadows.engine.submit(Call::Fill(&it, &[0])))
    }

    fn add(&self, from: &RawSlice, to: &RawSlice, precision: Precision) -> Result<()> {
        let element_size = match precision {
            Precision::Narrow | Precision::Single => 4,
            Precision::Double => 8,
            Precision::Mixed => {
                let why = "a tape cannot add up two gradients of one struct that has floats of two sizes. Give it floats of one size";
                return Err(Error::invalid(why));
            }
        };
        let len = from.span().bytes as usize / element_size;
        let [from, to] = [from, to].map(|it| RawSlice { len, element_size, ..it.clone() });
        (self.add)(from, to)
    }

    /// With the elements that `term` has.
    fn gradient(&mut self, term: &Term) -> Result<Option<RawSlice>> {
        let Some((slice, precision)) = term.slice().zip(term.precision) else { return Ok(None) };
        let (len, element_size) = (slice.len, slice.element_size * scale(precision) as usize);
        Ok(self.shadows.of(&term.region)?.map(|bytes| RawSlice { len, element_size, ..bytes }))
    }

    fn entry(&mut self, entry: &Entry) -> Result<()> {
        match (&entry.way, &entry.terms[..]) {
            (Way::Copy, [from, to]) => {
                let gradients = self.shadows.of(&to.region)?.zip(self.shadows.of(&from.region)?);
                if let Some(((of_to, of_from), precision)) =
                    gradients.zip(self.shadows.precision(&to.region))
                {
                    self.add(&of_to, &of_from, precision)?;
                }
                self.clear(&to.region)
            }
            (Way::Algorithm(rule), terms) => {
                let mut given = Vec::new();
                for term in terms {
                    let gradient = if term.was_varied || term.is_written {
                        self.gradient(term)?
                    } else {
                        None
                    };
                    given.push([term.slice().cloned(), gradient]);
                }
                rule(given)
            }
            (Way::Shader(request, shader, given), _) => self.shader(entry, *request, shader, given),
            _ => Ok(()),
        }
    }

    fn shader(
        &mut self,
        entry: &Entry,
        request: Option<Request>,
        forward: &KeptShader,
        given: &KeptArguments,
    ) -> Result<()> {
        let Some(program) = forward.program.backward.as_ref().map(|it| &it.0) else {
            return Ok(());
        };
        // What is bound twice to be written gets memory of its own, which is added afterwards.
        let (mut resources, mut sums, mut bound) = (Vec::new(), Vec::new(), Vec::<&Region>::new());
        for (role, binding) in program.roles.iter().zip(&program.bindings) {
            let term = || &entry.terms[role.of as usize];
            resources.push(match (role.purpose, binding.resource) {
                (Purpose::Gradient { precision, .. }, _)
                    if let Some(gradient) = self.gradient(term())? =>
                {
                    let is_bound = bound.iter().any(|it| it.meets(&term().region));
                    bound.push(&term().region);
                    if !is_bound {
                        KeptArgument::Buffer(gradient)
                    } else {
                        let own = RawSlice {
                            allocation: self.shadows.zeros(gradient.span().bytes)?.allocation,
                            offset: 0,
                            ..gradient
                        };
                        sums.push((own.clone(), gradient, precision));
                        KeptArgument::Buffer(own)
                    }
                }
                (
                    Purpose::UniformGradient { precision },
                    Resource::Buffer { element_size, length, .. },
                ) => {
                    let (len, element_size) = (length.unwrap_or(1) as usize, element_size as usize);
                    let mut totals = Vec::from_iter(
                        entry.uniforms.iter().filter(|it| it.1 == role.of).map(|(watch, _)| {
                            self.result.uniforms[*watch].2 = Some(precision);
                            self.result.uniforms[*watch].1.clone()
                        }),
                    );
                    let own = if totals.len() == 1 {
                        totals.remove(0)
                    } else {
                        self.shadows.zeros((len * element_size) as u64)?
                    };
                    sums.extend(totals.into_iter().map(|total| (own.clone(), total, precision)));
                    KeptArgument::Buffer(RawSlice { len, element_size, ..own })
                }
                _ => term().memory.clone(),
            });
        }
        let given = given.borrowed(forward);
        let layout = |binding: u32| {
            let of = program.roles[binding as usize - 1].of + 1;
            forward
                .program
                .shapes
                .iter()
                .position(|it| it.binding == of)
                .map(|at| given.layouts[at])
        };
        let layouts = program.shapes.iter().filter_map(|shape| layout(shape.binding)).collect();
        let resources: Vec<Argument> = resources.iter().map(KeptArgument::borrowed).collect();
        let arguments = RawArguments { resources, layouts, fields: None, ..given };
        let request = request.or_else(|| entry.terms.last()?.slice().map(Request::Indirect));
        request
            .into_iter()
            .try_for_each(|request| self.shadows.engine.dispatch(request, program, &arguments))?;
        sums.iter().try_for_each(|(from, to, precision)| self.add(from, to, *precision))
    }
}

impl Unwound {
    /// The gradient of `slice`, in elements of `element_size`.
    pub fn of(&self, slice: &RawSlice, element_size: usize) -> Result<RawSlice> {
        let region = Region::of(slice);
        // The first watch is the last here.
        let Some((watched, gradient, precision)) =
            self.buffers.iter().rfind(|it| it.0.holds(&region))
        else {
            return Err(Error::invalid(
                "the tape has no gradient of a buffer that it did not `watch`",
            ));
        };
        let asked = element_size.checked_div(slice.element_size).unwrap_or(1) as u64;
        match precision.map(scale) {
            Some(own) if own > asked => Err(Error::invalid(
                "the gradient of 16-bit floats is in `f32`s. Ask for it with `widened`",
            )),
            Some(own) if own < asked => Err(Error::invalid(
                "`widened` is for a buffer of 16-bit floats, and this one was used as wider ones",
            )),
            _ => {
                let offset = gradient.offset + (region.bytes.start - watched.bytes.start) * asked;
                Ok(RawSlice {
                    allocation: gradient.allocation.clone(),
                    offset,
                    len: slice.len,
                    element_size,
                })
            }
        }
    }

    /// As one element of the uniform's own type.
    pub fn of_uniform(&self, uniform: &WatchedUniform) -> Result<RawSlice> {
        let why = match self.uniforms.iter().find(|it| it.0 == *uniform) {
            Some((_, _, Some(Precision::Narrow))) => {
                "whose floats are too narrow for one. Make them :floats"
            }
            Some((_, gradient, _)) => {
                return Ok(RawSlice { len: 1, element_size: uniform.bytes, ..gradient.clone() });
            }
            None => "which it did not watch. Call `watch_uniform` before `record`",
        };
        Err(Error::invalid(format!(
            "the tape has no gradient of the uniform `{}`, {why}",
            uniform.name
        )))
    }
}
