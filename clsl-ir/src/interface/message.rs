use super::Scalar;
use nanoserde::{DeBin, SerBin};

/// A form in a shader's source.
#[derive(Clone, Debug, Default, PartialEq, Eq, SerBin, DeBin)]
pub struct Site {
    /// The file that holds the form.
    pub file: String,
    /// Its line, from 1.
    pub line: u32,
    /// Its column, from 1.
    pub column: u32,
    /// The form as messages print it, shortened if long.
    pub form: String,
}

/// The text of one `format` or `assert`.
#[derive(Clone, Debug, PartialEq, Eq, SerBin, DeBin)]
pub struct Message {
    /// An index into [`Program::sites`](crate::Program::sites).
    pub site: u32,
    /// What to print, in order. An `assert` with no text has none.
    pub pieces: Vec<Piece>,
}

/// A part of a [`Message`].
#[derive(Clone, Debug, PartialEq, Eq, SerBin, DeBin)]
pub enum Piece {
    /// Text to print as it is. The brackets around a vector's components are such text.
    Text(String),
    /// The record's next scalar: one word, zero-extended, or two with the low one first.
    Value(Scalar, Style),
}

/// The directive that prints a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, SerBin, DeBin)]
pub enum Style {
    /// `~a` and `~d`. A `:bool` prints as `T` or `NIL`.
    Plain,
    /// `~x`, of an integer.
    Hex,
    /// `~f`: with a decimal point and no exponent.
    Fixed,
}

impl Message {
    /// How many words its values take in a record.
    pub fn words(&self) -> u32 {
        let words = |piece: &Piece| match piece {
            Piece::Text(_) => 0,
            Piece::Value(scalar, _) => scalar.size().div_ceil(4),
        };
        self.pieces.iter().map(words).sum()
    }
}
