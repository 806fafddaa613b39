//! `format` and `assert`. Their text goes to the runtime, and only their values through the device.

use super::{Call, Elaborator, Meaning, Values};
use crate::infer::Class;
use crate::tree::{Printout, PrintoutPart};
use crate::{ErrorKind, Form};
use clsl_ir::{Style, hidden};

/// As many as fit a record if each takes two words.
const MOST_NUMBERS: u32 = (hidden::MAX_RECORD_WORDS - hidden::FAILURE_HEADER_WORDS) / 2;

impl Elaborator<'_, '_> {
    pub(super) fn format_form(&mut self, call: Call) -> Values {
        if call.arguments[0].name() != Some("T") {
            return self.error(ErrorKind::Syntax, &call.arguments[0], "FORMAT prints only to T, as in (FORMAT T \"i = ~a~%\" I): a shader has no strings or streams.");
        }
        self.message(false, &call.arguments[1..], call)
    }

    /// As in Lisp, the text's arguments run only when the test fails.
    pub(super) fn assert_form(&mut self, call: Call) -> Values {
        let (test, mut values) = (self.test(&call.arguments[0], call.env), None);
        self.branch(test, call.form, |this, truth| {
            if !truth {
                values = this.message(true, &call.arguments[1..], call);
            }
        });
        Some(values.unwrap_or_default())
    }

    /// `forms` are a text and its arguments, or nothing.
    fn message(&mut self, is_failure: bool, forms: &[Form], call: Call) -> Values {
        let parts = match forms.split_first() {
            Some((text, arguments)) => self.message_parts(text, arguments, call)?,
            None => Vec::new(),
        };
        let numbers = |part: &PrintoutPart| {
            if let PrintoutPart::Value(value, _) = part {
                self.draft.number(*value).1.count()
            } else {
                0
            }
        };
        if parts.iter().map(numbers).sum::<u32>() > MOST_NUMBERS {
            return self.error(
                ErrorKind::Limit,
                call.form,
                format!("one {} prints at most {MOST_NUMBERS} numbers. Split it.", call.name()),
            );
        }
        let origin = self.draft.origin(call.form);
        self.draft.print(Printout { is_failure, parts, origin }, call.form);
        Some(Vec::new())
    }

    fn message_parts(
        &mut self,
        form: &Form,
        arguments: &[Form],
        call: Call,
    ) -> Option<Vec<PrintoutPart>> {
        let Some(text) = form.string() else {
            return self.error(
                ErrorKind::Syntax,
                form,
                format!(
                    "the text of {} must be a string, and {} is not.",
                    call.name(),
                    form.brief()
                ),
            );
        };
        let (mut parts, mut plain, mut arguments, mut characters) =
            (Vec::new(), String::new(), arguments.iter(), text.chars());
        while let Some(character) = characters.next() {
            let (style, class) = match (character == '~')
                .then(|| characters.next().map(|directive| directive.to_ascii_uppercase()))
            {
                None | Some(Some('~')) => {
                    plain.push(character);
                    continue;
                }
                Some(Some('%')) => {
                    plain.push('\n');
                    continue;
                }
                Some(Some('A' | 'D')) => (Style::Plain, Class::ANY),
                Some(Some('X')) => (Style::Hex, Class::INTEGERS),
                Some(Some('F')) => (Style::Fixed, Class::FLOATS),
                Some(other) => {
                    let directive = other.map(String::from).unwrap_or_default();
                    return self.error(ErrorKind::Syntax, form, format!("~{directive} is no directive here. There are ~A, ~D, ~X, ~F, ~% and ~~, with no widths or counts of digits."));
                }
            };
            let argument = arguments.next().or_else(|| {
                self.error(
                    ErrorKind::Syntax,
                    form,
                    "this text has more directives than there are arguments after it.",
                )
            })?;
            match argument.string() {
                Some(text) if style == Style::Plain => plain += text,
                _ => parts.extend([
                    Some(PrintoutPart::Text(std::mem::take(&mut plain))),
                    self.printed(argument, style, class, call),
                ]),
            }
        }
        if let Some(extra) = arguments.next() {
            return self.error(
                ErrorKind::Syntax,
                extra,
                format!(
                    "the text has no directive for {}. Write ~A where it is to stand, and ~% for a new line.",
                    extra.brief()
                ),
            );
        }
        parts.push(Some(PrintoutPart::Text(plain)));
        parts
            .into_iter()
            .filter(|part| !matches!(part, Some(PrintoutPart::Text(text)) if text.is_empty()))
            .collect()
    }

    fn printed(
        &mut self,
        form: &Form,
        style: Style,
        class: Class,
        call: Call,
    ) -> Option<PrintoutPart> {
        let argument = self.argument(form, call.env);
        match argument.meaning {
            Meaning::Value(value) if self.draft.restrict(self.draft.number(value).0, class) => {
                Some(PrintoutPart::Value(value, style))
            }
            _ => self.typer().not_a_number(
                &argument,
                &format!(
                    "this directive prints {}, alone or in a vector or matrix",
                    class.describe()
                ),
            ),
        }
    }
}
