//! The paths in `:use`.

use crate::error::Error;
use crate::tokens::Piece;
use clsl_compiler::project::check_path;
use proc_macro2::{Span, TokenStream};

/// The Rust path of a library.
#[derive(Clone)]
pub struct Import {
    pub path: TokenStream,
    pub text: String,
    pub first: Span,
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
        Ok(Import { path: path.map_err(|error| import.error(error.to_string()))?, ..import })
    }

    fn checked(self) -> Result<Import, Error> {
        check_path(&self.text).map_err(|message| self.error(message))?;
        Ok(self)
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
