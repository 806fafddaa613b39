//! Vector clocks that share their structure.
//!
//! Each workgroup in a chain of hand-overs knows of all those before it, so plain maps would take
//! quadratic time and memory. These are immutable Patricia trees, and a join skips what they share.

use std::rc::Rc;

/// For each key, a time before which all that it did is known. A missing key has time 0.
#[derive(Clone, Default)]
pub(super) struct Clock(Option<Rc<Node>>);

struct Node {
    /// The bits that its keys share: all of them, in a leaf.
    prefix: u64,
    /// The highest bit in which its keys differ, or 0 in a leaf.
    bit: u64,
    content: Content,
}

enum Content {
    Time(u64),
    Halves([Rc<Node>; 2]),
}

impl Clock {
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn is_same(&self, other: &Clock) -> bool {
        self.0.as_ref().map(Rc::as_ptr) == other.0.as_ref().map(Rc::as_ptr)
    }

    pub fn time(&self, key: u64) -> u64 {
        let Some(mut node) = self.0.as_ref() else { return 0 };
        loop {
            match &node.content {
                Content::Time(time) => return if node.prefix == key { *time } else { 0 },
                Content::Halves(halves) => node = &halves[node.side(key)],
            }
        }
    }

    pub fn raise(&mut self, key: u64, time: u64) {
        if time > self.time(key) {
            self.join(&Clock(Some(Rc::new(Node {
                prefix: key,
                bit: 0,
                content: Content::Time(time),
            }))));
        }
    }

    pub fn join(&mut self, other: &Clock) {
        match (&self.0, &other.0) {
            (Some(own), Some(other)) => self.0 = Some(join(own, other)),
            (None, other) => self.0 = other.clone(),
            (_, None) => {}
        }
    }
}

impl Node {
    fn side(&self, key: u64) -> usize {
        usize::from(key & self.bit != 0)
    }

    fn holds(&self, key: u64) -> bool {
        (key ^ self.prefix) & !(self.bit | self.bit.saturating_sub(1)) == 0
    }

    fn has(&self, halves: &[Rc<Node>; 2]) -> bool {
        matches!(&self.content, Content::Halves(own) if (0..2).all(|side| Rc::ptr_eq(&own[side], &halves[side])))
    }
}

/// Gives one of its arguments wherever that holds the result.
fn join(a: &Rc<Node>, b: &Rc<Node>) -> Rc<Node> {
    if Rc::ptr_eq(a, b) {
        return a.clone();
    }
    // Equal trees yield to the same one each time, so that clocks come to share them.
    let (wide, narrow) =
        if (a.bit, Rc::as_ptr(a)) > (b.bit, Rc::as_ptr(b)) { (a, b) } else { (b, a) };
    if !wide.holds(narrow.prefix) {
        let bit = 1 << (a.prefix ^ b.prefix).ilog2();
        let halves =
            if a.prefix & bit == 0 { [a.clone(), b.clone()] } else { [b.clone(), a.clone()] };
        return Rc::new(Node {
            prefix: a.prefix & !(bit | (bit - 1)),
            bit,
            content: Content::Halves(halves),
        });
    }
    let halves = match (&wide.content, &narrow.content) {
        (Content::Time(own), Content::Time(other)) if other > own => return narrow.clone(),
        (Content::Time(_), _) => return wide.clone(),
        (Content::Halves(own), Content::Halves(other)) if wide.bit == narrow.bit => {
            [join(&own[0], &other[0]), join(&own[1], &other[1])]
        }
        (Content::Halves(own), _) => {
            let (mut halves, side) = (own.clone(), wide.side(narrow.prefix));
            halves[side] = join(&own[side], narrow);
            halves
        }
    };
    match [wide, narrow].into_iter().find(|node| node.has(&halves)) {
        Some(node) => node.clone(),
        None => {
            Rc::new(Node { prefix: wide.prefix, bit: wide.bit, content: Content::Halves(halves) })
        }
    }
}

/// Joins clocks, and remembers the last join, which the next lane will most often ask for again.
#[derive(Default)]
pub(super) struct Joiner {
    operands: [Clock; 2],
    result: Clock,
}

impl Joiner {
    pub fn join(&mut self, into: &mut Clock, other: &Clock) {
        if other.is_empty() || into.is_same(other) {
            return;
        }
        if !(into.is_same(&self.operands[0]) && other.is_same(&self.operands[1])) {
            self.operands = [into.clone(), other.clone()];
            self.result = into.clone();
            self.result.join(other);
        }
        *into = self.result.clone();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backends::host::check::schedule::Random;

    #[test]
    fn clocks_agree_with_arrays() {
        const KEYS: usize = 97;
        let key = |at: usize| (at as u64).pow(9);
        let (mut random, mut joiner) = (Random(1), Joiner::default());
        let mut clocks = vec![(Clock::default(), [0; KEYS]); 6];
        for _ in 0..3000 {
            let (other, other_times) = clocks[random.below(6)].clone();
            let (clock, times) = &mut clocks[random.below(6)];
            if random.below(4) == 0 {
                joiner.join(clock, &other);
                *times = std::array::from_fn(|at| times[at].max(other_times[at]));
            } else {
                let (at, time) = (random.below(KEYS), random.below(1000) as u64);
                clock.raise(key(at), time);
                times[at] = times[at].max(time);
            }
            assert_eq!(std::array::from_fn(|at| clock.time(key(at))), *times);
        }
    }
}
