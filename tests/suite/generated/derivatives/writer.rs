//! Writes the bodies of functions and shaders, in which floats stay of a moderate size.
//!
//! They have the floats `a` to `d`, the vector `v`, the arrays `row` and `inputs`, the struct `pair`, and the
//! integer `lane`.

use crate::generated::{fill, pick};

/// In a template, `{x}` is a float, `{u}` one from -1 to 1, `{p}` one of at least 1/2, and `{v}` a vector.
const FLOATS: &[&str] = &[
    "(+ {x} {x})",
    "(- {x} {x})",
    "(* {x} {u})",
    "(* {u} {u} {x})",
    "(- {x})",
    "(/ {x} {p})",
    "{u}",
    "(sqrt {p})",
    "(log {p})",
    "(exp {u})",
    "(sinh {u})",
    "(atan {x})",
    "(asin (* 0.8 {u}))",
    "(expt {p} {u})",
    "(inverse-sqrt {p})",
    "(fma {u} {x} {x})",
    "(abs {x})",
    "(min {x} {x})",
    "(max {x} {x})",
    "(clamp {x} -0.6 {p})",
    "(mix {x} {x} {u})",
    "(fract {x})",
    "(if {test} {x} {x})",
    "(select {test} {x} {x})",
    "(dot {v} (sin {v}))",
    "(norm {v})",
    "(aref {v} {three})",
    "(determinant (mat2 {u} {x} {u} {x}))",
    "(y (* (mat2 {u} {u} {u} {u}) (vec2 {x} {x})))",
    "(let ((e {x})) (* e (cos e)))",
    "(* {x} (stop-gradient {u}))",
    "(steep {u})",
    // The arms that are not taken would give NaNs.
    "(let ((e {x})) (if (> e 0.3) (sqrt e) e))",
    "(let ((e {x})) (select (> e 0.3) (log e) e))",
];
const VECTORS: &[&str] = &[
    "v",
    "v",
    "(vec3 {x} {x} {x})",
    "(* {u} {v})",
    "(+ {v} {v})",
    "(cross {v} (cos {v}))",
    "(swizzle {v} :zxx)",
    "(normalize (+ 2.0 (sin {v})))",
    "(max {v} {x})",
];
const PLACES: &[&str] = &[
    "a",
    "b",
    "c",
    "d",
    "a",
    "b",
    "(x v)",
    "(aref v {three})",
    "(aref row {four})",
    "(aref row {four})",
    "(pair-first pair)",
    "(aref (pair-rest pair) {three})",
];
const SIMPLE: &[&str] = &[
    "(setf {place} {x})",
    "(setf {place} {x})",
    "(incf {place} {u})",
    "(decf {place} {u})",
    "(setf v (tanh {v}))",
    "(setf a (* a {u}))",
    "(setf b (+ (* 0.7 b) (sin (* a b))))",
    "(rotatef c {place})",
    "(stir {x} d (aref row {four}))",
    "(setf row (turned row))",
    "(setf (pair-rest pair) {v})",
    "(incf v (sin {v}))",
];
const LOOPS: &[&str] = &[
    "(dotimes ({i} 3) {body})",
    "(dotimes ({i} 4) (declare (unroll)) {body})",
    "(dotimes ({i} (+ lane 2)) {body})",
    "(dotimes ({i} (+ lane 1)) (declare (max-turns 4)) {body})",
    "(loop for {i} from 5 downto lane by 2 do {body})",
    "(do (({i} 0 (1+ {i}))) ((or (> {i} 5) {test})) {body})",
    "(dotimes ({i} 4) (setf (aref row {i}) {x}))",
    "(dotimes ({i} (+ lane 3)) (incf c {u}))",
];
/// What a workgroup of four does together. Its shared array is `board`.
const TOGETHER: &[&str] = &[
    "(setf (aref board lane) {x}) (barrier) (incf {place} (* {u} (aref board {four}))) (barrier)",
    "(setf c (aref board (mod (+ lane 1) 4))) (barrier) (setf (aref board lane) (sin (+ c (* d (aref board lane))))) (barrier)",
    "(atomic-incf (aref board {four}) {u}) (barrier) (setf d (aref board lane)) (barrier)",
    "(dotimes (j 4) (incf a (* {u} (sin (aref board j))))) (barrier)",
    "(setf b (subgroup-add {u}))",
    "(setf a (subgroup-mul {u}))",
    "(setf c (subgroup-max (+ {x} (* 0.1 (float lane)))))",
    "(setf d (subgroup-inclusive-add {u}))",
    "(setf a (subgroup-shuffle-xor {x} 1))",
    "(atomic-incf (aref output 4) {x})",
    "(incf (aref output lane) {x})",
];

pub struct Writer {
    random: fastrand::Rng,
    /// The counters of the loops around here.
    counters: Vec<String>,
    /// The forms that leave those loops and any blocks.
    exits: Vec<String>,
}

impl Writer {
    pub fn new(seed: u64) -> Writer {
        Writer { random: fastrand::Rng::with_seed(seed), counters: Vec::new(), exits: Vec::new() }
    }

    fn one_of(&mut self, templates: &[&str], depth: u32) -> String {
        let (template, inner) = (pick(&mut self.random, templates), depth.saturating_sub(1));
        fill(template, |hole| self.hole(hole, inner))
    }

    fn hole(&mut self, name: &str, depth: u32) -> String {
        match name {
            "x" if depth == 0 || self.random.u8(..4) == 0 => match self.random.u8(..8) {
                0 => format!("(aref inputs {})", self.index(6)),
                1 => format!("(* a {:?})", f64::from(self.random.i8(-9..10)) / 8.0 + 0.0625),
                _ => self.one_of(PLACES, 0),
            },
            "x" => self.one_of(FLOATS, depth),
            "u" => self.one_of(&["(sin {x})", "(cos {x})", "(tanh {x})"], depth + 1),
            "p" => self.one_of(&["(+ 1.5 {u})", "(cosh {u})"], depth + 1),
            "v" if depth == 0 => "v".into(),
            "v" => self.one_of(VECTORS, depth),
            "test" => self.one_of(
                &["(< {x} (+ 0.1 {x}))", "(> {x} 0.2)", "(= {three} 1)", "(< {x} -0.3)"],
                depth.min(2),
            ),
            "place" => self.one_of(PLACES, 0),
            "three" => self.index(3),
            _ => self.index(4),
        }
    }

    fn index(&mut self, length: u8) -> String {
        let offset = self.random.u8(..length);
        match self.random.usize(..self.counters.len() * 2 + 2) {
            0 => offset.to_string(),
            1 => format!("(mod (+ lane {offset}) {length})"),
            at => format!("(mod (+ {} {offset}) {length})", self.counters[at / 2 - 1]),
        }
    }

    fn statements(&mut self, depth: u32) -> String {
        Vec::from_iter((0..self.random.u8(1..4)).map(|_| self.statement(depth))).join("\n")
    }

    fn inside(&mut self, exit: String, depth: u32) -> String {
        self.exits.push(exit);
        (self.statements(depth - 1), self.exits.pop()).0
    }

    fn statement(&mut self, depth: u32) -> String {
        match self.random.u8(..if depth == 0 { 5 } else { 11 }) {
            0 if !self.exits.is_empty() => {
                format!("(when {} {})", self.hole("test", 2), pick(&mut self.random, &self.exits))
            }
            0..5 => self.one_of(SIMPLE, 3),
            5 => format!(
                "(if {} (progn {}) (progn {}))",
                self.hole("test", 2),
                self.statements(depth - 1),
                self.statements(depth - 1)
            ),
            6 => format!(
                "(block part{depth} {})",
                self.inside(format!("(return-from part{depth})"), depth)
            ),
            7 => format!(
                "(let ((c {}) (row (turned row))) {} (incf d (sin (aref row 1))))",
                self.hole("x", 1),
                self.statements(depth - 1)
            ),
            _ => {
                let (counter, template) = (format!("i{depth}"), pick(&mut self.random, LOOPS));
                self.counters.push(counter.clone());
                let text = fill(template, |hole| match hole {
                    "i" => counter.clone(),
                    "body" => self.inside("(return)".into(), depth),
                    _ => self.hole(hole, 2),
                });
                (text, self.counters.pop()).0
            }
        }
    }

    fn result(&mut self) -> String {
        format!(
            "(+ {} (* a b) (* c (sin d)) (dot v (pair-rest pair)) (* (pair-first pair) (aref row lane)))",
            self.hole("x", 2)
        )
    }

    /// The forms of the function `f`, whose last gives its value.
    pub fn function(&mut self, depth: u32) -> String {
        let early = format!("(return-from f {})", self.hole("x", 2));
        format!("{}\n{}\n{}", self.statements(depth), self.inside(early, depth + 1), self.result())
    }

    /// The forms of a shader for one workgroup of four, which writes `output`.
    pub fn shader(&mut self) -> String {
        let mut parts = Vec::new();
        for _ in 0..self.random.u8(1..4) {
            let both = format!(
                "{}\n{}\n{}",
                self.one_of(TOGETHER, 2),
                self.statement(2),
                self.one_of(TOGETHER, 2)
            );
            let around = pick(
                &mut self.random,
                &["progn", "dotimes (round 2)", "dotimes (round (int (length output)))"],
            );
            parts.push(format!("({around} {both})"));
        }
        format!(
            "{}\n({} (aref output lane) {})",
            parts.join("\n"),
            pick(&mut self.random, &["setf", "incf"]),
            self.result()
        )
    }
}
