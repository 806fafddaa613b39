// Adds the top two bits of each number to the bin that its low byte names. Dispatch n / 256 workgroups.
#version 460
#extension GL_EXT_shader_atomic_float : require
layout(local_size_x = 256) in;
layout(set = 1, binding = 1) readonly buffer Numbers { uint numbers[]; };
layout(set = 1, binding = 2) buffer Bins { float bins[256]; };

void main() {
  uint number = numbers[gl_GlobalInvocationID.x];
  atomicAdd(bins[number & 255], float(number >> 30));
}
