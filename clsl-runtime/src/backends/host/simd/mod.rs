//! The loops over lanes, compiled once for each width of vector that the processor may have.

mod arithmetic;
mod elementary;
mod halves;
mod loops;
#[cfg(test)]
mod narrow_tests;
#[cfg(test)]
mod tests;
mod vectors;
mod wide;

use super::mask::{CHUNK, Mask};
use super::memory::Window;
use std::ops::Range;
use std::sync::LazyLock;
use vectors::Vectors;

pub(super) use arithmetic::vector_loop;
pub(super) use wide::{WideLoop, wide_loop};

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
pub(super) type VectorLoop = unsafe fn(*mut Chunk, usize, Source, Source, Source);

pub(super) type Load = unsafe fn(*mut Chunk, &Window, *const Chunk, Source, &Active);
pub(super) type Store = unsafe fn(&Window, *const Chunk, Source, Source, &Active);

/// The loops that are not arithmetic. [`loops`] describes them.
pub(super) struct Loops {
    pub copy: VectorLoop,
    pub blend: unsafe fn(*mut Chunk, Source, &Active),
    pub split: unsafe fn(Source, &Active, &mut Mask) -> (bool, bool),
    /// For scalars of 1, 2 and 4 bytes.
    loads: [Load; 3],
    stores: [Store; 3],
    /// Of words.
    pub add: Store,
    pub greatest: unsafe fn(&[u32], u32) -> u32,
}

impl Loops {
    /// The loop that reads a window, if its scalars fit a register.
    #[inline(always)]
    pub fn load(&self, window: &Window) -> Option<Load> {
        self.loads.get(window.size.trailing_zeros() as usize).copied()
    }

    /// The loop that writes one, likewise.
    #[inline(always)]
    pub fn store(&self, window: &Window) -> Option<Store> {
        self.stores.get(window.size.trailing_zeros() as usize).copied()
    }
}

/// A function of one chunk of each operand.
trait Chunkwise {
    /// # Safety
    /// The processor must have `V`.
    unsafe fn apply<V: Vectors>(a: Chunk, b: Chunk, c: Chunk) -> Chunk;
}

/// A function of one lane's operands.
trait Lanewise {
    /// What stands in for `apply` on a float beyond [`elementary::NEAR`].
    const FAR: Option<fn(f64) -> f64> = None;

    fn apply(a: u32, b: u32, c: u32) -> u32;
}

struct Identity;

impl Lanewise for Identity {
    #[inline(always)]
    fn apply(a: u32, _: u32, _: u32) -> u32 {
        a
    }
}

/// Compiles the loops with some processor features.
macro_rules! instruction_set {
    ($name:ident, $vectors:ty $(, $features:literal)?) => {
        mod $name {
            use super::*;

            pub static LOOPS: Loops = Loops {
                copy: map::<Identity>,
                blend,
                split,
                loads: [load::<u8>, load::<u16>, load::<u32>],
                stores: [store::<u8>, store::<u16>, store::<u32>],
                add,
                greatest,
            };

            $(#[target_feature(enable = $features)])?
            pub(super) unsafe fn map<F: Chunkwise>(to: *mut Chunk, count: usize, a: Source, b: Source, c: Source) {
                // SAFETY: the caller's promise is passed on, here and below.
                unsafe { loops::map::<$vectors, F>(to, count, a, b, c) }
            }

            $(#[target_feature(enable = $features)])?
            unsafe fn greatest(words: &[u32], less: u32) -> u32 {
                loops::greatest(words, less)
            }

            $(#[target_feature(enable = $features)])?
            unsafe fn blend(to: *mut Chunk, from: Source, active: &Active) {
                // SAFETY: as above.
                unsafe { loops::blend::<$vectors>(to, from, active) }
            }

            $(#[target_feature(enable = $features)])?
            unsafe fn split(test: Source, active: &Active, taken: &mut Mask) -> (bool, bool) {
                // SAFETY: as above.
                unsafe { loops::split::<$vectors>(test, active, taken) }
            }

            $(#[target_feature(enable = $features)])?
            unsafe fn load<U: loops::Unit>(to: *mut Chunk, from: &Window, slots: *const Chunk, index: Source, active: &Active) {
                // SAFETY: as above.
                unsafe { loops::load::<$vectors, U>(to, from, slots, index, active) }
            }

            $(#[target_feature(enable = $features)])?
            unsafe fn store<U: loops::Unit>(to: &Window, slots: *const Chunk, index: Source, from: Source, active: &Active) {
                // SAFETY: as above.
                unsafe { loops::write::<$vectors, U, false>(to, slots, index, from, active) }
            }

            $(#[target_feature(enable = $features)])?
            unsafe fn add(to: &Window, slots: *const Chunk, index: Source, from: Source, active: &Active) {
                // SAFETY: as above.
                unsafe { loops::write::<$vectors, u32, true>(to, slots, index, from, active) }
            }
        }
    };
}

instruction_set!(portable, vectors::Portable);

#[cfg(target_arch = "x86_64")]
instruction_set!(avx2, vectors::x86::Avx2, "avx2,fma,f16c,bmi1,bmi2,lzcnt,popcnt");

#[cfg(target_arch = "x86_64")]
instruction_set!(
    avx512,
    vectors::x86::Avx512,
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
            if has!("avx2" "fma" "f16c" "bmi1" "bmi2" "lzcnt" "popcnt") {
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

    fn map<F: Chunkwise>(self) -> VectorLoop {
        match self.0 {
            Width::Portable => portable::map::<F>,
            #[cfg(target_arch = "x86_64")]
            Width::Avx2 => avx2::map::<F>,
            #[cfg(target_arch = "x86_64")]
            Width::Avx512 => avx512::map::<F>,
        }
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
    #[inline(always)]
    fn bits(&self, chunk: usize) -> u16 {
        if self.is_dense { u16::MAX } else { self.mask.chunk(chunk) }
    }

    pub fn set(&mut self, mask: &Mask) {
        let span = mask.span();
        self.chunks = span.start / CHUNK..span.end.div_ceil(CHUNK);
        self.is_dense = (span.start | span.end).is_multiple_of(CHUNK)
            && self.chunks.clone().all(|chunk| mask.chunk(chunk) == u16::MAX);
        self.mask = *mask;
    }
}
