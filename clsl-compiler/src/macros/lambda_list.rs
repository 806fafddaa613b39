//! Lambda lists, and the binding of arguments to them.

use super::eval::{Exit, Frame, Interpreter, NameKind, Outcome};
use super::value::{Datum, Object};
use crate::Form;

/// The offending form, and what is wrong with it.
pub(super) type Malformed<'a> = (&'a Form, String);

pub(super) struct LambdaList<'a> {
    form: &'a Form,
    parameters: Vec<LambdaParameter<'a>>,
    takes_keys: bool,
    takes_other_keys: bool,
    /// The count of its parameters, the nested ones too.
    pub size: usize,
}

/// The parts of a lambda list, in the order that they must have.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum LambdaSection {
    Whole,
    Required,
    Optional,
    Rest,
    Key,
    OtherKeys,
    Aux,
}

struct LambdaParameter<'a> {
    section: LambdaSection,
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
        let mut section = LambdaSection::Required;
        while let Some(entry) = entries.next() {
            let Some(marker) = entry.name().filter(|name| name.starts_with('&')) else {
                if matches!(section, LambdaSection::Rest | LambdaSection::OtherKeys) {
                    return Err((entry, format!("{} is one parameter too many", entry.brief())));
                }
                list.add(section, entry)?;
                continue;
            };
            let next = list.section_after(section, marker).map_err(|why| (entry, why))?;
            if matches!(next, LambdaSection::Whole | LambdaSection::Rest) {
                let no_name = || (entry, format!("a name must follow {marker}"));
                list.add(next, entries.next().ok_or_else(no_name)?)?;
            }
            list.takes_keys |= next == LambdaSection::Key;
            list.takes_other_keys |= next == LambdaSection::OtherKeys;
            section = if next == LambdaSection::Whole { LambdaSection::Required } else { next };
        }
        Ok(list)
    }

    fn section_after(&self, current: LambdaSection, marker: &str) -> Result<LambdaSection, String> {
        let next = match marker {
            "&WHOLE" if current == LambdaSection::Required && self.parameters.is_empty() => {
                return Ok(LambdaSection::Whole);
            }
            "&WHOLE" => LambdaSection::Whole,
            "&OPTIONAL" => LambdaSection::Optional,
            "&REST" | "&BODY" => LambdaSection::Rest,
            "&KEY" => LambdaSection::Key,
            "&ALLOW-OTHER-KEYS" => LambdaSection::OtherKeys,
            "&AUX" => LambdaSection::Aux,
            _ => return Err(format!("{marker} is not one of {MARKERS}")),
        };
        match next > current && (next != LambdaSection::OtherKeys || current == LambdaSection::Key)
        {
            true => Ok(next),
            false => Err(format!("{marker} is out of place in the order {MARKERS}")),
        }
    }

    fn add(&mut self, section: LambdaSection, entry: &'a Form) -> Result<(), Malformed<'a>> {
        let has_default =
            matches!(section, LambdaSection::Optional | LambdaSection::Key | LambdaSection::Aux);
        let (target, extras) = match entry.list() {
            Some([target, extras @ ..]) if has_default && extras.len() <= 2 => (target, extras),
            Some(_) if has_default => {
                return Err((entry, format!("{} is not (name default)", entry.brief())));
            }
            _ => (entry, &[][..]),
        };
        let (key, target) = match (section, target.list()) {
            (LambdaSection::Key, Some([key, target])) if let Some(key) = key.keyword() => {
                (key, target)
            }
            (LambdaSection::Key, _) => (variable(target)?, target),
            _ => ("", target),
        };
        let pattern = match target.list() {
            Some(_) => Pattern::List(LambdaList::parse(target)?),
            None => Pattern::Name(variable(target)?),
        };
        self.size += 1 + if let Pattern::List(inner) = &pattern { inner.size } else { 0 };
        let supplied = extras.get(1).map(variable).transpose()?;
        self.parameters.push(LambdaParameter {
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

impl<'a> Interpreter<'a> {
    /// Extends `scope` with the parameters of `list`, bound to the list `arguments`.
    pub fn bind_list(
        &mut self,
        list: &LambdaList<'a>,
        whole: Object<'a>,
        mut arguments: Object<'a>,
        mut scope: Frame,
    ) -> Outcome<'a, Frame> {
        if !arguments.is_nil() && !arguments.is_cons() {
            return list
                .mismatch(&format!("{} is not a list, as it must be", self.brief(&arguments)));
        }
        let mut takes_rest = false;
        for parameter in &list.parameters {
            let given = match parameter.section {
                LambdaSection::Whole => Some(whole.clone()),
                LambdaSection::Required | LambdaSection::Optional => {
                    match self.split(&arguments)? {
                        Some((first, rest)) => {
                            arguments = rest;
                            Some(first)
                        }
                        None if parameter.section == LambdaSection::Optional => None,
                        None => return list.mismatch("there are too few arguments"),
                    }
                }
                LambdaSection::Rest => Some(arguments.clone()),
                LambdaSection::Key => {
                    self.property(&arguments, &Object::new(Datum::Keyword(parameter.key.into())))?
                }
                LambdaSection::OtherKeys | LambdaSection::Aux => None,
            };
            takes_rest |= parameter.section == LambdaSection::Rest;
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
        parameter: &LambdaParameter<'a>,
        given: Option<Object<'a>>,
        scope: Frame,
    ) -> Outcome<'a, Frame> {
        let is_given = given.is_some();
        let value = match (given, parameter.default) {
            (Some(value), _) => value,
            (None, Some(default)) => self.eval(default, scope)?,
            (None, None) => Object::NIL,
        };
        let scope = match &parameter.pattern {
            Pattern::Name(name) => self.bind(NameKind::Variable, name, value, scope)?,
            Pattern::List(inner) => self
                .nested(|interpreter| interpreter.bind_list(inner, value.clone(), value, scope))?,
        };
        match parameter.supplied {
            Some(name) => self.bind(NameKind::Variable, name, Object::truth(is_given), scope),
            None => Ok(scope),
        }
    }

    fn check_keys(&mut self, list: &LambdaList<'a>, arguments: &Object<'a>) -> Outcome<'a, ()> {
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
        list: &Object<'a>,
        key: &Object<'a>,
    ) -> Outcome<'a, Option<Object<'a>>> {
        let elements = self.elements(list)?;
        Ok(elements.chunks_exact(2).find(|pair| pair[0].eql(key)).map(|pair| pair[1].clone()))
    }
}
