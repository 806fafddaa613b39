//! The loops over lanes, compiled once for each width of vector that the processor may have.

mod arithmetic;
mod elementary;
mod loops;
#[cfg(test)]
mod tests;
mod wide;

use super::mask::{CHUNK, Mask};
use super::memory::Window;
use std::ops::Range;
use std::sync::LazyLock;

pub(super) use arithmetic::kernel;
pub(super) use wide::{WideKernel, wide_kernel};

/// Some lanes of a register.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub(super) struct Chunk(pub [u32; CHUNK]);

/// A register to read. If its lanes are all alike, it has one chunk and its step is 0.
#[derive(Clone, Copy)]
pub(super) struct Source {
    pub first: *const Chunk,
    /// The bytes from one chunk to the next.
    pub step: usize,
}

/// The lanes that run a step.
#[derive(Clone, Default)]
pub(super) struct Active {
    pub mask: Mask,
    /// The chunks that hold them.
    pub chunks: Range<usize>,
    /// Whether they fill those chunks.
    pub is_dense: bool,
}

/// Fills so many chunks of a result from those of three operands.
pub(super) type Kernel = unsafe fn(*mut Chunk, usize, Source, Source, Source);

/// The loops that are not arithmetic. [`loops`] describes them.
pub(super) struct Loops {
    pub copy: Kernel,
    pub blend: unsafe fn(*mut Chunk, Source, &Active),
    pub split: unsafe fn(Source, &Active, &mut Mask) -> (bool, bool),
    pub load: unsafe fn(*mut Chunk, &Window, *const Chunk, Source, &Active),
    pub store: unsafe fn(&Window, *const Chunk, Source, Source, &Active),
    pub add: unsafe fn(&Window, *const Chunk, Source, Source, &Active),
}

/// A function of one lane's operands.
trait Lanewise {
    fn apply(a: u32, b: u32, c: u32) -> u32;
}

struct Identity;

impl Lanewise for Identity {
    #[inline(always)]
    fn apply(a: u32, _: u32, _: u32) -> u32 {
        a
    }
}

/// Compiles the loops with some processor features. `$nonzero` gives a bit for each lane of a chunk
/// of bools, and `$pick` takes a second chunk's lanes where there are such bits.
macro_rules! instruction_set {
    ($name:ident, $nonzero:expr, $pick:expr $(, $features:literal)?) => {
        mod $name {
            use super::*;

            pub static LOOPS: Loops = Loops { copy: map::<Identity>, blend, split, load, store, add };

            $(#[target_feature(enable = $features)])?
            pub(super) unsafe fn map<F: Lanewise>(to: *mut Chunk, count: usize, a: Source, b: Source, c: Source) {
                // SAFETY: the caller's promise is passed on, here and below.
                unsafe { loops::map::<F>(to, count, a, b, c) }
            }

            $(#[target_feature(enable = $features)])?
            unsafe fn blend(to: *mut Chunk, from: Source, active: &Active) {
                // SAFETY: as above.
                unsafe { loops::blend(to, from, active, $pick) }
            }

            $(#[target_feature(enable = $features)])?
            unsafe fn split(test: Source, active: &Active, taken: &mut Mask) -> (bool, bool) {
                // SAFETY: as above.
                unsafe { loops::split(test, active, taken, $nonzero) }
            }

            $(#[target_feature(enable = $features)])?
            unsafe fn load(to: *mut Chunk, from: &Window, slots: *const Chunk, index: Source, active: &Active) {
                // SAFETY: as above.
                unsafe { loops::load(to, from, slots, index, active) }
            }

            $(#[target_feature(enable = $features)])?
            unsafe fn store(to: &Window, slots: *const Chunk, index: Source, from: Source, active: &Active) {
                // SAFETY: as above.
                unsafe { loops::write::<false>(to, slots, index, from, active) }
            }

            $(#[target_feature(enable = $features)])?
            unsafe fn add(to: &Window, slots: *const Chunk, index: Source, from: Source, active: &Active) {
                // SAFETY: as above.
                unsafe { loops::write::<true>(to, slots, index, from, active) }
            }
        }
    };
}

instruction_set!(portable, loops::nonzero, loops::pick);

#[cfg(target_arch = "x86_64")]
instruction_set!(
    avx2,
    |chunk| {
        use std::arch::x86_64::*;
        let halves: [__m256i; 2] = bytemuck::cast(chunk);
        let signs = |half| _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_slli_epi32::<31>(half)));
        (signs(halves[0]) | signs(halves[1]) << 8) as u16
    },
    loops::pick,
    "avx2,fma,bmi1,bmi2,lzcnt,popcnt"
);

#[cfg(target_arch = "x86_64")]
instruction_set!(
    avx512,
    |chunk| std::arch::x86_64::_mm512_test_epi32_mask(chunk.into(), chunk.into()),
    |old, new, bits| {
        let picked = std::arch::x86_64::_mm512_mask_mov_epi32(old.into(), bits, new.into());
        std::mem::transmute::<std::arch::x86_64::__m512i, Chunk>(picked)
    },
    "avx512f,avx512cd,avx512dq,avx512bw,avx512vl,bmi1,bmi2,lzcnt,popcnt"
);

/// An instruction set that this processor has. Only [`Isa::available`] makes one.
#[derive(Clone, Copy, Debug)]
pub(super) struct Isa(Width);

#[derive(Clone, Copy, Debug)]
enum Width {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

impl Isa {
    pub fn best() -> Isa {
        static BEST: LazyLock<Isa> = LazyLock::new(|| Isa::available()[0]);
        *BEST
    }

    /// Widest first.
    fn available() -> Vec<Isa> {
        #[allow(unused_mut, reason = "other processors have the one")]
        let mut all = vec![Isa(Width::Portable)];
        #[cfg(target_arch = "x86_64")]
        {
            macro_rules! has {
                ($($feature:tt)*) => { $(is_x86_feature_detected!($feature))&&* };
            }
            if has!("avx2" "fma" "bmi1" "bmi2" "lzcnt" "popcnt") {
                all.insert(0, Isa(Width::Avx2));
                if has!("avx512f" "avx512cd" "avx512dq" "avx512bw" "avx512vl") {
                    all.insert(0, Isa(Width::Avx512));
                }
            }
        }
        all
    }

    pub fn loops(self) -> &'static Loops {
        match self.0 {
            Width::Portable => &portable::LOOPS,
            #[cfg(target_arch = "x86_64")]
            Width::Avx2 => &avx2::LOOPS,
            #[cfg(target_arch = "x86_64")]
            Width::Avx512 => &avx512::LOOPS,
        }
    }

    fn map<F: Lanewise>(self) -> Kernel {
        match self.0 {
            Width::Portable => portable::map::<F>,
            #[cfg(target_arch = "x86_64")]
            Width::Avx2 => avx2::map::<F>,
            #[cfg(target_arch = "x86_64")]
            Width::Avx512 => avx512::map::<F>,
        }
    }
}

#[cfg(target_arch = "x86_64")]
impl From<Chunk> for std::arch::x86_64::__m512i {
    #[inline(always)]
    fn from(chunk: Chunk) -> Self {
        // SAFETY: the two types are plain data of one size.
        unsafe { std::mem::transmute(chunk) }
    }
}

impl Source {
    /// The same register, from its `chunk`th chunk on.
    #[inline(always)]
    pub fn skip(self, chunk: usize) -> Source {
        Source { first: self.first.wrapping_byte_add(chunk.wrapping_mul(self.step)), ..self }
    }

    #[inline(always)]
    pub fn is_uniform(self) -> bool {
        self.step == 0
    }
}

impl Active {
    pub fn set(&mut self, mask: &Mask) {
        let span = mask.span();
        self.chunks = span.start / CHUNK..span.end.div_ceil(CHUNK);
        self.is_dense = self.chunks.clone().all(|chunk| mask.chunk(chunk) == u16::MAX);
        self.mask = *mask;
    }
}
