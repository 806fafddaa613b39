//! Lexical scopes: what each local name refers to, and which expansion of a function a form is in.

use super::join::NamedBlock;
use super::meaning::{Callee, Closure, Env, Meaning};
use crate::tree::Place;
use crate::types::Type;
use crate::{Form, LibraryId, Symbol};
use std::cell::OnceCell;
use std::rc::Rc;

/// What a local name refers to.
#[derive(Clone)]
pub enum Referent {
    Meaning(Meaning),
    /// The `&constant` with this id.
    Constant(u32),
    SymbolMacro(Form),
    Accumulator(Accumulator),
    /// A loop's stepped variable, as `finally` sees it.
    Stepped,
    Callee(Callee),
    Block(Rc<NamedBlock>),
    /// What a generic shader's type parameter is this time, unless that was refused.
    Type(Option<Type>),
}

/// A variable that a `loop` accumulates into, which its first use makes.
pub type Accumulator = Rc<OnceCell<Place>>;

/// Every chain of names that an [`Env`] can point into. Chains share their tails, and none is ever dropped.
#[derive(Default)]
pub struct Scopes {
    links: Vec<Link>,
    activations: Vec<Activation>,
}

struct Link {
    symbol: Symbol,
    /// Whether another library's macro bound it.
    is_introduced: bool,
    referent: Referent,
    parent: u32,
    length: u32,
}

/// One expansion of a function.
///
/// Its parent is the one in which the function was named, not the one that made the call. So a
/// function is found twice in a chain only if it leads to itself, and not if, say, a `lambda` given
/// to it calls it again.
struct Activation {
    closure: Rc<Closure>,
    parent: u32,
}

impl Scopes {
    /// A chain with one more name than `parent`, bound in code of the library `home`.
    pub fn extend(
        &mut self,
        parent: u32,
        symbol: &Symbol,
        referent: Referent,
        home: LibraryId,
    ) -> u32 {
        let (is_introduced, length) = (symbol.home != home, self.length(parent) + 1);
        self.links.push(Link { symbol: symbol.clone(), is_introduced, referent, parent, length });
        self.links.len() as u32
    }

    /// The chain that the next `count` calls of [`extend`](Self::extend) will end in.
    pub fn chain_after(&self, count: usize) -> u32 {
        (self.links.len() + count) as u32
    }

    pub fn length(&self, chain: u32) -> u32 {
        if chain == 0 { 0 } else { self.links[chain as usize - 1].length }
    }

    fn links(&self, chain: u32) -> impl Iterator<Item = &Link> {
        let link = |index: u32| self.links.get(index.checked_sub(1)? as usize);
        std::iter::successors(link(chain), move |inner| link(inner.parent))
    }

    pub fn names_in(&self, chain: u32) -> impl Iterator<Item = String> {
        self.links(chain).map(|link| link.symbol.name.to_string())
    }

    /// A symbol from a macro's template sees only what its own library bound.
    pub fn find(&self, mut chain: u32, symbol: &Symbol) -> Option<Referent> {
        while chain > 0 {
            let link = &self.links[chain as usize - 1];
            if link.symbol.name.len() == symbol.name.len() && link.symbol == *symbol {
                return Some(link.referent.clone());
            }
            chain = link.parent;
        }
        None
    }

    /// What another library's macro bound under this name, on purpose, for its user to refer to.
    pub fn find_introduced(&self, chain: u32, symbol: &Symbol) -> Option<Referent> {
        self.links(chain)
            .find(|link| link.is_introduced && link.symbol.name == symbol.name)
            .map(|link| link.referent.clone())
    }

    /// Blocks are found by name alone, so that `return` leaves a loop that any library's macro made.
    pub fn find_block(&self, env: Env, name: &str) -> Option<Rc<NamedBlock>> {
        match &self.links(env.blocks).find(|link| &*link.symbol.name == name)?.referent {
            Referent::Block(block) => Some(block.clone()),
            _ => None,
        }
    }

    /// Starts an expansion of `closure`, which was named in the activation `parent`.
    pub fn activate(&mut self, closure: &Rc<Closure>, parent: u32) -> u32 {
        self.activations.push(Activation { closure: closure.clone(), parent });
        self.activations.len() as u32
    }

    /// If such an expansion would be inside itself: `closure`, and then the functions that lead back to it.
    pub fn cycle(&self, closure: &Closure, parent: u32) -> Option<Vec<&Closure>> {
        let activation = |index: u32| self.activations.get(index.checked_sub(1)? as usize);
        let chain = || std::iter::successors(activation(parent), |inner| activation(inner.parent));
        let distance =
            chain().position(|active| active.closure.identity() == closure.identity())?;
        let mut cycle: Vec<_> = chain().take(distance + 1).map(|active| &*active.closure).collect();
        cycle.reverse();
        Some(cycle)
    }
}
