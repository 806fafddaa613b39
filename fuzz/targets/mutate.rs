//! Changes whole forms, since a changed byte seldom gets past the reader and the names.

use clsl_compiler::LibraryId;
use clsl_compiler::read::read_text;
use fastrand::Rng;
use std::sync::LazyLock;

/// Each built-in's name and the words that stand for its arguments.
static BUILT_INS: LazyLock<Vec<(String, usize)>> = LazyLock::new(|| {
    let page = clsl_compiler::built_ins_page();
    let forms = page.split("`(").skip(1).filter_map(|rest| rest.split(")`").next());
    forms
        .filter_map(|form| Some((form.split(' ').next()?.to_owned(), form.matches(' ').count())))
        .collect()
});

const ATOMS: &str = "0 1 -1 2 4 31 32 64 255 65536 2147483648 4294967295 18446744073709551615 0.0 -1.5 1e38 1d0 t nil () \
                     :int :uint :float :bool :half :double :int8 :uint16 :int64 :uint64 :vec3 :bvec2 :uvec4 :mat2 :mat3x2 \
                     :xx :wzyx :read :read-write :acquire :order (return) (loop) (values) (barrier) (declare(unroll)) \
                     (declare(precise)) (declare(optimize(safety 0))) for from to below downto by then across sum into \
                     while when finally repeat with = maximize infinity most-negative-int";

pub fn mutate(text: &str, random: &mut Rng) -> Option<String> {
    let mut ranges = Vec::new();
    let mut note = |range| {
        ranges.push(range);
        0
    };
    read_text(text, LibraryId::ROOT, &mut note).ok()?;
    let target = random.choice(&ranges)?.clone();
    let (old, mut picker) = (&text[target.clone()], random.fork());
    let mut other = || &text[ranges[picker.usize(..ranges.len())].clone()];
    let (name, count) = random.choice(BUILT_INS.iter())?;
    let new = match random.u8(..12) {
        0 => String::new(),
        1 | 2 => other().into(),
        3 => format!("{old} {}", other()),
        4 | 5 => random.choice(ATOMS.split(' ').collect::<Vec<_>>())?.into(),
        6 => name.clone(),
        7 => format!("({name}{})", format!(" {old}").repeat(*count)),
        8 => format!("({name} {} {old})", other()),
        9 => format!("(progn {} {old})", other()),
        10 => format!("(if {} {old} {old})", other()),
        _ => format!("(block nil (dotimes (turn 2) (when {} (return {old}))) {old})", other()),
    };
    Some([&text[..target.start], &new, &text[target.end..]].concat())
}
