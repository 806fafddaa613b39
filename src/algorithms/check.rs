//! What is refused before any work is queued, so that a failed call changes nothing.

use crate::{Device, Error, Result, Shaped, Slice};

/// A buffer, with what messages call it.
pub type Named<'a, T> = (&'a str, &'a Slice<T>);

pub fn same_device<A, B>(call: &str, (a_name, a): Named<A>, (b_name, b): Named<B>) -> Result<()> {
    devices(call, (a_name, a.device()), (b_name, b.device()))
}

pub fn devices(
    call: &str,
    (a_name, a): (&str, &Device),
    (b_name, b): (&str, &Device),
) -> Result<()> {
    if a == b {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "`{call}` was given `{a_name}` and `{b_name}` on different devices"
    )))
}

/// Refuses two matrices unless they have one device and one shape.
pub fn same_shape<A, B>(
    call: &str,
    (a_name, a): (&str, &Shaped<A, 2>),
    (b_name, b): (&str, &Shaped<B, 2>),
) -> Result<()> {
    devices(call, (a_name, a.device()), (b_name, b.device()))?;
    let (needed, actual) = (a.shape(), b.shape());
    if actual == needed {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "`{call}` needs `{b_name}` to have the shape {needed:?}, as `{a_name}` has, but it has the shape {actual:?}"
    )))
}

/// Refuses two buffers unless they have one device and one length.
pub fn alike<A, B>(call: &str, first: Named<A>, second: Named<B>) -> Result<()> {
    same_device(call, first, second)?;
    length(call, second, first.1.len(), &format!("as `{}` has", first.0))
}

pub fn length<T>(call: &str, (name, buffer): Named<T>, needed: usize, why: &str) -> Result<()> {
    let actual = buffer.len();
    if actual == needed {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "`{call}` needs `{name}` to have length {needed}, {why}, but it has length {actual}"
    )))
}
