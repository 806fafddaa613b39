//! The libraries of shader code that ship with clsl.

use crate::include_library;

include_library! {
    /// For shaders: `erf`, `expm1`, `log1p` and `hypot`; `exp`, `log`, `sin` and `cos` of doubles;
    /// complex numbers, quaternions and compensated sums. Import it with `:use (clsl::math)`.
    pub math, "src/libraries/math.lisp"
}

include_library! {
    /// For shaders: random numbers by Philox. Import it with `:use (clsl::random)`.
    pub random, "src/libraries/random.lisp"
}

include_library! {
    /// For shaders: reductions, scans and sorts across a workgroup. Import it with
    /// `:use (clsl::workgroup)`.
    pub workgroup, "src/libraries/workgroup.lisp"
}
