//! `format` and `assert`, on every device.

use crate::support::{on_every_device, on_new_devices};
use clsl::{Covering, Device, Error, Invocations, Result, Shader, define_shader};
use std::sync::{Arc, Mutex};

/// What `work` prints.
fn printed(device: &Device, work: impl FnOnce() -> Result<()>) -> Result<String> {
    let text = Arc::new(Mutex::new(String::new()));
    let sink = text.clone();
    device.set_format_sink(move |more| sink.lock().unwrap().push_str(more));
    work()?;
    device.finish()?;
    Ok(text.lock().unwrap().clone())
}

define_shader! {
    count-aloud (:compute) ()
      (format t "~d~%" (x (global-invocation-id)))
}

#[test]
fn each_directive_prints_its_value() {
    define_shader! {
        show (:compute) (&uniform (n :int) (u :uint) (f :float) (v :ivec2))
          (format t "~a ~d ~x ~f ~a ~a ~~ {%s} \"é\"~%" n u u f (> n 0) v)
    }
    on_new_devices(|device| {
        let show = Show { n: -7, u: 0xFFFF_FF00, f: 2.5, v: [1, -2] };
        let text = printed(&device, || device.dispatch(Invocations(1), show))?;
        let numbers: String = text.split_inclusive(' ').take(5).collect();
        assert_eq!(numbers, "-7 4294967040 FFFFFF00 2.5 NIL ");
        assert!(text.contains("1 -2") && text.ends_with(" ~ {%s} \"é\"\n"), "{text}");
        Ok(())
    });
}

#[test]
fn each_invocation_prints_once_and_whole() {
    on_new_devices(|device| {
        let text = printed(&device, || device.dispatch(Invocations(5000), CountAloud {}))?;
        let mut numbers: Vec<u32> = text.lines().map(|line| line.parse().unwrap()).collect();
        numbers.sort();
        assert_eq!(numbers, (0..5000).collect::<Vec<_>>());
        Ok(())
    });
}

#[test]
fn a_flood_is_capped_and_counted() {
    const COUNT: usize = 500_000;
    on_new_devices(|device| {
        let text = printed(&device, || device.dispatch(Invocations(COUNT), CountAloud {}))?;
        let (kept, last) = text.trim_end().rsplit_once('\n').unwrap();
        let dropped = last
            .split(|c: char| !c.is_ascii_digit())
            .find_map(|digits| digits.parse::<usize>().ok());
        assert!(kept.lines().count() < COUNT);
        assert_eq!(dropped, Some(COUNT - kept.lines().count()), "{last}");
        assert_eq!(printed(&device, || device.dispatch(Invocations(1), CountAloud {}))?, "0\n");
        Ok(())
    });
}

const ASSERT_LINE: u32 = line!() + 4;
define_shader! {
    double-small (:compute) (&uniform (numbers (:array :uint) :storage :read-write))
      (let ((i (x (global-invocation-id))))
        (assert (< (aref numbers i) 100) "~d is too large" (aref numbers i))
        (incf (aref numbers i) (aref numbers i)))
}

#[test]
fn a_failed_assertion_is_reported_once_and_the_invocation_goes_on() {
    on_every_device(|device| {
        let mut numbers =
            device.upload(&super::tabulate(200, |i| if i == 130 { 500 } else { 1 }))?;
        device.dispatch(Covering(200), DoubleSmall { numbers: &mut numbers })?;
        let Err(Error::Assertion(failed)) = numbers.read() else { panic!("nothing failed") };
        assert_eq!((&*failed.shader, &*failed.message), ("double-small", "500 is too large"));
        assert_eq!(
            (failed.location.line, failed.invocation, failed.count),
            (ASSERT_LINE, [130, 0, 0], 1)
        );
        assert_eq!(numbers.read()?[129..131], [2, 1000]);
        device.dispatch(Invocations(130), DoubleSmall { numbers: &mut numbers })?;
        assert_eq!(numbers.read()?[0], 4);
        Ok(())
    });
}

#[test]
fn a_flood_of_failures_is_one_error_that_counts_them() {
    on_every_device(|device| {
        let mut numbers = device.upload(&super::tabulate(100_000, |i| i))?;
        device.dispatch(Covering(100_000), DoubleSmall { numbers: &mut numbers })?;
        let Err(Error::Assertion(failed)) = device.finish() else { panic!("nothing failed") };
        assert_eq!(
            (failed.count, failed.message),
            (99_900, format!("{} is too large", failed.invocation[0]))
        );
        Ok(())
    });
}

#[test]
fn a_shader_with_neither_has_no_hidden_buffer() {
    define_shader! {
        quiet (:compute) (&uniform (numbers (:array :uint) :storage :read-write))
          (setf (aref numbers 0) 1)
    }
    fn hidden<S: Shader>() -> [bool; 2] {
        let program = S::__program().get().unwrap();
        [program.log_binding.is_some(), program.failure_binding.is_some()]
    }
    assert_eq!(
        [hidden::<Quiet>(), hidden::<CountAloud>(), hidden::<DoubleSmall>()],
        [[false; 2], [true, false], [false, true]]
    );
}
