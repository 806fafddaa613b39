//! Source lines for debuggers. A module keeps them beside its words, and a debug build puts them in.
//!
//! Only accesses, loops and operations that can fail have a site. Arithmetic comes before the access
//! that takes its result, so it is given that one's line. What is left at the start or the end of
//! a loop is given the loop's.

use super::{Writer, put};
use crate::program::{Line, Program};
use rspirv::binary::Assemble;
use rspirv::dr::Operand;
use rspirv::spirv::{Op, SourceLanguage, Word};

const HEADER_WORDS: usize = 5;
/// The word of the header that every id is below.
const BOUND: usize = 3;
/// What may come before a module's strings.
const PREAMBLE: [Op; 6] = [
    Op::Capability,
    Op::Extension,
    Op::ExtInstImport,
    Op::MemoryModel,
    Op::EntryPoint,
    Op::ExecutionMode,
];

pub(super) struct Lines {
    /// Words of the function's body, each with the site of the code from there on.
    starts: Vec<(usize, u32)>,
    /// Where each run of code that has no site yet starts. A line ends with its block, so each block
    /// starts one.
    unclaimed: Vec<usize>,
}

impl Default for Lines {
    fn default() -> Lines {
        Lines { starts: Vec::new(), unclaimed: vec![0] }
    }
}

impl Writer<'_> {
    /// Begins a block.
    pub(super) fn label(&mut self, label: Word) {
        self.put(Op::Label, &[label]);
        self.lines.unclaimed.push(self.code.len());
    }

    /// Gives `site`, if there is one, to all that has been written since the last.
    pub(super) fn claim_for(&mut self, site: Option<u32>) {
        let (Some(site), Lines { starts, unclaimed }) = (site, &mut self.lines) else { return };
        starts.extend(unclaimed.drain(..).filter(|&at| at != self.code.len()).map(|at| (at, site)));
        unclaimed.push(self.code.len());
    }

    /// The lines of a body that is complete.
    pub(super) fn finished_lines(&self) -> Vec<Line> {
        let line = |&(start, site)| Line { words_left: (self.code.len() - start) as u32, site };
        self.lines.starts.iter().map(line).collect()
    }
}

/// `spirv` with the file, line and column of each of `lines`, whose sites are `program`'s.
pub fn with_lines(spirv: &[Word], lines: &[Line], program: &Program) -> Vec<Word> {
    if lines.is_empty() {
        return spirv.to_vec();
    }
    let mut files: Vec<&str> = program.sites.iter().map(|site| site.file.as_str()).collect();
    files.sort_unstable();
    files.dedup();
    let mut done = HEADER_WORDS;
    while PREAMBLE.iter().any(|&op| op as Word == spirv[done] & 0xffff) {
        done += (spirv[done] >> 16) as usize;
    }
    let (mut words, first_id) = (spirv[..done].to_vec(), spirv[BOUND]);
    words[BOUND] += files.len() as Word;
    for (id, &file) in (first_id..).zip(&files) {
        put(&mut words, Op::String, &[id], &Operand::LiteralString(file.into()).assemble());
        put(&mut words, Op::Source, &[SourceLanguage::Unknown as Word, 0, id], &[]);
    }
    for line in lines {
        let Some(site) = program.sites.get(line.site as usize) else { continue };
        let start = spirv.len() - line.words_left as usize;
        words.extend(&spirv[done..start]);
        let file = first_id + files.partition_point(|&file| file < site.file.as_str()) as Word;
        put(&mut words, Op::Line, &[file, site.line, site.column], &[]);
        done = start;
    }
    words.extend(&spirv[done..]);
    words
}
