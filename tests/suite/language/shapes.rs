//! Buffers whose shapes Rust gives, against `ndarray`'s views of the same elements.

use crate::support::{on_every_device, with_passes_off_and_on};
use clsl::{Covering, Device, Invocations, Result, Shader, Shaped, Workgroups, define_library};
use ndarray::{Array, Array2, Array3, s};
use shaped::*;

define_library! {
    shaped
    (define-shader add (:compute :workgroup-size (4 4 2) :prove (:race-free))
        (&uniform (a (:array :int (depth rows columns)) :storage :read)
                  (b (:array :int (depth rows columns)) :storage :read)
                  (sum (:array :int (depth rows columns)) :storage :read-write))
      (let* ((id (global-invocation-id)) (k (z id)) (row (y id)) (column (x id)))
        (setf (aref sum k row column) (+ (aref a k row column) (aref b k row column)))))

    (defun inner-product ((a (:array :int (n))) (b (:array :int (n))))
      (loop for k below n sum (* (aref a k) (aref b k))))

    (define-shader product (:compute :workgroup-size (4 4))
        (&uniform (a (:array :int (rows inner)) :storage :read)
                  (b (:array :int (columns inner)) :storage :read)
                  (c (:array :int (rows columns)) :storage :read-write))
      (let ((row (y (global-invocation-id))) (column (x (global-invocation-id))))
        (setf (aref c row column) (inner-product (aref a row) (aref b column)))))

    (define-shader probe (:compute :workgroup-size (1))
        (&uniform (grid (:array :int (* *)) :storage :read-write)
                  (points (:array :int (count 2)) :storage :read)
                  (seen (:array :int) :storage :read-write))
      (dotimes (k count)
        (barrier)
        (let ((point (aref points k)))
          (setf (aref seen k) (aref grid (aref point 0) (aref point 1))
                (aref grid (aref point 0) (aref point 1)) -1)))
      (setf (vref seen count 4) (vref grid 1 1 4)
            (aref seen (+ count 4)) (int (+ (* 100 (array-dimension grid 0)) (length grid)))))

    (define-shader corner (:compute :workgroup-size (1))
        (&uniform (all (:array :int (* * * * * *)) :storage :read) (line (:array :int *) :storage :read-write))
      (setf (aref line 1) (aref all 1 0 1 0 1 1)))
}

fn numbered(shape: [usize; 3]) -> Array3<i32> {
    Array::from_shape_fn(shape, |(k, row, column)| (100 * k + 10 * row + column) as i32)
}

fn added(device: &Device, a: Shaped<i32, 3>, b: Shaped<i32, 3>) -> Result<Array3<i32>> {
    let shape @ [depth, rows, columns] = a.shape();
    let mut sum = device.zeros(depth * rows * columns)?;
    device.dispatch(Covering([columns, rows, depth]), Add { a, b, sum: sum.shaped_mut(shape)? })?;
    sum.shaped(shape)?.to_array()
}

#[test]
fn views_are_permuted_cut_and_broadcast() {
    let (cube, line) = (numbered([3, 5, 7]), numbered([1, 1, 3]));
    on_every_device(|device| {
        let (cubes, lines) = (device.upload_array(&cube)?, device.upload_array(&line)?);
        let whole = cubes.shaped([3, 5, 7])?;
        assert_eq!(added(device, whole.clone(), whole.clone())?, &cube * 2);

        let view = whole.clone().window([0..3, 1..4, 2..7])?.permuted([2, 0, 1])?.transposed();
        let expected = cube.slice(s![.., 1..4, 2..]).permuted_axes([2, 1, 0]);
        assert_eq!(view.to_array()?, expected);
        assert_eq!(pollster::block_on(view.read_async())?, device.upload_array(&expected)?.read()?);
        assert_eq!(
            added(device, view, lines.shaped([3])?.broadcast([5, 3, 3])?)?,
            &expected + &line
        );

        let (last, none) =
            (whole.clone().window([2..3, 0..5, 0..7])?, whole.window([0..3, 5..5, 0..7])?);
        assert_eq!(last.as_slice().map(|it| it.len()), Some(35));
        assert_eq!(added(device, last.clone(), last)?, &cube.slice(s![2.., .., ..]) * 2);
        assert_eq!(added(device, none.clone(), none)?.len(), 0);
        Ok(())
    });
}

#[test]
fn rows_pass_to_a_function_and_a_window_is_written_alone() {
    let a = Array2::from_shape_fn([5, 9], |(row, k)| (row * k) as i32 - 7);
    let b = Array2::from_shape_fn([9, 6], |(k, column)| (3 * k + column) as i32);
    let mut expected = Array2::from_elem([8, 7], -1);
    expected.slice_mut(s![1..7, 2..]).assign(&a.dot(&b).t());
    on_every_device(|device| {
        with_passes_off_and_on(device, || {
            let (a, b, mut all) =
                (device.upload_array(&a)?, device.upload_array(&b)?, device.upload(&[-1; 56])?);
            let c = all.shaped_mut([8, 7])?.window([1..7, 2..7])?.transposed();
            let (a, b) = (a.shaped([5, 9])?, b.shaped([9, 6])?.transposed());
            device.dispatch(Covering([6, 5]), Product { a, b, c })?;
            assert_eq!(all.shaped([8, 7])?.to_array()?, expected);
            Ok(())
        })
    });
}

#[test]
fn each_axis_is_checked_on_its_own() {
    on_every_device(|device| {
        let points = device.upload(&[0, 4, 1, -1, 3, 0, 2, 3])?;
        for is_transposed in [false, true] {
            let (mut cells, mut seen) = (device.upload(&Vec::from_iter(1..=12))?, device.zeros(9)?);
            let (grid, row) = match is_transposed {
                true => (cells.shaped_mut([4, 3])?.transposed(), [5, 8, 11, 0]),
                false => (cells.shaped_mut([3, 4])?, [6, 7, 8, 0]),
            };
            device.dispatch(
                Workgroups(1),
                Probe { grid, points: points.shaped([4, 2])?, seen: &mut seen },
            )?;
            assert_eq!(seen.read()?, [&[0, 0, 0, 12], &row[..], &[312]].concat());
            assert_eq!(cells.read()?, Vec::from_iter((1..12).chain([-1])));
        }
        let (all, mut lines) = (device.upload(&Vec::from_iter(0..64))?, device.zeros(3)?);
        let line = lines.shaped_mut([3])?.window(std::array::from_fn(|_| 1..3))?;
        device.dispatch(
            Invocations(1),
            Corner { all: all.shaped([2; 6])?.permuted([5, 4, 3, 2, 1, 0])?, line },
        )?;
        assert_eq!(lines.read()?, [0, 0, 0b110101]);
        Ok(())
    });
}

#[track_caller]
fn assert_refused<T>(outcome: Result<T>, words: &str) {
    let message = outcome.err().expect("it is refused").to_string();
    assert!(message.contains(words), "{message}");
}

#[test]
fn shapes_that_do_not_fit_are_refused_and_change_nothing() {
    on_every_device(|device| {
        let (six, mut four, mut seen) =
            (device.upload(&[1; 6])?, device.upload(&[7; 4])?, device.zeros(9)?);
        assert_refused(
            six.shaped([2, 2]),
            "a buffer of 6 elements cannot have the shape [2, 2], which has 4",
        );
        assert_refused(six.shaped([usize::MAX, 2]), "more than a `usize` counts");
        assert_refused(six.shaped([2, 3])?.permuted([1, 1]), "each axis from 0 to 1 once");
        assert_refused(
            six.shaped([2, 3])?.window([0..2, 1..4]),
            "[0..2, 1..4] is not a window within the shape [2, 3]",
        );
        assert_refused(
            six.shaped([2, 3])?.broadcast([2, 2, 6]),
            "an axis of length 3 would have length 6",
        );

        let (a, b) = (six.shaped([2, 3])?, six.shaped([3, 2])?.window([0..2, 0..2])?);
        assert_refused(
            device.dispatch(Covering([2, 2]), Product { a, b, c: four.shaped_mut([2, 2])? }),
            "disagree on the axis `inner`: it is 3 in `a`, whose shape is [2, 3], and 2 in `b`, whose shape is [2, 2]",
        );
        let (grid, points) = (four.shaped_mut([2, 2])?, six.shaped([2, 3])?);
        assert_refused(
            device.dispatch(Workgroups(1), Probe { grid, points, seen: &mut seen }),
            "binding `points` of shader `probe` has the shape [2, 3], but its axis 1 must have length 2",
        );
        let (grid, points) = (four.shaped_mut([2, 2])?, six.shaped([3, 2])?.window([0..1, 0..2])?);
        let probe = Probe { grid, points: points.broadcast([1 << 31, 2])?, seen: &mut seen };
        assert_refused(device.dispatch(Workgroups(1), probe), "a length is a :uint");
        assert_eq!(four.read()?, [7; 4]);
        Ok(())
    });
}

#[test]
fn the_uniform_bytes_have_each_length_once_and_then_the_strides() -> Result<()> {
    let device = Device::host()?;
    let (a, b, mut c) = (device.zeros(6)?, device.zeros(12)?, device.zeros(8)?);
    let (a, b, c) = (a.shaped([2, 3])?, b.shaped([3, 4])?.transposed(), c.shaped_mut([2, 4])?);
    let words: Vec<u32> = bytemuck::pod_collect_to_vec(&Product { a, b, c }.uniform_bytes());
    assert_eq!(words, [2, 3, 3, 1, 4, 1, 4, 4, 1]);
    Ok(())
}
