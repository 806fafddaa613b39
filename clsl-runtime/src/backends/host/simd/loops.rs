//! The bodies of the loops, in a form that the compiler turns into vector instructions.
//!
//! # Safety
//! Each pointer and source must be a register with every chunk that the call covers. `slots` gives
//! each lane's workgroup in the batch, and never falls from one lane to the next. A window must be
//! of `U`, over memory that is valid for those workgroups. The processor must have `V`.

use super::elementary::NEAR;
use super::vectors::Vectors;
use super::{Active, Chunk, Chunkwise, Lanewise, Source};
use crate::backends::host::mask::{CHUNK, Mask, ones};
use crate::backends::host::memory::{Sharing, Window};
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, Ordering::Relaxed};

/// A scalar in memory that fits a register.
pub(super) trait Unit: Copy + Into<u32> {
    /// The low bits of a word.
    fn of(word: u32) -> Self;

    /// # Safety
    /// The address must be valid and aligned, and other threads must reach it only as atomics.
    unsafe fn load(address: *mut u8) -> u32;

    /// # Safety
    /// As for [`load`](Self::load).
    unsafe fn store(address: *mut u8, word: u32);
}

macro_rules! units {
    ($($type:ty: $atomic:ty),*) => {$(
        impl Unit for $type {
            #[inline(always)]
            fn of(word: u32) -> Self {
                word as Self
            }

            #[inline(always)]
            unsafe fn load(address: *mut u8) -> u32 {
                // SAFETY: by this function's terms.
                unsafe { <$atomic>::from_ptr(address.cast()) }.load(Relaxed).into()
            }

            #[inline(always)]
            unsafe fn store(address: *mut u8, word: u32) {
                // SAFETY: by this function's terms.
                unsafe { <$atomic>::from_ptr(address.cast()) }.store(Self::of(word), Relaxed);
            }
        }
    )*};
}

units!(u8: AtomicU8, u16: AtomicU16, u32: AtomicU32);

#[inline(always)]
pub(super) fn lanes(mut lane: impl FnMut(usize) -> u32) -> Chunk {
    let mut chunk = Chunk([0; CHUNK]);
    let mut at = 0;
    while at < CHUNK {
        chunk.0[at] = lane(at);
        at += 1;
    }
    chunk
}

/// Applies `F` to `count` chunks. The result may be one of the operands.
#[inline(always)]
pub(super) unsafe fn map<V: Vectors, F: Chunkwise>(
    mut to: *mut Chunk,
    count: usize,
    mut a: Source,
    mut b: Source,
    mut c: Source,
) {
    let end = to.wrapping_add(count);
    while to != end {
        // SAFETY: by the module's terms.
        unsafe { *to = F::apply::<V>(*a.first, *b.first, *c.first) };
        (to, a, b, c) = (to.wrapping_add(1), a.skip(1), b.skip(1), c.skip(1));
    }
}

impl<F: Lanewise> Chunkwise for F {
    #[inline(always)]
    unsafe fn apply<V: Vectors>(a: Chunk, b: Chunk, c: Chunk) -> Chunk {
        let mut results = lanes(|lane| <F as Lanewise>::apply(a.0[lane], b.0[lane], c.0[lane]));
        if let Some(far) = F::FAR
            && greatest(&lanes(|lane| a.0[lane] & !(1 << 31)).0, 0) >= NEAR.to_bits()
        {
            mend_far(&mut results, a, far);
        }
        results
    }
}

/// Replaces the result in each lane whose float is too large for the vector loop.
#[cold]
fn mend_far(results: &mut Chunk, operands: Chunk, far: fn(f64) -> f64) {
    for (result, x) in results.0.iter_mut().zip(operands.0.map(f32::from_bits)) {
        if x.abs() >= NEAR {
            *result = (far(x.into()) as f32).to_bits();
        }
    }
}

/// The greatest of the words, each with `less` taken from it.
#[inline(always)]
pub(super) fn greatest(words: &[u32], less: u32) -> u32 {
    words.iter().fold(0, |greatest, word| greatest.max(word.wrapping_sub(less)))
}

/// Copies the active lanes alone.
#[inline(always)]
pub(super) unsafe fn blend<V: Vectors>(to: *mut Chunk, from: Source, active: &Active) {
    for chunk in active.chunks.clone() {
        // SAFETY: by the module's terms.
        unsafe {
            *to.add(chunk) =
                V::pick(*to.add(chunk), *from.skip(chunk).first, active.mask.chunk(chunk))
        };
    }
}

/// Puts the active lanes whose `test` is true in `taken`, which starts empty. Says whether any
/// are true, and whether any are false.
#[inline(always)]
pub(super) unsafe fn split<V: Vectors>(
    test: Source,
    active: &Active,
    taken: &mut Mask,
) -> (bool, bool) {
    const PER_WORD: usize = 64 / CHUNK;
    let (mut some_true, mut some_false) = (0, 0);
    for word in active.chunks.start / PER_WORD..active.chunks.end.div_ceil(PER_WORD) {
        let mut bits = 0;
        for part in 0..PER_WORD {
            // SAFETY: by the module's terms, and a register holds whole words of a mask.
            let own = unsafe { V::bits(*test.skip(word * PER_WORD + part).first) };
            bits |= u64::from(own) << (part * CHUNK);
        }
        let running = active.mask.words()[word];
        taken.words_mut()[word] = running & bits;
        some_true |= running & bits;
        some_false |= running & !bits;
    }
    (some_true != 0, some_false != 0)
}

/// Whether a chunk's lanes name neighbouring scalars, all in range.
#[inline(always)]
unsafe fn is_run<V: Vectors, U>(window: &Window, index: &Chunk) -> bool {
    let ends_in_range = u64::from(index.0[0]) + CHUNK as u64 <= window.count.into();
    // SAFETY: by the module's terms.
    window.stride == size_of::<U>()
        && ends_in_range
        && unsafe { V::rises_by(index, lanes(|lane| lane as u32)) }
}

/// Reads a scalar for each active lane, or zero if it is out of range. Other lanes get anything.
#[inline(always)]
pub(super) unsafe fn load<V: Vectors, U: Unit>(
    to: *mut Chunk,
    from: &Window,
    slots: *const Chunk,
    index: Source,
    active: &Active,
) {
    let from = *from;
    for chunk in active.chunks.clone() {
        let bits = active.bits(chunk);
        if bits == 0 {
            continue;
        }
        // SAFETY: by the module's terms. Each index is checked, and a plain read is only of memory
        // that no other thread writes.
        unsafe {
            let (to, index, slots) =
                (to.add(chunk), index.skip(chunk).first, &(*slots.add(chunk)).0);
            let read = |slot, index| match index < from.count {
                true => U::load(from.address(slot, index)),
                false => 0,
            };
            let is_one_copy = from.pitch == 0 || slots[0] == slots[CHUNK - 1];
            let first = (*index).0[0];
            if is_one_copy && V::rises_by(&*index, Chunk([0; CHUNK])) {
                *to = Chunk([read(slots[0], first); CHUNK]);
            } else if is_one_copy
                && from.sharing != Sharing::Concurrent
                && is_run::<V, U>(&from, &*index)
            {
                let run = from.address(slots[0], first).cast::<[U; CHUNK]>().read();
                *to = lanes(|lane| run[lane].into());
            } else if is_one_copy && bits == u16::MAX {
                let slot = slots[0];
                for lane in 0..CHUNK {
                    (*to).0[lane] = read(slot, (*index).0[lane]);
                }
            } else {
                for lane in ones(bits.into()) {
                    (*to).0[lane % CHUNK] = read(slots[lane % CHUNK], (*index).0[lane % CHUNK]);
                }
            }
        }
    }
}

/// Writes each active lane's scalar, if it is in range. With `ADD` it adds it, and the memory must
/// be this thread's alone.
#[inline(always)]
pub(super) unsafe fn write<V: Vectors, U: Unit, const ADD: bool>(
    to: &Window,
    slots: *const Chunk,
    index: Source,
    from: Source,
    active: &Active,
) {
    let to = *to;
    for chunk in active.chunks.clone() {
        let bits = active.bits(chunk);
        if bits == 0 {
            continue;
        }
        // SAFETY: by the module's terms. Each index is checked, and a plain access is only to
        // memory that no other thread has.
        unsafe {
            let (index, slots) = (&*index.skip(chunk).first, &(*slots.add(chunk)).0);
            let values = &(*from.skip(chunk).first).0;
            let write = |slot, lane: usize| {
                if index.0[lane] < to.count {
                    let address = to.address(slot, index.0[lane]);
                    let old = if ADD { U::load(address) } else { 0 };
                    U::store(address, old.wrapping_add(values[lane]));
                }
            };
            let slot = slots[0];
            if bits != u16::MAX || (to.pitch != 0 && slot != slots[CHUNK - 1]) {
                ones(bits.into()).for_each(|lane| write(slots[lane % CHUNK], lane % CHUNK));
            } else if to.sharing == Sharing::Private && is_run::<V, U>(&to, index) {
                let run = &mut *to.address(slot, index.0[0]).cast::<[U; CHUNK]>();
                // A copy cannot overlap the run, so this becomes vector instructions.
                for (unit, value) in run.iter_mut().zip(*values) {
                    *unit = U::of(if ADD { value.wrapping_add((*unit).into()) } else { value });
                }
            } else {
                (0..CHUNK).for_each(|lane| write(slot, lane));
            }
        }
    }
}
