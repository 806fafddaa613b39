// examples/shaders/blur.lisp. The section defines LENGTH, BREADTH, RADIUS, and ALONG_ROWS as 1 or 0.
#version 460
#extension GL_EXT_control_flow_attributes : require
#if ALONG_ROWS
const ivec2 AXIS = ivec2(1, 0);
layout(set = 1, binding = 1, rgba8) uniform readonly image2D source;
layout(set = 1, binding = 2, rgba16f) uniform writeonly image2D target;

vec4 decode(vec4 texel) {
  vec3 c = texel.rgb;
  return vec4(mix(pow((c + 0.055) / 1.055, vec3(2.4)), c / 12.92, lessThan(c, vec3(0.04045))) * texel.a, texel.a);
}
vec4 encode(vec4 texel) { return texel; }
#else
const ivec2 AXIS = ivec2(0, 1);
layout(set = 1, binding = 1, rgba16f) uniform readonly image2D source;
layout(set = 1, binding = 2, rgba8) uniform writeonly image2D target;

vec4 decode(vec4 texel) { return texel; }
vec4 encode(vec4 texel) {
  vec3 l = texel.rgb / max(texel.a, 1e-6);
  return vec4(mix(1.055 * pow(l, vec3(1 / 2.4)) - 0.055, l * 12.92, lessThan(l, vec3(0.0031308))), texel.a);
}
#endif
const ivec2 SIZE = LENGTH * AXIS + BREADTH * (1 - AXIS);
const int WIDTH = SIZE.x + 2 * RADIUS * AXIS.x, HEIGHT = SIZE.y + 2 * RADIUS * AXIS.y;
layout(local_size_x = SIZE.x, local_size_y = SIZE.y) in;
shared vec4 tile[HEIGHT * WIDTH];

void main() {
  ivec2 own = ivec2(gl_LocalInvocationID.xy), texel = ivec2(gl_GlobalInvocationID.xy), size = imageSize(source);
  [[unroll]] for (int offset = 0; offset < LENGTH + 2 * RADIUS; offset += LENGTH) {
    ivec2 cell = own + offset * AXIS;
    if (cell.x < WIDTH && cell.y < HEIGHT)
      tile[cell.y * WIDTH + cell.x] = decode(imageLoad(source, clamp(texel + (offset - RADIUS) * AXIS, ivec2(0), size - 1)));
  }
  barrier();
  vec4 total = vec4(0);
  float weights = 0;
  [[unroll]] for (int offset = 0; offset <= 2 * RADIUS; offset++) {
    float deviations = 3 * float(offset - RADIUS) / float(RADIUS + 1), weight = exp(-0.5 * deviations * deviations);
    ivec2 cell = own + offset * AXIS;
    total += weight * tile[cell.y * WIDTH + cell.x];
    weights += weight;
  }
  if (all(lessThan(texel, size))) imageStore(target, texel, encode(total / weights));
}
