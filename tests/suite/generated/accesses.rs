//! Small shaders that reach shared variables, a buffer and an image in many ways. Many race.

use super::{fill, pick};
use fastrand::Rng;

/// A workgroup's size, its count of invocations, and the invocation's place among all.
const SHAPES: &[[&str; 3]] = &[
    ["8", "8", "(x (global-invocation-id))"],
    ["8", "8", "(x (global-invocation-id))"],
    ["8", "8", "(+ me (* 8 (x (workgroup-id))))"],
    ["8", "8", "me"],
    ["6", "6", "(x (global-invocation-id))"],
    ["1", "1", "(x (global-invocation-id))"],
    ["64", "64", "(x (global-invocation-id))"],
    ["width", "width", "(x (global-invocation-id))"],
    ["4 2", "8", "(+ me (* 8 (x (workgroup-id))))"],
    [
        "4 2",
        "8",
        "(+ (x (global-invocation-id)) (* 4 (x (num-workgroups)) (y (global-invocation-id))))",
    ],
    ["2 2 2", "8", "(+ me (* 8 (z (workgroup-id))))"],
];

/// What the whole workgroup runs together.
const PHASES: &[&str] = &[
    "{statement}",
    "{statement}",
    "{statement} {wait}",
    "{statement} {wait}",
    "{statement} {wait}",
    "{wait} {statement}",
    "(dotimes (k {turns}) {phase} {phase})",
    "(dotimes (k {turns}) {phase} {wait})",
    "(loop for k = (uint 4) then (ash k -1) while (plusp k) do {phase} {wait})",
    "(when {uniform} {phase})",
    "(if {uniform} (progn {phase}) (progn {phase}))",
    "(block part {phase} (when {uniform} (return-from part)) {phase})",
    "(dotimes (k (uint 3)) {phase} (when {uniform} (return)) {phase})",
];

/// Ways to wait by flags, each of which a shader has once at the most.
const HANDOVERS: &[&str] = &[
    "(when (= me 0) {access} (atomic-store flag 1 :order {release}))
     (when (= me (1- size)) (loop until (= 1 (atomic-load flag :order {acquire}))) {access})",
    "(when (= me 0) {access} (memory-barrier) (atomic-store flag 1))
     (when (= me (1- size)) (loop until (= 1 (atomic-load flag))) (memory-barrier) {access})",
    "(when (= me 0)
       (loop until (zerop (compare-and-swap lock 0 1 :order {acquire})))
       {access}
       (atomic-store lock 0 :order {release}))",
    "{access} (when (= (atomic-incf flag 1 :order :acq-rel) (1- size)) {access})",
];

const STATEMENTS: &[&str] = &[
    "{access}",
    "{access}",
    "{access}",
    "{access}",
    "(when {test} {statement})",
    "(when {test} {statement})",
    "(if {test} {statement} {statement})",
    "(dotimes (k {turns}) {statement})",
    "(dotimes (k (mod {varying} 3)) {statement})",
    "(loop for k from me below 20 by {stride} do (setf (aref tile k) sum))",
    "(loop for k from id below 40 by {stride} do (incf (aref dst k)))",
    "(block part (when {test} (return-from part)) {statement})",
    "(dotimes (k (uint 3)) (when {test} (return)) {statement})",
    "(progn (when {test} (setf at {local})) {statement})",
];

const ACCESSES: &[&str] = &[
    "(setf {place} sum)",
    "(setf {place} sum)",
    "(incf sum {place})",
    "(incf sum {place})",
    "(incf sum {place})",
    "(incf {place} {place})",
    "(atomic-incf {place})",
    "(atomic-store {place} sum)",
    "(incf sum (atomic-load {place}))",
    "(incf sum (compare-and-swap {place} 1 sum))",
    "{rare}",
];

const RARE_ACCESSES: &[&str] = &[
    "(setf (aref pairs {local}) (uvec2 sum))",
    "(incf sum (dot (aref pairs {local}) (uvec2 1)))",
    "(setf (vref dst (* {small} {global}) 2) (uvec2 sum))",
    "(image-store picture (uvec2 {global} (mod {small} 2)) sum)",
    "(incf sum (image-load picture (uvec2 {global} 0)))",
];

const PLACES: &[&str] = &[
    "(aref tile {local})",
    "(aref tile {local})",
    "(aref tile {local})",
    "(aref dst {global})",
    "(aref dst {global})",
    "(aref (aref pairs {local}) (mod {small} 2))",
    "(aref (aref pairs (floor me 2)) (mod me 2))",
];

const LOCAL_INDICES: &[&str] = &[
    "me",
    "me",
    "me",
    "me",
    "me",
    "me",
    "at",
    "(+ me {small})",
    "(+ me size)",
    "(- size 1 me)",
    "(* me {small})",
    "(+ (* 2 me) (mod {small} 2))",
    "(+ me (* size k))",
    "(floor me 2)",
    "(mod (+ me {small}) size)",
    "(mod (* me 3) size)",
    "(logxor me {small})",
    "(logand me 5)",
    "(ash me {small})",
    "(+ (x (local-invocation-id)) (* 4 (y (local-invocation-id))))",
    "{small}",
    "(mod {varying} 8)",
];

const GLOBAL_INDICES: &[&str] = &[
    "id",
    "id",
    "id",
    "id",
    "id",
    "id",
    "id",
    "(+ id {small})",
    "(logxor id {small})",
    "(* id {small})",
    "(+ (* 2 id) (mod {small} 2))",
    "(+ (- id me) {local})",
    "{local}",
    "(floor id size)",
    "(mod id 16)",
    "(+ id n)",
    "(* id n)",
    "(aref src id)",
];

const TESTS: &[&str] = &[
    "(= me {small})",
    "(= me 0)",
    "(< me {small})",
    "(>= me {small})",
    "(evenp me)",
    "(= id {small})",
    "(< id n)",
    "(< id (length dst))",
    "(oddp {varying})",
    "(and {test} {test})",
    "(or {test} {test})",
    "{uniform}",
];

const UNIFORM_TESTS: &[&str] = &[
    "(= k 1)",
    "(evenp k)",
    "(= n 2)",
    "(> n 1)",
    "(oddp (aref src 0))",
    "(= (x (workgroup-id)) 1)",
];

const WAITS: &[&str] = &[
    "(barrier)",
    "(barrier)",
    "(barrier)",
    "(memory-barrier-buffer) (barrier)",
    "(memory-barrier) (barrier)",
    "(group-memory-barrier) (barrier)",
    "(barrier) (memory-barrier)",
    "(memory-barrier-image) (barrier)",
    "(subgroup-barrier)",
    "(memory-barrier) (subgroup-barrier)",
    "(when (< me 4) (memory-barrier)) (barrier)",
];

/// A shader `s`, with `options` after its size. It has the uniform `n`, and the `&constant` `width`.
pub fn shader(random: &mut Rng, options: &str) -> String {
    let [size, volume, id] = pick(random, SHAPES);
    let mut phases = Vec::from_iter((0..random.usize(1..=4)).map(|_| expand(random, "{phase}", 0)));
    if random.usize(..10) == 0 {
        let handover = pick(random, HANDOVERS);
        phases.insert(random.usize(..=phases.len()), expand(random, handover, 0));
    }
    let body = phases.join("\n");
    let if_named = |name, entry| if body.contains(name) { entry } else { "" };
    let picture = if_named("picture", "(picture (:image-2d :r32ui) :storage :read-write)");
    let lock = if_named("lock 0", "(lock :uint :storage :read-write)");
    // A stated length keeps most runs cheap.
    let length = pick(random, &["", "256", "256", "256"]);
    format!(
        "(define-shader s (:compute :workgroup-size ({size}) {options})
    (&uniform (src (:array :uint 256) :storage :read) (dst (:array :uint {length}) :storage :read-write)
              (sums :uint :storage :read-write) {picture} {lock} (n :uint)
     &constant (width :uint)
     &shared (tile (:array :uint (* 3 {volume}))) (pairs (:array :uvec2 {volume})) (flag :uint))
  (let* ((size (uint {volume})) (me (local-invocation-index)) (id {id})
         (at me) (k (uint 0)) (sum me))
{body}
    (atomic-incf sums sum)))"
    )
}

/// Whether nothing in a shader depends on data, on a uniform or on a flag, and all invocations fence alike.
pub fn is_plain(text: &str) -> bool {
    let (_, body) = text.split_once("(sum me))").unwrap();
    let hiders =
        ["src", "(+ sum 0)", " n)", " n ", "flag", "atomic-load", "compare-and-swap", "4) (memory"];
    !hiders.iter().any(|word| body.contains(word))
}

fn expand(random: &mut Rng, template: &str, depth: u32) -> String {
    fill(template, |hole| {
        // The first rows of a table that holds itself lead nowhere deeper.
        let shallow = |table: &'static [&'static str]| if depth > 1 { &table[..4] } else { table };
        let table: &[&str] = match hole {
            "phase" => shallow(PHASES),
            "statement" => shallow(STATEMENTS),
            "test" if depth > 3 => &TESTS[..9],
            "test" => TESTS,
            "access" => ACCESSES,
            "rare" => RARE_ACCESSES,
            "place" => PLACES,
            "local" => LOCAL_INDICES,
            "global" => GLOBAL_INDICES,
            "uniform" => UNIFORM_TESTS,
            "wait" => WAITS,
            "small" => &["(uint 0)", "(uint 1)", "(uint 1)", "(uint 2)", "(uint 3)", "k"],
            "varying" => &["(aref src id)", "(aref src id)", "(+ sum 0)", "me"],
            "turns" => &["(uint 2)", "(uint 3)", "(min n 3)", "(mod (aref src 1) 3)"],
            "stride" => &["size", "(* size (x (num-workgroups)))", "7"],
            "release" => &[":release", ":release", ":relaxed"],
            "acquire" => &[":acquire", ":acquire", ":relaxed"],
            _ => unreachable!("there is no table for {hole}"),
        };
        let chosen = pick(random, table);
        expand(random, chosen, depth + 1)
    })
}
