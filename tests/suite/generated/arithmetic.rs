//! Writes functions on integers that are both clsl and Common Lisp.
//!
//! `(wrapped TYPE form)` marks each place where a result can leave its type. Common Lisp wraps it
//! there. In clsl the mark is a macro that gives `form` itself.

use super::pick;
use crate::support::number::{Number, edges, type_name, width};
use clsl_ir::Scalar::{self, *};
use fastrand::Rng;

pub const PARAMETERS: usize = 3;

pub struct Program {
    pub name: String,
    /// Its `defun`.
    pub text: String,
    pub parameters: [Scalar; PARAMETERS],
    pub result: Scalar,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Variable,
    /// A variable that its loop steps.
    Counter,
    /// An array of four elements.
    Array,
    /// A function of two arguments, all of one type.
    Function,
    Block,
}

struct Writer {
    random: Rng,
    types: [Scalar; 2],
    scope: Vec<(Role, Scalar, String)>,
    names: u32,
}

impl Program {
    /// A program in one or two of `types`.
    pub fn new(seed: u64, types: &[Scalar]) -> Program {
        let mut random = Rng::with_seed(!seed);
        let types = [(); 2].map(|()| pick(&mut random, types));
        let (name, parameters, result) =
            (format!("program-{seed}"), [types[0], types[0], types[1]], types[0]);
        let named = parameters.iter().zip(["a", "b", "c"]);
        let mut scope: Vec<_> =
            named.map(|(&ty, name)| (Role::Variable, ty, name.into())).collect();
        scope.push((Role::Block, result, name.clone()));
        let mut writer = Writer { random, types, scope, names: 0 };
        let (statement, value, ty) =
            (writer.statement(3), writer.value(result, 3), type_name(result));
        let text = format!(
            "(defun {name} (a b c) {statement} (logxor {value} (wrapped {ty} (- a b ({ty} c)))))"
        );
        Program { name, text, parameters, result }
    }

    pub fn arguments(&self, random: &mut Rng) -> [Number; PARAMETERS] {
        self.parameters.map(|ty| number(random, ty))
    }
}

fn number(random: &mut Rng, ty: Scalar) -> Number {
    match random.u32(..8) {
        0 => Number::integer(ty, random.i128(..)),
        1 => Number::integer(ty, (1 << random.u32(..width(ty))) - random.i128(0..2)),
        _ => pick(random, &edges(ty)),
    }
}

impl Writer {
    fn value(&mut self, ty: Scalar, depth: u32) -> String {
        let template = match self.random.u32(..20) {
            _ if depth == 0 => return self.leaf(ty),
            0..2 => return self.leaf(ty),
            2..14 => pick(&mut self.random, OPERATIONS),
            _ => pick(&mut self.random, CONTROL),
        };
        self.fill(template, ty, depth - 1)
    }

    fn leaf(&mut self, ty: Scalar) -> String {
        match self.find(&[Role::Variable, Role::Counter], ty) {
            Some(name) if self.random.u32(..5) > 0 => name,
            _ => format!("({} {})", type_name(ty), number(&mut self.random, ty)),
        }
    }

    fn test(&mut self, depth: u32) -> String {
        let is_compound = depth > 0 && self.random.u32(..4) == 0;
        let template = pick(&mut self.random, if is_compound { COMPOUND_TESTS } else { TESTS });
        let ty = pick(&mut self.random, &self.types);
        self.fill(template, ty, depth.saturating_sub(1))
    }

    fn statement(&mut self, depth: u32) -> String {
        let is_compound = depth > 0 && self.random.u32(..5) < 3;
        let template =
            pick(&mut self.random, if is_compound { COMPOUND_STATEMENTS } else { STATEMENTS });
        let ty = pick(&mut self.random, &self.types);
        self.fill(template, ty, if is_compound { depth - 1 } else { depth.min(2) })
    }

    fn find(&mut self, roles: &[Role], ty: Scalar) -> Option<String> {
        let suits = |entry: &&(Role, Scalar, String)| roles.contains(&entry.0) && entry.1 == ty;
        let names: Vec<_> = self.scope.iter().filter(suits).map(|entry| &entry.2).collect();
        self.random.choice(names).cloned()
    }

    fn fill(&mut self, template: &str, ty: Scalar, depth: u32) -> String {
        let (outer, other) = (self.scope.len(), pick(&mut self.random, &self.types));
        self.names += 1;
        let (id, place) = (self.names, self.find(&[Role::Variable], ty).unwrap());
        let text = super::fill(template, |hole| match hole {
            "x" => self.value(ty, depth),
            "y" => self.value(other, depth),
            "leaf" => self.leaf(ty),
            "literal" => number(&mut self.random, ty).to_string(),
            "bit" => self.random.u32(..width(ty) + 3).to_string(),
            "shift" => self.random.i32(-70..70).to_string(),
            "test" => self.test(depth),
            "do" => self.statement(depth),
            "T" => type_name(ty),
            "signed Y" => type_name(signed(other)),
            "place" => place.clone(),
            "other place" => self.find(&[Role::Variable], ty).unwrap(),
            "divide" => pick(&mut self.random, &["floor", "ceiling", "truncate", "round"]).into(),
            "compare" => pick(&mut self.random, &["=", "/=", "<", "<=", ">", ">="]).into(),
            "element" => match self.find(&[Role::Array], ty) {
                Some(array) => format!("(aref {array} (logand {} 3))", self.value(other, depth)),
                None => place.clone(),
            },
            "function" => self.find(&[Role::Function], ty).unwrap_or("logxor".into()),
            "leave" => match self.find(&[Role::Block], ty) {
                Some(block) => format!("(return-from {block} {})", self.value(ty, depth)),
                None => self.statement(0),
            },
            "end" => {
                self.scope.truncate(outer);
                String::new()
            }
            _ => self.name(hole, id, ty),
        });
        self.scope.truncate(outer);
        text
    }

    /// `{v}` is a name that is this template's own, and `{variable v}` brings it into scope.
    fn name(&mut self, hole: &str, id: u32, ty: Scalar) -> String {
        let Some((role, name)) = hole.split_once(' ') else {
            return format!("{hole}{id}");
        };
        let role = match role {
            "variable" => Role::Variable,
            "counter" => Role::Counter,
            "array" => Role::Array,
            "function" => Role::Function,
            "block" => Role::Block,
            _ => panic!("{role} is no role"),
        };
        self.scope.push((role, ty, format!("{name}{id}")));
        String::new()
    }
}

fn signed(ty: Scalar) -> Scalar {
    [Int8, Int16, Int, Int64].into_iter().find(|signed| signed.size() == ty.size()).unwrap()
}

// `{x}` is a value of the type wanted, `{T}`, and `{y}` a value of any.
const OPERATIONS: &[&str] = &[
    "(wrapped {T} (+ {x} {x}))",
    "(wrapped {T} (+ {x} {literal} {leaf}))",
    "(wrapped {T} (- {x} {x}))",
    "(wrapped {T} (- {literal} {x}))",
    "(wrapped {T} (* {x} {x}))",
    "(wrapped {T} (* {x} {literal}))",
    "(wrapped {T} (1+ {x}))",
    "(wrapped {T} (1- {x}))",
    "(wrapped {T} (abs {x}))",
    "(signum {x})",
    "(min {x} {x})",
    "(max {x} {leaf} {literal})",
    "(wrapped {T} ({divide} {x} {x}))",
    "(wrapped {T} ({divide} {x} {literal}))",
    "(multiple-value-bind ({q} {r}) ({divide} {x} {x}) (wrapped {T} (- {r} {q})))",
    "(mod {x} {x})",
    "(mod {x} {literal})",
    "(rem {x} {x})",
    "(rem {x} {literal})",
    "(wrapped {T} (ash {x} (wrapped {signed Y} {y})))",
    "(wrapped {T} (ash {x} {shift}))",
    "(ash {x} (- (logand {y} 63)))",
    "(logand {x} {x})",
    "(logand {x} {literal})",
    "(logior {x} {x})",
    "(logxor {x} {x} {leaf})",
    "(logandc2 {x} {x})",
    "(wrapped {T} (lognot {x}))",
    "({T} (logcount {y}))",
    "({T} (integer-length {y}))",
    "(wrapped {T} (ldb (byte {bit} {bit}) {x}))",
    "(wrapped {T} (ldb (byte (logand {y} 63) (logand {leaf} 63)) {x}))",
    "(wrapped {T} (dpb {x} (byte {bit} {bit}) {x}))",
    "({T} {y})",
    "({function} {x} {x})",
    "{element}",
];

const CONTROL: &[&str] = &[
    "(if {test} {x} {x})",
    "(cond ({test} {x}) ({test} {leaf}) (t {x}))",
    "(case (logand {y} 3) (0 {x}) ((1 2) {leaf}) (t {x}))",
    "(progn {do} {x})",
    "(prog1 {x} {do})",
    "(setf {place} {x})",
    "(let (({u} {x}) ({v} {x})) {variable u}{variable v}{do} {x})",
    "(let* (({u} {x}){variable u} ({v} {x})) {variable v}{x})",
    "(block {out} {block out}{do} {x})",
    "(flet (({f} ({u} {v}) {variable u}{variable v}{block f}{do} {x})){end}{function f} ({f} {x} {x}))",
    "(funcall (lambda ({u}) {variable u}{x}){end} {x})",
    "(let (({z} (make-array 4 :element-type :{T} :initial-element {leaf}))) {array z}\
     (setf (aref {z} (logand {y} 3)) {x}) {do} (logxor {x} (aref {z} (logand {leaf} 3))))",
    "(wrapped {T} (loop for {k} from ({T} 1) to (logand {x} 3) sum {counter k}{x}))",
    "(loop for {k} from (logand {x} 3) downto 0 maximize {counter k}{x})",
    "(loop for {u} = {x} then {counter u}{x} for {k} below 3 when {test} return {u} finally (return {end}{leaf}))",
    "(do (({k} ({T} 0) (1+ {k})) ({u} {x} {counter k}{variable u}{x})) ((or (= {k} 3) {test}) {u}))",
];

const TESTS: &[&str] = &[
    "({compare} {x} {x})",
    "({compare} {x} {literal})",
    "({compare} {x} {leaf} {leaf})",
    "(zerop {x})",
    "(plusp {x})",
    "(minusp {x})",
    "(evenp {x})",
    "(oddp {x})",
    "(logtest {x} {x})",
    "(logbitp {bit} {x})",
];

const COMPOUND_TESTS: &[&str] = &["(and {test} {test})", "(or {test} {test})", "(not {test})"];

const STATEMENTS: &[&str] = &[
    "(setf {place} {x})",
    "(setf {element} {x})",
    "(progn (incf {place} {x}) (setf {place} (wrapped {T} {place})))",
    "(progn (setf (ldb (byte {bit} {bit}) {place}) {leaf}) (setf {place} (wrapped {T} {place})))",
    "(rotatef {place} {other place})",
    "(when {test} {leave})",
];

const COMPOUND_STATEMENTS: &[&str] = &[
    "(progn {do} {do})",
    "(when {test} {do} {do})",
    "(unless {test} {do})",
    "(if {test} {do} {do})",
    "(dotimes ({k} (logand {x} 3)) {counter k}{do})",
    "(dotimes ({k} ({T} 2)) (declare (unroll)) {counter k}{do})",
    "(dotimes ({k} ({T} 3)) {counter k}{do} (when {test} (return)) {do})",
    "(loop for {k} from (logand {x} 7) above 1 by 2 {counter k}while {test} do {do})",
];
