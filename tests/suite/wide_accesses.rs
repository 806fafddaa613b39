//! Neighbouring accesses that are made one give what they did apart, and only the right ones are joined.

use crate::support::{GREEDY, Kernel, assert_same, on_every_device, with_passes_off_and_on};
use clsl::__private::{Arguments, dispatch_program};
use clsl::{DeviceKind, Features, Pod, Workgroups, f16};
use clsl_ir::passes::{self, Pass, Pipeline, Target};
use clsl_ir::{Op, Storage};
use std::{fmt::Debug, sync::Arc};

const INVOCATIONS: usize = 16;

fn kernel(ty: &str, body: &str) -> Kernel {
    Kernel::new(&format!(
        "(define-shader s (:compute :workgroup-size ({INVOCATIONS}))
             (&uniform (input (:array {ty}) :storage :read) (output (:array {ty}) :storage :read-write))
           (let ((i (x (global-invocation-id)))) {body}))"
    ))
}

/// Whether a GPU's pipeline has a load of 16 bytes, and whether it has such a store.
fn wide_accesses(kernel: &Kernel) -> [bool; 2] {
    let (program, target) =
        (kernel.program(), Target { appetite: Some(GREEDY), ..Target::new(Features::all()) });
    let list = target.passes(program, Pipeline { constants: &[], coarsening: None });
    let function = passes::run(&list, program.function.clone().unwrap(), program);
    let has = [Op::Load, Op::Store].map(|op| {
        function.any(|it| {
            let view = it.target.map(|pointer| function.variable(pointer.variable));
            it.op == op
                && view.is_some_and(|view| {
                    matches!(view.storage, Storage::Buffer(_)) && view.element.bytes() == 16
                })
        })
    });
    assert_eq!(list.contains(&Pass::Widen), has.contains(&true));
    has
}

/// Runs a shader on views that end inside a run, aligned and not. `expect` changes the output for one invocation.
#[track_caller]
fn check<T: Pod + PartialEq + Debug>(
    (ty, number): (&str, fn(u8) -> T),
    body: &str,
    wide: [bool; 2],
    expect: impl Fn(usize, &dyn Fn(usize) -> T, &mut [T]),
) {
    let kernel = kernel(ty, body);
    assert_eq!(wide_accesses(&kernel), wide, "{body}");
    let (program, all) = (
        Arc::new(kernel.program().clone()),
        Vec::from_iter((0..300).map(|k| number((k * 7 % 23) as u8))),
    );
    on_every_device(|device| {
        with_passes_off_and_on(device, || {
            // The host never widens, and so binds a view with no regard for a word's alignment.
            let is_host = matches!(device.info().kind, DeviceKind::Host | DeviceKind::Checked);
            let odd = if is_host { 4usize.div_ceil(size_of::<T>()) } else { 1 };
            for (start, length) in [(0, 53), (odd, 250)] {
                let (input, output) = (device.upload(&all)?, device.upload(&all)?);
                let (view, mut padded) = (start..start + length, all[start..].repeat(4));
                let read =
                    |index: usize| all[view.clone()].get(index).copied().unwrap_or(T::zeroed());
                (0..INVOCATIONS).for_each(|i| expect(i, &read, &mut padded));
                let views = [input.slice(view.clone())?, output.slice(view.clone())?];
                let mut arguments = Arguments::default();
                views.iter().for_each(|view| arguments.buffer(view));
                // SAFETY: the compiler made the program, and the two buffers are this call's own.
                unsafe { dispatch_program(device, Workgroups(1), &program, &arguments) }?;
                assert_same(
                    &output.read()?,
                    &[&all[..start], &padded[..length], &all[view.end..]].concat(),
                );
            }
            Ok(())
        })
    });
}

#[test]
fn a_counted_loop_over_halves_loads_and_stores_them_together() {
    let body =
        "(dotimes (k 8) (let ((at (+ (* 8 i) k))) (incf (aref output at) (* 2 (aref input at)))))";
    check((":half", f16::from), body, [true; 2], |i, input, output| {
        (8 * i..8 * i + 8).for_each(|at| output[at] += input(at) + input(at))
    });
}

#[test]
fn a_loop_of_any_count_loads_bytes_together() {
    let body =
        "(setf (aref output i) (loop for k from (* 16 i) below (+ (* 19 i) 5) sum (aref input k)))";
    check((":uint8", |byte| byte), body, [true, false], |i, input, output| {
        output[i] = (16 * i..19 * i + 5).map(input).fold(0, u8::wrapping_add)
    });
}

#[test]
fn stores_under_their_own_tests_leave_the_others_alone() {
    let body = "(dotimes (k 4)
                  (let ((number (aref input (+ (* 4 i) k))))
                    (when (< number 20) (setf (aref output (- (+ (* 4 i) 3) k)) number))))";
    check((":uint", u32::from), body, [true; 2], |i, input, output| {
        (0..4)
            .filter(|k| input(4 * i + k) < 20)
            .for_each(|k| output[4 * i + 3 - k] = input(4 * i + k))
    });
}

#[test]
fn two_doubles_are_one_access() {
    let body = "(setf (aref output (* 2 i)) (aref input (1+ (* 2 i))) (aref output (1+ (* 2 i))) (aref input (* 2 i)))";
    check((":double", f64::from), body, [true; 2], |i, input, output| {
        (output[2 * i], output[2 * i + 1]) = (input(2 * i + 1), input(2 * i))
    });
}

#[test]
fn accesses_that_could_tell_stay_apart() {
    let quad = |each: &str| format!("(dotimes (k 4) (let ((at (+ (* 4 i) k))) {each}))");
    for body in [
        quad("(setf (aref output at) (aref output (+ (* 4 i) (logand (+ k 3) 3))))"),
        quad("(setf (aref output at) (aref output (aref input (* 9 k))))"),
        quad("(setf (aref output at) i) (memory-barrier-buffer) (barrier)"),
        quad("(setf (aref output at) i) (when (= i k) (return-from s))"),
        quad("(setf (aref output at) i) (atomic-incf (aref output (+ 100 k)))"),
        "(setf (aref output i) (loop for k below 4 sum (aref input (+ i k))))".into(),
    ] {
        assert_eq!(wide_accesses(&kernel(":uint", &body)), [false; 2], "{body}");
    }
}
