//! How far values and control differ, and why.

use crate::tree::{BlockId, ExitKind, LocalId, OriginId, Root};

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
