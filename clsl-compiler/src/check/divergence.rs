//! What the uniformity analysis knows at one point: how far values and control differ, and why.

use crate::tree::{BlockId, ExitKind, LocalId, OriginId, Root};
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Uniform,
    /// The same within each subgroup.
    PerSubgroup,
    Varying,
}

/// How far a value differs between invocations, with the first reason found.
#[derive(Clone, Copy)]
pub struct Divergence {
    pub level: Level,
    /// The form whose value differs by its nature.
    pub source: OriginId,
    /// The variable that the source reads, if that is why it differs.
    pub memory: Option<Root>,
    /// A variable, and the branch that it was assigned under, if that is how the difference came.
    pub assignment: Option<(LocalId, OriginId)>,
}

/// How far control flow differs, and where it parted.
#[derive(Clone, Copy)]
pub struct Control {
    pub test: Divergence,
    pub branch: OriginId,
    /// The exit that only some took, once the branch itself has ended.
    pub exit: Option<(ExitKind, OriginId)>,
    /// Whether that exit was in an earlier turn of a loop.
    pub is_from_earlier_turn: bool,
}

impl Divergence {
    pub const UNIFORM: Divergence = Divergence::new(Level::Uniform, OriginId(0));

    pub const fn new(level: Level, source: OriginId) -> Divergence {
        Divergence { level, source, memory: None, assignment: None }
    }

    pub fn join(self, other: Divergence) -> Divergence {
        if other.level > self.level { other } else { self }
    }
}

impl Control {
    pub const UNIFORM: Control = Control::branch(Divergence::UNIFORM, OriginId(0));

    pub const fn branch(test: Divergence, branch: OriginId) -> Control {
        Control { test, branch, exit: None, is_from_earlier_turn: false }
    }

    pub fn join(self, other: Control) -> Control {
        if other.test.level > self.test.level { other } else { self }
    }
}

const CHUNK: usize = 64;

/// A divergence for each component of each variable that is assigned to.
///
/// Chunks are shared between copies until they are written, so a branch costs little.
#[derive(Clone)]
pub struct Cells(Vec<Rc<[Divergence; CHUNK]>>);

impl Cells {
    pub fn new(count: usize) -> Cells {
        let blank = Rc::new([Divergence::UNIFORM; CHUNK]);
        Cells(vec![blank; count.div_ceil(CHUNK)])
    }

    pub fn get(&self, index: usize) -> Divergence {
        self.0[index / CHUNK][index % CHUNK]
    }

    pub fn set(&mut self, index: usize, divergence: Divergence) {
        if divergence.level != Level::Uniform || self.get(index).level != Level::Uniform {
            Rc::make_mut(&mut self.0[index / CHUNK])[index % CHUNK] = divergence;
        }
    }

    /// Takes in `other`, and gives whether anything rose.
    pub fn join(&mut self, other: &Cells) -> bool {
        let mut has_risen = false;
        for (ours, theirs) in
            self.0.iter_mut().zip(&other.0).filter(|(ours, theirs)| !Rc::ptr_eq(ours, theirs))
        {
            for index in 0..CHUNK {
                if theirs[index].level > ours[index].level {
                    Rc::make_mut(ours)[index] = theirs[index];
                    has_risen = true;
                }
            }
        }
        has_risen
    }
}

/// Takes `other` into what is known where two paths meet. A path that nothing runs is `None`.
pub fn meet(cells: &mut Option<Cells>, other: Option<Cells>) {
    match (cells.as_mut(), other) {
        (Some(cells), Some(other)) => drop(cells.join(&other)),
        (None, other) => *cells = other,
        (Some(_), None) => {}
    }
}

/// The open blocks that some invocations have left while others have not.
#[derive(Clone, Default)]
pub struct Escapes(Vec<(BlockId, Control)>);

impl Escapes {
    /// Notes an exit, and gives whether that is news.
    pub fn add(&mut self, label: BlockId, control: Control) -> bool {
        let known = self
            .0
            .iter()
            .find(|(other, _)| *other == label)
            .map_or(Level::Uniform, |(_, known)| known.test.level);
        if control.test.level > known {
            self.close(label);
            self.0.push((label, control));
        }
        control.test.level > known
    }

    /// Takes in `other`, and gives whether anything was news.
    pub fn join(&mut self, other: &Escapes, is_from_earlier_turn: bool) -> bool {
        let carried = |control: &Control| Control {
            is_from_earlier_turn: control.is_from_earlier_turn || is_from_earlier_turn,
            ..*control
        };
        other
            .0
            .iter()
            .fold(false, |is_news, (label, control)| self.add(*label, carried(control)) | is_news)
    }

    /// At a block's end, those that left it early are together with the others again.
    pub fn close(&mut self, label: BlockId) {
        self.0.retain(|(other, _)| *other != label);
    }

    pub fn control(&self) -> Control {
        self.0.iter().fold(Control::UNIFORM, |all, (_, control)| all.join(*control))
    }
}
