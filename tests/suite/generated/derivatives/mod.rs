//! Derivatives of generated functions and gradients of generated shaders, against dual numbers.

mod dual;
mod judge;
mod writer;

use super::for_each_batch;
use crate::support::{Kernel, has_driver, on_devices};
use clsl::{Device, DeviceKind, Result};
use clsl_compiler::{Form, LibraryId, read::read_text};
use dual::{Dual, Real};
use judge::{Judge, Number};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use writer::Writer;

const INPUTS: usize = 6;
const LANES: usize = 4;
/// Of the second derivatives; and also the gradient of a shader's five outputs.
const DIRECTION: [f32; INPUTS] = [0.5, -1.0, 0.25, 0.75, -0.5, 1.0];

const LIBRARY: &str = "(defstruct pair (first :float) (rest :vec3))
(defun turned (row) (let ((new row))
  (dotimes (k 4) (setf (aref new k) (aref row (mod (1+ k) 4))))
  (setf (aref new 1) (* (aref new 1) (cos (aref row 0))))
  new))
(defun stir (by &inout a b) (setf a (sin (+ (* a b) by)) b (- (* b a) (* by a a))))
(defun steep (x) (with-derivative (cube (bitcast :float (bitcast :uint (* x x x)))) ((dx x)) (* 3 x x dx)))
(defun four (a b) (let ((row (make-array 4 :initial-element a))) (setf (aref row 2) b) row))";

const BINDINGS: &str = "((a (aref inputs lane)) (b (aref inputs 4)) (c (aref inputs 5)) (d (* 0.5 (aref inputs 1)))
  (v (vec3 (aref inputs 2) (aref inputs 3) (aref inputs 0))) (row (four (aref inputs 3) (aref inputs 1)))
  (pair (make-pair :first (aref inputs 2) :rest (vec3 0.5 (aref inputs 5) -0.25))))";

/// Each gives the product of the Hessian and the direction.
const SECONDS: [&str; 3] = [
    "(derivative (lambda (p) (gradient #'g p)) inputs direction)",
    "(gradient (lambda (p) (derivative #'g p direction)) inputs)",
    "(gradient (lambda (p) (let ((own (gradient #'g p))) (loop for k below 6 sum (* (aref own k) (aref direction k))))) inputs)",
];

struct Program {
    text: String,
    body: Vec<Form>,
    is_whole: bool,
    has_seconds: bool,
}

fn read(text: &str) -> Vec<Form> {
    read_text(text, LibraryId::ROOT, &mut |_| 0).unwrap()
}

impl Program {
    fn new(seed: u64) -> Program {
        let (is_whole, has_seconds, mut writer) = (seed % 5 < 2, seed % 5 == 2, Writer::new(seed));
        let body = if is_whole {
            writer.shader()
        } else {
            writer.function(if has_seconds { 1 } else { 2 })
        };
        let buffers = |name| {
            format!(
                "(&uniform ({name} (:array :float) :storage :read) (output (:array :float) :storage :read-write)"
            )
        };
        let text = if is_whole {
            format!(
                "{LIBRARY} (define-shader whole (:compute :workgroup-size (4) :enable (:float-atomics) :differentiate (inputs output))
                   {} &shared (board (:array :float 4))) (let ((lane (int (local-invocation-index)))) (let {BINDINGS}\n{body})))",
                buffers("inputs")
            )
        } else {
            let slopes = if has_seconds {
                SECONDS[(seed / 5 % 3) as usize]
            } else {
                "(gradient #'g inputs)"
            };
            format!(
                "{LIBRARY} (defun f (inputs lane) (let {BINDINGS}\n{body}))
                 (define-shader each (:compute :workgroup-size (4)) {})
                   (let ((lane (int (local-invocation-index))) (inputs (make-array 6 :element-type :float))
                         (direction (the (:array :float 6) #({}))))
                     (dotimes (k 6) (setf (aref inputs k) (aref given k)))
                     (flet ((g (p) (f p lane)))
                       (let ((slopes {slopes}))
                         (dotimes (k 6) (setf (aref output (+ (* 7 lane) k)) (aref slopes k))))
                       (setf (aref output (+ (* 7 lane) 6)) (derivative #'g inputs direction)))))",
                buffers("given"),
                DIRECTION.map(|it| format!("{it:?}")).join(" ")
            )
        };
        Program { text, body: read(&body), is_whole, has_seconds }
    }

    /// What a device should give, in groups, each with the margin of its choices.
    fn expected(&self, at: &[f32], noise: Option<u64>) -> Vec<(Vec<f64>, f64)> {
        let by_input = Vec::from_iter((0..INPUTS).map(|input| self.results(at, input, noise)));
        let group = |index: usize| {
            let slope = |it: &Vec<(Number, f64)>| {
                if self.has_seconds { it[index].0.1.1 } else { it[index].0.1.0 }
            };
            let (result, margin) = by_input[0][index];
            (
                by_input.iter().map(slope).chain((!self.is_whole).then_some(result.0.1)).collect(),
                margin,
            )
        };
        (0..by_input[0].len()).map(group).collect()
    }

    /// The function's value in each lane, or the shader's weighted sum, with their changes by `input`.
    fn results(&self, at: &[f32], input: usize, noise: Option<u64>) -> Vec<(Number, f64)> {
        let p =
            Vec::from_iter((0..INPUTS).map(|k| {
                Dual(Dual(at[k].into(), DIRECTION[k].into()), Dual::of((k == input).into()))
            }));
        let named = |all: Vec<(&str, Vec<Number>)>| {
            Vec::from_iter(all.into_iter().map(|(name, it)| (name.to_owned(), it)))
        };
        let own = |lane: usize| {
            named(vec![
                ("LANE", vec![Number::of(lane as f64)]),
                ("A", vec![p[lane]]),
                ("B", vec![p[4]]),
                ("C", vec![p[5]]),
                ("D", vec![p[1] * Number::of(0.5)]),
                ("V", vec![p[2], p[3], p[0]]),
                ("ROW", vec![p[3], p[3], p[1], p[3]]),
                ("PAIR", vec![p[2], Number::of(0.5), p[5], Number::of(-0.25)]),
            ])
        };
        let zeros = |count| vec![Number::of(0.0); count];
        let shared = named(vec![("OUTPUT", zeros(5)), ("BOARD", zeros(4)), ("INPUTS", p.clone())]);
        if self.is_whole {
            let mut judge = Judge::new(shared, noise);
            judge.together(&self.body, &mut Vec::from_iter((0..LANES).map(own)));
            let terms = judge.variables[0]
                .1
                .iter()
                .zip(DIRECTION)
                .map(|(it, weight)| *it * Number::of(weight.into()));
            return vec![(terms.fold(Number::of(0.0), |sum, it| sum + it), judge.margin)];
        }
        let run = |lane| {
            let mut judge = Judge::new([shared.clone(), own(lane)].concat(), noise);
            (judge.block("F", |it| it.sequence(&self.body)).unwrap()[0], judge.margin)
        };
        (0..LANES).map(run).collect()
    }

    /// The groups of results at `at` that rounding cannot upset, each with its number and its tolerance.
    fn judged(&self, at: &[f32]) -> Vec<(usize, Vec<f64>, f64)> {
        let noisy = [1, 2].map(|noise| self.expected(at, Some(noise)));
        let judge = |(index, (exact, margin)): (usize, (Vec<f64>, f64))| {
            let size = exact.iter().fold(1.0f64, |most, it| most.max(it.abs()));
            let errors = noisy
                .iter()
                .flat_map(|it| it[index].0.iter().zip(&exact).map(|(a, b)| (a - b).abs()));
            let tolerance = 1e-4 * size + 30.0 * errors.sum::<f64>();
            (margin > 2e-3 && tolerance < 0.02 * size).then_some((index, exact, tolerance))
        };
        self.expected(at, None).into_iter().enumerate().filter_map(judge).collect()
    }

    fn run(&self, kernel: &Kernel, device: &Device, at: &[f32]) -> Result<Vec<f32>> {
        if self.is_whole {
            kernel.pull(device, 1, at, &DIRECTION[..5])
        } else {
            kernel.run(device, 1, at, 7 * LANES)
        }
    }
}

#[test]
fn generated_programs_have_the_derivatives_of_dual_numbers() {
    let (all, judged) = (AtomicUsize::new(0), AtomicUsize::new(0));
    for_each_batch(200, 1, |seeds| {
        let (seed, mut random) = (seeds.start, fastrand::Rng::with_seed(seeds.start));
        let program = Program::new(seed);
        // `spirv-val` and a software driver take far longer over one than all the rest does.
        let is_thorough = seed % 11 == 0;
        let kernel = Kernel::compile(&program.text, is_thorough)
            .unwrap_or_else(|why| panic!("{why}\n{}", program.text));
        let points = (0..12).map(|_| [(); INPUTS].map(|()| 2.0 * random.f32() - 1.0));
        let cases = Vec::from_iter(
            points.map(|at| (at, program.judged(&at))).filter(|it| !it.1.is_empty()).take(2),
        );
        all.fetch_add(1, Relaxed);
        judged.fetch_add(usize::from(!cases.is_empty()), Relaxed);
        let is_wanted = |info: &clsl::DeviceInfo| match info.kind {
            DeviceKind::Checked => program.is_whole,
            // lavapipe 22.3 gets these loops wrong in a subgroup that is not full.
            kind => {
                !has_driver(info)
                    || kind.is_gpu()
                    || (is_thorough && info.subgroup_size as usize <= LANES)
            }
        };
        on_devices(is_wanted, |device| {
            for (at, groups) in &cases {
                let results = program.run(&kernel, device, at)?;
                for (index, expected, tolerance) in groups {
                    let actual = &results[index * expected.len()..][..expected.len()];
                    let is_near = actual
                        .iter()
                        .zip(expected)
                        .all(|(a, b)| (f64::from(*a) - b).abs() <= *tolerance);
                    assert!(
                        is_near,
                        "{}\nat {at:?}, group {index} is {actual:?}, not {expected:?}",
                        program.text
                    );
                }
            }
            Ok(())
        });
    });
    let (all, judged) = (all.into_inner(), judged.into_inner());
    println!("{judged} of {all} programs had a point away from kinks and from chaos");
    assert!(10 * (judged + 1) >= 9 * all, "only {judged} of {all} programs were judged");
}
