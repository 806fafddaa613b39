// 16-byte loads, a fixed grid of workgroups, and a copy of each bin for each memory bank.
@group(0) @binding(0) var<storage, read> numbers: array<vec4<u32>>;
@group(0) @binding(1) var<storage, read_write> bins: array<atomic<u32>>;
var<workgroup> counts: array<atomic<u32>, 16 * 32>;

@compute @workgroup_size(256)
fn main(
    @builtin(global_invocation_id) id: vec3<u32>,
    @builtin(local_invocation_index) local: u32,
    @builtin(num_workgroups) groups: vec3<u32>,
) {
    atomicStore(&counts[local], 0);
    atomicStore(&counts[local + 256], 0);
    workgroupBarrier();
    let bank = local & 31;
    let count = arrayLength(&numbers);
    for (var i = id.x; i < count; i += groups.x * 256) {
        let bin = numbers[i] & vec4(15);
        atomicAdd(&counts[bin.x * 32 + bank], 1);
        atomicAdd(&counts[bin.y * 32 + bank], 1);
        atomicAdd(&counts[bin.z * 32 + bank], 1);
        atomicAdd(&counts[bin.w * 32 + bank], 1);
    }
    workgroupBarrier();
    if local < 16 {
        var total = 0u;
        for (var j = 0u; j < 32; j++) {
            total += atomicLoad(&counts[local * 32 + ((j + local) & 31)]);
        }
        atomicAdd(&bins[local], total);
    }
}
