#![forbid(unsafe_code)]

clsl::include_library!(pub binning, "src/binning.lisp");
