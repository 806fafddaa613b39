//! Backward shaders.

use super::kernels::*;
use super::{agrees_with_torch, assert_near, torch, wave};
use crate::support::*;
use clsl::{
    Covering, Device, DeviceKind, Error, Invocations, Result, Shader, Tape, Workgroups, f16,
    uniform,
};
use clsl_ir::analysis::{Lone, lone_adds};
use clsl_ir::passes::Optimizations;

fn in_every_way(test: impl Fn(&Device) -> Result<()>) {
    on_every_subgroup_size(|device| match device.info().kind {
        DeviceKind::Checked => with_passes_off_and_on(device, || test(device)),
        _ => test(device),
    });
}

#[test]
fn the_backward_struct_adds_to_the_inputs_gradients_and_uses_up_the_outputs() {
    on_every_device(|device| {
        let (a, b) = (&device.upload(&[1.0f32, 2.0, 3.0])?, &device.upload(&[4.0, 5.0, 6.0])?);
        let [mut of_product, mut of_a, mut of_b] =
            [[1.0, 10.0, 100.0], [0.5; 3], [0.0; 3]].map(|it| device.upload(&it).unwrap());
        let backward = TimesBackward {
            a,
            b,
            product_gradient: &mut of_product,
            a_gradient: &mut of_a,
            b_gradient: &mut of_b,
        };
        device.dispatch(Invocations(2), backward)?;
        assert_eq!(
            [of_a.read()?, of_b.read()?, of_product.read()?],
            [[4.5, 50.5, 0.5], [1.0, 20.0, 0.0], [0.0, 0.0, 100.0]]
        );
        let short = &mut of_b.slice_mut(1..)?;
        let backward = TimesBackward {
            a,
            b,
            product_gradient: &mut of_product,
            a_gradient: &mut of_a,
            b_gradient: short,
        };
        let error = device.dispatch(Invocations(2), backward).unwrap_err();
        assert!(
            matches!(error, Error::Length { .. }) && error.to_string().contains("b-gradient"),
            "{error}"
        );
        Ok(())
    });
}

#[test]
fn neighbours_and_whole_subgroups_can_read_one_element() {
    in_every_way(|device| {
        agrees_with_torch(device, "blur", ([150, 9], 150), |[input, weights], output| {
            let (input, output) = (input.shaped([2, 75])?, output.shaped_mut([2, 75])?);
            device.dispatch(Invocations([75, 2]), Blur { input, weights, output })
        })?;
        agrees_with_torch(device, "blur", ([150, 9], 150), |[input, weights], output| {
            let (input, output) = (input.shaped([2, 75])?, output.shaped_mut([2, 75])?);
            device.dispatch(Invocations([75, 2]), FixedBlur { input, weights, output })
        })?;
        let (input, mut of_output, mut of_weights) =
            (device.upload(&wave(0, 2800))?, device.upload(&wave(9, 140))?, device.zeros(40)?);
        let (weights, output_gradient) = (&device.zeros(40)?, &mut of_output.cast_mut()?);
        device.dispatch(
            Invocations(70),
            NeuronBackward {
                input: input.shaped([70, 40])?,
                weights,
                output_gradient,
                weights_gradient: &mut of_weights,
            },
        )?;
        let (input, of_output) = (wave(0, 2800), wave(9, 140));
        let expected = (0..80)
            .map(|at| (0..70).map(|i| input[40 * i + at / 2] * of_output[2 * i + at % 2]).sum());
        assert_near(
            "the neuron",
            of_weights.read()?.as_flattened(),
            &Vec::from_iter(expected),
            1e-5,
        );
        agrees_with_torch(device, "forces", ([280], 210), |[bodies], output| {
            device.dispatch(
                Invocations(70),
                Forces { bodies: &bodies.cast()?, output: &mut output.cast_mut()? },
            )
        })?;
        agrees_with_torch(
            device,
            "network",
            ([210, 15, 10], 140),
            |[input, first, second], output| {
                let (input, output) = (input.shaped([70, 3])?, output.shaped_mut([70, 2])?);
                device.dispatch(Invocations(70), Network { input, first, second, output })
            },
        )
    });
}

#[test]
fn gradients_go_through_shared_memory_barriers_and_subgroups() {
    in_every_way(|device| {
        agrees_with_torch(device, "forces", ([280], 210), |[bodies], output| {
            device.dispatch(
                Covering(70),
                SharedForces { bodies: &bodies.cast()?, output: &mut output.cast_mut()? },
            )
        })?;
        agrees_with_torch(device, "scan", ([96], 96), |[input], output| {
            device.dispatch(Workgroups(3), Scan { input, output })
        })?;
        agrees_with_torch(device, "lanes", ([4], 72), |[input], output| {
            device.dispatch(Workgroups(1), Lanes { input, output })
        })?;
        agrees_with_torch(device, "diffuse 3", ([32], 32), |[input], numbers| {
            numbers.copy_from(input)?;
            device.dispatch(Workgroups(2), SizedDiffuse { numbers, width: 16, steps: 3 })
        })?;
        [3, 40].into_iter().try_for_each(|steps| {
            agrees_with_torch(
                device,
                &format!("diffuse {steps}"),
                ([32], 32),
                |[input], numbers| {
                    numbers.copy_from(input)?;
                    device.dispatch(Workgroups(2), Diffuse { numbers, steps })
                },
            )
        })
    });
}

#[test]
fn gradients_go_through_atomic_adds() {
    on_every_device(|device| {
        with_each_float_atomics(device, || {
            agrees_with_torch(device, "splat", ([50, 50], 8), |[places, masses], bins| {
                device.dispatch(Invocations(50), Splat { places, masses, bins })
            })
        })
    });
}

#[test]
fn a_loop_may_be_recomputed_or_bounded_or_a_dispatch_for_each_turn() {
    on_every_device(|device| {
        let run = |dispatches: u32, turns: u32, is_bounded: bool| {
            let (tape, mut numbers, rate) =
                (Tape::new(device), device.upload(&wave(0, 10))?, wave(1, 1)[0]);
            let uniform =
                if is_bounded { uniform!(BoundedOrbit, rate) } else { uniform!(Orbit, rate) };
            tape.watch(&numbers)?;
            tape.watch_uniform(uniform.clone())?;
            for _ in 0..dispatches {
                let states = &mut numbers.cast_mut()?;
                tape.record(|| match is_bounded {
                    true => device.dispatch(Invocations(5), BoundedOrbit { states, rate, turns }),
                    false => device.dispatch(Invocations(5), Orbit { states, rate, turns }),
                })?;
            }
            let gradients = tape.backward_from(&numbers, &device.upload(&wave(9, 10))?)?;
            Ok::<_, Error>(
                [gradients.of(&numbers)?.read()?, gradients.of_uniform(uniform)?.read()?].concat(),
            )
        };
        for (dispatches, turns, is_bounded) in [(1, 120, false), (1, 120, true), (120, 1, false)] {
            assert_near("the orbit", &run(dispatches, turns, is_bounded)?, &torch("orbit"), 1e-3);
        }
        assert!(run(1, 121, true).unwrap_err().to_string().contains("(MAX-TURNS 120)"));
        Ok(())
    });
}

#[test]
fn an_element_with_one_reader_takes_no_atomic() {
    fn plain<S: Shader>() -> Vec<&'static str> {
        let program = S::__program().get().unwrap();
        let name = |lone| {
            if let Lone::Buffer(number) = lone {
                &*program.binding(number).unwrap().name
            } else {
                "shared"
            }
        };
        lone_adds(program.function.as_ref().unwrap(), program, &[])
            .0
            .into_iter()
            .map(name)
            .collect()
    }
    assert_eq!(plain::<TimesBackward<f32>>(), ["a-gradient", "b-gradient"]);
    assert_eq!(plain::<SplatBackward>(), ["places-gradient", "masses-gradient"]);
    assert_eq!(plain::<ForcesBackward>(), [""; 0]);
}

/// One stride makes all read one element. So does a second row of workgroups, which the shader ignores.
#[test]
fn a_dispatch_in_which_readers_meet_keeps_its_atomics() {
    on_every_device(|device| {
        let run = |stride, rows, expected: [f32; 2]| {
            let (input, mut of_input, mut of_output) =
                (&device.zeros(200)?, device.zeros(200)?, device.upload(&[1.0; 100])?);
            let backward = GatherBackward {
                input,
                output_gradient: &mut of_output,
                stride,
                input_gradient: &mut of_input,
            };
            device.dispatch(Invocations(100), backward)?;
            assert_eq!(of_input.slice(..2)?.read()?, expected);
            let (mut of_places, mut of_masses, mut of_bins) =
                (device.zeros(200)?, device.zeros(200)?, device.upload(&[1.0; 8])?);
            let (places_gradient, masses_gradient, bins_gradient) =
                (&mut *of_places, &mut *of_masses, &mut *of_bins);
            let backward = SplatBackward {
                places: input,
                masses: input,
                bins_gradient,
                places_gradient,
                masses_gradient,
            };
            device.dispatch(Invocations([200, rows]), backward)?;
            assert_eq!(of_masses.read()?, [rows as f32; 200]);
            Ok(())
        };
        let plain = |target: &mut clsl_ir::passes::Target| {
            target.optimizations |= Optimizations::PLAIN_ADDS
        };
        with_target(device, plain, || run(2, 1, [1.0, 0.0]).and_then(|()| run(0, 3, [100.0, 0.0])))
    });
}

#[test]
fn gradients_go_through_tiles() {
    let test = |device: &Device| {
        agrees_with_torch(
            device,
            "layer",
            ([209, 198, 18, 1], 342),
            |[a, b, bias, gain], output| {
                let (a, b, output) =
                    (a.shaped([19, 11])?, b.shaped([11, 18])?, output.shaped_mut([19, 18])?);
                device.dispatch(Workgroups([2, 2]), Layer { a, b, bias, gain, output })
            },
        )?;
        agrees_with_torch(device, "reductions", ([35, 5], 35), |[input, line], output| {
            device.dispatch(
                Workgroups(1),
                Reductions {
                    input: input.shaped([5, 7])?,
                    line,
                    output: output.shaped_mut([7, 5])?,
                },
            )
        })?;
        agrees_with_torch(device, "recurrence", ([16, 16], 16), |[first, weights], state| {
            state.copy_from(first)?;
            let (state, weights) = (state.shaped_mut([4, 4])?, weights.shaped([4, 4])?);
            device.dispatch(Workgroups(1), Recurrence { state, weights, turns: 7 })
        })?;
        agrees_with_torch(
            device,
            "attention",
            ([40, 152, 114], 30),
            |[queries, keys, values], output| {
                let (queries, keys, values) = (
                    queries.shaped([2, 5, 4])?,
                    keys.shaped([2, 19, 4])?,
                    values.shaped([2, 19, 3])?,
                );
                device.dispatch(
                    Workgroups(2),
                    Attend { queries, keys, values, output: output.shaped_mut([2, 5, 3])? },
                )
            },
        )
    };
    on_every_device(|device| match device.info().kind {
        DeviceKind::Checked => with_passes_off_and_on(device, || test(device)),
        _ => test(device),
    });
}

#[test]
fn narrow_factors_have_wide_gradients() {
    on_every_device(|device| {
        let narrow = |seed, count| {
            device.upload(&Vec::from_iter(wave(seed, count).into_iter().map(f16::from_f32)))
        };
        let (a, b, bias, gain) = (
            narrow(0, 209)?,
            narrow(1, 198)?,
            &device.upload(&wave(2, 18))?,
            &device.upload(&wave(3, 1))?,
        );
        let (tape, mut output) = (Tape::new(device), device.zeros(342)?);
        tape.watch(&a)?;
        let layer = Layer {
            a: a.shaped([19, 11])?,
            b: b.shaped([11, 18])?,
            bias,
            gain,
            output: output.shaped_mut([19, 18])?,
        };
        tape.record(|| device.dispatch(Workgroups([2, 2]), layer))?;
        let gradients = tape.backward_from(&output, &device.upload(&wave(9, 342))?)?;
        assert_near("the layer", &gradients.widened(&a)?.read()?, &torch("layer")[..209], 1e-4);
        assert!(gradients.of(&a).unwrap_err().to_string().contains("`widened`"));
        Ok(())
    });
}
