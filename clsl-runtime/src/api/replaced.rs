//! Shaders whose code hot reload has replaced.

use crate::api::device::Device;
use crate::api::shader::{Embedded, Replaced, Shader, program_in};
use crate::common::{Error, Result};
use crate::plan::arguments::RawArguments;
use clsl_ir::Program;
use std::sync::{Arc, Once};

impl Embedded {
    /// Code that takes the place of `earlier`. `tell` hears, once, that a device cannot run it.
    pub fn replacing(
        earlier: &'static Embedded,
        program: Program,
        tell: fn(&Program, &Error),
    ) -> Embedded {
        let replaces = Some(Replaced { earlier, tell, told: Once::new() });
        Embedded { program: Some(Arc::new(program)).into(), replaces, ..Embedded::new(&[]) }
    }
}

impl Device {
    /// What to run for `S`: its latest code that has the features and the room that it needs here.
    pub(crate) fn program_for<S: Shader>(
        &self,
        arguments: &RawArguments,
    ) -> Result<&'static Arc<Program>> {
        let embedded = S::__program();
        let latest = program_in::<S>(embedded)?;
        let Some(replaced) = &embedded.replaces else { return Ok(latest) };
        let fit = |program| {
            self.engine().kernels.specialize(
                self.backend(),
                self.info(),
                program,
                &arguments.specialization(program),
            )
        };
        let Err(error) = fit(latest) else { return Ok(latest) };
        let earlier = std::iter::successors(Some(replaced), |it| it.earlier.replaces.as_ref());
        let Some(good) = earlier.filter_map(|it| it.earlier.get()).find(|it| fit(it).is_ok())
        else {
            return Err(error);
        };
        replaced.told.call_once(|| (replaced.tell)(latest, &error));
        Ok(good)
    }
}
