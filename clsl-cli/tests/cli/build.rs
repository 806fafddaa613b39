//! `clsl build`.

use crate::support::{Folder, SCALE, has_judge, repository};
use serde_json::json;
use std::process::Command;

const MIXED: &str = "
(defstruct cell (kind :uint8) (at :vec2))
(define-shader mixed (:compute :workgroup-size (width 2))
    (&uniform (flag :bool) (cells (:array cell 8) :storage :read) (turn :mat2)
              (picture (:image-2d :r32f) :storage :write)
     &constant (width :uint)
     &shared (tile (:array :float (* 2 width))))
  \"A \\\"quoted\\\" word.\"
  (let ((i (local-invocation-index)))
    (setf (aref tile i) (x (* turn (cell-at (aref cells i)))))
    (barrier)
    (when flag
      (image-store picture (int (swizzle (global-invocation-id) :xy)) (aref tile 0)))))";

const NARROW: &str = "(define-shader narrow (:compute :workgroup-size (1))
    (&uniform (a (:array :uint8) :storage :read) (out :uint :storage :read-write))
  (setf out (subgroup-add (uint (+ (aref a 0) (aref a 1))))))";

fn assert_valid(folder: &Folder, module: &str) {
    if has_judge("spirv-val") {
        let arguments = ["--target-env", "vulkan1.2", "--scalar-block-layout"];
        assert!(
            Command::new("spirv-val")
                .args(arguments)
                .arg(folder.path(module))
                .status()
                .unwrap()
                .success()
        );
    }
}

#[test]
fn the_description_has_the_layout_of_repr_c() {
    let folder = Folder::with(&[("a.lisp", MIXED)]);
    folder.clsl("build a.lisp --target spirv -o out/deep").ok();
    let pair = json!({ "element": "float", "length": 2 });
    let cell = json!({ "struct": "cell", "size": 12, "fields": [
        { "name": "kind", "offset": 0, "size": 1, "type": "uint8" },
        { "name": "at", "offset": 4, "size": 8, "type": pair },
    ] });
    let description = folder.json("out/deep/mixed.spv.json");
    let bindings = json!([
        { "binding": 0, "name": "uniforms", "kind": "uniform-buffer", "size": 20, "fields": [
            { "name": "flag", "offset": 0, "size": 4, "type": "bool" },
            { "name": "turn", "offset": 4, "size": 16, "type": { "element": pair, "length": 2 } },
        ] },
        { "binding": 1, "name": "cells", "kind": "storage-buffer", "access": "read", "element": cell, "stride": 12, "length": 8, "shape": null },
        { "binding": 2, "name": "picture", "kind": "storage-image", "access": "write", "dimensions": 2, "view": "2d", "format": "r32f" },
    ]);
    assert_eq!(description["bindings"], bindings);
    assert_eq!(
        description["constants"],
        json!([{ "id": 0, "name": "width", "type": "uint", "value": null }])
    );
    assert_eq!(
        (&description["workgroup_size"], &description["set"]),
        (&json!(["width", 2, 1]), &json!(1))
    );
    assert_eq!(description["doc"], "A \"quoted\" word.");
    assert_valid(&folder, "out/deep/mixed.spv");
}

#[test]
fn wgsl_needs_its_constants_and_then_has_them() {
    let folder = Folder::with(&[("a.lisp", MIXED)]);
    for (constants, words) in [
        ("", "Give width=VALUE"),
        (" width=-1", "-1 does not fit in :uint"),
        (" width=0", "no axis may be 0"),
        (" wide=1", "not among"),
    ] {
        folder.clsl(&format!("build a.lisp --target wgsl -o out{constants}")).fails_with(words);
    }
    assert!(!folder.path("out").exists());
    folder.clsl("build a.lisp --target wgsl -o out width=16").ok();
    assert!(folder.text("out/mixed.wgsl").contains("@workgroup_size(16, 2, 1)"));
    let description = folder.json("out/mixed.wgsl.json");
    assert_eq!(
        (&description["workgroup_size"], &description["set"]),
        (&json!([16, 2, 1]), &json!(0))
    );
    assert_eq!(description["bindings"][0]["size"], 32);
}

#[test]
fn drawing_shaders_have_their_varyings_and_samplers() {
    let (folder, galaxy) = (Folder::with(&[]), repository("examples/galaxy/galaxy.lisp"));
    let listing =
        folder.run(&["build", &galaxy, "--target", "wgsl", "--shader", "blur", "-o", "out"]).ok();
    assert_eq!(listing.lines().count(), 2);
    let description = folder.json("out/blur.wgsl.json");
    let kinds = Vec::from_iter(
        description["bindings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| format!("{} {}", it["binding"], it["kind"])),
    );
    assert_eq!(kinds, ["0 \"uniform-buffer\"", "1 \"texture\"", "513 \"sampler\""]);
    assert_eq!(description["varyings"], json!([{ "element": "float", "length": 2 }]));
}

#[test]
fn the_ir_is_text() {
    let folder = Folder::with(&[("a.lisp", SCALE)]);
    folder.clsl("build a.lisp --target ir -o .").ok();
    let ir = folder.text("scale.ir");
    assert!(ir.starts_with("workgroup-size 64, 1, 1") && ir.contains("fmul"), "{ir}");
}

#[test]
fn a_quirk_changes_just_the_shaders_that_meet_it() {
    let folder = Folder::with(&[("a.lisp", &format!("{NARROW} {SCALE}")), ("b.lisp", MIXED)]);
    folder.clsl("build a.lisp -o plain").ok();
    folder.clsl("build a.lisp -o host --device host").ok();
    assert_eq!(folder.bytes("host/narrow.spv"), folder.bytes("plain/narrow.spv"));
    for quirk in ["narrow-integers", "subgroup-reductions"] {
        folder.clsl(&format!("build a.lisp -o out --quirk {quirk}")).ok();
        assert_ne!(folder.bytes("out/narrow.spv"), folder.bytes("plain/narrow.spv"));
        assert_eq!(folder.bytes("out/scale.spv"), folder.bytes("plain/scale.spv"));
        assert_valid(&folder, "out/narrow.spv");
    }
    folder.clsl("build b.lisp -o out --quirk specialized-lengths").fails_with("Give width=VALUE");
    folder.clsl("build b.lisp -o out --quirk specialized-lengths width=8").ok();
    assert_valid(&folder, "out/mixed.spv");
    assert!(
        folder
            .clsl("build a.lisp -o out --quirk gremlins")
            .err
            .contains("the quirks are subgroup-reductions")
    );
}

#[test]
fn what_a_device_or_a_dialect_lacks_is_named() {
    let wide = "(define-shader wide (:compute :workgroup-size (1)) (&uniform (n :int64 :storage :read-write)) (incf n))";
    let folder = Folder::with(&[
        ("wide.lisp", wide),
        ("gone.lisp", "(define-shader gone (:fragment) () (when (front-facing-p) (discard)) 1.0)"),
    ]);
    folder.clsl("build wide.lisp --target wgsl -o out").fails_with("INT64");
    folder.clsl("build wide.lisp --target wgsl --dialect naga -o out").ok();
    folder.clsl("build gone.lisp --device host -o out").fails_with("discard, which");
    folder.clsl("build gone.lisp --device abacus -o out").fails_with("--device is `abacus`");
}

#[test]
fn no_name_leaves_the_folder_or_takes_anothers_file() {
    let shader = |name: &str| format!("(define-shader {name} (:compute) ())");
    let rust = format!("define_library! {{ a {0} }} define_library! {{ b {0} }}", shader("same"));
    let folder = Folder::with(&[
        ("a.lisp", &(shader("../up") + &shader("..*up"))),
        ("a.rs", &rust),
        ("bad.lisp", "("),
    ]);
    folder.clsl("build a.lisp -o out").ok();
    folder.clsl("build a.rs -o out").ok();
    for name in [".._up", ".._up-2", "a.same", "b.same"] {
        assert!(folder.path(&format!("out/{name}.spv")).exists(), "{name}");
    }
    folder.clsl("build bad.lisp -o none").fails_with("never closed");
    assert!(!folder.path("none").exists());
}
