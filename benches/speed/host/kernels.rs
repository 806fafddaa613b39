//! Four kernels as a user would first write them, each checked against plain Rust.

use crate::harness::{Outcome, check, median, random_words};
use clsl::{Covering, Device, Slice, define_library};
use std::time::Duration;

const RUNS: usize = 7;

pub struct Case {
    pub name: &'static str,
    /// The time of a run whose work is in proportion to the second argument.
    pub time: fn(&Device, usize) -> Outcome<Duration>,
}

pub const CASES: [Case; 4] = [
    Case { name: "histogram", time: histogram },
    Case { name: "tree sum", time: tree_sum },
    Case { name: "tiled matrix product", time: matrix_product },
    Case { name: "n-body step", time: n_body },
];

define_library! {
    shaders
    (defconstant +tile+ 16)

    (define-shader histogram (:compute :workgroup-size (64))
        (&uniform (numbers (:array :uint) :storage :read)
                  (bins (:array :uint 16) :storage :read-write)
         &shared (counts (:array :uint 16)))
      "Count NUMBERS into BINS by their low four bits."
      (let ((i (x (global-invocation-id)))
            (bin (local-invocation-index)))
        (when (< i (length numbers))
          (atomic-incf (aref counts (ldb (byte 4 0) (aref numbers i)))))
        (barrier)
        (when (< bin 16)
          (atomic-incf (aref bins bin) (aref counts bin)))))

    (define-shader tree-sum (:compute :workgroup-size (256))
        (&uniform (numbers (:array :uint) :storage :read)
                  (sums (:array :uint) :storage :read-write)
         &shared (partial (:array :uint 256)))
      "Store the sum of each workgroup's NUMBERS in SUMS."
      (let ((lane (local-invocation-index)))
        (setf (aref partial lane) (aref numbers (x (global-invocation-id))))
        (loop for half = 128 then (floor half 2)
              while (> half 0)
              do (barrier)
                 (when (< lane half)
                   (incf (aref partial lane) (aref partial (+ lane half)))))
        (when (= lane 0)
          (setf (aref sums (x (workgroup-id))) (aref partial 0)))))

    (define-shader matrix-product (:compute :workgroup-size (+tile+ +tile+))
        (&uniform (left (:array :float) :storage :read)
                  (right (:array :float) :storage :read)
                  (product (:array :float) :storage :read-write)
                  (side :uint)
         &shared (left-tile (:array :float (+tile+ +tile+)))
                 (right-tile (:array :float (+tile+ +tile+))))
      "Multiply LEFT, whose rows are SIDE long, by the square RIGHT."
      (let ((column (x (global-invocation-id)))
            (row (y (global-invocation-id)))
            (x (x (local-invocation-id)))
            (y (y (local-invocation-id)))
            (sum 0.0))
        (loop for start from 0 below side by +tile+
              do (setf (aref left-tile y x) (aref left (+ (* row side) start x))
                       (aref right-tile y x) (aref right (+ (* (+ start y) side) column)))
                 (barrier)
                 (dotimes (k +tile+)
                   (incf sum (* (aref left-tile y k) (aref right-tile k x))))
                 (barrier))
        (setf (aref product (+ (* row side) column)) sum)))

    (define-shader n-body (:compute :workgroup-size (64))
        (&uniform (bodies (:array :vec4) :storage :read)
                  (places (:array :vec3) :storage :read)
                  (velocities (:array :vec3) :storage :read-write))
      "Add the pull of BODIES, each a position and a mass, at each of PLACES to VELOCITIES."
      (let* ((i (x (global-invocation-id)))
             (place (aref places i))
             (pull (vec3 0)))
        (loop for body across bodies
              do (let* ((offset (- (swizzle body :xyz) place))
                        (closeness (inverse-sqrt (+ (dot offset offset) 0.01))))
                   (incf pull (* offset (* (w body) closeness closeness closeness)))))
        (incf (aref velocities i) pull)))

    (define-shader share-in-place (:compute :workgroup-size (64))
        (&uniform (words (:array :uint) :storage :read-write))
      "Write each of WORDS, and have two other invocations read it."
      (let ((i (x (global-invocation-id))))
        (incf (aref words i))
        (memory-barrier-buffer)
        (barrier)
        (assert (= (aref words (logxor i 1)) (aref words (logxor i 2))))))
}

fn histogram(device: &Device, scale: usize) -> Outcome<Duration> {
    let words = random_words(scale * 400_000);
    let (numbers, mut bins) = (device.upload(&words)?, device.zeros(16)?);
    let time = median(RUNS, || {
        bins.fill(0)?;
        device.time(|| {
            device.dispatch(
                Covering(words.len()),
                shaders::Histogram { numbers: &numbers, bins: &mut bins },
            )
        })
    })?;
    let mut expected = [0; 16];
    words.iter().for_each(|&word| expected[word as usize % 16] += 1);
    check("the bins", &bins.read()?, &expected).map(|()| time)
}

fn tree_sum(device: &Device, scale: usize) -> Outcome<Duration> {
    let words = random_words(scale * 409_600);
    let (numbers, mut sums) = (device.upload(&words)?, device.zeros(words.len() / 256)?);
    let time = median(RUNS, || {
        device.time(|| {
            device.dispatch(
                Covering(words.len()),
                shaders::TreeSum { numbers: &numbers, sums: &mut sums },
            )
        })
    })?;
    let sum = |part: &[u32]| part.iter().fold(0, |sum: u32, &word| sum.wrapping_add(word));
    check("the sums", &sums.read()?, &words.chunks(256).map(sum).collect::<Vec<_>>()).map(|()| time)
}

fn matrix_product(device: &Device, scale: usize) -> Outcome<Duration> {
    const SIDE: usize = 512;
    let rows = 32 * scale;
    // Small integers, whose sums are exact in any order.
    let numbers: Vec<f32> =
        random_words((rows + SIDE) * SIDE).iter().map(|word| (word % 8) as f32).collect();
    let (a, b) = numbers.split_at(rows * SIDE);
    let (left, right, mut product) =
        (&*device.upload(a)?, &*device.upload(b)?, device.zeros(a.len())?);
    let time = median(RUNS, || {
        let shader =
            shaders::MatrixProduct { left, right, product: &mut product, side: SIDE as u32 };
        device.time(|| device.dispatch(Covering([SIDE, rows]), shader))
    })?;
    let entry =
        |at: usize| (0..SIDE).map(|k| a[at / SIDE * SIDE + k] * b[k * SIDE + at % SIDE]).sum();
    check("the product", &product.read()?, &(0..a.len()).map(entry).collect::<Vec<f32>>())
        .map(|()| time)
}

fn n_body(device: &Device, scale: usize) -> Outcome<Duration> {
    let numbers: Vec<f32> =
        random_words(4 * 8192).iter().map(|&word| word as f32 / u32::MAX as f32).collect();
    let all: &[[f32; 4]] = numbers.as_chunks().0;
    let some: Vec<_> =
        all.iter().cycle().take(1024 * scale).map(|&[x, y, z, _]| [x, y, z]).collect();
    let (bodies, places, mut velocities) =
        (&*device.upload(all)?, &*device.upload(&some)?, device.zeros(some.len())?);
    let time = median(RUNS, || {
        velocities.fill([0.0; 3])?;
        let shader = shaders::NBody { bodies, places, velocities: &mut velocities };
        device.time(|| device.dispatch(Covering(some.len()), shader))
    })?;
    let is_close = |(velocity, &place): ([f32; 3], &[f32; 3])| {
        velocity
            .iter()
            .zip(pull(all, place))
            .all(|(&actual, expected)| (f64::from(actual) - expected).abs() < 1.0)
    };
    let samples: Vec<bool> =
        velocities.read()?.into_iter().zip(&some).step_by(37).map(is_close).collect();
    check("whether each sampled pull is right", &samples, &vec![true; samples.len()]).map(|()| time)
}

/// Its components are in the thousands.
fn pull(bodies: &[[f32; 4]], place: [f32; 3]) -> [f64; 3] {
    bodies.iter().fold([0.0; 3], |pull, body| {
        let offset: [f64; 3] = std::array::from_fn(|axis| f64::from(body[axis] - place[axis]));
        let cube = (offset.iter().map(|part| part * part).sum::<f64>() + 0.01).powf(1.5);
        std::array::from_fn(|axis| pull[axis] + offset[axis] * f64::from(body[3]) / cube)
    })
}

pub fn share_in_place(device: &Device, words: &mut Slice<u32>) -> clsl::Result<()> {
    device.dispatch(Covering(words.len()), shaders::ShareInPlace { words })?;
    device.finish()
}
