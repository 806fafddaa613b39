use super::thrice;
use crate::runtime::shaders::{AddToEach, FollowNeighbour};
use crate::runtime::{assert_refused, counting};
use crate::support::*;
use clsl::algorithms::{Sum, inclusive_scan, reduce, reduce_into, sort};
use clsl::{Covering, Device, Error, Indirect, Invocations, R32ui, Workgroups};
use std::panic::{AssertUnwindSafe, catch_unwind};

#[test]
fn a_recording_runs_nothing_and_each_replay_runs_it_all() {
    on_every_device(|device| {
        let (mut before, mut after) = (device.zeros(1000)?, device.zeros(1000)?);
        let mut graph = device.record(|| {
            for _ in 0..100 {
                let shader = FollowNeighbour { before: &before, after: &mut after };
                device.dispatch(Covering(1000), shader)?;
                std::mem::swap(&mut before, &mut after);
            }
            Ok(())
        })?;
        assert_same(&before.read()?, &[0; 1000]);
        thrice(&mut graph, |turn, _| {
            before.read().map(|it| assert_same(&it, &[100 * turn; 1000]))
        })?;
        before.fill(7)?;
        (0..40).try_for_each(|_| graph.replay())?;
        assert_same(&before.read()?, &[4007; 1000]);
        device.record(|| Ok(()))?.replay()
    });
}

#[test]
fn any_mix_of_steps_gives_what_it_would_in_the_order_of_the_calls() {
    const LEN: usize = 96;
    on_every_device(|device| {
        let mut random = fastrand::Rng::with_seed(3);
        let mut buffers = [(); 3].map(|()| device.upload(&counting(LEN)).unwrap());
        let mut steps = Vec::new();
        let mut graph = device.record(|| {
            for number in 0..400 {
                let (kind, to, len) = (random.u32(..6), random.usize(..3), random.usize(1..20));
                let from = (to + random.usize(1..3)) % 3;
                let [part, other] =
                    [(); 2].map(|()| random.usize(..LEN - len)).map(|it| it..it + len);
                let [target, source] = buffers.get_disjoint_mut([to, from]).unwrap();
                let (mut view, source) =
                    (target.slice_mut(part.clone())?, source.slice(other.clone())?);
                match kind {
                    0 => view.fill(number)?,
                    1 => view.write(&vec![number; len])?,
                    2 => view.copy_from(&source)?,
                    3 => device.dispatch(
                        Covering(len),
                        AddToEach { numbers: &mut view, amount: number },
                    )?,
                    _ => device.dispatch(
                        Covering(len),
                        FollowNeighbour { before: &source, after: &mut view },
                    )?,
                }
                steps.push((number, kind, (to, part), (from, other)));
            }
            Ok(())
        })?;
        let mut models = [(); 3].map(|()| counting(LEN));
        thrice(&mut graph, |_, _| {
            for (number, kind, (to, part), (from, other)) in steps.clone() {
                let source = models[from][other].to_vec();
                for (index, element) in models[to][part].iter_mut().enumerate() {
                    *element = match kind {
                        0 | 1 => number,
                        2 => source[index],
                        3 => *element + number,
                        _ => source[(index + 1) % source.len()] + 1,
                    };
                }
            }
            for (buffer, model) in buffers.iter_mut().zip(&mut models) {
                assert_same(&buffer.read()?, model);
                model.fill_with(|| random.u32(..1000));
                buffer.write(model)?;
            }
            Ok(())
        })
    });
}

#[test]
fn the_algorithms_are_recorded_unchanged() {
    const LEN: usize = 9000;
    on_every_device(|device| {
        let mut random = fastrand::Rng::with_seed(4);
        let (mut keys, mut sums) = (device.zeros::<u32>(LEN)?, device.zeros(LEN)?);
        let mut total = device.zeros(1)?;
        // A software driver takes half a minute to compile the sort's pipelines.
        let sorts = !has_driver(device.info()) || device.info().kind.is_gpu();
        let mut graph = device.record(|| {
            if sorts {
                sort(&mut keys)?;
            }
            inclusive_scan(&keys, &mut sums, Sum)?;
            reduce_into(&keys, &mut total, Sum)
        })?;
        for _ in 0..3 {
            let mut numbers = Vec::from_iter((0..LEN).map(|_| random.u32(..100_000)));
            keys.write(&numbers)?;
            graph.replay()?;
            if sorts {
                numbers.sort();
            }
            assert_same(&keys.read()?, &numbers);
            (1..LEN).for_each(|i| numbers[i] += numbers[i - 1]);
            assert_same(&sums.read()?, &numbers);
            assert_eq!(total.read()?, [numbers[LEN - 1]]);
        }
        Ok(())
    });
}

#[test]
fn what_is_made_in_a_recording_is_made_anew_at_each_replay() {
    // Too large to go with a batch's commands.
    const LEN: usize = 160 * 160;
    on_every_device(|device| {
        let (mut made, mut odd) = (None, device.zeros::<[u8; 3]>(LEN)?);
        let mut graph = device.record(|| {
            let (mut zeros, mut numbers) = (device.zeros(LEN)?, device.upload(&counting(LEN))?);
            device.dispatch(Covering(LEN), AddToEach { numbers: &mut zeros, amount: 2 })?;
            device.dispatch(Covering(LEN), AddToEach { numbers: &mut numbers, amount: 2 })?;
            let (blank, mut drawn) =
                (device.image::<R32ui>([3, 2])?, device.image::<R32ui>([160; 2])?);
            drawn.write(&counting(LEN))?;
            made = Some((zeros, numbers, blank, drawn));
            odd.fill([1, 2, 3])
        })?;
        let (zeros, numbers, mut blank, mut drawn) = made.unwrap();
        assert_same(&numbers.read()?, &counting(LEN));
        thrice(&mut graph, |_, _| {
            assert_same(&zeros.read()?, &[2; LEN]);
            assert_same(&numbers.read()?, &counting(LEN + 2)[2..]);
            assert_same(&odd.read()?, &[[1, 2, 3]; LEN]);
            assert_eq!((blank.read()?, drawn.read()?), (vec![0; 6], counting(LEN)));
            odd.fill([0; 3]).and(blank.write(&[9; 6])).and(drawn.write(&[9; LEN]))
        })
    });
}

#[cfg(feature = "vulkan")]
#[test]
fn buffers_that_are_dropped_in_a_recording_serve_its_later_steps() {
    const LEN: usize = 1 << 14;
    on_new_devices(|device| {
        // This does nothing on the other devices.
        let _ = clsl::__private::limit_vulkan_memory(&device, 8 * 4 * LEN as u64);
        let mut results = device.zeros(30)?;
        let mut graph = device.record(|| {
            (0..30).try_for_each(|step| {
                let (mut first, mut second) = (device.zeros(LEN)?, device.scratch(LEN)?);
                device.dispatch(
                    Covering(1),
                    AddToEach { numbers: &mut first, amount: step as u32 },
                )?;
                device.dispatch(
                    Covering(1),
                    FollowNeighbour { before: &first, after: &mut second },
                )?;
                results.slice_mut(step..=step)?.copy_from(&second.slice(..1)?)
            })
        })?;
        thrice(&mut graph, |_, _| {
            assert_eq!(results.read()?, counting(31)[1..]);
            results.fill(0)
        })
    });
}

#[test]
fn indirect_counts_are_read_at_each_replay() {
    on_every_device(|device| {
        let (mut counts, mut numbers) = (device.upload(&[[1, 1, 1]])?, device.zeros(256)?);
        let mut graph = device.record(|| {
            numbers.fill(0)?;
            device.dispatch(Indirect(&counts), AddToEach { numbers: &mut numbers, amount: 1 })
        })?;
        thrice(&mut graph, |turn, _| {
            assert_eq!(numbers.read()?.iter().sum::<u32>(), 64 * turn);
            counts.write(&[[turn + 1, 1, 1]])
        })
    });
}

#[test]
fn a_graph_may_be_replayed_inside_a_recording() {
    on_every_device(|device| {
        let mut numbers = device.zeros(1)?;
        let mut add =
            |amount| device.dispatch(Invocations(1), AddToEach { numbers: &mut numbers, amount });
        let mut outer = device.record(|| {
            let mut inner = device.record(|| add(10))?;
            inner.replay().and(add(1)).and(inner.replay())
        })?;
        thrice(&mut outer, |turn, _| numbers.read().map(|it| assert_eq!(it, [21 * turn])))
    });
}

#[test]
fn whatever_waits_inside_a_recording_is_an_error() {
    on_every_device(|device| {
        let (mut numbers, image) = (device.upload(&[1u32, 2])?, device.image::<R32ui>([1, 1])?);
        let (mut staging, other) = (device.staging(2)?, Device::host()?.upload(&[5u32])?);
        let mut graph = device.record(|| {
            assert_refused!(numbers.read(), Invalid, "a read cannot be inside `record`");
            assert_refused!(image.read(), Invalid, "a read");
            assert_refused!(reduce(&numbers, Sum), Invalid, "`reduce_into`");
            assert_refused!(pollster::block_on(numbers.read_async()), Invalid, "`read_async`");
            assert_refused!(pollster::block_on(device.finish_async()), Invalid, "`finish_async`");
            assert_refused!(device.finish(), Invalid, "`finish`");
            assert_refused!(device.time(|| Ok(())), Invalid, "`time`");
            assert_refused!(device.profile(|| Ok(())), Invalid, "`profile`");
            assert_refused!(staging.copy_to(&mut numbers), Invalid, "`copy_to` cannot be recorded");
            assert_refused!(staging.copy_from(&numbers), Invalid, "`copy_from` cannot be recorded");
            assert_eq!(other.read()?, [5]);
            Ok(())
        })?;
        graph.replay()?;
        assert_eq!(numbers.read()?, [1, 2]);
        Ok(())
    });
}

#[test]
fn a_recording_that_fails_or_panics_leaves_the_device_as_it_was() {
    on_every_device(|device| {
        let (mut numbers, mut foreign) = (device.upload(&[1u32])?, Device::host()?.zeros(1)?);
        let failed = device.record(|| {
            numbers.fill(5)?;
            let huge = Workgroups(usize::MAX);
            assert_refused!(
                device.dispatch(huge, AddToEach { numbers: &mut numbers, amount: 1 }),
                Limit
            );
            device.dispatch(Invocations(1), AddToEach { numbers: &mut foreign, amount: 1 })
        });
        assert_refused!(failed, WrongDevice, "`numbers`");
        assert_refused!(device.build_ahead(|| Err(Error::invalid("ours"))), Invalid, "ours");
        let panicking = || device.record(|| numbers.fill(6).map(|()| panic!("ours")));
        assert!(catch_unwind(AssertUnwindSafe(panicking)).is_err());
        device.dispatch(Invocations(1), AddToEach { numbers: &mut numbers, amount: 1 })?;
        assert_eq!(numbers.read()?, [2]);
        Ok(())
    });
}
