// A range-checked sum, 64 numbers an invocation. Dispatch n / 16384 workgroups.
#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 256) in;
layout(set = 1, binding = 1) readonly buffer Numbers { uvec4 numbers[]; };
layout(set = 1, binding = 2) buffer Result { uint result[]; };
shared uint total;

void main() {
  uint local = gl_LocalInvocationIndex;
  if (local == 0) total = 0;
  barrier();
  uvec4 sums = uvec4(0);
  [[unroll]] for (uint k = 0; k < 16; k++) {
    uint i = gl_WorkGroupID.x * 4096 + k * 256 + local;
    sums += i < numbers.length() ? numbers[i] : uvec4(0);
  }
  uint sum = subgroupAdd(sums.x + sums.y + sums.z + sums.w);
  if (subgroupElect()) atomicAdd(total, sum);
  barrier();
  if (local == 0) atomicAdd(result[0], total);
}
