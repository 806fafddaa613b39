//! What safe code can do to a graph's buffers, which it does not borrow.

use super::thrice;
use crate::runtime::shaders::{AddToEach, FollowNeighbour};
use crate::support::*;
use clsl::{Covering, Invocations};
use std::time::Duration;

#[test]
fn a_dropped_buffer_serves_no_other_while_a_graph_has_it() {
    on_new_devices(|device| {
        let (before, mut after) = (device.upload(&[4; 64])?, device.zeros(64)?);
        let mut graph = device.record(|| {
            device.dispatch(Covering(64), FollowNeighbour { before: &before, after: &mut after })
        })?;
        drop((before, device));
        let mut others = Vec::new();
        thrice(&mut graph, |_, graph| {
            assert_eq!(after.read()?, [5; 64]);
            others.push(graph.device().upload(&[9u32; 64])?);
            after.fill(0)
        })?;
        // Nor does it matter that the graph goes while its work is queued.
        graph.replay()?;
        drop(graph);
        others.push(after.device().upload(&[9; 64])?);
        assert_eq!(after.read()?, [5; 64]);
        Ok(())
    });
}

#[test]
fn another_thread_never_sees_a_replay_half_done() {
    const LEN: usize = 20_000;
    on_every_device(|device| {
        let mut numbers = device.zeros(LEN)?;
        let mut graph = device.record(|| {
            (0..LEN).step_by(LEN / 5).try_for_each(|start| {
                let numbers = &mut numbers.slice_mut(start..start + LEN / 5)?;
                device.dispatch(Covering(LEN / 5), AddToEach { numbers, amount: 1 })
            })
        })?;
        std::thread::scope(|scope| {
            let replays = scope.spawn(move || (0..30).try_for_each(|_| graph.replay()));
            while !replays.is_finished() {
                let seen = numbers.read()?;
                assert_same(&seen, &[seen[0]; LEN]);
            }
            replays.join().unwrap()
        })?;
        assert_same(&numbers.read()?, &[30; LEN]);
        Ok(())
    });
}

#[test]
fn other_threads_work_as_usual_during_a_recording() {
    on_every_device(|device| {
        let (mut recorded, mut direct) = (device.zeros(1)?, device.zeros(1)?);
        let add = |numbers: &mut clsl::Slice<u32>| {
            device.dispatch(Invocations(1), AddToEach { numbers, amount: 1 })
        };
        let mut graph = device.record(|| {
            let other = || add(&mut direct).and_then(|()| direct.read());
            assert_eq!(std::thread::scope(|scope| scope.spawn(other).join().unwrap())?, [1]);
            add(&mut recorded)
        })?;
        thrice(&mut graph, |_, _| device.finish())?;
        assert!(device.time(|| graph.replay())? > Duration::ZERO);
        assert_eq!((recorded.read()?, direct.read()?), (vec![4], vec![1]));
        Ok(())
    });
}
