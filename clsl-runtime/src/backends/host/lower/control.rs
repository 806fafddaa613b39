//! The tree as blocks and branches. Blocks keep their order, so a lower step always comes earlier in
//! the source.

use super::Lowering;
use crate::backends::host::code::{Kind, Loop, NOTHING};
use clsl_ir::{Id, Label, Node};

#[derive(Default)]
pub(super) struct Blocks {
    /// The first step of each block. Until the end, a step names a block by its index here.
    starts: Vec<u32>,
    /// For each block, whether some step leads to it.
    is_reached: Vec<bool>,
    /// The block after each loop and block of the tree that is around this point.
    ends: Vec<(Label, u32)>,
}

impl Lowering<'_> {
    pub(super) fn body(&mut self) {
        if self.sequence(&self.function.body) {
            self.emit(Kind::Return, NOTHING, &[]);
        }
        for target in self.code.steps.iter_mut().flat_map(|step| step.kind.targets()) {
            *target = self.blocks.starts[*target as usize];
        }
    }

    /// Lowers `nodes`, and gives whether control comes out at their end.
    fn sequence(&mut self, nodes: &[Node]) -> bool {
        nodes.iter().all(|node| self.node(node))
    }

    fn node(&mut self, node: &Node) -> bool {
        match node {
            Node::Do(instruction) => {
                self.instruction(instruction);
                true
            }
            Node::If { test, then, otherwise } => self.selection(*test, [then, otherwise]),
            Node::Block { label, body } => self.labelled(*label, |this, end| {
                if this.sequence(body) {
                    this.jump(end);
                }
            }),
            Node::Loop { label, body, site, .. } => {
                self.labelled(*label, |this, _| this.repetition(body, *site))
            }
            Node::Exit(label) => {
                let end = self.blocks.ends.iter().rfind(|(around, _)| around == label);
                self.jump(end.expect("an exit is inside its label").1);
                false
            }
            Node::Return => {
                self.emit(Kind::Return, NOTHING, &[]);
                false
            }
        }
    }

    fn selection(&mut self, test: Id, arms: [&[Node]; 2]) -> bool {
        let test = self.scalar(test);
        if let Some(truth) = self.known(test) {
            return self.sequence(arms[usize::from(truth == 0)]);
        }
        let merge = self.new_block();
        let blocks = arms.map(|arm| if arm.is_empty() { merge } else { self.new_block() });
        blocks.iter().for_each(|block| self.blocks.is_reached[*block as usize] = true);
        self.emit(Kind::Branch(blocks[0], blocks[1]), NOTHING, &[test]);
        for (arm, block) in arms.into_iter().zip(blocks).filter(|(_, block)| *block != merge) {
            if self.begin(block) && self.sequence(arm) {
                self.jump(merge);
            }
        }
        self.begin(merge)
    }

    /// Lowers what an exit can leave. `body` is given the block after it.
    fn labelled(&mut self, label: Label, body: impl FnOnce(&mut Self, u32)) -> bool {
        let end = self.new_block();
        self.blocks.ends.push((label, end));
        body(self, end);
        self.blocks.ends.pop();
        self.begin(end)
    }

    fn repetition(&mut self, body: &[Node], site: Option<u32>) {
        self.site = site.unwrap_or(self.site);
        let (start, next, site) = (self.new_block(), self.new_block(), self.site);
        self.jump(start);
        if self.begin(start) && self.sequence(body) {
            self.jump(next);
        }
        if self.begin(next) {
            let inner = std::mem::replace(&mut self.site, site);
            self.emit(Kind::Repeat(Loop { start, ..Loop::default() }), NOTHING, &[]);
            self.site = inner;
        }
    }

    fn new_block(&mut self) -> u32 {
        self.blocks.starts.push(0);
        self.blocks.is_reached.push(false);
        self.blocks.starts.len() as u32 - 1
    }

    /// Starts a block, and gives whether anything leads to it.
    fn begin(&mut self, block: u32) -> bool {
        self.blocks.starts[block as usize] = self.code.steps.len() as u32;
        self.blocks.is_reached[block as usize]
    }

    fn jump(&mut self, block: u32) {
        self.blocks.is_reached[block as usize] = true;
        self.emit(Kind::Jump(block), NOTHING, &[]);
    }
}
