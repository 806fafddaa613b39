// One element an invocation, with no range check. The section defines `Element`.
// A second axis takes the workgroups that one cannot.
@group(0) @binding(0) var<storage, read> input: array<Element>;
@group(0) @binding(1) var<storage, read_write> output: array<Element>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let i = id.y * (256 * 32768) + id.x;
    output[i] = input[i];
}
