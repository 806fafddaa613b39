use super::shaders::{AddToEach, CountInvocations};
use super::{assert_refused, sizes::census};
use crate::support::*;
use clsl::{Device, Indirect, Workgroups, define_shader};

#[test]
fn counts_come_from_a_view_that_starts_anywhere() {
    on_every_device(|device| {
        let counts = device.upload(&[[9, 9, 9], [3, 2, 1], [5, 0, 5]])?;
        let ran = census(device, Indirect(&counts.slice(1..2)?))?;
        assert_eq!(ran, (96, vec![[3, 2, 1], [12, 4, 2]]));
        assert_eq!(census(device, Indirect(&counts.slice(2..)?))?.0, 0);
        Ok(())
    });
}

#[test]
fn counts_are_those_that_the_step_before_wrote() {
    define_shader! {
        one-more-workgroup (:compute :workgroup-size (1))
            (&uniform (counts :uvec3 :storage :read-write))
          (incf (x counts))
    }
    on_every_device(|device| {
        let (mut counts, mut numbers) = (device.upload(&[[0, 1, 1]])?, device.zeros(64 * 21)?);
        for _ in 0..20 {
            device.dispatch(Workgroups(1), OneMoreWorkgroup { counts: &mut counts })?;
            device.dispatch(Indirect(&counts), AddToEach { numbers: &mut numbers, amount: 1 })?;
        }
        assert_same(&numbers.read()?, &(0..64 * 21).map(|i| 20 - i / 64).collect::<Vec<_>>());
        Ok(())
    });
}

#[test]
fn counts_past_the_limit_run_nothing_and_are_reported_once() {
    on_every_device(|device| {
        let (mut total, mut sizes) = (device.zeros(1)?, device.zeros(2)?);
        for (axis, name) in ["along x", "along y", "along z"].into_iter().enumerate() {
            let mut counts = [1; 3];
            counts[axis] = device.info().limits.max_workgroup_count[axis].saturating_add(1);
            let counts = device.upload(&[counts])?;
            let shader = CountInvocations { total: &mut total, sizes: &mut sizes };
            device.dispatch(Indirect(&counts), shader)?;
            counts.read()?;
            assert_refused!(
                total.read(),
                Limit,
                "`count-invocations`",
                name,
                "max_workgroup_count"
            );
            assert_eq!((total.read()?, sizes.read()?), (vec![0], vec![[0; 3]; 2]));
        }
        Ok(())
    });
}

#[test]
fn the_counts_are_one_element_of_this_device() {
    on_every_device(|device| {
        for len in [0, 2] {
            assert_refused!(
                census(device, Indirect(&device.zeros(len)?)),
                Length,
                "workgroup counts"
            );
        }
        assert_refused!(census(device, Indirect(&Device::host()?.zeros(1)?)), WrongDevice);
        Ok(())
    });
}
