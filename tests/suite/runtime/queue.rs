use super::shaders::{AddToEach, FollowNeighbour};
use super::{assert_refused, counting};
use crate::support::*;
use clsl::{Covering, Error, Invocations, define_shader};
use std::time::Duration;

#[test]
fn each_step_sees_what_the_last_one_wrote() {
    on_every_device(|device| {
        let (mut before, mut after) = (device.zeros(1000)?, device.zeros(1000)?);
        for _ in 0..50 {
            device
                .dispatch(Covering(1000), FollowNeighbour { before: &before, after: &mut after })?;
            std::mem::swap(&mut before, &mut after);
        }
        assert_same(&before.read()?, &[50; 1000]);
        Ok(())
    });
}

#[test]
fn any_mix_of_steps_runs_in_the_order_of_the_calls() {
    const LEN: usize = 300;
    on_every_device(|device| {
        let mut random = fastrand::Rng::with_seed(2);
        let make = || device.upload(&counting(LEN)).map(|buffer| (buffer, counting(LEN)));
        let mut all = [make()?, make()?, make()?];
        for step in 0..1500 {
            random.shuffle(&mut all);
            let [(to, to_model), (from, from_model), _] = &mut all;
            let part = random.usize(..LEN / 2)..random.usize(LEN / 2..=LEN);
            let (mut view, model) = (to.slice_mut(part.clone())?, &mut to_model[part.clone()]);
            match random.u32(..41) / 8 {
                0 => view.fill(step).map(|()| model.fill(step))?,
                1 => view
                    .write(&from_model[part.clone()])
                    .map(|()| model.copy_from_slice(&from_model[part]))?,
                2 => view
                    .copy_from(&from.slice(part.clone())?)
                    .map(|()| model.copy_from_slice(&from_model[part]))?,
                3 => {
                    device.dispatch(
                        Covering(LEN),
                        FollowNeighbour { before: from, after: &mut view },
                    )?;
                    (0..model.len()).for_each(|i| model[i] = from_model[(i + 1) % LEN] + 1);
                }
                4 => {
                    *from = device.zeros(LEN)?;
                    from_model.fill(0);
                    device
                        .dispatch(Covering(LEN), AddToEach { numbers: &mut view, amount: step })?;
                    model.iter_mut().for_each(|number| *number += step);
                }
                _ => assert_same(&view.read()?, model),
            }
        }
        all.iter()
            .try_for_each(|(buffer, model)| buffer.read().map(|read| assert_same(&read, model)))
    });
}

#[test]
fn a_buffer_may_be_dropped_while_work_on_it_is_queued() {
    on_every_device(|device| {
        let mut results = device.zeros(100)?;
        for i in 0..100 {
            let before = device.upload(&[i as u32; 64])?;
            let after = &mut results.slice_mut(i..=i)?;
            device.dispatch(Invocations(1), FollowNeighbour { before: &before, after })?;
        }
        assert_same(&results.read()?, &counting(101)[1..]);
        Ok(())
    });
}

#[test]
fn uniforms_too_large_to_push_are_each_dispatchs_own() {
    define_shader! {
        add-table (:compute :workgroup-size (64))
            (&uniform (sums (:array :uint 1000) :storage :read-write)
                      (table (:array :uint 1000)))
          (let ((i (x (global-invocation-id))))
            (incf (aref sums i) (aref table i)))
    }
    on_every_device(|device| {
        let mut sums = device.zeros(1000)?;
        for turn in 1..=200 {
            let table = std::array::from_fn(|i| i as u32 * turn);
            device.dispatch(Covering(1000), AddTable { sums: &mut sums, table })?;
        }
        assert_same(&sums.read()?, &(0..1000).map(|i| i * 20_100).collect::<Vec<_>>());
        Ok(())
    });
}

#[test]
fn time_runs_the_work_once_and_may_be_nested() {
    on_every_device(|device| {
        let mut numbers = device.zeros(10_000)?;
        let mut add =
            || device.dispatch(Covering(10_000), AddToEach { numbers: &mut numbers, amount: 1 });
        let mut inner = Duration::ZERO;
        let outer = device.time(|| {
            inner = device.time(&mut add)?;
            add()
        })?;
        assert!(Duration::ZERO < inner && inner <= outer, "{inner:?} within {outer:?}");
        assert_refused!(device.time(|| add().and(Err(Error::invalid("ours")))), Invalid, "ours");
        assert_same(&numbers.read()?, &[3; 10_000]);
        Ok(())
    });
}
