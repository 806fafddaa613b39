//! Code that clsl's compiler and passes must never make, built by hand and run with no pass.

use super::{HostOptions, open};
use crate::backends::contract::{Groups, KernelSource, Launch};
use crate::common::{Error, Result};
use clsl_ir::{
    Build, Builder, Module, Node, Num, Op, Program, Scalar, Scope, Site, Storage, Ty, Variable,
};

/// Runs three workgroups of 8 on the checked device. `write` is given the local index.
fn check(write: impl FnOnce(&mut Builder, Num)) -> Result<()> {
    let mut b = Builder::default();
    b.site = Some(0);
    let index = b.input(Op::LocalIndex);
    write(&mut b, index);
    let size = [8, 1, 1].map(|side| b.uint(side).id);
    let program = &Program {
        sites: vec![Site { file: "by-hand".into(), line: 3, column: 1, form: "(FORM)".into() }],
        function: Some(b.finish(size, None)),
        ..Program::foreign("by-hand", Module::default())
    };
    let backend = open(HostOptions::checked())?.backend;
    let source = KernelSource {
        is_for_tape: false,
        program,
        target: &clsl_ir::passes::Target::new(clsl_ir::Features::all()),
        coarsening: None,
        passes: &Vec::new,
        is_verified: true,
        constants: &[],
        workgroup_size: [8, 1, 1],
    };
    let (kernel, groups) = (&backend.build(&source)?, Groups::Direct([3, 1, 1]));
    let launch = Launch { program, kernel, groups, block: &[0; 10], bindings: &[] };
    backend.dispatch(&launch)?.map_or(Ok(()), Err)
}

/// `value` in invocation 5, and 1 in the others.
fn in_one_invocation(b: &mut Builder, index: Num, value: u32) -> Num {
    let (is_fifth, value, one) = (b.with(Builder::equal, index, 5), b.uint(value), b.uint(1));
    b.select(is_fifth, value, one)
}

fn when_below(b: &mut Builder, value: Num, bound: u32, arm: impl FnMut(&mut Builder)) {
    let is_below = b.with(Builder::less, value, bound.into());
    b.when(is_below.id, arm);
}

fn barrier(b: &mut Builder) {
    b.effect(Op::Barrier(Scope::Workgroup), None, &[]);
}

#[track_caller]
fn assert_undefined(outcome: Result<()>, problem: &str, local_index: u32) {
    let Err(Error::Undefined(report)) = outcome else { panic!("{outcome:?}") };
    assert!(report.problem.contains(problem), "{report}");
    assert_eq!((report.invocation.local[0], report.location.line), (local_index, 3));
}

#[test]
fn a_barrier_that_some_invocations_miss_is_refused() {
    check(|b, index| when_below(b, index, 8, barrier)).unwrap();
    assert_undefined(check(|b, index| when_below(b, index, 6, barrier)), "barrier", 6);
    let after_a_return = check(|b, index| {
        when_below(b, index, 1, |b| b.append(Node::Return));
        barrier(b);
    });
    assert_undefined(after_a_return, "barrier", 0);
}

#[test]
fn an_undefined_integer_operation_is_refused_even_if_its_result_is_dropped() {
    let least = i32::MIN as u32;
    for (op, fine, undefined, problem) in [
        (Op::UDiv, u32::MAX, 0, "by zero"),
        (Op::URem, u32::MAX, 0, "by zero"),
        (Op::SDiv, least, 0, "by zero"),
        (Op::SDiv, u32::MAX - 1, u32::MAX, "by -1"),
        (Op::ShiftLeft, 31, 32, "shifts"),
        (Op::UShiftRight, 31, 32, "shifts"),
        (Op::SShiftRight, 31, u32::MAX, "shifts"),
    ] {
        let with = |operand| {
            check(|b, index| {
                let operands = [b.uint(least), in_one_invocation(b, index, operand)];
                b.apply(op, &operands);
            })
        };
        with(fine).unwrap();
        assert_undefined(with(undefined), problem, 5);
    }
}

#[test]
fn a_float_that_does_not_fit_its_integer_is_refused() {
    for (op, fine, undefined) in [
        (Op::FloatToS, -2_147_483_648f32, 2_147_483_648f32),
        (Op::FloatToS, 0.0, f32::NAN),
        (Op::FloatToU, -0.9, -1.0),
        (Op::FloatToU, 4_294_967_040.0, 4_294_967_296.0),
    ] {
        let with = |operand: f32| {
            check(|b, index| {
                let bits = in_one_invocation(b, index, operand.to_bits());
                let float = b.bitcast(bits.id, Scalar::Float);
                b.compute(op, Scalar::Uint, &[float.id]);
            })
        };
        with(fine).unwrap();
        assert_undefined(with(undefined), "cannot hold", 5);
    }
}

#[test]
fn a_broadcast_from_a_lane_that_differs_is_refused() {
    let with = |op, lane| {
        check(|b, index| {
            let lane = in_one_invocation(b, index, lane);
            let value = b.query(op, Ty::WORD, None, &[index.id, lane.id]);
            when_below(b, Num::word(value), 1, |_| {});
        })
    };
    for op in [Op::Broadcast, Op::QuadBroadcast] {
        with(op, 1).unwrap();
        assert_undefined(with(op, 2), "broadcasts", 5);
    }
}

#[test]
fn a_shared_variable_is_unspecified_until_it_is_written() {
    let branch_on_it = |writers| {
        check(|b, index| {
            let (zero, one) = (b.uint(0), b.uint(1));
            let cell = Variable::new(Storage::Shared, Ty::WORD, Some(one.id), "cell");
            let cell = b.add_variable(cell).at(zero.id);
            when_below(b, index, writers, |b| b.store(cell, index.id));
            barrier(b);
            let value = b.load(cell);
            when_below(b, Num::word(value), 1, |_| {});
        })
    };
    branch_on_it(1).unwrap();
    let outcome = branch_on_it(0);
    assert!(
        matches!(&outcome, Err(Error::Unspecified(report)) if report.cause.contains("nothing has written")),
        "{outcome:?}"
    );
}

#[test]
fn code_that_the_verifier_refuses_does_not_run() {
    let error = check(|b, index| _ = b.apply(Op::FAdd, &[index; 2])).unwrap_err();
    assert!(error.to_string().contains("`fadd` cannot take (i32, i32)"), "{error}");
}
