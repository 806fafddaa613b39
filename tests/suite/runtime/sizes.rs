use super::assert_refused;
use super::shaders::{AddToEach, CountInvocations};
use crate::support::*;
use clsl::{Covering, Device, DispatchSize, Invocations, Result, Workgroups, define_shader};

/// How many invocations ran, and what they took for the workgroups and the invocations asked for.
pub fn census(
    device: &Device,
    size: impl for<'a> DispatchSize<CountInvocations<'a>>,
) -> Result<(u32, Vec<[u32; 3]>)> {
    let (mut total, mut sizes) = (device.zeros(1)?, device.zeros(2)?);
    device.dispatch(size, CountInvocations { total: &mut total, sizes: &mut sizes })?;
    Ok((total.read()?[0], sizes.read()?))
}

#[test]
fn each_kind_of_size_runs_what_it_says() {
    on_every_device(|device| {
        assert_eq!(census(device, Workgroups(3))?, (48, vec![[3, 1, 1], [12, 2, 2]]));
        assert_eq!(census(device, Workgroups([1, 2, 3]))?, (96, vec![[1, 2, 3], [4, 4, 6]]));
        assert_eq!(census(device, Covering([5, 3]))?, (64, vec![[2, 2, 1], [5, 3, 1]]));
        assert_eq!(census(device, Invocations([5, 3, 7]))?, (105, vec![[2, 2, 4], [5, 3, 7]]));
        assert_eq!(census(device, Invocations(1))?, (1, vec![[1, 1, 1], [1, 1, 1]]));
        Ok(())
    });
}

#[test]
fn a_size_of_zero_runs_nothing() {
    on_every_device(|device| {
        assert_eq!(census(device, Workgroups(0))?.0, 0);
        assert_eq!(census(device, Covering([5, 0]))?.0, 0);
        assert_eq!(census(device, Invocations([usize::MAX, 1, 0]))?.0, 0);
        Ok(())
    });
}

#[test]
fn five_million_elements_each_rise_by_one() {
    on_every_device(|device| {
        let mut numbers = device.zeros(5_000_001)?;
        device.dispatch(Invocations(5_000_000), AddToEach { numbers: &mut numbers, amount: 1 })?;
        let numbers = numbers.read()?;
        assert_same(&numbers[..5_000_000], &vec![1; 5_000_000]);
        assert_eq!(numbers[5_000_000], 0);
        Ok(())
    });
}

#[test]
fn a_split_along_any_axis_is_unseen() {
    define_shader! {
        note-places (:compute :workgroup-size (1))
            (&uniform (marks (:array :uint) :storage :read-write))
          (let ((id (workgroup-id))
                (all (num-workgroups)))
            (incf (aref marks (+ (x id) (* (x all) (+ (y id) (* (y all) (z id))))))
                  (+ (x (global-invocation-id)) (y (global-invocation-id)) (z (global-invocation-id)) 1)))
    }
    on_every_device(|device| {
        for size @ [width, height, _] in [[70_000, 2, 1], [1, 70_000, 2], [2, 1, 70_000]] {
            let mut marks = device.zeros(140_000)?;
            device.dispatch(Workgroups(size), NotePlaces { marks: &mut marks })?;
            let mark = |i| (i % width + i / width % height + i / width / height + 1) as u32;
            assert_same(&marks.read()?, &(0..140_000).map(mark).collect::<Vec<_>>());
        }
        Ok(())
    });
}

#[test]
fn ids_past_u32_are_refused() {
    on_every_device(|device| {
        let outcome = census(device, Workgroups((1 << 30) + 1));
        assert_refused!(outcome, Limit, "`count-invocations`", "along x", "1073741825");
        assert_refused!(census(device, Covering([1, usize::MAX])), Limit, "along y");
        assert_refused!(census(device, Workgroups([usize::MAX; 3])), Limit, ":uint");
        Ok(())
    });
}
