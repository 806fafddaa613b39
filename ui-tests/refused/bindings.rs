use clsl::{Buffer, Covering, Device, Result};

clsl::define_shader! {
    copy (:compute)
        (&uniform (input (:array :uint) :storage :read)
                  (output (:array :uint) :storage :read-write))
      (barrier)
      (setf (aref output (local-invocation-index)) (aref input 0))
}

fn wrong_element(device: &Device, input: &Buffer<f32>, output: &mut Buffer<u32>) -> Result<()> {
    device.dispatch(Covering(1), Copy { input, output })
}

fn missing_binding(device: &Device, input: &Buffer<u32>) -> Result<()> {
    device.dispatch(Covering(1), Copy { input })
}

fn shared_output(device: &Device, input: &Buffer<u32>, output: &Buffer<u32>) -> Result<()> {
    device.dispatch(Covering(1), Copy { input, output })
}

fn part_of_a_workgroup(device: &Device, shader: Copy) -> Result<()> {
    device.dispatch(clsl::Invocations(1), shader)
}

fn main() {}
