// The runtime's own small kernels. Each reads `input`, writes `output`, and is told where by `task`.

struct Task {
    // The elements before the first that is read, and before the first that is written.
    input_start: u32,
    output_start: u32,
    // The elements to write.
    count: u32,
    // For `copy_bytes`, the bits by which the input's words are ahead. For `fill`, their number.
    // For `widen`, the indices before the first.
    detail: u32,
    // The bits of the first and of the last word that are to change.
    masks: vec2<u32>,
}

@group(0) @binding(0) var<uniform> task: Task;
@group(0) @binding(1) var<storage, read> input: array<u32>;
@group(0) @binding(2) var<storage, read_write> output: array<u32>;
@group(0) @binding(1) var<storage, read> input_vectors: array<vec4<u32>>;
@group(0) @binding(2) var<storage, read_write> output_vectors: array<vec4<u32>>;
@group(0) @binding(0) var<uniform> limit: vec4<u32>;
@group(0) @binding(3) var<storage, read_write> safe_counts: vec3<u32>;

fn store(index: u32, word: u32) {
    var mask = 0xffffffffu;
    if index == 0 {
        mask &= task.masks.x;
    }
    if index == task.count - 1 {
        mask &= task.masks.y;
    }
    let at = task.output_start + index;
    if mask == 0xffffffffu {
        output[at] = word;
    } else {
        output[at] = (output[at] & ~mask) | (word & mask);
    }
}

// A word just outside the input gives only bits that the masks leave out.
fn word_near(index: u32) -> u32 {
    return input[min(index, arrayLength(&input) - 1)];
}

@compute @workgroup_size(256)
fn copy_vectors(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < task.count {
        output_vectors[task.output_start + id.x] = input_vectors[task.input_start + id.x];
    }
}

@compute @workgroup_size(256)
fn copy_bytes(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < task.count {
        let at = task.input_start + id.x;
        var word = word_near(at);
        if task.detail != 0 {
            word = (word >> task.detail) | (word_near(at + 1) << (32 - task.detail));
        }
        store(id.x, word);
    }
}

@compute @workgroup_size(256)
fn fill(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < task.count {
        store(id.x, input[id.x % task.detail]);
    }
}

// Makes 32-bit indices of 16-bit ones.
@compute @workgroup_size(256)
fn widen(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < task.count {
        let index = task.detail + id.x;
        output[task.output_start + id.x] = (input[index / 2] >> (16 * (index % 2))) & 0xffff;
    }
}

// Reports indirect counts, which start at the word `limit.w`, and gives zeros if one is past the limit.
@compute @workgroup_size(1)
fn guard() {
    let counts = vec3(input[limit.w], input[limit.w + 1], input[limit.w + 2]);
    output[0] = counts.x;
    output[1] = counts.y;
    output[2] = counts.z;
    safe_counts = select(vec3(0u), counts, all(counts <= limit.xyz));
}

// Rows of bytes, and where they lie in `input` and in `output`.
struct Rows {
    input_start: u32,
    input_stride: u32,
    output_start: u32,
    output_stride: u32,
    row_bytes: u32,
    count: u32,
}

@group(0) @binding(0) var<uniform> rows: Rows;

// Copies the rows' bytes that fall in one word of the output, and keeps its others.
@compute @workgroup_size(256)
fn restride(@builtin(global_invocation_id) id: vec3<u32>) {
    let at = rows.output_start / 4 + id.x;
    if at >= arrayLength(&output) {
        return;
    }
    var word = output[at];
    for (var byte = 0u; byte < 4; byte++) {
        let place = 4 * at + byte - rows.output_start;
        let row = place / rows.output_stride;
        let column = place % rows.output_stride;
        if row < rows.count && column < rows.row_bytes {
            let source = rows.input_start + row * rows.input_stride + column;
            word = insertBits(word, input[source / 4] >> (8 * (source % 4)), 8 * byte, 8);
        }
    }
    output[at] = word;
}
