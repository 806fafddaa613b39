//! Varyings that are a struct, matched by name, and flat or not.

use super::*;
use clsl::define_library;

define_library! {
    named
    (:use common)
    (defstruct surface (point :vec2) (corner :float) (number :uint) (unused :vec4))
    (defstruct wanted (corner :float) (point :vec2))

    (define-shader place (:vertex) ()
      (let ((point (screen-corner (vertex-index))))
        (values (vec4 (- (* 2.0 point) 1.0) 0 1)
                (make-surface :point point :corner (+ 5.0 (float (vertex-index))) :number (+ 7 (vertex-index))
                              :unused (vec4 9)))))

    (define-shader whole (:fragment) ((given surface))
      (with-slots (point corner number) given
        (vec4 point corner (float number))))

    (define-shader a-few (:fragment) ((number :uint) (corner :float :flat))
      (vec4 0 0 corner (float number)))

    (define-shader another-struct (:fragment) ((given wanted :flat (corner)))
      (vec4 (wanted-point given) (wanted-corner given) 0))

    (define-shader all-flat (:fragment) ((given wanted :flat))
      (vec4 (wanted-point given) (wanted-corner given) 0))

    (define-shader in-order (:fragment) ((anything :vec2 :flat))
      (vec4 anything 1 1))
}

#[test]
fn a_fragment_shader_takes_any_of_the_slots_in_any_order_flat_or_not() {
    on_drivers(|device| {
        let (mut image, screen) = (device.image::<Rgba32f>(SIZE)?, Topology::Triangles.vertices(3));
        macro_rules! check {
            ($vertex:expr, $fragment:expr, $expected:expr) => {
                device.draw(screen, image.canvas(), $vertex, $fragment)?;
                assert_close(
                    &image.read()?,
                    &picture(|pixel| $expected(pixel.map(|it| it / SIDE as f32))),
                    1e-4,
                );
            };
        }
        check!(named::Place {}, named::Whole {}, |[u, v]: Point| [u, v, 5.0 + 0.5 * u + v, 7.0]);
        check!(named::Place {}, named::AFew {}, |_| [0.0, 0.0, 5.0, 7.0]);
        check!(named::Place {}, named::AnotherStruct {}, |[u, v]: Point| [u, v, 5.0, 0.0]);
        check!(named::Place {}, named::AllFlat {}, |_| [0.0, 0.0, 5.0, 0.0]);
        check!(named::Place {}, common::Paint { color: [3.0; 4] }, |_| [3.0; 4]);
        check!(common::Screen {}, named::InOrder {}, |_| [0.0, 0.0, 1.0, 1.0]);
        Ok(())
    });
}
