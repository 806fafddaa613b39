//! Many draws in one pass, and draws whose counts a kernel wrote.

use super::common::{Mark, Paint, Place};
use super::*;
use crate::support::assert_same;
use clsl::{
    Blend, Compare, Covering, Features, Filter, R16f, R32f, R32ui, Wrap, define_shader, f16,
    uniform,
};

define_shader! {
    dot-at (:vertex :use (common)) (&uniform (pixel :uint))
      (from-pixels (+ 0.5 (float (uvec2 (mod pixel 16) (floor pixel 16)))) 0.0)
}

define_shader! { number (:fragment) (&uniform (value :uint)) value }

fn dot() -> clsl::Geometry<'static> {
    Topology::Points.vertices(1)
}

#[test]
fn thousands_of_draws_keep_their_order_and_their_own_arguments() {
    define_shader! {
        looked-up (:fragment) (&uniform (skin :texture-2d) (more :uint :storage :read) (large (:array :uvec4 20)))
          (+ (uint (x (fetch skin (uvec2 0)))) more (w (aref large 19)))
    }
    on_drivers(|device| {
        let (mut image, mut expected) = (device.image::<R32ui>(SIZE)?, picture(|_| 0));
        let (mut skins, more) =
            (device.image_array::<R32f>([1, 1, 3])?, device.upload(&Vec::from_iter(0..100))?);
        skins.write(&[0.0, 100.0, 200.0])?;
        let mut random = fastrand::Rng::with_seed(1);
        device.pass(image.canvas(), |pass| {
            // Each pixel is last drawn at a different time.
            (0..3000).try_for_each(|turn: u32| {
                let (pixel, which) = (random.u32(turn / 12..256), random.usize(..300));
                if turn.is_multiple_of(5) {
                    expected[pixel as usize] = turn;
                    return pass.draw(dot(), DotAt { pixel }, Number { value: turn });
                }
                expected[pixel as usize] = which as u32 + 1000 * turn;
                let skin = skins.layer(which / 100)?.texture(Filter::Nearest, Wrap::Clamp)?;
                let (more, large) =
                    (&more.slice(which % 100..=which % 100)?, [[1000 * turn; 4]; 20]);
                pass.draw(dot(), DotAt { pixel }, LookedUp { skin, more, large })
            })
        })?;
        assert_same(&image.read()?, &expected);
        Ok(())
    });
}

#[test]
fn a_setting_holds_for_the_draws_that_follow() {
    on_drivers(|device| {
        let (mut image, mut depth) =
            (device.image::<clsl::Rgba16f>([4, 1])?, device.depth_image([4, 1])?);
        let (point, strip) =
            (&device.upload(&corners(WHOLE))?, Topology::TriangleStrip.vertices(4));
        device.pass(image.canvas().depth(&mut depth), |pass| {
            let at = |depth| Place { point, depth };
            pass.draw(strip, at(0.5), Paint { color: [1.0; 4] })?;
            pass.set_blend(Blend::Add);
            pass.set_scissor([1, 0], [3, 1]);
            pass.set_depth_writes(false);
            pass.draw(strip, at(0.25), Paint { color: [2.0; 4] })?;
            pass.draw(strip, at(0.75), Paint { color: [4.0; 4] })?;
            pass.set_viewport([2, 0], [1, 1]);
            pass.set_depth_test(Compare::Greater);
            pass.set_depth_writes(true);
            pass.draw(strip, at(0.75), Paint { color: [8.0; 4] })
        })?;
        assert_eq!(image.read()?, [1.0, 3.0, 11.0, 3.0].map(|it| [f16::from_f32(it); 4]));
        assert_eq!(depth.read()?, [0.5, 0.5, 0.75, 0.5]);
        Ok(())
    });
}

#[test]
fn a_draw_sees_what_an_earlier_one_of_its_pass_stored() {
    define_shader! { count (:fragment) (&uniform (total :uint :storage :read-write)) (1+ (atomic-incf total)) }
    define_shader! { look (:fragment) (&uniform (total :uint :storage :read)) (* 10 total) }
    on_drivers(|device| {
        let (mut image, mut total) = (device.image::<R32ui>(SIZE)?, device.zeros(1)?);
        device.pass(image.canvas().clear(7), |pass| {
            (0..2).try_for_each(|turn| {
                pass.draw(dot(), DotAt { pixel: 2 * turn }, Count { total: &mut total })?;
                pass.draw(dot(), DotAt { pixel: 2 * turn + 1 }, Look { total: &total })
            })
        })?;
        assert_eq!(image.read()?[..5], [1, 10, 2, 20, 7]);
        Ok(())
    });
}

#[test]
fn a_pass_that_fails_draws_nothing_and_a_draw_that_fails_is_left_out() {
    on_drivers(|device| {
        let (mut image, mut buffer) = (device.image::<R32ui>(SIZE)?, device.zeros::<u32>(1)?);
        let outcome = device.pass(image.canvas().clear(5), |pass| {
            pass.draw(dot(), DotAt { pixel: 0 }, Number { value: 1 })?;
            assert_refused(buffer.read(), "whose draws have not run yet");
            assert_refused(device.finish(), "whose draws have not run yet");
            buffer.write(&[1])
        });
        assert_refused(outcome, "pass");
        assert_eq!((image.read()?, buffer.read()?), (picture(|_| 0), vec![0]));
        device.pass(image.canvas().clear(5), |pass| {
            let place = Place { point: &device.upload(&[[0.5; 2]])?, depth: 0.0 };
            assert_refused(
                pass.draw(Topology::Points.vertices(2), place, Number { value: 1 }),
                "has length 1",
            );
            pass.draw(
                dot(),
                Place { point: &device.upload(&[[1.5, 0.5]])?, depth: 0.0 },
                Number { value: 2 },
            )
        })?;
        assert_eq!(image.read()?[..3], [5, 2, 5]);
        device.pass(image.canvas().clear(6), |_| Ok(()))?;
        assert_same(&image.read()?, &picture(|_| 6));
        Ok(())
    });
}

define_shader! {
    rows (:vertex :use (common)) ()
      (from-pixels (+ 0.5 (float (uvec2 (vertex-index) (instance-index)))) 0.0)
}

#[test]
fn a_kernels_counts_are_drawn_at_once_and_at_each_replay() {
    define_shader! {
        choose (:compute :workgroup-size (1)) (&uniform (counts (:array :uvec2) :storage :read-write) (rows :uint))
          (setf (aref counts 1) (uvec2 5 rows) (aref counts 2) (uvec2 9 1))
    }
    let expected = |rows: f32| {
        picture(|[x, y]| {
            f16::from_f32(f32::from(x < 5.0 && y < rows) + f32::from(x < 9.0 && y < 1.0))
        })
    };
    on_drivers(|device| {
        let (mut image, mut counts) = (device.image::<R16f>(SIZE)?, device.upload(&[[16; 2]; 3])?);
        let mut frame = |image: &mut clsl::Image<R16f>| {
            device.dispatch(Covering(1), Choose { counts: &mut counts, rows: 3 })?;
            let canvas = image.canvas().clear(0.0).blend(Blend::Add);
            device.draw(Topology::Points.indirect(&counts.slice(1..)?), canvas, Rows {}, Mark {})
        };
        frame(&mut image)?;
        assert_same(&image.read()?, &expected(3.0));
        let mut graph = device.record(|| frame(&mut image))?;
        for rows in [0, 7] {
            graph.set(uniform!(Choose, rows), rows)?;
            graph.replay()?;
            assert_same(&image.read()?, &expected(rows as f32));
        }
        Ok(())
    });
}

#[test]
fn indirect_draws_start_where_they_say_and_stop_at_the_end_of_the_indices() {
    on_drivers(|device| {
        let (mut image, indices) =
            (device.image::<R32f>(SIZE)?, device.upload(&[1u16, 3, 5, 7, 9, 11])?);
        let (indices, endless) = (indices.slice(1..5)?, device.upload(&[[u32::MAX, 1]])?);
        let geometry = Topology::Points.indexed_indirect(&indices, &endless);
        assert_refused(
            device.draw(geometry.instances(2), image.canvas(), Rows {}, Mark {}),
            "takes no `instances`",
        );
        device.draw(geometry, image.canvas(), Rows {}, Mark {})?;
        assert_same(
            &image.read()?,
            &picture(|[x, y]| f32::from(y < 1.0 && [3.5, 5.5, 7.5, 9.5].contains(&x))),
        );

        let counts = device.upload(&[[9, 2, 2, 4], [3, 1, 100, 0]])?;
        let outcome = device.draw(
            Topology::Points.indexed_indirect(&indices, &counts),
            image.canvas().clear(0.0),
            Rows {},
            Mark {},
        );
        if !device.info().features.contains(Features::INDIRECT_FIRST_INSTANCE) {
            assert_refused(outcome, "INDIRECT_FIRST_INSTANCE");
            return Ok(());
        }
        outcome?;
        assert_same(
            &image.read()?,
            &picture(|[x, y]| f32::from((4.0..6.0).contains(&y) && [7.5, 9.5].contains(&x))),
        );
        device.draw(
            Topology::Points.indirect(&counts.slice(..1)?),
            image.canvas().clear(0.0),
            Rows {},
            Mark {},
        )?;
        assert_same(&image.read()?, &picture(|it| f32::from(is_within([2.0, 4.0, 11.0, 6.0], it))));
        Ok(())
    });
}

#[test]
fn a_recorded_pass_of_samples_is_replayed_with_new_uniforms() {
    on_drivers(|device| {
        let (mut image, point) =
            (device.image::<clsl::Rgba8>([1, 1])?, &device.upload(&corners(WHOLE))?);
        let mut graph = device.record(|| {
            let mut samples = device.multisampled::<_, 4>([1, 1])?;
            device.pass(samples.canvas().blend(Blend::Add).resolve(&mut image), |pass| {
                let (strip, color) = (Topology::TriangleStrip.vertices(4), [0.2, 0.0, 0.0, 0.0]);
                (0..2).try_for_each(|_| {
                    pass.draw(strip, Place { point, depth: 0.0 }, Paint { color })
                })
            })
        })?;
        graph.replay()?;
        assert_eq!(image.read()?, [[102, 0, 0, 0]]);
        graph.set(uniform!(Paint, color), [0.0, 0.4, 0.0, 0.0])?;
        graph.replay()?;
        assert_eq!(image.read()?, [[0, 204, 0, 0]]);
        Ok(())
    });
}
