use super::faults::{OutOfRange, Race, Stuck, Undefined, Unspecified};
use super::findings::Assertion;
use clsl_ir::Features;

/// The result of a call on a device.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed, or what went wrong in a shader.
///
/// A call that fails leaves every buffer as it was. What goes wrong while a shader runs is
/// *deferred*: it comes once, from the next `read` of a buffer or image that the dispatch could
/// write, or else from [`Device::finish`](crate::Device::finish), and the device stays usable.
#[derive(Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No device of the kind asked for can be used.
    #[error("{reason}")]
    #[non_exhaustive]
    NoDevice {
        /// What was looked for, and what to install or set.
        reason: String,
    },
    /// There is no display to open a window on, or a window's surface has gone.
    #[error("{reason}")]
    #[non_exhaustive]
    NoDisplay {
        /// What is missing.
        reason: String,
    },
    /// A shader needs what the device lacks.
    #[error("shader `{shader}` needs {}, which {device} lacks{}", flag_names(.missing.iter_names()), advice(*.missing))]
    #[non_exhaustive]
    MissingFeature {
        /// The shader's name.
        shader: String,
        /// The device's name.
        device: String,
        /// What it lacks.
        missing: Features,
    },
    /// A limit was passed. For [`Indirect`](crate::Indirect) counts this is deferred.
    #[error("{subject} is {}{asked}, past the limit of {allowed} ({limit})", if *asked == u64::MAX { "at least " } else { "" })]
    #[non_exhaustive]
    Limit {
        /// What is too large.
        subject: String,
        /// The limit's name: a field of [`Limits`](crate::Limits), where it is one.
        limit: &'static str,
        /// The amount asked for, or `u64::MAX` if it is more.
        asked: u64,
        /// The most allowed.
        allowed: u64,
    },
    /// A shader cannot run with the values given for its `&constant`s.
    #[error("shader `{shader}` cannot run with these constants: {reason}")]
    #[non_exhaustive]
    Constants {
        /// The shader's name.
        shader: String,
        /// What the values lead to.
        reason: String,
    },
    /// A buffer or image belongs to another device.
    #[error("{subject} belongs to another device")]
    #[non_exhaustive]
    WrongDevice {
        /// The binding or argument.
        subject: String,
    },
    /// A buffer or slice has the wrong number of elements.
    #[error("{subject} has length {actual}, but length {expected} is needed")]
    #[non_exhaustive]
    Length {
        /// The binding or argument.
        subject: String,
        /// The length needed.
        expected: usize,
        /// The length given.
        actual: usize,
    },
    /// A view would reach outside its buffer, or end before it starts.
    #[error("{start}..{end} is not a range within a buffer of length {len}")]
    #[non_exhaustive]
    Range {
        /// The first element asked for.
        start: usize,
        /// The element after the last.
        end: usize,
        /// The buffer's length.
        len: usize,
    },
    /// A buffer's bytes cannot be seen as another element type.
    #[error("cannot view the buffer as elements of `{to}`: {reason}")]
    #[non_exhaustive]
    Cast {
        /// The element type asked for.
        to: &'static str,
        /// The size or alignment that stands in the way.
        reason: String,
    },
    /// An argument makes no sense, or asks what this device cannot do.
    #[error("{reason}")]
    #[non_exhaustive]
    Invalid {
        /// Which argument, and why.
        reason: String,
    },
    /// The device's memory or the host's ran out.
    #[error("out of memory for {subject}")]
    #[non_exhaustive]
    OutOfMemory {
        /// What needed it.
        subject: String,
    },
    /// The driver gave up the device, and its buffers with it. Make a new device.
    #[error(
        "{device} was lost: a shader may have run for too long, or the driver or the card failed"
    )]
    #[non_exhaustive]
    DeviceLost {
        /// The device's name.
        device: String,
    },
    /// The driver failed in some other way.
    #[error("the driver failed on {subject}: {reason}")]
    #[non_exhaustive]
    Driver {
        /// What it was asked for.
        subject: String,
        /// What it said.
        reason: String,
    },
    /// An `assert` failed. This is deferred.
    #[error(transparent)]
    Assertion(Box<Assertion>),
    /// The checked device found a race. This is deferred.
    #[error(transparent)]
    Race(Box<Race>),
    /// A loop did not end within the checked device's budget. This is deferred.
    #[error(transparent)]
    Stuck(Box<Stuck>),
    /// The checked device found an access out of range under `(safety 0)`. This is deferred.
    #[error(transparent)]
    OutOfRange(Box<OutOfRange>),
    /// The checked device found the use of an unspecified value. This is deferred.
    #[error(transparent)]
    Unspecified(Box<Unspecified>),
    /// The checked device found something that SPIR-V leaves undefined. This is deferred.
    #[error(transparent)]
    Undefined(Box<Undefined>),
}

impl Error {
    /// An [`Error::Invalid`], for code that builds on clsl and checks its own arguments.
    pub fn invalid(reason: impl Into<String>) -> Error {
        Error::Invalid { reason: reason.into() }
    }
}

/// The same text as `Display`, since that is what `unwrap` and a failed `main` print.
impl std::fmt::Debug for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        std::fmt::Display::fmt(self, formatter)
    }
}

/// Follows a sentence about a device that lacks [`Features::GRAPHICS`].
pub(crate) const NO_DRAWING: &str = ": neither the host nor a device from `without_graphics()` \
                                     rasterises. Draw on a GPU from `Device::new()`, or on \
                                     `Device::vulkan()`, for which a software driver will do";

fn advice(missing: Features) -> &'static str {
    if missing.contains(Features::GRAPHICS) { NO_DRAWING } else { "" }
}

/// Joins the names of some flags, as their `iter_names` gives them.
pub(crate) fn flag_names<T>(flags: impl Iterator<Item = (&'static str, T)>) -> String {
    flags.map(|(name, _)| name).collect::<Vec<_>>().join(" and ")
}

/// The names of the axes, for messages.
pub(crate) const AXES: [&str; 3] = ["x", "y", "z"];

/// Refuses `asked` if it is more than `allowed`.
pub(crate) fn check_limit(
    asked: u64,
    allowed: impl Into<u64>,
    limit: &'static str,
    subject: impl FnOnce() -> String,
) -> Result<()> {
    let allowed = allowed.into();
    if asked <= allowed {
        return Ok(());
    }
    Err(Error::Limit { subject: subject(), limit, asked, allowed })
}

/// Refuses `actual` if it is not `expected`.
pub fn check_length(
    actual: usize,
    expected: usize,
    subject: impl FnOnce() -> String,
) -> Result<()> {
    if actual == expected {
        return Ok(());
    }
    Err(Error::Length { subject: subject(), expected, actual })
}
