// One-pass inclusive sum by decoupled look-back. Dispatch n / 4096 workgroups with Tiles zeroed.
// A baseline only: it needs subgroups of 32, forward progress, and n a multiple of 4096.
#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_EXT_shader_atomic_int64 : require
const uint WIDTH = 256, ROWS = 4, PENDING = 0, OWN_SUM = 1, WHOLE_SUM = 2;
layout(local_size_x = WIDTH) in;
layout(set = 1, binding = 1) readonly buffer Numbers { uvec4 numbers[]; };
layout(set = 1, binding = 2) writeonly buffer Sums { uvec4 sums[]; };
layout(set = 1, binding = 3) buffer Tiles { uint next_tile; uint64_t states[]; };
shared uint our_tile, tile_prefix, subgroup_sums[32];

uint64_t state(uint flag, uint sum) { return uint64_t(flag) << 32 | sum; }

uint look_back(uint tile, uint lane) {
  uint prefix = 0;
  for (int j = int(tile) - 1 - int(lane);; j -= 32) {
    uint64_t seen;
    do seen = j >= 0 ? atomicLoad(states[j], gl_ScopeDevice, 0, 0) : state(WHOLE_SUM, 0);
    while (subgroupAny(uint(seen >> 32) == PENDING));
    uint whole = subgroupBallot(uint(seen >> 32) == WHOLE_SUM).x;
    uint last = whole == 0 ? 31 : findLSB(whole);
    prefix += subgroupAdd(lane <= last ? uint(seen) : 0);
    if (whole != 0) return prefix;
  }
}

void main() {
  uint lane = gl_SubgroupInvocationID, subgroup = gl_SubgroupID;
  if (gl_LocalInvocationIndex == 0) our_tile = atomicAdd(next_tile, 1);
  barrier();
  uint tile = our_tile, base = (tile * WIDTH + subgroup * 32) * ROWS + lane, running = 0;
  uvec4 v[ROWS];
  [[unroll]] for (uint k = 0; k < ROWS; k++) v[k] = numbers[base + k * 32];
  [[unroll]] for (uint k = 0; k < ROWS; k++) {
    v[k].y += v[k].x, v[k].z += v[k].y, v[k].w += v[k].z;
    uint inclusive = subgroupInclusiveAdd(v[k].w);
    v[k] += inclusive - v[k].w + running;
    running += subgroupBroadcast(inclusive, 31);
  }
  if (lane == 0) subgroup_sums[subgroup] = running;
  barrier();
  if (subgroup == 0) {
    uint own = lane < WIDTH / 32 ? subgroup_sums[lane] : 0;
    uint inclusive = subgroupInclusiveAdd(own), total = subgroupBroadcast(inclusive, 31), prefix = 0;
    subgroup_sums[lane] = inclusive - own;
    if (lane == 0) atomicStore(states[tile], state(tile == 0 ? WHOLE_SUM : OWN_SUM, total), gl_ScopeDevice, 0, 0);
    if (tile > 0) {
      prefix = look_back(tile, lane);
      if (lane == 0) atomicStore(states[tile], state(WHOLE_SUM, prefix + total), gl_ScopeDevice, 0, 0);
    }
    if (lane == 0) tile_prefix = prefix;
  }
  barrier();
  uint offset = tile_prefix + subgroup_sums[subgroup];
  [[unroll]] for (uint k = 0; k < ROWS; k++) sums[base + k * 32] = v[k] + offset;
}
