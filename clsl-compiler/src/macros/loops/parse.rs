//! The clauses of an extended `loop`.

use crate::macros::binding::variable;
use crate::macros::control::block_name;
use crate::macros::eval::{Outcome, fail};
use crate::read::MAX_NESTING;
use crate::{Form, FormKind};

#[derive(Default)]
pub(super) struct Loop<'a> {
    pub name: Option<&'a str>,
    pub clauses: Vec<Clause<'a>>,
    /// What is accumulated, each into its variable or else into the loop's value.
    pub totals: Vec<(Option<&'a str>, Gathering)>,
    pub finally: Vec<&'a [Form]>,
}

pub(super) enum Clause<'a> {
    With(&'a Form, Option<&'a Form>),
    For(&'a Form, LoopSource<'a>),
    Repeat(&'a Form),
    /// Goes on while the test's truth is the one given.
    While(&'a Form, bool),
    /// Gives `nil` unless the test's truth is the one given.
    Always(&'a Form, bool),
    Thereis(&'a Form),
    Do(&'a [Form]),
    Return(&'a Form),
    /// Adds to one of the loop's totals.
    Accumulate(Gathering, &'a Form, usize),
    If(&'a Form, Vec<Clause<'a>>, Vec<Clause<'a>>),
}

pub(super) enum LoopSource<'a> {
    In { sequence: &'a Form, by: Option<&'a Form>, gives_tails: bool },
    Equals { first: &'a Form, then: Option<&'a Form> },
    Count(Count<'a>),
}

#[derive(Default)]
pub(super) struct Count<'a> {
    pub from: Option<&'a Form>,
    pub to: Option<&'a Form>,
    pub by: Option<&'a Form>,
    pub is_down: bool,
    pub is_exclusive: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Gathering {
    Collect,
    Append,
    Sum,
    Count,
    Maximize,
    Minimize,
}

struct ClauseReader<'a> {
    rest: &'a [Form],
    parsed: Loop<'a>,
}

pub(super) fn parse(forms: &[Form]) -> Outcome<'_, Loop<'_>> {
    let mut parser = ClauseReader { rest: forms, parsed: Loop::default() };
    if forms.iter().all(|form| matches!(form.kind, FormKind::List(_))) {
        return Ok(Loop { clauses: vec![Clause::Do(forms)], ..parser.parsed });
    }
    parser.parsed.name = parser.after("NAMED")?.map(block_name).transpose()?;
    while !parser.rest.is_empty() {
        if parser.takes("FINALLY") {
            let forms = parser.compound_forms();
            parser.parsed.finally.push(forms);
        } else {
            let clause = parser.clause()?;
            parser.parsed.clauses.push(clause);
        }
    }
    Ok(parser.parsed)
}

impl<'a> ClauseReader<'a> {
    fn word(&self) -> &'a str {
        self.rest.first().and_then(|form| form.name().or(form.keyword())).unwrap_or_default()
    }

    fn takes(&mut self, word: &str) -> bool {
        self.word() == word && self.rest.split_off_first().is_some()
    }

    fn form(&mut self) -> Outcome<'a, &'a Form> {
        self.rest.split_off_first().map_or_else(|| fail("its last clause is unfinished"), Ok)
    }

    fn after(&mut self, word: &str) -> Outcome<'a, Option<&'a Form>> {
        self.takes(word).then(|| self.form()).transpose()
    }

    fn compound_forms(&mut self) -> &'a [Form] {
        let count = self.rest.iter().take_while(|f| matches!(f.kind, FormKind::List(_))).count();
        self.rest.split_off(..count).unwrap_or_default()
    }

    fn clause(&mut self) -> Outcome<'a, Clause<'a>> {
        let (word, start) = (self.word(), self.rest);
        self.form()?;
        Ok(match word {
            "WITH" => Clause::With(self.form()?, self.after("=")?),
            "FOR" | "AS" => Clause::For(self.form()?, self.source()?),
            "REPEAT" => Clause::Repeat(self.form()?),
            "WHILE" | "UNTIL" => Clause::While(self.form()?, word == "WHILE"),
            "ALWAYS" | "NEVER" => Clause::Always(self.form()?, word == "ALWAYS"),
            "THEREIS" => Clause::Thereis(self.form()?),
            _ => {
                self.rest = start;
                self.action(0)?
            }
        })
    }

    /// A clause that can stand under `when`.
    fn action(&mut self, depth: usize) -> Outcome<'a, Clause<'a>> {
        let (word, form) = (self.word(), self.form()?);
        let accumulation = match word {
            "DO" | "DOING" => return Ok(Clause::Do(self.compound_forms())),
            "RETURN" => return Ok(Clause::Return(self.form()?)),
            "WHEN" | "IF" | "UNLESS" => return self.conditional(word == "UNLESS", depth + 1),
            "COLLECT" | "COLLECTING" => Gathering::Collect,
            "APPEND" | "APPENDING" | "NCONC" | "NCONCING" => Gathering::Append,
            "SUM" | "SUMMING" => Gathering::Sum,
            "COUNT" | "COUNTING" => Gathering::Count,
            "MAXIMIZE" | "MAXIMIZING" => Gathering::Maximize,
            "MINIMIZE" | "MINIMIZING" => Gathering::Minimize,
            _ => return fail(format!("{} does not start a clause here", form.brief())),
        };
        let form = self.form()?;
        let into = self.after("INTO")?.map(variable).transpose()?;
        let totals = &mut self.parsed.totals;
        let total = totals.iter().position(|(name, _)| *name == into).unwrap_or_else(|| {
            totals.push((into, accumulation));
            totals.len() - 1
        });
        Ok(Clause::Accumulate(accumulation, form, total))
    }

    fn conditional(&mut self, is_negated: bool, depth: usize) -> Outcome<'a, Clause<'a>> {
        if depth > MAX_NESTING / 8 {
            return fail("its conditional clauses nest too deeply");
        }
        let (test, then) = (self.form()?, self.actions(depth)?);
        let otherwise = if self.takes("ELSE") { self.actions(depth)? } else { Vec::new() };
        self.takes("END");
        Ok(if is_negated {
            Clause::If(test, otherwise, then)
        } else {
            Clause::If(test, then, otherwise)
        })
    }

    fn actions(&mut self, depth: usize) -> Outcome<'a, Vec<Clause<'a>>> {
        let mut actions = vec![self.action(depth)?];
        while self.takes("AND") {
            actions.push(self.action(depth)?);
        }
        Ok(actions)
    }

    fn source(&mut self) -> Outcome<'a, LoopSource<'a>> {
        if let Some(first) = self.after("=")? {
            return Ok(LoopSource::Equals { first, then: self.after("THEN")? });
        }
        if let word @ ("IN" | "ON" | "ACROSS") = self.word() {
            self.form()?;
            let (sequence, by) = (self.form()?, self.after("BY")?);
            return Ok(LoopSource::In { sequence, by, gives_tails: word == "ON" });
        }
        let mut count = Count::default();
        loop {
            let word = self.word();
            match word {
                "FROM" | "UPFROM" | "DOWNFROM" => count.from = self.after(word)?,
                "TO" | "UPTO" | "BELOW" | "DOWNTO" | "ABOVE" => count.to = self.after(word)?,
                "BY" => count.by = self.after(word)?,
                _ if count.from.or(count.to).or(count.by).is_some() => {
                    return Ok(LoopSource::Count(count));
                }
                _ => {
                    return fail(
                        "FOR needs IN, ON, ACROSS, =, FROM, BELOW or TO after its variable",
                    );
                }
            }
            count.is_down |= matches!(word, "DOWNFROM" | "DOWNTO" | "ABOVE");
            count.is_exclusive |= matches!(word, "BELOW" | "ABOVE");
        }
    }
}
