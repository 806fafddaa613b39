//! Keeps each vertex shader as it has been fitted to a fragment shader's inputs.

use crate::common::{Error, Result, lock};
use clsl_ir::Program;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};

/// By the addresses of the two.
#[derive(Default)]
pub(crate) struct Links(Mutex<HashMap<[usize; 2], Link>>);

struct Link {
    /// They keep the addresses from being used again, and say when the link can go.
    given: [Weak<Program>; 2],
    /// `None` if the vertex shader will do as it is.
    fitted: Option<Arc<Program>>,
}

impl Links {
    /// What to run for `vertex`, when it is drawn with `fragment`.
    pub fn fit(&self, vertex: &Arc<Program>, fragment: &Arc<Program>) -> Result<Arc<Program>> {
        let (key, mut links) = ([vertex, fragment].map(|it| Arc::as_ptr(it).addr()), lock(&self.0));
        if !links.contains_key(&key) {
            let fitted = clsl_ir::link(vertex, fragment).map_err(|input| {
                let (vertex, fragment) = (&vertex.name, &fragment.name);
                Error::invalid(format!(
                    "shader `{vertex}` gives no `{input}` for shader `{fragment}`"
                ))
            })?;
            links.retain(|_, link| link.given.iter().all(|it| it.strong_count() > 0));
            let given = [vertex, fragment].map(Arc::downgrade);
            links.insert(key, Link { given, fitted: fitted.map(Arc::new) });
        }
        Ok(links[&key].fitted.as_ref().unwrap_or(vertex).clone())
    }
}
