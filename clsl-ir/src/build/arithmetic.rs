//! Single instructions, chosen by their operands' type. Guards against undefined cases are the caller's.

use super::*;

/// A scalar with the sign that its type in the IR lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Num {
    pub id: Id,
    pub scalar: Scalar,
}

impl Num {
    /// A 32-bit integer, read as unsigned.
    pub fn word(id: Id) -> Num {
        Num { id, scalar: Scalar::Uint }
    }

    pub fn bool(id: Id) -> Num {
        Num { id, scalar: Scalar::Bool }
    }

    pub fn bits(self) -> u32 {
        self.scalar.size() * 8
    }

    /// The same bits, read as another integer type of the same width.
    pub fn read_as(self, scalar: Scalar) -> Num {
        Num { id: self.id, scalar }
    }

    /// An integer's bits, read as unsigned.
    pub fn unsigned(self) -> Num {
        self.read_as(Num::unsigned_type(self.scalar))
    }

    /// An integer's bits, read as signed.
    pub fn signed(self) -> Num {
        self.read_as(
            [Scalar::Int8, Scalar::Int16, Scalar::Int, Scalar::Int64]
                [self.scalar.size().ilog2() as usize],
        )
    }

    /// The unsigned integer type as wide as `scalar`.
    pub fn unsigned_type(scalar: Scalar) -> Scalar {
        [Scalar::Uint8, Scalar::Uint16, Scalar::Uint, Scalar::Uint64]
            [scalar.size().ilog2() as usize]
    }
}

/// Picks among what floats, signed and unsigned integers use.
pub fn by_type<T>(scalar: Scalar, [float, signed, unsigned]: [T; 3]) -> T {
    match scalar {
        scalar if scalar.is_float() => float,
        scalar if scalar.is_signed() => signed,
        _ => unsigned,
    }
}

fn given_type(op: Op) -> Scalar {
    match op.row().result {
        Slot::Bool => Scalar::Bool,
        Slot::Single => Scalar::Float,
        _ => Scalar::Uint,
    }
}

impl Builder {
    /// A whole number of any type; an integer wraps.
    pub fn number(&mut self, scalar: Scalar, value: i128) -> Num {
        let bits = match scalar {
            Scalar::Float => (value as f32).to_bits().into(),
            Scalar::Half | Scalar::Bfloat16 | Scalar::Double => {
                return self.float(scalar, value as f64);
            }
            _ => value as u64,
        };
        Num { id: self.constant(scalar.into(), bits), scalar }
    }

    /// A `:bfloat16` is given as the `:float` that holds it.
    pub fn float(&mut self, scalar: Scalar, value: f64) -> Num {
        if scalar == Scalar::Bfloat16 {
            return self.float(Scalar::Float, half::bf16::from_f32(value as f32).into());
        }
        Num { id: self.float_constant(scalar.into(), value), scalar }
    }

    pub fn uint(&mut self, value: u32) -> Num {
        self.number(Scalar::Uint, value.into())
    }

    pub fn truth(&mut self, value: bool) -> Num {
        self.number(Scalar::Bool, value.into())
    }

    /// The value of an integer that is a constant.
    pub fn integer(&self, number: Num) -> Option<i128> {
        let bits = self.known(number.id)?;
        Some(if number.scalar.is_signed() {
            signed_value(bits, number.bits() as u8).into()
        } else {
            bits.into()
        })
    }

    /// A pure instruction whose result has type `scalar`.
    pub fn compute(&mut self, op: Op, scalar: Scalar, operands: &[Id]) -> Num {
        Num { id: self.pure(op, scalar.into(), operands), scalar }
    }

    pub fn binary(&mut self, op: Op, a: Num, b: Num) -> Num {
        self.compute(op, a.scalar, &[a.id, b.id])
    }

    /// `operation` of `a` and the whole number `b`.
    pub fn with(&mut self, operation: fn(&mut Builder, Num, Num) -> Num, a: Num, b: i128) -> Num {
        let b = self.number(a.scalar, b);
        operation(self, a, b)
    }

    /// A pure instruction whose result has its first operand's type.
    pub fn apply(&mut self, op: Op, operands: &[Num]) -> Num {
        let ids: Vec<Id> = operands.iter().map(|operand| operand.id).collect();
        self.compute(op, operands[0].scalar, &ids)
    }

    /// The result, read here, of an operation that takes nothing.
    pub fn given(&mut self, op: Op) -> Num {
        let scalar = given_type(op);
        Num { id: self.query(op, scalar.into(), None, &[]), scalar }
    }

    /// As [`given`](Self::given), read [`once`](Self::once).
    pub fn input(&mut self, op: Op) -> Num {
        let scalar = given_type(op);
        Num { id: self.once(op, scalar.into(), None), scalar }
    }

    /// The count of invocations in a workgroup of this size.
    pub fn volume(&mut self, [x, y, z]: [Id; 3]) -> Num {
        let area = self.multiply(Num::word(x), Num::word(y));
        self.multiply(area, Num::word(z))
    }

    pub fn add(&mut self, a: Num, b: Num) -> Num {
        self.binary(by_type(a.scalar, [Op::FAdd, Op::IAdd, Op::IAdd]), a, b)
    }

    pub fn subtract(&mut self, a: Num, b: Num) -> Num {
        self.binary(by_type(a.scalar, [Op::FSub, Op::ISub, Op::ISub]), a, b)
    }

    pub fn multiply(&mut self, a: Num, b: Num) -> Num {
        self.binary(by_type(a.scalar, [Op::FMul, Op::IMul, Op::IMul]), a, b)
    }

    /// Undefined on integers for a zero divisor, and for the least value over -1.
    pub fn divide(&mut self, a: Num, b: Num) -> Num {
        self.binary(by_type(a.scalar, [Op::FDiv, Op::SDiv, Op::UDiv]), a, b)
    }

    pub fn negate(&mut self, a: Num) -> Num {
        self.compute(by_type(a.scalar, [Op::FNeg, Op::INeg, Op::INeg]), a.scalar, &[a.id])
    }

    pub fn abs(&mut self, a: Num) -> Num {
        if a.scalar.is_float() {
            self.apply(Op::FAbs, &[a])
        } else if a.scalar.is_unsigned() || self.is_non_negative(a.id) {
            a
        } else {
            let negated = self.negate(a);
            self.max(a, negated)
        }
    }

    pub fn min(&mut self, a: Num, b: Num) -> Num {
        self.binary(by_type(a.scalar, [Op::FMin, Op::SMin, Op::UMin]), a, b)
    }

    pub fn max(&mut self, a: Num, b: Num) -> Num {
        self.binary(by_type(a.scalar, [Op::FMax, Op::SMax, Op::UMax]), a, b)
    }

    /// Of bools, or of integers bit by bit; so are `or`, `not` and `xor`.
    pub fn and(&mut self, a: Num, b: Num) -> Num {
        self.binary(Op::And, a, b)
    }

    pub fn or(&mut self, a: Num, b: Num) -> Num {
        self.binary(Op::Or, a, b)
    }

    pub fn not(&mut self, a: Num) -> Num {
        self.compute(Op::Not, a.scalar, &[a.id])
    }

    pub fn xor(&mut self, a: Num, b: Num) -> Num {
        self.binary(Op::Xor, a, b)
    }

    /// Undefined unless `count`, of `a`'s width, is less than that width; so is `shift_right`.
    pub fn shift_left(&mut self, a: Num, count: Num) -> Num {
        self.binary(Op::ShiftLeft, a, count)
    }

    pub fn shift_right(&mut self, a: Num, count: Num) -> Num {
        self.binary(if a.scalar.is_signed() { Op::SShiftRight } else { Op::UShiftRight }, a, count)
    }

    fn compare(&mut self, ops: [Op; 3], a: Num, b: Num) -> Num {
        self.compute(by_type(a.scalar, ops), Scalar::Bool, &[a.id, b.id])
    }

    pub fn equal(&mut self, a: Num, b: Num) -> Num {
        self.compare([Op::FEqual, Op::IEqual, Op::IEqual], a, b)
    }

    pub fn unequal(&mut self, a: Num, b: Num) -> Num {
        self.compare([Op::FUnequal, Op::IUnequal, Op::IUnequal], a, b)
    }

    pub fn less(&mut self, a: Num, b: Num) -> Num {
        self.compare([Op::FLess, Op::SLess, Op::ULess], a, b)
    }

    pub fn at_most(&mut self, a: Num, b: Num) -> Num {
        self.compare([Op::FAtMost, Op::SAtMost, Op::UAtMost], a, b)
    }

    pub fn greater(&mut self, a: Num, b: Num) -> Num {
        self.less(b, a)
    }

    pub fn at_least(&mut self, a: Num, b: Num) -> Num {
        self.at_most(b, a)
    }

    pub fn select(&mut self, test: Num, a: Num, b: Num) -> Num {
        self.compute(Op::Select, a.scalar, &[test.id, a.id, b.id])
    }

    /// `value` where `test` holds, else zero.
    pub fn or_zero(&mut self, test: Num, value: Num) -> Num {
        let zero = self.number(value.scalar, 0);
        self.select(test, value, zero)
    }

    /// An integer as another integer type, extended by its own sign or cut short.
    pub fn resize(&mut self, a: Num, scalar: Scalar) -> Num {
        let extends_sign = a.scalar.is_signed() && scalar.size() > a.scalar.size();
        self.compute(if extends_sign { Op::SResize } else { Op::UResize }, scalar, &[a.id])
    }

    /// The bits of `id` as a scalar of the same width.
    pub fn bitcast(&mut self, id: Id, scalar: Scalar) -> Num {
        self.compute(Op::Bitcast, scalar, &[id])
    }

    /// The bits of any number, as an unsigned integer.
    pub fn bits_of(&mut self, a: Num) -> Num {
        self.bitcast(a.id, Num::unsigned_type(a.scalar))
    }

    /// A vector of type `ty`, or a scalar, with the bits of `parts`.
    pub fn pack(&mut self, parts: &[Num], ty: Ty) -> Id {
        let cast = |part: &Num| self.pure(Op::Bitcast, ty.with_width(1), &[part.id]);
        let ids: Vec<Id> = parts.iter().map(cast).collect();
        self.construct(&ids)
    }

    /// The bits of each component of `id`, as `scalar`s.
    pub fn unpack(&mut self, id: Id, scalar: Scalar) -> Vec<Num> {
        let width = self.ty(id).width.into();
        let component = |index| {
            let part = self.extract(id, index);
            self.bitcast(part, scalar)
        };
        (0..width).map(component).collect()
    }

    /// The bits of a scalar as one `:uint`, zero-extended, or as two with the low one first.
    pub fn words_of(&mut self, a: Num) -> Vec<Num> {
        match a.scalar {
            Scalar::Bool => {
                let one = self.uint(1);
                vec![self.or_zero(a, one)]
            }
            _ if a.bits() < 64 => {
                let bits = self.bits_of(a);
                vec![self.resize(bits, Scalar::Uint)]
            }
            _ => match self.known(a.id) {
                Some(bits) => vec![self.uint(bits as u32), self.uint((bits >> 32) as u32)],
                None => {
                    let pair = self.pure(Op::Bitcast, Ty::WORD.with_width(2), &[a.id]);
                    self.unpack(pair, Scalar::Uint)
                }
            },
        }
    }

    /// The `:float` that holds the `:bfloat16` whose bits are the low ones of `word`.
    pub fn bfloat_of(&mut self, word: Num) -> Num {
        let high = self.with(Builder::shift_left, word, 16);
        self.bitcast(high.id, Scalar::Float)
    }

    /// The bits of the `:bfloat16` that a `:float` holds, as a `:uint`.
    pub fn bfloat_bits(&mut self, held: Num) -> Num {
        let high = self.bits_of(held);
        self.with(Builder::shift_right, high, 16)
    }

    /// The scalar that [`words_of`](Self::words_of) would make `words` of.
    pub fn join_words(&mut self, words: &[Num], scalar: Scalar) -> Num {
        match *words {
            [low, high] => match (self.known(low.id), self.known(high.id)) {
                (Some(low), Some(high)) => {
                    Num { id: self.constant(scalar.into(), high << 32 | low), scalar }
                }
                _ => {
                    let pair = self.construct(&[low.id, high.id]);
                    self.bitcast(pair, scalar)
                }
            },
            _ if scalar == Scalar::Bool => self.with(Builder::unequal, words[0], 0),
            _ if scalar == Scalar::Bfloat16 => self.bfloat_of(words[0]),
            _ => {
                let bits = self.resize(words[0], Num::unsigned_type(scalar));
                self.bitcast(bits.id, scalar)
            }
        }
    }
}
