//! Tests that are uniform by arithmetic, or since nobody writes between two barriers, and their near misses.

use crate::support::{accepted, compile_text};
use clsl_compiler::ErrorKind::Uniformity;

/// A shader with a workgroup of `size`. `G` and `L` are the global and the local id along x.
fn shader(size: &str, body: &str) -> String {
    format!(
        "(defstruct pair (left :uint) (right :uint))
         (defconstant +sides+ #(32 64))
         (defun base (global local) (when (zerop global) (return-from base global)) (- global local))
         (defun start (global local) (- global local))
         (defun bump (cells) (atomic-incf (aref cells 0)))
         (define-shader s (:compute :workgroup-size ({size}))
             (&uniform (input (:array :uint) :storage :read) (n :uint) (m :uint)
              &constant (size :uint) (other :uint)
              &shared (flag :uint) (spare :uint) (tile (:array :uint 64)) (row (:array :uint size)))
           (let* ((gs (global-invocation-id)) (ls (local-invocation-id)) (g (x gs)) (l (x ls))
                  (i (local-invocation-index)))
             {body}))"
    )
}

/// Each case is a workgroup's size and a form, which stands for `FORM` in `body`.
#[track_caller]
fn judge(body: &str, sound: &[(&str, &str)], unsound: &[(&str, &str)]) {
    let mut wrong = Vec::new();
    for (cases, is_sound) in [(sound, true), (unsound, false)] {
        for (size, form) in cases {
            let (_, refusals) = compile_text(&shader(size, &body.replace("FORM", form)));
            if refusals.is_empty() != is_sound
                || refusals.iter().any(|each| each.kind != Uniformity)
            {
                wrong.push(format!("{form} in ({size}) gave {refusals:?}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    accepted(&shader(sound[0].0, &body.replace("FORM", sound[0].1)));
}

const NUMBER: &str = "(when (= (uint FORM) (aref input 0)) (barrier))";
const TEST: &str = "(when FORM (barrier))";
const POWER: &str = "(ash (uint 1) size)";

#[test]
fn the_global_id_less_the_local_id() {
    judge(
        NUMBER,
        &[
            ("64", "(- g l)"),
            ("64", "(- g i)"),
            ("size", "(- g i)"),
            ("6 5 3", "(y (- gs ls))"),
            ("4 4 size", "(- (z gs) (z ls))"),
            ("64", "(start g l)"),
            ("64", "(- (+ g (aref input 1) 7) (1+ l))"),
            ("64", "(+ (* 4 g) (* (- 0 4) l))"),
            ("64", "(- (ash g 2) (* l 4))"),
            ("64", "(- (* g n) (* n l))"),
            ("64", "(+ g (lognot l))"),
            ("64", "(+ (int g) (- (int l)))"),
            ("64", "(- (uint8 g) (uint8 l))"),
            ("size", "(- (uint64 g) (uint64 l))"),
            ("size 4", "(- i l (* size (y ls)))"),
            ("64", "(let ((p (make-pair :left g :right l))) (- (pair-left p) (pair-right p)))"),
            ("64", "(- (if (> n 0) g (+ g m)) l)"),
            ("64", "(- (select (> n 0) g (+ g m)) l)"),
            ("64", "(let ((v g)) (dotimes (k n) (incf v m)) (- v l))"),
            ("64", "(if (= g l) 1 0)"),
            ("64", "(if (> g l) 1 0)"),
        ],
        &[
            ("64", "(+ g l)"),
            ("64", "(base g (1+ l))"),
            ("8 8", "(- g i)"),
            ("8 8", "(- g (y ls))"),
            ("8 size", "(- (y gs) (z ls))"),
            ("64", "(- (* 2 g) l)"),
            ("64", "(- (* g n) (* m l))"),
            ("64", "(- (* g (aref input 1)) (* l (aref input 2)))"),
            ("64", "(* l (aref input 1))"),
            ("64", "(- g (subgroup-invocation-id))"),
            ("64", "(- (float g) (float l))"),
            ("24", "(- (uint (uint8 g)) l)"),
            ("64", "(ash (- (uint64 (+ g n)) (uint64 l)) -32)"),
            ("24", "(ash (- (int64 (int g)) (int64 l)) -32)"),
            ("64", "(- (if (oddp l) g (+ g m)) l)"),
            ("64", "(- (select (oddp l) g (+ g m)) l)"),
            ("64", "(- (if (> n 0) g (* 2 g)) l)"),
            ("64", "(let ((v g)) (when (oddp l) (incf v)) (- v l))"),
            ("64", "(let ((v g)) (dotimes (k l) (incf v)) (- v l))"),
            ("64", "(let ((v g)) (loop (incf v) (when (> v n) (return))) (- v l))"),
            ("64", "(let ((v g)) (dotimes (k n) (incf v l)) (- v l))"),
            ("64", "(let ((a (make-array 2 :initial-element g))) (- (aref a n) l))"),
            ("64", "(let ((v (uvec2 g))) (setf (aref v n) g) (- (aref v m) l))"),
            ("64", "(let ((v (uvec2 0))) (setf (aref v n) g) (- (x v) l))"),
            ("64", "(if (> (+ g n) l) 1 0)"),
        ],
    );
    let stride =
        "(loop for at = g then (+ at (* 64 (x (num-workgroups)))) while FORM do (barrier))";
    judge(
        stride,
        &[("64", "(< (- at l) n)"), ("64", "(< (floor at 64) n)")],
        &[("64", "(< at n)")],
    );
}

#[test]
fn the_global_id_divided_by_the_size() {
    judge(
        NUMBER,
        &[
            ("64", "(floor g 64)"),
            ("96", "(truncate g 96)"),
            ("96", "(floor g 192)"),
            ("64", "(floor (int g) 192)"),
            ("size", "(floor g size)"),
            ("size", "(floor g (* 2 size))"),
            ("(* 2 size)", "(floor g (* size 2))"),
            ("size other 3", "(y (floor gs (workgroup-size)))"),
            ("4 6 3", "(floor (z gs) 3)"),
            ("size", "(floor (uint64 g) (uint64 size))"),
            ("size", "(floor g (length row))"),
            ("64", "(floor g (aref +sides+ 1))"),
            ("size", "(floor (+ l (* size (x (workgroup-id)))) size)"),
            ("64", "(ash g -6)"),
            ("64", "(ash (ash g -3) -4)"),
            ("64", "(ash (int g) -6)"),
            ("64", "(ash (logxor g 5) -6)"),
            ("64", "(ash (+ g (* 64 n)) -6)"),
            ("64", "(ldb (byte 4 6) g)"),
            ("64", "(logand g (lognot 63))"),
            ("64", "(logandc2 g (1- (x (workgroup-size))))"),
            ("64", "(logand g 64)"),
            ("64", "(logior g 63)"),
            ("64", "(if (logbitp 6 g) 1 0)"),
            ("64", "(if (oddp (ash g -6)) 1 0)"),
            ("64", "(- g (logand g 127))"),
            ("size", "(- g (mod g size))"),
            ("96", "(- (rem g 96) l)"),
            ("96", "(multiple-value-bind (whole rest) (floor g 96) (+ whole (- rest l)))"),
            (POWER, "(ash g (- size))"),
            (POWER, "(logand g (lognot (1- (x (workgroup-size)))))"),
            (POWER, "(- g (logand g (1- (ash (uint 1) size))))"),
        ],
        &[
            ("64", "(floor g 32)"),
            ("64", "(floor g 96)"),
            ("96", "(floor g 128)"),
            ("64", "(ceiling g 64)"),
            ("64", "(round g 64)"),
            ("64", "(mod g 64)"),
            ("64", "(floor (1+ g) 64)"),
            ("64", "(floor (+ g (aref input 1)) 64)"),
            ("64", "(floor (+ g (* 32 (aref input 1))) 64)"),
            ("64", "(floor (* 2 g) 64)"),
            ("64", "(floor (int g) -64)"),
            ("64", "(truncate (int g) 64)"),
            ("64", "(floor (float g) 64.0)"),
            ("96", "(floor (+ g 96) 96)"),
            ("96", "(floor (int g) 96)"),
            ("24", "(floor (uint8 g) 24)"),
            ("size", "(floor (int g) (int size))"),
            ("size", "(floor g other)"),
            ("size", "(floor g (1+ size))"),
            ("size", "(floor g (* size other))"),
            ("size", "(floor g (* size (1+ l)))"),
            ("size", "(floor g 65536)"),
            ("(* 2 size)", "(floor g size)"),
            ("4 6", "(floor (y gs) (x (workgroup-size)))"),
            ("64", "(floor g (aref +sides+ 0))"),
            ("64", "(ash g -5)"),
            ("64", "(ash (ash g 1) -6)"),
            ("96", "(ash g -7)"),
            ("64", "(ash (logxor g (* 2 l)) -6)"),
            ("64", "(ash (int (int8 (* 4 l))) -8)"),
            ("64", "(ash (ash (int (* l #x4000000)) -6) -26)"),
            ("64", "(ldb (byte 4 5) g)"),
            ("64", "(logand g 96)"),
            ("64", "(logand g n)"),
            ("64", "(logior g 62)"),
            ("64", "(if (logbitp 5 g) 1 0)"),
            ("64", "(if (oddp g) 1 0)"),
            ("64", "(- g (mod g 32))"),
            ("size", "(logand g (lognot (1- size)))"),
            ("size", "(ash g (- size))"),
            (POWER, "(ash g (- other))"),
            (POWER, "(ash g (- 1 size))"),
            (POWER, "(logand g (lognot (x (workgroup-size))))"),
        ],
    );
}

#[test]
fn a_range_test_that_always_has_one_answer() {
    judge(
        TEST,
        &[
            ("64", "(< i 64)"),
            ("64", "(<= 0 (int l) 63)"),
            ("64", "(>= i (length tile))"),
            ("4 4 4", "(and (< i 64) (< (z ls) 4) (> n 0))"),
            ("64", "(or (< i 64) (oddp i))"),
            ("size", "(< l size)"),
            ("size", "(<= (int l) (1- (int size)))"),
            ("size", "(< i (length row))"),
            ("size other", "(< i (* size other))"),
            ("size other 2", "(all (< ls (workgroup-size)))"),
            ("64", "(< g (* 64 (x (num-workgroups))))"),
            ("size", "(>= g (* size (x (num-workgroups))))"),
            ("64", "(< (subgroup-invocation-id) (subgroup-size))"),
            ("64", "(< (subgroup-id) (num-subgroups))"),
            ("64", "(< (+ (* 2 i) 1) 128)"),
            ("64", "(< (mod (aref input i) 10) 10)"),
            ("64", "(< (logand (aref input i) 15) 16)"),
            ("64", "(< (min g 9) 10)"),
            ("64", "(plusp (max g 1))"),
            ("64", "(/= i 64)"),
            ("64", "(minusp (int i))"),
            ("64", "(< (if (oddp i) 3 i) 64)"),
        ],
        &[
            ("64", "(< i 63)"),
            ("64", "(<= 1 i 63)"),
            ("64", "(>= i 63)"),
            ("64", "(> i 62)"),
            ("64", "(< g 1000)"),
            ("8 9", "(< i 64)"),
            ("64", "(and (< i 64) (oddp i))"),
            ("size", "(< l 1024)"),
            ("size", "(< l other)"),
            ("size", "(< (1+ l) size)"),
            ("size", "(< l (1- size))"),
            ("size", "(< l (- size 2))"),
            ("size 2", "(< i size)"),
            ("64", "(< g (x (invocation-count)))"),
            ("64", "(< (1+ g) (* 64 (x (num-workgroups))))"),
            ("64", "(< g (* 32 (x (num-workgroups))))"),
            ("64", "(< (subgroup-invocation-id) (num-subgroups))"),
            ("64", "(< (1- i) 64)"),
            ("64", "(< (+ i #xffffffe0) #xffffffe0)"),
            ("64", "(minusp (int8 (* 4 i)))"),
            ("64", "(< (mod (aref input i) 10) 9)"),
            ("64", "(< (mod (aref input i) n) n)"),
            ("64", "(minusp (rem (int (aref input i)) 10))"),
            ("64", "(< (max g 9) 10)"),
            ("64", "(< (logior i 1) 63)"),
            ("64", "(plusp (logxor (1+ i) 1))"),
            ("64", "(/= i 63)"),
            ("64", "(< (if (oddp i) 64 i) 64)"),
            ("64", "(let ((v i)) (dotimes (k n) (incf v)) (< v 65))"),
            ("64", "(let ((a #(1 1))) (plusp (aref a i)))"),
        ],
    );
    judge(
        "FORM",
        &[
            ("64", "(when (>= i 64) (return-from s)) (barrier)"),
            ("64", "(dotimes (k 4) (when (< (+ i (* 64 k)) 256) (barrier)))"),
            ("64", "(loop for k from 1 to 3 do (when (< (+ i (* 64 k)) 256) (barrier)))"),
            ("64", "(when (< (- g l) n) (subgroup-broadcast i (floor g 64)))"),
        ],
        &[
            ("64", "(when (< i 64) (when (< i 3) (barrier)))"),
            ("64", "(dotimes (k 4) (when (< (+ i (* 64 k)) 255) (barrier)))"),
            ("64", "(loop for k from 1 to 3 do (when (< (+ i (* 64 k)) 255) (barrier)))"),
            (
                "64",
                "(let ((v n)) (when (< v (progn (setf v m) 2)) (when (< (+ i v) 65) (barrier))))",
            ),
            (
                "64",
                "(let ((v n)) (if (< v 2) (incf flag) (when (< (+ i (min v 3)) 66) (barrier))))",
            ),
            ("64", "(let ((v n)) (if (< v 2) (incf flag) (when (> (+ i (min v 3)) 2) (barrier))))"),
        ],
    );
}

#[test]
fn a_shared_variable_that_nobody_writes_between_two_barriers() {
    let cases = |bodies: &[&'static str]| Vec::from_iter(bodies.iter().map(|body| ("64", *body)));
    judge(
        "(macrolet ((meet (value) `(when (oddp ,value) (barrier)))) FORM)",
        &cases(&[
            "(when (zerop i) (setf flag n)) (barrier) (meet flag)",
            "(bump tile) (barrier) (meet (aref tile n)) (barrier) (bump tile)",
            "(atomic-incf flag) (barrier) (meet (atomic-load flag))",
            "(bump tile) (barrier) (let ((own tile)) (meet (aref own 0)))",
            "(workgroup-uniform-load spare) (meet flag)",
            "(barrier) (atomic-incf spare) (meet flag)",
            "(barrier) (when (oddp flag) (barrier) (atomic-incf flag))",
            "(barrier) (let ((seen flag)) (barrier) (atomic-incf flag) (meet seen))",
            "(barrier) (dotimes (k n) (bump tile) (barrier)) (meet (aref tile 0))",
            "(loop (atomic-incf flag) (barrier) (when (> flag n) (return)) (barrier))",
            "(barrier) (if (> n 0) (atomic-incf flag) (meet flag))",
            "(barrier) (when (zerop (subgroup-id)) (when (oddp flag) (subgroup-add i)))",
        ]),
        &cases(&[
            "(meet flag)",
            "(atomic-incf flag) (meet flag)",
            "(barrier) (meet (aref tile i))",
            "(barrier) (meet (atomic-incf flag))",
            "(barrier) (when (zerop i) (setf flag 1)) (meet flag)",
            "(barrier) (meet flag) (when (zerop i) (setf flag 1))",
            "(barrier) (let ((seen flag)) (atomic-incf flag) (barrier) (meet seen))",
            "(barrier) (bump tile) (meet (aref tile n))",
            "(barrier) (meet (aref tile 0)) (setf (vref tile i 2) (uvec2 1))",
            "(atomic-incf flag) (memory-barrier-shared) (meet flag)",
            "(atomic-incf flag) (subgroup-barrier) (meet flag)",
            "(atomic-incf flag) (when (> n 0) (barrier)) (meet flag)",
            "(barrier) (meet flag) (when (> n 0) (barrier)) (atomic-incf flag)",
            "(barrier) (meet flag) (if (> n 0) (atomic-incf flag) (barrier))",
            "(barrier) (block b (meet flag) (when (> n 0) (return-from b)) (barrier)) (atomic-incf flag)",
            "(loop (atomic-incf flag) (barrier) (when (> flag n) (return)))",
            "(barrier) (dotimes (k n) (meet flag) (barrier) (atomic-incf flag))",
            "(dotimes (a n) (atomic-incf flag) (dotimes (b m) (barrier) (meet flag)))",
            "(barrier) (if (zerop (subgroup-id)) (atomic-incf flag) (when (oddp flag) (subgroup-add i)))",
        ]),
    );
}

#[test]
fn only_the_barrier_that_may_diverge_is_blamed() {
    let text =
        shader("64", "(when (< (- g l) n) (barrier)) (when (< g n) (workgroup-uniform-load flag))");
    crate::support::refused(&text, Uniformity, "(workgroup-uniform-load", "(GLOBAL-INVOCATION-ID)");
}
