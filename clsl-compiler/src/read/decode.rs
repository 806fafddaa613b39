//! A file's bytes to text.

/// The text of a file in UTF-8, UTF-16 or UTF-32, with `\n` ending its lines.
///
/// Bytes of any other encoding become U+FFFD, which the reader allows only in comments.
pub fn decode(bytes: &[u8]) -> Result<String, String> {
    // Source starts with an ASCII character, so zeros give away a wide encoding that has no mark.
    let text = match bytes {
        [0xFF, 0xFE, 0, 0, ..] | [_, 0, 0, 0, ..] => wide(bytes, u32::from_le_bytes, utf32)?,
        [0, 0, ..] => wide(bytes, u32::from_be_bytes, utf32)?,
        [0xFF, 0xFE, ..] | [_, 0, ..] => wide(bytes, u16::from_le_bytes, String::from_utf16_lossy)?,
        [0xFE, 0xFF, ..] | [0, ..] => wide(bytes, u16::from_be_bytes, String::from_utf16_lossy)?,
        _ => String::from_utf8_lossy(bytes).into_owned(),
    };
    if text.contains('\0') {
        return Err("it holds zero bytes, so it is not a text file".into());
    }
    // DOS ends a file with Control-Z.
    let text = text.trim_start_matches('\u{FEFF}').trim_end_matches('\u{1A}');
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

fn wide<const N: usize, Unit>(
    bytes: &[u8],
    unit: fn([u8; N]) -> Unit,
    text: fn(&[Unit]) -> String,
) -> Result<String, String> {
    match bytes.as_chunks() {
        (units, []) => Ok(text(&units.iter().copied().map(unit).collect::<Vec<_>>())),
        _ => Err(format!("it starts as UTF-{} but ends inside a character", 8 * N)),
    }
}

fn utf32(units: &[u32]) -> String {
    units.iter().map(|&unit| char::from_u32(unit).unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
}
