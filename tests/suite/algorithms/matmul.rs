use crate::support::*;
use crate::tiles::{Element, Lie, Lie::*, Matrix, on_every_layout, values};
use clsl::algorithms::{FactorOf, define_epilogue, matmul, matmul_fused};
use clsl::{Device, Result, Shaped, Slice, bf16, f16};

fn multiplies<T: Element + FactorOf<U>, U: Element>(
    device: &Device,
    [rows, terms, columns]: [usize; 3],
    lies: [Lie; 3],
) -> Result<()> {
    println!("{rows} x {terms} x {columns} of {}, {lies:?}", std::any::type_name::<T>());
    let (left, right) = (Matrix::random([rows, terms], 1), Matrix::random([terms, columns], 2));
    let (a, b) = (left.store::<T>(device, lies[0])?, right.store(device, lies[1])?);
    let mut c = Matrix::random([rows, columns], 3).store::<U>(device, lies[2])?;
    matmul(a.view()?, b.view()?, c.view_mut()?)?;
    c.assert_is(&left.times(&right))
}

#[test]
fn each_type_multiplies_into_each_that_it_can() {
    let (sizes, lies) = ([40, 48, 48], [ByRows; 3]);
    on_every_device(|device| multiplies::<f32, f32>(device, sizes, lies));
    on_every_device(|device| multiplies::<f16, f32>(device, sizes, lies));
    on_every_layout(|device| multiplies::<f16, f16>(device, sizes, lies));
    on_every_device(|device| {
        multiplies::<bf16, bf16>(device, sizes, lies)
            .and(multiplies::<bf16, f32>(device, sizes, lies))
    });
    on_every_device(|device| multiplies::<i8, i32>(device, sizes, lies));
}

#[test]
fn any_sizes_and_views_multiply() {
    on_every_device(|device| {
        for (sizes, lies) in [
            ([33, 31, 35], [ByColumns, ByRows, ByColumns]),
            ([5, 0, 3], [ByRows; 3]),
            ([0, 4, 3], [ByRows; 3]),
            // Each factor is used often enough to be copied to aligned lines first.
            ([257, 9, 258], [ByColumns, Framed, ByRows]),
        ] {
            multiplies::<f32, f32>(device, sizes, lies)?;
        }
        Ok(())
    });
}

#[test]
fn a_matrix_multiplies_a_vector_on_either_side() {
    on_every_device(|device| {
        multiplies::<f32, f32>(device, [1, 70, 37], [Framed, Framed, ByRows])?;
        multiplies::<f32, f32>(device, [1, 1, 1], [ByRows; 3])?;
        multiplies::<i8, i32>(device, [48, 160, 1], [ByColumns, ByRows, ByRows])?;
        multiplies::<f16, f16>(device, [37, 136, 1], [ByRows; 3])
    });
}

#[test]
fn a_batch_may_share_a_factor() {
    let (left, right) = (Matrix::random([6 * 5, 7], 1), Matrix::random([7, 9], 2));
    on_every_device(|device| {
        let (a, b, mut c) =
            (left.upload::<f32>(device)?, right.upload(device)?, device.zeros::<f32>(6 * 45)?);
        let shared = b.shaped([7, 9])?.broadcast([2, 3, 7, 9])?;
        matmul(a.shaped([2, 3, 5, 7])?, shared, c.shaped_mut([2, 3, 5, 9])?)?;
        assert_same(&values(&c)?, &left.times(&right).numbers);
        Ok(())
    });
}

define_epilogue! {
    struct Dequantize<'a> { scales: &'a Slice<f32>, offsets: Shaped<'a, f32, 2> } for i8 => f32;
    (:element :int8)
    (:result :float)
    (&uniform (scales (:array :float) :storage :read) (offsets (:array :float (* *)) :storage :read))
    (lambda (sum row column) (+ (* (float sum) (aref scales row)) (aref offsets row column)))
}

#[test]
fn an_epilogue_gets_each_sum_with_its_own_row_and_column() {
    let check = |device: &Device, [rows, terms, columns]: [usize; 3], lie| {
        let (left, right) = (Matrix::random([rows, terms], 1), Matrix::random([terms, columns], 2));
        let (scales, offsets) = (Matrix::random([rows, 1], 3), Matrix::random([rows, columns], 4));
        let (a, b, mut c) = (
            left.store(device, ByRows)?,
            right.store(device, ByRows)?,
            offsets.store(device, lie)?,
        );
        let (scaled, added) = (scales.upload(device)?, offsets.store(device, ByRows)?);
        matmul_fused(
            a.view()?,
            b.view()?,
            c.view_mut()?,
            Dequantize { scales: &scaled, offsets: added.view()? },
        )?;
        let sums = left.times(&right);
        c.assert_is(&Matrix::new(sums.shape, |row, column| {
            sums.at(row, column) * scales.at(row, 0) + offsets.at(row, column)
        }))
    };
    on_every_device(|device| {
        check(device, [35, 32, 20], ByRows)?;
        check(device, [35, 32, 20], ByColumns)?;
        check(device, [20, 32, 1], ByRows)
    });
    // It is never asked of an element that is not there.
    let strict = Device::host_with(clsl::HostOptions::checked().strict_ranges(true)).unwrap();
    check(&strict, [35, 32, 20], ByRows).and_then(|()| strict.finish()).unwrap();
}

#[test]
fn shapes_that_do_not_meet_are_refused() {
    let (device, other) = (Device::host().unwrap(), Device::host().unwrap());
    let (ones, mut c) =
        (device.upload(&[1.0f32; 12]).unwrap(), device.upload(&[7.0f32; 12]).unwrap());
    let mut refusal = |a: &Slice<f32>, shapes: [[usize; 3]; 3]| {
        let outcome =
            matmul(a.shaped(shapes[0])?, ones.shaped(shapes[1])?, c.shaped_mut(shapes[2])?);
        Ok::<_, clsl::Error>(outcome.unwrap_err().to_string())
    };
    for (shapes, words) in [
        (
            [[1, 3, 4], [1, 3, 4], [1, 3, 4]],
            "[1, 3, 4] and [1, 3, 4], and needs `a` to have as many columns",
        ),
        (
            [[1, 3, 4], [1, 4, 3], [1, 3, 4]],
            "`c` to have the shape [1, 3, 3], but it has the shape [1, 3, 4]",
        ),
        ([[2, 3, 2], [3, 2, 2], [2, 3, 2]], "their batches to have one shape"),
    ] {
        assert!(refusal(&ones, shapes).unwrap().contains(words), "{words}");
    }
    let elsewhere = other.upload(&[1.0; 12]).unwrap();
    assert!(refusal(&elsewhere, [[3, 2, 2]; 3]).unwrap().contains("on different devices"));
    assert_eq!(c.read().unwrap(), [7.0; 12]);
}
