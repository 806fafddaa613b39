//! The passes of a radix sort, a byte of the keys at a time from the lowest.

use super::kernels::digits::{CountDigits, FindStarts, PlaceDigits, RADIX};
use super::kernels::sort::{Scatter, ScatterBySplits};
use super::tiling::{self, Tiling, can_look_back, dispatch_tiles, has_subgroups};
use crate::{Device, Result, Slice, Workgroups};

const DIGITS: usize = RADIX as usize;
/// A look-back's counts have 30 bits.
const MOST_TO_LOOK_BACK_OVER: usize = 1 << 30;
/// The tiles' states may take this share of the input's memory, or `LEAST_STATES` tiles' if more.
const STATES_SHARE: f64 = 0.0175;
const LEAST_STATES: usize = 1024;

/// What is sorted. Keys and their payload are words, whatever their types.
#[derive(Clone, Copy)]
pub struct RadixSort {
    pub kind: u32,
    pub key_words: u32,
    pub payload_words: u32,
    /// How many of the keys' bytes count.
    pub places: usize,
}

pub struct Columns<'a> {
    pub keys: &'a mut Slice<u32>,
    pub payload: &'a mut Slice<u32>,
}

/// A pass goes in portions of equally many tiles, each a dispatch, which take turns with the states.
struct Plan {
    sort: RadixSort,
    device: Device,
    tiling: Tiling,
    portions: usize,
    portion_tiles: usize,
    looks_back: bool,
}

/// What the workgroups of a pass tell each other.
struct Ledger<'a> {
    claimed: &'a mut Slice<u32>,
    /// Where the next portion's keys of each digit go.
    starts: &'a mut Slice<u32>,
    states: &'a mut Slice<u32>,
}

impl RadixSort {
    /// Sorts `from`. Each place moves it to the other columns, so after an odd number it is in `to`.
    pub fn run<'a>(self, mut from: Columns<'a>, mut to: Columns<'a>) -> Result<()> {
        let plan = Plan::new(self, from.keys)?;
        // One buffer needs one clearing. Its parts start where any device can bind them.
        let starts_len = 4 * self.key_words as usize * DIGITS;
        let claimed_len = (self.places * plan.portions).next_multiple_of(DIGITS);
        let mut all = plan.device.zeros(claimed_len + starts_len + plan.portion_tiles * DIGITS)?;
        let (mut claimed, mut rest) = all.split_at_mut(claimed_len)?;
        let (mut starts, mut states) = rest.split_at_mut(starts_len)?;
        plan.find_starts(from.keys, &mut starts)?;
        for place in 0..self.places {
            let mut starts = starts.slice_mut(place * DIGITS..(place + 1) * DIGITS)?;
            let mut ledger =
                Ledger { claimed: &mut claimed, starts: &mut starts, states: &mut states };
            for portion in 0..plan.portions {
                plan.scatter(place, portion, &from, &mut to, &mut ledger)?;
            }
            std::mem::swap(&mut from, &mut to);
        }
        Ok(())
    }
}

impl Plan {
    fn new(sort: RadixSort, keys: &Slice<u32>) -> Result<Plan> {
        let (device, info) = (keys.device().clone(), keys.device().info());
        let (len, words) =
            (keys.len() / sort.key_words as usize, sort.key_words + sort.payload_words);
        let tiling = if has_subgroups(info) { Tiling::scatter(info) } else { Tiling::splits(info) };
        let tiles = tiling.tiles(len)?;
        let share = (STATES_SHARE * len as f64 * f64::from(words)) as usize / DIGITS;
        let portions = tiles.div_ceil(share.max(LEAST_STATES));
        let portion_tiles = tiles.div_ceil(portions);
        let padded = portions * portion_tiles * tiling.elements();
        tiling.tiles(padded * sort.key_words.max(sort.payload_words) as usize)?;
        let looks_back = can_look_back(info) && padded < MOST_TO_LOOK_BACK_OVER;
        Ok(Plan { sort, device, tiling, portions, portion_tiles, looks_back })
    }

    fn find_starts(&self, keys: &Slice<u32>, starts: &mut Slice<u32>) -> Result<()> {
        let (RadixSort { kind, key_words, .. }, info) = (self.sort, self.device.info());
        let tiling @ Tiling { width, subgroups, rows, .. } = Tiling::digits(info);
        let workgroups = tiling.looping_workgroups(info, keys.len());
        let columns = tiling::copies(info, RADIX, tiling::shared_counters(info));
        dispatch_tiles(
            &self.device,
            [workgroups, key_words as usize],
            FindStarts { keys, starts, width, subgroups, rows, columns, key_words, kind },
        )
    }

    fn scatter(
        &self,
        place: usize,
        portion: usize,
        from: &Columns,
        to: &mut Columns,
        Ledger { claimed, starts, states }: &mut Ledger,
    ) -> Result<()> {
        let Plan { ref device, tiling: Tiling { width, subgroups, rows, .. }, looks_back, .. } =
            *self;
        let RadixSort { kind, key_words, payload_words, .. } = self.sort;
        let (round, first_tile) = (place * self.portions + portion, portion * self.portion_tiles);
        let (place, round, first_tile) = (place as u32, round as u32, first_tile as u32);
        let (keys, tiles) = (&*from.keys, Workgroups(self.portion_tiles));
        if !looks_back {
            device.dispatch(
                tiles,
                CountDigits { keys, states, place, first_tile, width, rows, key_words, kind },
            )?;
            let Tiling { width, subgroups, .. } = Tiling::scan::<u32>(device.info());
            dispatch_tiles(device, [DIGITS, 1], PlaceDigits { states, starts, width, subgroups })?;
        }
        let columns = key_words + payload_words;
        if !has_subgroups(device.info()) {
            let kernel = ScatterBySplits {
                keys,
                payload: from.payload,
                sorted_keys: to.keys,
                sorted_payload: to.payload,
                states,
                place,
                first_tile,
                columns,
                width,
                rows,
                key_words,
                payload_words,
                kind,
            };
            return device.dispatch(tiles, kernel);
        }
        let (workgroups, turns) = tiling::workgroups_and_turns(device.info(), self.portion_tiles);
        let kernel = Scatter {
            keys,
            payload: from.payload,
            sorted_keys: to.keys,
            sorted_payload: to.payload,
            states,
            starts,
            claimed,
            place,
            first_tile,
            round,
            columns,
            turns,
            width,
            subgroups,
            rows,
            window: tiling::window(device.info()),
            looks_back,
            key_words,
            payload_words,
            kind,
        };
        device.dispatch(Workgroups(workgroups), kernel)
    }
}
