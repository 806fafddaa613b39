//! What can be said of sums. There is no negation, so a fact may always be replaced by a weaker one.

use super::{Sum, Unknown};

#[derive(Clone, Debug, PartialEq)]
pub enum Fact {
    NotNegative(Sum),
    Zero(Sum),
    All(Vec<Fact>),
    Any(Vec<Fact>),
}

impl Fact {
    pub const TRUE: Fact = Fact::All(Vec::new());

    pub fn at_most(a: &Sum, b: &Sum) -> Fact {
        Fact::NotNegative(b - a)
    }

    pub fn less(a: &Sum, b: &Sum) -> Fact {
        Fact::at_most(&(a + 1), b)
    }

    pub fn equal(a: &Sum, b: &Sum) -> Fact {
        Fact::Zero(a - b)
    }

    /// That some pair differs.
    pub fn differ<'a>(pairs: impl IntoIterator<Item = (&'a Sum, &'a Sum)>) -> Fact {
        let either_way = |(a, b)| [Fact::less(a, b), Fact::less(b, a)];
        Fact::Any(pairs.into_iter().flat_map(either_way).collect())
    }

    pub fn renamed(&self, name: &dyn Fn(Unknown) -> Unknown) -> Fact {
        let each = |facts: &[Fact]| facts.iter().map(|fact| fact.renamed(name)).collect();
        match self {
            Fact::NotNegative(sum) => Fact::NotNegative(sum.renamed(name)),
            Fact::Zero(sum) => Fact::Zero(sum.renamed(name)),
            Fact::All(facts) => Fact::All(each(facts)),
            Fact::Any(facts) => Fact::Any(each(facts)),
        }
    }
}
