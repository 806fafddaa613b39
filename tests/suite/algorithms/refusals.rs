//! Bad arguments give an error that names the cause, and change no buffer.

use super::{counting::Shifted, select::Below};
use crate::support::*;
use clsl::algorithms::*;
use clsl::{Buffer, Device, Result};

#[track_caller]
fn assert_refused<T>(outcome: Result<T>, message: &str) {
    let actual = outcome.err().expect("the call was accepted").to_string();
    assert!(actual.contains(message), "{actual}");
}

const LONG: [u32; 4] = [4, 3, 2, 1];
const SHORT: [u32; 3] = [7, 6, 5];
const ALL: Below = Below { limit: 9 };

/// Calls `refuse` on a buffer of four elements and one of three, and sees that both are unchanged.
fn check(refuse: impl Fn(&Device, &mut Buffer<u32>, &mut Buffer<u32>) -> Result<()>) {
    on_every_device(|device| {
        let (mut long, mut short) = (device.upload(&LONG)?, device.upload(&SHORT)?);
        refuse(device, &mut long, &mut short)?;
        assert_eq!((long.read()?, short.read()?), (LONG.into(), SHORT.into()));
        Ok(())
    });
}

#[test]
fn unequal_lengths() {
    check(|_, long, short| {
        let output = "`output` to have length 4, as `input` has, but it has length 3";
        assert_refused(inclusive_scan(long, short, Sum), output);
        assert_refused(exclusive_scan(short, long, Sum), "`output` to have length 3");
        assert_refused(reduce_into(long, short, Sum), "`output` to have length 1");
        assert_refused(sort_pairs(long, short), "`values` to have length 4, as `keys` has");
        assert_refused(BitonicSort::new(3).run(long), "`keys` to have length 3");
        assert_refused(BitonicSort::new(5).step(long), "`keys` to have length 5");
        let counting = CountingSort::new(Shifted { shift: 0 });
        assert_refused(counting.run(long, short), "`order` to have length 4");
        Ok(())
    });
}

#[test]
fn an_output_too_short_for_what_is_selected() {
    check(|device, long, short| {
        assert_refused(select(long, short, ALL), "keeps 4 elements, but `output` has length 3");
        assert_refused(select_into(long, short, &mut device.zeros(1)?, ALL), "length 4, or more");
        assert_refused(
            select_into(short, long, &mut device.zeros(0)?, ALL),
            "`count` to have length 1",
        );
        Ok(())
    });
}

#[test]
fn shapes_that_do_not_fit() {
    check(|device, long, short| {
        let (six, mut floats) = (device.upload(&[1f32; 6])?, long.cast_mut::<f32>()?);
        let (two, wide) = (six.slice(..2)?, || six.shaped([2, 3]));
        assert_refused(softmax(wide()?, floats.shaped_mut([2, 2])?), "[2, 3]");
        assert_refused(layer_norm(wide()?, &two, &two, 0.0, floats.shaped_mut([2, 2])?), "[2, 2]");
        assert_refused(layer_norm_in_place(floats.shaped_mut([2, 2])?, &two, &six, 0.0), "`bias`");
        assert_refused(
            top_k(wide()?, floats.shaped_mut([2, 2])?, short.shaped_mut([1, 3])?),
            "[1, 3]",
        );
        let (mut values, places) = (floats.slice_mut(..3)?, short.shaped_mut([3, 1])?);
        assert_refused(top_k(wide()?, values.shaped_mut([3, 1])?, places), "as many rows");
        assert_refused(argmax_rows(wide()?, short), "`indices` to have length 2");
        assert_refused(
            argmin_rows(six.slice(..0)?.shaped([3, 0])?, short),
            "rows with no elements",
        );
        let offsets = device.upload(&[0, 1, 2])?;
        assert_refused(segmented_reduce(long, &offsets, short, Sum), "`offsets` to have length 4");
        Ok(())
    });
}

#[test]
fn buffers_of_two_devices() {
    check(|_, long, _| {
        let (mut other, message) = (Device::host()?.upload(&LONG)?, "on different devices");
        assert_refused(inclusive_scan(&other, long, Sum), message);
        assert_refused(reduce_into(&other, &mut *long.slice_mut(..1)?, Sum), message);
        assert_refused(histogram(&other, long), message);
        assert_refused(select(&other, long, ALL), message);
        assert_refused(sort_pairs(long, &mut other), message);
        assert_refused(CountingSort::new(Shifted { shift: 0 }).run(&other, long), message);
        Ok(())
    });
}

#[test]
fn settings_that_make_no_sense() {
    check(|device, long, _| {
        for size in [0, 48, 1 << 20] {
            assert_refused(
                BitonicSort::new(4).workgroup_size(size).run(long),
                &format!("not {size}"),
            );
        }
        let no_bins = CountingSort::new(Shifted { shift: 0 }).bins(0);
        assert_refused(no_bins.run(&device.upload(&LONG)?, long), "1 to 2^32 bins, not 0");
        assert_refused(sort_pairs(long, &mut device.zeros::<u16>(4)?), "a `u16` has size 2");
        Ok(())
    });
}
