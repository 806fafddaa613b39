//! Blending, in each format that has four channels.

use super::*;
use clsl::{Blend, Rgba8, Rgba16f, define_shader, f16};

const BACKGROUND: Color = [0.2, 0.4, 0.0, 0.6];
const LAYERS: [Color; 3] = [[0.5, 0.0, 0.25, 0.5], [0.0, 0.25, 0.5, 0.25], [0.125, 0.0, 0.0, 0.75]];

define_shader! {
    layer (:vertex :use (common)) ((color :vec4 :per :instance))
      (values (vec4 (- (* 2.0 (screen-corner (vertex-index))) 1.0) 0 1) color)
}

define_shader! { tint (:fragment) ((color :vec4)) color }

fn expected(blend: Blend, most: f32) -> Vec<Color> {
    let join = |old: Color, new: Color| {
        let channel = |i: usize| match blend {
            Blend::Add => new[i] + old[i],
            Blend::Alpha if i < 3 => new[i] * new[3] + old[i] * (1.0 - new[3]),
            Blend::Alpha | Blend::Premultiplied => new[i] + old[i] * (1.0 - new[3]),
            _ => new[i],
        };
        std::array::from_fn(|i| channel(i).min(most))
    };
    picture(|_| LAYERS.into_iter().fold(BACKGROUND, join))
}

#[test]
fn each_blend_follows_its_formula_in_the_order_of_the_shapes() {
    on_drivers(|device| {
        let color = &device.upload(&LAYERS)?;
        macro_rules! drawn {
            ($format:ty, $blend:expr, $channel:expr) => {{
                let mut image = device.image::<$format>(SIZE)?;
                let canvas = image.canvas().clear(BACKGROUND).blend($blend);
                let layers = Topology::Triangles.vertices(3).instances(LAYERS.len());
                device.draw(layers, canvas, Layer { color }, Tint {})?;
                image.read()?.iter().map(|texel| texel.map($channel)).collect::<Vec<Color>>()
            }};
        }
        for blend in [Blend::Replace, Blend::Add, Blend::Alpha, Blend::Premultiplied] {
            let unbounded = expected(blend, f32::INFINITY);
            assert_close(&drawn!(Rgba32f, blend, f32::from), &unbounded, 1e-5);
            assert_close(&drawn!(Rgba16f, blend, f16::to_f32), &unbounded, 4e-3);
            let bytes = drawn!(Rgba8, blend, |byte| f32::from(byte) / 255.0);
            assert_close(&bytes, &expected(blend, 1.0), 2.0 / 255.0);
        }
        Ok(())
    });
}
