//! Gives WebGPU the picture that Vulkan would draw. Its y runs up where Vulkan's runs down, and its
//! points have no size.

use crate::build::Edit;
use crate::code::{Function, Op, Storage};
use crate::interface::Scalar;

pub fn run(function: &mut Function) {
    function.edit(&mut |b, instruction| {
        let storage = instruction.target.map(|pointer| b.variable(pointer.variable).storage);
        match (instruction.op, storage) {
            (Op::Store, Some(Storage::PointSize)) => return Edit::Drop,
            (Op::Store, Some(Storage::Position)) => {
                let mut parts = b.unpack(instruction.operands[0], Scalar::Float);
                parts[1] = b.negate(parts[1]);
                instruction.operands[0] = b.pack(&parts, Scalar::Float.into());
            }
            _ => {}
        }
        Edit::Keep
    });
}
