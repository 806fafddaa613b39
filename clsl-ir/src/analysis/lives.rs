//! When each local array is in use.
//!
//! Lowering gives a local its first value, whole, outside any loop that carries it from one turn to
//! the next. So an array that is used only inside a loop keeps nothing between that loop's turns.

use crate::code::{Function, Node, Storage, VariableId};

/// The first and the last point at which an array may hold something. Points count the nodes in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Life {
    pub first: u32,
    pub last: u32,
}

impl Life {
    fn holds(self, point: u32) -> bool {
        (self.first..=self.last).contains(&point)
    }
}

/// The life of each local array that is used.
pub fn lives(function: &Function) -> Vec<(VariableId, Life)> {
    let accesses = vec![None; function.variables.len()];
    let mut survey = Survey { function, point: 0, loops: Vec::new(), around: None, accesses };
    survey.sequence(&function.body);
    let life = |(index, accesses): (u32, &Option<[Access; 2]>)| {
        let [first, last] = (*accesses)?;
        // A loop that holds only some of its uses may come back to those, so it lives through that loop.
        let start = survey.outermost_without(first, last.point).first;
        let end = survey.outermost_without(last, first.point).last;
        Some((VariableId(index), Life { first: start, last: end }))
    };
    (0..).zip(&survey.accesses).filter_map(life).collect()
}

#[derive(Clone, Copy)]
struct Access {
    point: u32,
    /// The innermost loop around it, as an index into [`Survey::loops`].
    around: Option<usize>,
}

struct Survey<'a> {
    function: &'a Function,
    point: u32,
    /// The points of each loop, and the loop around it.
    loops: Vec<(Life, Option<usize>)>,
    around: Option<usize>,
    /// The first and the last of each variable's.
    accesses: Vec<Option<[Access; 2]>>,
}

impl Survey<'_> {
    fn sequence(&mut self, nodes: &[Node]) {
        for node in nodes {
            self.point += 1;
            match node {
                Node::Do(instruction) => {
                    let Some(pointer) = instruction.target else { continue };
                    if pointer.element.is_some()
                        && self.function.variable(pointer.variable).storage == Storage::Local
                    {
                        let here = Access { point: self.point, around: self.around };
                        self.accesses[pointer.variable.0 as usize].get_or_insert([here; 2])[1] =
                            here;
                    }
                }
                Node::If { then, otherwise, .. } => {
                    self.sequence(then);
                    self.sequence(otherwise);
                }
                Node::Block { body, .. } => self.sequence(body),
                Node::Loop { body, .. } => {
                    let (index, outer) = (self.loops.len(), self.around);
                    self.loops.push((Life { first: self.point, last: self.point }, outer));
                    self.around = Some(index);
                    self.sequence(body);
                    (self.loops[index].0.last, self.around) = (self.point, outer);
                }
                Node::Exit(_) | Node::Return => {}
            }
        }
    }

    /// The points of the outermost loop around `access` that does not hold `other`; or just its own.
    fn outermost_without(&self, access: Access, other: u32) -> Life {
        let loops = std::iter::successors(access.around, |index| self.loops[*index].1);
        let without = loops.map(|index| self.loops[index].0).take_while(|life| !life.holds(other));
        without.last().unwrap_or(Life { first: access.point, last: access.point })
    }
}
