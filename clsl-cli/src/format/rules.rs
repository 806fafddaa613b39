//! Where each element of a list goes when it starts a line, as Common Lisp's editors have it.

use crate::definitions::{self, Definition, Namespace, elements};
use clsl_compiler::{Form, built_ins};
use clsl_source::Syntax;
use std::borrow::Cow;
use std::collections::HashMap;

/// What a list is, by where it stands.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Code,
    /// Its elements are alike, and go under the first.
    Data,
    /// Like `let`'s first list.
    Bindings,
    /// It starts with a name that is not called, such as a variable's.
    Entry,
    LambdaList,
    /// Like `flet`'s first list.
    Functions,
    Function,
}

/// How many arguments of the built-in `head` come before its body, if it has one.
pub fn before_body(head: &str) -> Option<usize> {
    Some(match head {
        "PROGN" => 0,
        "LET" | "LET*" | "WHEN" | "UNLESS" | "DOTIMES" | "DOLIST" | "BLOCK" | "PROG1"
        | "LAMBDA" | "CASE" | "ECASE" | "TYPECASE" | "ETYPECASE" | "FLET" | "LABELS"
        | "MACROLET" | "SYMBOL-MACROLET" | "DEFSTRUCT" | "DEFCONSTANT" | "RETURN-FROM" => 1,
        "DEFUN"
        | "DEFMACRO"
        | "DEFTYPE"
        | "DO"
        | "DO*"
        | "MULTIPLE-VALUE-BIND"
        | "DESTRUCTURING-BIND"
        | "WITH-DERIVATIVE"
        | "WITH-SLOTS" => 2,
        "DEFINE-SHADER" => 3,
        _ => return None,
    })
}

const CLAUSES: &str = "NAMED FOR AS WITH REPEAT WHILE UNTIL ALWAYS NEVER THEREIS DO RETURN WHEN IF \
                       UNLESS ELSE END AND COLLECT APPEND SUM COUNT MAXIMIZE MINIMIZE FINALLY";

/// The style of each function and macro that one library can name.
pub struct Rules<'a>(HashMap<Cow<'a, str>, Style>);

impl<'a> Rules<'a> {
    pub fn new(syntax: &'a Syntax, known: &'a [Definition]) -> Rules<'a> {
        let mut rules = Rules(HashMap::new());
        for name in built_ins().iter().map(|built_in| built_in.name.to_uppercase()) {
            let style = before_body(&name).map_or(Style::Call, Style::Body);
            rules.0.insert(name.into(), style);
        }
        // A library's own come first among them, and win.
        for definition in known.iter().rev().filter(|it| it.namespace == Namespace::Function) {
            let bodiless = if definition.is_macro() { Style::Either } else { Style::Call };
            let style = definition.before_body().map_or(bodiless, Style::Body);
            rules.0.insert(definition.name.as_str().into(), style);
        }
        syntax.forms.iter().for_each(|form| rules.add_local_macros(form));
        rules
    }

    fn add_local_macros(&mut self, form: &'a Form) {
        let entries = elements(form).get(1).filter(|_| form.head() == Some("MACROLET"));
        for entry in entries.into_iter().flat_map(elements) {
            if let (Some(name), Some(lambda_list)) = (entry.head(), elements(entry).get(1)) {
                let style =
                    definitions::before_body(lambda_list).map_or(Style::Either, Style::Body);
                self.0.entry(name.into()).or_insert(style);
            }
        }
        elements(form).iter().for_each(|element| self.add_local_macros(element));
    }
}

#[derive(Clone, Copy)]
enum Style {
    UnderFirst,
    /// Under the first argument.
    Call,
    /// A macro with no `&body`, or a name that is not known here. Its author says which of the two.
    Either,
    /// So many arguments four columns in, and the rest two.
    Body(usize),
    LambdaList,
    Loop,
}

/// A list whose elements are being placed.
pub struct List<'a> {
    parts: &'a [Form],
    open: usize,
    role: Role,
    style: Style,
    /// The column of each element so far, and whether it starts a line.
    placed: Vec<(usize, bool)>,
}

fn is_marker(form: &Form) -> bool {
    form.name().is_some_and(|name| name.starts_with('&'))
}

impl<'a> List<'a> {
    pub fn new(rules: &Rules, parts: &'a [Form], open: usize, role: Role) -> List<'a> {
        let head = parts.first();
        // A macro may be given a shader's parameters.
        let role = if head.is_some_and(is_marker) { Role::LambdaList } else { role };
        let style = match (role, head.and_then(Form::name)) {
            (Role::LambdaList, _) => Style::LambdaList,
            (Role::Function, _) => Style::Body(1),
            (Role::Data | Role::Bindings | Role::Functions, _) => Style::UnderFirst,
            (_, None) if head.and_then(Form::keyword).is_none() => Style::UnderFirst,
            (_, None) | (Role::Entry, _) => Style::Call,
            (_, Some("LOOP")) => Style::Loop,
            (_, Some(name)) => match rules.0.get(name).copied() {
                Some(style) => style,
                None => before_body(name).map_or(Style::Either, Style::Body),
            },
        };
        List { parts, open, role, style, placed: Vec::new() }
    }

    /// Takes in where the next element is.
    pub fn note(&mut self, column: usize, starts_line: bool) {
        self.placed.push((column, starts_line));
    }

    pub fn role_of(&self, index: usize) -> Role {
        match (self.role, self.parts[0].name().unwrap_or_default(), index) {
            (Role::Data, ..) => Role::Data,
            (Role::Bindings | Role::LambdaList, ..) => Role::Entry,
            (Role::Functions, ..) => Role::Function,
            (Role::Function, _, 1) => Role::LambdaList,
            (Role::Function | Role::Entry, ..) => Role::Code,
            (_, "LET" | "LET*" | "DO" | "DO*" | "SYMBOL-MACROLET", 1) => Role::Bindings,
            (_, "FLET" | "LABELS" | "MACROLET", 1) => Role::Functions,
            (_, "MULTIPLE-VALUE-BIND" | "WITH-SLOTS", 1) => Role::Data,
            (_, "LAMBDA" | "DESTRUCTURING-BIND", 1)
            | (_, "DEFUN" | "DEFMACRO" | "DEFTYPE", 2)
            | (_, "DEFINE-SHADER", 3) => Role::LambdaList,
            (_, "DEFINE-SHADER", 2) => Role::Data,
            (_, "DOTIMES" | "DOLIST", 1) | (_, "DEFSTRUCT" | "COND", _) => Role::Entry,
            (_, "CASE" | "ECASE" | "TYPECASE" | "ETYPECASE", 2..) => Role::Entry,
            _ => Role::Code,
        }
    }

    /// The column of the element at `index`, if it shares a line with the one before it.
    fn beside(&self, index: usize) -> Option<usize> {
        self.placed.get(index).filter(|(_, starts_line)| !starts_line).map(|(column, _)| *column)
    }

    /// Where the next element goes. Its author put it `written` columns past the head.
    pub fn column_for(&mut self, index: usize, written: Option<usize>) -> usize {
        let Some(&(head, _)) = self.placed.first() else { return self.open + 1 };
        let is_keyword = |index: usize| self.parts.get(index).and_then(Form::keyword).is_some();
        match self.style {
            Style::UnderFirst => head,
            // Keywords and their values, with no other head.
            Style::Call
                if is_keyword(0)
                    && !is_keyword(1)
                    && is_keyword(index)
                    && index.is_multiple_of(2) =>
            {
                head
            }
            Style::Call => self.beside(1).unwrap_or(head),
            Style::Either => {
                self.style = if written == Some(1) { Style::Body(index - 1) } else { Style::Call };
                self.column_for(index, written)
            }
            Style::Body(0) => self.beside(1).unwrap_or(self.open + 2),
            Style::Body(count) if index > count => self.open + 2,
            Style::Body(_) if matches!(self.parts[0].name(), Some("DO" | "DO*")) => {
                self.beside(1).unwrap_or(self.open + 4)
            }
            Style::Body(_) => self.open + 4,
            Style::LambdaList => match self.parts[..index].iter().rposition(is_marker) {
                Some(marker) if !is_marker(&self.parts[index]) => {
                    self.beside(marker + 1).unwrap_or(self.placed[marker].0 + 2)
                }
                _ => head,
            },
            Style::Loop => self.column_in_loop(index),
        }
    }

    fn column_in_loop(&self, index: usize) -> usize {
        let word = |index: usize| self.parts[index].name().or(self.parts[index].keyword());
        // After a word such as `for` or `to`, `count` is a variable.
        let is_clause = |index: usize| {
            let is_test = |index: usize| matches!(word(index - 1), Some("WHEN" | "IF" | "UNLESS"));
            let follows_word =
                index > 1 && word(index - 1).is_some_and(takes_a_form) && !is_test(index - 1);
            !follows_word
                && word(index).is_some_and(|word| CLAUSES.split_whitespace().any(|it| it == word))
        };
        let margin = self.beside(1).unwrap_or(self.open + 2);
        let Some(latest) = (1..index).rev().find(|index| is_clause(*index)) else { return margin };
        if !is_clause(index) && word(index).is_some_and(takes_a_form) {
            return self.placed[latest].0 + 2;
        }
        if !is_clause(index) {
            return self.beside(latest + 1).unwrap_or(self.placed[latest].0 + 2);
        }
        match (word(latest), word(index)) {
            (Some("WHEN" | "IF" | "UNLESS" | "ELSE"), _) => self.placed[latest].0 + 2,
            (_, Some("AND")) if self.placed[latest].1 => self.placed[latest].0,
            _ => margin,
        }
    }
}

fn takes_a_form(word: &str) -> bool {
    let others =
        "FOR AS WITH = IN ON ACROSS FROM DOWNFROM TO BELOW DOWNTO ABOVE BY THEN INTO REPEAT";
    others.split(' ').any(|other| other == word)
}
