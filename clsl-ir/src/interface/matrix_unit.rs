use super::Scalar;
use nanoserde::{DeBin, SerBin};

/// A product of small matrices, called *fragments*, that a device's subgroups make in one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, SerBin, DeBin)]
pub struct MatrixUnit {
    /// The type of both factors. The sums have [32 bits](Scalar::widened).
    pub factor: Scalar,
    /// The rows and the columns of the sums.
    pub shape: [u32; 2],
    /// The columns of the left factor, and the rows of the right one.
    pub depth: u32,
    /// The invocations in a subgroup.
    pub lanes: u32,
    /// Whether a fragment with the sums' shape can have the factors' type.
    pub has_narrow_sums: bool,
    /// Whether, with no shared memory, sums can be reduced, be made a left factor, and say where each
    /// element is. `VK_NV_cooperative_matrix2` adds these.
    pub rearranges: bool,
}
