use crate::api::device::Device;
use crate::api::shader::{Shader, arguments_of};
use crate::api::size::DispatchSize;
use crate::common::Result;

impl Device {
    /// Queues `shader`, to run after all the work queued so far.
    ///
    /// A size of 0 runs nothing. A size past the device's limit on workgroups is split, unseen by the
    /// shader; only ids past `u32` are refused. A pipeline is built the first time that a shader
    /// meets a set of constants.
    pub fn dispatch<S: Shader>(&self, size: impl DispatchSize<S>, shader: S) -> Result<()> {
        let arguments = arguments_of(&shader);
        self.engine().dispatch(size.request(), self.program_for::<S>(&arguments)?, &arguments)
    }
}
