//! Changes a finished function in place, with a [`Builder`] for what is new.
//!
//! What a pass leaves alone is moved and not rebuilt, so an edit costs little more than a walk.

use super::*;

/// What becomes of an instruction. Whatever the pass has built comes before it.
pub enum Edit {
    /// It stays, with any changes made to it.
    Keep,
    /// It goes, and it had no result or an unused one.
    Drop,
    /// It goes, and this value stands for its result.
    Replace(Id),
}

type Editor<'a> = dyn FnMut(&mut Builder, &mut Instruction) -> Edit + 'a;

impl Function {
    /// Runs `build` on the function's values and variables, and puts what it builds before all else.
    pub fn prepend<T>(&mut self, build: impl FnOnce(&mut Builder) -> T) -> T {
        self.rebuild(|b, mut body| {
            let built = build(b);
            b.has_left = false;
            b.nodes.append(&mut body);
            built
        })
    }

    /// Gives each instruction in turn to `edit`, with its operands already replaced. A branch whose
    /// test has become a constant gives way to the arm that runs.
    pub fn edit(&mut self, edit: &mut Editor) {
        self.rebuild(|b, body| b.edit(body, edit));
    }

    /// Makes a new body by `build`, which is given the old one, with the same values and variables.
    pub fn rebuild<T>(&mut self, build: impl FnOnce(&mut Builder, Vec<Node>) -> T) -> T {
        let old = std::mem::take(self);
        let mut b = Builder::default();
        (b.is_editing, b.names, b.exits) = (true, old.names, vec![0; old.labels as usize]);
        b.value_names = old.value_names;
        old.values.into_iter().for_each(|value| b.adopt(value));
        for variable in old.variables {
            b.add_variable(variable);
        }
        let built = build(&mut b, old.body);
        *self = b.finish(old.workgroup_size, old.unrolled_turns);
        built
    }
}

impl Builder {
    /// Adds `nodes`, which are of the function being rebuilt, as `edit` changes them.
    pub fn edit(&mut self, nodes: Vec<Node>, edit: &mut Editor) {
        let mut replacements = vec![None; self.values.len()];
        self.edit_sequence(nodes, &mut replacements, edit);
    }

    /// The nodes that `build` makes, for the caller to place.
    pub fn apart(&mut self, build: impl FnOnce(&mut Builder)) -> Vec<Node> {
        let (outer, scope) = (std::mem::take(&mut self.nodes), self.facts.open());
        build(self);
        self.facts.close(scope);
        self.has_left = false;
        std::mem::replace(&mut self.nodes, outer)
    }

    /// Adds a node that is already made.
    pub fn append(&mut self, node: Node) {
        if !self.has_left {
            self.has_left = matches!(node, Node::Exit(_) | Node::Return);
            self.nodes.push(node);
        }
    }

    fn edit_sequence(&mut self, nodes: Vec<Node>, replaced: &mut [Option<Id>], edit: &mut Editor) {
        for mut node in nodes {
            if self.has_left {
                return;
            }
            match &mut node {
                Node::Do(instruction) => {
                    if !self.keeps(instruction, replaced, edit) {
                        continue;
                    }
                }
                Node::If { test, then, otherwise } => {
                    *test = replaced[test.0 as usize].unwrap_or(*test);
                    if let Meaning::Constant(truth) = self.value(*test).meaning {
                        let arm = std::mem::take(if truth != 0 { then } else { otherwise });
                        self.edit_sequence(arm, replaced, edit);
                        continue;
                    }
                    self.edit_nested(then, replaced, edit);
                    self.edit_nested(otherwise, replaced, edit);
                }
                Node::Block { body, .. } | Node::Loop { body, .. } => {
                    self.edit_nested(body, replaced, edit)
                }
                Node::Exit(_) | Node::Return => {}
            }
            self.append(node);
        }
    }

    fn edit_nested(
        &mut self,
        nodes: &mut Vec<Node>,
        replaced: &mut [Option<Id>],
        edit: &mut Editor,
    ) {
        if !nodes.is_empty() {
            *nodes = self.apart(|b| b.edit_sequence(std::mem::take(nodes), replaced, edit));
        }
    }

    fn keeps(
        &mut self,
        instruction: &mut Instruction,
        replaced: &mut [Option<Id>],
        edit: &mut Editor,
    ) -> bool {
        let mut has_new_constant = false;
        instruction.map_inputs(&mut |id| {
            let Some(new) = replaced[id.0 as usize] else { return id };
            has_new_constant |= self.is_specialized(new);
            new
        });
        (self.site, self.precise) = (instruction.site, instruction.precise);
        let value = match (edit(self, instruction), instruction.result) {
            (Edit::Keep, Some(id))
                if has_new_constant && instruction.op.effect() == Effect::Pure =>
            {
                Some(self.pure(instruction.op, self.ty(id), &instruction.operands))
            }
            (Edit::Keep, _) => return true,
            (Edit::Drop, _) => None,
            (Edit::Replace(value), _) => Some(value),
        };
        if let Some(id) = instruction.result {
            replaced[id.0 as usize] = value;
            if let (Some(name), Some(value)) = (self.value_names.remove(&id), value) {
                self.name_value(value, &name);
            }
        }
        false
    }
}
