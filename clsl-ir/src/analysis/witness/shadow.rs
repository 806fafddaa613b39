//! The accesses to each cell of memory that a later one could race with.
//!
//! Of each kind of access a cell keeps the latest, and one more from as far away as it has seen.
//! To forget an access can only hide a race.

/// A power of two. Once the table is three quarters full, it takes no more cells.
const CAPACITY: usize = 1 << 13;
/// A key, and two records for each kind.
const ROW: usize = 9;
/// A record's low bits, which are the workgroup's number above the lane's.
const INVOCATION: u64 = 0xFFFF;
const WORKGROUP: u64 = 0xF000;
const LANE: u64 = 0x0FFF;
const ACCESS_SHIFT: u32 = 16;
const TIME_SHIFT: u32 = 40;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Write,
    Read,
    AtomicWrite,
    AtomicRead,
}

/// One invocation's access. Records compare as their times do, and none is zero.
#[derive(Clone, Copy, PartialEq)]
pub struct Record(pub u64);

/// What precedes an access, besides all that its own invocation did. Each is a least [`Record`].
#[derive(Clone, Copy)]
pub struct Floors {
    /// What any invocation did before this.
    pub device: u64,
    /// What its workgroup did before this.
    pub workgroup: u64,
    /// What its subgroup did before this.
    pub subgroup: u64,
    pub subgroup_size: u64,
}

pub struct Shadow {
    rows: Box<[u64]>,
    count: usize,
}

impl Record {
    /// That of lane 0, to which another's number is added.
    pub fn new(time: u64, access: usize, workgroup: usize) -> Record {
        let first_lane = workgroup as u64 * (LANE + 1);
        Record(time << TIME_SHIFT | (access as u64) << ACCESS_SHIFT | first_lane)
    }

    pub fn time(self) -> u64 {
        self.0 >> TIME_SHIFT
    }

    pub fn access(self) -> usize {
        ((self.0 & ((1 << TIME_SHIFT) - 1)) >> ACCESS_SHIFT) as usize
    }

    pub fn workgroup(self) -> usize {
        ((self.0 & WORKGROUP) / (LANE + 1)) as usize
    }

    pub fn lane(self) -> usize {
        (self.0 & LANE) as usize
    }
}

impl Shadow {
    pub fn new() -> Shadow {
        Shadow { rows: vec![0; CAPACITY * ROW].into(), count: 0 }
    }

    /// Notes an access to the cell `key`, which is not 0. Gives the record that it races with, or 0.
    pub fn note(&mut self, key: u64, kind: Kind, record: u64, floors: &Floors) -> u64 {
        let rows = &mut *self.rows;
        // Neighbouring cells stay together, so that few pages are touched.
        let scattered = ((key >> 4).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 40) as usize;
        let mut row = ((scattered << 4) + (key & 15) as usize) % CAPACITY * ROW;
        while rows[row] != key && rows[row] != 0 {
            row = (row + 17 * ROW) % (CAPACITY * ROW);
        }
        let own = row + 1 + 2 * kind as usize;
        if rows[row] == 0 {
            if self.count < CAPACITY / 4 * 3 {
                self.count += 1;
                rows[row] = key;
                rows[own] = record;
            }
            return 0;
        }
        let mut rivals: &[usize] = match kind {
            Kind::Write => &[1, 3, 4, 5, 6, 7, 8],
            Kind::Read => &[1, 5, 6],
            Kind::AtomicWrite => &[1, 3, 4],
            Kind::AtomicRead => &[1],
        };
        while let [rival, rest @ ..] = rivals {
            rivals = rest;
            let old = rows[row + *rival];
            let apart = (old ^ record) & INVOCATION;
            if old < floors.device || apart == 0 {
                continue;
            }
            let is_ordered = apart & WORKGROUP == 0
                && (old < floors.workgroup
                    || (old < floors.subgroup && apart < floors.subgroup_size));
            if !is_ordered {
                return old;
            }
        }
        let (latest, other) = (rows[own], rows[own + 1]);
        let is_other_far = other >= floors.device && (other ^ record) & WORKGROUP != 0;
        if (latest ^ record) & INVOCATION != 0 && !is_other_far {
            rows[own + 1] = latest;
        }
        rows[own] = record;
        0
    }
}
