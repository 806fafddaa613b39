//! What a tape saves, and what it refuses.

use super::assert_near;
use super::kernels::*;
use crate::support::on_every_device;
use clsl::algorithms::{Sum, reduce, reduce_into, sort};
use clsl::{Buffer, Device, Indirect, Invocations, Result, Slice, Tape, uniform};

fn times(a: &Slice<f32>, b: &Slice<f32>, product: &mut Slice<f32>) -> Result<()> {
    a.device().dispatch(Invocations(a.len()), Times { a, b, product })
}

/// A tape that watches `[2, 3]`, and two more buffers of that length.
fn begin(device: &Device) -> Result<(Tape, [Buffer<f32>; 3])> {
    let (tape, x) = (Tape::new(device), device.upload(&[2.0, 3.0])?);
    tape.watch(&x)?;
    Ok((tape, [x, device.zeros(2)?, device.zeros(2)?]))
}

#[track_caller]
fn assert_says<T>(outcome: Result<T>, words: &[&str]) {
    let error = outcome.err().expect("it is refused").to_string();
    assert!(words.iter().all(|it| error.contains(it)), "{error}");
}

#[test]
fn whatever_overwrites_a_needed_buffer_saves_it_first() {
    on_every_device(|device| {
        let (ones, mut staging) = (device.upload(&[1.0; 2])?, device.staging::<f32>(2)?);
        type Way<'a> = &'a mut dyn FnMut(&mut Buffer<f32>) -> Result<()>;
        let ways: [Way; 7] = [
            &mut |x| x.write(&[7.0, 7.0]),
            &mut |x| x.slice_mut(1..)?.fill(7.0),
            &mut |x| x.copy_from(&ones),
            &mut |x| times(&ones, &ones, x),
            &mut |x| staging.copy_to(x),
            &mut |x| device.record(|| x.fill(7.0))?.replay(),
            &mut |x| std::thread::scope(|scope| scope.spawn(|| x.fill(7.0)).join().unwrap()),
        ];
        for overwrite in ways {
            for is_inside in [true, false] {
                let (tape, [mut x, mut square, mut cube]) = begin(device)?;
                tape.record(|| {
                    times(&x, &x, &mut square).and_then(|()| times(&square, &x, &mut cube))
                })?;
                let mut both = || overwrite(&mut x).and_then(|()| overwrite(&mut square));
                if is_inside { tape.record(both) } else { both() }?;
                assert_eq!(tape.backward(&cube)?.of(&x)?.read()?, [12.0, 27.0]);
            }
        }
        Ok(())
    });
}

#[test]
fn gradients_follow_copies_and_views_and_stop_at_fills_and_detach() {
    on_every_device(|device| {
        let (tape, [x, mut y, mut z]) = begin(device)?;
        let mut all = device.zeros(6)?;
        tape.record(|| {
            times(&x, &x, &mut y)?;
            tape.watch(&y)?;
            all.slice_mut(..2)?.copy_from(&y)?;
            all.slice_mut(..1)?.fill(5.0)?;
            z.copy_from(&y)?;
            tape.detach(&z)?;
            assert_eq!(z.read()?, [4.0, 9.0]);
            times(&x, &z, &mut all.slice_mut(2..4)?)?;
            all.slice_mut(5..)?.copy_from(&x.slice(..1)?)
        })?;
        let gradients = tape.backward(&all)?;
        assert_eq!(
            [gradients.of(&x)?.read()?, gradients.of(&y)?.read()?],
            [[5.0, 15.0], [0.0, 1.0]]
        );
        assert_eq!(gradients.of(&x.slice(1..)?)?.read()?, [15.0]);
        assert_says(gradients.of(&z), &["did not `watch`"]);
        Ok(())
    });
}

#[test]
fn broadcast_views_and_indirect_counts_go_back() {
    on_every_device(|device| {
        let (tape, [x, weights, _]) = begin(device)?;
        let (mut rows, mut counts, one) =
            (device.zeros(200)?, device.upload(&[[1, 100, 1]])?, device.upload(&[2.0])?);
        tape.watch(&weights)?;
        let blur = Blur {
            input: x.shaped([2, 1])?.transposed().broadcast([100, 2])?,
            weights: &one,
            output: rows.shaped_mut([100, 2])?,
        };
        tape.record(|| device.dispatch(Invocations([2, 100]), blur))?;
        let gradients = tape.backward(&rows)?;
        assert_eq!(
            [gradients.of(&x)?.read()?, gradients.of(&weights)?.read()?],
            [[200.0; 2], [0.0; 2]]
        );

        let (tape, x, mut y) =
            (Tape::new(device), device.upload(&[3.0f32; 64])?, device.zeros(64)?);
        counts.write(&[[1, 1, 1]])?;
        tape.watch(&x)?;
        tape.record(|| {
            device.dispatch(Indirect(&counts), Times { a: &x, b: &x, product: &mut y })
        })?;
        counts.write(&[[2, 1, 1]])?;
        assert_eq!(tape.backward(&y)?.of(&x)?.read()?, [[6.0; 32], [0.0; 32]].concat());
        Ok(())
    });
}

#[test]
fn structs_and_uniforms_have_gradients_and_what_is_not_named_is_refused() {
    on_every_device(|device| {
        let balls = &device.upload(&[
            Ball { id: 7, center: [4.0, 6.0], radius: 1.0 },
            Ball { id: 8, center: [1.0, 0.0], radius: 1.0 },
        ])?;
        let run = |prepare: &dyn Fn(&Tape, &Slice<f32>) -> Result<()>, wants_squares: bool| {
            let (tape, scales, mut reaches, mut squares) = (
                Tape::new(device),
                &device.upload(&[2.0, 3.0])?,
                device.zeros(2)?,
                device.zeros(2)?,
            );
            tape.watch(balls)?;
            prepare(&tape, scales)?;
            let reach = Reach {
                balls,
                scales,
                from: [1.0, 2.0],
                shift: 0.0,
                reaches: &mut reaches,
                squares: &mut squares,
            };
            tape.record(|| device.dispatch(Invocations(2), reach))?;
            tape.backward(if wants_squares { &squares } else { &reaches })
        };
        let gradients = run(&|tape, _| tape.watch_uniform(uniform!(Reach, from)), false)?;
        let of_balls = gradients.of(balls)?.cast::<f32>()?.read()?;
        assert_near("the balls", &of_balls, &[0.0, 0.6, 0.8, 2.0, 0.0, 0.0, -1.0, 3.0], 1e-6);
        let of_from = gradients.of_uniform(uniform!(Reach, from))?.read()?;
        assert_near("the uniform", &of_from[0], &[-0.6, 0.2], 1e-6);
        assert_says(gradients.of_uniform(uniform!(Reach, shift)), &["`shift`", "`watch_uniform`"]);
        assert_says(
            run(&|_, _| Ok(()), true),
            &["shader `reach`", "writes `squares`", "Name that"],
        );
        assert_says(
            run(&|tape, scales| tape.watch(scales), false),
            &["shader `reach`", "`scales`", "Name it"],
        );
        assert_says(
            run(&|tape, _| tape.watch_uniform(uniform!(Reach, shift)), false),
            &["shader `reach`", "`shift`", "Name it"],
        );
        Ok(())
    });
}

#[test]
fn a_gradient_that_would_be_lost_is_an_error() {
    on_every_device(|device| {
        let (tape, [x, mut y, _]) = begin(device)?;
        tape.record(|| times(&x, &x, &mut y).and_then(|()| sort(&mut y)))?;
        assert_says(tape.backward(&y), &["shader `", "has no gradient", "`detach`"]);

        let (tape, [x, mut y, mut z]) = begin(device)?;
        times(&x, &x, &mut y)?;
        tape.record(|| times(&x, &y, &mut z))?;
        assert_says(tape.backward(&z), &["shader `times", "outside the tape's `record`"]);

        let (tape, [x, y, _]) = begin(device)?;
        assert_says(tape.record(|| reduce(&x, Sum)), &["cannot be read", "`reduce_into`"]);
        assert_says(device.record(|| tape.record(|| Ok(()))), &["the same `Device::record`"]);
        assert_says(tape.backward(&y), &["does not change with anything"]);

        // Work with no gradient may stand beside the way back.
        let (tape, [x, mut y, mut z]) = begin(device)?;
        tape.record(|| {
            times(&x, &x, &mut y).and_then(|()| z.copy_from(&y)).and_then(|()| sort(&mut z))
        })?;
        assert_eq!(tape.backward(&y)?.of(&x)?.read()?, [4.0, 6.0]);
        Ok(())
    });
}

clsl::define_shader! {
    shade (:compute :differentiate (numbers))
        (&uniform (numbers (:array :float) :storage :read-write) (mask (:image-2d :r32f) :storage :read))
      (let ((i (x (global-invocation-id))))
        (setf (aref numbers i) (* (aref numbers i) (image-load mask (ivec2 (int i) 0)))))
}

#[test]
fn an_image_that_is_needed_and_overwritten_is_named() {
    on_every_device(|device| {
        for is_overwritten in [false, true] {
            let ((tape, [mut x, ..]), mut mask) =
                (begin(device)?, device.image::<clsl::R32f>([2, 1])?);
            mask.write(&[4.0, 5.0])?;
            tape.record(|| {
                device.dispatch(Invocations(2), Shade { numbers: &mut x, mask: &mask })
            })?;
            if is_overwritten {
                mask.write(&[0.0; 2])?;
                assert_says(tape.backward(&x), &["shader `shade`", "image `mask`", "overwritten"]);
            } else {
                assert_eq!(tape.backward(&x)?.of(&x)?.read()?, [4.0, 5.0]);
            }
        }
        Ok(())
    });
}

#[test]
fn a_whole_step_can_be_a_graph() {
    on_every_device(|device| {
        let (mut x, mut loss) = (device.upload(&[2.0f32, 3.0])?, device.zeros(1)?);
        let mut graph = device.record(|| {
            let (tape, mut square) = (Tape::new(device), device.scratch(2)?);
            tape.watch(&x)?;
            tape.record(|| {
                times(&x, &x, &mut square)
                    .and_then(|()| x.fill(0.0))
                    .and_then(|()| reduce_into(&square, &mut loss, Sum))
            })?;
            let gradients = tape.backward(&loss)?;
            let gradient = gradients.of(&x)?;
            x.copy_from(&gradient)
        })?;
        for factor in [2.0, 4.0, 8.0, 16.0] {
            graph.replay()?;
            assert_eq!(x.read()?, [2.0 * factor, 3.0 * factor]);
        }
        Ok(())
    });
}

#[test]
fn a_copy_that_cuts_floats_is_refused() {
    on_every_device(|device| {
        let ((tape, [x, ..]), mut copy) = (begin(device)?, device.zeros::<f32>(2)?);
        tape.record(|| {
            let (from, mut to) = (x.cast::<u8>()?, copy.cast_mut::<u8>()?);
            [0..5, 5..8]
                .into_iter()
                .try_for_each(|part| to.slice_mut(part.clone())?.copy_from(&from.slice(part)?))
        })?;
        assert_says(tape.backward(&copy), &["start or end inside a float"]);
        Ok(())
    });
}

#[test]
fn a_watched_buffer_that_is_overwritten_before_any_use_is_refused() {
    on_every_device(|device| {
        let (tape, mut product) = (Tape::new(device), device.zeros(2)?);
        let (mut x, y) = (device.upload(&[1.0, 2.0])?, device.upload(&[3.0, 4.0])?);
        tape.watch(&x).and_then(|()| tape.watch(&y))?;
        x.write(&[5.0, 6.0])?;
        tape.record(|| times(&x, &y, &mut product))?;
        assert_says(tape.backward(&product), &["Call `watch` after you write it"]);
        Ok(())
    });
}
