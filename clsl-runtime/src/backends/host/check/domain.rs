//! Quick tests that clear most steps, so that few need a look at each lane.

use crate::backends::host::code::Register;
use crate::backends::host::machine::Machine;
use clsl_ir::{Op, Operation};

/// Whether a register is from `least` to `most` throughout the active chunks.
fn is_within(machine: &Machine, register: Register, least: u32, most: u32) -> bool {
    machine.registers.greatest(register, least, &machine.flow.active) <= most - least
}

/// Whether the next step's operands are surely neither undefined nor outside its domain.
pub(super) fn is_surely_inside(machine: &Machine, operation: Operation) -> bool {
    use Op::*;
    let [[a, _], [b, b_high], _] = machine.step().operands;
    let positive = i32::MAX as u32;
    match (operation.op, operation.from) {
        (ShiftLeft | UShiftRight | SShiftRight, bits) => {
            is_within(machine, b, 0, u32::from(bits) - 1) && is_within(machine, b_high, 0, 0)
        }
        (UDiv | URem, _) => is_within(machine, b, 1, u32::MAX),
        (SDiv, 32) => is_within(machine, b, 1, positive),
        (FloatToS | FloatToU, 32) if operation.to >= 32 => {
            is_within(machine, a, 0, (positive as f32).to_bits() - 1)
        }
        (Sqrt, 32) => is_within(machine, a, 0, positive),
        (InverseSqrt | Log | Log2 | Pow, 32) => is_within(machine, a, 1, positive),
        _ => false,
    }
}
