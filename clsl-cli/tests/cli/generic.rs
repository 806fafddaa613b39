//! Generic shaders, shaped arrays and the libraries that ship with clsl, through each command.

use crate::run::{folder, parts};
use crate::support::Folder;
use serde_json::json;

const SHADERS: &str = "
(define-shader times (:compute :generic ((element :float :half :bfloat16 :int)))
    (&uniform (numbers (:array element) :storage :read-write) &constant (factor element))
  (let ((i (x (global-invocation-id))))
    (setf (aref numbers i) (* factor (aref numbers i)))))
(define-shader flip (:compute :workgroup-size (4 4))
    (&uniform (from (:array :float (rows columns)) :storage :read)
              (to (:array :float (columns rows)) :storage :read-write))
  (let ((at (global-invocation-id)))
    (setf (aref to (x at) (y at)) (aref from (y at) (x at)))))";

fn with_shaders() -> Folder {
    let folder = folder();
    folder.write("g.lisp", SHADERS);
    folder
}

#[test]
fn a_type_is_given_or_taken_from_a_file() {
    let folder = with_shaders();
    assert_eq!(
        folder.clsl("run g.lisp times element=int numbers=1,2 factor=3").ok(),
        "numbers = [3, 6]\n"
    );
    let rounded = folder.clsl("run g.lisp times element=:bfloat16 numbers=1.01,2 factor=3").ok();
    assert_eq!(rounded, "numbers = [3.03125, 6.0]\n");
    let halves = folder.clsl("run g.lisp times numbers=@halves.npy factor=1 -o numbers=out.npy");
    assert!(halves.err.contains("times<:half>"), "{halves:?}");
    assert_eq!(parts(&folder.bytes("out.npy")), parts(&folder.bytes("halves.npy")));
    folder
        .clsl("run g.lisp times element=bfloat16 numbers=@int64.npy factor=2 -o numbers=out.npy")
        .ok();
    assert_eq!(parts(&folder.bytes("out.npy")), parts(&folder.bytes("floats_doubled.npy")));
    for line in ["numbers=1", "numbers=@int64.npy", "numbers=1 element=double"] {
        folder
            .clsl(&format!("run g.lisp times factor=1 {line}"))
            .fails_with("Give element=float, or element=half");
    }
}

#[test]
fn a_shaped_array_takes_the_shape_of_its_value() {
    let folder = with_shaders();
    let flipped = folder.clsl("run g.lisp flip from=@floats.npy to=zeros:3x2 --covering 3x2").ok();
    assert_eq!(flipped, "to = [[0.0, 3.0], [1.0, 4.0], [2.0, 5.0]]\n");
    folder
        .clsl("run g.lisp flip from=@floats.npy to=zeros:2x3 --covering 3x2")
        .fails_with("disagree on the axis");
    folder.clsl("run g.lisp flip from=1,2 to=zeros:2x1 --covering 2").fails_with("it has 2 axes");
    folder.clsl("run g.lisp flip from=@floats.npy to=zeros:3x2").fails_with("Give --covering");
}

#[test]
fn each_type_is_built_and_a_shape_has_its_offsets() {
    let folder = with_shaders();
    assert_eq!(folder.clsl("build g.lisp -o all").ok().lines().count(), 2 * 5);
    assert_eq!(folder.json("all/times.half.spv.json")["types"], json!({ "element": "half" }));
    assert_eq!(
        folder.clsl("build g.lisp element=int factor=2 --target wgsl -o one").ok().lines().count(),
        2 * 2
    );
    folder.clsl("build g.lisp element=double -o none").fails_with("does not list that type");

    // The same shader, for Rust's word on where each number goes.
    clsl::define_shader! {
        flip (:compute)
            (&uniform (from (:array :float (rows columns)) :storage :read)
                      (to (:array :float (columns rows)) :storage :read-write))
    }
    let device = clsl::Device::host().unwrap();
    let (from, mut to) = (device.zeros(35).unwrap(), device.zeros(35).unwrap());
    let shader = Flip { from: from.shaped([5, 7]).unwrap(), to: to.shaped_mut([7, 5]).unwrap() };
    let (bytes, bindings) =
        (clsl::Shader::uniform_bytes(&shader), &folder.json("all/flip.spv.json")["bindings"]);
    let word = |binding: usize, axis: usize, key: &str| {
        bytes[bindings[binding]["shape"][axis][key].as_u64().unwrap() as usize]
    };
    assert_eq!(
        [word(1, 0, "length_offset"), word(1, 1, "length_offset"), word(2, 0, "length_offset")],
        [5, 7, 7]
    );
    assert_eq!(
        [word(1, 0, "stride_offset"), word(1, 1, "stride_offset"), word(2, 0, "stride_offset")],
        [7, 1, 5]
    );
    assert_eq!(
        (&bindings[0]["size"], &bindings[1]["shape"][0]["name"]),
        (&json!(bytes.len()), &json!("rows"))
    );
}

#[test]
fn the_libraries_that_ship_are_there_with_no_cargo() {
    let source = "(:use clsl::math) (define-shader s (:compute :workgroup-size (1)) (&uniform (n :float :storage :read-write)) (setf n (hypot n 4.0)))";
    let folder = Folder::with(&[("a.lisp", source), ("b.lisp", "(:use clsl::maths)")]);
    assert_eq!(folder.clsl("run a.lisp s n=3 --device checked").ok(), "n = 5.0\n");
    folder.clsl("check b.lisp").fails_with("math, random, workgroup");
    assert!(folder.clsl("explain hypot").ok().contains(":use (clsl::math)"));
    assert!(folder.clsl("expand a.lisp").ok().starts_with("(:use clsl::math)\n"));
}

#[test]
fn a_macro_may_define_a_shader() {
    let source = "(defmacro adder (name n) `(define-shader ,name (:compute :workgroup-size (1)) (&uniform (a :int :storage :read-write)) (incf a ,n))) (adder add-two 2)";
    let folder = Folder::with(&[("a.lisp", source)]);
    assert_eq!(folder.clsl("run a.lisp add-two a=1").ok(), "a = 3\n");
    assert!(folder.clsl("expand a.lisp add-two").ok().ends_with("\n  (incf a 2))\n"));
}

#[test]
fn types_that_rust_cannot_write_are_refused_only_in_rust() {
    let source = "(define-shader s (:compute :generic ((n (:array :int 2) (:array :int 3)))) (&uniform (a n) (b (type-of (aref a 0))) (c (:array :float (length a)))))";
    let folder =
        Folder::with(&[("a.lisp", source), ("a.rs", &format!("define_library! {{ a {source} }}"))]);
    folder.clsl("check a.lisp").ok();
    folder.clsl("check a.rs").fails_with("no one way to write the types that C has");
}
