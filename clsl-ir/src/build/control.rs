//! Builds branches, blocks and loops by closures, so that they cannot be wrongly nested.

use super::*;

/// Whatever holds a [`Builder`].
pub trait Build: Sized {
    fn builder(&mut self) -> &mut Builder;

    /// Builds at the function's start, so that the values made can be used anywhere.
    fn at_entry<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let builder = self.builder();
        if !builder.facts.begin_entry() {
            return build(self);
        }
        std::mem::swap(&mut builder.nodes, &mut builder.entry);
        let outer = (std::mem::take(&mut builder.has_left), builder.site.take());
        let result = build(self);
        let builder = self.builder();
        (builder.has_left, builder.site) = outer;
        std::mem::swap(&mut builder.nodes, &mut builder.entry);
        builder.facts.end_entry();
        result
    }

    /// Builds each arm by `arm(self, truth)`; of a known test, only the one that runs.
    fn branch(&mut self, test: Id, mut arm: impl FnMut(&mut Self, bool)) {
        if self.builder().has_left {
            return;
        }
        if let Some(truth) = self.builder().known(test) {
            return arm(self, truth != 0);
        }
        let [(then, then_left), (otherwise, otherwise_left)] = [true, false].map(|truth| {
            nested(self, |this| {
                this.builder().assume(test, truth);
                arm(this, truth);
            })
        });
        let builder = self.builder();
        builder.nodes.push(Node::If { test, then, otherwise });
        builder.has_left = then_left && otherwise_left;
        if then_left != otherwise_left {
            builder.assume(test, otherwise_left);
        }
    }

    fn when(&mut self, test: Id, mut then: impl FnMut(&mut Self)) {
        self.branch(test, |this, truth| {
            if truth {
                then(this);
            }
        });
    }

    /// The values of whichever arm runs.
    fn choose(&mut self, test: Id, mut arm: impl FnMut(&mut Self, bool) -> Vec<Num>) -> Vec<Num> {
        if self.builder().has_left {
            return arm(self, false);
        }
        if let Some(truth) = self.builder().known(test) {
            return arm(self, truth != 0);
        }
        let mut results = Vec::new();
        self.branch(test, |this, truth| {
            let values = arm(this, truth);
            let builder = this.builder();
            if truth {
                results = values
                    .iter()
                    .map(|value| (builder.local(value.scalar.into()), value.scalar))
                    .collect();
            }
            for ((variable, _), value) in results.iter().zip(values) {
                builder.store(*variable, value.id);
            }
        });
        results
            .into_iter()
            .map(|(variable, scalar)| Num { id: self.builder().load(variable), scalar })
            .collect()
    }

    /// A block that `body` may leave by [`Builder::exit`].
    fn block(&mut self, body: impl FnOnce(&mut Self, Label)) {
        let builder = self.builder();
        if builder.has_left {
            return;
        }
        let (label, start, scope) = (builder.label(), builder.nodes.len(), builder.facts.open());
        body(self, label);
        let builder = self.builder();
        if matches!(builder.nodes[start..].last(), Some(Node::Exit(last)) if *last == label) {
            builder.nodes.pop();
            builder.exits[label.0 as usize] -= 1;
            builder.has_left = false;
        }
        // With no exit it is straight-line code, and all that was learnt in it still holds.
        if builder.exits[label.0 as usize] > 0 {
            builder.facts.close(scope);
            let body = builder.nodes.split_off(start);
            builder.nodes.push(Node::Block { label, body });
            builder.has_left = false;
        }
    }

    /// A loop, left by an exit from a block around it. Locals that it changes must be forgotten first.
    /// `body` gives whether to unroll it.
    fn forever(&mut self, body: impl FnOnce(&mut Self) -> bool) {
        if self.builder().has_left {
            return;
        }
        let (label, site) = (self.builder().label(), self.builder().site);
        let mut unroll = false;
        let (body, _) = nested(self, |this| unroll = body(this));
        let builder = self.builder();
        builder.nodes.push(Node::Loop { label, body, unroll, site });
        builder.has_left = true;
    }

    /// A loop over `state`. Each `turn` gives the next state, or leaves by the label; the result is
    /// the state that the last turn began with.
    fn iterate(
        &mut self,
        unroll: bool,
        state: &[Num],
        turn: impl FnOnce(&mut Self, &[Num], Label) -> Vec<Num>,
    ) -> Vec<Num> {
        let builder = self.builder();
        let variables: Vec<VariableId> =
            state.iter().map(|value| builder.local(value.scalar.into())).collect();
        for (variable, value) in variables.iter().zip(state) {
            builder.store(*variable, value.id);
            builder.forget(*variable);
        }
        let load = |builder: &mut Builder| -> Vec<Num> {
            let loaded = |(variable, value): (&VariableId, &Num)| Num {
                id: builder.load(*variable),
                ..*value
            };
            variables.iter().zip(state).map(loaded).collect()
        };
        self.block(|this, done| {
            this.forever(|this| {
                let current = load(this.builder());
                for (variable, next) in variables.iter().zip(turn(this, &current, done)) {
                    this.builder().store(*variable, next.id);
                }
                unroll
            });
        });
        load(self.builder())
    }

    /// Runs `body` on each `:uint` from `start` below `limit` by `step`, whose sum must not wrap.
    fn count(
        &mut self,
        [start, limit, step]: [Num; 3],
        unroll: bool,
        body: impl FnOnce(&mut Self, Num),
    ) {
        self.iterate(unroll, &[start], |this, state, done| {
            let goes_on = this.builder().less(state[0], limit);
            this.builder().exit_unless(goes_on, done);
            body(this, state[0]);
            vec![this.builder().add(state[0], step)]
        });
    }
}

/// The nodes that `body` builds in a scope of their own, and whether control leaves before their end.
fn nested<B: Build>(this: &mut B, body: impl FnOnce(&mut B)) -> (Vec<Node>, bool) {
    let builder = this.builder();
    let (outer, scope) = (std::mem::take(&mut builder.nodes), builder.facts.open());
    body(this);
    let builder = this.builder();
    builder.facts.close(scope);
    (std::mem::replace(&mut builder.nodes, outer), std::mem::take(&mut builder.has_left))
}

impl Build for Builder {
    fn builder(&mut self) -> &mut Builder {
        self
    }
}

impl Builder {
    pub fn label(&mut self) -> Label {
        self.exits.push(0);
        Label(self.exits.len() as u32 - 1)
    }

    pub fn has_left(&self) -> bool {
        self.has_left
    }

    pub fn exit(&mut self, label: Label) {
        if !self.has_left {
            self.exits[label.0 as usize] += 1;
            self.nodes.push(Node::Exit(label));
            self.has_left = true;
        }
    }

    pub fn exit_unless(&mut self, test: Num, label: Label) {
        self.branch(test.id, |builder, truth| {
            if !truth {
                builder.exit(label);
            }
        });
    }
}
