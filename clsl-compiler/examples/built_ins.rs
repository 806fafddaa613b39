//! Prints the manual's page of built-ins, which is kept as `docs/built-ins.md`.

fn main() {
    print!("{}", clsl_compiler::built_ins_page());
}
