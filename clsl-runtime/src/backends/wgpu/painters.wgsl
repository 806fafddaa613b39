// The runtime's own fragment shaders. Each covers its target with one triangle.

struct Job {
    // For `stretch`, the target's size. For `depths`, the corner of the rectangle and its width.
    size: vec3<u32>,
    // For `stretch`, 1 to encode for sRGB. For `stretch_volume`, the slice. For `depths`, the first word.
    detail: u32,
}

@group(0) @binding(0) var<uniform> job: Job;
@group(0) @binding(1) var sheet: texture_2d<f32>;
@group(0) @binding(1) var volume: texture_3d<f32>;
@group(0) @binding(1) var<storage, read> words: array<f32>;

@vertex
fn cover(@builtin(vertex_index) index: u32) -> @builtin(position) vec4<f32> {
    return vec4(select(-1.0, 3.0, index == 1), select(-1.0, 3.0, index == 2), 0.0, 1.0);
}

// The two texels on each axis of a source that a pixel's centre is between, and how far toward the second.
struct Between {
    low: vec3<u32>,
    high: vec3<u32>,
    share: vec3<f32>,
}

fn between(centre: vec3<f32>, source: vec3<u32>) -> Between {
    let at = max(centre * vec3<f32>(source) / vec3<f32>(job.size) - 0.5, vec3(0.0));
    return Between(min(vec3<u32>(at), source - 1), min(vec3<u32>(at) + 1, source - 1), fract(at));
}

// No sampler is used, since one cannot filter every format.
@fragment
fn stretch(@builtin(position) pixel: vec4<f32>) -> @location(0) vec4<f32> {
    let at = between(vec3(pixel.xy, 0.5), vec3(textureDimensions(sheet), 1));
    let above = mix(textureLoad(sheet, at.low.xy, 0), textureLoad(sheet, vec2(at.high.x, at.low.y), 0), at.share.x);
    let below = mix(textureLoad(sheet, vec2(at.low.x, at.high.y), 0), textureLoad(sheet, at.high.xy, 0), at.share.x);
    let color = mix(above, below, at.share.y);
    if job.detail == 0 {
        return color;
    }
    let curved = 1.055 * pow(color.rgb, vec3(1 / 2.4)) - 0.055;
    return vec4(select(curved, 12.92 * color.rgb, color.rgb <= vec3(0.0031308)), color.a);
}

@fragment
fn stretch_volume(@builtin(position) pixel: vec4<f32>) -> @location(0) vec4<f32> {
    let at = between(vec3(pixel.xy, f32(job.detail) + 0.5), textureDimensions(volume));
    var sum = vec4(0.0);
    for (var corner = 0u; corner < 8; corner++) {
        let is_high = (vec3(corner) & vec3(1u, 2u, 4u)) != vec3(0u);
        let weights = select(1 - at.share, at.share, is_high);
        sum += weights.x * weights.y * weights.z * textureLoad(volume, select(at.low, at.high, is_high), 0);
    }
    return sum;
}

@fragment
fn depths(@builtin(position) pixel: vec4<f32>) -> @builtin(frag_depth) f32 {
    let at = vec2<u32>(pixel.xy) - job.size.xy;
    return words[job.detail + at.y * job.size.z + at.x];
}
