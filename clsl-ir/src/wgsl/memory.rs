//! What each operation on a variable is in WGSL.

use super::expression::{Expression, Form};
use super::operations::combiner_name;
use super::writer::Writer;
use crate::code::*;

impl Writer<'_> {
    /// Writes `instruction`, whose target is `pointer`.
    pub fn access(&mut self, instruction: &Instruction, pointer: Pointer, is_near: bool) {
        let (op, usage) = (instruction.op, self.usage(pointer.variable));
        let place = self.place(pointer, op == Op::CompareAndSwap(Order::Relaxed));
        let operand = |id: &Id| self.take_as(*id, usage.is_signed);
        let mut operands = Vec::from_iter(instruction.operands.iter().map(operand));
        let call = |function: &str, first: Expression, rest: &[Expression]| {
            Expression::call(function, &[&[first], rest].concat())
        };
        let value = match op {
            Op::Load | Op::AtomicLoad(_) if usage.is_atomic => {
                call("atomicLoad", place.unary("&"), &[])
            }
            Op::Store | Op::AtomicStore(_) if usage.is_atomic => {
                call("atomicStore", place.unary("&"), &operands)
            }
            Op::Load => place,
            Op::Store => Expression::name(format!("{} = {}", place.text, operands[0].text)),
            Op::UniformLoad => call("workgroupUniformLoad", place.unary("&"), &[]),
            Op::BoundLength => call("arrayLength", place.unary("&"), &[]).signed(false),
            Op::AtomicExchange(_) => call("atomicExchange", place.unary("&"), &operands),
            Op::Atomic(combiner, _) => {
                call(&format!("atomic{}", combiner_name(combiner)), place.unary("&"), &operands)
            }
            Op::CompareAndSwap(_) => {
                self.settle(&|variable| variable == pointer.variable);
                operands = operands.into_iter().map(|operand| self.steady(operand)).collect();
                let attempt = call("atomicCompareExchangeWeak", place.unary("&"), &operands);
                return self.swap(instruction.result, attempt, &operands[0]);
            }
            _ if op.is_on_images() => self.image_call(op, (pointer.variable, place), operands),
            _ => unreachable!("`{op}` has no target"),
        };
        match op.effect() {
            Effect::Writes => self.settle(&|variable| variable == pointer.variable),
            Effect::Orders => self.settle_for_barrier(),
            _ => {}
        }
        match instruction.result {
            Some(id) if matches!(op.effect(), Effect::Reads | Effect::Given) => {
                self.define(id, value, is_near)
            }
            Some(id) if self.uses[id.0 as usize] > 0 => self.bind(id, value),
            Some(_) if !op.writes_target() => self.line(&format!("_ = {};", value.text)),
            _ => self.line(&format!("{};", value.text)),
        }
    }

    /// WGSL's compare-and-swap may fail though the place holds what is `expected`.
    fn swap(&mut self, result: Option<Id>, attempt: Expression, expected: &Expression) {
        let (name, call, expected) = (self.names.fresh("swap"), &attempt.text, &expected.text);
        self.line(&format!("var {name} = {call};"));
        self.line(&format!("while !{name}.exchanged & ({name}.old_value == {expected}) {{"));
        self.line(&format!("    {name} = {call};"));
        self.line("}");
        if let Some(id) = result {
            self.define(
                id,
                Expression::name(name).field("old_value").signed(attempt.is_signed),
                false,
            );
        }
    }

    /// Names the waiting values that other invocations could change.
    pub fn settle_for_barrier(&mut self) {
        let function = self.function;
        self.settle(&|variable| function.variable(variable).storage != Storage::Local);
    }

    /// What `pointer` points to, in a form that can be written twice if it `is_repeated`.
    fn place(&mut self, pointer: Pointer, is_repeated: bool) -> Expression {
        let (variable, usage) =
            (self.function.variable(pointer.variable), self.usage(pointer.variable));
        let mut place = Expression::name(&self.variables[pointer.variable.0 as usize]);
        place.is_signed = usage.is_signed || variable.element.kind == Kind::Signed;
        place.reads.extend(usage.is_written.then_some(pointer.variable));
        let Some(element) = pointer.element else { return place };
        let length = self.array_length(variable);
        // A constant index must fit the length, and for a buffer the longest that there could be.
        let mut index = self.take_if(element, |index| index < length.unwrap_or(1 << 31));
        if is_repeated {
            index = self.steady(index);
        }
        if matches!(variable.storage, Storage::UniformBlock | Storage::PushedBlock) {
            return self.uniform(place, element, index);
        }
        if length.is_some() || variable.length.is_none() {
            place = place.index(&index);
        } else {
            // Each access to a shared variable is one in the text too.
            place.form = Form::Call;
        }
        match pointer.component.map(|id| (id, self.known(id))) {
            None => place,
            Some((_, Some(index))) if index < variable.element.width.into() => {
                place.component(index as u32)
            }
            Some((id, _)) => place.index(&self.take_if(id, |_| false)),
        }
    }

    /// A word of the uniform `block`, which is a struct or else an array of vectors.
    fn uniform(&mut self, block: Expression, word: Id, index: Expression) -> Expression {
        let number = |number: u64| Expression::literal(Ty::WORD, number, false);
        match self.known(word).filter(|_| index.is_constant) {
            Some(word) if !self.fields.is_empty() => block.field(&self.fields[word as usize]),
            Some(word) => block.index(&number(word / 4)).component(word as u32 % 4),
            None => {
                let index = self.steady(index);
                block.index(&index.binary("/", &number(4))).index(&index.binary("%", &number(4)))
            }
        }
    }
}
