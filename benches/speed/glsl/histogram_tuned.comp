// 16-byte loads, a fixed grid of 2112 workgroups, and a copy of each bin for each memory bank.
#version 460
layout(local_size_x = 256) in;
layout(set = 1, binding = 1) readonly buffer Numbers { uvec4 numbers[]; };
layout(set = 1, binding = 2) buffer Bins { uint bins[]; };
shared uint counts[16 * 32];

void main() {
  uint local = gl_LocalInvocationIndex, bank = local & 31;
  counts[local] = 0;
  counts[local + 256] = 0;
  barrier();
  uint n = numbers.length(), stride = gl_NumWorkGroups.x * 256;
  for (uint i = gl_GlobalInvocationID.x; i < n; i += stride) {
    uvec4 bin = numbers[i] & 15;
    atomicAdd(counts[bin.x * 32 + bank], 1);
    atomicAdd(counts[bin.y * 32 + bank], 1);
    atomicAdd(counts[bin.z * 32 + bank], 1);
    atomicAdd(counts[bin.w * 32 + bank], 1);
  }
  barrier();
  if (local < 16) {
    uint total = 0;
    for (uint j = 0; j < 32; j++) total += counts[local * 32 + ((j + local) & 31)];
    atomicAdd(bins[local], total);
  }
}
