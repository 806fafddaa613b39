use super::*;

const UNKNOWNS: u32 = 4;
const MOST: i128 = 4;

struct Random(u64);

impl Random {
    fn below(&mut self, limit: u64) -> u64 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) % limit
    }

    fn sum(&mut self) -> Sum {
        let mut sum = Sum::from(self.below(17) as i128 - 8);
        for _ in 0..=self.below(3) {
            let count = [1, 1, 1, 2, 2, 3][self.below(6) as usize];
            let factors = (0..count).map(|_| Unknown(self.below(UNKNOWNS.into()) as u32)).collect();
            let coefficient = [1, -1, 1, -1, 2, -3, 5, -5, 10][self.below(9) as usize];
            sum = sum.combine(1, &Product::of(factors).unwrap().into(), coefficient);
        }
        sum
    }

    fn fact(&mut self) -> Fact {
        match self.below(8) {
            0 => Fact::Any(vec![self.fact(), self.fact()]),
            1 => Fact::All(vec![self.fact(), self.fact()]),
            2..5 => Fact::Zero(self.sum()),
            _ => Fact::NotNegative(self.sum()),
        }
    }
}

fn holds(fact: &Fact, values: &[i128]) -> bool {
    let term = |&(product, coefficient): &(Product, i128)| {
        product.factors().iter().fold(coefficient, |all, factor| all * values[factor.0 as usize])
    };
    let value = |sum: &Sum| sum.constant + sum.terms.iter().map(term).sum::<i128>();
    match fact {
        Fact::NotNegative(sum) => value(sum) >= 0,
        Fact::Zero(sum) => value(sum) == 0,
        Fact::All(facts) => facts.iter().all(|fact| holds(fact, values)),
        Fact::Any(facts) => facts.iter().any(|fact| holds(fact, values)),
    }
}

#[test]
fn facts_that_some_numbers_meet_are_never_refuted() {
    let bound = |unknown| Fact::at_most(&Unknown(unknown).into(), &MOST.into());
    let bounds = Vec::from_iter((0..UNKNOWNS).map(bound));
    let values = |at: i128| (0..UNKNOWNS).map(move |digit| at / (MOST + 1).pow(digit) % (MOST + 1));
    let points = Vec::from_iter((0..(MOST + 1).pow(UNKNOWNS)).map(|at| Vec::from_iter(values(at))));
    let (mut impossible, mut refuted) = (0, 0);
    for seed in 0..1500 {
        let mut random = Random(seed);
        let goals = [Fact::All(vec![random.fact(), random.fact(), random.fact()])];
        let is_met = points.iter().any(|point| holds(&goals[0], point));
        let is_refuted = refutes(&goals, &[&bounds], 100, &Budget::new(100_000));
        assert!(!(is_met && is_refuted), "seed {seed}: {goals:?}");
        impossible += u32::from(!is_met);
        refuted += u32::from(is_refuted);
    }
    assert!(refuted * 10 > impossible * 8, "{refuted} of {impossible}");
}

#[test]
fn a_sum_that_is_too_large_says_nothing() {
    let huge = &(&Sum::from(Unknown(0)) * (1 << 100)) * (1 << 100);
    let goals = [Fact::Zero(&huge + 1), Fact::less(&huge, &huge)];
    assert!(!refutes(&goals, &[], 10, &Budget::new(1000)));
}
