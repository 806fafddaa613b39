//! How deep and how large one definition has grown, against the limits.

use crate::{Form, limits, macros};

pub struct Budget {
    depth: usize,
    /// The forms that have been entered, with every call and macro expanded.
    forms: usize,
    macro_steps: u64,
    /// How many of the instructions that have been made are not charged here.
    uncharged: usize,
}

impl Default for Budget {
    fn default() -> Budget {
        Budget { depth: 0, forms: 0, macro_steps: macros::MAX_STEPS, uncharged: 0 }
    }
}

impl Budget {
    /// Goes down into `form`, or says which limit forbids that. `instructions` have been made so far.
    pub fn enter(&mut self, form: &Form, instructions: usize) -> Result<(), String> {
        self.forms += 1;
        if self.depth >= limits::DEPTH {
            return Err(too_deep(form));
        }
        if self.parts(instructions) > limits::EXPANSION {
            return Err(format!(
                "with every call and macro expanded in place, it has more than {} parts. Use a loop where it repeats itself.",
                limits::EXPANSION
            ));
        }
        self.depth += 1;
        Ok(())
    }

    fn parts(&self, instructions: usize) -> usize {
        self.forms + instructions - self.uncharged
    }

    /// Begins work that has limits of its own, but for the one on depth. Gives the budget to resume.
    pub fn set_aside(&mut self, instructions: usize) -> (Budget, usize) {
        let own = Budget { depth: self.depth, uncharged: instructions, ..Budget::default() };
        (std::mem::replace(self, own), instructions)
    }

    /// Ends that work, at no cost to the budget that was set aside unless it `is_charged`.
    pub fn resume(
        &mut self,
        (outer, before): (Budget, usize),
        instructions: usize,
        is_charged: bool,
    ) {
        let own = std::mem::replace(self, outer);
        self.uncharged += instructions - before;
        if is_charged {
            self.forms += own.parts(instructions);
            self.macro_steps = self.macro_steps.saturating_sub(macros::MAX_STEPS - own.macro_steps);
        }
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
        self.parts(instructions) > limits::EXPANSION || self.macro_steps == 0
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
