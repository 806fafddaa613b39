//! The few things that the compiler does not find the best vector instructions for by itself.

use super::Chunk;
use super::halves;
use super::loops::lanes;

/// # Safety
/// The processor must have the implementation's instructions.
pub(super) trait Vectors {
    /// A bit for each lane of a chunk of bools.
    #[inline(always)]
    unsafe fn bits(bools: Chunk) -> u16 {
        let bits = lanes(|lane| bools.0[lane].wrapping_neg() & 1 << lane);
        bits.0.iter().fold(0, |bits, bit| bits | bit) as u16
    }

    /// The lanes of `new` that have a bit, and the others of `old`.
    #[inline(always)]
    unsafe fn pick(old: Chunk, new: Chunk, bits: u16) -> Chunk {
        let picked = |lane: usize| if u32::from(bits) & (1 << lane) != 0 { u32::MAX } else { 0 };
        lanes(|lane| new.0[lane] & picked(lane) | old.0[lane] & !picked(lane))
    }

    /// Whether each lane, less that of `rise`, is the same.
    #[inline(always)]
    unsafe fn rises_by(chunk: &Chunk, rise: Chunk) -> bool {
        let differences = lanes(|lane| chunk.0[lane].wrapping_sub(rise.0[lane]) ^ chunk.0[0]);
        differences.0.iter().fold(0, |any, difference| any | difference) == 0
    }

    /// Floats from halves.
    #[inline(always)]
    unsafe fn widen(halves: Chunk) -> Chunk {
        lanes(|lane| halves::widen(halves.0[lane]))
    }

    /// The nearest halves to floats.
    #[inline(always)]
    unsafe fn narrow(floats: Chunk) -> Chunk {
        lanes(|lane| halves::narrow(floats.0[lane]))
    }
}

pub(super) struct Portable;

impl Vectors for Portable {}

#[cfg(target_arch = "x86_64")]
pub(super) mod x86 {
    use super::{Chunk, Vectors};
    use std::arch::x86_64::*;
    use std::mem::transmute;

    pub struct Avx2;

    impl Vectors for Avx2 {
        #[inline(always)]
        unsafe fn bits(bools: Chunk) -> u16 {
            // SAFETY: by the trait's terms, and the two types are plain data of one size.
            unsafe {
                let [low, high] = transmute::<Chunk, [__m256i; 2]>(bools);
                let low = _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_slli_epi32::<31>(low)));
                let high = _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_slli_epi32::<31>(high)));
                (low | high << 8) as u16
            }
        }

        #[inline(always)]
        unsafe fn rises_by(chunk: &Chunk, rise: Chunk) -> bool {
            // SAFETY: as above.
            unsafe {
                let [low, high, low_rise, high_rise] =
                    transmute::<[Chunk; 2], [__m256i; 4]>([*chunk, rise]);
                let first = _mm256_broadcastd_epi32(_mm256_castsi256_si128(low));
                let low = _mm256_xor_si256(_mm256_sub_epi32(low, low_rise), first);
                let high = _mm256_xor_si256(_mm256_sub_epi32(high, high_rise), first);
                let differences = _mm256_or_si256(low, high);
                _mm256_testz_si256(differences, differences) != 0
            }
        }

        #[inline(always)]
        unsafe fn widen(halves: Chunk) -> Chunk {
            // SAFETY: as above.
            unsafe {
                let [a, b, c, d] = transmute::<Chunk, [__m128i; 4]>(halves);
                let (low, high) = (_mm_packus_epi32(a, b), _mm_packus_epi32(c, d));
                transmute([_mm256_cvtph_ps(low), _mm256_cvtph_ps(high)])
            }
        }

        #[inline(always)]
        unsafe fn narrow(floats: Chunk) -> Chunk {
            // SAFETY: as above.
            unsafe {
                let [low, high] = transmute::<Chunk, [__m256; 2]>(floats);
                let low = _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(low);
                let high = _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(high);
                transmute([_mm256_cvtepu16_epi32(low), _mm256_cvtepu16_epi32(high)])
            }
        }
    }

    pub struct Avx512;

    #[inline(always)]
    fn vector(chunk: Chunk) -> __m512i {
        // SAFETY: the two types are plain data of one size.
        unsafe { transmute(chunk) }
    }

    impl Vectors for Avx512 {
        #[inline(always)]
        unsafe fn bits(bools: Chunk) -> u16 {
            // SAFETY: by the trait's terms.
            unsafe { _mm512_test_epi32_mask(vector(bools), vector(bools)) }
        }

        #[inline(always)]
        unsafe fn pick(old: Chunk, new: Chunk, bits: u16) -> Chunk {
            // SAFETY: by the trait's terms, and the two types are plain data of one size.
            unsafe { transmute(_mm512_mask_mov_epi32(vector(old), bits, vector(new))) }
        }

        #[inline(always)]
        unsafe fn rises_by(chunk: &Chunk, rise: Chunk) -> bool {
            // SAFETY: by the trait's terms.
            unsafe {
                let first = _mm512_set1_epi32(chunk.0[0].cast_signed());
                _mm512_cmpneq_epi32_mask(_mm512_sub_epi32(vector(*chunk), vector(rise)), first) == 0
            }
        }

        #[inline(always)]
        unsafe fn widen(halves: Chunk) -> Chunk {
            // SAFETY: by the trait's terms, and the two types are plain data of one size.
            unsafe { transmute(_mm512_cvtph_ps(_mm512_cvtepi32_epi16(vector(halves)))) }
        }

        #[inline(always)]
        unsafe fn narrow(floats: Chunk) -> Chunk {
            // SAFETY: as above.
            unsafe {
                let floats = _mm512_castsi512_ps(vector(floats));
                let halves = _mm512_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(floats);
                transmute(_mm512_cvtepu16_epi32(halves))
            }
        }
    }
}
