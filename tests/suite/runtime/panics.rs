//! Panics in the user's code that a device calls.

use super::shaders::AddToEach;
use crate::support::*;
use clsl::{Invocations, define_shader};
use std::panic::{AssertUnwindSafe, catch_unwind};

define_shader! {
    greet (:compute :workgroup-size (1)) ()
      (format t "hello~%")
}

#[test]
fn a_device_works_after_a_panic_in_its_sink_or_in_timed_work() {
    on_new_devices(|device| {
        let mut numbers = device.zeros(1)?;
        let mut add =
            || device.dispatch(Invocations(1), AddToEach { numbers: &mut numbers, amount: 1 });
        let timed = || device.time(|| add().map(|()| panic!("in timed work")));
        assert!(catch_unwind(AssertUnwindSafe(timed)).is_err());
        device.set_format_sink(|_| panic!("in the sink"));
        device.dispatch(Invocations(1), Greet {})?;
        assert!(catch_unwind(AssertUnwindSafe(|| device.finish())).is_err());
        device.time(add)?;
        assert_eq!(numbers.read()?, [2]);
        Ok(())
    });
}

#[test]
fn a_sink_that_panics_while_its_device_is_unwound_does_not_abort() {
    on_new_devices(|device| {
        device.set_format_sink(|_| panic!("in the sink"));
        device.dispatch(Invocations(1), Greet {})?;
        let unwinds = move || {
            let _device = device;
            panic!("first");
        };
        let payload = catch_unwind(AssertUnwindSafe(unwinds)).unwrap_err();
        assert_eq!(payload.downcast_ref(), Some(&"first"));
        Ok(())
    });
}
