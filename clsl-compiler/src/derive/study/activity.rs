//! Which values and cells have derivatives: those that an input changes and that change an output.
//!
//! The bits of a float are followed through integers too, so that a float made of them is refused,
//! and not taken for a constant.

use crate::builtins::{Derivative, Effect, Primitive};
use crate::derive::code::{Cell, Cells, Maker, Node, cells, each_instruction, is_float, leaf_of};
use crate::tree::{
    AtomicKind, Body, OriginId, Root, TileOp, TreeInstruction, TreeOp, ValueId, WriteSource,
};
use clsl_ir::Scalar;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Carrier {
    Value(ValueId),
    Cell(Cell),
}

/// That the second changes when the first does.
pub type Flow = (Carrier, Carrier);

/// Where a derivative starts and ends.
pub struct Ends<'a> {
    pub inputs: Cells,
    pub outputs: Cells,
    /// Whether derivatives are followed through a variable. They always are through a local.
    pub is_followed: &'a dyn Fn(Root) -> bool,
    /// Whether it is of all the invocations together.
    pub is_whole: bool,
}

pub struct Activity {
    pub flows: Vec<Flow>,
    values: BTreeSet<ValueId>,
    pub cells: Cells,
    /// The variables from which something is read that changes an output.
    pub sources: BTreeSet<Root>,
}

/// All that `starts` lead to.
pub fn reach(
    flows: impl Iterator<Item = Flow>,
    starts: impl IntoIterator<Item = Carrier>,
) -> BTreeSet<Carrier> {
    let mut next = BTreeMap::<Carrier, Vec<Carrier>>::new();
    flows.for_each(|(from, to)| next.entry(from).or_default().push(to));
    let (mut reached, mut pending) = (BTreeSet::new(), Vec::from_iter(starts));
    while let Some(carrier) = pending.pop() {
        if reached.insert(carrier) {
            pending.extend(next.remove(&carrier).into_iter().flatten());
        }
    }
    reached
}

impl Activity {
    /// It also refuses whatever a derivative would have to go through, and cannot. `stale` are the
    /// values that are read from memory after the code may have written there.
    pub fn of(
        m: &mut Maker,
        nodes: &[Node],
        ends: &Ends,
        stale: &BTreeMap<ValueId, OriginId>,
    ) -> Activity {
        let (mut flows, mut reads) = (Vec::new(), Vec::new());
        each_instruction(nodes, &mut |instruction| {
            add_flows(m.body, instruction, &mut flows);
            let read = instruction
                .op
                .read()
                .map(|place| Cell::of(m.body, place))
                .or(Cell::of_image(m.body, &instruction.op));
            if let (Some(cell), Some(result)) = (read, instruction.results.first()) {
                reads.push((cell.root, *result));
                if cell.is_local() || (ends.is_followed)(cell.root) || stale.contains_key(result) {
                    flows.push((Carrier::Cell(cell), Carrier::Value(*result)));
                }
            }
        });
        let varied = reach(flows.iter().copied(), ends.inputs.iter().copied().map(Carrier::Cell));
        let useful = reach(
            flows.iter().map(|(from, to)| (*to, *from)),
            ends.outputs.iter().copied().map(Carrier::Cell),
        );
        let sources = reads
            .iter()
            .filter(|it| useful.contains(&Carrier::Value(it.1)))
            .map(|it| it.0)
            .collect();
        let mut activity =
            Activity { flows, values: BTreeSet::new(), cells: Cells::new(), sources };
        for carrier in varied.intersection(&useful) {
            match *carrier {
                Carrier::Value(value) if is_float(m.body, value) => {
                    _ = activity.values.insert(value)
                }
                Carrier::Cell(cell)
                    if (cell.is_local() || (ends.is_followed)(cell.root))
                        && m.body.types.scalar(leaf_of(m.body, cell).scalar).is_float() =>
                {
                    activity.cells.insert(cell);
                }
                _ => {}
            }
        }
        each_instruction(nodes, &mut |instruction| {
            if let Some(why) = activity.obstacle(m.body, instruction, ends) {
                m.refuse(
                    instruction.origin,
                    format!("no derivative can go through {}: {why}", m.form(instruction.origin)),
                );
            }
        });
        activity
    }

    pub fn has(&self, value: ValueId) -> bool {
        self.values.contains(&value)
    }

    /// Whether a derivative passes through it.
    pub fn touches(&self, body: &Body, instruction: &TreeInstruction) -> bool {
        instruction.results.iter().any(|it| self.has(*it))
            || instruction
                .op
                .written()
                .is_some_and(|place| cells(body, place).any(|it| self.cells.contains(&it)))
    }

    /// Why a derivative that needs `instruction` cannot be made, and the way out.
    fn obstacle(&self, body: &Body, instruction: &TreeInstruction, ends: &Ends) -> Option<String> {
        const OWN_RULE: &str = "Give the function that holds it a derivative with WITH-DERIVATIVE, or put STOP-GRADIENT around it.";
        if !self.touches(body, instruction) {
            return None;
        }
        let op = &instruction.op;
        let read =
            op.read().map(|place| place.root).or(Cell::of_image(body, op).map(|cell| cell.root));
        let has_result = instruction.results.iter().any(|it| self.has(*it));
        Some(match op {
            TreeOp::Atomic { kind: AtomicKind::Add | AtomicKind::Subtract, .. } if !has_result => return None,
            TreeOp::Atomic { kind: AtomicKind::Add | AtomicKind::Subtract, .. } => {
                "the old value that it gives depends on the order of arrival. Read the total after a BARRIER, or in a later dispatch.".into()
            }
            TreeOp::Atomic { .. } => {
                "which invocation's value it keeps depends on the order of arrival. Use ATOMIC-INCF, SUBGROUP-MAX and its kin, or WORKGROUP-REDUCE; or put STOP-GRADIENT around what it is given.".into()
            }
            TreeOp::Primitive { operands, .. } if read.is_some() && operands.iter().skip(1).any(|it| self.has(*it)) => {
                "the device does not say how a texel changes with its coordinates. Read the texels around the point and MIX them, or put STOP-GRADIENT around the coordinates.".into()
            }
            _ if let Some(root) = read.filter(|root| !matches!(root, Root::Local(_)) && !(ends.is_followed)(*root)) => {
                let name = body.root(root).0;
                let or_name = if ends.is_whole && op.read().is_some() { format!(", or name {name} in :DIFFERENTIATE") } else { String::new() };
                format!("it reads what was written to {name}, where derivatives are not kept. Keep the value in a variable{or_name}.")
            }
            TreeOp::Primitive { row, modes, .. } => match row.derivative {
                Derivative::Unknown if moves_bits(row) => format!("it makes a float of bits that change with the input. {OWN_RULE}"),
                Derivative::Unknown => format!("{} has none. {OWN_RULE}", row.name),
                _ if row.behaviour.effect != Effect::Cooperates => return None,
                _ if !ends.is_whole => {
                    "it mixes the values of several invocations, and each takes its own derivative. Do that to the result, or give the shader the option :DIFFERENTIATE.".into()
                }
                _ if modes.allows_non_uniform => {
                    "under (ALLOW :NON-UNIFORM) nothing says that the same lanes will be there again. Have every lane take part, those with nothing to give with the identity.".into()
                }
                _ => return None,
            },
            _ => return None,
        })
    }
}

fn moves_bits(row: &Primitive) -> bool {
    matches!(row.name, "%BITCAST" | "%REGROUPED") || row.name.contains("PACK-")
}

/// All but those from memory to a value.
fn add_flows(
    body: &Body,
    TreeInstruction { op, results, .. }: &TreeInstruction,
    flows: &mut Vec<Flow>,
) {
    let value = |value: &ValueId| Carrier::Value(*value);
    let mut into_memory = |from: &[ValueId], to: &mut dyn Iterator<Item = Cell>| {
        to.for_each(|cell| flows.extend(from.iter().map(|from| (value(from), Carrier::Cell(cell)))))
    };
    match op {
        TreeOp::Write {
            place,
            source: WriteSource::Value(from) | WriteSource::Fill(Some(from)),
            ..
        } => into_memory(&[*from], &mut cells(body, place)),
        TreeOp::Atomic { place, operands, .. } => into_memory(operands, &mut cells(body, place)),
        TreeOp::Primitive { row, operands, .. } if row.behaviour.effect == Effect::WritesImage => {
            into_memory(operands, &mut Cell::of_image(body, op).into_iter())
        }
        TreeOp::Write { place, source: WriteSource::Place(from), .. } => flows.extend(
            cells(body, from).map(Carrier::Cell).zip(cells(body, place).map(Carrier::Cell)),
        ),
        TreeOp::Gather(parts) => {
            flows.extend(parts.iter().map(|(from, _)| (value(from), value(&results[0]))))
        }
        TreeOp::Tile { op: TileOp::Store | TileOp::Yield, operands, place: Some(place) } => {
            into_memory(operands.last().copied().as_slice(), &mut cells(body, place))
        }
        TreeOp::Tile { operands, place: None, .. } => {
            flows.extend(operands.iter().map(|from| (value(from), value(&results[0]))))
        }
        TreeOp::Primitive { row, operands, .. } => {
            for result in results {
                let passes = |(index, from): &(usize, &ValueId)| match (
                    body.scalar(**from),
                    body.scalar(*result),
                ) {
                    (Scalar::Bool, _) | (_, Scalar::Bool) => false,
                    _ if moves_bits(row) => true,
                    (from, to) if from.is_float() != to.is_float() => false,
                    (from, _) if !from.is_float() => {
                        !matches!(row.name, "STOP-GRADIENT" | "%HOLD" | "%GUIDE")
                    }
                    _ => Some(result) == results.last() && has_slope(row.derivative, *index),
                };
                flows.extend(
                    operands
                        .iter()
                        .enumerate()
                        .filter(passes)
                        .map(|(_, from)| (value(from), value(result))),
                );
            }
        }
        _ => {}
    }
}

fn has_slope(derivative: Derivative, operand: usize) -> bool {
    use Derivative::*;
    match derivative {
        Slopes(texts) | Steep(_, texts) | Picks(texts) => {
            texts.get(operand).is_some_and(|text| !text.is_empty())
        }
        Unknown | Across(_) | ToEachLane(_) | Moves(..) => true,
        // Its stand-in has them.
        Like(_) | LikeProduct | LikeTranspose | LikeDeterminant | LikeInverse => false,
    }
}
