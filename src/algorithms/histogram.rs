//! Counting keys into bins.

use super::tiling::{self, Tiling};
use super::{check, kernels::histogram::CountKeys};
use crate::{Result, Slice, Workgroups};

/// Sets each of `bins` to the number of `keys` that equal its index. Keys past the last bin are not
/// counted.
pub fn histogram(keys: &Slice<u32>, bins: &mut Slice<u32>) -> Result<()> {
    check::same_device("histogram", ("keys", keys), ("bins", bins))?;
    let (device, info) = (keys.device(), keys.device().info());
    let tiling @ Tiling { width, rows, .. } = Tiling::histogram(info);
    // Powers of two, so that few pipelines serve every count of bins.
    let most = tiling::shared_counters(info);
    let capacity = bins.len().clamp(16, most as usize).next_power_of_two() as u32;
    // Past two copies, the room does more good as another workgroup's.
    let room = (2 * capacity).clamp(most / 2, most);
    let (copies, spills) = (tiling::copies(info, capacity, room), bins.len() > most as usize);
    let count = |workgroups, bins: &mut Slice<u32>| {
        let kernel = CountKeys { keys, bins, width, rows, capacity, copies, spills };
        device.dispatch(Workgroups(workgroups), kernel)
    };
    // An empty dispatch checks the buffers against the device's limits, before the bins are lost.
    count(0, bins)?;
    bins.fill(0)?;
    count(tiling.looping_workgroups(info, keys.len()), bins)
}
