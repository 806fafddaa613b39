//! What a proof that a shader has no race takes for granted. Each device checks it at each dispatch.

use nanoserde::{DeBin, SerBin};

/// That a shader was proved to have no race.
#[derive(Clone, Debug, PartialEq, SerBin, DeBin)]
pub enum Proof {
    /// It holds for each dispatch that meets these.
    Assuming(Assumptions),
    /// It was made for samples of the `&constant`s, and must be made again for those in use.
    Sampled,
}

/// What a dispatch must meet.
#[derive(Clone, Debug, Default, PartialEq, SerBin, DeBin)]
pub struct Assumptions {
    /// For each axis, whether it must have one workgroup, since the shader reads no id along it.
    pub is_single: [bool; 3],
    /// For each axis, whether every invocation that runs must be below `(invocation-count)`.
    pub is_counted: [bool; 3],
    /// The arithmetic that must not wrap.
    pub ceilings: Vec<Ceiling>,
}

/// That a sum, which only grows with each quantity in it, is at most `most`.
#[derive(Clone, Debug, PartialEq, SerBin, DeBin)]
pub struct Ceiling {
    /// Each is a coefficient, and the quantities that it multiplies.
    pub terms: Vec<(u64, Vec<Quantity>)>,
    /// The greatest that their sum may be.
    pub most: u64,
    /// The access that counts on it, as an index into the program's sites.
    pub site: Option<u32>,
}

/// A number that is known when a shader is dispatched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, SerBin, DeBin)]
pub enum Quantity {
    /// The workgroups along this axis.
    Workgroups(u32),
    /// This word of the plain uniforms.
    Uniform(u32),
    /// The elements of the buffer with this binding number.
    Length(u32),
}

impl Ceiling {
    /// The sum, or the greatest `u128` if it is more.
    pub fn total(&self, value: impl Fn(Quantity) -> u32) -> u128 {
        let term = |(coefficient, factors): &(u64, Vec<Quantity>)| {
            let factors = factors.iter().map(|factor| u128::from(value(*factor)));
            factors.fold(u128::from(*coefficient), u128::saturating_mul)
        };
        self.terms.iter().map(term).fold(0, u128::saturating_add)
    }

    /// Whether a dispatch with these values meets it.
    pub fn holds(&self, value: impl Fn(Quantity) -> u32) -> bool {
        self.total(value) <= self.most.into()
    }
}

impl Assumptions {
    /// Assumes `other` too.
    pub fn extend(&mut self, other: &Assumptions) {
        for axis in 0..3 {
            self.is_single[axis] |= other.is_single[axis];
            self.is_counted[axis] |= other.is_counted[axis];
        }
        for ceiling in &other.ceilings {
            match self.ceilings.iter_mut().find(|known| known.terms == ceiling.terms) {
                Some(known) => known.most = known.most.min(ceiling.most),
                None => self.ceilings.push(ceiling.clone()),
            }
        }
    }
}
