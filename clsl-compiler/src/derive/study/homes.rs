//! The loops that each local is made in. One that is used only inside a loop keeps nothing from one
//! turn to the next, since a variable gets its first value outside any loop that carries it.

use crate::derive::code::{Maker, Node};
use crate::tree::{Root, ValueId};
use std::collections::BTreeMap;

/// For each of the code's own locals, the turns of the loops around all its uses, the outermost first.
/// A map counts as a loop, and its test as its turn.
pub struct Homes(BTreeMap<Root, Vec<ValueId>>);

impl Homes {
    pub fn of(m: &Maker, nodes: &[Node], is_outer: &dyn Fn(Root) -> bool) -> Homes {
        let mut homes = Homes(BTreeMap::new());
        homes.walk(m, nodes, &mut Vec::new());
        homes.0.retain(|root, _| matches!(root, Root::Local(_)) && !is_outer(*root));
        homes
    }

    fn walk(&mut self, m: &Maker, nodes: &[Node], around: &mut Vec<ValueId>) {
        for node in nodes {
            match node {
                Node::Do(instruction) => {
                    for place in instruction.op.read().into_iter().chain(instruction.op.written()) {
                        let home = self.0.entry(place.root).or_insert_with(|| around.clone());
                        home.truncate(
                            home.iter().zip(&*around).take_while(|(a, b)| a == b).count(),
                        );
                    }
                }
                Node::Loop(repeat) => {
                    around.push(repeat.turn);
                    self.walk(m, &repeat.body, around);
                    around.pop();
                }
                Node::If { test, .. } if m.map_shape(*test).is_some() => {
                    around.push(*test);
                    node.inside().for_each(|list| self.walk(m, list, around));
                    around.pop();
                }
                _ => node.inside().for_each(|list| self.walk(m, list, around)),
            }
        }
    }

    /// Whether `root` is made anew in each turn of the loop that counts with `turn`; or with none,
    /// in the code.
    pub fn is_within(&self, root: Root, turn: Option<ValueId>) -> bool {
        self.0.get(&root).is_some_and(|home| turn.is_none_or(|turn| home.contains(&turn)))
    }

    /// The turn of the innermost loop that makes `root` anew.
    pub fn innermost(&self, root: Root) -> Option<ValueId> {
        self.0.get(&root)?.last().copied()
    }
}
