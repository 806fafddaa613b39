//! What WGSL cannot do is missing, and nothing else is.

use super::kernel;
use clsl_ir::Features;
use clsl_ir::wgsl::{Dialect, Pipeline, Target};

#[test]
fn only_what_wgsl_cannot_do_is_missing() {
    let (none, ordering) = (Features::empty(), Features::MEMORY_ORDERING);
    let subgroups = Features::SUBGROUP_BASIC;
    let target = Target::new(Dialect::Standard, subgroups | ordering | Features::INT64);
    let more = "(colours (:image-2d :rgba8) :storage :read-write)
                (depths (:image-2d :r32f) :storage :read-write)
                &shared (count :uint)";
    for (body, missing) in [
        ("(setf (aref output i) (uint (* (int8 i) (int8 (int16 (aref input i))))))", none),
        (
            "(setf (aref output i) (uint (ash (* (uint64 i) (uint64 (aref input i))) -32)))",
            Features::INT64,
        ),
        ("(setf (aref output i) (uint (half i)))", Features::FLOAT16),
        // A barrier does all that these fences can.
        (
            "(setf (aref output i) i) (memory-barrier-buffer) (barrier) (atomic-incf (aref output 64))",
            none,
        ),
        ("(setf (aref output (atomic-incf count)) i) (memory-barrier-buffer) (barrier)", none),
        (
            "(setf (aref output (atomic-incf (aref output 0))) i) (group-memory-barrier) (barrier)",
            none,
        ),
        // Each of these can tell one invocation what another has written.
        (
            "(memory-barrier-buffer) (barrier) (setf (aref output i) (atomic-incf (aref output 64)))",
            ordering,
        ),
        ("(memory-barrier-shared) (setf (aref output i) (atomic-incf count))", ordering),
        ("(setf (aref output i) (atomic-load (aref output 64) :order :acquire))", ordering),
        ("(when (plusp (aref input 0)) (subgroup-barrier))", none),
        ("(when (zerop (subgroup-id)) (subgroup-barrier))", Features::SUBGROUP_BARRIER),
        ("(image-store depths (uvec2 i 1) (image-load depths (uvec2 i 0)))", none),
        ("(image-store colours (uvec2 i 1) (vec4 (image-load depths (uvec2 i 0))))", none),
        (
            "(image-store colours (uvec2 i 1) (image-load colours (uvec2 i 0)))",
            Features::READ_WRITE_IMAGES,
        ),
    ] {
        let kernel = kernel(":uint", more, body);
        assert_eq!(target.missing(kernel.program()), missing, "{body}");
        let module = target.module(kernel.program(), Pipeline::default());
        assert_eq!(module.is_ok(), missing.is_empty(), "{body}");
    }
}

#[test]
fn code_that_nests_too_deep_is_an_error() {
    let nested = |dialect, depth: usize| {
        let under = |first: usize, form: &str| {
            let opens = String::from_iter(
                (0..depth / 2).map(|n| format!("(when (/= word {}) ", first + n)),
            );
            format!("{opens}{form}{}", ")".repeat(depth / 2))
        };
        let (inner, outer) = (under(0, "(setf (aref output i) 1)"), under(100, "(inner)"));
        // The compiler counts on a stack as large as rustc's. The writer does not.
        let compile = move || {
            kernel(
                ":uint",
                "",
                &format!("(let ((word (aref input i))) (flet ((inner () {inner})) {outer}))"),
            )
        };
        let thread = std::thread::Builder::new().stack_size(64 << 20).spawn(compile).unwrap();
        let target = Target::new(dialect, Features::empty());
        target.module(thread.join().unwrap().program(), Pipeline::default())
    };
    for (dialect, deepest) in [(Dialect::Standard, 61), (Dialect::Naga, 125)] {
        // The store's range check is one level more.
        assert!(nested(dialect, deepest - 1).is_ok());
        let refusal = nested(dialect, deepest + 1).unwrap_err();
        assert!(refusal.contains(&format!("nest over {deepest} deep")), "{refusal}");
    }
}
