// As float_adds.comp, through shared memory. Dispatch n / 4096 workgroups.
#version 460
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_atomic_float : require
layout(local_size_x = 256) in;
layout(set = 1, binding = 1) readonly buffer Numbers { uint numbers[]; };
layout(set = 1, binding = 2) buffer Bins { float bins[256]; };
shared float sums[256];

void main() {
  uint own = gl_LocalInvocationIndex;
  sums[own] = 0;
  barrier();
  [[unroll]] for (uint k = 0; k < 16; k++) {
    uint number = numbers[4096 * gl_WorkGroupID.x + k * 256 + own];
    atomicAdd(sums[number & 255], float(number >> 30));
  }
  barrier();
  atomicAdd(bins[own], sums[own]);
}
