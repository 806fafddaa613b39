use super::{in_every_shell, in_host_shell, in_shells};

fn numbers_in(line: &str) -> Vec<f64> {
    line.split_whitespace().filter_map(|word| word.parse().ok()).collect()
}

#[test]
fn tree_sum_sums_three_levels() {
    in_every_shell(|shell| {
        let euler_gamma = 0.577_215_665;
        let sum = numbers_in(&shell.run("tree_sum 20000"))[0];
        assert!((sum - (20_000.5f64.ln() + euler_gamma)).abs() < 1e-4, "{sum}");
    });
}

#[test]
fn matmul_is_right_where_edges_cut_tiles_and_quads() {
    in_every_shell(|shell| assert!(shell.run("matmul 131 19 133").contains("the CPU agrees")));
    in_host_shell(|shell| {
        for sizes in ["0", "1", "5 0 3", "128 16 256", "1 300 2"] {
            assert!(shell.run(&format!("matmul {sizes}")).contains("the CPU agrees"));
        }
    });
}

#[test]
fn nbody_falls_together_and_keeps_its_energy() {
    in_every_shell(|shell| {
        let table = Vec::from_iter(shell.run("nbody 130").lines().skip(2).map(numbers_in));
        let [(kinetic, total), (last_kinetic, last_total)] =
            [&table[0], &table[5]].map(|row| (row[1], row[3]));
        assert!(last_kinetic > 10.0 * kinetic && (last_total - total).abs() < 1e-3, "{table:?}");
    });
}

#[test]
fn sort_writes_a_file_in_order() {
    in_every_shell(|shell| {
        shell.write("input", "30 4\n1000 0\n");
        shell.run("sort input output");
        let sorted = std::fs::read_to_string(shell.folder.join("output")).unwrap();
        assert_eq!(sorted, "0\n4\n30\n1000\n");
    });
}

#[test]
fn raw_vulkano_scales_its_numbers() {
    in_shells(
        |info| info.kind.is_vulkan(),
        |shell| assert!(shell.run("raw_vulkano").contains("[0.0, 2.5, 5.0, 7.5, 10.0]")),
    );
}

#[cfg(feature = "wgpu")]
#[test]
fn the_wgpu_examples_scale_and_square_their_numbers() {
    in_shells(
        |info| info.kind.is_wgpu(),
        |shell| {
            assert!(shell.run("raw_wgpu").contains("[0.0, 2.5, 5.0, 7.5, 10.0]"));
            assert!(shell.run("with_wgpu").contains("through wgpu: [1, 4, 9, 16, 25]"));
        },
    );
}

#[test]
fn bad_counts_are_refused() {
    in_host_shell(|shell| {
        shell.refuses("tree_sum many", "COUNT must be a whole number");
        shell.refuses("nbody -1", "BODIES must be a whole number");
        shell.refuses("matmul 2 3", "usage");
        shell.refuses("matmul 4294967295", "buffer");
    });
}
