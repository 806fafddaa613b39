use super::thrice;
use crate::runtime::assert_refused;
use crate::runtime::shaders::AddToEach;
use crate::support::*;
use clsl::{Indirect, Invocations, Workgroups, define_shader, uniform};

define_shader! {
    show (:compute)
        (&uniform (out (:array :uint 4) :storage :read-write)
                  (flag :bool) (pair :uvec2) (scale :float) (table (:array :uint 40))
         &constant (pick :uint))
      (setf (aref out 0) (if flag 1 0)
            (aref out 1) (y pair)
            (aref out 2) (uint scale)
            (aref out 3) (aref table pick))
}

define_shader! {
    mark-strides (:compute :workgroup-size (4) :prove (:race-free))
        (&uniform (numbers (:array :uint) :storage :read-write)
                  (pitch :uint))
      (when (< 0 pitch)
        (incf (aref numbers (* pitch (x (global-invocation-id))))))
}

#[test]
fn each_replay_has_the_values_that_were_set_before_it() {
    on_every_device(|device| {
        let mut numbers = device.zeros(1)?;
        let mut graph = device.record(|| {
            let mut add =
                || device.dispatch(Invocations(1), AddToEach { numbers: &mut numbers, amount: 1 });
            add().and(add())
        })?;
        thrice(&mut graph, |turn, _| numbers.read().map(|it| assert_eq!(it, [2 * turn])))?;
        // Nothing waits here, so earlier replays are still queued.
        for amount in 1..=100 {
            graph.set(uniform!(AddToEach, amount), amount)?;
            graph.replay()?;
        }
        assert_eq!(numbers.read()?, [6 + 2 * 5050]);
        Ok(())
    });
}

#[test]
fn a_uniform_of_any_type_is_set_alone() {
    on_every_device(|device| {
        let mut out = device.zeros(4)?;
        let mut graph = device.record(|| {
            let shader = Show {
                out: &mut out,
                flag: false,
                pair: [1, 2],
                scale: 3.0,
                table: [4; 40],
                pick: 39,
            };
            device.dispatch(Invocations(1), shader)
        })?;
        let after_replay = |graph: &mut clsl::Graph| graph.replay().and_then(|()| out.read());
        graph.set(uniform!(Show, flag), true)?;
        assert_eq!(after_replay(&mut graph)?, [1, 2, 3, 4]);
        graph.set(uniform!(Show, pair), [5, 6])?;
        assert_eq!(after_replay(&mut graph)?, [1, 6, 3, 4]);
        graph.set(uniform!(Show, table), std::array::from_fn(|i| i as u32))?;
        graph.set(uniform!(Show, scale), 7.0)?;
        assert_eq!(after_replay(&mut graph)?, [1, 6, 7, 39]);

        assert_refused!(
            graph.set(uniform!(Show, pick), 0),
            Invalid,
            "`pick` of shader `show` is not a plain"
        );
        assert_refused!(
            graph.set(uniform!(AddToEach, amount), 0),
            Invalid,
            "no step of shader `add-to-each`"
        );
        assert_refused!(
            graph.set(uniform!(Show, flag).under("x"), false),
            Invalid,
            "the label `x`"
        );
        assert_eq!(after_replay(&mut graph)?, [1, 6, 7, 39]);
        Ok(())
    });
}

#[test]
fn a_label_picks_some_steps_among_more_than_one_page_holds() {
    const STEPS: usize = 5000;
    on_devices(
        |info| !info.kind.is_wgpu() || info.kind.is_gpu(),
        |device| {
            let mut numbers = device.zeros(4 * STEPS)?;
            let mut graph = device.record(|| {
                (0..STEPS).try_for_each(|step| {
                    let numbers = &mut numbers.slice_mut(4 * step..=4 * step)?;
                    let add = || device.dispatch(Invocations(1), AddToEach { numbers, amount: 1 });
                    device.label(["even", "odd"][step % 2], || device.label("inner", add))
                })
            })?;
            thrice(&mut graph, |turn, graph| {
                let odd = [1, 11, 111][turn as usize - 1];
                assert_same(&numbers.read()?, &[turn, 0, 0, 0, odd, 0, 0, 0].repeat(STEPS / 2));
                let amount = uniform!(AddToEach, amount);
                assert_refused!(
                    graph.set(amount.clone().under("inner").under("odd"), 0),
                    Invalid,
                    "no step"
                );
                graph.set(amount.under("odd").under("inner"), 10u32.pow(turn))
            })
        },
    );
}

#[test]
fn a_value_that_would_break_a_proof_is_refused() {
    on_every_device(|device| {
        let (counts, mut numbers) = (device.upload(&[[5, 1, 1]])?, device.zeros(2)?);
        let pitch = uniform!(MarkStrides, pitch);
        let mut direct = device.record(|| {
            device.dispatch(Workgroups(5), MarkStrides { numbers: &mut numbers, pitch: 1 })
        })?;
        assert_refused!(direct.set(pitch.clone(), 1 << 28), Limit, "wraps");
        thrice(&mut direct, |turn, _| numbers.read().map(|it| assert_eq!(it, [turn; 2])))?;

        numbers.fill(0)?;
        let mut indirect = device.record(|| {
            device.dispatch(Indirect(&counts), MarkStrides { numbers: &mut numbers, pitch: 1 })
        })?;
        thrice(&mut indirect, |turn, _| numbers.read().map(|it| assert_eq!(it, [turn; 2])))?;
        indirect.set(pitch, 1 << 28)?;
        thrice(&mut indirect, |_, _| {
            assert_refused!(numbers.read(), Limit, "wraps");
            numbers.read().map(|it| assert_eq!(it, [3; 2]))
        })
    });
}

#[test]
fn each_type_of_a_generic_shader_is_set_apart_and_views_keep_their_shapes() {
    define_shader! {
        add-matrix (:compute :generic ((element :float :int)))
            (&uniform (from (:array element (rows columns)) :storage :read)
                      (to (:array element (rows columns)) :storage :read-write)
                      (amount element))
          (dotimes (row rows)
            (dotimes (column columns)
              (setf (aref to row column) (+ amount (aref from row column)))))
    }
    on_every_device(|device| {
        let (ints, floats) = (device.upload(&[1, 2, 3, 4, 5, 6])?, device.upload(&[0.5f32])?);
        let (mut int_sums, mut float_sums) = (device.zeros(6)?, device.zeros(1)?);
        let mut graph = device.record(|| {
            let (from, to) = (ints.shaped([2, 3])?.transposed(), int_sums.shaped_mut([3, 2])?);
            device.dispatch(Invocations(1), AddMatrix { from, to, amount: 0 })?;
            let (from, to) = (floats.shaped([1, 1])?, float_sums.shaped_mut([1, 1])?);
            device.dispatch(Invocations(1), AddMatrix { from, to, amount: 1.0 })
        })?;
        thrice(&mut graph, |turn, graph| {
            assert_eq!(int_sums.read()?, [1, 4, 2, 5, 3, 6].map(|it| it + turn as i32 - 1));
            assert_eq!(float_sums.read()?, [1.5]);
            graph.set(uniform!(AddMatrix<i32>, amount), turn as i32)
        })
    });
}
