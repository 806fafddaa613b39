//! Lambda lists, and the binding of arguments to them.

use super::eval::{Exit, Machine, Namespace, Outcome, Scope};
use super::value::{Datum, Value};
use crate::Form;

/// The offending form, and what is wrong with it.
pub(super) type Malformed<'a> = (&'a Form, String);

pub(super) struct LambdaList<'a> {
    form: &'a Form,
    parameters: Vec<Parameter<'a>>,
    takes_keys: bool,
    takes_other_keys: bool,
    /// The count of its parameters, the nested ones too.
    pub size: usize,
}

/// The parts of a lambda list, in the order that they must have.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Section {
    Whole,
    Required,
    Optional,
    Rest,
    Key,
    OtherKeys,
    Aux,
}

struct Parameter<'a> {
    section: Section,
    pattern: Pattern<'a>,
    /// Its keyword, in the section `&key`.
    key: &'a str,
    default: Option<&'a Form>,
    supplied: Option<&'a str>,
}

enum Pattern<'a> {
    Name(&'a str),
    List(LambdaList<'a>),
}

/// The name of the variable that `form` is.
pub(super) fn variable(form: &Form) -> Result<&str, Malformed<'_>> {
    match form.name() {
        Some(name) if !matches!(name, "T" | "NIL") && !name.starts_with('&') => Ok(name),
        _ => Err((form, format!("{} cannot name a variable", form.brief()))),
    }
}

impl<'a> LambdaList<'a> {
    pub fn parse(form: &'a Form) -> Result<LambdaList<'a>, Malformed<'a>> {
        let not_a_list = || (form, format!("{} is not a list of parameters", form.brief()));
        let mut entries = form.list().ok_or_else(not_a_list)?.iter();
        let (takes_keys, takes_other_keys) = (false, false);
        let mut list =
            LambdaList { form, parameters: vec![], takes_keys, takes_other_keys, size: 0 };
        let mut section = Section::Required;
        while let Some(entry) = entries.next() {
            let Some(marker) = entry.name().filter(|name| name.starts_with('&')) else {
                if matches!(section, Section::Rest | Section::OtherKeys) {
                    return Err((entry, format!("{} is one parameter too many", entry.brief())));
                }
                list.add(section, entry)?;
                continue;
            };
            let next = list.section_after(section, marker).map_err(|why| (entry, why))?;
            if matches!(next, Section::Whole | Section::Rest) {
                let no_name = || (entry, format!("a name must follow {marker}"));
                list.add(next, entries.next().ok_or_else(no_name)?)?;
            }
            list.takes_keys |= next == Section::Key;
            list.takes_other_keys |= next == Section::OtherKeys;
            section = if next == Section::Whole { Section::Required } else { next };
        }
        Ok(list)
    }

    fn section_after(&self, current: Section, marker: &str) -> Result<Section, String> {
        let next = match marker {
            "&WHOLE" if current == Section::Required && self.parameters.is_empty() => {
                return Ok(Section::Whole);
            }
            "&WHOLE" => Section::Whole,
            "&OPTIONAL" => Section::Optional,
            "&REST" | "&BODY" => Section::Rest,
            "&KEY" => Section::Key,
            "&ALLOW-OTHER-KEYS" => Section::OtherKeys,
            "&AUX" => Section::Aux,
            _ => return Err(format!("{marker} is not one of {MARKERS}")),
        };
        match next > current && (next != Section::OtherKeys || current == Section::Key) {
            true => Ok(next),
            false => Err(format!("{marker} is out of place in the order {MARKERS}")),
        }
    }

    fn add(&mut self, section: Section, entry: &'a Form) -> Result<(), Malformed<'a>> {
        let has_default = matches!(section, Section::Optional | Section::Key | Section::Aux);
        let (target, extras) = match entry.list() {
            Some([target, extras @ ..]) if has_default && extras.len() <= 2 => (target, extras),
            Some(_) if has_default => {
                return Err((entry, format!("{} is not (name default)", entry.brief())));
            }
            _ => (entry, &[][..]),
        };
        let (key, target) = match (section, target.list()) {
            (Section::Key, Some([key, target])) if let Some(key) = key.keyword() => (key, target),
            (Section::Key, _) => (variable(target)?, target),
            _ => ("", target),
        };
        let pattern = match target.list() {
            Some(_) => Pattern::List(LambdaList::parse(target)?),
            None => Pattern::Name(variable(target)?),
        };
        self.size += 1 + if let Pattern::List(inner) = &pattern { inner.size } else { 0 };
        let supplied = extras.get(1).map(variable).transpose()?;
        self.parameters.push(Parameter {
            section,
            pattern,
            key,
            default: extras.first(),
            supplied,
        });
        Ok(())
    }

    fn mismatch<T>(&self, why: &str) -> Outcome<'a, T> {
        Err(Exit::Mismatch(format!("{why} for the parameters {}", self.form.brief())))
    }
}

const MARKERS: &str = "&WHOLE, &OPTIONAL, &REST or &BODY, &KEY, &ALLOW-OTHER-KEYS, &AUX";

impl<'a> Machine<'a> {
    /// Extends `scope` with the parameters of `list`, bound to the list `arguments`.
    pub fn bind_list(
        &mut self,
        list: &LambdaList<'a>,
        whole: Value<'a>,
        mut arguments: Value<'a>,
        mut scope: Scope,
    ) -> Outcome<'a, Scope> {
        if !arguments.is_nil() && !arguments.is_cons() {
            return list
                .mismatch(&format!("{} is not a list, as it must be", self.brief(&arguments)));
        }
        let mut takes_rest = false;
        for parameter in &list.parameters {
            let given = match parameter.section {
                Section::Whole => Some(whole.clone()),
                Section::Required | Section::Optional => match self.split(&arguments)? {
                    Some((first, rest)) => {
                        arguments = rest;
                        Some(first)
                    }
                    None if parameter.section == Section::Optional => None,
                    None => return list.mismatch("there are too few arguments"),
                },
                Section::Rest => Some(arguments.clone()),
                Section::Key => {
                    self.property(&arguments, &Value::new(Datum::Keyword(parameter.key.into())))?
                }
                Section::OtherKeys | Section::Aux => None,
            };
            takes_rest |= parameter.section == Section::Rest;
            scope = self.bind_parameter(parameter, given, scope)?;
        }
        if list.takes_keys {
            self.check_keys(list, &arguments)?;
        } else if !takes_rest && !arguments.is_nil() {
            return list.mismatch("there are too many arguments");
        }
        Ok(scope)
    }

    fn bind_parameter(
        &mut self,
        parameter: &Parameter<'a>,
        given: Option<Value<'a>>,
        scope: Scope,
    ) -> Outcome<'a, Scope> {
        let is_given = given.is_some();
        let value = match (given, parameter.default) {
            (Some(value), _) => value,
            (None, Some(default)) => self.eval(default, scope)?,
            (None, None) => Value::NIL,
        };
        let scope = match &parameter.pattern {
            Pattern::Name(name) => self.bind(Namespace::Variable, name, value, scope)?,
            Pattern::List(inner) => {
                self.nested(|machine| machine.bind_list(inner, value.clone(), value, scope))?
            }
        };
        match parameter.supplied {
            Some(name) => self.bind(Namespace::Variable, name, Value::truth(is_given), scope),
            None => Ok(scope),
        }
    }

    fn check_keys(&mut self, list: &LambdaList<'a>, arguments: &Value<'a>) -> Outcome<'a, ()> {
        for pair in self.elements(arguments)?.chunks(2) {
            self.spend(list.size)?;
            let is_known = matches!(&pair[0].datum, Datum::Keyword(key)
                if list.takes_other_keys || list.parameters.iter().any(|p| *p.key == **key));
            if !is_known || pair.len() == 1 {
                let why = if is_known { "has no value" } else { "is not a keyword" };
                return list.mismatch(&format!("{} {why}", self.brief(&pair[0])));
            }
        }
        Ok(())
    }

    /// The value that follows `key` in a property list.
    pub fn property(
        &mut self,
        list: &Value<'a>,
        key: &Value<'a>,
    ) -> Outcome<'a, Option<Value<'a>>> {
        let elements = self.elements(list)?;
        Ok(elements.chunks_exact(2).find(|pair| pair[0].eql(key)).map(|pair| pair[1].clone()))
    }
}
