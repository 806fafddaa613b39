//! What the checked device finds.

use super::findings::Location;
use std::fmt;

/// One invocation of a compute shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Invocation {
    /// Its `global-invocation-id`.
    pub global: [u32; 3],
    /// Its `workgroup-id`.
    pub workgroup: [u32; 3],
    /// Its `local-invocation-id`.
    pub local: [u32; 3],
}

/// What an [`Access`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AccessKind {
    /// A plain read.
    Read,
    /// A plain write.
    Write,
    /// An atomic that only reads: a load, or a compare-and-swap that fails.
    AtomicRead,
    /// An atomic that writes, even if the value stays the same.
    AtomicWrite,
}

/// One invocation's use of a place.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Access {
    /// What it does.
    pub kind: AccessKind,
    /// The form that does it.
    pub location: Location,
    /// The invocation that does it.
    pub invocation: Invocation,
}

/// Two accesses to one place with nothing to order them.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct Race {
    /// The shader's name.
    pub shader: String,
    /// The buffer, image or shared variable, in upper case. A shared struct's field follows a dot.
    pub variable: String,
    /// The element's index, counted by rows.
    pub element: u64,
    /// For an image, the texel's coordinates.
    pub texel: Option<[u32; 3]>,
    /// The accesses, in the order that they happened to run.
    pub accesses: [Access; 2],
    /// What would order them.
    pub advice: String,
}

/// An access out of range: under `(safety 0)`, or any with
/// [`strict_ranges`](crate::HostOptions::strict_ranges).
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct OutOfRange {
    /// The shader's name.
    pub shader: String,
    /// The buffer, image or other variable, in upper case.
    pub variable: String,
    /// The index that is out of range, along its own axis. A negative one reads as unsigned. Under
    /// `(safety 0)` it is the element's index, counted by rows.
    pub element: u64,
    /// What that had to be below.
    pub length: u64,
    /// The access.
    pub access: Access,
    /// Whether a range check makes the access harmless, which is so except under `(safety 0)`.
    pub is_guarded: bool,
}

/// A loop that can never end, or does not end within its budget.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct Stuck {
    /// The shader's name.
    pub shader: String,
    /// The outermost loop that was still going round.
    pub location: Location,
    /// An invocation in it.
    pub invocation: Invocation,
    /// The [budget](crate::HostOptions::loop_budget) that it had.
    pub budget: u64,
    /// Whether the checked device proved that it can never end, so that no budget would do.
    pub is_endless: bool,
    /// Whether the loop reads a buffer by an atomic, and there is another workgroup to change it.
    pub(crate) may_wait_for_workgroup: bool,
}

/// The use of a value that each device may choose for itself.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "shader `{shader}` {usage} an unspecified value\n  {location}\n  in {invocation}\n\
     The value comes from {cause}:\n  {origin}"
)]
#[non_exhaustive]
pub struct Unspecified {
    /// The shader's name.
    pub shader: String,
    /// What it does with the value, such as "branches on".
    pub usage: &'static str,
    /// The form that uses it. For a branch or a computation, it is the last access, loop or float
    /// function before that.
    pub location: Location,
    /// The invocation that uses it.
    pub invocation: Invocation,
    /// Why the value is unspecified.
    pub cause: &'static str,
    /// The form that gave it.
    pub origin: Location,
}

/// Something that SPIR-V leaves undefined. clsl's compiler should never let a shader do it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "shader `{shader}` {problem}, which SPIR-V leaves undefined\n  at or after {location}\n  in {invocation}\n\
     This is a fault in clsl's compiler: please report it."
)]
#[non_exhaustive]
pub struct Undefined {
    /// The shader's name.
    pub shader: String,
    /// What it does.
    pub problem: String,
    /// The form that does it, or the last access, loop or float function before that.
    pub location: Location,
    /// An invocation that does it.
    pub invocation: Invocation,
}

impl fmt::Display for Invocation {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let [global, workgroup, local] =
            [self.global, self.workgroup, self.local].map(<(u32, u32, u32)>::from);
        write!(formatter, "invocation {global:?}, which is {local:?} of workgroup {workgroup:?}")
    }
}

impl fmt::Display for Access {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let kind = match self.kind {
            AccessKind::Read => "a read",
            AccessKind::Write => "a write",
            AccessKind::AtomicRead => "an atomic read",
            AccessKind::AtomicWrite => "an atomic write",
        };
        write!(formatter, "  {kind} by {}\n    in {}", self.location, self.invocation)
    }
}

impl fmt::Display for OutOfRange {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let OutOfRange { shader, variable, element, length, access, is_guarded } = self;
        write!(formatter, "shader `{shader}` reaches element {element} ")?;
        let signed =
            u32::try_from(*element).map_or(element.cast_signed(), |word| word.cast_signed().into());
        if signed < 0 {
            write!(formatter, "(or {signed}, if the index is signed) ")?;
        }
        match is_guarded {
            true => write!(
                formatter,
                "of {variable}, on an axis whose length is {length}\n{access}\n\
                 Without `strict_ranges`, such a read gives zero and such a write does nothing."
            ),
            false => write!(
                formatter,
                "of {variable}, whose length is {length}\n{access}\nUnder (SAFETY 0) nothing checks the range."
            ),
        }
    }
}

impl fmt::Display for Stuck {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Stuck { shader, location, invocation, budget, is_endless, may_wait_for_workgroup } =
            self;
        let rule = match may_wait_for_workgroup {
            true => " A workgroup may wait only for one that has started.",
            false => "",
        };
        let (verdict, advice) = match is_endless {
            true => (
                "can never end, and was stopped short of",
                "Nothing that is running can change its test.",
            ),
            false => {
                ("does not end within", "If it is only long, raise `HostOptions::loop_budget`.")
            }
        };
        write!(
            formatter,
            "shader `{shader}` is stuck: a loop {verdict} the budget of {budget} turns\n  {location}\n  \
             in {invocation}\n{advice}{rule}"
        )
    }
}

impl fmt::Display for Race {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Race { shader, variable, element, texel, accesses: [first, second], advice } = self;
        let place = match texel {
            Some([x, y, z]) => format!("texel ({x}, {y}, {z})"),
            None => format!("element {element}"),
        };
        write!(
            formatter,
            "shader `{shader}` has a race on {place} of {variable}\n{first}\n{second}\n{advice}"
        )
    }
}
