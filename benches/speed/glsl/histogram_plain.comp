// One number an invocation. Dispatch n / 64 workgroups.
#version 460
layout(local_size_x = 64) in;
layout(set = 1, binding = 1) readonly buffer Numbers { uint numbers[]; };
layout(set = 1, binding = 2) buffer Bins { uint bins[]; };
shared uint counts[16];

void main() {
  uint i = gl_GlobalInvocationID.x, local = gl_LocalInvocationIndex;
  if (local < 16) counts[local] = 0;
  barrier();
  if (i < numbers.length()) atomicAdd(counts[numbers[i] & 15], 1);
  barrier();
  if (local < 16) atomicAdd(bins[local], counts[local]);
}
