//! Draws among dispatches: the buffers and images that they share, and their order.

use super::*;
use crate::support::{assert_same, on_new_devices};
use clsl::{Covering, Error, Filter, R32f, R32ui, Wrap, define_library, define_shader};
use std::sync::{Arc, Mutex};

define_library! {
    sparks (:use common)
    (defstruct spark (place :vec2) (kind :uint))

    (define-shader scatter (:compute)
        (&uniform (sparks (:array spark) :storage :read-write)
                  (order (:array :uint) :storage :read-write)
                  (row :uint))
      (let ((i (x (global-invocation-id))))
        (setf (aref sparks i) (make-spark :place (+ (vec2 (float i) (float row)) 0.5) :kind (+ i row))
              (aref order i) (logxor (* 2 i) (logand row 1)))))

    (define-shader show (:vertex) (&uniform (sparks (:array spark) :storage :read))
      (with-slots (place kind) (aref sparks (vertex-index))
        (values (from-pixels place 0.0) kind)))

    (define-shader shade (:fragment) ((kind :uint) &uniform (palette (:array :uint) :storage :read))
      (aref palette kind))
}

#[test]
fn each_draw_sees_the_dispatch_before_it_and_not_the_one_after() {
    let palette: Vec<u32> = (0..2 * SIDE as u32).map(|kind| 100 + 3 * kind).collect();
    let expected = picture(|pixel| {
        let [x, y] = pixel.map(|axis| axis as usize);
        if x % 2 == y % 2 { palette[x + y] } else { 0 }
    });
    on_drivers(|device| {
        let (mut sparks, mut order) = (device.zeros(SIDE)?, device.zeros(SIDE / 2)?);
        let (mut image, palette) = (device.image::<R32ui>(SIZE)?, device.upload(&palette)?);
        for row in 0..SIDE as u32 {
            let scatter = sparks::Scatter { sparks: &mut sparks, order: &mut order, row };
            device.dispatch(Covering(SIDE), scatter)?;
            let (show, shade) =
                (sparks::Show { sparks: &sparks }, sparks::Shade { palette: &palette });
            device.draw(Topology::Points.indexed(&order), image.canvas(), show, shade)?;
        }
        drop((sparks, order, palette));
        assert_same(&image.read()?, &expected);
        Ok(())
    });
}

#[test]
fn an_image_passes_between_draws_and_dispatches() {
    define_shader! {
        add-one (:fragment) ((point :vec2) &uniform (source :texture-2d))
          (1+ (x (sample source point)))
    }
    define_shader! {
        add-column (:compute :workgroup-size (8 8))
            (&uniform (from (:image-2d :r32f) :storage :read) (to (:image-2d :r32f) :storage :write))
          (let ((pixel (swizzle (global-invocation-id) :xy)))
            (image-store to pixel (+ (image-load from pixel) (float (x pixel)))))
    }
    on_drivers(|device| {
        let (mut first, mut second) = (device.image::<R32f>(SIZE)?, device.image::<R32f>(SIZE)?);
        for _ in 0..100 {
            let add_one = AddOne { source: first.texture(Filter::Nearest, Wrap::Clamp) };
            shade(device, second.canvas(), add_one)?;
            device.dispatch(Covering(SIZE), AddColumn { from: &second, to: &mut first })?;
        }
        assert_same(&first.read()?, &picture(|[x, _]| 100.0 * (x.floor() + 1.0)));
        Ok(())
    });
}

#[test]
fn a_fragment_shader_writes_and_counts_but_a_helper_does_not() {
    define_shader! {
        tally (:fragment)
            (&uniform (rows (:array :uint) :storage :read-write)
                      (seen (:image-2d :r32ui) :storage :write))
          (let ((pixel (uint (swizzle (frag-coord) :xy))))
            (when (= (x pixel) 6)
              (discard))
            (atomic-incf (aref rows (y pixel)))
            (memory-barrier) (memory-barrier-buffer) (memory-barrier-image)
            (image-store seen pixel 1)
            1.0)
    }
    let triangle = [[1.0, 1.0], [15.0, 4.0], [5.0, 15.0]];
    let covered = picture(|pixel| u32::from(pixel[0] != 6.5 && weights(triangle, pixel).is_some()));
    let by_rows: Vec<u32> = covered.chunks(SIDE).map(|row| row.iter().sum()).collect();
    on_drivers(|device| {
        let (mut rows, mut seen) = (device.zeros(SIDE)?, device.image(SIZE)?);
        let place = common::Place { point: &device.upload(&triangle)?, depth: 0.0 };
        let (mut image, tally) =
            (device.image::<R32f>(SIZE)?, Tally { rows: &mut rows, seen: &mut seen });
        device.draw(Topology::Triangles.vertices(3), image.canvas(), place, tally)?;
        assert_same(&rows.read()?, &by_rows);
        assert_same(&seen.read()?, &covered);
        Ok(())
    });
}

#[test]
fn both_stages_print_and_assert() {
    define_shader! {
        wary (:vertex :use (common)) ((point :vec2))
          (assert (< (x point) 9.0) "x is ~a" (int (x point)))
          (memory-barrier) (memory-barrier-buffer) (memory-barrier-image)
          (from-pixels point 0.0)
    }
    define_shader! {
        chatty (:fragment) ()
          (format t "at ~a~%" (int (x (frag-coord))))
          (assert (< (y (frag-coord)) 9.0) "too low")
          1.0
    }
    on_new_devices(|device| {
        if !device.supports::<Wary>() {
            return Ok(());
        }
        let text = Arc::new(Mutex::new(String::new()));
        let sink = text.clone();
        device.set_format_sink(move |line| sink.lock().unwrap().push_str(line));
        let mut image = device.image::<R32f>(SIZE)?;
        for (point, message) in [([12.5, 1.5], "x is 12"), ([3.5, 11.5], "too low")] {
            let wary = Wary { point: &device.upload(&[point])? };
            device.draw(
                Topology::Points.vertices(1),
                image.canvas().clear(0.0),
                wary,
                Chatty {},
            )?;
            let Err(Error::Assertion(failure)) = image.read() else { panic!("nothing failed") };
            assert_eq!(failure.message, message);
            assert_same(&image.read()?, &picture(|pixel| f32::from(u8::from(pixel == point))));
        }
        assert_eq!(*text.lock().unwrap(), "at 12\nat 3\n");
        Ok(())
    });
}

#[test]
fn one_buffer_may_hold_a_draws_vertices_and_indices_and_what_it_writes() {
    clsl::define_shader! {
        add-step (:fragment) (&uniform (step :uint :storage :read) (total :uint :storage :read-write))
          (atomic-incf total step)
          1.0
    }
    on_drivers(|device| {
        let corners = [0.5f32, 0.5, 3.5, 1.5].map(f32::to_bits);
        let mut all = device.upload(&[&corners[..], &[1, 0, 1], &[5, 100]].concat())?;
        let (given, mut total) = all.split_at_mut(8)?;
        let (corners, indices, step) = (given.slice(..4)?, given.slice(4..7)?, given.slice(7..)?);
        let mut image = device.image::<clsl::R32f>(SIZE)?;
        let place = common::Place { point: &corners.cast()?, depth: 0.0 };
        let add = AddStep { step: &step, total: &mut total };
        device.draw(Topology::Points.indexed(&indices), image.canvas(), place, add)?;
        assert_eq!(all.read()?[4..], [1, 0, 1, 5, 115]);
        assert_eq!(image.read()?, picture(|at| f32::from(at == [0.5, 0.5] || at == [3.5, 1.5])));
        Ok(())
    });
}
