use super::{in_every_shell, in_host_shell};

/// Each bar's label, count and length.
fn bars(chart: &str) -> Vec<(&str, u64, usize)> {
    let lines = chart.lines().filter(|line| line.ends_with('█'));
    lines
        .map(|line| match Vec::from_iter(line.split_whitespace())[..] {
            [label, .., count, bar] => (label, count.parse().unwrap(), bar.chars().count()),
            _ => panic!("{line} is no bar"),
        })
        .collect()
}

#[test]
fn counts_a_thousand_numbers() {
    in_every_shell(|shell| {
        let counts = Vec::from_iter(bars(&shell.run("histogram")).iter().map(|bar| bar.1));
        assert_eq!(counts, [[63; 8], [62; 8]].concat());
    });
}

#[test]
fn counts_a_file_that_ends_inside_a_word() {
    in_every_shell(|shell| {
        shell.write("file", b"aaaa\xff\xff\n");
        let chart = shell.run("histogram file");
        assert_eq!(bars(&chart), [("0a", 1, 16), ("61", 4, 64), ("ff", 2, 32)]);
        assert!(chart.contains("counted 7 bytes"), "{chart}");
    });
}

#[test]
fn counts_a_file_of_more_than_one_chunk() {
    in_host_shell(|shell| {
        shell.write("file", [&vec![b'a'; 16 << 20][..], b"a\0z"].concat());
        let expected = [("00", 1, 1), ("61", (16 << 20) + 1, 64), ("7a", 1, 1)];
        assert_eq!(bars(&shell.run("histogram file")), expected);
    });
}

#[test]
fn says_why_it_cannot_count() {
    in_host_shell(|shell| {
        shell.write("empty", "");
        shell.refuses("histogram empty", "the bytes of empty: the file is empty");
        shell.refuses("histogram .", "it is a folder");
        shell.refuses("histogram missing", "the bytes of missing: ");
        shell.refuses("histogram one two", "usage");
    });
}
