//! What `examples/shaders/blur.lisp` should give, by the definition: one texel at a time, in `f64`.

/// The texel at `[x, y]` once a picture, stored by rows, is blurred.
pub fn blurred_texel(
    texels: &[[u8; 4]],
    [width, height]: [usize; 2],
    [x, y]: [usize; 2],
    radius: i32,
) -> [u8; 4] {
    let near = |at: usize, by: i32, end: usize| at.saturating_add_signed(by as isize).min(end - 1);
    let variance = (f64::from(radius + 1) / 3.0).powi(2);
    let (mut light, mut opacity, mut weights) = ([0.0; 3], 0.0, 0.0);
    for down in -radius..=radius {
        for across in -radius..=radius {
            let texel = texels[near(y, down, height) * width + near(x, across, width)];
            let [colour @ .., alpha] = texel.map(|byte| f64::from(byte) / 255.0);
            let weight = (-f64::from(down * down + across * across) / (2.0 * variance)).exp();
            light = std::array::from_fn(|i| light[i] + weight * alpha * from_srgb(colour[i]));
            opacity += weight * alpha;
            weights += weight;
        }
    }
    let [red, green, blue] = light.map(|light| to_srgb(light / opacity));
    [red, green, blue, opacity / weights].map(|channel| (255.0 * channel).round() as u8)
}

fn from_srgb(value: f64) -> f64 {
    if value < 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
}

fn to_srgb(light: f64) -> f64 {
    if light < 0.0031308 { light * 12.92 } else { 1.055 * light.powf(1.0 / 2.4) - 0.055 }
}
