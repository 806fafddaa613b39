clsl::define_shader! {
    scale (:compute :generic ((element :float :half :int)))
        (&uniform (numbers (:array element) :storage :read-write) (factor element))
      (let ((i (x (global-invocation-id))))
        (setf (aref numbers i) (* factor (aref numbers i))))
}

fn main() -> clsl::Result<()> {
    let device = clsl::Device::host()?;
    let mut numbers = device.upload(&[1u8])?;
    device.dispatch(clsl::Covering(1), Scale { numbers: &mut numbers, factor: 2 })
}
