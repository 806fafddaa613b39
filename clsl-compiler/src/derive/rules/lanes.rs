//! The gradients of subgroup operations.

use super::formula::Names;
use crate::derive::code::Maker;
use crate::tree::ValueId;

/// The sum, over the lanes, of what `text` says that each adds to this one's gradient.
pub fn to_each_lane(m: &mut Maker, names: &Names, text: &str, gradient: ValueId) -> ValueId {
    let (own, size) = (m.local(m.ty(gradient)), m.call("SUBGROUP-SIZE", &[]));
    m.start(&own);
    m.repeat(size, false, |m, lane| {
        let names = names.clone().with("L", lane);
        let part = names.evaluate(m, text);
        let (total, is_own) = (m.call("SUBGROUP-ADD", &[part]), names.evaluate(m, "(= lane l)"));
        m.when(is_own, |m| m.store(&own, total));
    });
    m.load(&own)
}

/// Each lane reads the one that `source` gives. One shuffle undoes that if the guess at who reads
/// each, `taker`, finds every read. Otherwise the lanes take turns.
pub fn moved(
    m: &mut Maker,
    names: Names,
    [source, taker]: [&str; 2],
    gradient: ValueId,
) -> ValueId {
    let one = m.uint(1);
    let (lanes, source, taker) =
        (m.call("SUBGROUP-ADD", &[one]), names.evaluate(m, source), names.evaluate(m, taker));
    let mut names = names.with("LANES", lanes).with("SOURCE", source).with("TAKER", taker);
    for (name, text) in [
        ("TAKER", "(select (< taker lanes) taker lane)"),
        ("IS-READ", "(= (subgroup-shuffle source taker) lane)"),
    ] {
        let value = names.evaluate(m, text);
        names = names.with(name, value);
    }
    let is_found = names.evaluate(
        m,
        "(%and (= (subgroup-add (uint is-read)) (subgroup-add (uint (< source lanes)))) (< (subgroup-max lane) lanes))",
    );
    let own = m.local(m.ty(gradient));
    m.start(&own);
    let [then, otherwise] = [true, false].map(|is_found| {
        m.apart(|m| {
            let value = match is_found {
                true => names.evaluate(m, "(select is-read (subgroup-shuffle g taker) 0)"),
                false => to_each_lane(m, &names, "(select (= source l) g 0)", gradient),
            };
            m.store(&own, value);
        })
    });
    m.branch(is_found, then, otherwise);
    m.load(&own)
}
