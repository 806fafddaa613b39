//! A library as one string, which its importers read only as far as they use it.
//!
//! `|` ends the header and each item, and a space each word. A form's word is `line:column:file:`,
//! a tag and a value; a list's value is its length, and its elements follow. A symbol from another
//! library's macro has that library's key. The span of an imported form is the offset of its word.
//! Text is escaped so that a Rust literal shows it unchanged.

use crate::{Float, Form, FormKind, Item, ItemKind, Library, LibraryId, Location, Span, Symbol};
use std::collections::BTreeMap;
use std::fmt::Write;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// A compiled library, as its importers take it.
pub struct Record {
    key: u64,
    name: String,
    pub(super) is_broken: bool,
    imports: Vec<u64>,
    files: Vec<String>,
    text: String,
}

impl Record {
    /// The record of `library`. `identity` tells it from another with the same source.
    pub(super) fn new(
        library: &Library,
        (imports, key_of): (&[u64], KeyOf),
        identity: u64,
        locate: &dyn Fn(Span) -> Location,
    ) -> Record {
        let mut writer = Writer { text: String::new(), files: Vec::new(), locate, key_of };
        for item in &library.items {
            if item.kind.is_some_and(|kind| kind != ItemKind::Shader) {
                let head = item.form().head().unwrap_or_default();
                writer.text.extend([head, " ", &escape(&item.name), " "]);
                writer.form(item.form());
                writer.text.push('|');
            }
        }
        let Writer { text: items, files, .. } = writer;
        let mut hasher = DefaultHasher::new();
        (identity, &library.name, imports, &items).hash(&mut hasher);
        let (key, name, is_broken) = (hasher.finish(), library.name.clone(), library.is_broken);
        let text = format!(
            "{VERSION} {key} {} {is_broken} {} {}|{items}",
            escape(&name),
            imports.iter().map(|key| format!("{key},")).collect::<String>(),
            files.iter().map(|file| escape(file) + ",").collect::<String>(),
        );
        Record { key, name, is_broken, imports: imports.to_vec(), files, text }
    }

    /// What tells this library from every other.
    pub fn key(&self) -> u64 {
        self.key
    }

    /// All of it, in characters that a Rust string holds as they are.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The record whose [`text`](Self::text) this is, unless another version of clsl wrote it.
    pub fn parse(text: String) -> Option<Record> {
        let header: Vec<&str> = text.split_once('|')?.0.split(' ').collect();
        let [VERSION, key, name, is_broken, imports, files] = header[..] else { return None };
        Some(Record {
            key: key.parse().ok()?,
            name: unescape(name),
            is_broken: is_broken == "true",
            imports: imports
                .split_terminator(',')
                .map(|key| key.parse().ok())
                .collect::<Option<_>>()?,
            files: files.split_terminator(',').map(unescape).collect(),
            text,
        })
    }

    /// The library, where `ids` numbers it and its imports by their keys.
    pub(super) fn library(self: &Rc<Record>, ids: &BTreeMap<u64, LibraryId>) -> Library {
        let (library, shared_ids) = (ids[&self.key], Rc::new(ids.clone()));
        let items = self.text.match_indices('|').filter_map(|(bar, _)| {
            let mut words = self.text[bar + 1..].splitn(3, ' ');
            let (head, name) = (words.next()?, words.next()?);
            let (record, at) = (self.clone(), bar + head.len() + name.len() + 3);
            let ids = shared_ids.clone();
            let read = move || {
                Words { text: &record.text, at, library, ids: &ids }.form().expect(WELL_FORMED)
            };
            Some(Item::lazy(ItemKind::of(head), unescape(name).into(), read))
        });
        Library {
            name: self.name.clone(),
            imports: self.imports.iter().filter_map(|key| ids.get(key).copied()).collect(),
            items: items.collect(),
            is_unsafe: false,
            is_broken: self.is_broken,
        }
    }

    pub(super) fn locate(&self, span: Span) -> Location {
        let mut numbers = self.text[span.index as usize..].split(':').map(str::parse::<u32>);
        let mut next = || numbers.next().and_then(Result::ok).expect(WELL_FORMED);
        Location { line: next(), column: next(), file: self.files[next() as usize].clone() }
    }
}

/// The key of an import, direct or not.
type KeyOf<'a> = &'a dyn Fn(LibraryId) -> Option<u64>;

const WELL_FORMED: &str = "this version of clsl wrote the record";

struct Writer<'a> {
    text: String,
    files: Vec<String>,
    locate: &'a dyn Fn(Span) -> Location,
    key_of: KeyOf<'a>,
}

impl Writer<'_> {
    fn form(&mut self, form: &Form) {
        let Location { file, line, column } = (self.locate)(form.span);
        let file = self.files.iter().position(|known| *known == file).unwrap_or_else(|| {
            self.files.push(file);
            self.files.len() - 1
        });
        let (tag, value, elements) = match &form.kind {
            FormKind::Symbol(symbol) => match (self.key_of)(symbol.home) {
                Some(key) => ('o', format!("{key},{}", escape(&symbol.name)), &[][..]),
                None => ('s', escape(&symbol.name), &[][..]),
            },
            FormKind::Keyword(name) => ('k', escape(name), &[][..]),
            FormKind::String(text) => ('t', escape(text), &[][..]),
            FormKind::Integer(value) => ('i', value.to_string(), &[][..]),
            FormKind::Float(Float { single, double, is_double }) => {
                (if *is_double { 'd' } else { 'f' }, format!("{single:e},{double:e}"), &[][..])
            }
            FormKind::List(elements) => ('l', elements.len().to_string(), &elements[..]),
            FormKind::Vector(elements) => ('v', elements.len().to_string(), &elements[..]),
        };
        let _ = write!(self.text, "{line}:{column}:{file}:{tag}{value} ");
        elements.iter().for_each(|element| self.form(element));
    }
}

struct Words<'a> {
    text: &'a str,
    at: usize,
    library: LibraryId,
    ids: &'a BTreeMap<u64, LibraryId>,
}

impl Words<'_> {
    fn form(&mut self) -> Option<Form> {
        let span = Span { library: self.library, index: self.at as u32 };
        let (word, _) = self.text[self.at..].split_once(' ')?;
        self.at += word.len() + 1;
        let (tag, value) = word.rsplit_once(':')?.1.split_at_checked(1)?;
        let mut elements =
            || (0..value.parse().ok()?).map(|_: usize| self.form()).collect::<Option<_>>();
        let kind = match tag {
            "s" => FormKind::Symbol(Symbol { name: unescape(value).into(), home: span.library }),
            "o" => {
                let (key, name) = value.split_once(',')?;
                let home = *self.ids.get(&key.parse().ok()?)?;
                FormKind::Symbol(Symbol { name: unescape(name).into(), home })
            }
            "k" => FormKind::Keyword(unescape(value).into()),
            "t" => FormKind::String(unescape(value).into()),
            "i" => FormKind::Integer(value.parse().ok()?),
            "l" => FormKind::List(elements()?),
            "v" => FormKind::Vector(elements()?),
            _ => {
                let (single, double) = value.split_once(',')?;
                let (single, double) = (single.parse().ok()?, double.parse().ok()?);
                FormKind::Float(Float { single, double, is_double: tag == "d" })
            }
        };
        Some(Form::new(kind, span))
    }
}

/// Writes each character that means something here or to Rust as its code between two `$`.
fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\0'..=' ' | '"' | '$' | '\'' | ',' | ':' | '\\' | '|' | '\x7F'.. => {
                let _ = write!(escaped, "${}$", u32::from(character));
            }
            _ => escaped.push(character),
        }
    }
    escaped
}

fn unescape(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for (index, part) in text.split('$').enumerate() {
        match index % 2 {
            0 => plain.push_str(part),
            _ => plain.extend(part.parse().ok().and_then(char::from_u32)),
        }
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forms_and_places_survive_in_plain_text() {
        let text = r#"(defun größe$ (a) "x|y: 'z', \\ \"
            " (:k -3 0.1 1d300 1e39 #(() a::b))) (define-shader s) (defconstant +c+ "")"#;
        let mut span = |range: std::ops::Range<usize>| range.start as u32;
        let forms = crate::read::read_text(text, LibraryId::ROOT, &mut span).unwrap();
        let items = forms.iter().cloned().map(Item::new).collect();
        let locate = |span: Span| Location { file: "a b\\c".into(), line: 7, column: span.index };
        let library = Library { name: "l".into(), items, ..Library::default() };
        let text = Record::new(&library, (&[], &|_| None), 0, &locate).text;
        assert_eq!(text.escape_default().to_string(), text);

        let record = Rc::new(Record::parse(text).unwrap());
        let items = record.library(&[(record.key, LibraryId(1))].into()).items;
        assert_eq!(items.iter().map(|item| &*item.name).collect::<Vec<_>>(), ["GRÖSSE$", "+C+"]);
        for (item, form) in items.iter().zip([&forms[0], &forms[2]]) {
            assert_eq!(item.form().to_string(), form.to_string());
            assert_eq!(record.locate(item.form().span), locate(form.span));
        }
    }
}
