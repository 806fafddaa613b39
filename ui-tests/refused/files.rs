clsl::include_library!(missing, "files/missing.lisp");
clsl::include_library!(unbalanced, "files/unbalanced.lisp");
clsl::include_library!(mistyped, "files/mistyped.lisp");
clsl::include_library!(no_path);

fn main() {
    assert_eq!(unbalanced::LATER, 2);
}
