//! Shaders whose barriers stand under tests that are uniform by arithmetic or by a quiet shared
//! variable, or that just miss being so. None that is accepted may diverge on the checked device.

use super::soundness::{ShowOnPanic, host};
use super::{fill, pick};
use crate::support::Kernel;
use clsl::__private::Arguments;
use clsl_compiler::ErrorKind;
use fastrand::Rng;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A shader, and the dispatch that it is written for.
struct Case {
    text: String,
    workgroups: [usize; 3],
    /// The value of its `&constant`.
    size: u32,
}

/// Runs `count` accepted shaders of `write`'s. A race fails too, since each is with a read that a barrier needs.
fn run_accepted(count: u64, write: fn(&mut Rng) -> Case) {
    let (accepted, refused) = (AtomicU64::new(0), AtomicU64::new(0));
    super::for_each_batch(count, 1, |seeds| {
        let random = &mut Rng::with_seed(seeds.start);
        for _ in 0..200 {
            let case = write(random);
            let _shown = ShowOnPanic(&case.text);
            match Kernel::try_new(&case.text) {
                Ok(kernel) => {
                    accepted.fetch_add(1, Relaxed);
                    return run(&case, &kernel, random);
                }
                Err(refusal) => {
                    assert!(
                        refusal.kinds.iter().all(|kind| *kind == ErrorKind::Uniformity),
                        "{refusal}"
                    );
                    refused.fetch_add(1, Relaxed);
                }
            }
        }
        panic!("the compiler refused 200 shaders in a row");
    });
    let (accepted, refused) = (accepted.into_inner(), refused.into_inner());
    println!("{accepted} shaders were accepted and run, and {refused} were refused");
    assert!(accepted < 50 || refused > accepted / 4, "the shaders do not test the analysis");
}

fn run(case: &Case, kernel: &Kernel, random: &mut Rng) {
    let device = host(true, 4);
    for _ in 0..4 {
        let word = |random: &mut Rng| {
            let small = random.u32(..4);
            pick(random, &[0, 0, 0, 0x7fff_fffc, 0xffff_fffc]) + small
        };
        let input = device.upload(&[(); 4].map(|()| word(random))).unwrap();
        let mut arguments = Arguments::default();
        arguments.buffer(&input);
        arguments.uniform(0, &word(random));
        arguments.constant(case.size);
        kernel.dispatch(&device, case.workgroups, &arguments).unwrap();
    }
}

fn frame(sides: &str, body: &str) -> String {
    format!(
        "(defun bump (cells) (atomic-incf (aref cells 0)))
         (define-shader near (:compute :workgroup-size ({sides}))
             (&uniform (input (:array :uint) :storage :read) (n :uint)
              &constant (size :uint)
              &shared (first :uint) (flag :uint) (cells (:array :uint 2)))
           {body})"
    )
}

#[test]
fn no_accepted_arithmetic_diverges() {
    run_accepted(150, |random| {
        let (axis, side) = (random.usize(..3), pick(random, &[2u32, 3, 4, 6, 8, 12, 16]));
        let (spelling, size) = match random.u32(..6) {
            0 | 1 => ("size".into(), side),
            2 if side % 2 == 0 => ("(* 2 size)".into(), side / 2),
            3 if side.is_power_of_two() => ("(ash (uint 1) size)".into(), side.ilog2()),
            _ => (format!("(uint {side})"), side + 1),
        };
        let mut sides = [(); 3].map(|()| pick(random, &["1", "1", "2"]).to_owned());
        // Enough workgroups for an 8-bit id to wrap.
        let mut workgroups = [1; 3];
        (sides[axis], workgroups[axis]) = (spelling.clone(), 270 / side as usize);
        let value = Ids { random, axis, side, spelling }.choose(NEARLY_UNIFORM, 2);
        let body = format!(
            "(let ((value {value}))
               (when (zerop (local-invocation-index)) (setf first value))
               (when (= value (workgroup-uniform-load first)) (barrier)))"
        );
        Case { text: frame(&sides.join(" "), &body), workgroups, size }
    });
}

/// Writes `:uint`s that are made of the ids along one axis.
struct Ids<'a> {
    random: &'a mut Rng,
    axis: usize,
    side: u32,
    /// Of that side, in the shader's options.
    spelling: String,
}

impl Ids<'_> {
    fn choose(&mut self, templates: &[&str], depth: u32) -> String {
        let template = pick(self.random, templates);
        fill(template, |hole| {
            let is_amiss = self.random.u32(..8) == 0;
            let (side, bits) = (self.side, self.side.next_power_of_two().ilog2());
            let axis = ["x", "y", "z"][if is_amiss { self.random.usize(..3) } else { self.axis }];
            match hole {
                "g" | "l" if depth > 0 && self.random.u32(..3) == 0 => {
                    let inner = self.choose(&[&format!("{{{hole}}}")], depth - 1);
                    self.choose(DISGUISES, 0).replace('_', &inner)
                }
                "g" => format!("({axis} (global-invocation-id))"),
                "l" if is_amiss => "(local-invocation-index)".into(),
                "l" => format!("({axis} (local-invocation-id))"),
                "s" if is_amiss => self.choose(OTHER_SIZES, 0),
                "s" if self.random.bool() => self.spelling.clone(),
                "s" => format!("({axis} (workgroup-size))"),
                "groups" => format!("({axis} (num-workgroups))"),
                "bits" if self.spelling.contains("ash") && !is_amiss => "size".into(),
                "bits" => (bits - u32::from(is_amiss)).to_string(),
                "edge" => (side - 1 + self.random.u32(..3)).to_string(),
                "small" => self.random.u32(..4).to_string(),
                "u" => self.choose(UNIFORM, 0),
                "any" => self.choose(&["{u}", "{u}", "{l}", "{g}"], 0),
                "type" => {
                    pick(self.random, &["int", "int8", "uint8", "int16", "int64", "uint64"]).into()
                }
                "order" => pick(self.random, &["<", "<=", ">", ">=", "=", "/="]).into(),
                _ => unreachable!("there is no hole `{hole}`"),
            }
        })
    }
}

const UNIFORM: &[&str] =
    &["n", "size", "(aref input {small})", "(uint {small})", "(* {s} n)", "{s}"];

const OTHER_SIZES: &[&str] = &[
    "(1+ {s})",
    "(1- {s})",
    "(* 2 {s})",
    "(* 3 {s})",
    "(ash {s} -1)",
    "(* n {s})",
    "(uint {edge})",
];

/// What may happen to an id, `_`, on its way. Some leave it as good as it was.
const DISGUISES: &[&str] = &[
    "(+ _ {u})",
    "(- _ {u})",
    "(+ _ (* {s} {u}))",
    "(* _ {u})",
    "(ash _ {small})",
    "(ash _ (- {small}))",
    "(lognot _)",
    "(logxor _ {any})",
    "(logior _ {u})",
    "(logand _ {u})",
    "(min _ {u})",
    "(max _ {u})",
    "(mod _ {s})",
    "(uint ({type} _))",
    "(uint (ash ({type} (ash _ 5)) -5))",
    "(uint (float (+ _ {u})))",
    "(if (oddp {any}) _ (+ _ {u}))",
    "(select (oddp {any}) _ (+ _ {s}))",
    "(y (uvec2 {any} _))",
    "(aref (make-array 2 :initial-element _) {u})",
    "(let ((id _)) (let ((v (uvec2 id {any}))) (setf (aref v {u}) {any}) (x v)))",
    "(let ((v _)) (when (oddp {any}) (incf v {u})) v)",
    "(let ((v _)) (when ({order} v {u}) (setf v {any})) v)",
    "(let ((v _)) (dotimes (k (logand {any} 3)) (incf v {any})) v)",
    "(let ((v _)) (dotimes (k 3) (incf v {s}) (when (oddp {any}) (return))) v)",
    "(block out (when (oddp {any}) (return-from out {any})) _)",
];

const NEARLY_UNIFORM: &[&str] = &[
    "(- {g} {l})",
    "(- {g} {l})",
    "(let ((k {u})) (- (* k {g}) (* k {l})))",
    "(uint (ash (- (int64 ({type} {g})) (int64 ({type} {l}))) -{small}0))",
    "(floor {g} {s})",
    "(floor {g} {s})",
    "(- {g} (mod {g} {s}))",
    "(- (rem {g} {s}) {l})",
    "(uint (floor (int64 ({type} {g})) (int64 {s})))",
    "(uint (truncate (int (int8 {g})) (int {s})))",
    "(ceiling {g} {s})",
    "(ash {g} (- {bits}))",
    "(uint (ash ({type} {g}) (- {bits})))",
    "(ldb (byte 3 {bits}) {g})",
    "(logand {g} (lognot (1- {s})))",
    "(logand {g} {s})",
    "(logior {g} (1- {s}))",
    "(- {g} (logand {g} (1- {s})))",
    "(uint (logbitp {bits} {g}))",
    "(uint ({order} {l} {s}))",
    "(uint ({order} {l} {edge}))",
    "(uint ({order} {edge} ({type} {l})))",
    "(uint ({order} {g} {l}))",
    "(uint ({order} {g} (* {s} {groups})))",
    "(uint ({order} (mod {g} {edge}) {edge}))",
    "(uint (or ({order} {l} {s}) (oddp {any})))",
    "(loop for k from (uint 0) to {small} sum (uint ({order} (+ {l} k) {edge})))",
    "(let ((sum (uint 0))) (dotimes (k (uint {small}) sum) (when ({order} (+ {l} k) {edge}) (incf sum))))",
];

#[test]
fn no_accepted_read_of_a_shared_variable_is_disturbed() {
    fn statement(random: &mut Rng, depth: u32) -> String {
        let is_compound = depth > 0 && random.u32(..5) < 2;
        let template = pick(random, if is_compound { AROUND } else { SHARED });
        fill(template, |hole| match hole {
            "do" => statement(random, depth - 1),
            _ => format!("(oddp (aref input {}))", random.u32(..4)),
        })
    }
    run_accepted(100, |random| {
        loop {
            let body = String::from_iter((0..4).map(|_| statement(random, 2) + "\n"));
            if body.contains("(oddp flag)") && body.contains("incf flag")
                || body.contains("bump") && body.contains("(aref cells")
            {
                let text = frame("8", &format!("(block out (barrier)\n{body})"));
                return Case { text, workgroups: [1; 3], size: 0 };
            }
        }
    });
}

/// Every write is an atomic, so that writes do not race with each other.
const SHARED: &[&str] = &[
    "(barrier)",
    "(barrier)",
    "(barrier)",
    "(workgroup-uniform-load first)",
    "(subgroup-barrier)",
    "(memory-barrier-shared)",
    "(atomic-incf flag)",
    "(when (= (local-invocation-index) 5) (atomic-incf flag))",
    "(bump cells)",
    "(when (oddp flag) (barrier))",
    "(when (oddp flag) (barrier))",
    "(let ((seen (aref cells 0))) (barrier) (when (oddp seen) (barrier)))",
    "(if (zerop (subgroup-id)) (bump cells) (when (oddp (aref cells 0)) (subgroup-barrier)))",
    "(if (zerop (subgroup-id)) (bump cells) (when (oddp flag) (subgroup-barrier)))",
    "(when {test} (return-from out))",
];

const AROUND: &[&str] = &[
    "(when {test} {do} {do})",
    "(if {test} {do} {do})",
    "(when (oddp flag) {do} (barrier) {do})",
    "(dotimes (k (logand n 3)) {do} {do})",
    "(loop repeat 3 do {do} {do} until {test} do {do})",
    "(block out {do} {do} {do})",
];
