//! What is refused before any work is queued, so that a failed call changes nothing.

use crate::{Error, Result, Slice};

/// A buffer, with what messages call it.
pub type Named<'a, T> = (&'a str, &'a Slice<T>);

pub fn same_device<A, B>(call: &str, (a_name, a): Named<A>, (b_name, b): Named<B>) -> Result<()> {
    if a.device() == b.device() {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "`{call}` was given `{a_name}` and `{b_name}` on different devices"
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
