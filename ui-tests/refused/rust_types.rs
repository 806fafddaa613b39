use clsl::{Covering, Device};

clsl::define_shader! {
    (defstruct particle (position :vec3))
    own-struct (:compute) (&uniform (particles (:array particle) :storage :read-write))
}

clsl::define_shader! { flags (:compute) (&uniform (flags (:array :bool) :storage :read-write)) }

clsl::define_library! {
    hits
    (defstruct hit (found :bool))
    (define-shader find (:compute) (&uniform (hits (:array hit) :storage :read-write)))
}

fn main() -> clsl::Result<()> {
    let device = Device::host()?;
    let mut flags = device.upload(&[0u32])?;
    device.dispatch(Covering(1), Flags { flags: &mut flags })
}
