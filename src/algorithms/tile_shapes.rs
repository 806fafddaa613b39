//! The tiles of the products and of attention, from a device and the size of the work.
//!
//! A larger tile reads less for each sum, and a smaller one leaves fewer multiprocessors idle.

use super::kernels::matmul::{BY_COLUMNS, BY_ROWS, TILES};
use crate::{DeviceInfo, Features, MatrixTypes};

/// The `&constant`s of a product's kernel.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "each is the kernel's parameter of that name")]
pub struct ProductShape {
    pub invocations: u32,
    pub form: u32,
    pub height: u32,
    pub width: u32,
    pub depth: u32,
}

/// The `&constant`s of attention's kernel.
#[derive(Clone, Copy, Debug)]
pub struct AttentionShape {
    pub invocations: u32,
    /// 1 is for a lone query, which has a kernel of its own.
    pub height: u32,
    pub step: u32,
    pub deep: u32,
    pub broad: u32,
}

fn has_unit(info: &DeviceInfo, unit: MatrixTypes) -> bool {
    info.matrix_types.intersects(unit)
}

/// The invocations in so many `subgroups`, or as many as a workgroup can have.
fn subgroups(info: &DeviceInfo, subgroups: u32) -> u32 {
    within_limits(info, subgroups * info.subgroup_size)
}

fn within_limits(info: &DeviceInfo, invocations: u32) -> u32 {
    invocations.min(info.limits.max_workgroup_invocations).min(info.limits.max_workgroup_size[0])
}

fn multiprocessors(info: &DeviceInfo) -> usize {
    info.compute_units.unwrap_or(32) as usize
}

/// The least power of two from `least` to `most` that holds `length`, or else `most`.
fn holding(length: usize, least: u32, most: u32) -> u32 {
    (length.min(most as usize) as u32).next_power_of_two().max(least)
}

impl ProductShape {
    /// For so many products of `T`, of so many rows, columns and terms. `is_by_columns` says how the
    /// right factor lies.
    pub fn new<T>(
        info: &DeviceInfo,
        unit: MatrixTypes,
        sizes: [usize; 4],
        is_by_columns: bool,
    ) -> ProductShape {
        let [count, rows, columns, terms] = sizes;
        let run = (16 / size_of::<T>()) as u32;
        if rows == 1 {
            return ProductShape::for_a_row(info, run, [columns, terms], is_by_columns);
        }
        let tiles = |[height, width]: [u32; 2]| {
            count.saturating_mul(rows.div_ceil(height as usize) * columns.div_ceil(width as usize))
        };
        let fills = |tile @ [height, width]: [u32; 2]| {
            2 * rows > height as usize
                && 2 * columns > width as usize
                && 10 * tiles(tile) >= 14 * multiprocessors(info)
        };
        let (invocations, [height, width], depth) = match (info.kind.is_gpu(), has_unit(info, unit))
        {
            (true, true) => {
                let tile = [[128, 128], [64, 96]].into_iter().find(|tile| fills(*tile));
                let tile = tile.unwrap_or([if rows > 32 { 64 } else { 32 }, 64]);
                // Alone on its multiprocessor, a workgroup waits for memory at each turn, so it takes fewer.
                let is_alone = tiles(tile) <= multiprocessors(info)
                    && info.limits.max_shared_bytes >= 40 << 10;
                (subgroups(info, 4), tile, if is_alone { 16 * run } else { 8 * run })
            }
            // Where a device can draw, NVIDIA's driver has shared memory for only one such workgroup at a time.
            (true, false) if info.features.contains(Features::GRAPHICS) && fills([128, 256]) => {
                (within_limits(info, 256), [128, 256], 16)
            }
            (true, false) if fills([128, 128]) => (within_limits(info, 128), [128, 128], 16),
            (true, false) => (within_limits(info, 128), [64, 64], 16),
            (false, true) => (subgroups(info, 4), [32, 32], 32),
            (false, false) => (64, [32, 32], 32),
        };
        ProductShape { invocations, form: TILES, height, width, depth }
    }

    /// `run` is how many elements one access has.
    fn for_a_row(
        info: &DeviceInfo,
        run: u32,
        [columns, terms]: [usize; 2],
        is_by_columns: bool,
    ) -> ProductShape {
        let (invocations, [width, depth]) = match (info.kind.is_gpu(), is_by_columns) {
            (true, true) => {
                let depth = holding(terms, 32 * run, 128 * run);
                let (width, depth) =
                    match (columns >= 16 * multiprocessors(info), terms > depth as usize) {
                        (true, _) => (8, depth.min(64 * run)),
                        (false, true) => (2, holding(terms, depth, 512 * run)),
                        (false, false) => (4, depth),
                    };
                (within_limits(info, 128), [width, depth])
            }
            (true, false) => (within_limits(info, 512), [4 * run, holding(terms, 128, 1024)]),
            (false, true) => (64, [16, 8 * run]),
            (false, false) => (64, [8 * run, 16]),
        };
        let form = if is_by_columns { BY_COLUMNS } else { BY_ROWS };
        ProductShape { invocations, form, height: 1, width, depth }
    }

    pub(super) fn for_copying(info: &DeviceInfo) -> ProductShape {
        let (invocations, height, width) =
            if info.kind.is_gpu() { (256, 16, 256) } else { (64, 8, 64) };
        ProductShape {
            invocations: within_limits(info, invocations),
            form: TILES,
            height,
            width,
            depth: 0,
        }
    }
}

impl AttentionShape {
    /// For so many heads, of so many queries, with keys and values of these lengths.
    pub fn new(
        info: &DeviceInfo,
        unit: MatrixTypes,
        [heads, count, depth, breadth]: [usize; 4],
    ) -> AttentionShape {
        let most = if info.kind.is_gpu() { 128 } else { 64 };
        let (deep, broad) = (holding(depth, 16, most), holding(breadth, 16, most));
        let fills = |height: usize| {
            2 * count > height
                && heads.saturating_mul(count.div_ceil(height)) >= 2 * multiprocessors(info)
        };
        let is_alone = count == 1 && depth <= deep as usize;
        let (invocations, height, step) = match (info.kind.is_gpu(), has_unit(info, unit)) {
            (true, _) if is_alone => {
                (within_limits(info, 256), 1, 256 * 64 / deep.max(broad).max(64))
            }
            (false, _) if is_alone => (64, 1, 32),
            (true, true) if deep.max(broad) <= 64 && fills(128) => (subgroups(info, 4), 128, 64),
            (true, true) if count > 16 => (subgroups(info, 4), 64, 64),
            (true, true) => (subgroups(info, 4), 16, 128 * 64 / deep.max(broad).max(64)),
            (true, false) => (within_limits(info, 128), holding(count, 16, 64), 32),
            (false, true) => (subgroups(info, 2), 16, 16),
            (false, false) => (64, 16, 32),
        };
        AttentionShape { invocations, height, step, deep, broad }
    }
}
