// 16 bytes an invocation, with no range check. Dispatch n / 1024 workgroups.
#version 460
layout(local_size_x = 256) in;
layout(set = 1, binding = 1) readonly buffer From { uvec4 from[]; };
layout(set = 1, binding = 2) writeonly buffer To { uvec4 to[]; };

void main() {
  to[gl_GlobalInvocationID.x] = from[gl_GlobalInvocationID.x];
}
