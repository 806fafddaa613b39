//! Where one shader's present code is kept.

use super::report::Report;
use clsl_ir::Program;
use clsl_runtime::__private::Embedded;
use std::sync::{PoisonError, RwLock};

/// Where a shader was written, and as what, when the program was built.
pub struct Written {
    /// The absolute path of the file of Rust that calls the macro.
    pub file: &'static str,
    /// The line of the call's name.
    pub line: usize,
    /// The name of the library, or of a lone shader.
    pub call: &'static str,
    /// The shader's name, in upper case.
    pub shader: &'static str,
    /// All that its Rust items rest on.
    pub interface: &'static str,
}

pub struct Slot {
    pub written: Written,
    pub built: &'static Embedded,
    present: RwLock<&'static Embedded>,
}

impl Slot {
    pub const fn new(built: &'static Embedded, written: Written) -> Slot {
        Slot { written, built, present: RwLock::new(built) }
    }

    /// Its program's name.
    pub fn name(&self) -> &'static str {
        self.built.get().map_or(self.written.shader, |program| &program.name)
    }

    pub fn get(&self) -> &'static Embedded {
        *self.present.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// Older code is never freed, since another thread may be dispatching it, and a device may go back to it.
    pub fn replace(&self, program: Program) {
        let new = Embedded::replacing(self.get(), program, |program, error| {
            let (kept, messages) = (vec![program.name.clone()], vec![format!("error: {error}")]);
            Report { kept, messages, ..Report::default() }.send()
        });
        *self.present.write().unwrap_or_else(PoisonError::into_inner) = Box::leak(Box::new(new));
    }
}
