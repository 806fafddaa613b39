//! What a module comes to once its specialization constants have values.
//!
//! Drivers and vulkano take these sizes on trust, so every device checks them here first.

pub(crate) mod module;
pub(crate) mod operation;

use module::{Module, Type};
use rspirv::spirv::StorageClass;

/// The most elements in a shared or local array. No device comes near it.
const MAX_ARRAY_LENGTH: u32 = 1 << 24;

/// The sizes to compare with a device's limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Specialized {
    /// No axis is 0. A vertex or fragment shader's is all ones.
    pub workgroup_size: [u32; 3],
    /// The bytes of a workgroup's shared variables, in whatever order a driver aligns them.
    pub shared_bytes: u64,
    /// The bytes of an invocation's local arrays.
    pub local_bytes: u64,
}

/// Sizes `spirv` under `constants`, which are pairs of an id and the value's bits.
///
/// An error is a clause that can follow the shader's name and a colon.
pub(crate) fn specialize(spirv: &[u32], constants: &[(u32, u64)]) -> Result<Specialized, String> {
    measure(&Module::parse(spirv, constants)?)
}

/// Sizes a module that is already parsed.
pub(crate) fn measure(module: &Module) -> Result<Specialized, String> {
    let workgroup_size = module.workgroup_size;
    if workgroup_size.contains(&0) {
        let [x, y, z] = workgroup_size;
        return Err(format!("its workgroup size is {x} x {y} x {z}, and no axis may be 0"));
    }
    let (mut shared, mut local) = (Vec::new(), Vec::new());
    for variable in &module.variables {
        let is_array = matches!(module.type_of(variable.pointee)?, Type::Array { .. });
        let (arrays, kind) = match variable.class {
            StorageClass::Workgroup => (&mut shared, "shared"),
            StorageClass::Function if is_array => (&mut local, "local"),
            _ => continue,
        };
        let (element, length) = module.elements(variable.pointee)?;
        if !(1..=MAX_ARRAY_LENGTH).contains(&length) {
            let array = match module.names.get(&variable.id) {
                Some(name) => format!("the {kind} array {}", name.to_uppercase()),
                None => format!("a {kind} array"),
            };
            let length = match length.cast_signed() {
                negative @ ..0 => format!("{negative} (as a :uint, {length})"),
                length => length.to_string(),
            };
            return Err(format!(
                "{array} has a length of {length}, and must have from 1 to {MAX_ARRAY_LENGTH} elements"
            ));
        }
        arrays.push((u64::from(length), u64::from(module.shape(element)?.bytes())));
    }
    let bytes = |arrays: &[(u64, u64)], alignment| {
        arrays.iter().map(|(length, element)| (length * element).next_multiple_of(alignment)).sum()
    };
    let largest = shared.iter().map(|(_, element)| *element).max().unwrap_or(1);
    let (shared_bytes, local_bytes) = (bytes(&shared, largest), bytes(&local, 1));
    Ok(Specialized { workgroup_size, shared_bytes, local_bytes })
}

#[cfg(test)]
mod tests {
    use super::*;
    use rspirv::binary::Assemble;
    use rspirv::dr::{Builder, Instruction, Operand};
    use rspirv::spirv::{BuiltIn, Decoration, Op};

    /// A module with workgroups of `n` and a shared array of `24 / n - 1` pairs of words.
    fn module() -> Vec<u32> {
        let mut b = Builder::new();
        let uint = b.type_int(32, 0);
        let (pair, triple) = (b.type_vector(uint, 2), b.type_vector(uint, 3));
        let [one, total] = [1, 24].map(|value| b.constant_bit32(uint, value));
        let n = b.spec_constant_bit32(uint, 1);
        b.decorate(n, Decoration::SpecId, [Operand::LiteralBit32(7)]);
        let mut apply = |op, left, right| {
            let id = b.id();
            let op = Operand::LiteralSpecConstantOpInteger(op);
            let operands = vec![op, Operand::IdRef(left), Operand::IdRef(right)];
            let made = Instruction::new(Op::SpecConstantOp, Some(uint), Some(id), operands);
            b.module_mut().types_global_values.push(made);
            id
        };
        let quotient = apply(Op::UDiv, total, n);
        let length = apply(Op::ISub, quotient, one);
        let size = b.spec_constant_composite(triple, [n, one, one]);
        b.decorate(size, Decoration::BuiltIn, [Operand::BuiltIn(BuiltIn::WorkgroupSize)]);
        let array = b.type_array(pair, length);
        let pointer = b.type_pointer(None, StorageClass::Workgroup, array);
        let tile = b.variable(pointer, None, StorageClass::Workgroup, None);
        b.name(tile, "tile");
        b.module().assemble()
    }

    #[test]
    fn sizes_follow_the_constants() {
        let sizes = |constants| specialize(&module(), constants).unwrap();
        assert_eq!((sizes(&[]).workgroup_size, sizes(&[]).shared_bytes), ([1, 1, 1], 23 * 8));
        let expected = Specialized { workgroup_size: [4, 1, 1], shared_bytes: 40, local_bytes: 0 };
        assert_eq!(sizes(&[(7, 4)]), expected);
    }

    #[test]
    fn bad_constants_name_their_cause() {
        for (n, cause) in [
            (0, "divides by zero"),
            (24, "TILE has a length of 0"),
            (25, "of -1 (as a :uint, 4294967295)"),
        ] {
            let error = specialize(&module(), &[(7, n)]).unwrap_err();
            assert!(error.contains(cause), "{error}");
        }
    }

    #[test]
    fn a_damaged_module_never_panics() {
        let whole = module();
        for at in 0..whole.len() {
            for word in [0, 1, 3 << 16 | 23, u32::MAX] {
                let mut damaged = whole.clone();
                damaged[at] = word;
                let outcome = specialize(&damaged, &[]);
                assert!(at > 0 || outcome.is_err());
            }
        }
    }
}
