//! The names that a user gives to stretches of work, for profiles and debuggers.

use std::cell::RefCell;
use std::sync::Arc;

/// The labels around some work, the outermost first.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Labels(Option<Arc<[Arc<str>]>>);

thread_local! {
    static CURRENT: RefCell<Labels> = const { RefCell::new(Labels(None)) };
}

/// Gives this thread its earlier labels back when dropped.
struct Restore(Labels);

impl Labels {
    /// Those around the work that this thread queues now.
    pub fn current() -> Labels {
        CURRENT.try_with(|current| current.borrow().clone()).unwrap_or_default()
    }

    pub fn one(name: &str) -> Labels {
        Labels(Some(Arc::new([name.into()])))
    }

    pub fn names(&self) -> &[Arc<str>] {
        self.0.as_deref().unwrap_or_default()
    }

    /// These, with `inner` inside them.
    pub fn around(&self, inner: &Labels) -> Labels {
        match (&self.0, &inner.0) {
            (Some(outer), Some(inner)) => {
                Labels(Some(outer.iter().chain(inner.iter()).cloned().collect()))
            }
            (outer, inner) => Labels(outer.as_ref().or(inner.as_ref()).cloned()),
        }
    }

    /// Calls `work` with these as this thread's labels.
    pub fn apply<T>(self, work: impl FnOnce() -> T) -> T {
        let _restore = Restore(swap(self));
        work()
    }

    /// How many labels to leave, and which to enter, to go from these to `next`.
    #[cfg(any(feature = "wgpu", all(feature = "vulkan", not(target_family = "wasm"))))]
    pub fn way_to<'a>(&self, next: &'a Labels) -> (usize, &'a [Arc<str>]) {
        let (from, to) = (self.names(), next.names());
        let shared = from.iter().zip(to).take_while(|(a, b)| a == b).count();
        (from.len() - shared, &to[shared..])
    }
}

fn swap(labels: Labels) -> Labels {
    CURRENT.try_with(|current| current.replace(labels)).unwrap_or_default()
}

impl Drop for Restore {
    fn drop(&mut self) {
        swap(std::mem::take(&mut self.0));
    }
}
