//! What some operations carry besides their operands, and how each is spelt.

use super::evaluate::{float_bits, truncate};
use crate::interface::Scalar;
use nanoserde::{DeBin, DeBinErr, SerBin};

/// One dotted part of an operation's name, like the `iadd` of `reduce.iadd`.
pub(super) trait Detail: Sized {
    fn spell(self) -> String;
    fn read(text: &str) -> Option<Self>;
}

/// An enum whose variants are each spelt as one word.
macro_rules! keywords {
    ($(#[$doc:meta])* $name:ident { $($variant:ident $word:literal),* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name { $($variant,)* }

        impl SerBin for $name {
            fn ser_bin(&self, output: &mut Vec<u8>) {
                output.push(*self as u8);
            }
        }

        impl DeBin for $name {
            fn de_bin(offset: &mut usize, bytes: &[u8]) -> Result<Self, DeBinErr> {
                let found = [$($name::$variant),*].get(usize::from(u8::de_bin(offset, bytes)?));
                found.copied().ok_or_else(|| DeBinErr::new(*offset, 1, bytes.len()))
            }
        }

        impl Detail for $name {
            fn spell(self) -> String {
                match self { $($name::$variant => $word),* }.into()
            }

            fn read(text: &str) -> Option<Self> {
                match text { $($word => Some($name::$variant),)* _ => None }
            }
        }
    };
}

keywords! {
    /// The invocations that a barrier holds, or that see what a fence orders.
    Scope { Subgroup "subgroup", Workgroup "workgroup", Device "device" }
}

keywords! {
    /// What an atomic or a fence orders around itself.
    Order { Relaxed "relaxed", Acquire "acquire", Release "release", AcqRel "acq-rel" }
}

keywords! {
    /// What a shader means to do with an element whose index is checked.
    Intent { Read "read", Write "write", AtomicRead "atomic-read", AtomicWrite "atomic-write" }
}

keywords! {
    /// How an atomic or a subgroup operation makes one value of two.
    Combiner {
        IAdd "iadd", ISub "isub", IMul "imul", UMin "umin", UMax "umax", SMin "smin", SMax "smax",
        And "and", Or "or", Xor "xor", FAdd "fadd", FMul "fmul", FMin "fmin", FMax "fmax"
    }
}

keywords! {
    /// How a word holds a vector of floats.
    Packing {
        Unorm4x8 "unorm4x8", Snorm4x8 "snorm4x8", Unorm2x16 "unorm2x16", Snorm2x16 "snorm2x16",
        Half2x16 "half2x16"
    }
}

bitflags::bitflags! {
    /// The kinds of memory that a fence orders.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
    pub struct Memory: u8 {
        const BUFFERS = 1;
        const IMAGES = 2;
        const SHARED = 4;
    }
}

impl Order {
    pub fn new(acquires: bool, releases: bool) -> Order {
        match (acquires, releases) {
            (false, false) => Order::Relaxed,
            (true, false) => Order::Acquire,
            (false, true) => Order::Release,
            (true, true) => Order::AcqRel,
        }
    }

    pub fn acquires(self) -> bool {
        matches!(self, Order::Acquire | Order::AcqRel)
    }

    pub fn releases(self) -> bool {
        matches!(self, Order::Release | Order::AcqRel)
    }

    /// What a compare-and-swap orders when it fails, and so only reads.
    pub fn on_failure(self) -> Order {
        Order::new(self.acquires(), false)
    }
}

impl Combiner {
    pub fn is_float(self) -> bool {
        matches!(self, Combiner::FAdd | Combiner::FMul | Combiner::FMin | Combiner::FMax)
    }

    /// How two second operands are made one, to the same effect.
    pub fn of_operands(self) -> Combiner {
        if self == Combiner::ISub { Combiner::IAdd } else { self }
    }

    /// The second operand that leaves the first as it is, in a type of so many bits.
    pub fn identity(self, bits: u8) -> u64 {
        use Combiner::*;
        let ones = truncate(u64::MAX, bits);
        match self {
            IAdd | ISub | UMax | Or | Xor | FAdd => 0,
            IMul => 1,
            UMin | And => ones,
            SMin => ones >> 1,
            SMax => ones ^ ones >> 1,
            FMul => float_bits(1.0, bits),
            FMin => float_bits(f64::INFINITY, bits),
            FMax => float_bits(f64::NEG_INFINITY, bits),
        }
    }
}

impl Packing {
    /// How many floats a word holds.
    pub fn width(self) -> u32 {
        if matches!(self, Packing::Unorm4x8 | Packing::Snorm4x8) { 4 } else { 2 }
    }
}

impl Detail for u32 {
    fn spell(self) -> String {
        self.to_string()
    }

    fn read(text: &str) -> Option<u32> {
        text.parse().ok()
    }
}

impl Detail for Scalar {
    fn spell(self) -> String {
        self.name().to_lowercase()
    }

    fn read(text: &str) -> Option<Scalar> {
        Scalar::ALL.into_iter().find(|scalar| scalar.spell() == text)
    }
}

impl Detail for Memory {
    fn spell(self) -> String {
        Vec::from_iter(self.iter_names().map(|(name, _)| name.to_lowercase())).join("+")
    }

    fn read(text: &str) -> Option<Memory> {
        text.split_terminator('+').map(|name| Memory::from_name(&name.to_uppercase())).collect()
    }
}

impl SerBin for Memory {
    fn ser_bin(&self, output: &mut Vec<u8>) {
        output.push(self.bits());
    }
}

impl DeBin for Memory {
    fn de_bin(offset: &mut usize, bytes: &[u8]) -> Result<Memory, DeBinErr> {
        u8::de_bin(offset, bytes).map(Memory::from_bits_truncate)
    }
}
