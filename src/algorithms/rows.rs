//! Softmax and layer norm, of each row of a matrix.

use super::backward::{self, Wide, Widens};
use super::check;
use super::kernels::rows::{self, NormalizeRows, SoftmaxRows};
use super::tiling::Sweep;
use crate::__private::{Part, taped};
use crate::{Error, Result, Shaped, ShapedMut, Slice, Workgroups};

/// `f32`, `f64`, [`f16`](crate::f16) or [`bf16`](crate::bf16). The last two are worked as `f32`, and
/// rounded once.
#[diagnostic::on_unimplemented(message = "`{Self}` is not `f32`, `f64`, `f16` or `bf16`")]
pub trait Float:
    rows::SoftmaxRowsElement + rows::NormalizeRowsElement + Widens<Self::Gradient>
{
    /// The type of its gradient, which has at least 32 bits.
    type Gradient: Wide;
}

impl Float for f32 {
    type Gradient = f32;
}

impl Float for f64 {
    type Gradient = f64;
}

impl Float for crate::f16 {
    type Gradient = f32;
}

impl Float for crate::bf16 {
    type Gradient = f32;
}

/// Sets each row of `output` to e to the power of that of `input`, over the sum of those powers.
///
/// The two have one shape. No power overflows, and an element of -infinity gives 0. A row with a
/// NaN or an infinity, or with nothing but -infinity, gives NaNs.
pub fn softmax<T: Float>(input: Shaped<T, 2>, output: ShapedMut<T, 2>) -> Result<()> {
    check::same_shape("softmax", ("input", &input), ("output", &output.as_shaped()))?;
    softmax_of(Some(input), output)
}

/// Replaces each row of `matrix` with its [`softmax`].
pub fn softmax_in_place<T: Float>(matrix: ShapedMut<T, 2>) -> Result<()> {
    softmax_of(None, matrix)
}

fn softmax_of<T: Float>(input: Option<Shaped<T, 2>>, output: ShapedMut<T, 2>) -> Result<()> {
    let (device, [rows, columns]) = (output.device().clone(), output.shape());
    let Sweep { width, held } = Sweep::of_row::<T>(device.info(), columns);
    let (is_held, is_in_place, none) =
        (columns <= 4 * (width * held) as usize, input.is_none(), device.scratch(0)?);
    let parts = [
        Part::new("input", input.as_ref().unwrap_or(&output.as_shaped())),
        Part::new("output", &output.as_shaped()),
    ];
    let input = input.map_or_else(|| none.shaped([0; 2]), Ok)?;
    let kernel = SoftmaxRows { input, output, width, held, is_held, is_in_place };
    taped("softmax", &parts, backward::of_softmax::<T>, || {
        device.dispatch(Workgroups(rows), kernel)
    })
}

/// Sets each row of `output` to that of `input` less its mean, over the root of its variance plus
/// `epsilon`, times `gain` and plus `bias`.
///
/// `input` and `output` have one shape, and `gain` and `bias` an element for each column.
pub fn layer_norm<T: Float>(
    input: Shaped<T, 2>,
    gain: &Slice<T>,
    bias: &Slice<T>,
    epsilon: f32,
    output: ShapedMut<T, 2>,
) -> Result<()> {
    check::same_shape("layer_norm", ("input", &input), ("output", &output.as_shaped()))?;
    normalize("layer_norm", Some(input), [gain, bias], epsilon, output)
}

/// Replaces each row of `matrix` with its [`layer_norm`].
pub fn layer_norm_in_place<T: Float>(
    matrix: ShapedMut<T, 2>,
    gain: &Slice<T>,
    bias: &Slice<T>,
    epsilon: f32,
) -> Result<()> {
    normalize("layer_norm_in_place", None, [gain, bias], epsilon, matrix)
}

fn normalize<T: Float>(
    call: &str,
    input: Option<Shaped<T, 2>>,
    [gain, bias]: [&Slice<T>; 2],
    epsilon: f32,
    output: ShapedMut<T, 2>,
) -> Result<()> {
    let (device, [rows, columns]) = (output.device().clone(), output.shape());
    let written = if input.is_some() { "output" } else { "matrix" };
    for named in [("gain", gain), ("bias", bias)] {
        check::devices(call, (written, &device), (named.0, named.1.device()))?;
        check::length(call, named, columns, "for the matrix's columns")?;
    }
    if epsilon.is_nan() || epsilon < 0.0 {
        return Err(Error::invalid(format!(
            "`{call}` needs an `epsilon` of 0 or more, not {epsilon}"
        )));
    }
    let Sweep { width, held } = Sweep::of_row::<T>(device.info(), columns);
    let (is_held, is_in_place, none) =
        (columns <= 4 * (width * held) as usize, input.is_none(), device.scratch(0)?);
    let parts = [
        Part::new("input", input.as_ref().unwrap_or(&output.as_shaped())),
        Part::new("gain", &gain.shaped([columns])?),
        Part::new("bias", &bias.shaped([columns])?),
        Part::new("output", &output.as_shaped()),
    ];
    let input = input.map_or_else(|| none.shaped([0; 2]), Ok)?;
    let kernel =
        NormalizeRows { input, gain, bias, output, epsilon, width, held, is_held, is_in_place };
    let backward = move |given: &mut _| backward::of_layer_norm::<T>(given, epsilon);
    taped(call, &parts, backward, || device.dispatch(Workgroups(rows), kernel))
}
