//! The scopes of a file of Rust, and the items in them that a path to a library can pass through.

use super::call::{self, Call, CallKind};
use super::lexer::{Token, TokenKind, closer, string_value, tokens};

/// Scope 0 is the file itself.
#[derive(Default)]
pub struct Outline {
    pub scopes: Vec<Scope>,
    pub calls: Vec<Call>,
    pub modules: Vec<ModuleItem>,
    pub uses: Vec<UseItem>,
}

/// The file, or what stands between two braces.
pub struct Scope {
    pub parent: Option<usize>,
    /// Its name, if it is `mod name { ... }`.
    pub module: Option<String>,
}

pub struct ModuleItem {
    pub scope: usize,
    pub name: String,
    /// Its own scope, unless that is in another file.
    pub inline: Option<usize>,
    /// The value of its `#[path]`.
    pub path: Option<String>,
}

pub struct UseItem {
    pub scope: usize,
    /// It starts with an empty name after a leading `::`.
    pub path: Vec<String>,
    /// The name that it gives, unless it ends with `*`.
    pub name: Option<String>,
}

struct Scanner<'a> {
    text: &'a str,
    tokens: Vec<Token>,
    outline: Outline,
    scope: usize,
    /// The token at which the latest `macro_rules!` ends.
    rules_end: usize,
    /// The `#[path]` of the item in hand.
    path: Option<String>,
}

impl Outline {
    pub fn of(text: &str) -> Outline {
        let scopes = vec![Scope { parent: None, module: None }];
        let outline = Outline { scopes, ..Outline::default() };
        let mut scanner =
            Scanner { text, tokens: tokens(text), outline, scope: 0, rules_end: 0, path: None };
        let mut at = 0;
        while at < scanner.tokens.len() {
            at = scanner.item(at);
        }
        scanner.outline
    }

    /// `scope`, and those around it up to the file.
    pub fn outward(&self, scope: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(scope), |scope| self.scopes[*scope].parent)
    }

    pub fn is_module(&self, scope: usize) -> bool {
        scope == 0 || self.scopes[scope].module.is_some()
    }
}

impl<'a> Scanner<'a> {
    /// Empty past the end.
    fn spelling(&self, at: usize) -> &'a str {
        let written = self.tokens.get(at).map_or("", |token| &self.text[token.range.clone()]);
        if self.is_word(at) { written.trim_start_matches("r#") } else { written }
    }

    fn is_word(&self, at: usize) -> bool {
        self.tokens.get(at).is_some_and(|token| token.kind == TokenKind::Word)
    }

    /// Takes in what starts at token `at`, and gives the next to look at.
    fn item(&mut self, at: usize) -> usize {
        let next = |offset| self.spelling(at + offset);
        let is_bracket = |offset| matches!(next(offset), "{" | "(" | "[");
        match next(0) {
            "{" => self.enter(None),
            "}" => self.scope = self.outline.scopes[self.scope].parent.unwrap_or(0),
            "#" if [next(1), next(2), next(3)] == ["[", "path", "="] => {
                self.path = string_value(next(4));
            }
            "mod" if self.is_word(at + 1) && matches!(next(2), ";" | "{") => {
                return self.module(at);
            }
            "use" => return self.use_tree(at + 1),
            "crate" if at > 0 && self.spelling(at - 1) == "extern" && next(2) == "as" => {
                let path = match next(1) {
                    "self" => vec!["crate".into()],
                    name => vec![String::new(), name.into()],
                };
                let name = Some(next(3).into());
                self.outline.uses.push(UseItem { scope: self.scope, path, name });
            }
            "macro_rules" if next(1) == "!" && is_bracket(3) => {
                self.rules_end = self.rules_end.max(closer(&self.tokens, at + 3));
            }
            name if self.is_word(at) && next(1) == "!" && is_bracket(2) => {
                if let Some(kind) = CallKind::of(name) {
                    return self.call(kind, at);
                }
            }
            _ => {}
        }
        at + 1
    }

    fn enter(&mut self, module: Option<String>) {
        self.outline.scopes.push(Scope { parent: Some(self.scope), module });
        self.scope = self.outline.scopes.len() - 1;
    }

    fn module(&mut self, at: usize) -> usize {
        let (scope, name) = (self.scope, self.spelling(at + 1).to_owned());
        let inline = (self.spelling(at + 2) == "{").then(|| {
            self.enter(Some(name.clone()));
            self.scope
        });
        self.outline.modules.push(ModuleItem { scope, name, inline, path: self.path.take() });
        at + 3
    }

    fn call(&mut self, kind: CallKind, at: usize) -> usize {
        let close = closer(&self.tokens, at + 2);
        let end = self.tokens.get(close).map_or(self.text.len(), |token| token.range.start);
        let inside = &self.tokens[at + 3..close];
        let has_dollar = inside.iter().any(|token| token.kind == TokenKind::Mark('$'));
        let declaration =
            matches!(kind, CallKind::Function(_)).then(|| call::declaration(self.text, inside));
        let (declared, taken) = declaration.flatten().unwrap_or_default();
        self.outline.calls.push(Call {
            kind,
            scope: self.scope,
            head: self.tokens[at].range.clone(),
            body: self.tokens[at + 2 + taken].range.end..end,
            declared,
            pieces: call::pieces(self.text, &inside[taken..]),
            is_stamped: at < self.rules_end && has_dollar,
        });
        close + 1
    }

    /// What follows `use`, such as `a::{b as c, d::*};`.
    fn use_tree(&mut self, mut at: usize) -> usize {
        let mut path = Vec::from_iter((self.spelling(at) == ":").then(String::new));
        // How much of the path stands before each open brace.
        let mut prefixes = Vec::new();
        loop {
            match self.spelling(at) {
                ":" => {}
                "{" => prefixes.push(path.len()),
                "}" if prefixes.pop().is_some() => {}
                "," => path.truncate(prefixes.last().copied().unwrap_or(0)),
                "*" => self.note_use(&path, None),
                word if self.is_word(at) => {
                    if word != "self" || path.is_empty() {
                        path.push(word.into());
                    }
                    match self.spelling(at + 1) {
                        ":" => {}
                        "as" => {
                            at += 2;
                            self.note_use(&path, Some(self.spelling(at).into()));
                        }
                        "," | "}" | ";" => self.note_use(&path, path.last().cloned()),
                        _ => return at,
                    }
                }
                _ => return at,
            }
            at += 1;
        }
    }

    fn note_use(&mut self, path: &[String], name: Option<String>) {
        self.outline.uses.push(UseItem { scope: self.scope, path: path.to_vec(), name });
    }
}
