use super::{CHILD, SLOW, dawdle, numbers_for};
use crate::runtime::{assert_refused, counting, output_of_test};
use crate::support::*;
use clsl::{Covering, Device, Error, Invocations, R32ui, define_shader};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

define_shader! {
    double-in-place (:compute :workgroup-size (width))
        (&uniform (before (:array :uint) :storage :read)
                  (numbers (:array :uint) :storage :read-write)
                  (image (:image-2d :r32ui) :storage :read-write)
         &constant (width :uint))
      (when (zerop (x (global-invocation-id)))
        (assert (= width 8) "the width is ~a" width)
        (assert (= (aref before 0) 1) "the neighbour is wrong")
        (assert (= (aref numbers 0) 67) "the buffer has been changed")
        (assert (= (image-load image (ivec2 0 0)) 9) "the image has been changed")
        (format t "doubled")
        (image-store image (ivec2 0 0) 18)
        (setf (aref numbers 0) (* 2 (aref numbers 0))))
}

#[test]
fn the_fastest_that_the_device_accepts_is_chosen_once_for_each_class_of_size() {
    const CANDIDATES: [[u32; 2]; 4] = [[0, 0], [64, SLOW], [1 << 20, 0], [64, 1]];
    on_new_devices(|device| {
        let mut numbers = numbers_for(&device)?;
        let mut calls_to_tune = |size| {
            let mut calls = 0;
            let best = device.tune(&[size], &CANDIDATES, |&candidate| {
                calls += 1;
                dawdle(&mut numbers, candidate)
            });
            best.map(|best| assert_eq!(*best, [64, 1])).map(|()| calls)
        };
        // A known choice needs only the candidates up to the first that is accepted, and itself.
        assert_eq!([calls_to_tune(1000)?, calls_to_tune(513)?, calls_to_tune(1025)?], [4, 3, 4]);
        assert_same(&numbers.read()?, &vec![0; numbers.len()]);
        Ok(())
    });
}

#[test]
fn a_constant_that_is_not_tuned_has_choices_of_its_own() {
    on_new_devices(|device| {
        let (mut numbers, mut calls) = (device.zeros(64)?, 0);
        for turns in [0, 1, 7, 8, 0] {
            device.tune(&[], &[1, 2, 4], |&width| {
                calls += usize::from(width == 2);
                if width == 1 {
                    dawdle(&mut numbers, [64, turns])
                } else {
                    Err(Error::invalid("no"))
                }
            })?;
        }
        assert_eq!(calls, 3);
        Ok(())
    });
}

#[test]
fn every_trial_starts_from_the_users_data_and_leaves_no_trace() {
    on_new_devices(|device| {
        let (mut all, mut image) = (device.upload(&counting(100))?, device.image::<R32ui>([1, 1])?);
        image.write(&[9])?;
        let texts = Arc::new(AtomicUsize::new(0));
        let count = texts.clone();
        device.set_format_sink(move |_| _ = count.fetch_add(1, Relaxed));
        let best = device.tune(&[], &[4, 8, 16], |&width| {
            let (left, mut numbers) = all.split_at_mut(67)?;
            let shader = DoubleInPlace {
                before: &left.slice(1..)?,
                numbers: &mut numbers,
                image: &mut image,
                width,
            };
            device.dispatch(Covering(1), shader)
        })?;
        assert_eq!((*best, all.read()?, image.read()?), (8, counting(100), vec![9]));
        device.finish()?;
        assert_eq!(texts.load(Relaxed), 0);
        Ok(())
    });
}

#[test]
fn if_no_candidate_will_do_the_first_ones_error_says_why() {
    define_shader! {
        object (:compute) (&uniform (out :uint :storage :read-write) &constant (n :uint))
          (assert (= out 1) "not with ~a" n)
    }
    on_every_device(|device| {
        let mut numbers = device.zeros(1)?;
        assert_refused!(device.tune(&[], &[0u32; 0], |_| Ok(())), Invalid, "at least one");
        let too_wide =
            device.tune(&[], &[1 << 20, 1 << 21], |&width| dawdle(&mut numbers, [width, 0]));
        assert_refused!(too_wide, Limit, "1048576");
        assert_refused!(device.tune(&[], &[1], |_| numbers.read().map(drop)), Invalid, "`tune`");
        let failing = device.tune(&[], &[5, 6], |&n| {
            device.dispatch(Invocations(1), Object { out: &mut numbers, n })
        });
        assert_refused!(failing, Assertion, "not with 5");
        Ok(())
    });
}

#[test]
fn a_choice_that_no_longer_fits_is_made_again_even_in_a_recording() {
    on_new_devices(|device| {
        let mut numbers = numbers_for(&device)?;
        for (least, expected) in [(0, 0), (1, SLOW)] {
            let mut work = |&turns: &u32| match turns < least {
                true => Err(Error::invalid("too few")),
                false => dawdle(&mut numbers, [64, turns]),
            };
            let mut graph = device.record(|| {
                let best = device.tune(&[64], &[SLOW, 0], &mut work)?;
                assert_eq!(*best, expected);
                work(best)
            })?;
            graph.replay()?;
        }
        assert_same(&numbers.read()?, &vec![2; numbers.len()]);
        Ok(())
    });
}

#[test]
fn a_draw_is_tried_on_other_images() {
    use crate::graphics::common::{Paint, Place};
    on_devices(has_driver, |device| {
        let (mut image, mut depth) =
            (device.image::<clsl::Rgba32f>([16; 2])?, device.depth_image([16; 2])?);
        let point = &device.upload(&[[0.0, 0.0], [32.0, 0.0], [0.0, 32.0]])?;
        device.tune(&[], &[1, 2], |&instances| {
            let triangles = clsl::Topology::Triangles.vertices(3).instances(instances);
            let canvas = image.canvas().depth(&mut depth);
            device.draw(triangles, canvas, Place { point, depth: 0.5 }, Paint { color: [1.0; 4] })
        })?;
        assert_eq!((image.read()?, depth.read()?), (vec![[0.0; 4]; 256], vec![1.0; 256]));
        Ok(())
    });
}

#[test]
fn a_long_tuning_shows_progress() {
    if setting(CHILD, 0) == 0 {
        let variables = [(CHILD, "1"), ("CLSL_CACHE", "off")];
        let text = output_of_test(module_path!(), "a_long_tuning_shows_progress", &variables);
        assert!(
            text.contains("clsl: tuning `dawdle`: 1 of 1 trials") && text.contains("done in"),
            "{text}"
        );
        return;
    }
    let device = Device::host().unwrap();
    let mut numbers = device.zeros(1).unwrap();
    let mut time = |turns| device.time(|| dawdle(&mut numbers, [1, turns])).unwrap().as_secs_f64();
    // A candidate's first trial runs it twice.
    let least = [(); 5].map(|()| time(SLOW)).into_iter().fold(f64::MAX, f64::min);
    let turns = (1.5 * f64::from(SLOW) / least) as u32;
    device.tune(&[], &[turns], |&turns| dawdle(&mut numbers, [1, turns])).unwrap();
}
