//! The algorithms, on a tape.

use super::kernels::Times;
use super::{agrees_with_torch, assert_near, torch, wave};
use crate::support::on_every_device;
use clsl::algorithms::*;
use clsl::{Buffer, Device, Invocations, Result, Tape, bf16, check_gradient};

const EPSILON: f32 = 1.0 / 64.0;

#[test]
fn reductions_and_rows_have_torchs_gradients_in_place_too() {
    on_every_device(|device| {
        agrees_with_torch(device, "reduce", ([100], 3), |[x], output| {
            reduce_into(x, &mut output.slice_mut(..1)?, Sum)?;
            reduce_into(x, &mut output.slice_mut(1..2)?, Min)?;
            reduce_into(x, &mut output.slice_mut(2..)?, Max)
        })?;
        agrees_with_torch(device, "softmax", ([210], 210), |[x], y| {
            softmax(x.shaped([3, 70])?, y.shaped_mut([3, 70])?)
        })?;
        agrees_with_torch(device, "softmax", ([210], 210), |[x], y| {
            y.copy_from(x)?;
            softmax_in_place(y.shaped_mut([3, 70])?)
        })?;
        agrees_with_torch(device, "layer norm", ([201, 3, 3], 201), |[x, gain, bias], y| {
            layer_norm(x.shaped([67, 3])?, gain, bias, EPSILON, y.shaped_mut([67, 3])?)
        })?;
        agrees_with_torch(device, "layer norm", ([201, 3, 3], 201), |[x, gain, bias], y| {
            y.copy_from(x)?;
            layer_norm_in_place(y.shaped_mut([67, 3])?, gain, bias, EPSILON)
        })
    });
}

#[test]
fn products_and_attention_have_torchs_gradients_for_any_views() {
    on_every_device(|device| {
        agrees_with_torch(device, "matmul", ([30, 21], 70), |[a, b], c| {
            matmul(
                a.shaped([2, 5, 3])?,
                b.shaped([7, 3])?.transposed().broadcast([2, 3, 7])?,
                c.shaped_mut([2, 5, 7])?,
            )
        })?;
        agrees_with_torch(device, "gram", ([15], 25), |[a], c| {
            matmul(a.shaped([5, 3])?, a.shaped([5, 3])?.transposed(), c.shaped_mut([5, 5])?)
        })?;
        for (name, heads, mask) in
            [("attention", 2, Mask::None), ("causal attention", 1, Mask::Causal)]
        {
            agrees_with_torch(
                device,
                name,
                ([40, 76 * heads, 114], 30),
                |[queries, keys, values], output| {
                    let keys = keys.shaped([heads, 19, 4])?.broadcast([2, 19, 4])?;
                    attention(
                        queries.shaped([2, 5, 4])?,
                        keys,
                        values.shaped([2, 19, 3])?,
                        output.shaped_mut([2, 5, 3])?,
                        mask,
                    )
                },
            )?;
        }
        Ok(())
    });
}

fn block(
    device: &Device,
    [x, gain, bias, weights]: [&clsl::Slice<f32>; 4],
    loss: &mut Buffer<f32>,
) -> Result<()> {
    let (mut rows, mut all) = (device.scratch(48)?, device.scratch(144)?);
    layer_norm(x.shaped([6, 8])?, gain, bias, EPSILON, rows.shaped_mut([6, 8])?)?;
    matmul(rows.shaped([6, 8])?, weights.shaped([8, 24])?, all.shaped_mut([6, 24])?)?;
    let [queries, keys, values] = [0, 2, 4]
        .map(|at| all.shaped([6, 6, 4])?.window([0..6, at..at + 2, 0..4])?.permuted([1, 0, 2]));
    attention(
        queries?,
        keys?,
        values?,
        rows.shaped_mut([6, 2, 4])?.permuted([1, 0, 2])?,
        Mask::Causal,
    )?;
    softmax_in_place(rows.shaped_mut([6, 8])?)?;
    let product = &mut all.slice_mut(..48)?;
    device.dispatch(Invocations(48), Times { a: &rows, b: x, product })?;
    reduce_into(product, loss, Sum)
}

#[test]
fn a_transformers_block_that_reuses_its_buffers_has_torchs_gradients() {
    on_every_device(|device| {
        agrees_with_torch(device, "block", ([48, 8, 8, 192], 1), |inputs, loss| {
            block(device, inputs.each_ref().map(|it| &**it), loss)
        })
    });
}

#[test]
fn narrow_floats_and_doubles_go_back_too() {
    fn run<T: Float>(
        device: &Device,
        narrow: fn(f32) -> T,
        wide: fn(f32) -> T::Gradient,
    ) -> Result<(Buffer<T>, clsl::Gradients)> {
        let (x, mut y) = (
            device.upload(&Vec::from_iter(wave(0, 210).into_iter().map(narrow)))?,
            device.zeros(210)?,
        );
        let tape = Tape::new(device);
        tape.watch(&x)?;
        tape.record(|| softmax(x.shaped([3, 70])?, y.shaped_mut([3, 70])?))?;
        Ok((
            x,
            tape.backward_from(
                &y,
                &device.upload(&Vec::from_iter(wave(9, 210).into_iter().map(wide)))?,
            )?,
        ))
    }
    on_every_device(|device| {
        let (x, gradients) = run(device, bf16::from_f32, |it| it)?;
        assert_near("softmax", &gradients.widened(&x)?.read()?, &torch("softmax"), 1e-4);
        let (x, gradients) = run(device, f64::from, f64::from)?;
        let gradient = Vec::from_iter(gradients.of(&x)?.read()?.into_iter().map(|it| it as f32));
        assert_near("softmax", &gradient, &torch("softmax"), 1e-5);
        Ok(())
    });
}

#[test]
fn finite_differences_accept_the_true_gradient_and_no_other() {
    let device = &Device::host().unwrap();
    let [x, gain, bias, mut weights] =
        [(0, 48), (1, 8), (2, 8), (3, 192)].map(|it| device.upload(&wave(it.0, it.1)).unwrap());
    let mut check = |change: &dyn Fn(usize, f32) -> f32, noise: f32| {
        let gradient = Vec::from_iter(
            (0..).zip(&torch("block")[64..]).map(|(at, it)| change(at, it / wave(9, 1)[0])),
        );
        let outcome = check_gradient(&mut weights, &device.upload(&gradient)?, |weights| {
            let mut loss = device.zeros(1)?;
            block(device, [&x, &gain, &bias, weights], &mut loss)?;
            Ok(loss.read()?[0] + noise)
        });
        assert_eq!(weights.read()?, wave(3, 192));
        outcome
    };
    check(&|_, slope| slope, 0.0).unwrap();
    let mut says = |change: &dyn Fn(usize, f32) -> f32, noise, words| {
        let error = check(change, noise).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    };
    says(&|_, slope| 1.02 * slope, 0.0, "the gradient is wrong");
    says(&|_, _| 0.0, 0.0, "the gradient is wrong");
    says(&|at, slope| if at == 100 { slope + 0.05 } else { slope }, 0.0, "the gradient is wrong");
    says(
        &|at, slope| if at == 7 { f32::NAN } else { slope },
        0.0,
        "element 7 of the gradient is NaN",
    );
    says(&|_, slope| slope, 1e7, "tell nothing");
}
