//! The words of a uniformity error: what needs it, where control parted, what differs, and the mend.

use super::divergence::{Control, Divergence, Level};
use crate::ErrorKind;
use crate::fault::Fault;
use crate::tree::{Body, ExitKind, OriginId, Root};

/// What asks for uniformity.
#[derive(Clone, Copy, PartialEq)]
pub enum Demand {
    Barrier,
    SubgroupBarrier,
    Subgroup,
    Derivative,
    Tile,
}

impl Demand {
    /// Whether it waits for all, so that no declaration can let some stay away.
    pub fn is_barrier(self) -> bool {
        matches!(self, Demand::Barrier | Demand::SubgroupBarrier | Demand::Tile)
    }

    pub fn tolerates(self) -> Level {
        if matches!(self, Demand::Subgroup | Demand::SubgroupBarrier) {
            Level::PerSubgroup
        } else {
            Level::Uniform
        }
    }
}

pub fn divergent_control(body: &Body, demand: Demand, origin: OriginId, control: Control) -> Fault {
    let (form, branch) =
        (body.origin(origin).form.brief(), body.origin(control.branch).form.opening());
    let (need, all) = match demand {
        Demand::Barrier => (
            "waits for the whole workgroup, so every invocation must reach it together",
            "every invocation of the workgroup",
        ),
        Demand::Tile => (
            "works on a tile, which the whole workgroup holds, so every invocation must reach it together",
            "every invocation of the workgroup",
        ),
        Demand::Subgroup | Demand::SubgroupBarrier => (
            "works across the subgroup, so every invocation of the subgroup must reach it together",
            "the whole subgroup",
        ),
        Demand::Derivative => {
            ("compares neighbouring pixels, so all of them must reach it together", "every pixel")
        }
    };
    let (stands, mend) = match control.exit {
        None | Some((ExitKind::Arm, _)) => (
            format!("it stands in a branch of {branch}"),
            format!("Move it out of the branch, to where {all} reaches it"),
        ),
        Some((ExitKind::LoopEnd, _)) => (
            format!("it stands in the loop {branch}, which some invocations leave before others"),
            format!(
                "Move it out of the loop, or give {all} the same number of turns and test inside the loop"
            ),
        ),
        Some((ExitKind::Return, exit)) => {
            let (exit, when) = (
                body.origin(exit).form.brief(),
                if control.is_from_earlier_turn { "on the loop's next turn " } else { "" },
            );
            (
                format!(
                    "{when}it comes after {exit}, which only some invocations take, in a branch of {branch}"
                ),
                format!(
                    "Let {all} go on as far as this form, and put the work to skip under a test instead"
                ),
            )
        }
    };
    let relief = if demand.is_barrier() {
        ""
    } else {
        "; or, if only those present should take part, add (DECLARE (ALLOW :NON-UNIFORM))"
    };
    let message = format!(
        "{form} {need}, but {stands}.\nThat test depends on {}.\n{mend}{relief}.",
        cause(body, control.test)
    );
    // The call to underline is the one made in the function where control parted.
    let parted_in = |call: &OriginId| {
        body.chain(control.branch)
            .any(|branch| body.origin(branch).caller == body.origin(*call).caller)
    };
    Fault {
        blamed: body.chain(origin).find(parted_in),
        ..Fault::new(ErrorKind::Uniformity, origin, message)
    }
}

pub fn divergent_operand(
    body: &Body,
    demand: Demand,
    origin: OriginId,
    divergence: Divergence,
) -> Fault {
    let (form, cause) = (body.origin(origin).form.brief(), cause(body, divergence));
    let message = if demand == Demand::Tile {
        format!(
            "{form} works on a tile, which the whole workgroup holds, so all that it uses must be the same in every invocation.\nIt depends on {cause}.\nPlace a tile by (WORKGROUP-ID). For what differs from element to element, use the row and column that TILE-MAP gives, or another tile. Read a buffer that the shader writes with TILE-LOAD."
        )
    } else if demand == Demand::Barrier {
        format!(
            "{form} gives the whole workgroup one value, so every invocation must name the same place.\nIts index depends on {cause}.\nUse an index that all share, or (BARRIER) and a plain read."
        )
    } else {
        format!(
            "{form} reads one lane for all, so the whole subgroup must name the same lane.\nThe lane depends on {cause}.\nUse SUBGROUP-SHUFFLE, with which each invocation names its own."
        )
    };
    Fault::new(ErrorKind::Uniformity, origin, message)
}

fn cause(body: &Body, divergence: Divergence) -> String {
    let source = body.origin(divergence.source).form.brief();
    let between = if divergence.level == Level::PerSubgroup { "subgroups" } else { "invocations" };
    let nature = match divergence.memory {
        None => format!("{source}, which differs between {between}"),
        Some(root @ Root::Shared(_)) => format!(
            "the shared variable {}, which another invocation may be changing (WORKGROUP-UNIFORM-LOAD reads one value for all)",
            body.root(root).0
        ),
        Some(root) => format!(
            "{source}, a read of {}, which this shader also writes, so that invocations may see different values",
            body.root(root).0
        ),
    };
    match divergence.assignment {
        Some((local, branch)) if !body.local(local).name.is_empty() => {
            format!(
                "{}, which is assigned under {}, and so on {nature}",
                body.local(local).name,
                body.origin(branch).form.opening()
            )
        }
        _ => nature,
    }
}
