//! Matrix products.

use super::backward::{Rule, of_matmul};
use super::check;
use super::kernels::matmul::{Pad, PadElement};
use super::tile_shapes::ProductShape;
use crate::__private::{Part, contiguity, taped};
use crate::{Buffer, Error, MatrixTypes, Pod, Result, Shaped, ShapedMut, Workgroups};
use crate::{bf16, define_epilogue, f16};

/// A factor is copied to aligned rows first if each of its elements goes into this many sums.
const REUSE_WORTH_A_COPY: usize = 256;
/// The bytes that those rows are a multiple of.
const ALIGNMENT: usize = 16;

/// `f32`, [`f16`](crate::f16), [`bf16`] or `i8`: the elements of the factors of a product.
#[diagnostic::on_unimplemented(message = "`{Self}` is not `f32`, `f16`, `bf16` or `i8`")]
pub trait Factor: PadElement + Sealed {}

pub trait Sealed {
    /// What a matrix unit must have to multiply it.
    const UNIT: MatrixTypes;
    /// The way back through its product, if it is a float.
    const BACKWARD: Option<Rule>;
}

/// A [`Factor`] whose products [`matmul`] can store as `U`: floats as their own type or as `f32`, and
/// `i8` as `i32`.
#[diagnostic::on_unimplemented(
    message = "`matmul` does not store a product of `{Self}` as `{U}`",
    note = "it stores `f32`, `f16` and `bf16` as their own type or as `f32`, and `i8` as `i32`; for another result of those, write an epilogue with `define_epilogue!`"
)]
pub trait FactorOf<U>: Factor {
    #[doc(hidden)]
    fn __unchanged() -> impl Epilogue<Self, U>;
}

/// What [`matmul_fused`] does to each sum of `T`s, to store it as a `U`. [`define_epilogue!`] makes one.
pub trait Epilogue<T, U = T> {
    #[doc(hidden)]
    fn __multiply(self, pass: MatmulPass<'_, T, U>) -> Result<()>;
}

/// One dispatch of an epilogue's kernel. A factor may be padded with zeros.
#[allow(missing_docs, reason = "each is the kernel's parameter of that name")]
pub struct MatmulPass<'a, T, U> {
    pub a: Shaped<'a, T, 4>,
    pub b: Shaped<'a, T, 4>,
    pub c: ShapedMut<'a, U, 4>,
    pub shape: ProductShape,
    pub is_turned: bool,
}

impl<T, U> MatmulPass<'_, T, U> {
    /// How many there are along each axis.
    pub fn workgroups(&self) -> [usize; 3] {
        workgroups(self.c.shape(), [self.shape.height, self.shape.width])
    }
}

fn workgroups(
    [outers, inners, rows, columns]: [usize; 4],
    [height, width]: [u32; 2],
) -> [usize; 3] {
    [
        columns.div_ceil(width as usize),
        rows.div_ceil(height as usize),
        outers.saturating_mul(inners),
    ]
}

macro_rules! factors {
    ($($factor:ty: $unit:expr, $backward:expr;)*) => {$(
        impl Factor for $factor {}

        impl Sealed for $factor {
            const UNIT: MatrixTypes = $unit;
            const BACKWARD: Option<Rule> = $backward;
        }
    )*};
}

factors! {
    f32: MatrixTypes::empty(), Some(of_matmul::<f32>);
    f16: MatrixTypes::HALF, Some(of_matmul::<f16>);
    bf16: MatrixTypes::BFLOAT16, Some(of_matmul::<bf16>);
    i8: MatrixTypes::INT8, None;
}

macro_rules! products {
    ($($factor:ty => $product:ty, $element:tt $result:tt;)*) => {$(
        const _: () = {
            define_epilogue! {
                struct Unchanged for $factor => $product;
                $element $result
                (lambda (sum row column) sum)
            }

            impl FactorOf<$product> for $factor {
                fn __unchanged() -> impl Epilogue<Self, $product> {
                    Unchanged
                }
            }
        };
    )*};
}

products! {
    f32 => f32, (:element :float) (:result :float);
    f16 => f16, (:element :half) (:result :half);
    f16 => f32, (:element :half) (:result :float);
    bf16 => bf16, (:element :bfloat16) (:result :bfloat16);
    bf16 => f32, (:element :bfloat16) (:result :float);
    i8 => i32, (:element :int8) (:result :int);
}

/// Sets `c` to the product of the matrices `a` and `b`, summed in 32 bits.
///
/// Their last two axes are `[m, k]`, `[k, n]` and `[m, n]`. Up to two axes before those count a batch of
/// products, and are the same in all three. Any view will do, such as a
/// [transposed](Shaped::transposed) or a [broadcast](Shaped::broadcast) one.
pub fn matmul<T: FactorOf<U>, U: Pod, const N: usize>(
    a: Shaped<T, N>,
    b: Shaped<T, N>,
    c: ShapedMut<U, N>,
) -> Result<()> {
    let parts = [Part::new("a", &a), Part::new("b", &b), Part::new("c", &c.as_shaped())];
    let forward = || multiply("matmul", [a, b], c, T::__unchanged());
    match T::BACKWARD {
        Some(backward) => taped("matmul", &parts, backward, forward),
        None => forward(),
    }
}

/// As [`matmul`], with each sum put through `epilogue` before it is stored.
pub fn matmul_fused<T: Factor, U: Pod, const N: usize>(
    a: Shaped<T, N>,
    b: Shaped<T, N>,
    c: ShapedMut<U, N>,
    epilogue: impl Epilogue<T, U>,
) -> Result<()> {
    multiply("matmul_fused", [a, b], c, epilogue)
}

fn multiply<T: Factor, U: Pod, const N: usize>(
    call: &str,
    [a, b]: [Shaped<T, N>; 2],
    c: ShapedMut<U, N>,
    epilogue: impl Epilogue<T, U>,
) -> Result<()> {
    const { assert!(2 <= N && N <= 4, "a product takes views of 2 to 4 axes") };
    check::devices(call, ("c", c.device()), ("a", a.device()))?;
    check::devices(call, ("c", c.device()), ("b", b.device()))?;
    check_shapes(call, [&a.shape(), &b.shape(), &c.shape()])?;
    if c.shape().contains(&0) {
        return Ok(());
    }
    let (mut a, mut b, mut c) = (with_four_axes(a)?, with_four_axes(b)?, c.with_axes::<4>());
    // The kernel has forms for one row and not for one column, and stores rows best.
    let [_, _, rows, columns] = c.shape();
    let is_turned = rows > 1 && (columns == 1 || contiguity(&c.as_shaped()).axis == Some(2));
    if is_turned {
        (a, b, c) = (b.transposed(), a.transposed(), c.transposed());
    }
    let [outers, inners, rows, columns] = c.shape();
    let (info, sizes) = (c.device().info(), [outers * inners, rows, columns, a.shape()[3]]);
    let shape = ProductShape::new::<T>(info, T::UNIT, sizes, contiguity(&b).axis == Some(2));
    let (mut a_copy, mut b_copy) = (None, None);
    let a = if columns >= REUSE_WORTH_A_COPY && rows > 1 { aligned(a, &mut a_copy)? } else { a };
    let b = if rows >= REUSE_WORTH_A_COPY { aligned(b, &mut b_copy)? } else { b };
    epilogue.__multiply(MatmulPass { a, b, c, shape, is_turned })
}

fn check_shapes(call: &str, [a, b, c]: [&[usize]; 3]) -> Result<()> {
    let batch = a.len() - 2;
    let why = if a[..batch] != b[..batch] {
        "their batches to have one shape. `broadcast` repeats a matrix".into()
    } else if a[batch + 1] != b[batch] {
        "`a` to have as many columns as `b` has rows".into()
    } else {
        let needed = [&a[..=batch], &b[batch + 1..]].concat();
        if c == needed {
            return Ok(());
        }
        format!("`c` to have the shape {needed:?}, but it has the shape {c:?}")
    };
    Err(Error::invalid(format!(
        "`{call}` was given factors of the shapes {a:?} and {b:?}, and needs {why}"
    )))
}

/// `view` with first axes of length 1 added.
pub(super) fn with_four_axes<T, const N: usize>(
    view: Shaped<'_, T, N>,
) -> Result<Shaped<'_, T, 4>> {
    let mut shape = [1; 4];
    shape[4 - N..].copy_from_slice(&view.shape());
    view.broadcast(shape)
}

/// `factor`, or a `copy` of it whose lines are aligned and are filled out with zeros.
fn aligned<'a, T: Factor>(
    factor: Shaped<'a, T, 4>,
    copy: &'a mut Option<Buffer<T>>,
) -> Result<Shaped<'a, T, 4>> {
    let (device, lie) = (factor.device().clone(), contiguity(&factor));
    if lie.is_aligned && lie.axis >= Some(2) {
        return Ok(factor);
    }
    let turned =
        |view: Shaped<'a, T, 4>| if lie.axis == Some(2) { view.transposed() } else { view };
    let lines = turned(factor.clone());
    let mut whole = lines.shape();
    // A matrix that is repeated is copied once.
    let distinct = |axis: usize| {
        0..if axis < 2 && lines.strides()[axis] == 0 { whole[axis].min(1) } else { whole[axis] }
    };
    let input = lines.clone().window(std::array::from_fn(distinct))?;
    let mut shape = input.shape();
    shape[3] = shape[3].next_multiple_of(ALIGNMENT / size_of::<T>());
    whole[3] = shape[3];
    let count = shape.iter().try_fold(1usize, |count, length| count.checked_mul(*length));
    let fits = |count: &usize| {
        *count as u64 <= device.info().limits.max_binding_bytes / size_of::<T>() as u64
    };
    let Some(count) = count.filter(fits) else { return Ok(factor) };
    let ProductShape { invocations, height, width, .. } = ProductShape::for_copying(device.info());
    let copy = copy.insert(device.scratch(count)?);
    let kernel = Pad { input, output: copy.shaped_mut(shape)?, invocations, height, width };
    device.dispatch(Workgroups(workgroups(shape, [height, width])), kernel)?;
    Ok(turned(copy.shaped(shape)?.broadcast(whole)?))
}
