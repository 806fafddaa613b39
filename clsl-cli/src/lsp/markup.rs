//! Text for an editor to show, as Markdown if it can.

use lsp_types::{MarkupContent, MarkupKind};

pub struct Markup {
    is_markdown: bool,
    paragraphs: Vec<String>,
}

impl Markup {
    pub fn new(is_markdown: bool) -> Markup {
        Markup { is_markdown, paragraphs: Vec::new() }
    }

    pub fn code(&mut self, code: &str) {
        self.fenced("lisp", code);
    }

    /// A user's words, of which no character is markup.
    pub fn plain(&mut self, text: &str) {
        self.fenced("text", text);
    }

    /// Our own words.
    pub fn markdown(&mut self, text: &str) {
        self.paragraphs.push(text.into());
    }

    fn fenced(&mut self, language: &str, text: &str) {
        let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat((longest + 1).max(3));
        self.paragraphs.push(if self.is_markdown {
            format!("{fence}{language}\n{text}\n{fence}")
        } else {
            text.into()
        });
    }

    /// None if nothing was added.
    pub fn finish(self) -> Option<MarkupContent> {
        let kind = if self.is_markdown { MarkupKind::Markdown } else { MarkupKind::PlainText };
        (!self.paragraphs.is_empty())
            .then(|| MarkupContent { kind, value: self.paragraphs.join("\n\n") })
    }
}
