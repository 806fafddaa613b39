//! Which values get a name, and which are written where they are used.
//!
//! An expression that waits for its use may read variables. It gets a name after all if one of them
//! is about to change.

use super::expression::{Expression, Form};
use super::writer::Writer;
use crate::code::{Id, Kind, Ty, VariableId};
use crate::passes::for_wgsl::has_literal;

/// The most characters in an expression that is written inside another.
const LONGEST_INLINE: usize = 56;

impl Writer<'_> {
    /// One use of `id`, with whatever sign it has.
    pub fn take(&mut self, id: Id) -> Expression {
        let Some(bits) = self.known(id) else {
            self.uses[id.0 as usize] -= 1;
            let expression = self.values[id.0 as usize].clone();
            return expression.expect("an instruction comes before its uses");
        };
        let ty = self.function.ty(id);
        self.constant(ty, bits, ty.kind == Kind::Signed)
    }

    /// One use of `id`, with this sign if it is an integer.
    pub fn take_as(&mut self, id: Id, is_signed: bool) -> Expression {
        let ty = self.function.ty(id);
        let is_signed = ty.kind == Kind::Signed || (ty.kind == Kind::Int && is_signed);
        match self.known(id) {
            Some(bits) => self.constant(ty, bits, is_signed),
            None => self.take(id).read_as(ty, is_signed),
        }
    }

    /// One use of an unsigned `id`, where WGSL refuses a constant unless it is `fit`.
    pub fn take_if(&mut self, id: Id, is_fit: impl Fn(u64) -> bool) -> Expression {
        let value = self.take_as(id, false);
        if self.known(id).is_none_or(is_fit) {
            value
        } else {
            self.late(value, self.function.ty(id))
        }
    }

    fn constant(&mut self, ty: Ty, bits: u64, is_signed: bool) -> Expression {
        if ty.kind != Kind::Float || has_literal(bits, ty.bits) {
            return Expression::literal(ty, bits, is_signed);
        }
        let word = Ty { bits: ty.bits.max(32), ..Ty::WORD };
        let bits = [self.late(Expression::literal(word, bits, false), word)];
        match ty.bits {
            16 => Expression::call("bitcast<vec2<f16>>", &bits).component(0),
            width => Expression::call(&format!("bitcast<f{width}>"), &bits),
        }
    }

    /// Lets `expression` stand for `id`. `is_near` says that all its uses are in this sequence.
    pub fn define(&mut self, id: Id, expression: Expression, is_near: bool) {
        let is_brief =
            self.uses[id.0 as usize] == 1 && is_near && expression.text.len() <= LONGEST_INLINE;
        if self.source.values.contains_key(&id) || !(is_brief || expression.form == Form::Name) {
            return self.bind(id, expression);
        }
        if !expression.reads.is_empty() {
            self.readers.push(id);
        }
        self.values[id.0 as usize] = Some(expression);
    }

    /// Evaluates `expression` here, as `id`.
    pub fn bind(&mut self, id: Id, expression: Expression) {
        let name = self.source.values.get(&id).copied().unwrap_or_default();
        self.values[id.0 as usize] = Some(self.named(name, expression));
    }

    fn named(&mut self, name: &str, expression: Expression) -> Expression {
        let name = self.names.fresh(name);
        self.line(&format!("let {name} = {};", expression.text));
        Expression::name(name).signed(expression.is_signed)
    }

    /// `expression` in a form that can be written many times, whatever happens between them.
    pub fn steady(&mut self, expression: Expression) -> Expression {
        let is_steady = expression.form == Form::Name && expression.reads.is_empty();
        if is_steady { expression } else { self.named("", expression) }
    }

    /// Names each waiting value that reads a variable that is about to change.
    pub fn settle(&mut self, is_changed: &dyn Fn(VariableId) -> bool) {
        for id in std::mem::take(&mut self.readers) {
            let waiting = &mut self.values[id.0 as usize];
            if self.uses[id.0 as usize] == 0 {
                continue;
            }
            match waiting.take_if(|waiting| waiting.reads.iter().copied().any(is_changed)) {
                Some(expression) => self.bind(id, expression),
                None => self.readers.push(id),
            }
        }
    }
}
