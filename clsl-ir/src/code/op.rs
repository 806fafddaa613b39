//! The operations: one row each, with its name, its types, its effect and its evaluation.

use super::detail::{Combiner, Detail, Intent, Memory, Order, Packing, Scope};
use super::evaluate::Operands;
use crate::interface::Scalar;
use nanoserde::{DeBin, DeBinErr, SerBin};
use std::{fmt, str::FromStr};

/// What the table says of an operation.
pub struct Row {
    pub name: &'static str,
    pub operands: &'static [Slot],
    pub result: Slot,
    pub effect: Effect,
}

/// The type of an operand or of a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// No result.
    Nothing,
    Bool,
    /// A 32-bit integer.
    Word,
    /// A 32-bit float.
    Single,
    /// An integer of any width.
    Int,
    /// An integer or a bool.
    Bits,
    /// A float of any width.
    Float,
    /// Any scalar.
    Scalar,
    /// A scalar or a vector.
    Any,
    /// The first operand's type.
    First,
    /// The second operand's type.
    Second,
    /// The type of the place that the instruction points to.
    Pointee,
    Tile,
    Fragment,
    /// Two to four operands of one scalar type.
    Parts,
}

/// What an operation depends on and does, which says where it may be moved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Its result depends on its operands alone.
    Pure,
    /// Its result is the same wherever one invocation asks.
    Given,
    /// Its result depends on when it runs.
    Reads,
    /// Its result depends on which other invocations run it too.
    Meets,
    /// It changes something, or is an atomic.
    Writes,
    /// It orders other instructions.
    Orders,
}

/// Each row is `Variant(detail: Type, ...) "name" [operands] -> result, effect => evaluation;`.
macro_rules! operations {
    ($x:ident; $(
        $(#[$doc:meta])*
        $variant:ident $(($($detail:ident: $type:ty),*))? $name:literal
        [$($operand:ident),*] -> $result:ident, $effect:ident $(=> $value:expr)?;
    )*) => {
        /// What an instruction does.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Op { $($(#[$doc])* $variant $(($($type),*))?),* }

        /// An operation without its details, which is its first byte when it is encoded.
        enum Tag { $($variant),* }

        impl Op {
            /// The name of every row.
            pub const NAMES: &[&str] = &[$($name),*];

            #[allow(unused_variables, reason = "a row is the same for any details")]
            pub fn row(self) -> &'static Row {
                match self {$(
                    Op::$variant $(($($detail),*))? => &Row {
                        name: $name,
                        operands: &[$(Slot::$operand),*],
                        result: Slot::$result,
                        effect: Effect::$effect,
                    },
                )*}
            }

            /// The result's bits, before they are cut to its width.
            #[inline(always)]
            #[allow(unused_variables, unreachable_code, reason = "only some rows are evaluated")]
            #[allow(clippy::useless_conversion, reason = "rows give several types")]
            pub(super) fn evaluate(self, $x: Operands) -> Option<u64> {
                match self {$(
                    Op::$variant $(($($detail),*))? => {
                        $(return Some(u64::from($value));)?
                        None
                    }
                )*}
            }
        }

        impl fmt::Display for Op {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str(self.row().name)?;
                match *self {$(
                    Op::$variant $(($($detail),*))? => {
                        $($(write!(formatter, ".{}", $detail.spell())?;)*)?
                    }
                )*}
                Ok(())
            }
        }

        impl FromStr for Op {
            type Err = ();

            fn from_str(text: &str) -> Result<Op, ()> {
                let mut parts = text.split('.');
                let op = match parts.next() {
                    $(Some($name) => Op::$variant $(($(parts.next().and_then(<$type>::read).ok_or(())?),*))?,)*
                    _ => return Err(()),
                };
                parts.next().map_or(Ok(op), |_| Err(()))
            }
        }

        impl SerBin for Op {
            fn ser_bin(&self, output: &mut Vec<u8>) {
                match *self {$(
                    Op::$variant $(($($detail),*))? => {
                        output.push(Tag::$variant as u8);
                        $($($detail.ser_bin(output);)*)?
                    }
                )*}
            }
        }

        impl DeBin for Op {
            fn de_bin(offset: &mut usize, bytes: &[u8]) -> Result<Op, DeBinErr> {
                const TAGS: &[Tag] = &[$(Tag::$variant),*];
                Ok(match TAGS.get(usize::from(u8::de_bin(offset, bytes)?)) {
                    $(Some(Tag::$variant) => Op::$variant $(($(<$type>::de_bin(offset, bytes)?),*))?,)*
                    None => return Err(DeBinErr::new(*offset, 1, bytes.len())),
                })
            }
        }
    };
}

operations! { x;
    IAdd "iadd" [Int, First] -> First, Pure => x.a.wrapping_add(x.b);
    ISub "isub" [Int, First] -> First, Pure => x.a.wrapping_sub(x.b);
    IMul "imul" [Int, First] -> First, Pure => x.a.wrapping_mul(x.b);
    IMulAdd "imul-add" [Int, First, First] -> First, Pure => x.a.wrapping_mul(x.b).wrapping_add(x.c);
    INeg "ineg" [Int] -> First, Pure => x.a.wrapping_neg();
    /// Undefined for a divisor of 0, as are the next two.
    UDiv "udiv" [Int, First] -> First, Pure => x.a.checked_div(x.b).unwrap_or(0);
    URem "urem" [Int, First] -> First, Pure => x.a.checked_rem(x.b).unwrap_or(0);
    /// Undefined too for the least integer over -1.
    SDiv "sdiv" [Int, First] -> First, Pure => x.signed(|a, b| a.checked_div(b).unwrap_or(0));
    /// The high word of an unsigned product.
    UMulHigh "umul-high" [Word, Word] -> Word, Pure => x.a.wrapping_mul(x.b) >> 32;
    /// The sum of the products of two words' bytes. The first `signed` operands have signed ones.
    PackedDot(signed: u32) "packed-dot" [Word, Word] -> Word, Pure => x.packed_dot(signed);
    UMin "umin" [Int, First] -> First, Pure => x.a.min(x.b);
    UMax "umax" [Int, First] -> First, Pure => x.a.max(x.b);
    SMin "smin" [Int, First] -> First, Pure => x.signed(i64::min);
    SMax "smax" [Int, First] -> First, Pure => x.signed(i64::max);

    Not "not" [Bits] -> First, Pure => !x.a;
    And "and" [Bits, First] -> First, Pure => x.a & x.b;
    Or "or" [Bits, First] -> First, Pure => x.a | x.b;
    Xor "xor" [Bits, First] -> First, Pure => x.a ^ x.b;
    /// Undefined unless the count is less than the width, as are the next two.
    ShiftLeft "shift-left" [Int, First] -> First, Pure => x.a << x.count();
    UShiftRight "ushift-right" [Int, First] -> First, Pure => x.a >> x.count();
    SShiftRight "sshift-right" [Int, First] -> First, Pure => x.signed(|a, _| a >> x.count());
    /// The low `bits` of a word, read as signed.
    SignExtend(bits: u32) "sign-extend" [Word] -> Word, Pure => super::signed_value(x.a, bits as u8) as u64;
    BitCount "bit-count" [Word] -> Word, Pure => x.a.count_ones();
    BitReverse "bit-reverse" [Word] -> Word, Pure => (x.a as u32).reverse_bits();
    /// The index of a set bit, or all ones if there is none; so is the next.
    LowestBit "lowest-bit" [Word] -> Word, Pure => if x.a == 0 { u32::MAX } else { x.a.trailing_zeros() };
    HighestBit "highest-bit" [Word] -> Word, Pure => x.a.checked_ilog2().unwrap_or(u32::MAX);

    IEqual "iequal" [Bits, First] -> Bool, Pure => x.a == x.b;
    IUnequal "iunequal" [Bits, First] -> Bool, Pure => x.a != x.b;
    ULess "uless" [Int, First] -> Bool, Pure => x.a < x.b;
    UAtMost "uat-most" [Int, First] -> Bool, Pure => x.a <= x.b;
    SLess "sless" [Int, First] -> Bool, Pure => x.signed(|a, b| (a < b).into());
    SAtMost "sat-most" [Int, First] -> Bool, Pure => x.signed(|a, b| (a <= b).into());
    /// The same truth, but never unspecified. A built-in branches on it to choose a way to its result,
    /// which is no use of the operands.
    Freeze "freeze" [Bool] -> Bool, Pure => x.a;
    Select "select" [Bool, Scalar, Second] -> Second, Pure => if x.a != 0 { x.b } else { x.c };

    FAdd "fadd" [Float, First] -> First, Pure => x.binary(|a, b| a + b);
    FSub "fsub" [Float, First] -> First, Pure => x.binary(|a, b| a - b);
    FMul "fmul" [Float, First] -> First, Pure => x.binary(|a, b| a * b);
    FDiv "fdiv" [Float, First] -> First, Pure => x.binary(|a, b| a / b);
    /// A product and a sum that each round.
    FMulAdd "fmul-add" [Float, First, First] -> First, Pure => x.ternary(|a, b, c| x.round(a * b) + c);
    /// A product and a sum that round once, where the device can.
    Fma "fma" [Float, First, First] -> First, Pure => x.fused();
    FNeg "fneg" [Float] -> First, Pure => x.a ^ x.sign_bit();
    FAbs "fabs" [Float] -> First, Pure => x.a & !x.sign_bit();
    /// It passes over a NaN, as does the next.
    FMin "fmin" [Float, First] -> First, Pure => x.binary(|a, b| if b < a || a.is_nan() { b } else { a });
    FMax "fmax" [Float, First] -> First, Pure => x.binary(|a, b| if b > a || a.is_nan() { b } else { a });
    Floor "floor" [Float] -> First, Pure => x.unary(f64::floor);
    Ceil "ceil" [Float] -> First, Pure => x.unary(f64::ceil);
    Trunc "trunc" [Float] -> First, Pure => x.unary(f64::trunc);
    RoundEven "round-even" [Float] -> First, Pure => x.unary(f64::round_ties_even);
    Sqrt "sqrt" [Float] -> First, Pure => x.unary(f64::sqrt);
    InverseSqrt "inverse-sqrt" [Float] -> First, Pure => x.unary(|a| 1.0 / x.round(a.sqrt()));
    // `libm` gives the same results on every machine, so every build folds alike.
    Exp "exp" [Float] -> First, Pure => x.unary(libm::exp);
    Exp2 "exp2" [Float] -> First, Pure => x.unary(libm::exp2);
    Log "log" [Float] -> First, Pure => x.unary(libm::log);
    Log2 "log2" [Float] -> First, Pure => x.unary(libm::log2);
    Pow "pow" [Float, First] -> First, Pure => x.binary(libm::pow);
    Sin "sin" [Float] -> First, Pure => x.unary(libm::sin);
    Cos "cos" [Float] -> First, Pure => x.unary(libm::cos);
    Tan "tan" [Float] -> First, Pure => x.unary(libm::tan);
    Asin "asin" [Float] -> First, Pure => x.unary(libm::asin);
    Acos "acos" [Float] -> First, Pure => x.unary(libm::acos);
    Atan "atan" [Float] -> First, Pure => x.unary(libm::atan);
    Atan2 "atan2" [Float, First] -> First, Pure => x.binary(libm::atan2);
    Sinh "sinh" [Float] -> First, Pure => x.unary(libm::sinh);
    Cosh "cosh" [Float] -> First, Pure => x.unary(libm::cosh);
    Tanh "tanh" [Float] -> First, Pure => x.unary(libm::tanh);

    IsNan "is-nan" [Float] -> Bool, Pure => x.floats().0.is_nan();
    IsInf "is-inf" [Float] -> Bool, Pure => x.floats().0.is_infinite();
    FEqual "fequal" [Float, First] -> Bool, Pure => x.test(|a, b| a == b);
    FUnequal "funequal" [Float, First] -> Bool, Pure => x.test(|a, b| a != b);
    FLess "fless" [Float, First] -> Bool, Pure => x.test(|a, b| a < b);
    FAtMost "fat-most" [Float, First] -> Bool, Pure => x.test(|a, b| a <= b);

    UResize "uresize" [Int] -> Int, Pure => x.a;
    SResize "sresize" [Int] -> Int, Pure => x.signed(|a, _| a);
    FResize "fresize" [Float] -> Float, Pure => x.unary(|a| a);
    /// The bits of the nearest `:bfloat16`, with ties to the even one.
    ToBfloat "to-bfloat" [Single] -> Word, Pure => half::bf16::from_f32(f32::from_bits(x.a as u32)).to_bits();
    UToFloat "u-to-float" [Int] -> Float, Pure => x.whole(x.a.into());
    SToFloat "s-to-float" [Int] -> Float, Pure => x.whole(super::signed_value(x.a, x.from).into());
    /// Undefined if the integer type cannot hold it, as is the next.
    FloatToU "float-to-u" [Float] -> Int, Pure => x.floats().0 as u64;
    FloatToS "float-to-s" [Float] -> Int, Pure => x.floats().0 as i64 as u64;
    /// Between types of one size. A scalar may become two of half its width, and those two one.
    Bitcast "bitcast" [Any] -> Any, Pure => x.a;

    /// A vector of its operands.
    Construct "construct" [Parts] -> Any, Pure;
    Extract(component: u32) "extract" [Any] -> Scalar, Pure;
    Pack(packing: Packing) "pack" [Any] -> Word, Pure;
    Unpack(packing: Packing) "unpack" [Word] -> Any, Pure;

    // These see the dispatch as the user asked for it. A pass on inputs replaces them.
    GlobalId(axis: u32) "global-id" [] -> Word, Given;
    WorkgroupId(axis: u32) "workgroup-id" [] -> Word, Given;
    WorkgroupCount(axis: u32) "workgroup-count" [] -> Word, Given;
    InvocationCount(axis: u32) "invocation-count" [] -> Word, Given;
    /// In elements of the Rust buffer.
    BufferLength(binding: u32) "buffer-length" [] -> Word, Given;
    /// The bytes from the start of the bound range to the first element.
    BufferStart(binding: u32) "buffer-start" [] -> Word, Given;
    /// Whether anything reads what `format` and `assert` write.
    HasReader "has-reader" [] -> Bool, Given;
    /// A word of the hidden block's header.
    HeaderWord(word: u32) "header-word" [] -> Word, Given;

    // These are as the device gives them. A launch is one part of a dispatch.
    LaunchGlobalId(axis: u32) "launch-global-id" [] -> Word, Given;
    LaunchWorkgroupId(axis: u32) "launch-workgroup-id" [] -> Word, Given;
    LaunchWorkgroupCount(axis: u32) "launch-workgroup-count" [] -> Word, Given;
    LocalId(axis: u32) "local-id" [] -> Word, Given;
    LocalIndex "local-index" [] -> Word, Given;
    SubgroupSize "subgroup-size" [] -> Word, Given;
    SubgroupCount "subgroup-count" [] -> Word, Given;
    SubgroupId "subgroup-id" [] -> Word, Given;
    Lane "lane" [] -> Word, Given;
    VertexIndex "vertex-index" [] -> Word, Given;
    InstanceIndex "instance-index" [] -> Word, Given;
    FragCoord(component: u32) "frag-coord" [] -> Single, Given;
    FrontFacing "front-facing" [] -> Bool, Given;
    /// Whether the invocation began as a helper, which only serves derivatives.
    BeganAsHelper "began-as-helper" [] -> Bool, Given;

    Load "load" [] -> Pointee, Reads;
    Store "store" [Pointee] -> Nothing, Writes;
    /// The elements of the variable in its bound range.
    BoundLength "bound-length" [] -> Word, Given;
    /// Marks a range check of an index against a length, for a device that reports those that
    /// fail. `name` is an index into [`Function::names`](super::Function::names).
    RangeMark(intent: Intent, name: u32) "range-mark" [Int, First] -> Nothing, Writes;

    // An atomic on a shared variable orders across the workgroup, and any other across the device.
    AtomicLoad(order: Order) "atomic-load" [] -> Pointee, Writes;
    AtomicStore(order: Order) "atomic-store" [Pointee] -> Nothing, Writes;
    AtomicExchange(order: Order) "atomic-exchange" [Pointee] -> Pointee, Writes;
    /// Its operands are the expected bits and the new ones.
    CompareAndSwap(order: Order) "compare-and-swap" [Pointee, Pointee] -> Pointee, Writes;
    Atomic(combiner: Combiner, order: Order) "atomic" [Pointee] -> Pointee, Writes;
    /// Waits for the scope, and orders shared variables.
    Barrier(scope: Scope) "barrier" [] -> Nothing, Orders;
    /// A load from a shared variable between two barriers of the workgroup. Only WGSL's passes make it.
    UniformLoad "uniform-load" [] -> Pointee, Orders;
    Fence(scope: Scope, memory: Memory, order: Order) "fence" [] -> Nothing, Orders;

    // These are over the active lanes of the subgroup.
    Elect "elect" [] -> Bool, Meets;
    All "all" [Bool] -> Bool, Meets;
    Any "any" [Bool] -> Bool, Meets;
    AllEqual "all-equal" [Scalar] -> Bool, Meets;
    Ballot "ballot" [Bool] -> Any, Meets;
    BallotCount "ballot-count" [Any] -> Word, Meets;
    BallotCountBelow "ballot-count-below" [Any] -> Word, Meets;
    BallotHighest "ballot-highest" [Any] -> Word, Meets;
    /// Every lane must name the same lane, as for `QuadBroadcast`.
    Broadcast "broadcast" [Scalar, Word] -> First, Meets;
    BroadcastFirst "broadcast-first" [Scalar] -> First, Meets;
    Shuffle "shuffle" [Scalar, Word] -> First, Meets;
    ShuffleXor "shuffle-xor" [Scalar, Word] -> First, Meets;
    ShuffleUp "shuffle-up" [Scalar, Word] -> First, Meets;
    ShuffleDown "shuffle-down" [Scalar, Word] -> First, Meets;
    QuadBroadcast "quad-broadcast" [Scalar, Word] -> First, Meets;
    /// The second operand is the constant 0 for across, 1 for down or 2 for both.
    QuadSwap "quad-swap" [Scalar, Word] -> First, Meets;
    Reduce(combiner: Combiner) "reduce" [Scalar] -> First, Meets;
    InclusiveScan(combiner: Combiner) "inclusive-scan" [Scalar] -> First, Meets;
    ExclusiveScan(combiner: Combiner) "exclusive-scan" [Scalar] -> First, Meets;

    // These are over the whole workgroup. A pass on tiles replaces them.
    /// From a matrix that starts at the target. Its operands are in pairs, of which the first is for
    /// the rows: where the tile starts, the matrix's lengths, its strides, and the tile's lengths.
    TileLoad(element: Scalar) "tile-load" [Word, Word, Word, Word, Word, Word, Word, Word] -> Tile, Reads;
    /// Its operands are the first six of those, and the tile.
    TileStore "tile-store" [Word, Word, Word, Word, Word, Word, Tile] -> Nothing, Writes;
    /// The product of the first two, added to the third.
    TileMultiply "tile-multiply" [Tile, Tile, Tile] -> Tile, Meets;
    /// Its tile's elements have 32 bits.
    TileReduce(combiner: Combiner, axis: u32) "tile-reduce" [Tile] -> Tile, Meets;
    TileTranspose "tile-transpose" [Tile] -> Tile, Meets;
    /// The test of a *map*: a branch whose first arm runs for each element of a tile of this shape,
    /// and whose second runs for any padding. The next four stand only in those arms.
    TileEach "tile-each" [Word, Word] -> Bool, Meets;
    TileElement "tile-element" [Tile] -> Scalar, Reads;
    TileIndex(axis: u32) "tile-index" [] -> Word, Reads;
    /// True in just one of the invocations that run the arm for this element.
    TileOwns "tile-owns" [] -> Bool, Reads;
    /// Sets the element of the target, a local that holds nothing yet.
    TileYield(element: Scalar) "tile-yield" [Scalar] -> Nothing, Writes;

    // These are over the whole subgroup. Only a pass on tiles makes them.
    /// From the target on, in lines along `axis`. The operand counts the target's elements from one
    /// line to the next, as does the second of a store.
    FragmentLoad(axis: u32) "fragment-load" [Word] -> Fragment, Reads;
    FragmentStore(axis: u32) "fragment-store" [Fragment, Word] -> Nothing, Writes;
    FragmentMultiply "fragment-multiply" [Fragment, Fragment, Fragment] -> Fragment, Meets;
    /// Sums, as a fragment of the factors' type.
    FragmentConvert "fragment-convert" [Fragment] -> Fragment, Meets;
    /// Gives each element the result for its whole line.
    FragmentReduce(combiner: Combiner, axis: u32) "fragment-reduce" [Fragment] -> First, Meets;
    /// Sums whose bits are the operand's, with each element's index by rows added.
    FragmentIndices "fragment-indices" [Word] -> Fragment, Meets;
    /// How many elements of the sums each invocation has, and can name in the next two.
    FragmentLength "fragment-length" [] -> Word, Given;
    FragmentGet "fragment-get" [Word] -> Scalar, Reads;
    FragmentSet "fragment-set" [Word, Scalar] -> Nothing, Writes;

    ImageSize "image-size" [] -> Any, Given;
    ImageLoad "image-load" [Any] -> Any, Reads;
    ImageStore "image-store" [Any, Any] -> Nothing, Writes;
    Sample "sample" [Any] -> Any, Meets;
    SampleLevel "sample-level" [Any, Single] -> Any, Reads;
    /// It takes a point, and how that changes across and down.
    SampleGradient "sample-gradient" [Any, Any, Second] -> Any, Reads;
    /// It takes a point and a depth, as does the next. Both are at level 0, as `Gather` is.
    SampleCompare "sample-compare" [Any, Single] -> Single, Reads;
    GatherCompare "gather-compare" [Any, Single] -> Any, Reads;
    Gather(channel: u32) "gather" [Any] -> Any, Reads;
    /// It takes a texel's coordinates and its level, which must be in range.
    Fetch "fetch" [Any, Word] -> Any, Reads;
    TextureLevels "texture-levels" [] -> Word, Reads;
    Dfdx "dfdx" [Single] -> Single, Meets;
    Dfdy "dfdy" [Single] -> Single, Meets;
    Fwidth "fwidth" [Single] -> Single, Meets;
    /// Makes the invocation a helper.
    Discard "discard" [] -> Nothing, Writes;
    IsHelper "is-helper" [] -> Bool, Reads;
}

impl Op {
    pub fn effect(self) -> Effect {
        self.row().effect
    }

    /// Whether it must stay though its result is unused.
    pub fn is_kept(self) -> bool {
        matches!(self.row().effect, Effect::Writes | Effect::Orders)
    }

    /// Whether it is on an image or a texture.
    pub fn is_on_images(self) -> bool {
        use Op::*;
        matches!(self, ImageSize | ImageLoad | ImageStore | TextureLevels | Fetch) || self.samples()
    }

    /// Whether it goes through a texture's sampler.
    pub fn samples(self) -> bool {
        use Op::*;
        matches!(self, Sample | SampleLevel | SampleGradient | SampleCompare)
            || matches!(self, Gather(_) | GatherCompare)
    }

    /// What it orders, if it is an atomic.
    pub fn atomic_order(self) -> Option<Order> {
        match self {
            Op::AtomicLoad(order)
            | Op::AtomicStore(order)
            | Op::AtomicExchange(order)
            | Op::CompareAndSwap(order)
            | Op::Atomic(_, order) => Some(order),
            _ => None,
        }
    }

    /// Whether it may change what it points to.
    pub fn writes_target(self) -> bool {
        self.effect() == Effect::Writes && !matches!(self, Op::AtomicLoad(_))
    }

    /// Whether what it points to can change its outcome.
    pub fn reads_target(self) -> bool {
        self.effect() != Effect::Given && self.row().result != Slot::Nothing
    }
}

impl From<Combiner> for Op {
    #[inline]
    fn from(combiner: Combiner) -> Op {
        macro_rules! same_names {
            ($($name:ident)*) => { match combiner { $(Combiner::$name => Op::$name),* } };
        }
        same_names!(IAdd ISub IMul UMin UMax SMin SMax And Or Xor FAdd FMul FMin FMax)
    }
}
