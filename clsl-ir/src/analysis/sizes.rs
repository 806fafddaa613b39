//! What a function comes to once its `&constant`s have values.
//!
//! Drivers take these sizes on trust, so every device checks them here first.

use crate::code::{Function, Id, Meaning, Operation, Storage, Ty, truncate};

/// The most elements in a shared or local array. No device comes near it.
const MAX_ARRAY_LENGTH: u32 = 1 << 24;

/// The bits of each constant and specialized value of one function, in one pipeline.
pub struct Constants(Vec<u64>);

/// The sizes to compare with a device's limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sizes {
    /// No axis is 0. A vertex or fragment shader's is all ones.
    pub workgroup_size: [u32; 3],
    /// The bytes of a workgroup's shared variables, in whatever order a driver aligns them.
    pub shared_bytes: u64,
    /// The bytes of an invocation's local arrays, of which those that are never alive together share space.
    pub local_bytes: u64,
}

impl Constants {
    /// Evaluates them. `given` are pairs of a parameter's id and its bits, and any other is 0.
    pub fn new(function: &Function, given: &[(u32, u64)]) -> Constants {
        let mut all: Vec<u64> = Vec::with_capacity(function.values.len());
        for value in &function.values {
            all.push(match &value.meaning {
                Meaning::Constant(bits) => *bits,
                Meaning::Parameter(id) => {
                    let bits = given.iter().find(|(key, _)| key == id).map_or(0, |(_, bits)| *bits);
                    if value.ty == Ty::BOOL {
                        (bits != 0).into()
                    } else {
                        truncate(bits, value.ty.bits)
                    }
                }
                Meaning::Specialized(op, operands) => {
                    let operand =
                        |index| operands.get(index).map_or(0, |id: &Id| all[id.0 as usize]);
                    let from = function.ty(operands[0]).bits;
                    Operation { op: *op, from, to: value.ty.bits }.apply([0, 1, 2].map(operand))
                }
                Meaning::Computed => 0,
            });
        }
        Constants(all)
    }

    /// The bits of a value that is constant or specialized.
    pub fn get(&self, id: Id) -> u64 {
        self.0[id.0 as usize]
    }
}

/// Sizes `function`. An error is a clause that can follow the shader's name and a colon.
pub fn sizes(function: &Function, constants: &Constants) -> Result<Sizes, String> {
    let workgroup_size = function.workgroup_size.map(|id| constants.get(id) as u32);
    if workgroup_size.contains(&0) {
        let [x, y, z] = workgroup_size;
        return Err(format!("its workgroup size is {x} x {y} x {z}, and no axis may be 0"));
    }
    let mut shared = Vec::new();
    let used = function.variables.iter().zip(function.used_variables());
    for (variable, _) in used.filter(|(_, is_used)| *is_used) {
        let kind = match (variable.storage, variable.length) {
            (Storage::Shared, _) => "shared",
            (Storage::Local, Some(_)) => "local",
            _ => continue,
        };
        let length = variable.length.map_or(1, |length| constants.get(length) as u32);
        if !(1..=MAX_ARRAY_LENGTH).contains(&length) {
            return Err(bad_length(kind, &variable.name, length));
        }
        if variable.storage == Storage::Shared {
            shared.push((u64::from(length), u64::from(variable.element.bytes())));
        }
    }
    let largest = shared.iter().map(|(_, element)| *element).max().unwrap_or(1);
    let padded = |(length, element): &(u64, u64)| (length * element).next_multiple_of(largest);
    Ok(Sizes {
        workgroup_size,
        shared_bytes: shared.iter().map(padded).sum(),
        local_bytes: super::rooms::local_bytes(function, constants),
    })
}

fn bad_length(kind: &str, name: &str, length: u32) -> String {
    let array = match name {
        "" => format!("a {kind} array"),
        name => format!("the {kind} array {}", name.to_uppercase()),
    };
    let length = match length.cast_signed() {
        negative @ ..0 => format!("{negative} (as a :uint, {length})"),
        length => length.to_string(),
    };
    format!("{array} has a length of {length}, and must have from 1 to {MAX_ARRAY_LENGTH} elements")
}
