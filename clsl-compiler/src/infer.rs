//! Inference of scalar types: each variable stands for a set of them, and unifying intersects the sets.

use clsl_ir::Scalar;
use std::cell::Cell;

/// A set of scalar types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Class(u16);

/// A scalar type that may not be known yet. The first few are [`Scalar::ALL`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Var(u32);

/// What is known of every [`Var`].
pub struct Inference {
    parents: Vec<Cell<u32>>,
    classes: Vec<Class>,
}

impl Class {
    pub const BOOL: Class = Class::of(&[Scalar::Bool]);
    pub const FLOATS: Class =
        Class::of(&[Scalar::Half, Scalar::Bfloat16, Scalar::Float, Scalar::Double]);
    /// The floats for which Vulkan has `sin`, `exp` and their kin.
    pub const SHORT_FLOATS: Class = Class::FLOATS.without(Class::of(&[Scalar::Double]));
    pub const FLOAT: Class = Class::of(&[Scalar::Float]);
    pub const UINT: Class = Class::of(&[Scalar::Uint]);
    pub const WORDS: Class = Class::of(&[Scalar::Int, Scalar::Uint, Scalar::Float]);
    pub const ANY: Class = Class::of(&Scalar::ALL);
    pub const NUMBERS: Class = Class::ANY.without(Class::BOOL);
    pub const INTEGERS: Class = Class::NUMBERS.without(Class::FLOATS);

    pub const UNSIGNED: Class =
        Class::of(&[Scalar::Uint8, Scalar::Uint16, Scalar::Uint, Scalar::Uint64]);

    pub const fn of(scalars: &[Scalar]) -> Class {
        match scalars {
            [] => Class(0),
            [first, rest @ ..] => Class(1 << *first as u16 | Class::of(rest).0),
        }
    }

    pub const fn with(self, other: Class) -> Class {
        Class(self.0 | other.0)
    }

    pub const fn without(self, other: Class) -> Class {
        Class(self.0 & !other.0)
    }

    pub fn contains(self, scalar: Scalar) -> bool {
        self.0 & 1 << scalar as u16 != 0
    }

    pub fn is_within(self, other: Class) -> bool {
        self.0 & !other.0 == 0
    }

    /// The member that an open literal becomes: `:int`, else `:float`, else the first.
    pub fn preferred(self) -> Scalar {
        if self.contains(Scalar::Int) {
            Scalar::Int
        } else if self.contains(Scalar::Float) {
            Scalar::Float
        } else {
            Scalar::ALL[self.0.trailing_zeros() as usize]
        }
    }

    pub fn is_single(self) -> bool {
        self.0.is_power_of_two()
    }

    /// The set in words, as a plural.
    pub fn describe(self) -> String {
        match self {
            Class::ANY => "numbers or :BOOLs".into(),
            Class::NUMBERS => "numbers".into(),
            Class::INTEGERS => "integers".into(),
            Class::FLOATS => "floats".into(),
            Class::UNSIGNED => "unsigned integers".into(),
            _ if self == Class::NUMBERS.without(Class::of(&[Scalar::Double])) => {
                "integers, :FLOATs, :HALFs or :BFLOAT16s".into()
            }
            _ => {
                let members = Scalar::ALL.into_iter().filter(|scalar| self.contains(*scalar));
                members
                    .map(|scalar| format!(":{}s", scalar.name()))
                    .collect::<Vec<_>>()
                    .join(" or ")
            }
        }
    }
}

impl From<Scalar> for Var {
    fn from(scalar: Scalar) -> Var {
        Var(scalar as u32)
    }
}

impl Var {
    /// The type, if it was written out and not inferred.
    pub fn stated(self) -> Option<Scalar> {
        Scalar::ALL.get(self.0 as usize).copied()
    }
}

impl Default for Inference {
    fn default() -> Inference {
        let mut inference = Inference { parents: Vec::new(), classes: Vec::new() };
        for scalar in Scalar::ALL {
            inference.fresh(Class::of(&[scalar]));
        }
        inference
    }
}

impl Inference {
    pub fn fresh(&mut self, class: Class) -> Var {
        let index = self.parents.len() as u32;
        self.parents.push(Cell::new(index));
        self.classes.push(class);
        Var(index)
    }

    fn root(&self, var: Var) -> usize {
        let mut index = var.0 as usize;
        loop {
            let parent = self.parents[index].get() as usize;
            if parent == index {
                return index;
            }
            self.parents[index].set(self.parents[parent].get());
            index = parent;
        }
    }

    pub fn are_one(&self, first: Var, second: Var) -> bool {
        self.root(first) == self.root(second)
    }

    pub fn class(&self, var: Var) -> Class {
        self.classes[self.root(var)]
    }

    /// The type of `var`, or what it would be if nothing more were learnt.
    pub fn scalar(&self, var: Var) -> Scalar {
        self.class(var).preferred()
    }

    /// Narrows `var` to `class`, unless that would leave nothing.
    pub fn restrict(&mut self, var: Var, class: Class) -> bool {
        let root = self.root(var);
        let both = Class(self.classes[root].0 & class.0);
        if both.0 != 0 {
            self.classes[root] = both;
        }
        both.0 != 0
    }

    /// Makes two variables one, unless no type suits both.
    pub fn unify(&mut self, first: Var, second: Var) -> bool {
        let (first, second) = (self.root(first), self.root(second));
        let (older, newer) = (first.min(second), first.max(second));
        let fits = self.restrict(Var(older as u32), self.classes[newer]);
        if fits {
            self.parents[newer].set(older as u32);
        }
        fits
    }
}
