// examples/shaders/matmul.lisp, written flat for the example's shape: tiles of 128 by 128, slabs
// 8 deep, and patches of 8 by 8. The section defines `SIDE`, a multiple of 128.
// WGSL cannot ask for unrolling, so the loops over a patch are written out.
const QUADS = SIDE / 4;
const A_LINE = 33u;

@group(0) @binding(0) var<storage, read> a: array<vec4<f32>>;
@group(0) @binding(1) var<storage, read> b: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read_write> product: array<vec4<f32>>;
var<workgroup> a_slabs: array<vec4<f32>, 2 * 8 * A_LINE>;
var<workgroup> b_slabs: array<vec4<f32>, 2 * 8 * 32>;

struct Share { a: vec4<f32>, b: vec4<f32> }
struct Quads { upper: vec4<f32>, lower: vec4<f32>, left: vec4<f32>, right: vec4<f32> }
// Each matrix's columns are four rows of the product.
struct Sums { upper_left: mat4x4<f32>, upper_right: mat4x4<f32>, lower_left: mat4x4<f32>, lower_right: mat4x4<f32> }

fn fetch(own: u32, top: u32, left: u32, slab: u32) -> Share {
    var share = Share();
    if slab < SIDE / 8 {
        share.a = a[(top + own / 2) * QUADS + 2 * slab + own % 2];
        share.b = b[(8 * slab + own / 32) * QUADS + left + own % 32];
    }
    return share;
}

fn publish(own: u32, side: u32, share: Share) {
    let row = own / 2;
    let at = (side * 8 + 4 * (own % 2)) * A_LINE + row / 4;
    a_slabs[at][row % 4] = share.a.x;
    a_slabs[at + A_LINE][row % 4] = share.a.y;
    a_slabs[at + 2 * A_LINE][row % 4] = share.a.z;
    a_slabs[at + 3 * A_LINE][row % 4] = share.a.w;
    b_slabs[side * 256 + own] = share.b;
}

fn read_quads(line: u32, place: vec2<u32>) -> Quads {
    let in_a = line * A_LINE + place.y;
    let in_b = line * 32 + place.x;
    return Quads(a_slabs[in_a], a_slabs[in_a + 16], b_slabs[in_b], b_slabs[in_b + 16]);
}

fn add_products(sums: mat4x4<f32>, rows: vec4<f32>, columns: vec4<f32>) -> mat4x4<f32> {
    return mat4x4(sums[0] + rows.x * columns, sums[1] + rows.y * columns, sums[2] + rows.z * columns, sums[3] + rows.w * columns);
}

fn accumulate(sums: Sums, quads: Quads) -> Sums {
    return Sums(
        add_products(sums.upper_left, quads.upper, quads.left),
        add_products(sums.upper_right, quads.upper, quads.right),
        add_products(sums.lower_left, quads.lower, quads.left),
        add_products(sums.lower_right, quads.lower, quads.right),
    );
}

fn store(at: u32, rows: mat4x4<f32>) {
    product[at] = rows[0];
    product[at + QUADS] = rows[1];
    product[at + 2 * QUADS] = rows[2];
    product[at + 3 * QUADS] = rows[3];
}

@compute @workgroup_size(256)
fn main(@builtin(local_invocation_index) own: u32, @builtin(workgroup_id) tile: vec3<u32>) {
    let place = vec2(own / 4 % 8 * 2 + own % 2, own / 32 * 2 + own / 2 % 2);
    let top = 128 * tile.y;
    let left = 32 * tile.x;
    var sums = Sums();
    publish(own, 0, fetch(own, top, left, 0));
    workgroupBarrier();
    var quads = read_quads(0, place);
    for (var slab = 0u; slab < SIDE / 8; slab++) {
        let share = fetch(own, top, left, slab + 1);
        for (var k = 1u; k < 8; k++) {
            let next = read_quads(slab % 2 * 8 + k, place);
            sums = accumulate(sums, quads);
            quads = next;
        }
        publish(own, (slab + 1) % 2, share);
        workgroupBarrier();
        let next = read_quads((slab + 1) % 2 * 8, place);
        sums = accumulate(sums, quads);
        quads = next;
    }
    let at = (top + 4 * place.y) * QUADS + left + place.x;
    store(at, sums.upper_left);
    store(at + 16, sums.upper_right);
    store(at + 64 * QUADS, sums.lower_left);
    store(at + 64 * QUADS + 16, sums.lower_right);
}
