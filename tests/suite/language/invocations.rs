//! What an invocation is told of its place in a dispatch.

use crate::support::{assert_same, on_every_device};
use clsl::{Covering, Device, DispatchSize, Invocations, Result, Workgroups, define_shader};
use std::array::from_fn;

const SIZE: [u32; 3] = [4, 3, 2];
/// Room for two workgroups along each axis.
const GRID: [u32; 3] = [8, 6, 4];

define_shader! {
    record-ids (:compute :workgroup-size (4 3 2))
        (&uniform (records (:array (:array :uvec3 6)) :storage :read-write))
      (let* ((id (global-invocation-id))
             (at (+ (x id) (* 8 (+ (y id) (* 6 (z id)))))))
        (setf (aref records at 0) (local-invocation-id)
              (aref records at 1) (workgroup-id)
              (aref records at 2) (num-workgroups)
              (aref records at 3) (workgroup-size)
              (aref records at 4) (invocation-count)
              (aref records at 5) (uvec3 (local-invocation-index))))
}

define_shader! {
    default-size (:compute) (&uniform (size :uvec3 :storage :read-write))
      (when (zerop (local-invocation-index))
        (setf size (workgroup-size)))
}

/// `count` is what `(invocation-count)` gives, and `run` is how many invocations run.
fn check(
    device: &Device,
    size: impl for<'a> DispatchSize<RecordIds<'a>>,
    count: [u32; 3],
    run: [u32; 3],
) -> Result<()> {
    let record = |at: u32| {
        let id = [at % GRID[0], at / GRID[0] % GRID[1], at / (GRID[0] * GRID[1])];
        if (0..3).any(|axis| id[axis] >= run[axis]) {
            return [[0; 3]; 6];
        }
        let local @ [x, y, z] = from_fn(|axis| id[axis] % SIZE[axis]);
        let group = from_fn(|axis| id[axis] / SIZE[axis]);
        let groups = from_fn(|axis| count[axis].div_ceil(SIZE[axis]));
        [local, group, groups, SIZE, count, [x + SIZE[0] * (y + SIZE[1] * z); 3]]
    };
    let expected: Vec<_> = (0..GRID.iter().product()).map(record).collect();
    let mut records = device.zeros(expected.len())?;
    device.dispatch(size, RecordIds { records: &mut records })?;
    assert_same(&records.read()?, &expected);
    Ok(())
}

#[test]
fn each_invocation_knows_its_ids_under_each_kind_of_size() {
    on_every_device(|device| {
        check(device, Workgroups([2, 1, 2]), [8, 3, 4], [8, 3, 4])?;
        check(device, Covering([5, 4, 1]), [5, 4, 1], [8, 6, 2])?;
        check(device, Covering(3), [3, 1, 1], SIZE)?;
        check(device, Invocations([5, 4, 3]), [5, 4, 3], [5, 4, 3])
    });
}

#[test]
fn a_workgroup_is_64_wide_by_default() {
    on_every_device(|device| {
        let mut size = device.zeros(1)?;
        device.dispatch(Workgroups(1), DefaultSize { size: &mut size })?;
        assert_eq!(size.read()?, [[64, 1, 1]]);
        Ok(())
    });
}
