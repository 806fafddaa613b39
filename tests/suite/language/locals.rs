//! Local arrays whose lives do not overlap share space, and no result shows it.

use crate::support::{Kernel, assert_same, has_driver, on_devices, on_every_device};
use clsl::{DeviceKind, Error, Workgroups, define_shader};
use fastrand::Rng;

fn scratch(seed: u32) -> u32 {
    let mut own = [seed; 256];
    own[seed as usize & 255] = 7;
    own[(seed as usize >> 8) & 255].wrapping_mul(31).wrapping_add(own[3] >> 3)
}

#[test]
fn many_calls_of_a_function_with_an_array_need_room_for_one() {
    define_shader! {
        (defun scratch (seed)
          (let ((own (make-array 256 :initial-element seed)))
            (setf (aref own (logand seed 255)) 7)
            (+ (* 31 (aref own (logand (ash seed -8) 255))) (ash (aref own 3) -3))))
        (defmacro repeat (count form) ~(progn ,@(make-list count :initial-element form)))
        churn (:compute :workgroup-size (8))
            (&uniform (seeds (:array :uint) :storage :read-write) &constant (goes-on :bool))
          (let ((i (local-invocation-index)))
            (repeat 9 (setf (aref seeds i) (scratch (aref seeds i))))
            (when goes-on
              (repeat 56 (setf (aref seeds i) (scratch (aref seeds i))))))
    }
    let seeds = [1, 3, 0x303, 77_777, 5 << 20, 0xdead_beef, 42, 0x1_0101];
    on_every_device(|device| {
        // lavapipe takes half a minute to build them all.
        let goes_on = device.info().kind.is_gpu() || !has_driver(device.info());
        let calls = if goes_on { 65 } else { 9 };
        let expected = seeds.map(|seed| (0..calls).fold(seed, |seed, _| scratch(seed)));
        let mut seeds = device.upload(&seeds)?;
        device.dispatch(Workgroups(1), Churn { seeds: &mut seeds, goes_on })?;
        assert_eq!(seeds.read()?, expected);
        Ok(())
    });
}

#[test]
fn the_limit_is_on_what_is_alive_at_once() {
    define_shader! {
        phases (:compute :workgroup-size (1))
            (&uniform (n :uint :storage :read-write) &constant (whole :uint) (part :uint))
          (let ((floats (make-array whole :initial-element (float n))))
            (setf (aref floats n) 0.5)
            (incf n (uint (aref floats (1- whole)))))
          (let ((first (make-array part :initial-element n))
                (second (make-array part :initial-element (* 10 n))))
            (setf (aref first n) 1 (aref second n) 2)
            (setf n (+ (aref first (1- part)) (aref second 0) (* 100 (aref first n)))))
    }
    on_every_device(|device| {
        let (info, mut n) = (device.info(), device.upload(&[3])?);
        let mut run =
            |whole, part| device.dispatch(Workgroups(1), Phases { n: &mut n, whole, part });
        let most = info.limits.max_local_bytes / 4;
        assert!(matches!(run(most, most / 2 + 1), Err(Error::Limit { .. })));
        // lavapipe is very slow to build a shader at its limit.
        let whole = if has_driver(info) && !info.kind.is_gpu() { 300 } else { most };
        run(whole, whole / 2)?;
        assert_eq!(n.read()?, [166]);
        Ok(())
    });
}

/// A statement of a generated shader, whose state is one word and the arrays in scope.
enum Step {
    /// Binds an array of one of [`TYPES`] and of a length, full of the state.
    Bind(usize, u32, Vec<Step>),
    /// Mixes an element of the array at this depth into the state, and then overwrites one.
    Touch(usize),
    Twice(Vec<Step>),
    IfOdd(Vec<Step>, Vec<Step>),
}

/// For each type of element, how a word `W` below 256 becomes one, and how one becomes a word.
const TYPES: [(&str, &str); 4] = [
    ("W", "W"),
    ("(- (float W))", "(uint (- W))"),
    ("(- (int W))", "(uint (- W))"),
    ("(oddp W)", "(if W 1 0)"),
];

fn steps(rng: &mut Rng, arrays: usize, depth: u32) -> Vec<Step> {
    let step = |rng: &mut Rng| match rng.u32(..7) {
        0..3 if depth > 0 && arrays < 3 => {
            let length = rng.choice([2, 5, 9, 260, 300, 450, 600]).unwrap();
            let mut body = steps(rng, arrays + 1, depth - 1);
            body.insert(rng.usize(..=body.len()), Step::Touch(arrays));
            Some(Step::Bind(rng.usize(..TYPES.len()), length, body))
        }
        3 if depth > 0 => Some(Step::Twice(steps(rng, arrays, depth - 1))),
        4 if depth > 0 => {
            Some(Step::IfOdd(steps(rng, arrays, depth - 1), steps(rng, arrays, depth - 1)))
        }
        _ => (arrays > 0).then(|| Step::Touch(rng.usize(..arrays))),
    };
    (0..3).filter_map(|_| step(rng)).collect()
}

fn spell(steps: &[Step], arrays: &mut Vec<(usize, u32)>) -> String {
    let stored = |ty: usize| TYPES[ty].0.replace('W', "(ash state -24)");
    let spell_one = |step: &Step| match step {
        Step::Bind(ty, length, body) => {
            let (depth, first) = (arrays.len(), stored(*ty));
            arrays.push((*ty, *length));
            let body = spell(body, arrays);
            arrays.pop();
            format!("(let ((a{depth} (make-array {length} :initial-element {first}))) {body})\n")
        }
        Step::Touch(depth) => {
            let (ty, length) = arrays[*depth];
            let element = format!("(aref a{depth} (mod (ash state -8) {length}))");
            let word = TYPES[ty].1.replace('W', &element);
            format!("(setf state (+ (* state 69069) {word} 1) {element} {})\n", stored(ty))
        }
        Step::Twice(body) => format!("(dotimes (turn 2) {})", spell(body, arrays)),
        Step::IfOdd(then, otherwise) => {
            let [then, otherwise] = [then, otherwise].map(|arm| spell(arm, arrays));
            format!("(if (oddp (ash state -9)) (progn {then}) (progn {otherwise}))")
        }
    };
    steps.iter().map(spell_one).collect()
}

fn run(steps: &[Step], state: &mut u32, arrays: &mut Vec<(usize, Vec<u32>)>) {
    let stored = |ty: usize, state: u32| state >> 24 & if ty == 3 { 1 } else { 255 };
    for step in steps {
        match step {
            Step::Bind(ty, length, body) => {
                arrays.push((*ty, vec![stored(*ty, *state); *length as usize]));
                run(body, state, arrays);
                arrays.pop();
            }
            Step::Touch(depth) => {
                let (ty, array) = &mut arrays[*depth];
                let length = array.len();
                let word = array[(*state as usize >> 8) % length];
                *state = state.wrapping_mul(69069).wrapping_add(word + 1);
                array[(*state as usize >> 8) % length] = stored(*ty, *state);
            }
            Step::Twice(body) => (0..2).for_each(|_| run(body, state, arrays)),
            Step::IfOdd(then, otherwise) => {
                run(if *state >> 9 & 1 == 1 { then } else { otherwise }, state, arrays)
            }
        }
    }
}

#[test]
fn arrays_of_many_lengths_and_types_in_loops_and_branches_keep_their_contents() {
    for seed in 0..4 {
        let rng = &mut Rng::with_seed(seed);
        let program: Vec<Step> = (0..2).flat_map(|_| steps(rng, 0, 4)).collect();
        let text = format!(
            "(define-shader s (:compute :workgroup-size (16))
                 (&uniform (input (:array :uint) :storage :read) (output (:array :uint) :storage :read-write))
               (let ((state (aref input (local-invocation-index))))
                 {}
                 (setf (aref output (local-invocation-index)) state)))",
            spell(&program, &mut Vec::new())
        );
        println!("seed {seed}:\n{text}");
        let input: Vec<u32> = (0..16).map(|_| rng.u32(..)).collect();
        let mut expected = input.clone();
        expected.iter_mut().for_each(|state| run(&program, state, &mut Vec::new()));
        let kernel = Kernel::new(&text);
        // Through wgpu, lavapipe takes minutes to build these.
        on_devices(
            |info| info.kind != DeviceKind::WgpuSoftware,
            |device| {
                assert_same(&kernel.run(device, 1, &input, 16)?, &expected);
                Ok(())
            },
        );
    }
}
