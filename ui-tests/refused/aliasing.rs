use clsl::{Buffer, Covering, Device, Result};

clsl::define_shader! {
    copy (:compute)
        (&uniform (input (:array :uint) :storage :read)
                  (output (:array :uint) :storage :read-write))
      (barrier)
      (setf (aref output (local-invocation-index)) (aref input 0))
}

fn one_buffer_twice(device: &Device, mut buffer: Buffer<u32>) -> Result<()> {
    device.dispatch(Covering(1), Copy { input: &buffer, output: &mut buffer })
}

fn a_view_and_its_buffer(device: &Device, mut buffer: Buffer<u32>) -> Result<()> {
    let view = buffer.slice(0..1)?;
    device.dispatch(Covering(1), Copy { input: &view, output: &mut buffer })
}

/// Bounded as `std::mem::swap` is, whose source only some toolchains can show.
fn swap<T>(_: &mut T, _: &mut T) {}

fn a_view_swapped_out_of_its_borrow(mut buffer: Buffer<u32>, mut other: Buffer<u32>) -> Result<()> {
    let mut view = buffer.slice_mut(0..1)?;
    swap(&mut *view, &mut *other);
    Ok(())
}

fn main() {}
