//! The algorithms' clsl source. What is `pub` is imported by the kernels that users' macros make.

use crate::include_library;

include_library!(pub(crate) tiles, "src/algorithms/kernels/tiles.lisp");
include_library!(pub(crate) look_back, "src/algorithms/kernels/look_back.lisp");
include_library!(pub(crate) number, "src/algorithms/kernels/number.lisp");
include_library!(pub operator, "src/algorithms/kernels/operator.lisp");
include_library!(pub select, "src/algorithms/kernels/select.lisp");
include_library!(pub runs, "src/algorithms/kernels/runs.lisp");
include_library!(pub matmul, "src/algorithms/kernels/matmul.lisp");
include_library!(pub(crate) attention, "src/algorithms/kernels/attention.lisp");
include_library!(pub(crate) rows, "src/algorithms/kernels/rows.lisp");
include_library!(pub(crate) gradients, "src/algorithms/kernels/gradients.lisp");
include_library!(pub(crate) ranks, "src/algorithms/kernels/ranks.lisp");
include_library!(pub(crate) fourier, "src/algorithms/kernels/fourier.lisp");
include_library!(pub(crate) histogram, "src/algorithms/kernels/histogram.lisp");
include_library!(pub(crate) digits, "src/algorithms/kernels/digits.lisp");
include_library!(pub(crate) sort, "src/algorithms/kernels/sort.lisp");
include_library!(pub(crate) bitonic, "src/algorithms/kernels/bitonic.lisp");
