//! Slips of the keyboard, and other ways to join a name's words.

/// `name` in upper case without `-` and `_`, so that `imageLoad`, `image_load` and `image-load` are
/// alike. An operator stays as it is.
pub fn squashed(name: &str) -> String {
    match is_operator(name) {
        true => name.into(),
        false => name.replace(['-', '_'], "").to_ascii_uppercase(),
    }
}

/// Whether `name` is `target` when it is squashed. It runs unoptimised on every known name, so it allocates nothing.
pub fn squashes_to(name: &str, target: &str) -> bool {
    let (mut left, mut right) = (name.as_bytes(), target.as_bytes());
    loop {
        (left, right) = match (left, right) {
            ([a, left @ ..], [b, right @ ..]) if a.to_ascii_uppercase() == *b => (left, right),
            ([b'-' | b'_', left @ ..], _) => (left, right),
            ([], []) => return name == target || !is_operator(name),
            _ => return false,
        };
    }
}

pub fn is_operator(name: &str) -> bool {
    !name.chars().any(char::is_alphanumeric)
}

/// The candidate that has the words of `name`.
pub fn respelt<'c>(name: &str, candidates: &'c [String]) -> Option<&'c String> {
    let name = squashed(name);
    candidates.iter().find(|other| squashes_to(other, &name))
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
