//! `format` and `assert`: records written to the hidden buffers that `clsl_ir::hidden` lays out.

use super::Lowerer;
use crate::tree::{Body, Printout, PrintoutPart};
use crate::types::Shape;
use clsl_ir::{
    Build, Builder, Combiner, Num, Op, Order, Piece, Scalar, Stage, Storage, Style, Ty, VariableId,
    hidden,
};

/// The binding of the failure or of the log, if the shader has one. They follow its own.
pub fn binding(body: &Body, is_failure: bool) -> Option<u32> {
    let has = |is_failure| body.messages.iter().any(|message| message.is_failure == is_failure);
    has(is_failure)
        .then(|| body.signature.bindings.len() as u32 + 1 + u32::from(is_failure && has(false)))
}

/// How the runtime prints a message's record.
pub fn describe(body: &Body, message: &Printout, site: u32) -> clsl_ir::Message {
    let mut pieces = Vec::new();
    for part in &message.parts {
        match part {
            PrintoutPart::Text(text) => pieces.push(Piece::Text(text.clone())),
            PrintoutPart::Value(value, style) => describe_number(
                body.scalar(*value).held_as(),
                body.number(*value).1,
                *style,
                &mut pieces,
            ),
        }
    }
    clsl_ir::Message { site, pieces }
}

/// A vector prints as Lisp's do, and a matrix as a vector of columns.
fn describe_number(scalar: Scalar, shape: Shape, style: Style, pieces: &mut Vec<Piece>) {
    if shape == Shape::SCALAR {
        return pieces.push(Piece::Value(scalar, style));
    }
    let (count, element) = if shape.is_matrix() {
        (shape.columns, Shape::vector(shape.rows))
    } else {
        (shape.rows, Shape::SCALAR)
    };
    for index in 0..count {
        pieces.push(Piece::Text(if index == 0 { "#(" } else { " " }.into()));
        describe_number(scalar, element, style, pieces);
    }
    pieces.push(Piece::Text(")".into()));
}

impl Lowerer<'_> {
    pub(super) fn report(&mut self, index: u32) {
        let message = &self.body.messages[index as usize];
        let Some(number) = binding(self.body, message.is_failure) else { return };
        let buffer = self.outside(
            Storage::Buffer(number),
            Ty::WORD,
            if message.is_failure { "%failure" } else { "%log" },
        );
        let mut record = vec![self.b.uint(index)];
        if message.is_failure {
            record.extend(self.invocation_name());
        } else {
            record.insert(0, self.b.input(Op::HeaderWord(hidden::LOG_TAG)));
        }
        for part in &message.parts {
            if let PrintoutPart::Value(value, _) = part {
                for scalar in self.parts(*value).to_vec() {
                    record.extend(self.b.words_of(scalar));
                }
            }
        }
        let (has_reader, is_real) = (self.b.input(Op::HasReader), self.is_no_helper());
        let is_written = self.b.and(is_real, has_reader);
        self.when(is_written.id, |this| {
            if message.is_failure { this.fail(buffer, &record) } else { this.log(buffer, &record) }
        });
    }

    fn invocation_name(&mut self) -> Vec<Num> {
        let mut name = match self.body.signature.stage {
            Some(Stage::Vertex) => {
                [Op::VertexIndex, Op::InstanceIndex].map(|op| self.b.input(op)).into()
            }
            Some(Stage::Fragment) => [0, 1]
                .map(|axis| {
                    let centre = self.b.input(Op::FragCoord(axis));
                    self.b.compute(Op::FloatToU, Scalar::Uint, &[centre.id])
                })
                .into(),
            _ => self.context().each_axis(Op::GlobalId),
        };
        name.resize(3, self.b.uint(0));
        name
    }

    /// Adds `amount` to a word of a hidden buffer, or with none just loads it.
    fn tally(&mut self, buffer: VariableId, word: u32, amount: Option<u32>) -> Num {
        let (pointer, amount) =
            (buffer.at(self.b.uint(word).id), amount.map(|amount| self.b.uint(amount).id));
        let op = match amount {
            Some(_) => Op::Atomic(Combiner::IAdd, Order::Relaxed),
            None => Op::AtomicLoad(Order::Relaxed),
        };
        Num::word(self.b.query(op, Ty::WORD, Some(pointer), amount.as_slice()))
    }

    fn write_record(&mut self, buffer: VariableId, start: Num, record: &[Num]) {
        for (offset, word) in (0..).zip(record) {
            let index = self.b.with(Builder::add, start, offset);
            self.b.store(buffer.at(index.id), word.id);
        }
    }

    fn fail(&mut self, buffer: VariableId, record: &[Num]) {
        let (earlier, start) = (self.tally(buffer, 0, Some(1)), self.b.uint(1));
        let is_first = self.b.with(Builder::equal, earlier, 0);
        self.when(is_first.id, |this| this.write_record(buffer, start, record));
    }

    fn log(&mut self, buffer: VariableId, record: &[Num]) {
        let length = Num::word(self.b.query(Op::BoundLength, Ty::WORD, Some(buffer.into()), &[]));
        let capacity = self.b.with(
            Builder::subtract,
            length,
            (hidden::LOG_RECORDS + hidden::MAX_RECORD_WORDS).into(),
        );
        // Looking first keeps a flood from wrapping the cursor round.
        let seen = self.tally(buffer, hidden::LOG_CURSOR, None);
        let may_fit = self.b.less(seen, capacity);
        let claim = |this: &mut Self, may_fit| {
            vec![if may_fit {
                this.tally(buffer, hidden::LOG_CURSOR, Some(record.len() as u32))
            } else {
                seen
            }]
        };
        let cursor = self.choose(may_fit.id, claim)[0];
        let fits = self.b.less(cursor, capacity);
        self.branch(fits.id, |this, fits| {
            if fits {
                let start = this.b.with(Builder::add, cursor, hidden::LOG_RECORDS.into());
                this.write_record(buffer, start, record);
            } else {
                this.tally(buffer, hidden::LOG_DROPPED, Some(1));
            }
        });
    }
}
