//! Functions that map, search and reorder lists and vectors.

use super::eval::{Interpreter, Outcome, fail};
use super::lists::append;
use super::operators::{Builtin, MANY, builtin, keywords};
use super::value::{Datum, Object};
use Search::{Failing, Item, ItemInCar, Passing};

pub(super) const BUILTINS: &[Builtin] = &[
    builtin("LENGTH", 1, 1, length),
    builtin("ELT", 2, 2, element),
    builtin("AREF", 2, MANY, |m, a| {
        a[1..].iter().try_fold(a[0].clone(), |array, index| element(m, &[array, index.clone()]))
    }),
    builtin("SVREF", 2, 2, element),
    builtin("SUBSEQ", 2, 3, subseq),
    builtin("REVERSE", 1, 1, reverse),
    builtin("NREVERSE", 1, 1, reverse),
    builtin("COERCE", 2, 2, |m, a| concatenate(m, &a[1], &a[..1])),
    builtin("CONCATENATE", 1, MANY, |m, a| concatenate(m, &a[0], &a[1..])),
    builtin("MAPCAR", 2, MANY, |m, a| map(m, a, |_| false).and_then(|values| m.list(values))),
    builtin("MAPCAN", 2, MANY, |m, a| map(m, a, |_| false).and_then(|lists| append(m, &lists))),
    builtin("MAPC", 2, MANY, |m, a| map(m, a, |_| false).map(|_| a[1].clone())),
    builtin("SOME", 2, MANY, |m, a| Ok(map(m, a, |v| !v.is_nil())?.pop().unwrap_or(Object::NIL))),
    builtin("EVERY", 2, MANY, |m, a| {
        Ok(Object::truth(!map(m, a, Object::is_nil)?.iter().any(Object::is_nil)))
    }),
    builtin("NOTANY", 2, MANY, |m, a| {
        Ok(Object::truth(map(m, a, |v| !v.is_nil())?.iter().all(Object::is_nil)))
    }),
    builtin("REDUCE", 2, MANY, reduce),
    builtin("SORT", 2, 4, sort),
    builtin("STABLE-SORT", 2, 4, sort),
    builtin("FIND", 2, MANY, |m, a| find(m, a, Item)),
    builtin("FIND-IF", 2, MANY, |m, a| find(m, a, Passing)),
    builtin("ASSOC", 2, MANY, |m, a| find(m, a, ItemInCar)),
    builtin("POSITION", 2, MANY, |m, a| position(m, a, Item)),
    builtin("POSITION-IF", 2, MANY, |m, a| position(m, a, Passing)),
    builtin("MEMBER", 2, MANY, |m, a| match first_match(m, a, Item)? {
        Some((index, _)) => m.tail(&a[1], index),
        None => Ok(Object::NIL),
    }),
    builtin("COUNT", 2, MANY, |m, a| count(m, a, Item)),
    builtin("COUNT-IF", 2, MANY, |m, a| count(m, a, Passing)),
    builtin("REMOVE", 2, MANY, |m, a| remove(m, a, Item)),
    builtin("REMOVE-IF", 2, MANY, |m, a| remove(m, a, Passing)),
    builtin("REMOVE-IF-NOT", 2, MANY, |m, a| remove(m, a, Failing)),
    builtin("REMOVE-DUPLICATES", 1, MANY, remove_duplicates),
];

fn length<'a>(m: &mut Interpreter<'a>, a: &[Object<'a>]) -> Outcome<'a> {
    Ok(Object::integer(match a[0].datum {
        Datum::String(_) => m.text(&a[0])?.chars().count(),
        Datum::Vector(vector) => m.vectors[vector].len(),
        _ => m.elements(&a[0])?.len(),
    } as i128))
}

fn element<'a>(m: &mut Interpreter<'a>, a: &[Object<'a>]) -> Outcome<'a> {
    let index = m.index(&a[1])?;
    let element = match a[0].datum {
        Datum::Vector(vector) => m.vectors[vector].get(index).cloned(),
        _ => m.elements(&a[0])?.get(index).cloned(),
    };
    element.map_or_else(|| fail(format!("{} has no element {index}", m.brief(&a[0]))), Ok)
}

fn subseq<'a>(m: &mut Interpreter<'a>, a: &[Object<'a>]) -> Outcome<'a> {
    let length = length(m, a)?;
    let end = a.get(2).filter(|end| !end.is_nil()).unwrap_or(&length);
    let (start, end) = (m.index(&a[1])?, m.index(end)?);
    if start > end || end > m.index(&length)? {
        return fail(format!("{} has no elements from {start} to {end}", m.brief(&a[0])));
    }
    if let Datum::String(text) = &a[0].datum {
        return m.string(&text.chars().take(end).skip(start).collect::<String>());
    }
    let elements = m.elements(&a[0])?[start..end].to_vec();
    m.sequence_like(&a[0], elements)
}

fn reverse<'a>(m: &mut Interpreter<'a>, a: &[Object<'a>]) -> Outcome<'a> {
    let mut elements = m.elements(&a[0])?;
    elements.reverse();
    m.sequence_like(&a[0], elements)
}

fn concatenate<'a>(
    m: &mut Interpreter<'a>,
    kind: &Object<'a>,
    parts: &[Object<'a>],
) -> Outcome<'a> {
    let make = match &*m.text(kind)? {
        "LIST" => Interpreter::list,
        "VECTOR" => Interpreter::vector,
        "STRING" => {
            let texts = parts.iter().map(|part| m.text(part)).collect::<Result<Vec<_>, _>>()?;
            return m.string(&texts.concat());
        }
        _ => return m.wrong(kind, "LIST, VECTOR or STRING"),
    };
    let parts = parts.iter().map(|part| m.elements(part)).collect::<Result<Vec<_>, _>>()?;
    make(m, parts.concat())
}

/// The results of a function over sequences, up to the first that `stops`.
fn map<'a>(
    m: &mut Interpreter<'a>,
    a: &[Object<'a>],
    stops: fn(&Object<'a>) -> bool,
) -> Outcome<'a, Vec<Object<'a>>> {
    let columns = a[1..].iter().map(|list| m.elements(list)).collect::<Result<Vec<_>, _>>()?;
    let mut results = Vec::new();
    for row in 0..columns.iter().map(Vec::len).min().unwrap_or(0) {
        results.push(m.call(&a[0], columns.iter().map(|column| column[row].clone()).collect())?);
        if stops(&results[row]) {
            break;
        }
    }
    Ok(results)
}

fn keyed<'a>(
    m: &mut Interpreter<'a>,
    key: &Option<Object<'a>>,
    element: &Object<'a>,
) -> Outcome<'a> {
    match key {
        Some(key) if !key.is_nil() => m.call(key, vec![element.clone()]),
        _ => Ok(element.clone()),
    }
}

fn reduce<'a>(m: &mut Interpreter<'a>, a: &[Object<'a>]) -> Outcome<'a> {
    let [mut total, from_end, key] = keywords(m, &a[2..], ["INITIAL-VALUE", "FROM-END", "KEY"])?;
    let from_end = from_end.is_some_and(|value| !value.is_nil());
    let mut elements = m.elements(&a[1])?;
    if from_end {
        elements.reverse();
    }
    for element in &elements {
        let element = keyed(m, &key, element)?;
        total = Some(match total {
            None => element,
            Some(total) if from_end => m.call(&a[0], vec![element, total])?,
            Some(total) => m.call(&a[0], vec![total, element])?,
        });
    }
    total.map_or_else(|| m.call(&a[0], Vec::new()), Ok)
}

/// A binary insertion sort, since the standard sorts may panic on a predicate that is no order.
fn sort<'a>(m: &mut Interpreter<'a>, a: &[Object<'a>]) -> Outcome<'a> {
    let [key] = keywords(m, &a[2..], ["KEY"])?;
    let mut sorted: Vec<(Object, Object)> = Vec::new();
    for element in m.elements(&a[0])? {
        let key = keyed(m, &key, &element)?;
        let (mut low, mut high) = (0, sorted.len());
        while low < high {
            let middle = low.midpoint(high);
            match m.call(&a[1], vec![key.clone(), sorted[middle].0.clone()])?.is_nil() {
                true => low = middle + 1,
                false => high = middle,
            }
        }
        m.spend((sorted.len() - low) / 32)?;
        sorted.insert(low, (key, element));
    }
    m.sequence_like(&a[0], sorted.into_iter().map(|(_, element)| element).collect())
}

/// What the first argument of a search asks of an element.
#[derive(Clone, Copy)]
enum Search {
    Item,
    ItemInCar,
    Passing,
    Failing,
}

fn is_same<'a>(
    m: &mut Interpreter<'a>,
    test: &Option<Object<'a>>,
    a: &Object<'a>,
    b: Object<'a>,
) -> Outcome<'a, bool> {
    match test {
        Some(test) => Ok(!m.call(test, vec![a.clone(), b])?.is_nil()),
        None => m.spend(1).map(|()| a.eql(&b)),
    }
}

/// The elements of the second argument, each with whether it matches, up to `most` that do.
fn matches<'a>(
    m: &mut Interpreter<'a>,
    a: &[Object<'a>],
    search: Search,
    mut most: usize,
) -> Outcome<'a, Vec<(Object<'a>, bool)>> {
    let [test, key] = keywords(m, &a[2..], ["TEST", "KEY"])?;
    let mut marked = Vec::new();
    for element in m.elements(&a[1])? {
        let part = if let ItemInCar = search { m.first(&element)? } else { element.clone() };
        let part = keyed(m, &key, &part)?;
        let is_match = match search {
            Item | ItemInCar => is_same(m, &test, &a[0], part)?,
            Passing => !m.call(&a[0], vec![part])?.is_nil(),
            Failing => m.call(&a[0], vec![part])?.is_nil(),
        };
        marked.push((element, is_match));
        most -= usize::from(is_match);
        if most == 0 {
            break;
        }
    }
    Ok(marked)
}

fn first_match<'a>(
    m: &mut Interpreter<'a>,
    a: &[Object<'a>],
    search: Search,
) -> Outcome<'a, Option<(usize, Object<'a>)>> {
    let mut marked = matches(m, a, search, 1)?;
    Ok(marked.pop().filter(|(_, is_match)| *is_match).map(|(element, _)| (marked.len(), element)))
}

fn find<'a>(m: &mut Interpreter<'a>, a: &[Object<'a>], search: Search) -> Outcome<'a> {
    Ok(first_match(m, a, search)?.map_or(Object::NIL, |(_, element)| element))
}

fn position<'a>(m: &mut Interpreter<'a>, a: &[Object<'a>], search: Search) -> Outcome<'a> {
    Ok(first_match(m, a, search)?.map_or(Object::NIL, |(index, _)| Object::integer(index as i128)))
}

fn count<'a>(m: &mut Interpreter<'a>, a: &[Object<'a>], search: Search) -> Outcome<'a> {
    let marked = matches(m, a, search, MANY)?;
    Ok(Object::integer(marked.iter().filter(|(_, is_match)| *is_match).count() as i128))
}

fn remove<'a>(m: &mut Interpreter<'a>, a: &[Object<'a>], search: Search) -> Outcome<'a> {
    let kept = matches(m, a, search, MANY)?.into_iter().filter(|(_, is_match)| !is_match);
    m.sequence_like(&a[1], kept.map(|(element, _)| element).collect())
}

/// Keeps the last of each group of equal elements, as Lisp does.
fn remove_duplicates<'a>(m: &mut Interpreter<'a>, a: &[Object<'a>]) -> Outcome<'a> {
    let [test, key] = keywords(m, &a[1..], ["TEST", "KEY"])?;
    let elements = m.elements(&a[0])?;
    let mut kept = Vec::new();
    'elements: for (index, element) in elements.iter().enumerate() {
        let part = keyed(m, &key, element)?;
        for later in &elements[index + 1..] {
            let later = keyed(m, &key, later)?;
            if is_same(m, &test, &part, later)? {
                continue 'elements;
            }
        }
        kept.push(element.clone());
    }
    m.sequence_like(&a[0], kept)
}
