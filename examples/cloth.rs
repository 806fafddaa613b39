//! Finds the throw that lands a cloth on a target, by gradient descent through its simulation.
//!
//! `cargo run --release --example cloth -- [THROWS [OUTPUT]]` prints the loss as it falls, and draws the
//! first throw in grey and the last in blue. The target is red.

mod command_line;

use anyhow::{Context, Result, bail};
use clsl::algorithms::{Sum, reduce_into};
use clsl::{Buffer, Device, Invocations, Slice, Tape, define_library};
use image::{Rgb, RgbImage};
use simulation::{Advance, Knot, Launch, Miss, SIDE, SPACING};
use std::io::{Write, stdout};
use std::{ffi::OsString, path::Path, process::ExitCode};

define_library! {
    simulation

    (defconstant +side+ 8
      "The knots along each edge.")

    (defconstant +spacing+ 0.1)

    (defconstant +time-step+ 0.008)

    (defstruct knot
      (position :vec3)
      (velocity :vec3))

    (defun own-place ()
      (int (swizzle (global-invocation-id) :xy)))

    (defmacro at (knots place)
      ~(aref ,knots (y ,place) (x ,place)))

    (define-shader launch (:compute :workgroup-size (+side+ +side+) :differentiate (throw knots))
        (&uniform (throw (:array :vec3 2) :storage :read)
                  (knots (:array knot (+side+ +side+)) :storage :read-write))
      "Hang the cloth upright, and give it the velocity and the spin in THROW."
      (let* ((place (own-place))
             (across (* +spacing+ (- (float place) (/ (1- +side+) 2.0))))
             (offset (vec3 0 (y across) (x across))))
        (setf (at knots place) (make-knot :position (+ (vec3 0 1.2 0) offset)
                                          :velocity (+ (aref throw 0) (cross (aref throw 1) offset))))))

    (defun tension (own other length)
      "The pull on OWN of a damped spring to OTHER."
      (let* ((apart (- (knot-position other) (knot-position own)))
             (direction (normalize apart))
             (parting (dot direction (- (knot-velocity other) (knot-velocity own)))))
        (* direction (+ (* 900 (- (norm apart) length)) (* 6 parting)))))

    (define-shader advance (:compute :workgroup-size (+side+ +side+) :differentiate (before after))
        (&uniform (before (:array knot (+side+ +side+)) :storage :read)
                  (after (:array knot (+side+ +side+)) :storage :read-write))
      "One step under gravity, the air, springs to the knots around, and a soft floor that grips."
      (let* ((place (own-place))
             (own (at before place))
             (depth (max 0 (- (y (knot-position own)))))
             (grip (* 30 (smoothstep 0.0 0.02 depth)))
             (force (- (vec3 0 (- (* 600 depth) 9.8) 0) (* (+ 0.8 grip) (knot-velocity own)))))
        (dotimes (neighbour 25)
          (let* ((offset (- (ivec2 (mod neighbour 5) (floor neighbour 5)) 2))
                 (other (+ place offset)))
            (when (and (<= 1 (dot offset offset) 4) (all (<= 0 other (1- +side+))))
              (incf force (tension own (at before other) (* +spacing+ (norm (float offset))))))))
        (incf (knot-velocity own) (* +time-step+ force))
        (incf (knot-position own) (* +time-step+ (knot-velocity own)))
        (setf (at after place) own)))

    (define-shader miss (:compute :differentiate (knots errors))
        (&uniform (knots (:array knot) :storage :read)
                  (target (:array :vec3) :storage :read)
                  (errors (:array :float) :storage :read-write))
      "Store each knot's share of the mean square distance from its place on the TARGET."
      (let* ((i (x (global-invocation-id)))
             (apart (- (knot-position (aref knots i)) (aref target i))))
        (setf (aref errors i) (/ (dot apart apart) (float (length errors))))))
}

const STEPS: usize = 160;
const KNOTS: usize = (SIDE * SIDE) as usize;
/// A velocity and a spin.
const FIRST_THROW: [[f32; 3]; 2] = [[1.5, 2.0, 0.0], [0.0, 0.0, -1.0]];

fn main() -> ExitCode {
    command_line::run(aim)
}

fn aim(arguments: &[OsString]) -> Result<()> {
    if arguments.len() > 2 {
        bail!("usage: cloth [THROWS [OUTPUT]]");
    }
    let throws = arguments.first().map_or(Ok(40), |it| command_line::number("THROWS", it))?;
    let output = arguments.get(1).map_or("cloth.png".as_ref(), Path::new);
    let device = Device::new()?;
    let (target, mut throw) = (device.upload(&target())?, device.upload(&FIRST_THROW)?);
    let (mut errors, mut loss, mut means) = (device.zeros(KNOTS)?, device.zeros(1)?, [[0.0; 2]; 6]);
    let mut picture = RgbImage::from_pixel(900, 500, Rgb([255; 3]));
    draw(&mut picture, &target.read()?, [220, 40, 40]);
    draw_flight(&mut picture, &throw, [190; 3])?;

    writeln!(stdout(), "{STEPS} steps of a cloth on {}\nthrow     loss", device.info().name)?;
    for number in 0..=throws {
        let tape = Tape::new(&device);
        tape.watch(&throw)?;
        tape.record(|| {
            let knots = simulate(&throw, |_, _| Ok(()))?;
            device.dispatch(
                Invocations(KNOTS),
                Miss { knots: &knots, target: &target, errors: &mut errors },
            )?;
            reduce_into(&errors, &mut loss, Sum)
        })?;
        if number % throws.div_ceil(10).max(1) == 0 || number == throws {
            writeln!(stdout(), "{number:5} {:8.5}", loss.read()?[0])?;
        }
        if number < throws {
            let (gradient, mut numbers) =
                (tape.backward(&loss)?.of(&throw)?.read()?, throw.read()?);
            let rate = 0.25 * (1.0 - number as f32 / throws as f32);
            for ((own, slope), means) in
                numbers.as_flattened_mut().iter_mut().zip(gradient.as_flattened()).zip(&mut means)
            {
                *own -= rate * adam(*slope, means, number);
            }
            throw.write(&numbers)?;
        }
    }

    let [velocity, spin] = throw.read()?[..] else { unreachable!("a throw is two vectors") };
    writeln!(stdout(), "throw it at {velocity:.2?}, with a spin of {spin:.2?}")?;
    draw_flight(&mut picture, &throw, [30, 90, 200])?;
    picture.save(output).with_context(|| format!("cannot write {}", output.display()))?;
    Ok(writeln!(stdout(), "wrote {}", output.display())?)
}

/// Gives the cloth as it ends. Two buffers take turns, and a tape saves what each step overwrites.
fn simulate(
    throw: &Slice<[f32; 3]>,
    mut see: impl FnMut(usize, &Slice<Knot>) -> clsl::Result<()>,
) -> clsl::Result<Buffer<Knot>> {
    let (device, size) = (throw.device(), Invocations([SIDE as usize; 2]));
    let (mut now, mut next) = (device.zeros(KNOTS)?, device.zeros(KNOTS)?);
    device.dispatch(size, Launch { throw, knots: &mut now })?;
    for step in 0..STEPS {
        see(step, &now)?;
        device.dispatch(size, Advance { before: &now, after: &mut next })?;
        std::mem::swap(&mut now, &mut next);
    }
    see(STEPS, &now).map(|()| now)
}

/// The step that Adam takes against a slope, at a rate of 1. It keeps the `means` of that and of its square.
fn adam(slope: f32, means: &mut [f32; 2], earlier_steps: u32) -> f32 {
    let [mean, square] = [(0, 0.7f32, slope), (1, 0.9, slope * slope)].map(|(at, memory, new)| {
        means[at] = memory * means[at] + (1.0 - memory) * new;
        means[at] / (1.0 - memory.powf(earlier_steps as f32 + 1.0))
    });
    mean / (square.sqrt() + 1e-9)
}

/// Where each knot should end: flat on the floor, a way off and a little turned.
fn target() -> Vec<[f32; 3]> {
    let (sine, cosine) = 0.5f32.sin_cos();
    let place = |knot: i32| {
        let [along, across] =
            [knot / SIDE, knot % SIDE].map(|it| SPACING * (it as f32 - (SIDE - 1) as f32 / 2.0));
        [3.2 + cosine * along - sine * across, 0.0, 0.6 + sine * along + cosine * across]
    };
    (0..SIDE * SIDE).map(place).collect()
}

fn draw_flight(
    picture: &mut RgbImage,
    throw: &Slice<[f32; 3]>,
    colour: [u8; 3],
) -> clsl::Result<()> {
    let see = |step: usize, knots: &Slice<Knot>| {
        if step.is_multiple_of(STEPS / 8) {
            draw(picture, &Vec::from_iter(knots.read()?.iter().map(|it| it.position)), colour);
        }
        Ok(())
    };
    simulate(throw, see).map(drop)
}

/// Draws the threads between `knots`, as seen from the side and above.
fn draw(picture: &mut RgbImage, knots: &[[f32; 3]], colour: [u8; 3]) {
    let seen = |[x, y, z]: [f32; 3]| [110.0 + 200.0 * x - 80.0 * z, 400.0 - 170.0 * y + 70.0 * z];
    let side = SIDE as usize;
    for from in 0..KNOTS {
        for to in [from + side]
            .into_iter()
            .chain((from % side + 1 < side).then_some(from + 1))
            .filter(|to| *to < KNOTS)
        {
            let [from, to] = [from, to].map(|it| seen(knots[it]));
            for part in 0..=32 {
                let [x, y] =
                    [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * part as f32 / 32.0);
                picture
                    .get_pixel_mut_checked(x as i32 as u32, y as i32 as u32)
                    .into_iter()
                    .for_each(|it| *it = Rgb(colour));
            }
        }
    }
}
