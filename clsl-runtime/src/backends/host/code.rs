//! What a shader is compiled to: a list of steps, each run over many lanes at once.
//!
//! A lane is one invocation, and a register holds 32 bits for each lane. Narrower values are
//! zero-extended, a bool is 0 or 1, and a 64-bit value takes two registers.

use super::simd::{VectorLoop, WideLoop};
use crate::common::AccessKind;
use clsl_ir::{Format, Memory, Order};
use clsl_ir::{Op, Operation};

pub(super) use clsl_ir::Scope;

pub(super) type Register = u32;

/// A scalar's low and high words.
pub(super) type Value = [Register; 2];

/// The register that holds 0. As a result, it stands for one that nothing reads.
pub(super) const ZERO: Register = 0;
pub(super) const NOTHING: Value = [ZERO; 2];

/// The [`Loop::impatience`] of one that reads an atomic, beside 1 for a plain read.
pub(super) const ATOMIC_IMPATIENCE: u16 = 128;

#[derive(Default)]
pub(super) struct Code {
    pub steps: Vec<Step>,
    pub registers: u32,
    /// The registers that no step writes, other than [`ZERO`].
    pub inputs: Vec<(Register, Input)>,
    pub regions: Vec<Region>,
    pub arrays: Vec<LocalArray>,
    /// The variables whose range checks are marked.
    pub names: Vec<String>,
    /// The bytes of each constant table.
    pub tables: Vec<Vec<u64>>,
    pub workgroup_size: [u32; 3],
    pub subgroup_size: u32,
    /// The lanes from one workgroup to the next in a batch, which keeps subgroups aligned.
    pub pitch: u32,
    /// For each region, what [`Step::tally`] gives, if that is the same for all of its steps.
    pub tallies: Vec<Option<Operation>>,
    /// Whether a race-free result can depend on the order in which workgroups run.
    pub depends_on_schedule: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Step {
    pub kind: Kind,
    pub result: Value,
    pub operands: [Value; 3],
    /// An index into the program's sites.
    pub site: u32,
    /// The last step that may need the result. Lanes that wait at or before it keep their own.
    pub live_until: u32,
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    /// Removed before the code runs.
    Nothing,
    /// Of one register.
    Copy,
    /// One lane at a time.
    Scalar(Operation),
    Vector(Operation, VectorLoop),
    Wide(Operation, WideLoop),
    /// Memory steps take an index, then the value to write, then the value to compare.
    Load(Addressing),
    Store(Addressing),
    Atomic(Addressing, Atomic),
    /// Of a register in one of [`Code::arrays`].
    LoadLocal(u32),
    StoreLocal(u32),
    /// Takes an index and a length, for a device that reports the range checks that fail. It has
    /// the variable's number in [`Code::names`].
    RangeMark(AccessKind, u32),
    /// It takes the three words of a point, and then a level or a depth, or three words that each hold
    /// two gradients as `:bfloat16`s. It gives two channels.
    Texture(Lookup),
    Subgroup(Collective),
    Fence(Ordering),
    /// Lanes that run in step need nothing here. Only the checked device keeps it.
    Barrier(Scope, Ordering),
    /// Holds back lanes that have run ahead of others in their scope.
    Converge(Scope),
    /// Forward, like both arms of a branch.
    Jump(u32),
    Branch(u32, u32),
    Repeat(Loop),
    Return,
}

/// One half of an instruction on a texture.
#[derive(Clone, Copy)]
pub(super) struct Lookup {
    pub op: Op,
    pub region: u32,
    /// The same in both halves, and in no other step.
    pub number: u32,
    pub is_second_half: bool,
}

/// The way back to the start of a loop.
#[derive(Clone, Copy, Default)]
pub(super) struct Loop {
    pub start: u32,
    /// How much each turn suggests that the loop waits for other lanes.
    pub impatience: u16,
    /// Whether lanes compete in it, so that few can succeed in a turn.
    pub contends: bool,
    /// The lanes that must take each turn together.
    pub together: Option<Scope>,
}

#[derive(Clone, Copy)]
pub(super) struct Ordering {
    pub scope: Scope,
    pub memory: Memory,
    pub order: Order,
}

/// The scalar of `size` bytes at byte `index * stride + offset` of a region.
#[derive(Clone, Copy, Default)]
pub(super) struct Addressing {
    pub region: u32,
    pub size: u32,
    pub stride: u32,
    pub offset: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Atomic {
    pub action: Action,
    pub ordering: Ordering,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Action {
    Load,
    Store,
    Exchange,
    CompareExchange,
    Combine(Operation),
}

/// An operation over the active lanes of each subgroup.
#[derive(Clone, Copy)]
pub(super) enum Collective {
    Elect,
    Ballot,
    First,
    /// The second operand is the lane to read, and the third must be the same in all the lanes.
    Shuffle,
    Reduce(Operation),
    Inclusive(Operation),
    /// The second operand is the identity.
    Exclusive(Operation),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Input {
    Constant(u32),
    /// A word of the hidden block.
    Block(u32),
    Length {
        region: u32,
        stride: u32,
    },
    ImageSize {
        region: u32,
        axis: usize,
    },
    TextureLevels {
        region: u32,
    },
    WorkgroupCount(usize),
    WorkgroupId(usize),
    LocalId(usize),
    LocalIndex,
    /// One word of the ballot of the subgroup's lanes below this one.
    LanesBelow {
        word: u32,
    },
}

/// Memory that steps can reach.
pub(super) struct Region {
    /// In upper case.
    pub name: String,
    pub storage: Storage,
    /// The size of what a report calls an element.
    pub element_bytes: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Storage {
    Block,
    Buffer {
        binding: u32,
    },
    /// The log or the failure, whose accesses are not the user's.
    Hidden {
        binding: u32,
    },
    Image {
        binding: u32,
        format: Format,
    },
    Texture {
        binding: u32,
    },
    /// One of [`Code::tables`].
    Table {
        index: u32,
    },
    Shared {
        bytes: u32,
    },
}

/// A run of registers that an index picks from.
#[derive(Clone)]
pub(super) struct LocalArray {
    pub name: Option<String>,
    pub first: Register,
    pub length: u32,
}

impl Code {
    pub fn workgroup_invocations(&self) -> u32 {
        self.workgroup_size.iter().product()
    }

    /// The lanes from one subgroup or workgroup to the next.
    pub fn width(&self, scope: Scope) -> usize {
        if scope == Scope::Subgroup { self.subgroup_size as usize } else { self.pitch as usize }
    }

    pub fn storage(&self, place: Addressing) -> Storage {
        self.regions[place.region as usize].storage
    }

    /// Whether it can matter which lanes come to an atomic first. The checked device then lets
    /// some run ahead of others.
    pub fn depends_on_lane_order(&self) -> bool {
        self.steps.iter().any(|step| match step.kind {
            Kind::Atomic(place, _) => {
                step.tally().is_none() && !matches!(self.storage(place), Storage::Hidden { .. })
            }
            _ => false,
        })
    }

    /// The steps that reach a region.
    pub fn accesses(&self, region: usize) -> impl Iterator<Item = (&Step, Addressing)> {
        let placed = self.steps.iter().filter_map(|step| Some((step, step.kind.place()?)));
        placed.filter(move |(_, place)| place.region as usize == region)
    }
}

impl Step {
    /// The operation of an atomic whose effect does not depend on when it happens, if its kind
    /// alone touches the place: it does not round, orders nothing, and nothing reads its result.
    pub fn tally(&self) -> Option<Operation> {
        let Kind::Atomic(_, Atomic { action: Action::Combine(operation), ordering, .. }) =
            self.kind
        else {
            return None;
        };
        let is_plain = self.result == NOTHING && !ordering.acquires() && !ordering.releases();
        (is_plain && operation.op != Op::FAdd).then_some(operation)
    }

    pub fn reads(&self) -> impl Iterator<Item = Register> + use<> {
        self.operands.into_iter().flatten().filter(|&register| register != ZERO)
    }

    pub fn writes(&self) -> impl Iterator<Item = Register> + use<> {
        self.result.into_iter().filter(|&register| register != ZERO)
    }
}

impl Kind {
    pub fn place(&self) -> Option<Addressing> {
        match *self {
            Kind::Load(place) | Kind::Store(place) | Kind::Atomic(place, _) => Some(place),
            _ => None,
        }
    }

    /// What it does to the element that its index names.
    pub fn access(&self) -> AccessKind {
        match *self {
            Kind::RangeMark(kind, _) => kind,
            Kind::Atomic(_, Atomic { action: Action::Load, .. }) => AccessKind::AtomicRead,
            Kind::Atomic(..) => AccessKind::AtomicWrite,
            Kind::Store(_) | Kind::StoreLocal(_) => AccessKind::Write,
            _ => AccessKind::Read,
        }
    }

    /// Whether control never falls through it.
    pub fn ends_block(&self) -> bool {
        use Kind::*;
        matches!(self, Jump(_) | Branch(..) | Repeat(_) | Return)
    }

    pub fn targets(&mut self) -> impl Iterator<Item = &mut u32> {
        let targets = match self {
            Kind::Jump(target) | Kind::Repeat(Loop { start: target, .. }) => [Some(target), None],
            Kind::Branch(then, otherwise) => [Some(then), Some(otherwise)],
            _ => [None, None],
        };
        targets.into_iter().flatten()
    }
}

impl Ordering {
    pub fn acquires(self) -> bool {
        self.order.acquires()
    }

    pub fn releases(self) -> bool {
        self.order.releases()
    }
}

/// The coordinates of the `index`th item in a grid of `size`, with x running fastest.
pub(super) fn coordinates(index: u64, size: [u32; 3]) -> [u32; 3] {
    let [width, height, _] = size.map(u64::from);
    [index % width, index / width % height, index / width / height].map(|axis| axis as u32)
}
