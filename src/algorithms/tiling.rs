//! The shape of each kernel's tiles, from a device's subgroup size and limits.
//!
//! A GPU wants many loads in flight and few tiles to look back over. A processor gains nothing from
//! either, and its drivers are slow to compile unrolled loops, so its tiles are small.
//!
//! On a device with no subgroup operations, each invocation stands for a subgroup.

use super::kernels::{digits::RADIX, sort::GROUP};
use crate::__private::{Reduction, dispatch_reduced};
use crate::{Device, DeviceInfo, DeviceKind, Error, Features, Result, Shader, Workgroups};

/// What the kernels use of subgroups.
const SUBGROUPS: Features = Features::SUBGROUP_BASIC
    .union(Features::SUBGROUP_VOTE)
    .union(Features::SUBGROUP_ARITHMETIC)
    .union(Features::SUBGROUP_BALLOT)
    .union(Features::SUBGROUP_SHUFFLE)
    .union(Features::SUBGROUP_SHUFFLE_RELATIVE);

const WORD: u32 = size_of::<u32>() as u32;
/// The banks of a GPU's shared memory.
const BANKS: u32 = 32;
/// Lavapipe ends an invocation's loops after 65,535 turns in all.
const MOST_TILES_IN_A_LOOP: usize = 256;

/// A workgroup, and how many rows of elements each of its invocations takes at once.
#[derive(Clone, Copy, Debug)]
pub struct Tiling {
    /// The invocations in a workgroup.
    pub width: u32,
    /// The subgroups in a workgroup.
    pub subgroups: u32,
    /// The rows in a tile.
    pub rows: u32,
    /// The neighbouring elements that an invocation has in each row.
    run: u32,
}

impl Tiling {
    /// For the totals of tiles of `T`.
    pub fn reduce<T>(info: &DeviceInfo) -> Tiling {
        Tiling::new(info, 1024, 4, 4).holding::<T>(info)
    }

    /// For a scan of `T`.
    pub fn scan<T>(info: &DeviceInfo) -> Tiling {
        Tiling::new(info, 256, 12, 4).holding::<T>(info)
    }

    /// An invocation keeps a bit for each row in one word, so there are at most 32.
    pub fn select<T>(info: &DeviceInfo) -> Tiling {
        Tiling::new(info, 512, 32, 1).holding::<T>(info)
    }

    /// For the totals of runs. An invocation marks its elements in 16 bits.
    pub fn runs<T>(info: &DeviceInfo) -> Tiling {
        Tiling::new(info, 256, 3, 4).holding::<T>(info)
    }

    /// For counting keys into bins, which takes no subgroups, and so is as wide without them.
    pub fn histogram(info: &DeviceInfo) -> Tiling {
        let lanes = if has_subgroups(info) { info.subgroup_size } else { BANKS };
        Tiling::with_lanes(info, lanes, 1024, 4, 4)
    }

    /// For counting keys' digits, and summing the counts.
    pub fn digits(info: &DeviceInfo) -> Tiling {
        Tiling::new(info, 1024, 4, 4)
    }

    /// For the scatter that has no subgroups. Its rows too are odd in number.
    pub fn splits(info: &DeviceInfo) -> Tiling {
        let Tiling { width, rows, .. } = Tiling::with_lanes(info, GROUP, 256, 15, 1);
        // Beside the stage are a word for each digit, and two for each invocation and each group.
        let beside = RADIX + 2 * (width + width / GROUP);
        let stage = (info.limits.max_shared_bytes / WORD).saturating_sub(beside);
        let rows = (stage / width).min(rows).saturating_sub(1) | 1;
        Tiling { width, subgroups: width, rows, run: 1 }
    }

    /// Shared memory holds the tile and each subgroup's cursors, and the rows are odd in number.
    pub fn scatter(info: &DeviceInfo) -> Tiling {
        let Tiling { subgroups, rows, .. } = Tiling::new(info, 256, 37, 1);
        let rows = if matches!(info.kind, DeviceKind::Software | DeviceKind::WgpuSoftware) {
            rows / 2
        } else {
            rows
        };
        let room = info.limits.max_shared_bytes / WORD;
        let subgroups = subgroups.min(room / RADIX / 4).max(1);
        let width = subgroups * info.subgroup_size;
        let stage = room.saturating_sub((subgroups + 2) * RADIX);
        Tiling { width, subgroups, rows: (stage / width).saturating_sub(1).min(rows) | 1, run: 1 }
    }

    fn new(info: &DeviceInfo, gpu_width: u32, gpu_rows: u32, run: u32) -> Tiling {
        Tiling::with_lanes(info, lanes(info), gpu_width, gpu_rows, run)
    }

    fn with_lanes(
        info: &DeviceInfo,
        lanes: u32,
        gpu_width: u32,
        gpu_rows: u32,
        run: u32,
    ) -> Tiling {
        let limits = &info.limits;
        let (width, rows) =
            if info.kind.is_gpu() { (gpu_width, gpu_rows) } else { (256.min(16 * lanes), 8 / run) };
        let width = width.min(limits.max_workgroup_invocations).min(limits.max_workgroup_size[0]);
        let subgroups = (width / lanes).clamp(1, 32);
        Tiling { width: subgroups * lanes, subgroups, rows, run }
    }

    /// This shape for words, cut down to the same registers and to the shared memory there is.
    fn holding<T>(self, info: &DeviceInfo) -> Tiling {
        let bytes = u32::try_from(size_of::<T>()).unwrap_or(u32::MAX).max(WORD);
        let subgroups = self.subgroups.min(info.limits.max_shared_bytes / bytes / 2).max(1);
        let rows = (self.rows * WORD / bytes).max(1);
        Tiling { width: subgroups * lanes(info), subgroups, rows, ..self }
    }

    /// The elements in a tile.
    pub fn elements(self) -> usize {
        (self.width * self.rows * self.run) as usize
    }

    /// How many tiles `len` elements take. No elements take one.
    pub(super) fn tiles(self, len: usize) -> Result<usize> {
        tiles(len, self.elements())
    }

    /// How many workgroups should share `len` elements, if each loops over tiles.
    pub(super) fn looping_workgroups(self, info: &DeviceInfo, len: usize) -> usize {
        let tiles = len.div_ceil(self.elements());
        // A GPU has room for more of the narrow workgroups that lone invocations make.
        let each = if info.kind.is_gpu() && self.width <= BANKS { 16 } else { 2 };
        let side_by_side = each * info.compute_units.unwrap_or(64) as usize;
        let least = if info.kind.is_gpu() { 1 } else { tiles.div_ceil(MOST_TILES_IN_A_LOOP) };
        tiles.min(side_by_side).max(least)
    }
}

fn tiles(len: usize, tile: usize) -> Result<usize> {
    let tiles = len.div_ceil(tile).max(1);
    if tiles as u64 * tile as u64 > 1 << 32 {
        return Err(Error::invalid(format!("{len} elements are too many to index by a :uint")));
    }
    Ok(tiles)
}

/// A workgroup that takes a row of a matrix, or a tile of one.
#[derive(Clone, Copy)]
pub struct Sweep {
    /// The invocations in a workgroup.
    pub width: u32,
    /// How many quads, of four neighbours, each holds.
    pub held: u32,
}

impl Sweep {
    /// One that holds all of a row of `T`, if it can.
    pub fn of_row<T>(info: &DeviceInfo, columns: usize) -> Sweep {
        Sweep::within::<T>(info, columns, 4, Sweep { width: 1024, held: 16 })
    }

    /// For a row that many workgroups may share.
    pub fn of_tile<T>(info: &DeviceInfo, columns: usize) -> Sweep {
        Sweep::within::<T>(info, columns, 8, Sweep { width: 256, held: 8 })
    }

    /// For a row of which `k` are kept, unless they would be too much of a tile, or of shared memory.
    pub fn for_top<T>(info: &DeviceInfo, columns: usize, k: usize) -> Option<Sweep> {
        let sweep = Sweep::within::<T>(info, columns, 8, Sweep { width: 128, held: 8 });
        let bytes = k.next_power_of_two() * (size_of::<T>().max(4) + 8) + 128;
        let gains = 2 * k <= sweep.elements() || columns <= sweep.elements();
        (gains && bytes <= info.limits.max_shared_bytes as usize).then_some(sweep)
    }

    /// The least that holds so many `columns`, with the `usual` count of quads until it is as wide as `most`.
    fn within<T>(info: &DeviceInfo, columns: usize, usual: u32, most: Sweep) -> Sweep {
        let (usual, most) =
            if info.kind.is_gpu() { (usual, most) } else { (2, Sweep { width: 64, held: 2 }) };
        let limits = &info.limits;
        let widest =
            most.width.min(limits.max_workgroup_invocations).min(limits.max_workgroup_size[0]);
        let words = size_of::<T>().div_ceil(WORD as usize) as u32;
        let quads = columns.div_ceil(4).min(1 << 30).next_power_of_two() as u32;
        let width = (quads * words / usual).max(BANKS).min(1 << widest.ilog2());
        Sweep { width, held: (quads / width).min(most.held / words).max(1) }
    }

    pub fn elements(self) -> usize {
        (4 * self.width * self.held) as usize
    }

    /// How many tiles a row takes.
    pub fn tiles(self, columns: usize) -> Result<usize> {
        tiles(columns, self.elements())
    }
}

pub fn has_subgroups(info: &DeviceInfo) -> bool {
    info.features.contains(SUBGROUPS)
}

/// The invocations in what the kernels take for a subgroup.
fn lanes(info: &DeviceInfo) -> u32 {
    if has_subgroups(info) { info.subgroup_size } else { 1 }
}

/// Whether a tile may wait for the totals of earlier ones.
pub fn can_look_back(info: &DeviceInfo) -> bool {
    info.forward_progress
        && has_subgroups(info)
        && info.features.contains(Features::MEMORY_ORDERING)
}

/// Dispatches a kernel that was shaped by a [`Tiling`], without what the device lacks.
pub fn dispatch_tiles(device: &Device, workgroups: [usize; 2], kernel: impl Shader) -> Result<()> {
    let info = device.info();
    let lacks_ordering = !info.features.contains(Features::MEMORY_ORDERING);
    let switched_off = lacks_ordering.then_some("kernel-looks-back");
    let reduction = Reduction { has_lone_lanes: !has_subgroups(info), switched_off };
    dispatch_reduced(device, Workgroups(workgroups), kernel, reduction)
}

/// How many counters a workgroup keeps in shared memory, at the most: a power of two.
pub fn shared_counters(info: &DeviceInfo) -> u32 {
    let spare = info.limits.max_shared_bytes / WORD - BANKS;
    1 << spare.min(8192).ilog2()
}

/// How many copies of `counters` a workgroup keeps in `room`, so that its lanes use different banks.
pub fn copies(info: &DeviceInfo, counters: u32, room: u32) -> u32 {
    let banks = if info.kind.is_gpu() { BANKS } else { 4 };
    (room / counters).clamp(1, banks)
}

/// How many workgroups share the sort's `tiles`, and the most that each may claim.
///
/// On a GPU they go on until no tile is left, so those that start late end at once.
pub fn workgroups_and_turns(info: &DeviceInfo, tiles: usize) -> (usize, u32) {
    let side_by_side = 4 * info.compute_units.unwrap_or(64) as usize;
    if !info.kind.is_gpu() {
        (tiles.div_ceil(2), 2)
    } else if tiles <= side_by_side {
        (tiles, 1)
    } else {
        (side_by_side, u32::MAX)
    }
}

/// How many earlier tiles the sort looks back at in one go.
pub fn window(info: &DeviceInfo) -> u32 {
    if info.kind.is_gpu() { 8 } else { 2 }
}
