//! Lisp's names as Rust spells them.

pub use clsl_compiler::project::{Case, spell};
use proc_macro2::{Ident, Span};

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
