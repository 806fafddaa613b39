//! Small shaders whose indices, tests and counters are arithmetic that wraps, divides and changes sign.
//!
//! Their workgroups are tiny, so that whether they race often hangs on one rule of the prover.

use super::{fill, pick};
use fastrand::Rng;

const STATEMENTS: &[&str] = &[
    "{access}",
    "(when {test} {access})",
    "(when (and {test} {test}) {access})",
    "(when {narrow} (when {test} {access}))",
    "(when {test} {statement})",
    "(if {test} {statement} {statement})",
    "(progn (when {test} (setf at {number})) {statement})",
    "(progn (when {test} (return-from s)) {statement})",
    "(loop for k from {start} {limit} {atom} by {step} for fuel below (aref src 0) do {statement})",
    "(loop for s from (int {start}) {limit} (int {atom}) by (int {step}) for fuel below (aref src 0)
           do (let ((k (uint s))) {statement}))",
    "(do ((k {start} {next}) (fuel (uint 0) (1+ fuel))) ((>= fuel (aref src 0)))
       (when {end} (return))
       {statement})",
    "(do ((k {start} {next}) (fuel (uint 0) (1+ fuel))) ((>= fuel (aref src 0)))
       {statement}
       (when {end} (return)))",
    "(dotimes (k (uint 3)) {statement} (setf at {moved}))",
];

const PHASES: &[&str] = &[
    "{statement}",
    "{statement}",
    "{statement}",
    "{statement} {wait}",
    "(dotimes (k (mod n 5)) {phase} {wait} {phase} (setf at {moved}))",
    "(dotimes (k (mod n 5)) {wait} {phase} (setf at {moved}))",
    "(dotimes (k (mod m 4)) {phase} (when {uniform} {wait}))",
    "(dotimes (k (mod m 4)) {phase} {wait} (when {uniform} (return)) {phase} {wait})",
];

const ACCESSES: &[&str] = &[
    "(setf (aref dst {number}) 1)",
    "(setf (aref dst {number}) 1)",
    "(setf (aref dst {index}) 1)",
    "(setf (aref dst {index}) (aref dst {index}))",
    "(setf (aref tile {number}) 1)",
    "(setf (aref tile {index}) 1)",
    "(setf (aref tile {index}) (aref tile {index}))",
    "(setf (aref dst {small}) 1)",
    "(setf (vref dst {index} 2) (uvec2 1))",
];

const INDICES: &[&str] = &[
    "(+ i {atom})",
    "(+ i k)",
    "(+ me at)",
    "at",
    "k",
    "(+ (* i {factor}) {atom})",
    "(+ (* i {factor}) {number})",
    "(+ i (* {factor} {number}))",
    "(+ me (* size (mod {atom} 2)))",
    "(+ (- size 1 me) (* size (mod (1+ k) 2)))",
    "(+ (* (floor i {factor}) {factor}) (mod i {factor}))",
];

const NUMBERS: &[&str] = &[
    "i",
    "i",
    "{atom}",
    "{atom}",
    "{index}",
    "({operator} {number} {number})",
    "({operator} {number} {atom})",
    "({operator} i {atom})",
    "({operator} {number} {literal})",
    "(uint ({operator} (int {number}) (int {atom})))",
    "(uint (ash ({type} {number}) (- (int (mod {atom} 4)) 2)))",
    "(uint ({type} {number}))",
    "(uint (* (uint64 {number}) (uint64 {atom})))",
    "(lognot {number})",
    "(if {test} {number} {number})",
];

const TESTS: &[&str] = &[
    "({order} {number} {atom})",
    "({order} i {atom})",
    "({order} (int {number}) (int {atom}))",
    "({order} {atom} {literal})",
    "({order} {number} {number})",
    "(or {test} {test})",
    "(not (and {test} {test}))",
];

const ENDS: &[&str] = &[
    "({order} k {atom})",
    "({order} {atom} k)",
    "({order} (int k) (int {atom}))",
    "({order} (- {atom} k) {step})",
    "({order} (- k {atom}) (1- {step}))",
    "{test}",
];

/// A shader `s` with the uniforms `n` and `m`. No loop has more turns than the first number in `src`.
pub fn shader(random: &mut Rng) -> String {
    let size = pick(random, &[1, 2, 2, 3, 4, 4]);
    let body =
        Vec::from_iter((0..pick(random, &[1, 1, 1, 2])).map(|_| expand(random, "{phase}", 0)));
    format!(
        "(define-shader s (:compute :workgroup-size ({size}))
    (&uniform (src (:array :uint 4) :storage :read) (dst (:array :uint) :storage :read-write)
              (n :uint) (m :uint)
     &shared (tile (:array :uint 64)))
  (let* ((size (uint {size})) (me (local-invocation-index)) (i (x (global-invocation-id)))
         (all (* size (x (num-workgroups)))) (at i) (k (uint 0)))
{}))",
        body.join("\n")
    )
}

fn expand(random: &mut Rng, template: &str, depth: u32) -> String {
    fill(template, |hole| {
        // The first rows of a table that holds itself lead nowhere deeper.
        let until =
            |limit, table: &'static [&'static str]| if depth > limit { &table[..4] } else { table };
        let table: &[&str] = match hole {
            "phase" => until(0, PHASES),
            "statement" => until(2, STATEMENTS),
            "number" => until(5, NUMBERS),
            "test" => until(3, TESTS),
            "access" => ACCESSES,
            "index" => INDICES,
            "end" => ENDS,
            "narrow" => &["(< i 2)", "(< i 3)", "(= me 0)", "(< (x (workgroup-id)) 1)"],
            "atom" => &[
                "n",
                "n",
                "m",
                "k",
                "at",
                "me",
                "all",
                "(x (workgroup-id))",
                "{literal}",
                "{literal}",
            ],
            "literal" => &["{small}", "{small}", "{small}", "(uint 8)", "(uint 255)", "{large}"],
            "small" => &["(uint 0)", "(uint 1)", "(uint 2)", "(uint 3)", "(uint 4)", "(uint 6)"],
            "large" => &[
                "(uint #x7FFFFFFF)",
                "(uint #x80000000)",
                "(uint #xFFFFFFFC)",
                "(uint #xFFFFFFFF)",
            ],
            "factor" => &["n", "m", "all", "size", "(uint 2)", "(uint 3)", "(uint 4)"],
            "start" => &["i", "i", "me", "(uint 0)", "(+ i n)", "(- n i)", "(* i {factor})"],
            "step" => &["all", "all", "size", "(uint 1)", "(uint 1)", "(uint 2)", "n", "(+ all m)"],
            "next" => {
                &["(+ k {step})", "(+ k {step})", "(- k {step})", "(ash k -1)", "(logxor k {atom})"]
            }
            "moved" => &["at", "(+ at {step})", "(- {atom} at)", "(logxor at size)", "{number}"],
            "limit" => &["below", "below", "to", "downto", "above"],
            "operator" => &[
                "+", "+", "-", "*", "floor", "mod", "rem", "min", "max", "logand", "logior",
                "logxor",
            ],
            "order" => &["<", "<", "<=", ">", ">=", "=", "/="],
            "type" => &["uint8", "int8", "uint16", "int", "uint"],
            "uniform" => &["(= k 1)", "(evenp k)", "(< n m)", "(= (x (workgroup-id)) 1)"],
            "wait" => &["(barrier)", "(memory-barrier-buffer) (barrier)"],
            _ => unreachable!("there is no table for {hole}"),
        };
        let chosen = pick(random, table);
        expand(random, chosen, depth + 1)
    })
}
