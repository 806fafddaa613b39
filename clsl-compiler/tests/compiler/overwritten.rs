//! Which shared variables need no zeros. To name one that does is a silent wrong result.

use crate::support::compile_text;
use clsl_ir::analysis::{Constants, overwritten};

/// The variables that need no zeros in the shader `name`, whose `&constant`s have these values.
fn found_in(text: &str, name: &str, values: &[u64]) -> Vec<String> {
    let (output, refusals) = compile_text(text);
    assert!(refusals.is_empty(), "{text}\nwas refused: {refusals:#?}");
    let shader = output.shaders.iter().find(|shader| shader.name.text == name).unwrap();
    let function = shader.code.as_ref().unwrap().program.function.as_ref().unwrap();
    let constants = Constants::new(function, &Vec::from_iter((0..).zip(values.iter().copied())));
    let found = overwritten(function, &constants);
    found.iter().map(|id| function.variable(*id).name.clone()).collect()
}

/// Whether the one shared variable that `body` uses needs no zeros, with a `size` of 100.
fn is_overwritten(body: &str) -> bool {
    let text = format!(
        "(define-shader s (:compute :workgroup-size (64))
             (&uniform (data (:array :uint) :storage :read-write) (n :uint)
              &constant (size :uint)
              &shared (tile (:array :uint 64)) (long (:array :uint size))
                      (quads (:array :uvec4 16)) (flag :uint))
           (let ((me (local-invocation-index)))
             (flet ((out (value) (setf (aref data (x (global-invocation-id))) value))
                    (any () (aref data n)))
               {body})))"
    );
    found_in(&text, "S", &[100]).iter().any(|name| name != "flag")
}

#[test]
fn stores_that_cover_every_read_are_found() {
    for body in [
        "(setf (aref tile (- 63 me)) 1) (barrier) (out (aref tile (any)))",
        "(loop for i from me below size by 64 do (setf (aref long i) 1)) (barrier) (out (aref long n))",
        "(if (evenp me) (setf (aref tile me) 1) (setf (aref tile me) 2)) (barrier) (out (aref tile n))",
        "(setf (aref (aref quads (floor me 4)) (mod me 4)) 1) (barrier) (out (w (aref quads n)))",
        // The rest is never read.
        "(setf (aref long me) 1) (barrier) (out (aref long (- 63 me)))",
        // In two phases.
        "(setf (aref long me) 1) (barrier)
         (setf (aref long (+ me 64)) (aref long (logxor me 1))) (barrier) (out (aref long n))",
        // After a loop of unknown length.
        "(let ((sum 0)) (dotimes (i n) (incf sum (aref data i))) (setf (aref tile me) sum))
         (barrier) (out (aref tile n))",
        "(when (= me 0) (atomic-load flag :order :acquire)) (barrier)
         (setf (aref tile me) 1) (barrier) (out (aref tile n))",
    ] {
        assert!(is_overwritten(body), "{body}");
    }
}

#[test]
fn a_zero_that_may_be_read_is_kept() {
    let read = "(barrier) (out (aref tile (- 63 me)))";
    for stores in [
        "(when (< me 63) (setf (aref tile me) 1))",
        "(when (< me n) (setf (aref tile me) 1))",
        "(when (< me (length data)) (setf (aref tile me) 1))",
        "(when (plusp (any)) (setf (aref tile me) 1))",
        "(when (zerop (x (workgroup-id))) (setf (aref tile me) 1))",
        "(when (< (x (global-invocation-id)) 64) (setf (aref tile me) 1))",
        "(when (< (subgroup-invocation-id) 32) (setf (aref tile me) 1))",
        "(setf (aref tile (+ me n)) 1)",
        "(setf (aref tile (uint (* (float me) 1.0000001))) 1)",
        "(dotimes (i n) (setf (aref tile me) 1))",
        "(incf (aref tile me))",
        "(atomic-incf (aref tile me))",
        "(out (aref tile me)) (setf (aref tile me) 1)",
        "(when (plusp n) (out (aref tile me))) (setf (aref tile me) 1)",
        "(block fill (when (= (any) me) (return-from fill)) (setf (aref tile me) 1))",
        "(block fill (dotimes (i n) (when (= i me) (return-from fill))) (setf (aref tile me) 1))",
        "(let ((at me)) (when (= (any) me) (setf at 0)) (setf (aref tile at) 1))",
        "(let ((at me)) (dotimes (i n) (incf at)) (setf (aref tile at) 1))",
        "(let ((at (make-array 2 :element-type :uint :initial-element me)))
           (setf (aref at n) 0) (setf (aref tile (aref at 0)) 1))",
        // The atomics need no order, so a load may come first.
        "(atomic-store (aref tile me) 1) (out (atomic-load (aref tile (- 63 me))))",
        // The flag puts the read before the store.
        "(when (> me 0) (setf (aref tile me) 1))
         (if (= me 0)
             (progn (loop until (= 1 (atomic-load flag :order :acquire))) (setf (aref tile 0) 1))
             (when (= me 1) (out (aref tile 0)) (atomic-store flag 1 :order :release)))",
        // The read comes after more turns than the budget pays for.
        "(dotimes (i 1000000) (when (= i 999999) (out (aref tile me)))) (setf (aref tile me) 1)",
    ] {
        assert!(!is_overwritten(&format!("{stores} {read}")), "{stores}");
    }
    for body in [
        "(setf (aref long me) 1) (barrier) (out (aref long (1+ me)))",
        "(setf (aref long me) 1) (barrier) (out (aref long n))",
        "(setf (aref (aref quads (floor me 4)) (mod me 3)) 1) (barrier) (out (w (aref quads 0)))",
    ] {
        assert!(!is_overwritten(body), "{body}");
    }
}

#[test]
fn the_examples_tiles_need_no_zeros() {
    let blur = include_str!("../../../examples/shaders/blur.lisp");
    for radius in [0, 12, 224] {
        assert_eq!(found_in(blur, "BLUR-ROWS", &[radius]), ["tile"]);
        assert_eq!(found_in(blur, "BLUR-COLUMNS", &[radius]), ["tile"]);
    }
}
