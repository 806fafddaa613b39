//! Writes shaders with barriers and subgroup operations among branches, loops, exits and calls.
//!
//! The writer knows nothing of uniformity. Its shaders are small and most of their values are
//! uniform, so that whether one is sound often turns on a single rule. A sound one has no race.

use super::{fill, pick};
use fastrand::Rng;

/// The words of `output` before each invocation's own.
pub const TOTALS: usize = 2;

const PRELUDE: &str = r#"
(defstruct pair (left :uint) (right :uint))

(defun together (value)
  "VALUE, once it is seen that the whole subgroup is here. This asks nothing of the analysis."
  (declare (allow :non-uniform))
  (assert (= (subgroup-add (uint 1)) (subgroup-size)) "a subgroup operation diverged")
  value)

(defun broadcast (value lane)
  (assert (together (let () (declare (allow :non-uniform)) (subgroup-all-equal lane))))
  (subgroup-broadcast value lane))

(defun store-in (array index value)
  (setf (aref array (logand index 1)) value))
"#;

pub struct Shader {
    pub text: String,
    /// The invocations in a workgroup.
    pub invocations: usize,
    /// Whether its results are the same in whatever order its invocations run.
    pub is_deterministic: bool,
}

struct Writer<'a> {
    random: &'a mut Rng,
    /// In each hundred leaves, how many differ between invocations.
    varying: u32,
    /// The parts of one variable, which are used more than others, so that values flow through them.
    focus: &'static [&'static str],
    variables: Vec<String>,
    blocks: Vec<String>,
    has_function: bool,
    names: u32,
    meetings: u32,
    is_deterministic: bool,
}

impl Shader {
    /// A shader with at least one barrier or subgroup operation, in workgroups `width` wide.
    pub fn new(random: &mut Rng, width: usize) -> Shader {
        loop {
            let (height, varying) = (random.usize(1..=2), pick(random, &[8, 16, 32]));
            let (focus, outline) = (pick(random, PARTS), pick(random, OUTLINES));
            let mut writer = Writer {
                random,
                varying,
                focus,
                variables: vec!["a".into(), "b".into()],
                blocks: vec!["generated".into()],
                has_function: false,
                names: 0,
                meetings: 0,
                is_deterministic: true,
            };
            let body = writer.fill(outline, 2);
            if writer.meetings > 0 {
                let (text, invocations) = (frame(width, height, &body), width * height);
                return Shader { text, invocations, is_deterministic: writer.is_deterministic };
            }
        }
    }
}

fn frame(width: usize, height: usize, body: &str) -> String {
    let invocations = width * height;
    format!(
        "{PRELUDE}
(define-shader generated (:compute :workgroup-size ({width} {height}))
    (&uniform (input (:array :uint) :storage :read) (output (:array :uint) :storage :read-write)
     &shared (tile (:array :uint {invocations})) (tickets :uint))
  (let ((own (+ {TOTALS} (* (x (workgroup-id)) {invocations}) (local-invocation-index)))
        (a (aref input 0)) (b (aref input 1)) (flag (oddp (aref input 2)))
        (v (uvec2 0 1)) (p (make-pair)) (z (make-array 2 :element-type :uint))
        (vs (make-array 4 :element-type :uvec2)))
    (flet ((note (value) (setf (aref output own) (+ (* 31 (aref output own)) value 1))))
      (setf (aref tile (local-invocation-index)) own)
      (barrier)
{body}
      (note (+ a (* 3 b) (* 5 (x v)) (* 7 (y v)) (* 11 (pair-left p)) (* 13 (pair-right p))
               (* 17 (aref z 0)) (* 19 (aref z 1)) (if flag 23 0)
               (loop for pair across vs sum (+ (* 29 (x pair)) (y pair))))))))"
    )
}

impl Writer<'_> {
    fn value(&mut self, depth: u32) -> String {
        let templates = match self.random.u32(..100) {
            0..35 if depth > 0 => VALUES,
            35..42 if depth > 0 => &["{met}"],
            42 if depth > 0 => {
                self.is_deterministic = false;
                UNORDERED
            }
            _ if self.random.u32(..100) < self.varying => VARYING,
            _ if self.random.u32(..4) == 0 => UNIFORM,
            _ => &["{place}"],
        };
        self.choose(templates, depth.saturating_sub(1))
    }

    fn test(&mut self, depth: u32) -> String {
        if depth > 0 && self.random.u32(..4) == 0 {
            return self.choose(COMPOUND_TESTS, depth - 1);
        }
        self.choose(TESTS, depth)
    }

    fn statement(&mut self, depth: u32) -> String {
        if depth > 0 && self.random.u32(..10) < 6 {
            return self.choose(COMPOUND_STATEMENTS, depth - 1);
        }
        if self.random.u32(..6) == 0 {
            return self.meeting(MEETINGS, 1);
        }
        self.choose(STATEMENTS, 1)
    }

    fn meeting(&mut self, templates: &[&str], depth: u32) -> String {
        self.meetings += 1;
        self.choose(templates, depth)
    }

    fn place(&mut self) -> String {
        let parts = match self.random.u32(..6) {
            0..3 => self.focus,
            3 => pick(self.random, PARTS),
            _ => return pick(self.random, &self.variables),
        };
        self.choose(parts, 0)
    }

    fn choose(&mut self, templates: &[&str], depth: u32) -> String {
        let template = pick(self.random, templates);
        self.fill(template, depth)
    }

    fn fill(&mut self, template: &str, depth: u32) -> String {
        let outer = (self.variables.len(), self.blocks.len(), self.has_function);
        self.names += 1;
        let id = self.names;
        let text = fill(template, |hole| match hole {
            "x" => self.value(depth.min(1)),
            "test" => self.test(depth.min(1)),
            "do" => self.statement(depth),
            "place" => self.place(),
            "varying" => self.choose(VARYING, 0),
            "focus" => self.choose(self.focus, 0),
            "meet" => self.meeting(MEETINGS, 0),
            "met" => self.meeting(MEETING_VALUES, 0),
            "small" => self.random.u32(..4).to_string(),
            "exit" => pick(self.random, &self.blocks),
            "call" => if self.has_function { "call" } else { "logxor" }.into(),
            "variable" | "block" | "function" | "end" => {
                match hole {
                    "variable" => self.variables.push(format!("u{id}")),
                    "block" => self.blocks.push(format!("out{id}")),
                    "function" => self.has_function = true,
                    _ => self.leave(outer),
                }
                String::new()
            }
            _ => format!("{hole}{id}"),
        });
        self.leave(outer);
        text
    }

    fn leave(&mut self, (variables, blocks, has_function): (usize, usize, bool)) {
        self.variables.truncate(variables);
        self.blocks.truncate(blocks);
        self.has_function = has_function;
    }
}

// `{x}` is a `:uint`. `{variable}` brings `{u}` into scope, and `{block}` brings `{out}`.
const OUTLINES: &[&str] = &[
    "{do}\n{do}\n{do}",
    "{do}\n{do}\n(when (oddp {focus}) {meet})",
    "(setf {focus} {varying})\n{do}\n(when (oddp {focus}) {meet})",
    "(setf {focus} (x (global-invocation-id)))\n{do}\n(when (oddp (- {focus} (x (local-invocation-id)))) {meet})",
    "(setf {focus} (x (local-invocation-id)))\n{do}\n(when (< {focus} (x (workgroup-size))) {meet})",
    "{do}\n(setf {focus} {met})\n(when (oddp {focus}) {meet})",
];

const PARTS: &[&[&str]] = &[
    &["a"],
    &["(x v)", "(y v)", "(aref v (logand {x} 1))", "(aref v (logand {varying} 1))"],
    &["(pair-left p)", "(pair-right p)"],
    &["(aref z 0)", "(aref z 1)", "(aref z (logand {x} 1))", "(aref z (logand {varying} 1))"],
    &["(x (aref vs 0))", "(y (aref vs 1))", "(aref vs 1 (logand {x} 1))"],
];

const UNIFORM: &[&str] = &[
    "(uint {small})",
    "(aref input {small})",
    "(x (workgroup-id))",
    "(length output)",
    "(num-subgroups)",
    "(z (global-invocation-id))",
    "(- (x (global-invocation-id)) (x (local-invocation-id)))",
    "(y (floor (global-invocation-id) (workgroup-size)))",
];

/// Some are uniform in a subgroup, and some in a workgroup of one row.
const VARYING: &[&str] = &[
    "(local-invocation-index)",
    "(x (local-invocation-id))",
    "(y (local-invocation-id))",
    "(x (global-invocation-id))",
    "(y (global-invocation-id))",
    "(subgroup-invocation-id)",
    "(subgroup-id)",
    "(y (uvec2 0 (subgroup-invocation-id)))",
    "(aref output own)",
];

const UNORDERED: &[&str] = &[
    "(atomic-incf tickets)",
    "(atomic-incf (aref output 1))",
    "(progn (atomic-incf tickets) (atomic-load tickets))",
    "(compare-and-swap tickets 0 1)",
    "(let (({u} {x})) (declare (allow :non-uniform)) (subgroup-add (1+ {u})))",
];

const VALUES: &[&str] = &[
    "(+ {x} {x})",
    "(logand {x} {x})",
    "(ash {x} -1)",
    "(- {x} (x (local-invocation-id)))",
    "(floor {x} (x (workgroup-size)))",
    "(aref input (logand {x} 7))",
    "(aref tile (logand {x} 7))",
    "(if {test} {x} {x})",
    "(select {test} {x} {x})",
    "(block {k} (when {test} (return-from {k} {x})) {x})",
    "(loop for {k} from (uint 0) below 3 until {test} sum (uint 1))",
    "(multiple-value-bind ({q} {r}) (values {x} {x}) {r})",
    "(y (swizzle (uvec2 {x} {x}) :yx))",
    "(pair-left (if {test} p (make-pair :left 1)))",
    "(setf {place} {x})",
    "({call} {x} {x})",
];

const MEETING_VALUES: &[&str] = &[
    "(workgroup-uniform-load (aref tile (logand {x} 7)))",
    "(workgroup-uniform-load (aref tile {varying}))",
    "(progn (barrier) {x})",
    "(together (subgroup-add {x}))",
    "(together (subgroup-max {varying}))",
    "(together (subgroup-min (+ {x} (subgroup-id))))",
    "(together (subgroup-inclusive-add (1+ {x})))",
    "(together (subgroup-exclusive-add (1+ {x})))",
    "(together (subgroup-broadcast-first {x}))",
    "(broadcast {x} (logand {x} 3))",
    "(broadcast {varying} (logand {varying} 3))",
    "(together (subgroup-shuffle-xor {x} 1))",
    "(together (subgroup-shuffle {x} (logand {x} 3)))",
    "(together (quad-swap-x {x}))",
    "(together (quad-broadcast {x} 1))",
    "(together (subgroup-ballot-count (subgroup-ballot {test})))",
    "(together (subgroup-ballot-exclusive-count (subgroup-ballot {test})))",
    "(together (uint (if (subgroup-any {test}) 1 0)))",
    "(together (uint (if (subgroup-elect) 1 0)))",
];

const TESTS: &[&str] = &[
    "(oddp {x})",
    "(evenp {x})",
    "(< {x} 2)",
    "(/= {x} {x})",
    "(plusp {x})",
    "(< {x} (x (workgroup-size)))",
    "flag",
];

const COMPOUND_TESTS: &[&str] = &[
    "(and {test} {test})",
    "(or {test} {test})",
    "(and {test} (progn {do} {test}))",
    "(or {test} (progn {do} {test}))",
];

const MEETINGS: &[&str] = &[
    "(barrier)",
    "(barrier)",
    "(note (workgroup-uniform-load (aref tile 1)))",
    "(when {test} (barrier))",
    "(when {test} (note (together (subgroup-add {x}))))",
    "(progn (subgroup-barrier) (together 0))",
    "(let (({u} {x})) (barrier) (setf (aref tile (local-invocation-index)) {u}) (barrier))",
];

const STATEMENTS: &[&str] = &[
    "(setf {place} {x})",
    "(incf {place})",
    "(incf {place} {x})",
    "(rotatef {place} {place})",
    "(setf flag {test})",
    "(setf v (uvec2 {x} {x}))",
    "(setf p (make-pair :left {x} :right {x}))",
    "(store-in z {x} {x})",
    "(setf (vref z (logand {x} 1) 2) v)",
    "(rotatef v (aref vs (logand {x} 1)))",
    "(note {x})",
    "(atomic-incf (aref output 0) {x})",
    "(when {test} (return-from {exit}))",
    "(unless {test} (return-from {exit}))",
];

const COMPOUND_STATEMENTS: &[&str] = &[
    "(when {test} {do})",
    "(when {test} {do} {do})",
    "(if {test} {do} {do})",
    "(case (logand {x} 3) (0 {do}) ((1 2) {do}))",
    "(let (({u} {x})) {variable}{do} {do} (note {u}))",
    "(block {out} {block}{do} {do})",
    "(block {out} {block}(when {test} (setf {place} {x}) (return-from {out})) {do})",
    "(dotimes ({k} (logand {x} 3)) {do})",
    "(dotimes ({k} 3) {do} {do})",
    "(dotimes ({k} 2) (declare (unroll)) {do} {do})",
    "(block {out} {block}(dotimes ({k} 3) {do} {do}))",
    "(dotimes ({k} 3) (block {out} {block}{do} {do}) {end}{do})",
    "(loop repeat 3 while {test} do {do})",
    "(loop repeat 3 do {do} until {test})",
    "(flet ((call ({u} {w}) {variable}(block {out} {block}{do} {do}) {u})){end}{function} (note (call {x} {x})) {do})",
];
