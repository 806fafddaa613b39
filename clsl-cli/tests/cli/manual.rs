//! `clsl expand`, `clsl explain` and `clsl devices`, and the commands that the manual shows.

use crate::support::{Folder, repository};

#[test]
fn macros_are_expanded_to_the_end() {
    let source = "
        (defmacro twice (form) (let ((value (gensym))) `(let ((,value ,form)) (+ ,value ,value))))
        (defmacro four-times (form) `(twice (twice ,form)))
        (defun other (n) (twice n))
        (define-shader s (:compute :workgroup-size (1)) (&uniform (n :int :storage :read-write))
          \"A \\\"doc\\\".\" (setf n (four-times n)))";
    let folder = Folder::with(&[("a.lisp", source)]);
    let expected = "\
(define-shader s (:compute :workgroup-size (1))
    (&uniform (n :int :storage :read-write))
  \"A \\\"doc\\\".\"
  (setf n (let ((%%g-1 (let ((%%g-2 n)) (+ %%g-2 %%g-2)))) (+ %%g-1 %%g-1))))
";
    assert_eq!(folder.clsl("expand a.lisp s").ok(), expected);
    folder.write("b.lisp", folder.clsl("expand a.lisp").ok());
    assert!(!folder.text("b.lisp").contains("twice"));
    assert_eq!(folder.clsl("run b.lisp s n=3").ok(), "n = 12\n");
    folder.clsl("expand a.lisp nothing").fails_with("no definition named nothing");
}

#[test]
fn an_expanded_example_is_the_same_shader() {
    let folder = Folder::with(&[(
        "a.lisp",
        &std::fs::read_to_string(repository("examples/shaders/matmul.lisp")).unwrap(),
    )]);
    folder.write("b.lisp", folder.clsl("expand a.lisp").ok());
    folder.clsl("fmt --check b.lisp").ok();
    folder.clsl("build a.lisp -o a").ok();
    folder.clsl("build b.lisp -o b").ok();
    assert_eq!(folder.bytes("a/matmul.spv"), folder.bytes("b/matmul.spv"));
}

#[test]
fn each_kind_of_name_is_explained() {
    let folder = Folder::with(&[]);
    for (name, words) in [
        ("INCF", "(incf place [delta])"),
        ("-", "(- "),
        ("mix", "(mix a b amount)"),
        (":race", "nothing orders them"),
        ("unknown-name", "Take the suggestion"),
        (":ivec3", "[T; N]"),
        ("&shared", "starts at zero"),
        ("unroll", "Asks the driver"),
        (":workgroup-size", "64 by default"),
    ] {
        let entry = folder.run(&["explain", name]).ok();
        assert!(entry.contains(words), "{name}: {entry}");
    }
    folder.clsl("explain rsqrt").fails_with("Use INVERSE-SQRT.");
    folder.clsl("explain )(").fails_with("no entry");
}

#[test]
fn every_code_that_check_gives_is_explained() {
    let folder = Folder::with(&[]);
    let lines = folder.run(&["check", "--json", &repository("ui-tests/refused")]).json_lines();
    let mut codes = std::collections::BTreeSet::from_iter(
        lines.iter().filter_map(|line| line["code"].as_str()),
    );
    codes.extend(clsl_compiler::Warning::ALL.iter().map(|warning| warning.name()));
    assert!(codes.len() > 20, "{codes:?}");
    codes
        .iter()
        .for_each(|code| assert!(folder.run(&["explain", code]).ok().contains("## "), "{code}"));
}

#[test]
fn devices_are_listed_with_why_each_is_passed_over() {
    let folder = Folder::with(&[]);
    let listing = folder.clsl("devices").ok();
    for info in clsl::Device::all().unwrap().iter().map(clsl::Device::info) {
        let entry = listing.split("\n\n").find(|entry| entry.starts_with(&info.name)).unwrap();
        assert!(
            entry.contains(&format!(
                "max_shared_bytes            {}\n",
                info.limits.max_shared_bytes
            )),
            "{entry}"
        );
        assert_eq!(
            entry.contains("software driver"),
            !info.kind.is_gpu() && info.kind != clsl::DeviceKind::Host,
            "{entry}"
        );
    }
    assert_eq!(listing.matches("\n  chosen\n").count(), 1);
    let asked = folder
        .command()
        .arg("devices")
        .env("CLSL_DEVICE", "checked")
        .env("VK_DRIVER_FILES", "none")
        .output()
        .unwrap();
    let asked = String::from_utf8(asked.stdout).unwrap();
    assert!(
        asked.starts_with("Vulkan: ") && asked.contains("passed over: CLSL_DEVICE names another"),
        "{asked}"
    );
}

/// A `lisp` block that starts with `;; NAME` is a file, and a `console` block is run as it stands.
#[test]
fn the_manuals_commands_give_what_it_shows() {
    let mut count = 0;
    for page in ["docs/live.md", "docs/command-line.md"] {
        let (folder, page) =
            (Folder::with(&[]), std::fs::read_to_string(repository(page)).unwrap());
        for block in page.split("```").skip(1).step_by(2) {
            if let Some(file) = block.strip_prefix("lisp\n").filter(|file| file.starts_with(";; "))
            {
                folder.write(&file.lines().next().unwrap()[3..], file);
            }
            for step in block.strip_prefix("console\n").unwrap_or_default().split("$ clsl ").skip(1)
            {
                let (line, shown) = step.split_once('\n').unwrap();
                let outcome = folder
                    .command()
                    .args(line.split(' '))
                    .env("CLSL_DEVICE", "host")
                    .output()
                    .unwrap();
                assert_eq!(
                    String::from_utf8([outcome.stdout, outcome.stderr].concat()).unwrap(),
                    shown,
                    "{line}"
                );
                count += 1;
            }
        }
    }
    assert!(count >= 5);
}
