//! The grammar of the extended `loop`.

use crate::Form;
use crate::advice::did_you_mean;
use crate::advice::forms::for_loop_word;

/// An extended loop's clauses, sorted by when they run.
#[derive(Default)]
pub struct Clauses<'f> {
    pub name: Option<&'f Form>,
    pub variables: Vec<LoopVariable<'f>>,
    pub actions: Vec<Action<'f>>,
    pub finally: Vec<&'f Form>,
    /// Each `into` name; and `None`, if some clause has none.
    pub accumulators: Vec<Option<&'f Form>>,
}

pub enum LoopVariable<'f> {
    With(&'f Form, Option<&'f Form>),
    Count(&'f Form, CountRange<'f>),
    /// `for name = first then next`.
    Assign {
        name: &'f Form,
        first: &'f Form,
        next: Option<&'f Form>,
    },
    Across(&'f Form, &'f Form),
    Repeat(&'f Form),
}

#[derive(Default)]
pub struct CountRange<'f> {
    /// The start, limit and step, in the order written.
    pub parts: Vec<(RangePart, &'f Form)>,
    pub falls: bool,
    pub excludes_limit: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum RangePart {
    Start,
    Limit,
    Step,
}

pub enum Action<'f> {
    Do(&'f [Form]),
    /// The loop ends when the test is `ends_if`.
    End {
        test: &'f Form,
        ends_if: bool,
    },
    Return(&'f Form),
    /// `for name = value` after other clauses, which is bound anew there in each turn.
    Bind(&'f Form, &'f Form),
    /// `into` is an index into the accumulators.
    Accumulate {
        kind: Accumulation,
        value: &'f Form,
        into: usize,
    },
    If {
        test: &'f Form,
        arms: [Vec<Action<'f>>; 2],
    },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Accumulation {
    Sum,
    Count,
    Maximize,
    Minimize,
}

impl Clauses<'_> {
    /// Whether no clause says when the loop ends.
    pub fn is_endless(&self) -> bool {
        let has_end = |variable: &LoopVariable| match variable {
            LoopVariable::Count(_, range) => {
                range.parts.iter().any(|(part, _)| *part == RangePart::Limit)
            }
            LoopVariable::Across(..) | LoopVariable::Repeat(_) => true,
            LoopVariable::With(..) | LoopVariable::Assign { .. } => false,
        };
        !self.variables.iter().any(has_end) && !self.actions.iter().any(Action::can_end)
    }
}

impl Action<'_> {
    fn can_end(&self) -> bool {
        match self {
            Action::If { arms, .. } => arms.iter().flatten().any(Action::can_end),
            _ => matches!(self, Action::End { .. }),
        }
    }
}

/// The form at fault, and what is wrong.
type Parsed<'f, T> = Result<T, (&'f Form, String)>;

const WORDS: &[&str] = &[
    "FOR", "WITH", "REPEAT", "WHILE", "UNTIL", "DO", "WHEN", "IF", "UNLESS", "SUM", "COUNT",
    "MAXIMIZE", "MINIMIZE", "RETURN", "FINALLY",
];
/// How deep `when` clauses may nest.
const NESTING: usize = 32;

pub fn parse<'f>(whole: &'f Form, forms: &'f [Form]) -> Parsed<'f, Clauses<'f>> {
    let mut parser = Parser { whole, forms, clauses: Clauses::default() };
    if parser.takes(&["NAMED"]).is_some() {
        parser.clauses.name = Some(parser.next("NAMED")?);
    }
    while !parser.forms.is_empty() {
        parser.clause()?;
    }
    Ok(parser.clauses)
}

struct Parser<'f> {
    whole: &'f Form,
    forms: &'f [Form],
    clauses: Clauses<'f>,
}

fn word(form: &Form) -> Option<&str> {
    form.name().or(form.keyword())
}

impl<'f> Parser<'f> {
    fn next(&mut self, after: &str) -> Parsed<'f, &'f Form> {
        self.forms.split_off_first().ok_or_else(|| {
            (self.whole, format!("this LOOP ends where {after} needs something more."))
        })
    }

    fn takes(&mut self, words: &[&str]) -> Option<&'f str> {
        let found = self.forms.first().and_then(word).filter(|found| words.contains(found))?;
        self.forms = &self.forms[1..];
        Some(found)
    }

    fn after(&mut self, marker: &str) -> Parsed<'f, Option<&'f Form>> {
        self.takes(&[marker]).map(|_| self.next(marker)).transpose()
    }

    fn compound_forms(&mut self) -> &'f [Form] {
        let count = self
            .forms
            .iter()
            .take_while(|form| form.list().is_some_and(|parts| !parts.is_empty()))
            .count();
        self.forms.split_off(..count).unwrap_or_default()
    }

    fn clause(&mut self) -> Parsed<'f, ()> {
        let start = &self.forms[0];
        let variable = match self.takes(&["FOR", "AS", "WITH", "REPEAT", "FINALLY"]) {
            Some("WITH") => LoopVariable::With(self.next("WITH")?, self.after("=")?),
            Some("REPEAT") => LoopVariable::Repeat(self.next("REPEAT")?),
            Some("FINALLY") => {
                let forms = self.compound_forms();
                self.clauses.finally.extend(forms);
                return Ok(());
            }
            Some(_) => self.for_clause()?,
            None => {
                let action = self.action(0)?;
                self.clauses.actions.push(action);
                return Ok(());
            }
        };
        match variable {
            _ if self.clauses.actions.is_empty() => self.clauses.variables.push(variable),
            LoopVariable::Assign { name, first, next: None } => {
                self.clauses.actions.push(Action::Bind(name, first))
            }
            _ => {
                return Err((
                    start,
                    format!(
                        "this {start} clause must come before the clauses that do the loop's work."
                    ),
                ));
            }
        }
        Ok(())
    }

    fn for_clause(&mut self) -> Parsed<'f, LoopVariable<'f>> {
        let name = self.next("FOR")?;
        if let Some(first) = self.after("=")? {
            return Ok(LoopVariable::Assign { name, first, next: self.after("THEN")? });
        }
        if let Some(array) = self.after("ACROSS")? {
            return Ok(LoopVariable::Across(name, array));
        }
        let (mut range, mut rises) = (CountRange::default(), false);
        while let Some(word) = self
            .takes(&["FROM", "UPFROM", "DOWNFROM", "TO", "UPTO", "DOWNTO", "BELOW", "ABOVE", "BY"])
        {
            let part = if word == "BY" {
                RangePart::Step
            } else if word.ends_with("FROM") {
                RangePart::Start
            } else {
                RangePart::Limit
            };
            range.falls |= matches!(word, "DOWNFROM" | "DOWNTO" | "ABOVE");
            range.excludes_limit |= matches!(word, "BELOW" | "ABOVE");
            rises |= matches!(word, "UPFROM" | "UPTO" | "BELOW");
            if (rises && range.falls) || range.parts.iter().any(|(earlier, _)| *earlier == part) {
                return Err((name, format!("{word} contradicts an earlier part of FOR {name}.")));
            }
            range.parts.push((part, self.next(word)?));
        }
        if range.parts.is_empty() {
            return Err((
                self.forms.first().unwrap_or(name),
                format!(
                    "FOR {name} must go on with FROM, DOWNFROM, BELOW, TO, = or ACROSS.{}",
                    self.forms.first().and_then(word).and_then(for_loop_word).unwrap_or_default()
                ),
            ));
        }
        if range.falls && range.parts.iter().all(|(part, _)| *part != RangePart::Start) {
            return Err((name, format!("FOR {name} counts down, so it needs FROM and a start.")));
        }
        Ok(LoopVariable::Count(name, range))
    }

    fn action(&mut self, depth: usize) -> Parsed<'f, Action<'f>> {
        let start = self.next("its last clause")?;
        let kind = match word(start).unwrap_or("") {
            "DO" | "DOING" => return Ok(Action::Do(self.compound_forms())),
            word @ ("WHILE" | "UNTIL") => {
                return Ok(Action::End { test: self.next(word)?, ends_if: word == "UNTIL" });
            }
            "RETURN" => return Ok(Action::Return(self.next("RETURN")?)),
            "WHEN" | "IF" | "UNLESS" if depth == NESTING => {
                return Err((start, format!("LOOP's tests nest more than {NESTING} deep here.")));
            }
            word @ ("WHEN" | "IF" | "UNLESS") => return self.conditional(word, depth + 1),
            "SUM" | "SUMMING" => Accumulation::Sum,
            "COUNT" | "COUNTING" => Accumulation::Count,
            "MAXIMIZE" | "MAXIMIZING" => Accumulation::Maximize,
            "MINIMIZE" | "MINIMIZING" => Accumulation::Minimize,
            _ if start.list().is_some() => {
                return Err((
                    start,
                    format!(
                        "{} needs DO before it, to be run in each turn of LOOP.",
                        start.brief()
                    ),
                ));
            }
            word => {
                return Err((
                    start,
                    format!(
                        "{} starts no clause of LOOP here.{} There are {}.",
                        start.brief(),
                        for_loop_word(word).unwrap_or_else(|| did_you_mean(word, "", WORDS)),
                        WORDS.join(", ")
                    ),
                ));
            }
        };
        let (value, name) = (self.next(&start.to_string())?, self.after("INTO")?);
        let accumulators = &mut self.clauses.accumulators;
        let into = accumulators
            .iter()
            .position(|other| other.map(Form::symbol) == name.map(Form::symbol))
            .unwrap_or_else(|| {
                accumulators.push(name);
                accumulators.len() - 1
            });
        Ok(Action::Accumulate { kind, value, into })
    }

    fn conditional(&mut self, word: &str, depth: usize) -> Parsed<'f, Action<'f>> {
        let test = self.next(word)?;
        let mut arms = [
            self.actions(depth)?,
            if self.takes(&["ELSE"]).is_some() { self.actions(depth)? } else { Vec::new() },
        ];
        self.takes(&["END"]);
        if word == "UNLESS" {
            arms.reverse();
        }
        Ok(Action::If { test, arms })
    }

    fn actions(&mut self, depth: usize) -> Parsed<'f, Vec<Action<'f>>> {
        let mut actions = vec![self.action(depth)?];
        while self.takes(&["AND"]).is_some() {
            actions.push(self.action(depth)?);
        }
        Ok(actions)
    }
}
