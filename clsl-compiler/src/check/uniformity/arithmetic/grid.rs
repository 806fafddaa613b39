//! How a dispatch's ids and sizes stand to one another.
//!
//! Along each axis a dispatch has at most 2^32 invocations, so a global id never wraps.

use super::constants::Constants;
use super::known::{Known, holds};
use super::polynomial::{Name, Polynomial};
use crate::limits;
use crate::signature::Signature;
use clsl_ir::Scalar;

const IDS: u64 = 1 << 32;

pub struct Grid {
    pub axes: Vec<Axis>,
}

pub struct Axis {
    pub size: Known,
    /// The size, as a polynomial.
    pub side: Polynomial,
    /// The `&constant` that the size is 2 to the power of.
    pub logarithm: Option<Polynomial>,
    local: Polynomial,
    workgroup: Polynomial,
    count: Polynomial,
}

fn subgroup_input(name: Name) -> Polynomial {
    let least = u64::from(matches!(name, Name::SubgroupSize | Name::SubgroupCount));
    Polynomial::atom(name, least, limits::WORKGROUP - 1 + least)
}

impl Grid {
    pub fn new(signature: &Signature, constants: &mut Constants) -> Grid {
        let axis = |(index, length)| {
            let size = constants.length(length);
            let (least, most) = (size.range.0.max(1) as u64, size.range.1 as u64);
            let side = size.constant().map(Polynomial::from).or_else(|| size.terms().cloned());
            Some(Axis {
                side: side?,
                logarithm: constants.logarithm(signature, &size),
                local: Polynomial::atom(Name::LocalId(index), 0, most.checked_sub(1)?),
                workgroup: Polynomial::atom(Name::WorkgroupId(index), 0, IDS / least - 1),
                count: Polynomial::atom(Name::WorkgroupCount(index), 1, (IDS / least).min(IDS - 1)),
                size,
            })
        };
        let axes = signature.workgroup_size.iter().enumerate().map(axis);
        Grid { axes: axes.collect::<Option<_>>().unwrap_or_default() }
    }

    /// Component `index` of the built-in `name`, if that is an id or a size.
    pub fn input(&self, name: &str, index: usize) -> Option<Known> {
        let axis = self.axes.get(index)?;
        let terms = match name {
            "WORKGROUP-SIZE" => return Some(axis.size.clone()),
            "GLOBAL-INVOCATION-ID" => axis.workgroup.times(&axis.side)?.plus(1, &axis.local)?,
            "LOCAL-INVOCATION-ID" => axis.local.clone(),
            "LOCAL-INVOCATION-INDEX" => {
                let outer =
                    |inner: Polynomial, axis: &Axis| inner.times(&axis.side)?.plus(1, &axis.local);
                self.axes.iter().rev().try_fold(Polynomial::default(), outer)?
            }
            "WORKGROUP-ID" => axis.workgroup.clone(),
            "NUM-WORKGROUPS" => axis.count.clone(),
            "SUBGROUP-INVOCATION-ID" => subgroup_input(Name::Lane),
            "SUBGROUP-SIZE" => subgroup_input(Name::SubgroupSize),
            "SUBGROUP-ID" => subgroup_input(Name::SubgroupId),
            "NUM-SUBGROUPS" => subgroup_input(Name::SubgroupCount),
            _ => return None,
        };
        Some(Known::of(Scalar::Uint, Some(terms)))
    }

    /// Whether `b` is surely at least `gap` more than `a`.
    pub fn is_below(&self, a: &Polynomial, gap: i128, b: &Polynomial) -> bool {
        let count_of = |id: Name| match id {
            Name::LocalId(axis) => Some(self.axes[axis].side.clone()),
            Name::WorkgroupId(axis) => Some(self.axes[axis].count.clone()),
            Name::Lane => Some(subgroup_input(Name::SubgroupSize)),
            Name::SubgroupId => Some(subgroup_input(Name::SubgroupCount)),
            _ => None,
        };
        let least = |difference: Polynomial| {
            let lowered = difference.lowered(|id| count_of(id)?.plus(-1, &1.into()))?;
            Some(lowered.range()?.0)
        };
        b.plus(-1, a).and_then(least).is_some_and(|least| least >= gap)
    }

    /// For each axis, the dispatch's count of invocations. That alone may be 2^32.
    pub fn extents(&self) -> impl Iterator<Item = Polynomial> {
        self.axes.iter().filter_map(|axis| axis.count.times(&axis.side))
    }

    /// The polynomial that `known` is equal to as a number, if it cannot have wrapped.
    pub fn exactly(&self, known: &Known) -> Option<Polynomial> {
        if let Some(number) = known.constant() {
            return Some(number.into());
        }
        let (terms, scalar) = (known.terms()?, known.scalar);
        let range = terms.range()?;
        let is_index = || {
            range.0 >= 0
                && holds(scalar, (0, i128::from(IDS) - 1))
                && self.extents().any(|extent| self.is_below(terms, 1, &extent))
        };
        // A device has far fewer invocations in a workgroup than any word holds.
        let is_local = || {
            let volume =
                self.axes.iter().try_fold(Polynomial::from(1), |all, axis| all.times(&axis.side));
            range.0 >= 0
                && holds(scalar, (0, limits::WORKGROUP.into()))
                && volume.is_some_and(|volume| self.is_below(terms, 0, &volume))
        };
        (holds(scalar, range) || is_index() || is_local()).then(|| terms.clone())
    }
}
