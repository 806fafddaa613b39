//! Functions on conses and lists.

use super::eval::{Interpreter, Outcome};
use super::operators::{Builtin, MANY, builtin, keywords};
use super::value::Object;

pub(super) const BUILTINS: &[Builtin] = &[
    builtin("LIST", 0, MANY, |m, a| m.list(a.to_vec())),
    builtin("LIST*", 1, MANY, |m, a| {
        m.list_onto(a[..a.len() - 1].to_vec(), a[a.len() - 1].clone())
    }),
    builtin("CONS", 2, 2, |m, a| m.cons(a[0].clone(), a[1].clone())),
    builtin("CAR", 1, 1, |m, a| m.first(&a[0])),
    builtin("CDR", 1, 1, |m, a| m.rest(&a[0])),
    builtin("FIRST", 1, 1, |m, a| m.first(&a[0])),
    builtin("REST", 1, 1, |m, a| m.rest(&a[0])),
    builtin("SECOND", 1, 1, |m, a| nth(m, &a[0], 1)),
    builtin("THIRD", 1, 1, |m, a| nth(m, &a[0], 2)),
    builtin("FOURTH", 1, 1, |m, a| nth(m, &a[0], 3)),
    builtin("FIFTH", 1, 1, |m, a| nth(m, &a[0], 4)),
    builtin("CADR", 1, 1, |m, a| nth(m, &a[0], 1)),
    builtin("CADDR", 1, 1, |m, a| nth(m, &a[0], 2)),
    builtin("CADDDR", 1, 1, |m, a| nth(m, &a[0], 3)),
    builtin("CDDR", 1, 1, |m, a| m.tail(&a[0], 2)),
    builtin("CDDDR", 1, 1, |m, a| m.tail(&a[0], 3)),
    builtin("CAAR", 1, 1, |m, a| m.first(&a[0]).and_then(|first| m.first(&first))),
    builtin("CDAR", 1, 1, |m, a| m.first(&a[0]).and_then(|first| m.rest(&first))),
    builtin("CADAR", 1, 1, |m, a| m.first(&a[0]).and_then(|first| nth(m, &first, 1))),
    builtin("NTH", 2, 2, |m, a| m.index(&a[0]).and_then(|index| nth(m, &a[1], index))),
    builtin("NTHCDR", 2, 2, |m, a| m.index(&a[0]).and_then(|index| m.tail(&a[1], index))),
    builtin("ENDP", 1, 1, |m, a| Ok(Object::truth(m.split(&a[0])?.is_none()))),
    builtin("LAST", 1, 2, |m, a| all_but_last(m, a).and_then(|front| m.tail(&a[0], front.len()))),
    builtin("BUTLAST", 1, 2, |m, a| all_but_last(m, a).and_then(|front| m.list(front))),
    builtin("APPEND", 0, MANY, append),
    builtin("NCONC", 0, MANY, append),
    builtin("COPY-LIST", 1, 1, |m, a| append(m, &[a[0].clone(), Object::NIL])),
    builtin("MAKE-LIST", 1, 3, |m, a| repeated(m, a).and_then(|elements| m.list(elements))),
    builtin("MAKE-ARRAY", 1, 3, |m, a| repeated(m, a).and_then(|elements| m.vector(elements))),
    builtin("VECTOR", 0, MANY, |m, a| m.vector(a.to_vec())),
    builtin("GETF", 2, 3, |m, a| {
        Ok(m.property(&a[0], &a[1])?.or_else(|| a.get(2).cloned()).unwrap_or(Object::NIL))
    }),
    builtin("ACONS", 3, 3, |m, a| {
        m.cons(a[0].clone(), a[1].clone()).and_then(|pair| m.cons(pair, a[2].clone()))
    }),
    builtin("SUBST", 3, 3, |m, a| subst(m, &a[0], &a[1], &a[2])),
];

impl<'a> Interpreter<'a> {
    /// Lisp's `nthcdr`.
    pub fn tail(&mut self, list: &Object<'a>, index: usize) -> Outcome<'a> {
        let mut list = list.clone();
        for _ in 0..index {
            match self.split(&list)? {
                Some((_, rest)) => list = rest,
                None => break,
            }
        }
        Ok(list)
    }
}

fn nth<'a>(m: &mut Interpreter<'a>, list: &Object<'a>, index: usize) -> Outcome<'a> {
    let tail = m.tail(list, index)?;
    m.first(&tail)
}

fn all_but_last<'a>(
    m: &mut Interpreter<'a>,
    arguments: &[Object<'a>],
) -> Outcome<'a, Vec<Object<'a>>> {
    let count = arguments.get(1).map_or(Ok(1), |count| m.index(count))?;
    let mut elements = m.elements(&arguments[0])?;
    elements.truncate(elements.len().saturating_sub(count));
    Ok(elements)
}

pub(super) fn append<'a>(m: &mut Interpreter<'a>, lists: &[Object<'a>]) -> Outcome<'a> {
    let Some((last, lists)) = lists.split_last() else { return Ok(Object::NIL) };
    let mut elements = Vec::new();
    for list in lists {
        elements.extend(m.elements(list)?);
    }
    m.list_onto(elements, last.clone())
}

fn repeated<'a>(m: &mut Interpreter<'a>, arguments: &[Object<'a>]) -> Outcome<'a, Vec<Object<'a>>> {
    let [element] = keywords(m, &arguments[1..], ["INITIAL-ELEMENT"])?;
    let count = m.index(&arguments[0])?;
    m.spend(count)?;
    Ok(vec![element.unwrap_or(Object::NIL); count])
}

fn subst<'a>(
    m: &mut Interpreter<'a>,
    new: &Object<'a>,
    old: &Object<'a>,
    tree: &Object<'a>,
) -> Outcome<'a> {
    if tree.eql(old) {
        return Ok(new.clone());
    }
    let mut rest = tree.clone();
    let mut elements = Vec::new();
    while rest.is_cons()
        && let Some((first, tail)) = m.split(&rest)?
    {
        elements.push(m.nested(|m| subst(m, new, old, &first))?);
        rest = tail;
    }
    let rest = if rest.eql(old) { new.clone() } else { rest };
    Ok(Object { origin: tree.origin, ..m.list_onto(elements, rest)? })
}
