//! Modules that clsl's compiler must never make, built by hand.

use crate::__private::{Arguments, dispatch_program};
use crate::{Device, Error, Features, Result, Workgroups};
use clsl_ir::{Program, Site, Variant};
use rspirv::binary::Assemble;
use rspirv::dr::{Builder, InsertPoint, Instruction, Operand};
use rspirv::spirv::*;
use std::sync::Arc;

/// The body of a shader with workgroups of 8, under construction.
struct Body {
    b: Builder,
    uint: Word,
    float: Word,
    bool: Word,
    /// The invocation's local index.
    index: Word,
    /// A shared word.
    shared: Word,
}

impl Body {
    fn apply(&mut self, op: Op, ty: Word, operands: &[Word]) -> Word {
        let id = self.b.id();
        let operands = operands.iter().copied().map(Operand::IdRef).collect();
        self.b
            .insert_into_block(InsertPoint::End, Instruction::new(op, Some(ty), Some(id), operands))
            .unwrap();
        id
    }

    fn word(&mut self, value: u32) -> Word {
        self.b.constant_bit32(self.uint, value)
    }

    /// `value` in invocation 5, and 1 in the others.
    fn in_one_invocation(&mut self, value: u32) -> Word {
        let [five, value, one] = [5, value, 1].map(|word| self.word(word));
        let test = self.apply(Op::IEqual, self.bool, &[self.index, five]);
        self.apply(Op::Select, self.uint, &[test, value, one])
    }

    /// Runs `arm` where `value` is below `bound`, and ends its block if it does not.
    fn when_below(&mut self, value: Word, bound: u32, arm: impl FnOnce(&mut Body)) {
        let bound = self.word(bound);
        let test = self.apply(Op::ULessThan, self.bool, &[value, bound]);
        let (then, merge) = (self.b.id(), self.b.id());
        self.b.selection_merge(merge, SelectionControl::NONE).unwrap();
        self.b.branch_conditional(test, then, merge, []).unwrap();
        self.b.begin_block(Some(then)).unwrap();
        arm(self);
        if self.b.selected_block().is_some() {
            self.b.branch(merge).unwrap();
        }
        self.b.begin_block(Some(merge)).unwrap();
    }

    fn barrier(&mut self) {
        let semantics = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::WORKGROUP_MEMORY;
        let [scope, semantics] =
            [Scope::Workgroup as u32, semantics.bits()].map(|word| self.word(word));
        self.b.control_barrier(scope, scope, semantics).unwrap();
    }
}

fn module(write: impl FnOnce(&mut Body)) -> Vec<u32> {
    let mut b = Builder::new();
    let (void, uint, float, bool) =
        (b.type_void(), b.type_int(32, 0), b.type_float(32, None), b.type_bool());
    let [input, shared] = [StorageClass::Input, StorageClass::Workgroup].map(|class| {
        let pointer = b.type_pointer(None, class, uint);
        b.variable(pointer, None, class, None)
    });
    b.decorate(input, Decoration::BuiltIn, [Operand::BuiltIn(BuiltIn::LocalInvocationIndex)]);
    let (file, signature) = (b.string("by-hand"), b.type_function(void, []));
    let main = b.begin_function(void, None, FunctionControl::NONE, signature).unwrap();
    b.execution_mode(main, ExecutionMode::LocalSize, [8, 1, 1]);
    b.begin_block(None).unwrap();
    b.line(file, 0, 0);
    let index = b.load(uint, None, input, None, []).unwrap();
    let mut body = Body { b, uint, float, bool, index, shared };
    write(&mut body);
    body.b.ret().unwrap();
    body.b.end_function().unwrap();
    body.b.module().assemble()
}

fn check(write: impl FnOnce(&mut Body)) -> Result<()> {
    let sites = vec![Site { file: "by-hand".into(), line: 3, column: 1, form: "(FORM)".into() }];
    let variant = Variant { features: Features::empty(), spirv: module(write) };
    let program = Program { sites, ..Program::foreign("by-hand", variant) };
    let device = Device::checked()?;
    // SAFETY: it has no bindings, and the host trusts nothing else.
    unsafe { dispatch_program(&device, Workgroups(3), &Arc::new(program), &Arguments::default())? };
    device.finish()
}

#[track_caller]
fn assert_undefined(outcome: Result<()>, problem: &str, local_index: u32) {
    let Err(Error::Undefined(report)) = outcome else { panic!("{outcome:?}") };
    assert!(report.problem.contains(problem), "{report}");
    assert_eq!((report.invocation.local[0], report.location.line), (local_index, 3));
}

#[test]
fn a_barrier_that_some_invocations_miss_is_refused() {
    check(|body| body.when_below(body.index, 8, Body::barrier)).unwrap();
    assert_undefined(check(|body| body.when_below(body.index, 6, Body::barrier)), "barrier", 6);
    let after_a_return = check(|body| {
        body.when_below(body.index, 1, |body| body.b.ret().unwrap());
        body.barrier();
    });
    assert_undefined(after_a_return, "barrier", 0);
}

#[test]
fn an_undefined_integer_operation_is_refused_even_if_its_result_is_dropped() {
    let least = i32::MIN as u32;
    for (op, fine, undefined, problem) in [
        (Op::UDiv, u32::MAX, 0, "by zero"),
        (Op::UMod, u32::MAX, 0, "by zero"),
        (Op::SDiv, least, 0, "by zero"),
        (Op::SDiv, u32::MAX - 1, u32::MAX, "by -1"),
        (Op::ShiftLeftLogical, 31, 32, "shifts"),
        (Op::ShiftRightLogical, 31, 32, "shifts"),
        (Op::ShiftRightArithmetic, 31, u32::MAX, "shifts"),
    ] {
        let with = |operand| {
            check(|body| {
                let operands = [body.word(least), body.in_one_invocation(operand)];
                body.apply(op, body.uint, &operands);
            })
        };
        with(fine).unwrap();
        assert_undefined(with(undefined), problem, 5);
    }
}

#[test]
fn a_float_that_does_not_fit_its_integer_is_refused() {
    for (op, fine, undefined) in [
        (Op::ConvertFToS, -2_147_483_648f32, 2_147_483_648f32),
        (Op::ConvertFToS, 0.0, f32::NAN),
        (Op::ConvertFToU, -0.9, -1.0),
        (Op::ConvertFToU, 4_294_967_040.0, 4_294_967_296.0),
    ] {
        let with = |operand: f32| {
            check(|body| {
                let bits = body.in_one_invocation(operand.to_bits());
                let float = body.apply(Op::Bitcast, body.float, &[bits]);
                body.apply(op, body.uint, &[float]);
            })
        };
        with(fine).unwrap();
        assert_undefined(with(undefined), "cannot hold", 5);
    }
}

#[test]
fn a_broadcast_from_a_lane_that_differs_is_refused() {
    let with = |op, lane| {
        check(|body| {
            let operands =
                [body.word(Scope::Subgroup as u32), body.index, body.in_one_invocation(lane)];
            let value = body.apply(op, body.uint, &operands);
            body.when_below(value, 1, |_| {});
        })
    };
    for op in [Op::GroupNonUniformBroadcast, Op::GroupNonUniformQuadBroadcast] {
        with(op, 1).unwrap();
        assert_undefined(with(op, 2), "broadcasts", 5);
    }
}

#[test]
fn reaching_unreachable_is_refused() {
    let below = |bound| {
        check(|body| body.when_below(body.index, bound, |body| body.b.unreachable().unwrap()))
    };
    below(0).unwrap();
    assert_undefined(below(1), "OpUnreachable", 0);
}

#[test]
fn a_shared_variable_is_unspecified_until_it_is_written() {
    let branch_on_it = |writers| {
        check(|body| {
            body.when_below(body.index, writers, |body| {
                body.b.store(body.shared, body.index, None, []).unwrap()
            });
            body.barrier();
            let value = body.apply(Op::Load, body.uint, &[body.shared]);
            body.when_below(value, 1, |_| {});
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
fn an_instruction_outside_the_subset_is_named() {
    let error = check(|body| _ = body.apply(Op::SRem, body.uint, &[body.index; 2])).unwrap_err();
    assert!(error.to_string().contains("OpSRem"), "{error}");
}
