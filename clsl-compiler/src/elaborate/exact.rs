//! What literals mean where nobody chose their type, and the warning `:overflow`.
//!
//! Arithmetic on integer literals is followed at its true value, through variables that keep their
//! first value. A conversion that can hold that value is given it. Any other use of one that has
//! wrapped is warned of.

use crate::Warning;
use crate::builtins::Slot;
use crate::fault::Fault;
use crate::folding::Marks;
use crate::tree::{
    Body, Literal, OriginId, Place, Statement, Step, TreeInstruction, TreeOp, ValueId, WriteSource,
};
use crate::types::{Shape, integer_range};
use clsl_ir::{Scalar, signed_value};

#[derive(Clone, Copy)]
enum Known {
    /// The value that the shader computes too. A `:bool` is 0 or 1.
    Integer(i128),
    /// A float literal, with all its digits.
    Float(f64),
    Wrapped(Wrapped),
}

/// An integer for which the shader may compute another.
#[derive(Clone, Copy)]
struct Wrapped {
    /// None if it is past 128 bits.
    exact: Option<i128>,
    /// The first form that did not fit, and its type.
    origin: OriginId,
    scalar: Scalar,
    /// Whether the shader's value has the low bits of the true one.
    has_low_bits: bool,
}

struct Walker<'a> {
    body: &'a Body,
    first: Marks,
    values: Vec<Option<Known>>,
    locals: Vec<Option<Known>>,
    /// Whether anything has, which in most shaders nothing does.
    has_wrapped: bool,
    faults: Vec<Fault>,
}

/// Mends the conversions among `statements`, all made since `first`, and gives the warnings.
pub fn keep_exact(body: &Body, first: Marks, statements: &mut [Statement]) -> Vec<Fault> {
    let mut walker = Walker {
        body,
        first,
        values: vec![None; body.values.len() - first.values],
        locals: vec![None; body.locals.len() - first.locals],
        has_wrapped: false,
        faults: Vec::new(),
    };
    walker.walk(statements);
    walker.faults
}

fn fits(number: i128, scalar: Scalar) -> bool {
    let (least, greatest) = integer_range(scalar);
    (least..=greatest).contains(&number)
}

impl Walker<'_> {
    fn walk(&mut self, statements: &mut [Statement]) {
        for statement in statements {
            match statement {
                Statement::Do(instruction) => {
                    let known = self.instruction(instruction);
                    if let (Some(_), Some(result)) = (known, instruction.results.first()) {
                        self.values[result.0 as usize - self.first.values] = known;
                    }
                }
                Statement::If { test, then, otherwise, .. } => match self.known(*test) {
                    Some(Known::Integer(0)) => self.walk(otherwise),
                    Some(Known::Integer(_)) => self.walk(then),
                    _ => {
                        self.walk(then);
                        self.walk(otherwise);
                    }
                },
                Statement::Block { body, .. } | Statement::Loop { body, .. } => self.walk(body),
                Statement::Exit { .. } => {}
            }
        }
    }

    fn known(&self, value: ValueId) -> Option<Known> {
        self.values[(value.0 as usize).checked_sub(self.first.values)?]
    }

    /// The index in `locals` of a whole variable that keeps its first value.
    fn steady(&self, place: &Place) -> Option<usize> {
        let local = place.local()?;
        let is_steady = place.path.is_empty() && !self.body.local(local).is_assigned;
        (local.0 as usize).checked_sub(self.first.locals).filter(|_| is_steady)
    }

    /// The integer at literal indices of a table.
    fn element(&self, place: &Place) -> Option<i128> {
        let local = self.body.local(place.local()?);
        let (table, mut ty, mut at) = (local.table.as_ref()?, local.ty.clone(), 0);
        for step in &place.path {
            let (Step::Fixed(index), Some((element, _))) = (step, ty.element()) else {
                return None;
            };
            at += *index as usize * element.scalar_count() as usize;
            ty = element;
        }
        let (var, _) = ty.number().filter(|(_, shape)| *shape == Shape::SCALAR)?;
        let (scalar, bits) = (self.body.types.scalar(var), table.leaves[0][at]);
        match scalar {
            _ if scalar.is_float() => None,
            _ if scalar.is_signed() => Some(signed_value(bits, scalar.bits()).into()),
            _ => Some(bits.into()),
        }
    }

    /// Whether `value` has its type only because it must have some type.
    fn is_unasked(&self, value: ValueId) -> bool {
        let (var, types) = (self.body.number(value).0, &self.body.types);
        !types.class(var).is_single()
            || self.body.widened.iter().any(|other| types.are_one(var, *other))
    }

    fn instruction(&mut self, instruction: &mut TreeInstruction) -> Option<Known> {
        match &instruction.op {
            TreeOp::Literal(Literal::Integer(number)) => {
                let is_integer = !self.body.scalar(instruction.results[0]).is_float();
                return is_integer.then_some(Known::Integer(*number));
            }
            TreeOp::Literal(Literal::Float(number)) => return Some(Known::Float(number.double)),
            TreeOp::Load { place, .. } if place.path.is_empty() => {
                return self.locals[self.steady(place)?];
            }
            TreeOp::Load { place, .. } if let Some(number) = self.element(place) => {
                return Some(Known::Integer(number));
            }
            TreeOp::Write { place, source: WriteSource::Value(value), .. } => {
                if let Some(index) = self.steady(place) {
                    self.locals[index] = self.known(*value);
                    return None;
                }
            }
            TreeOp::Primitive { row, operands, .. } => {
                let (first, second) = (self.known(*operands.first()?), operands.get(1));
                if let ([Slot::Converted(to)], Some(known)) = (row.parameters, first) {
                    return self.conversion(operands[0], known, *to, instruction);
                }
                // It keeps the bits, and those are right.
                if let Some(Known::Wrapped(Wrapped { has_low_bits: true, .. })) = first
                    && row.name == "%BITCAST"
                {
                    return None;
                }
                let second = second.map_or(first, |second| self.known(*second));
                if let (Some(first), Some(second), 1..=2) = (first, second, operands.len())
                    && let Some(known) = self.arithmetic(row.name, [first, second], instruction)
                {
                    return Some(known);
                }
            }
            _ => {}
        }
        if self.has_wrapped {
            instruction.op.operands().into_iter().for_each(|operand| self.warn_of(operand));
        }
        None
    }

    fn conversion(
        &mut self,
        operand: ValueId,
        known: Known,
        to: Scalar,
        instruction: &mut TreeInstruction,
    ) -> Option<Known> {
        let number = match known {
            Known::Integer(number) => {
                return (!to.is_float() && fits(number, to)).then_some(known);
            }
            Known::Float(number) if !to.is_float() && self.is_unasked(operand) => {
                let (least, greatest) = integer_range(to);
                (number as i128).clamp(least, greatest)
            }
            Known::Float(_) => return None,
            Known::Wrapped(Wrapped { exact, scalar, has_low_bits, .. }) => {
                let is_wider = to.is_float() || to.size() > scalar.size();
                match exact.filter(|exact| to.is_float() || fits(*exact, to)) {
                    Some(exact) if is_wider => exact,
                    _ if has_low_bits && !is_wider => return None,
                    _ => {
                        self.warn_of(operand);
                        return None;
                    }
                }
            }
        };
        instruction.op = TreeOp::Literal(Literal::Integer(number));
        (!to.is_float()).then_some(Known::Integer(number))
    }

    /// What is known of the result, if the operation is one that is followed.
    fn arithmetic(
        &mut self,
        name: &str,
        operands: [Known; 2],
        TreeInstruction { results, origin, .. }: &TreeInstruction,
    ) -> Option<Known> {
        let wrapped = operands.map(|known| match known {
            Known::Wrapped(wrapped) => Some(wrapped),
            _ => None,
        });
        let [x, y] = operands.map(|known| match known {
            Known::Integer(number) => Some(Some(number)),
            Known::Wrapped(wrapped) => Some(wrapped.exact),
            Known::Float(_) => None,
        });
        let (x, y, result) = (x?, y?, *results.first()?);
        let (scalar, earlier) = (self.body.scalar(result), wrapped[0].or(wrapped[1]));
        if scalar == Scalar::Bool {
            let truth = comparison(name, x?, y?).filter(|_| earlier.is_none())?;
            return Some(Known::Integer(truth.into()));
        }
        if scalar.is_float() {
            return None;
        }
        let (exact, keeps_low_bits) = evaluate(name, x.unwrap_or(1), y.unwrap_or(1))?;
        let exact = exact.filter(|_| x.is_some() && y.is_some());
        let is_count_wrapped = wrapped[1].is_some() && matches!(name, "ASH" | "EXPT");
        let has_low_bits = !is_count_wrapped
            && wrapped.iter().flatten().all(|operand| operand.has_low_bits && keeps_low_bits);
        if let Some(exact) = exact.filter(|exact| has_low_bits && fits(*exact, scalar)) {
            return Some(Known::Integer(exact));
        }
        // In a type that was asked for, wrapping is what was meant. A remainder is not followed.
        if !self.is_unasked(result) || results.len() > 1 {
            return None;
        }
        self.has_wrapped = true;
        let (origin, scalar) = earlier.map_or((*origin, scalar), |it| (it.origin, it.scalar));
        Some(Known::Wrapped(Wrapped { exact, origin, scalar, has_low_bits }))
    }

    fn warn_of(&mut self, value: ValueId) {
        let Some(Known::Wrapped(Wrapped { origin, scalar, .. })) = self.known(value) else {
            return;
        };
        let origin = self.body.written(origin);
        let (least, greatest) = integer_range(scalar);
        let advice = match scalar {
            Scalar::Int => "Put (INT64 ...) or (FLOAT ...) around it, or (THE :INT ...) to wrap.",
            _ => "Compute it in floats, from literals like 2.0 or 2d0.",
        };
        let message = format!(
            "{} wraps, because nothing gives it a type and so it is an :{}, which holds {least} to {greatest}. {advice}",
            self.body.origin(origin).form.brief(),
            scalar.name()
        );
        self.faults.push(Fault::new(Warning::Overflow, origin, message));
    }
}

fn comparison(name: &str, x: i128, y: i128) -> Option<bool> {
    Some(match name {
        "<" => x < y,
        "<=" => x <= y,
        "=" => x == y,
        "/=" => x != y,
        ">=" => x >= y,
        ">" => x > y,
        _ => return None,
    })
}

/// The true result if 128 bits hold it, and whether its low bits depend on the operands' alone.
fn evaluate(name: &str, x: i128, y: i128) -> Option<(Option<i128>, bool)> {
    let power = |base: i128| match base {
        -1..=1 if y > 2 => Some(base.pow(2 - (y & 1) as u32)),
        _ => base.checked_pow(u32::try_from(y).ok()?),
    };
    Some(match name {
        "+" => (x.checked_add(y), true),
        "-" => (x.checked_sub(y), true),
        "*" => (x.checked_mul(y), true),
        "1+" => (x.checked_add(1), true),
        "1-" => (x.checked_sub(1), true),
        "%NEGATE" => (x.checked_neg(), true),
        "%NUMBER" | "%INTEGER" => (Some(x), true),
        "LOGAND" => (Some(x & y), true),
        "LOGIOR" => (Some(x | y), true),
        "LOGXOR" => (Some(x ^ y), true),
        "LOGNOT" => (Some(!x), true),
        "EXPT" if y >= 0 => (power(x), true),
        "ASH" if x == 0 => (Some(0), true),
        "ASH" if y >= 0 => (power(2).and_then(|factor| x.checked_mul(factor)), true),
        "ASH" => (Some(x >> y.unsigned_abs().min(127)), false),
        "MIN" => (Some(x.min(y)), false),
        "MAX" => (Some(x.max(y)), false),
        "ABS" => (x.checked_abs(), false),
        "FLOOR" if y > 0 => (Some(x.div_euclid(y)), false),
        "TRUNCATE" if y > 0 => (Some(x / y), false),
        "MOD" if y > 0 => (Some(x.rem_euclid(y)), y.count_ones() == 1 && y < 1 << 31),
        _ => return None,
    })
}
