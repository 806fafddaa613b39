//! Reads the tables of errors in `docs/numbers.md`.

const PAGE: &str = include_str!("../../../../docs/numbers.md");

/// Each line's forms, and its error.
fn lines() -> impl Iterator<Item = (impl Iterator<Item = &'static str>, &'static str)> {
    PAGE[PAGE.find("## Floats").unwrap()..].lines().filter_map(|line| {
        let mut cells = line.strip_prefix("| ")?.split(" | ");
        Some((cells.next()?.split('`').filter(|text| text.starts_with('(')), cells.next()?))
    })
}

/// The forms that have a stated error.
pub fn entries() -> impl Iterator<Item = &'static str> {
    lines().flat_map(|(forms, _)| forms)
}

/// The numbers in the error of `entry`, in their order. `2^-11` is one.
pub fn figures(entry: &str) -> Vec<f64> {
    let mut errors =
        lines().filter_map(|(mut forms, error)| forms.any(|f| f == entry).then_some(error));
    let error = errors.next().unwrap_or_else(|| panic!("the manual gives {entry} no error"));
    let figure = |word: &str| match word.strip_prefix("2^") {
        Some(exponent) => exponent.parse().ok().map(f64::exp2),
        None => word.parse().ok(),
    };
    error.split(|c: char| !c.is_ascii_digit() && !".^-".contains(c)).filter_map(figure).collect()
}
