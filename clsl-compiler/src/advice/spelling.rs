//! Slips of the keyboard, and other ways to join a name's words.

/// `name` in upper case without `-` and `_`, so that `imageLoad`, `image_load` and `image-load` are
/// alike. An operator stays as it is.
pub fn squashed(name: &str) -> String {
    match is_operator(name) {
        true => name.into(),
        false => name.replace(['-', '_'], "").to_uppercase(),
    }
}

pub fn is_operator(name: &str) -> bool {
    !name.chars().any(char::is_alphanumeric)
}

/// The candidate that has the words of `name`.
pub fn respelt<'c>(name: &str, candidates: &'c [String]) -> Option<&'c String> {
    let name = squashed(name);
    let initial = name.chars().next()?;
    // The first test spares most candidates the second, which allocates.
    candidates.iter().find(|other| other.contains(initial) && squashed(other) == name)
}

/// The candidate that `name` is most likely a slip for.
pub fn did_you_mean(
    name: &str,
    prefix: &str,
    candidates: impl IntoIterator<Item = impl AsRef<str>>,
) -> String {
    // Operators that look alike have nothing else in common.
    if is_operator(name) || name.len() >= 100 {
        return String::new();
    }
    let allowed = (name.len() / 3).clamp(1, 3);
    let scored = candidates
        .into_iter()
        .filter(|candidate| candidate.as_ref().len().abs_diff(name.len()) <= allowed)
        .map(|candidate| {
            (strsim::osa_distance(name, candidate.as_ref()), candidate.as_ref().to_owned())
        });
    match scored
        .filter(|(distance, _)| (1..=allowed).contains(distance) && *distance < name.len())
        .min()
    {
        Some((_, candidate)) => format!(" Did you mean {prefix}{candidate}?"),
        None => String::new(),
    }
}
