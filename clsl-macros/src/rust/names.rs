//! Lisp's names as Rust spells them.

use proc_macro2::{Ident, Span};

#[derive(Clone, Copy)]
pub enum Case {
    /// `tree_sum`.
    Snake,
    /// `TreeSum`.
    Camel,
    /// `TREE_SUM`.
    Upper,
}

/// The Rust name for `name`, if it has a letter or a digit. A private name starts with `_`.
pub fn spell(name: &str, case: Case) -> Option<String> {
    let lower = name.to_lowercase();
    let is_separator = |c: char| c == '_' || !unicode_ident::is_xid_continue(c);
    let words = lower.split(is_separator).filter(|word| !word.is_empty());
    let text = match case {
        Case::Snake => words.collect::<Vec<_>>().join("_"),
        Case::Upper => words.collect::<Vec<_>>().join("_").to_uppercase(),
        Case::Camel => words.map(capitalised).collect(),
    };
    let needs_prefix = !unicode_ident::is_xid_start(text.chars().next()?) || name.starts_with('%');
    Some(match &*text {
        _ if needs_prefix => format!("_{text}"),
        // These cannot be raw identifiers.
        "self" | "Self" | "super" | "crate" => text + "_",
        _ => text,
    })
}

fn capitalised(word: &str) -> String {
    let mut characters = word.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}

/// The identifier for what [`spell`] gave, shown at `span`.
///
/// It counts as the macro's own, so that lints about unused or oddly named items pass over it.
pub fn identifier(text: &str, span: Span) -> Ident {
    let span = Span::call_site().located_at(span);
    let plain = Ident::new(text, span);
    let is_keyword = || syn::parse2::<Ident>(quote::quote!(#plain)).is_err() || text == "gen";
    if text.len() <= "continue".len() && is_keyword() { Ident::new_raw(text, span) } else { plain }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_become_identifiers() {
        for (name, case, expected) in [
            ("TREE-SUM", Case::Camel, "TreeSum"),
            ("BLUR-3D", Case::Camel, "Blur3d"),
            ("+MAX-SPEED+", Case::Upper, "MAX_SPEED"),
            ("A->B?", Case::Snake, "a_b"),
            ("IN", Case::Snake, "r#in"),
            ("GEN", Case::Snake, "r#gen"),
            ("SELF", Case::Camel, "Self_"),
            ("2D", Case::Snake, "_2d"),
            ("%CELL", Case::Camel, "_Cell"),
            ("Δ²", Case::Snake, "δ"),
        ] {
            assert_eq!(identifier(&spell(name, case).unwrap(), Span::call_site()), expected);
        }
        assert_eq!(spell("+-", Case::Snake), None);
    }
}
