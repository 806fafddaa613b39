use super::thrice;
use crate::runtime::assert_refused;
use crate::runtime::shaders::AddToEach;
use crate::support::*;
use clsl::{Indirect, Invocations, define_shader, uniform};
use std::sync::{Arc, Mutex};

define_shader! {
    copy-small (:compute) (&uniform (out :uint :storage :read-write) (value :uint))
      (assert (< value 10) "~a is too large" value)
      (setf out value)
}

define_shader! {
    say (:compute) (&uniform (value :uint))
      (format t "~a " value)
}

#[test]
fn a_failed_assertion_comes_once_though_later_replays_pass() {
    on_every_device(|device| {
        let (mut out, mut other) = (device.zeros(1)?, device.zeros(1)?);
        let mut graph = device.record(|| {
            device.dispatch(Invocations(1), CopySmall { out: &mut other, value: 1 })?;
            device.label("set", || {
                device.dispatch(Invocations(1), CopySmall { out: &mut out, value: 1 })
            })
        })?;
        let value = uniform!(CopySmall, value).under("set");
        thrice(&mut graph, |turn, graph| {
            assert_eq!(out.read()?, [turn]);
            for next in [20 + turn, turn + 1] {
                graph.set(value.clone(), next).and(graph.replay())?;
            }
            assert_eq!(other.read()?, [1]);
            let outcome = if turn == 2 { pollster::block_on(out.read_async()) } else { out.read() };
            assert_refused!(outcome, Assertion, &format!("{} is too large", 20 + turn));
            Ok(())
        })?;
        graph.set(value.clone(), 99).and(graph.replay())?;
        drop(graph);
        assert_refused!(device.finish(), Assertion, "99");
        Ok(())
    });
}

#[test]
fn indirect_counts_past_the_limit_are_not_hidden_by_later_replays() {
    on_every_device(|device| {
        let (mut counts, mut numbers) = (device.upload(&[[1, 1, 1]])?, device.zeros(1)?);
        let mut graph = device.record(|| {
            device.dispatch(Indirect(&counts), AddToEach { numbers: &mut numbers, amount: 1 })
        })?;
        thrice(&mut graph, |turn, graph| {
            for workgroups in [u32::MAX, 1] {
                counts.write(&[[workgroups, 1, 1]]).and(graph.replay())?;
            }
            assert_refused!(numbers.read(), Limit, "4294967295");
            numbers.read().map(|it| assert_eq!(it, [2 * turn]))
        })
    });
}

#[test]
fn text_keeps_its_place_among_other_works() {
    on_new_devices(|device| {
        let text = Arc::new(Mutex::new(String::new()));
        let sink = text.clone();
        device.set_format_sink(move |more| sink.lock().unwrap().push_str(more));
        let say = |value| device.dispatch(Invocations(1), Say { value });
        let mut graph = device.record(|| say(8).and(say(9)))?;
        thrice(&mut graph, |turn, _| say(turn).and(device.finish()))?;
        assert_eq!(*text.lock().unwrap(), "8 9 1 8 9 2 8 9 3 ");
        Ok(())
    });
}
