//! Sets of lanes.

use std::ops::Range;

/// The most lanes that run together, and so the largest workgroup.
pub(super) const MAX_LANES: usize = 1024;
/// The lanes in one turn of a vector loop.
pub(super) const CHUNK: usize = 16;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Mask([u64; MAX_LANES / 64]);

impl Mask {
    pub fn of(lanes: Range<usize>) -> Mask {
        let mut mask = Mask::default();
        mask.add(lanes);
        mask
    }

    pub fn add(&mut self, lanes: Range<usize>) {
        for word in lanes.start / 64..lanes.end.div_ceil(64) {
            self.0[word] |=
                below(lanes.end - 64 * word) & !below(lanes.start.saturating_sub(64 * word));
        }
    }

    pub fn contains(&self, lane: usize) -> bool {
        self.0[lane / 64] >> (lane % 64) & 1 != 0
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) == 0
    }

    pub fn count(&self) -> usize {
        self.0.iter().filter(|&&word| word != 0).map(|word| word.count_ones() as usize).sum()
    }

    pub fn union(&self, other: &Mask) -> Mask {
        Mask(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }

    pub fn intersection(&self, other: &Mask) -> Mask {
        Mask(std::array::from_fn(|word| self.0[word] & other.0[word]))
    }

    pub fn without(&self, other: &Mask) -> Mask {
        Mask(std::array::from_fn(|word| self.0[word] & !other.0[word]))
    }

    /// The bits of `width` lanes from `first`, which is a multiple of that power of two.
    #[inline(always)]
    pub fn bits(&self, first: usize, width: usize) -> u64 {
        self.0[first / 64 % self.0.len()] >> (first % 64) & below(width)
    }

    #[inline(always)]
    pub fn chunk(&self, chunk: usize) -> u16 {
        self.bits(chunk * CHUNK, CHUNK) as u16
    }

    #[inline(always)]
    pub fn words_mut(&mut self) -> &mut [u64] {
        &mut self.0
    }

    #[inline(always)]
    pub fn words(&self) -> &[u64] {
        &self.0
    }

    /// From the first lane to just past the last.
    pub fn span(&self) -> Range<usize> {
        let is_used = |&word: &u64| word != 0;
        match (self.0.iter().position(is_used), self.0.iter().rposition(is_used)) {
            (Some(low), Some(high)) => {
                let first = 64 * low + self.0[low].trailing_zeros() as usize;
                first..64 * (high + 1) - self.0[high].leading_zeros() as usize
            }
            _ => 0..0,
        }
    }

    /// Its runs of neighbouring lanes, cut at each multiple of `pitch`, each with the count of those
    /// cuts before it.
    #[inline(always)]
    pub fn runs(&self, pitch: usize) -> impl Iterator<Item = (usize, Range<usize>)> {
        let (mut rest, mut part) = (self.span(), 0);
        std::iter::from_fn(move || {
            let start = self.next(rest.clone(), 0)?;
            while start >= (part + 1) * pitch {
                part += 1;
            }
            let limit = rest.end.min((part + 1) * pitch);
            rest.start = self.next(start..limit, u64::MAX).unwrap_or(limit);
            Some((part, start..rest.start))
        })
    }

    /// The first of `lanes` that it has, once each word is XORed with `flip`.
    #[inline(always)]
    fn next(&self, mut lanes: Range<usize>, flip: u64) -> Option<usize> {
        while !lanes.is_empty() {
            let bits = (self.0[lanes.start / 64] ^ flip) >> (lanes.start % 64);
            if bits != 0 {
                return Some(lanes.start + bits.trailing_zeros() as usize)
                    .filter(|&lane| lane < lanes.end);
            }
            lanes.start = (lanes.start | 63) + 1;
        }
        None
    }

    pub fn lanes(&self) -> Lanes {
        let span = self.span();
        Lanes { mask: *self, word: span.start / 64, end: span.end.div_ceil(64), bits: 0 }
    }
}

/// The lanes of a mask, rising.
pub(super) struct Lanes {
    mask: Mask,
    word: usize,
    end: usize,
    bits: u64,
}

impl Iterator for Lanes {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        while self.bits == 0 {
            if self.word >= self.end {
                return None;
            }
            self.bits = self.mask.bits(64 * self.word, 64);
            self.word += 1;
        }
        let lane = 64 * (self.word - 1) + self.bits.trailing_zeros() as usize;
        self.bits &= self.bits - 1;
        Some(lane)
    }
}

/// The lowest `count` bits, or all of them.
#[inline(always)]
pub(super) fn below(count: usize) -> u64 {
    if count >= 64 { u64::MAX } else { (1 << count) - 1 }
}

/// The positions of the bits that are set, rising.
#[inline(always)]
pub(super) fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        position
    })
}
