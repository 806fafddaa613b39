//! The names that could stand at the cursor. The editor picks among them by what is typed.

use super::point::Point;
use super::text;
use crate::definitions::{self, Namespace, elements};
use clsl_compiler::{Form, FormKind, Warning, built_in_constants, built_ins, type_names};
use lsp_types::{
    CompletionItem, CompletionItemKind as Kind, CompletionTextEdit, Documentation, TextEdit,
};
use std::collections::BTreeSet;
use std::ops::Range;

const TOP_LEVEL: &str = "defconstant deftype defstruct defun defmacro define-shader";
const SECTIONS: &str = "&uniform &constant &shared &inout &optional &rest &body &key";
const DECLARATIONS: &str = "allow ignore optimize precise type unroll";
const CLAUSES: &str = "named for from downfrom to below downto above by then across repeat with while until \
                       return do when if unless else end sum count maximize minimize into finally";
const KEYWORDS: &str = ":compute :vertex :fragment :workgroup-size :generic :use :enable :deny :prove :race-free :unsafe \
                        :float-atomics :int64-atomics :storage :read :write :read-write :array :vec :image-2d \
                        :image-3d :image-2d-array :image-cube :texture-2d :texture-3d :texture-2d-array \
                        :texture-cube :shadow-2d :shadow-2d-array :shadow-cube :colors :depth :flat :rgba8 :rgba16f \
                        :rgba32f :r32f :r32ui :r32i :r8 :rg8 :r16f :rg16f :rg32f :element-type \
                        :initial-element :order :acquire :release :non-uniform :out-of-range :lone-lanes";

struct Offers {
    items: Vec<CompletionItem>,
    /// An inner name hides an outer one.
    names: BTreeSet<String>,
    replaced: lsp_types::Range,
}

pub fn complete(point: &Point) -> Option<Vec<CompletionItem>> {
    let (syntax, path) = (&point.syntax, point.path());
    let atom =
        path.last().filter(|form| !matches!(form.kind, FormKind::List(_) | FormKind::Vector(_)));
    // Just before a parenthesis, the cursor is still on the atom that it ends.
    let typed = atom.map(|atom| syntax.range(atom)).filter(|range| range.start < point.at);
    if atom.is_some_and(|atom| atom.string().is_some()) || typed.is_none() && is_in_comment(point) {
        return None;
    }
    let typed: Range<usize> = typed.map_or(point.at, |range| range.start)..point.at;
    let (before, word) = (&syntax.file.text[..typed.start], &syntax.file.text[typed.clone()]);
    let lists = Vec::from_iter(path.iter().filter(|form| syntax.range(form).start < typed.start));
    let replaced = text::range(&syntax.file, &typed);
    let mut offers = Offers { items: Vec::new(), names: BTreeSet::new(), replaced };
    let is_head = before.ends_with('(') && !before.ends_with("#(") || before.ends_with("#'");
    let is_in_use = |list: &Form| elements(list).first().and_then(Form::keyword) == Some("USE");
    if lists.last().is_some_and(|it| is_in_use(it)) || follows_use(point, &lists) {
        clsl::__private::LIBRARIES
            .iter()
            .for_each(|(name, _)| offers.add(&format!("clsl::{name}"), Kind::MODULE, None, None));
    } else if word.starts_with(':') {
        type_names().iter().for_each(|name| offers.add(name, Kind::STRUCT, None, None));
        offers.words(KEYWORDS);
        Warning::ALL.iter().for_each(|warning| offers.words(warning.name()));
    } else if word.starts_with('&') {
        offers.words(SECTIONS);
    } else if is_head && lists.len() == 1 {
        offers.words(TOP_LEVEL);
        offers.globals(point, |it| it.is_macro());
    } else if is_head && matches!(lists[..], [.., outer, _] if outer.head() == Some("DECLARE")) {
        offers.words(DECLARATIONS);
    } else if is_head {
        offers.locals(point, Namespace::Function);
        offers.globals(point, |it| it.namespace == Namespace::Function);
        for built_in in built_ins() {
            offers.add(&built_in.name, Kind::FUNCTION, Some(built_in.usage()), Some(&built_in.doc));
        }
        offers.words("declare");
    } else {
        offers.locals(point, Namespace::Variable);
        offers.locals(point, Namespace::Type);
        offers.globals(point, |it| matches!(it.namespace, Namespace::Variable | Namespace::Type));
        built_in_constants().iter().for_each(|name| offers.add(name, Kind::CONSTANT, None, None));
        offers.words(if lists.last().is_some_and(|list| list.head() == Some("LOOP")) {
            CLAUSES
        } else {
            ""
        });
    }
    Some(offers.items)
}

/// Whether the innermost of `lists` is the value of a shader's option `:use`.
fn follows_use(point: &Point, lists: &[&&Form]) -> bool {
    let [.., options, list] = lists else { return false };
    let is_it = |pair: &[Form]| {
        pair[0].keyword() == Some("USE") && point.syntax.range(&pair[1]) == point.syntax.range(list)
    };
    elements(options).windows(2).any(is_it)
}

fn is_in_comment(point: &Point) -> bool {
    let (syntax, path) = (&point.syntax, point.path());
    let list = path.iter().rev().find(|form| syntax.range(form).start < point.at);
    let neighbours = list.map_or(&syntax.forms[..], |list| elements(list));
    let ends = neighbours.iter().map(|form| syntax.range(form).end).filter(|end| *end <= point.at);
    let start =
        ends.max().unwrap_or(list.map_or(syntax.extent.start, |list| syntax.range(list).start));
    let gap = &syntax.file.text[start..point.at];
    let line = gap.rsplit('\n').next().unwrap_or(gap);
    let is_open = |open, close| gap.matches(open).count() > gap.matches(close).count();
    line.contains(';') || line.contains("//") || is_open("#|", "|#") || is_open("/*", "*/")
}

impl Offers {
    fn add(&mut self, name: &str, kind: Kind, detail: Option<String>, doc: Option<&str>) {
        let label = name.to_lowercase();
        if self.names.insert(label.clone()) {
            self.items.push(CompletionItem {
                sort_text: Some(format!("{:05}", self.items.len())),
                text_edit: Some(CompletionTextEdit::Edit(TextEdit::new(
                    self.replaced,
                    label.clone(),
                ))),
                documentation: doc.map(|doc| Documentation::String(doc.into())),
                kind: Some(kind),
                label,
                detail,
                ..CompletionItem::default()
            });
        }
    }

    fn words(&mut self, words: &str) {
        words.split_whitespace().for_each(|word| self.add(word, Kind::KEYWORD, None, None));
    }

    fn locals(&mut self, point: &Point, namespace: Namespace) {
        let kind = if namespace == Namespace::Function { Kind::FUNCTION } else { Kind::VARIABLE };
        for local in point.locals().iter().filter(|it| it.is_visible && it.namespace == namespace) {
            if point.syntax.range(local.name).end != point.at {
                self.add(local.name.name().unwrap_or_default(), kind, None, None);
            }
        }
    }

    fn globals(&mut self, point: &Point, is_wanted: fn(&&definitions::Definition) -> bool) {
        for definition in point.known.iter().filter(is_wanted) {
            let kind = match definition.namespace {
                Namespace::Variable => Kind::CONSTANT,
                Namespace::Type => Kind::STRUCT,
                _ => Kind::FUNCTION,
            };
            self.add(&definition.name, kind, Some(definition.summary()), definition.doc());
        }
    }
}
