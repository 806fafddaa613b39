//! Fits a picture with a few thousand coloured Gaussians, by gradient descent.
//!
//! `cargo run --release --example gaussians -- [STEPS [INPUT [OUTPUT]]]` prints the loss as it falls, and
//! writes the picture beside its fit. With no input it makes a sunset.

mod command_line;

use anyhow::{Context, Result, bail};
use clsl::algorithms::{Sum, reduce_into};
use clsl::{Device, Invocations, Tape, define_library};
use fitting::{Compare, Descend, Gaussian, Paint};
use image::{DynamicImage, Rgb, Rgb32FImage, imageops};
use std::io::{Write, stdout};
use std::{ffi::OsString, path::Path, process::ExitCode};

define_library! {
    fitting

    (defstruct gaussian
      "Lengths count the first gap between two, so that one size of step suits every slot."
      (center :vec2)
      (log-size :vec2)
      (angle :float)
      (colour :vec3))

    (define-shader paint (:compute :workgroup-size (32) :enable (:float-atomics)
                          :differentiate (gaussians picture))
        (&uniform (gaussians (:array gaussian) :storage :read)
                  (picture (:array :vec3 (height width)) :storage :read-write)
                  (gap :float))
      "Add a Gaussian to PICTURE. It is lowered a little, so that it ends at three deviations."
      (let* ((own (aref gaussians (x (global-invocation-id))))
             (center (* gap (gaussian-center own)))
             (size (* gap (exp (min (gaussian-log-size own) 1.0))))
             (along (vec2 (cos (gaussian-angle own)) (sin (gaussian-angle own))))
             (reach (* 3 (max (x size) (y size))))
             (low (max (ceiling (- center reach)) 0))
             (high (min (floor (+ center reach)) (1- (int (uvec2 width height))))))
        (loop for row from (y low) to (y high)
              do (loop for column from (x low) to (x high)
                       do (let* ((offset (- (vec2 (float column) (float row)) center))
                                 (turned (vec2 (dot offset along) (dot offset (vec2 (- (y along)) (x along)))))
                                 (weight (- (exp (* -0.5 (dot (/ turned size) (/ turned size)))) (exp -4.5))))
                            (when (plusp weight)
                              (dotimes (channel 3)
                                (atomic-incf (aref (aref picture row column) channel)
                                             (* weight (aref (gaussian-colour own) channel))))))))))

    (define-shader compare (:compute :differentiate (picture errors))
        (&uniform (picture (:array :vec3) :storage :read)
                  (target (:array :vec3) :storage :read)
                  (errors (:array :float) :storage :read-write))
      "Store each pixel's share of the mean square error."
      (let* ((i (x (global-invocation-id)))
             (miss (- (aref picture i) (aref target i))))
        (setf (aref errors i) (/ (dot miss miss) (float (* 3 (length errors)))))))

    (define-shader descend (:compute)
        (&uniform (numbers (:array :float) :storage :read-write)
                  (gradient (:array :float) :storage :read)
                  (means (:array :vec2) :storage :read-write)
                  (step :float)
                  (rate :float))
      "One step of Adam, which keeps the MEANS of each gradient and of its square."
      (let* ((i (x (global-invocation-id)))
             (memory (vec2 0.9 0.99))
             (slope (aref gradient i)))
        (setf (aref means i) (mix (vec2 slope (* slope slope)) (aref means i) memory))
        (let ((mean (/ (aref means i) (- 1 (expt memory step)))))
          (decf (aref numbers i) (* rate (/ (x mean) (+ (sqrt (y mean)) 1e-12)))))))
}

/// A picture is shrunk to fit a square of this side, and has a Gaussian for each square of `GAP`.
const SIDE: u32 = 256;
const GAP: u32 = 4;

fn main() -> ExitCode {
    command_line::run(fit)
}

fn fit(arguments: &[OsString]) -> Result<()> {
    if arguments.len() > 3 {
        bail!("usage: gaussians [STEPS [INPUT [OUTPUT]]]");
    }
    let steps = arguments.first().map_or(Ok(100), |it| command_line::number("STEPS", it))?;
    let wanted = arguments.get(1).map_or_else(|| Ok(sunset()), |it| open(it.as_ref()))?;
    let output = arguments.get(2).map_or("gaussians.png".as_ref(), Path::new);
    let (width, height) = wanted.dimensions();

    let device = Device::new()?;
    let (target, mut gaussians) =
        (device.upload(wanted.as_chunks::<3>().0)?, device.upload(&grey_grid(width, height))?);
    let (mut picture, mut errors) = (device.zeros(target.len())?, device.zeros(target.len())?);
    let (mut loss, mut means) = (device.zeros(1)?, device.zeros(gaussians.cast::<f32>()?.len())?);
    writeln!(stdout(), "{} Gaussians on {}\nstep      loss", gaussians.len(), device.info().name)?;
    for step in 0..=steps {
        let tape = Tape::new(&device);
        tape.watch(&gaussians)?;
        tape.record(|| {
            picture.fill([0.0; 3])?;
            let canvas = picture.shaped_mut([height as usize, width as usize])?;
            device.dispatch(
                Invocations(gaussians.len()),
                Paint { gaussians: &gaussians, picture: canvas, gap: GAP as f32 },
            )?;
            device.dispatch(
                Invocations(target.len()),
                Compare { picture: &picture, target: &target, errors: &mut errors },
            )?;
            reduce_into(&errors, &mut loss, Sum)
        })?;
        if step % steps.div_ceil(10).max(1) == 0 || step == steps {
            writeln!(stdout(), "{step:4} {:9.6}", loss.read()?[0])?;
        }
        if step < steps {
            let gradients = tape.backward(&loss)?;
            let gradient = gradients.of(&gaussians)?;
            let (numbers, rate) =
                (&mut gaussians.cast_mut()?, 0.04 * (1.0 - step as f32 / steps as f32));
            let descend = Descend {
                numbers,
                gradient: &gradient.cast()?,
                means: &mut means,
                step: (step + 1) as f32,
                rate,
            };
            device.dispatch(Invocations(descend.numbers.len()), descend)?;
        }
    }

    let found = picture.read()?;
    let pixel = |x, y| {
        if x < width { wanted[(x, y)] } else { Rgb(found[(y * width + x - width) as usize]) }
    };
    let both = DynamicImage::from(Rgb32FImage::from_fn(2 * width, height, pixel)).into_rgb8();
    both.save(output).with_context(|| format!("cannot write {}", output.display()))?;
    Ok(writeln!(stdout(), "wrote {}", output.display())?)
}

fn grey_grid(width: u32, height: u32) -> Vec<Gaussian> {
    let mut random = fastrand::Rng::with_seed(1);
    let places =
        (0..height.div_ceil(GAP)).flat_map(|y| (0..width.div_ceil(GAP)).map(move |x| [x, y]));
    let gaussian = |place: [u32; 2]| Gaussian {
        center: place.map(|it| it as f32 + 0.4),
        log_size: [-0.3, -0.5],
        angle: 3.0 * random.f32(),
        colour: [0.15; 3],
    };
    places.map(gaussian).collect()
}

fn open(path: &Path) -> Result<Rgb32FImage> {
    let picture = image::open(path).with_context(|| format!("cannot read {}", path.display()))?;
    let side = SIDE.min(picture.width().max(picture.height()));
    Ok(picture.resize(side, side, imageops::Triangle).into_rgb32f())
}

fn sunset() -> Rgb32FImage {
    Rgb32FImage::from_fn(SIDE, SIDE, |column, row| {
        let [x, y] = [column, row].map(|it| it as f32 / SIDE as f32);
        let is_under = |ridge: &f32| {
            y > 0.5 + 0.12 * ridge + 0.05 * (x * (7.0 + 4.0 * ridge) + 2.0 * ridge).sin()
        };
        match [3.0, 2.0, 1.0].into_iter().find(is_under) {
            Some(ridge) => Rgb([0.5 - 0.15 * ridge, 0.2 - 0.04 * ridge, 0.4 - 0.08 * ridge]),
            None if (x - 0.6).hypot(y - 0.42) < 0.18 && (y < 0.42 || (y * 25.0).fract() < 0.7) => {
                Rgb([1.0, 1.2 - y, 0.3])
            }
            None => Rgb([0.2 + 1.2 * y, 0.1 + y * y, 0.45 - 0.2 * y]),
        }
    })
}
