//! Which local arrays can share space, since their lives do not overlap.
//!
//! The longest array opens a room of its own length. Each shorter one goes into the first gap that
//! is free for all its life, or else opens another room.

use super::Constants;
use super::lives::{Life, lives};
use crate::code::{Function, Id, Storage, Ty, Variable, VariableId};
use std::collections::BTreeMap;

/// Local arrays of no more bytes than this, in all, are left apart. A driver keeps an array in
/// registers only if it knows every index into it, so one array could drag its room out of them.
const FEW_BYTES: u64 = 4 << 10;
/// For that reason too, an array of no more elements than this never shares with a longer one.
const SHORT: u32 = 64;

/// Which arrays may share a room.
#[derive(Clone, Debug, PartialEq)]
pub enum Sharing {
    /// Those of one name, type and length, so that a device can still say which one an index is outside.
    Alike,
    /// Those whose lengths are fixed and whose elements have one size, and others that are alike.
    Fixed,
    /// As `Fixed`, where specialization constants have these bits, which fixes every length.
    Specialized(Vec<(u32, u64)>),
}

/// One variable's worth of space.
pub struct Room {
    /// Its count of elements, unless that is its first tenant's and is not known.
    pub length: Option<u32>,
    /// Each array, the longest first, with the element of the room at which it starts.
    pub tenants: Vec<(VariableId, u32)>,
}

/// What the arrays in one room have in common.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Pool<'a> {
    Sized {
        bytes: u32,
        width: u8,
        is_short: bool,
    },
    Alike(&'a str, Ty, Option<Id>),
    /// An array of fragments, whose bits no other type can stand for.
    Alone(VariableId),
}

struct Array {
    variable: VariableId,
    length: Option<u32>,
    life: Life,
}

/// The rooms of the local arrays that `function` uses.
pub fn rooms(function: &Function, sharing: &Sharing) -> Vec<Room> {
    match sharing {
        Sharing::Alike => arrange(function, &|_| None),
        Sharing::Fixed => arrange(function, &|length| function.constant(length)),
        Sharing::Specialized(given) => {
            let constants = Constants::new(function, given);
            arrange(function, &|length| Some(constants.get(length)))
        }
    }
}

/// The bytes of an invocation's local arrays, once they share what they can.
pub(super) fn local_bytes(function: &Function, constants: &Constants) -> u64 {
    let bytes = |room: &Room| {
        let element = function.variable(room.tenants[0].0).element;
        u64::from(room.length.unwrap_or(0)) * u64::from(element.bytes())
    };
    arrange(function, &|length| Some(constants.get(length))).iter().map(bytes).sum()
}

/// Whether [`Sharing::Specialized`] could do more here than [`Sharing::Fixed`].
pub fn constants_decide_rooms(function: &Function, constants: &Constants) -> bool {
    let arrays = || function.variables.iter().filter(|variable| is_local_array(variable));
    let is_fixed = |array: &Variable| array.length.and_then(|id| function.constant(id)).is_some();
    let bytes = |array: &Variable| {
        array.length.map_or(0, |id| constants.get(id)) * u64::from(array.element.bytes())
    };
    arrays().nth(1).is_some()
        && !arrays().all(is_fixed)
        && arrays().map(bytes).sum::<u64>() > FEW_BYTES
}

fn is_local_array(variable: &Variable) -> bool {
    variable.storage == Storage::Local && variable.length.is_some()
}

/// An array whose length `length_of` does not give shares only with those that are alike.
fn arrange(function: &Function, length_of: &dyn Fn(Id) -> Option<u64>) -> Vec<Room> {
    if !function.variables.iter().any(is_local_array) {
        return Vec::new();
    }
    let (mut pools, mut bytes) = (BTreeMap::<Pool, Vec<Array>>::new(), 0);
    for (variable, life) in lives(function) {
        let Variable { element, length: id, name, .. } = function.variable(variable);
        let length = id.and_then(length_of).map(|length| length as u32);
        let pool = length.map_or(Pool::Alike(name, *element, *id), |length| Pool::Sized {
            bytes: element.scalar_bytes(),
            width: element.width,
            is_short: length <= SHORT,
        });
        let pool = if element.is_fragment() { Pool::Alone(variable) } else { pool };
        bytes += u64::from(length.unwrap_or(0)) * u64::from(element.bytes());
        pools.entry(pool).or_default().push(Array { variable, length, life });
    }
    let rooms_of = |(pool, arrays): (Pool, Vec<Array>)| match pool {
        Pool::Sized { .. } if bytes <= FEW_BYTES => arrays.iter().map(Array::own_room).collect(),
        _ => pack(arrays),
    };
    pools.into_iter().flat_map(rooms_of).collect()
}

impl Room {
    /// Whether it is known to have more elements than drivers readily keep in registers.
    pub fn is_long(&self) -> bool {
        self.length.is_some_and(|length| length > SHORT)
    }
}

impl Array {
    fn own_room(&self) -> Room {
        Room { length: self.length, tenants: vec![(self.variable, 0)] }
    }
}

fn pack(mut arrays: Vec<Array>) -> Vec<Room> {
    arrays.sort_by_key(|array| (std::cmp::Reverse(array.length), array.life.first));
    // An unknown length fills its room.
    let extent = |length: Option<u32>| u64::from(length.unwrap_or(1));
    let (mut rooms, mut places) = (Vec::<Room>::new(), Vec::<(usize, u64)>::new());
    for (array, rivals) in arrays.iter().zip(earlier_rivals(&arrays)) {
        let held = |rival: usize| (places[rival], extent(arrays[rival].length));
        let mut taken: Vec<_> = rivals.into_iter().map(held).collect();
        taken.sort_unstable();
        let (needed, mut taken) = (extent(array.length), taken.into_iter().peekable());
        let gap = rooms.iter().enumerate().find_map(|(index, room)| {
            let mut offset = 0;
            while let Some(((_, start), count)) = taken.next_if(|((room, _), _)| *room == index) {
                if start < offset + needed {
                    offset = offset.max(start + count);
                }
            }
            (offset + needed <= extent(room.length)).then_some((index, offset))
        });
        places.push(gap.unwrap_or((rooms.len(), 0)));
        match gap {
            Some((index, offset)) => rooms[index].tenants.push((array.variable, offset as u32)),
            None => rooms.push(array.own_room()),
        }
    }
    rooms
}

/// For each array, those before it in the list that are alive with it.
fn earlier_rivals(arrays: &[Array]) -> Vec<Vec<usize>> {
    let mut by_birth = Vec::from_iter(0..arrays.len());
    by_birth.sort_by_key(|index| arrays[*index].life.first);
    let (mut rivals, mut alive) = (vec![Vec::new(); arrays.len()], Vec::<usize>::new());
    for born in by_birth {
        alive.retain(|other| arrays[*other].life.last >= arrays[born].life.first);
        alive.iter().for_each(|other| rivals[born.max(*other)].push(born.min(*other)));
        alive.push(born);
    }
    rivals
}
