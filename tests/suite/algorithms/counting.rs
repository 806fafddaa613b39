use super::inputs::*;
use crate::support::*;
use clsl::__private::algorithms::Tiling;
use clsl::algorithms::{CountingSort, define_bin_function};
use clsl::define_library;
use stars::Star;

define_bin_function! {
    pub struct Shifted { pub shift: u32 } for u32;
    (:element :uint)
    (&uniform (shift :uint))
    (lambda (x) (ash x (- shift)))
}

define_library! {
    stars
    (defstruct star (position :vec3) (mass :float))
}

define_bin_function! {
    struct ByDepth for Star;
    (:use stars)
    (:element star)
    (lambda (star) (uint (z (star-position star))))
}

fn order_by(len: usize, bin: impl Fn(usize) -> u32) -> Vec<u32> {
    let mut order = Vec::from_iter(0..len as u32);
    order.sort_by_key(|&place| bin(place as usize));
    order
}

#[test]
fn orders_structs_by_4096_bins_with_the_rest_in_the_last() {
    on_every_path(|device| {
        let tile = Tiling::scatter(device.info()).elements();
        for len in [0, 1, tile, 2 * tile + 1] {
            let star =
                |depth: u16| Star { position: [0.0, 0.0, f32::from(depth) / 8.0], mass: 1.0 };
            let stars: Vec<_> = random(len).into_iter().map(star).collect();
            let mut order = device.upload(&vec![9; len])?;
            CountingSort::new(ByDepth).run(&device.upload(&stars)?, &mut order)?;
            assert_same(
                &order.read()?,
                &order_by(len, |i| (stars[i].position[2] as u32).min(4095)),
            );
        }
        Ok(())
    });
}

#[test]
fn orders_by_any_number_of_bins_into_an_unaligned_view() {
    on_every_device(|device| {
        let items = random::<u32>(3000);
        let input = device.upload(&items)?;
        for (bins, shift) in [(1, 31), (2, 31), (256, 24), (257, 23), (100_000, 15), (u32::MAX, 0)]
        {
            let sort = CountingSort::new(Shifted { shift }).bins(bins as usize);
            let order = in_unaligned_view(device, &items, |order| sort.run(&input, order))?;
            assert_same(&order, &order_by(items.len(), |i| (items[i] >> shift).min(bins - 1)));
        }
        Ok(())
    });
}
