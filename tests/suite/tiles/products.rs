use super::kernels::{InTurn, Product, ProductElement, Walk};
use super::{Element, Lie::*, Matrix, on_every_layout, values};
use crate::support::*;
use clsl::{Error, MatrixTypes, Shader, Workgroups, bf16, f16};
use clsl_ir::passes::{self, TileRoom};
use clsl_ir::{Contiguity, Op};

/// The invocations, and a tile's height, width and depth.
type Shape = [u32; 4];

fn multiplies<T: Element + ProductElement>(cases: &[(Shape, [usize; 3], [super::Lie; 3])]) {
    on_every_layout(|device| {
        for &(shape @ [invocations, height, width, depth], [rows, terms, columns], lies) in cases {
            println!("{shape:?} for {rows} x {terms} x {columns}, {lies:?}");
            let (left, right) =
                (Matrix::random([rows, terms], 1), Matrix::random([terms, columns], 2));
            let (a, b) = (left.store::<T>(device, lies[0])?, right.store(device, lies[1])?);
            let mut c = Matrix::random([rows, columns], 3).store(device, lies[2])?;
            let (a, b) = (a.view()?, b.view()?);
            let kernel = Product { a, b, c: c.view_mut()?, invocations, height, width, depth };
            device.dispatch(
                Workgroups([columns.div_ceil(width as usize), rows.div_ceil(height as usize)]),
                kernel,
            )?;
            c.assert_is(&left.times(&right))?;
        }
        Ok(())
    });
}

#[test]
fn halves_multiply_however_they_lie_and_wherever_the_edges_fall() {
    multiplies::<f16>(&[
        ([64, 32, 32, 16], [72, 40, 56], [ByRows; 3]),
        ([64, 16, 32, 32], [24, 80, 40], [ByColumns; 3]),
        ([96, 32, 16, 16], [33, 35, 17], [Framed; 3]),
    ]);
}

#[test]
fn each_type_of_factor_multiplies() {
    let cases = [
        ([64, 32, 16, 32], [48, 80, 32], [ByRows, ByColumns, ByRows]),
        ([32, 16, 16, 32], [19, 37, 20], [ByColumns, Framed, ByRows]),
    ];
    multiplies::<i8>(&cases);
    multiplies::<bf16>(&cases);
    multiplies::<f32>(&cases);
}

#[test]
fn a_tile_may_have_any_shape_and_a_workgroup_any_size() {
    multiplies::<f32>(&[
        ([7, 5, 11, 3], [12, 10, 23], [ByRows; 3]),
        ([64, 1, 12, 1], [2, 3, 24], [ByRows, ByRows, ByColumns]),
        ([1, 4, 1, 9], [8, 0, 2], [ByColumns; 3]),
        // Its factors take more shared memory than a device has, so they go through it in slices.
        ([64, 16, 16, 512], [16, 520, 16], [ByRows; 3]),
    ]);
}

#[test]
fn floats_are_not_narrowed_and_sums_have_32_bits() {
    on_every_layout(|device| {
        let [invocations, height, width, depth] = [32, 16, 16, 16];
        let mut c = device.zeros(1)?;
        let (a, b) = (device.upload(&[1.0 + f32::EPSILON])?, device.upload(&[4096.0])?);
        let (a, b) = (a.shaped([1, 1])?, b.shaped([1, 1])?);
        device.dispatch(
            Workgroups(1),
            Product { a, b, c: c.shaped_mut([1, 1])?, invocations, height, width, depth },
        )?;
        assert_eq!(c.read()?, [4096.0 + 4096.0 * f32::EPSILON]);

        let halves = device.upload(&[f16::from_f32(1023.0); 16])?;
        let (a, b) = (halves.shaped([1, 16])?, halves.shaped([16, 1])?);
        device.dispatch(
            Workgroups(1),
            Product { a, b, c: c.shaped_mut([1, 1])?, invocations, height, width, depth },
        )?;
        assert_eq!(c.read()?, [16.0 * 1023.0 * 1023.0]);
        Ok(())
    });
}

#[test]
fn a_loop_gives_the_same_sums_whether_or_not_it_can_be_foreseen() {
    let matrices = Vec::from_iter((0..4).map(|seed| Matrix::random([16, 16], seed)));
    let all = Matrix::new([64, 16], |row, column| matrices[row / 16].at(row % 16, column));
    let sum_of = |taken: &[usize]| {
        let total = Matrix::new([16, 16], |row, column| {
            taken.iter().map(|&it| all.at(16 * it + row, column)).sum()
        });
        matrices[0].times(&total).numbers
    };
    on_every_layout(|device| {
        let (a, order, mut c) =
            (all.upload(device)?, device.upload(&[3, 0, 9, 3, 1])?, device.zeros::<f32>(1024)?);
        let walks: [(u32, [&[usize]; 3]); 2] =
            [(0, [&[]; 3]), (5, [&[4, 2, 0], &[3, 0, 9, 3, 1], &[0, 0, 1]])];
        for (turns, [down, ordered, nested]) in walks {
            let (a, sums) = (a.shaped([4, 16, 16])?, c.shaped_mut([4, 16, 16])?);
            device.dispatch(Workgroups(1), Walk { a, order: &order, c: sums, turns })?;
            assert_same(&values(&c)?, &[&[0, 1, 2, 3], down, ordered, nested].map(sum_of).concat());
        }
        Ok(())
    });
}

#[test]
fn a_workgroup_sees_its_own_accesses_in_order() {
    let factor = Matrix::random([16, 16], 5);
    let square = factor.times(&factor);
    let mut expected =
        Matrix::new([16, 16], |row, column| if row < 4 { (16 * row + column) as f64 } else { 0.0 });
    for _ in 0..2 {
        expected =
            Matrix::new([16, 16], |row, column| square.at(column, row) + expected.at(column, row));
    }
    (0..64).for_each(|i| expected.numbers[i % 16 * 16 + i / 16] += (63 - i) as f64);
    on_every_layout(|device| {
        let (a, mut c, mut count) =
            (factor.upload(device)?, device.zeros::<f32>(256)?, device.zeros(1)?);
        let kernel =
            InTurn { a: a.shaped([16, 16])?, c: c.shaped_mut([16, 16])?, count: &mut count };
        device.dispatch(Workgroups(1), kernel)?;
        assert_same(&values(&c)?, &expected.numbers);
        assert_eq!(count.read()?, [64]);
        Ok(())
    });
}

#[test]
fn a_shape_that_cannot_be_laid_out_is_an_error_that_changes_nothing() {
    on_every_device(|device| {
        let (a, mut c) = (device.upload(&[2.0f32])?, device.upload(&[7.0])?);
        for ([invocations, height, width], words) in [
            ([64, 0, 16], "a tile is 0 x 16"),
            ([64, 1 << 16, 1 << 16], "at most 65536 along an axis"),
            ([1, 1024, 1024], "max_"),
            ([0, 16, 16], "no axis may be 0"),
        ] {
            let (a, b, c) = (a.shaped([1, 1])?, a.shaped([1, 1])?, c.shaped_mut([1, 1])?);
            let outcome = device.dispatch(
                Workgroups(1),
                Product { a, b, c, invocations, height, width, depth: 16 },
            );
            let Err(error @ (Error::Constants { .. } | Error::Limit { .. })) = outcome else {
                panic!("{outcome:?}")
            };
            assert!(error.to_string().contains(words), "{error}");
        }
        assert_eq!(c.read()?, [7.0]);
        Ok(())
    });
}

/// Without this, the other tests would pass on a device whose units were never used.
#[test]
fn a_device_with_matrix_units_multiplies_by_them() {
    let mut has_units = false;
    let wanted = |info: &clsl::DeviceInfo| info.matrix_types.contains(MatrixTypes::HALF);
    on_devices(wanted, |device| {
        let (program, target) =
            (Product::<f16>::__program().get().unwrap(), clsl::__private::retarget(device, |_| ()));
        let (constants, room) = (
            [(0, 64), (1, 32), (2, 32), (3, 16)],
            TileRoom { shared_bytes: 32 << 10, is_gpu: false, unrolls: true },
        );
        let fitted =
            passes::fitted(program, &constants, &[Contiguity::default(); 3], (&target, room));
        let function = fitted.unwrap().unwrap().function.unwrap();
        assert!(
            function.any(|it| it.op == Op::FragmentMultiply)
                && !function.any(|it| it.op == Op::FMulAdd)
        );
        has_units = true;
        Ok(())
    });
    assert!(has_units || setting("CLSL_TEST_MATRIX_UNITS", 0) == 0, "no device has matrix units");
    if !has_units {
        announce("left out: tiles on matrix units, which no device here has");
    }
}
