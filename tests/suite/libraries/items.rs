//! The structs and constants of a library, as Rust sees them.

use crate::support::on_every_device;
use clsl::{Covering, Shader, define_library, define_shader, f16};

define_library! {
    things
    (defconstant +small+ -3)
    (defconstant +large+ #x80000000)
    (defconstant +huge+ (- (ash 1 40)))
    (defconstant +third+ (/ 1 3))
    (defconstant +exact+ 0.1d0)
    (defconstant +tiny+ (the :int8 -128))
    (defconstant +half+ (the :half 1.5))
    (defconstant +endless+ (- infinity))
    (defconstant +yes+ t)
    (defconstant +up+ (vec3 0 1 -2))
    (defconstant +primes+ #(2 3 5))
    (defconstant +mixtures+ #((make-mixed :flag 1 :weight 2 :type 3) (make-mixed :type 4)))
    (defstruct mixed (flag :uint8) (weight :double) (type :int16))
}

#[test]
fn constants_have_their_rust_types() {
    use things::*;
    assert_eq!((SMALL, LARGE, HUGE, TINY), (-3i32, 1u32 << 31, -(1i64 << 40), i8::MIN));
    assert_eq!((THIRD, EXACT, ENDLESS), (1f32 / 3.0, 0.1f64, f32::NEG_INFINITY));
    assert_eq!((HALF, YES), (f16::from_f32(1.5), true));
    assert_eq!((UP, PRIMES), ([0f32, 1.0, -2.0], [2i32, 3, 5]));
    assert_eq!(MIXTURES, [Mixed::new(1, 2.0, 3), Mixed::new(0, 0.0, 4)]);
}

#[test]
fn padding_is_hidden() {
    let mixed = things::Mixed { flag: 1, r#type: -2, ..Default::default() };
    assert_eq!(format!("{mixed:?}"), "Mixed { flag: 1, weight: 0.0, type: -2 }");
    let mut bytes: [u8; 24] = bytemuck::cast(mixed);
    bytes[1..8].fill(0xAA);
    bytes[18..].fill(0xAA);
    assert_eq!(bytemuck::cast::<_, things::Mixed>(bytes), mixed);
}

#[test]
fn fields_may_be_named_as_rusts_keywords() {
    define_shader! {
        #[derive(Debug)]
        pub(crate) (define-shader unsafe-sum (:compute :workgroup-size (1))
                       (&uniform (in :int) (self :int) (is-on? :bool) (out :int :storage :read-write))
                     /// A doc comment in a body is a comment.
                     (when is-on? (setf out (+ in self))))
    }
    assert_eq!(UnsafeSum::NAME, "unsafe-sum");
    on_every_device(|device| {
        let mut out = device.zeros(1)?;
        device
            .dispatch(Covering(1), UnsafeSum { r#in: 1, self_: 2, is_on: true, out: &mut out })?;
        assert_eq!(out.read()?, [3]);
        Ok(())
    });
}

#[test]
fn a_cfg_covers_every_item() {
    define_library! { #[cfg(not(test))] chosen (defconstant +n+ 1) }
    define_library! { #[cfg(test)] chosen (defconstant +n+ 2) }
    define_shader! { #[cfg(not(test))] only (:compute) (&uniform (a :int)) }
    define_shader! { #[cfg(test)] only (:compute) (&uniform (b :uint)) }
    assert_eq!(Only { b: chosen::N as u32 }.uniform_bytes(), 2u32.to_ne_bytes());
}
