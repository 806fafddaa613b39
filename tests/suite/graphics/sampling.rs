//! Textures, under each filter and wrap.

use super::*;
use clsl::{Filter, Image, Rgba8, Wrap, define_shader};

const WIDTH: usize = 4;
const HEIGHT: usize = 2;

fn texels() -> [[u8; 4]; WIDTH * HEIGHT] {
    let mut random = fastrand::Rng::with_seed(5);
    std::array::from_fn(|_| random.u32(..).to_le_bytes())
}

fn source(device: &Device) -> Result<Image<Rgba8>> {
    let mut image = device.image([WIDTH, HEIGHT])?;
    image.write(&texels())?;
    Ok(image)
}

fn wrapped(index: f32, length: usize, wrap: Wrap) -> usize {
    let (index, length) = (index.floor() as i32, length as i32);
    let in_pair = index.rem_euclid(2 * length);
    (match wrap {
        Wrap::Clamp => index.clamp(0, length - 1),
        Wrap::Repeat => index.rem_euclid(length),
        _ => in_pair.min(2 * length - 1 - in_pair),
    }) as usize
}

fn sampled([u, v]: Point, filter: Filter, wrap: Wrap) -> Color {
    let texel = |x, y| {
        let index = wrapped(y, HEIGHT, wrap) * WIDTH + wrapped(x, WIDTH, wrap);
        texels()[index].map(|byte| f32::from(byte) / 255.0)
    };
    let (x, y) = (u * WIDTH as f32, v * HEIGHT as f32);
    if filter == Filter::Nearest {
        return texel(x, y);
    }
    let mix = |a: Color, b: Color, at: f32| {
        std::array::from_fn(|i| a[i] + (b[i] - a[i]) * (at - 0.5).rem_euclid(1.0))
    };
    let row = |y| mix(texel(x - 0.5, y), texel(x + 0.5, y), x);
    mix(row(y - 0.5), row(y + 0.5), y)
}

#[test]
fn each_filter_and_wrap_gives_its_texels() {
    define_shader! {
        look-up (:fragment) ((point :vec2) &uniform (skin :texture-2d))
          (sample skin (- (* 3.0 point) 1.0))
    }
    on_drivers(|device| {
        let (source, mut image) = (source(device)?, device.image::<Rgba32f>(SIZE)?);
        for filter in [Filter::Nearest, Filter::Linear] {
            for wrap in [Wrap::Clamp, Wrap::Repeat, Wrap::Mirror] {
                let look_up = LookUp { skin: source.texture(filter, wrap) };
                shade(device, image.canvas(), look_up)?;
                let point = |pixel: Point| pixel.map(|axis| 3.0 * axis / SIDE as f32 - 1.0);
                let expected = picture(|pixel| sampled(point(pixel), filter, wrap));
                assert_close(&image.read()?, &expected, 2.0 / 255.0);
            }
        }
        Ok(())
    });
}

#[test]
fn sample_level_serves_a_vertex_shader_and_a_divergent_branch() {
    define_shader! {
        probe (:vertex :use (common)) (&uniform (skin :texture-2d))
          (values (vec4 (- (* 2.0 (screen-corner (vertex-index))) 1.0) 0 1)
                  (sample-level skin (vec2 0.6 0.7) 0.0))
    }
    define_shader! {
        either (:fragment) ((given :vec4) &uniform (skin :texture-2d))
          (if (< (x (frag-coord)) 5.0) given (sample-level skin (vec2 1.1 0.2) 0.0))
    }
    let expected = picture(|[x, _]| {
        sampled(if x < 5.0 { [0.6, 0.7] } else { [1.1, 0.2] }, Filter::Nearest, Wrap::Repeat)
    });
    on_drivers(|device| {
        let (source, mut image) = (source(device)?, device.image::<Rgba32f>(SIZE)?);
        let skin = source.texture(Filter::Nearest, Wrap::Repeat);
        let screen = Topology::Triangles.vertices(3);
        device.draw(screen, image.canvas(), Probe { skin }, Either { skin })?;
        assert_close(&image.read()?, &expected, 1.0 / 255.0);
        Ok(())
    });
}
