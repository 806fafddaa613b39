//! Runs what the writer writes on dual numbers. It has nothing of the compiler but its reader.

use super::dual::{Dual, Real};
use clsl_compiler::{Form, FormKind};
use std::ops::Range;

/// The outer change is by one input, and the inner one along a direction.
pub type Number = Dual<Dual<f64>>;
/// A scalar, or the scalars of a vector, matrix, array or struct. An integer or a test is a constant.
type Value = Vec<Number>;
/// An error is an exit: the name of its block, and its value.
type Outcome = Result<Value, (String, Value)>;

pub struct Judge {
    /// Those that all the lanes share, and then those of the lane in hand, the innermost last.
    pub variables: Vec<(String, Value)>,
    /// If there is one, each result is off by about a `:float`'s rounding.
    noise: Option<fastrand::Rng>,
    /// The nearest that any choice came to going the other way.
    pub margin: f64,
}

fn parts(form: &Form) -> &[Form] {
    form.list().unwrap()
}

fn constant(number: f64) -> Value {
    vec![Number::of(number)]
}

fn dot(a: &[Number], b: &[Number]) -> Number {
    a.iter().zip(b).fold(Number::of(0.0), |sum, (a, b)| sum + *a * *b)
}

impl Judge {
    pub fn new(variables: Vec<(String, Value)>, noise: Option<u64>) -> Judge {
        Judge { variables, noise: noise.map(fastrand::Rng::with_seed), margin: f64::INFINITY }
    }

    /// Runs `forms` in all the `lanes`, one form at a time, so that a barrier has nothing to do.
    pub fn together(&mut self, forms: &[Form], lanes: &mut [Vec<(String, Value)>]) {
        let each = |this: &mut Judge,
                    work: &mut dyn FnMut(&mut Judge, usize) -> Value,
                    lanes: &mut [Vec<_>]| {
            Vec::from_iter(lanes.iter_mut().enumerate().map(|(lane, own)| {
                let shared = this.variables.len();
                this.variables.append(own);
                let value = work(this, lane);
                *own = this.variables.split_off(shared);
                value
            }))
        };
        for form in forms {
            match (form.head().unwrap(), &parts(form)[1..]) {
                ("PROGN", body) => self.together(body, lanes),
                ("DOTIMES", [head, body @ ..]) if head.head() == Some("ROUND") => {
                    (0..self.scalar(&parts(head)[1]).unwrap() as usize)
                        .for_each(|_| self.together(body, lanes))
                }
                ("SETF", [place, call])
                    if call.head().is_some_and(|it| it.starts_with("SUBGROUP")) =>
                {
                    let given =
                        each(self, &mut |this, _| this.run(&parts(call)[1]).unwrap(), lanes)
                            .concat();
                    let mut give = |this: &mut Judge, lane: usize| {
                        let own = match call.head().unwrap() {
                            "SUBGROUP-ADD" => this.call("+", &given),
                            "SUBGROUP-MUL" => this.call("*", &given),
                            "SUBGROUP-MAX" => this.call("MAX", &given),
                            "SUBGROUP-INCLUSIVE-ADD" => this.call("+", &given[..=lane]),
                            _ => given[lane ^ 1],
                        };
                        this.set(place, &[own]).unwrap()
                    };
                    each(self, &mut give, lanes);
                }
                _ => _ = each(self, &mut |this, _| this.run(form).unwrap(), lanes),
            }
        }
    }

    fn scalar(&mut self, form: &Form) -> Result<f64, (String, Value)> {
        Ok(self.run(form)?[0].value())
    }

    pub fn block(&mut self, name: &str, body: impl FnOnce(&mut Judge) -> Outcome) -> Outcome {
        let outer = self.variables.len();
        let outcome = body(self);
        self.variables.truncate(outer);
        outcome
            .or_else(|(label, value)| if label == name { Ok(value) } else { Err((label, value)) })
    }

    pub fn sequence(&mut self, forms: &[Form]) -> Outcome {
        forms.iter().try_fold(Vec::new(), |_, form| self.run(form))
    }

    /// Runs `body` with `counter` at each of `turns`, until `end` holds.
    fn repeat(
        &mut self,
        counter: &Form,
        turns: &mut dyn Iterator<Item = i32>,
        end: Option<&Form>,
        body: &[Form],
    ) -> Outcome {
        self.block("NIL", |this| {
            for turn in turns {
                this.variables.push((counter.name().unwrap().into(), constant(turn.into())));
                if end.map(|end| this.scalar(end)).transpose()? == Some(1.0) {
                    break;
                }
                this.sequence(body)?;
            }
            Ok(Vec::new())
        })
    }

    /// A variable's number, and some of its scalars.
    fn place(&mut self, form: &Form) -> Result<(usize, Range<usize>), (String, Value)> {
        let Some(head) = form.head() else {
            let at = self.variables.iter().rposition(|it| Some(&*it.0) == form.name()).unwrap();
            return Ok((at, 0..self.variables[at].1.len()));
        };
        let (at, Range { start, .. }) = self.place(&parts(form)[1])?;
        let (offset, length) = match head {
            "AREF" => (self.scalar(&parts(form)[2])? as usize, 1),
            "PAIR-REST" => (1, 3),
            _ => (0, 1),
        };
        Ok((at, start + offset..start + offset + length))
    }

    fn set(&mut self, place: &Form, value: &[Number]) -> Outcome {
        let (at, range) = self.place(place)?;
        self.variables[at].1[range].copy_from_slice(value);
        Ok(value.into())
    }

    pub fn run(&mut self, form: &Form) -> Outcome {
        let (head, arguments) = match &form.kind {
            FormKind::Integer(number) => return Ok(constant(*number as f64)),
            FormKind::Float(number) => return Ok(constant(number.single.into())),
            FormKind::List(all) => (form.head().unwrap(), &all[1..]),
            _ => return self.place(form).map(|(at, _)| self.variables[at].1.clone()),
        };
        match (head, arguments) {
            ("DECLARE" | "BARRIER", _) => Ok(Vec::new()),
            ("PROGN", body) => self.sequence(body),
            ("IF" | "SELECT", [test, then, otherwise]) => {
                self.scalar(test).and_then(|it| self.run(if it == 1.0 { then } else { otherwise }))
            }
            ("WHEN", [test, then]) => {
                if self.scalar(test)? == 1.0 {
                    self.run(then)
                } else {
                    Ok(Vec::new())
                }
            }
            ("OR", [first, second]) => {
                if self.scalar(first)? == 1.0 {
                    Ok(constant(1.0))
                } else {
                    self.run(second)
                }
            }
            ("BLOCK", [name, body @ ..]) => {
                self.block(name.name().unwrap(), |this| this.sequence(body))
            }
            ("RETURN", _) => Err(("NIL".into(), Vec::new())),
            ("RETURN-FROM", [name, value @ ..]) => {
                Err((name.name().unwrap().into(), self.sequence(value)?))
            }
            ("LET", [bindings, body @ ..]) => self.block("", |this| {
                let bound = parts(bindings)
                    .iter()
                    .map(|it| Ok((it.head().unwrap().into(), this.run(&parts(it)[1])?)));
                let bound = bound.collect::<Result<Vec<_>, _>>()?;
                this.variables.extend(bound);
                this.sequence(body)
            }),
            ("DOTIMES", [head, body @ ..]) => {
                let count = self.scalar(&parts(head)[1])? as i32;
                self.repeat(&parts(head)[0], &mut (0..count), None, body)
            }
            ("LOOP", [_, counter, _, from, _, to, _, by, _, body @ ..]) => {
                let [from, to, by] = [self.scalar(from)?, self.scalar(to)?, self.scalar(by)?];
                self.repeat(
                    counter,
                    &mut (to as i32..=from as i32).rev().step_by(by as usize),
                    None,
                    body,
                )
            }
            ("DO", [bindings, end, body @ ..]) => {
                self.repeat(&parts(&parts(bindings)[0])[0], &mut (0..), Some(&parts(end)[0]), body)
            }
            ("SETF", [place, value]) => self.run(value).and_then(|value| self.set(place, &value)),
            ("INCF" | "DECF" | "ATOMIC-INCF", [place, value]) => {
                let terms = [self.run(place)?, self.run(value)?];
                let value = self.function(if head == "DECF" { "-" } else { "+" }, &terms);
                self.set(place, &value)
            }
            ("ROTATEF", [first, second]) => {
                let [a, b] = [self.run(first)?, self.run(second)?];
                self.set(first, &b).and_then(|_| self.set(second, &a))
            }
            ("STIR", [by, first, second]) => {
                let [by, a, b] = [self.run(by)?[0], self.run(first)?[0], self.run(second)?[0]];
                let a = self.call("SIN", &[a * b + by]);
                self.set(first, &[a]).and_then(|_| self.set(second, &[b * a - by * a * a]))
            }
            ("SWIZZLE", [vector, _]) => self.run(vector).map(|it| vec![it[2], it[0], it[0]]),
            _ => {
                let values =
                    arguments.iter().map(|it| self.run(it)).collect::<Result<Vec<_>, _>>()?;
                Ok(self.function(head, &values))
            }
        }
    }

    fn function(&mut self, name: &str, values: &[Value]) -> Value {
        let first = &values[0];
        match (name, &values[1..]) {
            ("VEC2" | "VEC3" | "MAT2" | "MAKE-PAIR", _) => values.concat(),
            ("LENGTH", _) => constant(first.len() as f64),
            ("AREF", [index]) => vec![first[index[0].value() as usize]],
            ("X" | "PAIR-FIRST", _) => vec![first[0]],
            ("Y", _) => vec![first[1]],
            ("PAIR-REST", _) => first[1..].into(),
            ("TURNED", _) => vec![first[1], first[2] * first[0].apply("COS"), first[3], first[0]],
            ("DOT", [second]) => vec![self.rounded(dot(first, second))],
            ("NORM", _) => {
                let norm = dot(first, first).apply("SQRT");
                self.margin = self.margin.min(norm.value());
                vec![self.rounded(norm)]
            }
            ("NORMALIZE", _) => {
                first.iter().map(|it| *it / dot(first, first).apply("SQRT")).collect()
            }
            ("CROSS", [second]) => [(1, 2), (2, 0), (0, 1)]
                .map(|(a, b)| self.rounded(first[a] * second[b]) - first[b] * second[a])
                .into(),
            ("DETERMINANT", _) => vec![self.rounded(first[0] * first[3]) - first[1] * first[2]],
            ("*", [vector]) if first.len() == 4 => {
                [0, 1].map(|row| dot(&[first[row], first[2 + row]], vector)).into()
            }
            _ => {
                let width = values.iter().map(Vec::len).max().unwrap();
                (0..width)
                    .map(|at| {
                        self.call(name, &Vec::from_iter(values.iter().map(|it| it[at % it.len()])))
                    })
                    .collect()
            }
        }
    }

    fn is_less(&mut self, a: Number, b: Number) -> bool {
        let is_constant = |it: Number| it.value().fract() == 0.0 && it.0.1 == 0.0;
        // Two copies of one number are the same on any device, and either will do.
        if !(is_constant(a) && is_constant(b)) && (a.0.0, a.0.1) != (b.0.0, b.0.1) {
            self.margin = self.margin.min((a - b).value().abs());
        }
        a.value() < b.value()
    }

    fn call(&mut self, name: &str, numbers: &[Number]) -> Number {
        let (a, truth) = (numbers[0], |truth: bool| Number::of(truth.into()));
        let exact = match (name, &numbers[1..]) {
            ("INT" | "FLOAT", _) => return a,
            ("STOP-GRADIENT", _) => return Number::of(a.value()),
            ("<", &[b]) => return truth(self.is_less(a, b)),
            (">", &[b]) => return truth(self.is_less(b, a)),
            ("=", &[b]) => return truth(a.value() == b.value()),
            ("MOD", &[b]) => return Number::of(a.value().rem_euclid(b.value())),
            ("MIN", &[b]) => return if self.is_less(b, a) { b } else { a },
            ("MAX", others) => {
                return others.iter().fold(a, |a, b| if self.is_less(a, *b) { *b } else { a });
            }
            ("CLAMP", &[low, high]) => {
                let raised = self.call("MAX", &[a, low]);
                return self.call("MIN", &[raised, high]);
            }
            ("ABS", _) => {
                self.margin = self.margin.min(a.value().abs());
                return if a.value() < 0.0 { -a } else { a };
            }
            ("FRACT", _) => {
                self.margin = self.margin.min((a.value() - a.value().round()).abs());
                a - Number::of(a.value().floor())
            }
            ("-", []) => -a,
            ("-", &[b]) => a - b,
            ("+", others) => others.iter().fold(a, |a, b| a + *b),
            ("*", others) => others.iter().fold(a, |a, b| a * *b),
            ("/", &[b]) => a / b,
            ("FMA", &[b, c]) => a * b + c,
            ("MIX", &[b, amount]) => a + amount * (b - a),
            ("EXPT", &[b]) => (a.apply("LOG") * b).apply("EXP"),
            ("INVERSE-SQRT", _) => Number::of(1.0) / a.apply("SQRT"),
            ("STEEP", _) => a * a * a,
            _ => a.apply(name),
        };
        self.rounded(exact)
    }

    fn rounded(&mut self, number: Number) -> Number {
        let Some(noise) = self.noise.as_mut().filter(|_| number.value().fract() != 0.0) else {
            return number;
        };
        let mut error = || Number::of((noise.f64() - 0.5) * 4e-7);
        number + number * error() + error()
    }
}
