//! A histogram and a sort, each checked against plain Rust.

use crate::Result;
use clsl::{Covering, Device, define_shader};

define_shader! {
    histogram (:compute :workgroup-size (64))
        (&uniform (numbers (:array :uint) :storage :read)
                  (bins (:array :uint 16) :storage :read-write)
         &shared (counts (:array :uint 16)))
      "Count NUMBERS into BINS by their low four bits, each workgroup into its COUNTS first."
      (let ((i (x (global-invocation-id)))
            (bin (local-invocation-index)))
        (when (< i (length numbers))
          (atomic-incf (aref counts (ldb (byte 4 0) (aref numbers i)))))
        (barrier)
        (when (< bin 16)
          (atomic-incf (aref bins bin) (aref counts bin))))
}

const COUNT: u32 = 20_000;

/// Counts the numbers below [`COUNT`] by how many of their bits are set, and charts the counts.
pub async fn histogram(device: &Device) -> Result<String> {
    let ones = Vec::from_iter((0..COUNT).map(u32::count_ones));
    let (numbers, mut bins) = (device.upload(&ones)?, device.zeros(16)?);
    device.dispatch(Covering(numbers.len()), Histogram { numbers: &numbers, bins: &mut bins })?;
    let counts = bins.read_async().await?;

    let mut expected = [0; 16];
    ones.iter().for_each(|&ones| expected[ones as usize] += 1);
    if counts != expected {
        return Err(format!("the device counts {counts:?}, and plain Rust {expected:?}").into());
    }
    let line = |(bin, &count): (usize, &u32)| {
        format!("{bin:2} {count:4} {}\n", "█".repeat(count.div_ceil(64) as usize))
    };
    let chart = String::from_iter(counts.iter().enumerate().map(line));
    Ok(format!("{chart}Counted {COUNT} numbers by the bits that they have set. Plain Rust agrees."))
}

/// Sorts keys that are scattered over all 32 bits, and gives the ends of the result.
pub async fn sort(device: &Device) -> Result<String> {
    let mut expected = Vec::from_iter((0..COUNT).map(|n| n.wrapping_mul(2_654_435_761)));
    let mut keys = device.upload(&expected)?;
    clsl::algorithms::sort(&mut keys)?;

    // The read starts at the call, so the device works while the page does.
    let sorted = keys.read_async();
    expected.sort_unstable();
    let sorted = sorted.await?;
    if sorted != expected {
        return Err("the device and plain Rust sort the keys differently".into());
    }
    let (least, greatest) = (&sorted[..3], &sorted[sorted.len() - 3..]);
    Ok(format!("{least:?} … {greatest:?}\nSorted {COUNT} keys. Plain Rust agrees."))
}
