//! How deep and how large one definition has grown, against the limits.

use crate::{Form, limits, macros};

pub struct Budget {
    depth: usize,
    /// The forms that have been entered, with every call and macro expanded.
    forms: usize,
    macro_steps: u64,
}

impl Default for Budget {
    fn default() -> Budget {
        Budget { depth: 0, forms: 0, macro_steps: macros::MAX_STEPS }
    }
}

impl Budget {
    /// Goes down into `form`, or says which limit forbids that. `instructions` have been made so far.
    pub fn enter(&mut self, form: &Form, instructions: usize) -> Result<(), String> {
        self.forms += 1;
        if self.depth >= limits::DEPTH {
            return Err(too_deep(form));
        }
        if self.forms + instructions > limits::EXPANSION {
            return Err(format!(
                "with every call and macro expanded in place, it has more than {} parts. Use a loop where it repeats itself.",
                limits::EXPANSION
            ));
        }
        self.depth += 1;
        Ok(())
    }

    pub fn leave(&mut self) {
        self.depth -= 1;
    }

    pub fn macro_steps(&self) -> u64 {
        self.macro_steps
    }

    /// After an expansion that ended with `steps` left. One that it led to may have left fewer.
    pub fn leave_macro_steps(&mut self, steps: u64) {
        self.macro_steps = self.macro_steps.min(steps);
    }

    /// Whether a limit on time has been reached, and not only one on shape.
    pub fn is_spent(&self, instructions: usize) -> bool {
        self.forms + instructions > limits::EXPANSION || self.macro_steps == 0
    }
}

fn too_deep(form: &Form) -> String {
    match &form.made_by {
        Some(name) => format!(
            "the macro {name} is still expanding {} levels down. Does its expansion always call it again?",
            limits::DEPTH
        ),
        None => format!(
            "forms, calls and macros nest more than {} deep here. Does a function reach itself through one that it is passed?",
            limits::DEPTH
        ),
    }
}
