//! Turns the records of `format` and `assert` into text.

use clsl_ir::{Message, Piece, Program, Scalar, Style};
use half::f16;
use std::fmt::{Debug, Display};
use std::sync::Arc;

/// Appends each record that starts within `capacity` words.
pub fn append_records(text: &mut String, words: &[u32], capacity: usize, by_tag: &[Arc<Program>]) {
    let mut start = 0;
    while start < capacity
        && let Some([tag, index, values @ ..]) = words.get(start..)
        && let Some(program) = by_tag.get(*tag as usize)
        && let Some(message) = program.messages.get(*index as usize)
    {
        append_message(text, message, values);
        start += 2 + message.words() as usize;
    }
}

pub fn append_dropped(text: &mut String, dropped: u32) {
    if dropped == 0 {
        return;
    }
    if !text.ends_with('\n') {
        text.push('\n');
    }
    *text += &format!("clsl: dropped {dropped} `format` calls, past the cap of 4 MiB of records\n");
}

pub fn append_message(text: &mut String, message: &Message, values: &[u32]) {
    let mut values = values.iter();
    let mut next = || u64::from(values.next().copied().unwrap_or(0));
    for piece in &message.pieces {
        match *piece {
            Piece::Text(ref piece) => *text += piece,
            Piece::Value(scalar, style) => {
                let bits = next() | if scalar.size() == 8 { next() << 32 } else { 0 };
                *text += &value(scalar, style, bits);
            }
        }
    }
}

fn value(scalar: Scalar, style: Style, bits: u64) -> String {
    match scalar {
        Scalar::Bool => if bits == 0 { "NIL" } else { "T" }.into(),
        Scalar::Half => float(f16::from_bits(bits as u16).to_f32(), style),
        Scalar::Float => float(f32::from_bits(bits as u32), style),
        Scalar::Double => float(f64::from_bits(bits), style),
        _ if scalar.is_signed() => {
            let spare = 64 - 8 * scalar.size();
            integer(((bits << spare) as i64 >> spare).into(), style)
        }
        _ => integer(bits.into(), style),
    }
}

fn integer(value: i128, style: Style) -> String {
    match style {
        Style::Plain => value.to_string(),
        Style::Hex => format!("{}{:X}", if value < 0 { "-" } else { "" }, value.abs()),
        Style::Fixed => format!("{value}.0"),
    }
}

fn float(value: impl Display + Debug, style: Style) -> String {
    if style != Style::Fixed {
        return format!("{value:?}");
    }
    let digits = value.to_string();
    let is_whole = digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
    if is_whole { digits + ".0" } else { digits }
}
