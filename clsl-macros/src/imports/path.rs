//! The paths in `:use`.

use crate::error::Error;
use crate::tokens::Piece;
use proc_macro2::{Span, TokenStream};

/// The Rust path of a library.
#[derive(Clone)]
pub struct Import {
    pub path: TokenStream,
    pub(super) text: String,
    pub(super) first: Span,
    last: Span,
}

impl Import {
    /// The paths that `pieces` spell.
    pub fn of_pieces(pieces: &[Piece], errors: &mut Vec<Error>) -> Vec<Import> {
        let paths = pieces.chunk_by(continues_path).map(|pieces| {
            let path: TokenStream = pieces.iter().flat_map(|piece| piece.trees.clone()).collect();
            let text = pieces.iter().map(Piece::atom).collect::<Option<String>>();
            let text = text.unwrap_or_else(|| path.to_string());
            Import { path, text, first: pieces[0].first(), last: pieces[pieces.len() - 1].last() }
        });
        paths
            .filter_map(|import| import.checked().map_err(|error| errors.push(error)).ok())
            .collect()
    }

    /// The path `text` of a file, resolved as if it stood at `span`.
    pub fn of_text(text: &str, span: Span) -> Result<Import, Error> {
        let import =
            Import { path: TokenStream::new(), text: text.into(), first: span, last: span };
        let import = import.checked()?;
        let path = syn::LitStr::new(text, span).parse();
        Ok(Import { path: path.map_err(|_| import.not_a_path())?, ..import })
    }

    fn checked(self) -> Result<Import, Error> {
        let is_name = |name: &str| {
            name.starts_with(|c| c == '_' || unicode_ident::is_xid_start(c))
                && name.chars().all(unicode_ident::is_xid_continue)
        };
        let text = self.text.trim_start_matches("::").trim_start_matches('$');
        if text.split("::").all(is_name) { Ok(self) } else { Err(self.not_a_path()) }
    }

    fn not_a_path(&self) -> Error {
        self.error(format!(
            "`{}` is not a Rust path. :USE takes the paths of libraries, with spaces between \
             them, as in (crate::geometry other_crate::noise).",
            self.text
        ))
    }

    pub fn error(&self, message: String) -> Error {
        Error { first: self.first, last: self.last, message }
    }
}

/// Whether two atoms are parts of one path, as `$module::name` gives them.
fn continues_path(last: &Piece, next: &Piece) -> bool {
    let is_written_after =
        || last.last().file() == next.first().file() && last.last().end() < next.first().start();
    match (last.atom(), next.atom()) {
        (Some(text), Some(next)) => {
            text.ends_with("::") || next == "::" || next.starts_with("::") && !is_written_after()
        }
        _ => false,
    }
}
