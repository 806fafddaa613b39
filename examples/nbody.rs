//! Simulates gravity between every pair of bodies, in two buffers of structs that take turns.
//!
//! `cargo run --release --example nbody -- [BODIES]` lets a ball of stars fall together. Its energy
//! changes in kind, from potential to kinetic, but a right simulation keeps the total.

mod command_line;

use anyhow::{Result, bail, ensure};
use clsl::{Covering, Device, define_library};
use gravity::{Advance, Body, SOFTENING};
use std::io::{Write, stdout};
use std::{ffi::OsString, process::ExitCode};

define_library! {
    gravity

    (defconstant +softening+ 0.2
      "The distance within which the pull stops growing, so that close passes stay calm.")

    (defconstant +tile+ 128
      "How many bodies a workgroup holds at a time.")

    (defstruct body
      "A star."
      (position :vec3)
      (mass :float)
      (velocity :vec3))

    (defun pull (source target)
      "The acceleration that the body SOURCE gives to the body TARGET."
      (let* ((offset (- (body-position source) (body-position target)))
             (nearness (inverse-sqrt (+ (dot offset offset) (* +softening+ +softening+)))))
        (* (body-mass source) nearness nearness nearness offset)))

    (defun drift (body time)
      "BODY, after it has flown straight for so much TIME."
      (incf (body-position body) (* time (body-velocity body)))
      body)

    (define-shader advance (:compute :workgroup-size (+tile+) :prove (:race-free))
        (&uniform (before (:array body) :storage :read)
                  (after (:array body) :storage :read-write)
                  (time-step :float)
         &shared (tile (:array body +tile+)))
      "Store in AFTER the bodies of BEFORE, one TIME-STEP later. This is the leapfrog method:
each drifts for half of the step, is pulled, and drifts for the other half."
      (let* ((i (x (global-invocation-id)))
             (own (local-invocation-index))
             (half-step (/ time-step 2))
             (body (drift (aref before i) half-step)))
        (loop for start from 0 below (length before) by +tile+
              // Past the end a body reads as zero. It has no mass, and so pulls on nothing.
              do (setf (aref tile own) (drift (aref before (+ start own)) half-step))
                 (barrier)
                 (incf (body-velocity body)
                       (* time-step (loop for other across tile sum (pull other body))))
                 // All must have read this tile before any of them loads the next.
                 (barrier))
        (setf (aref after i) (drift body half-step))))
}

const TIME_STEP: f32 = 0.02;
const STEPS_PER_LINE: u16 = 10;

fn main() -> ExitCode {
    command_line::run(nbody)
}

fn nbody(arguments: &[OsString]) -> Result<()> {
    let count = match arguments {
        [] => 1000,
        [count] => command_line::number("BODIES", count)? as usize,
        _ => bail!("usage: nbody [BODIES]"),
    };
    let device = Device::new()?;
    let (mut now, mut next) = (device.zeros(count)?, device.zeros(count)?);
    now.write(&ball_of_stars(count))?;

    writeln!(
        stdout(),
        "{count} bodies on {}\ntime  kinetic  potential     total",
        device.info().name
    )?;
    let at_first = print_energy(0, &now.read()?)?;
    for line in 1..=5 {
        for _ in 0..STEPS_PER_LINE {
            let advance = Advance { before: &now, after: &mut next, time_step: TIME_STEP };
            device.dispatch(Covering(count), advance)?;
            std::mem::swap(&mut now, &mut next);
        }
        let energy = print_energy(line * STEPS_PER_LINE, &now.read()?)?;
        ensure!((energy - at_first).abs() <= 0.01 * at_first.abs(), "energy was not conserved");
    }
    Ok(())
}

/// Stars of one unit of mass in all, spread through a slowly spinning ball.
fn ball_of_stars(count: usize) -> Vec<Body> {
    let mut random = fastrand::Rng::with_seed(1);
    std::iter::repeat_with(|| [(); 3].map(|()| 2.0 * random.f32() - 1.0))
        .filter(|&position| square(position) < 1.0)
        .map(|[x, y, z]| Body {
            position: [x, y, z],
            mass: 1.0 / count as f32,
            velocity: [-0.3 * y, 0.3 * x, 0.0],
        })
        .take(count)
        .collect()
}

/// Prints a line of the table, and gives the total.
fn print_energy(steps: u16, bodies: &[Body]) -> Result<f64> {
    let (mut kinetic, mut potential) = (0.0, 0.0);
    for (i, body) in bodies.iter().enumerate() {
        kinetic += f64::from(0.5 * body.mass * square(body.velocity));
        for other in &bodies[..i] {
            let offset = [0, 1, 2].map(|axis| body.position[axis] - other.position[axis]);
            let distance = (square(offset) + SOFTENING * SOFTENING).sqrt();
            potential -= f64::from(body.mass * other.mass / distance);
        }
    }
    let (time, total) = (f32::from(steps) * TIME_STEP, kinetic + potential);
    writeln!(stdout(), "{time:4.1} {kinetic:8.4} {potential:10.4} {total:9.4}")?;
    Ok(total)
}

fn square([x, y, z]: [f32; 3]) -> f32 {
    x * x + y * y + z * z
}
