//! Coarsened dispatches give what plain ones do, and only the right shaders are coarsened.

use crate::support::{GREEDY, Kernel, assert_same, on_every_device, with_passes_off_and_on};
use clsl::{Covering, Invocations, define_shader};
use clsl_ir::passes::Appetite;

const WIDTH: usize = 32;

fn kernel(shared: &str, body: &str) -> Kernel {
    Kernel::new(&format!(
        "(define-shader plain (:compute :workgroup-size ({WIDTH}) :enable (:int64-atomics))
             (&uniform (input (:array :uint) :storage :read) (output (:array :uint) :storage :read-write)
              {shared})
           (let ((i (x (global-invocation-id))) (local (local-invocation-index))) {body}))"
    ))
}

/// Runs a shader on several lengths of input, and on an output of nines, as `expect` changes them.
#[track_caller]
fn check(shared: &str, body: &str, expect: impl Fn(&[u32], &mut [u32])) {
    let kernel = kernel(shared, body);
    assert!(GREEDY.coarsening(kernel.program(), &[]).is_some(), "{body} is not coarsened");
    for length in [3 * WIDTH, 11 * WIDTH - 5, 43 * WIDTH + 1] {
        let mut random = fastrand::Rng::with_seed(length as u64);
        let input = Vec::from_iter((0..length).map(|_| random.u32(..)));
        let nines = vec![9; length];
        let mut expected = nines.clone();
        expect(&input, &mut expected);
        on_every_device(|device| {
            with_passes_off_and_on(device, || {
                assert_same(
                    &kernel.run_on(device, length.div_ceil(WIDTH), &input, &nines)?,
                    &expected,
                );
                Ok(())
            })
        });
    }
}

fn sum(numbers: &[u32]) -> u32 {
    numbers.iter().fold(0, |sum, number| sum.wrapping_add(*number))
}

#[test]
fn a_histogram_by_way_of_shared_counts() {
    let body = "(when (< i (length input)) (atomic-incf (aref counts (logand (aref input i) 15))))
                (barrier)
                (when (< local 16) (atomic-incf (aref output local) (aref counts local)))";
    check("&shared (counts (:array :uint 16))", body, |input, output| {
        input.iter().for_each(|number| output[*number as usize % 16] += 1)
    });
}

#[test]
fn tallies_of_every_kind_side_by_side_in_one_buffer() {
    let body = "(when (>= i (length input)) (return-from plain))
                (let ((number (aref input i)))
                  (atomic-incf (aref output 0) number)
                  (when (oddp number) (atomic-decf (aref output 0) 3))
                  (atomic-max (aref output 1) number)
                  (atomic-min (aref output 2) (logior number 4))
                  (atomic-logand (aref output 3) (logior number 1))
                  (atomic-logior (aref output 4) (ash number -4))
                  (atomic-logxor (aref output 5) number)
                  (atomic-incf (aref output 100000)))";
    check("", body, |input, output| {
        for &number in input {
            output[0] = output[0].wrapping_add(number).wrapping_sub(3 * (number % 2));
            output[1] = output[1].max(number);
            output[2] = output[2].min(number | 4);
            output[3] &= number | 1;
            output[4] |= number >> 4;
            output[5] ^= number;
        }
    });
}

#[test]
fn a_tally_that_its_own_invocation_reads_back_is_not_delayed() {
    let body = "(atomic-logior (aref output 0) 16)
                (when (and (plusp i) (logtest (atomic-load (aref output 0)) 16))
                  (setf (aref output i) 1))";
    check("", body, |_, output| {
        output.fill(1);
        output[0] = 9 | 16;
    });
}

#[test]
fn a_tree_in_shared_memory_with_barriers_in_a_loop() {
    let body = "(setf (aref sums local) (aref input i))
                (barrier)
                (do ((half 16 (ash half -1))) ((zerop half))
                  (when (< local half) (incf (aref sums local) (aref sums (+ local half))))
                  (barrier))
                (when (zerop local) (setf (aref output (x (workgroup-id))) (aref sums 0)))";
    check("&shared (sums (:array :uint 32))", body, |input, output| {
        input.chunks(WIDTH).zip(output).for_each(|(numbers, total)| *total = sum(numbers))
    });
}

#[test]
fn workgroups_that_take_different_barriers_and_leave_early() {
    let body = "(when (= (mod (x (workgroup-id)) 4) 1) (return-from plain))
                (dotimes (turn (mod (x (workgroup-id)) 3))
                  (atomic-incf total (aref input i))
                  (barrier))
                (setf (aref output i) (+ total (x (num-workgroups))))";
    check("&shared (total :uint)", body, |input, output| {
        let count = input.len().div_ceil(WIDTH) as u32;
        for (id, (numbers, own)) in (0u32..).zip(input.chunks(WIDTH).zip(output.chunks_mut(WIDTH)))
        {
            if id % 4 != 1 {
                own.fill(sum(numbers).wrapping_mul(id % 3).wrapping_add(count));
            }
        }
    });
}

#[test]
fn a_load_does_not_pass_its_own_invocations_store() {
    let body = "(incf (aref output i) (aref input i))
                (when (oddp (aref input i)) (setf (aref output i) (* 3 (aref output i))))";
    check("", body, |input, output| {
        for (number, own) in input.iter().zip(output) {
            *own = own.wrapping_add(*number).wrapping_mul(1 + 2 * (number % 2));
        }
    });
}

define_shader! {
    number-cells (:compute :workgroup-size (4 2))
        (&uniform (cells (:array :uint) :storage :read-write) (count :uint :storage :read-write))
      (let ((id (global-invocation-id)) (size (invocation-count)))
        (incf (aref cells (+ (x id) (* (x size) (+ (y id) (* (y size) (z id))))))
              (+ (x id) (* 100 (y id)) (* 10000 (z id))))
        (atomic-incf count))
}

#[test]
fn exact_counts_in_three_axes_on_a_view_with_an_offset() {
    let [width, height, depth] = [45, 5, 2];
    let cell = |at: usize| at % width + 100 * (at / width % height) + 10000 * (at / width / height);
    let expected = Vec::from_iter((0..width * height * depth).map(|at| cell(at) as u32));
    on_every_device(|device| {
        with_passes_off_and_on(device, || {
            let (mut all, mut count) = (device.zeros(expected.len() + 1)?, device.zeros(1)?);
            let shader = NumberCells { cells: &mut all.slice_mut(1..)?, count: &mut count };
            device.dispatch(Invocations([width, height, depth]), shader)?;
            assert_same(&all.read()?[1..], &expected);
            assert_eq!(count.read()?, [expected.len() as u32]);
            Ok(())
        })
    });
}

define_shader! {
    wide-extremes (:compute :enable (:int64-atomics))
        (&uniform (least :int64 :storage :read-write) (total :uint64 :storage :read-write))
      (let ((i (x (global-invocation-id))))
        (atomic-min least (* (int64 i) -5000000000))
        (atomic-incf total (ash (uint64 i) 20)))
}

/// On a GPU, this is large enough to be coarsened unasked.
#[test]
fn wide_tallies_in_a_large_dispatch() {
    on_every_device(|device| {
        let count: u64 = if device.info().kind.is_gpu() { 5_000_000 } else { 1024 };
        let run = || {
            let (mut least, mut total) = (device.zeros(1)?, device.zeros(1)?);
            let shader = WideExtremes { least: &mut least, total: &mut total };
            device.dispatch(Covering(count as usize), shader)?;
            assert_eq!(least.read()?, [(count as i64 - 1) * -5_000_000_000]);
            assert_eq!(total.read()?, [(count * (count - 1) / 2) << 20]);
            Ok(())
        };
        run()?;
        with_passes_off_and_on(device, run)
    });
}

#[test]
fn a_shader_that_can_wait_or_that_orders_is_left_alone() {
    for (shared, body) in [
        (
            "",
            "(loop until (= (atomic-load (aref output 0)) (x (workgroup-id)))) (atomic-incf (aref output 0))",
        ),
        (
            "&shared (lock :uint)",
            "(loop until (zerop (atomic-exchange lock 1))) (atomic-store lock 0)",
        ),
        ("", "(setf (aref output (1+ i)) 1) (atomic-incf (aref output 0) 1 :order :release)"),
        ("", "(setf (aref output (1+ i)) 1) (memory-barrier-buffer)"),
    ] {
        assert_eq!(GREEDY.coarsening(kernel(shared, body).program(), &[]), None, "{body}");
    }
}

#[test]
fn a_gpu_coarsens_only_light_shaders_in_large_dispatches() {
    let gpu = Appetite::of_gpu(Some(100));
    let copies = |body| gpu.coarsening(kernel("", body).program(), &[]).map(|it| it.copies);
    assert_eq!(copies("(setf (aref output i) (aref input i))"), Some(8));
    assert_eq!(copies("(incf (aref output i) (aref input i))"), Some(4));
    assert_eq!(copies("(setf (vref output (* 4 i) 4) (vref input (* 4 i) 4))"), None);
    assert_eq!(copies("(setf (aref output i) (loop for k below local sum (aref input k)))"), None);
    assert!(gpu.wants([1 << 16, 1, 1], [64, 1, 1]) && !gpu.wants([1 << 10, 1, 1], [64, 1, 1]));
}
