//! From a texel's bytes to the colour that a shader sees, and back.

use bytemuck::pod_read_unaligned;
use clsl_ir::{Format, Scalar};
use half::f16;
use std::sync::LazyLock;

pub(super) type Color = [f32; 4];

/// The light of each byte in sRGB.
static LIGHTS: LazyLock<[f32; 256]> = LazyLock::new(|| {
    std::array::from_fn(|byte| match byte as f32 / 255.0 {
        value @ ..=0.04045 => value / 12.92,
        value => ((value + 0.055) / 1.055).powf(2.4),
    })
});

fn is_blue_first(format: Format) -> bool {
    matches!(format, Format::Bgra8 | Format::Bgra8Srgb)
}

/// The colour of the texel that starts `bytes`. A channel that it lacks is 0, or for alpha 1.
#[inline]
pub(super) fn decode(format: Format, bytes: &[u8]) -> Color {
    let ((kept, channels), mut color) = (format.layout(), [0.0, 0.0, 0.0, 1.0]);
    for (at, channel) in color.iter_mut().enumerate().take(channels as usize) {
        *channel = match kept {
            Scalar::Uint8 if at < 3 && format.is_srgb() => LIGHTS[usize::from(bytes[at])],
            Scalar::Uint8 => f32::from(bytes[at]) / 255.0,
            Scalar::Half => pod_read_unaligned::<f16>(&bytes[2 * at..][..2]).to_f32(),
            _ => pod_read_unaligned(&bytes[4 * at..][..4]),
        };
    }
    if is_blue_first(format) {
        color.swap(0, 2);
    }
    color
}

pub(super) fn encode(format: Format, mut color: Color, bytes: &mut [u8]) {
    if is_blue_first(format) {
        color.swap(0, 2);
    }
    let (kept, _) = format.layout();
    for (at, (bytes, channel)) in bytes.chunks_mut(kept.size() as usize).zip(color).enumerate() {
        let curved = match channel {
            _ if at == 3 || !format.is_srgb() => channel,
            ..=0.0031308 => 12.92 * channel,
            _ => 1.055 * channel.powf(1.0 / 2.4) - 0.055,
        };
        match kept {
            Scalar::Uint8 => bytes[0] = (255.0 * curved).round_ties_even() as u8,
            Scalar::Half => bytes.copy_from_slice(&f16::from_f32(channel).to_ne_bytes()),
            _ => bytes.copy_from_slice(&channel.to_ne_bytes()),
        }
    }
}
