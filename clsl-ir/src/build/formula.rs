//! A length made of specialization constants, apart from any one function.

use super::*;

/// Steps that each use earlier ones; the last gives the value.
#[derive(Debug)]
pub struct Formula {
    steps: Vec<(Ty, Meaning)>,
    /// As the source wrote it.
    pub text: String,
}

impl PartialEq for Formula {
    fn eq(&self, other: &Formula) -> bool {
        self.steps == other.steps
    }
}

impl Builder {
    /// The formula of `id`, if it is specialized.
    pub fn formula(&self, id: Id, text: String) -> Option<Formula> {
        if !self.is_specialized(id) {
            return None;
        }
        let mut is_needed = vec![false; id.0 as usize + 1];
        is_needed[id.0 as usize] = true;
        for index in (0..is_needed.len()).rev() {
            if let (true, Meaning::Specialized(_, operands)) =
                (is_needed[index], &self.values[index].meaning)
            {
                operands.iter().for_each(|operand| is_needed[operand.0 as usize] = true);
            }
        }
        let (mut steps, mut positions) = (Vec::new(), Vec::new());
        for (value, is_needed) in self.values.iter().zip(is_needed) {
            positions.push(Id(steps.len() as u32));
            if is_needed {
                let mut meaning = value.meaning.clone();
                if let Meaning::Specialized(_, operands) = &mut meaning {
                    operands
                        .iter_mut()
                        .for_each(|operand| *operand = positions[operand.0 as usize]);
                }
                steps.push((value.ty, meaning));
            }
        }
        Some(Formula { steps, text })
    }

    /// The value of `formula` in this function.
    pub fn evaluate(&mut self, formula: &Formula) -> Id {
        let mut ids: Vec<Id> = Vec::new();
        for (ty, meaning) in &formula.steps {
            let id = match meaning {
                Meaning::Constant(bits) => self.constant(*ty, *bits),
                Meaning::Parameter(id) => self.parameter(*ty, *id),
                Meaning::Specialized(op, operands) => {
                    let operands: Vec<Id> =
                        operands.iter().map(|operand| ids[operand.0 as usize]).collect();
                    self.pure(*op, *ty, &operands)
                }
                Meaning::Computed => {
                    unreachable!("a specialized value is made of others")
                }
            };
            ids.push(id);
        }
        ids[ids.len() - 1]
    }
}
