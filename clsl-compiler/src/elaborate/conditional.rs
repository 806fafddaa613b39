//! `if` and its kin. Long forms stay flat, as a block whose arms each leave it.

use super::join::Join;
use super::meaning::Env;
use super::{Call, Elaborator, Meaning, Values};
use crate::infer::Class;
use crate::tree::{ExitKind, Literal, ValueId};
use crate::types::{Shape, Type};
use crate::{ErrorKind, Form};
use clsl_ir::Scalar;

impl Elaborator<'_, '_> {
    pub(super) fn test(&mut self, form: &Form, env: Env) -> Option<ValueId> {
        let argument = self.argument(form, env);
        let advice = match self.draft.data_type(&argument.meaning).and_then(|ty| ty.number()) {
            Some((scalar, shape)) if self.draft.types().class(scalar) == Class::BOOL => {
                match argument.meaning {
                    Meaning::Value(value) if shape == Shape::SCALAR => return Some(value),
                    _ => {
                        " Compare one component, as with (X ...); reduce it with ALL or ANY; or choose by components with SELECT."
                    }
                }
            }
            Some(_) => " Compare it, as in (/= X 0).",
            None if self.draft.tile_of(&argument.meaning).is_some() => {
                " Choose for each element with SELECT. For AND, OR or IF on each, use TILE-MAP."
            }
            None => "",
        };
        self.typer().wrong_type(&argument, "a test must be a :BOOL", advice)
    }

    pub(super) fn if_form(&mut self, call: Call) -> Values {
        let (test, mut join) = (self.test(&call.arguments[0], call.env), Join::new(call.want));
        self.branch(test, call.form, |this, truth| {
            let arm = call.arguments.get(if truth { 1 } else { 2 });
            let values = arm.map_or(Some(Vec::new()), |arm| this.eval(arm, call.env, call.want));
            join.end_arm(&mut this.typer(), values, call.form);
        });
        join.values()
    }

    /// `when`, or for `runs_if` false `unless`.
    pub(super) fn when_form(&mut self, call: Call, runs_if: bool) -> Values {
        let test = self.test(&call.arguments[0], call.env);
        self.branch(test, call.form, |this, truth| {
            if truth == runs_if {
                this.run(&call.arguments[1..], call.env);
            }
        });
        Some(Vec::new())
    }

    /// `and`, or for `goes_on_if` false `or`.
    pub(super) fn short_circuit(&mut self, call: Call, goes_on_if: bool) -> Values {
        let Some((first, others)) = call.arguments.split_first() else {
            return Some(vec![Meaning::Value(
                self.typer().literal(Literal::Bool(goes_on_if), call.form),
            )]);
        };
        let (result, mut is_sound) = (self.draft.temporary(Type::scalar(Scalar::Bool)), true);
        let mut latest = self.test(first, call.env);
        self.draft.write(&result, &latest.map_or(Meaning::Unknown, Meaning::Value), true, first);
        for (index, form) in others.iter().enumerate() {
            is_sound &= latest.is_some();
            self.branch(latest, call.form, |this, truth| {
                // As a statement, the last form may be anything.
                if truth == goes_on_if && call.want == 0 && index + 1 == others.len() {
                    this.eval(form, call.env, 0);
                } else if truth == goes_on_if {
                    let test = this.test(form, call.env);
                    is_sound &= test.is_some() || !this.draft.is_reachable();
                    this.draft.write(
                        &result,
                        &test.map_or(Meaning::Unknown, Meaning::Value),
                        false,
                        form,
                    );
                }
            });
            latest = Some(self.draft.load(&result, false, call.form));
        }
        latest.filter(|_| is_sound).map(|value| vec![Meaning::Value(value)])
    }

    pub(super) fn cond_form(&mut self, call: Call) -> Values {
        self.clauses(call, call.arguments, |this, test, _| {
            (test.name() != Some("T")).then(|| this.test(test, call.env))
        })
    }

    pub(super) fn case_form(&mut self, call: Call) -> Values {
        let key = self.argument(&call.arguments[0], call.env);
        let key = self.typer().scalar(&key, Class::INTEGERS, "CASE chooses by an integer");
        self.clauses(call, &call.arguments[1..], |this, keys, is_last| match keys.name() {
            Some("T" | "OTHERWISE") if is_last => None,
            Some("T" | "OTHERWISE") => Some(this.error(
                ErrorKind::Syntax,
                keys,
                format!("the {keys} clause of CASE must be its last."),
            )),
            _ => Some(this.matches_keys(
                key,
                keys.list().unwrap_or(std::slice::from_ref(keys)),
                call,
            )),
        })
    }

    fn matches_keys(&mut self, key: Option<ValueId>, keys: &[Form], call: Call) -> Option<ValueId> {
        let mut any = Some(self.typer().literal(Literal::Bool(false), call.form));
        for form in keys {
            let candidate = self.case_key(form, key, call);
            let matches = key
                .zip(candidate)
                .and_then(|(key, candidate)| self.typer().primitive("=", &[key, candidate], form));
            any = any
                .zip(matches)
                .and_then(|(any, matches)| self.typer().primitive("%OR", &[any, matches], form));
        }
        any
    }

    fn case_key(&mut self, form: &Form, key: Option<ValueId>, call: Call) -> Option<ValueId> {
        let candidate = self.argument(form, call.env);
        match candidate.meaning {
            Meaning::Value(value)
                if self.draft.notes(value).is_of_literals
                    || self.names_constant(form, call.env) =>
            {
                let ty = self.draft.type_of(key?);
                self.typer()
                    .expect(&candidate, &ty, |ty| format!("this CASE chooses by {ty}"))
                    .map(|()| value)
            }
            Meaning::Unknown => None,
            _ => self.error(
                ErrorKind::NotConstant,
                form,
                format!(
                    "a key of CASE is an integer or a constant, and {} is neither. Use COND.",
                    form.brief()
                ),
            ),
        }
    }

    /// The first clause whose test holds. `test_of(head, is_last)` gives none for one that always does.
    fn clauses(
        &mut self,
        call: Call,
        clauses: &[Form],
        mut test_of: impl FnMut(&mut Self, &Form, bool) -> Option<Option<ValueId>>,
    ) -> Values {
        let mut join = Join::new(call.want);
        self.labelled(|this, end| {
            for (index, clause) in clauses.iter().enumerate() {
                let Some([head, body @ ..]) = clause.list() else {
                    let refusal = this.error(ErrorKind::Syntax, clause, format!("a clause of {} is a list, of what it tests and then its forms; {} is not.", call.name(), clause.brief()));
                    join.end_arm(&mut this.typer(), refusal, call.form);
                    continue;
                };
                let mut run = |this: &mut Self| {
                    let is_bare_test = body.is_empty() && call.name() == "COND";
                    let values = if is_bare_test { Some(vec![Meaning::Value(this.typer().literal(Literal::Bool(true), head)); call.want.min(1)]) } else { this.progn(body, call.env, call.want) };
                    join.end_arm(&mut this.typer(), values, call.form);
                    this.draft.exit(end, ExitKind::Arm, call.form);
                };
                match test_of(this, head, index + 1 == clauses.len()) {
                    None => run(this),
                    Some(test) => this.branch(test, call.form, |this, truth| {
                        if truth {
                            run(this);
                        }
                    }),
                }
            }
            join.end_arm(&mut this.typer(), Some(Vec::new()), call.form);
        });
        join.values()
    }
}
