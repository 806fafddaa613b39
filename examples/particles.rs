//! Simulates sparks in a buffer of structs, and draws their trails into an image.
//!
//! `cargo run --release --example particles -- [COUNT [OUTPUT]]` writes `particles.png`: a long
//! exposure of a fountain that falls on a ball. Nothing comes back from the device but the picture.
//!
//! `to_image` needs clsl's feature `image`.

mod command_line;

use anyhow::{Context, Result, ensure};
use clsl::{Device, Invocations, Rgba8, define_library};
use sparks::{Develop, Expose, Fly, HEIGHT, Launch, Particle, WIDTH};
use std::io::{Write, stdout};
use std::{ffi::OsString, path::Path, process::ExitCode};

define_library! {
    sparks
    (:use clsl::random)

    (defconstant +width+ 800 "The picture's width. Lengths are in pixels, and y points down.")
    (defconstant +height+ 500 "The picture's height.")
    (defconstant +gravity+ 0.06 "What a step adds to a particle's downward speed.")
    (defconstant +ball+ (vec2 450 330) "The centre of the ball.")
    (defconstant +ball-radius+ 70.0 "The radius of the ball.")

    (defstruct particle
      "A spark. It cools at each bounce."
      (position :vec2)
      (velocity :vec2)
      (heat :float))

    (defun %scatter (seed)
      "A random point of the unit disc, the same for each SEED, and likelier near the centre."
      (let* ((state (seed-random-state seed 0))
             (angle (random (* 2 pi) state)))
        (* (random-uniform state) (vec2 (cos angle) (sin angle)))))

    (define-shader launch (:compute :prove (:race-free))
        (&uniform (particles (:array particle) :storage :read-write))
      "Shoot all of PARTICLES from the fountain."
      (let ((i (x (global-invocation-id))))
        (setf (aref particles i)
              (make-particle :position (vec2 60 (- +height+ 20))
                             :velocity (+ (vec2 2.1 -6.6) (* 0.5 (%scatter i)))
                             :heat 1))))

    (define-shader fly (:compute :prove (:race-free))
        (&uniform (particles (:array particle) :storage :read-write))
      "Move each of PARTICLES one step, bouncing off the ball and the floor."
      (with-slots (position velocity heat) (aref particles (x (global-invocation-id)))
        (flet ((bounce (normal)
                 (when (minusp (dot velocity normal))
                   (setf velocity (* 0.7 (reflect velocity normal))
                         heat (* 0.5 heat)))))
          (incf (y velocity) +gravity+)
          (incf position velocity)
          (when (< (distance position +ball+) +ball-radius+)
            (bounce (normalize (- position +ball+))))
          (when (> (y position) (- +height+ 10))
            (bounce (vec2 0 -1))))))

    (define-shader expose (:compute :prove (:race-free))
        (&uniform (particles (:array particle) :storage :read)
                  (film (:array :uvec3 (+height+ +width+)) :storage :read-write))
      "Add the light of each of PARTICLES to FILM. A particle out of the frame adds nothing."
      (let ((i (x (global-invocation-id))))
        (with-slots (position velocity heat) (aref particles i)
          // Each is caught at its own moment of the step, so that the trails have no gaps.
          (let ((pixel (floor (- position (* (fract (* 0.618034 (float i))) velocity))))
                (colour (uint (mix (vec3 2 5 32) (vec3 32 14 3) heat))))
            (dotimes (channel 3)
              (atomic-incf (aref (aref film (y pixel) (x pixel)) channel) (aref colour channel)))))))

    (define-shader develop (:compute :workgroup-size (8 8) :prove (:race-free))
        (&uniform (film (:array :uvec3 (+height+ +width+)) :storage :read)
                  (sensitivity :float)
                  (picture (:image-2d :rgba8) :storage :write))
      "Turn the light on FILM into the colours of PICTURE, and draw the ball."
      (let* ((pixel (swizzle (global-invocation-id) :xy))
             (light (* sensitivity (float (aref film (y pixel) (x pixel)))))
             (ball (clamp (- +ball-radius+ (distance (float pixel) +ball+)) 0 1)))
        (image-store picture pixel (vec4 (mix (sqrt (- 1 (exp (- light)))) (vec3 0.2) ball) 1))))
}

const STEPS: usize = 360;
const SIZE: [usize; 2] = [WIDTH as usize, HEIGHT as usize];

fn main() -> ExitCode {
    command_line::run(particles)
}

fn particles(arguments: &[OsString]) -> Result<()> {
    ensure!(arguments.len() <= 2, "usage: particles [COUNT [OUTPUT]]");
    let count =
        arguments.first().map_or(Ok(20_000), |count| command_line::number("COUNT", count))?;
    let output = arguments.get(1).map_or(Path::new("particles.png"), Path::new);

    let device = Device::new()?;
    let picture = photograph(&device, count as usize)?;
    picture.save(output).with_context(|| format!("cannot write {}", output.display()))?;
    writeln!(stdout(), "wrote {}: {count} particles on {}", output.display(), device.info().name)?;
    Ok(())
}

fn photograph(device: &Device, count: usize) -> clsl::Result<image::RgbaImage> {
    let mut particles = device.zeros::<Particle>(count)?;
    let mut film = device.zeros(SIZE[0] * SIZE[1])?;
    device.dispatch(Invocations(count), Launch { particles: &mut particles })?;
    for _ in 0..STEPS {
        device.dispatch(Invocations(count), Fly { particles: &mut particles })?;
        device.dispatch(Invocations(count), Expose { particles: &particles, film: &mut film })?;
    }
    let mut picture = device.image::<Rgba8>(SIZE)?;
    let sensitivity = 10.0 / count.max(1) as f32;
    device
        .dispatch(Invocations(SIZE), Develop { film: &film, sensitivity, picture: &mut picture })?;
    picture.to_image()
}
