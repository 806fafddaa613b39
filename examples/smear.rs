//! Shows a data race, the checked device's report of it, and its cure.
//!
//! Many invocations add light to one canvas of floats. `cargo run --release --example smear --
//! [OUTPUT]` writes `smear.png`, in three panels: what plain `incf` drew, what `atomic-incf` drew,
//! and the light that the first one lost.
//!
//! `to_image` needs clsl's feature `image`.

mod command_line;

use anyhow::{Context, Result, bail, ensure};
use clsl::{Buffer, Device, Error, Invocations, Rgba8, define_library};
use light::{AtomicSmear, Compare, RacySmear, SIDE, STEPS};
use std::io::{Write, stdout};
use std::{ffi::OsString, path::Path, process::ExitCode};

define_library! {
    light

    (defconstant +side+ 384
      "The canvas's width and height.")

    (defconstant +steps+ 96
      "How many times each invocation adds light.")

    (defun smear (add)
      "Drag this invocation's point of a flower inwards along a spiral, calling ADD with each row and
column on the way."
      (let* ((turn (/ (float (x (global-invocation-id))) (float (x (invocation-count)))))
             (angle (* 2 pi turn))
             (radius (* +side+ (+ 0.36 (* 0.12 (cos (* 7 angle)))))))
        (loop repeat +steps+
              do (funcall add
                          (floor (+ (/ +side+ 2) (* radius (sin angle))))
                          (floor (+ (/ +side+ 2) (* radius (cos angle)))))
                 (incf angle 0.008)
                 (setf radius (* radius 0.992)))))

    (define-shader racy-smear (:compute)
        (&uniform (canvas (:array :float (+side+ +side+)) :storage :read-write))
      "Wrong: two invocations may read the same old sum, and then one of their additions is lost."
      (smear (lambda (row column) (incf (aref canvas row column) 1.0))))

    (define-shader atomic-smear (:compute :enable (:float-atomics) :prove (:race-free))
        (&uniform (canvas (:array :float (+side+ +side+)) :storage :read-write))
      "Right: no other addition comes between an atomic's read and its write."
      (smear (lambda (row column) (atomic-incf (aref canvas row column) 1.0))))

    (defun glow (light tint)
      "The colour of so much LIGHT: black, then TINT, then white."
      (vec4 (- 1 (exp (* -0.03 light tint))) 1))

    (define-shader compare (:compute :workgroup-size (8 8) :prove (:race-free))
        (&uniform (racy (:array :float (+side+ +side+)) :storage :read)
                  (atomic (:array :float (+side+ +side+)) :storage :read)
                  (picture (:image-2d :rgba8) :storage :write))
      "Draw RACY, ATOMIC and their difference side by side in PICTURE."
      (let* ((pixel (swizzle (global-invocation-id) :xy))
             (kept (aref racy (y pixel) (x pixel)))
             (added (aref atomic (y pixel) (x pixel))))
        (flet ((draw (panel colour)
                 (when (< (x pixel) +side+)
                   (image-store picture (+ pixel (uvec2 (* panel +side+) 0)) colour))))
          (draw 0 (glow kept (vec3 0.3 0.8 2)))
          (draw 1 (glow added (vec3 0.3 0.8 2)))
          (draw 2 (glow (- added kept) (vec3 2 0.4 0.2))))))
}

const STREAKS: usize = 16_384;
const SIZE: usize = SIDE as usize;

fn main() -> ExitCode {
    command_line::run(smear)
}

fn smear(arguments: &[OsString]) -> Result<()> {
    let output = match arguments {
        [] => Path::new("smear.png"),
        [path] => Path::new(path),
        _ => bail!("usage: smear [OUTPUT]"),
    };
    let device = Device::new()?;
    let (racy, atomic) = (draw_racy(&device, STREAKS)?, draw_atomic(&device, STREAKS)?);
    writeln!(stdout(), "On {}:", device.info().name)?;
    print_totals(&racy, &atomic)?;
    print_findings()?;

    let mut picture = device.image::<Rgba8>([3 * SIZE, SIZE])?;
    let compare = Compare { racy: &racy, atomic: &atomic, picture: &mut picture };
    device.dispatch(Invocations([SIZE, SIZE]), compare)?;
    let picture = picture.to_image()?;
    picture.save(output).with_context(|| format!("cannot write {}", output.display()))?;
    Ok(writeln!(stdout(), "\nwrote {}", output.display())?)
}

fn print_totals(racy: &Buffer<f32>, atomic: &Buffer<f32>) -> Result<()> {
    let added = (STREAKS * STEPS as usize) as f32;
    match total(racy) {
        Ok(kept) => writeln!(stdout(), "  incf kept {kept} of {added} additions")?,
        Err(Error::Race(_)) => writeln!(stdout(), "  incf raced")?,
        Err(error) => return Err(error.into()),
    }
    let kept = total(atomic)?;
    writeln!(stdout(), "  atomic-incf kept {kept} of {added} additions")?;
    ensure!(kept == added, "the atomic version lost light");
    Ok(())
}

/// The checked device finds a race whether or not it does harm, so a small run is enough.
fn print_findings() -> Result<()> {
    let checked = Device::checked()?;
    match total(&draw_racy(&checked, 256)?) {
        Err(Error::Race(race)) => writeln!(stdout(), "\nThe checked device, on incf:\n{race}")?,
        other => bail!("the checked device should have found a race, but gave {other:?}"),
    }
    total(&draw_atomic(&checked, 256)?)?;
    Ok(writeln!(stdout(), "\nThe checked device finds nothing wrong with atomic-incf.")?)
}

fn draw_racy(device: &Device, streaks: usize) -> clsl::Result<Buffer<f32>> {
    let mut canvas = device.zeros(SIZE * SIZE)?;
    device.dispatch(Invocations(streaks), RacySmear { canvas: &mut canvas })?;
    Ok(canvas)
}

fn draw_atomic(device: &Device, streaks: usize) -> clsl::Result<Buffer<f32>> {
    let mut canvas = device.zeros(SIZE * SIZE)?;
    device.dispatch(Invocations(streaks), AtomicSmear { canvas: &mut canvas })?;
    Ok(canvas)
}

/// All the light on a canvas. The checked device reports a race here, at the first read after it.
fn total(canvas: &Buffer<f32>) -> clsl::Result<f32> {
    Ok(canvas.read()?.iter().sum())
}
